//! A chessboard with its queens, its forbidden squares, and a red line along each attack.

use std::collections::BTreeMap;

use super::glyphs::{Outline, Point};
use super::scene::{Color, INK, RED, Scene};
use super::{Drawing, glyphs};

const LIGHT: Color = [0xf7, 0xec, 0xd8];
const DARK: Color = [0xdc, 0xc1, 0x9c];
const FORBIDDEN: Color = [0x9a, 0x9a, 0x9a];
const ADDED: Color = [0x00, 0x5f, 0xcc];
const MOVED: Color = [0x00, 0x80, 0x48];

type Square = (u32, u32);

pub(super) fn build_scene(drawing: &Drawing) -> Scene {
    let n = drawing.board.n();
    let square_pixels = (1000 / n).clamp(20, 64);
    let mut scene = Scene::new(n, n * square_pixels, drawing.base);
    let size = square_pixels as f32;
    let place = |scene: &Scene, squares: &[Square], outlines: &[Outline]| -> Vec<Outline> {
        let place_outline = |square, outline: &Outline| {
            outline.iter().map(|&point| scene.get_point(square, point)).collect()
        };
        squares
            .iter()
            .flat_map(|&square| outlines.iter().map(move |outline| place_outline(square, outline)))
            .collect()
    };
    let join = |scene: &Scene, pairs: &[[Square; 2]]| -> Vec<Outline> {
        pairs
            .iter()
            .map(|pair| pair.map(|square| scene.get_point(square, (0.5, 0.5))).to_vec())
            .collect()
    };
    let trace_box = |side: f32| -> [Vec<Point>; 1] {
        [vec![(0.0, 0.0), (side, 0.0), (side, side), (0.0, side)]]
    };

    let squares = (0..n).flat_map(|row| (0..n).map(move |col| (row, col)));
    let (forbidden, mut dark): (Vec<_>, Vec<_>) =
        squares.partition(|&(row, col)| drawing.is_forbidden(row, col));
    dark.retain(|(row, col)| (row + col) % 2 == 1);
    scene.fill(place(&scene, &[(0, 0)], &trace_box(n as f32)), LIGHT);
    scene.fill(place(&scene, &dark, &trace_box(1.0)), DARK);
    scene.fill(place(&scene, &forbidden, &trace_box(1.0)), FORBIDDEN);
    let cross = [vec![(0.3, 0.3), (0.7, 0.7)], vec![(0.3, 0.7), (0.7, 0.3)]];
    scene.stroke(place(&scene, &forbidden, &cross), LIGHT, size / 20.0);

    let attacks = find_adjacent_attacks(drawing);
    scene.stroke(join(&scene, &attacks), RED, size / 12.0);
    let queen = glyphs::trace_queen();
    let get_given_col = |row| drawing.given.map(|given| given.col(row));
    let find_move = |(row, col): Square| {
        Some([(row, get_given_col(row)??), (row, col)]).filter(|[old, new]| old != new)
    };
    let moves: Vec<_> = drawing.queens().filter_map(find_move).collect();
    scene.stroke(join(&scene, &moves), MOVED, size / 24.0);
    scene.stroke(
        place(&scene, &Vec::from_iter(moves.iter().map(|pair| pair[0])), &queen[..1]),
        MOVED,
        size / 24.0,
    );

    let mut attacked = attacks.concat();
    attacked.sort_unstable();
    let get_color = |square @ (row, col): Square| match get_given_col(row) {
        _ if attacked.binary_search(&square).is_ok() || drawing.is_forbidden(row, col) => RED,
        Some(None) => ADDED,
        Some(Some(given_col)) if given_col != col => MOVED,
        _ => INK,
    };
    for color in [INK, ADDED, MOVED, RED] {
        let squares: Vec<_> =
            drawing.queens().filter(|&square| get_color(square) == color).collect();
        scene.fill(place(&scene, &squares, &queen), color);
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
