//! The work of each kernel that fits one submission, from measured time.
//!
//! A watchdog resets a GPU that stays in one submission for 2 s on Windows and Linux, and for a few
//! hundred milliseconds on macOS. The cost of a unit of work differs a thousandfold between
//! adapters, and a hundredfold between kernels, so nothing is assumed: a kernel starts with a small
//! budget, and no measurement of one kernel raises the budget of another.

use std::collections::HashMap;
use std::time::Duration;

const TARGET_TIME: Duration = Duration::from_millis(40);

/// A slower submission lowers budgets. The margin keeps noise from doing so.
const MAX_TIME: Duration = Duration::from_millis(80);

/// This many scattered accesses take SwiftShader 17 ms on two Zen 3 cores.
const INITIAL_BUDGET: u64 = 1 << 18;

/// A measurement is extrapolated by at most this factor, so that a wrong clock has a bounded effect.
const MAX_GROWTH: f64 = 64.0;

/// An amount of [work](super::Dispatch::work) for each kernel.
pub(crate) type KernelWork = HashMap<&'static str, u64>;

#[derive(Default)]
pub(crate) struct WorkBudgets(KernelWork);

impl WorkBudgets {
    /// The work of `kernel` that fills a submission.
    pub fn get_budget(&self, kernel: &str) -> u64 {
        self.0.get(kernel).copied().unwrap_or(INITIAL_BUDGET)
    }

    /// Records that a submission of `work` took `elapsed`. No kernel in it took longer than that,
    /// so the budget that follows for each is a lower bound.
    pub fn record_submission(&mut self, work: &KernelWork, elapsed: Duration) {
        let growth = TARGET_TIME.div_duration_f64(elapsed).min(MAX_GROWTH);
        for (&kernel, &amount) in work {
            let min_budget = if elapsed > MAX_TIME { 1 } else { self.get_budget(kernel) };
            self.0.insert(kernel, ((amount as f64 * growth) as u64).max(min_budget));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Submits the whole budget of `kernel` four times, and returns the time of each submission.
    fn simulate(budgets: &mut WorkBudgets, kernel: &'static str, unit_ns: f64) -> [Duration; 4] {
        [(); 4].map(|()| {
            let work = budgets.get_budget(kernel);
            let elapsed = Duration::from_secs_f64(work as f64 * unit_ns * 1e-9);
            budgets.record_submission(&[(kernel, work)].into(), elapsed);
            elapsed
        })
    }

    #[test]
    fn each_kernel_reaches_the_target_without_exceeding_the_limit() {
        let mut budgets = WorkBudgets::default();
        for (kernel, unit_ns) in [("streaming", 0.002), ("scattered", 0.5), ("emulated", 100.0)] {
            let times = simulate(&mut budgets, kernel, unit_ns);
            assert!(times.iter().all(|&time| time <= MAX_TIME), "{kernel}: {times:?}");
            assert!(times[3] > TARGET_TIME.mul_f64(0.99), "{kernel}: {times:?}");
        }
    }

    #[test]
    fn one_slow_submission_lowers_the_budget() {
        let mut budgets = WorkBudgets::default();
        simulate(&mut budgets, "kernel", 1.0);
        let [slow, next, ..] = simulate(&mut budgets, "kernel", 10.0);
        assert!(slow > MAX_TIME && next <= TARGET_TIME, "{slow:?}, {next:?}");
    }

    #[test]
    fn time_of_zero_has_a_bounded_effect() {
        let mut budgets = WorkBudgets::default();
        budgets.record_submission(&[("kernel", INITIAL_BUDGET)].into(), Duration::ZERO);
        assert_eq!(budgets.get_budget("kernel"), 64 * INITIAL_BUDGET);
    }
}
