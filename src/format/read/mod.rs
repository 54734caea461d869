//! The reader. Data flows one way, and no stage changes another's state:
//!
//! | Stage | Files |
//! |---|---|
//! | Bytes to tokens, and tokens to lines | `source`, `lexer`, `line` |
//! | Where each record starts and ends | `records` |
//! | A parser for each notation, which gives a `draft` | `runs`, `object`, `rows`, `table`, `grid`, `fen`, `npy` |
//! | Shape, size and base | `resolve` |
//!
//! `docs/formats.md` has the four rules that hold throughout.

/// Returns an error with a formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => { return Err(unreadable(None, format!($($cause)*))) };
}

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

use std::io::{self, Read};
use std::{mem::take, ops::Range, vec::IntoIter};

use {bstr::ByteSlice, compact_str::CompactString, logos::Logos};

// The vocabulary that the stages share.
use self::{draft::*, lexer::*, line::*, object::Object, rows::RowList, source::*};
use super::*;
use crate::{error::InputError, error::check_range, memory};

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
        let mut keep = |mut draft: Draft| {
            if let Err(Error::Unreadable { line: fault_line, .. }) = &mut draft.body {
                *fault_line = Some(line);
            }
            memory::push(&mut drafts, Draft { line: Some(line), ..draft })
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

impl Reader {
    /// Passes each record to `visit` in order, malformed ones too. There is at least one.
    ///
    /// # Errors
    /// [`Error::Unreadable`] if the file has no record or exceeds a limit, and any error of `visit`.
    pub fn read_records(
        &self,
        mut input: impl Read,
        fields: Fields,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let Self { options, default_base, .. } = self;
        check_range("the base", options.base.max(*default_base).unwrap_or(0), 0..=1)?;
        crate::model::check_board_size(options.n.unwrap_or(1).into())?;
        let settings = Settings { reader: *self, fields, ..Settings::default() };
        // Objects with a named field are independent, so none takes its base from another.
        let is_plain = fields.board.is_none() && fields.puzzle.is_none();
        let (mut previous_base, mut number) = (*default_base, 0);
        let mut resolve_draft = |mut draft: Draft| {
            let (line, puzzle_options) = (draft.line, || settings.for_puzzle().reader.options);
            let puzzle = fields.puzzle.map(|name| match draft.puzzle.take() {
                Some(puzzle) => resolve::resolve(*puzzle, &puzzle_options(), None),
                None => Err(unreadable(line, format!("there is no puzzle in {}", quote(name)))),
            });
            let mut reading = resolve::resolve(draft, options, previous_base);
            if let Some(reading) = reading.as_mut().ok().filter(|it| is_plain && it.has_base())
                && (previous_base.replace(reading.base) == Some(1 - reading.base) && number > 0)
            {
                reading.warnings.push("some boards count from 0, and others from 1".to_owned());
            }
            number += 1;
            visit(Record { number, line, reading, puzzle: puzzle.map(Box::new) })
        };
        let mut split_draft = |draft| resolve::split_draft(draft, options, &mut resolve_draft);
        let magic = npy::read_prefix(&mut input, NPY_MAGIC.len() as u64)?;
        if magic == NPY_MAGIC && is_plain {
            npy::read_arrays(&mut magic.chain(input), &mut split_draft)?;
        } else {
            let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
            let mut text = decoder.utf8_passthru(true).strip_bom(true).build(magic.chain(input));
            records::split_records(&mut Source::new(&mut text), settings, &mut split_draft)?;
        }
        match (number, fields.board) {
            (0, Some(name)) => refuse!("the file has no key or column {}", quote(name)),
            (0, None) => refuse!("the file holds no board"),
            _ => Ok(()),
        }
    }
}

/// Escapes and truncates text from a file for a message.
fn quote(text: &str) -> String {
    let prefix: String = text.chars().take(40).collect();
    format!("{prefix:?}{}", if prefix.len() < text.len() { "..." } else { "" })
}
