//! Streams that a solver's time limit and cancellation interrupt.

use std::io::{self, Read, Write};

use crate::solver::Solver;

/// The stream that [`Solver::monitor`] returns.
pub struct Monitored<'a, T, F> {
    solver: &'a Solver,
    stream: T,
    on_transfer: F,
    byte_count: u64,
}

impl Solver {
    /// Wraps `stream`, so that each read or write first [checks for an interrupt](Self::check_interrupt),
    /// and then passes the bytes so far to `on_transfer`.
    pub fn monitor<T, F: FnMut(u64)>(&self, stream: T, on_transfer: F) -> Monitored<'_, T, F> {
        Monitored { solver: self, stream, on_transfer, byte_count: 0 }
    }
}

impl<T, F: FnMut(u64)> Monitored<'_, T, F> {
    fn transfer(&mut self, copy: impl FnOnce(&mut T) -> io::Result<usize>) -> io::Result<usize> {
        self.solver.check_interrupt().map_err(io::Error::other)?;
        let byte_count = copy(&mut self.stream)?;
        self.byte_count += byte_count as u64;
        (self.on_transfer)(self.byte_count);
        Ok(byte_count)
    }
}

impl<T: Read, F: FnMut(u64)> Read for Monitored<'_, T, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(|stream| stream.read(buffer))
    }
}

impl<T: Write, F: FnMut(u64)> Write for Monitored<'_, T, F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
