//! Runs chains on the CPU: the counterpart of `shaders/metropolis/chain.wgsl`.

use fearless_simd::dispatch;

use super::chains::{Chain, get_lines};
use super::{
    ChainBackend, Chains, MAX_DELTA, MAX_WINDOW_LEN, Stage, StageSums, get_window_count,
    get_window_len,
};
use crate::cpu::Cpu;
use crate::error::Result;
use crate::memory::{allocate_zeroed, prefetch};
use crate::runtime::Context;
use crate::util::random::{hash, reduce_range};

/// The proposals of one thread in a batch, which a time limit discards.
const BATCH_PROPOSALS: u32 = 1 << 22;

/// The proposals between two checks for an interrupt.
const INTERRUPT_INTERVAL: u32 = 1 << 18;

/// From this weight on, so many swaps are accepted that a [`Filter`] costs more than it saves.
const MAX_FILTERED_WEIGHT: u32 = 1 << 27;

/// From this size on, a chain does not fit the second-level cache.
const MIN_PREFETCHED_N: u32 = 1 << 16;

const LANE_COUNT: usize = MAX_WINDOW_LEN as usize;

/// For each increase of the energy, the largest random number that accepts it.
type Thresholds = [u32; MAX_DELTA as usize + 1];

impl ChainBackend for Cpu {
    fn get_batch_len(&self, context: &Context, n: u32, sweep_count: u32) -> u32 {
        // A short chain counts as a longer one, which bounds the memory of a batch.
        let chain_count = BATCH_PROPOSALS.div_ceil(n.saturating_mul(sweep_count.max(256)));
        context.thread_count as u32 * chain_count
    }

    fn advance_chains(
        &self,
        context: &Context,
        chains: &mut Chains,
        stages: &[Stage],
    ) -> Result<Vec<StageSums>> {
        let advance_chain = |mut chain: Chain| -> Result<Vec<_>> {
            stages.iter().map(|stage| run_stage(context, &mut chain, stage)).collect()
        };
        Ok(context.try_parallel_map(chains.iter_mut(), advance_chain)?.concat())
    }
}

fn run_stage(context: &Context, chain: &mut Chain, stage: &Stage) -> Result<StageSums> {
    let n = chain.cols.len() as u32;
    let (window_len, window_count) = (get_window_len(n), get_window_count(n));
    let mut thresholds: Thresholds = [u32::MAX; _];
    for delta in 1..thresholds.len() {
        thresholds[delta] = reduce_range(thresholds[delta - 1], stage.weight);
    }
    let is_filtered = stage.weight < MAX_FILTERED_WEIGHT;
    let mut filter = is_filtered.then(|| Filter::new(chain)).transpose()?;
    let (mut sums, interrupt_sweeps) = (StageSums::default(), INTERRUPT_INTERVAL.div_ceil(n));
    for sweep in stage.sweeps.clone() {
        if sweep % interrupt_sweeps == 0 {
            context.check_interrupt()?;
        }
        let sweep_key = hash(*chain.seed, sweep);
        dispatch!(context.simd, _simd => for index in 0..window_count {
            let first_row = index * window_len;
            let window = Window::new(hash(sweep_key, index), n, first_row, window_len);
            if n >= MIN_PREFETCHED_N {
                prefetch_windows(chain, filter.as_ref(), sweep_key, index);
            }
            match &mut filter {
                Some(filter) => window.run_filtered(chain, &thresholds, filter),
                None => window.run(chain, &thresholds),
            }
            sums.energy += u64::from(*chain.energy);
            sums.solution_count += u64::from(*chain.energy == 0);
        });
    }
    Ok(sums)
}

