//! The `estimate` command.

use std::f64::consts::LN_10;

use anyhow::Result;
use nqueens::report::format_count;

use super::{Gpu, Json, Outcome, Seed, Session};
use crate::cli::number::parse_board_size;
use crate::cli::summary::describe_run;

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

impl Estimate {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(&[Gpu, Seed, Json]);
        session.record_seed(Some(self.n.into()));
        let console = &session.console;
        let estimate = session.solver.estimate_solutions(self.n, self.precision)?;
        if estimate.timed_out {
            console.warn("the time limit expired before the precision was reached");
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
        console.add_line(describe_run(&estimate.run));
        Ok(Outcome::SolutionEstimate(estimate))
    }
}
