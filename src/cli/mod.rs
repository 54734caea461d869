//! The command line. Only this module prints, handles signals or names a flag.

mod commands;
mod console;
mod each;
mod enumeration;
mod hints;
mod input;
mod number;
mod options;
mod outcome;
mod output;
mod progress;
mod session;
mod summary;
mod terminal;
mod trace;
mod usage;
mod watchdog;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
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
    limit_arenas();
    let target = usage::find_report_target();
    let Cli { command, options } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage::report_usage_error(&error, target).into(),
    };
    options.init_logging();
    watchdog::exit(Session::run(options, target, |session| command.run(session)))
}

/// Under `ulimit -v`, makes all threads share one arena. glibc reserves 64 MB of address space for
/// each thread's own if that much is free, so that a job could pass at 80 MB and fail at 130 MB.
fn limit_arenas() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: `mallopt` takes no pointer, and the process has no other thread yet.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
