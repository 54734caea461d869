//! The parts of a report that describe one record, or one file.

use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use super::Status;
use crate::grading::Grade;
use crate::solver::{BoardVerdict, SetVerdict, Solution};
use crate::verify::Conflicts;

/// The result for one record of a file.
#[serde_as]
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BoardReport {
    /// Its file, if there are several.
    pub file: Option<String>,
    /// Its number in that file, from 1.
    pub board: u64,
    /// The line on which it starts.
    pub line: Option<u64>,
    /// Its size, unless it is malformed.
    pub n: Option<u32>,
    /// The verdict on a board, the outcome for a puzzle, or [`Status::Malformed`].
    pub status: Status,
    /// The exact conflicts of a board, with rows numbered as in its file.
    #[serde(flatten)]
    pub conflicts: Option<Conflicts>,
    /// How it breaks its puzzle, why it has no solution, or why it is malformed.
    pub message: Option<String>,
    /// The number of the first column in `cols`.
    pub base: Option<u32>,
    /// The solution of a puzzle.
    pub cols: Option<Vec<u32>>,
    /// Rows that a repair changed.
    pub moved: Option<u32>,
    /// The number of a puzzle's solutions. In JSON it is a decimal string.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub solutions: Option<u128>,
}

impl BoardReport {
    /// Creates the report of record number `board`, which is malformed until it gets a result.
    pub fn for_record(board: u64, line: Option<u64>) -> Self {
        Self { board, line, ..Self::default() }
    }

    /// Creates the report of board number `board`, with rows numbered from `base`.
    pub fn new(board: u64, line: Option<u64>, verdict: &BoardVerdict, base: u32) -> Self {
        Self {
            n: Some(verdict.n),
            status: if verdict.is_valid() { Status::Valid } else { Status::Invalid },
            conflicts: Some(renumber(&verdict.conflicts, base)),
            message: verdict.violation.map(|violation| violation.describe(base)),
            ..Self::for_record(board, line)
        }
    }

    /// Creates the report of a record that was graded.
    pub fn from_grade(&Grade { number, line, ref outcome }: &Grade) -> Self {
        match outcome {
            Ok(board) => Self::new(number, line, &board.verdict, board.base),
            Err(cause) => Self { message: Some(cause.clone()), ..Self::for_record(number, line) },
        }
    }

    /// Records the solution of this puzzle, with columns numbered from `base`.
    pub fn record_solution(&mut self, solution: &Solution, base: u32) {
        (self.status, self.base, self.moved) = (Status::Solved, Some(base), solution.effort.moved);
        self.cols = Some(solution.board.cols().iter().map(|col| col + base).collect());
    }

    pub(super) fn describe_malformed(&self) -> String {
        let parts =
            [self.file.clone(), self.line.map(|line| format!("line {line}")), self.message.clone()];
        Vec::from_iter(parts.into_iter().flatten()).join(": ")
    }
}

/// The totals of one of several files.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// Its path.
    pub file: String,
    /// [`Status::Error`] if a record is malformed, and else whether the file is valid.
    pub status: Status,
    /// Its totals.
    #[serde(flatten)]
    pub set: SetVerdict,
}

impl FileReport {
    /// Creates the report of `file`.
    pub fn new(file: String, set: SetVerdict) -> Self {
        Self { file, status: get_set_status(&set), set }
    }
}

pub(super) fn get_set_status(set: &SetVerdict) -> Status {
    let is_complete =
        set.missing_count.is_none_or(|count| count == 0 && set.distinct_count == set.board_count);
    match set.malformed_count {
        1.. => Status::Error,
        _ if set.valid_count == set.board_count && is_complete => Status::Valid,
        _ => Status::Invalid,
    }
}

pub(super) fn renumber(conflicts: &Conflicts, base: u32) -> Conflicts {
    let mut conflicts = *conflicts;
    let attack_rows = conflicts.first_attack.iter_mut().flat_map(|attack| &mut attack.rows);
    attack_rows.chain(&mut conflicts.first_shared_row).for_each(|row| *row += base);
    conflicts
}
