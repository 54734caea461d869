//! Saving the convergence of a search.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use nqueens::{OutputFile, TracePoint, draw};

use super::console::Console;
use super::output::get_extension;
use super::session::Session;

#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
pub struct TraceOptions {
    /// Save the unassigned rows after each round of the search, as .csv or as an .svg plot
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

impl TraceOptions {
    /// Runs `job`, and saves its trace even if it gives up. An invalid path fails before the job.
    pub fn record<T>(
        &self,
        session: &Session,
        console: &mut Console,
        job: impl FnOnce() -> nqueens::Result<T>,
    ) -> Result<T> {
        let Some(path) = &self.trace else { return Ok(job()?) };
        let write_trace = match get_extension(path).as_str() {
            "csv" => write_csv,
            "svg" => |file: &mut OutputFile, trace: &[_]| draw::draw_convergence(file, trace),
            _ => bail!("--trace {} must end in .csv or .svg", path.display()),
        };
        let describe_failure = || format!("cannot write {}", path.display());
        let mut file = OutputFile::create(path).with_context(describe_failure)?;
        let result = job();
        if let Some(trace) = session.take_trace() {
            if trace.is_empty() {
                console.warn(format!("no local search ran, so {} has no rounds", path.display()));
            }
            write_trace(&mut file, &trace)
                .and_then(|()| Ok(file.commit()?))
                .with_context(describe_failure)?;
        }
        Ok(result?)
    }
}

fn write_csv(file: &mut OutputFile, trace: &[TracePoint]) -> nqueens::Result<()> {
    let mut output = std::io::BufWriter::new(file);
    writeln!(output, "phase,round,unassigned_rows,elapsed_s")?;
    for TracePoint { phase, round, unassigned_rows, elapsed_s, .. } in trace {
        writeln!(output, "{phase},{round},{unassigned_rows},{elapsed_s:.6}")?;
    }
    Ok(output.flush()?)
}
