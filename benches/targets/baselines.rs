//! Single-threaded programs that the speed targets are ratios of.

use std::hint::black_box;

/// Holding a board at all: allocate N columns, write them, and read them once.
pub fn fill(n: usize) -> u64 {
    let cols: Vec<u32> = black_box((0..n as u32).map(|row| row.wrapping_mul(2)).collect());
    cols.iter().map(|&col| u64::from(col)).sum()
}

/// The textbook count: backtracking on bit masks, with mirror symmetry.
pub fn backtrack(n: u32) -> u64 {
    // With its own stack, since the compiler does not unroll this recursion as GCC does.
    fn below(mut free_cols: u32, mut rising: u32, mut falling: u32) -> u64 {
        let mut safe = free_cols & !(rising | falling);
        let mut solutions = u64::from(free_cols == 0);
        let (mut stack, mut depth) = ([(0, 0, 0, 0); 32], 1);
        while safe != 0 {
            let queen = safe & safe.wrapping_neg();
            stack[depth % 32] = (free_cols, rising, falling, safe ^ queen);
            depth += usize::from(safe != queen);
            (free_cols, rising, falling) =
                (free_cols ^ queen, (rising | queen) << 1, (falling | queen) >> 1);
            safe = free_cols & !(rising | falling);
            solutions += u64::from(free_cols == 0);
            if safe == 0 {
                depth -= 1;
                (free_cols, rising, falling, safe) = stack[depth % 32];
            }
        }
        solutions
    }
    let from = |col: u32| below(((1 << n) - 1) ^ 1 << col, 2 << col, 1 << col >> 1);
    2 * (0..n / 2).map(from).sum::<u64>() + if n % 2 == 1 { from(n / 2) } else { 0 }
}

/// Sosič and Gu's QS4 (1991), with no final check: a greedy random start of 3.08 N tries, and then
/// random swaps for the few queens left.
pub fn qs4(n: usize) -> Vec<u32> {
    let mut random = Random(1);
    loop {
        let mut board =
            Board { cols: (0..n as u32).collect(), diags: vec![0; 2 * n], antis: vec![0; 2 * n] };
        let first_unchecked = board.start(&mut random);
        if (first_unchecked..n).all(|row| board.free(row, &mut random)) {
            return board.cols;
        }
    }
}

/// The wyrand generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0xa076_1d64_78bd_642f);
        let product = u128::from(self.0) * u128::from(self.0 ^ 0xe703_7ed1_a0b4_28db);
        ((u64::from((product >> 64 ^ product) as u32) * bound as u64) >> 32) as usize
    }
}

struct Board {
    cols: Vec<u32>,
    /// Queens on each line.
    diags: Vec<u8>,
    antis: Vec<u8>,
}

impl Board {
    fn lines(&self, row: usize, col: u32) -> (usize, usize) {
        (row + self.cols.len() - 1 - col as usize, row + col as usize)
    }

    fn add(&mut self, row: usize, step: i8) {
        let (diag, anti) = self.lines(row, self.cols[row]);
        self.diags[diag] = self.diags[diag].wrapping_add_signed(step);
        self.antis[anti] = self.antis[anti].wrapping_add_signed(step);
    }

    fn is_attacked(&self, row: usize) -> bool {
        let (diag, anti) = self.lines(row, self.cols[row]);
        self.diags[diag] > 1 || self.antis[anti] > 1
    }

    fn swap(&mut self, rows: [usize; 2]) {
        rows.into_iter().for_each(|row| self.add(row, -1));
        self.cols.swap(rows[0], rows[1]);
        rows.into_iter().for_each(|row| self.add(row, 1));
    }

    /// Returns the first row that was placed without a look at the diagonals.
    fn start(&mut self, random: &mut Random) -> usize {
        let n = self.cols.len();
        let (mut row, mut tries) = (0, n * 308 / 100);
        while row < n && tries > 0 {
            tries -= 1;
            let other = row + random.below(n - row);
            let (diag, anti) = self.lines(row, self.cols[other]);
            if self.diags[diag] == 0 && self.antis[anti] == 0 {
                self.cols.swap(row, other);
                (self.diags[diag], self.antis[anti]) = (1, 1);
                row += 1;
            }
        }
        for rest in row..n {
            self.cols.swap(rest, rest + random.below(n - rest));
            self.add(rest, 1);
        }
        row
    }

    /// Swaps a row with others until it is not attacked, or gives up.
    fn free(&mut self, row: usize, random: &mut Random) -> bool {
        for _ in 0..7000 {
            if !self.is_attacked(row) {
                return true;
            }
            let other = random.below(self.cols.len());
            if other != row {
                self.swap([row, other]);
                if self.is_attacked(row) || self.is_attacked(other) {
                    self.swap([row, other]);
                }
            }
        }
        false
    }
}
