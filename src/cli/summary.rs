//! The sentences of a summary.

use nqueens::report::{format_count, format_integer, format_seconds};
use nqueens::{Conflicts, Placement, PuzzleViolation, Run};

pub fn describe_run(run: &Run) -> String {
    let processor = match &run.adapter {
        Some(adapter) => adapter.to_string(),
        None => format!("the CPU with {}", format_count(run.threads as u64, "thread")),
    };
    // A fallback has a warning of its own.
    let is_unexpected = run.considered_gpu && run.adapter.is_none() && !run.fell_back;
    let reason = run
        .backend_reason
        .as_ref()
        .filter(|_| is_unexpected)
        .map(|reason| format!(" (auto: {reason})"));
    format!(
        "Ran on {processor} in {}{}.",
        format_seconds(run.elapsed_s),
        reason.unwrap_or_default()
    )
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
        count if count > u64::from(n) => {
            format!("{} on a board of {n}", format_count(count, "queen"))
        }
        count => format!("{} of {queens} placed", format_integer(count)),
    };
    let counts = match conflicts.attacking_pairs {
        0 => "none attacked".to_owned(),
        pairs => format!(
            "{}, {}",
            format_count(pairs, "attacking pair"),
            format_count(conflicts.attacked_queens, "attacked queen")
        ),
    };
    let shared_row =
        conflicts.first_shared_row.map(|row| format!("row {} has two queens", row + base));
    let details =
        [shared_row, conflicts.first_attack.map(|attack| attack.describe(base)), violation];
    let details: String =
        details.into_iter().flatten().map(|detail| format!("; {detail}")).collect();
    format!("Not a solution: {placed}, {counts}{details}.")
}
