//! The `verify` command.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nqueens::format::{Reading, Record};
use nqueens::report::{BoardReport, FileReport, Report, Status, format_count, format_integer};
use nqueens::{Error, Grade, Grader, JobSummary, PuzzleViolation, Run, SetVerdict};

use super::Runnable;
use crate::cli::console::{Console, is_closed_pipe};
use crate::cli::input::{self, ConstraintOptions, InputOptions};
use crate::cli::options::CommonOption;
use crate::cli::result_lines::{ResultLines, describe_position};
use crate::cli::session::Session;
use crate::cli::{hints, source, summary};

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

impl Runnable for Verify {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        vec![CommonOption::Gpu, CommonOption::Base, CommonOption::Json]
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let stdin_count = self
            .files
            .iter()
            .chain(&self.from)
            .chain(&self.constraints.blocked)
            .filter(|path| *path == "-")
            .count();
        ensure!(stdin_count < 2, "only one file can be standard input");
        let puzzles = self.read_puzzles(session, console)?;
        ensure!(
            !self.all || puzzles.len() < 2,
            "--all takes one puzzle, and --from has {}",
            puzzles.len()
        );
        let start = Instant::now();
        let lines = self.each.then(|| ResultLines::new(session, console));
        let mut run = Verification {
            command: self,
            session,
            puzzles: &puzzles,
            lines: lines.as_ref(),
            boards: Vec::new(),
            last_run: None,
        };
        let mut files = Vec::new();
        for path in &self.files {
            files.extend(run.verify_file(path, console)?);
        }
        lines.as_ref().map_or(Ok(()), ResultLines::flush).map_err(Error::from)?;
        console.report.read_s.get_or_insert(start.elapsed().as_secs_f64());
        if !files.is_empty() {
            console
                .report
                .record_run(&run.last_run.unwrap_or_else(|| JobSummary::idle(start.elapsed()).run));
            if files.len() > 1 {
                let valid_count =
                    files.iter().filter(|file| file.status == Status::Valid).count() as u64;
                console.clear_footnotes();
                console.add_line(format!(
                    "{} of {} valid.",
                    format_integer(valid_count),
                    format_count(files.len() as u64, "file")
                ));
            }
            console.report.record_files(files, run.boards);
        }
        Ok(())
    }
}

impl Verify {
    fn read_puzzles(&self, session: &Session, console: &mut Console) -> Result<Vec<Reading>> {
        let Some(path) = &self.from else {
            ensure!(self.constraints.blocked.is_none(), "--blocked needs --from PUZZLES");
            return Ok(Vec::new());
        };
        let (options, mut puzzles) =
            (InputOptions { n: self.input.n, ..InputOptions::default() }, Vec::new());
        let (reader, mut blocked) = (
            self.constraints.create_reader(&options, true, session),
            self.constraints.create_blocked_file(session),
        );
        options.read_records(path, reader, None, None, session, |record| {
            let puzzle = puzzles.push_mut(blocked.add_to(record.reading?, console)?);
            input::record_warnings(console, puzzle);
            Ok(())
        })?;
        puzzles
            .iter()
            .try_for_each(Reading::check_rows)
            .with_context(|| format!("the puzzle {} is impossible", path.display()))?;
        Ok(puzzles)
    }
}

/// The state that the files of one command share.
struct Verification<'a> {
    command: &'a Verify,
    session: &'a Session,
    puzzles: &'a [Reading],
    lines: Option<&'a ResultLines>,
    /// The first results, for the report.
    boards: Vec<BoardReport>,
    last_run: Option<Run>,
}

