//! Breadth-first search of a table's first rows, in bounded memory.
//!
//! A pass takes one child from each of up to [`BATCH_LEN`] nodes, and keeps the nodes that have more
//! and the children that have any, by stream compaction. So no branch depends on a node.
//!
//! | Word of a node | Bits 0 to 15 | Bits 16 to 31 |
//! |---|---|---|
//! | 0 | The untried columns of its row | The used columns, and the subtable |
//! | 1, 2 | The occupied anti-diagonals, and diagonals | |
//!
//! In a root of the pipeline, words 1 and 2 hold the safe columns of the three later rows.

use fearless_simd::prelude::*;

use super::compact::compact;
use crate::count::task::PIPELINE_ROWS;

pub(super) const BATCH_LEN: usize = 256;

/// A frontier below one batch receives at most another. An offset modulo this needs no bounds check.
const MAX_OFFSET: usize = 2 * BATCH_LEN;
pub(super) const CAPACITY: usize = MAX_OFFSET + 32;

#[derive(Clone, Copy)]
pub(in crate::count) struct ColorRow {
    /// The shifts from the bit of a column to those of its two diagonals within one color.
    pub anti_shift: u32,
    pub diag_shift: u32,
    pub open_cols: u32,
}

impl ColorRow {
    #[inline(always)]
    fn find_safe_cols<S: Simd>(self, [cols, antis, diags]: [S::u32s; 3]) -> S::u32s {
        !(cols | antis >> self.anti_shift | diags >> self.diag_shift) & self.open_cols
    }
}

/// A row to fill, and those of the used columns that pass to a child.
type Step = (ColorRow, u32);

/// The nodes of one depth.
#[derive(bytemuck::Zeroable)]
#[repr(align(64))]
pub(super) struct Frontier {
    words: [[u32; CAPACITY]; 3],
    pub len: usize,
}

/// The deepest frontier that has a whole batch, or else the first that has any node.
#[inline(always)]
pub(super) fn select_depth(frontiers: &[Frontier]) -> Option<usize> {
    let full_depth = frontiers.iter().rposition(|frontier| frontier.len >= BATCH_LEN);
    full_depth.or_else(|| frontiers.iter().position(|frontier| frontier.len > 0))
}

impl Frontier {
    /// Adds a node without queens, unless it has no column to try.
    pub fn push(&mut self, untried_cols: u32, used_cols: u32) {
        for (words, word) in self.words.iter_mut().zip([untried_cols | used_cols << 16, 0, 0]) {
            words[self.len] = word;
        }
        self.len += usize::from(untried_cols != 0);
    }

    /// Removes all nodes, and returns their words.
    #[inline(always)]
    pub fn take_words(&mut self) -> [&[u32]; 3] {
        let len = std::mem::take(&mut self.len);
        self.words.each_ref().map(|words| &words[..len])
    }

    /// Places a queen in the row of `step`.
    #[inline(always)]
    pub fn expand<S: Simd>(&mut self, simd: S, step: Step, next: ColorRow, children: &mut Self) {
        self.run_pass(
            simd,
            step,
            children,
            #[inline(always)]
            |lines: [S::u32s; 3]| {
                let safe_cols = next.find_safe_cols::<S>(lines);
                ([safe_cols | lines[0] << 16, lines[1], lines[2]], safe_cols)
            },
        );
    }

    /// As [`expand`](Self::expand), for children that have only `last_rows` left. Before fewer than
    /// four of those, each *padding row* has the one column 0.
    #[inline(always)]
    pub fn expand_to_roots<S: Simd>(
        &mut self,
        simd: S,
        step: Step,
        last_rows: &[ColorRow],
        roots: &mut Self,
    ) {
        let padding_count = PIPELINE_ROWS - last_rows.len();
        let mut rows = [ColorRow { anti_shift: 0, diag_shift: 0, open_cols: 0 }; PIPELINE_ROWS];
        rows[padding_count..].copy_from_slice(last_rows);
        self.run_pass(
            simd,
            step,
            roots,
            #[inline(always)]
            |lines: [S::u32s; 3]| {
                let mut safe = [lines[0]; PIPELINE_ROWS];
                for index in 0..PIPELINE_ROWS {
                    safe[index] =
                        rows[index].find_safe_cols::<S>(lines) | u32::from(index < padding_count);
                }
                let [first, second, third, fourth] = safe;
                let least = first.min(second).min(third.min(fourth));
                ([first | lines[0] << 16, second | third << 16, fourth], least)
            },
        );
    }

    /// `create_child` receives the occupied lines, and returns a node and zero if that is dead.
    #[inline(always)]
    fn run_pass<S: Simd>(
        &mut self,
        simd: S,
        (row, kept_cols): Step,
        children: &mut Self,
        create_child: impl Fn([S::u32s; 3]) -> ([S::u32s; 3], S::u32s),
    ) {
        let (lanes, zero) = (S::u32s::LEN, S::u32s::splat(simd, 0));
        let (start, end) = (self.len.saturating_sub(BATCH_LEN), self.len);
        self.words[0][end..][..lanes].fill(0);
        let (mut kept_len, mut child_len) = (start, children.len);
        let mut next_node = self.load(simd, start);
        for offset in (start..end).step_by(lanes) {
            // A load ahead of the stores need not wait for their addresses.
            let mut node = std::mem::replace(&mut next_node, self.load(simd, offset + lanes));
            let queen = node[0] & (zero - node[0]);
            let (child, liveness) = create_child([
                (node[0] >> 16 | queen) & kept_cols,
                node[1] | queen << row.anti_shift,
                node[2] | queen << row.diag_shift,
            ]);
            child_len = children.store(simd, child_len, child, liveness.min(queen));
            node[0] ^= queen;
            kept_len = self.store(simd, kept_len, node, node[0] & 0xffff);
        }
        (self.len, children.len) = (kept_len, child_len);
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, offset: usize) -> [S::u32s; 3] {
        let ([first, second, third], start) = (&self.words, offset % MAX_OFFSET);
        let range = start..start + S::u32s::LEN;
        [
            S::u32s::from_slice(simd, &first[range.clone()]),
            S::u32s::from_slice(simd, &second[range.clone()]),
            S::u32s::from_slice(simd, &third[range]),
        ]
    }

    /// Stores the nodes whose `live` is positive at offset `at`, and returns their end.
    #[inline(always)]
    fn store<S: Simd>(&mut self, simd: S, at: usize, node: [S::u32s; 3], live: S::u32s) -> usize {
        let is_live = live.bitcast::<S::i32s>().simd_gt(S::i32s::splat(simd, 0));
        for (word, words) in node.into_iter().zip(&mut self.words) {
            compact(simd, word, is_live).store_slice(&mut words[at % MAX_OFFSET..][..S::u32s::LEN]);
        }
        at + is_live.to_bitmask().count_ones() as usize
    }
}
