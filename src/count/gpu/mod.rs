//! Counts tasks on a GPU, with the one kernel of `shaders/count/chain.wgsl`.
//!
//! Each dispatch receives a list of work items, and stops when its budget is spent. An item that is
//! unfinished then resumes in the next dispatch, so a submission is short however large N is. The
//! device holds one small workspace for each workgroup, and nothing that grows with the count.

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use wgpu::Buffer;

use super::cpu::CpuCounter;
use super::task::{Catalog, TableRows, Task};
use crate::error::{Result, check_invariant};
use crate::gpu::{
    AdapterKind, Device, Dispatch, Downloader, Program, Shader, Stream, Uploader, WORKGROUP_SIZE,
    WorkBudgets, build_shader, shader_struct,
};
use crate::runtime::Context;

const KERNEL: &str = "count_chains";

/// The capacities of a workspace, in nodes of four words.
const STACK_CAPACITY: u32 = 2048;
const ROOT_CAPACITY: u32 = 1024;

/// A table takes at most 32 KB of workgroup memory, so that a multiprocessor holds several.
const MAX_LOCAL_WORDS: u32 = 1 << 13;

/// The workgroup memory that the kernel needs beside its table.
const OTHER_LOCAL_BYTES: u32 = 1 << 10;

/// A dispatch has at most this many items and tables for each workspace.
const ITEMS_PER_WORKSPACE: usize = 128;
const TABLES_PER_WORKSPACE: usize = 256;

/// A unit of the kernel's work takes about as long as this many scattered accesses.
const ACCESSES_PER_WORK: u64 = 256;

/// Keeps the loop iterations of a workgroup well below Mesa 22's limit of 65,535.
const MAX_SOFTWARE_WORKGROUP_WORK: u32 = 4096;

/// From here on, an entry of a rare table can exceed 16 bits. The largest ones in samples of 1,500
/// tables are 6,539 for N = 29 and 13,417 for N = 30, and they double with each further N.
const MIN_OVERFLOW_N: u32 = 29;

shader_struct! {
    struct Params {
        n: u32,
        /// The bits of an index below those of its subtable.
        index_bits: u32,
        item_count: u32,
        /// The first items are suspended, and each belongs to the workgroup with its index.
        suspended_count: u32,
        work_budget: u32,
        max_workgroup_work: u32,
        even_cols: u32,
    }
}

shader_struct! {
    /// A task's chain for the column sets of one search.
    struct WorkItem {
        first_table: u32,
        table_count: u32,
        first_col_set: u32,
        col_set_count: u32,
        doubled_count: u32,
        first_key: u32,
        tables_done: u32,
        /// The `control` of a suspended search, and otherwise zero.
        state: u32,
        workspace: u32,
        /// The leaves found less the sum of all entries. If an entry overflows, this stays above zero.
        missing_leaves: u32,
        low_sum: u32,
        high_sum: u32,
    }
}

/// The words of a table with all its subtables, and those of them that are in workgroup memory.
fn get_table_words(n: u32, max_workgroup_bytes: u32) -> [u32; 2] {
    let local_words =
        MAX_LOCAL_WORDS.min(1 << ((max_workgroup_bytes - OTHER_LOCAL_BYTES) / 4).ilog2());
    [local_words.max((1 << (n / 2)) / 4), local_words]
}

fn get_shader(n: u32, max_workgroup_bytes: u32, uses_short_schedule: bool) -> Shader {
    let [table_words, local_words] = get_table_words(n, max_workgroup_bytes);
    build_shader!(Params, ["count/pipeline", "count/search", "count/chain"])
        .with_accumulators(["LEAVES", "WORK"])
        .with_constant("STACK_CAPACITY", STACK_CAPACITY)
        .with_constant("ROOT_CAPACITY", ROOT_CAPACITY)
        .with_constant("TABLE_WORDS", table_words)
        .with_constant("LOCAL_WORDS", local_words)
        .with_constant("USES_SHORT_SCHEDULE", uses_short_schedule)
        .with_struct::<WorkItem>("WorkItem")
        .with_struct::<TableRows>("TableRows")
}

pub(crate) fn select_shader(n: u32, device: &Device) -> Shader {
    // SwiftShader needs many minutes and gigabytes to compile the unrolled schedules.
    let uses_short_schedule = device.adapter.name.contains("SwiftShader");
    get_shader(n, device.get_max_workgroup_bytes(), uses_short_schedule)
}

/// Whether overflows explain `missing_leaves`. One of a low entry loses 65,535, since it carries into
/// the high entry, and one of a high entry 65,536.
fn is_overflow(missing_leaves: u32) -> bool {
    missing_leaves > 0
        && missing_leaves.wrapping_neg() % (1 << 16) <= missing_leaves.div_ceil(1 << 16)
}

