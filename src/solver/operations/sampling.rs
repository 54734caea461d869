//! The operations that run Metropolis chains.

use std::sync::Mutex;

use crate::error::Result;
use crate::metropolis::{self, Moves, SampleOptions, Sampler, Schedule};
use crate::model::Board;
use crate::runtime::lock;
use crate::solver::cost::CostEstimate;
use crate::solver::{JobSummary, Samples, SolutionEstimate, Solver};
use crate::{enumerate, memory};

impl Solver {
    /// Draws independent solutions for `n` queens, from 1 to 10 million, each with the same
    /// probability. Each comes from a Markov chain of its own.
    ///
    /// ```
    /// let options = nqueens::SampleOptions::new().boards(10);
    /// let samples = nqueens::Solver::new().sample(100, &options)?;
    /// assert_eq!(samples.boards.len(), 10);
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    pub fn sample(&self, n: u32, options: &SampleOptions) -> Result<Samples> {
        options.check(n)?;
        let board_bytes = 4 * u64::from(n) + 64;
        memory::check_available_memory(options.board_count.saturating_mul(board_bytes))?;
        let mut boards = Vec::new();
        let JobSummary { run, swaps, .. } = self.sample_each(n, options, |board| {
            boards.push(board);
            Ok(())
        })?;
        Ok(Samples { boards, swaps, run })
    }

    /// As [`sample`](Self::sample), and passes the boards to `on_board` in order as they finish.
    /// The memory does not depend on their number.
    ///
    /// # Errors
    /// Likewise, and the first error of `on_board`.
    pub fn sample_each(
        &self,
        n: u32,
        options: &SampleOptions,
        on_board: impl FnMut(Board) -> Result<()> + Send,
    ) -> Result<JobSummary> {
        options.check(n)?;
        let sampler = Mutex::new(Sampler::new(n, self.seed, options, on_board));
        let ((), summary) = self.executor.run(
            CostEstimate::for_chains(n, options.get_sweeps(n), options.board_count as f64),
            move |_: &_| vec![metropolis::gpu::get_shader(n, Moves::Pivot)],
            |context, processor| {
                enumerate::check_solvable(context, n)?;
                lock(&sampler).draw_remaining_boards(context, processor)
            },
        )?;
        Ok(summary)
    }

    /// Estimates the number of solutions for `n` queens, from 1 to 100,000. `precision` is the
    /// standard error of its natural logarithm to reach, by default the square root of `n` over 200.
    ///
    /// ```
    /// let estimate = nqueens::Solver::new().estimate_solutions(8, None)?;
    /// assert!((estimate.log_solutions.exp() - 92.0).abs() < 5.0);
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`solve`](Self::solve). A time limit is an error only if under eight chains have finished.
    pub fn estimate_solutions(&self, n: u32, precision: Option<f64>) -> Result<SolutionEstimate> {
        let schedule = Schedule::new(n, precision)?;
        let (estimate, JobSummary { run, swaps, .. }) = self.executor.run(
            CostEstimate::for_chains(n, schedule.get_sweeps(), schedule.predict_chain_count()),
            move |_: &_| vec![metropolis::gpu::get_shader(n, Moves::Vacancy)],
            |context, processor| {
                enumerate::check_solvable(context, n)?;
                metropolis::estimate_log_solutions(context, processor, &schedule, self.seed)
            },
        )?;
        Ok(SolutionEstimate {
            log_solutions: estimate.value,
            log_solutions_standard_error: estimate.standard_error,
            chains: estimate.chain_count,
            timed_out: estimate.timed_out,
            swaps,
            run,
        })
    }
}
