//! A count's progress, and its file. `docs/counting.md` specifies the format.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rangemap::RangeSet;
use serde::{Deserialize, Serialize};

use super::{Shard, halves, task};
use crate::error::CheckpointError::OtherJob;
use crate::error::{CheckpointError, CountIdentity};
use crate::files::{FileLock, OutputFile};

type Result<T> = std::result::Result<T, CheckpointError>;

const FORMAT: &str = "nqueens-count";

/// The first version that counts by color, and in which tasks may finish in any order.
pub(super) const LATEST_VERSION: u32 = 3;

const SAVE_INTERVAL: Duration = Duration::from_secs(2);

/// The file has a subtotal for each of this many ranges of tasks, so that one can be recounted.
const MAX_SUBTOTALS: u64 = 256;

/// Far above the size of a checkpoint, so that a wrong file is not read whole.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Far above any true subtotal, and low enough that no sum of subtotals overflows.
const MAX_SUBTOTAL: u128 = 1 << 90;

pub(super) fn get_max_n(version: u32) -> u32 {
    if version < LATEST_VERSION { halves::MAX_N } else { task::MAX_N }
}

#[derive(Clone, Debug)]
pub(super) struct Checkpoint {
    pub version: u32,
    pub identity: CountIdentity,
    pub shard: u32,
    pub tasks: u64,
    /// The number of tasks that `subtotals` covers.
    pub tasks_done: u64,
    /// The positions of the tasks that have a result.
    pub done: RangeSet<u64>,
    subtotals: Vec<u128>,
    /// An older version can save only the first tasks, so later results wait here.
    reorder_buffer: BTreeMap<u64, u128>,
}

#[derive(Default, Serialize, Deserialize)]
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
    /// The start and the end of each range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    done: Option<Vec<[u64; 2]>>,
    /// Decimal strings, since counts exceed 2^53.
    subtotals: Vec<String>,
    crc32: u32,
}

impl CheckpointFile {
    fn compute_checksum(&self) -> u32 {
        let Self { version, n, unique, shard, shards, tasks, tasks_done, .. } = self;
        let done =
            String::from_iter(self.done.iter().flatten().flatten().map(|it| format!(" {it}")));
        let text = format!("{version} {n} {unique} {shard} {shards} {tasks} {tasks_done}{done}");
        crc32fast::hash(format!("{text} {}", self.subtotals.join(" ")).as_bytes())
    }

    /// Returns `None` if a value is out of range.
    fn into_checkpoint(self) -> Option<Checkpoint> {
        let Self { version, n, unique, shard, shards, tasks, tasks_done, .. } = self;
        let parse = |text: &String| text.parse().ok().filter(|&value| value < MAX_SUBTOTAL);
        let subtotals: Vec<_> = self.subtotals.iter().map(parse).collect::<Option<_>>()?;
        (self.done.is_some() == (version == LATEST_VERSION)).then_some(())?;
        let ranges = self.done.unwrap_or(vec![[0, tasks_done]]).into_iter();
        let done: RangeSet<_> =
            ranges.map(|[start, end]| start..end).filter(|it| !it.is_empty()).collect();
        let end = done.last().map_or(0, |range| range.end);
        let is_valid = (1..=LATEST_VERSION).contains(&version)
            && (1..=get_max_n(version)).contains(&n)
            && end <= tasks
            && done.iter().map(|range| range.end - range.start).sum::<u64>() == tasks_done
            && subtotals.len() as u64 == end.div_ceil(tasks.div_ceil(MAX_SUBTOTALS).max(1));
        let empty = Checkpoint::new(n, unique, Shard::new(shard, shards).ok()?, version);
        is_valid.then_some(Checkpoint { tasks, tasks_done, done, subtotals, ..empty })
    }
}

impl Checkpoint {
    pub fn new(n: u32, unique: bool, shard: Shard, version: u32) -> Self {
        let (shard_count, fixed_rows) = (shard.count(), halves::get_fixed_rows(n, version));
        let is_by_color = version == LATEST_VERSION;
        let identity = CountIdentity { n, unique, shard_count, fixed_rows, is_by_color };
        let (shard, (tasks, tasks_done, done, subtotals, reorder_buffer)) =
            (shard.index(), Default::default());
        Self { version, identity, shard, tasks, tasks_done, done, subtotals, reorder_buffer }
    }

