//! Pictures, judged by their pixels.

use crate::common::*;
use nqueens::draw::{Drawing, Picture, SetDensity, draw};
use nqueens::{Board, Start};
use tiny_skia::Pixmap;

fn render(board: &Board, picture: Picture) -> Vec<u8> {
    let mut bytes = Vec::new();
    draw(&mut bytes, board, picture).unwrap();
    bytes
}

/// The color of each square's center, on a chessboard with squares of 64 pixels.
fn sample_colors(png: &[u8], n: u32) -> impl Fn(u32, u32) -> [u8; 3] + use<> {
    let image = Pixmap::decode_png(png).unwrap();
    let [left, top] = [image.width(), image.height()].map(|side| side - 8 - 64 * n);
    move |row, col| {
        let pixel = image.pixel(left + 64 * col + 32, top + 64 * row + 32).unwrap();
        [pixel.red(), pixel.green(), pixel.blue()]
    }
}

fn is_dominant(color: [u8; 3], channel: usize) -> bool {
    (0..3).all(|other| other == channel || color[other].saturating_add(50) < color[channel])
}

#[test]
fn chessboard_shows_queens_and_attacks() {
    let get_color = sample_colors(&render(&board(&[0, E, 2, E, 1]), Picture::Png), 5);
    let is_red = |row, col| is_dominant(get_color(row, col), 0);
    assert!(is_red(0, 0) && is_red(1, 1) && is_red(2, 2) && !is_red(3, 3));
    assert!(get_color(4, 1)[0] < 60 && get_color(4, 2)[0] > 160);
}

#[test]
fn given_added_and_moved_queens_differ() {
    let (solution, given, mut png) = (board(&[1, 3, 0, 2]), board(&[1, E, 1, 2]), Vec::new());
    Drawing::from_solution(&solution).given(&given).write(&mut png, Picture::Png).unwrap();
    let get_color = sample_colors(&png, 4);
    assert!(
        get_color(0, 1) < [60; 3]
            && is_dominant(get_color(1, 3), 2)
            && is_dominant(get_color(2, 0), 1)
    );
}

#[test]
fn density_map_shows_attacks() {
    let has_red = |board: &Board| {
        let image = Pixmap::decode_png(&render(board, Picture::Png)).unwrap();
        image
            .pixels()
            .iter()
            .any(|pixel| is_dominant([pixel.red(), pixel.green(), pixel.blue()], 0))
    };
    assert!(has_red(&build_two_queens(5000, [[10, 20], [3010, 3020]])));
    assert!(!has_red(&build_two_queens(5000, [[10, 20], [3010, 3021]])));
}

#[test]
fn density_map_distinguishes_strided_and_random_boards() {
    let get_dark_fraction = |start| {
        let image = Pixmap::decode_png(&render(
            &cpu().solve(2_000_000, start).unwrap().board,
            Picture::Png,
        ))
        .unwrap();
        let map = tiny_skia::IntRect::from_xywh(
            image.width() as i32 - 1032,
            image.height() as i32 - 1032,
            1024,
            1024,
        );
        let map = image.clone_rect(map.unwrap()).unwrap();
        map.pixels().iter().filter(|pixel| pixel.red() < 200).count() as f64
            / map.pixels().len() as f64
    };
    assert!((0.002..0.01).contains(&get_dark_fraction(Start::Explicit)));
    assert!(get_dark_fraction(Start::Random) > 0.99);
}

#[test]
fn every_size_makes_a_small_svg() {
    for n in [1, 100, 101, 513] {
        for board in [Board::empty(n).unwrap(), build_random_board(n, n, 0.0, 0)] {
            let svg = String::from_utf8(render(&board, Picture::Svg)).unwrap();
            assert!(svg.starts_with("<svg") && svg.ends_with("</svg>") && svg.len() < 1 << 20);
            assert_eq!(svg.contains("<image"), n > 100);
        }
    }
}

/// The shade of the center of each of `side` by `side` bins, from 0 for black.
fn list_set_shades(boards: &[Board], side: u32) -> Vec<u8> {
    let (mut density, mut png) = (SetDensity::new(boards[0].n()).unwrap(), Vec::new());
    boards.iter().for_each(|board| density.add_board(board).unwrap());
    assert!(density.add_board(&board(&[0])).is_err());
    density.write(&mut png, Picture::Png, 0).unwrap();
    let (image, bin_pixels) = (Pixmap::decode_png(&png).unwrap(), 1024 / side);
    let origin = [26, image.width() - 8 - side * bin_pixels];
    let get_shade = |index: u32| {
        let [row, col] = [index / side, index % side].map(|bin| bin * bin_pixels + bin_pixels / 2);
        image.pixel(origin[1] + col, origin[0] + row).unwrap().red()
    };
    (0..side * side).map(get_shade).collect()
}

#[test]
fn set_density_is_darker_where_more_boards_have_a_queen() {
    let shades = list_set_shades(&[board(&[0, 1, 2]), board(&[0, 2, 2]), board(&[0, 2, E])], 3);
    // These squares have 3, 2, 2, 1 and 0 queens.
    let [three, two, other_two, one, none] = [0, 5, 8, 4, 3].map(|index| shades[index]);
    assert!(three < two && two == other_two && two < one && one < none, "{shades:?}");
}

/// Every square has one queen in all, and the bins have unequal sizes.
#[test]
fn uniform_set_has_one_shade() {
    let rotate =
        |shift: u32| Board::new((0..777).map(|row| (row + shift) % 777).collect()).unwrap();
    let shades = list_set_shades(&Vec::from_iter((0..777).map(rotate)), 38);
    assert!(shades.iter().all(|&shade| shade == shades[0]));
}
