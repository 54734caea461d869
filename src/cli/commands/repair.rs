//! The `repair` command.

use std::path::PathBuf;

use anyhow::Result;
use nqueens::draw::Drawing;
use nqueens::report::format_count;
use nqueens::{Error, Forbidden, Placement, Solution, Solver};

use super::{CommonOption, Outcome, Session};
use crate::cli::each::Answer;
use crate::cli::input::{Input, InputOptions};
use crate::cli::output::{self, OutputOptions};
use crate::cli::summary::describe_solution;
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

impl Repair {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(CommonOption::ALL);
        let input = Input::new(session, &self.input, &Default::default(), false);
        if self.each {
            return Ok(input.answer_each(&self.file, |reading| {
                let (given, forbidden) = reading.into_placement();
                Ok(Answer::Solution(repair(&session.solver, &given, &forbidden)?.into()))
            }));
        }
        let output = self.output.open()?;
        let (given, forbidden) = input.read_board(&self.file)?.into_placement();
        output::check_size(&output, given.board().n().into(), 1)?;
        session.record_seed(None);
        let solution = self.trace.record(session, |solver| repair(&solver, &given, &forbidden))?;
        let moved = format_count(solution.effort.moved.unwrap_or(0), "queen");
        let note = if solution.effort.minimal == Some(true) { ", the fewest possible" } else { "" };
        session.console.add_line(describe_solution(&solution, format!("Moved {moved}{note}.")));
        let drawing = Drawing::from_solution(&solution.board).given(given.board());
        output::write_board(output, drawing, session).map(|()| Outcome::Solved(solution))
    }
}

fn repair(solver: &Solver, given: &Placement, forbidden: &Forbidden) -> nqueens::Result<Solution> {
    if !forbidden.is_empty() {
        let cause = "repair takes no forbidden squares; use `nqueens complete`".to_owned();
        return Err(Error::Unreadable { line: None, cause });
    }
    solver.repair_conflicts(given)
}
