//! The `solve` command.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use nqueens::draw::Drawing;
use nqueens::report::{format_count, format_integer};
use nqueens::{JobSummary, Placement, Start, format};

use super::{Base, CommonOption, Json, Outcome, Session};
use crate::cli::number::{parse_board_size, parse_integer, parse_positive, parse_range};
use crate::cli::outcome::SLICE_NOTE;
use crate::cli::output::{self, Output, OutputFormat, OutputOptions};
use crate::cli::summary::{describe_boards, describe_run, describe_solution, describe_verdict};
use crate::cli::trace::TraceOptions;

const EXAMPLES: &str = "\
Examples:
  nqueens solve 8
  nqueens solve 10M --start random --backend gpu -o board.npy
  nqueens solve 1M -o - | nqueens verify -
  nqueens solve 1000 --start random --keep 900 -o puzzle.txt
  nqueens solve 1e18 --start explicit --rows 5e17..500000000000000010";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum StartName {
    /// The paper's heuristic, which leaves at most one conflict
    Paper,
    /// A seeded permutation: an irregular board, and a real load. Not uniform: see `sample`
    Random,
    /// The stair-step formula, which is a solution already
    Explicit,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Solve {
    /// The size of the board, as in 8, 2k, 19M or 1.9e7
    #[arg(value_name = "N", allow_negative_numbers = true, value_parser = parse_positive)]
    n: u64,
    /// The initial board of the search
    #[arg(long, default_value = "paper", ignore_case = true)]
    start: StartName,
    /// The paper's parameter, from 1 to N [default: the best for N]
    #[arg(long, value_parser = parse_board_size)]
    p: Option<u32>,
    /// Output the initial board, with its exact conflicts
    #[arg(long, conflicts_with = "trace")]
    start_only: bool,
    /// Output a puzzle: only K queens of the solution, chosen by the seed
    #[arg(long, value_name = "K", value_parser = parse_integer, conflicts_with = "start_only")]
    keep: Option<u64>,
    /// Output K boards, from seeds S to S + K - 1. They are not uniform: see `sample`
    #[arg(long, value_name = "K", value_parser = parse_positive, conflicts_with_all = ["rows", "trace"])]
    boards: Option<u64>,
    /// Stream these rows of the explicit start, from 0 and without B, for N up to 10^18
    #[arg(long, value_name = "A..B", value_parser = parse_range, conflicts_with_all = ["start_only", "keep", "trace"])]
    rows: Option<Range<u64>>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Solve {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(if self.rows.is_some() { &[Base, Json] } else { CommonOption::ALL });
        let start = match self.start {
            StartName::Paper => Start::Paper { p: self.p },
            StartName::Random => Start::Random,
            StartName::Explicit => Start::Explicit,
        };
        session.record_seed(Some(self.n));
        session.console.record(|it| (it.start, it.base) = (Some(start), session.options.base));
        ensure!(self.p.is_none() || self.start == StartName::Paper, "--p needs --start paper");
        if let Some(rows) = &self.rows {
            return self.write_slice(rows, session);
        }
        let output = self.output.open()?;
        let full_boards = if self.keep.is_some() { 0 } else { self.boards.unwrap_or(1) };
        output::check_size(&output, self.n, full_boards)?;
        let n = u32::try_from(self.n).ok().with_context(|| {
            let limit = format_integer(u32::MAX);
            format!("a board in memory has at most {limit} rows; use --start explicit --rows A..B")
        })?;
        ensure!(self.keep.is_none_or(|keep| keep <= self.n), "--keep must be at most N = {n}");
        if self.boards.is_some() {
            let output = output.map_or_else(|| self.output.open_or_stdout(), Ok)?;
            return self.write_boards(start, output, session);
        } else if self.start_only {
            return write_start(n, start, output, session);
        }
        let mut solution = self.trace.record(session, |solver| solver.solve(n, start))?;
        let state = match solution.effort.start_conflicts {
            0 => "was a solution already".to_owned(),
            count => format!("left {} to reassign", format_count(count, "queen")),
        };
        let detail = format!("Start: {}, which {state}.", describe_start(start, solution.effort.p));
        let (console, keep) = (&session.console, self.keep.map(|keep| keep as u32));
        console.add_line(describe_solution(&solution, detail));
        if start == Start::default() {
            console.add_line("For an irregular board, or a real load, use --start random.");
        }
        if let Some(keep) = keep {
            console.add_line(format!("Kept {} of it, as a puzzle.", format_count(keep, "queen")));
            solution.board = session.solver.keep(solution.board, keep)?;
        }
        output::write_board(output, Drawing::from_solution(&solution.board), session)?;
        Ok(match keep {
            Some(keep) => Outcome::Kept(solution, keep),
            None => Outcome::Solved(solution),
        })
    }

    fn write_boards(&self, start: Start, output: Output, session: &Session) -> Result<Outcome> {
        let (n, count, console) = (self.n as u32, self.boards.unwrap_or(1), &session.console);
        if start != Start::Random && self.keep.is_none() && count > 1 {
            let advice = "for different ones, use --start random";
            console.warn(format!("most seeds give this start the same board; {advice}"));
        }
        let (clock, mut run) = (Instant::now(), JobSummary::idle(Default::default()).run);
        output::write_set(output, n, session, &mut |writer| {
            (0..count).try_for_each(|index| {
                let seed = session.options.seed().wrapping_add(index);
                let solver = session.solver.clone().seed(seed);
                let mut board = if self.start_only {
                    solver.start(n, start)?
                } else {
                    let solution = solver.solve(n, start)?;
                    run = solution.run;
                    solution.board
                };
                if let Some(keep) = self.keep {
                    board = solver.keep(board, keep as u32)?;
                }
                writer.write_board(&board)
            })
        })?;
        (run.elapsed_s, run.phases_s) = (clock.elapsed().as_secs_f64(), Default::default());
        let action = if self.start_only { "Built" } else { "Solved and checked" };
        console.add_line(describe_boards(action, count, n, &run));
        Ok(Outcome::Boards(self.boards, !self.start_only, self.keep, run))
    }

    fn write_slice(&self, rows: &Range<u64>, session: &Session) -> Result<Outcome> {
        ensure!(self.start == StartName::Explicit, "--rows needs --start explicit");
        let Output { destination, format } = self.output.open_or_stdout()?;
        let OutputFormat::Board(format) = format else { bail!("a slice cannot be drawn") };
        let rows = rows.start..if rows.end == u64::MAX { self.n } else { rows.end };
        let (n, queens, base) = (self.n, format_count(self.n, "queen"), session.get_output_base());
        let summary = format!("Rows {rows:?} of the explicit solution for {queens}.\n{SLICE_NOTE}");
        session.console.add_line(summary);
        destination
            .write(session, |it| format::write_explicit(it, n, rows.clone(), format, base))?;
        Ok(Outcome::Slice(rows))
    }
}

fn write_start(n: u32, start: Start, output: Option<Output>, session: &Session) -> Result<Outcome> {
    let (board, console) = (Placement::from(session.solver.start(n, start)?), &session.console);
    let verdict = session.solver.verify_placement(&board)?;
    console.add_line(format!("This is {}, unrepaired.", describe_start(start, start.p(n))));
    console.add_line(describe_verdict(&board, &verdict.conflicts, None, session.get_output_base()));
    console.add_line(describe_run(&verdict.run));
    output::write_board(output, Drawing::from_placement(&board), session)?;
    Ok(Outcome::Start(verdict, start.p(n)))
}

fn describe_start(start: Start, p: Option<u32>) -> String {
    p.map_or(format!("the {start} start"), |p| format!("the paper's start with P = {p}"))
}