struct PendingTask {
    task: Task,
    unfinished_items: usize,
    sum: u128,
}

/// What one dispatch has done.
#[derive(Default)]
pub(super) struct DispatchResult {
    /// The position and the solutions of each task that it finished.
    pub results: Vec<(u64, u128)>,
    pub leaf_count: u64,
}

pub(super) struct GpuCounter<'a> {
    context: &'a Context,
    catalog: &'a Catalog,
    stream: Stream<'a>,
    program: Arc<Program>,
    /// In binding order.
    buffers: [Buffer; 7],
    uploader: Uploader,
    downloader: Downloader,
    budgets: WorkBudgets,
    params: Params,
    subtable_count: usize,
    workspace_count: usize,
    tasks: HashMap<u64, PendingTask>,
    /// Each with its task's position. The suspended ones are first.
    items: Vec<(u64, WorkItem)>,
    target_item_count: usize,
}

impl<'a> GpuCounter<'a> {
    pub fn new(context: &'a Context, device: &'a Device, catalog: &'a Catalog) -> Result<Self> {
        let (n, [even_count, odd_count]) = (catalog.n, catalog.get_col_counts());
        // More than fit the device at once do no harm: they start after the budget is spent.
        let workspace_count = match device.adapter.kind {
            _ if device.is_emulated() => 16,
            AdapterKind::Discrete => 1024,
            _ => 256,
        };
        let [table_words, _] = get_table_words(n, device.get_max_workgroup_bytes());
        let item_words = workspace_count * (ITEMS_PER_WORKSPACE * size_of::<WorkItem>() / 4) as u32;
        let chain_words = (TABLES_PER_WORKSPACE * size_of::<TableRows>() / 4) as u32;
        let buffers = device.allocate_buffers([
            ("counters", 2 + workspace_count),
            ("items", item_words),
            ("chains", workspace_count * chain_words),
            ("col_sets", catalog.col_sets.len() as u32),
            ("entry_keys", catalog.entry_keys.len() as u32 / 2),
            ("nodes", workspace_count * 4 * (STACK_CAPACITY + ROOT_CAPACITY)),
            ("tables", workspace_count * 2 * table_words),
        ])?;
        let [_, _, _, col_sets, entry_keys, ..] = &buffers;
        let chunk_bytes = 4 * u64::from(item_words).max(catalog.col_sets.len() as u64);
        let (mut stream, mut uploader) =
            (Stream::new(device, context)?, Uploader::new(chunk_bytes));
        uploader.upload(&mut stream, &catalog.col_sets, (col_sets, 0))?;
        uploader.upload(&mut stream, &catalog.entry_keys, (entry_keys, 0))?;

        let index_bits = odd_count.max(2);
        let max_workgroup_work =
            if device.is_emulated() { MAX_SOFTWARE_WORKGROUP_WORK } else { u32::MAX };
        let even_cols = (1 << even_count) - 1;
        Ok(Self {
            context,
            catalog,
            stream,
            program: device.get_program(&select_shader(n, device))?,
            buffers,
            uploader,
            downloader: Downloader::new(chunk_bytes),
            budgets: WorkBudgets::default(),
            params: Params { n, index_bits, max_workgroup_work, even_cols, ..Params::default() },
            subtable_count: ((4 * table_words) >> index_bits).min(WORKGROUP_SIZE) as usize,
            workspace_count: workspace_count as usize,
            tasks: HashMap::new(),
            items: Vec::new(),
            target_item_count: 2 * workspace_count as usize,
        })
    }

    /// The number of further work items that would keep the device busy. A task has at least one.
    pub fn get_missing_item_count(&self) -> usize {
        self.target_item_count.saturating_sub(self.items.len())
    }

    pub fn is_idle(&self) -> bool {
        self.items.is_empty()
    }

    /// Queues `task`, unless it is pending already.
    pub fn push_task(&mut self, position: u64, task: Task) {
        if self.tasks.contains_key(&position) {
            return;
        }
        let starts = task.col_sets.clone().step_by(self.subtable_count);
        let unfinished_items = starts.len();
        self.items.extend(starts.map(|start| {
            let item = WorkItem {
                table_count: task.chain.len() as u32,
                first_col_set: start as u32,
                col_set_count: self.subtable_count.min(task.col_sets.end - start) as u32,
                doubled_count: task.doubled_end.saturating_sub(start) as u32,
                first_key: task.get_first_key(self.catalog) as u32,
                ..WorkItem::default()
            };
            (position, item)
        }));
        self.tasks.insert(position, PendingTask { task, unfinished_items, sum: 0 });
    }

