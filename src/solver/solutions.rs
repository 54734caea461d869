//! The iterator that [`Solver::list`](super::Solver::list) returns.

use super::{JobSummary, Run};
use crate::enumerate::Enumerator;
use crate::error::{Proof, Result};
use crate::model::{Board, Forbidden};
use crate::residual;
use crate::runtime::Context;

/// Solutions in lexicographic order. The iterator ends after the first error.
#[derive(derive_more::Debug)]
#[debug("Solutions {{ unique: {unique}, .. }}")]
#[must_use]
pub struct Solutions {
    context: Context,
    state: State,
    unique: bool,
    found_any: bool,
}

enum State {
    Running(Box<Enumerator>),
    /// With the proof, if the board has no solution.
    Finished(Option<Proof>),
}

impl Solutions {
    /// The maximum number of empty rows of a board to enumerate.
    pub const MAX_EMPTY_ROWS: u32 = residual::MAX_QUEENS;

    pub(super) fn new(context: Context, given: &Board, forbidden: &Forbidden) -> Result<Self> {
        let state = match Enumerator::new(&context, given, forbidden) {
            Ok(enumerator) => State::Running(Box::new(enumerator)),
            Err(crate::error::Error::Impossible(proof)) => State::Finished(Some(proof)),
            Err(error) => return Err(error),
        };
        Ok(Self { context, state, unique: false, found_any: false })
    }

    /// Yields only the first solution of each orbit under rotation and reflection.
    pub fn unique(self) -> Self {
        Self { unique: true, ..self }
    }

    /// Why there is no solution, once the iterator has ended without one.
    pub fn proof(&self) -> Option<Proof> {
        if let State::Finished(proof) = self.state { proof } else { None }
    }

    /// The work of the enumeration so far.
    pub fn summary(&self) -> JobSummary {
        JobSummary::new(&self.context, Run::default())
    }
}

impl Iterator for Solutions {
    type Item = Result<Board>;

    fn next(&mut self) -> Option<Self::Item> {
        let State::Running(enumerator) = &mut self.state else { return None };
        let next = enumerator.find_next(&self.context, self.unique).transpose();
        match next {
            Some(Ok(_)) => self.found_any = true,
            Some(Err(_)) => self.state = State::Finished(None),
            None => self.state = State::Finished((!self.found_any).then_some(Proof::Exhausted)),
        }
        next
    }
}

impl std::iter::FusedIterator for Solutions {}
