//! The `verify` command.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nqueens::format::Reading;
use nqueens::report::{BoardReport, Report, Status, format_count, format_integer};
use nqueens::{Board, BoardVerdict, Error, Forbidden, JobSummary, SetVerdict, SetVerifier};

use super::Runnable;
use crate::cli::console::{Console, EXIT_DEFINITE_NO};
use crate::cli::input::{self, ConstraintOptions, InputOptions};
use crate::cli::options::CommonOption;
use crate::cli::session::Session;
use crate::cli::summary;

/// The number of invalid boards that a summary describes.
const MAX_DESCRIBED: usize = 5;

const EXAMPLES: &str = "\
Examples:
  nqueens verify board.npy
  python my_solver.py | nqueens verify -
  nqueens verify pairs.csv -n 100 --base 1
  nqueens verify all-of-8.txt --all        Every solution, each once?
  nqueens verify answer.txt --from puzzle.param";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Verify {
    /// One board or many, in any common notation; - is standard input
    file: PathBuf,
    /// Print a line for each board; with --json, JSON Lines
    #[arg(long)]
    each: bool,
    /// The boards must also be every solution for their N, each once
    #[arg(long)]
    all: bool,
    /// Each board must also keep this puzzle's queens and avoid its forbidden squares
    #[arg(long, value_name = "PUZZLE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    constraints: ConstraintOptions,
}

impl Runnable for Verify {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        vec![CommonOption::Gpu, CommonOption::Base, CommonOption::Json]
    }

    fn writes_boards_to_stdout(&self) -> bool {
        self.each
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let puzzle = self.read_puzzle(session, console)?;
        let start = Instant::now();
        let mut set = Set {
            verifier: SetVerifier::new(
                &session.solver,
                puzzle.as_ref().map(|(given, forbidden)| (given, forbidden)),
            ),
            each: self.each.then(|| BufWriter::with_capacity(1 << 16, std::io::stdout().lock())),
            json: session.options.json,
            count: 0,
            reports: Vec::new(),
            descriptions: Vec::new(),
        };
        // The first board waits for a second, since a lone board has its own report.
        let mut first = None;
        let reader = self
            .input
            .create_reader(false, session)
            .blocked_symbol(self.constraints.blocked_symbol);
        self.input.read_each(&self.file, reader, session, |reading| {
            let is_first = first.is_none() && set.count == 0;
            if is_first {
                input::record_reading(console, &reading);
            }
            input::record_warnings(console, &reading);
            if is_first && !self.each && !self.all {
                first = Some(reading);
                return Ok(());
            }
            first.take().into_iter().chain([reading]).try_for_each(|reading| set.add_board(reading))
        })?;
        console.report.read_s = Some(start.elapsed().as_secs_f64());
        match first {
            Some(reading) => self.verify_board(reading, puzzle.as_ref(), session, console)?,
            None => set.finish(self.all, start, console)?,
        }
        if console.report.status == Some(Status::Invalid) {
            console.exit_code = EXIT_DEFINITE_NO;
        }
        Ok(())
    }
}

impl Verify {
    fn read_puzzle(
        &self,
        session: &Session,
        console: &mut Console,
    ) -> Result<Option<(Board, Forbidden)>> {
        let Some(path) = &self.from else {
            ensure!(self.constraints.blocked.is_none(), "--blocked needs --from PUZZLE");
            return Ok(None);
        };
        ensure!(path != "-" || self.file != *path, "only one file can be standard input");
        let options = InputOptions { n: self.input.n, ..InputOptions::default() };
        let reading = self.constraints.read_file(options, path, true, session, console)?;
        reading
            .check_rows()
            .with_context(|| format!("the puzzle {} is impossible", path.display()))?;
        console.clear_footnotes();
        Ok(Some((reading.board, reading.forbidden)))
    }

