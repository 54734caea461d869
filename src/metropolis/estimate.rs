//! Estimates the number of solutions by thermodynamic integration.
//!
//! With Z(w) the sum of w^energy over all permutations, Z(1) = N! and d ln Z = E(w) dw / w, where E
//! is the mean energy. Each solution adds 1 to Z, so their number is Z times their probability at
//! the final weight. The energy is that of [`Moves::Vacancy`].
//! A chain cools to that weight and heats again, so that its lag cancels to first order.

use std::ops::RangeInclusive;

use super::{
    ChainBackend, Chains, Moves, ProposalCounter, Stage, StageSums, count_sweeps, get_final_weight,
    get_window_count,
};
use crate::error::{Error, InputError, Result, check_range};
use crate::runtime::{Context, Phase};

const MAX_N: u32 = 100_000;
const MIN_PRECISION: f64 = 1e-4;

/// The range of the number of temperatures, and the fewest sweeps at each.
const RAMP_STAGES: RangeInclusive<u32> = 64..=1024;
const MIN_STAGE_SWEEPS: u32 = 8;

/// The factors of the outermost intervals, which make the midpoint rule exact for cubics.
const END_CORRECTIONS: [f64; 3] = [26.0 / 24.0, 21.0 / 24.0, 25.0 / 24.0];

/// With r the fourth root of the weight, stages are equally spaced in 1 / (r + this). That follows
/// the square root of variance over cost, since a cold sweep has three times the variance and half the cost.
const ROOT_OFFSET: f64 = 1.0;

/// The unmeasured sweeps at the final weight, in which the energy loses its lag.
const BURN_IN_SWEEPS: u32 = 64;

/// The chains of the first round, which are enough for an error bar.
const MIN_CHAINS: u64 = 32;

/// The fewest chains from which a result is given at a time limit.
const MIN_PARTIAL_CHAINS: usize = 8;

/// The stages of every chain of an estimate, and how their sums combine.
pub(crate) struct Schedule {
    n: u32,
    precision: f64,
    stages: Vec<Stage>,
    /// For each stage, the factors of its sums in a chain's [`Measurement`].
    factors: Vec<Measurement>,
}

/// What one chain measures.
#[derive(Clone, Copy, Default)]
struct Measurement {
    /// ln Z(1) - ln Z(final weight).
    integral: f64,
    /// The fraction of the time on a solution, at the final weight.
    solution_fraction: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LogEstimate {
    pub value: f64,
    pub standard_error: f64,
    pub chain_count: u64,
    pub timed_out: bool,
}

impl Schedule {
    pub fn new(n: u32, precision: Option<f64>) -> Result<Self> {
        check_range("N", n, 1..=MAX_N)?;
        let precision = precision.unwrap_or(f64::from(n).sqrt() / 200.0);
        if !(MIN_PRECISION..f64::INFINITY).contains(&precision) {
            let expected = format!("a standard error of at least {MIN_PRECISION}");
            let text = format!("{precision:?}");
            return Err(InputError::Syntax { type_name: "precision", text, expected }.into());
        }
        // With S sweeps in K stages, the lag lowers the result by about N (56 / S + 10 / K) / S, as
        // measured with short ramps. This length keeps that near a tenth of the precision, and of
        // the smaller error that the first round reaches if the precision is loose.
        let ratio = f64::from(n) / precision;
        let ramp_sweeps =
            (36.0 * ratio.sqrt() + ratio / 16.0).max(170.0 * libm::cbrt(n.into())) as u32;
        let stage_sweeps = ramp_sweeps.div_ceil(*RAMP_STAGES.end()).max(MIN_STAGE_SWEEPS);
        let stage_count = ramp_sweeps.div_ceil(stage_sweeps).max(*RAMP_STAGES.start());

        let final_weight = get_final_weight(n);
        let final_root = (f64::from(final_weight) / 2f64.powi(32)).sqrt().sqrt();
        let [start, end] = [1.0, final_root].map(|root| (root + ROOT_OFFSET).recip());
        let step = (end - start) / f64::from(stage_count);
        let ramp = (0..stage_count).map(|index| {
            let midpoint = start + (f64::from(index) + 0.5) * step;
            let root = midpoint.recip() - ROOT_OFFSET;
            let end_distance = index.min(stage_count - 1 - index) as usize;
            let width = step * END_CORRECTIONS.get(end_distance).unwrap_or(&1.0);
            // dw / w = 4 dr / r, and each direction contributes half.
            let integral = 2.0 * width / (midpoint * midpoint * root);
            let weight = (root * root * root * root * 2f64.powi(32)) as u32;
            (weight, stage_sweeps, Measurement { integral, solution_fraction: 0.0 })
        });
        // The variance of the integral grows with N, and that of the solution fraction does not.
        let measured_sweeps = 6 * stage_count * stage_sweeps / n.isqrt();
        let final_stages = [
            (final_weight, BURN_IN_SWEEPS, Measurement::default()),
            (final_weight, measured_sweeps, Measurement { integral: 0.0, solution_fraction: 1.0 }),
        ];

        let (mut schedule, mut start) = (Self { n, precision, stages: vec![], factors: vec![] }, 0);
        for (weight, sweep_count, factors) in ramp.clone().chain(final_stages).chain(ramp.rev()) {
            let state_count = f64::from(sweep_count) * f64::from(get_window_count(n));
            schedule.stages.push(Stage { sweeps: start..start + sweep_count, weight });
            schedule.factors.push(Measurement {
                integral: factors.integral / state_count,
                solution_fraction: factors.solution_fraction / state_count,
            });
            start += sweep_count;
        }
        Ok(schedule)
    }

