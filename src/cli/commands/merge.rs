//! The `merge` command.

use std::path::PathBuf;

use anyhow::Result;

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::options::CommonOption;
use crate::cli::session::Session;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nqueens merge 22-*.json")]
pub struct Merge {
    /// The checkpoint of every shard
    #[arg(required = true, value_name = "CHECKPOINT")]
    checkpoints: Vec<PathBuf>,
}

impl Runnable for Merge {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        vec![CommonOption::Json]
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let merged = session.solver.merge(&self.checkpoints)?;
        console.report.n = Some(merged.n.into());
        console.report.unique = Some(merged.unique);
        console.report.record_count(&merged.count);
        console.add_line(merged.count.solutions.to_string());
        Ok(())
    }
}
