//! The `draw` command.

use std::path::PathBuf;

use anyhow::{Result, bail};

use nqueens::draw::Drawing;

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::input::{ConstraintOptions, InputOptions};
use crate::cli::options::CommonOption;
use crate::cli::output::{self, Output, OutputFormat, OutputOptions};
use crate::cli::session::Session;
use crate::cli::terminal;

const EXAMPLES: &str = "\
Examples:
  nqueens draw board.txt -o board.svg      A chessboard up to N = 100, with attacks in red
  nqueens draw huge.npy -o density.png     A density map above that
  nqueens draw board.fen                   A small board, in the terminal";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Draw {
    /// The board, in any common notation; - is standard input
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

    fn writes_boards_to_stdout(&self) -> bool {
        self.output.is_stdout(false)
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let output = self.output.open()?;
        if let Some(Output { format: OutputFormat::Board(_), .. }) = output {
            bail!("draw writes only png and svg; use -o board.png, or --format svg");
        }
        let (placement, forbidden) = self
            .constraints
            .read_file(&self.input, &self.file, false, session, console)?
            .into_placement();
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
