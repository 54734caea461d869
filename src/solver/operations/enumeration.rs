//! The operations that list or count solutions.

use std::path::Path;

use crate::count::{self, CountOptions, Extrapolation, Part, Shard, SharedJob, Subtotal};
use crate::enumerate;
use crate::error::{CountIdentity, Result};
use crate::model::{Board, Forbidden};
use crate::solver::cost::CostEstimate;
use crate::solver::{Count, Estimate, JobSummary, Merged, ShardCount, Solutions, Solver};

impl Solver {
    /// Streams every completion of a board in lexicographic order, in constant memory and on one
    /// CPU thread. Every solution is a completion of [`Board::empty`].
    ///
    /// ```
    /// use nqueens::{Board, Solver};
    ///
    /// let empty = Board::empty(8)?;
    /// let first = Solver::new().list(&empty)?.next().unwrap()?;
    /// assert_eq!(first.cols(), [0, 4, 7, 5, 2, 6, 1, 3]);
    /// assert_eq!(Solver::new().list(&empty)?.unique().count(), 12);
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if more than [`Solutions::MAX_EMPTY_ROWS`] rows are empty.
    pub fn list(&self, given: &Board) -> Result<Solutions> {
        self.list_avoiding(given, &Forbidden::new())
    }

    /// As [`list`](Self::list), with no queen on a forbidden square.
    pub fn list_avoiding(&self, given: &Board, forbidden: &Forbidden) -> Result<Solutions> {
        Solutions::new(self.executor.create_context(1), given, forbidden)
    }

    /// Counts the completions of a board, on the CPU. With `unique`, completions that are
    /// rotations or reflections of each other count once. It has the limit of [`list`](Self::list).
    pub fn count_completions(&self, given: &Board, unique: bool) -> Result<Count> {
        self.count_avoiding(given, &Forbidden::new(), unique)
    }

    /// As [`count_completions`](Self::count_completions), with no queen on a forbidden square.
    pub fn count_avoiding(
        &self,
        given: &Board,
        forbidden: &Forbidden,
        unique: bool,
    ) -> Result<Count> {
        let empty_rows = given.n() - given.placed();
        if empty_rows == given.n() && forbidden.is_empty() {
            return self.count(empty_rows, &CountOptions::new().unique(unique));
        }
        let cost = CostEstimate::for_enumeration(empty_rows);
        let count = |context: &_| enumerate::count_completions(context, (given, forbidden), unique);
        let ((solutions, tasks), summary) = self.executor.run_on_host(cost, count)?;
        Ok(Count { solutions, tasks, tasks_resumed: 0, checkpoint_error: None, run: summary.run })
    }

    /// Counts the solutions for `n` queens, from 1 to 32. Under [`Backend::Auto`](crate::Backend::Auto),
    /// the CPU and every hardware GPU share the work.
    ///
    /// ```
    /// use nqueens::{CountOptions, Solver};
    ///
    /// assert_eq!(Solver::new().count(12, &CountOptions::new())?.solutions, 14_200);
    /// assert_eq!(Solver::new().count(12, &CountOptions::new().unique(true))?.solutions, 1_787);
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Checkpoint`](crate::Error::Checkpoint) for a damaged or foreign checkpoint, which is left unchanged.
    pub fn count(&self, n: u32, options: &CountOptions) -> Result<Count> {
        let ShardCount { subtotal, tasks, tasks_resumed, checkpoint_error, run } =
            self.run_count((n, Shard::WHOLE), options.unique, options)?;
        Ok(Count { solutions: subtotal, tasks, tasks_resumed, checkpoint_error, run })
    }

    /// Runs one shard of a count. Give each its own checkpoint, and [`merge`](Self::merge) those.
    pub fn count_shard(&self, n: u32, shard: Shard, options: &CountOptions) -> Result<ShardCount> {
        self.run_count((n, shard), false, options)
    }

    /// Estimates the time and the total of [`count`](Self::count) on this solver's backend, from a
    /// random sample of its work. It takes three to eight seconds, and at the time limit it returns
    /// what it has.
    pub fn estimate_count(&self, n: u32, unique: bool) -> Result<Estimate> {
        let shaders = move |device: &_| vec![count::gpu::select_shader(n, device)];
        let cost = CostEstimate::for_count(n, Shard::WHOLE);
        let estimate = |job: SharedJob| count::estimate_count(job, n, self.seed);
        let (extrapolation, summary) = self.executor.run_on_all(cost, shaders, estimate)?;
        let Extrapolation { seconds, solutions, leaves, tasks, tasks_sampled } = extrapolation;
        // Nearly every orbit has eight solutions.
        let divisor = if unique { 8.0 } else { 1.0 };
        Ok(Estimate {
            estimated_s: seconds.0,
            estimated_s_standard_error: seconds.1,
            estimated_solutions: solutions.0 / divisor,
            estimated_solutions_standard_error: solutions.1 / divisor,
            estimated_probes: leaves,
            tasks,
            tasks_sampled,
            run: summary.run,
        })
    }

    /// Sums the checkpoints of every shard of one count.
    ///
    /// # Errors
    /// [`Checkpoint`](crate::Error::Checkpoint), which lists every shard that is missing, repeated, unfinished,
    /// foreign or unreadable.
    pub fn merge(&self, paths: &[impl AsRef<Path>]) -> Result<Merged> {
        let (CountIdentity { n, unique, .. }, total, tasks) = count::merge_checkpoints(paths)?;
        let cost = CostEstimate::for_count(n, Shard::WHOLE);
        let reduce = |context: &_| count::apply_symmetry(context, n, unique, total);
        let (solutions, JobSummary { run, .. }) = self.executor.run_on_host(cost, reduce)?;
        let count = Count { solutions, tasks, tasks_resumed: tasks, checkpoint_error: None, run };
        Ok(Merged { n, unique, count })
    }

    /// With `unique`, the shard must be the whole count.
    fn run_count(&self, part: Part, unique: bool, options: &CountOptions) -> Result<ShardCount> {
        let (n, shard) = part;
        let shaders = move |device: &_| vec![count::gpu::select_shader(n, device)];
        let run_job = |job: SharedJob| {
            let (context, subtotal) =
                (job.context, count::run_shard(job, part, self.seed, options)?);
            Ok((count::apply_symmetry(context, n, unique, subtotal.solutions)?, subtotal))
        };
        let cost = CostEstimate::for_count(n, shard);
        let ((subtotal, result), summary) = self.executor.run_on_all(cost, shaders, run_job)?;
        let Subtotal { tasks, tasks_resumed, checkpoint_error, .. } = result;
        Ok(ShardCount { subtotal, tasks, tasks_resumed, checkpoint_error, run: summary.run })
    }
}
