//! The `list` command.

use anyhow::{Result, ensure};
use nqueens::report::Status;
use nqueens::{Board, Error, Forbidden, Solutions};

use super::{Base, Json, Outcome, Session};
use crate::cli::enumeration::{EnumerationInput, Puzzle};
use crate::cli::output::{self, OutputOptions};

/// Above this, solutions may come so slowly that each should be seen at once.
const MAX_BUFFERED_N: u32 = 20;

const EXAMPLES: &str = "\
Examples:
  nqueens list 8 --unique
  nqueens list 20 --limit 5
  nqueens list 12 -o all.npy
  nqueens list --from puzzle.txt";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct List {
    /// Stop after this many
    #[arg(long, value_name = "K", value_parser = crate::cli::number::parse_integer)]
    limit: Option<u64>,
    #[command(flatten)]
    input: EnumerationInput,
    #[command(flatten)]
    output: OutputOptions,
}

impl List {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(&[Base, Json]);
        let output = self.output.open_or_stdout()?;
        let (given, forbidden) = match self.input.read_puzzle(session)? {
            Puzzle::Plain(n) => {
                let limit = Solutions::MAX_EMPTY_ROWS;
                ensure!(n <= limit, "listing takes N up to {limit}");
                (Board::empty(n)?, Forbidden::new())
            }
            Puzzle::Given(board, forbidden) => (board, forbidden),
            Puzzle::SharedRow(error) => return Ok(Outcome::SharedRow(error)),
        };
        let solutions = session.solver.list_avoiding(&given, &forbidden)?;
        let mut solutions = if self.input.unique { solutions.unique() } else { solutions };
        let mut listed = 0;
        let result = output::write_set(output, given.n(), session, &mut |writer| {
            while Some(listed) != self.limit
                && let Some(board) = solutions.next()
            {
                writer.write_board(&board?)?;
                if given.n() > MAX_BUFFERED_N {
                    writer.flush()?;
                }
                listed += 1;
            }
            solutions.proof().map_or(Ok(()), |proof| Err(Error::Impossible(proof)))
        });
        let status = if Some(listed) == self.limit { Status::Solved } else { Status::Counted };
        Ok(Outcome::Listed(status, listed, solutions.summary()).followed_by(result, None))
    }
}
