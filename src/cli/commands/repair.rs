//! The `repair` command.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use nqueens::draw::Drawing;
use nqueens::report::format_count;

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::input::InputOptions;
use crate::cli::options::CommonOption;
use crate::cli::output::{self, OutputOptions};
use crate::cli::session::Session;
use crate::cli::summary;
use crate::cli::trace::TraceOptions;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nqueens repair almost.txt -o fixed.txt")]
pub struct Repair {
    /// The board, in any common notation; - is standard input
    file: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

impl Runnable for Repair {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        CommonOption::ALL.into()
    }

    fn writes_boards_to_stdout(&self) -> bool {
        self.output.is_stdout(false)
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        console.set_interrupt_note(super::NOTHING_PROVED);
        let output = self.output.open()?;
        let reader = self.input.create_reader(false, session);
        let (given, forbidden) =
            self.input.read_board(&self.file, reader, session, console)?.into_placement();
        ensure!(forbidden.is_empty(), "repair takes no forbidden squares; use `nqueens complete`");
        let board = given.board();
        output::check_size(&output, board.n().into(), 1)?;
        console.report.seed = Some(session.options.seed());
        // A partial board without a conflict is a puzzle, which `Solver::repair` refuses.
        let is_puzzle = board.placed() < board.n()
            && session.solver.verify_placement(&given)?.conflicts.attacking_pairs == 0;
        let repair = || {
            if is_puzzle {
                session.solver.repair(board)
            } else {
                session.solver.repair_placement(&given)
            }
        };
        let solution = self.trace.record(session, repair)?;
        let moved = format_count(solution.effort.moved.unwrap_or(0), "queen");
        let detail = format!(
            "Moved {moved}{}.",
            if solution.effort.minimal == Some(true) { ", the fewest possible" } else { "" }
        );
        summary::record_solution(console, &solution, detail);
        output::write_board(
            output,
            Drawing::from_solution(&solution.board).given(board),
            session,
            console,
        )
    }
}
