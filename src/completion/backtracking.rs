//! Backtracking on all threads, with the same result on any number of them.
//!
//! The search runs in slices. In each, every subtree receives the same number of nodes, and the
//! first subtree with a solution wins. Subtrees are split only between slices.

use super::problem::{Decision, Problem, SECONDARY_DIVISOR, Strategy, get_budget, return_proof};
use crate::error::Proof;
use crate::residual::{Backtracker, Domains, MAX_QUEENS, Order, SearchStatus};
use crate::runtime::Method;
use crate::util::random::SeedStream;

const MAX_SUBTREES: u64 = 32;
const MAX_TOTAL_WORDS: u64 = 1 << 24;

/// The grid words that a subtree visits in one slice: about a third of a millisecond.
const SLICE_WORDS: u64 = 1 << 18;

#[derive(Default)]
pub(super) struct Backtracking {
    /// `None` before the first round.
    domains: Option<Domains>,
    subtrees: Vec<Backtracker>,
    slice_count: usize,
}

impl Strategy for Backtracking {
    fn run(&mut self, problem: &Problem, round: u32, _: &mut SeedStream) -> Decision {
        let context = problem.setup.context;
        if problem.empty_rows > MAX_QUEENS {
            return Ok(None);
        }
        context.set_method(Method::Backtracking);
        let domains = &*match &mut self.domains {
            Some(domains) => domains,
            none => {
                let domains = none.insert(Domains::new(problem.get_residual()?)?);
                self.subtrees.push(Backtracker::new(domains, Order::MostConstrained)?);
                domains
            }
        };
        let share =
            get_budget(round) / if problem.needs_guidance()? { SECONDARY_DIVISOR } else { 1 };
        let (word_budget, word_count) = (share.max(get_budget(0) / 2), domains.get_word_count());
        let max_subtrees = (MAX_TOTAL_WORDS / word_count / (domains.get_queen_count() as u64 + 1))
            .clamp(1, MAX_SUBTREES);
        let mut spent_words = 0;
        while spent_words < word_budget {
            spent_words += SLICE_WORDS * self.subtrees.len() as u64;
            let node_budget = (SLICE_WORDS / word_count).max(1);
            let resume = |subtree: &mut Backtracker| subtree.resume(context, domains, node_budget);
            let statuses = context.try_parallel_map(&mut self.subtrees, resume)?;
            if let Some(winner) = statuses.iter().position(|&it| it == SearchStatus::Satisfiable) {
                return problem.accept_queens(self.subtrees[winner].iter_queens(domains));
            }
            let mut statuses = statuses.into_iter();
            self.subtrees.retain(|_| statuses.next() == Some(SearchStatus::Unknown));
            if self.subtrees.is_empty() {
                return return_proof(Proof::Exhausted);
            }
            // A short search stays on one subtree.
            self.slice_count += 1;
            while self.subtrees.len() < (self.slice_count / 2).min(max_subtrees as usize) {
                let largest = self.subtrees.iter_mut().min_by_key(|it| it.root_depth);
                let part = largest.map_or(Ok(None), |subtree| subtree.split(domains))?;
                let Some(part) = part else { break };
                self.subtrees.push(part);
            }
        }
        Ok(None)
    }
}
