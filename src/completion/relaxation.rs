//! The linear relaxation, solved by iterative scaling (Sinkhorn, 1964) with Nesterov's momentum.
//!
//! A square's *mass* is the exponential of its lines' weights. Each round scales rows and columns to
//! a mass of 1, and diagonals to at most 1. The masses converge to the fractional solution of
//! maximum entropy. Where there is none the weights diverge, towards a [certificate](super::certificate).
//!
//! Only IEEE arithmetic and `libm` are used, in a fixed order, so every platform gets the same bits.

use std::collections::BTreeMap;

use super::certificate::{Lines, is_refutation};
use crate::error::Result;
use crate::geometry::Line;
use crate::memory;
use crate::residual::{ResidualProblem, SearchStatus};
use crate::runtime::Context;
use crate::util::random::get_scatter_stride;

/// These take 100 MB.
pub(super) const MAX_SQUARES: u64 = 1 << 22;

const ROUNDS_PER_CHECK: u32 = 12;
const CONVERGED_STEP: f64 = 1e-4;

/// A smaller mass would soon be subnormal, which is slow.
const MIN_EXPONENT: f64 = -300.0;

#[derive(Clone, Default)]
pub(super) struct Relaxation {
    row_count: usize,
    /// The first `masses.len()` are active.
    squares: Vec<Lines>,
    pub masses: Vec<f64>,
    /// The lines of each kind that have an active square.
    lines: [Vec<u32>; 4],
    weights: Vec<f64>,
    previous_weights: Vec<f64>,
    /// Rounds since the momentum was reset.
    momentum_rounds: u32,
    /// The factors by which each line's squares are still to be scaled.
    factors: Vec<f64>,
    /// The number of squares visited so far, which measures the cost.
    pub step_count: u64,
}

/// What is needed to undo placements.
#[derive(Clone)]
pub(super) struct Snapshot {
    square_count: usize,
    weights: Vec<f64>,
}

impl Relaxation {
    pub fn new(residual: &ResidualProblem) -> Result<Self> {
        let row_count = residual.get_row_count();
        let (mut squares, mut diagonals) = (Vec::new(), BTreeMap::new());
        for square @ (row, col) in residual.iter_safe_squares() {
            let (board_row, board_col) = residual.get_position(square);
            let [diag, anti] = [Line::Diag, Line::Anti].map(|kind| {
                let next_index = (2 * row_count + diagonals.len()) as u32;
                let key = 2 * kind.index(residual.n, board_row, board_col) + kind as u64;
                *diagonals.entry(key).or_insert(next_index)
            });
            memory::push(&mut squares, [row as u32, (row_count + col) as u32, diag, anti])?;
        }
        // Adjacent squares of one row would wait for each other's sums.
        let (len, stride) = (squares.len(), get_scatter_stride(squares.len() as u64) as usize);
        memory::check_available_memory(64 * len as u64)?;
        let squares = (0..len).map(|index| squares[index * stride % len]).collect();
        let weights = vec![0.0; 2 * row_count + diagonals.len()];
        let mut relaxation = Self { row_count, squares, ..Self::default() };
        relaxation.restore(&Snapshot { square_count: len, weights });
        Ok(relaxation)
    }

    pub fn get_active_squares(&self) -> &[Lines] {
        &self.squares[..self.masses.len()]
    }

    /// Whether exactly `count` rows and `count` columns have a square.
    pub fn has_open_lines(&self, count: usize) -> bool {
        self.lines[0].len() == count && self.lines[1].len() == count
    }

    pub fn create_snapshot(&self) -> Snapshot {
        Snapshot { square_count: self.masses.len(), weights: self.weights.clone() }
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.weights.clone_from(&snapshot.weights);
        self.masses.resize(snapshot.square_count, 0.0);
        self.recompute_masses();
        self.list_lines();
    }

    fn recompute_masses(&mut self) {
        for (mass, lines) in self.masses.iter_mut().zip(&self.squares) {
            let exponent: f64 = lines.iter().map(|&line| self.weights[line as usize]).sum();
            *mass = libm::exp(exponent.clamp(MIN_EXPONENT, -MIN_EXPONENT));
        }
        self.factors = vec![1.0; self.weights.len()];
        self.step_count += 3 * self.masses.len() as u64;
    }

    /// Also resets the momentum.
    fn list_lines(&mut self) {
        let mut kinds = vec![u8::MAX; self.weights.len()];
        for lines in self.get_active_squares() {
            (0..).zip(lines).for_each(|(kind, &line)| kinds[line as usize] = kind);
        }
        self.lines.iter_mut().for_each(Vec::clear);
        for (line, &kind) in (0..).zip(&kinds).filter(|&(_, &kind)| kind != u8::MAX) {
            self.lines[usize::from(kind)].push(line);
        }
        self.previous_weights.clone_from(&self.weights);
        self.momentum_rounds = 0;
        self.step_count += (self.masses.len() + self.weights.len()) as u64;
    }

