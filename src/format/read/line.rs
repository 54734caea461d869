//! Groups tokens into logical lines. A bracket extends its line until it is closed.
//!
//! Adjacent cells become one node, and so do adjacent flat arrays of one width. A board of any
//! size is therefore a few nodes, at 4 bytes for each number.

use super::*;

const MAX_DEPTH: usize = 16;
/// The limit of a line's nodes outside brackets.
const MAX_NODES: usize = 1 << 17;

pub enum Node {
    Cells(Cells),
    Arrays(Matrix),
    /// Brackets around anything but cells.
    Group(Group),
    /// The word or number before `:`, or before `=` if true.
    Key(CompactString, bool),
    Word(CompactString),
    /// The content of a quoted string.
    Text(String),
    FenFields,
}

/// Ends a run, and is no part of it.
const BOUNDARY: Node = Node::Key(CompactString::const_new(""), false);

pub struct Group {
    pub bracket: u8,
    pub line: u64,
    pub nodes: Vec<Node>,
    /// Why the bracket is unbalanced, if it is.
    pub fault: Option<&'static str>,
}

/// Whether two adjacent nodes are words of prose.
pub fn has_sentence(nodes: &[Node]) -> bool {
    let is_prose_word = |node: &Node| matches!(node, Node::Word(word) if is_prose(word));
    nodes.windows(2).any(|pair| pair.iter().all(is_prose_word))
}

/// A line of cells alone has them in `cells`, and any other has `nodes`.
#[derive(Default)]
pub struct Line {
    pub number: u64,
    pub cells: Cells,
    pub nodes: Vec<Node>,
    /// Its text in the source's buffer, unless that spans lines or is very long.
    pub span: Range<usize>,
    pub comment: Option<String>,
    /// A line break or a tag, unless the text ends.
    pub terminator: Option<Token>,
    /// The open brackets. Each holds the nodes that precede it, while `nodes` are its own.
    outer: Vec<Group>,
    /// The separators since the last value.
    separator_count: u32,
    last_separator: u8,
}

impl Line {
    /// Replaces this line with the next one. Returns false at the end of the text.
    pub fn read(&mut self, source: &mut Source, has_comments: bool) -> Result<bool> {
        self.nodes.clear();
        self.cells.values.clear();
        (self.number, self.cells.marks, self.separator_count) = (source.line, Marks::empty(), 0);
        if source.peek()?.0.is_empty() {
            return Ok(false);
        } else if source.has_index {
            let mut text = source.peek()?.0.iter();
            source.position += text.position(|byte| !byte.is_ascii_digit()).unwrap_or(0);
        }
        self.read_tokens(source, has_comments)?;
        while !source.is_at_end() && (self.terminator.is_none() || !self.outer.is_empty()) {
            match self.terminator.is_none() || self.continues_at(source.peek()?.0) {
                true => self.read_tokens(source, has_comments)?,
                false => self.close_groups()?,
            }
            self.span = 0..0;
        }
        self.cells.marks |= if self.separator_count > 1 { Marks::GAP } else { Marks::empty() };
        let is_plain = self.nodes.is_empty() && self.outer.is_empty();
        if is_plain { Ok(true) } else { self.close_groups().map(|()| true) }
    }

    /// Whether an open bracket extends to the line that `text` starts with. Otherwise one
    /// unbalanced bracket, in a sentence or in a truncated record, would absorb all later records.
    fn continues_at(&self, text: &[u8]) -> bool {
        let is_start = matches!(text, [b'"' | b'(' | b'A'..=b'[' | b'a'..=b'{', ..]);
        let is_cell = text.starts_with(b"null") || text.starts_with(b"\"");
        let is_in_list = !self.cells.values.is_empty() && !is_cell;
        let expects_value = !is_in_list && (self.separator_count > 0 || self.nodes.is_empty());
        let is_prose = has_sentence(&self.nodes[self.nodes.len().saturating_sub(8)..]);
        self.terminator != Some(Token::Tag) && !is_prose && (!is_start || expects_value)
    }

