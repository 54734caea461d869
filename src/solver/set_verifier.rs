//! Verifies any number of boards, alone or against a puzzle.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use serde::Serialize;

use super::{Backend, Run, Solver};
use crate::error::{Error, Result};
use crate::memory;
use crate::model::{Board, Forbidden, Placement, Puzzle};
use crate::verify::{Conflicts, LineCounters};

/// Up to this size the counters fit the cache, and a job on a backend is slower.
const MAX_SMALL_N: u32 = 1 << 15;

/// The number of duplicates and of missing solutions that a verdict names.
const MAX_NAMED: usize = 10;

/// No board has this key.
const MALFORMED_KEY: u128 = 0;

/// How a board breaks a puzzle. Rows and columns are 0-based.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PuzzleViolation {
    /// The puzzle has this other size.
    Size(u32),
    /// The puzzle's queen on this row and column is absent.
    MissingQueen(u32, u32),
    /// A queen stands on this forbidden row and column.
    ForbiddenSquare(u32, u32),
}

impl PuzzleViolation {
    /// The first way in which `placement` breaks the puzzle of `given` and `forbidden`.
    pub fn find(placement: &Placement, given: &Board, forbidden: &Forbidden) -> Option<Self> {
        let Placement { board, extra_queens } = placement;
        if board.n() != given.n() {
            return Some(Self::Size(given.n()));
        }
        let mut missing = given.queens().filter(|&(row, col)| board.col(row) != Some(col));
        if let Some((row, col)) = missing.find(|queen| !extra_queens.contains(queen)) {
            return Some(Self::MissingQueen(row, col));
        }
        let first_row = forbidden.find_violations(board.cols()).first().copied();
        let first = first_row.map(|row| (row, board.cols()[row as usize]));
        let extras = extra_queens.iter().copied().filter(|it| forbidden.contains(it.0, it.1));
        first.into_iter().chain(extras).next().map(|(row, col)| Self::ForbiddenSquare(row, col))
    }

    /// The first way in which `answer` breaks `puzzle`, or the `own` forbidden squares of its file.
    pub fn find_in_answer(
        answer: &Placement,
        own: &Forbidden,
        puzzle: Option<Puzzle>,
    ) -> Option<Self> {
        let own_puzzle = (!own.is_empty()).then_some((&answer.board, own));
        let mut puzzles = puzzle.into_iter().chain(own_puzzle);
        puzzles.find_map(|(given, forbidden)| Self::find(answer, given, forbidden))
    }

    /// Describes the violation, with rows and columns numbered from `base`.
    pub fn describe(&self, base: u32) -> String {
        let name = |row, col| format!("queen in row {}, column {}", row + base, col + base);
        match *self {
            Self::Size(n) => format!("the puzzle has {n} rows"),
            Self::MissingQueen(row, col) => format!("the puzzle's {} is missing", name(row, col)),
            Self::ForbiddenSquare(row, col) => {
                format!("the {} is on a forbidden square", name(row, col))
            }
        }
    }
}

/// The verdict on one board of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoardVerdict {
    /// The size of the board.
    pub n: u32,
    /// Its exact conflicts.
    pub conflicts: Conflicts,
    /// The first way in which it breaks the puzzle.
    pub violation: Option<PuzzleViolation>,
}

impl BoardVerdict {
    /// Whether the board is a solution, and solves the puzzle.
    pub fn is_valid(&self) -> bool {
        self.conflicts.is_solution() && self.violation.is_none()
    }
}

/// The totals of a set of boards.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SetVerdict {
    /// The number of records, malformed ones too.
    pub board_count: u64,
    /// The number of those that are valid.
    pub valid_count: u64,
    /// The number of those that could not be read.
    pub malformed_count: u64,
    /// The number of different boards.
    pub distinct_count: u64,
    /// The number of solutions that the set lacks, if they were counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_count: Option<u128>,
    /// Up to ten repeated boards, each with its first occurrence. Boards are numbered from 1.
    pub duplicates: Vec<[u64; 2]>,
    /// The first ten solutions that the set lacks.
    #[serde(skip)]
    pub missing: Vec<Board>,
}

/// Verifies boards one after another. It stores 16 bytes for each, to find duplicates.
///
/// ```
/// use nqueens::{Board, Forbidden, SetVerifier, Solver};
///
/// let solver = Solver::new();
/// let mut verifier = SetVerifier::new(&solver, None);
/// let board = Board::new(vec![1, 3, 0, 2])?;
/// assert!(verifier.add_board(&board.into(), &Forbidden::new())?.is_valid());
/// assert_eq!(verifier.finish(true)?.missing[0].cols(), [2, 0, 3, 1]);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(derive_more::Debug)]
#[debug("SetVerifier {{ board_count: {}, .. }}", keys.len())]
pub struct SetVerifier<'a> {
    solver: &'a Solver,
    puzzle: Option<Puzzle<'a>>,
    counters: LineCounters,
    last_run: Option<Run>,
    /// Each board's key, with its validity in the lowest bit, or `MALFORMED_KEY`.
    keys: Vec<u128>,
    /// The squares that the boards of each size must avoid, or `None` if those differ between them.
    sizes: BTreeMap<u32, Option<Forbidden>>,
}

impl<'a> SetVerifier<'a> {
    /// With a `puzzle`, a valid board also has its queens and avoids its forbidden squares.
    pub fn new(solver: &'a Solver, puzzle: Option<Puzzle<'a>>) -> Self {
        let (counters, keys, sizes) = Default::default();
        Self { solver, puzzle, counters, last_run: None, keys, sizes }
    }

