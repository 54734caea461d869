//! Enumerates the signatures of one half of a task.
//!
//! | Bits of a signature | In the top half | In the bottom half |
//! |---|---|---|
//! | 0 to 31 | Diagonals towards higher columns | Diagonals towards lower columns |
//! | 32 to 63 | Diagonals towards lower columns | Diagonals towards higher columns |

use fearless_simd::dispatch;

use super::plan::Task;
use crate::error::Result;
use crate::memory;
use crate::residual::frontier::{Frontier, Row};
use crate::runtime::Context;
use crate::util::bitset::{iter_ones, low_bits};

/// Outer rows beyond this many are enumerated depth first, so that a frontier fits the cache.
const MAX_BREADTH_FIRST_ROWS: usize = 8;

/// Yields the signatures in lists of about `max_len`.
pub(super) struct HalfBoards<'a> {
    context: &'a Context,
    task: &'a Task,
    side: usize,
    max_len: usize,
    /// The depth of each open node, its free columns, and its falling and rising diagonals.
    stack: Vec<(usize, [u32; 3])>,
}

impl<'a> HalfBoards<'a> {
    pub fn new(context: &'a Context, task: &'a Task, side: usize, max_len: usize) -> Self {
        Self { context, task, side, max_len, stack: vec![(0, [task.halves[side].cols, 0, 0])] }
    }

    fn list_signatures(&mut self) -> Result<Vec<u64>> {
        let (n, side) = (self.task.n, self.side);
        let open = &self.task.halves[side].open[..n as usize / 2];
        let (outer, inner) = open.split_at(open.len().saturating_sub(MAX_BREADTH_FIRST_ROWS));
        let rows = Row::from_open_cols(inner.iter().map(|&open| (open, 1)));
        let crossing = low_bits((n - 1).saturating_sub(n % 2));
        let (mut signatures, [mut boards, mut children]) = (Vec::new(), <[Frontier; 2]>::default());
        while signatures.len() < self.max_len
            && let Some((depth, node @ [free, falling, rising])) = self.stack.pop()
        {
            if let Some(open) = outer.get(depth) {
                for queen in iter_ones((open & free & !(falling | rising)).into()).map(|it| 1 << it)
                {
                    let child = [free ^ queen, (falling | queen) >> 1, (rising | queen) << 1];
                    self.stack.push((depth + 1, child));
                }
                continue;
            }
            self.context.check_interrupt()?;
            boards.reset(node);
            dispatch!(self.context.simd, simd => for &row in &rows {
                boards.add_row::<_, false>(simd, row, &mut children);
                std::mem::swap(&mut boards, &mut children);
            });
            memory::grow(&mut signatures, boards.len)?;
            let diagonals = boards.falling[..boards.len].iter().zip(&boards.rising);
            signatures.extend(diagonals.map(|(falling, rising)| {
                let [falling, rising] = [falling >> (n % 2), rising >> 1].map(u64::from);
                (rising & crossing | (falling & crossing) << 32).rotate_left(32 * side as u32)
            }));
        }
        Ok(signatures)
    }
}

impl Iterator for HalfBoards<'_> {
    type Item = Result<Vec<u64>>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.stack.is_empty()).then(|| self.list_signatures())
    }
}
