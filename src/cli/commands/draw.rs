//! The `draw` command.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};

use nqueens::draw::{Drawing, SetDensity};
use nqueens::format::Reading;
use nqueens::report::format_count;

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::input::{self, ConstraintOptions, InputOptions};
use crate::cli::options::CommonOption;
use crate::cli::output::{self, Output, OutputFormat, OutputOptions};
use crate::cli::session::Session;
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

impl Runnable for Draw {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        vec![CommonOption::Base, CommonOption::Json]
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let output = self.output.open()?;
        if let Some(Output { format: OutputFormat::Board(_), .. }) = output {
            bail!("draw writes only png and svg; use -o board.png, or --format svg");
        }
        let (mut first, mut density, mut board_count) = (None::<Reading>, None, 0u64);
        let (start, reader) =
            (Instant::now(), self.constraints.create_reader(&self.input, false, session));
        self.input.read_records(&self.file, reader, None, None, session, |record| {
            let reading = record.reading?;
            input::record_warnings(console, &reading);
            board_count += 1;
            let Some(first) = &first else {
                input::record_reading(console, first.insert(reading));
                return Ok(());
            };
            let density = match &mut density {
                Some(density) => density,
                none => {
                    let density = none.insert(SetDensity::new(first.board.n())?);
                    density.add_placement(&first.clone().into_placement().0).map(|()| density)?
                }
            };
            density.add_placement(&reading.into_placement().0)
        })?;
        console.report.read_s = Some(start.elapsed().as_secs_f64());
        if let Some(density) = density {
            let Some(Output { destination, format: OutputFormat::Picture(picture) }) = output
            else {
                bail!(
                    "the file holds several boards; select one with --board, or add -o density.png"
                );
            };
            console.report.board_count = Some(board_count);
            console.add_line(format!("The density of {}.", format_count(board_count, "board")));
            let base = output::get_output_base(session, console);
            return destination.write(session, console, |sink| density.write(sink, picture, base));
        }
        let first = first.expect("a file has at least one record");
        let (placement, forbidden) =
            self.constraints.create_blocked_file(session).add_to(first, console)?.into_placement();
        if output.is_none() && placement.board().n() > terminal::MAX_N {
            bail!("this board is too large for the terminal; add -o board.png");
        }
        output::write_board(
            output,
            Drawing::from_placement(&placement).forbidden(&forbidden),
            session,
            console,
        )
    }
}
