//! The tokens of every text notation, and the meaning of single words.

use super::*;

/// Spaces, backslashes and a terminal's color codes are skipped.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(utf8 = false, skip br"[ \\\x0b\x0c\x1a]+|\xc2\xa0|\x1b\[[0-9;]*[A-Za-z]")]
pub enum Token {
    /// A word ends after a slash, so that the FEN of a large board is many tokens.
    #[regex(br#"([^\x00-\x20\[\](){},;|:="<>\\/\xc2]|\xc2[^\xa0])+/?|[<>/]"#, priority = 1)]
    #[regex(br"np\.u?int[0-9]+\([0-9]+\)")]
    Word,
    /// A double quote that is not closed extends to the end of the line.
    #[regex(br#""([^"\\\r\n]|\\[^\r\n])*"?|'[^'"\r\n]*'"#, priority = 5, allow_greedy = true)]
    Quoted,
    #[regex(br"[\[({]")]
    Open,
    #[regex(br"[\])}]")]
    Close,
    #[regex(b"[,;|]\t*|\t")]
    Separator,
    #[regex(b":|:?=>?")]
    Assignment,
    #[regex(b"\r\n|\r|\n")]
    LineBreak,
    #[regex(b"</?[A-Za-z][A-Za-z0-9_-]*/?>")]
    Tag,
    #[regex(br"([0-9]{4}-[0-9]{2}-[0-9]{2}T)?[0-9]{1,2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?Z?")]
    #[regex(br"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|[0-9]{1,2}[/.][0-9]{1,2}[/.][0-9]{4}")]
    Timestamp,
    /// What follows the ranks in FEN, as in `w - - 0 1`.
    #[regex(b"[wb] [-KQkq]+ (-|[a-h][1-8])( [0-9]+ [0-9]+)?")]
    FenFields,
}

