//! Windows that move the queens of random rows into the vacant column.

use std::ops::Range;

use super::{Thresholds, generate_random_numbers};
use crate::metropolis::chains::Chain;
use crate::metropolis::{MAX_WINDOW_LEN, StageSums, get_window_count, get_window_len};
use crate::util::random::{hash, reduce_range};

#[inline(always)]
pub(super) fn run_sweeps(
    chain: &mut Chain,
    thresholds: &Thresholds,
    sweeps: Range<u32>,
    sums: &mut StageSums,
) {
    let (n, seed) = (chain.cols.len() as u32, *chain.seed);
    let (window_len, window_count) = (get_window_len(n), get_window_count(n));
    let (mut vacant_col, mut energy) = (chain.cols[0], *chain.energy);
    for sweep_key in sweeps.map(|sweep| hash(seed, sweep)) {
        for index in 0..window_count {
            let key = hash(sweep_key, index);
            let random_numbers = generate_random_numbers(key, 0);
            let mut rows = generate_random_numbers(key, MAX_WINDOW_LEN);
            rows.iter_mut().for_each(|row| *row = reduce_range(*row, n));
            let proposal_count = window_len.min(n - index * window_len) as usize;
            for (&row, &random_number) in rows[..proposal_count].iter().zip(&random_numbers) {
                if row == 0 {
                    continue;
                }
                let delta = chain.count_queens(row, vacant_col) - chain.count_attacks(row);
                if thresholds.is_accepted(delta, random_number) {
                    let old_col = chain.remove_queen(row);
                    chain.add_queen(row, vacant_col);
                    (vacant_col, energy) = (old_col, energy.wrapping_add_signed(delta));
                }
            }
            sums.energy += u64::from(energy);
            sums.solution_count += u64::from(energy == 0 && chain.count_queens(0, vacant_col) == 0);
        }
    }
    (chain.cols[0], *chain.energy) = (vacant_col, energy);
}
