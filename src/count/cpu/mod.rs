//! Counts tasks on the CPU. Each worker runs the three stages for one task at a time.

mod enumerate;
mod join;
mod partition;

use enumerate::HalfBoardEnumerator;
use partition::JoinPartitioner;

use super::task::Task;
use super::worker::{BatchLimits, BatchResult, CountBackend, Worker, Workload};
use crate::cpu::Cpu;
use crate::error::Result;
use crate::memory;
use crate::runtime::Context;

/// An upper bound on the memory of the enumerator and the partitioner.
const BYTES_PER_HALF: u64 = 48;

/// A task of this size takes about 20 s, so a larger one would gain little from being whole.
const MAX_HALVES: u64 = 1 << 27;

/// No task up to N = 20 exceeds this, so those need no query of the available memory.
const MIN_HALVES: u64 = 1 << 19;

/// About 2 ms of work, so that workers seldom meet at the scheduler's lock.
const TARGET_BATCH_HALVES: f64 = 200_000.0;

impl CountBackend for Cpu {
    fn get_worker_count(&self, context: &Context) -> usize {
        context.thread_count
    }

    fn create_worker<'a>(
        &'a self,
        context: &'a Context,
        workload: Workload,
    ) -> Result<Box<dyn Worker + 'a>> {
        let bytes_per_half = BYTES_PER_HALF * context.thread_count as u64;
        // All workers together take at most half of the available memory.
        let affordable =
            if workload.n > 20 { memory::get_available_bytes() / 2 / bytes_per_half } else { 0 };
        Ok(Box::new(CpuWorker::new(context, affordable.clamp(MIN_HALVES, MAX_HALVES) as usize)))
    }
}

pub(super) struct CpuWorker<'a> {
    context: &'a Context,
    max_halves: usize,
    enumerator: HalfBoardEnumerator,
    partitioner: JoinPartitioner,
}

impl<'a> CpuWorker<'a> {
    pub fn new(context: &'a Context, max_halves: usize) -> Self {
        Self {
            context,
            max_halves,
            enumerator: HalfBoardEnumerator::default(),
            partitioner: JoinPartitioner::default(),
        }
    }

    /// Returns `None` if the task has more than `max_halves` half boards.
    pub fn count_task(&mut self, task: &Task) -> Result<Option<u64>> {
        if !self.enumerator.enumerate_task(self.context, task, self.max_halves)? {
            return Ok(None);
        }
        let pair_count =
            self.partitioner.count_pairs(self.context, task, &mut self.enumerator.signatures)?;
        Ok(Some(pair_count * u64::from(task.weight)))
    }
}

impl Worker for CpuWorker<'_> {
    fn get_limits(&self) -> BatchLimits {
        BatchLimits {
            max_tasks: 256,
            target_halves: TARGET_BATCH_HALVES,
            max_halves: self.max_halves as f64,
        }
    }

    fn try_count(&mut self, tasks: &[Task]) -> Result<BatchResult> {
        let counts =
            tasks.iter().map(|task| self.count_task(task)).collect::<Result<Option<_>>>()?;
        Ok(counts.map_or(BatchResult::Overflow, BatchResult::Counted))
    }
}

#[cfg(test)]
pub(super) fn list_signatures(task: &Task) -> [Vec<u64>; 2] {
    let mut enumerator = HalfBoardEnumerator::default();
    assert!(enumerator.enumerate_task(&Context::for_test(), task, usize::MAX).unwrap());
    enumerator.signatures
}
