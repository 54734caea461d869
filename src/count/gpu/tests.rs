//! The shaders' interfaces, their results against the CPU, and a fault in each stage.

use super::*;
use crate::count::tests::{count_on_cpu, list_small_tasks};
use crate::count::worker::count_tasks;
use crate::count::{Shard, plan::Plan};
use crate::gpu::reflection::{assert_element_words, assert_matches_host};

#[test]
fn shaders_match_host() {
    let constants = [
        ("NODE_BALANCE", NODE_BALANCE),
        ("HALF_BALANCE", HALF_BALANCE),
        ("ITEM_BALANCE", ITEM_BALANCE),
        ("RESULT", RESULT),
        ("HALF_COUNT", batch::HALF_COUNT),
        ("SORTED_COUNT", batch::SORTED_COUNT),
        ("ITEM_COUNT", batch::ITEM_COUNT),
        ("MAX_NODE_COUNT", batch::MAX_NODE_COUNT),
        ("PROBE_COUNT", batch::PROBE_COUNT),
        ("TASK_SOLUTIONS", batch::TASK_SOLUTIONS),
        ("BLOCK_LEN", batch::BLOCK_LEN),
        ("LAST_ROWS", enumerate::LAST_ROWS),
    ];
    assert_matches_host(
        &enumerate::get_shader(),
        &[enumerate::Params::LAYOUT, List::LAYOUT],
        &constants,
    );
    assert_matches_host(&partition::get_shader(), &[partition::Params::LAYOUT], &[]);
    assert_element_words(&partition::get_shader(), "WorkItem", batch::WORK_ITEM_WORDS);
    for n in [1, 18, 22, 26, 27, 28] {
        assert_matches_host(&join::get_shader(n, 16_384), &[join::Params::LAYOUT], &[]);
    }
}

fn create_worker<'a>(context: &'a Context, gpu: &'a Gpu, n: u32, capacity: u32) -> GpuWorker<'a> {
    let workload = Workload { n, half_count: 0.0, seed: 0 };
    GpuWorker::new(context, gpu.wait_for_device(context).unwrap(), workload, capacity).unwrap()
}

#[test]
#[ignore = "needs an adapter"]
fn tasks_of_large_boards_match_cpu() {
    let (context, gpu) = (Context::for_test(), Gpu::for_test());
    for n in 18..=28 {
        let tasks = list_small_tasks(n, 9);
        let expected: Vec<_> = tasks.iter().map(count_on_cpu).collect();
        assert_eq!(
            count_tasks(&mut create_worker(&context, &gpu, n, 1 << 18), &tasks).unwrap(),
            expected,
            "N = {n}"
        );
    }
}

#[test]
#[ignore = "needs an adapter"]
fn overflow_is_retried_with_smaller_batches_and_split_tasks() {
    let (context, gpu) = (Context::for_test(), Gpu::for_test());
    for (n, task_count, capacity) in [(12, 200, 1 << 12), (18, 2, 1 << 13), (19, 2, 1 << 13)] {
        let plan = Plan::new(&context, n, Shard::WHOLE, 0).unwrap();
        let tasks: Vec<_> = (0..task_count).map(|position| plan.get_task(position)).collect();
        let mut worker = create_worker(&context, &gpu, n, capacity);
        assert!(matches!(worker.try_count(&tasks).unwrap(), BatchResult::Overflow), "N = {n}");
        assert_eq!(
            count_tasks(&mut worker, &tasks).unwrap(),
            Vec::from_iter(tasks.iter().map(count_on_cpu)),
            "N = {n}"
        );
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Stage {
    Enumeration,
    Partition,
    Join,
}

/// Runs one batch, overwrites the start of a buffer after `stage`, and returns the failed check.
fn run_with_corruption(
    stage: Stage,
    select_buffer: fn(&Buffers) -> (&wgpu::Buffer, u32),
) -> &'static str {
    let (context, gpu) = (Context::for_test(), Gpu::for_test());
    let worker = &mut create_worker(&context, &gpu, 18, 1 << 18);
    let batch = Batch::new(&context, &list_small_tasks(18, 9)).unwrap();
    let corrupt_after = |worker: &mut GpuWorker, finished| {
        let (buffer, offset) = select_buffer(&worker.buffers);
        let words: &[u32] = if finished == stage { &[3] } else { &[] };
        Uploader::new(4).upload(&mut worker.stream, words, buffer, offset)
    };
    let mut run = || {
        let wave_count = worker.record_enumeration(&batch)?;
        corrupt_after(worker, Stage::Enumeration)?;
        partition::record_partition(
            &mut worker.stream,
            worker.device,
            &worker.buffers,
            18,
            &batch,
        )?;
        let (counters, accumulators) = worker.read_results(0)?;
        let partitioned =
            worker.check_partition(&batch, wave_count, &counters, accumulators)?.unwrap();
        corrupt_after(worker, Stage::Partition)?;
        worker.record_join(&batch, &partitioned)?;
        corrupt_after(worker, Stage::Join)?;
        worker.finish_join(&batch, &partitioned)
    };
    match run() {
        Err(Error::CheckFailed(violation)) => violation.quantity,
        other => panic!("{stage:?}: {other:?}"),
    }
}

#[test]
#[ignore = "needs an adapter"]
fn corruption_after_each_stage_is_detected() {
    assert_eq!(
        run_with_corruption(Stage::Enumeration, |buffers| (&buffers.unsorted, 0)),
        "checksum balance of the half boards"
    );
    assert_eq!(
        run_with_corruption(Stage::Enumeration, |buffers| (&buffers.counters, batch::HALF_COUNT)),
        "half boards in buckets"
    );
    assert_eq!(
        run_with_corruption(Stage::Partition, |buffers| (&buffers.items, 2)),
        "checksum balance of the work items"
    );
    assert_eq!(
        run_with_corruption(Stage::Join, |buffers| (&buffers.counters, batch::TASK_SOLUTIONS)),
        "sum of the tasks' solutions"
    );
}

/// A worker for another N runs kernels that are consistent with each other, and wrong.
#[test]
#[ignore = "needs an adapter"]
fn recount_on_the_cpu_detects_a_consistent_wrong_result() {
    let (context, gpu) = (Context::for_test(), Gpu::for_test());
    let result = create_worker(&context, &gpu, 19, 1 << 18).try_count(&list_small_tasks(18, 9));
    assert!(
        matches!(result, Err(Error::CheckFailed(violation)) if violation.quantity.contains("recounted"))
    );
}
