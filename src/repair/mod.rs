//! The local search, written once. `cpu.rs` and `gpu.rs` supply its kernels.
//!
//! The queens that are *settled* never attack each other, and one bit a line records where they
//! are. The other rows are *loose*. The search ends when none is.
//!
//! 1. **Settle** keeps the first queen on each diagonal, then of those the first on each
//!    anti-diagonal, then on each column. A random start keeps 58%.
//! 2. **Deal** gives loose rows free columns on safe squares, in independent [tiles].
//! 3. **Eject** places the last few. Each *walker*, a loose row paired afresh with a free column in
//!    every step, tries that square and then swaps with settled queens. If both queens land safely
//!    it is done; if one does, it walks on as the other.
//!
//! No result depends on the order in which parallel work runs, and every size below depends on
//! the job alone. That is why all backends give the same board.

mod cpu;
mod deal;
mod eject;
pub(crate) mod gpu;
mod tiles;

use crate::bits::Bits;
use crate::control::{Job, Phase};
use crate::gpu::Gpu;
use crate::random::{Keys, below};
use crate::{Board, Error, Result};
use tiles::{Pass, Tiling};

/// Eject steps between two looks at the walkers, which on a GPU is a round trip.
const STEPS: usize = 8;
const MIN_TRIES: u32 = 4;

/// Most rows in a list of partners: it must fit one binding on every adapter.
const MAX_PARTNERS: usize = 1 << 22;

/// How many walk at once: few enough that they seldom want the same partner.
fn crowd(partners: u32) -> u32 {
    // 65,536 keep their claims in a CPU's cache. A huge board takes more, to fill a GPU, as long
    // as their claims fit one binding.
    (partners / 64).clamp(4, (partners / 2048).clamp(1 << 16, 1 << 19))
}

/// Tries in a step, which few walkers share. A last conflict on a structured board needs many.
fn step_tries(partners: u32) -> u32 {
    2 * partners.isqrt()
}

/// Slots for the walkers' claims: about one move in seven loses to a mere hash collision.
fn slots(walkers: u32) -> u32 {
    (32 * walkers).next_power_of_two()
}

/// Loose rows and as many free columns. A walker is one of each: in a step, the row at index `i`
/// and the column at `i + turn`, wrapping. One that has been placed is [`Board::EMPTY`].
#[derive(Default)]
struct Walkers {
    rows: Vec<u32>,
    cols: Vec<u32>,
}

impl Walkers {
    fn top_up(&mut self, waiting: &mut Self, crowd: usize) {
        let staying = waiting.rows.len().saturating_sub(crowd - self.rows.len());
        self.rows.extend(waiting.rows.drain(staying..));
        self.cols.extend(waiting.cols.drain(staying..));
    }

    fn drop_placed(&mut self) -> Result<()> {
        self.rows.retain(|&row| row != Board::EMPTY);
        self.cols.retain(|&col| col != Board::EMPTY);
        (self.rows.len() == self.cols.len()).then_some(()).ok_or(Error::CheckFailed)
    }
}

/// The terms of some eject steps.
struct Walk {
    steps: [Step; STEPS],
    /// The table of claims has `slot_mask + 1` slots.
    slot_mask: u32,
}

#[derive(Clone, Copy)]
struct Step {
    key: u32,
    turn: u32,
    /// Each walker tries its own square, and then swaps, up to this many in all.
    tries: u32,
    /// Whether a swap should rather settle the walker's row than its column. Steps alternate, or
    /// the rare safe squares of a crowded row or column would be passed over.
    prefer_row: bool,
}

/// The steps of the search, on a board that the backend holds until `finish`.
trait Kernels {
    /// Returns how many rows are loose.
    fn settle(&mut self) -> Result<u32>;
    /// Returns how many rows it settled.
    fn deal(&mut self, round: &[Pass]) -> Result<u32>;
    /// The loose rows, and the columns that are taken. No deal may follow.
    fn vacancies(&mut self) -> Result<(&Bits, &Bits)>;
    /// Moves the walkers on, and returns how many swaps it evaluated.
    fn eject(&mut self, walk: &Walk, walkers: &mut Walkers) -> Result<u64>;
    /// Leaves the board in the host's memory.
    fn finish(&mut self) -> Result<()>;
}

/// What a search did.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    /// Otherwise the board is of no use.
    pub solved: bool,
    /// Rows that were loose after settling.
    pub start_conflicts: u32,
    pub candidates: u64,
}

/// Host memory that a search needs beside its board, in bytes.
pub(crate) fn working_bytes(n: u32) -> u64 {
    u64::from(n) * 5 / 4
}

/// Whether the queens that a search starts with may move.
#[derive(Clone, Copy)]
pub(crate) enum Pins {
    None,
    /// They stay: if any attack each other, the search ends with settling. Later rounds hold out
    /// longer before a stall.
    Kept {
        round: u32,
        empty_rows: u32,
    },
}

