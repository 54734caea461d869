//! Splits a count into the tasks of checkpoint versions 1 and 2.
//!
//! A task gives a set of columns to the top half of the board and the rest to the bottom half. Of
//! the eight images of a solution under rotation and reflection, only some are counted, with weights:
//!
//! | Case | Counted if | Saves |
//! |---|---|---|
//! | Odd N, center empty | the middle row's queen is left of center, and the middle column's is above it and further out | 8 |
//! | Odd N, center occupied | the set is the least of its mirror images and their complements | 4 |
//! | Even N, both long diagonals occupied | the set is the least likewise, and their queens are in one half | 8 |
//! | Even N, one or neither occupied | the set is the least likewise | 4 |
//!
//! Checkpoints refer to tasks by their index here, so the order cannot change.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::count::plan::reverse_set;
use crate::count::shard::{Shard, TaskOrder};
use crate::error::Result;
use crate::runtime::Context;
use crate::util::bitset::iter_ones;
use crate::util::chunk_ranges;

pub(in crate::count) const MAX_N: u32 = 28;

#[derive(Clone, Copy)]
pub(super) struct Task {
    pub n: u32,
    /// The top and the bottom.
    pub halves: [Half; 2],
    /// The number of solutions that a pair stands for. A pair with both long diagonals in one half
    /// stands for twice as many, and one with a long diagonal in each half for none: a quarter turn
    /// maps it to the first kind.
    pub weight: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Half {
    pub cols: u32,
    /// The columns that each row may take, from the edge of the board inwards.
    pub open: [u32; MAX_N as usize / 2],
}

/// The number of outer rows of each half that a task of format `version` fixes. Version 1 fixes
/// all but 11, which costs most of the join's pruning.
pub(in crate::count) fn get_fixed_rows(n: u32, version: u32) -> u32 {
    if version == 1 { (n / 2).saturating_sub(11) } else { 0 }
}

/// The tasks of one shard, in an order in which every range costs about the same.
pub(in crate::count) struct Plan {
    n: u32,
    /// For each column of the middle row's queen, the top half's sets in order of expected cost.
    groups: Vec<(Option<u32>, Arc<Vec<u32>>)>,
    set_count: u64,
    fixed_rows: u32,
    pub order: TaskOrder,
}

impl Plan {
    pub fn new(context: &Context, n: u32, shard: Shard, fixed_rows: u32) -> Result<Self> {
        let half = n / 2;
        let canonical_sets = list_sets(context, 2 * half, half)?;
        let mut groups = vec![((n % 2 == 1).then_some(half), canonical_sets)];
        if n % 2 == 1 && half > 1 {
            let sets = list_sets(context, n - 2, half - 1)?;
            groups.extend((1..half).map(|col| (Some(col), sets.clone())));
        }
        let set_count: u64 = groups.iter().map(|(_, sets)| sets.len() as u64).sum();
        let order = TaskOrder::new(shard, set_count * u64::from(half).pow(2 * fixed_rows));
        Ok(Self { n, groups, set_count, fixed_rows, order })
    }

    pub(super) fn get_task(&self, position: u64) -> Task {
        let index = self.order.get_index(position);
        let (mut rank, mut groups) = ((index % self.set_count) as usize, &self.groups[..]);
        while rank >= groups[0].1.len() {
            (rank, groups) = (rank - groups[0].1.len(), &groups[1..]);
        }
        let (middle_col, set) = (groups[0].0, groups[0].1[rank]);
        let mut task = match middle_col {
            None => build_even_task(self.n, set),
            Some(col) => build_odd_task(self.n, col, set),
        };

        let (mut digits, radix) = (index / self.set_count, u64::from(self.n / 2));
        for half in &mut task.halves {
            for open in &mut half.open[..self.fixed_rows as usize] {
                let col = iter_ones(half.cols.into()).nth((digits % radix) as usize);
                *open &= col.map_or(0, |col| 1 << col);
                digits /= radix;
            }
        }
        task
    }
}

fn build_even_task(n: u32, set: u32) -> Task {
    let halves = [set, complement(set, n)].map(|cols| Half { cols, open: [cols; _] });
    Task { n, halves, weight: get_orbit_size(set, n) }
}

/// `set` is indexed without the middle column and without `middle_col`, the middle row's.
fn build_odd_task(n: u32, middle_col: u32, set: u32) -> Task {
    let center = n / 2;
    let insert_bit = |set: u32, at: u32, bit: u32| (set >> at << 1 | bit) << at | (set % (1 << at));
    let (top_cols, weight) = if middle_col == center {
        (insert_bit(set, center, 0), get_orbit_size(set, n - 1))
    } else {
        (insert_bit(insert_bit(set, middle_col, 0), center, 1), 8)
    };
    let mut halves = [top_cols, complement(top_cols | 1 << middle_col, n)]
        .map(|cols| Half { cols, open: [cols; _] });
    for half in &mut halves {
        for (open, distance) in half.open.iter_mut().zip((1..=center).rev()) {
            *open &= !(1 << middle_col << distance | 1 << middle_col >> distance);
        }
    }
    halves[0].open[middle_col as usize..].iter_mut().for_each(|open| *open &= !(1 << center));
    Task { n, halves, weight }
}

fn complement(set: u32, width: u32) -> u32 {
    !set & ((1 << width) - 1)
}

/// The top half's set after each reflection of the board: none, horizontal, vertical, and both.
fn get_orbit(set: u32, width: u32) -> [u32; 4] {
    let other = complement(set, width);
    [set, reverse_set(set, width), other, reverse_set(other, width)]
}

fn is_canonical(set: u32, width: u32) -> bool {
    get_orbit(set, width).iter().all(|&image| set <= image)
}

fn get_orbit_size(set: u32, width: u32) -> u32 {
    4 / get_orbit(set, width).iter().filter(|&&image| image == set).count() as u32
}

/// Proportional to the expected attacks within the halves. A higher value means fewer half boards.
fn estimate_conflict_count(set: u32, width: u32) -> u32 {
    let (row_count, other) = (width.div_ceil(2), complement(set, width));
    let count_pairs =
        |gap: u32| (set & set >> gap).count_ones() + (other & other >> gap).count_ones();
    (1..row_count).map(|distance| (row_count - distance) * count_pairs(distance)).sum()
}

/// The sets of `size` out of `width`, by ascending conflict count. If that is half of them, only
/// the canonical ones.
fn list_sets(context: &Context, width: u32, size: u32) -> Result<Arc<Vec<u32>>> {
    let chunks = context.parallel_map(chunk_ranges(1 << width, 1 << 18), |sets| {
        let mut sets_by_conflicts = BTreeMap::<_, Vec<u32>>::new();
        fearless_simd::dispatch!(context.simd, _simd => for set in sets {
            if set.count_ones() == size && (2 * size != width || is_canonical(set, width)) {
                sets_by_conflicts.entry(estimate_conflict_count(set, width)).or_default().push(set);
            }
        });
        sets_by_conflicts
    })?;
    // There are few keys, so sorting their groups is much faster than sorting the sets.
    let mut groups: Vec<_> = chunks.into_iter().flatten().collect();
    groups.sort_by_key(|(conflict_count, _)| *conflict_count);
    Ok(Arc::new(groups.into_iter().flat_map(|(_, sets)| sets).collect()))
}
