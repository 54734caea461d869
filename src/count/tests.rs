//! The plan and the CPU's kernel against brute force, and the two methods against each other.

use std::collections::HashMap;

use itertools::Itertools;

use super::Shard;
use super::cpu::CpuCounter;
use super::halves;
use super::plan::Plan;
use super::task::{Catalog, ColSet, TableRows, Task};
use crate::runtime::Context;
use crate::util::bitset::{iter_ones, low_bits};

/// A row, with a column or a set of columns.
type Pair = (u32, u32);

/// Every way to give each of `rows` one of its columns, without an attack. It knows no colors.
fn visit_placements(rows: &[Pair], queens: &mut Vec<Pair>, visit: &mut impl FnMut(&[Pair])) {
    let Some((&(row, cols), rest)) = rows.split_first() else { return visit(queens) };
    for col in iter_ones(cols.into()) {
        if queens.iter().all(|it| it.1 != col && it.1.abs_diff(col) != it.0.abs_diff(row)) {
            queens.push((row, col));
            visit_placements(rest, queens, visit);
            queens.pop();
        }
    }
}

fn get_factor(key: u16, threshold: u16) -> u64 {
    u64::from(key >= threshold) + u64::from(key > threshold)
}

/// The columns of the board that a set of `parity` stands for.
fn expand_cols(set: u32, parity: u32) -> u32 {
    iter_ones(set.into()).map(|col| 1 << (2 * col + parity)).sum()
}

/// The number of placements of `rows` for each set of odd columns.
fn tabulate(rows: &[(u32, u32)]) -> HashMap<u32, u64> {
    let mut table = HashMap::new();
    visit_placements(rows, &mut Vec::new(), &mut |queens| {
        let odd_cols =
            queens.iter().filter(|queen| queen.1 % 2 == 1).map(|queen| 1 << (queen.1 / 2));
        *table.entry(odd_cols.sum()).or_default() += 1;
    });
    table
}

/// Counts whole boards for each rotation of the task's rows, with no table and no translation.
fn count_by_backtracking(catalog: &Catalog, task: &Task) -> u128 {
    let (n, [even_mask, odd_mask]) =
        (catalog.n, catalog.get_col_counts().map(|it| low_bits(it) as u32));
    let (mut even_col_rows, mut sum) = (task.chain[0].outer | task.chain[1].outer, 0);
    for step in 0..task.chain.len() as u32 - 1 {
        for index in task.col_sets.clone() {
            let ColSet { cols, threshold } = catalog.col_sets[index];
            let get_cols = |row: u32| match even_col_rows >> row & 1 {
                1 => expand_cols(u32::from(cols) ^ ((row + step) % 2 * even_mask), 0),
                _ => expand_cols(odd_mask, 1),
            };
            let rows = Vec::from_iter((0..n).map(|row| (row, get_cols(row))));
            visit_placements(&rows, &mut Vec::new(), &mut |queens| {
                let inner =
                    queens.iter().filter(|(row, col)| col % 2 == 1 && (row + step) % 2 == 1);
                let entry: usize = inner.map(|queen| 1 << (queen.1 / 2)).sum();
                let key = catalog.entry_keys[task.get_first_key(catalog) + entry / 2];
                sum += get_factor(key, threshold) << u32::from(index < task.doubled_end);
            });
        }
        even_col_rows = (even_col_rows << 1 | even_col_rows >> (n - 1)) & low_bits(n) as u32;
    }
    u128::from(sum) * u128::from(task.weight)
}

pub(super) fn list_tasks(plan: &Plan) -> impl Iterator<Item = Task> {
    (0..plan.order.task_count).filter_map(|position| plan.get_task(position))
}

pub(super) fn count_on_cpu(plan: &Plan, task: &Task) -> u128 {
    CpuCounter::new(&Context::for_test(), &plan.catalog).count_task(task).unwrap()
}

#[test]
fn each_task_matches_backtracking_at_every_simd_level() {
    let large_sizes = [(14, 20), (15, 40), (16, 2), (17, 4)];
    for (n, max_task_count) in (1..=13).map(|n| (n, usize::MAX)).chain(large_sizes) {
        let (plan, mut sum) = (Plan::new(n, Shard::WHOLE), 0);
        for task in list_tasks(&plan).take(max_task_count) {
            let expected = count_by_backtracking(&plan.catalog, &task);
            for context in Context::for_each_simd_level() {
                let found = CpuCounter::new(&context, &plan.catalog).count_task(&task).unwrap();
                assert_eq!(found, expected, "N = {n}: {task:?}");
            }
            sum += expected;
        }
        assert_eq!(sum == 0, n == 2 || n == 3, "N = {n}");
    }
}

