//! Permutations that consist of a few arithmetic progressions with a step of two columns.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct StridedPermutation {
    /// Each segment assigns every second column of its range to consecutive rows.
    segments: Vec<Range<u64>>,
}

impl StridedPermutation {
    pub fn new(segments: impl Into<Vec<Range<u64>>>) -> Self {
        Self { segments: segments.into() }
    }

    /// The rows of each segment, and its first column.
    fn iter_segments(&self) -> impl Iterator<Item = (Range<u64>, u64)> {
        self.segments.iter().scan(0, |next_row, cols| {
            let first_row = *next_row;
            *next_row += cols.end.saturating_sub(cols.start).div_ceil(2);
            Some((first_row..*next_row, cols.start))
        })
    }

    pub fn col(&self, row: u64) -> Option<u64> {
        let (rows, first_col) = self.iter_segments().find(|(rows, _)| rows.contains(&row))?;
        Some(first_col + 2 * (row - rows.start))
    }

    /// Writes the columns of the rows from `first_row` on to `output`.
    pub fn fill(&self, first_row: u32, output: &mut [u32]) {
        let (first_row, end_row) = (first_row.into(), u64::from(first_row) + output.len() as u64);
        for (rows, first_col) in self.iter_segments() {
            let [start, end] = [rows.start, rows.end].map(|row| row.clamp(first_row, end_row));
            let mut next_col = (first_col + 2 * start.saturating_sub(rows.start)) as u32;
            for col in &mut output[(start - first_row) as usize..(end - first_row) as usize] {
                *col = next_col;
                next_col = next_col.wrapping_add(2);
            }
        }
    }
}
