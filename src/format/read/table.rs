//! CSV, Markdown and aligned tables whose headings say what the columns hold.

use super::*;

/// With `col`, each line has a queen, and `board` changes between boards. Otherwise `board` holds
/// the text of one.
pub struct Table {
    delimiter: u8,
    header: String,
    headings: Vec<CompactString>,
    board: Option<usize>,
    row: Option<usize>,
    col: Option<usize>,
}

fn create_reader<R: Read>(input: R, delimiter: u8) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(input)
}

impl Table {
    /// Returns the table that `text` is the header of, if it is one.
    pub fn from_header(text: &str, Settings { fields, .. }: &Settings) -> Option<Self> {
        (!text.trim_end().ends_with('.')).then_some(())?;
        let field = fields.board.unwrap_or("answer");
        let is_field = |heading: &str| heading.trim_matches([' ', '"']).eq_ignore_ascii_case(field);
        let counts = ['\t', ';', '|', ','].map(|symbol| (text.matches(symbol).count(), symbol));
        let default = if fields.board.is_some() && is_field(text) { '\0' } else { ' ' };
        let delimiter = counts.iter().filter(|it| it.0 > 0).max().map_or(default, |it| it.1);
        let has_phrase = text.contains(", ") && text.split(", ").any(|it| it.trim().contains(' '));
        let is_sentence = has_phrase || delimiter == ' ' && text.split_whitespace().count() > 3;
        let is_data = is_sentence && fields.board.is_none() || text.contains(['[', '=', ':']);
        let is_known = |heading| is_field(heading) || get_role(heading) != Role::Unknown;
        (!is_data && text.split(delimiter).any(is_known)).then_some(())?;
        let record = create_reader(text.as_bytes(), delimiter as u8).into_records().next()?.ok()?;
        let cells = record.iter().filter(|cell| delimiter != ' ' || !cell.is_empty());
        let headings: Vec<CompactString> = cells.map(|cell| cell.trim().into()).collect();
        let find_name = |name: &str| headings.iter().position(|it| it.eq_ignore_ascii_case(name));
        let find_role = |role| headings.iter().position(|heading| get_role(heading) == role);
        let (row, puzzle) = (find_role(Role::Row), fields.puzzle.and_then(find_name));
        let col = find_role(Role::Col).filter(|_| fields.board.is_none());
        let names: &[&str] = match &fields.board {
            Some(name) => std::slice::from_ref(name),
            None if col.is_some() => &["board", "solution"],
            None => &["cols", "queens", "solution", "answer", "board", "q"],
        };
        let board = names.iter().filter_map(|name| find_name(name)).find(|&it| Some(it) != puzzle);
        let has_number = headings.iter().any(|heading| heading.parse::<f64>().is_ok());
        let has_name = delimiter != ' ' && headings.iter().any(|heading| is_prose(heading));
        let is_table = !has_number && col.or(board).is_some() && (has_name || row.is_some());
        let (row, header) = (row.or(find_name("queen")), text.trim().into());
        is_table.then_some(Self { delimiter: delimiter as u8, header, headings, board, row, col })
    }

    /// Reads the lines below the header, up to one that does not belong to the table.
    pub fn read(&self, source: &mut Source, settings: &Settings, visit: Visit) -> Result<()> {
        let mut reader = create_reader(source.take(0), self.delimiter);
        let (mut record, mut cells) = (csv::ByteRecord::new(), Cells::default());
        let syntax = if self.row.is_some() { Syntax::Explicit } else { Syntax::Column };
        let (mut rows, mut board_name) = (RowList { syntax, ..RowList::default() }, Vec::new());
        loop {
            reader.get_mut().set_limit(MAX_TOKEN_BYTES as u64);
            let (source, width) = (&mut **reader.get_mut().get_mut(), self.headings.len());
            if (width, self.row, self.col) == (2, Some(0), Some(1)) && rows.is_open {
                scan_lines(source, self.delimiter, 2, &mut rows.cells)?;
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
                match reader.read_byte_record(&mut record).map_err(csv::Error::into_kind) {
                    Err(csv::ErrorKind::Io(error)) => return Err(error.into()),
                    Ok(_) if reader.get_ref().limit() > 0 => {}
                    _ => return Err(create_length_error(line)),
                }
                // Between aligned columns, a run of spaces is one delimiter.
                let is_cell = |cell: &&[u8]| self.delimiter != b' ' || !cell.is_empty();
                record = record.iter().filter(is_cell).collect();
            }
            let len = record.len();
            // pandas and R start each such line with an index that has no heading.
            let offset = usize::from(self.delimiter == b' ' && len == width + 1);
            let get_cell = |index| record.get(index + offset).unwrap_or_default().trim_ascii();
            let is_ragged = len < width || (width..len).any(|index| !get_cell(index).is_empty());
            let mut fault = is_ragged.then(|| format!("the line has {len} cells, not {width}"));
            let Some(col) = self.col else {
                let cells = self.headings.iter().map(AsRef::as_ref).zip((0..).map(get_cell));
                let mut settings = *settings;
                settings.fields.board = self.board.map(|index| self.headings[index].as_str());
                let draft = Object::parse_row(cells.collect(), line, &settings)?;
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
                None => rows.push("", &mut cells, line)?,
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

fn finish_rows(rows: &mut RowList, settings: &Settings, visit: Visit) -> Result<()> {
    let rows = std::mem::replace(rows, RowList { syntax: rows.syntax, ..RowList::default() });
    let drafts = rows.finish(settings.reader.options.n, settings)?;
    drafts.into_iter().try_for_each(|draft| visit(draft.stray_if(false)))
}

/// A blank cell is an empty row.
fn parse_number(cell: &[u8]) -> Result<u32, String> {
    let parse = || parse_cell(&cell.to_str_lossy()).filter(|cell| !cell.1.contains(Marks::BOOLEAN));
    let number = scan_number(cell).filter(|number| number.1 == cell.len()).map(|number| number.0);
    number.or_else(|| Some(parse()?.0)).ok_or_else(|| describe_bad_cell(&cell.to_str_lossy()))
}
