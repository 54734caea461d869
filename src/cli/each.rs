//! `--each`: a line on standard output for every record of a file.

use std::io::{self, Write};
use std::path::Path;

use nqueens::format::Reading;
use nqueens::report::{BoardReport, Status, format_count, format_integer};
use nqueens::{Error, Solution, describe_malformed};

use super::hints;
use super::input::Input;
use super::outcome::Outcome;

/// The result for one puzzle.
#[derive(derive_more::From)]
pub enum Answer {
    #[from(Solution)]
    Solution(Box<Solution>),
    Count(u128),
}

impl Input<'_> {
    /// Calls only the function that the format needs, and none without `--each`.
    pub fn write_line(
        &self,
        create_report: impl FnOnce() -> BoardReport,
        describe: impl FnOnce() -> String,
    ) -> io::Result<()> {
        let (Some(lines), is_json) = (&self.lines, self.session.options.json) else {
            return Ok(());
        };
        let line = if is_json { serde_json::to_string(&create_report())? } else { describe() };
        writeln!(lines.borrow_mut(), "{line}")
    }

    /// Prints the bare result of `solve` for each puzzle, or why there is none, and then the totals.
    pub fn answer_each(
        self,
        path: &Path,
        solve: impl Fn(Reading) -> nqueens::Result<Answer>,
    ) -> Outcome {
        let (session, input) = (self.session, self.with_lines());
        let (mut counts, mut status) = ([0; 3], Status::Solved);
        let result = input.read_records(path, None, |record| {
            let (number, line, mut base) = (record.number, record.line, 0);
            let mut report = BoardReport::for_record(number, line);
            let answer = record.reading.and_then(|it| input.add_blocked(it)).and_then(|reading| {
                input.record_warnings(&reading, None);
                base = session.options.base.unwrap_or(reading.base);
                report.n = Some(reading.board.n());
                solve(reading)
            });
            let (text, failure) = match answer {
                Ok(Answer::Solution(solution)) => {
                    report.record_solution(&solution, base);
                    (solution.board.display(base).to_string(), None)
                }
                Ok(Answer::Count(solutions)) => {
                    [status, report.status] = [Status::Counted; 2];
                    (report.solutions.insert(solutions).to_string(), None)
                }
                Err(Error::Impossible(proof)) => (proof.describe(base), Some("Impossible")),
                Err(error @ Error::SharedRow { .. }) => (error.to_string(), Some("Impossible")),
                Err(error) => {
                    let (hint, cause) = (hints::get_hint(&error), describe_malformed(error, line)?);
                    (hints::name_flags(&cause) + hint, Some("Malformed"))
                }
            };
            if let Some(verdict) = failure {
                (report.status, report.message) = (verdict.parse()?, Some(text.clone()));
            }
            let kinds = [status, Status::Impossible, Status::Malformed];
            counts[kinds.iter().take_while(|&&kind| kind != report.status).count()] += 1;
            let position = || describe_position("Puzzle", number, line);
            let describe =
                || failure.map(|it| format!("{}: {it}: {text}.", position())).unwrap_or(text);
            Ok(input.write_line(|| report, describe)?)
        });
        let puzzles = format_count(counts.iter().sum::<u64>(), "puzzle");
        if let Err(error) = result.and(input.flush_lines().map_err(|it| Error::from(it).into())) {
            return Outcome::Stopped(error, None, Some(format!("after {puzzles}")));
        }
        let [answered, impossible, malformed] = counts.map(format_integer);
        let totals = format!("{answered} {status}, {impossible} impossible, {malformed} malformed");
        session.console.add_line(format!("{puzzles}: {totals}."));
        Outcome::Answered(status, counts)
    }
}

/// As in "Board 2 (line 5)".
pub fn describe_position(noun: &str, number: u64, line: Option<u64>) -> String {
    format!("{noun} {number}{}", line.map(|line| format!(" (line {line})")).unwrap_or_default())
}
