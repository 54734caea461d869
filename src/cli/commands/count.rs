//! The `count` and `merge` commands. A bare number on their standard output is always an exact total.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use nqueens::report::{format_count, format_integer, format_seconds};
use nqueens::{CountOptions, Progress, Shard, Solver};

use super::{Base, Gpu, Json, Outcome, Seed, Session, SeveralGpus};
use crate::cli::each::Answer;
use crate::cli::enumeration::{EnumerationInput, Puzzle};
use crate::cli::summary::describe_run;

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

impl Count {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        let options = [Base, Json, Seed, Gpu, SeveralGpus];
        session.accept_options(if self.input.is_plain() { &options[1..] } else { &options[..3] });
        if let Some(path) = self.input.from.as_ref().filter(|_| self.each) {
            return Ok(self.input.create_input(session)?.answer_each(path, |puzzle| {
                let (Ok(()), solver) = (puzzle.check_rows(), &session.solver) else {
                    return Ok(Answer::Count(0));
                };
                let count =
                    solver.count_avoiding(&puzzle.board, &puzzle.forbidden, self.input.unique)?;
                Ok(Answer::Count(count.solutions))
            }));
        }
        let (result, job) = session.solver.summarize(|solver| self.run_count(session, &solver));
        let note = job.and_then(|job| job.progress).map(|it| self.describe_progress(it));
        Ok(result.unwrap_or_else(|error| Outcome::Stopped(error, None, note)))
    }

    fn describe_progress(&self, Progress { done, total, .. }: Progress) -> String {
        let percentage = 100 * done / total.max(1);
        let tasks = format!("{} of {}", format_integer(done), format_count(total, "task"));
        match &self.checkpoint {
            _ if self.estimate => {
                format!("after {percentage}% of the estimate's sample; allow it more time")
            }
            Some(path) => {
                format!("with {tasks} saved in {}; run the same command to resume", path.display())
            }
            None if self.input.is_plain() => {
                format!("after {tasks}; with --checkpoint FILE, a count can resume")
            }
            None => format!("after {tasks}"),
        }
    }

    fn run_count(&self, session: &Session, solver: &Solver) -> Result<Outcome> {
        let (console, unique) = (&session.console, self.input.unique);
        let mut options = CountOptions::new().unique(unique);
        if let Some(path) = &self.checkpoint {
            ensure!(path != "-", "a checkpoint must be a file");
            options = options.checkpoint(path);
        }
        if let Some(version) = self.checkpoint_version {
            options = options.checkpoint_version(version);
        }
        options.get_restart_advice().into_iter().for_each(|advice| console.warn(advice));
        let puzzle = self.input.read_puzzle(session)?;
        console.flush_footnotes();
        let (max_n, advice) =
            (CountOptions::MAX_N, "for an approximate total, use `nqueens estimate`");
        let count = match (puzzle, self.shard) {
            (Puzzle::Plain(n), _) if n > max_n => {
                bail!("N must be between 1 and {max_n}, but is {n}; {advice}")
            }
            (Puzzle::Given(board, forbidden), _) => {
                solver.count_avoiding(&board, &forbidden, unique)?
            }
            (Puzzle::SharedRow(_), _) => {
                console.add_line(0);
                return Ok(Outcome::NoCompletion);
            }
            (Puzzle::Plain(n), None) if self.estimate => {
                let estimate = solver.estimate_count(n, unique)?;
                console.add_line(describe_estimate(n, &estimate));
                return Ok(Outcome::CountEstimate(estimate));
            }
            (Puzzle::Plain(n), None) => solver.count(n, &options)?,
            (Puzzle::Plain(n), Some(shard)) => {
                if self.checkpoint.is_none() {
                    console.warn("without --checkpoint, `merge` cannot use this shard");
                }
                let count = solver.count_shard(n, shard, &options)?;
                count.checkpoint_error.iter().for_each(|error| console.warn(error));
                let done = format!("Shard {shard} is done, with a subtotal of {}.", count.subtotal);
                console.add_line(done + " For the total, merge all shards.");
                return Ok(Outcome::Shard(shard, count));
            }
        };
        count.checkpoint_error.iter().for_each(|error| console.warn(error));
        console.add_line(count.solutions);
        Ok(Outcome::Counted(count))
    }
}

fn describe_estimate(n: u32, estimate: &nqueens::Estimate) -> String {
    let samples = format_count(estimate.tasks_sampled, "random sample");
    let (tasks, run) = (format_count(estimate.tasks, "task"), describe_run(&estimate.run));
    let time = [estimate.estimated_s, estimate.estimated_s_standard_error].map(format_seconds);
    let (total, error) =
        (estimate.estimated_solutions, estimate.estimated_solutions_standard_error);
    let heading =
        format!("Estimate for N = {n}, from {samples} of {tasks}, with one standard error:");
    let time = time.join(" ± ");
    format!("{heading}\n  time       {time}\n  solutions  about {total:.3e} ± {error:.1e}\n{run}")
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nqueens merge 22-*.json")]
pub struct Merge {
    /// The checkpoint of every shard
    #[arg(required = true, value_name = "CHECKPOINT")]
    checkpoints: Vec<PathBuf>,
}

impl Merge {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(&[Json]);
        let merged = session.solver.merge(&self.checkpoints)?;
        session.console.add_line(merged.count.solutions);
        Ok(Outcome::Merged(merged))
    }
}