    pub fn get_sweeps(&self) -> u32 {
        count_sweeps(&self.stages)
    }

    /// The number of chains that the precision is expected to need, from measured variances.
    pub fn predict_chain_count(&self) -> f64 {
        let chain_variance = 16.0 * f64::from(self.n) / f64::from(self.get_sweeps());
        (chain_variance / self.precision.powi(2)).max(MIN_CHAINS as f64)
    }

    fn combine_sums(&self, sums: &[StageSums]) -> Measurement {
        let mut total = Measurement::default();
        for (sums, factors) in sums.iter().zip(&self.factors) {
            total.integral += factors.integral * sums.energy as f64;
            total.solution_fraction += factors.solution_fraction * sums.solution_count as f64;
        }
        total
    }
}

/// Adds rounds of chains until the standard error is within the precision. The rounds do not
/// depend on the backend's batches, so neither does the result.
pub(crate) fn estimate_log_solutions(
    context: &Context,
    backend: &dyn ChainBackend,
    schedule: &Schedule,
    seed: u64,
) -> Result<LogEstimate> {
    context.enter_phase(Phase::Sample);
    let (mut measurements, mut chain_count) = (Vec::new(), MIN_CHAINS);
    loop {
        match measure_chains(context, backend, schedule, seed, chain_count, &mut measurements) {
            Err(Error::GaveUp(_)) if measurements.len() >= MIN_PARTIAL_CHAINS => {
                let estimate = pool_measurements(schedule.n, &measurements);
                return Ok(LogEstimate { timed_out: true, ..estimate });
            }
            result => result?,
        }
        let estimate = pool_measurements(schedule.n, &measurements);
        if estimate.standard_error <= schedule.precision {
            return Ok(estimate);
        }
        // The chains needed grow with the square of this ratio. A lower power rarely overshoots.
        let ratio = estimate.standard_error / schedule.precision;
        let growth = (1.05 * ratio * ratio.sqrt()).min(16.0);
        chain_count = (chain_count as f64 * growth).ceil() as u64;
    }
}

/// Extends `measurements` to `chain_count` chains.
fn measure_chains(
    context: &Context,
    backend: &dyn ChainBackend,
    schedule: &Schedule,
    seed: u64,
    chain_count: u64,
    measurements: &mut Vec<Measurement>,
) -> Result<()> {
    let Schedule { n, ref stages, .. } = *schedule;
    let batch_len = backend.get_batch_len(context, n, stages);
    let chain_proposals = f64::from(n) * f64::from(schedule.get_sweeps());
    let expected_count = chain_proposals * schedule.predict_chain_count().max(chain_count as f64);
    let proposals = ProposalCounter { context, expected_count };
    for start in (measurements.len() as u64..chain_count).step_by(batch_len as usize) {
        let end = chain_count.min(start + u64::from(batch_len));
        let mut chains = Chains::new(context, n, Moves::Vacancy, seed, start..end)?;
        let sums = backend.advance_chains(context, &mut chains, stages, &proposals)?;
        measurements.extend(sums.chunks(stages.len()).map(|sums| schedule.combine_sums(sums)));
    }
    Ok(())
}

/// Takes the logarithm of the mean solution fraction, since a mean of logarithms is biased low.
/// The error follows from each chain's first-order effect on the result.
fn pool_measurements(n: u32, measurements: &[Measurement]) -> LogEstimate {
    let count = measurements.len() as f64;
    let compute_mean = |get_term: &dyn Fn(&Measurement) -> f64| {
        measurements.iter().map(get_term).sum::<f64>() / count
    };
    let integral = compute_mean(&|chain| chain.integral);
    let fraction = compute_mean(&|chain| chain.solution_fraction);
    let variance = compute_mean(&|chain| {
        (chain.solution_fraction / fraction - 1.0 - (chain.integral - integral)).powi(2)
    });
    let log_factorial: f64 = (1..=n).map(|factor| f64::from(factor).ln()).sum();
    LogEstimate {
        value: log_factorial - integral + fraction.ln(),
        standard_error: (variance / (count - 1.0)).sqrt(),
        chain_count: measurements.len() as u64,
        timed_out: false,
    }
}