    /// Deactivates the squares that satisfy `predicate`.
    pub fn remove_squares(&mut self, predicate: impl Fn(&Lines) -> bool) {
        let mut index = 0;
        while index < self.masses.len() {
            if predicate(&self.squares[index]) {
                self.masses.swap_remove(index);
                self.squares.swap(index, self.masses.len());
            } else {
                index += 1;
            }
        }
        self.list_lines();
    }

    /// Returns the largest change of a weight, apart from its momentum.
    pub fn run_round(&mut self) -> f64 {
        let Self { squares, masses, lines, weights, previous_weights, factors, .. } = self;
        let momentum = f64::from(self.momentum_rounds) / f64::from(self.momentum_rounds + 3);
        let limit = |kind, weight: f64, step: f64| if kind < 2 { step } else { step.min(-weight) };
        let iter_lines = |kind: usize| lines[kind].iter().map(move |&line| (kind, line as usize));
        for (kind, line) in (0..4).flat_map(iter_lines) {
            let change =
                weights[line] - std::mem::replace(&mut previous_weights[line], weights[line]);
            let step = limit(kind, weights[line], momentum * change);
            if step != 0.0 {
                weights[line] += step;
                factors[line] *= libm::exp(step);
            }
        }
        let mut sums = vec![f64::MIN_POSITIVE; weights.len()];
        for (mass, lines) in masses.iter_mut().zip(&*squares) {
            let [row, col, diag, anti] = lines.map(|line| factors[line as usize]);
            *mass *= (row * col) * (diag * anti);
            sums[lines[0] as usize] += *mass;
        }
        let (mut max_step, mut alignment) = (0f64, 0.0);
        for kind in 0..4 {
            for (_, line) in iter_lines(kind) {
                factors[line] = 1.0;
                if kind >= 2 && weights[line] == 0.0 && sums[line] <= 1.0 {
                    continue;
                }
                let free_step = -libm::log(sums[line]);
                let step = limit(kind, weights[line], free_step);
                factors[line] =
                    if step == free_step { sums[line].recip() } else { libm::exp(step) };
                weights[line] += step;
                max_step = max_step.max(step.abs());
                alignment += step * (weights[line] - previous_weights[line]);
            }
            // The last kind's factors are applied in the next round.
            if kind < 3 {
                for (mass, lines) in masses.iter_mut().zip(&*squares) {
                    *mass *= factors[lines[kind] as usize];
                    sums[lines[kind + 1] as usize] += *mass;
                }
                lines[kind].iter().for_each(|&line| factors[line as usize] = 1.0);
            }
        }
        // Momentum that opposes the gradient is dropped (O'Donoghue and Candès, 2015).
        self.momentum_rounds = if alignment > 0.0 { self.momentum_rounds + 1 } else { 0 };
        self.step_count +=
            (4 * masses.len() + 10 * lines.iter().map(Vec::len).sum::<usize>()) as u64;
        max_step
    }

    /// Whether the weights, or their change since `earlier`, round to a certificate.
    pub fn is_refuted(&mut self, earlier: Option<&Snapshot>) -> bool {
        const SCALE: f64 = (1u64 << 30) as f64;
        let convert = |(line, weight): (usize, &f64)| {
            let weight =
                ((weight - earlier.map_or(0.0, |earlier| earlier.weights[line])) * SCALE) as i64;
            if line < 2 * self.row_count { weight } else { weight.min(0) }
        };
        let weights: Vec<_> = self.weights.iter().enumerate().map(convert).collect();
        self.step_count += (3 * self.masses.len() + weights.len()) as u64;
        is_refutation(self.get_active_squares(), &weights)
    }

    /// Continues for about `step_budget` steps, or to convergence. Every line must have a square.
    pub fn resume(&mut self, context: &Context, step_budget: u64) -> Result<SearchStatus> {
        let end = self.step_count + step_budget;
        while self.step_count < end {
            let (earlier, mut max_step) = (self.create_snapshot(), 0.0);
            for _ in 0..ROUNDS_PER_CHECK {
                context.check_interrupt()?;
                max_step = self.run_round();
            }
            if max_step < CONVERGED_STEP {
                return Ok(SearchStatus::Satisfiable);
            }
            // The change lacks the offset that the entropy adds, so it is often a certificate sooner.
            if self.is_refuted(Some(&earlier)) || self.is_refuted(None) {
                return Ok(SearchStatus::Unsatisfiable);
            }
            self.recompute_masses();
        }
        Ok(SearchStatus::Unknown)
    }
}
