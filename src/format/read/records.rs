//! Splits text into records. Each line goes to the parser of its form, and this file knows only
//! where a record of several lines ends, and what the text around it declares.

use super::{grid::Grid, grid::GridRow, table::Table, *};

/// The limit of the strays that are kept in case the text has no record.
const MAX_STRAYS: usize = 10_000;

/// The record that the next line may continue.
#[derive(Default)]
enum Open {
    #[default]
    Nothing,
    /// A line of text without a record, which may prove to be a corrupted first row.
    Text(String, u64),
    Rows(RowList),
    /// A list that is shorter than its size, and its first line.
    Wrapped(Cells, u64),
    Assignments(Object),
    /// Lines that have the form of a grid's rows, and their records if they are no grid.
    Grid(Grid, Vec<Draft>),
}

struct Splitter<'a> {
    settings: Settings<'a>,
    visit: Visit<'a>,
    open: Open,
    scope: Scope,
    strays: Vec<Draft>,
    record_count: u64,
    /// The size of the last record, if that shows it.
    last_len: Option<usize>,
    /// The value and line of a number that stands alone, and the number of records before it.
    lone_number: Option<(u32, u64, u64)>,
}

/// Passes each record of `source` to `visit`, or if it has none, each stray.
pub fn split_records(source: &mut Source, settings: Settings, visit: Visit) -> Result<()> {
    let (open, scope, strays, record_count, last_len, lone_number) = Default::default();
    let mut splitter =
        Splitter { settings, visit, open, scope, strays, record_count, last_len, lone_number };
    let mut line = Line::default();
    while line.read(source, !settings.is_answer)? {
        let text = source.buffer[line.span.clone()].to_str_lossy();
        if let Some(table) = line.nodes.first().and_then(|_| Table::from_header(&text, &settings)) {
            splitter.end_record()?;
            table.read(source, &settings, &mut |draft| splitter.emit(draft))?;
        } else if text.starts_with(",0") && is_index(&line.cells.values) && !source.has_index {
            // pandas' header, below which each line starts with an index.
            source.has_index = true;
        } else {
            let delimiter = text.bytes().take(16).find(|byte| b",;\t".contains(byte));
            splitter.add_line(&mut line, &text)?;
            splitter.read_plain_lines(source, delimiter.unwrap_or(b' '))?;
        }
    }
    splitter.end_record().and_then(|()| splitter.end_lone_number())?;
    // Beside pairs, a lone number is their size or their count.
    let has_pairs = splitter.strays.iter().any(Draft::has_pairs);
    let strays = splitter.strays.into_iter().filter(|draft| draft.has_pairs() || !has_pairs);
    strays.filter(|_| splitter.record_count == 0).try_for_each(splitter.visit)
}

