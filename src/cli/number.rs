//! Parsers for numeric arguments. They use only integers: a float would round sizes past 2^53.

use std::ops::Range;
use std::time::Duration;

const SYNTAX_HINT: &str = "write a whole number, as in 19000000, 19_000_000, 19M or 1.9e7";

/// A whole number, zero included.
pub fn parse_integer(text: &str) -> Result<u64, String> {
    let text = text.trim().to_lowercase().replace('_', "");
    let suffixes = [("k", 3u32), ("m", 6), ("g", 9), ("b", 9), ("t", 12)];
    let suffixed =
        suffixes.iter().find_map(|&(suffix, zeros)| Some((text.strip_suffix(suffix)?, zeros)));
    let (mantissa, exponent) = match (suffixed, text.split_once('e')) {
        (Some(scaled), _) => scaled,
        (_, Some((digits, exponent))) => (digits, exponent.parse().map_err(|_| SYNTAX_HINT)?),
        _ => (text.as_str(), 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_grouped_well =
        !whole.starts_with(',') && whole.split(',').skip(1).all(|group| group.len() == 3);
    // In much of the world `1.000` is a thousand.
    let is_ambiguous = exponent == 0 && fraction.len() == 3;
    let fraction = fraction.trim_end_matches('0');
    let digits = whole.replace(',', "") + fraction;
    let is_numeral = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_valid = is_numeral && is_grouped_well && !is_ambiguous;
    let zeros =
        exponent.checked_sub(fraction.len() as u32).filter(|_| is_valid).ok_or(SYNTAX_HINT)?;
    let scaled =
        digits.parse::<u64>().ok().and_then(|digits| digits.checked_mul(10u64.checked_pow(zeros)?));
    Ok(scaled.ok_or("that is too large")?)
}

/// A whole number from 1.
pub fn parse_positive(text: &str) -> Result<u64, String> {
    Ok(Some(parse_integer(text)?).filter(|&size| size > 0).ok_or("it must be at least 1")?)
}

/// The size of a board in memory.
pub fn parse_board_size(text: &str) -> Result<u32, String> {
    parse_positive(text)?.try_into().map_err(|_| format!("it can be at most {}", u32::MAX))
}

/// `A..B` without B, or `A..=B` with it. An open end comes back as `u64::MAX`.
pub fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let (start, end) = text.split_once("..").ok_or("write the rows as A..B, as in 0..1000")?;
    let start = if start.is_empty() { 0 } else { parse_integer(start)? };
    let end = match end.strip_prefix('=') {
        Some(last) => parse_integer(last)?.saturating_add(1),
        None if end.is_empty() => u64::MAX,
        None => parse_integer(end)?,
    };
    Ok((start < end).then_some(start..end).ok_or("the range is empty; A..B stops before B")?)
}

/// A duration with its unit, or a number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let parsed = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    parsed.ok_or_else(|| "write a time, as in 500ms, 30s, 5m or 1.5h".to_owned())
}

#[test]
fn sizes_parse_in_every_spelling() {
    for text in "19000000 19_000_000 19,000,000 19M 19m 1.9e7 1.9E+7 19000k 0.019G".split(' ') {
        assert_eq!(parse_positive(text), Ok(19_000_000), "{text}");
    }
    assert_eq!(parse_positive("999999999999999999"), Ok(999_999_999_999_999_999));
    for text in "8.5|-1|0||M|1,5|1.000|1.2345k|1e30|2KiB|1e-2|0x10|1e".split('|') {
        assert!(parse_positive(text).is_err(), "{text}");
    }
}

#[test]
fn ranges_may_be_open_or_inclusive() {
    assert_eq!(parse_range("1k..2k"), Ok(1000..2000));
    assert_eq!(parse_range("..=4"), Ok(0..5));
    assert_eq!(parse_range("7.."), Ok(7..u64::MAX));
    assert!(parse_range("5..5").is_err());
}
