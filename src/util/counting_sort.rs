//! A stable counting sort of one block that fits the second-level cache.

/// The first entry of each key, and the end of the last.
pub(crate) type Bounds = [u32; 257];

/// Sorts `values` into `outputs` by `get_key`, each beside the `get_tag` of its index.
#[inline(always)]
pub(crate) fn sort_block<const LEN: usize>(
    values: &[u32],
    get_key: impl Fn(u32) -> u8,
    get_tag: impl Fn(usize) -> u16,
    (output_values, output_tags): (&mut [u32; LEN], &mut [u16; LEN]),
) -> Bounds {
    let keys = &mut [0u8; LEN][..values.len()];
    keys.iter_mut().zip(values).for_each(|(key, &value)| *key = get_key(value));
    // Separate counters for adjacent values, which would otherwise wait for each other's stores.
    let (mut counts, (quads, remainder)) = ([[0u32; 256]; 4], keys.as_chunks::<4>());
    for quad in quads {
        (0..4).for_each(|lane| counts[lane][usize::from(quad[lane])] += 1);
    }
    remainder.iter().for_each(|&key| counts[0][usize::from(key)] += 1);
    let mut bounds = [0; 257];
    for key in 0..256 {
        bounds[key + 1] = bounds[key] + counts.iter().map(|counts| counts[key]).sum::<u32>();
    }
    // Sequential writes bring the output into the cache faster than the scattered ones would.
    output_values[..keys.len()].fill(0);
    output_tags[..keys.len()].fill(0);
    let mut next_entries = bounds;
    for (index, (&key, &value)) in keys.iter().zip(values).enumerate() {
        // The remainder has no effect, but proves the index in range.
        let entry = next_entries[usize::from(key)] as usize % LEN;
        next_entries[usize::from(key)] = entry as u32 + 1;
        (output_values[entry], output_tags[entry]) = (value, get_tag(index));
    }
    bounds
}
