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
use wgpu::{Buffer, BufferUsages};

use super::budget::{KernelWork, WorkBudgets};
use super::timestamps::{MAX_PASSES, PassTimer, TIMESTAMP_BYTES};
use super::{Device, Program, Shader, WORKGROUP_SIZE, include_shaders, shader_struct};
use crate::error::{GpuError, Result};
use crate::runtime::Context;
use crate::util::random::mix;

const ACCUMULATOR_COUNT: usize = 4;
const MAX_IN_FLIGHT: usize = 4;
const MAX_DISPATCHES_PER_SUBMISSION: u32 = 512;

/// The most workgroups in one dispatch that every adapter supports.
const MAX_WORKGROUPS: u32 = 65_535;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const DEVICE_TIMEOUT: Duration = Duration::from_secs(60);

/// A submission's report has the status at offset 0, and its timestamps here.
const TIMESTAMP_OFFSET: u64 = 256;

shader_struct! {
    pub(super) struct DispatchStatus {
        completed_workgroups: u32,
        accumulators: [[u32; 2]; ACCUMULATOR_COUNT],
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Dispatch {
    pub kernel: &'static str,
    pub workgroups: u32,
    /// The approximate number of scattered memory accesses, which its workgroups share evenly.
    pub work: u64,
}

impl Dispatch {
    /// A dispatch of `invocation_count` invocations in workgroups of the default size.
    pub fn for_invocations(
        kernel: &'static str,
        invocation_count: u32,
        work_per_invocation: u32,
    ) -> Self {
        let work = u64::from(invocation_count) * u64::from(work_per_invocation);
        Self { kernel, workgroups: invocation_count.div_ceil(WORKGROUP_SIZE), work }
    }
}

pub(crate) struct Stream<'a> {
    pub(super) device: &'a Device,
    pub(super) context: &'a Context,
    recording: Recording,
    in_flight: VecDeque<PendingSubmission>,
    status: Buffer,
    /// Submission `serial` reports in buffer `serial % MAX_IN_FLIGHT`.
    reports: [Buffer; MAX_IN_FLIGHT],
    timer: Option<PassTimer>,
    heartbeat: Arc<Program>,
    bind_groups: HashMap<(wgpu::BindGroupLayout, Vec<Buffer>), wgpu::BindGroup>,
    /// The serial number of `recording`.
    serial: u32,
    dispatched_workgroups: u32,
    /// The counter's initial value. It differs between streams, so that reused memory with an
    /// earlier stream's report cannot pass for a complete submission.
    counter_offset: u32,
    accumulators: [u64; ACCUMULATOR_COUNT],
    accumulators_at_last_read: [u64; ACCUMULATOR_COUNT],
    budgets: WorkBudgets,
}

type MapResult = Result<(), wgpu::BufferAsyncError>;

/// The commands that are not submitted yet.
struct Recording {
    /// Declared first, so that it is dropped before the encoder.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: wgpu::CommandEncoder,
    map_sender: mpsc::Sender<MapResult>,
    map_results: mpsc::Receiver<MapResult>,
    map_count: usize,
    /// The first kernel of each pass.
    passes: Vec<&'static str>,
    dispatch_count: u32,
    work: KernelWork,
    /// The sum of each dispatch's work as a fraction of its kernel's budget.
    load: f64,
}

struct PendingSubmission {
    serial: u32,
    index: Option<wgpu::SubmissionIndex>,
    submit_time: Instant,
    map_results: mpsc::Receiver<MapResult>,
    map_count: usize,
    passes: Vec<&'static str>,
    expected_workgroups: u32,
    work: KernelWork,
}

impl Recording {
    fn new(device: &Device) -> Self {
        let (map_sender, map_results) = mpsc::channel();
        let encoder = device.device.create_command_encoder(&Default::default());
        Self {
            pass: None,
            encoder,
            map_sender,
            map_results,
            map_count: 0,
            passes: Vec::new(),
            dispatch_count: 0,
            work: KernelWork::new(),
            load: 0.0,
        }
    }
}

/// A kernel that only reports its completion.
pub(super) fn get_heartbeat_shader() -> Shader {
    let source = include_shaders!("gpu/heartbeat");
    Shader {
        name: "heartbeat",
        source,
        constants: Vec::new(),
        kernels: &["heartbeat"],
        bindings: &[],
        params_bytes: 0,
    }
}

impl<'a> Stream<'a> {
    pub fn new(device: &'a Device, context: &'a Context) -> Result<Self> {
        let report_usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let create_report =
            |_| device.create_buffer("report", TIMESTAMP_OFFSET + TIMESTAMP_BYTES, report_usage);
        static STREAM_COUNT: AtomicU32 = AtomicU32::new(0);
        let counter_offset = mix(STREAM_COUNT.fetch_add(1, Relaxed));
        let status = device.create_storage_buffer("status", size_of::<DispatchStatus>() as u32 / 4);
        device.guard(|| device.queue.write_buffer(&status, 0, &counter_offset.to_ne_bytes()))?;
        Ok(Self {
            device,
            context,
            recording: Recording::new(device),
            in_flight: VecDeque::new(),
            status,
            reports: std::array::from_fn(create_report),
            timer: PassTimer::new(device),
            heartbeat: device.get_program(&get_heartbeat_shader())?,
            bind_groups: HashMap::new(),
            serial: 0,
            dispatched_workgroups: 0,
            counter_offset,
            accumulators: [0; _],
            accumulators_at_last_read: [0; _],
            budgets: WorkBudgets::default(),
        })
    }

    /// Records a dispatch, in parts that each fit a submission. `get_params` receives the index of
    /// a part's first workgroup, which the kernel must add to its own.
    pub fn dispatch<P: Pod>(
        &mut self,
        program: &Program,
        Dispatch { kernel, workgroups, work }: Dispatch,
        get_params: impl Fn(u32) -> P,
        bindings: impl Into<Vec<Buffer>>,
    ) -> Result<()> {
        let (buffers, workgroup_work) = (bindings.into(), work.div_ceil(workgroups.max(1).into()));
        let mut first_workgroup = 0;
        while first_workgroup < workgroups {
            let affordable = self.budgets.get_budget(kernel) / workgroup_work.max(1);
            let remaining = (workgroups - first_workgroup).min(MAX_WORKGROUPS);
            let count = affordable.clamp(1, remaining.into()) as u32;
            let part =
                Dispatch { kernel, workgroups: count, work: u64::from(count) * workgroup_work };
            self.dispatch_whole(program, part, &get_params(first_workgroup), buffers.clone())?;
            if count < remaining {
                // The time of this part sizes the next.
                self.wait_for_submission(self.serial)?;
            }
            first_workgroup += count;
        }
        Ok(())
    }

    /// Records a dispatch that cannot be split. It first submits the recorded commands if there is
    /// no room beside them.
    pub fn dispatch_whole(
        &mut self,
        program: &Program,
        dispatch: Dispatch,
        params: &impl Pod,
        bindings: impl Into<Vec<Buffer>>,
    ) -> Result<()> {
        let load = dispatch.work as f64 / self.budgets.get_budget(dispatch.kernel) as f64;
        let is_full = self.recording.load + load > 1.0
            || self.recording.dispatch_count >= MAX_DISPATCHES_PER_SUBMISSION
            || self.recording.passes.len() >= MAX_PASSES;
        if is_full && self.recording.dispatch_count > 0 {
            self.submit()?;
        }
        if dispatch.workgroups > 0 {
            self.record_dispatch(program, dispatch, bytemuck::bytes_of(params), bindings.into());
            self.recording.load += load;
        }
        Ok(())
    }

    fn record_dispatch(
        &mut self,
        program: &Program,
        dispatch: Dispatch,
        params: &[u8],
        buffers: Vec<Buffer>,
    ) {
        let bind_group = self
            .bind_groups
            .entry((program.layout.clone(), buffers))
            .or_insert_with_key(|(layout, buffers)| {
                let entries: Vec<_> = (0..)
                    .zip([&self.status].into_iter().chain(buffers))
                    .map(|(binding, buffer)| wgpu::BindGroupEntry {
                        binding,
                        resource: buffer.as_entire_binding(),
                    })
                    .collect();
                self.device.device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries: &entries,
                })
            });
        let recording = &mut self.recording;
        if PassTimer::is_profiling() && recording.passes.last() != Some(&dispatch.kernel) {
            recording.pass = None;
        }
        let pass = recording.pass.get_or_insert_with(|| {
            let timestamp_writes =
                self.timer.as_ref().map(|timer| timer.get_writes(recording.passes.len()));
            recording.passes.push(dispatch.kernel);
            let descriptor =
                wgpu::ComputePassDescriptor { label: Some(dispatch.kernel), timestamp_writes };
            recording.encoder.begin_compute_pass(&descriptor).forget_lifetime()
        });
        pass.set_pipeline(&program.pipelines[dispatch.kernel]);
        pass.set_bind_group(0, &*bind_group, &[]);
        if !params.is_empty() {
            pass.set_immediates(0, params);
        }
        pass.dispatch_workgroups(dispatch.workgroups, 1, 1);
        recording.dispatch_count += 1;
        *recording.work.entry(dispatch.kernel).or_default() += dispatch.work;
        self.dispatched_workgroups = self.dispatched_workgroups.wrapping_add(dispatch.workgroups);
        self.context.counters.dispatches.add(1u32);
    }

    /// Records the zeroing of at least the first `word_count` words of a storage buffer.
    pub fn clear(&mut self, buffer: &Buffer, word_count: u32) {
        self.get_encoder().clear_buffer(
            buffer,
            0,
            Some(4 * u64::from(word_count).next_multiple_of(64)),
        );
    }

    /// Waits for all recorded commands. Returns what kernels have accumulated since the last call.
    pub fn read_accumulators(&mut self) -> Result<[u64; ACCUMULATOR_COUNT]> {
        let is_idle =
            self.recording.dispatch_count == 0 && self.recording.map_count == 0 && self.serial > 0;
        self.wait_for_submission(self.serial - u32::from(is_idle))?;
        let previous = std::mem::replace(&mut self.accumulators_at_last_read, self.accumulators);
        Ok(std::array::from_fn(|index| self.accumulators[index].wrapping_sub(previous[index])))
    }

    /// The encoder, outside any pass.
    pub(super) fn get_encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.recording.pass = None;
        &mut self.recording.encoder
    }

    /// Maps `buffer` when the recorded commands are complete, and returns their serial number.
    pub(super) fn map_on_completion(&mut self, buffer: &Buffer, mode: wgpu::MapMode) -> u32 {
        let sender = self.recording.map_sender.clone();
        self.recording.map_count += 1;
        self.get_encoder()
            .map_buffer_on_submit(buffer, mode, .., move |result| _ = sender.send(result));
        self.serial
    }

    /// Submits the recorded commands. It blocks only if `MAX_IN_FLIGHT` submissions are pending.
    pub fn submit(&mut self) -> Result<()> {
        if self.in_flight.len() == MAX_IN_FLIGHT {
            // Waiting for half of them halves the number of waits, and keeps the device busy.
            self.wait_for_submission(self.in_flight[MAX_IN_FLIGHT / 2 - 1].serial)?;
        }
        // The expected count must change, or a stale report would pass for a complete one.
        if self.recording.dispatch_count == 0 {
            let dispatch = Dispatch { kernel: "heartbeat", workgroups: 1, work: 0 };
            self.record_dispatch(&self.heartbeat.clone(), dispatch, &[], Vec::new());
        }
        let (report, status) =
            (self.reports[self.serial as usize % MAX_IN_FLIGHT].clone(), self.status.clone());
        self.get_encoder().copy_buffer_to_buffer(
            &status,
            0,
            &report,
            0,
            size_of::<DispatchStatus>() as u64,
        );
        if let Some(timer) = &self.timer {
            timer.resolve(
                &mut self.recording.encoder,
                self.recording.passes.len(),
                &report,
                TIMESTAMP_OFFSET,
            );
        }
        let serial = self.map_on_completion(&report, wgpu::MapMode::Read);
        let Recording { encoder, map_results, map_count, passes, work, .. } =
            std::mem::replace(&mut self.recording, Recording::new(self.device));
        let submit_time = Instant::now();
        let index = self.device.guard(|| self.device.queue.submit([encoder.finish()]))?;
        let expected_workgroups = self.dispatched_workgroups;
        self.in_flight.push_back(PendingSubmission {
            serial,
            index,
            submit_time,
            map_results,
            map_count,
            passes,
            expected_workgroups,
            work,
        });
        self.serial += 1;
        self.context.check_interrupt()
    }

    /// Waits for every submission up to `serial`, and checks that each is complete.
    pub(super) fn wait_for_submission(&mut self, serial: u32) -> Result<()> {
        if serial == self.serial {
            self.submit()?;
        }
        if let Some(last) = self.in_flight.iter().find(|submission| submission.serial == serial) {
            self.wait_until_complete(&last.index)?;
        }
        while let Some(submission) =
            self.in_flight.pop_front_if(|submission| submission.serial <= serial)
        {
            self.check_submission(submission)?;
        }
        Ok(())
    }

    fn wait_until_complete(&self, index: &Option<wgpu::SubmissionIndex>) -> Result<()> {
        let poll = |timeout| {
            self.device.poll(wgpu::PollType::Wait {
                submission_index: index.clone(),
                timeout: Some(timeout),
            })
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

    fn check_submission(&mut self, submission: PendingSubmission) -> Result<()> {
        let PendingSubmission { serial, expected_workgroups: expected, .. } = submission;
        for _ in 0..submission.map_count {
            // The callback may run on another thread that polls the same device.
            submission
                .map_results
                .recv_timeout(DEVICE_TIMEOUT)
                .map_err(to_driver_error)?
                .map_err(to_driver_error)?;
        }
        let report = &self.reports[serial as usize % MAX_IN_FLIGHT];
        let view = report.get_mapped_range(..).map_err(to_driver_error)?;
        let status: DispatchStatus =
            bytemuck::pod_read_unaligned(&view[..size_of::<DispatchStatus>()]);
        let found = status.completed_workgroups.wrapping_sub(self.counter_offset);
        if found != expected {
            return Err(GpuError::IncompleteSubmission { serial, expected, found }.into());
        }
        let timestamps = &view[TIMESTAMP_OFFSET as usize..];
        let kernel_time = self
            .timer
            .as_mut()
            .and_then(|timer| timer.record_passes(&submission.passes, timestamps));
        drop(view);
        report.unmap();
        self.accumulators =
            status.accumulators.map(|[low, high]| u64::from(high) << 32 | u64::from(low));
        self.context.counters.kernel_ns.add(kernel_time.unwrap_or_default().as_nanos() as u64);
        // The host's clock includes the time in the queue, so it can only err on the safe side.
        let elapsed = kernel_time.unwrap_or_else(|| submission.submit_time.elapsed());
        log::trace!("submission {serial}: {elapsed:.1?} for {:?}", submission.work);
        self.budgets.record_submission(&submission.work, elapsed);
        Ok(self.device.check_failure()?)
    }
}

pub(super) fn to_driver_error(error: impl ToString) -> GpuError {
    GpuError::Driver { message: error.to_string() }
}
