//! Streamed text in a bounded buffer. A line is available as soon as it has arrived.

use super::*;

/// The limit of a word, a string, and a line of a grid or a table.
pub const MAX_TOKEN_BYTES: usize = 512 << 10;
const READ_BYTES: usize = 64 << 10;

pub struct Source<'a> {
    input: &'a mut dyn Read,
    /// Text before `position` stays here until the next [`peek`](Self::peek).
    pub buffer: Vec<u8>,
    pub position: usize,
    /// A token that starts before the first of these offsets ends by the second.
    limits: [usize; 2],
    is_exhausted: bool,
    /// The number of the current line, from 1.
    pub line: u64,
    /// Each line starts with an index and a comma.
    pub has_index: bool,
}

pub fn create_length_error(line: u64) -> Error {
    unreadable(line, format!("a word, string or row is longer than {MAX_TOKEN_BYTES} bytes"))
}

impl<'a> Source<'a> {
    pub fn new(input: &'a mut dyn Read) -> Self {
        let (buffer, position, limits, is_exhausted, has_index) = Default::default();
        Self { input, buffer, position, limits, is_exhausted, line: 1, has_index }
    }

    pub fn is_at_end(&self) -> bool {
        self.is_exhausted && self.position == self.buffer.len()
    }

    /// The unread text, which is empty only at the end, and the length within which a token may
    /// start. The text is whole lines, unless one line fills the buffer.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<(&[u8], usize)> {
        if self.position >= self.limits[0] && !self.is_at_end() {
            self.refill()?;
        }
        Ok((&self.buffer[self.position..self.limits[1]], self.limits[0] - self.position))
    }

    /// The rest of the line, with its line break.
    pub fn peek_line(&mut self) -> Result<&[u8]> {
        let (line, (text, limit)) = (self.line, self.peek()?);
        match memchr::memchr2(b'\n', b'\r', text) {
            Some(end) => Ok(&text[..end + 1 + usize::from(text[end..].starts_with(b"\r\n"))]),
            None if limit == text.len() => Ok(text),
            None => Err(create_length_error(line)),
        }
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        self.buffer.drain(..take(&mut self.position));
        self.limits = loop {
            // A last carriage return may be half of a line break.
            let len = self.buffer.len();
            let text = self.buffer.strip_suffix(b"\r").unwrap_or(&self.buffer);
            match memchr::memrchr2(b'\n', b'\r', text) {
                _ if self.is_exhausted => break [len; 2],
                Some(offset) => break [offset + 1; 2],
                None if len >= 3 * MAX_TOKEN_BYTES / 2 => break [len - MAX_TOKEN_BYTES, len],
                None => self.buffer.resize(len + READ_BYTES, 0),
            }
            let read_len = self.input.read(&mut self.buffer[len..])?;
            self.buffer.truncate(len + read_len);
            self.is_exhausted = read_len == 0;
            if self.buffer[len..].find_byte(0).is_some() {
                return Err(unreadable(None, "the file is neither text nor a NumPy array"));
            }
        };
        Ok(())
    }
}

/// Yields one line for each read, so that a CSV parser takes nothing after its record.
impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut text = self.peek_line().map_err(io::Error::other)?;
        let (len, line_count) = (text.read(buffer)?, u64::from(text.is_empty()));
        (self.position, self.line) = (self.position + len, self.line + line_count);
        Ok(len)
    }
}