    /// Runs one dispatch, unless the counter is idle. `refill` can push tasks meanwhile.
    pub fn run_dispatch(&mut self, refill: impl FnOnce(&mut Self)) -> Result<DispatchResult> {
        let (mut items, chains) = self.list_dispatch_items();
        if items.is_empty() {
            return self.context.check_interrupt().map(|()| DispatchResult::default());
        }
        let suspended = items.iter().take_while(|item| item.state != 0);
        let mut counters =
            Vec::from_iter([0, 0].into_iter().chain(suspended.map(|item| item.workspace)));
        let budget = self.budgets.get_budget(KERNEL) / ACCESSES_PER_WORK;
        let (item_count, suspended_count) = (items.len() as u32, counters.len() as u32 - 2);
        let work_budget = budget.clamp(1, 1 << 31) as u32;
        let params = Params { item_count, suspended_count, work_budget, ..self.params };
        let mut is_free = vec![true; self.workspace_count];
        counters[2..].iter().for_each(|&workspace| is_free[workspace as usize] = false);
        counters.extend((0..).take(is_free.len()).filter(|&workspace| is_free[workspace as usize]));

        let (start, stream) = (Instant::now(), &mut self.stream);
        let [counter_buffer, item_buffer, chain_buffer, ..] = &self.buffers;
        self.uploader.upload(stream, &counters, (counter_buffer, 0))?;
        self.uploader.upload(stream, &items, (item_buffer, 0))?;
        self.uploader.upload(stream, &chains, (chain_buffer, 0))?;
        // The kernel applies its own budget, and a dispatch without work is not split.
        let workgroups = item_count.min(self.workspace_count as u32);
        let dispatch = Dispatch { kernel: KERNEL, workgroups, work: 0 };
        stream.dispatch(&self.program, dispatch, params, &self.buffers.each_ref())?;
        self.downloader.request(stream, (item_buffer, 0), (size_of_val(&items[..]) / 4) as u32)?;
        refill(self);
        self.downloader.receive(&mut self.stream, &mut items)?;
        let [leaf_count, work, ..] = self.stream.read_accumulators()?;

        // The kernel stops early if it runs out of items, so only the work done sizes the next budget.
        let work = work * ACCESSES_PER_WORK;
        self.budgets.record_submission(&[(KERNEL, work)].into(), start.elapsed());
        Ok(DispatchResult { results: self.collect_results(items)?, leaf_count })
    }

    /// The first items, as many as fit the buffers, and their tables.
    fn list_dispatch_items(&self) -> (Vec<WorkItem>, Vec<TableRows>) {
        let (mut items, mut chains) = (Vec::new(), Vec::new());
        for &(position, item) in self.items.iter().take(self.workspace_count * ITEMS_PER_WORKSPACE)
        {
            let chain = &self.tasks[&position].task.chain;
            if chains.len() + chain.len() > self.workspace_count * TABLES_PER_WORKSPACE {
                break;
            }
            items.push(WorkItem { first_table: chains.len() as u32, ..item });
            chains.extend(chain);
        }
        (items, chains)
    }

    /// Takes the finished ones of `dispatched`, and keeps the others for the next dispatch.
    fn collect_results(&mut self, dispatched: Vec<WorkItem>) -> Result<Vec<(u64, u128)>> {
        let (mut results, queued_count) = (Vec::new(), self.items.len());
        self.items.iter_mut().zip(dispatched).for_each(|(queued, item)| queued.1 = item);
        let finished = self.items.extract_if(.., |(_, item)| item.tables_done == item.table_count);
        for (position, item) in finished {
            let pending = self.tasks.get_mut(&position).expect("an item has a task");
            pending.sum += if is_overflow(item.missing_leaves) && self.catalog.n >= MIN_OVERFLOW_N {
                log::debug!("an entry of task {position} exceeds 16 bits, so the CPU counts it");
                let start = item.first_col_set as usize;
                let col_sets = start..start + item.col_set_count as usize;
                let part = Task { col_sets, weight: 1, ..pending.task.clone() };
                CpuCounter::new(self.context, self.catalog).count_task(&part)?
            } else {
                let quantity = "leaves that are in no entry of a table";
                check_invariant(quantity, 0u32, item.missing_leaves)?;
                u128::from(item.high_sum) << 32 | u128::from(item.low_sum)
            };
            pending.unfinished_items -= 1;
            if pending.unfinished_items == 0 {
                results.push((position, pending.sum * u128::from(pending.task.weight)));
                self.tasks.remove(&position);
            }
        }
        self.items.sort_by_key(|(_, item)| item.state == 0);
        // One dispatch's worth is consumed while the next is queued, and a budget can double.
        let finished_count =
            (queued_count - self.items.len()).min(self.workspace_count * ITEMS_PER_WORKSPACE / 2);
        self.target_item_count = 2 * self.workspace_count + 3 * finished_count;
        Ok(results)
    }
}
