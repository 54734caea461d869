//! The search loop, which is the same for every backend.

use super::kernels::{
    BlockOrder, EjectionStep, Kernels, Round, SearchBackend, SearchSetup, get_slot_bits,
};
use super::tiling::Tiling;
use crate::check::PendingSolution;
use crate::error::{Result, check_invariant};
use crate::geometry::Line;
use crate::initial::InitialBoard;
use crate::model::Board;
use crate::runtime::{Context, Phase};
use crate::util::random::SeedStream;

const MIN_SAMPLE_COUNT: u32 = 4;

/// The list of swap rows must fit one binding on every adapter.
const MAX_SWAP_ROWS: usize = 1 << 22;

/// Host memory that a search needs beside its board.
pub(crate) fn get_working_bytes(n: u32) -> u64 {
    u64::from(n) * 5 / 4
}

/// Searches from one initial board after another until one does not stall. Returns the solution,
/// and the number of rows that conflict removal unassigned in that board. `get_initial` receives
/// the number of restarts so far. A solution must exist.
pub(crate) fn solve_with_restarts<'a>(
    context: &Context,
    backend: &dyn SearchBackend,
    seeds: &mut SeedStream,
    mut get_initial: impl FnMut(u32, &mut SeedStream) -> Result<InitialBoard<'a>>,
) -> Result<(PendingSolution, u32)> {
    let mut restart_count = 0;
    loop {
        let initial = get_initial(restart_count, seeds)?;
        let mut search = Search::new(context, backend, &initial, None, seeds)?;
        let kinds = if initial.is_permutation() { &Line::ALL[..2] } else { &Line::ALL };
        let unassigned_count = search.kernels.unassign_conflicts(kinds)?;
        let stall_limit = 40 + initial.n.isqrt() / 2;
        if let Some(solution) = search.assign_rows(unassigned_count, stall_limit)? {
            return Ok((solution, unassigned_count));
        }
        restart_count += 1;
    }
}

/// The result of [`complete_board`].
pub(crate) enum Completion {
    Solved(Box<PendingSolution>),
    Stalled,
    /// Two given queens attack each other.
    GivenQueensAttack,
}

/// Searches for a completion of `given`, whose queens stay where they are. The stall limit doubles
/// with each `attempt`.
pub(crate) fn complete_board(
    context: &Context,
    backend: &dyn SearchBackend,
    given: &Board,
    empty_rows: u32,
    attempt: u32,
    seeds: &mut SeedStream,
) -> Result<Completion> {
    let (initial, swap_rows) =
        (InitialBoard::from_board(given), sample_empty_rows(context, given, empty_rows)?);
    let mut search = Search::new(context, backend, &initial, Some(&swap_rows), seeds)?;
    if search.kernels.occupy_lines(given.n() - empty_rows)? > 0 {
        return Ok(Completion::GivenQueensAttack);
    }
    let stall_limit = (8 + search.swap_row_count.isqrt() / 2) << attempt.min(12);
    let solution = search.assign_rows(empty_rows, stall_limit)?;
    Ok(solution.map_or(Completion::Stalled, |solution| Completion::Solved(solution.into())))
}

/// The empty rows, or an evenly spaced sample if there are very many.
fn sample_empty_rows(context: &Context, board: &Board, empty_rows: u32) -> Result<Vec<u32>> {
    const TASK_ROWS: usize = 1 << 18;
    let stride = (empty_rows as usize).div_ceil(MAX_SWAP_ROWS / 4) | 1;
    let sample_task = |(cols, first_row): (&[u32], usize)| {
        let indices = (0..cols.len()).step_by(stride).filter(|&it| cols[it] == Board::EMPTY);
        Vec::from_iter(indices.map(|index| (first_row + index) as u32))
    };
    let tasks = board.cols().chunks(TASK_ROWS).zip((0..).step_by(TASK_ROWS));
    let mut rows = context.parallel_map(tasks, sample_task)?.concat();
    if rows.is_empty() {
        // A periodic pattern of empty rows can avoid the sample.
        rows.extend((0..board.n()).filter(|&row| board.col(row).is_none()).take(MAX_SWAP_ROWS));
    }
    rows.truncate(MAX_SWAP_ROWS);
    Ok(rows)
}

struct Search<'a> {
    context: &'a Context,
    kernels: Box<dyn Kernels + 'a>,
    seeds: &'a mut SeedStream,
    n: u32,
    swap_row_count: u32,
    max_active_chains: u32,
    /// The swaps that a step samples if there are few chains. The last conflict of a structured
    /// board needs many.
    min_step_samples: u32,
}

