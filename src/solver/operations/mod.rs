//! The solver's operations. Each validates its arguments, estimates its cost and runs an algorithm.

mod enumeration;
mod sampling;
mod search;
mod verification;
