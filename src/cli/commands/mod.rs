//! The subcommands, one per file.

mod adapters;
mod bench;
mod complete;
mod count;
mod draw;
mod estimate;
mod list;
mod manual;
mod merge;
mod repair;
mod sample;
mod selftest;
mod solve;
mod verify;

use super::console::Console;
use super::options::CommonOption;
use super::session::Session;

/// The interrupt note of a search.
const NOTHING_PROVED: &str = "with nothing proved";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find one solution
    Solve(solve::Solve),
    /// Verify a board, and count its conflicts
    Verify(verify::Verify),
    /// Turn any full board into a solution, moving few queens
    Repair(repair::Repair),
    /// Fill a partial board, leaving its queens where they are
    Complete(complete::Complete),
    /// Count solutions
    Count(count::Count),
    /// Sum the shards of one count
    Merge(merge::Merge),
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
    Selftest(selftest::Selftest),
    /// List the adapters, their limits, and which one is selected
    Adapters(adapters::Adapters),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Print the man page
    Man(manual::Man),
}

pub trait Runnable {
    /// The common options that affect this command with its arguments.
    fn get_supported_options(&self) -> Vec<CommonOption>;

    fn run(&self, session: &Session, console: &mut Console) -> anyhow::Result<()>;
}

impl Command {
    pub fn as_runnable(&self) -> &dyn Runnable {
        match self {
            Self::Solve(command) => command,
            Self::Verify(command) => command,
            Self::Repair(command) => command,
            Self::Complete(command) => command,
            Self::Count(command) => command,
            Self::Merge(command) => command,
            Self::List(command) => command,
            Self::Sample(command) => command,
            Self::Estimate(command) => command,
            Self::Draw(command) => command,
            Self::Bench(command) => command,
            Self::Selftest(command) => command,
            Self::Adapters(command) => command,
            Self::Completions(command) => command,
            Self::Man(command) => command,
        }
    }
}
