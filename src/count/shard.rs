//! Shards, and the order of a shard's tasks.

use crate::error::{Error, InputError, Result, check_range};
use crate::util::random::get_scatter_stride;

/// One of several parts of a count, all of about equal cost. It parses from `I/K`.
#[derive(Clone, Copy, Debug, derive_more::Display, PartialEq, Eq, Hash)]
#[display("{index}/{count}")]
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

    fn get_index_in_turn(self, turn: u64) -> u64 {
        let offset = if turn.is_multiple_of(2) { self.index - 1 } else { self.count - self.index };
        turn * u64::from(self.count) + u64::from(offset)
    }
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |number: &str| number.trim().parse().ok();
        match text.split_once('/').map(|(index, count)| [index, count].map(parse)) {
            Some([Some(index), Some(count)]) => Self::new(index, count),
            _ => Err(InputError::for_syntax("shard", text, "I/K, as in 3/8")),
        }
    }
}

/// Maps each *position* in a shard to the index of a task in a plan.
///
/// Neighbors in a plan cost about the same, so shards take tasks in turn, in alternating directions.
/// Positions are scattered over those turns, so every range of them costs about the same too.
/// Checkpoints refer to positions, so this order cannot change.
pub(super) struct TaskOrder {
    shard: Shard,
    stride: u64,
    pub task_count: u64,
}

impl TaskOrder {
    pub fn new(shard: Shard, plan_len: u64) -> Self {
        let full_turns = plan_len / u64::from(shard.count);
        let task_count = full_turns + u64::from(shard.get_index_in_turn(full_turns) < plan_len);
        Self { shard, stride: get_scatter_stride(task_count), task_count }
    }

    pub fn get_index(&self, position: u64) -> u64 {
        let turn = u128::from(position) * u128::from(self.stride) % u128::from(self.task_count);
        self.shard.get_index_in_turn(turn as u64)
    }
}
