//! The outlines of a queen and of the digits, so that a picture needs no font.

pub(super) type Point = (f32, f32);
/// Points joined by straight lines.
pub(super) type Outline = Vec<Point>;

/// The left half of a queen in a unit square, from the foot up to the middle point of the crown.
const HALF_QUEEN: [Point; 9] = [
    (0.20, 0.88),
    (0.20, 0.80),
    (0.27, 0.76),
    (0.26, 0.66),
    (0.12, 0.32),
    (0.31, 0.52),
    (0.30, 0.22),
    (0.43, 0.49),
    (0.50, 0.17),
];

/// The indices of the points of the crown, which each carry a pearl.
const CROWN_TIPS: [usize; 3] = [4, 6, 8];

/// Each digit is one stroke. A point is two digits: x from 0 to 4, and y from 0 to 8.
const DIGIT_STROKES: [&[u8]; 10] = [
    &[10, 30, 41, 47, 38, 18, 7, 1, 10],
    &[11, 30, 38],
    &[1, 10, 30, 41, 43, 8, 48],
    &[1, 10, 30, 41, 43, 24, 45, 47, 38, 18, 7],
    &[38, 30, 6, 46],
    &[40, 0, 4, 33, 44, 47, 38, 18, 7],
    &[30, 10, 2, 7, 18, 38, 47, 44, 33, 4],
    &[0, 40, 18],
    &[14, 3, 1, 10, 30, 41, 43, 34, 14, 5, 7, 18, 38, 47, 45, 34],
    &[18, 38, 46, 41, 30, 10, 1, 4, 15, 44],
];

const PERCENT_STROKES: [&[u8]; 3] = [&[0, 20, 23, 3, 0], &[60, 8], &[45, 65, 68, 48, 45]];

/// The distance between digits, relative to their height.
const DIGIT_ADVANCE: f32 = 0.72;

/// The width of `number`, relative to its height.
pub(super) fn measure_number(number: u64) -> f32 {
    number.checked_ilog10().unwrap_or(0) as f32 * DIGIT_ADVANCE + 0.5
}

pub(super) fn measure_percentage(number: u64) -> f32 {
    measure_number(number) + 1.0
}

fn trace_stroke(stroke: &[u8], (left, top): Point, height: f32) -> Outline {
    let scale = |units: u8| f32::from(units) * height / 8.0;
    stroke.iter().map(|point| (left + scale(point / 10), top + scale(point % 10))).collect()
}

pub(super) fn trace_number(number: u64, (left, top): Point, height: f32) -> Vec<Outline> {
    let trace_digit = |(index, digit): (usize, u8)| {
        let left = left + index as f32 * DIGIT_ADVANCE * height;
        trace_stroke(DIGIT_STROKES[usize::from(digit - b'0')], (left, top), height)
    };
    number.to_string().bytes().enumerate().map(trace_digit).collect()
}

pub(super) fn trace_percentage(number: u64, (left, top): Point, height: f32) -> Vec<Outline> {
    let sign_left = left + (measure_number(number) + 0.25) * height;
    let sign = PERCENT_STROKES.map(|stroke| trace_stroke(stroke, (sign_left, top), height));
    trace_number(number, (left, top), height).into_iter().chain(sign).collect()
}

/// The closed outlines of a queen in a unit square: its body, and then its pearls.
pub(super) fn trace_queen() -> Vec<Outline> {
    let mirror = |(x, y): Point| (1.0 - x, y);
    let right_half = HALF_QUEEN.into_iter().rev().skip(1).map(mirror);
    let body = HALF_QUEEN.into_iter().chain(right_half).chain([HALF_QUEEN[0]]).collect();
    let trace_pearl = |(x, y): Point| {
        let angles = (0..8).map(|step| step as f32 * -std::f32::consts::TAU / 8.0);
        angles.map(|angle| (x + 0.055 * libm::cosf(angle), y - 0.055 * libm::sinf(angle))).collect()
    };
    let tips =
        CROWN_TIPS.iter().flat_map(|&tip| [HALF_QUEEN[tip], mirror(HALF_QUEEN[tip])]).take(5);
    [body].into_iter().chain(tips.map(trace_pearl)).collect()
}
