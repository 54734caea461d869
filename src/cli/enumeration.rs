//! The puzzle of `count` and `list`: an empty board of N, or a file's.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use nqueens::{Board, Error, Forbidden};

use super::console::Console;
use super::each::Puzzles;
use super::input::{ConstraintOptions, InputOptions};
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

    fn get_input(&self) -> Result<InputOptions> {
        ensure!(
            self.n.zip(self.input.n).is_none_or(|(a, b)| a == b),
            "N and -n give different sizes"
        );
        Ok(InputOptions { n: self.n.or(self.input.n), ..self.input.clone() })
    }

    /// Calls `answer` with the file of `--from`.
    pub fn with_puzzles(&self, answer: impl FnOnce(Puzzles) -> Result<()>) -> Result<()> {
        let path = self.from.as_deref().context("--each needs --from FILE")?;
        answer(Puzzles {
            path,
            input: &self.get_input()?,
            constraints: &self.constraints,
            is_partial: true,
        })
    }

    pub fn read_puzzle(&self, session: &Session, console: &mut Console) -> Result<Puzzle> {
        let input = self.get_input()?;
        console.report.n = self.n.map(u64::from);
        console.report.unique = Some(self.unique);
        let Some(path) = &self.from else {
            for (flag, is_given) in [
                ("--notation", self.input.notation.is_some()),
                ("--board", self.input.board.is_some()),
                ("--field", self.input.field.is_some()),
            ] {
                if is_given {
                    console.warn(format!("{flag} has no effect without --from"));
                }
            }
            let n = self.n.unwrap_or(0);
            return Ok(match self.is_plain() {
                true => Puzzle::Plain(n),
                false => Puzzle::Given(
                    Board::empty(n)?,
                    self.constraints.create_blocked_file(session).read(n, None, console)?,
                ),
            });
        };
        let reading = self.constraints.read_file(&input, path, true, session, console)?;
        Ok(reading
            .check_rows()
            .map_or_else(Puzzle::SharedRow, |()| Puzzle::Given(reading.board, reading.forbidden)))
    }
}
