//! An ordered stream of dispatches and copies, with several submissions in flight.
//!
//! Drivers can drop work without an error: a watchdog kills a submission, Mesa 22 ends a long loop
//! early, and a failed allocation reads as zeros. So every workgroup increments a counter when it
//! completes (`shaders/shared/status.wgsl`), every submission ends with a copy of that counter, and
//! the host compares it with what it dispatched. Each kernel has a [budget](super::budget), which
//! keeps a submission far below any watchdog and lets a job stop promptly.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use bytemuck::Pod;
use wgpu::{BindGroupDescriptor, BindGroupEntry, Buffer, BufferUsages, ComputePassDescriptor};

use super::budget::{KernelWork, WorkBudgets};
use super::shader::ACCUMULATOR_COUNT;
use super::timestamps::{MAX_PASSES, PassTimer, REPORT_BYTES};
use super::{Device, Program, Shader, WORKGROUP_SIZE};
use crate::error::{GpuError, Result};
use crate::runtime::Context;
use crate::util::random::mix;

const MAX_IN_FLIGHT: usize = 4;
const MAX_DISPATCHES_PER_SUBMISSION: u32 = 512;

/// The most workgroups in one dispatch that every adapter supports.
const MAX_WORKGROUPS: u32 = 65_535;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const DEVICE_TIMEOUT: Duration = Duration::from_secs(60);

/// The number of completed workgroups, and then the low and the high word of each accumulator.
type Status = [u32; 1 + 2 * ACCUMULATOR_COUNT];

#[derive(Clone, Copy)]
pub(crate) struct Dispatch {
    pub kernel: &'static str,
    pub workgroups: u32,
    /// The approximate number of scattered memory accesses, which its workgroups share evenly.
    pub work: u64,
}

impl Dispatch {
    /// A dispatch of `count` invocations with `work` each, in workgroups of the default size.
    pub fn for_invocations(kernel: &'static str, count: u32, work: u32) -> Self {
        let work = u64::from(count) * u64::from(work);
        Self { kernel, workgroups: count.div_ceil(WORKGROUP_SIZE), work }
    }
}

pub(crate) struct Stream<'a> {
    pub(super) device: &'a Device,
    pub context: &'a Context,
    /// Declared before the encoder, so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: wgpu::CommandEncoder,
    recording: Submission,
    /// Each with its index in the queue, and the time at which it entered that.
    in_flight: VecDeque<(Submission, Option<wgpu::SubmissionIndex>, Instant)>,
    status: Buffer,
    /// Submission `serial` reports in buffer `serial % MAX_IN_FLIGHT`.
    reports: [Buffer; MAX_IN_FLIGHT],
    timer: Option<PassTimer>,
    heartbeat: Arc<Program>,
    bind_groups: HashMap<(wgpu::BindGroupLayout, Vec<Buffer>), wgpu::BindGroup>,
    /// The counter's initial value. It differs between streams, so that reused memory with an
    /// earlier stream's report cannot pass for a complete submission.
    counter_offset: u32,
    accumulators: [u64; ACCUMULATOR_COUNT],
    accumulators_at_last_read: [u64; ACCUMULATOR_COUNT],
    budgets: WorkBudgets,
}

#[derive(Default)]
struct Submission {
    serial: u32,
    /// The workgroups of this and all earlier submissions.
    workgroup_count: u32,
    map_results: Vec<mpsc::Receiver<Result<(), wgpu::BufferAsyncError>>>,
    /// The first kernel of each pass.
    passes: Vec<&'static str>,
    dispatch_count: u32,
    work: KernelWork,
    /// The sum of each dispatch's work as a fraction of its kernel's budget.
    load: f64,
}

/// A submission that has only copies runs this, so that the host can tell whether it executed.
pub(super) fn get_heartbeat_shader() -> Shader {
    Shader::new::<u32>("\nfn kernel_heartbeat(index: u32) {}\n")
}

impl<'a> Stream<'a> {
    pub fn new(device: &'a Device, context: &'a Context) -> Result<Self> {
        let report_usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let create_report = |_| device.create_buffer("report", REPORT_BYTES, report_usage);
        static STREAM_COUNT: AtomicU32 = AtomicU32::new(0);
        let counter_offset = mix(STREAM_COUNT.fetch_add(1, Relaxed));
        let status = device.create_storage_buffer("status", size_of::<Status>() as u32 / 4);
        device.guard(|| device.queue.write_buffer(&status, 0, &counter_offset.to_ne_bytes()))?;
        Ok(Self {
            device,
            context,
            pass: None,
            encoder: device.device.create_command_encoder(&Default::default()),
            recording: Submission::default(),
            in_flight: VecDeque::new(),
            status,
            reports: std::array::from_fn(create_report),
            timer: PassTimer::new(device),
            heartbeat: device.get_program(&get_heartbeat_shader())?,
            bind_groups: HashMap::new(),
            counter_offset,
            accumulators: [0; _],
            accumulators_at_last_read: [0; _],
            budgets: WorkBudgets::default(),
        })
    }

