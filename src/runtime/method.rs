//! The methods that can decide a completion or a repair.

use crate::error::impl_names;

/// The method that found a solution, or proved that there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// A test of the given queens, and of each empty row and column on its own.
    Precheck,
    /// Each row in turn takes the first safe square.
    FirstFit,
    /// Greedy assignment and ejection chains.
    LocalSearch,
    /// Exhaustive search with forward checking.
    Backtracking,
    /// A matching of empty rows to free columns.
    Matching,
    /// The linear relaxation.
    Relaxation,
    /// A search that the linear relaxation guides and prunes.
    GuidedSearch,
    /// A search for the repair that moves the fewest queens.
    IterativeDeepening,
    /// Exhaustive search in the rows and columns that have few safe squares.
    NarrowSearch,
}

impl_names!(Method, "method":
    Precheck => "precheck", FirstFit => "first_fit", LocalSearch => "local_search",
    Backtracking => "backtracking", Matching => "matching", Relaxation => "relaxation",
    GuidedSearch => "guided_search", IterativeDeepening => "iterative_deepening",
    NarrowSearch => "narrow_search",
);
