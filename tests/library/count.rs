//! Counting, checkpoints and shards on the CPU.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::*;
use nqueens::{CancelToken, CountOptions, Error, Shard};

fn with_checkpoint(path: &Path) -> CountOptions {
    CountOptions::new().checkpoint(path)
}

fn get_checkpoint_error<T: std::fmt::Debug>(result: nqueens::Result<T>) -> String {
    match result {
        Err(Error::Checkpoint(error)) => error.to_string(),
        other => panic!("{other:?}"),
    }
}

/// Leaves a checkpoint that is partly done.
fn write_partial_checkpoint(n: u32, shard: Shard, path: &Path) {
    let token = CancelToken::new();
    let solver = cpu().threads(1).cancel_token(token.clone()).on_progress(move |_| token.cancel());
    assert!(matches!(solver.count_shard(n, shard, &with_checkpoint(path)), Err(Error::Cancelled)));
}

#[test]
fn counts_match_published_totals() {
    for (n, expected) in (1..).zip(SOLUTIONS.into_iter().zip(UNIQUE)) {
        let count = |unique| cpu().count(n, &CountOptions::new().unique(unique)).unwrap().solutions;
        assert_eq!((count(false), count(true)), expected, "N = {n}");
    }
    for n in [0, 33] {
        assert!(matches!(cpu().count(n, &CountOptions::new()), Err(Error::InvalidInput(_))));
    }
}

#[test]
fn resumed_count_equals_uninterrupted_count() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("16.json");
    write_partial_checkpoint(16, Shard::new(1, 1).unwrap(), &path);
    let resumed = cpu().count(16, &with_checkpoint(&path)).unwrap();
    assert_eq!(resumed.solutions, SOLUTIONS[15]);
    assert!((1..resumed.tasks).contains(&resumed.tasks_resumed));

    let again = cpu().count(16, &with_checkpoint(&path)).unwrap();
    assert_eq!((again.solutions, again.tasks_resumed), (SOLUTIONS[15], again.tasks));
}

/// These files were saved partway by the first release, and must finish in every later one.
#[test]
fn version_1_checkpoints_resume() {
    let directory = tempfile::tempdir().unwrap();
    for n in [15, 16] {
        let path = directory.path().join("copy.json");
        fs::copy(
            format!("{}/tests/fixtures/checkpoint-v1-{n}.json", env!("CARGO_MANIFEST_DIR")),
            &path,
        )
        .unwrap();
        let count = cpu().count(n, &with_checkpoint(&path)).unwrap();
        assert_eq!(count.solutions, SOLUTIONS[n as usize - 1]);
        assert!((1..count.tasks).contains(&count.tasks_resumed));
    }
}

#[test]
fn damaged_and_foreign_checkpoints_are_refused_and_unchanged() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("c.json");
    cpu().count(6, &with_checkpoint(&path)).unwrap();
    let good = fs::read_to_string(&path).unwrap();
    assert!(get_checkpoint_error(cpu().count(7, &with_checkpoint(&path))).contains("another job"));
    assert!(
        get_checkpoint_error(cpu().count(6, &with_checkpoint(&path).unique(true)))
            .contains("another job")
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), good);

    let truncated = (0..good.len() - 2).step_by(7).map(|len| good[..len].to_owned());
    let digits = good.match_indices(|character: char| character.is_ascii_digit());
    let altered = digits.map(|(at, digit)| {
        format!("{}{}{}", &good[..at], if digit == "3" { 4 } else { 3 }, &good[at + 1..])
    });
    for bad in truncated.chain(altered) {
        fs::write(&path, &bad).unwrap();
        get_checkpoint_error(cpu().count(6, &with_checkpoint(&path)));
        assert_eq!(fs::read_to_string(&path).unwrap(), bad);
    }
    assert!(
        get_checkpoint_error(cpu().count(6, &with_checkpoint(&directory.path().join("no/c.json"))))
            .contains("cannot write")
    );
}

fn run_shards(directory: &Path, n: u32, count: u32, unique: bool) -> Vec<PathBuf> {
    let run = |index| {
        let path = directory.join(format!("{n}-{index}-of-{count}-{unique}.json"));
        cpu()
            .count_shard(
                n,
                Shard::new(index, count).unwrap(),
                &with_checkpoint(&path).unique(unique),
            )
            .unwrap();
        path
    };
    (1..=count).map(run).collect()
}

#[test]
fn shards_add_up() {
    let directory = tempfile::tempdir().unwrap();
    // The first has more shards than tasks.
    for (n, count) in [(4, 9), (11, 7), (12, 2), (12, 13)] {
        for (unique, expected) in [(false, SOLUTIONS), (true, UNIQUE)] {
            let merged = cpu().merge(&run_shards(directory.path(), n, count, unique)).unwrap();
            assert_eq!((merged.n, merged.count.solutions), (n, expected[n as usize - 1]));
        }
    }
}

#[test]
fn merge_names_every_problem() {
    let directory = tempfile::tempdir().unwrap();
    let mut paths = run_shards(directory.path(), 16, 4, false);
    fs::remove_file(&paths[3]).unwrap();
    write_partial_checkpoint(16, Shard::new(4, 4).unwrap(), &paths[3]);
    paths[1] = paths[0].clone();
    paths.extend(run_shards(directory.path(), 9, 1, false));
    let message = get_checkpoint_error(cpu().merge(&paths));
    for problem in [
        "shard 1/4 is repeated",
        "shard 2/4 is missing",
        "shard 4/4 is unfinished",
        "9-1-of-1-false.json is foreign",
        "the count is 50.",
        "with 2 of 4 shards finished",
    ] {
        assert!(message.contains(problem), "{message}");
    }
}

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn version_1_shards_resume_and_merge() {
    let directory = tempfile::tempdir().unwrap();
    let paths = [1, 2, 3].map(|index| {
        let path = directory.path().join(format!("{index}.json"));
        let fixture = get_fixture_path(&format!("checkpoint-v1-16-shard-{index}-of-3.json"));
        fs::copy(fixture, &path).unwrap();
        let shard = Shard::new(index, 3).unwrap();
        let count = cpu().count_shard(16, shard, &with_checkpoint(&path)).unwrap();
        assert!((1..count.tasks).contains(&count.tasks_resumed));
        path
    });
    assert_eq!(cpu().merge(&paths).unwrap().count.solutions, SOLUTIONS[15]);
}