/// Requests the pivot of a later window, and the counters of the next one's new squares.
#[inline(always)]
fn prefetch_windows(chain: &Chain, filter: Option<&Filter>, sweep_key: u32, index: u32) {
    let n = chain.cols.len() as u32;
    let get_pivot = |distance| reduce_range(hash(sweep_key, index + distance), n);
    prefetch(chain.cols, get_pivot(4) as usize);
    filter.inspect(|filter| prefetch(&filter.may_be_attacked, get_pivot(4) as usize));
    let (pivot, first_row) = (get_pivot(1), (index + 1) * MAX_WINDOW_LEN);
    let pivot_col = chain.cols[pivot as usize];
    for row in [first_row, first_row + MAX_WINDOW_LEN - 1] {
        get_lines(n, row, pivot_col).into_iter().for_each(|line| prefetch(chain.counters, line));
    }
}

/// The proposals to swap the pivot with each of consecutive rows. A *lane* is an offset in them.
struct Window {
    pivot: u32,
    first_row: u32,
    row_count: u32,
    random_numbers: [u32; LANE_COUNT],
}

impl Window {
    #[inline(always)]
    fn new(key: u32, n: u32, first_row: u32, max_row_count: u32) -> Self {
        let mut random_numbers = [0; _];
        for (number, lane) in random_numbers.iter_mut().zip(0..) {
            *number = hash(key, lane);
        }
        let row_count = max_row_count.min(n - first_row);
        Self { pivot: reduce_range(key, n), first_row, row_count, random_numbers }
    }

    #[inline(always)]
    fn run(&self, chain: &mut Chain, thresholds: &Thresholds) {
        let mut pivot_attacks = chain.count_attacks(self.pivot);
        for lane in 0..self.row_count {
            let old_attacks = pivot_attacks + chain.count_attacks(self.first_row + lane);
            if self.try_swap(chain, thresholds, lane, old_attacks) {
                pivot_attacks = chain.count_attacks(self.pivot);
            }
        }
    }

    /// As [`run`](Self::run), and skips the lanes that `filter` proves to be rejected.
    #[inline(always)]
    fn run_filtered(&self, chain: &mut Chain, thresholds: &Thresholds, filter: &mut Filter) {
        let mut uphill_lanes = 0;
        for (&number, lane) in self.random_numbers.iter().zip(0..) {
            uphill_lanes |= u32::from(number <= thresholds[1]) << lane;
        }
        let mut pending_lanes = u32::MAX >> (MAX_WINDOW_LEN - self.row_count);
        'commit: loop {
            let pivot_attacks = filter.count_attacks(chain, self.pivot);
            let mut lanes = pending_lanes
                & (uphill_lanes
                    | filter.find_lanes(chain, self.first_row, self.pivot, pivot_attacks));
            if chain.cols.len() >= MIN_PREFETCHED_N as usize {
                self.prefetch_lanes(chain, lanes);
            }
            while lanes != 0 {
                let (lane, row) = (lanes.trailing_zeros(), self.first_row + lanes.trailing_zeros());
                let old_attacks = pivot_attacks + filter.count_attacks(chain, row);
                if self.try_swap(chain, thresholds, lane, old_attacks) {
                    filter.record_swap(chain, [row, self.pivot]);
                    pending_lanes &= !1 << lane;
                    continue 'commit;
                }
                lanes &= lanes - 1;
            }
            return;
        }
    }

    /// Requests the counters of the pivot's new square in each of `lanes`.
    #[inline(always)]
    fn prefetch_lanes(&self, chain: &Chain, mut lanes: u32) {
        while lanes != 0 {
            let col = chain.cols[(self.first_row + lanes.trailing_zeros()) as usize];
            for line in get_lines(chain.cols.len() as u32, self.pivot, col) {
                prefetch(chain.counters, line);
            }
            lanes &= lanes - 1;
        }
    }

    /// Commits the swap of `lane` if it is accepted. `old_attacks` are those on both queens.
    #[inline(always)]
    fn try_swap(
        &self,
        chain: &mut Chain,
        thresholds: &Thresholds,
        lane: u32,
        old_attacks: i32,
    ) -> bool {
        let (row, pivot) = (self.first_row + lane, self.pivot);
        let (col, pivot_col) = (chain.cols[row as usize], chain.cols[pivot as usize]);
        let random_number = self.random_numbers[lane as usize % LANE_COUNT];
        let is_accepted =
            |delta: i32| random_number <= thresholds[delta.clamp(0, MAX_DELTA as i32) as usize];
        let min_delta =
            chain.count_queens(row, pivot_col) + chain.count_queens(pivot, col) - old_attacks;
        if !is_accepted(min_delta) {
            return false;
        }
        // Two queens that attack each other were counted twice, and attack after the swap too.
        let delta = min_delta + 2 * i32::from(row.abs_diff(pivot) == col.abs_diff(pivot_col));
        if row == pivot || !is_accepted(delta) {
            return false;
        }
        chain.move_queen(row, pivot_col);
        chain.move_queen(pivot, col);
        *chain.energy = chain.energy.wrapping_add_signed(delta);
        true
    }
}