/// Each table has all but five of its outer rows on a fixed column.
#[test]
fn products_of_large_boards_match_backtracking() {
    for n in 18..=32 {
        let (plan, context) = (Plan::new(n, Shard::WHOLE), Context::for_test());
        let (catalog, [even_mask, odd_mask]) =
            (&plan.catalog, plan.catalog.get_col_counts().map(|it| low_bits(it) as u32));
        let (mut counter, mut nonzero_count) = (CpuCounter::new(&context, catalog), 0);
        for task in list_tasks(&plan).take(2000) {
            let batch = task.list_batches(1).last().unwrap();
            let col_set = catalog.col_sets[batch.col_sets.start];
            let [first, second] = [0, 1].map(|side| {
                let table @ TableRows { outer, inner, .. } = task.chain[side as usize];
                let mut cols = iter_ones((u32::from(col_set.cols) ^ (side * even_mask)).into())
                    .collect::<Vec<_>>();
                let (mut rows, mut board_rows) = (counter.list_rows(&table), Vec::new());
                for (depth, row) in rows[0].iter_mut().enumerate() {
                    let is_fixed = depth + 5 < outer.count_ones() as usize;
                    let fixed_col = is_fixed.then(|| 1 << cols.remove(depth % cols.len()));
                    row.open_cols = fixed_col.unwrap_or(cols.iter().map(|col| 1 << col).sum());
                    board_rows.push((2 * row.anti_shift + side, expand_cols(row.open_cols, 0)));
                }
                board_rows
                    .extend(iter_ones(inner.into()).map(|row| (row, expand_cols(odd_mask, 1))));
                counter.fill_table(&batch, side, &rows).unwrap();
                let expected = tabulate(&board_rows);
                let leaf_count: u64 = expected.values().sum();
                assert_eq!(counter.count_leaves(&batch, side), leaf_count, "N = {n}");
                expected
            });
            let weigh = |(&cols, &count): (&u32, &u64)| {
                let key = catalog.entry_keys[task.get_first_key(catalog) + cols as usize / 2];
                let factor = get_factor(key, col_set.threshold);
                count * second.get(&(cols ^ odd_mask)).unwrap_or(&0) * factor
            };
            let expected = first.iter().map(weigh).sum::<u64>()
                << u32::from(batch.col_sets.start < task.doubled_end);
            assert_eq!(counter.multiply_tables(&batch), expected.into(), "N = {n}");
            nonzero_count += u32::from(expected > 0);
            if nonzero_count == 2 {
                break;
            }
        }
        assert_eq!(nonzero_count, 2, "N = {n}");
    }
}

/// Gives every pair of a row set and a column set one solution, in place of its true number. The
/// weights must then add up to the number of such pairs, though most of those have no solution.
#[test]
fn weights_cover_every_choice_of_rows_and_columns_once() {
    let choose = |n: u32, k: u32| (0..n).combinations(k as usize).count() as u128;
    for n in 1..=22 {
        let plan = Plan::new(n, Shard::WHOLE);
        let (catalog, [even_count, odd_count]) = (&plan.catalog, plan.catalog.get_col_counts());
        let (mut weights, mut has_period, mut has_tie) =
            (HashMap::<u32, u128>::new(), false, false);
        // On an even board, a chain exchanges the colors.
        let get_class = |size: u32| if n % 2 == 0 { size.min(even_count - size) } else { size };
        let mut factor_sums = HashMap::new();
        for task in list_tasks(&plan) {
            let size = task.chain[0].outer.count_ones();
            for index in task.col_sets.clone() {
                let threshold = catalog.col_sets[index].threshold;
                let sets = (0..1usize << odd_count).filter(|set| set.count_ones() == size - n % 2);
                let keys =
                    sets.map(|set| catalog.entry_keys[task.get_first_key(catalog) + set / 2]);
                let factors = keys.map(|key| u128::from(get_factor(key, threshold)));
                let factor_sum = *factor_sums.entry(index).or_insert_with(|| factors.sum::<u128>());
                let weight = (task.chain.len() as u128 - 1) * u128::from(task.weight) * factor_sum;
                *weights.entry(get_class(size)).or_default() +=
                    weight << u32::from(index < task.doubled_end);
            }
            has_period |= task.chain.len() <= n as usize;
            has_tie |= task.doubled_end < task.col_sets.end;
        }
        let count_choices = |size: u32| {
            let row_choices = choose(even_count, size) * choose(odd_count, even_count - size);
            row_choices * choose(even_count, size) * choose(odd_count, size - n % 2)
        };
        for (class, weight) in weights {
            let sizes = (0..=even_count).filter(|&size| get_class(size) == class);
            let expected: u128 = sizes.map(count_choices).sum();
            assert_eq!(weight, expected, "N = {n}, {class} outer rows");
        }
        assert!(n < 8 || has_tie && (has_period || n % 4 > 0), "N = {n}");
    }
}

#[test]
fn colors_and_halves_give_the_same_totals() {
    let context = Context::for_test();
    for n in 1..=16 {
        let old_plan = halves::Plan::new(&context, n, Shard::WHOLE, 0).unwrap();
        let count_halves = |position| old_plan.count_position(&context, position).unwrap();
        let expected: u128 = (0..old_plan.order.task_count).map(count_halves).sum();
        let plan = Plan::new(n, Shard::WHOLE);
        let found: u128 = list_tasks(&plan).map(|task| count_on_cpu(&plan, &task)).sum();
        assert_eq!(found, expected, "N = {n}");
    }
}

/// Checkpoints of version 3 refer to these tasks.
#[test]
fn plan_is_stable() {
    let describe = |n| {
        let plan = Plan::new(n, Shard::WHOLE);
        let get_words = |task: Task| {
            let ColSet { cols, threshold } = plan.catalog.col_sets[task.col_sets.start];
            let len = task.col_sets.len() as u32;
            [task.chain[0].outer, task.chain[1].outer, len, cols.into(), threshold.into()]
        };
        let bytes = list_tasks(&plan).take(100).flat_map(get_words).flat_map(u32::to_le_bytes);
        (plan.order.task_count, crc32fast::hash(&Vec::from_iter(bytes)))
    };
    assert_eq!([22, 23].map(describe), [(23_628, 1_767_152_543), (1_377_002, 4_174_920_915)]);
    assert_eq!(describe(28), (190_941_278, 1_608_213_332));
    assert_eq!(describe(29), (26_681_536_401, 621_787_653));
    assert_eq!(describe(30), (5_086_952_468, 3_424_095_164));
    assert_eq!(describe(31), (398_199_409_959, 3_448_742_076));
    assert_eq!(describe(32), (35_200_744_324, 1_853_924_111));
}
