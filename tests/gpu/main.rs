//! The shaders against the CPU on the default adapter, and device faults on a mock driver.
//!
//! A test whose adapter is absent shows as ignored. With `--include-ignored`, it fails.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/shell.rs"]
mod shell;

mod equivalence;
mod faults;

use libtest_mimic::{Arguments, Trial};
use nqueens::{Backend, Solver, selftest};

/// A named test that takes a fixture.
type Test<T> = (&'static str, fn(&T));

#[macro_export]
macro_rules! list_tests {
    ($($test:ident),* $(,)?) => { &[$((stringify!($test), $test)),*] };
}

fn create_trial<T: Clone + Send + 'static>(
    name: &str,
    test: impl FnOnce(&T) + Send + 'static,
    fixture: &Option<T>,
) -> Trial {
    let (is_absent, fixture) = (fixture.is_none(), fixture.clone());
    let run = move || fixture.map(|fixture| test(&fixture)).ok_or_else(|| "no adapter".into());
    Trial::test(name, run).with_ignored_flag(is_absent)
}

fn main() {
    let gpu = Some(Solver::new().backend(Backend::Gpu)).filter(|gpu| gpu.find_adapter().is_ok());
    let driver = faults::MockDriver::find();
    let checks = selftest::CHECKS.iter().map(|check| {
        let assert_passes = |gpu: &Solver| assert_eq!(check.run(gpu).unwrap().message, None);
        create_trial(&format!("selftest: {}", check.name), assert_passes, &gpu)
    });
    let trials = checks
        .chain(equivalence::TESTS.iter().map(|&(name, test)| create_trial(name, test, &gpu)))
        .chain(faults::TESTS.iter().map(|&(name, test)| create_trial(name, test, &driver)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
