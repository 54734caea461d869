//! Grids. A row keeps only its squares that are not plainly empty, since a grid is quadratic in N.

use super::*;

/// The limit of the squares in a grid that are not plainly empty.
const MAX_SYMBOLS: usize = 1 << 22;

/// The first three also frame a row.
const BORDERS: [char; 6] = ['|', '│', '║', ',', ';', '\t'];

#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    Empty(char),
    Queen,
    /// `X` or `*`: a queen, unless the grid has a `Q`.
    Cross,
    /// A queen, a label or a fault. A 0 is empty, unless it starts its row.
    Number(u32),
    Blocked,
    Unknown(char),
}
use Symbol::{Blocked, Cross, Empty, Number, Queen, Unknown};

fn get_number(&(_, symbol): &(u32, Symbol)) -> Option<u32> {
    if let Number(number) = symbol { Some(number) } else { None }
}

/// Whether `line` could be a row or a header, so that its record must wait for the next line.
pub fn may_be_row(line: &Line, is_in_grid: bool, settings: &Settings) -> bool {
    let Cells { values, marks } = match line.nodes.last() {
        Some(Node::Cells(cells)) if get_extent(&cells.values) > 2 => cells,
        Some(Node::Arrays(Matrix { cells, .. })) if get_extent(&cells.values) > 2 => cells,
        _ => &line.cells,
    };
    let is_eager = settings.reader.is_line_by_line && !is_in_grid;
    let is_other = |node: &Node| matches!(node, Node::FenFields | Node::Key(_, true));
    match &values[..] {
        _ if !settings.allows_grids() || marks.contains(Marks::NULL) => false,
        _ if line.nodes.iter().any(is_other) => false,
        [] => true,
        [EMPTY] => is_in_grid && marks.contains(Marks::DOT),
        [EMPTY, EMPTY] => marks.contains(Marks::DOT),
        [_] => values[0] == 1 && (is_in_grid || marks.contains(Marks::GAP)),
        [_, _] => marks.contains(Marks::INNER_GAP),
        _ if is_index(values) => !is_eager,
        _ if is_eager && values.contains(&EMPTY) => false,
        _ => !is_plain_list(values),
    }
}

/// Whether `values` are too varied for a grid's row with its label, and are no header.
pub fn is_plain_list(values: &[u32]) -> bool {
    let mut filled = values.iter().skip(1).filter(|&&value| value != 0 && value != EMPTY);
    filled.clone().nth(1).is_some() && filled.any(|&value| value > 1) && !is_index(values)
}

#[derive(Default)]
pub struct GridRow {
    line: u64,
    width: u32,
    /// The column and symbol of each square that is not empty.
    symbols: Vec<(u32, Symbol)>,
    /// The symbols of its empty squares, each once.
    fillers: Vec<char>,
    /// Whether it could be a horizontal rule.
    pub is_rule: bool,
    /// The number of runs of squares between wide gaps and borders.
    run_count: u32,
}

