//! A small board for the terminal.

use std::io::IsTerminal;

use nqueens::draw::Drawing;

/// Two characters a square fit 80 columns.
pub const MAX_N: u32 = 40;

/// The lines of a board, if it is small. They are plain, and can be read back, unless standard
/// output is a terminal that takes color.
pub fn render_board(drawing: &Drawing) -> Vec<String> {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|value| value == "dumb")
        || !std::io::stdout().is_terminal();
    let n = Some(drawing.board().n()).filter(|&n| n <= MAX_N).unwrap_or(0);
    let render_square = |row: u32, col: u32| {
        let [plain, glyph] = match (drawing.has_queen(row, col), drawing.is_forbidden(row, col)) {
            (true, _) => ['Q', '♛'],
            (_, true) => ['#', '×'],
            _ => ['.', ' '],
        };
        let shade = if (row + col).is_multiple_of(2) { 223 } else { 137 };
        let colored = format!("\x1b[38;5;16;48;5;{shade}m{glyph} \x1b[0m");
        if is_plain { format!(" {plain}") } else { colored }
    };
    (0..n).map(|row| (0..n).map(|col| render_square(row, col)).collect()).collect()
}
