//! A chessboard with its queens, its forbidden squares, and a red line along each attack.

use std::collections::BTreeMap;

use super::Drawing;
use super::canvas::{Color, Outline, Point, trace_circle, trace_rectangle};
use super::scene::{RED, Scene, Square};

const LIGHT: Color = [0xf7, 0xec, 0xd8];
const DARK: Color = [0xdc, 0xc1, 0x9c];
const FORBIDDEN: Color = [0x9a, 0x9a, 0x9a];
const INK: Color = [0x1f, 0x23, 0x33];
const ADDED: Color = [0x00, 0x5f, 0xcc];
const MOVED: Color = [0x00, 0x80, 0x48];

/// The left half of a queen in hundredths of a square, from the foot up to the middle of the crown.
const HALF_QUEEN: [[u8; 2]; 9] =
    [[20, 88], [20, 80], [27, 76], [26, 66], [12, 32], [31, 52], [30, 22], [43, 49], [50, 17]];

/// The indices in the whole outline of the points of the crown, which each carry a pearl.
const CROWN_TIPS: [usize; 5] = [4, 6, 8, 10, 12];

/// The closed outlines of a queen in a unit square: its body, and then its pearls.
fn trace_queen() -> Vec<Outline> {
    let left = HALF_QUEEN.map(|point| point.map(|it| f64::from(it) / 100.0));
    let right = left.into_iter().rev().skip(1).map(|[x, y]| [1.0 - x, y]);
    let body: Vec<Point> = left.into_iter().chain(right).chain([left[0]]).collect();
    let pearls = CROWN_TIPS.map(|tip| trace_circle(body[tip], 0.055));
    [body].into_iter().chain(pearls).collect()
}

pub(super) fn build_scene(drawing: &Drawing) -> Scene {
    let (n, queen) = (drawing.board.n(), trace_queen());
    let square_pixels = (1000 / n).clamp(20, 64);
    let (mut scene, size) =
        (Scene::new(n, n * square_pixels, drawing.base), f64::from(square_pixels));
    let (forbidden, mut dark): (Vec<_>, Vec<_>) =
        itertools::iproduct!(0..n, 0..n).partition(|&(row, col)| drawing.is_forbidden(row, col));
    dark.retain(|(row, col)| (row + col) % 2 == 1);
    let layers = [(&[(0, 0)][..], n, LIGHT), (&dark, 1, DARK), (&forbidden, 1, FORBIDDEN)];
    for (squares, side, color) in layers {
        let outline = trace_rectangle([0.0; 2], [side.into(); 2]);
        scene.canvas.fill(scene.place_outlines(squares, &[outline]), color);
    }
    let cross = [vec![[0.3, 0.3], [0.7, 0.7]], vec![[0.3, 0.7], [0.7, 0.3]]];
    scene.canvas.stroke(scene.place_outlines(&forbidden, &cross), LIGHT, size / 20.0);

    let attacks = find_adjacent_attacks(drawing);
    scene.canvas.stroke(scene.join_squares(&attacks), RED, size / 12.0);
    let get_given_col = |row| drawing.given.map(|given| given.col(row));
    let moves = drawing.queens().filter_map(|new| Some([(new.0, get_given_col(new.0)??), new]));
    let moves = Vec::from_iter(moves.filter(|[old, new]| old != new));
    let old_squares = Vec::from_iter(moves.iter().map(|pair| pair[0]));
    scene.canvas.stroke(scene.join_squares(&moves), MOVED, size / 24.0);
    scene.canvas.stroke(scene.place_outlines(&old_squares, &queen[..1]), MOVED, size / 24.0);

    let mut attacked = attacks.concat();
    attacked.sort_unstable();
    let get_color = |square @ (row, col): Square| match get_given_col(row) {
        _ if attacked.binary_search(&square).is_ok() || drawing.is_forbidden(row, col) => RED,
        Some(None) => ADDED,
        Some(Some(given_col)) if given_col != col => MOVED,
        _ => INK,
    };
    for color in [INK, ADDED, MOVED, RED] {
        let squares = Vec::from_iter(drawing.queens().filter(|&it| get_color(it) == color));
        scene.canvas.fill(scene.place_outlines(&squares, &queen), color);
    }
    scene
}

/// The pairs of queens that are adjacent on a row, a column or a diagonal.
fn find_adjacent_attacks(drawing: &Drawing) -> Vec<[Square; 2]> {
    let mut queens: Vec<_> = drawing.queens().collect();
    queens.sort_unstable();
    let (mut last_queens, mut attacks) = (BTreeMap::new(), Vec::new());
    for queen @ (row, col) in queens {
        for line in [row, col, row + col, row.wrapping_sub(col)].into_iter().enumerate() {
            attacks.extend(last_queens.insert(line, queen).map(|previous| [previous, queen]));
        }
    }
    attacks
}
