//! Reduces the number of all solutions to the number of orbits under rotation and reflection.
//!
//! By Burnside's lemma, the number of orbits is the mean, over the eight symmetries, of the
//! solutions that each fixes. No reflection fixes a solution for N > 1. The few that a rotation
//! fixes are counted here by backtracking over orbits of squares.

use crate::error::{Result, check_invariant};
use crate::geometry::Line;
use crate::runtime::Context;
use crate::util::bitset::{iter_ones, low_bits};

/// Returns the number of orbits among `total` solutions if `unique` is set, and `total` otherwise.
pub(crate) fn apply_symmetry(context: &Context, n: u32, unique: bool, total: u128) -> Result<u128> {
    if !unique || n == 1 {
        return Ok(total);
    }
    let [half_turn, quarter_turn] = [2, 4].map(|orbit_len| count_fixed(context, n, orbit_len));
    let fixed_sum = total + half_turn? + 2 * quarter_turn?;
    check_invariant("the Burnside sum modulo 8", 0u64, (fixed_sum % 8) as u64)?;
    Ok(fixed_sum / 8)
}

/// Counts the solutions that are fixed by the rotation whose orbits have `orbit_len` squares.
fn count_fixed(context: &Context, n: u32, orbit_len: u32) -> Result<u128> {
    let mut root = SymmetricBoard { n, orbit_len, occupied_rows: 0, occupied_lines: [0; 3] };
    // A half turn maps the middle row to itself, so its queen is at the center.
    if n % 2 == 1 {
        root.place_queen(n / 2, n / 2);
    }
    let counts = context.try_parallel_map(0..n, |col| {
        root.with_orbit(0, col).map_or(Ok(0), |board| board.count_completions(context))
    })?;
    Ok(counts.into_iter().map(u128::from).sum())
}

#[derive(Clone, Copy)]
struct SymmetricBoard {
    n: u32,
    orbit_len: u32,
    occupied_rows: u64,
    /// In the order of [`Line::ALL`].
    occupied_lines: [u64; 3],
}

impl SymmetricBoard {
    fn get_safe_cols(&self, row: u32) -> u64 {
        let [diags, antis, cols] =
            Line::ALL.map(|kind| self.occupied_lines[kind as usize] >> kind.offset(self.n, row));
        !(diags | antis | cols) & low_bits(self.n)
    }

    /// Returns whether the square was safe.
    fn place_queen(&mut self, row: u32, col: u32) -> bool {
        let was_safe = (self.get_safe_cols(row) >> col) & (!self.occupied_rows >> row) & 1 != 0;
        self.occupied_rows |= 1 << row;
        for kind in Line::ALL {
            self.occupied_lines[kind as usize] |= 1 << kind.index(self.n, row, col);
        }
        was_safe
    }

    fn with_orbit(mut self, row: u32, col: u32) -> Option<Self> {
        let last = self.n - 1;
        let is_safe = self.place_queen(row, col)
            && self.place_queen(last - row, last - col)
            && (self.orbit_len == 2
                || self.place_queen(col, last - row) && self.place_queen(last - col, row));
        is_safe.then_some(self)
    }

    fn count_completions(self, context: &Context) -> Result<u64> {
        let row = self.occupied_rows.trailing_ones();
        if row == self.n {
            return Ok(1);
        }
        if self.n - self.occupied_rows.count_ones() > 12 {
            context.check_interrupt()?;
        }
        let children =
            iter_ones(self.get_safe_cols(row)).filter_map(|col| self.with_orbit(row, col));
        children.map(|child| child.count_completions(context)).sum()
    }
}
