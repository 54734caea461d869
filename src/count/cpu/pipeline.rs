//! Fills the last four rows of a table, with one depth-first search in each 16-bit lane.
//!
//! Most nodes are here, and compacting them would cost more than computing them. So each lane holds
//! one node of each depth in registers, and a fixed schedule of stages runs on all lanes. A stage
//! passes a child down if the next stage has exhausted its node, and otherwise idles. A node has
//! the safe columns of its remaining rows, in place of diagonals.
//!
//! The schedules are the cheapest that a search found on simulated tables of N = 26.
//! `shaders/count/pipeline.wgsl` has these stages, and two more above them.

use fearless_simd::prelude::*;

use super::frontier::{CAPACITY, ColorRow, Frontier};
use crate::count::task::PIPELINE_ROWS;

/// Any 16-bit index is in bounds. The upper half takes the increments of idle lanes.
pub(super) type Table = [u32; 1 << 16];

const FIRST_IDLE_INDEX: u16 = 1 << 15;
const MAX_LANES: usize = 32;
type Lanes = [u16; MAX_LANES];
const BLOCK_LANES: usize = 8;

/// The most leaf stages in one round of a schedule.
const MAX_LEAF_STAGES: usize = 7;

/// For each set of a block's lanes, the byte shuffle that moves consecutive values to those lanes.
const EXPANSIONS: [[u16; BLOCK_LANES]; 256] = {
    let (mut table, mut entry) = ([[0; _]; _], 0);
    while entry < 256 * BLOCK_LANES {
        let (lanes, lane) = (entry / BLOCK_LANES, entry % BLOCK_LANES);
        let byte = 2 * (lanes % (1 << lane)).count_ones() as u8;
        table[lanes][lane] = u16::from_ne_bytes([byte, byte + 1]);
        entry += 1;
    }
    table
};

/// Nodes with four rows left: their used columns, and then the safe columns of each row.
#[derive(bytemuck::Zeroable)]
pub(super) struct Roots {
    fields: [[u16; CAPACITY + MAX_LANES]; 1 + PIPELINE_ROWS],
    len: usize,
}

impl Roots {
    #[inline(always)]
    pub fn take_from(&mut self, frontier: &mut Frontier) -> &Self {
        let words = frontier.take_words();
        let sources = [(0, 16), (0, 0), (1, 0), (1, 16), (2, 0)];
        for (field, (word, shift)) in self.fields.iter_mut().zip(sources) {
            field.iter_mut().zip(words[word]).for_each(|(it, word)| *it = (word >> shift) as u16);
        }
        self.len = words[0].len();
        self.fields[1][self.len..][..MAX_LANES].fill(0);
        self
    }
}

/// The squares of a later row that a queen attacks.
#[derive(Clone, Copy)]
struct Reach<S: Simd> {
    /// Gives the column and the diagonal to its left, and is zero for a padding row.
    multiplier: S::u16s,
    distance: u32,
}

/// A node's index so far, and each row's safe columns.
type Node<'a, S> = &'a mut [<S as Simd>::u16s];

/// The node with four rows left, and so on.
type Nodes<V> = ([V; 5], [V; 4], [V; 3], [V; 2]);

pub(super) struct Pipeline<S: Simd> {
    simd: S,
    nodes: Nodes<S::u16s>,
    /// For each pair of rows, in lexicographic order.
    reaches: [Reach<S>; 6],
    /// Toggles a root's used columns.
    index_flip: u16,
    /// The color has more than half of the queens, so most searches end early.
    is_dense: bool,
    increment_count: u64,
}