/// Knows which queens are unattacked, so that one vector test rejects most of a cold window.
struct Filter {
    /// Set for every attacked queen, and cleared when it is found unattacked. Padded by a window.
    may_be_attacked: Vec<u8>,
    /// For each line, the exclusive or of its queens' rows.
    line_rows: Vec<u32>,
}

impl Filter {
    fn new(chain: &Chain) -> Result<Self> {
        let n = chain.cols.len();
        let mut line_rows = allocate_zeroed(chain.counters.len())?;
        for (row, &col) in (0..).zip(&*chain.cols) {
            get_lines(n as u32, row, col).into_iter().for_each(|line| line_rows[line] ^= row);
        }
        Ok(Self { may_be_attacked: vec![1; n + LANE_COUNT], line_rows })
    }

    #[inline(always)]
    fn count_attacks(&mut self, chain: &Chain, row: u32) -> i32 {
        if self.may_be_attacked[row as usize] == 0 {
            return 0;
        }
        let attack_count = chain.count_attacks(row);
        self.may_be_attacked[row as usize] = u8::from(attack_count > 0);
        attack_count
    }

    /// A superset of the lanes whose swap does not raise the energy.
    #[inline(always)]
    fn find_lanes(&self, chain: &Chain, first_row: u32, pivot: u32, pivot_attacks: i32) -> u32 {
        let [diagonal, anti_diagonal] =
            get_lines(chain.cols.len() as u32, first_row, chain.cols[pivot as usize]);
        let (Some(diagonals), Some(anti_diagonals), Some(flags)) = (
            chain.counters[diagonal..].first_chunk::<LANE_COUNT>(),
            chain.counters[anti_diagonal..].first_chunk::<LANE_COUNT>(),
            self.may_be_attacked[first_row as usize..].first_chunk::<LANE_COUNT>(),
        ) else {
            return u32::MAX;
        };
        let mut lanes = 0;
        for lane in 0..LANE_COUNT {
            let new_attacks = diagonals[lane].wrapping_add(anti_diagonals[lane]);
            lanes |= u32::from((new_attacks <= pivot_attacks as u8) | (flags[lane] != 0)) << lane;
        }
        lanes
    }

    /// Follows a swap of `rows` that `chain` has committed.
    #[inline(always)]
    fn record_swap(&mut self, chain: &Chain, rows: [u32; 2]) {
        let (n, cols) = (chain.cols.len() as u32, rows.map(|row| chain.cols[row as usize]));
        for row in rows {
            for col in cols {
                get_lines(n, row, col).into_iter().for_each(|line| self.line_rows[line] ^= row);
            }
        }
        for (row, col) in rows.into_iter().zip(cols) {
            for line in get_lines(n, row, col) {
                // Beside the two moved queens, only a queen that was alone here is newly attacked.
                if chain.counters[line] > 1 {
                    self.may_be_attacked[row as usize] = 1;
                    for other_row in
                        [row, rows[0] ^ rows[1]].map(|moved| self.line_rows[line] ^ moved)
                    {
                        self.may_be_attacked[other_row.min(n) as usize] = 1;
                    }
                }
            }
        }
    }
}
