//! Answers each puzzle of a file in turn.

use std::path::Path;

use anyhow::Result;
use nqueens::format::Reading;
use nqueens::report::{BoardReport, Status, format_count, format_integer};
use nqueens::{Error, Solution, describe_malformed};

use super::console::Console;
use super::input::{self, ConstraintOptions, InputOptions};
use super::result_lines::{ResultLines, describe_position};
use super::session::Session;

/// The result for one puzzle.
pub enum Answer {
    Solution(Box<Solution>),
    Count(u128),
}

/// The file whose puzzles a command answers one by one.
pub struct Puzzles<'a> {
    pub path: &'a Path,
    pub input: &'a InputOptions,
    pub constraints: &'a ConstraintOptions,
    pub is_partial: bool,
}

impl Puzzles<'_> {
    /// Prints the bare result of `solve` for each puzzle, or why there is none, and then the totals.
    pub fn answer_each(
        &self,
        session: &Session,
        console: &mut Console,
        solve: impl Fn(Reading) -> nqueens::Result<Answer>,
    ) -> Result<()> {
        let (lines, reader) = (
            ResultLines::new(session, console),
            self.constraints.create_reader(self.input, self.is_partial, session),
        );
        let (mut record_count, mut impossible_count, mut malformed_count, mut status) =
            (0, 0, 0, Status::Solved);
        let mut blocked = self.constraints.create_blocked_file(session);
        let result =
            self.input.read_records(self.path, reader, None, Some(&lines), session, |record| {
                let (number, line) = (record.number, record.line);
                let mut report = BoardReport::for_record(number, line);
                let reading = record.reading.and_then(|reading| blocked.add_to(reading, console));
                let base = reading
                    .as_ref()
                    .map_or(0, |reading| session.options.base.unwrap_or(reading.base));
                let answer = reading.and_then(|reading| {
                    input::record_warnings(console, &reading);
                    report.n = Some(reading.board.n());
                    solve(reading)
                });
                let position = describe_position("Puzzle", number, line);
                let text = match answer {
                    Ok(Answer::Solution(solution)) => {
                        report.record_solution(&solution, base);
                        solution.board.display(base).to_string()
                    }
                    Ok(Answer::Count(solutions)) => {
                        (status, report.status, report.solutions) =
                            (Status::Counted, Status::Counted, Some(solutions));
                        solutions.to_string()
                    }
                    Err(error @ (Error::Impossible(_) | Error::SharedRow { .. })) => {
                        let proof = if let Error::Impossible(proof) = error {
                            proof.describe(base)
                        } else {
                            error.to_string()
                        };
                        (report.status, impossible_count) =
                            (Status::Impossible, impossible_count + 1);
                        format!("{position}: Impossible: {}.", report.message.insert(proof))
                    }
                    Err(error) => {
                        let hint = super::hints::get_hint(&error)
                            .map(|hint| format!("; {hint}"))
                            .unwrap_or_default();
                        let cause =
                            super::hints::name_flags(&describe_malformed(error, line)?) + &hint;
                        malformed_count += 1;
                        format!("{position}: Malformed: {}.", report.message.insert(cause))
                    }
                };
                record_count += 1;
                Ok(lines.write(|| report, || text)?)
            });
        console.set_interrupt_note(format!("after {}", format_count(record_count, "puzzle")));
        result.and(lines.flush().map_err(|error| Error::from(error).into()))?;

        console.report.status = Some(match (malformed_count, impossible_count) {
            (1.., _) => Status::Error,
            (_, 1..) => Status::Impossible,
            _ => status,
        });
        let report = &mut console.report;
        (report.board_count, report.impossible_count, report.malformed_count) =
            (Some(record_count), Some(impossible_count), Some(malformed_count));
        console.add_line(format!(
            "{}: {} {status}, {} impossible, {} malformed.",
            format_count(record_count, "puzzle"),
            format_integer(record_count - impossible_count - malformed_count),
            format_integer(impossible_count),
            format_integer(malformed_count),
        ));
        Ok(())
    }
}
