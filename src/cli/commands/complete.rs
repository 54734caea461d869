//! The `complete` and `repair` commands, which turn a given board into a solution.

use std::path::PathBuf;

use anyhow::Result;
use nqueens::draw::Drawing;
use nqueens::format::Reading;
use nqueens::report::{format_count, format_integer};
use nqueens::{Error, Forbidden, Placement, Solution, Solver};

use super::{CommonOption, Outcome, Session};
use crate::cli::each::Answer;
use crate::cli::input::{ConstraintOptions, Input, InputOptions};
use crate::cli::output::{self, OutputOptions};
use crate::cli::summary::describe_solution;
use crate::cli::trace::TraceOptions;

#[derive(clap::Args)]
pub struct Given {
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

impl Given {
    pub fn complete(&self, constraints: &ConstraintOptions, session: &Session) -> Result<Outcome> {
        session.accept_options(CommonOption::ALL);
        let input = Input::new(session, &self.input, constraints, true);
        if self.each {
            return Ok(input.answer_each(&self.file, |puzzle| {
                puzzle.check_rows()?;
                session.solver.complete_avoiding(&puzzle.board, &puzzle.forbidden).map(Answer::from)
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

    pub fn repair(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(CommonOption::ALL);
        let input = Input::new(session, &self.input, &Default::default(), false);
        if self.each {
            let answer =
                |it: Reading| repair(&session.solver, &it.into_placement()).map(Answer::from);
            return Ok(input.answer_each(&self.file, answer));
        }
        let (output, given) = (self.output.open()?, input.read_board(&self.file)?.into_placement());
        let board = given.0.board();
        output::check_size(&output, board.n().into(), 1)?;
        session.record_seed(None);
        let solution = self.trace.record(session, |solver| repair(&solver, &given))?;
        let moved = format_count(solution.effort.moved.unwrap_or(0), "queen");
        let note = if solution.effort.minimal == Some(true) { ", the fewest possible" } else { "" };
        session.console.add_line(describe_solution(&solution, format!("Moved {moved}{note}.")));
        let drawing = Drawing::from_solution(&solution.board).given(board);
        output::write_board(output, drawing, session).map(|()| Outcome::Solved(solution))
    }
}

fn repair(solver: &Solver, (given, forbidden): &(Placement, Forbidden)) -> Result<Solution, Error> {
    if !forbidden.is_empty() {
        let cause = "repair takes no forbidden squares; use `nqueens complete`".to_owned();
        return Err(Error::Unreadable { line: None, cause });
    }
    solver.repair_conflicts(given)
}
