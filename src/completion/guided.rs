//! Depth-first search that takes the heaviest square of the [`Relaxation`] first, and prunes with
//! its certificates. Backtracking fills the last rows.

use itertools::Itertools;

use super::certificate::Lines;
use super::problem::{
    Decision, MAX_UNGUIDED_ROWS, Problem, SECONDARY_DIVISOR, Strategy, get_budget, return_proof,
};
use super::relaxation::{MAX_SQUARES, Relaxation, Snapshot};
use crate::error::{Proof, Result};
use crate::residual::{Backtracker, Domains, Order, ResidualProblem, SearchStatus};
use crate::runtime::Method;
use crate::util::random::{SeedStream, hash};

const UNGUIDED_NODE_BUDGET: u64 = 1 << 15;

/// The status of a search, and its queens if that is `Satisfiable`.
type SearchResult = (SearchStatus, Vec<(u32, u32)>);

/// Solves the relaxation, and searches under its guidance.
#[derive(Default)]
pub(super) struct GuidedSearch {
    /// The relaxation of the whole puzzle, and whether it has converged.
    root: Option<(Relaxation, bool)>,
    /// The steps that the search may still spend. A long restart can make it negative.
    remaining_steps: i128,
    restart_count: u32,
}

impl Strategy for GuidedSearch {
    fn run(&mut self, problem: &Problem, round: u32, seeds: &mut SeedStream) -> Decision {
        let (context, residual) = (problem.setup.context, problem.get_residual()?);
        let (square_count, row_count) =
            (problem.estimate_square_count()?, residual.get_row_count());
        let budget = get_budget(round);
        if square_count > MAX_SQUARES.min(budget / 32) {
            return Ok(None);
        }
        context.set_method(Method::Relaxation);
        let (root, has_converged) = match &mut self.root {
            Some(root) => root,
            none => none.insert((Relaxation::new(residual)?, false)),
        };
        if !root.has_open_lines(row_count) {
            return return_proof(Proof::Exhausted);
        }
        let share = if problem.needs_guidance()? { budget } else { budget / SECONDARY_DIVISOR };
        if !*has_converged {
            match root.resume(context, share.max(get_budget(1)))? {
                SearchStatus::Unsatisfiable => return return_proof(Proof::Relaxation),
                status => *has_converged = status == SearchStatus::Satisfiable,
            }
        }
        self.remaining_steps += i128::from(share);
        let descent_steps = estimate_descent_steps(row_count, square_count);
        if row_count <= MAX_UNGUIDED_ROWS || self.remaining_steps < descent_steps.into() {
            return Ok(None);
        }
        context.set_method(Method::GuidedSearch);
        let mut relaxation = root.clone();
        while self.remaining_steps > 0 {
            self.restart_count += 1;
            let first_step = relaxation.step_count;
            let max_failures = 16 * u64::from(get_luby_term(self.restart_count));
            match search_guided(problem, &mut relaxation, max_failures, seeds)? {
                (SearchStatus::Satisfiable, queens) => return problem.accept_queens(queens),
                (SearchStatus::Unsatisfiable, _) => return return_proof(Proof::Exhausted),
                (SearchStatus::Unknown, _) => {}
            }
            self.remaining_steps -= i128::from(relaxation.step_count - first_step);
        }
        Ok(None)
    }
}

/// Term `index`, from 1, of the restart schedule 1, 1, 2, 1, 1, 2, 4, ... (Luby et al., 1993).
fn get_luby_term(index: u32) -> u32 {
    let power = 1 << index.ilog2();
    if index == 2 * power - 1 { power } else { get_luby_term(index - power + 1) }
}

/// Rounds of scaling at a node. With many rows left, one queen changes the weights very little.
fn get_round_count(remaining_rows: usize) -> usize {
    (600 / remaining_rows).clamp(1, 10)
}

/// The approximate steps of a search that never backtracks.
fn estimate_descent_steps(row_count: usize, square_count: u64) -> u64 {
    row_count as u64 * square_count * (2 + get_round_count(row_count.max(1))) as u64
}

