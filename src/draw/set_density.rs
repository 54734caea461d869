//! A map of where the queens of many boards stand, with a legend.

use std::io::Write;

use super::Picture;
use super::canvas::Color;
use super::density::{MAX_BINS, blend_colors, render_bins};
use crate::error::{Result, check_range};
use crate::model::{Board, Placement, check_board_size};

/// Bins are merged until they average this many queens, whose noise is then 5%.
const MIN_QUEENS_PER_BIN: u64 = 400;

/// Up to this N, each square is a bin however few queens it has.
const MAX_UNMERGED_N: u32 = 32;

/// From the lowest density to the highest, with ever less lightness.
const PALETTE: [Color; 4] =
    [[0xfb, 0xf6, 0xec], [0x9d, 0xc6, 0xd6], [0x3a, 0x62, 0xa8], [0x0c, 0x12, 0x38]];

/// Sums boards of one size, in constant memory, and draws the density of their queens.
///
/// ```
/// use nqueens::draw::{Picture, SetDensity};
/// use nqueens::{Board, Solver};
///
/// let mut density = SetDensity::new(8)?;
/// for board in Solver::new().list(&Board::empty(8)?)? {
///     density.add_board(&board?)?;
/// }
/// let mut png = Vec::new();
/// density.write(&mut png, Picture::Png, 0)?;
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SetDensity {
    n: u32,
    /// The number of bins along each side.
    bin_count: u32,
    counts: Vec<u64>,
}

impl SetDensity {
    /// Creates an empty map for boards of `n`.
    ///
    /// # Errors
    /// If `n` is 0.
    pub fn new(n: u32) -> Result<Self> {
        check_board_size(n.into())?;
        let bin_count = n.min(MAX_BINS);
        Ok(Self { n, bin_count, counts: vec![0; bin_count.pow(2) as usize] })
    }

    /// Adds the queens of `board`.
    ///
    /// # Errors
    /// If `board` has another size.
    pub fn add_board(&mut self, board: &Board) -> Result<()> {
        check_range("the size of a board in this set", board.n(), self.n..=self.n)?;
        board.queens().for_each(|queen| self.add_queen(queen));
        Ok(())
    }

    /// As [`add_board`](Self::add_board), for any number of queens in a row.
    pub fn add_placement(&mut self, placement: &Placement) -> Result<()> {
        self.add_board(&placement.board)?;
        placement.extra_queens.iter().for_each(|&queen| self.add_queen(queen));
        Ok(())
    }

    fn add_queen(&mut self, (row, col): (u32, u32)) {
        let [row, col] = [row, col]
            .map(|index| u64::from(index) * u64::from(self.bin_count) / u64::from(self.n));
        self.counts[(row * u64::from(self.bin_count) + col) as usize] += 1;
    }

    /// The queens per square of each merged bin, in percent of the mean.
    fn compute_percentages(&self) -> Vec<f64> {
        let (n, bin_count) = (u64::from(self.n), u64::from(self.bin_count));
        let total: u64 = self.counts.iter().sum();
        let side = (total / MIN_QUEENS_PER_BIN).isqrt().max(MAX_UNMERGED_N.into()).min(bin_count);
        let get_width =
            |bin: u64| ((bin + 1) * n).div_ceil(bin_count) - (bin * n).div_ceil(bin_count);
        // The queens and the squares of each merged bin.
        let mut merged = vec![(0, 0); (side * side) as usize];
        for (index, count) in (0..).zip(&self.counts) {
            let (row, col) = (index / bin_count, index % bin_count);
            let bin =
                &mut merged[(row * side / bin_count * side + col * side / bin_count) as usize];
            *bin = (bin.0 + count, bin.1 + get_width(row) * get_width(col));
        }
        let scale = 100.0 * (n * n) as f64 / total.max(1) as f64;
        merged.into_iter().map(|(queens, squares)| scale * queens as f64 / squares as f64).collect()
    }

    /// Writes the map, with row 0 at the top and coordinates from `base`. Its legend gives the
    /// density in percent of the mean.
    pub fn write(&self, output: impl Write, picture: Picture, base: u32) -> Result<()> {
        picture.write_scene(output, || {
            let percentages = self.compute_percentages();
            let min = percentages.iter().copied().fold(100.0, f64::min).floor();
            let max = percentages.iter().copied().fold(min + 1.0, f64::max).ceil();
            let colors = percentages.iter().map(|it| get_color(((it - min) / (max - min)) as f32));
            let mut scene = render_bins(&Vec::from_iter(colors), self.n, base);
            scene.add_legend([min as u64, max as u64], get_color);
            Ok(scene)
        })
    }
}

fn get_color(fraction: f32) -> Color {
    let position = fraction * (PALETTE.len() - 1) as f32;
    let index = (position as usize).min(PALETTE.len() - 2);
    blend_colors([PALETTE[index], PALETTE[index + 1]], position - index as f32)
}
