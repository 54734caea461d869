//! The `estimate` command.

use std::f64::consts::LN_10;

use anyhow::Result;
use nqueens::report::format_count;

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::number::parse_board_size;
use crate::cli::options::CommonOption;
use crate::cli::session::Session;

const EXAMPLES: &str = "\
Examples:
  nqueens estimate 100
  nqueens estimate 40 --precision 0.01";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Estimate {
    /// The size of the board, up to 100k
    #[arg(value_name = "N", allow_negative_numbers = true, value_parser = parse_board_size)]
    n: u32,
    /// The standard error of ln Q to reach; 0.01 gives Q to 1% [default: sqrt(N) / 200]
    #[arg(long, value_name = "E", allow_negative_numbers = true)]
    precision: Option<f64>,
}

impl Runnable for Estimate {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        vec![CommonOption::Gpu, CommonOption::Seed, CommonOption::Json]
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        console.set_interrupt_note("with too few chains for an estimate");
        console.report.n = Some(self.n.into());
        console.report.seed = Some(session.options.seed());
        let estimate = session.solver.estimate_solutions(self.n, self.precision)?;
        if estimate.timed_out {
            console.warn("the time limit expired before the precision was reached".to_owned());
        }
        let (value, error) = (estimate.log_solutions, estimate.log_solutions_standard_error);
        // Two significant digits of the error.
        let decimals = (1.0 - error.log10().floor()).clamp(1.0, 6.0) as usize;
        // The mantissa is formatted with an exponent of its own, since it can round up to 10.
        let exponent = (value / LN_10).floor();
        let rounded = format!("{:.*e}", decimals - 1, (value - exponent * LN_10).exp());
        let (mantissa, carry) = rounded.split_once('e').unwrap_or((&rounded, "0"));
        let exponent = exponent + carry.parse::<f64>()?;
        console.add_line(format!(
            "Q({}) is about {mantissa}e{exponent}.\n\
             ln Q = {value:.decimals$} ± {error:.decimals$} (one standard error), from {}.",
            self.n,
            format_count(estimate.chains, "chain")
        ));
        console.report.record_solution_estimate(&estimate);
        console.record_run(&estimate.run);
        Ok(())
    }
}
