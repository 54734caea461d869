//! The `nqueens` command: streams, reports and exit codes.

#[path = "../common/shell.rs"]
mod shell;

mod bench;
mod commands;
mod reports;
mod sets;
