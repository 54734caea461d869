//! The `adapters` command.

use bytesize::ByteSize;
use nqueens::AdapterKind;
use nqueens::report::AdapterReport;

use super::{Gpu, Json, Outcome, Session};
use crate::cli::hints::get_hint;

pub fn run(session: &Session) -> anyhow::Result<Outcome> {
    session.accept_options(&[Gpu, Json]);
    let (console, mut report) = (&session.console, AdapterReport::default());
    report.adapters = nqueens::adapters();
    for adapter @ nqueens::Adapter { index, api, driver, .. } in &report.adapters {
        let [buffer, binding] = [adapter.max_buffer_bytes, adapter.max_binding_bytes].map(ByteSize);
        let limits = format!("buffers up to {buffer}, bindings up to {binding}");
        console.add_line(format!("{index}: {adapter}\n   {api}, {driver}; {limits}"));
    }
    match session.solver.find_adapter() {
        Ok(adapter) => {
            report.gpu = Some(adapter.index);
            report.auto = report.gpu.filter(|_| adapter.kind != AdapterKind::Software);
        }
        Err(error) if !report.adapters.is_empty() => return Err(error.into()),
        Err(error) => console.add_line(format!("Note: {error}{}.", get_hint(&error))),
    }
    let auto = report.auto.map(|it| format!("{it} for large jobs, and the CPU for small ones"));
    console.add_line(format!("--backend auto selects {}.", auto.as_deref().unwrap_or("the CPU")));
    report.gpu.iter().for_each(|it| console.add_line(format!("--backend gpu selects {it}.")));
    Ok(Outcome::Adapters(report))
}
