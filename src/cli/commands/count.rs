//! The `count` command. A bare number on its standard output is always an exact total.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use nqueens::format::Reading;
use nqueens::report::{Status, format_count, format_integer, format_seconds};
use nqueens::{CountOptions, Progress, Shard};

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::each::Answer;
use crate::cli::enumeration::{EnumerationInput, Puzzle};
use crate::cli::options::CommonOption;
use crate::cli::session::Session;

const EXAMPLES: &str = "\
Examples:
  nqueens count 16
  nqueens count 12 --unique
  nqueens count --from puzzle.txt
  nqueens count 24 --estimate              How long would it take here?
  nqueens count 22 --checkpoint 22.json    Run it again to resume
  nqueens count 22 --shard 3/8 --checkpoint 22-3.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Count {
    /// Save progress to this file every two seconds, and resume from it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "blocked"])]
    checkpoint: Option<PathBuf>,
    /// Run only shard I of K; `merge` sums the shards' checkpoints
    #[arg(long, value_name = "I/K", conflicts_with_all = ["from", "blocked"])]
    shard: Option<Shard>,
    /// The format version of a new checkpoint; 1 or 2 adds a shard to a count of that version
    #[arg(long, value_name = "V", requires = "checkpoint", value_parser = clap::value_parser!(u32).range(1..=3))]
    checkpoint_version: Option<u32>,
    /// Estimate the time and the total from a few seconds of random work
    #[arg(long, conflicts_with_all = ["from", "blocked", "checkpoint", "shard"])]
    estimate: bool,
    /// Print a line for each puzzle of --from, as it arrives; with --json, JSON Lines
    #[arg(long, requires = "from")]
    each: bool,
    #[command(flatten)]
    input: EnumerationInput,
}

impl Runnable for Count {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        use CommonOption::{Base, Gpu, Json, Seed, SeveralGpus};
        if self.input.is_plain() {
            vec![Gpu, SeveralGpus, Seed, Json]
        } else {
            vec![Base, Seed, Json]
        }
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        if self.each {
            let count = |puzzle: Reading| match puzzle.check_rows() {
                Ok(()) => Ok(session
                    .solver
                    .count_avoiding(&puzzle.board, &puzzle.forbidden, self.input.unique)?
                    .solutions),
                Err(_) => Ok(0),
            };
            return self.input.with_puzzles(|puzzles| {
                puzzles.answer_each(session, console, |puzzle| count(puzzle).map(Answer::Count))
            });
        }
        let result = self.run_count(session, console);
        if let Some(progress) = session.get_last_progress() {
            console.set_interrupt_note(self.describe_progress(progress));
        }
        result
    }
}

impl Count {
    fn describe_progress(&self, Progress { done, total, .. }: Progress) -> String {
        let tasks = format!("{} of {}", format_integer(done), format_count(total, "task"));
        match &self.checkpoint {
            _ if self.estimate => format!(
                "after {}% of the estimate's sample; allow it more time",
                100 * done / total
            ),
            Some(path) => {
                format!("with {tasks} saved in {}; run the same command to resume", path.display())
            }
            None if self.input.is_plain() => {
                format!("after {tasks}; with --checkpoint FILE, a count can resume")
            }
            None => format!("after {tasks}"),
        }
    }

    fn run_count(&self, session: &Session, console: &mut Console) -> Result<()> {
        let mut options = CountOptions::new().unique(self.input.unique);
        if let Some(path) = &self.checkpoint {
            ensure!(path != "-", "a checkpoint must be a file");
            options = options.checkpoint(path);
        }
        if let Some(version) = self.checkpoint_version {
            options = options.checkpoint_version(version);
        }
        if let Some(advice) = options.get_restart_advice() {
            console.warn(advice);
        }
        let puzzle = self.input.read_puzzle(session, console)?;
        console.flush_footnotes();
        let count = match (puzzle, self.shard) {
            (Puzzle::Plain(n), _) if n > CountOptions::MAX_N => bail!(
                "N must be between 1 and {}, but is {n}; for an approximate total, use `nqueens estimate`",
                CountOptions::MAX_N
            ),
            (Puzzle::Given(board, forbidden), _) => {
                session.solver.count_avoiding(&board, &forbidden, self.input.unique)?
            }
            (Puzzle::SharedRow(_), _) => {
                (console.report.status, console.report.solutions) =
                    (Some(Status::Counted), Some(0));
                console.add_line("0");
                return Ok(());
            }
            (Puzzle::Plain(n), None) if self.estimate => {
                return estimate_count(n, self.input.unique, session, console);
            }
            (Puzzle::Plain(n), None) => session.solver.count(n, &options)?,
            (Puzzle::Plain(n), Some(shard)) => {
                return self.run_shard(n, shard, &options, session, console);
            }
        };
        console.report.record_count(&count);
        if let Some(error) = &count.checkpoint_error {
            console.warn(error.to_string());
        }
        console.add_line(count.solutions.to_string());
        Ok(())
    }

    fn run_shard(
        &self,
        n: u32,
        shard: Shard,
        options: &CountOptions,
        session: &Session,
        console: &mut Console,
    ) -> Result<()> {
        if self.checkpoint.is_none() {
            console.warn("without --checkpoint, `merge` cannot use this shard".to_owned());
        }
        let count = session.solver.count_shard(n, shard, options)?;
        console.report.record_shard(shard, &count);
        if let Some(error) = &count.checkpoint_error {
            console.warn(error.to_string());
        }
        console.add_line(format!(
            "Shard {shard} is done, with a subtotal of {}. For the total, merge all shards.",
            count.subtotal
        ));
        Ok(())
    }
}

fn estimate_count(n: u32, unique: bool, session: &Session, console: &mut Console) -> Result<()> {
    let estimate = session.solver.estimate_count(n, unique)?;
    console.report.record_estimate(&estimate);
    console.add_line(format!(
        "Estimate for N = {n}, from {} of {}, with one standard error:",
        format_count(estimate.tasks_sampled, "random sample"),
        format_count(estimate.tasks, "task"),
    ));
    console.add_line(format!(
        "  time       {} ± {}",
        format_seconds(estimate.estimated_s),
        format_seconds(estimate.estimated_s_standard_error)
    ));
    console.add_line(format!(
        "  solutions  about {:.3e} ± {:.1e}",
        estimate.estimated_solutions, estimate.estimated_solutions_standard_error
    ));
    console.record_run(&estimate.run);
    Ok(())
}