    /// Adds the result of a task, and returns whether it is the first for that task.
    pub fn record_result(&mut self, position: u64, solutions: u128) -> bool {
        if self.done.contains(&position) {
            return false;
        }
        self.done.insert(position..position + 1);
        self.reorder_buffer.insert(position, solutions);
        while let Some(entry) = self.reorder_buffer.first_entry()
            && (self.identity.is_by_color || *entry.key() == self.tasks_done)
        {
            let index = (entry.key() / self.tasks.div_ceil(MAX_SUBTOTALS)) as usize;
            self.subtotals.resize(self.subtotals.len().max(index + 1), 0);
            self.subtotals[index] += entry.remove();
            self.tasks_done += 1;
        }
        true
    }

    pub fn get_subtotal(&self) -> u128 {
        self.subtotals.iter().sum()
    }

    pub fn get_done_fraction(&self) -> f64 {
        if self.tasks == 0 { 1.0 } else { self.tasks_done as f64 / self.tasks as f64 }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let mut text = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut text))
            .map_err(|error| CheckpointError::Read { path: path.into(), error })?;
        let damaged = |reason: String| CheckpointError::Damaged { path: path.into(), reason };
        let value: serde_json::Value =
            serde_json::from_slice(&text).map_err(|error| damaged(error.to_string()))?;
        if let Some(version) = value["version"].as_u64()
            && value["format"] == FORMAT
            && version > LATEST_VERSION.into()
        {
            return Err(CheckpointError::NewerVersion { path: path.into(), version });
        }
        let file: CheckpointFile =
            serde_json::from_value(value).map_err(|error| damaged(error.to_string()))?;
        if file.format != FORMAT || file.crc32 != file.compute_checksum() {
            return Err(damaged("its checksum is wrong".into()));
        }
        file.into_checkpoint().ok_or_else(|| damaged("a value is out of range".into()))
    }

    fn save(&self, path: &Path) -> Result<()> {
        let Self { version, shard, tasks, tasks_done, .. } = *self;
        let CountIdentity { n, unique, shard_count: shards, is_by_color, .. } = self.identity;
        let done = is_by_color.then(|| self.done.iter().map(|it| [it.start, it.end]).collect());
        let subtotals = self.subtotals.iter().map(u128::to_string).collect();
        let file =
            CheckpointFile { format: FORMAT.into(), version, n, unique, ..Default::default() };
        let mut file = CheckpointFile { shard, shards, tasks, tasks_done, done, subtotals, ..file };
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
    /// The file's contents, until the count starts.
    pub saved: Option<Checkpoint>,
    saved_tasks: Option<u64>,
    last_save: Instant,
}

impl CheckpointStore {
    /// Locks `path`, and loads it if it exists.
    pub fn open(path: &Path) -> Result<Self> {
        let lock = FileLock::try_acquire(path);
        if lock.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            return Err(CheckpointError::Locked { path: path.into() });
        }
        let saved =
            path.try_exists().unwrap_or(true).then(|| Checkpoint::load(path)).transpose()?;
        Ok(Self { path: path.into(), lock, saved, saved_tasks: None, last_save: Instant::now() })
    }

    /// Returns the saved checkpoint if it is from the same job as `empty`, and `empty` if there is
    /// none. Fails now if tasks remain and the file is not writable.
    pub fn start(&mut self, empty: Checkpoint) -> Result<Checkpoint> {
        if let Some(saved) = &self.saved {
            let get_job = |it: &Checkpoint| (it.identity, it.shard, it.tasks);
            if get_job(saved) != get_job(&empty) {
                let (path, found, found_shard) = (self.path.clone(), saved.identity, saved.shard);
                let (expected, expected_shard) = (empty.identity, empty.shard);
                return Err(OtherJob { path, found, found_shard, expected, expected_shard });
            }
            self.saved_tasks = Some(saved.tasks_done).filter(|&done| done == saved.tasks);
        }
        let checkpoint = self.saved.take().unwrap_or(empty);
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

    /// Makes the next save write, whatever its number of tasks.
    pub fn invalidate(&mut self) {
        self.saved_tasks = None;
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