/// The value and length of the plain number that starts `text`, which need not pass the lexer.
#[inline(always)]
pub fn scan_number(text: &[u8]) -> Option<(u32, usize)> {
    // Eight bytes at once: find the first that is no digit, and add up pairs, then fours, then all.
    let bytes = text.first_chunk().map_or(0, |it| u64::from_le_bytes(*it)) ^ 0x3030_3030_3030_3030;
    let non_digits = (bytes.wrapping_add(0x7676_7676_7676_7676) | bytes) & 0x8080_8080_8080_8080;
    let mut len = non_digits.trailing_zeros() as usize / 8;
    let pairs = bytes.unbounded_shl(64 - 8 * len as u32).wrapping_mul(10 << 8 | 1) >> 8;
    let fours = (pairs & 0x00ff_00ff_00ff_00ff).wrapping_mul(100 << 16 | 1) >> 16;
    let mut value = ((fours & 0xffff_0000_ffff).wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
    while let Some(digit @ b'0'..=b'9') = text.get(len) {
        (value, len) = (value.wrapping_mul(10).wrapping_add((digit & 15).into()), len + 1);
    }
    let is_whole = matches!(text.get(len), None | Some(..=b' ' | b',' | b';' | b')' | b']'));
    ((1..10).contains(&len) && is_whole).then_some((value, len))
}

/// Takes the buffered lines that have `width` plain numbers, and could not be a grid's rows.
#[inline(always)]
pub fn scan_lines(source: &mut Source, delimiter: u8, width: usize, to: &mut Cells) -> Result<()> {
    let is_row = |row: &[u32]| row.len() == width && (width < 3 || grid::is_plain_list(row));
    let (values, (text, limit)) = (&mut to.values, source.peek()?);
    let (mut rest, mut count) = (&text[..limit], 0);
    loop {
        let (start, mut line) = (values.len(), rest);
        while let Some((value, len)) = scan_number(line) {
            memory::push(values, value).map(|()| line = &line[len..])?;
            line = if let Some(next) = line.strip_prefix(&[delimiter]) { next } else { break };
        }
        (rest, count) = match (line, is_row(&values[start..])) {
            ([b'\n', next @ ..] | [b'\r', b'\n', next @ ..], true) => (next, count + 1),
            _ => break values.truncate(start),
        };
    }
    (source.position, source.line) = (limit - rest.len() + source.position, source.line + count);
    Ok(())
}

/// A word without Markdown's emphasis and a sentence's full stop.
pub fn trim_decoration(word: &str) -> &str {
    let trimmed = word.trim_start_matches(['*', '`', '$']);
    let trimmed = trimmed.trim_end_matches(['*', '`', '$', '.', '!']);
    if trimmed.is_empty() { word } else { trimmed }
}

/// The value of a *cell*: a whole number, a mark for an empty row, or a Boolean.
pub fn parse_cell(word: &str) -> Option<(u32, Marks)> {
    let is = |name: &str| word.eq_ignore_ascii_case(name);
    Some(match word.as_bytes() {
        [b'0'..=b'9' | b'+' | b'-', ..] => match convert_number(word.parse().ok()?).ok()? {
            EMPTY => (EMPTY, Marks::NULL),
            value => (value, Marks::empty()),
        },
        [b'n', b'p', b'.', .., b')'] => return parse_cell(word.split(['(', ')']).nth(1)?),
        b"_" => (EMPTY, Marks::empty()),
        _ if word.is_empty() || word == "." || is("nan") => (EMPTY, Marks::DOT),
        _ if is("null") || is("none") => (EMPTY, Marks::NULL),
        _ if is("true") || is("false") => (is("true").into(), Marks::BOOLEAN),
        _ => return None,
    })
}

/// Converts a column. -1 and NaN are an empty row.
pub fn convert_number(number: f64) -> Result<u32, String> {
    match number {
        _ if number == -1.0 || number.is_nan() => Ok(EMPTY),
        _ if number < 0.0 || number.fract() != 0.0 => Err(format!("{number} is not a column")),
        _ if number >= EMPTY.into() => Err(format!("{number} is off the largest board")),
        _ => Ok(number as u32),
    }
}

/// Why `word` is no cell.
pub fn describe_bad_cell(word: &str) -> String {
    match word.parse().map(convert_number) {
        Ok(Err(cause)) => cause,
        _ if matches!(word, "..." | "…") => "the values at \"...\" were not printed".to_owned(),
        _ => format!("{} is not a column", quote(word)),
    }
}

/// The cause, if `text` differs from the row `sample` in one token, other than by its numbers.
pub fn describe_corrupted_row(text: &str, sample: &str) -> Option<String> {
    let separators = [' ', '\t', ',', ';', '|', '(', ')', '[', ']', '{', '}', ':', '=', '"'];
    let texts = (text.len().abs_diff(sample.len()) < 32).then_some([text, sample])?;
    let words = texts.map(|text| text.split(separators).filter(|word| !word.is_empty()));
    let [words, others] = words.map(Vec::from_iter);
    let remove_digits = |word: &str| word.replace(char::is_numeric, "");
    let is_alike = |pair: &(&&str, &&str)| remove_digits(pair.0) == remove_digits(pair.1);
    let head = words.iter().zip(&others).take_while(is_alike).count();
    let tail = words.iter().rev().zip(others.iter().rev()).take_while(is_alike).count();
    let (len, max_len) = (words.len(), words.len().max(others.len()));
    let is_near = len.abs_diff(others.len()) < 2 && head + tail + 1 >= max_len;
    let has_key = [':', '='].iter().any(|&sign| text.contains(sign) && !sample.contains(sign));
    let is_title = is_near && (text.starts_with("``") || text.split(' ').any(is_label));
    let is_row = is_near && !has_key && (!is_title || sample.contains(char::is_alphabetic));
    let cause = words.get(head).filter(|word| len == max_len && parse_cell(word).is_none());
    is_row.then(|| cause.map_or("the row is unlike the others".into(), |it| describe_bad_cell(it)))
}

/// Whether `word` could belong to a sentence.
pub fn is_prose(word: &str) -> bool {
    let word = trim_decoration(word);
    let is_long = word.chars().filter(|symbol| symbol.is_alphabetic()).count() >= word.len().min(3);
    word.len() > 1 && word.starts_with(char::is_alphabetic) && is_long && word != "inf"
}

/// Whether `word` may stand alone beside numbers. Any other could be a corrupted number.
pub fn is_label(word: &str) -> bool {
    const LABELS: &str = "answer attempt best board col cols column columns done final found \
        output position queen queens result rows satisfiable solution solved trial try valid";
    let word = trim_decoration(word);
    LABELS.split(' ').any(|label| word.eq_ignore_ascii_case(label))
}

/// What a key or a heading declares. The roles up to `Diagonals` belong to a scope.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Role {
    Size,
    Base,
    /// Blocked squares, counted from 1 as in CSPLib, and in the board's base.
    Blocks,
    Blocked,
    Diagonals,
    Row,
    Col,
    /// A board in any shape.
    Board,
    /// A list of columns, or several.
    Lists,
    Unknown,
}

pub fn get_role(name: &str) -> Role {
    match &*CompactString::from(name.trim_matches([' ', '"', '*', '`'])).to_ascii_lowercase() {
        "n" => Role::Size,
        "base" => Role::Base,
        "blocks" => Role::Blocks,
        "blocked" => Role::Blocked,
        "diags" => Role::Diagonals,
        "row" | "rows" | "y" => Role::Row,
        "col" | "column" | "position" | "x" => Role::Col,
        "queens" | "board" | "solution" | "solutions" | "q" | "init" => Role::Board,
        "cols" | "columns" | "boards" => Role::Lists,
        _ => Role::Unknown,
    }
}

/// The row that a key such as `3`, `q3` or `Q_3` stands for.
pub fn get_key_index(name: &str) -> Option<u32> {
    name.trim_start_matches(|first: char| first.is_ascii_alphabetic() || first == '_').parse().ok()
}
