//! What the given queens of a puzzle leave free, and the exact searches that listing, counting and
//! completion share. Their cost depends on the number of empty rows and not on N.
//!
//! [`Domains`] renumbers a [`ResidualProblem`] as a small bit matrix, and [`Backtracker`] searches it.

mod backtracker;
mod bipartite;
mod domains;
pub(crate) mod frontier;
mod problem;

pub(crate) use backtracker::{Backtracker, Order, SearchStatus};
pub(crate) use bipartite::BipartiteMatching;
pub(crate) use domains::{Domains, MAX_QUEENS};
pub(crate) use problem::{ResidualProblem, Square, check_not_forbidden};