impl Splitter<'_> {
    fn get_size(&self) -> Option<u32> {
        self.scope.size.or(self.settings.reader.options.n).or(self.scope.size_hint)
    }

    fn add_line(&mut self, line: &mut Line, text: &str) -> Result<()> {
        let (size, len, number) = (self.get_size(), line.cells.values.len(), line.number);
        let is_blank = line.nodes.is_empty() && len == 0;
        let in_grid = matches!(self.open, Open::Grid(..));
        let is_free = self.scope.base.is_none() && !matches!(self.open, Open::Wrapped(..));
        let may_be_row = (is_free || len == 0) && grid::may_be_row(line, in_grid, &self.settings);
        let row = may_be_row.then(|| GridRow::parse(text, number, &self.settings)).flatten();
        let is_break = is_blank || len == 0 && row.as_ref().is_some_and(|row| row.is_rule);
        match (&mut self.open, row) {
            (Open::Rows(rows), _) if rows.is_ragged(len, size) => {
                rows.push_fault(text, "the row is unlike the others".into(), number)?
            }
            _ if is_blank && line.comment.is_some() => {}
            (Open::Assignments(_), _) if is_break => {}
            (Open::Rows(rows), _) if is_break && !rows.is_complete(size) => rows.is_open = false,
            (Open::Rows(_), _) | (_, None) if is_break => self.end_record()?,
            (_, Some(row)) => {
                let found = self.parse_line(line)?;
                if !in_grid {
                    self.start_record(Open::Grid(Grid::default(), Vec::new()))?;
                }
                if let Open::Grid(grid, drafts) = &mut self.open {
                    grid.push(row).map(|()| drafts.extend(found))?;
                }
            }
            _ if self.settings.fields.board.is_some() => self.add_fields(line)?,
            _ if line.nodes.is_empty() => self.add_numbers(line, text)?,
            _ => self.add_text(line, text)?,
        }
        line.comment.take().map_or(Ok(()), |comment| self.add_comment(&comment, number))?;
        if line.terminator == Some(Token::Tag) { self.end_record() } else { Ok(()) }
    }

    /// Reads the lines that only repeat the form of the last: more rows, or more boards of a set.
    fn read_plain_lines(&mut self, source: &mut Source, delimiter: u8) -> Result<()> {
        let (width, line, mut cells) = (self.last_len.unwrap_or(0), source.line, Cells::default());
        let is_set = width > MIN_RUN_LEN && self.get_size().is_none_or(|it| it as usize == width);
        match &mut self.open {
            _ if source.has_index => Ok(()),
            Open::Rows(rows) if rows.syntax > Syntax::Column => Ok(()),
            Open::Rows(rows) if rows.is_open && rows.numerals.is_none() => {
                scan_lines(source, delimiter, rows.get_width(), &mut rows.cells)
            }
            Open::Nothing if is_set && self.settings.fields.board.is_none() => {
                scan_lines(source, delimiter, width, &mut cells)?;
                let create_body =
                    |list: &[u32]| Ok(Body::List(Cells::new(list.into()), Syntax::Bare));
                let mut bodies = (line..).zip(cells.values.chunks(width).map(create_body));
                bodies.try_for_each(|(line, body)| self.emit(Draft::new(line, body)))
            }
            _ => Ok(()),
        }
    }

    /// The records of a line that continues none.
    fn parse_line(&self, line: &mut Line) -> Drafts {
        let cells = (!line.cells.values.is_empty()).then(|| Node::Cells(take(&mut line.cells)));
        line.nodes.extend(cells);
        runs::find_records(take(&mut line.nodes), line.number, false, &self.settings)
    }

    /// With a named field, every line is an object, apart from any title above the first.
    fn add_fields(&mut self, line: &mut Line) -> Result<()> {
        let is_object = matches!(line.nodes[..], [Node::Group(_), ..]);
        let mut drafts = self.parse_line(line)?;
        drafts.retain(|draft| !draft.is_stray);
        if drafts.is_empty() && self.record_count > 0 || !drafts.is_empty() && !is_object {
            drafts = vec![Draft::malformed(line.number, "the line has no `field` of that name")];
        }
        drafts.into_iter().try_for_each(|draft| self.emit(draft))
    }

    fn add_numbers(&mut self, Line { cells, number, .. }: &mut Line, text: &str) -> Result<()> {
        let (len, options) = (cells.values.len(), self.settings.reader.options);
        let size = self.get_size().unwrap_or(0) as usize;
        match &mut self.open {
            Open::Wrapped(list, _) if list.values.len() + len <= size => {
                list.append(cells)?;
                return if list.values.len() == size { self.end_record() } else { Ok(()) };
            }
            Open::Grid(grid, drafts) if self.record_count == 0 && drafts.len() == 1 => {
                let cause = "this could be a header of column numbers; set `notation` list";
                if grid.rows.is_empty() && len > 2 && text.contains([',', ';', '\t']) {
                    drafts[0].body = Err(unreadable(drafts[0].line, cause));
                }
            }
            _ => {}
        }
        let has_gap = options.partial && size == 0 && cells.marks.contains(Marks::GAP);
        if len == 1 || len == 2 && options.notation != Some(Notation::List) && !has_gap {
            let syntax = if len == 1 { Syntax::Column } else { Syntax::Bare };
            return self.add_row(syntax, cells, *number, text);
        }
        self.end_record()?;
        let size = self.get_size().unwrap_or(0) as usize;
        // A line that is a board of its own does not wrap merely because a number stands above it.
        let is_sized = self.scope.size.or(options.n).is_some();
        let wraps = len < size && (is_sized || get_extent(&cells.values) > len);
        let is_repeat = options.notation.is_none() && cells.values[1..].contains(&cells.values[0]);
        let is_gap = |it: (&str, &str)| !it.0.contains(' ') && !it.1.trim().contains("  ");
        if is_repeat && text.trim().split_once("  ").is_some_and(is_gap) {
            let cause = "the first number could be a label; remove it, or set `notation` list";
            self.emit(Draft::malformed(*number, cause))
        } else if wraps && options.notation != Some(Notation::Pairs) {
            self.start_record(Open::Wrapped(take(cells), *number))
        } else {
            self.emit(Draft::new(*number, Ok(Body::List(take(cells), Syntax::Bare))))
        }
    }

    /// Adds a line with one number, or with a pair or two.
    fn add_row(&mut self, syntax: Syntax, cells: &mut Cells, line: u64, text: &str) -> Result<()> {
        let numerals = (syntax == Syntax::Column).then(Vec::new);
        let mut rows = RowList { syntax, sample: text.into(), numerals, ..RowList::default() };
        match &mut self.open {
            Open::Rows(rows) if rows.syntax == syntax => return rows.push(text, cells, line),
            Open::Text(previous, line) => _ = rows.push_if_corrupted(previous, *line)?,
            _ => {}
        }
        rows.push(text, cells, line).and_then(|()| self.start_record(Open::Rows(rows)))
    }

    fn add_text(&mut self, line: &mut Line, text: &str) -> Result<()> {
        let number = line.number;
        let mut object = Object::take_assignments(&mut line.nodes, number);
        let size_hint = line.nodes.windows(2).find_map(object::find_size);
        let mut drafts = self.parse_line(line)?;
        // `[]` alone is a solver's lack of a result.
        drafts.iter_mut().for_each(|draft| draft.is_stray &= text.trim() != "[]");
        let is_text = drafts.iter().all(|draft| draft.is_stray);
        let pairs = take_stray_pairs(&mut drafts, 4);
        if let Open::Rows(rows @ RowList { is_open: true, .. }) = &mut self.open
            && (is_text || rows.syntax != Syntax::Column)
            && pairs.as_ref().is_none_or(|pairs| pairs.1 != rows.syntax)
            && rows.push_if_corrupted(text, number)?
        {
            return Ok(());
        } else if let Some((pairs, syntax)) = pairs {
            return self.add_row(syntax, &mut Cells::new(pairs), number, text);
        } else if let (Open::Assignments(open), Some(next)) = (&mut self.open, &mut object)
            && open.try_merge(next)
        {
            return Ok(());
        }
        let next = if is_text { Open::Text(text.into(), number) } else { Open::Nothing };
        self.start_record(object.map_or(next, Open::Assignments))?;
        self.scope.size_hint = size_hint.or(self.scope.size_hint);
        drafts.into_iter().try_for_each(|draft| self.emit(draft))
    }

    /// Reads `# base 1`, and warns of a comment that could be meant as a heading with a board.
    fn add_comment(&mut self, comment: &str, line: u64) -> Result<()> {
        let text = comment.trim_matches(['#', '%', '$', '/', ' ', ',', ';']);
        let base = text.to_lowercase().replace([' ', ':', '='], "");
        if let Some(base) = ["base0", "base1"].iter().position(|&text| text == base) {
            self.end_record().map(|()| self.scope.base = Some(base as u32))?;
        } else if self.settings.find_nested_drafts(text, line)?.iter().any(|it| !it.is_stray) {
            self.scope.warning = Some(format!("line {line} is a comment, and was not read"));
        }
        Ok(())
    }

    fn end_record(&mut self) -> Result<()> {
        self.start_record(Open::Nothing)
    }

    fn start_record(&mut self, next: Open) -> Result<()> {
        let drafts = match std::mem::replace(&mut self.open, next) {
            Open::Nothing | Open::Text(..) => return Ok(()),
            Open::Rows(rows) => rows.finish(self.get_size(), &self.settings)?,
            Open::Wrapped(list, line) => vec![Draft::new(line, Ok(Body::List(list, Syntax::Bare)))],
            Open::Assignments(object) => object.into_drafts(&mut self.scope, &self.settings)?,
            Open::Grid(grid, drafts) => grid.finish(&self.settings).map_or(drafts, |it| vec![it]),
        };
        drafts.into_iter().try_for_each(|draft| self.emit(draft))
    }

    /// A lone number is malformed if it is neither the size nor the count of the records below it,
    /// or if it could be the last column of the only record above it.
    fn end_lone_number(&mut self) -> Result<()> {
        self.scope.size_hint = None;
        let pending = self.lone_number.take().zip(self.last_len);
        let Some(((value, line, start), len)) = pending else { return Ok(()) };
        let count = self.record_count - start;
        if count > 0 && count != u64::from(value) && len != value as usize {
            let cause = format!("the size given is {value}, but the board below has {len} rows");
            self.emit(Draft::new(line, Err(cause + "; to leave rows empty, write _ for each")))?;
        } else if count == 0 && start == 1 && value != 1 && value as usize <= len + 1 {
            self.emit(Draft::malformed(line, "this lone number is not part of a board"))?;
        }
        Ok(())
    }

    fn emit(&mut self, mut draft: Draft) -> Result<()> {
        let is_number = draft.is_stray && matches!(draft.body, Ok(Body::List(..)));
        if let Some(value) = draft.scope.size_hint.filter(|_| is_number) {
            self.end_lone_number()?;
            self.lone_number = draft.line.map(|line| (value, line, self.record_count));
            self.scope.size_hint = Some(value).filter(|&size| size > 0);
        }
        draft.scope.inherit(&self.scope);
        if draft.is_stray {
            self.strays.extend((self.strays.len() < MAX_STRAYS).then_some(draft));
            return Ok(());
        }
        self.last_len = match &draft.body {
            Ok(Body::List(cells, _)) => Some(cells.values.len()),
            Ok(Body::Diagram(_, n, ..)) => Some(*n as usize),
            _ => None,
        };
        (self.record_count, self.scope.warning) = (self.record_count + 1, None);
        (self.visit)(draft)
    }
}
