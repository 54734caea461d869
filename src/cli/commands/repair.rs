//! The `repair` command.

use std::path::PathBuf;

use anyhow::Result;
use nqueens::draw::Drawing;
use nqueens::report::format_count;
use nqueens::{Error, Forbidden, Placement, Solution, Solver};

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::each::{Answer, Puzzles};
use crate::cli::input::{ConstraintOptions, InputOptions};
use crate::cli::options::CommonOption;
use crate::cli::output::{self, OutputOptions};
use crate::cli::session::Session;
use crate::cli::trace::TraceOptions;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nqueens repair almost.txt -o fixed.txt")]
pub struct Repair {
    /// The board, in any common notation; - is standard input
    file: PathBuf,
    /// Print a line for each board of the file, as it arrives; with --json, JSON Lines
    #[arg(long, conflicts_with_all = ["output", "format", "trace"])]
    each: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Runnable for Repair {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        CommonOption::ALL.into()
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let constraints = &ConstraintOptions::default();
        if self.each {
            let puzzles =
                Puzzles { path: &self.file, input: &self.input, constraints, is_partial: false };
            return puzzles.answer_each(session, console, |reading| {
                let (given, forbidden) = reading.into_placement();
                Ok(Answer::Solution(repair(&session.solver, &given, &forbidden)?.into()))
            });
        }
        console.set_interrupt_note(super::NOTHING_PROVED);
        let output = self.output.open()?;
        let (given, forbidden) = constraints
            .read_file(&self.input, &self.file, false, session, console)?
            .into_placement();
        let board = given.board();
        output::check_size(&output, board.n().into(), 1)?;
        console.report.seed = Some(session.options.seed());
        let solution =
            self.trace.record(session, console, || repair(&session.solver, &given, &forbidden))?;
        let moved = format_count(solution.effort.moved.unwrap_or(0), "queen");
        let detail = format!(
            "Moved {moved}{}.",
            if solution.effort.minimal == Some(true) { ", the fewest possible" } else { "" }
        );
        console.record_solution(&solution, detail);
        output::write_board(
            output,
            Drawing::from_solution(&solution.board).given(board),
            session,
            console,
        )
    }
}

fn repair(solver: &Solver, given: &Placement, forbidden: &Forbidden) -> nqueens::Result<Solution> {
    if !forbidden.is_empty() {
        let cause = "repair takes no forbidden squares; use `nqueens complete`".to_owned();
        return Err(Error::Unreadable { line: None, cause });
    }
    solver.repair_conflicts(given)
}
