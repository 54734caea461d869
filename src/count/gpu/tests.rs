//! The shader's interface, its results against the CPU's, and its guards.

use super::*;
use crate::count::Shard;
use crate::count::plan::Plan;
use crate::count::tests::{count_on_cpu, list_tasks};
use crate::error::Error;
use crate::gpu::Gpu;
use crate::gpu::reflection::assert_portable;

#[test]
fn shader_is_portable() {
    [1, 26, 32].map(|n| get_shader(n, 16_384, false)).iter().for_each(assert_portable);
}

/// Runs `test` on a counter that has `tasks`, at positions from 0.
fn with_counter(plan: &Plan, tasks: &[Task], test: impl FnOnce(&mut GpuCounter)) {
    let (context, gpu) = (Context::for_test(), Gpu::for_test());
    let mut counter =
        GpuCounter::new(&context, gpu.poll_device(&context).unwrap(), &plan.catalog).unwrap();
    (0..).zip(tasks).for_each(|(position, task)| counter.push_task(position, task.clone()));
    test(&mut counter);
}

fn finish_tasks(counter: &mut GpuCounter) -> Result<Vec<u128>> {
    let mut results = Vec::new();
    while !counter.is_idle() {
        results.extend(counter.run_dispatch(|_| ())?.results);
    }
    results.sort_unstable();
    Ok(results.into_iter().map(|result| result.1).collect())
}

/// The start of a task whose side 0 has `outer_count` outer rows.
fn find_short_task(plan: &Plan, outer_count: u32) -> Task {
    let task =
        list_tasks(plan).find(|task| task.chain[0].outer.count_ones() == outer_count).unwrap();
    let batch = task.list_batches(1 << (26u32.saturating_sub(plan.catalog.n) / 2)).next().unwrap();
    Task { chain: task.chain[..task.chain.len().min(3)].into(), ..batch }
}

/// These have sparse and dense tables, tables past workgroup memory, and many suspensions.
#[test]
#[ignore = "needs an adapter"]
fn tasks_of_large_boards_match_cpu() {
    let small = [(23, &[4, 6, 7][..]), (24, &[4, 6, 7]), (25, &[5, 7]), (26, &[4, 6, 8])];
    let large = [(28, &[7][..]), (29, &[6]), (30, &[9]), (32, &[10])];
    for (n, outer_counts) in small.into_iter().chain(large) {
        let plan = Plan::new(n, Shard::WHOLE);
        let tasks = Vec::from_iter(outer_counts.iter().map(|&count| find_short_task(&plan, count)));
        let expected = Vec::from_iter(tasks.iter().map(|task| count_on_cpu(&plan, task)));
        assert!(expected.iter().any(|&solutions| solutions > 0), "N = {n}");
        with_counter(&plan, &tasks, |it| assert_eq!(finish_tasks(it).unwrap(), expected, "{n}"));
    }
}

/// Suspends the first table, and makes it as if each of its entries had reached 65,535.
fn saturate_entries(counter: &mut GpuCounter) {
    counter.budgets.record_submission(&[(KERNEL, 1)].into(), std::time::Duration::from_secs(1));
    counter.run_dispatch(|_| ()).unwrap();
    let item = &mut counter.items[0].1;
    assert!(item.state != 0 && item.tables_done == 0);
    let words = vec![u32::MAX; (item.col_set_count << (counter.params.index_bits - 2)) as usize];
    item.missing_leaves = (words.len() as u32 * 2).wrapping_mul(0xffff);
    let table_words = (counter.subtable_count as u32) << (counter.params.index_bits - 2);
    let (offset, mut uploader) = (item.workspace * 2 * table_words, Uploader::new(1 << 16));
    uploader.upload(&mut counter.stream, &words, (&counter.buffers[6], offset)).unwrap();
}

#[test]
#[ignore = "needs an adapter"]
fn overflowing_entry_goes_to_the_cpu_or_fails_the_device() {
    for (n, outer_count) in [(28, 7), (29, 8)] {
        let plan = Plan::new(n, Shard::WHOLE);
        let task = find_short_task(&plan, outer_count);
        with_counter(&plan, std::slice::from_ref(&task), |counter| {
            saturate_entries(counter);
            match finish_tasks(counter) {
                Ok(results) => assert_eq!((n, results), (29, vec![count_on_cpu(&plan, &task)])),
                Err(error) => assert!(n == 28 && matches!(error, Error::CheckFailed(_)), "{error}"),
            }
        });
    }
}

#[test]
fn lost_increments_are_no_overflow() {
    assert!([65_535, 65_536, 3 * 65_535 + 65_536].into_iter().all(is_overflow));
    assert!(![0, 1, 11, 65_534, 65_537, 200_000].into_iter().any(is_overflow));
}
