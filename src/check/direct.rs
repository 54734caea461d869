//! Finds the occupied lines in one pass for each kind. That is the fastest way if they fit the
//! cache, or if the board consists of stair steps, whose lines are set a word at a time.

use std::sync::LazyLock;

use fearless_simd::dispatch;

use crate::error::Result;
use crate::geometry::Line;
use crate::memory::prefetch;
use crate::runtime::Context;
use crate::util::bitset::BitSet;

const CHUNK_ROWS: usize = 1024;

/// The line of the square in column 0 of `row`. Each further column has the next line.
#[inline(always)]
pub(super) fn get_first_line(kind: Line, n: u32, row: u32) -> u64 {
    match kind {
        Line::Diag => u64::from(n - 1 - row),
        Line::Anti => u64::from(row),
        Line::Col => 0,
    }
}

pub(super) fn create_line_set(kind: Line, n: u32) -> Result<BitSet> {
    BitSet::new(u64::from(n) * if kind == Line::Col { 1 } else { 2 })
}

/// The occupied lines in the order of [`Line::ALL`], or `None` if a partition would be faster. A
/// column that is off the board occupies no line.
pub(super) fn find_lines(context: &Context, cols: &[u32]) -> Result<Option<[BitSet; 3]>> {
    let n = cols.len() as u32;
    let blocks = context.parallel_map(cols.chunks(CHUNK_ROWS << 8), |block| {
        let chunks = block.chunks(CHUNK_ROWS);
        Vec::from_iter(chunks.map(|chunk| dispatch!(context.simd, _simd => is_stair(chunk, n))))
    })?;
    let stair_flags = blocks.concat();
    // The cache of a Zen 3 core complex holds the lines of 2^25 rows. Only four threads work here.
    let max_scattered_n = if context.thread_count > 4 { 1 << 22 } else { 1 << 25 };
    let scattered_count = stair_flags.iter().filter(|&&is_stair| !is_stair).count();
    if n > max_scattered_n && scattered_count > stair_flags.len() / 16 {
        return Ok(None);
    }
    let (end, middle) = (stair_flags.len(), stair_flags.len() / 2);
    let tasks = [(Line::Diag, 0..end), (Line::Col, 0..middle), (Line::Anti, 0..end)];
    let tasks = tasks.into_iter().chain([(Line::Col, middle..end)]);
    let mut sets = context.try_parallel_map(tasks, |(kind, indices)| {
        let mut lines = create_line_set(kind, n)?;
        for index in indices {
            let first_row = index * CHUNK_ROWS;
            let chunk = &cols[first_row..cols.len().min(first_row + CHUNK_ROWS)];
            let (first_line, words) =
                (get_first_line(kind, n, first_row as u32), &mut *lines.words);
            dispatch!(context.simd, _simd => match stair_flags[index] {
                true => set_pattern(&STAIR_PATTERNS[kind as usize], first_line + u64::from(chunk[0]), words),
                false => set_lines(kind, n, first_line, chunk, bytemuck::cast_slice_mut(words)),
            });
            if index % 4096 == 0 {
                context.check_interrupt()?;
            }
        }
        Ok(lines)
    })?;
    let [diags, mut cols, antis, bottom_cols] =
        [0, 1, 2, 3].map(|it| std::mem::take(&mut sets[it]));
    context.report_progress(n.into(), n.into())?;
    cols.union_with(context, &bottom_cols).map(|()| Some([diags, antis, cols]))
}

/// Whether `cols` is a whole chunk on the board, whose column increases by two in each row.
#[inline(always)]
fn is_stair(cols: &[u32], n: u32) -> bool {
    let last_col = u64::from(cols[0]) + 2 * (CHUNK_ROWS as u64 - 1);
    let errors = cols.iter().zip(&cols[1..]).map(|(col, next)| next.wrapping_sub(*col) ^ 2);
    cols.get(CHUNK_ROWS - 1).is_some_and(|&col| col < n && u64::from(col) == last_col)
        && errors.fold(0, |all, error| all | error) == 0
}

/// For each kind of line, the lines of a stair from its first, between two words of zeros.
static STAIR_PATTERNS: LazyLock<[Vec<u64>; 3]> = LazyLock::new(|| {
    Line::ALL.map(|kind| {
        let spacing = (2 + get_first_line(kind, 2, 1) - get_first_line(kind, 2, 0)) as usize;
        let mut words = vec![0; spacing * CHUNK_ROWS / 64 + 2];
        for line in (0..CHUNK_ROWS).map(|row| 64 + row * spacing) {
            words[line / 64] |= 1 << (line % 64);
        }
        words
    })
});

#[inline(always)]
fn set_pattern(pattern: &[u64], first_line: u64, words: &mut [u64]) {
    let shift = first_line % 64;
    let targets = &mut words[(first_line / 64) as usize..];
    for ((word, previous), current) in targets.iter_mut().zip(pattern).zip(&pattern[1..]) {
        *word |= current << shift | previous >> 1 >> (63 - shift);
    }
}

#[inline(always)]
fn set_lines(kind: Line, n: u32, first_line: u64, cols: &[u32], words: &mut [u32]) {
    let slope = get_first_line(kind, 2, 1).wrapping_sub(get_first_line(kind, 2, 0)) as u32;
    // The offset is relative to a word below the chunk's lines, so that it fits 32 bits.
    let first_word = first_line.saturating_sub(CHUNK_ROWS as u64) / 32;
    let (words, mut offset) =
        (&mut words[first_word as usize..], (first_line - 32 * first_word) as u32);
    let mut set_line = |col: u32| {
        if col < n {
            let line = col as usize + offset as usize;
            words[line / 32] |= 1 << (line % 32);
        }
        offset = offset.wrapping_add(slope);
    };
    let (groups, remainder) = cols.as_chunks::<16>();
    for group in groups {
        prefetch(group, 256);
        group.iter().copied().for_each(&mut set_line);
    }
    remainder.iter().copied().for_each(set_line);
}
