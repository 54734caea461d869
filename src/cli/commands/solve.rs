//! The `solve` command.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use nqueens::draw::Drawing;
use nqueens::report::{Status, format_count, format_integer};
use nqueens::{Board, JobSummary, Placement, Start, format};

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::number::{parse_board_size, parse_integer, parse_positive, parse_range};
use crate::cli::options::CommonOption;
use crate::cli::output::{self, Output, OutputFormat, OutputOptions};
use crate::cli::session::Session;
use crate::cli::summary;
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

impl Runnable for Solve {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        match self.rows {
            Some(_) => vec![CommonOption::Base, CommonOption::Json],
            None => CommonOption::ALL.into(),
        }
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        console.set_interrupt_note(super::NOTHING_PROVED);
        let start = match self.start {
            StartName::Paper => Start::Paper { p: self.p },
            StartName::Random => Start::Random,
            StartName::Explicit => Start::Explicit,
        };
        console.report.n = Some(self.n);
        console.report.start = Some(start);
        console.report.seed = Some(session.options.seed());
        console.report.base = session.options.base;
        ensure!(self.p.is_none() || self.start == StartName::Paper, "--p needs --start paper");
        if let Some(rows) = &self.rows {
            return self.write_slice(rows, session, console);
        }
        let output = self.output.open()?;
        output::check_size(
            &output,
            self.n,
            if self.keep.is_some() { 0 } else { self.boards.unwrap_or(1) },
        )?;
        let n = u32::try_from(self.n).ok().with_context(|| {
            let limit = format_integer(u32::MAX);
            format!("a board in memory has at most {limit} rows; use --start explicit --rows A..B")
        })?;
        ensure!(self.keep.is_none_or(|keep| keep <= self.n), "--keep must be at most N = {n}");
        if let Some(count) = self.boards {
            return self.write_boards(n, start, count, output, session, console);
        }
        if self.start_only {
            let placement = build_start(n, start, session, console)?;
            return output::write_board(
                output,
                Drawing::from_placement(&placement),
                session,
                console,
            );
        }
        let board = self.solve_board(n, start, session, console)?;
        output::write_board(output, Drawing::from_solution(&board), session, console)
    }
}

impl Solve {
    fn solve_board(
        &self,
        n: u32,
        start: Start,
        session: &Session,
        console: &mut Console,
    ) -> Result<Board> {
        let solution = self.trace.record(session, console, || session.solver.solve(n, start))?;
        let outcome = match solution.effort.start_conflicts {
            0 => "was a solution already".to_owned(),
            count => format!("left {} to reassign", format_count(count, "queen")),
        };
        let detail =
            format!("Start: {}, which {outcome}.", describe_start(start, solution.effort.p));
        console.record_solution(&solution, detail);
        if start == Start::default() {
            console.add_line("For an irregular board, or a real load, use --start random.");
        }
        let Some(keep) = self.keep else { return Ok(solution.board) };
        console.report.kept = Some(keep);
        console.report.conflicts.get_or_insert_default().empty_rows = n - keep as u32;
        console.add_line(format!("Kept {} of it, as a puzzle.", format_count(keep, "queen")));
        Ok(session.solver.keep(solution.board, keep as u32)?)
    }

    fn write_boards(
        &self,
        n: u32,
        start: Start,
        count: u64,
        output: Option<Output>,
        session: &Session,
        console: &mut Console,
    ) -> Result<()> {
        if start != Start::Random && self.keep.is_none() && count > 1 {
            console.warn(
                "most seeds give this start the same board; for different ones, use --start random"
                    .to_owned(),
            );
        }
        let (first_seed, clock, mut run) = (session.options.seed(), Instant::now(), None);
        output::write_set(
            output.map_or_else(|| self.output.open_or_stdout(), Ok)?,
            n,
            session,
            console,
            |writer| {
                (0..count).try_for_each(|index| {
                    let solver = session.solver.clone().seed(first_seed.wrapping_add(index));
                    let board = if self.start_only {
                        solver.start(n, start)?
                    } else {
                        let solution = solver.solve(n, start)?;
                        run = Some(solution.run);
                        solution.board
                    };
                    writer.write_board(&match self.keep {
                        Some(keep) => solver.keep(board, keep as u32)?,
                        None => board,
                    })
                })
            },
        )?;
        let mut run = run.unwrap_or_else(|| JobSummary::idle(clock.elapsed()).run);
        run.elapsed_s = clock.elapsed().as_secs_f64();
        run.phases_s.clear();
        console.report.checked = Some(!self.start_only);
        console.report.kept = self.keep;
        let action = if self.start_only { "Built" } else { "Solved and checked" };
        console.record_boards(action, Some(count), n, &run);
        Ok(())
    }

    fn write_slice(
        &self,
        rows: &Range<u64>,
        session: &Session,
        console: &mut Console,
    ) -> Result<()> {
        const NOTE: &str = "The slice rests on the construction's proof, and was not checked.";
        ensure!(self.start == StartName::Explicit, "--rows needs --start explicit");
        let Output { destination, format: OutputFormat::Board(format) } =
            self.output.open_or_stdout()?
        else {
            bail!("a slice of a board cannot be drawn");
        };
        let rows = rows.start..if rows.end == u64::MAX { self.n } else { rows.end };
        let (queens, base) = (format_count(self.n, "queen"), console.base());
        console.add_line(format!("Rows {rows:?} of the explicit solution for {queens}.\n{NOTE}"));
        destination.write(session, console, |sink| {
            format::write_explicit(sink, self.n, rows.clone(), format, base)
        })?;
        console.report.status = Some(Status::Solved);
        console.report.checked = Some(false);
        console.report.message = Some(NOTE.to_owned());
        console.report.rows = Some([rows.start, rows.end]);
        Ok(())
    }
}

fn build_start(
    n: u32,
    start: Start,
    session: &Session,
    console: &mut Console,
) -> Result<Placement> {
    let board = Placement::from(session.solver.start(n, start)?);
    let verdict = session.solver.verify_placement(&board)?;
    console.report.p = start.p(n);
    console.report.record_conflicts(&verdict.conflicts);
    console.ignore_status();
    console.add_line(format!("This is {}, unrepaired.", describe_start(start, start.p(n))));
    console.add_line(summary::describe_verdict(&board, &verdict.conflicts, None, console.base()));
    console.record_run(&verdict.run);
    Ok(board)
}

fn describe_start(start: Start, p: Option<u32>) -> String {
    match p {
        Some(p) => format!("the paper's start with P = {p}"),
        None => format!("the {start} start"),
    }
}