impl Verification<'_> {
    /// Returns `None` for the only board of the only file, which has a report of its own.
    fn verify_file(&mut self, path: &Path, console: &mut Console) -> Result<Option<FileReport>> {
        let (command, session, name) = (self.command, self.session, source::get_name(path));
        let file = (command.files.len() > 1).then_some(name.as_str());
        let (mut grader, mut descriptions) =
            (Grader::new(&session.solver, self.puzzles), Vec::new());
        let may_be_alone = file.is_none()
            && !command.each
            && !command.all
            && command.from_field.is_none()
            && self.puzzles.len() < 2;
        let (start, mut first, mut record_count) = (Instant::now(), None::<Record>, 0);
        let reader = command.constraints.create_reader(&command.input, false, session);
        let result = command.input.read_records(
            path,
            reader,
            command.from_field.as_deref(),
            self.lines,
            session,
            |record| {
                record_count += 1;
                if let Ok(reading) = &record.reading {
                    if console.report.notation.is_none() {
                        input::record_reading(console, reading);
                    }
                    input::record_file_warnings(console, file, reading);
                }
                if record_count == 1 && may_be_alone {
                    first = Some(record);
                    return Ok(());
                }
                if let Some(first) = first.take() {
                    self.add_grade(file, &grader.grade(first)?, &mut descriptions)?;
                }
                Ok(self.add_grade(file, &grader.grade(record)?, &mut descriptions)?)
            },
        );
        if let Some(record) = first {
            let reading = result.and_then(|()| record.reading.context(name))?;
            console.report.read_s = Some(start.elapsed().as_secs_f64());
            return self.verify_board(reading, console).map(|()| None);
        }
        let is_whole = command.input.board.is_none();
        let result = result.and_then(|()| {
            grader
                .check_record_count()
                .or_else(|error| if is_whole { Err(error) } else { Ok(()) })
                .context(name.clone())
        });
        if let Err(error) = result {
            let error = match error.downcast_ref() {
                Some(cause) if file.is_some() && !is_closed_pipe(cause) => error.downcast()?,
                _ => return Err(error),
            };
            let grade = grader.grade_unreadable(error)?;
            self.add_grade(file, &grade, &mut descriptions)?;
        }
        self.last_run = grader.last_run().or(self.last_run.as_ref()).cloned();
        let report = FileReport::new(name.clone(), grader.finish(command.all)?);
        self.describe_file(&report, descriptions, console);
        Ok(Some(report))
    }

    /// `descriptions` are those of the first records that are not valid.
    fn add_grade(
        &mut self,
        file: Option<&str>,
        grade: &Grade,
        descriptions: &mut Vec<String>,
    ) -> std::io::Result<()> {
        let create_report = || {
            let mut report = BoardReport::from_grade(grade);
            (report.file, report.message) = (
                file.map(str::to_owned),
                report.message.map(|message| hints::name_flags(&message)),
            );
            report
        };
        let describe = || {
            let verdict = match &grade.outcome {
                Ok(board) => summary::describe_verdict(
                    &board.placement,
                    &board.verdict.conflicts,
                    board.verdict.violation,
                    board.base,
                ),
                Err(cause) => format!("Malformed: {}.", hints::name_flags(cause)),
            };
            format!(
                "{}{}: {verdict}",
                format_prefix(file),
                describe_position("Board", grade.number, grade.line)
            )
        };
        if self.boards.len() < Report::MAX_BOARDS {
            self.boards.push(create_report());
        }
        match self.lines {
            Some(lines) => lines.write(create_report, describe)?,
            None if descriptions.len() < MAX_DESCRIBED
                && !grade.outcome.as_ref().is_ok_and(|board| board.verdict.is_valid()) =>
            {
                descriptions.push(describe())
            }
            None => {}
        }
        Ok(())
    }

    fn describe_file(&self, report: &FileReport, descriptions: Vec<String>, console: &mut Console) {
        let prefix =
            format_prefix(Some(report.file.as_str()).filter(|_| self.command.files.len() > 1));
        let SetVerdict {
            board_count,
            valid_count,
            distinct_count,
            malformed_count,
            missing_count,
            ..
        } = report.set;
        console.add_line(format!(
            "{prefix}{}: {} of {} valid, {} distinct{}{}.",
            if report.status == Status::Valid { "Valid" } else { "Not valid" },
            format_integer(valid_count),
            format_count(board_count, "board"),
            format_integer(distinct_count),
            if malformed_count > 0 {
                format!(", {} malformed", format_integer(malformed_count))
            } else {
                String::new()
            },
            missing_count
                .map(|count| format!(", {} missing", format_count(count, "solution")))
                .unwrap_or_default(),
        ));
        descriptions.into_iter().for_each(|line| console.add_line(line));
        for [repeat, first] in report.set.duplicates.iter().filter(|_| self.command.all) {
            console.add_line(format!("{prefix}Board {repeat} is a duplicate of board {first}."));
        }
        for board in &report.set.missing {
            console.add_line(format!("{prefix}Missing: {}", board.display(console.base())));
        }
    }

    fn verify_board(&self, reading: Reading, console: &mut Console) -> Result<()> {
        let (shared_row, base) = (reading.check_rows().err(), console.base());
        let (placement, forbidden) = reading.into_placement();
        let verdict = self.session.solver.verify_placement(&placement)?;
        let puzzle = self.puzzles.first().map(|puzzle| (&puzzle.board, &puzzle.forbidden));
        let violation = PuzzleViolation::find_in_answer(&placement, &forbidden, puzzle);
        console.report.record_conflicts(&verdict.conflicts);
        console.report.message = shared_row.map(|error| error.to_string());
        console.add_line(summary::describe_verdict(
            &placement,
            &verdict.conflicts,
            violation,
            base,
        ));
        if let Some(violation) = violation {
            (console.report.status, console.report.message) =
                (Some(Status::Invalid), Some(violation.describe(base)));
        }
        console.record_run(&verdict.run);
        Ok(())
    }
}

fn format_prefix(file: Option<&str>) -> String {
    file.map(|file| format!("{file}: ")).unwrap_or_default()
}
