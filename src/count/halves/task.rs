//! A task: the pairs of a top and a bottom half board with given columns.
//!
//! All that one half needs to know of the other is its *signature*: the diagonals that it occupies
//! and that cross the middle of the board. A pair is a solution if its signatures are disjoint.
//!
//! | Bits of a signature | In the top half | In the bottom half |
//! |---|---|---|
//! | 0 to 31 | Diagonals towards higher columns | Diagonals towards lower columns |
//! | 32 to 63 | Diagonals towards lower columns | Diagonals towards higher columns |

use std::cmp::Reverse;

use crate::util::bitset::{iter_ones, low_bits};

pub(in crate::count) const MAX_N: u32 = 28;
pub(super) const MAX_HALF_ROWS: usize = MAX_N as usize / 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    pub(super) n: u32,
    /// The top and the bottom.
    pub(super) halves: [Half; 2],
    /// The number of solutions that a pair stands for. A pair with both long diagonals in one half
    /// stands for twice as many, and one with a long diagonal in each half for none: a quarter turn
    /// maps it to the first kind.
    pub(super) weight: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Half {
    pub cols: u32,
    /// The columns that each row may take, from the edge of the board inwards.
    pub open: [u32; MAX_HALF_ROWS],
    /// The signature bits that every half board must have.
    pub required_bits: u64,
}

impl Half {
    pub fn new(cols: u32) -> Self {
        Self { cols, open: [cols; _], required_bits: 0 }
    }
}

/// The number of diagonals of one direction that lie in both halves.
pub(super) fn count_crossings(n: u32) -> u32 {
    (n - 1).saturating_sub(n % 2)
}

/// The signature bits of the two long diagonals, on an even board.
pub(super) fn get_long_diagonals(n: u32) -> u64 {
    if n.is_multiple_of(2) { (1 | 1 << 32) << (n / 2 - 1) } else { 0 }
}

/// Packs the diagonals of a half board, as seen from the row after its last.
#[inline(always)]
pub(super) fn pack_signature(n: u32, side: usize, falling: u32, rising: u32) -> u64 {
    let mask = low_bits(count_crossings(n)) as u32;
    let (falling, rising) = (u64::from(falling >> (n % 2) & mask), u64::from(rising >> 1 & mask));
    if side == 0 { rising | falling << 32 } else { falling | rising << 32 }
}

impl Task {
    pub(super) fn get_half_rows(&self) -> usize {
        self.n as usize / 2
    }

    /// The signature bits of the squares `cols` in `row` of a half.
    fn get_signature_bits(&self, side: usize, row: usize, cols: u32) -> u64 {
        let distance = self.get_half_rows() - row;
        pack_signature(self.n, side, cols >> distance, cols << distance)
    }

    /// The signature bits that a half board of each side can have.
    pub(super) fn get_reachable_bits(&self) -> [u64; 2] {
        [0, 1].map(|side| {
            let rows = self.halves[side].open[..self.get_half_rows()].iter().enumerate();
            rows.fold(0, |bits, (row, &open)| bits | self.get_signature_bits(side, row, open))
        })
    }

    /// The approximate number of half boards of a side. The constants fit N = 14 to 26.
    pub(super) fn estimate_half_count(&self, side: usize) -> f64 {
        let (Half { open, required_bits, .. }, row_count) =
            (&self.halves[side], self.get_half_rows());
        let mut count = 1.55 * 0.45f64.powi(required_bits.count_ones() as i32);
        for (row, open) in open[..row_count].iter().enumerate() {
            let open_fraction = f64::from(open.count_ones()) / row_count as f64;
            // A row with one open square usually leaves that column to itself.
            count *= 0.61
                * ((row_count - row) as f64 * open_fraction).max(open.count_ones().min(1).into());
        }
        count
    }

    pub(super) fn estimate_size(&self) -> f64 {
        self.estimate_half_count(0) + self.estimate_half_count(1)
    }

    /// Up to `count` diagonals on which the two sides conflict most often. Long diagonals and
    /// required bits are excluded.
    pub(super) fn select_key_bits(&self, count: usize) -> u64 {
        // The expected number of queens on each diagonal, in units of 1/1024.
        let [top_loads, bottom_loads] = [0, 1].map(|side| {
            let mut loads = [0u32; 64];
            for (row, &open) in self.halves[side].open[..self.get_half_rows()].iter().enumerate() {
                let (bits, load) =
                    (self.get_signature_bits(side, row, open), 1024 / open.count_ones().max(2));
                let words = [bits as u32, (bits >> 32) as u32];
                for (loads, word) in loads.chunks_exact_mut(32).zip(words) {
                    (0..32)
                        .for_each(|bit| loads[bit] += if word & 1 << bit != 0 { load } else { 0 });
                }
            }
            loads
        });
        let excluded = get_long_diagonals(self.n)
            | self.halves[0].required_bits
            | self.halves[1].required_bits;
        let get_score = |bit: usize| {
            if excluded >> bit & 1 == 0 { top_loads[bit] * bottom_loads[bit] } else { 0 }
        };
        let mut ranking: [_; 64] =
            std::array::from_fn(|bit| Reverse(u64::from(get_score(bit)) << 6 | bit as u64));
        let (best, ..) = ranking.select_nth_unstable(count);
        best.iter().filter(|entry| entry.0 >= 64).fold(0, |bits, entry| bits | 1 << (entry.0 % 64))
    }

    /// Splits the task in two by its busiest diagonal, or returns `None` if the sides cannot
    /// conflict. The larger side either lacks that diagonal, or has it while the other side lacks
    /// it. Partitioning would separate the same pairs, so the split loses no pruning.
    pub(super) fn split_by_key(&self) -> Option<[Self; 2]> {
        let bit = Some(self.select_key_bits(1)).filter(|&bit| bit != 0)?;
        let side = usize::from(self.estimate_half_count(1) > self.estimate_half_count(0));
        let mut with_bit = self.without_diagonal(1 - side, bit);
        with_bit.halves[side].required_bits |= bit;
        Some([self.without_diagonal(side, bit), with_bit])
    }

    fn without_diagonal(&self, side: usize, bit: u64) -> Self {
        let mut task = *self;
        for (row, open) in task.halves[side].open[..self.get_half_rows()].iter_mut().enumerate() {
            let on_diagonal = iter_ones((*open).into())
                .find(|&col| self.get_signature_bits(side, row, 1 << col) & bit != 0);
            *open &= !on_diagonal.map_or(0, |col| 1 << col);
        }
        task
    }
}
