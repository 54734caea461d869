//! The options of a count.

use std::path::PathBuf;

use super::checkpoint::Checkpoint;
use super::halves;

/// Options for [`Solver::count`](crate::Solver::count).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CountOptions {
    pub(crate) unique: bool,
    pub(super) checkpoint: Option<PathBuf>,
    pub(super) checkpoint_version: Option<u32>,
}

impl CountOptions {
    /// The largest N of a count.
    pub const MAX_N: u32 = super::task::MAX_N;

    /// Counts all solutions, with no checkpoint.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts solutions that are rotations or reflections of each other once.
    pub fn unique(self, unique: bool) -> Self {
        Self { unique, ..self }
    }

    /// Saves progress to `path` every two seconds, and resumes from it if it exists.
    pub fn checkpoint(self, path: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(path.into()), ..self }
    }

    /// Sets the format version of a new checkpoint, and with it the task plan. The default is 3.
    /// Version 1 or 2 adds a missing shard to a count whose other shards have that version, and
    /// runs on the CPU only. An existing checkpoint keeps its version.
    pub fn checkpoint_version(self, version: u32) -> Self {
        Self { checkpoint_version: Some(version), ..self }
    }

    /// If the checkpoint has version 1 or 2 and a new count would finish before it does, advice to
    /// start afresh.
    pub fn get_restart_advice(&self) -> Option<String> {
        let path = self.checkpoint.as_deref()?;
        let saved = Checkpoint::load(path).ok().filter(|saved| !saved.identity.is_by_color)?;
        let speedup =
            (1.0 - saved.get_done_fraction()) * halves::estimate_slowdown(saved.identity.n);
        let scope = if saved.identity.shard_count > 1 { ", for every shard," } else { "" };
        let (path, version) = (path.display(), saved.version);
        let advice =
            format!("a new checkpoint{scope} would finish about {speedup:.1} times sooner");
        let cause = format!("{path} has format version {version}, whose method is slow");
        (speedup >= 1.5).then(|| format!("{cause} and uses no GPU; {advice} on the CPU alone"))
    }
}