    /// Reads up to a line break or a tag, or else as far as the source allows.
    fn read_tokens(&mut self, source: &mut Source, has_comments: bool) -> Result<()> {
        let (line, (text, limit)) = (source.line, source.peek()?);
        let mut start = 0;
        let (terminator, span) = loop {
            let last = self.nodes.last().filter(|_| self.cells.values.is_empty());
            let word = if let Some(Node::Word(word)) = last { word } else { "" };
            let is_joined = word.ends_with('/') && text.get(start) > Some(&b' ');
            match (text.get(start), scan_number(&text[start..])) {
                _ if start >= limit => break (None, start..start),
                (_, Some((value, len))) if !is_joined => {
                    self.push_cell(value, Marks::empty())?;
                    start += len;
                    while let [b' ' | b',', rest @ ..] = &text[start..]
                        && let Some((value, len)) = scan_number(rest).filter(|_| start < limit)
                    {
                        memory::push(&mut self.cells.values, value).map(|()| start += len + 1)?;
                    }
                    continue;
                }
                // Nearly every square of a large grid is such a dot.
                (Some(b' '), _) if text[start..].starts_with(b" . ") => {
                    self.push_cell(EMPTY, Marks::DOT).map(|()| start += 2)?;
                    continue;
                }
                // After the lexer, or at the start of a buffer, this resumes a run of numbers.
                (Some(b' '), _) if !self.cells.values.is_empty() => {
                    start += 1;
                    continue;
                }
                (Some(b'\n'), _) => break (Some(Token::LineBreak), start..start + 1),
                _ => {}
            }
            let mut lexer = Token::lexer(text);
            lexer.bump(start);
            let Some(token) = lexer.next() else { break (None, text.len()..text.len()) };
            let (span, word, rest) = (lexer.span(), lexer.slice(), lexer.remainder());
            match token.unwrap_or(Token::Word) {
                _ if span.start >= limit => break (None, span.start..span.start),
                Token::LineBreak | Token::Tag => break (token.ok(), span),
                Token::Separator => self.push_separator(word[0], line)?,
                _ if span.len() >= MAX_TOKEN_BYTES => return Err(create_length_error(line)),
                Token::Word if is_joined && let Some(Node::Word(head)) = self.nodes.last_mut() => {
                    head.push_str(&word.to_str_lossy())
                }
                Token::Word if has_comments && self.is_comment(word, rest) => {
                    lexer.bump(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
                    self.comment = Some(lexer.slice().to_str_lossy().into());
                }
                token => self.push_token(token, &word.to_str_lossy(), rest, line)?,
            }
            start = lexer.span().end + usize::from(word == b"," && rest.starts_with(b" "));
        };
        (self.terminator, self.span) = (terminator, source.position..source.position + span.start);
        source.line += u64::from(terminator == Some(Token::LineBreak));
        source.position += span.end;
        Ok(())
    }

    /// A comment starts a line, or follows data. `##` is a heading, and `#N/A` an error value.
    fn is_comment(&self, word: &[u8], rest: &[u8]) -> bool {
        let last = self.nodes.last().filter(|_| self.cells.values.is_empty());
        let is_first = self.nodes.is_empty() && self.cells.values.is_empty();
        match (word, rest) {
            (b"#" | b"%" | b"$", _) | (b"/", [b'/', ..]) => !matches!(last, Some(Node::Word(_))),
            ([b'#' | b'%' | b'$', _, b'a'..=b'z', ..] | [b'%', b'%', ..], _) => is_first,
            _ => false,
        }
    }

    fn push_token(&mut self, token: Token, text: &str, rest: &[u8], line: u64) -> Result<()> {
        let is_first = self.nodes.is_empty() && self.outer.is_empty();
        let (bracket, len) = (text.as_bytes()[0], self.cells.values.len());
        let is_essence = matches!(&self.nodes[..], [Node::Word(first), _] if first == "letting");
        match (token, self.outer.last().map(|group| [group.bracket, bracket]).as_ref()) {
            (Token::Open, _) if self.outer.len() == MAX_DEPTH => {
                Err(unreadable(line, format!("brackets are nested more than {MAX_DEPTH} deep")))
            }
            (Token::Open, _) => {
                let nodes = self.end_run().map(|()| take(&mut self.nodes))?;
                memory::push(&mut self.outer, Group { bracket, line, nodes, fault: None })
            }
            (Token::Close, Some(b"()" | b"[]" | b"{}")) => self.close_group(None),
            (Token::Close, Some(_)) => self.close_group(Some("a bracket closes nothing")),
            // The enumerator `1)`.
            (Token::Close, None) if is_first && len == 1 => self.push_key(false),
            (Token::Assignment, _) => self.push_key(text != ":"),
            (Token::Word, _) if is_essence && text == "be" => self.push_key(true),
            (Token::Timestamp, _) => self.push_node(BOUNDARY),
            (Token::FenFields, _) => self.push_node(Node::FenFields),
            (Token::Quoted, _) => {
                let unquote = |_| text.trim_matches(['"', '\'']).into();
                let text: String = serde_json::from_str(text).unwrap_or_else(unquote);
                // A numeral with a leading zero has a digit for each row or square.
                let is_number = text.parse().is_ok_and(|number: u32| number.to_string() == text);
                let is_field = self.separator_count > 0 || rest.first() > Some(&b'\r');
                match parse_cell(&text).filter(|_| is_number || text.is_empty()) {
                    // Beside other fields, `""` is a blank cell. Alone it is pandas' empty row.
                    Some((EMPTY, _)) if is_field && self.outer.is_empty() => Ok(()),
                    Some((value, marks)) => self.push_cell(value, marks),
                    None => self.push_node(Node::Text(text)),
                }
            }
            _ if let Some((value, marks)) = parse_cell(trim_decoration(text)) => {
                // `1. 2 4 1 3` has an enumerator, and `1. 3. 0. 2.` four numbers.
                let has_stop = text.len() > 1 && text.ends_with('.') && self.outer.is_empty();
                let next = rest.iter().skip(1).find(|byte| !byte.is_ascii_digit());
                let is_enumerator = len == 0 && rest.starts_with(b" ") && next != Some(&b'.');
                match (has_stop, is_first) {
                    (true, true) if is_enumerator => Ok(()),
                    (true, false) => self.push_cell(value, marks).and(self.push_node(BOUNDARY)),
                    _ => self.push_cell(value, marks),
                }
            }
            _ => self.push_node(Node::Word(text.into())),
        }
    }

    fn push_cell(&mut self, value: u32, marks: Marks) -> Result<()> {
        let is_leading = self.cells.values.is_empty() && self.nodes.is_empty();
        let has_gap = take(&mut self.separator_count) + u32::from(is_leading) > 1;
        self.cells.marks |= marks;
        if has_gap {
            let is_inner = !is_leading && self.last_separator != b'\t';
            self.cells.marks |= if is_inner { Marks::INNER_GAP } else { Marks::GAP };
        }
        memory::push(&mut self.cells.values, value)
    }

    /// Inside brackets, `;` and `|` end a row of a matrix. Repeated tabs may be only alignment.
    fn push_separator(&mut self, separator: u8, line: u64) -> Result<()> {
        let is_after_cell = !self.cells.values.is_empty();
        self.separator_count += u32::from(separator != b'|' || is_after_cell);
        self.last_separator = separator;
        let ends_row = matches!(separator, b';' | b'|') && is_after_cell && !self.outer.is_empty();
        if ends_row { self.push_array(line) } else { Ok(()) }
    }

    fn end_run(&mut self) -> Result<()> {
        self.separator_count = 0;
        let run = (!self.cells.values.is_empty()).then(|| Node::Cells(take(&mut self.cells)));
        run.map_or(Ok(()), |run| memory::push(&mut self.nodes, run))
    }

    fn push_node(&mut self, node: Node) -> Result<()> {
        if self.outer.is_empty() && self.nodes.len() >= MAX_NODES {
            return Err(unreadable(self.number, format!("the line has over {MAX_NODES} words")));
        }
        self.end_run().and_then(|()| memory::push(&mut self.nodes, node))
    }

    /// Turns the word, number or `q[3]` before an assignment into a key.
    fn push_key(&mut self, is_equation: bool) -> Result<()> {
        let (name, node_count) = match (&self.nodes[..], &self.cells.values[..]) {
            // In `0: 2, 1: 0` the key is in one run with the previous value.
            (_, &[index]) | ([.., Node::Key(..)], &[_, index]) => {
                self.cells.values.pop();
                (index.to_string().into(), 0)
            }
            ([.., Node::Word(name)], []) => (name.clone(), 1),
            ([.., Node::Text(name)], []) => (name.into(), 1),
            ([.., Node::Word(name), Node::Arrays(array)], []) if array.width < 2 => {
                let index = array.cells.values.first().map(|index| format!("_{index}"));
                (name.clone() + &index.unwrap_or_default(), 2)
            }
            _ => ("".into(), 0),
        };
        self.nodes.truncate(self.nodes.len() - node_count);
        self.push_node(Node::Key(name, is_equation))
    }

    /// Moves `cells` to a matrix in `nodes`.
    fn push_array(&mut self, line: u64) -> Result<()> {
        let width = self.cells.values.len();
        if let Some(Node::Arrays(matrix)) = self.nodes.last_mut()
            && matrix.width == width
        {
            matrix.cells.append(&mut self.cells)?;
            return if width == 2 { Ok(()) } else { memory::push(&mut matrix.lines, line) };
        }
        let matrix = Matrix { cells: take(&mut self.cells), width, lines: vec![line] };
        memory::push(&mut self.nodes, Node::Arrays(matrix))
    }

    fn close_groups(&mut self) -> Result<()> {
        while !self.outer.is_empty() {
            self.close_group(Some("a bracket is never closed"))?;
        }
        self.end_run()
    }

    fn close_group(&mut self, fault: Option<&'static str>) -> Result<()> {
        let Some(Group { bracket, line, nodes, .. }) = self.outer.pop() else { return Ok(()) };
        match (&self.nodes[..], &self.cells.values[..], fault) {
            ([], values, None) => {
                // Lisp's `(6 . 4)`.
                if let (b'(', [_, EMPTY, _]) = (bracket, values) {
                    self.cells.values.remove(1);
                }
                (self.nodes, self.separator_count) = (nodes, 0);
                return self.push_array(line);
            }
            // The last row of `[0 2; 1 0]`.
            ([Node::Arrays(_)], [_, _, ..], _) => self.push_array(line)?,
            _ => {}
        }
        self.end_run()?;
        let nodes = std::mem::replace(&mut self.nodes, nodes);
        memory::push(&mut self.nodes, Node::Group(Group { bracket, line, nodes, fault }))
    }
}