/// Turns `board` into a solution, unless the search stalls.
pub(crate) fn repair(
    job: &Job,
    gpu: Option<&Gpu>,
    board: &mut Board,
    pins: Pins,
    keys: &mut Keys,
) -> Result<Outcome> {
    let n = board.n();
    job.enter(Phase::Setup);
    let partners = match pins {
        Pins::None => Vec::new(),
        Pins::Kept { empty_rows, .. } => partner_rows(job, board, empty_rows)?,
    };
    let mut kernels: Box<dyn Kernels> = match gpu {
        Some(gpu) => Box::new(gpu::GpuKernels::new(job, gpu, board, &partners)?),
        None => Box::new(cpu::CpuKernels::new(job, board, &partners)?),
    };
    let (partners, patience) = match pins {
        Pins::None => (n, 40 + n.isqrt() / 2),
        // Other methods are waiting for their turn.
        Pins::Kept { round, .. } => {
            let partners = partners.len() as u32;
            (partners, (8 + partners.isqrt() / 2) << round.min(12))
        }
    };
    Search { job, n, partners, patience, keys, kernels: &mut *kernels, candidates: 0 }.run(pins)
}

/// The empty rows, or an even sample if there are very many.
fn partner_rows(job: &Job, board: &Board, empty_rows: u32) -> Result<Vec<u32>> {
    const PIECE_ROWS: usize = 1 << 18;
    let stride = (empty_rows as usize).div_ceil(MAX_PARTNERS / 4).max(1) | 1;
    let mut rows = job
        .map(board.cols().chunks(PIECE_ROWS).enumerate(), |(piece, cols)| {
            let sample =
                (0..cols.len()).step_by(stride).filter(|&index| cols[index] == Board::EMPTY);
            sample.map(|index| (piece * PIECE_ROWS + index) as u32).collect::<Vec<_>>()
        })?
        .concat();
    if rows.is_empty() {
        // Empty rows can be laid out so that the sample misses them all.
        rows.extend((0..board.n()).filter(|&row| board.col(row).is_none()).take(MAX_PARTNERS));
    }
    rows.truncate(MAX_PARTNERS);
    Ok(rows)
}

struct Search<'a> {
    job: &'a Job,
    n: u32,
    /// How many rows a walker may swap with.
    partners: u32,
    /// How many looks at the walkers may find none placed before the search has stalled.
    patience: u32,
    keys: &'a mut Keys,
    kernels: &'a mut dyn Kernels,
    candidates: u64,
}

impl Search<'_> {
    fn run(mut self, pins: Pins) -> Result<Outcome> {
        self.job.enter(Phase::Settle);
        let start_conflicts = self.kernels.settle()?;
        self.candidates += u64::from(self.n);
        if matches!(pins, Pins::Kept { empty_rows, .. } if empty_rows != start_conflicts) {
            return Ok(Outcome { solved: false, start_conflicts, candidates: self.candidates });
        }
        let loose = self.deal(start_conflicts)?;
        let solved = loose == 0 || self.eject(loose)?;
        if solved && start_conflicts > 0 {
            self.kernels.finish()?;
        }
        Ok(Outcome { solved, start_conflicts, candidates: self.candidates })
    }

    /// Deals for as long as that is cheaper than ejecting. Returns how many rows stay loose.
    fn deal(&mut self, at_start: u32) -> Result<u32> {
        let tiling = Tiling::new(self.n);
        let mut loose = at_start;
        for round in 0.. {
            if loose <= (self.n / 32).max(16) {
                break;
            }
            self.job.enter(Phase::Deal);
            self.candidates += u64::from(loose);
            let settled = self.kernels.deal(&tiling.round(round, self.keys))?;
            loose = loose.checked_sub(settled).ok_or(Error::CheckFailed)?;
            self.job.advance((at_start - loose).into(), at_start.into())?;
            if settled <= loose / 8 {
                break;
            }
        }
        Ok(loose)
    }

    /// Returns false if the walkers stall.
    fn eject(&mut self, loose: u32) -> Result<bool> {
        self.job.enter(Phase::Eject);
        let mut waiting = self.list_vacancies(loose)?;
        let (crowd, step_tries) = (crowd(self.partners) as usize, step_tries(self.partners));

        let mut walkers = Walkers::default();
        let mut idle_looks = 0;
        // While a walker's own square is often safe, swaps are not worth their cost.
        let mut dealing = true;

        while idle_looks < self.patience {
            walkers.top_up(&mut waiting, crowd);
            let walking = walkers.rows.len() as u32;
            if walking == 0 {
                return Ok(true);
            }
            dealing &= walking >= 16;
            let steps = std::array::from_fn(|step| Step {
                key: self.keys.draw(),
                turn: below(self.keys.draw(), walking),
                tries: if dealing { 1 } else { (step_tries / walking).max(MIN_TRIES) },
                prefer_row: step % 2 == 0,
            });
            self.candidates +=
                self.kernels.eject(&Walk { steps, slot_mask: slots(walking) - 1 }, &mut walkers)?;
            walkers.drop_placed()?;
            let placed = walking - walkers.rows.len() as u32;
            idle_looks = if placed > 0 { 0 } else { idle_looks + 1 };
            dealing = !dealing || placed > walking / 4;
            let left = (waiting.rows.len() + walkers.rows.len()) as u32;
            self.job.advance((loose - left).into(), loose.into())?;
        }
        Ok(false)
    }

    fn list_vacancies(&mut self, loose: u32) -> Result<Walkers> {
        let (rows, taken_cols) = self.kernels.vacancies()?;
        let (mut rows, mut cols) =
            (rows.members(self.job, self.n)?, taken_cols.others(self.job, self.n)?);
        for list in [&mut rows, &mut cols] {
            if list.len() != loose as usize {
                return Err(Error::CheckFailed);
            }
            // A crowd should come from all over the board, and neighbours share cache lines.
            self.keys.shuffle(list.as_chunks_mut::<256>().0);
        }
        Ok(Walkers { rows, cols })
    }
}
