//! The `adapters` command.

use anyhow::Result;
use bytesize::ByteSize;
use nqueens::AdapterKind;
use nqueens::report::AdapterReport;

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::hints;
use crate::cli::options::CommonOption;
use crate::cli::session::Session;

#[derive(clap::Args)]
pub struct Adapters;

impl Runnable for Adapters {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        vec![CommonOption::Gpu, CommonOption::Json]
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let mut report = AdapterReport::default();
        report.adapters = nqueens::adapters();
        for adapter in &report.adapters {
            console.add_line(format!("{}: {adapter}", adapter.index));
            console.add_line(format!(
                "   {}, {}; buffers up to {}, bindings up to {}",
                adapter.api,
                adapter.driver,
                ByteSize(adapter.max_buffer_bytes),
                ByteSize(adapter.max_binding_bytes),
            ));
        }
        match session.solver.find_adapter() {
            Ok(adapter) => {
                report.gpu = Some(adapter.index);
                report.auto = report.gpu.filter(|_| adapter.kind != AdapterKind::Software);
            }
            Err(error) if report.adapters.is_empty() => {
                console.add_line(format!(
                    "Note: {error}; {}.",
                    hints::get_hint(&error).unwrap_or_default()
                ));
            }
            Err(error) => return Err(error.into()),
        }
        console.add_line(match report.auto {
            Some(index) => format!(
                "--backend auto selects {index} for large jobs, and the CPU for small ones."
            ),
            None => "--backend auto selects the CPU.".to_owned(),
        });
        if let Some(index) = report.gpu {
            console.add_line(format!("--backend gpu selects {index}."));
        }
        console.report.adapters = Some(report);
        Ok(())
    }
}
