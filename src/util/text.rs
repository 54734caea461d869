//! Quantities formatted for people.

/// Formats a duration to about three significant digits, in a unit from milliseconds to years.
pub fn format_seconds(seconds: f64) -> String {
    let large =
        [(365.25 * 86_400.0, "years"), (86_400.0, "days"), (3600.0, "hours"), (60.0, "min")];
    let small = if seconds >= 1.0 { (1.0, "s") } else { (1e-3, "ms") };
    let (scale, unit) = large.into_iter().find(|it| seconds >= 3.0 * it.0).unwrap_or(small);
    let value = seconds / scale;
    let decimals = [100.0, 10.0, 0.1].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$} {unit}")
}

/// Formats an integer with commas between the thousands.
pub fn format_integer(value: impl Into<u128>) -> String {
    let digits = value.into().to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Formats `value` to three significant digits with an SI prefix, as in "1.5M".
pub(crate) fn format_with_prefix(value: f64) -> String {
    const PREFIXES: [(f64, &str); 5] = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")];
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    let (scale, prefix) =
        PREFIXES.into_iter().find(|&(scale, _)| rounded >= scale).unwrap_or(PREFIXES[4]);
    format!("{}{prefix}", (rounded / scale) as f32)
}

/// Formats a count with its noun, as in "1 queen" and "2,000 queens".
pub fn format_count(count: impl Into<u128>, noun: &str) -> String {
    let count = count.into();
    format!("{} {noun}{}", format_integer(count), if count == 1 { "" } else { "s" })
}

#[test]
fn quantities_use_a_suitable_unit() {
    let formatted = [0.000_052, 0.0123, 1.0, 179.0, 7200.0, 4e6].map(format_seconds);
    assert_eq!(formatted, ["0.052 ms", "12.3 ms", "1.00 s", "179 s", "120 min", "46.3 days"]);
    let formatted = [0.001, 12.0, 999_900.0, 1_234_567.0].map(format_with_prefix);
    assert_eq!(formatted, ["0.001", "12", "1M", "1.23M"]);
    assert_eq!(format_count(1u32, "thread"), "1 thread");
    assert_eq!(format_count(1_234_567u32, "queen"), "1,234,567 queens");
}
