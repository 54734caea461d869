//! The `completions` and `man` commands, both generated from the definition of the command line.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use super::Runnable;
use crate::cli::Cli;
use crate::cli::console::Console;
use crate::cli::options::CommonOption;
use crate::cli::session::Session;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  nqueens completions bash > ~/.local/share/bash-completion/completions/nqueens"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Runnable for Completions {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        Vec::new()
    }

    fn run(&self, _: &Session, console: &mut Console) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "nqueens", &mut script);
        print_document(&script, console)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nqueens man | man -l -")]
pub struct Man;

impl Runnable for Man {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        Vec::new()
    }

    fn run(&self, _: &Session, console: &mut Console) -> Result<()> {
        print_document(&render_man_page()?, console)
    }
}

/// One page, with a section for each command where clap would refer to pages of their own.
fn render_man_page() -> Result<Vec<u8>> {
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
    Ok(page)
}

fn print_document(text: &[u8], console: &mut Console) -> Result<()> {
    console.disable_report();
    Ok(std::io::stdout().write_all(text).map_err(nqueens::Error::from)?)
}
