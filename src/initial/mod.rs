//! The initial boards of a search.

mod explicit;
mod paper;
mod strided;

use fearless_simd::Level;

pub use explicit::Explicit;
use strided::StridedPermutation;

use crate::error::{Result, impl_names};
use crate::model::{Board, check_board_size};
use crate::runtime::{Context, Phase};
use crate::util::permutation::FeistelPermutation;
use crate::util::random::SeedStream;

/// Rows per parallel task: one huge page.
const TASK_ROWS: usize = 1 << 19;

/// The initial board of a search. Each has one queen in every row and column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Start {
    /// Algorithm 1 of Djamel's "Efficient optimization to the N Queens Problem".
    Paper {
        /// The paper's parameter, in `1..=N`. `None` selects the best one for N, which leaves at
        /// most one conflict.
        p: Option<u32>,
    },
    /// A seeded permutation, which gives an irregular board and a real load.
    Random,
    /// The stair-step construction, which is a solution already.
    Explicit,
}

impl_names!(Start, "start": Paper { p: None } => "paper", Random => "random", Explicit => "explicit");

impl Default for Start {
    fn default() -> Self {
        Self::Paper { p: None }
    }
}

impl Start {
    /// The P that this start uses on a board of `n`, if it is the paper's.
    pub fn p(self, n: u32) -> Option<u32> {
        match self {
            Self::Paper { p } => Some(p.unwrap_or_else(|| paper::get_best_p(n))),
            _ => None,
        }
    }

    /// The start for a restart after the search has stalled on this one.
    pub(crate) fn resample(self, n: u32, seeds: &mut SeedStream) -> Self {
        match self {
            Self::Paper { .. } => Self::Paper { p: Some(1 + seeds.sample_below(n)) },
            other => other,
        }
    }
}

/// An initial board as a function from rows to columns, so that any range of rows can be built
/// on its own.
pub(crate) struct InitialBoard<'a> {
    pub n: u32,
    source: Source<'a>,
    /// Rows whose column differs from that of `source`. A later entry overrides an earlier one.
    perturbations: Vec<(u32, u32)>,
}

enum Source<'a> {
    Strided(StridedPermutation),
    Random(FeistelPermutation),
    Given(&'a [u32]),
}

impl<'a> InitialBoard<'a> {
    pub fn new(start: Start, n: u32, seeds: &mut SeedStream) -> Result<Self> {
        check_board_size(n.into())?;
        let source = match (start, start.p(n)) {
            (_, Some(p)) => Source::Strided(paper::build_permutation(n, p)?),
            (Start::Explicit, _) => Source::Strided(Explicit::new(n.into())?.permutation),
            _ => Source::Random(FeistelPermutation::new(n, seeds)),
        };
        Ok(Self { n, source, perturbations: Vec::new() })
    }

    pub fn from_board(board: &'a Board) -> Self {
        Self { n: board.n(), source: Source::Given(board.cols()), perturbations: Vec::new() }
    }

    /// Moves the queens of `count` random rows to random columns.
    pub fn perturb(mut self, count: u32, seeds: &mut SeedStream) -> Self {
        self.perturbations
            .extend((0..count).map(|_| (seeds.sample_below(self.n), seeds.sample_below(self.n))));
        self
    }

    /// Whether it is known that no two queens share a column.
    pub fn is_permutation(&self) -> bool {
        !matches!(self.source, Source::Given(_)) && self.perturbations.is_empty()
    }

    /// Writes the columns of the rows from `first_row` on to `output`.
    fn fill(&self, simd: Level, first_row: u32, output: &mut [u32]) {
        let start = first_row as usize;
        match &self.source {
            Source::Strided(permutation) => permutation.fill(first_row, output),
            Source::Random(permutation) => permutation.fill(simd, first_row, output),
            Source::Given(cols) => output.copy_from_slice(&cols[start..start + output.len()]),
        }
        for &(row, col) in &self.perturbations {
            if let Some(entry) = output.get_mut(row.wrapping_sub(first_row) as usize) {
                *entry = col;
            }
        }
    }

    pub fn build(&self, context: &Context) -> Result<Board> {
        BoardBuilder::new(self)?.finish(context)
    }
}

/// Builds an initial board in row order, so that its first rows can be used before the last exist.
pub(crate) struct BoardBuilder<'a> {
    initial: &'a InitialBoard<'a>,
    board: Board,
    pub built_rows: u32,
}

impl<'a> BoardBuilder<'a> {
    pub fn new(initial: &'a InitialBoard) -> Result<Self> {
        Ok(Self { initial, board: Board::zeroed(initial.n)?, built_rows: 0 })
    }

    /// Builds the rows before `end_row`, or all rows if there are fewer, and returns the built rows.
    pub fn build_until(&mut self, context: &Context, end_row: u32) -> Result<&[u32]> {
        let (first_row, end_row) =
            (self.built_rows, end_row.clamp(self.built_rows, self.initial.n));
        if first_row < end_row {
            context.enter_phase(Phase::Start);
            let cols = &mut self.board.cols[first_row as usize..end_row as usize];
            // Each task ends at a huge page, so that no two threads fault on the same one.
            let (head, tail) =
                cols.split_at_mut(cols.as_ptr().align_offset(4 * TASK_ROWS).min(cols.len()));
            let first_rows = (first_row as usize + head.len()..).step_by(TASK_ROWS);
            let tail_tasks = first_rows.zip(tail.chunks_mut(TASK_ROWS));
            let fill = |(row, cols)| self.initial.fill(context.simd, row as u32, cols);
            context
                .parallel_map([(first_row as usize, head)].into_iter().chain(tail_tasks), fill)?;
            self.built_rows = end_row;
        }
        Ok(&self.board.cols[..end_row as usize])
    }

    pub fn finish(mut self, context: &Context) -> Result<Board> {
        self.build_until(context, self.initial.n)?;
        Ok(self.board)
    }
}

/// Retains `len` rows of `board`, sampled with `seed`, and sets the others to [`Board::EMPTY`].
pub(crate) fn retain_rows(context: &Context, board: &mut Board, len: u32, seed: u64) -> Result<()> {
    const CHUNK_ROWS: usize = 1 << 14;
    // With the seed of the random start, the retained rows would be those of its first columns.
    let permutation = FeistelPermutation::new(board.n(), &mut SeedStream::new(!seed));
    context.parallel_map(board.cols.chunks_mut(CHUNK_ROWS).enumerate(), |(index, cols)| {
        let mut ranks = vec![0; cols.len()];
        permutation.fill(context.simd, (index * CHUNK_ROWS) as u32, &mut ranks);
        for (col, rank) in cols.iter_mut().zip(ranks) {
            *col = if rank < len { *col } else { Board::EMPTY };
        }
    })?;
    Ok(())
}

#[test]
fn strided_starts_do_not_overflow_on_the_largest_board() {
    let n = u32::MAX;
    let mut cols = [0; 4];
    paper::build_permutation(n, paper::get_best_p(n)).unwrap().fill(n - 4, &mut cols);
    assert_eq!(cols, [n - 5, n - 3, n - 1, 0]);
    Explicit::new(n.into()).unwrap().permutation.fill(n / 2 - 3, &mut cols);
    assert_eq!(cols, [n - 4, n - 2, 1, 4]);
}
