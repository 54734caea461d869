//! The public API on the CPU backend.

#[path = "../common/mod.rs"]
mod common;

mod api;
mod complete;
mod count;
mod draw;
mod format;
mod layers;
mod placements;
mod reader;
mod records;
mod sample;
mod solve;
