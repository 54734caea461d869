//! Failures of checkpoints and of merging them.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// The parameters that all shards of one count share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct CountIdentity {
    /// The size of the board.
    pub n: u32,
    /// Whether the count is up to rotation and reflection.
    pub unique: bool,
    /// The number of shards.
    pub shard_count: u32,
    /// The outer rows that each task fixes. Only format version 1 fixes any, from N = 24.
    pub fixed_rows: u32,
    /// Whether the tasks are those of format version 3.
    pub is_by_color: bool,
}

impl fmt::Display for CountIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let solutions = if self.unique { "unique" } else { "all" };
        write!(f, "the count of {solutions} solutions for N = {}", self.n)?;
        if !self.is_by_color {
            let version = if self.fixed_rows > 0 { 1 } else { 2 };
            write!(f, " with the task plan of format version {version}")?;
        }
        if self.shard_count > 1 { write!(f, " in {} shards", self.shard_count) } else { Ok(()) }
    }
}

/// Why a checkpoint cannot be used. The file is left unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant's fields")]
pub enum CheckpointError {
    /// Reading the file failed.
    #[error("cannot read the checkpoint {}: {error}", .path.display())]
    Read { path: PathBuf, error: std::io::Error },
    /// Writing the file failed.
    #[error("cannot write the checkpoint {}: {error}", .path.display())]
    Write { path: PathBuf, error: std::io::Error },
    /// Another count is running with this file.
    #[error("the checkpoint {} is in use by another count", .path.display())]
    Locked { path: PathBuf },
    /// The file does not parse, or fails its checksum.
    #[error("{} is damaged or is not a checkpoint: {reason}", .path.display())]
    Damaged { path: PathBuf, reason: String },
    /// The file was written by a later release.
    #[error("the checkpoint {} has format version {version}, which needs a newer nqueens", .path.display())]
    NewerVersion { path: PathBuf, version: u64 },
    /// The file belongs to another count or another shard.
    #[error(
        "the checkpoint {} is from another job: shard {found_shard} of {found}, and this is shard {expected_shard} of {expected}",
        .path.display()
    )]
    OtherJob {
        path: PathBuf,
        found: CountIdentity,
        found_shard: u32,
        expected: CountIdentity,
        expected_shard: u32,
    },
    /// The files are not exactly the finished shards of one count.
    #[error("no total, because{}", .0.iter().map(|problem| format!("\n  {problem}")).collect::<String>())]
    Merge(Vec<MergeProblem>),
}

/// One reason why a set of checkpoints has no total.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant's fields")]
pub enum MergeProblem {
    /// A file does not load.
    #[error(transparent)]
    Unreadable(CheckpointError),
    /// A file belongs to another count than the majority.
    #[error("{} is foreign: it is from {found}, not {expected}", .path.display())]
    Foreign { path: PathBuf, found: CountIdentity, expected: CountIdentity },
    /// Two files hold the same shard.
    #[error("shard {shard}/{shard_count} is repeated, in {} and {}", .paths[0].display(), .paths[1].display())]
    Repeated { shard: u32, shard_count: u32, paths: [PathBuf; 2] },
    /// A shard has tasks left.
    #[error("shard {shard}/{shard_count} is unfinished: {} has {tasks_done} of {tasks} tasks", .path.display())]
    Unfinished { shard: u32, shard_count: u32, path: PathBuf, tasks_done: u64, tasks: u64 },
    /// No file holds these consecutive shards.
    #[error("{}", describe_missing(.shards, *.shard_count))]
    Missing { shards: RangeInclusive<u32>, shard_count: u32 },
    /// The state of the whole count, after the shards that are missing or unfinished.
    #[error("the count is {}% done, with {finished_count} of {shard_count} shards finished", (.done_fraction * 1000.0).floor() / 10.0)]
    Incomplete { done_fraction: f64, finished_count: u32, shard_count: u32 },
}

fn describe_missing(shards: &RangeInclusive<u32>, count: u32) -> String {
    match shards.clone().into_inner() {
        (first, last) if first == last => format!("shard {first}/{count} is missing"),
        (first, last) => format!("shards {first}/{count} to {last}/{count} are missing"),
    }
}
