//! The `draw` command.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use nqueens::draw::{Drawing, SetDensity};
use nqueens::format::Reading;
use nqueens::report::format_count;

use super::{Base, Json, Outcome, Session};
use crate::cli::input::{ConstraintOptions, Input, InputOptions};
use crate::cli::output::OutputFormat::{Board, Picture};
use crate::cli::output::{self, Output, OutputOptions};
use crate::cli::terminal;

const EXAMPLES: &str = "\
Examples:
  nqueens draw board.txt -o board.svg      A chessboard up to N = 100, with attacks in red
  nqueens draw huge.npy -o density.png     A density map above that
  nqueens draw boards.txt -o density.png   The density of a whole set
  nqueens draw board.fen                   A small board, in the terminal";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Draw {
    /// The board or boards, in any common notation; - is standard input
    file: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    constraints: ConstraintOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl Draw {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(&[Base, Json]);
        let output = self.output.open()?;
        if let Some(Output { format: Board(_), .. }) = output {
            bail!("draw writes only png and svg; use -o board.png, or --format svg");
        }
        let (mut first, mut density, mut board_count) = (None::<Reading>, None, 0u64);
        let (start, input) =
            (Instant::now(), Input::new(session, &self.input, &self.constraints, false));
        input.read_records(&self.file, None, |record| {
            let reading = record.reading?;
            input.record_reading(&reading, None);
            board_count += 1;
            let Some(first) = &first else {
                first = Some(reading);
                return Ok(());
            };
            if density.is_none() {
                let density = density.insert(SetDensity::new(first.board.n())?);
                density.add_placement(&first.clone().into_placement().0)?;
            }
            density.as_mut().map_or(Ok(()), |it| it.add_placement(&reading.into_placement().0))
        })?;
        input.record_time(start);
        if let Some(density) = density {
            let advice = "select one with --board, or add -o density.png";
            let Some(Output { destination, format: Picture(picture) }) = output else {
                bail!("the file holds several boards; {advice}");
            };
            let boards = format_count(board_count, "board");
            session.console.add_line(format!("The density of {boards}."));
            let base = session.get_output_base();
            destination.write(session, |sink| density.write(sink, picture, base))?;
            return Ok(Outcome::Picture(Some(board_count)));
        }
        let first = first.expect("a file has at least one record");
        let (placement, forbidden) = input.add_blocked(first)?.into_placement();
        if output.is_none() && placement.board().n() > terminal::MAX_N {
            bail!("this board is too large for the terminal; add -o board.png");
        }
        let drawing = Drawing::from_placement(&placement).forbidden(&forbidden);
        output::write_board(output, drawing, session).map(|()| Outcome::Picture(None))
    }
}
