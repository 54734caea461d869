//! The `nqueens` command: streams, reports and exit codes.

#[path = "../common/shell.rs"]
mod shell;

mod bench;
mod commands;
mod grading;
mod reports;
mod sampling;
mod sets;
