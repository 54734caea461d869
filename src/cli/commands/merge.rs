//! The `merge` command.

use std::path::PathBuf;

use super::{Json, Outcome, Session};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nqueens merge 22-*.json")]
pub struct Merge {
    /// The checkpoint of every shard
    #[arg(required = true, value_name = "CHECKPOINT")]
    checkpoints: Vec<PathBuf>,
}

impl Merge {
    pub fn run(&self, session: &Session) -> anyhow::Result<Outcome> {
        session.accept_options(&[Json]);
        let merged = session.solver.merge(&self.checkpoints)?;
        session.console.add_line(merged.count.solutions);
        Ok(Outcome::Merged(merged))
    }
}