impl<'a> Search<'a> {
    fn new(
        context: &'a Context,
        backend: &'a dyn SearchBackend,
        initial: &'a InitialBoard,
        swap_rows: Option<&'a [u32]>,
        seeds: &'a mut SeedStream,
    ) -> Result<Self> {
        let swap_row_count = swap_rows.map_or(initial.n, |rows| rows.len() as u32);
        // With few chains per swap row, two seldom eject the same one. The reservations of 2^15 fit
        // a CPU's cache. A huge board has more to occupy a GPU, up to what fits one binding.
        let max_active_chains =
            (swap_row_count / 64).clamp(4, (initial.n / 1024).clamp(1 << 15, 1 << 20));
        let min_step_samples = 2 * swap_row_count.isqrt();
        let max_candidates = min_step_samples.max(MIN_SAMPLE_COUNT * max_active_chains);
        let setup = SearchSetup { context, initial, swap_rows, max_active_chains, max_candidates };
        let kernels = backend.create_kernels(setup)?;
        context.enter_phase(Phase::Settle);
        context.counters.candidates.add(initial.n);
        let n = initial.n;
        Ok(Self { context, kernels, seeds, n, swap_row_count, max_active_chains, min_step_samples })
    }

    /// Returns `None` after `stall_limit` consecutive rounds that assign no row.
    fn assign_rows(mut self, row_count: u32, stall_limit: u32) -> Result<Option<PendingSolution>> {
        self.context.record_trace(Phase::Settle, 0, row_count);
        let unassigned_count = self.assign_greedy(row_count)?;
        if unassigned_count > 0 && !self.run_ejection_chains(unassigned_count, stall_limit)? {
            self.context.counters.restarts.add(1u32);
            return Ok(None);
        }
        self.kernels.finish().map(Some)
    }

    /// Runs greedy rounds while they are cheaper than ejection. Returns the rows left unassigned.
    fn assign_greedy(&mut self, initial_count: u32) -> Result<u32> {
        let tiling = Tiling::new(self.n);
        let mut unassigned_count = initial_count;
        for round in 0.. {
            if unassigned_count <= (self.n / 32).max(16) {
                break;
            }
            self.context.enter_phase(Phase::Deal);
            self.context.counters.candidates.add(unassigned_count);
            let assigned_count =
                self.kernels.assign_greedy(&tiling.plan_round(round, self.seeds))?;
            unassigned_count = subtract_assigned(unassigned_count, assigned_count)?;
            self.context.record_trace(Phase::Deal, round, unassigned_count);
            self.context
                .report_progress((initial_count - unassigned_count).into(), initial_count.into())?;
            if assigned_count <= unassigned_count / 4 {
                break;
            }
        }
        Ok(unassigned_count)
    }

    /// Returns whether every row was assigned.
    fn run_ejection_chains(&mut self, total: u32, stall_limit: u32) -> Result<bool> {
        let seeds = &mut *self.seeds;
        self.context.enter_phase(Phase::Eject);
        let identity = BlockOrder::identity(self.n);
        let pairs = [(); 2].map(|()| (seeds.next_seed() | 1, seeds.next_seed()));
        let orders =
            pairs.map(|(multiplier, offset)| BlockOrder { multiplier, offset, ..identity });
        let listed_count = self.kernels.list_pending(orders)?;
        check_invariant("unassigned rows plus free columns", 2 * u64::from(total), listed_count)?;

        let (mut surviving_count, mut next_rank, mut rounds_without_progress) = (0, 0, 0);
        // While a chain's own square is often safe, swaps are not worth their cost.
        let mut is_direct_only = true;
        for round_index in 0.. {
            let refill_count = (total - next_rank).min(self.max_active_chains - surviving_count);
            let chain_count = surviving_count + refill_count;
            if chain_count == 0 || rounds_without_progress == stall_limit {
                break;
            }
            is_direct_only &= chain_count >= 16;
            let sample_count = (self.min_step_samples / chain_count).max(MIN_SAMPLE_COUNT);
            let sample_count = if is_direct_only { 1 } else { sample_count };
            let create_step = |_| EjectionStep {
                seed: seeds.next_seed(),
                column_rotation: seeds.sample_below(chain_count),
                sample_count,
            };
            let counts = self.kernels.eject(&Round {
                surviving_count,
                refill_ranks: next_rank..next_rank + refill_count,
                steps: std::array::from_fn(create_step),
                slot_bits: get_slot_bits(chain_count),
            })?;
            self.context.counters.candidates.add(counts.evaluated_chains * u64::from(sample_count));
            self.context.counters.swaps.add(counts.evaluated_chains * u64::from(sample_count - 1));

            next_rank += refill_count;
            surviving_count = subtract_assigned(chain_count, counts.finished_chains)?;
            rounds_without_progress =
                if counts.finished_chains > 0 { 0 } else { rounds_without_progress + 1 };
            is_direct_only = !is_direct_only || counts.finished_chains > chain_count / 4;
            let assigned_count = next_rank - surviving_count;
            self.context.record_trace(Phase::Eject, round_index, total - assigned_count);
            self.context.report_progress(assigned_count.into(), total.into())?;
        }
        Ok(next_rank == total && surviving_count == 0)
    }
}

fn subtract_assigned(unassigned_count: u32, assigned_count: u32) -> Result<u32> {
    let excess = assigned_count.saturating_sub(unassigned_count);
    check_invariant("assignments in excess of the unassigned rows", 0u32, excess)?;
    Ok(unassigned_count - assigned_count)
}
