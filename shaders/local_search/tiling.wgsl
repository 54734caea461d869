// The layout of the sets of occupied lines, which `src/local_search/tiling.rs` explains. Each
// residue of the line index has consecutive words, and a segment has consecutive residues. The
// including shader's `params` have `n` and the `SetParams`.

// A line's bit in a segment of its set. `mask` is zero if the line is in another segment.
struct LineBit {
    word_index: u32,
    mask: u32,
}

fn get_tile_size() -> u32 {
    return ((params.n - 1u) >> params.residue_bits) + 1u;
}

// The number of 32-bit words that hold the lines of one residue.
fn get_residue_words32(kind: u32) -> u32 {
    let col_words = (get_tile_size() + 63u) / 64u * 2u;
    return select(2u * col_words, col_words, kind == COL);
}

fn locate_line(kind: u32, square: Square, first_residue: u32) -> LineBit {
    let line = split_line_index(kind, params.n, square, params.residue_bits);
    let residue_index = line.x - first_residue;
    let word_index = residue_index * get_residue_words32(kind) + line.y / 32u;
    return LineBit(word_index, u32(residue_index < params.segment_residues) << (line.y % 32u));
}