impl GridRow {
    /// Returns `None` unless `text` has the form of a row of squares, with at most one bad symbol.
    pub fn parse(text: &str, line: u64, settings: &Settings) -> Option<Self> {
        let is_rule = |symbol| "-_=#*+:|,; \t".contains(symbol) || matches!(symbol, '─'..='╿');
        let mut row = Self { line, is_rule: text.chars().all(is_rule), ..Self::default() };
        let text = Some(text).filter(|text| !text.trim().is_empty())?;
        // A prompt, color codes, brackets and quotes are no squares.
        let mut parts = text.rsplit([':', '>']).next()?.split('\x1b');
        let mut text = parts.next()?.to_owned();
        text.extend(parts.filter_map(|part| Some(part.split_once('m')?.1)));
        let letters = text.bytes().filter(u8::is_ascii_alphabetic);
        let mut letters = letters.filter(|letter| !b"QqXxTRUEFALStruefals".contains(letter));
        let is_array = text.matches('[').count() > 1 || text.contains("\",") && text.contains("Q.");
        if letters.nth(1).is_some() || text.contains('}') || is_array && text.contains(']') {
            return None;
        }
        let text = text.replace(['[', ']', '"', '\'', '`', '\u{fe0f}'], "");
        // Beside explicit empty squares, an outer blank field is only layout.
        let has_fillers = text.contains(['.', '_', '*']) || text.matches('0').count() > 1;
        let text = text.trim_matches(|edge| edge == ' ' || has_fillers && BORDERS.contains(&edge));
        let text = text.strip_prefix(&BORDERS[..3]).unwrap_or(text);
        for field in text.strip_suffix(&BORDERS[..3]).unwrap_or(text).split(BORDERS) {
            for run in field.trim().split("  ") {
                let start = row.width;
                run.split_whitespace().for_each(|word| row.push_word(word, word == text, settings));
                row.run_count += u32::from(row.width >= start + MIN_RUN_LEN as u32);
            }
            field.trim().is_empty().then(|| row.push(Empty(' ')));
        }
        let symbols = row.symbols.iter().map(|entry| entry.1);
        let bad_count = symbols.clone().filter(|symbol| matches!(symbol, Unknown(_))).count();
        let number_count = symbols.filter(|symbol| matches!(symbol, Number(2..))).count();
        let has_form = match row.width as usize {
            ..MIN_RUN_LEN => !text.is_empty() && text.chars().all(|symbol| "Q. ".contains(symbol)),
            width => bad_count < 2 && bad_count + number_count <= (width / 2).min(3),
        };
        (row.is_rule || has_form && !text.starts_with("Q1") || row.is_header()).then_some(row)
    }

    /// A word is one number, unless it `is_whole_row`, as `0100` is.
    fn push_word(&mut self, word: &str, is_whole_row: bool, settings: &Settings) {
        let is_cell = !is_whole_row && word.starts_with(char::is_alphanumeric);
        if word == "." && settings.reader.blocked_symbol != Some('.') {
            return self.push(Empty('.'));
        } else if let Some((number, _)) = is_cell.then(|| parse_cell(word)).flatten() {
            return self.push(Number(number));
        } else if let Some(digit) = word.chars().find(|digit| ('2'..='9').contains(digit)) {
            return self.push(Unknown(digit));
        }
        for character in word.chars() {
            self.push(match character {
                _ if Some(character) == settings.reader.blocked_symbol => Blocked,
                'Q' | 'q' | '♛' | '♕' | '👑' => Queen,
                'X' | 'x' | '*' => Cross,
                '0'..='9' => Number(character as u32 - '0' as u32),
                '.' | '_' | '-' | '#' => Empty(character),
                '\0'..='~' | '♔'..='♟' => Unknown(character),
                _ if character.is_alphanumeric() => Unknown(character),
                _ => Empty(character),
            });
        }
    }

    fn push(&mut self, symbol: Symbol) {
        match symbol {
            Empty(filler) if !self.fillers.contains(&filler) => self.fillers.push(filler),
            Empty(_) => {}
            Number(0) if self.width > 0 => {}
            _ => self.symbols.push((self.width, symbol)),
        }
        self.width += 1;
    }

    /// Whether it numbers the columns, perhaps after a blank corner.
    fn is_header(&self) -> bool {
        let numbers = Option::<Vec<_>>::from_iter(self.symbols.iter().map(get_number));
        let min_len = self.width.saturating_sub(2).max(2) as usize;
        numbers.is_some_and(|all| all.len() >= min_len && is_index(&all) && all.contains(&2))
    }
}

/// Reads the lines and texts of rows. Returns `None` unless most have the form of one.
pub fn parse_grid(texts: &[(u64, String)], settings: &Settings) -> Result<Option<Draft>> {
    let mut grid = Grid::default();
    let mut rows = texts.iter().filter_map(|(line, text)| GridRow::parse(text, *line, settings));
    rows.try_for_each(|row| grid.push(row))?;
    let (len, cause) = (grid.rows.len(), "a row of this grid has no squares");
    let draft = (2 * len > texts.len()).then(|| grid.finish(settings)).flatten();
    Ok(draft.map(|grid| if len < texts.len() { Draft::malformed(texts[0].0, cause) } else { grid }))
}

/// Consecutive lines that each have the form of a row.
#[derive(Default)]
pub struct Grid {
    pub rows: Vec<GridRow>,
    symbol_count: usize,
}