/// Searches until `max_failures` dead ends. The relaxation keeps its state.
fn search_guided(
    problem: &Problem,
    relaxation: &mut Relaxation,
    max_failures: u64,
    seeds: &mut SeedStream,
) -> Result<SearchResult> {
    let (context, residual) = (problem.setup.context, problem.get_residual()?);
    let root = relaxation.create_snapshot();
    let mut path: Vec<(Lines, Snapshot)> = Vec::new();
    let (mut failure_count, mut is_exhaustive) = (0, true);
    while failure_count < max_failures {
        context.check_interrupt()?;
        context.counters.candidates.add(1u32);
        let remaining_rows = residual.get_row_count() - path.len();
        let mut is_viable = relaxation.has_open_lines(remaining_rows);
        if is_viable && remaining_rows <= MAX_UNGUIDED_ROWS {
            let (status, mut queens) = fill_last_rows(problem, relaxation)?;
            if status == SearchStatus::Satisfiable {
                queens.extend(path.iter().map(|&(lines, _)| get_position(residual, lines)));
                return Ok((status, queens));
            }
            is_exhaustive &= status == SearchStatus::Unsatisfiable;
            is_viable = false;
        }
        if is_viable {
            (0..get_round_count(remaining_rows)).for_each(|_| _ = relaxation.run_round());
            is_viable = remaining_rows > 200 || !relaxation.is_refuted(None);
        }
        if is_viable {
            let queen = select_square(relaxation, seeds.next_seed());
            path.push((queen, relaxation.create_snapshot()));
            relaxation.remove_squares(|lines| {
                (0..4).fold(false, |shares, kind| shares | (lines[kind] == queen[kind]))
            });
        } else if let Some((queen, snapshot)) = path.pop() {
            failure_count += 1;
            relaxation.restore(&snapshot);
            relaxation.remove_squares(|lines| *lines == queen);
        } else if is_exhaustive {
            return Ok((SearchStatus::Unsatisfiable, Vec::new()));
        } else {
            break;
        }
    }
    relaxation.restore(&root);
    Ok((SearchStatus::Unknown, Vec::new()))
}

fn get_position(residual: &ResidualProblem, [row, col, ..]: Lines) -> (u32, u32) {
    residual.get_position((row as usize, col as usize - residual.get_row_count()))
}

/// The heaviest square, with up to 25% of noise so that restarts differ.
fn select_square(relaxation: &Relaxation, seed: u32) -> Lines {
    let mut best = (0, 0.0);
    for (index, &mass) in (0..).zip(&relaxation.masses) {
        if 1.25 * mass > best.1 {
            let score = mass * (1.0 + f64::from(hash(seed, index) >> 22) / 4096.0);
            best = if score > best.1 { (index, score) } else { best };
        }
    }
    relaxation.get_active_squares()[best.0 as usize]
}

fn fill_last_rows(problem: &Problem, relaxation: &mut Relaxation) -> Result<SearchResult> {
    let (context, residual) = (problem.setup.context, problem.get_residual()?);
    let squares = relaxation.get_active_squares().iter();
    let positions = Vec::from_iter(squares.map(|&lines| get_position(residual, lines)));
    let rows = Vec::from_iter(positions.iter().map(|it| it.0).sorted_unstable().dedup());
    let cols = Vec::from_iter(positions.iter().map(|it| it.1).sorted_unstable().dedup());
    let find_index = |lines: &[u32], line: u32| lines.partition_point(|&other| other < line);
    let squares =
        positions.iter().map(|it| (find_index(&rows, it.0), find_index(&cols, it.1))).collect();
    let domains = Domains::from_squares(rows, cols, squares);
    let mut search = Backtracker::new(&domains, Order::MostConstrained)?;
    let status = search.resume(context, &domains, UNGUIDED_NODE_BUDGET)?;
    relaxation.step_count +=
        (search.node_count + 8 * positions.len() as u64) * domains.get_word_count();
    Ok((status, search.iter_queens(&domains).collect()))
}
