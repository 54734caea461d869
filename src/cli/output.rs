//! Writing a command's board or picture.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nqueens::draw::{Drawing, Picture, SetDensity};
use nqueens::format::{self, Format, SetWriter};
use nqueens::{Board, OutputFile};

use super::session::Session;
use super::terminal;

const FORMAT_NAMES: [&str; 8] = ["txt", "json", "csv", "grid", "fen", "npy", "png", "svg"];

/// The largest board that a summary or a report includes.
const MAX_INLINE_N: u32 = 100;

#[derive(Clone, Copy)]
pub enum OutputFormat {
    Board(Format),
    Picture(Picture),
}

impl OutputFormat {
    fn parse(name: &str) -> nqueens::Result<Self> {
        name.parse().map(Self::Board).or_else(|_| name.parse().map(Self::Picture))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Writing")]
pub struct OutputOptions {
    /// Save to this file, in the format of its extension; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format, whatever the extension; without -o, to standard output
    #[arg(long, value_name = "F", ignore_case = true,
        value_parser = PossibleValuesParser::new(FORMAT_NAMES).try_map(|name| OutputFormat::parse(&name)))]
    format: Option<OutputFormat>,
}

/// An open destination and its format.
pub struct Output {
    pub destination: Destination,
    pub format: OutputFormat,
}

impl OutputOptions {
    /// Opens the requested output, so that an invalid one fails before any work.
    pub fn open(&self) -> Result<Option<Output>> {
        (self.output.is_some() || self.format.is_some()).then(|| self.open_or_stdout()).transpose()
    }

    pub fn open_or_stdout(&self) -> Result<Output> {
        let path = self.output.as_deref().unwrap_or(Path::new("-"));
        let extension =
            path.extension().map_or("txt".into(), |extension| extension.to_string_lossy());
        let Some(format) = self.format.or_else(|| OutputFormat::parse(&extension).ok()) else {
            let names = FORMAT_NAMES.join(", ");
            bail!("{} has no known extension; use one of {names}, or --format", path.display());
        };
        Ok(Output { destination: Destination::open(path)?, format })
    }
}

/// The extension in lower case, or an empty string.
pub fn get_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_stdout(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout"
}

type Sink<'a> = dyn Write + Send + 'a;

pub trait WriteOutput: FnOnce(&mut Sink) -> nqueens::Result<()> {}

impl<F: FnOnce(&mut Sink) -> nqueens::Result<()>> WriteOutput for F {}

pub enum Destination {
    Stdout,
    File(OutputFile, PathBuf),
}

impl Destination {
    pub fn open(path: &Path) -> Result<Self> {
        if is_stdout(path) {
            return Ok(Self::Stdout);
        }
        let file =
            OutputFile::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self::File(file, path.to_owned()))
    }

    /// A signal or the time limit interrupts the output.
    pub fn write(self, session: &Session, write: impl WriteOutput) -> Result<()> {
        let monitored = |sink: &mut Sink| write(&mut session.monitor(sink, "write", None));
        self.write_whole(session, monitored)
    }

    /// As [`write`](Self::write), for a short output that an interrupt must not lose.
    pub fn write_whole(self, session: &Session, write: impl WriteOutput) -> Result<()> {
        let (console, start) = (&session.console, Instant::now());
        if let Self::File(mut file, path) = self {
            let result = write(&mut file).and_then(|()| Ok(file.commit()?));
            result.with_context(|| format!("cannot write {}", path.display()))?;
            console.add_line(format!("Saved to {}.", path.display()));
            console.record(|report| report.output = Some(path.to_string_lossy().into_owned()));
        } else {
            write(&mut stdout()).and_then(|()| Ok(stdout().flush()?))?;
        }
        console.record(|report| report.write_s = Some(start.elapsed().as_secs_f64()));
        Ok(())
    }
}

/// Fails if `board_count` boards of `n` are too large for the format or the disk of `output`.
pub fn check_size(output: &Option<Output>, n: u64, board_count: u64) -> Result<()> {
    let Some(Output { format: OutputFormat::Board(format), destination }) = output else {
        return Ok(());
    };
    format.check_size(n)?;
    if let Destination::File(file, path) = destination {
        let bytes = format.get_min_bytes(n).saturating_mul(board_count);
        file.check_free_space(bytes).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Writes the board of `drawing` to `output`. Without one, adds a small board to the report.
pub fn write_board(output: Option<Output>, drawing: Drawing, session: &Session) -> Result<()> {
    let (board, base, console) = (drawing.board(), session.get_output_base(), &session.console);
    if let Some(Output { destination, format }) = output {
        return destination.write(session, |sink| match format {
            OutputFormat::Board(format) => format::write(sink, board, format, base),
            OutputFormat::Picture(picture) => drawing.base(base).write(sink, picture),
        });
    } else if board.n() > MAX_INLINE_N {
        console.add_line("To save the board, add -o board.txt or -o board.npy.");
        return Ok(());
    }
    console.record(|report| report.base = Some(base));
    if drawing.has_one_queen_per_row() {
        console.record(|report| report.record_cols(board));
        console.add_line(format!("Columns, from {base}: {}", board.display(base)));
    }
    terminal::render_board(&drawing).into_iter().for_each(|line| console.add_line(line));
    Ok(())
}

/// Where the boards of a set go: into a file, or into the picture of their density.
pub enum SetSink<'a, 'b> {
    File(&'a mut SetWriter<&'b mut Sink<'b>>),
    Picture(&'a mut SetDensity),
}

impl SetSink<'_, '_> {
    pub fn write_board(&mut self, board: &Board) -> nqueens::Result<()> {
        match self {
            Self::File(writer) => writer.write_board(board),
            Self::Picture(density) => density.add_board(board),
        }
    }

    pub fn flush(&mut self) -> nqueens::Result<()> {
        if let Self::File(writer) = self { writer.flush() } else { Ok(()) }
    }
}

type Produce<'a> = &'a mut dyn FnMut(&mut SetSink) -> nqueens::Result<()>;

/// Streams the boards of `n` that `produce` writes to `output`.
pub fn write_set(output: Output, n: u32, session: &Session, produce: Produce) -> Result<()> {
    let base = session.get_output_base();
    let mut write_boards = |stream: &mut Sink| match output.format {
        OutputFormat::Board(format) => {
            let mut writer = SetWriter::new(stream as &mut Sink, format, n, base)?;
            // The boards before a time limit or a signal are valid, and a pipe receives them.
            produce(&mut SetSink::File(&mut writer)).and(writer.finish())
        }
        OutputFormat::Picture(picture) => {
            let mut density = SetDensity::new(n)?;
            produce(&mut SetSink::Picture(&mut density))?;
            density.write(stream, picture, base)
        }
    };
    match output.destination {
        Destination::Stdout => Ok(write_boards(&mut stdout())?),
        file => file.write(session, write_boards),
    }
}
