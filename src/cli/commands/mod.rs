//! The subcommands, and what each runs.

mod adapters;
mod bench;
mod complete;
mod count;
mod draw;
mod estimate;
mod list;
mod manual;
mod sample;
mod selftest;
mod solve;
mod verify;

use super::options::CommonOption::{self, Base, Gpu, Json, Seed, SeveralGpus};
use super::outcome::Outcome;
use super::session::Session;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find one solution
    Solve(solve::Solve),
    /// Verify a board, and count its conflicts
    Verify(verify::Verify),
    /// Turn any full board into a solution, moving few queens
    #[command(after_help = "Example:\n  nqueens repair almost.txt -o fixed.txt")]
    Repair(complete::Given),
    /// Fill a partial board, leaving its queens where they are
    #[command(after_help = "Example:\n  echo '_ 1 _ 0 _ _ _ _' | nqueens complete -")]
    Complete {
        #[command(flatten)]
        given: complete::Given,
        #[command(flatten)]
        constraints: super::input::ConstraintOptions,
    },
    /// Count solutions
    Count(count::Count),
    /// Sum the shards of one count
    Merge(count::Merge),
    /// Stream solutions in lexicographic order
    List(list::List),
    /// Draw uniformly random solutions
    Sample(sample::Sample),
    /// Estimate the number of solutions, for N up to 100,000
    Estimate(estimate::Estimate),
    /// Render a board of any size
    Draw(draw::Draw),
    /// Benchmark the CPU and the GPU on the same jobs
    Bench(bench::Bench),
    /// Check that every kernel gives the CPU's results on every adapter
    #[command(after_help = selftest::EXAMPLES)]
    Selftest,
    /// List the adapters, their limits, and which one is selected
    Adapters,
    /// Print a shell's completion script
    #[command(after_help = manual::COMPLETIONS_EXAMPLE)]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  nqueens man | man -l -")]
    Man,
}

impl Command {
    pub fn run(&self, session: &Session) -> Outcome {
        let result = match self {
            Self::Solve(command) => command.run(session),
            Self::Verify(command) => command.run(session),
            Self::Repair(given) => given.repair(session),
            Self::Complete { given, constraints } => given.complete(constraints, session),
            Self::Count(command) => command.run(session),
            Self::Merge(command) => command.run(session),
            Self::List(command) => command.run(session),
            Self::Sample(command) => command.run(session),
            Self::Estimate(command) => command.run(session),
            Self::Draw(command) => command.run(session),
            Self::Bench(command) => command.run(session),
            Self::Selftest => selftest::run(session),
            Self::Adapters => adapters::run(session),
            Self::Completions { shell } => manual::print_completions(*shell, session),
            Self::Man => manual::print_man_page(session),
        };
        let note = match self {
            Self::Solve(_) | Self::Repair(_) | Self::Complete { .. } => Some("with nothing proved"),
            Self::Estimate(_) => Some("with too few chains for an estimate"),
            _ => None,
        };
        result.unwrap_or_else(|error| Outcome::Stopped(error, None, note.map(str::to_owned)))
    }
}