impl Grid {
    pub fn push(&mut self, row: GridRow) -> Result<()> {
        self.symbol_count += row.symbols.len();
        if row.width > MAX_GRID_N + 2 || self.symbol_count > MAX_SYMBOLS {
            let cause = format!("a grid has at most {MAX_GRID_N} columns and {MAX_SYMBOLS} queens");
            return Err(unreadable(row.line, cause));
        }
        if row.is_header() { Ok(()) } else { memory::push(&mut self.rows, row) }
    }

    /// Returns `None` if the rows are no grid, but rules, an ellipsis or lists of columns.
    pub fn finish(mut self, settings: &Settings) -> Option<Draft> {
        let is_only_rules = self.rows.iter().all(|row| row.is_rule);
        self.remove_labels_and_rules();
        let (rows, options) = (&self.rows, settings.reader.options);
        let (line, n, len) = (rows.first()?.line, rows[0].width, rows.len());
        let symbols = rows.iter().flat_map(|row| &row.symbols);
        let has_queen = symbols.clone().any(|entry| entry.1 == Queen);
        let numbers = symbols.filter_map(get_number).filter(|&number| number > 0);
        let (number_count, is_binary) = (numbers.clone().count(), numbers.clone().max() <= Some(1));
        let is_square = rows.iter().all(|row| row.width as usize == len);
        let is_numbered = is_square && is_numbering(numbers, len) && !options.partial;
        let is_sparse = is_square || len > 1 && !is_only_rules && number_count <= len;
        if !(has_queen || is_numbered || is_sparse && is_binary) {
            return None;
        }
        let refuse = |at, cause| Some(Draft { line: Some(line), ..Draft::new(at, Err(cause)) });
        let (mut queens, mut blocked) = (Vec::new(), Vec::new());
        for (row, GridRow { line, width, symbols, .. }) in (0..).zip(rows) {
            for &(col, symbol) in symbols {
                match (symbol, has_queen) {
                    (Blocked, _) => blocked.push((row, col)),
                    (Number(0), _) | (Cross, true) => {}
                    (Queen, _) | (Number(_), false) => queens.push((row, col)),
                    (Cross, _) if number_count == 0 => queens.push((row, col)),
                    (Unknown(bad), _) => return refuse(*line, format!("{bad:?} is not a square")),
                    _ => return refuse(*line, "the grid has queens of two kinds".into()),
                }
            }
            if *width != n {
                return refuse(*line, format!("this row has {width} squares, and the first {n}"));
            }
        }
        if options.notation.is_none() && rows.iter().all(|row| row.run_count > 1) {
            refuse(line, "these could be grids side by side; stack them, or set `notation`".into())
        } else if !is_square {
            refuse(line, format!("the grid has {len} rows of {n} squares"))
        } else if queens.is_empty() && rows.iter().any(|row| row.fillers.len() > 1) {
            refuse(line, "the grid has no known queen; mark queens with Q".into())
        } else {
            Some(Draft::new(line, Ok(Body::Diagram(Notation::Grid, n, queens, blocked))))
        }
    }

    /// A line such as `- - - -` is an empty row, and no rule, if the other rows have that symbol and
    /// are too few. A first or last column that counts up or down has labels.
    fn remove_labels_and_rules(&mut self) {
        let Some(model) = self.rows.iter().find(|row| !row.is_rule) else { return };
        let (width, fillers) = (model.width, model.fillers.clone());
        let is_complete = self.rows.iter().filter(|row| !row.is_rule).count() >= width as usize;
        let has_fillers = |row: &GridRow| row.fillers.iter().all(|it| fillers.contains(it));
        let is_empty_row = |row: &GridRow| !is_complete && row.width == width && has_fillers(row);
        self.rows.retain(|row| !row.is_rule || is_empty_row(row));
        for col in [width - 1, 0] {
            let squares = self.rows.iter().flat_map(|row| &row.symbols).filter(|it| it.0 == col);
            let (labels, len) = (squares.filter_map(get_number), self.rows.len());
            let has_labels = (3..width as usize).contains(&len) && is_numbering(labels, len);
            for row in self.rows.iter_mut().filter(|_| has_labels) {
                row.width -= 1;
                row.symbols.retain(|entry| entry.0 != col);
                row.symbols.iter_mut().for_each(|entry| entry.0 -= u32::from(entry.0 > col));
            }
        }
    }
}
