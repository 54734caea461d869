//! Counting by joining half boards, on the CPU. This is the method of checkpoint versions 1 and 2,
//! and the tests' second algorithm.
//!
//! A [`task`] gives each half a set of columns, and each half is enumerated once. Partitioning by
//! diagonals excludes most pairs, and a join on transposed bitsets tests the remainder, hundreds per
//! instruction. Those two ideas are from Evgeny Kluev's N-Queens-Count-Sol.

mod enumerate;
mod join;
mod partition;
mod plan;
mod task;
#[cfg(test)]
mod tests;

use self::enumerate::HalfBoardEnumerator;
use self::partition::JoinPartitioner;
pub(super) use self::plan::{Plan, get_fixed_rows};
pub(super) use self::task::MAX_N;
use self::task::Task;
use crate::error::{Result, check_invariant};
use crate::memory;
use crate::runtime::Context;

/// An upper bound on the memory of the enumerator and the partitioner.
const BYTES_PER_HALF: u64 = 48;

/// A task of this size takes about 20 s, so a larger one would gain little from being whole.
const MAX_HALVES: u64 = 1 << 27;

/// No task up to N = 20 exceeds this, so those need no query of the available memory.
const MIN_HALVES: u64 = 1 << 19;

/// How many times as long as counting by color this takes on one core, or 1 if both take seconds.
/// It is measured as 6 at N = 20 and as 29 at N = 24.
pub(super) fn estimate_slowdown(n: u32) -> f64 {
    if n < 19 { 1.0 } else { 6.0 * 1.48f64.powi(n as i32 - 20) }
}

pub(super) struct HalvesCounter<'a> {
    context: &'a Context,
    max_halves: usize,
    enumerator: HalfBoardEnumerator,
    partitioner: JoinPartitioner,
}

impl<'a> HalvesCounter<'a> {
    /// The counters of all threads together take at most half of the available memory.
    pub fn new(context: &'a Context, n: u32) -> Self {
        let bytes_per_half = BYTES_PER_HALF * context.thread_count as u64;
        let affordable =
            if n > 20 { memory::get_available_bytes() / 2 / bytes_per_half } else { 0 };
        let (max_halves, (enumerator, partitioner)) =
            (affordable.clamp(MIN_HALVES, MAX_HALVES) as usize, Default::default());
        Self { context, max_halves, enumerator, partitioner }
    }

    pub fn count_position(&mut self, plan: &Plan, position: u64) -> Result<u128> {
        self.count_task(&plan.get_task(position)).map(u128::from)
    }

    /// A task that does not fit is split by key.
    fn count_task(&mut self, task: &Task) -> Result<u64> {
        let parts = task.split_by_key();
        if (task.estimate_size() <= self.max_halves as f64 || parts.is_none())
            && let Some(solutions) = self.try_count_task(task)?
        {
            return Ok(solutions);
        }
        check_invariant("tasks that neither fit nor can be split", false, parts.is_none())?;
        parts.iter().flatten().map(|part| self.count_task(part)).sum()
    }

    /// Returns `None` if the task has more than `max_halves` half boards.
    fn try_count_task(&mut self, task: &Task) -> Result<Option<u64>> {
        if !self.enumerator.enumerate_task(self.context, task, self.max_halves)? {
            return Ok(None);
        }
        let pair_count =
            self.partitioner.count_pairs(self.context, task, &mut self.enumerator.signatures)?;
        Ok(Some(pair_count * u64::from(task.weight)))
    }
}
