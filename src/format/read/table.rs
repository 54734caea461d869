//! CSV, Markdown and aligned tables whose headings say what the columns hold.

use std::io;

use super::*;

/// With `col`, each line has a queen, and `board` changes between boards. Otherwise `board` holds
/// the text of one.
pub struct Table {
    delimiter: u8,
    header: String,
    width: usize,
    board: Option<usize>,
    row: Option<usize>,
    col: Option<usize>,
    size: Option<usize>,
    puzzle: Option<usize>,
}

fn create_reader<R: Read>(input: R, delimiter: u8) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(input)
}

impl Table {
    /// Returns the table that `text` is the header of, if it is one.
    pub fn from_header(text: &str, Settings { fields, .. }: &Settings) -> Option<Self> {
        (!text.trim_end().ends_with('.')).then_some(())?;
        let is_field = |heading: &str| is_named(heading, fields.board.unwrap_or("answer"));
        let counts = ['\t', ';', '|', ','].map(|symbol| (text.matches(symbol).count(), symbol));
        let default = if fields.board.is_some() && is_field(text) { '\0' } else { ' ' };
        let delimiter = counts.iter().filter(|it| it.0 > 0).max().map_or(default, |it| it.1);
        let has_phrase = text.contains(", ") && text.split(", ").any(|it| it.trim().contains(' '));
        let is_sentence = has_phrase || delimiter == ' ' && text.split_whitespace().count() > 3;
        let is_data = is_sentence && fields.board.is_none() || text.contains(['[', '=', ':']);
        let is_known = |heading| is_field(heading) || get_role(heading) != Role::Unknown;
        (!is_data && text.split(delimiter).any(is_known)).then_some(())?;
        let record = create_reader(text.as_bytes(), delimiter as u8).into_records().next()?.ok()?;
        let is_cell = |cell: &&str| delimiter != ' ' || !cell.is_empty();
        let headings = Vec::from_iter(record.iter().filter(is_cell));
        let find_name = |name: &str| headings.iter().position(|heading| is_named(heading, name));
        let find_role = |role| headings.iter().position(|heading| get_role(heading) == role);
        let (row, puzzle) = (find_role(Role::Row), fields.puzzle.and_then(find_name));
        let col = find_role(Role::Col).filter(|_| fields.board.is_none());
        let names: &[&str] = match &fields.board {
            Some(name) => std::slice::from_ref(name),
            None if col.is_some() => &["board", "solution"],
            None => &["cols", "queens", "solution", "answer", "board", "q"],
        };
        let board = names.iter().filter_map(|name| find_name(name)).find(|&it| Some(it) != puzzle);
        let has_number = headings.iter().any(|heading| heading.trim().parse::<f64>().is_ok());
        let has_name = delimiter != ' ' && headings.iter().any(|heading| is_prose(heading));
        let is_table = !has_number && col.or(board).is_some() && (has_name || row.is_some());
        let (row, size) = (row.or(find_name("queen")), find_role(Role::Size));
        let (delimiter, header, width) = (delimiter as u8, text.trim().into(), headings.len());
        is_table.then_some(Self { delimiter, header, width, board, row, col, size, puzzle })
    }

