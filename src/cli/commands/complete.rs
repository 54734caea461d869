//! The `complete` command.

use std::path::PathBuf;

use anyhow::Result;
use nqueens::draw::Drawing;
use nqueens::report::{format_count, format_integer};

use super::{CommonOption, Outcome, Session};
use crate::cli::each::Answer;
use crate::cli::input::{ConstraintOptions, Input, InputOptions};
use crate::cli::output::{self, OutputOptions};
use crate::cli::summary::describe_solution;
use crate::cli::trace::TraceOptions;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '_ 1 _ 0 _ _ _ _' | nqueens complete - --time-limit 1m")]
pub struct Complete {
    /// The puzzle, in any common notation; - is standard input
    file: PathBuf,
    /// Print a line for each puzzle of the file, as it arrives; with --json, JSON Lines
    #[arg(long, conflicts_with_all = ["output", "format", "trace"])]
    each: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    constraints: ConstraintOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Complete {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(CommonOption::ALL);
        let input = Input::new(session, &self.input, &self.constraints, true);
        if self.each {
            return Ok(input.answer_each(&self.file, |puzzle| {
                puzzle.check_rows()?;
                let solution =
                    session.solver.complete_avoiding(&puzzle.board, &puzzle.forbidden)?;
                Ok(Answer::Solution(solution.into()))
            }));
        }
        let (output, reading) = (self.output.open()?, input.read_board(&self.file)?);
        if let Err(error) = reading.check_rows() {
            return Ok(Outcome::SharedRow(error));
        }
        let (given, forbidden) = (&reading.board, &reading.forbidden);
        output::check_size(&output, given.n().into(), 1)?;
        session.record_seed(None);
        let solution = self.trace.record(session, |it| it.complete_avoiding(given, forbidden))?;
        let placed = solution.effort.start_conflicts;
        let (queens, pinned) = (format_count(placed, "queen"), format_integer(given.n() - placed));
        let detail = format!("Placed {queens} beside the {pinned} given.");
        session.console.add_line(describe_solution(&solution, detail));
        let drawing = Drawing::from_solution(&solution.board).given(given).forbidden(forbidden);
        output::write_board(output, drawing, session).map(|()| Outcome::Completed(solution))
    }
}
