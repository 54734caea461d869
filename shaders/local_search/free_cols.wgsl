// Converts the free columns from residue order to index order, for `pending.wgsl`.
//
// Greedy assignment leaves about one column in a hundred free. So each invocation reads one word of
// the occupied columns, coalesced with its neighbors, and scatters only the bits that are clear.

@group(0) @binding(1) var<storage, read_write> occupied_cols: array<u32>;
@group(0) @binding(2) var<storage, read_write> free_cols: array<atomic<u32>>;

fn kernel_mark_free_cols(word: u32) {
    let residue_index = word / get_residue_words32(COL);
    if residue_index < params.segment_residues {
        let first_index = word % get_residue_words32(COL) * 32u;
        for (var free = ~occupied_cols[word]; free != 0u; free &= free - 1u) {
            let col = ((first_index + firstTrailingBit(free)) << params.residue_bits) | (params.first_residue + residue_index);
            let offset = col - params.first_col;
            if offset < params.col_count {
                atomicOr(&free_cols[offset / 32u], 1u << (offset % 32u));
            }
        }
    }
}
