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
    let (mut queens, n) = (Vec::new(), word.split('/').count() as u32);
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
        if width != n {
            return Err(format!("the FEN has {n} rows, and row {row} has {width} squares"));
        }
    }
    Ok(Body::Diagram(Notation::Fen, n, queens, Vec::new()))
}