/// From N = 24, a version 1 task also fixes outer rows. The test removes the last subtotals from
/// a finished checkpoint, and expects a resumed count to restore them.
#[test]
fn version_1_task_order_is_stable_for_large_boards() {
    let directory = tempfile::tempdir().unwrap();
    for (n, removed_count) in [(24, 20), (25, 3)] {
        let finished = read_json(&get_fixture_path(&format!("checkpoint-v1-{n}-shard-7.json")));
        let mut subtotals: Vec<String> =
            serde_json::from_value(finished["subtotals"].clone()).unwrap();
        let removed = subtotals.split_off(subtotals.len() - removed_count);
        assert!(removed.iter().any(|subtotal| subtotal != "0"));
        let tasks = finished["tasks"].as_u64().unwrap();
        let tasks_done = subtotals.len() as u64 * tasks.div_ceil(256);
        let checksum_input =
            format!("1 {n} false 7 1000000 {tasks} {tasks_done} {}", subtotals.join(" "));
        let mut partial = finished.clone();
        partial["crc32"] = crc32fast::hash(checksum_input.as_bytes()).into();
        partial["tasks_done"] = tasks_done.into();
        partial["subtotals"] = subtotals.into();

        let path = directory.path().join(format!("{n}.json"));
        fs::write(&path, partial.to_string()).unwrap();
        cpu().count_shard(n, Shard::new(7, 1_000_000).unwrap(), &with_checkpoint(&path)).unwrap();
        assert_eq!(read_json(&path), finished, "N = {n}");
    }
}

#[test]
fn merge_refuses_shards_of_different_plans() {
    let directory = tempfile::tempdir().unwrap();
    let paths = [1, 2, 3].map(|index| directory.path().join(format!("{index}.json")));
    for (index, path) in (1..).zip(&paths) {
        let token = CancelToken::new();
        let solver = cpu().cancel_token(token.clone()).on_progress(move |_| token.cancel());
        let options = with_checkpoint(path).checkpoint_version(index);
        assert!(solver.count_shard(24, Shard::new(index, 3).unwrap(), &options).is_err());
        assert_eq!(read_json(path)["version"], index);
        assert_eq!(options.get_restart_advice().is_some(), index < 3);
    }
    let message = get_checkpoint_error(cpu().merge(&paths));
    assert_eq!(message.matches("is foreign").count(), 2, "{message}");
}

#[test]
fn checkpoint_in_use_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("c.json");
    let (options, (sender, messages)) = (with_checkpoint(&path), std::sync::mpsc::channel());
    let solver = cpu().threads(1).on_progress(move |_| {
        sender.send(get_checkpoint_error(cpu().count(12, &options))).unwrap();
    });
    assert_eq!(solver.count(12, &with_checkpoint(&path)).unwrap().solutions, SOLUTIONS[11]);
    assert!(messages.try_recv().unwrap().contains("in use by another count"));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

/// Release 0.2.0 saved the first of these partway, and has not started the second.
#[test]
fn version_2_shards_resume_and_merge() {
    let directory = tempfile::tempdir().unwrap();
    let paths = [1, 2].map(|index| directory.path().join(format!("{index}.json")));
    fs::copy(get_fixture_path("checkpoint-v2-17-shard-1-of-2.json"), &paths[0]).unwrap();
    for (index, path) in (1..).zip(&paths) {
        let options = with_checkpoint(path).checkpoint_version(if index == 1 { 3 } else { 2 });
        let count = cpu().count_shard(17, Shard::new(index, 2).unwrap(), &options).unwrap();
        assert_eq!((1..count.tasks).contains(&count.tasks_resumed), index == 1);
        assert_eq!(read_json(path)["version"], 2);
    }
    assert_eq!(cpu().merge(&paths).unwrap().count.solutions, 95_815_104);
}

/// In this file, a slow worker has left gaps among the finished tasks.
#[test]
fn version_3_checkpoint_resumes() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("copy.json");
    fs::copy(get_fixture_path("checkpoint-v3-17.json"), &path).unwrap();
    assert!(read_json(&path)["done"].as_array().unwrap().len() > 1);
    let count = cpu().count(17, &with_checkpoint(&path)).unwrap();
    assert_eq!(count.solutions, 95_815_104);
    assert_eq!(count.run.workers[0].tasks + count.tasks_resumed, count.tasks);
}

#[test]
fn estimates_cover_published_totals() {
    let published = [
        (1, 1.0),
        (2, 0.0),
        (8, 92.0),
        (13, 73_712.0),
        (22, 2.691e12),
        (27, 2.349e17),
        (29, 2.890e19),
    ];
    for (n, expected) in published {
        // The limit ends the sampling, which then gives what it has.
        let solver = cpu().time_limit(std::time::Duration::from_secs(2));
        let estimate = solver.estimate_count(n, false).unwrap();
        let error = estimate.estimated_solutions_standard_error;
        assert!((estimate.estimated_solutions - expected).abs() <= 5.0 * error, "{estimate:?}");
        assert!(error <= 0.25 * expected && estimate.estimated_s.is_finite(), "{estimate:?}");
    }
}