    fn verify_board(
        &self,
        reading: Reading,
        puzzle: Option<&(Board, Forbidden)>,
        session: &Session,
        console: &mut Console,
    ) -> Result<()> {
        let shared_row = reading.check_rows().err();
        let (placement, forbidden) = reading.into_placement();
        let verdict = session.solver.verify_placement(&placement)?;
        // A file that forbids squares is its own puzzle.
        let own_puzzle = [(placement.board(), &forbidden)];
        let mut puzzles = puzzle
            .map(|(given, forbidden)| (given, forbidden))
            .into_iter()
            .chain(own_puzzle.into_iter().filter(|_| !forbidden.is_empty()));
        let violation = puzzles.find_map(|(given, forbidden)| {
            nqueens::PuzzleViolation::find(&placement, given, forbidden)
        });
        console.report.record_conflicts(&verdict.conflicts);
        console.report.message = shared_row.map(|error| error.to_string());
        console.add_line(summary::describe_verdict(
            &placement,
            &verdict.conflicts,
            violation,
            console.base(),
        ));
        if let Some(violation) = violation {
            (console.report.status, console.report.message) =
                (Some(Status::Invalid), Some(violation.describe(console.base())));
        }
        console.record_run(&verdict.run);
        Ok(())
    }
}

struct Set<'a> {
    verifier: SetVerifier<'a>,
    /// The destination of a line for each board.
    each: Option<BufWriter<std::io::StdoutLock<'static>>>,
    json: bool,
    count: u64,
    reports: Vec<BoardReport>,
    /// The first invalid boards.
    descriptions: Vec<String>,
}

impl Set<'_> {
    fn add_board(&mut self, reading: Reading) -> nqueens::Result<()> {
        let (base, line) = (reading.base, reading.line);
        let (placement, forbidden) = reading.into_placement();
        let verdict = self.verifier.add_board(&placement, &forbidden)?;
        self.count += 1;
        let number = self.count;
        let BoardVerdict { conflicts, violation, .. } = verdict;
        let describe = || {
            let line = line.map(|line| format!(" (line {line})")).unwrap_or_default();
            format!(
                "Board {number}{line}: {}",
                summary::describe_verdict(&placement, &conflicts, violation, base)
            )
        };
        let create_report = || BoardReport::new(number, line, &verdict, base);
        if self.reports.len() < Report::MAX_BOARDS {
            self.reports.push(create_report());
        }
        match &mut self.each {
            Some(output) if self.json => writeln!(
                output,
                "{}",
                serde_json::to_string(&create_report()).map_err(std::io::Error::from)?
            )?,
            Some(output) => writeln!(output, "{}", describe())?,
            None if !verdict.is_valid() && self.descriptions.len() < MAX_DESCRIBED => {
                self.descriptions.push(describe())
            }
            None => {}
        }
        Ok(())
    }

    fn finish(self, needs_all: bool, start: Instant, console: &mut Console) -> Result<()> {
        self.each.map_or(Ok(()), |mut output| output.flush()).map_err(Error::from)?;
        let run = self.verifier.last_run().cloned();
        let verdict = self.verifier.finish(needs_all)?;
        let SetVerdict { board_count, valid_count, distinct_count, missing_count, .. } = verdict;
        console.report.record_set(&verdict, self.reports);
        console.report.record_run(&run.unwrap_or_else(|| JobSummary::idle(start.elapsed()).run));
        console.add_line(format!(
            "{}: {} of {} valid, {} distinct{}.",
            if console.report.status == Some(Status::Valid) { "Valid" } else { "Not valid" },
            format_integer(valid_count),
            format_count(board_count, "board"),
            format_integer(distinct_count),
            missing_count
                .map(|count| format!(", {} missing", format_count(count, "solution")))
                .unwrap_or_default(),
        ));
        self.descriptions.into_iter().for_each(|line| console.add_line(line));
        for [repeat, first] in verdict.duplicates.iter().filter(|_| needs_all) {
            console.add_line(format!("Board {repeat} is a duplicate of board {first}."));
        }
        for board in &verdict.missing {
            console.add_line(format!("Missing: {}", board.display(console.base())));
        }
        Ok(())
    }
}
