//! Gives every record of a file a verdict, alone or against its puzzle.

use crate::error::{Error, Result};
use crate::format::{Reading, Record};
use crate::model::Placement;
use crate::solver::{BoardVerdict, Run, SetVerdict, SetVerifier, Solver};

/// The verdict on one record.
#[derive(Debug)]
#[non_exhaustive]
pub struct Grade {
    /// The number of the record, from 1.
    pub number: u64,
    /// The line on which it starts, in a text file.
    pub line: Option<u64>,
    /// The board and its verdict, or why the record or its puzzle is malformed.
    pub outcome: Result<GradedBoard, String>,
}

/// A record that was read as a board.
#[derive(Debug)]
#[non_exhaustive]
pub struct GradedBoard {
    /// Its queens.
    pub placement: Placement,
    /// The number of the first row and column in its file.
    pub base: u32,
    /// Its conflicts, and how it breaks its puzzle.
    pub verdict: BoardVerdict,
}

/// Grades the records of one file.
///
/// ```
/// use nqueens::format::{Fields, Reader};
/// use nqueens::{Grader, Solver};
///
/// let solver = Solver::new();
/// let mut grader = Grader::new(&solver, &[]);
/// let text = "1 3 0 2\n1 3 0 x\n3 2 1 0";
/// Reader::default().read_records(text.as_bytes(), Fields::default(), |record| {
///     grader.grade(record).map(drop)
/// })?;
/// let totals = grader.finish(false)?;
/// assert_eq!((totals.board_count, totals.valid_count, totals.malformed_count), (3, 1, 1));
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Debug)]
pub struct Grader<'a> {
    verifier: SetVerifier<'a>,
    puzzles: &'a [Reading],
    record_count: u64,
}

impl<'a> Grader<'a> {
    /// One of `puzzles` applies to every record. Of several, puzzle K applies to record K.
    pub fn new(solver: &'a Solver, puzzles: &'a [Reading]) -> Self {
        let shared = puzzles.first().filter(|_| puzzles.len() == 1);
        let verifier =
            SetVerifier::new(solver, shared.map(|puzzle| (&puzzle.board, &puzzle.forbidden)));
        Self { verifier, puzzles, record_count: 0 }
    }

    /// Verifies `record`, and adds it to the totals.
    ///
    /// # Errors
    /// Any failure of memory, device or time. A malformed record is not an error.
    pub fn grade(&mut self, Record { number, line, reading, puzzle }: Record) -> Result<Grade> {
        self.record_count += 1;
        let puzzle =
            puzzle.map(|puzzle| (*puzzle).and_then(|it| it.check_rows().map(|()| Box::new(it))));
        let paired = self.puzzles.get(number as usize - 1).filter(|_| self.puzzles.len() > 1);
        let outcome = match reading {
            Err(error) => Err(describe_malformed(error, line)?),
            Ok(_) if self.puzzles.len() > 1 && paired.is_none() => {
                Err(format!("there is no puzzle {number}"))
            }
            Ok(Reading { board, extra_queens, forbidden, base, .. }) => match puzzle.transpose() {
                Err(error) => Err(format!("its puzzle: {}", describe_malformed(error, line)?)),
                Ok(puzzle) => {
                    let puzzle = puzzle.as_deref().or(paired).map(|it| (&it.board, &it.forbidden));
                    let placement = Placement { board, extra_queens };
                    let verdict = self.verifier.add_answer(&placement, &forbidden, puzzle)?;
                    Ok(GradedBoard { placement, base, verdict })
                }
            },
        };
        if outcome.is_err() {
            self.verifier.add_malformed()?;
        }
        Ok(Grade { number, line, outcome })
    }

    /// Grades the rest of a file whose reading ended in `error` as one malformed record, so that one
    /// missing or empty file does not stop others from being graded.
    ///
    /// # Errors
    /// `error` itself, if it is no fault of the file.
    pub fn grade_unreadable(&mut self, error: Error) -> Result<Grade> {
        let (Error::Unreadable { .. } | Error::Io(_)) = error else { return Err(error) };
        self.record_count += 1;
        self.verifier.add_malformed()?;
        Ok(Grade { number: self.record_count, line: None, outcome: Err(error.to_string()) })
    }

    /// Where the last board ran, if any was large enough for a backend.
    pub fn last_run(&self) -> Option<&Run> {
        self.verifier.last_run()
    }

    /// Checks, after the last record of a file, that there was one for each of several puzzles.
    ///
    /// # Errors
    /// [`Error::Unreadable`] with both numbers.
    pub fn check_record_count(&self) -> Result<()> {
        let (puzzle_count, record_count) = (self.puzzles.len() as u64, self.record_count);
        if puzzle_count > 1 && puzzle_count != record_count {
            let cause = format!(
                "the number of records is {record_count}, and that of puzzles is {puzzle_count}"
            );
            return Err(Error::Unreadable { line: None, cause });
        }
        Ok(())
    }

    /// Returns the totals.
    pub fn finish(self, find_missing: bool) -> Result<SetVerdict> {
        self.verifier.finish(find_missing)
    }
}

/// The cause of a malformed record that starts on `first_line`.
///
/// # Errors
/// `error` itself, if it is no fault of the record.
pub fn describe_malformed(error: Error, first_line: Option<u64>) -> Result<String> {
    match error {
        Error::Unreadable { line, cause } if line == first_line => Ok(cause),
        Error::Unreadable { .. } | Error::SharedRow { .. } | Error::InvalidInput(_) => {
            Ok(error.to_string())
        }
        _ => Err(error),
    }
}
