//! The puzzle of `count` and `list`: an empty board of N, or a file's.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use nqueens::{Board, Error, Forbidden};

use super::input::{ConstraintOptions, Input, InputOptions};
use super::number::parse_board_size;
use super::session::Session;

#[derive(clap::Args)]
pub struct EnumerationInput {
    /// The size of the board
    #[arg(value_name = "N", required_unless_present = "from", allow_negative_numbers = true, value_parser = parse_board_size)]
    pub n: Option<u32>,
    /// Only the completions of this puzzle; - is standard input
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// Solutions that are rotations or reflections of each other count as one
    #[arg(long)]
    pub unique: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    constraints: ConstraintOptions,
}

pub enum Puzzle {
    /// An empty board of this size, with nothing forbidden.
    Plain(u32),
    Given(Board, Forbidden),
    /// Two queens in one row, which is a definite no.
    SharedRow(Error),
}

impl EnumerationInput {
    pub fn is_plain(&self) -> bool {
        self.from.is_none() && self.constraints.blocked.is_none()
    }

    pub fn create_input<'a>(&self, session: &'a Session) -> Result<Input<'a>> {
        let n = self.n.or(self.input.n);
        ensure!(self.input.n.is_none() || self.input.n == n, "N and -n give different sizes");
        Ok(Input::new(session, &InputOptions { n, ..self.input.clone() }, &self.constraints, true))
    }

    pub fn read_puzzle(&self, session: &Session) -> Result<Puzzle> {
        let (input, console) = (self.create_input(session)?, &session.console);
        console.record(|it| (it.n, it.unique) = (self.n.map(u64::from), Some(self.unique)));
        if let Some(path) = &self.from {
            let reading = input.read_board(path)?;
            let shared_row = reading.check_rows().err().map(Puzzle::SharedRow);
            return Ok(shared_row.unwrap_or(Puzzle::Given(reading.board, reading.forbidden)));
        }
        let (InputOptions { notation, board, field, .. }, n) = (&self.input, self.n.unwrap_or(0));
        let flags = [notation.is_some(), board.is_some(), field.is_some()];
        for (_, name) in flags.iter().zip(["notation", "board", "field"]).filter(|it| *it.0) {
            console.warn(format!("--{name} has no effect without --from"));
        }
        Ok(match self.is_plain() {
            true => Puzzle::Plain(n),
            false => Puzzle::Given(Board::empty(n)?, input.read_blocked(n, None)?),
        })
    }
}
