//! The cost model, which selects the thread count and, under `auto`, the backend.

use crate::count::Shard;
use crate::initial::Start;

/// Starting threads and distributing work takes about 1 ms, which a shorter job does not recover.
const MIN_PARALLEL_S: f64 = 0.004;

/// No hardware device opens faster, so `auto` loads no driver for a shorter job.
const MIN_OPEN_S: f64 = 0.25;

/// Allocating buffers and the round trips of a job on an open device.
const GPU_JOB_OVERHEAD_S: f64 = 0.03;

/// The assumed result of the probe on an H100-class GPU, to which the kernel times below refer.
const REFERENCE_ACCESS_RATE: f64 = 20e9;

/// Threads share memory bandwidth, so T threads are about T to this power as fast as one.
const THREAD_SCALING_EXPONENT: f64 = 0.85;

/// The approximate cost of a job, measured on one EPYC core. The kernel times are assumptions.
#[derive(Clone, Copy, Debug)]
pub(super) struct CostEstimate {
    /// Seconds on one core.
    pub cpu_s: f64,
    /// Seconds on one core for the host's part when a GPU runs the job, copies included.
    pub host_s: f64,
    /// Seconds in kernels on the reference GPU.
    pub kernel_s: f64,
}

impl CostEstimate {
    fn per_queen(n: u32, cpu_ns: f64, host_ns: f64, kernel_ns: f64) -> Self {
        let [cpu_s, host_s, kernel_s] =
            [cpu_ns, host_ns, kernel_ns].map(|ns| f64::from(n) * ns * 1e-9);
        Self { cpu_s, host_s, kernel_s }
    }

    /// One sequential pass over a board.
    pub fn for_pass(n: u32) -> Self {
        Self::per_queen(n, 2.5, 2.5, 0.0)
    }

    pub fn for_search(n: u32) -> Self {
        Self::per_queen(n, 30.0, 11.0, 0.4)
    }

    /// An exact search can be long however small the board, so it gets all threads.
    pub fn for_completion(n: u32) -> Self {
        let search = Self::for_search(n);
        let min_s = if n > 16 { MIN_PARALLEL_S } else { 0.0 };
        Self { cpu_s: search.cpu_s.max(min_s), host_s: search.host_s.max(min_s), ..search }
    }

    pub fn for_solve(n: u32, start: Start) -> Self {
        match (start, start.p(n)) {
            (Start::Random, _) => Self::for_search(n),
            (_, Some(p)) if Some(p) != Start::default().p(n) => Self::per_queen(n, 50.0, 11.0, 1.0),
            _ => Self::for_pass(n),
        }
    }

    pub fn for_conflicts(n: u32) -> Self {
        Self::per_queen(n, 10.0, 2.5, 0.3)
    }

    pub fn for_count(n: u32, shard: Shard) -> Self {
        let cpu_s = 4.5f64.powi(n.min(64) as i32 - 18) / f64::from(shard.count());
        Self { cpu_s, host_s: 0.0, kernel_s: 0.0 }
    }

    /// A GPU runs about 2,000 chains at once, each ten times slower than a core does.
    pub fn for_chains(n: u32, sweep_count: u32, chain_count: f64) -> Self {
        let chain_ns = 4.0 * f64::from(sweep_count);
        let kernel_ns = 10.0 * chain_ns * (chain_count / 2000.0).max(1.0);
        Self::per_queen(n, chain_ns * chain_count, 30.0 * chain_count, kernel_ns)
    }

    pub fn for_enumeration(empty_rows: u32) -> Self {
        let cpu_s = if empty_rows < 10 { 0.0 } else { 1.0 };
        Self { cpu_s, host_s: cpu_s, kernel_s: 0.0 }
    }

    pub fn benefits_from_threads(self) -> bool {
        self.cpu_s >= MIN_PARALLEL_S
    }

    /// Why even the reference GPU would not be faster, if it would not.
    pub fn rule_out_gpu(self, thread_count: usize, is_open: bool) -> Option<&'static str> {
        let open_s = if is_open { 0.0 } else { MIN_OPEN_S };
        if self.cpu_s / get_speedup(thread_count) < open_s {
            return Some("the CPU finishes before a GPU could open");
        }
        (!self.is_gpu_faster(thread_count, REFERENCE_ACCESS_RATE, open_s))
            .then_some("the CPU should be faster for this job")
    }

    /// Whether a device with `access_rate` finishes before a CPU attempt that has run for `elapsed_s`.
    pub fn is_gpu_faster(self, thread_count: usize, access_rate: f64, elapsed_s: f64) -> bool {
        let speedup = get_speedup(thread_count);
        let kernel_s = self.kernel_s * REFERENCE_ACCESS_RATE / access_rate;
        GPU_JOB_OVERHEAD_S + self.host_s / speedup + kernel_s < self.cpu_s / speedup - elapsed_s
    }
}

fn get_speedup(thread_count: usize) -> f64 {
    (thread_count as f64).powf(THREAD_SCALING_EXPONENT)
}
