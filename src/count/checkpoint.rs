//! A count's progress, and its file. `docs/counting.md` specifies the format.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Shard;
use super::plan::get_fixed_rows;
use super::task::MAX_N;
use crate::error::{CheckpointError, CountIdentity};
use crate::runtime::{FileLock, OutputFile};

type Result<T> = std::result::Result<T, CheckpointError>;

const FORMAT: &str = "nqueens-count";
pub(super) const LATEST_VERSION: u32 = 2;

const SAVE_INTERVAL: Duration = Duration::from_secs(2);

/// The file has a subtotal for each of this many ranges of tasks, so that one can be recounted.
const MAX_SUBTOTALS: u64 = 256;

/// Far above the size of a checkpoint, so that a wrong file is not read whole.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Far above any true subtotal, and low enough that no sum of subtotals overflows.
const MAX_SUBTOTAL: u128 = 1 << 80;

#[derive(Clone, Debug)]
pub(super) struct Checkpoint {
    pub version: u32,
    pub identity: CountIdentity,
    pub shard: u32,
    pub tasks: u64,
    /// `subtotals` covers the tasks before this position.
    pub tasks_done: u64,
    subtotals: Vec<u128>,
    /// The results of tasks after `tasks_done`, by position. They are not saved.
    reorder_buffer: BTreeMap<u64, u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CheckpointFile {
    format: String,
    version: u32,
    n: u32,
    unique: bool,
    shard: u32,
    shards: u32,
    tasks: u64,
    tasks_done: u64,
    /// Decimal strings, since counts exceed 2^53.
    subtotals: Vec<String>,
    crc32: u32,
}

impl CheckpointFile {
    fn compute_checksum(&self) -> u32 {
        let Self { version, n, unique, shard, shards, tasks, tasks_done, subtotals, .. } = self;
        let subtotals = subtotals.join(" ");
        let text =
            format!("{version} {n} {unique} {shard} {shards} {tasks} {tasks_done} {subtotals}");
        crc32fast::hash(text.as_bytes())
    }

    /// Returns `None` if a value is out of range.
    fn into_checkpoint(self) -> Option<Checkpoint> {
        let Self { version, n, unique, shard, shards, tasks, tasks_done, .. } = self;
        let parse = |text: &String| text.parse().ok().filter(|&value| value < MAX_SUBTOTAL);
        let subtotals: Vec<_> = self.subtotals.iter().map(parse).collect::<Option<_>>()?;
        let is_valid = (1..=LATEST_VERSION).contains(&version)
            && (1..=MAX_N).contains(&n)
            && tasks_done <= tasks
            && subtotals.len() as u64 == tasks_done.div_ceil(tasks.div_ceil(MAX_SUBTOTALS).max(1));
        let empty = Checkpoint::new(n, unique, Shard::new(shard, shards).ok()?, version);
        is_valid.then_some(Checkpoint { tasks, tasks_done, subtotals, ..empty })
    }
}

impl Checkpoint {
    pub fn new(n: u32, unique: bool, shard: Shard, version: u32) -> Self {
        Self {
            version,
            identity: CountIdentity {
                n,
                unique,
                shard_count: shard.count(),
                fixed_rows: get_fixed_rows(n, version),
            },
            shard: shard.index(),
            tasks: 0,
            tasks_done: 0,
            subtotals: Vec::new(),
            reorder_buffer: BTreeMap::new(),
        }
    }

    pub fn record(&mut self, position: u64, solutions: u64) {
        self.reorder_buffer.insert(position, solutions);
        while let Some(solutions) = self.reorder_buffer.remove(&self.tasks_done) {
            let index = (self.tasks_done / self.tasks.div_ceil(MAX_SUBTOTALS)) as usize;
            self.subtotals.resize(index + 1, 0);
            self.subtotals[index] += u128::from(solutions);
            self.tasks_done += 1;
        }
    }

    pub fn subtotal(&self) -> u128 {
        self.subtotals.iter().sum()
    }

