//! Tasks of boards that are too large to count whole.

use super::*;
use crate::count::Shard;
use crate::util::bitset::iter_ones;
use crate::util::random::{hash, reduce_range};

/// A random part of `task`, with safe queens fixed in all but eight rows of each half.
fn sample_part(mut task: Task, seed: u32) -> Task {
    for (side, half) in (0..).zip(&mut task.halves) {
        let (mut free, mut falling, mut rising) = (half.cols, 0, 0);
        for (row, open) in (0..).zip(&mut half.open[..task.n as usize / 2 - 8]) {
            let safe = *open & free & !(falling | rising);
            let choice = reduce_range(hash(seed, 2 * row + side), safe.count_ones());
            *open = iter_ones(safe.into()).nth(choice as usize).map_or(0, |col| 1 << col);
            (free, falling, rising) = (free ^ *open, (falling | *open) >> 1, (rising | *open) << 1);
        }
    }
    task
}

fn list_tasks(n: u32, shard: Shard, fixed_rows: u32) -> impl ExactSizeIterator<Item = Task> {
    let plan = Plan::new(&Context::for_test(), n, shard, fixed_rows).unwrap();
    (0..plan.order.task_count as u32).map(move |position| plan.get_task(position.into()))
}

fn count_whole(task: Task) -> u64 {
    count_task(&Context::for_test(), &task, usize::MAX).unwrap()
}

/// Fills the rows one by one, on the whole board.
fn count_by_backtracking(task: &Task, queens: &mut Vec<(u32, u32)>) -> u64 {
    let (n, half_rows, queen_count) = (task.n, task.n / 2, queens.len() as u32);
    if queen_count == 2 * half_rows {
        let long =
            queens.iter().filter(|&&(row, col)| n % 2 == 0 && (row == col || row + col == n - 1));
        return match [true, false]
            .map(|top| long.clone().filter(|it| (it.0 < half_rows) == top).count())
        {
            [0, count] | [count, 0] => u64::from(task.weight) * [1, 1, 2][count],
            _ => 0,
        };
    }
    let (side, depth, mut solutions) = (queen_count as usize % 2, queen_count / 2, 0);
    let row = if side == 0 { depth } else { n - 1 - depth };
    for col in iter_ones(task.halves[side].open[depth as usize].into()) {
        if queens.iter().all(|it| it.1 != col && it.1.abs_diff(col) != it.0.abs_diff(row)) {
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
        let parts =
            list_tasks(n, Shard::WHOLE, 0).zip(0..).map(|(task, seed)| sample_part(task, seed));
        let tasks = Vec::from_iter(parts.filter(|&task| count_whole(task) > 0).take(4));
        assert_eq!(tasks.len(), 4, "N = {n}");
        for task in tasks {
            let expected = count_by_backtracking(&task, &mut Vec::new());
            for context in Context::for_each_simd_level() {
                assert_eq!(count_task(&context, &task, usize::MAX).unwrap(), expected, "N = {n}");
            }
        }
    }
}

#[test]
fn several_lists_keep_the_count() {
    for task in [18, 20].into_iter().flat_map(|n| list_tasks(n, Shard::WHOLE, 0).take(3)) {
        assert!(iter_signatures(&Context::for_test(), &task, 0, 500).count() > 1);
        assert_eq!(count_task(&Context::for_test(), &task, 500).unwrap(), count_whole(task));
    }
}

#[test]
fn fixing_outer_rows_keeps_the_total() {
    for (n, fixed_rows, expected) in [(9, 2, 352), (10, 2, 724), (12, 1, 14_200)] {
        assert_eq!(list_tasks(n, Shard::WHOLE, fixed_rows).map(count_whole).sum::<u64>(), expected);
    }
}

/// The tasks of version 1 that have the columns of a version 2 task sum to its count.
#[test]
fn plans_agree_on_a_large_board() {
    assert_eq!([1, 2].map(|version| get_fixed_rows(24, version)), [1, 0]);
    let set_count = list_tasks(24, Shard::WHOLE, 0).len() as u32;
    // The last sets are the cheapest. A shard of version 1 alternates between two sets.
    let shards = [set_count - 1000, 1001].map(|index| Shard::new(index, set_count).unwrap());
    let whole = list_tasks(24, shards[0], 0).next().unwrap();
    let parts = shards.into_iter().flat_map(|shard| list_tasks(24, shard, 1));
    let parts = Vec::from_iter(parts.filter(|part| part.halves[0].cols == whole.halves[0].cols));
    let expected = count_whole(whole);
    assert!(parts.len() == 12 * 12 && expected > 0);
    assert_eq!(parts.into_iter().map(count_whole).sum::<u64>(), expected);
}

#[test]
fn shards_have_even_work() {
    let context = &Context::for_test();
    let count_pairs = |task: Task| {
        let lists = [0, 1].map(|side| iter_signatures(context, &task, side, usize::MAX).flatten());
        lists.map(|it| it.flatten().count() as f64).iter().product::<f64>()
    };
    for (n, shard_count) in [(15, 16), (16, 64)] {
        let shards = (1..=shard_count).map(|index| Shard::new(index, shard_count).unwrap());
        let work: Vec<f64> = shards.map(|it| list_tasks(n, it, 0).map(count_pairs).sum()).collect();
        let mean = work.iter().sum::<f64>() / f64::from(shard_count);
        assert!(work.iter().all(|work| (work / mean - 1.0).abs() < 0.1), "N = {n}: {work:?}");
    }
}