    /// Records a dispatch, in parts that each fit a submission. `buffers` are in binding order.
    pub fn dispatch(
        &mut self,
        program: &Program,
        Dispatch { kernel, workgroups, work }: Dispatch,
        params: impl Pod,
        buffers: &[&Buffer],
    ) -> Result<()> {
        let (workgroup_work, mut first) = (work.div_ceil(workgroups.max(1).into()), 0);
        while first < workgroups {
            let budget = self.budgets.get_budget(kernel);
            let remaining = (workgroups - first).min(MAX_WORKGROUPS);
            let affordable = budget.checked_div(workgroup_work).unwrap_or(u64::MAX);
            let count = affordable.clamp(1, remaining.into()) as u32;
            let work = u64::from(count) * workgroup_work;
            let (load, recording) = (work as f64 / budget as f64, &self.recording);
            let is_full = recording.load + load > 1.0
                || recording.dispatch_count >= MAX_DISPATCHES_PER_SUBMISSION
                || recording.passes.len() >= MAX_PASSES;
            if is_full && recording.dispatch_count > 0 {
                self.submit()?;
            }
            let immediates = [&first.to_ne_bytes(), bytemuck::bytes_of(&params)].concat();
            let part = Dispatch { kernel, workgroups: count, work };
            self.record(program, part, &immediates, buffers);
            self.recording.load += load;
            if count < remaining {
                // The time of this part sizes the next.
                self.wait_for_submission(self.recording.serial)?;
            }
            first += count;
        }
        Ok(())
    }

    fn record(&mut self, program: &Program, part: Dispatch, params: &[u8], buffers: &[&Buffer]) {
        let buffers = [&self.status].iter().chain(buffers).map(|&buffer| buffer.clone()).collect();
        let entry = self.bind_groups.entry((program.layout.clone(), buffers));
        let bind_group = entry.or_insert_with_key(|(layout, buffers)| {
            let resources = (0..).zip(buffers.iter().map(Buffer::as_entire_binding));
            let entries = resources.map(|(binding, resource)| BindGroupEntry { binding, resource });
            let descriptor =
                BindGroupDescriptor { label: None, layout, entries: &Vec::from_iter(entries) };
            self.device.device.create_bind_group(&descriptor)
        });
        let recording = &mut self.recording;
        // With trace-level logging, each kernel gets passes of its own, and its time is logged.
        if log::log_enabled!(log::Level::Trace) && recording.passes.last() != Some(&part.kernel) {
            self.pass = None;
        }
        let pass = self.pass.get_or_insert_with(|| {
            let timestamp_writes =
                self.timer.as_ref().map(|it| it.get_writes(recording.passes.len()));
            recording.passes.push(part.kernel);
            let descriptor = ComputePassDescriptor { label: Some(part.kernel), timestamp_writes };
            self.encoder.begin_compute_pass(&descriptor).forget_lifetime()
        });
        pass.set_pipeline(&program.pipelines[part.kernel]);
        pass.set_bind_group(0, &*bind_group, &[]);
        pass.set_immediates(0, params);
        pass.dispatch_workgroups(part.workgroups, 1, 1);
        recording.dispatch_count += 1;
        *recording.work.entry(part.kernel).or_default() += part.work;
        recording.workgroup_count = recording.workgroup_count.wrapping_add(part.workgroups);
        self.context.counters.dispatches.add(1u32);
    }

    /// Records the zeroing of at least the first `word_count` words of a storage buffer.
    pub fn clear(&mut self, buffer: &Buffer, word_count: u32) {
        self.pass = None;
        self.encoder.clear_buffer(buffer, 0, Some(4 * u64::from(word_count).next_multiple_of(64)));
    }

    /// Records a copy of `bytes` between two buffers, each with an offset in words.
    pub(super) fn copy(&mut self, source: (&Buffer, u32), target: (&Buffer, u32), bytes: u64) {
        let [source_offset, offset] = [source.1, target.1].map(|words| 4 * u64::from(words));
        self.pass = None;
        self.encoder.copy_buffer_to_buffer(source.0, source_offset, target.0, offset, bytes);
    }

    /// Waits for all recorded commands. Returns what kernels have accumulated since the last call.
    pub fn read_accumulators(&mut self) -> Result<[u64; ACCUMULATOR_COUNT]> {
        let Submission { serial, dispatch_count, ref map_results, .. } = self.recording;
        let is_idle = dispatch_count == 0 && map_results.is_empty() && serial > 0;
        self.wait_for_submission(serial - u32::from(is_idle))?;
        let previous = std::mem::replace(&mut self.accumulators_at_last_read, self.accumulators);
        Ok(std::array::from_fn(|index| self.accumulators[index].wrapping_sub(previous[index])))
    }

