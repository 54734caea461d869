//! Splits a count into tasks, and weights them so that each orbit of solutions is counted once.
//!
//! A solution has four *half sets*: the even and the odd rows whose queens are on even columns, and
//! the even and the odd columns whose queens are on even rows. The *key* of a half set is its least
//! image under everything below, so a symmetry can only permute the four keys.
//!
//! | N | Symmetry | What is counted |
//! |---|---|---|
//! | Any | Flipping the rows | The least row set of each orbit |
//! | Even | Rotating the rows by one translates one color, and leaves its table unchanged | All N rotations in one chain of N + 1 tables |
//! | Even | The board's rotations permute the half sets | Solutions whose even columns have the least key |
//! | Odd | Flipping the columns | The lesser set of even columns |
//! | Odd | Transposing exchanges the even rows and columns | Even columns whose key is at most the even rows' |
//!
//! Ties share a weight. Checkpoints refer to tasks by their index, so any change here needs a new
//! format version.

use super::shard::{Shard, TaskOrder};
use super::task::{Catalog, ColSet, TableRows, Task};
use crate::util::bitset::low_bits;

const EVEN_BITS: u32 = 0x5555_5555;

pub(super) struct Plan {
    pub catalog: Catalog,
    pub order: TaskOrder,
    keys: Vec<u16>,
    /// The sets of odd rows, by size and then by key.
    odd_row_sets: Vec<u32>,
    groups: Vec<TaskGroup>,
}

/// The tasks that have the same even rows: one for each set of odd rows and each batch of columns.
struct TaskGroup {
    first_task: u64,
    even_rows: u32,
    /// Ranges in [`Plan::odd_row_sets`] and in [`Catalog::col_sets`].
    odd_row_sets: std::ops::Range<usize>,
    col_sets: std::ops::Range<usize>,
    /// From here on, the column sets have the key of the even rows.
    first_tie: usize,
}

impl Plan {
    pub fn new(n: u32, shard: Shard) -> Self {
        let (is_even, even_count, odd_count) = (n.is_multiple_of(2), n.div_ceil(2), n / 2);
        let get_least = |set| list_images(set, even_count, is_even).min().unwrap_or(set);
        let least_images = Vec::from_iter((0..1 << even_count).map(get_least));
        // On an even board, a quarter turn also complements half sets.
        let get_key =
            |(&least, &other): (&u32, &u32)| if is_even { least.min(other) } else { least };
        let keys = least_images.iter().zip(least_images.iter().rev()).map(get_key);
        let keys = Vec::from_iter(keys.map(|key| key as u16));
        let get_rank = |set: u32| (set.count_ones(), keys[set as usize]);
        let sort_sets = |mut sets: Vec<u32>| {
            sets.sort_by_key(|&set| get_rank(set));
            sets
        };
        let is_least = |set: &u32| least_images[*set as usize] == *set;
        let col_sets =
            sort_sets((0..1 << even_count).filter(|set| is_even || is_least(set)).collect());
        let odd_row_sets = sort_sets((0..1 << odd_count).collect());

        let (mut groups, mut task_count) = (Vec::new(), 0);
        for even_rows in sort_sets((0..1 << even_count).filter(is_least).collect()) {
            let (size, key) = get_rank(even_rows);
            let odd_size = even_count - size;
            let find_rows = |rank| odd_row_sets.partition_point(|&set| get_rank(set) < rank);
            let find_cols = |rank| col_sets.partition_point(|&set| get_rank(set) < rank);
            let min_odd_key = if is_even { key } else { 0 };
            let group = TaskGroup {
                first_task: task_count,
                even_rows,
                odd_row_sets: find_rows((odd_size, min_odd_key))..find_rows((odd_size + 1, 0)),
                col_sets: find_cols((size, 0))
                    ..col_sets.partition_point(|&set| get_rank(set) <= (size, key)),
                first_tie: find_cols((size, key)),
            };
            if fits_one_color(n, (2 * odd_size).max(n.saturating_sub(2 * odd_size))) {
                let batch_count = group.col_sets.len().div_ceil(get_batch_len(n));
                task_count += (group.odd_row_sets.len() * batch_count) as u64;
                groups.push(group);
            }
        }

        // On an odd board every entry has the key 1, and an asymmetric set counts for its mirror too.
        let create_col_set = |cols: u32| {
            let is_symmetric = cols == reverse_set(cols, even_count);
            let threshold = if is_even { keys[cols as usize] } else { is_symmetric.into() };
            ColSet { cols: cols as u16, threshold }
        };
        let table_len = (1u32 << odd_count).max(4) / 2;
        let get_entry_key = |entry: u32| {
            let index = entry % table_len;
            let cols = index << 1 | (entry / table_len + index.count_ones()) & 1;
            if is_even { keys[cols as usize % keys.len()] } else { 1 }
        };
        let col_sets = col_sets.into_iter().map(create_col_set).collect();
        let entry_keys = (0..2 * table_len).map(get_entry_key).collect();
        let catalog = Catalog { n, col_sets, entry_keys };
        Self { catalog, order: TaskOrder::new(shard, task_count), keys, odd_row_sets, groups }
    }

