//! The operations that count conflicts.

use crate::error::{Result, check_range};
use crate::model::{Board, Integer, Placement, check_board_size};
use crate::solver::cost::CostEstimate;
use crate::solver::{Solver, Verdict};
use crate::verify;

impl Solver {
    /// Counts the conflicts of a full or partial board exactly. A board with conflicts is not an error.
    pub fn verify(&self, board: &Board) -> Result<Verdict> {
        let cost = CostEstimate::for_conflicts(board.n());
        let shaders = |_: &_| vec![verify::gpu::get_shader()];
        let (conflicts, summary) =
            self.executor.run(cost, shaders, |context, it| it.count_conflicts(context, board))?;
        Ok(Verdict { conflicts, run: summary.run })
    }

    /// As [`verify`](Self::verify), for any queens. Rows with several are counted on the CPU.
    pub fn verify_placement(&self, placement: &Placement) -> Result<Verdict> {
        let Placement { board, extra_queens } = placement;
        if extra_queens.is_empty() {
            return self.verify(board);
        }
        let count = |_: &_| verify::LineCounters::default().count_conflicts(board, extra_queens);
        let (conflicts, summary) = self.executor.run_on_host(CostEstimate::for_pass(0), count)?;
        Ok(Verdict { conflicts, run: summary.run })
    }

    /// Counts the attacking pairs of each of the boards of `n` that lie one after another in `cols`,
    /// on the CPU. An empty row is -1.
    ///
    /// ```
    /// let counts = nqueens::Solver::new().count_attacking_pairs(&[1, 3, 0, 2, 0, 0, 0, -1], 4)?;
    /// assert_eq!(counts, [0, 3]);
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if a column is off its board, or the last board is incomplete.
    pub fn count_attacking_pairs(&self, cols: &[impl Integer], n: u32) -> Result<Vec<u64>> {
        check_board_size(n.into())?;
        let excess = cols.len() as u64 % u64::from(n);
        check_range("the number of columns after the last board", excess, 0..=0)?;
        let cost = CostEstimate::for_pass(cols.len().try_into().unwrap_or(u32::MAX));
        let count = |context: &_| verify::count_batch_pairs(context, cols, n as usize);
        Ok(self.executor.run_on_host(cost, count)?.0)
    }
}