    /// Maps `buffer` when the recorded commands, which end with a copy, are complete. Returns their serial number.
    pub(super) fn map_on_completion(&mut self, buffer: &Buffer, mode: wgpu::MapMode) -> u32 {
        let (sender, receiver) = mpsc::channel();
        self.recording.map_results.push(receiver);
        self.encoder.map_buffer_on_submit(buffer, mode, .., move |result| _ = sender.send(result));
        self.recording.serial
    }

    /// Submits the recorded commands. It blocks only if `MAX_IN_FLIGHT` submissions are pending.
    pub fn submit(&mut self) -> Result<()> {
        if self.in_flight.len() == MAX_IN_FLIGHT {
            // Waiting for half of them halves the number of waits, and keeps the device busy.
            self.wait_for_submission(self.in_flight[MAX_IN_FLIGHT / 2 - 1].0.serial)?;
        }
        // The expected count must change, or a stale report would pass for a complete one.
        if self.recording.dispatch_count == 0 {
            let dispatch = Dispatch { kernel: "heartbeat", workgroups: 1, work: 0 };
            self.record(&self.heartbeat.clone(), dispatch, &[0; 8], &[]);
        }
        let Submission { serial, workgroup_count, .. } = self.recording;
        let report = self.reports[serial as usize % MAX_IN_FLIGHT].clone();
        self.copy((&self.status.clone(), 0), (&report, 0), size_of::<Status>() as u64);
        if let Some(timer) = &self.timer {
            timer.resolve(&mut self.encoder, self.recording.passes.len(), &report);
        }
        self.map_on_completion(&report, wgpu::MapMode::Read);
        let next = Submission { serial: serial + 1, workgroup_count, ..Submission::default() };
        let encoder = self.device.device.create_command_encoder(&Default::default());
        let (encoder, start) = (std::mem::replace(&mut self.encoder, encoder), Instant::now());
        let index = self.device.guard(|| self.device.queue.submit([encoder.finish()]))?;
        self.in_flight.push_back((std::mem::replace(&mut self.recording, next), index, start));
        self.context.check_interrupt()
    }

    /// Waits for every submission up to `serial`, and checks that each is complete.
    pub(super) fn wait_for_submission(&mut self, serial: u32) -> Result<()> {
        if serial == self.recording.serial {
            self.submit()?;
        }
        if let Some((_, index, _)) = self.in_flight.iter().find(|it| it.0.serial == serial) {
            self.wait_until_complete(index)?;
        }
        while let Some(oldest) = self.in_flight.pop_front_if(|it| it.0.serial <= serial) {
            self.check_submission(oldest.0, oldest.2)?;
        }
        Ok(())
    }

    fn wait_until_complete(&self, index: &Option<wgpu::SubmissionIndex>) -> Result<()> {
        let poll = |timeout| {
            let (submission_index, timeout) = (index.clone(), Some(timeout));
            self.device.poll(wgpu::PollType::Wait { submission_index, timeout })
        };
        if poll(Duration::ZERO)? {
            return Ok(());
        }
        self.context.counters.blocking_waits.add(1u32);
        let start = Instant::now();
        while !poll(POLL_INTERVAL)? {
            self.context.check_interrupt()?;
            if start.elapsed() > DEVICE_TIMEOUT {
                return Err(GpuError::Timeout(DEVICE_TIMEOUT).into());
            }
        }
        Ok(())
    }

    fn check_submission(&mut self, submission: Submission, start: Instant) -> Result<()> {
        let Submission { serial, workgroup_count: expected, map_results, passes, work, .. } =
            submission;
        for receiver in map_results {
            // The callback may run on another thread that polls the same device.
            let result = receiver.recv_timeout(DEVICE_TIMEOUT).map_err(to_driver_error)?;
            result.map_err(to_driver_error)?;
        }
        let report = &self.reports[serial as usize % MAX_IN_FLIGHT];
        let view = report.get_mapped_range(..).map_err(to_driver_error)?;
        let [count, words @ ..]: Status =
            bytemuck::pod_read_unaligned(&view[..size_of::<Status>()]);
        let found = count.wrapping_sub(self.counter_offset);
        if found != expected {
            return Err(GpuError::IncompleteSubmission { serial, expected, found }.into());
        }
        let kernel_time = self.timer.as_mut().and_then(|timer| timer.record_passes(&passes, &view));
        drop(view);
        report.unmap();
        self.accumulators = bytemuck::cast(words);
        self.context.counters.kernel_ns.add(kernel_time.unwrap_or_default().as_nanos() as u64);
        // The host's clock includes the time in the queue, so it can only err on the safe side.
        let elapsed = kernel_time.unwrap_or_else(|| start.elapsed());
        log::trace!("submission {serial}: {elapsed:.1?} for {work:?}");
        self.budgets.record_submission(&work, elapsed);
        Ok(self.device.check_failure()?)
    }
}

pub(super) fn to_driver_error(error: impl ToString) -> GpuError {
    GpuError::Driver { message: error.to_string() }
}
