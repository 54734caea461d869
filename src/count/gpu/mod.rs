//! Counts batches of tasks on a GPU. The host uploads 160 bytes per task and reads one subtotal.
//!
//! 1. [`enumerate`] expands the half boards breadth first, and counts them by bucket.
//! 2. [`partition`] sorts them into their buckets, and plans the work items.
//! 3. [`join`] runs the work items.
//!
//! The host never sees a half board, so three checks replace its own count. Every workgroup reports
//! its completion. The checksum of what each stage writes must equal that of what the next reads.
//! And the CPU recounts a random part of one task in every batch.

mod batch;
mod enumerate;
mod join;
mod partition;
#[cfg(test)]
mod tests;

use batch::{Batch, Buffers, COUNTER_WORDS, Counters, List, MAX_TASKS};

use super::cpu::CpuWorker;
use super::task::Task;
use super::worker::{BatchLimits, BatchResult, CountBackend, Worker, Workload};
use crate::error::{Error, Result, check_invariant};
use crate::gpu::{AdapterKind, Device, Downloader, Gpu, Shader, Stream, Uploader};
use crate::runtime::{Context, Phase};
use crate::util::random::SeedStream;

/// Accumulators.
const NODE_BALANCE: u32 = 0;
const HALF_BALANCE: u32 = 1;
const ITEM_BALANCE: u32 = 2;
const RESULT: u32 = 3;

const MIN_HALF_CAPACITY: u32 = 1 << 18;

pub(crate) fn get_shaders(n: u32, device: &Device) -> Vec<Shader> {
    vec![
        enumerate::get_shader(),
        partition::get_shader(),
        join::get_shader(n, device.get_max_workgroup_bytes()),
    ]
}

impl CountBackend for Gpu {
    fn get_worker_count(&self, _: &Context) -> usize {
        1
    }

    fn create_worker<'a>(
        &'a self,
        context: &'a Context,
        workload: Workload,
    ) -> Result<Box<dyn Worker + 'a>> {
        let device = self.wait_for_device(context)?;
        let max_capacity: u32 = match device.adapter.kind {
            AdapterKind::Software => 1 << 21,
            // Up to N = 23, 2^25 half boards are a dozen tasks or more.
            AdapterKind::Discrete if workload.n > 23 => 1 << 27,
            AdapterKind::Discrete => 1 << 25,
            _ => 1 << 23,
        };
        let needed =
            (4.0 * workload.half_count).clamp(MIN_HALF_CAPACITY.into(), max_capacity.into()) as u32;
        let capacity = needed.min((device.max_segment_bytes / 16) as u32);
        Ok(Box::new(
            context
                .with_phase(Phase::Setup, || GpuWorker::new(context, device, workload, capacity))?,
        ))
    }
}

struct GpuWorker<'a> {
    context: &'a Context,
    device: &'a Device,
    n: u32,
    stream: Stream<'a>,
    uploader: Uploader,
    downloader: Downloader,
    buffers: Buffers,
    /// The node buffers hold one wave of a batch, which has at least this many.
    min_wave_count: u32,
    auditor: CpuWorker<'a>,
    audit_seeds: SeedStream,
}

/// What the host knows of a batch after partitioning.
struct Partitioned {
    item_count: u32,
    item_checksum: u32,
}

impl<'a> GpuWorker<'a> {
    fn new(
        context: &'a Context,
        device: &'a Device,
        workload: Workload,
        mut half_capacity: u32,
    ) -> Result<Self> {
        let buffers = loop {
            match Buffers::allocate(device, half_capacity) {
                Err(Error::OutOfGpuMemory { .. } | Error::OutOfMemory { .. })
                    if half_capacity / 2 >= MIN_HALF_CAPACITY =>
                {
                    half_capacity /= 2
                }
                result => break result?,
            }
        };
        log::debug!("the device holds {half_capacity} half boards");
        Ok(Self {
            context,
            device,
            n: workload.n,
            stream: Stream::new(device, context)?,
            uploader: Uploader::new(2 * MAX_TASKS as u64 * size_of::<List>() as u64),
            downloader: Downloader::new(4 * u64::from(COUNTER_WORDS)),
            buffers,
            min_wave_count: 1,
            auditor: CpuWorker::new(context, usize::MAX),
            audit_seeds: SeedStream::new(workload.seed),
        })
    }

    /// Returns `None` if a buffer overflowed.
    fn prepare_join(&mut self, batch: &Batch) -> Result<Option<Partitioned>> {
        loop {
            let wave_count = self.record_enumeration(batch)?;
            partition::record_partition(
                &mut self.stream,
                self.device,
                &self.buffers,
                self.n,
                batch,
            )?;
            let (counters, accumulators) = self.read_results(0)?;
            if counters.get_max_node_count() == 0 {
                return self.check_partition(batch, wave_count, &counters, accumulators);
            }
            if wave_count >= enumerate::get_max_waves(self.n) {
                return Ok(None);
            }
            self.min_wave_count = 2 * wave_count;
        }
    }

