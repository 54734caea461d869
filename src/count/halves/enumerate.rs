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

/// Yields the signatures of `side` in lists of about `max_len`.
pub(super) fn iter_signatures(
    context: &Context,
    task: &Task,
    side: usize,
    max_len: usize,
) -> impl Iterator<Item = Result<Vec<u64>>> {
    // The depth of each open node, its free columns, and its falling and rising diagonals.
    let (n, mut stack) = (task.n, vec![(0, [task.halves[side].cols, 0, 0])]);
    let open = &task.halves[side].open[..n as usize / 2];
    let (outer, inner) = open.split_at(open.len().saturating_sub(MAX_BREADTH_FIRST_ROWS));
    let rows = Row::from_open_cols(inner.iter().map(|&open| (open, 1)));
    let crossing = low_bits((n - 1).saturating_sub(n % 2));
    let [mut boards, mut children] = <[Frontier; 2]>::default();
    let mut list_next = move || {
        let mut signatures = Vec::new();
        while signatures.len() < max_len
            && let Some((depth, node @ [free, falling, rising])) = stack.pop()
        {
            if let Some(open) = outer.get(depth) {
                let queens =
                    iter_ones((open & free & !(falling | rising)).into()).map(|it| 1 << it);
                let place =
                    |queen: u32| [free ^ queen, (falling | queen) >> 1, (rising | queen) << 1];
                stack.extend(queens.map(|queen| (depth + 1, place(queen))));
                continue;
            }
            context.check_interrupt()?;
            boards.reset(node);
            dispatch!(context.simd, simd => for &row in &rows {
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
        Ok((!signatures.is_empty()).then_some(signatures))
    };
    std::iter::from_fn(move || list_next().transpose())
}
