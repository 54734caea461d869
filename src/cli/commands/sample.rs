//! The `sample` command.

use anyhow::Result;
use nqueens::draw::Drawing;
use nqueens::{JobSummary, SampleOptions};

use super::{CommonOption, Outcome, Session};
use crate::cli::number::{parse_board_size, parse_positive};
use crate::cli::output::{self, OutputOptions};
use crate::cli::summary::describe_boards;

const EXAMPLES: &str = "\
Examples:
  nqueens sample 8
  nqueens sample 100 --boards 1k -o boards.npy
  nqueens sample 100 --boards 10k -o density.png";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Sample {
    /// The size of the board, up to 10M
    #[arg(value_name = "N", allow_negative_numbers = true, value_parser = parse_board_size)]
    n: u32,
    /// Output K independent boards, or as a picture their density
    #[arg(long, value_name = "K", value_parser = parse_positive)]
    boards: Option<u64>,
    /// The length of each chain, in sweeps of N proposals [default: 200 + 20 log2(N)]
    #[arg(long, value_name = "S", value_parser = parse_board_size)]
    sweeps: Option<u32>,
    #[command(flatten)]
    output: OutputOptions,
}

impl Sample {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(CommonOption::ALL);
        let (n, board_count, console) = (self.n, self.boards.unwrap_or(1), &session.console);
        session.record_seed(Some(n.into()));
        console.record(|report| report.base = session.options.base);
        let output = self.output.open()?;
        output::check_size(&output, n.into(), board_count)?;
        let options =
            self.sweeps.map_or(SampleOptions::new(), |sweeps| SampleOptions::new().sweeps(sweeps));
        if self.boards.is_none() {
            let samples = session.solver.sample(n, &options)?;
            console.add_line(describe_boards("Sampled and checked", 1, n, &samples.run));
            output::write_board(output, Drawing::from_solution(&samples.boards[0]), session)?;
            return Ok(Outcome::Samples(None, samples.swaps, samples.run));
        }
        let output = output.map_or_else(|| self.output.open_or_stdout(), Ok)?;
        let (options, mut job) =
            (options.boards(board_count), JobSummary::idle(Default::default()));
        output::write_set(output, n, session, &mut |writer| {
            job = session.solver.sample_each(n, &options, |board| writer.write_board(&board))?;
            Ok(())
        })?;
        console.add_line(describe_boards("Sampled and checked", board_count, n, &job.run));
        Ok(Outcome::Samples(self.boards, job.swaps, job.run))
    }
}
