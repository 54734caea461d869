//! Tasks of boards that are too large to count whole.

use super::task::get_long_diagonals;
use super::*;
use crate::count::Shard;
use crate::util::bitset::iter_ones;
use crate::util::random::{hash, reduce_range};

fn create_counter(context: &Context, max_halves: usize) -> HalvesCounter<'_> {
    HalvesCounter { max_halves, ..HalvesCounter::new(context, 1) }
}

fn list_signatures(task: &Task) -> [Vec<u64>; 2] {
    let mut enumerator = HalfBoardEnumerator::default();
    assert!(enumerator.enumerate_task(&Context::for_test(), task, usize::MAX).unwrap());
    enumerator.signatures
}

/// A random part of `task`, with safe queens fixed in all but `free_rows` rows of each half.
fn sample_part(mut task: Task, free_rows: usize, seed: u32) -> Task {
    let fixed_rows = task.get_half_rows() - free_rows;
    for (side, half) in (0..).zip(&mut task.halves) {
        let (mut free_cols, mut falling, mut rising) = (half.cols, 0, 0);
        for (row, open) in (0..).zip(&mut half.open[..fixed_rows]) {
            let safe = *open & free_cols & !(falling | rising);
            let choice = reduce_range(hash(seed, 2 * row + side), safe.count_ones());
            *open = iter_ones(safe.into()).nth(choice as usize).map_or(0, |col| 1 << col);
            (free_cols, falling, rising) =
                (free_cols ^ *open, (falling | *open) >> 1, (rising | *open) << 1);
        }
    }
    task
}

fn create_plan(n: u32, shard: Shard, fixed_rows: u32) -> Plan {
    Plan::new(&Context::for_test(), n, shard, fixed_rows).unwrap()
}

fn count_on_cpu(task: &Task) -> u64 {
    create_counter(&Context::for_test(), usize::MAX).count_task(task).unwrap()
}

/// Four parts of tasks of `n` queens, with `free_rows` in each half, that have solutions.
fn list_small_tasks(n: u32, free_rows: usize) -> Vec<Task> {
    let plan = create_plan(n, Shard::WHOLE, 0);
    let parts = (1..10_000)
        .map(|position| sample_part(plan.get_task(position), free_rows, position as u32));
    let tasks: Vec<_> = parts.filter(|task| count_on_cpu(task) > 0).take(4).collect();
    assert_eq!(tasks.len(), 4, "N = {n}");
    tasks
}

/// Fills the rows one by one, on the whole board.
fn count_by_backtracking(task: &Task, queens: &mut Vec<(u32, u32)>) -> u64 {
    let (n, half_rows, queen_count) = (task.n, task.n / 2, queens.len() as u32);
    if queen_count == 2 * half_rows {
        let count_long_diagonals = |is_top: bool| {
            let half = queens.iter().filter(|&&(row, _)| (row < half_rows) == is_top);
            half.filter(|&&(row, col)| n % 2 == 0 && (row == col || row + col == n - 1)).count()
        };
        return match (count_long_diagonals(true), count_long_diagonals(false)) {
            (0, count) | (count, 0) => u64::from(task.weight) * [1, 1, 2][count],
            _ => 0,
        };
    }
    let (side, depth) = (queen_count as usize % 2, queen_count / 2);
    let row = if side == 0 { depth } else { n - 1 - depth };
    let mut solutions = 0;
    for col in iter_ones(task.halves[side].open[depth as usize].into()) {
        if queens.iter().all(|&(other_row, other_col)| {
            other_col != col && other_col.abs_diff(col) != other_row.abs_diff(row)
        }) {
            queens.push((row, col));
            solutions += count_by_backtracking(task, queens);
            queens.pop();
        }
    }
    solutions
}

#[test]
fn joins_match_backtracking_at_every_simd_level() {
    for n in 18..=28 {
        for task in list_small_tasks(n, 8) {
            let expected = count_by_backtracking(&task, &mut Vec::new());
            for context in Context::for_each_simd_level() {
                assert_eq!(
                    create_counter(&context, usize::MAX).try_count_task(&task).unwrap(),
                    Some(expected),
                    "N = {n}"
                );
            }
        }
    }
}

