//! Spreading a count over machines, and adding it up again.

use std::collections::BTreeMap;
use std::path::Path;

use super::checkpoint::Checkpoint;
use super::{Count, load, symmetric};
use crate::error::require;
use crate::{Error, Result, Solver};

/// One of several parts of a count that cost about the same. It parses from `I/K`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    pub(super) const WHOLE: Self = Self { index: 1, count: 1 };
    const MAX_COUNT: u32 = 1_000_000;

    /// Shard `index` of `count`, from 1.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] unless 1 ≤ `index` ≤ `count` ≤ 1,000,000.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        require!(count <= Self::MAX_COUNT, "a count has at most {} shards", Self::MAX_COUNT);
        require!(
            (1..=count).contains(&index),
            "shards run from 1/K to K/K, and {index}/{count} is not one"
        );
        Ok(Self { index, count })
    }

    /// Which shard this is, from 1.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many shards there are.
    pub fn count(self) -> u32 {
        self.count
    }
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text
            .split_once('/')
            .map(|(index, count)| (index.trim().parse(), count.trim().parse()))
        {
            Some((Ok(index), Ok(count))) => Self::new(index, count),
            _ => Err(Error::InvalidInput("a shard is written I/K, as in 3/8".to_owned())),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// The total of a count that ran in shards.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The size of the board.
    pub n: u32,
    /// Whether the shards were asked for unique solutions.
    pub unique: bool,
    /// The total.
    pub count: Count,
}

impl Solver {
    /// Adds up the checkpoints of every shard of one count.
    ///
    /// # Errors
    /// [`Error::Checkpoint`], naming every shard that is missing, repeated, unfinished, foreign
    /// or unreadable.
    pub fn merge(&self, paths: &[impl AsRef<Path>]) -> Result<Merged> {
        let mut problems = Vec::new();
        let mut files = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            match Checkpoint::load(path) {
                Ok(checkpoint) => files.push((path.display(), checkpoint)),
                Err(error) => problems.push(error.to_string()),
            }
        }
        // The count meant is the one that most files belong to, or else the first file's.
        let mut votes = BTreeMap::new();
        files.iter().for_each(|(_, it)| *votes.entry(it.identity).or_insert(0) += 1);
        let meant = files.iter().rev().map(|(_, it)| it.identity).max_by_key(|it| votes[it]);

        let mut seen = BTreeMap::new();
        for (path, Checkpoint { identity, shard, tasks, tasks_done, .. }) in &files {
            if let Some(meant) = meant.filter(|meant| meant != identity) {
                problems.push(format!("{path} is foreign: it is from {identity}, not {meant}"));
                continue;
            }
            let name = format!("shard {shard}/{}", identity.shards);
            if let Some(first) = seen.insert(*shard, path) {
                problems.push(format!("{name} is repeated, in {first} and {path}"));
            }
            if tasks_done < tasks {
                problems.push(format!(
                    "{name} is unfinished: {path} has {tasks_done} of {tasks} tasks"
                ));
            }
        }
        problems
            .extend(missing(meant.map_or(0, |it| it.shards), |shard| seen.contains_key(&shard)));
        let Some(identity) = meant.filter(|_| problems.is_empty()) else {
            require!(!paths.is_empty(), "there is nothing to merge");
            return Err(Error::Checkpoint(format!(
                "no total, because\n  {}",
                problems.join("\n  ")
            )));
        };

        let all = files.iter().map(|(_, it)| it.subtotal()).sum();
        let tasks = files.iter().fold(0, |sum: u64, (_, it)| sum.saturating_add(it.tasks));
        let (n, unique) = (identity.n, identity.unique);
        let total = |job: &_| if unique { symmetric::classes(job, n, all) } else { Ok(all) };
        let (solutions, run) = self.run_on_host(load(n, Shard::WHOLE), total)?;
        Ok(Merged { n, unique, count: Count { solutions, tasks, tasks_resumed: tasks, run } })
    }
}

/// Names the shards that are not present, with long gaps as ranges.
fn missing(shards: u32, is_present: impl Fn(u32) -> bool) -> Vec<String> {
    let absent: Vec<u32> = (1..=shards).filter(|&shard| !is_present(shard)).collect();
    let describe = |gap: &[u32]| match *gap {
        [first, _, _, _, .., last] => {
            vec![format!("shards {first}/{shards} to {last}/{shards} are missing")]
        }
        _ => gap.iter().map(|shard| format!("shard {shard}/{shards} is missing")).collect(),
    };
    absent.chunk_by(|a, b| a + 1 == *b).flat_map(describe).collect()
}
