//! The `completions` and `man` commands, both generated from the definition of the command line.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use super::{Outcome, Session};
use crate::cli::Cli;

pub const COMPLETIONS_EXAMPLE: &str =
    "Example:\n  nqueens completions bash > ~/.local/share/bash-completion/completions/nqueens";

pub fn print_completions(shell: clap_complete::Shell, session: &Session) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "nqueens", &mut script);
    print_document(&script, session)
}

/// One page, with a section for each command where clap would refer to pages of their own.
pub fn print_man_page(session: &Session) -> Result<Outcome> {
    let command = Cli::command();
    let (top, mut page) = (clap_mangen::Man::new(command.clone()), Vec::new());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let about = subcommand.get_about().map(ToString::to_string).unwrap_or_default();
        writeln!(page, ".SH \"NQUEENS {}\"\n{about}", subcommand.get_name().to_uppercase())?;
        let mut options = Vec::new();
        clap_mangen::Man::new(subcommand.clone().disable_help_flag(true))
            .render_options_section(&mut options)?;
        page.extend(String::from_utf8(options)?.replace(".SH ", ".SS ").bytes());
    }
    top.render_options_section(&mut page)?;
    top.render_extra_section(&mut page)?;
    print_document(&page, session)
}

fn print_document(text: &[u8], session: &Session) -> Result<Outcome> {
    session.accept_options(&[]);
    std::io::stdout().write_all(text).map_err(nqueens::Error::from)?;
    Ok(Outcome::Document)
}
