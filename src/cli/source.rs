//! Opening an input, which is a file or standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::session::Session;

/// The name of an input in messages.
pub fn get_name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// The size of a regular file. Any other input is a pipe or a terminal.
pub fn get_file_bytes(path: &Path) -> Option<u64> {
    let path = if path == "-" { Path::new("/dev/stdin") } else { path };
    path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}

pub fn open<'a>(path: &Path, session: &'a Session) -> nqueens::Result<impl Read + use<'a>> {
    let input: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) };
    Ok(session.monitor(input, "read", get_file_bytes(path)))
}
