//! Listing and counting the completions of a partial board.

mod batches;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Proof, Result};
use crate::model::{Board, Forbidden, Puzzle};
use crate::residual::{Domains, Order, ResidualProblem, check_not_forbidden};
use crate::runtime::{Context, Cpu, Phase};
use crate::verify::ConflictBackend;
use crate::{check, memory};
use batches::CompletionBatches;

/// Yields the completions of a board in lexicographic order.
pub(crate) struct Enumerator {
    given: Board,
    forbidden: Forbidden,
    domains: Domains,
    batches: CompletionBatches,
    /// The packed completions of the current batch that are still to yield, in descending order.
    pending: Vec<u64>,
}

impl Enumerator {
    /// Returns [`Error::Impossible`] if the given queens attack each other.
    pub fn new(context: &Context, given: &Board, forbidden: &Forbidden) -> Result<Self> {
        // The given board, the working board, the yielded board and its transpose.
        memory::check_available_memory(17 * u64::from(given.n()))?;
        let domains = build_domains(context, given, forbidden)?;
        let batches = CompletionBatches::new(&domains, (given, forbidden), Order::Lexicographic)?;
        let (given, forbidden) = (given.clone(), forbidden.clone());
        Ok(Self { given, forbidden, domains, batches, pending: Vec::new() })
    }

    pub fn find_next(&mut self, context: &Context, unique: bool) -> Result<Option<Board>> {
        loop {
            while let Some(packed) = self.pending.pop() {
                let cols = self.batches.unpack(packed);
                if !unique || is_canonical(cols, (&self.given, &self.forbidden)) {
                    check::check_solution(context, cols)?;
                    check::check_forbidden(cols, &self.forbidden)?;
                    return Ok(Some(Board { cols: cols.to_vec() }));
                }
            }
            if self.batches.next_batch(context, &self.domains)?.is_none() {
                return Ok(None);
            }
            self.pending = self.batches.pack_batch();
        }
    }
}

/// Returns the number of completions, and the number of tasks that the count was split into.
pub fn count_completions(context: &Context, puzzle: Puzzle, unique: bool) -> Result<(u128, u64)> {
    let (given, forbidden) = puzzle;
    let domains = &match build_domains(context, given, forbidden) {
        Err(Error::Impossible(_)) => return Ok((0, 0)),
        domains => domains?,
    };
    memory::check_available_memory(8 * u64::from(given.n()) * context.thread_count as u64)?;
    let create_batches = || CompletionBatches::new(domains, puzzle, Order::MostConstrained);
    // A task fixes the first two rows, or one if starting a task is expensive.
    let queen_count = domains.get_queen_count();
    let max_fixed_rows = if queen_count <= 64 && given.n() <= 10_000 { 2 } else { 1 };
    let fixed_rows = create_batches()?.search.get_target_depth().min(max_fixed_rows);
    let task_count = queen_count.pow(fixed_rows as u32);
    let tasks_done = AtomicU64::new(0);
    let counts = context.try_parallel_map(0..task_count, |task| {
        let mut batches = create_batches()?;
        for row in 0..fixed_rows {
            batches.search.restrict(domains, row, task / queen_count.pow(row as u32) % queen_count);
        }
        let mut count = 0;
        while let Some(batch_len) = batches.next_batch(context, domains)? {
            let batch = if unique { batches.pack_batch() } else { Vec::new() };
            let repeats = batch.iter().filter(|&&it| !is_canonical(batches.unpack(it), puzzle));
            count += (batch_len - repeats.count()) as u128;
        }
        context.report_progress(tasks_done.fetch_add(1, Relaxed) + 1, task_count as u64)?;
        Ok(count)
    })?;
    Ok((counts.iter().sum(), task_count as u64))
}

/// Returns [`Error::Impossible`] if an empty board of `n` has no solution.
pub(crate) fn check_solvable(context: &Context, n: u32) -> Result<()> {
    // The explicit construction solves every larger board.
    if n >= 4 {
        return Ok(());
    }
    let mut enumerator = Enumerator::new(context, &Board::empty(n)?, &Forbidden::new())?;
    enumerator.find_next(context, false)?.map(drop).ok_or(Error::Impossible(Proof::Exhausted))
}

fn build_domains(context: &Context, given: &Board, forbidden: &Forbidden) -> Result<Domains> {
    check_not_forbidden(given, forbidden)?;
    Cpu.check_no_attack(context, given)?;
    context.enter_phase(Phase::Exact);
    Domains::new(&ResidualProblem::new(context, given, forbidden)?)
}

/// Whether `cols` is the least of its rotations and reflections that solve the puzzle.
fn is_canonical(cols: &[u32], (given, forbidden): Puzzle) -> bool {
    let (last, mut transposed) = (cols.len() - 1, vec![0; cols.len()]);
    (0..).zip(cols).for_each(|(row, &col)| transposed[col as usize] = row);
    let is_allowed =
        |(row, col)| given.col(row).is_none_or(|it| it == col) && !forbidden.contains(row, col);
    // The bits of a symmetry mirror the columns, mirror the rows, and transpose.
    !(1..8).any(|symmetry| {
        let source = if symmetry & 4 == 0 { cols } else { &transposed };
        let image = (0..=last).map(|row| source[if symmetry & 2 == 0 { row } else { last - row }]);
        let image = image.map(|col| if symmetry & 1 == 0 { col } else { last as u32 - col });
        image.clone().lt(cols.iter().copied()) && (0..).zip(image).all(is_allowed)
    })
}
