//! Boards with one number or one pair on each line.
//!
//! An empty line may separate two boards, or be a gap in one. So the lines are kept in paragraphs,
//! which are joined if only together they can be a board.

use super::*;

/// The smallest size above 1 that has a solution.
const MIN_SIZE: usize = 4;

#[derive(Default)]
pub struct RowList {
    pub syntax: Syntax,
    /// The text of the first row, with which a line that does not parse is compared.
    pub sample: String,
    pub cells: Cells,
    /// The first row and line of each paragraph.
    pub paragraphs: Vec<(usize, u64)>,
    pub is_open: bool,
    /// A fault is in the last paragraph.
    pub fault: Option<Error>,
    /// The line and text of each row, while each could be a board or a grid's row in itself.
    pub numerals: Option<Vec<(u64, String)>>,
}

impl RowList {
    pub fn get_width(&self) -> usize {
        1 + usize::from(self.syntax != Syntax::Column)
    }

    pub fn len(&self) -> usize {
        self.cells.values.len() / self.get_width()
    }

    /// Adds a row that does not parse.
    pub fn push_fault(&mut self, text: &str, cause: String, line: u64) -> Result<()> {
        self.fault.get_or_insert(unreadable(line, cause));
        self.push(text, &mut Cells::new(vec![EMPTY; self.get_width()]), line)
    }

    /// Adds a line of text if it is like the rows but for one token.
    pub fn push_if_corrupted(&mut self, text: &str, line: u64) -> Result<bool> {
        let cause = describe_corrupted_row(text, &self.sample);
        cause.map_or(Ok(false), |cause| self.push_fault(text, cause, line).map(|()| true))
    }

    /// Adds a row with its text. Once a row is clearly a column, none is a board in itself.
    pub fn push(&mut self, text: &str, cells: &mut Cells, line: u64) -> Result<()> {
        let (row_count, text) = (self.len() + 1, text.trim().trim_matches(['"', ',', ';']));
        let is_small = text.parse().is_ok_and(|col: usize| col < row_count) && !is_binary(text);
        self.numerals.take_if(|_| text.len() < MIN_RUN_LEN || is_small);
        self.numerals.iter_mut().for_each(|numerals| numerals.push((line, text.to_owned())));
        if !std::mem::replace(&mut self.is_open, true) {
            memory::push(&mut self.paragraphs, (row_count - 1, line))?;
        }
        self.cells.append(cells)
    }

    /// Whether a line of `len` numbers is a row with one too few or too many.
    pub fn is_ragged(&self, len: usize, size: Option<u32>) -> bool {
        let start = self.paragraphs.last().map_or(0, |paragraph| paragraph.0);
        let is_begun = self.is_open && self.len() + self.get_width() > start + 2;
        let is_bare = self.syntax <= Syntax::Column && size != Some(self.len() as u32);
        is_begun && is_bare && len > 0 && len.abs_diff(self.get_width()) == 1
    }

    /// Whether an empty line ends the rows, whatever follows.
    pub fn is_complete(&self, size: Option<u32>) -> bool {
        let is_within_board = || self.len() >= MIN_SIZE.max(get_extent(&self.cells.values));
        let is_board = || size.map_or_else(is_within_board, |size| size as usize == self.len());
        self.fault.is_some() || self.paragraphs.len() == 1 && is_board()
    }

    /// A paragraph with a number or two is a stray, which gives its last number as a size hint.
    pub fn finish(mut self, size: Option<u32>, settings: &Settings) -> Drafts {
        let numerals = self.numerals.take().filter(|_| size.is_none_or(|size| size <= 10));
        let mut drafts = parse_numerals(&numerals.unwrap_or_default(), settings)?;
        if let [first, ..] = &mut drafts[..] {
            first.scope.size_hint = self.cells.values.first().copied().filter(|_| first.is_stray);
            return Ok(drafts);
        }
        let (width, total) = (self.get_width(), self.len());
        let starts = Vec::from_iter(self.paragraphs.iter().map(|start| start.0).chain([total]));
        let longest = starts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
        let has_size = self.cells.values.first() == Some(&(total as u32).wrapping_sub(1));
        let is_within_board = || (longest + 1..=total).contains(&get_extent(&self.cells.values));
        let is_joined = self.paragraphs.len() > 1 + usize::from(has_size && starts[1] * width == 1)
            && size.map_or_else(is_within_board, |size| size as usize == total);
        self.paragraphs.truncate(if is_joined { 1 } else { usize::MAX });
        self.cells.marks.set(Marks::GAP, is_joined || self.cells.marks.contains(Marks::GAP));
        for (start, line) in self.paragraphs.into_iter().rev() {
            let rest = &mut self.cells.values;
            let values = if start > 0 { rest.split_off(start * width) } else { take(rest) };
            let is_partial = self.fault.is_none() && width == 1 && values.contains(&EMPTY);
            let len = if values.len() == 1 { 1 } else { total };
            let size_hint = values.last().copied().filter(|_| width == 1 && self.fault.is_none());
            let body = match self.syntax {
                Syntax::Column => Body::List(Cells { values, ..self.cells }, Syntax::Column),
                syntax => Body::Pairs(values, syntax),
            };
            let mut draft = Draft::new(line, Ok(body)).stray_if(len < MIN_RUN_LEN && !is_partial);
            draft.scope.size_hint = size_hint.filter(|_| draft.is_stray);
            draft.body = self.fault.take().map_or(draft.body, Err);
            memory::push(&mut drafts, draft)?;
        }
        drafts.reverse();
        Ok(drafts)
    }
}

fn is_binary(text: &str) -> bool {
    text.bytes().all(|digit| b"01".contains(&digit))
}

/// Reads rows such as `0100` as grids, and rows such as `2413` as a board each, if most are so.
fn parse_numerals(rows: &[(u64, String)], settings: &Settings) -> Drafts {
    let are_most = |is_kind: fn(&str) -> bool| {
        2 * rows.iter().filter(|row| is_kind(&row.1)).count() > rows.len()
    };
    let is_grid = settings.allows_grids() && are_most(is_binary);
    let is_numeric = is_grid || are_most(|text| (MIN_SIZE..=10).contains(&text.len()));
    let paragraphs = rows.chunk_by(|first, second| is_grid && first.0 + 1 == second.0);
    let parse = |paragraph: &[(u64, String)]| {
        let cols = paragraph[0].1.chars().map(|digit| digit.to_digit(10).filter(|_| !is_grid));
        let list = Option::from_iter(cols).map(|cols| Body::List(Cells::new(cols), Syntax::Bare));
        let list = list.ok_or("the digits are neither a square grid nor columns".to_owned());
        let grid = grid::parse_grid(if is_grid { paragraph } else { &[] }, settings)?;
        Ok(grid.unwrap_or(Draft::new(paragraph[0].0, list)).stray_if(rows.len() == 1))
    };
    paragraphs.filter(|_| is_numeric).map(parse).collect()
}
