//! The baseline of `estimate`: scalar Metropolis swaps, and ratios of neighboring temperatures.

use crate::baselines::Random;

/// This many chains give their variance to 10%.
const CHAIN_COUNT: usize = 200;
const CHAIN_SWEEPS: f64 = 40_000.0;

struct Chain {
    cols: Vec<usize>,
    /// The queens on each diagonal, and from index 2N on each anti-diagonal.
    counters: Vec<u8>,
    energy: i32,
}

impl Chain {
    fn get_lines(&self, row: usize, col: usize) -> [usize; 2] {
        [self.cols.len() + row - col, 2 * self.cols.len() + row + col]
    }

    fn count_queens(&self, row: usize, col: usize) -> i32 {
        self.get_lines(row, col).map(|line| i32::from(self.counters[line])).iter().sum()
    }

    fn add_queens(&mut self, row: usize, col: usize, count: i8) {
        for line in self.get_lines(row, col) {
            self.counters[line] = self.counters[line].wrapping_add_signed(count);
        }
    }

    fn run_sweep(&mut self, thresholds: &[usize; 64], random: &mut Random) {
        for row in 0..self.cols.len() {
            let other_row = random.below(self.cols.len());
            let (col, other_col) = (self.cols[row], self.cols[other_row]);
            let delta = self.count_queens(row, other_col) + self.count_queens(other_row, col)
                - self.count_queens(row, col)
                - self.count_queens(other_row, other_col)
                + if row.abs_diff(other_row) == col.abs_diff(other_col) { 6 } else { 4 };
            if random.below(1 << 32) < thresholds[delta.clamp(0, 63) as usize] && row != other_row {
                for (row, old_col, new_col) in [(row, col, other_col), (other_row, other_col, col)]
                {
                    self.add_queens(row, old_col, -1);
                    self.add_queens(row, new_col, 1);
                }
                self.cols.swap(row, other_row);
                self.energy += delta;
            }
        }
    }
}

/// ln Q and its standard error, from independent chains.
pub fn estimate_log_solutions(n: usize) -> (f64, f64) {
    let (mut random, chain_count) = (Random(1), CHAIN_COUNT);
    let values: Vec<_> = (0..chain_count).map(|_| run_chain(n, &mut random)).collect();
    let mean = values.iter().sum::<f64>() / chain_count as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (chain_count * (chain_count - 1)) as f64).sqrt())
}

fn run_chain(n: usize, random: &mut Random) -> f64 {
    let mut chain = Chain { cols: (0..n).collect(), counters: vec![0; 4 * n], energy: 0 };
    (0..n).for_each(|row| chain.cols.swap(row, random.below(row + 1)));
    for row in 0..n {
        chain.energy += chain.count_queens(row, chain.cols[row]);
        chain.add_queens(row, chain.cols[row], 1);
    }
    let (size, stage_count) = (n as f64, 8 + 4 * n.isqrt());
    let final_beta = 2.6 + size.ln() / 2.0 + (size / 100.0).ln().max(0.0) / 2.0;
    // The Boltzmann factors of one attacking pair. The last is zero.
    let get_weight = |stage: usize| {
        let fraction = stage as f64 / (stage_count - 1) as f64;
        f64::from(stage < stage_count) * (1.0 + fraction * (-final_beta / 3.0).exp_m1()).powi(3)
    };
    let mut log_solutions: f64 = (1..=n).map(|factor| (factor as f64).ln()).sum();
    for stage in 0..stage_count {
        let (weight, ratio) = (get_weight(stage), get_weight(stage + 1) / get_weight(stage));
        let thresholds =
            std::array::from_fn(|delta| (weight.powi(delta as i32) * 2f64.powi(32)) as usize);
        let share = 3.0 * ((stage + 1).pow(2) as f64) / stage_count.pow(3) as f64;
        let sweep_count = (CHAIN_SWEEPS * share) as usize + 20;
        (0..sweep_count / 10).for_each(|_| chain.run_sweep(&thresholds, random));
        let measure_ratio = |_| {
            chain.run_sweep(&thresholds, random);
            ratio.powi(chain.energy)
        };
        log_solutions +=
            ((0..sweep_count).map(measure_ratio).sum::<f64>() / sweep_count as f64).ln();
    }
    log_solutions
}