    pub fn load(path: &Path) -> Result<Self> {
        let mut text = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut text))
            .map_err(|error| CheckpointError::Read { path: path.into(), error })?;
        let damaged = |reason: &dyn ToString| CheckpointError::Damaged {
            path: path.into(),
            reason: reason.to_string(),
        };
        let value: serde_json::Value =
            serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
        if let Some(version) = value["version"].as_u64()
            && value["format"] == FORMAT
            && version > LATEST_VERSION.into()
        {
            return Err(CheckpointError::NewerVersion { path: path.into(), version });
        }
        let file: CheckpointFile =
            serde_json::from_value(value).map_err(|error| damaged(&error))?;
        if file.format != FORMAT || file.crc32 != file.compute_checksum() {
            return Err(damaged(&"its checksum is wrong"));
        }
        file.into_checkpoint().ok_or_else(|| damaged(&"a value is out of range"))
    }

    fn save(&self, path: &Path) -> Result<()> {
        let mut file = CheckpointFile {
            format: FORMAT.to_owned(),
            version: self.version,
            n: self.identity.n,
            unique: self.identity.unique,
            shard: self.shard,
            shards: self.identity.shard_count,
            tasks: self.tasks,
            tasks_done: self.tasks_done,
            subtotals: self.subtotals.iter().map(u128::to_string).collect(),
            crc32: 0,
        };
        file.crc32 = file.compute_checksum();
        let write_file = || -> io::Result<()> {
            let mut output = OutputFile::create(path)?;
            output.write_all((serde_json::to_string_pretty(&file)? + "\n").as_bytes())?;
            output.commit()
        };
        write_file().map_err(|error| CheckpointError::Write { path: path.into(), error })
    }
}

/// The checkpoint file of a running count, which no other process can use meanwhile.
pub(super) struct CheckpointStore {
    path: PathBuf,
    /// An error matters only if there is something to write.
    lock: io::Result<FileLock>,
    saved_tasks: Option<u64>,
    last_save: Instant,
}

impl CheckpointStore {
    /// Locks `path`, and loads it if it exists.
    pub fn open(path: &Path) -> Result<(Self, Option<Checkpoint>)> {
        let lock = FileLock::try_acquire(path);
        if lock.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            return Err(CheckpointError::Locked { path: path.into() });
        }
        let saved = match Checkpoint::load(path) {
            Err(CheckpointError::Read { error, .. }) if error.kind() == io::ErrorKind::NotFound => {
                None
            }
            saved => Some(saved?),
        };
        Ok((Self { path: path.into(), lock, saved_tasks: None, last_save: Instant::now() }, saved))
    }

    /// Returns `saved` if it is from the same job as `empty`, and `empty` if there is none. Fails
    /// now if tasks remain and the file is not writable.
    pub fn start(&mut self, empty: Checkpoint, saved: Option<Checkpoint>) -> Result<Checkpoint> {
        if let Some(saved) = &saved {
            if (saved.identity, saved.shard, saved.tasks)
                != (empty.identity, empty.shard, empty.tasks)
            {
                return Err(CheckpointError::OtherJob {
                    path: self.path.clone(),
                    found: saved.identity,
                    found_shard: saved.shard,
                    expected: empty.identity,
                    expected_shard: empty.shard,
                });
            }
            self.saved_tasks = Some(saved.tasks_done).filter(|&done| done == saved.tasks);
        }
        let checkpoint = saved.unwrap_or(empty);
        self.save(&checkpoint).map(|()| checkpoint)
    }

    pub fn save(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.last_save = Instant::now();
        if self.saved_tasks == Some(checkpoint.tasks_done) {
            return Ok(());
        }
        if let Err(error) = &self.lock {
            let error = io::Error::new(error.kind(), error.to_string());
            return Err(CheckpointError::Write { path: self.path.clone(), error });
        }
        checkpoint.save(&self.path)?;
        self.saved_tasks = Some(checkpoint.tasks_done);
        Ok(())
    }

    /// A failure does not end the count, whose total is still of use. The next save tries again.
    pub fn save_if_due(&mut self, checkpoint: &Checkpoint) {
        if self.last_save.elapsed() >= SAVE_INTERVAL
            && let Err(error) = self.save(checkpoint)
        {
            log::warn!("{error}");
        }
    }
}
