//! Forsyth-Edwards notation, of any width.

use super::*;

/// Whether `word` has the form of FEN's ranks, though some may be corrupted.
pub fn is_fen(word: &str) -> bool {
    let is_rank = |rank: &&str| rank.bytes().all(|byte| b"0123456789Qq".contains(&byte));
    let ranks = word.split('/').filter(|rank| !rank.is_empty());
    let (rank_count, intact_count) = (ranks.clone().count(), ranks.filter(is_rank).count());
    2 * intact_count > rank_count && rank_count + usize::from(word.contains('Q')) > 2
}

pub fn parse_fen(word: &str) -> Result<Body, String> {
    let (mut queens, mut widths) = (Vec::new(), Vec::new());
    for (row, rank) in (0..).zip(word.split('/')) {
        let mut width = 0u32;
        for (index, gap) in rank.split(['Q', 'q']).enumerate() {
            if let Some(symbol) = gap.matches(|digit: char| !digit.is_ascii_digit()).next() {
                return Err(format!("{} in FEN is not a queen or a number", quote(symbol)));
            }
            queens.extend((index > 0).then_some((row, width)));
            let gap_len = if gap.is_empty() { 0 } else { gap.parse().unwrap_or(u32::MAX) };
            width = width.saturating_add(gap_len).saturating_add((index > 0).into());
        }
        widths.push(width);
    }
    let (n, len) = (widths[0], widths.len());
    match widths.iter().position(|&width| width != n) {
        Some(row) => Err(format!("row {row} of the FEN has {} squares, not {n}", widths[row])),
        None if len != n as usize => Err(format!("the FEN has {len} rows of {n}")),
        None => Ok(Body::Diagram(Notation::Fen, n, queens, Vec::new())),
    }
}
