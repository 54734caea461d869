//! What is needed from a command line even if it does not parse.

use std::ffi::OsStr;

use clap::Subcommand;
use clap_lex::OsStrExt;
use nqueens::JobSummary;

use super::commands::Command;
use super::console::{Console, ReportTarget};
use super::outcome::Outcome;
use super::output;

/// Prints help or a usage error, and returns the exit code.
pub fn report_usage_error(error: &clap::Error, target: ReportTarget) -> u8 {
    if !error.use_stderr() || !target.json {
        error.exit();
    }
    let text = error.to_string();
    let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let outcome = Outcome::Stopped(anyhow::anyhow!("{message}"), None, None);
    Console::new(target).print(outcome, &JobSummary::idle(Default::default()))
}

/// A report goes to stderr if the command's output goes to stdout. clap returns no arguments with an
/// error, so this takes them from its lexer.
pub fn find_report_target() -> ReportTarget {
    let arguments = clap_lex::RawArgs::from_args();
    let (mut cursor, mut paths) = (arguments.cursor(), Vec::new());
    let (mut json, mut defaults_to_stdout, mut command) = (false, false, None);
    while let Some(argument) = arguments.next(&mut cursor).filter(|it| !it.is_escape()) {
        let (name, value) = match (argument.to_long(), argument.to_short()) {
            (Some((Ok(name), value)), _) => (name, value),
            (_, Some(mut flags)) => match flags.find(|flag| *flag == Ok('o')) {
                Some(_) => ("output", flags.next_value_os()),
                None => continue,
            },
            _ => {
                let name = argument.to_value().ok();
                command = command.or(name.filter(|name| Command::has_subcommand(name)));
                continue;
            }
        };
        match name {
            "json" => json = true,
            "format" | "rows" | "each" | "boards" => defaults_to_stdout = true,
            "adapter" if value.is_none() => _ = arguments.next_os(&mut cursor),
            "output" => paths.extend(value.or_else(|| arguments.next_os(&mut cursor))),
            _ => {}
        }
    }
    let is_stdout = |it: &&OsStr| output::is_stdout(it.strip_prefix("=").unwrap_or(it).as_ref());
    let is_default = paths.is_empty() && (defaults_to_stdout || command == Some("list"));
    let on_stderr = is_default || paths.iter().any(is_stdout);
    ReportTarget { json, on_stderr }
}
