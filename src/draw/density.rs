//! A map of the number of queens in each part of a large board, with its first attacks in red.

use std::collections::BTreeMap;

use tiny_skia::{ColorU8, Pixmap};

use super::Drawing;
use super::canvas::{Color, trace_circle};
use super::scene::{RED, Scene, Square};
use crate::error::Result;
use crate::geometry::Line;
use crate::model::Board;
use crate::util::bitset::{self, BitSet};

pub(super) const MAX_BINS: u32 = 512;
const MAX_PIXELS: u32 = 1024;

/// More lines of one kind would hide the map.
const MAX_ATTACKS: usize = 40;

const EMPTY: Color = [0xfb, 0xf6, 0xec];
const FORBIDDEN: Color = [0xc8, 0xc8, 0xc8];
const FEWEST: Color = [0x9d, 0xb4, 0xd6];
const MOST: Color = [0x0c, 0x12, 0x38];

pub(super) fn build_scene(drawing: &Drawing) -> Result<Scene> {
    let mut scene = render_bins(&list_colors(drawing), drawing.board.n(), drawing.base);
    let attacks = if drawing.may_have_attacks { find_first_attacks(drawing)? } else { Vec::new() };
    let lines = scene.join_squares(&attacks);
    scene.canvas.fill(lines.iter().flatten().map(|&end| trace_circle(end, 4.0)).collect(), RED);
    scene.canvas.stroke(lines, RED, 1.5);
    Ok(scene)
}

fn find_first_attacks(drawing: &Drawing) -> Result<Vec<[Square; 2]>> {
    let (n, cols) = (drawing.board.n(), drawing.board.cols());
    let shared_rows = drawing.extra_queens.iter().take(MAX_ATTACKS);
    let mut attacks: Vec<_> =
        shared_rows.map(|&(row, col)| [(row, cols[row as usize]), (row, col)]).collect();
    for kind in Line::ALL {
        let mut occupied = BitSet::new(kind.count(n))?;
        let (words, get_line) =
            (&mut *occupied.words, |(row, col): Square| kind.index(n, row, col));
        let is_later_queen = |&queen: &Square| {
            let was_set = bitset::get_bit(words, get_line(queen));
            bitset::set_bit(words, get_line(queen));
            was_set
        };
        let later_queens = drawing.queens().filter(is_later_queen).take(MAX_ATTACKS);
        let mut unpaired: BTreeMap<_, _> =
            later_queens.map(|queen| (get_line(queen), queen)).collect();
        for queen in drawing.queens() {
            if unpaired.is_empty() {
                break;
            }
            attacks.extend(unpaired.remove(&get_line(queen)).map(|later| [queen, later]));
        }
    }
    Ok(attacks)
}

fn list_colors(drawing: &Drawing) -> Vec<Color> {
    let (n, bin_count) = (u64::from(drawing.board.n()), drawing.board.n().min(MAX_BINS));
    let get_bin = |index: u32| (u64::from(index) * u64::from(bin_count) / n) as usize;
    let mut counts = count_queens(drawing.board, bin_count);
    let get_index = |&(row, col): &Square| get_bin(row) * bin_count as usize + get_bin(col);
    drawing.extra_queens.iter().for_each(|queen| counts[get_index(queen)] += 1);
    // The shades span the counts that occur, so that variation shows however many queens a bin has.
    let min_count = counts.iter().copied().filter(|&count| count > 0).min().unwrap_or(0);
    let max_count = counts.iter().copied().max().unwrap_or(0);
    let get_color = |(index, &count): (usize, &u32)| {
        // If all counts are equal, `min` replaces the NaN.
        let fraction =
            (count.saturating_sub(min_count) as f32 / (max_count - min_count) as f32).min(1.0);
        let [row, col] = [index as u64 / u64::from(bin_count), index as u64 % u64::from(bin_count)]
            .map(|bin| (bin * n).div_ceil(bin_count.into()) as u32);
        match count {
            0 if drawing.is_forbidden(row, col) => FORBIDDEN,
            0 => EMPTY,
            _ => blend_colors([FEWEST, MOST], fraction),
        }
    };
    counts.iter().enumerate().map(get_color).collect()
}

pub(super) fn blend_colors([first, second]: [Color; 2], fraction: f32) -> Color {
    let blend = |from: u8, to: u8| f32::from(from) * (1.0 - fraction) + f32::from(to) * fraction;
    [0, 1, 2].map(|channel| blend(first[channel], second[channel]) as u8)
}

/// Paints a board of `n` from the colors of its square bins, row by row.
pub(super) fn render_bins(colors: &[Color], n: u32, base: u32) -> Scene {
    let bin_count = colors.len().isqrt() as u32;
    let (bin_pixels, side) = (MAX_PIXELS / bin_count, MAX_PIXELS / bin_count * bin_count);
    let mut image = Pixmap::new(side, side).expect("the side is at most MAX_PIXELS");
    for (index, pixel) in (0..).zip(image.pixels_mut()) {
        let [red, green, blue] =
            colors[(index / side / bin_pixels * bin_count + index % side / bin_pixels) as usize];
        *pixel = ColorU8::from_rgba(red, green, blue, u8::MAX).premultiply();
    }
    let mut scene = Scene::new(n, side, base);
    scene.canvas.add_image(scene.origin, image);
    scene
}

fn count_queens(board: &Board, bin_count: u32) -> Vec<u32> {
    let n = u64::from(board.n());
    // A column's bin by multiplication, rounded up so that it is exact with one column per bin.
    let scale = (u64::from(bin_count) << 48).div_ceil(n);
    let mut counts = vec![0; (bin_count * bin_count) as usize];
    for (band, counts) in (0..).zip(counts.chunks_mut(bin_count as usize)) {
        let [start, end] =
            [band, band + 1].map(|band: u64| (band * n).div_ceil(bin_count.into()) as usize);
        for &col in board.cols()[start..end].iter().filter(|&&col| col != Board::EMPTY) {
            counts[((u64::from(col) * scale) >> 48).min(u64::from(bin_count) - 1) as usize] += 1;
        }
    }
    counts
}
