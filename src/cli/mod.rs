//! The command line. Only this module prints, handles signals or names a flag.

mod allocator;
mod blocked;
mod commands;
mod console;
mod each;
mod enumeration;
mod hints;
mod input;
mod number;
mod options;
mod output;
mod progress;
mod result_lines;
mod session;
mod source;
mod summary;
mod terminal;
mod trace;
mod usage;
mod watchdog;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use console::Console;
use options::CommonOptions;
use session::Session;

const EXAMPLES: &str = "\
Examples:
  nqueens solve 19M                        Find and check a solution
  nqueens solve 10M --start random -o b.npy
  nqueens verify my-board.txt              Count the conflicts of a board
  nqueens complete puzzle.fen              Fill a partial board, or prove that it is impossible
  nqueens count 18                         Count every solution
  nqueens selftest                         Check this machine's GPUs against its CPU
  nqueens bench                            Benchmark this machine's CPU and GPU

Exit status: 0 done, 1 a definite no, 2 an error, 3 gave up, 128 + S interrupted by signal S.";

/// Solves, completes, verifies and counts N-Queens boards, on a GPU or the CPU
#[derive(Parser)]
#[command(name = "nqueens", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: CommonOptions,
}

pub fn main() -> ExitCode {
    allocator::limit_arenas();
    let target = usage::find_report_target();
    let Cli { command, options } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage::report_usage_error(&error, target).into(),
    };
    options.init_logging();
    let command = command.as_runnable();
    let mut console = Console::new(target);
    for flag in options.find_ignored_flags(command.get_supported_options()) {
        console.warn(format!("{flag} has no effect on this command"));
    }
    let session = Session::new(options, target);
    let result = command.run(&session, &mut console);
    watchdog::exit(session.finish(console, result))
}