    /// Returns `None` if another task counts the orbit of this one's rows.
    pub fn get_task(&self, position: u64) -> Option<Task> {
        let (n, index) = (self.catalog.n, self.order.get_index(position));
        let group = &self.groups[self.groups.partition_point(|it| it.first_task <= index) - 1];
        let (rank, row_set_count) = ((index - group.first_task) as usize, group.odd_row_sets.len());
        let odd_rows = self.odd_row_sets[group.odd_row_sets.start + rank % row_set_count];
        let rows = spread_bits(group.even_rows) | spread_bits(odd_rows) << 1;

        let get_rank = |rows: u32| {
            let even_rows = gather_bits(rows);
            (self.keys[even_rows as usize], even_rows, gather_bits(rows >> 1))
        };
        let (rank_of_rows, is_even) = (get_rank(rows), n.is_multiple_of(2));
        if list_images(rows, n, is_even).any(|image| get_rank(image) < rank_of_rows) {
            return None;
        }
        let is_chiral = list_rotations(rows, n, is_even).all(|image| image != reverse_set(rows, n));
        let start = group.col_sets.start + rank / row_set_count * get_batch_len(n);
        Some(Task {
            chain: build_chain(rows, n),
            col_sets: start..group.col_sets.end.min(start + get_batch_len(n)),
            doubled_end: group.first_tie,
            weight: 1 + u32::from(is_chiral),
        })
    }
}

/// The column sets of a task, which then takes a CPU core 0.03 to 0.2 s from N = 22 to 30.
fn get_batch_len(n: u32) -> usize {
    1 << 30u32.saturating_sub(n)
}

/// Whether `count` queens could all be on one color.
///
/// Measured from the center, the squares of their two diagonals sum to twice those of their rows and
/// columns. Distinct diagonals bound the first sum from below, and the board bounds the second from
/// above. Tasks beyond this bound, about 0.79 N, would take longest and count nothing.
fn fits_one_color(n: u32, count: u32) -> bool {
    // Proportional to the least sum of squares of `len` equidistant numbers.
    let get_min_square_sum = |len: u32| len.pow(3) - len;
    count <= n
        && 2 * get_min_square_sum(count) <= get_min_square_sum(n) - get_min_square_sum(n - count)
}

/// The tables for each rotation of `rows`, which are the rows whose queens are on even columns.
fn build_chain(rows: u32, n: u32) -> Vec<TableRows> {
    // Each rotation exchanges the colors of the two sides.
    let get_table = |step: u32, rows: u32, side: u32| {
        let outer_parity = EVEN_BITS << ((side + step) % 2);
        TableRows::new(rows & outer_parity, !(rows | outer_parity) & low_bits(n) as u32, side)
    };
    let rotations = list_rotations(rows, n, n.is_multiple_of(2)).skip(1);
    // Only the side whose row has wrapped around to row 0 has a new table.
    let later = (1..).zip(rotations.take_while(|&image| image != rows));
    let later = later.map(|(step, rows)| get_table(step, rows, (rows + step + 1) % 2));
    [0, 1].map(|side| get_table(0, rows, side)).into_iter().chain(later).collect()
}

/// Every rotation of a set of `width` bits if `rotates`, and otherwise the set alone.
fn list_rotations(set: u32, width: u32, rotates: bool) -> impl Iterator<Item = u32> {
    let doubled = u64::from(set) << width | u64::from(set);
    let shifts = 0..if rotates { width } else { 1 };
    shifts.map(move |shift| (doubled >> (width - shift) & low_bits(width)) as u32)
}

/// As [`list_rotations`], with the reversal of each.
fn list_images(set: u32, width: u32, rotates: bool) -> impl Iterator<Item = u32> {
    let sets = [set, reverse_set(set, width)].into_iter();
    sets.flat_map(move |set| list_rotations(set, width, rotates))
}

pub(super) fn reverse_set(set: u32, width: u32) -> u32 {
    set.reverse_bits().unbounded_shr(32 - width)
}

/// Moves bit i to bit 2i.
fn spread_bits(set: u32) -> u32 {
    let steps = [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, EVEN_BITS)];
    steps.into_iter().fold(set, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

/// Moves bit 2i to bit i.
fn gather_bits(set: u32) -> u32 {
    let steps = [(1, 0x3333_3333), (2, 0x0f0f_0f0f), (4, 0x00ff_00ff), (8, 0xffff)];
    steps.into_iter().fold(set & EVEN_BITS, |bits, (shift, mask)| (bits | bits >> shift) & mask)
}
