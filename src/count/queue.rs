//! What the workers of a count share: the queue of tasks, their results, and the samples to recount.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::checkpoint::{Checkpoint, CheckpointStore};
use crate::error::CheckpointError;
use crate::util::random::hash;

/// The most results of one dispatch that the CPU recounts.
const MAX_SAMPLES: usize = 4;

/// After a recount, a device's results pass unsampled for this many times as long as it took.
const RECOUNT_PAUSE_FACTOR: u32 = 9;

/// A device's result, for the CPU to recount.
#[derive(Clone, Copy)]
pub(super) struct Recount {
    pub device: usize,
    pub position: u64,
    pub solutions: u128,
}

#[derive(Clone, Copy)]
struct DeviceProgress {
    task_count: u64,
    pending_samples: usize,
    next_sample_time: Instant,
}

pub(super) struct TaskQueue {
    pub checkpoint: Checkpoint,
    /// The checkpoint before any worker of this process added to it.
    pub initial: Checkpoint,
    store: Option<CheckpointStore>,
    /// The first position that the queue has not handed out in its current pass.
    cursor: u64,
    seed: u32,
    /// Whoever takes one must [end](Self::end_recount) its recount.
    pub samples: Vec<Recount>,
    devices: Vec<DeviceProgress>,
    pub cpu_task_count: u64,
}

impl TaskQueue {
    pub fn new(checkpoint: Checkpoint, store: Option<CheckpointStore>, seed: u32) -> Self {
        let (initial, samples, devices) = (checkpoint.clone(), Vec::new(), Vec::new());
        Self { checkpoint, initial, store, cursor: 0, seed, samples, devices, cpu_task_count: 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.checkpoint.tasks_done == self.checkpoint.tasks
    }

    pub fn get_device_task_count(&self, device: usize) -> u64 {
        self.devices.get(device).map_or(0, |device| device.task_count)
    }

    /// The next unfinished tasks, or none at the end of a pass. A further pass hands out again what
    /// slow workers still hold, and the first result of a task counts.
    pub fn claim_tasks(&mut self, max_count: u64) -> Range<u64> {
        let rest = self.cursor..self.checkpoint.tasks;
        let gap = self.checkpoint.done.gaps(&rest).next().unwrap_or(0..0);
        self.cursor = gap.end.min(gap.start + max_count);
        gap.start..self.cursor
    }

    /// Starts a new pass, which hands out the tasks of a failed worker first.
    pub fn rewind_queue(&mut self) {
        self.cursor = 0;
    }

    /// Adds results of `device`, or of the CPU.
    pub fn record_results(&mut self, device: Option<usize>, results: &[(u64, u128)]) {
        let is_new = |&&(position, count): &&_| self.checkpoint.record_result(position, count);
        let count = results.iter().filter(is_new).count() as u64;
        match device {
            Some(device) => get_device(&mut self.devices, device).task_count += count,
            None => self.cpu_task_count += count,
        }
        if let Some(store) = &mut self.store {
            store.save_if_due(&self.checkpoint);
        }
    }

    /// Keeps a seeded sample of a device's `results`, unless its last one is pending or too recent.
    pub fn sample_results(&mut self, device: usize, mut results: Vec<(u64, u128)>) {
        let state = get_device(&mut self.devices, device);
        if state.pending_samples == 0 && Instant::now() >= state.next_sample_time {
            results.sort_by_cached_key(|result| hash(self.seed, result.0 as u32));
            results.truncate(MAX_SAMPLES);
            state.pending_samples = results.len();
            let create_recount = |(position, solutions)| Recount { device, position, solutions };
            self.samples.extend(results.into_iter().map(create_recount));
        }
    }

    /// Without an `elapsed` time the recount was interrupted, and the sample stays pending.
    pub fn end_recount(&mut self, sample: Recount, elapsed: Option<Duration>) {
        let Some(elapsed) = elapsed else { return self.samples.push(sample) };
        let state = get_device(&mut self.devices, sample.device);
        state.pending_samples -= 1;
        state.next_sample_time =
            state.next_sample_time.max(Instant::now()) + elapsed * RECOUNT_PAUSE_FACTOR;
    }

    /// Discards every result of this process, also from the file. No worker may be running.
    pub fn roll_back(&mut self) -> Result<(), CheckpointError> {
        *self = Self::new(self.initial.clone(), self.store.take(), self.seed);
        self.store.iter_mut().for_each(CheckpointStore::invalidate);
        self.save()
    }

    pub fn save(&mut self) -> Result<(), CheckpointError> {
        self.store.as_mut().map_or(Ok(()), |store| store.save(&self.checkpoint))
    }
}

fn get_device(devices: &mut Vec<DeviceProgress>, index: usize) -> &mut DeviceProgress {
    let create_progress =
        || DeviceProgress { task_count: 0, pending_samples: 0, next_sample_time: Instant::now() };
    devices.resize_with(devices.len().max(index + 1), create_progress);
    &mut devices[index]
}
