//! The `verify` command.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nqueens::format::{Reading, Record};
use nqueens::report::{BoardReport, FileReport, Report, Status, format_count, format_integer};
use nqueens::{Error, Grade, GradedBoard, Grader, JobSummary, PuzzleViolation, Run};

use super::{Base, Gpu, Json, Outcome, Session};
use crate::cli::console::is_closed_pipe;
use crate::cli::each::describe_position;
use crate::cli::hints::name_flags;
use crate::cli::input::{ConstraintOptions, Input, InputOptions, format_prefix, get_name};
use crate::cli::summary::{describe_run, describe_verdict};

/// The number of a file's invalid and malformed records that a summary describes.
const MAX_DESCRIBED: usize = 5;

const EXAMPLES: &str = "\
Examples:
  nqueens verify board.npy
  python my_solver.py | nqueens verify -
  nqueens verify pairs.csv -n 100 --base 1
  nqueens verify students/*.txt --all      Has each every solution, each once?
  nqueens verify answer.txt --from puzzle.param
  nqueens verify runs.jsonl --field reply --from-field puzzle --each --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Verify {
    /// Each holds one board or many, in any common notation; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Print a line for each record, as it arrives; with --json, JSON Lines
    #[arg(long)]
    each: bool,
    /// The boards of each file must also be every solution for their N, each once
    #[arg(long)]
    all: bool,
    /// Each board must also solve this puzzle; of several, record K must solve puzzle K
    #[arg(long, value_name = "PUZZLES")]
    from: Option<PathBuf>,
    /// Each board must also solve the puzzle in this JSON key or CSV column beside it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["from", "all"])]
    from_field: Option<String>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    constraints: ConstraintOptions,
}

impl Verify {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(&[Gpu, Base, Json]);
        let paths = self.files.iter().chain(&self.from).chain(&self.constraints.blocked);
        ensure!(paths.filter(|it| *it == "-").count() < 2, "only one file can be standard input");
        let puzzles = &self.read_puzzles(session)?;
        let (count, start) = (puzzles.len(), Instant::now());
        ensure!(!self.all || count < 2, "--all takes one puzzle, and --from has {count}");
        let input = Input::new(session, &self.input, &self.constraints, false);
        let input = &if self.each { input.with_lines() } else { input };
        let (files, boards, descriptions, run) = Default::default();
        let mut state =
            Verification { command: self, input, puzzles, files, boards, descriptions, run };
        for path in &self.files {
            if let Some(reading) = state.verify_file(path)? {
                input.record_time(start);
                return verify_board(session, reading, puzzles.first());
            }
        }
        input.flush_lines().map_err(Error::from)?;
        input.record_time(start);
        let Verification { files, boards, run, .. } = state;
        if files.len() > 1 {
            let valid =
                format_integer(files.iter().filter(|it| it.status == Status::Valid).count() as u64);
            let total = format_count(files.len() as u64, "file");
            session.console.footnotes.take();
            session.console.add_line(format!("{valid} of {total} valid."));
        }
        Ok(Outcome::Graded(files, boards, run.unwrap_or(JobSummary::idle(start.elapsed()).run)))
    }

    fn read_puzzles(&self, session: &Session) -> Result<Vec<Reading>> {
        let Some(path) = &self.from else {
            ensure!(self.constraints.blocked.is_none(), "--blocked needs --from PUZZLES");
            return Ok(Vec::new());
        };
        let options = InputOptions { n: self.input.n, ..InputOptions::default() };
        let (input, mut puzzles) =
            (Input::new(session, &options, &self.constraints, true), Vec::new());
        input.read_records(path, None, |record| {
            input.record_warnings(puzzles.push_mut(input.add_blocked(record.reading?)?), None);
            Ok(())
        })?;
        let describe_failure = || format!("the puzzle {} is impossible", path.display());
        puzzles.iter().try_for_each(Reading::check_rows).with_context(describe_failure)?;
        Ok(puzzles)
    }
}

/// The state that the files of one command share.
struct Verification<'a> {
    command: &'a Verify,
    input: &'a Input<'a>,
    puzzles: &'a [Reading],
    files: Vec<FileReport>,
    /// The first results, for the report.
    boards: Vec<BoardReport>,
    /// The first records of the current file that are not valid.
    descriptions: Vec<String>,
    run: Option<Run>,
}

impl Verification<'_> {
    /// Grades a file, or returns the only board of the only file, which has a report of its own.
    fn verify_file(&mut self, path: &Path) -> Result<Option<Reading>> {
        let (&Self { command, input, puzzles, .. }, name) = (&*self, get_name(path));
        let file = (command.files.len() > 1).then_some(name.as_str());
        let is_set =
            command.each || command.all || command.from_field.is_some() || puzzles.len() > 1;
        let mut may_be_alone = file.is_none() && !is_set;
        let (mut grader, mut first) = (Grader::new(&input.session.solver, puzzles), None::<Record>);
        let mut result = input.read_records(path, command.from_field.as_deref(), |record| {
            record.reading.iter().for_each(|reading| input.record_reading(reading, file));
            if std::mem::take(&mut may_be_alone) {
                first = Some(record);
                return Ok(());
            } else if let Some(first) = first.take() {
                self.add_grade(file, &grader.grade(first)?)?;
            }
            Ok(self.add_grade(file, &grader.grade(record)?)?)
        });
        if let Some(record) = first {
            return result.and_then(|()| record.reading.context(name).map(Some));
        } else if result.is_ok() && command.input.board.is_none() {
            result = grader.check_record_count().context(name.clone());
        }
        if let Err(error) = result {
            let error = match error.downcast_ref() {
                Some(cause) if file.is_some() && !is_closed_pipe(cause) => error.downcast()?,
                _ => return Err(error),
            };
            self.add_grade(file, &grader.grade_unreadable(error)?)?;
        }
        self.run = grader.last_run().or(self.run.as_ref()).cloned();
        let report = FileReport::new(name.clone(), grader.finish(command.all)?);
        self.describe_file(&format_prefix(file), &report);
        self.files.push(report);
        Ok(None)
    }

    fn add_grade(&mut self, file: Option<&str>, grade: &Grade) -> std::io::Result<()> {
        let create_report = || {
            let mut report = BoardReport::from_grade(grade);
            report.file = file.map(str::to_owned);
            report.message = report.message.as_deref().map(name_flags);
            report
        };
        let describe = || {
            let verdict = match &grade.outcome {
                Ok(GradedBoard { placement, verdict, base, .. }) => {
                    describe_verdict(placement, &verdict.conflicts, verdict.violation, *base)
                }
                Err(cause) => format!("Malformed: {}.", name_flags(cause)),
            };
            let position = describe_position("Board", grade.number, grade.line);
            format!("{}{position}: {verdict}", format_prefix(file))
        };
        if self.boards.len() < Report::MAX_BOARDS {
            self.boards.push(create_report());
        }
        let is_valid = grade.outcome.as_ref().is_ok_and(|board| board.verdict.is_valid());
        if !self.command.each && !is_valid && self.descriptions.len() < MAX_DESCRIBED {
            self.descriptions.push(describe());
        }
        self.input.write_line(create_report, describe)
    }

    fn describe_file(&mut self, prefix: &str, FileReport { status, set, .. }: &FileReport) {
        let (session, boards) = (self.input.session, format_count(set.board_count, "board"));
        let verdict = if *status == Status::Valid { "Valid" } else { "Not valid" };
        let [valid, distinct, malformed] =
            [set.valid_count, set.distinct_count, set.malformed_count].map(format_integer);
        let mut totals = format!("{valid} of {boards} valid, {distinct} distinct");
        totals.extend((set.malformed_count > 0).then(|| format!(", {malformed} malformed")));
        totals.extend(
            set.missing_count.map(|it| format!(", {} missing", format_count(it, "solution"))),
        );
        let (console, base) = (&session.console, session.input_base.get().unwrap_or(0));
        console.add_line(format!("{prefix}{verdict}: {totals}."));
        self.descriptions.drain(..).for_each(|line| console.add_line(line));
        for [repeat, first] in set.duplicates.iter().filter(|_| self.command.all) {
            console.add_line(format!("{prefix}Board {repeat} is a duplicate of board {first}."));
        }
        for board in &set.missing {
            console.add_line(format!("{prefix}Missing: {}", board.display(base)));
        }
    }
}

fn verify_board(session: &Session, reading: Reading, puzzle: Option<&Reading>) -> Result<Outcome> {
    let (shared_row, base) = (reading.check_rows().err().map(|it| it.to_string()), reading.base);
    let (placement, forbidden) = reading.into_placement();
    let verdict = session.solver.verify_placement(&placement)?;
    let puzzle = puzzle.map(|puzzle| (&puzzle.board, &puzzle.forbidden));
    let violation = PuzzleViolation::find_in_answer(&placement, &forbidden, puzzle);
    session.console.add_line(describe_verdict(&placement, &verdict.conflicts, violation, base));
    session.console.add_line(describe_run(&verdict.run));
    Ok(Outcome::Verified(verdict, violation.map(|it| it.describe(base)).or(shared_row)))
}
