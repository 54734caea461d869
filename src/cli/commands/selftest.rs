//! The `selftest` command.

use anyhow::Result;
use nqueens::report::{format_count, format_seconds};
use nqueens::selftest::{self, CHECKS};

use super::{Gpu, Json, Outcome, Seed, Session, SeveralGpus};

pub const EXAMPLES: &str = "\
Examples:
  nqueens selftest                   Every adapter, software ones too
  nqueens selftest --adapter nvidia

Exit status: 0 all passed, 1 a result differs or a device failed, 2 there is no adapter.";

pub fn run(session: &Session) -> Result<Outcome> {
    session.accept_options(&[Gpu, SeveralGpus, Seed, Json]);
    let console = &session.console;
    let adapters = session.solver.list_selected_adapters()?;
    let check_count = adapters.len() * CHECKS.len();
    let mut results = Vec::new();
    let outcome = selftest::run(&session.solver, |result| {
        if results.len() % CHECKS.len() == 0 {
            let adapter = &adapters[results.len() / CHECKS.len()];
            let heading = format!("{}: {adapter}, {}", adapter.index, adapter.driver);
            session.print_now(&heading);
        }
        session.print_now(&format!("  {result}"));
        results.push(result.clone());
    });
    let failed_count = results.iter().filter(|result| !result.passed).count();
    // A failed check is a definite result, even if an interrupt follows it.
    if failed_count > 0 {
        console.add_line(format!("Failed: {failed_count} of {} checks.", results.len()));
        return Ok(Outcome::Checks(results));
    }
    let note = format!("after {} of {check_count} checks passed", results.len());
    console.add_line(format!(
        "Passed: {check_count} checks on {} in {}.",
        format_count(adapters.len() as u64, "adapter"),
        format_seconds(results.iter().map(|result| result.elapsed_s).sum())
    ));
    Ok(Outcome::Checks(results).followed_by(outcome.map_err(Into::into), Some(note)))
}
