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
use nqueens::{Backend, Solver};

/// A named test that takes a fixture.
type Test<T> = (&'static str, fn(&T));

#[macro_export]
macro_rules! list_tests {
    ($($test:ident),* $(,)?) => { &[$((stringify!($test), $test)),*] };
}

fn create_trials<T: Clone + Send + 'static>(tests: &[Test<T>], fixture: Option<T>) -> Vec<Trial> {
    let create_trial = |&(name, test): &Test<T>| {
        let (is_absent, fixture) = (fixture.is_none(), fixture.clone());
        let run = move || fixture.map(|fixture| test(&fixture)).ok_or_else(|| "no adapter".into());
        Trial::test(name, run).with_ignored_flag(is_absent)
    };
    tests.iter().map(create_trial).collect()
}

fn main() {
    let gpu = Some(Solver::new().backend(Backend::Gpu)).filter(|gpu| gpu.find_adapter().is_ok());
    let mut trials = create_trials(equivalence::TESTS, gpu);
    trials.extend(create_trials(faults::TESTS, faults::MockDriver::find()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