    /// Reads the lines below the header, up to one that does not belong to the table.
    pub fn read(&self, source: &mut Source, settings: &Settings, visit: Visit) -> Result<()> {
        let mut reader = create_reader(LineReader(source, 0), self.delimiter);
        let (mut record, mut cells) = (csv::ByteRecord::new(), Cells::default());
        let syntax = if self.row.is_some() { Syntax::Explicit } else { Syntax::Column };
        let (mut rows, mut board_name) = (RowList { syntax, ..RowList::default() }, Vec::new());
        loop {
            let LineReader(source, record_bytes) = reader.get_mut();
            if (self.width, self.row, self.col) == (2, Some(0), Some(1)) {
                rows.read_plain_lines(source, self.delimiter)?;
            }
            let (line, text) = (source.line, source.peek_line()?);
            let is_plain = |byte: &u8| *byte != b' ' && *byte != b'"';
            if text.first().is_some_and(u8::is_ascii_digit) && text.iter().all(is_plain) {
                record.clear();
                record.extend(text.split(|&byte| byte == self.delimiter));
                (source.position, source.line) = (text.len() + source.position, line + 1);
            } else if text.is_empty() || settings.fields.board.is_none() && self.ends_at(text) {
                return finish_rows(&mut rows, settings, visit);
            } else if text.iter().all(|byte| b"-:=+|,; \t\r\n".contains(byte)) {
                (source.position, source.line) = (text.len() + source.position, line + 1);
                rows.is_open &= self.board.is_some() || self.delimiter == b'|';
                continue;
            } else {
                *record_bytes = 0;
                reader.read_byte_record(&mut record).map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(error) => error.into(),
                    _ => create_length_error(line),
                })?;
                // Between aligned columns, a run of spaces is one delimiter.
                record =
                    record.iter().filter(|it| self.delimiter != b' ' || !it.is_empty()).collect();
            }
            let (len, width) = (record.len(), self.width);
            // pandas and R start each such line with an index that has no heading.
            let offset = usize::from(self.delimiter == b' ' && len == width + 1);
            let get_cell = |index| record.get(index + offset).unwrap_or_default().trim_ascii();
            let is_ragged = len < width || (width..len).any(|index| !get_cell(index).is_empty());
            let mut fault = is_ragged.then(|| format!("the line has {len} cells, not {width}"));
            let Some(col) = self.col else {
                let get_text = |index| decode(get_cell(index));
                let size = self.size.map(|index| parse_number(get_cell(index))).transpose();
                let size = size.map_err(|_| fault = Some("\"n\" must be a whole number".into()));
                let size = size.unwrap_or_default().filter(|&size| size != EMPTY);
                let parse = |index, settings: Settings| {
                    let draft = settings.parse_answer(&get_text(index), line);
                    draft.map(|draft| Draft { scope: Scope { size, ..draft.scope }, ..draft })
                };
                let mut draft = parse(self.board.unwrap_or_default(), *settings)?;
                let puzzle = self.puzzle.map(|index| parse(index, settings.for_puzzle()));
                draft.puzzle = puzzle.transpose()?.map(Box::new);
                visit(fault.map_or(draft, |cause| Draft::malformed(line, cause)))?;
                continue;
            };
            if let Some(name) = self.board.map(get_cell).filter(|name| *name != board_name) {
                finish_rows(&mut rows, settings, visit).map(|()| board_name = name.to_vec())?;
            }
            cells.values.clear();
            for cell in [self.row, Some(col)].into_iter().flatten().map(get_cell) {
                cells.values.extend(parse_number(cell).map_err(|cause| fault = Some(cause)));
            }
            match fault {
                Some(cause) => rows.push_fault("", cause, line)?,
                None => rows.push(&mut cells, line)?,
            }
        }
    }

    /// Whether `text` is prose, a comment, or the header again. A lone word is a truncated row.
    fn ends_at(&self, text: &[u8]) -> bool {
        let text = text.trim_ascii();
        let is_value = |word: &[u8]| word.len() < 4 || word[0].is_ascii_digit();
        let has_cells = match self.delimiter {
            _ if text.split(|&byte| byte == b' ').all(is_value) => true,
            b' ' => false,
            b'|' => text.contains(&b'|'),
            delimiter => text.contains(&delimiter) || !text.contains(&b' '),
        };
        let is_markup = matches!(text, [b'`' | b'<', ..] | [b'#', b' ', ..]);
        !has_cells || is_markup || text == self.header.as_bytes()
    }
}

fn is_named(heading: &str, name: &str) -> bool {
    heading.trim_matches([' ', '"']).eq_ignore_ascii_case(name)
}

fn finish_rows(rows: &mut RowList, settings: &Settings, visit: Visit) -> Result<()> {
    let rows = std::mem::replace(rows, RowList { syntax: rows.syntax, ..RowList::default() });
    let drafts = rows.finish(settings.reader.options.n, settings)?;
    drafts.into_iter().try_for_each(|draft| visit(draft.stray_if(false)))
}

/// A blank cell is an empty row.
#[inline(always)]
fn parse_number(cell: &[u8]) -> Result<u32, String> {
    let parse = || parse_cell(&decode(cell)).filter(|cell| !cell.1.contains(Marks::BOOLEAN));
    let number = scan_number(cell).filter(|number| number.1 == cell.len()).map(|number| number.0);
    number.or_else(|| Some(parse()?.0)).ok_or_else(|| describe_bad_cell(&decode(cell)))
}

/// Yields one line for each read, so that the CSV parser takes nothing after its record, and counts
/// the bytes of that record.
struct LineReader<'a, 'b>(&'a mut Source<'b>, usize);

impl Read for LineReader<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(source, record_bytes) = self;
        if *record_bytes > MAX_TOKEN_BYTES {
            return Err(io::Error::other(create_length_error(source.line)));
        }
        let mut text = source.peek_line().map_err(io::Error::other)?;
        let len = text.read(buffer)?;
        source.line += u64::from(text.is_empty());
        (source.position, *record_bytes) = (source.position + len, *record_bytes + len);
        Ok(len)
    }
}
