//! Times the CPU and the GPU on the same seeded jobs, and checks that their results agree.
//!
//! ```
//! use nqueens::{Backend, Solver, bench};
//!
//! let plan = bench::Plan { sizes: Some(vec![1000]), count_sizes: Some(vec![8]), repeats: 2 };
//! let report = bench::run(&Solver::new().backend(Backend::Cpu), &plan)?;
//! println!("{report}");
//! # Ok::<(), nqueens::Error>(())
//! ```

mod chart;
mod export;
mod runner;
mod samples;
mod series;
mod summary;
mod table;

pub use runner::{Benchmark, Plan, run};
pub use samples::{Report, Sample, Workload};
pub use summary::Comparison;
