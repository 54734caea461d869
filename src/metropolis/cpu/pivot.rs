//! Windows that swap a random pivot with consecutive rows. At the final weight 99% of these swaps
//! are rejected, most of them by one vector test for the window.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u32x8};

use super::{LANE_COUNT, Thresholds, generate_random_numbers};
use crate::error::Result;
use crate::memory::{allocate_zeroed, prefetch};
use crate::metropolis::chains::{Chain, get_lines};
use crate::metropolis::{MAX_WINDOW_LEN, get_window_count, get_window_len};
use crate::util::random::{hash, reduce_range};

/// From this size on, a chain does not fit the second-level cache.
const MIN_PREFETCHED_N: u32 = 1 << 16;

#[inline(always)]
pub(super) fn run_sweeps<S: Simd>(
    simd: S,
    chain: &mut Chain,
    filter: &mut Filter,
    thresholds: &Thresholds,
    sweeps: Range<u32>,
) {
    let (n, seed) = (chain.cols.len() as u32, *chain.seed);
    let (window_len, window_count) = (get_window_len(n), get_window_count(n));
    for sweep_key in sweeps.map(|sweep| hash(seed, sweep)) {
        for index in 0..window_count {
            let (key, first_row) = (hash(sweep_key, index), index * window_len);
            let window = Window {
                pivot: reduce_range(key, n),
                first_row,
                row_count: window_len.min(n - first_row),
                random_numbers: generate_random_numbers(key, 0),
            };
            if n >= MIN_PREFETCHED_N {
                prefetch_windows(chain, filter, sweep_key, index);
            }
            window.run(simd, chain, thresholds, filter);
        }
    }
}

/// Requests the pivot of a later window, and the counters of the next one's new squares.
#[inline(always)]
fn prefetch_windows(chain: &Chain, filter: &Filter, sweep_key: u32, index: u32) {
    let n = chain.cols.len() as u32;
    let get_pivot = |distance| reduce_range(hash(sweep_key, index + distance), n);
    prefetch(chain.cols, get_pivot(4) as usize);
    prefetch(&filter.may_be_attacked, get_pivot(4) as usize);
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
    fn run<S: Simd>(
        &self,
        simd: S,
        chain: &mut Chain,
        thresholds: &Thresholds,
        filter: &mut Filter,
    ) {
        let (pivot, mut increase_lanes) = (self.pivot, 0);
        for (numbers, lane) in self.random_numbers.chunks_exact(8).zip((0..).step_by(8)) {
            let accepts_increase = u32x8::from_slice(simd, numbers).simd_le(thresholds.0[1]);
            increase_lanes |= (accepts_increase.to_bitmask() as u32) << lane;
        }
        let mut pending_lanes = u32::MAX >> (MAX_WINDOW_LEN - self.row_count);
        'commit: loop {
            let pivot_col = chain.cols[pivot as usize];
            let pivot_attacks = filter.count_attacks(chain, pivot);
            let mut lanes = pending_lanes
                & (increase_lanes
                    | filter.find_lanes(simd, chain, self.first_row, pivot_col, pivot_attacks));
            if chain.cols.len() >= MIN_PREFETCHED_N as usize {
                self.prefetch_lanes(chain, lanes);
            }
            while lanes != 0 {
                let lane = lanes.trailing_zeros();
                lanes &= lanes - 1;
                let (row, random_number) =
                    (self.first_row + lane, self.random_numbers[lane as usize]);
                let col = chain.cols[row as usize];
                let min_delta = chain.count_queens(row, pivot_col) + chain.count_queens(pivot, col)
                    - (filter.count_attacks(chain, row) + pivot_attacks);
                if !thresholds.is_accepted(min_delta, random_number) || row == pivot {
                    continue;
                }
                // Two queens that attack each other were counted twice, and attack after the swap.
                let delta =
                    min_delta + 2 * i32::from(row.abs_diff(pivot) == col.abs_diff(pivot_col));
                if thresholds.is_accepted(delta, random_number) {
                    filter.swap_queens(chain, [row, pivot]);
                    *chain.energy = chain.energy.wrapping_add_signed(delta);
                    pending_lanes &= !1 << lane;
                    continue 'commit;
                }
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
}

/// Knows which queens are unattacked, so that one vector test rejects most of a window.
pub(super) struct Filter {
    /// 255 for every attacked queen, and cleared when it is found unattacked. Padded by a window.
    may_be_attacked: Vec<u8>,
    /// For each line, the exclusive or of its queens' rows.
    line_rows: Vec<u32>,
}

impl Filter {
    pub fn new(chain: &Chain) -> Result<Self> {
        let n = chain.cols.len();
        let mut line_rows = allocate_zeroed(chain.counters.len())?;
        for (row, &col) in (0..).zip(&*chain.cols) {
            get_lines(n as u32, row, col).into_iter().for_each(|line| line_rows[line] ^= row);
        }
        Ok(Self { may_be_attacked: vec![u8::MAX; n + LANE_COUNT], line_rows })
    }

    #[inline(always)]
    fn count_attacks(&mut self, chain: &Chain, row: u32) -> i32 {
        if self.may_be_attacked[row as usize] == 0 {
            return 0;
        }
        let attack_count = chain.count_attacks(row);
        self.may_be_attacked[row as usize] = u8::MAX * u8::from(attack_count > 0);
        attack_count
    }

    /// A superset of the lanes whose swap does not raise the energy.
    #[inline(always)]
    fn find_lanes<S: Simd>(
        &self,
        simd: S,
        chain: &Chain,
        first_row: u32,
        pivot_col: u32,
        pivot_attacks: i32,
    ) -> u32 {
        let [diagonal, anti_diagonal] = get_lines(chain.cols.len() as u32, first_row, pivot_col);
        let (Some(diagonals), Some(anti_diagonals), Some(flags)) = (
            chain.counters.get(diagonal..diagonal + LANE_COUNT),
            chain.counters.get(anti_diagonal..anti_diagonal + LANE_COUNT),
            self.may_be_attacked[first_row as usize..].get(..LANE_COUNT),
        ) else {
            return u32::MAX;
        };
        let new_attacks =
            u8x32::from_slice(simd, diagonals) + u8x32::from_slice(simd, anti_diagonals);
        let max_old_attacks = u8x32::from_slice(simd, flags) | pivot_attacks as u8;
        new_attacks.simd_le(max_old_attacks).to_bitmask() as u32
    }

    #[inline(always)]
    fn swap_queens(&mut self, chain: &mut Chain, rows: [u32; 2]) {
        let n = chain.cols.len() as u32;
        let cols = [chain.remove_queen(rows[0]), chain.remove_queen(rows[1])];
        for (row, col) in [(rows[0], cols[0]), (rows[1], cols[1])] {
            get_lines(n, row, col).into_iter().for_each(|line| self.line_rows[line] ^= row);
        }
        for (row, col) in [(rows[0], cols[1]), (rows[1], cols[0])] {
            for line in get_lines(n, row, col) {
                // Of the queens on the line, only one that was alone there can be newly attacked.
                if chain.counters[line] > 0 {
                    self.may_be_attacked[row as usize] = u8::MAX;
                    self.may_be_attacked[self.line_rows[line].min(n) as usize] = u8::MAX;
                }
                self.line_rows[line] ^= row;
            }
            chain.add_queen(row, col);
        }
    }
}
