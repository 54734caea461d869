//! Saving the convergence of a search.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use nqueens::{OutputFile, Solution, Solver, TracePoint, draw};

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
    pub fn record(
        &self,
        session: &Session,
        job: impl FnOnce(Solver) -> nqueens::Result<Solution>,
    ) -> Result<Solution> {
        let Some(path) = &self.trace else { return Ok(job(session.solver.clone())?) };
        let write_trace = match get_extension(path).as_str() {
            "csv" => write_csv,
            "svg" => |file: &mut OutputFile, trace: &[_]| draw::draw_convergence(file, trace),
            _ => bail!("--trace {} must end in .csv or .svg", path.display()),
        };
        let describe_failure = || format!("cannot write {}", path.display());
        let mut file = OutputFile::create(path).with_context(describe_failure)?;
        let (result, summary) = session.solver.summarize(job);
        if let Some(trace) = summary.map(|summary| summary.trace) {
            if trace.is_empty() {
                let path = path.display();
                session.console.warn(format!("no local search ran, so {path} has no rounds"));
            }
            write_trace(&mut file, &trace).with_context(describe_failure)?;
            file.commit().with_context(describe_failure)?;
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
