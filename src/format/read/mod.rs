//! The reader. Data flows one way, and no stage changes another's state:
//!
//! | Stage | Files |
//! |---|---|
//! | Bytes to tokens, and tokens to lines | `source`, `lexer`, `line` |
//! | Where each record starts and ends | `records` |
//! | A parser for each notation, which gives a `draft` | `runs`, `brackets`, `object`, `rows`, `table`, `grid`, `fen`, `npy` |
//! | Shape, size and base | `resolve` |
//!
//! Four rules hold throughout:
//!
//! 1. What a key, a heading or an option declares beats what the values look like.
//! 2. Form makes a record, and values never do: a run of three numbers, pairs or squares is one.
//! 3. Every record gets a verdict. One that does not parse is malformed, and the rest go on.
//! 4. Where two readings are plausible, the record is malformed, and the cause names the option.

/// Returns an error with a formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => { return Err(unreadable(None, format!($($cause)*))) };
}

mod brackets;
mod draft;
mod fen;
mod grid;
mod lexer;
mod line;
mod npy;
mod object;
mod records;
mod resolve;
mod rows;
mod runs;
mod source;
mod table;

use std::io::Read;
use std::mem::take;

use compact_str::CompactString;

// The vocabulary that the stages share.
use self::{draft::*, lexer::*, line::*, rows::Rows, source::*};
use super::*;
use crate::error::{InputError, check_range};
use crate::memory;

/// How deep strings are searched for records inside strings.
const MAX_STRING_DEPTH: u32 = 4;

type Visit<'a> = &'a mut dyn FnMut(Draft) -> Result<()>;

/// The options of one pass over a text.
#[derive(Clone, Copy, Default)]
struct Settings<'a> {
    reader: Reader,
    fields: Fields<'a>,
    /// The text is a model's answer, in which `#` starts a heading and no comment.
    is_answer: bool,
    string_depth: u32,
}

impl Settings<'_> {
    fn allows_grids(&self) -> bool {
        let is_allowed = matches!(self.reader.options.notation, None | Some(Notation::Grid));
        is_allowed && self.fields.board.is_none()
    }

    fn for_puzzle(&self) -> Self {
        let options = ReadOptions { partial: true, notation: None, ..self.reader.options };
        Self { reader: Reader { options, ..self.reader }, ..*self }
    }

    /// The records of a string on `line`, or if it has none, its strays.
    fn find_nested_drafts(&self, text: &str, line: u64) -> Drafts {
        let (mut drafts, string_depth) = (Vec::new(), self.string_depth + 1);
        let is_name = text.bytes().all(|byte| byte.is_ascii_alphabetic() && byte != b'Q');
        if string_depth > MAX_STRING_DEPTH || is_name {
            return Ok(drafts);
        }
        let (reader, fields) = (self.reader.line_by_line(false), Fields::default());
        let settings = Self { reader, fields, string_depth, ..*self };
        // A line of the string is no line of the file.
        let mut keep = |draft: Draft| {
            let is_stray = draft.is_stray;
            let draft = match draft.body {
                Err(Error::Unreadable { cause, .. }) => Draft::malformed(line, cause),
                _ => Draft { line: Some(line), ..draft },
            };
            memory::push(&mut drafts, draft.stray_if(is_stray))
        };
        match records::split_records(&mut Source::new(&mut text.as_bytes()), settings, &mut keep) {
            Err(Error::Unreadable { cause, .. }) => Ok(vec![Draft::new(line, Err(cause))]),
            result => result.map(|()| drafts),
        }
    }

    /// The one record of a field's text: what is inside its last `<answer>` tags, or its last board.
    fn parse_answer(&self, text: &str, line: u64) -> Result<Draft> {
        let tag = text.to_ascii_lowercase().rfind("<answer>");
        let answer = tag.and_then(|start| text[start + 8..].split("</").next()).unwrap_or(text);
        let mut drafts = Self { is_answer: true, ..*self }.find_nested_drafts(answer, line)?;
        // A number or a pair in a sentence is no answer.
        let keeps_strays = self.reader.options.partial || !answer.contains(char::is_alphabetic);
        drafts.retain(|draft| !draft.is_stray || keeps_strays);
        Ok(self.select_last(drafts, line))
    }

    fn select_last(&self, mut drafts: Vec<Draft>, line: u64) -> Draft {
        let (last, options) = (drafts.pop(), &self.reader.options);
        let mut boards = vec![Draft::malformed(line, "the field holds no board")];
        last.map(|it| resolve::split_draft(it, options, &mut |it| memory::push(&mut boards, it)));
        boards.swap_remove(boards.len() - 1).stray_if(false)
    }
}

/// Passes each record of `input` to `visit`, in order.
pub fn read_records(
    reader: Reader,
    input: &mut dyn Read,
    fields: Fields,
    visit: &mut dyn FnMut(Record) -> Result<()>,
) -> Result<()> {
    check_range("the base", reader.options.base.max(reader.default_base).unwrap_or(0), 0..=1)?;
    crate::model::check_board_size(reader.options.n.unwrap_or(1).into())?;
    let settings = Settings { reader, fields, ..Settings::default() };
    let puzzle_options = settings.for_puzzle().reader.options;
    // Objects with a named field are independent, so none takes its base from another.
    let has_shared_base = fields.board.is_none() && fields.puzzle.is_none();
    let (mut previous_base, mut number) = (reader.default_base, 0);
    let mut resolve_draft = |mut draft: Draft| {
        let line = draft.line;
        let puzzle = fields.puzzle.map(|name| match draft.puzzle.take() {
            Some(puzzle) => resolve::resolve(*puzzle, &puzzle_options, None),
            None => Err(unreadable(line, format!("there is no puzzle in {}", quote(name)))),
        });
        let mut reading = resolve::resolve(draft, &reader.options, previous_base);
        if let Some(reading) = reading.as_mut().ok().filter(|it| has_shared_base && it.has_base())
            && previous_base.replace(reading.base) == Some(1 - reading.base)
            && number > 0
        {
            reading.warnings.push("some boards count from 0, and others from 1".to_owned());
        }
        number += 1;
        visit(Record { number, line, reading, puzzle: puzzle.map(Box::new) })
    };
    let mut split_draft = |draft| resolve::split_draft(draft, &reader.options, &mut resolve_draft);

    let magic = npy::read_prefix(input, NPY_MAGIC.len() as u64)?;
    let mut input = magic.chain(input);
    if magic == NPY_MAGIC && has_shared_base {
        npy::read_arrays(&mut input, &mut split_draft)?;
    } else {
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let mut text = decoder.utf8_passthru(true).strip_bom(true).build(input);
        records::split_records(&mut Source::new(&mut text), settings, &mut split_draft)?;
    }
    let field = fields.board.map(|name| format!("the file has no key or column {}", quote(name)));
    let cause = field.unwrap_or("the file holds no board".into());
    if number > 0 { Ok(()) } else { Err(unreadable(None, cause)) }
}

/// Escapes and truncates text from a file for a message.
fn quote(text: &str) -> String {
    let prefix: String = text.chars().take(40).collect();
    format!("{prefix:?}{}", if prefix.len() < text.len() { "..." } else { "" })
}
