//! A matching of rows to columns that grows by augmenting paths.

use crate::util::bitset::{self, low_bits};

const UNMATCHED: usize = usize::MAX;

pub(crate) struct BipartiteMatching {
    pub col_of: Vec<usize>,
    row_of: Vec<usize>,
    free_cols: Vec<u64>,
    /// The rows that the last failed search reached. They violate Hall's condition.
    pub violator_len: usize,
}

impl BipartiteMatching {
    pub fn new(size: usize) -> Self {
        let free_cols =
            (0..size).step_by(64).map(|first| low_bits((size - first) as u32)).collect();
        let (col_of, row_of) = (vec![UNMATCHED; size], vec![UNMATCHED; size]);
        Self { col_of, row_of, free_cols, violator_len: 0 }
    }

    /// Gives a row a column, and returns the one that it had.
    pub fn assign(&mut self, row: usize, col: usize) -> usize {
        bitset::clear_bit(&mut self.free_cols, col as u64);
        self.row_of[col] = row;
        std::mem::replace(&mut self.col_of[row], col)
    }

    /// Frees a row's column, and returns it.
    pub fn unmatch(&mut self, row: usize) -> usize {
        bitset::set_bit(&mut self.free_cols, self.col_of[row] as u64);
        std::mem::replace(&mut self.col_of[row], UNMATCHED)
    }

    /// Finds `start` a column if it can, by a shortest chain of rows that each pass theirs on.
    /// `iter_words` gives a row's columns, as the indices and the bits of words.
    pub fn augment<I: Iterator<Item = (usize, u64)>>(
        &mut self,
        start: usize,
        iter_words: impl Fn(usize) -> I,
    ) -> bool {
        let mut unvisited = vec![!0; self.free_cols.len()];
        // Each row reached, with the index in this queue of the row that would take its column.
        let mut queue = vec![(start, UNMATCHED)];
        let mut index = 0;
        while let Some(&(row, _)) = queue.get(index) {
            for (word, cols) in iter_words(row) {
                let reached = cols & unvisited[word];
                if let Some(bit) = bitset::iter_ones(reached & self.free_cols[word]).next() {
                    let mut col = 64 * word + bit as usize;
                    while let Some(&(row, parent_index)) = queue.get(index) {
                        (col, index) = (self.assign(row, col), parent_index);
                    }
                    return true;
                }
                unvisited[word] &= !reached;
                let cols = bitset::iter_ones(reached).map(|bit| 64 * word + bit as usize);
                queue.extend(cols.map(|col| (self.row_of[col], index)));
            }
            index += 1;
        }
        self.violator_len = queue.len();
        false
    }
}
