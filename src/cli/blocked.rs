//! The file of `--blocked`.

use std::io::Read;
use std::path::Path;

use nqueens::format::{ReadOptions, Reader, Reading};
use nqueens::{Error, Forbidden};

use super::console::Console;
use super::session::Session;
use super::source;

/// Blocked squares that apply to each puzzle, in that puzzle's size and base.
pub struct BlockedFile<'a> {
    pub path: Option<&'a Path>,
    pub symbol: char,
    pub session: &'a Session,
    /// A pipe can be read only once.
    pub bytes: Option<Vec<u8>>,
}

impl BlockedFile<'_> {
    pub fn add_to(
        &mut self,
        mut puzzle: Reading,
        console: &mut Console,
    ) -> nqueens::Result<Reading> {
        let base = (puzzle.has_base() && puzzle.board.placed() > 0).then_some(puzzle.base);
        puzzle.forbidden = puzzle.forbidden.union(self.read(puzzle.board.n(), base, console)?);
        Ok(puzzle)
    }

    /// The squares count from the file's own stated base, or else from `puzzle_base`.
    pub fn read(
        &mut self,
        n: u32,
        puzzle_base: Option<u32>,
        console: &mut Console,
    ) -> nqueens::Result<Forbidden> {
        let Some(path) = self.path else { return Ok(Forbidden::new()) };
        let (name, is_first) = (source::get_name(path), self.bytes.is_none());
        let refuse = |cause| Error::Unreadable { line: None, cause: format!("{name}: {cause}") };
        let name_file = |error| match error {
            Error::Unreadable { .. } | Error::Io(_) => refuse(error.to_string()),
            other => other,
        };
        let bytes = self.bytes.get_or_insert_default();
        if is_first {
            source::open(path, self.session)
                .and_then(|mut file| Ok(file.read_to_end(bytes)?))
                .map_err(name_file)?;
        }
        let options = ReadOptions {
            n: Some(n),
            base: puzzle_base.or(self.session.options.base),
            notation: None,
            partial: true,
        };
        let reading = Reader::new(options)
            .blocked_symbol(Some(self.symbol))
            .read_one(&bytes[..], None)
            .map_err(name_file)?;
        if is_first && reading.has_base() {
            console.add_footnote(format!(
                "Read the blocked squares of {name} as {}-based.",
                reading.base
            ));
        }
        let (marks, forbidden) = reading.into_placement();
        if !forbidden.is_empty() && marks.queens().next().is_some() {
            return Err(refuse("it has both queens and blocked squares; give it as the puzzle, with --blocked-symbol for a grid".to_owned()));
        }
        Ok(forbidden.block_squares(marks.queens()))
    }
}