    /// Verifies `board`, which must also avoid `forbidden`, and adds it to the set.
    pub fn add_board(&mut self, board: &Placement, forbidden: &Forbidden) -> Result<BoardVerdict> {
        self.add_answer(board, forbidden, None)
    }

    /// Counts a record that holds no board, so that later boards keep their numbers.
    pub(crate) fn add_malformed(&mut self) -> Result<()> {
        memory::push(&mut self.keys, MALFORMED_KEY)
    }

    /// As [`add_board`](Self::add_board), with a `puzzle` in place of that of the set.
    pub(crate) fn add_answer(
        &mut self,
        placement: &Placement,
        forbidden: &Forbidden,
        puzzle: Option<Puzzle>,
    ) -> Result<BoardVerdict> {
        let n = placement.board.n();
        let conflicts = if n <= MAX_SMALL_N && self.solver.get_backend() != Backend::Gpu {
            self.counters.count_conflicts(&placement.board, &placement.extra_queens)?
        } else {
            let verdict = self.solver.verify_placement(placement)?;
            self.last_run = Some(verdict.run);
            verdict.conflicts
        };
        let violation =
            PuzzleViolation::find_in_answer(placement, forbidden, puzzle.or(self.puzzle));
        let verdict = BoardVerdict { n, conflicts, violation };
        match self.sizes.get_mut(&n) {
            Some(shared) => _ = shared.take_if(|shared| shared != forbidden),
            None => _ = self.sizes.insert(n, Some(forbidden.clone())),
        }
        memory::push(&mut self.keys, compute_key(placement) | u128::from(verdict.is_valid()))?;
        Ok(verdict)
    }

    /// Where the last board ran, if any was large enough for a backend.
    pub fn last_run(&self) -> Option<&Run> {
        self.last_run.as_ref()
    }

    /// Returns the totals. With `find_missing`, it also counts all solutions of each size in the
    /// set, or of the puzzle, that avoid the boards' own forbidden squares.
    ///
    /// # Errors
    /// As [`Solver::count_completions`], and if boards of one size forbid different squares.
    pub fn finish(self, find_missing: bool) -> Result<SetVerdict> {
        let count_valid = |keys: &[u128]| keys.iter().filter(|&key| key & 1 == 1).count() as u64;
        let (board_count, valid_count) = (self.keys.len() as u64, count_valid(&self.keys));
        let malformed_count = self.keys.iter().filter(|&&key| key == MALFORMED_KEY).count() as u64;
        let mut verdict =
            SetVerdict { board_count, valid_count, malformed_count, ..Default::default() };
        let mut keys = self.keys;
        if malformed_count > 0 || !keys.is_sorted_by(|a, b| a < b) {
            memory::check_available_memory(32 * board_count)?;
            let mut numbered =
                Vec::from_iter(keys.drain(..).zip(1..).filter(|it| it.0 != MALFORMED_KEY));
            numbered.sort_unstable();
            let groups =
                numbered.chunk_by(|a, b| a.0 == b.0).inspect(|group| keys.push(group[0].0));
            let repeats = groups.flat_map(|group| group[1..].iter().map(|it| [it.1, group[0].1]));
            verdict.duplicates = repeats.k_smallest(MAX_NAMED).collect();
        }
        verdict.distinct_count = keys.len() as u64;
        if !find_missing {
            return Ok(verdict);
        }
        let get_forbidden = |n: u32| {
            let cause = "forbid different squares, so no one set of solutions is theirs";
            let cause = format!("the boards of {n} {cause}");
            let shared = self.sizes.get(&n).cloned().unwrap_or(Some(Forbidden::new()));
            shared.ok_or(Error::Unreadable { line: None, cause })
        };
        let create_puzzle = |&n| Ok((Board::empty(n)?, get_forbidden(n)?));
        let puzzles = match self.puzzle {
            Some((given, own)) => {
                vec![(given.clone(), get_forbidden(given.n())?.union(own.clone()))]
            }
            None => self.sizes.keys().map(create_puzzle).collect::<Result<_>>()?,
        };
        let counts = puzzles.iter().map(|(given, forbidden)| {
            Ok(self.solver.count_avoiding(given, forbidden, false)?.solutions)
        });
        let missing_count = counts.sum::<Result<u128>>()? - u128::from(count_valid(&keys));
        verdict.missing_count = Some(missing_count);
        for (given, forbidden) in &puzzles {
            let mut solutions = self.solver.list_avoiding(given, forbidden)?;
            while (verdict.missing.len() as u128) < missing_count.min(MAX_NAMED as u128)
                && let Some(solution) = solutions.next()
            {
                let solution = Placement::from(solution?);
                if keys.binary_search(&(compute_key(&solution) | 1)).is_err() {
                    verdict.missing.push(solution.board);
                }
            }
        }
        Ok(verdict)
    }
}

/// An even number that identifies `placement`: exactly and in lexicographic order up to N = 25,
/// and otherwise as a hash of 126 bits.
fn compute_key(placement: &Placement) -> u128 {
    if placement.board.n() <= 25 && placement.extra_queens.is_empty() {
        // The leading 1 distinguishes the sizes.
        let append_col = |key, col: &u32| key << 5 | u128::from(col & 31);
        return placement.board.cols().iter().fold(1, append_col) << 1;
    }
    let mut hasher = DefaultHasher::new();
    placement.hash(&mut hasher);
    let low = hasher.finish();
    hasher.write_u8(1);
    (u128::from(hasher.finish()) << 64 | u128::from(low) | 1 << 127) & !1
}