    /// Returns the number of waves.
    fn record_enumeration(&mut self, batch: &Batch) -> Result<u32> {
        let expected_nodes = 2.0 * batch.unfiltered_half_count;
        let wave_count = ((expected_nodes / f64::from(self.buffers.node_capacity)).ceil() as u32)
            .next_power_of_two();
        let wave_count = wave_count.max(self.min_wave_count).min(enumerate::get_max_waves(self.n));
        self.stream.clear(&self.buffers.counters, COUNTER_WORDS);
        self.stream.clear(&self.buffers.buckets, batch.bucket_count);
        self.uploader.upload(&mut self.stream, &batch.lists, &self.buffers.lists, 0)?;
        enumerate::record_enumeration(
            &mut self.stream,
            self.device,
            &self.buffers,
            self.n,
            batch,
            wave_count,
        )?;
        Ok(wave_count)
    }

    fn check_partition(
        &self,
        batch: &Batch,
        wave_count: u32,
        counters: &Counters,
        accumulators: [u32; 4],
    ) -> Result<Option<Partitioned>> {
        let expected_checksum = batch.compute_checksum().wrapping_mul(wave_count);
        check_invariant(
            "checksum of the uploaded tasks",
            expected_checksum,
            accumulators[RESULT as usize],
        )?;
        check_invariant(
            "checksum balance of the search nodes",
            0u32,
            accumulators[NODE_BALANCE as usize],
        )?;
        let (half_count, item_count) = (counters.get_half_count(), counters.get_item_count());
        if half_count > self.buffers.half_capacity || item_count > self.buffers.item_capacity {
            log::debug!("overflow with {half_count} half boards and {item_count} work items");
            return Ok(None);
        }
        check_invariant("half boards in buckets", half_count, counters.get_sorted_count())?;
        check_invariant(
            "checksum balance of the half boards",
            0u32,
            accumulators[HALF_BALANCE as usize],
        )?;
        Ok(Some(Partitioned { item_count, item_checksum: accumulators[ITEM_BALANCE as usize] }))
    }

    /// The number of compatible pairs of each task.
    fn finish_join(&mut self, batch: &Batch, partitioned: &Partitioned) -> Result<Vec<u64>> {
        let task_count = batch.lists.len() / 2;
        let (counters, accumulators) = self.read_results(task_count)?;
        let balance = partitioned.item_checksum.wrapping_add(accumulators[ITEM_BALANCE as usize]);
        check_invariant("checksum balance of the work items", 0u32, balance)?;
        let counts: Vec<_> = (0..task_count).map(|task| counters.get_solutions(task)).collect();
        check_invariant(
            "sum of the tasks' solutions",
            accumulators[RESULT as usize],
            counts.iter().sum::<u64>() as u32,
        )?;
        self.context.counters.probes.add(counters.get_probe_count());
        Ok(counts)
    }

    fn record_join(&mut self, batch: &Batch, partitioned: &Partitioned) -> Result<()> {
        join::record_join(
            &mut self.stream,
            self.device,
            &self.buffers,
            self.n,
            batch,
            partitioned.item_count,
        )?;
        self.stream.submit()
    }

    /// The counters with the solutions of `task_count` tasks, and the low words of the accumulators.
    fn read_results(&mut self, task_count: usize) -> Result<(Counters, [u32; 4])> {
        let mut counters = Counters::new(task_count);
        self.downloader.request(
            &mut self.stream,
            &self.buffers.counters,
            0,
            counters.words.len() as u32,
        )?;
        self.downloader.receive(&mut self.stream, &mut counters.words)?;
        Ok((counters, self.stream.read_accumulators()?.map(|sum| sum as u32)))
    }

    /// A part of one of `tasks` that the CPU counts in under a millisecond.
    fn sample_audit_task(&mut self, tasks: &[Task]) -> Task {
        let task = &tasks[self.audit_seeds.sample_below(tasks.len() as u32) as usize];
        // On a large board, a smaller part would seldom have a solution.
        task.sample_part(if self.n < 24 { 9 } else { 10 }, self.audit_seeds.next_seed())
    }
}

impl Worker for GpuWorker<'_> {
    fn get_limits(&self) -> BatchLimits {
        let capacity = f64::from(self.buffers.half_capacity);
        BatchLimits {
            max_tasks: MAX_TASKS - 1,
            target_halves: 0.55 * capacity,
            max_halves: capacity,
        }
    }

    fn try_count(&mut self, tasks: &[Task]) -> Result<BatchResult> {
        let audit_task = self.sample_audit_task(tasks);
        let batch = Batch::new(self.context, &[tasks, &[audit_task]].concat())?;
        if batch.bucket_count > self.buffers.bucket_capacity {
            return Ok(BatchResult::Overflow);
        }
        let Some(partitioned) = self.prepare_join(&batch)? else {
            return Ok(BatchResult::Overflow);
        };
        self.record_join(&batch, &partitioned)?;
        let expected = self.auditor.count_task(&audit_task)?.unwrap_or_default();
        let counts = self.finish_join(&batch, &partitioned)?;
        let found = counts[tasks.len()] * u64::from(audit_task.weight);
        check_invariant("solutions of the part that the CPU recounted", expected, found)?;
        Ok(BatchResult::Counted(
            tasks.iter().zip(counts).map(|(task, count)| count * u64::from(task.weight)).collect(),
        ))
    }
}
