//! Converts a set of lines between index order and residue order.
//!
//! Sweeps and ejection have locality in index order. Greedy assignment needs residue order, where
//! the lines of a tile are consecutive. Each conversion transposes blocks of 64 by 64 bits.

use fearless_simd::dispatch;

use crate::error::Result;
use crate::geometry::Line;
use crate::local_search::tiling::Tiling;
use crate::runtime::Context;
use crate::util::bitset::{self, BitSet};

pub fn to_residue_order(context: &Context, n: u32, kind: Line, set: &BitSet) -> Result<BitSet> {
    let tiling = Tiling::new(n);
    let residue_words = tiling.get_residue_words64(kind) as usize;
    let word_count = tiling.modulus() as usize * residue_words;
    let mut output = BitSet::new(64 * word_count as u64)?;
    let (lines, line_count) = (&*set.words, 64 * (set.words.len() as u64 - 1));
    // Eight groups of 64 residues read whole cache lines.
    let tasks = output.words[..word_count].chunks_mut(8 * 64 * residue_words).zip(0u64..);
    context.parallel_map(tasks, |(groups, task)| {
        dispatch!(context.simd, _simd => for word_index in 0..residue_words {
            for (group, group_index) in groups.chunks_mut(64 * residue_words).zip(8 * task..) {
                let mut block = [0; 64];
                for (index, word) in (64 * word_index as u64..).zip(&mut block) {
                    let first_line = (index << tiling.residue_bits) + 64 * group_index;
                    *word = if first_line < line_count { bitset::load_unaligned(lines, first_line) } else { 0 };
                }
                bitset::transpose(&mut block);
                for (residue, word) in group.chunks_mut(residue_words).zip(block) {
                    residue[word_index] = word;
                }
            }
        });
    })?;
    Ok(output)
}

pub fn to_index_order(context: &Context, n: u32, kind: Line, set: &BitSet) -> Result<BitSet> {
    let tiling = Tiling::new(n);
    let (modulus, residue_words) =
        (tiling.modulus() as usize, tiling.get_residue_words64(kind) as usize);
    let residues = &set.words[..modulus * residue_words];
    let mut output = BitSet::new(kind.count(n))?;
    // Word `i` of all residues becomes `modulus` consecutive words.
    let tasks = output.words[..kind.count(n).div_ceil(64) as usize].chunks_mut(modulus).enumerate();
    context.parallel_map(tasks, |(word_index, output)| {
        dispatch!(context.simd, _simd => for (group_index, group) in residues.chunks(64 * residue_words).enumerate() {
            let mut block = [0; 64];
            for (residue, word) in group.chunks(residue_words).zip(&mut block) {
                *word = residue[word_index];
            }
            bitset::transpose(&mut block);
            for (index, word) in block.into_iter().enumerate() {
                let first_line = index * modulus + 64 * group_index;
                if let Some(target) = output.get_mut(first_line / 64) {
                    *target |= word << (first_line % 64);
                }
            }
        });
    })?;
    Ok(output)
}
