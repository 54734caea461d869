//! The report of a command line that does not parse.

use std::ffi::OsStr;

use super::console::{Console, ReportTarget};
use super::output;

/// Prints help or a usage error, and returns the exit code.
pub fn report_usage_error(error: &clap::Error) -> u8 {
    let target = recover_target();
    if !error.use_stderr() || !target.json {
        error.exit();
    }
    let text = error.to_string();
    let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let mut console = Console::new(target);
    console.record_error(&anyhow::anyhow!("{message}"));
    console.print()
}

/// clap returns no arguments with an error, so its lexer recovers those that select the target.
fn recover_target() -> ReportTarget {
    let arguments = clap_lex::RawArgs::from_args();
    let mut cursor = arguments.cursor();
    let (mut json, mut defaults_to_stdout, mut path) = (false, false, None);
    while let Some(argument) = arguments.next(&mut cursor) {
        let (name, value) = match (argument.to_long(), argument.to_short()) {
            (Some((Ok(name), value)), _) => (name, value),
            (_, Some(mut flags)) => match flags.find(|flag| *flag == Ok('o')) {
                Some(_) => ("output", flags.next_value_os()),
                None => continue,
            },
            _ if argument.to_value_os() == "list" => ("format", None),
            _ => continue,
        };
        match name {
            "json" => json = true,
            "format" | "rows" | "each" | "boards" => defaults_to_stdout = true,
            "output" => {
                path = value.or_else(|| arguments.next_os(&mut cursor)).and_then(OsStr::to_str)
            }
            _ => {}
        }
    }
    let is_stdout = |path: &str| output::is_stdout(path.trim_start_matches('=').as_ref());
    ReportTarget { json, on_stderr: path.map_or(defaults_to_stdout, is_stdout) }
}
