//! The `sample` command.

use std::time::Instant;

use anyhow::Result;
use nqueens::draw::Drawing;
use nqueens::report::{Status, format_count};
use nqueens::{Run, SampleOptions};

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::number::{parse_board_size, parse_positive};
use crate::cli::options::CommonOption;
use crate::cli::output::{self, OutputOptions};
use crate::cli::session::Session;

/// The boards of a set are drawn and written in parts of at most this many rows and boards.
const MAX_PART_ROWS: u32 = 1 << 26;
const MAX_PART_BOARDS: u32 = 1 << 17;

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

impl Runnable for Sample {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        CommonOption::ALL.into()
    }

    fn writes_boards_to_stdout(&self) -> bool {
        self.output.is_stdout(self.boards.is_some())
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let (n, board_count) = (self.n, self.boards.unwrap_or(1));
        console.report.n = Some(n.into());
        console.report.seed = Some(session.options.seed());
        console.report.base = session.options.base;
        let output = self.output.open()?;
        output::check_size(&output, n.into(), board_count)?;
        let options =
            self.sweeps.map_or(SampleOptions::new(), |sweeps| SampleOptions::new().sweeps(sweeps));
        if self.boards.is_none() {
            let samples = session.solver.sample(n, &options)?;
            self.record_samples(console, &samples.run, samples.swaps);
            let drawing = Drawing::from_solution(&samples.boards[0]);
            return output::write_board(output, drawing, session, console);
        }

        let part_len = (MAX_PART_ROWS / n.max(1)).clamp(1, MAX_PART_BOARDS);
        let (start, mut swaps, mut last_run) = (Instant::now(), 0, None);
        let output = output.map_or_else(|| self.output.open_or_stdout(), Ok)?;
        output::write_set(output, n, session, console, |writer| {
            (0..board_count).step_by(part_len as usize).try_for_each(|first_index| {
                let len = (board_count - first_index).min(part_len.into()) as u32;
                let options = options.clone().first_index(first_index).boards(len);
                let samples = session.solver.sample(n, &options)?;
                (swaps, last_run) = (swaps + samples.swaps, Some(samples.run));
                samples.boards.iter().try_for_each(|board| writer.write_board(board))
            })
        })?;
        let mut run = last_run.expect("a set has at least one board");
        run.elapsed_s = start.elapsed().as_secs_f64();
        run.phases_s.clear();
        self.record_samples(console, &run, swaps);
        Ok(())
    }
}

impl Sample {
    fn record_samples(&self, console: &mut Console, run: &Run, swaps: u64) {
        let report = &mut console.report;
        (report.status, report.checked) = (Some(Status::Solved), Some(true));
        (report.board_count, report.swaps) = (self.boards, Some(swaps));
        console.add_line(format!(
            "Sampled and checked: {} of {}.",
            format_count(self.boards.unwrap_or(1), "board"),
            format_count(self.n, "queen")
        ));
        console.record_run(run);
    }
}
