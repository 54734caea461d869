//! Sums the checkpoints of a sharded count.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::checkpoint::Checkpoint;
use crate::error::{CheckpointError, CountIdentity, MergeProblem, Result, check_range};

/// Returns the count, its number of all solutions before any symmetry reduction, and its tasks.
pub fn merge_checkpoints(paths: &[impl AsRef<Path>]) -> Result<(CountIdentity, u128, u64)> {
    check_range("the number of checkpoints", paths.len() as u64, 1..=u32::MAX.into())?;
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    for path in paths.iter().map(AsRef::as_ref) {
        match Checkpoint::load(path) {
            Ok(checkpoint) => files.push((path, checkpoint)),
            Err(error) => problems.push(MergeProblem::Unreadable(error)),
        }
    }
    // The most frequent identity, and the first of those in a tie.
    let identities = files.iter().map(|(_, checkpoint)| checkpoint.identity);
    let frequencies = identities.clone().counts();
    let identity = identities.rev().max_by_key(|identity| frequencies[identity]);
    problems.extend(identity.into_iter().flat_map(|identity| find_problems(identity, &files)));
    let Some(identity) = identity.filter(|_| problems.is_empty()) else {
        return Err(CheckpointError::Merge(problems).into());
    };
    let tasks = files.iter().fold(0, |sum, (_, checkpoint)| checkpoint.tasks.saturating_add(sum));
    Ok((identity, files.iter().map(|(_, checkpoint)| checkpoint.get_subtotal()).sum(), tasks))
}

fn find_problems(expected: CountIdentity, files: &[(&Path, Checkpoint)]) -> Vec<MergeProblem> {
    let shard_count = expected.shard_count;
    let (mut problems, mut shard_paths, mut fractions) =
        (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for &(path, ref checkpoint @ Checkpoint { identity, shard, tasks, tasks_done, .. }) in files {
        if identity != expected {
            problems.push(MergeProblem::Foreign { path: path.into(), found: identity, expected });
            continue;
        }
        fractions.insert(shard, checkpoint.get_done_fraction());
        if let Some(first_path) = shard_paths.insert(shard, path) {
            let paths = [first_path.into(), path.into()];
            problems.push(MergeProblem::Repeated { shard, shard_count, paths });
        }
        if tasks_done < tasks {
            let path = path.into();
            problems.push(MergeProblem::Unfinished { shard, shard_count, path, tasks_done, tasks });
        }
    }
    let mut next_shard = 1;
    for shard in shard_paths.into_keys().chain([shard_count + 1]) {
        if shard > next_shard {
            problems.push(MergeProblem::Missing { shards: next_shard..=shard - 1, shard_count });
        }
        next_shard = shard + 1;
    }
    let finished_count = fractions.values().filter(|&&fraction| fraction == 1.0).count() as u32;
    if finished_count < shard_count {
        let done_fraction = fractions.values().sum::<f64>() / f64::from(shard_count);
        problems.push(MergeProblem::Incomplete { done_fraction, finished_count, shard_count });
    }
    problems
}
