//! The `complete` command.

use std::path::PathBuf;

use anyhow::Result;
use nqueens::draw::Drawing;
use nqueens::format::Reading;
use nqueens::report::{format_count, format_integer};

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::each::{Answer, Puzzles};
use crate::cli::input::{ConstraintOptions, InputOptions};
use crate::cli::options::CommonOption;
use crate::cli::output::{self, OutputOptions};
use crate::cli::session::Session;
use crate::cli::trace::TraceOptions;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '_ 1 _ 0 _ _ _ _' | nqueens complete - --time-limit 1m")]
pub struct Complete {
    /// The puzzle, in any common notation; - is standard input
    file: PathBuf,
    /// Print a line for each puzzle of the file, as it arrives; with --json, JSON Lines
    #[arg(long, conflicts_with_all = ["output", "format", "trace"])]
    each: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    constraints: ConstraintOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Runnable for Complete {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        CommonOption::ALL.into()
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        if self.each {
            let puzzles = Puzzles {
                path: &self.file,
                input: &self.input,
                constraints: &self.constraints,
                is_partial: true,
            };
            return puzzles.answer_each(session, console, |puzzle| {
                puzzle.check_rows()?;
                Ok(Answer::Solution(
                    session.solver.complete_avoiding(&puzzle.board, &puzzle.forbidden)?.into(),
                ))
            });
        }
        console.set_interrupt_note(super::NOTHING_PROVED);
        let output = self.output.open()?;
        let reading =
            self.constraints.read_file(&self.input, &self.file, true, session, console)?;
        if let Err(error) = reading.check_rows() {
            console.record_shared_row(&error);
            return Ok(());
        }
        let Reading { board: given, forbidden, .. } = reading;
        output::check_size(&output, given.n().into(), 1)?;
        console.report.seed = Some(session.options.seed());
        let solution = self
            .trace
            .record(session, console, || session.solver.complete_avoiding(&given, &forbidden))?;
        let placed = solution.effort.start_conflicts;
        let pinned = *console.report.pinned.insert(given.n() - placed);
        let detail = format!(
            "Placed {} beside the {} given.",
            format_count(placed, "queen"),
            format_integer(pinned)
        );
        console.record_solution(&solution, detail);
        let drawing = Drawing::from_solution(&solution.board).given(&given).forbidden(&forbidden);
        output::write_board(output, drawing, session, console)
    }
}
