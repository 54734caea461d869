//! Counting by joining half boards, on the CPU. This is the method of checkpoint versions 1 and 2,
//! and the tests' second algorithm.
//!
//! A task gives each half a set of columns. All that one half needs to know of the other is its
//! *signature*: the diagonals that it occupies and that cross the middle of the board. A pair is a
//! solution if its signatures are disjoint.

mod enumerate;
mod join;
mod plan;
#[cfg(test)]
mod tests;

use self::enumerate::iter_signatures;
use self::join::{Joiner, partition};
use self::plan::Task;
pub(super) use self::plan::{MAX_N, Plan, get_fixed_rows};
use crate::error::Result;
use crate::runtime::Context;

/// A list of signatures ends after this many, at 64 MB. Only tasks from N = 26 need several.
const MAX_LIST_LEN: usize = 1 << 23;

/// How many times as long as counting by color this takes on one core, or 1 if both take seconds.
/// It is measured as 13 at N = 20 and as 58 at N = 24.
pub(super) fn estimate_slowdown(n: u32) -> f64 {
    if n < 18 { 1.0 } else { 13.0 * 1.45f64.powi(n as i32 - 20) }
}

impl Plan {
    pub(super) fn count_position(&self, context: &Context, position: u64) -> Result<u128> {
        count_task(context, &self.get_task(position), MAX_LIST_LEN).map(u128::from)
    }
}

fn count_task(context: &Context, task: &Task, max_len: usize) -> Result<u64> {
    let long_diagonals =
        if task.n.is_multiple_of(2) { (1 | 1 << 32) << (task.n / 2 - 1) } else { 0 };
    let count_long = |signature: u64| (signature & long_diagonals).count_ones();
    let (mut joiner, mut pair_count) = (Joiner::new(context), 0);
    for tops in iter_signatures(context, task, 0, max_len) {
        let mut tops = tops?;
        for bottoms in iter_signatures(context, task, 1, max_len) {
            let mut bottoms = bottoms?;
            let [tops, bottoms] =
                [&mut tops, &mut bottoms].map(|all| partition(all, |it| count_long(it) == 0));
            pair_count += joiner.count_pairs(tops.0, bottoms.0)?;
            // A signature with one or both long diagonals pairs with those that have neither.
            for (long, others) in [(tops.1, bottoms.0), (bottoms.1, tops.0)] {
                let (one, both) = partition(long, |it| count_long(it) == 1);
                pair_count +=
                    joiner.count_pairs(one, others)? + 2 * joiner.count_pairs(both, others)?;
            }
        }
    }
    Ok(pair_count * u64::from(task.weight))
}