#[test]
fn partitioning_excludes_pairs_and_loses_no_solution() {
    for n in [18, 19, 20] {
        let plan = create_plan(n, Shard::WHOLE, 0);
        let has_many_blocks = |task: &Task| list_signatures(task)[0].len() > 4096;
        let task = (0..1000).map(|position| plan.get_task(position)).find(has_many_blocks).unwrap();
        let [tops, bottoms] = list_signatures(&task);
        let count_long = |signature: u64| (signature & get_long_diagonals(n)).count_ones() as usize;
        let (mut expected, mut pair_count) = (0, 0);
        for &top in &tops {
            for &bottom in
                bottoms.iter().filter(|&&bottom| count_long(top) * count_long(bottom) == 0)
            {
                pair_count += 1;
                if top & bottom == 0 {
                    expected += u64::from(task.weight) * [1, 1, 2][count_long(top | bottom)];
                }
            }
        }
        for context in Context::for_each_simd_level() {
            assert_eq!(
                create_counter(&context, usize::MAX).try_count_task(&task).unwrap(),
                Some(expected),
                "N = {n}"
            );
            assert!(512 * context.counters.probes.get() < pair_count * 9 / 10, "N = {n}");
        }
    }
}

#[test]
fn splitting_by_key_keeps_the_count() {
    for n in [14, 19, 20] {
        let (context, plan) = (Context::for_test(), create_plan(n, Shard::WHOLE, 0));
        for task in (0..3).map(|position| plan.get_task(position)) {
            let size: usize = list_signatures(&task).iter().map(Vec::len).sum();
            let mut counter = create_counter(&context, size / 3);
            assert_eq!(counter.try_count_task(&task).unwrap(), None);
            assert_eq!(counter.count_task(&task).unwrap(), count_on_cpu(&task), "N = {n}");
        }
    }
}

#[test]
fn fixing_outer_rows_keeps_the_total() {
    for (n, fixed_rows, expected) in [(9, 2, 352), (10, 2, 724), (12, 1, 14_200)] {
        let plan = create_plan(n, Shard::WHOLE, fixed_rows);
        assert_eq!(
            (0..plan.order.task_count)
                .map(|position| count_on_cpu(&plan.get_task(position)))
                .sum::<u64>(),
            expected
        );
    }
}

/// The tasks of version 1 that have the columns of a version 2 task sum to its count.
#[test]
fn plans_agree_on_a_large_board() {
    let (n, half_rows) = (24, 12);
    assert_eq!([1, 2].map(|version| get_fixed_rows(n, version)), [1, 0]);
    let set_count = create_plan(n, Shard::WHOLE, 0).order.task_count as u32;
    // The last sets are the cheapest. A shard of version 1 alternates between two sets.
    let index = set_count - 1000;
    let whole_task = create_plan(n, Shard::new(index, set_count).unwrap(), 0).get_task(0);
    let plans = [set_count + 1 - index, index]
        .map(|index| create_plan(n, Shard::new(index, set_count).unwrap(), 1));
    let parts = plans
        .iter()
        .flat_map(|plan| (0..plan.order.task_count).map(|position| plan.get_task(position)));
    let parts: Vec<_> =
        parts.filter(|part| part.halves[0].cols == whole_task.halves[0].cols).collect();
    assert_eq!(parts.len(), half_rows * half_rows);
    let expected = count_on_cpu(&whole_task);
    assert!(expected > 0);
    assert_eq!(parts.iter().map(count_on_cpu).sum::<u64>(), expected);
}

#[test]
fn shards_have_even_work() {
    for (n, shard_count) in [(15, 16), (16, 64)] {
        let count_pairs = |index| {
            let plan = create_plan(n, Shard::new(index, shard_count).unwrap(), 0);
            let tasks = (0..plan.order.task_count).map(|position| plan.get_task(position));
            tasks
                .map(|task| list_signatures(&task).iter().map(Vec::len).product::<usize>())
                .sum::<usize>() as f64
        };
        let work: Vec<_> = (1..=shard_count).map(count_pairs).collect();
        let mean = work.iter().sum::<f64>() / f64::from(shard_count);
        assert!(work.iter().all(|work| (work / mean - 1.0).abs() < 0.1), "N = {n}: {work:?}");
    }
}
