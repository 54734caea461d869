//! The options of a count.

use std::fmt;
use std::path::PathBuf;

use crate::error::{Error, InputError, Result, check_range};

/// Options for [`Solver::count`](crate::Solver::count).
#[derive(Clone, Debug, Default)]
pub struct CountOptions {
    pub(crate) unique: bool,
    pub(super) checkpoint: Option<PathBuf>,
    pub(super) checkpoint_version: Option<u32>,
}

impl CountOptions {
    /// Counts all solutions, with no checkpoint.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts solutions that are rotations or reflections of each other once.
    #[must_use]
    pub fn unique(self, unique: bool) -> Self {
        Self { unique, ..self }
    }

    /// Saves progress to `path` every two seconds, and resumes from it if it exists.
    #[must_use]
    pub fn checkpoint(self, path: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(path.into()), ..self }
    }

    /// Sets the format version of a new checkpoint, 1 or 2, and with it the task plan. Version 1
    /// adds a missing shard to a count of N ≥ 24 whose other shards have that version. An existing
    /// checkpoint keeps its version.
    #[must_use]
    pub fn checkpoint_version(self, version: u32) -> Self {
        Self { checkpoint_version: Some(version), ..self }
    }
}

/// One of several parts of a count, all of about equal cost. It parses from `I/K`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { index: 1, count: 1 };
    const MAX_COUNT: u32 = 1_000_000;

    /// Shard `index` of `count`, from 1.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] unless 1 ≤ `index` ≤ `count` ≤ 1,000,000.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        check_range("the shard count", count, 1..=Self::MAX_COUNT)?;
        check_range("the shard index", index, 1..=count)?;
        Ok(Self { index, count })
    }

    /// The index of this shard, from 1.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The number of shards.
    pub fn count(self) -> u32 {
        self.count
    }
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |number: &str| number.trim().parse().ok();
        let numbers =
            text.split_once('/').and_then(|(index, count)| parse(index).zip(parse(count)));
        let (index, count) = numbers.ok_or_else(|| InputError::Syntax {
            type_name: "shard",
            text: text.to_owned(),
            expected: "I/K, as in 3/8".to_owned(),
        })?;
        Self::new(index, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
