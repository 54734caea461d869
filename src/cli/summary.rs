//! The sentences of a summary.

use nqueens::report::{format_count, format_integer, format_seconds};
use nqueens::{Conflicts, Placement, PuzzleViolation, Run, Solution};

pub fn describe_run(run: &Run) -> String {
    let processor = match &run.adapter {
        Some(adapter) => adapter.to_string(),
        None => format!("the CPU with {}", format_count(run.threads as u64, "thread")),
    };
    // A fallback has a warning of its own.
    let is_unexpected = run.considered_gpu && run.adapter.is_none() && !run.fell_back;
    let reason = run.backend_reason.iter().filter(|_| is_unexpected);
    let reason = String::from_iter(reason.map(|reason| format!(" (auto: {reason})")));
    format!("Ran on {processor} in {}{reason}.", format_seconds(run.elapsed_s))
}

/// `detail` is the line that is specific to the command.
pub fn describe_solution(Solution { board, effort, run, .. }: &Solution, detail: String) -> String {
    let method = String::from_iter(effort.method.map(|it| it.name().replace('_', " ") + ", "));
    let (queens, run) = (format_count(board.n(), "queen"), describe_run(run));
    let candidates = format_count(effort.candidates, "candidate");
    let search =
        format!("Search: {method}{candidates}, {}.", format_count(effort.restarts, "restart"));
    format!("Solved and checked: {queens}.\n{detail}\n{search}\n{run}")
}

/// Says that `action` gave `count` boards of `n`.
pub fn describe_boards(action: &str, count: u64, n: u32, run: &Run) -> String {
    let (boards, queens) = (format_count(count, "board"), format_count(n, "queen"));
    format!("{action}: {boards} of {queens}.\n{}", describe_run(run))
}

/// Describes the conflicts of `placement`, with rows numbered from `base`.
pub fn describe_verdict(
    placement: &Placement,
    conflicts: &Conflicts,
    violation: Option<PuzzleViolation>,
    base: u32,
) -> String {
    let (n, extra_count) = (placement.board().n(), placement.extra_queens().len() as u64);
    let queens = format_count(n, "queen");
    let violation = violation.map(|violation| violation.describe(base));
    if conflicts.is_solution() {
        return violation.map_or(format!("Valid: {queens}, none attacked."), |violation| {
            format!("Not a solution of the puzzle: {violation}.")
        });
    }
    let placed = match u64::from(n - conflicts.empty_rows) + extra_count {
        count if count == u64::from(n) => queens,
        count if count > n.into() => format!("{} on a board of {n}", format_count(count, "queen")),
        count => format!("{} of {queens} placed", format_integer(count)),
    };
    let attacked = format_count(conflicts.attacked_queens, "attacked queen");
    let counts = match conflicts.attacking_pairs {
        0 => "none attacked".to_owned(),
        pairs => format!("{}, {attacked}", format_count(pairs, "attacking pair")),
    };
    let shared_row =
        conflicts.first_shared_row.map(|row| format!("row {} has two queens", row + base));
    let details = [shared_row, conflicts.first_attack.map(|it| it.describe(base)), violation];
    let details = String::from_iter(details.into_iter().flatten().map(|it| format!("; {it}")));
    format!("Not a solution: {placed}, {counts}{details}.")
}