impl<S: Simd> Pipeline<S> {
    /// A leaf's index is its columns, with `flipped_cols` toggled.
    #[inline(always)]
    pub fn new(simd: S, last_rows: &[ColorRow], flipped_cols: u32, is_dense: bool) -> Self {
        let (zero, padding_count) = (S::u16s::splat(simd, 0), PIPELINE_ROWS - last_rows.len());
        let mut reaches = [Reach { multiplier: zero, distance: 1 }; 6];
        let pairs = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)];
        for (reach, (row, later)) in reaches.iter_mut().zip(pairs) {
            if row >= padding_count {
                let [row, later] = [row, later].map(|index| last_rows[index - padding_count]);
                let distance = row.anti_shift.abs_diff(later.anti_shift);
                *reach = Reach { multiplier: S::u16s::splat(simd, 1 | 1 << distance), distance };
            }
        }
        // Each padding row toggles column 0.
        let index_flip = flipped_cols as u16 ^ (padding_count % 2) as u16;
        let nodes = ([zero; _], [zero; _], [zero; _], [zero; _]);
        Self { simd, nodes, reaches, index_flip, is_dense, increment_count: 0 }
    }

    /// Starts every root, and with `drains` also finishes them. Returns a bound on all leaves so far.
    #[inline(always)]
    pub fn run(&mut self, roots: &Roots, table: &mut Table, drains: bool) -> u64 {
        let (simd, reaches, lanes) = (self.simd, self.reaches, S::u16s::LEN);
        let (mut node_4, mut node_3, mut node_2, mut node_1) = self.nodes;
        let idle_indices = S::u16s::from_fn(simd, |lane| FIRST_IDLE_INDEX + lane as u16);
        // Leaves are recorded a round late, so that the scalar increments overlap the vector stages.
        let (mut leaves, mut next_root) = ([[FIRST_IDLE_INDEX; MAX_LANES]; MAX_LEAF_STAGES], 0);
        // Runs rounds of these stages, each named for the rows that its parent has left.
        macro_rules! run_schedule {
            (4 $slot:ident) => { run_stage(simd, &mut node_4, &mut node_3, &reaches[..3]) };
            (3 $slot:ident) => { run_stage(simd, &mut node_3, &mut node_2, &reaches[3..5]) };
            (2 $slot:ident) => { run_stage(simd, &mut node_2, &mut node_1, &reaches[5..]) };
            (1 $slot:ident) => {
                record_leaf::<S>(&mut node_1, idle_indices, &mut leaves[$slot], table);
                $slot += 1;
            };
            ($($stage:tt),*) => {
                while next_root < roots.len || drains && {
                    (node_4[1] | node_3[1] | node_2[1] | node_1[1]).simd_ne(0).any_true()
                } {
                    let start = next_root.min(roots.len);
                    next_root += fetch_roots(simd, roots, start, self.index_flip, &mut node_4);
                    let mut slot = 0;
                    $(run_schedule!($stage slot);)*
                    self.increment_count += (slot * lanes) as u64;
                }
            };
        }
        if self.is_dense {
            run_schedule!(4, 3, 2, 1, 3, 2, 1, 4, 3, 2, 1);
        } else {
            run_schedule!(3, 2, 1, 2, 1, 3, 4, 2, 1, 3, 2, 1, 2, 1, 3, 2, 1, 2, 1);
        }
        leaves.iter().for_each(|leaves| increment_entries(table, &leaves[..lanes]));
        self.nodes = (node_4, node_3, node_2, node_1);
        self.increment_count
    }
}

/// Gives each lane whose `node` is exhausted a root from `start` on, and returns their number.
#[inline(always)]
fn fetch_roots<S: Simd>(simd: S, roots: &Roots, start: usize, flip: u16, node: Node<S>) -> usize {
    let (lanes, is_idle) = (S::u16s::LEN, node[1].simd_eq(0));
    let (idle_lanes, mut count) = (is_idle.to_bitmask(), 0);
    let (mut shuffle, mut values) = ([0; MAX_LANES], [[0; MAX_LANES]; 5]);
    for first_lane in (0..lanes).step_by(BLOCK_LANES) {
        let (block, idle_lanes) =
            (first_lane..first_lane + BLOCK_LANES, (idle_lanes >> first_lane) as u8);
        shuffle[block.clone()].copy_from_slice(&EXPANSIONS[usize::from(idle_lanes)]);
        for (values, field) in values.iter_mut().zip(&roots.fields) {
            values[block.clone()]
                .copy_from_slice(&field[start + count..start + count + BLOCK_LANES]);
        }
        count += idle_lanes.count_ones() as usize;
    }
    let shuffle = S::u16s::from_slice(simd, &shuffle[..lanes]).bitcast::<S::u8s>();
    for (index, (field, values)) in node.iter_mut().zip(&values).enumerate() {
        let values = S::u16s::from_slice(simd, &values[..lanes]).swizzle_dyn_within_blocks(shuffle);
        *field = is_idle.select(if index == 0 { values ^ flip } else { values }, *field);
    }
    count
}

/// Replaces each exhausted `child` with the next child of `parent`, if that has one.
#[inline(always)]
fn run_stage<S: Simd>(simd: S, parent: Node<S>, child: Node<S>, reaches: &[Reach<S>]) {
    let (zero, is_idle) = (S::u16s::splat(simd, 0), child[1].simd_eq(0));
    let queen = parent[1] & (zero - parent[1]) & is_idle.to_vector().bitcast::<S::u16s>();
    let has_no_queen = queen.simd_eq(zero).to_vector().bitcast::<S::u16s>();
    parent[1] ^= queen;
    child[0] = is_idle.select(parent[0] ^ queen, child[0]);
    for (row, reach) in (1..).zip(reaches) {
        let attacked = (queen * reach.multiplier) | queen >> reach.distance;
        child[row] = match row {
            1 => child[1] | parent[2] & !(attacked | has_no_queen),
            _ => is_idle.select(parent[row + 1] & !attacked, child[row]),
        };
    }
}

/// Records `leaves`, and replaces them with the next leaf of each `node`, or else its `idle` index.
#[inline(always)]
fn record_leaf<S: Simd>(node: Node<S>, idle: S::u16s, leaves: &mut Lanes, table: &mut Table) {
    // Otherwise the compiler extracts each lane from a register, which takes the vector units.
    let leaves = &mut std::hint::black_box(leaves)[..S::u16s::LEN];
    increment_entries(table, leaves);
    let rest = node[1] & (node[1] - 1);
    node[1].simd_eq(0).select(idle, (node[0] ^ node[1] ^ rest) >> 1).store_slice(leaves);
    node[1] = rest;
}

#[inline(always)]
fn increment_entries(table: &mut Table, indices: &[u16]) {
    for &index in indices {
        // Only the entry of an idle lane can wrap.
        table[usize::from(index)] = table[usize::from(index)].wrapping_add(1);
    }
}
