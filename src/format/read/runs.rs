//! Finds the records among the nodes of a line or a bracket.
//!
//! A run of three or more numbers or pairs is a record. A word inside it or touching it makes the
//! record malformed, unless that word is a label or part of a sentence.

use super::*;

const BAD_PAIR: &str = "a pair has two numbers";

/// A node, or the few nodes of one pair.
enum Atom {
    Numbers(Cells),
    /// An error is the cause of a corrupted pair.
    Pairs(Result<Vec<u32>, String>, Syntax),
    Word(CompactString),
    Key(CompactString),
    Records(Vec<Draft>),
}
use Atom::{Key, Numbers, Pairs, Records, Word};

/// In an array, every word is a corrupted value.
pub fn find_records(nodes: Vec<Node>, line: u64, is_array: bool, settings: &Settings) -> Drafts {
    // Boundaries at each end give every run its neighbors.
    let (mut atoms, mut rest) = (vec![Key("".into()), Key("".into())], nodes.into_iter());
    memory::grow(&mut atoms, rest.len() + 3)?;
    while rest.len() > 0 {
        let pair = take_pair(&mut rest, atoms.last());
        atoms.push(pair.map_or_else(|| take_atom(&mut rest, line, settings), Ok)?);
    }
    atoms.extend([(); 3].map(|()| Records(Vec::new())));
    let (mut drafts, mut start) = (Vec::new(), 2);
    while start < atoms.len() - 3 {
        start += atoms[start..].iter().take_while(|atom| matches!(atom, Word(_) | Key(_))).count();
        let mut end = start + 1;
        while let step @ 1.. = get_run_step(&atoms[end - 2..], is_array) {
            end += step;
        }
        let mut fault = find_bad_word(&atoms[start - 2..end + 2], is_array);
        let is_name = |it: &Atom| matches!(it, Word(it) | Key(it) if get_role(it) == Role::Blocked);
        let is_blocked = atoms[start - 2..start].iter().any(is_name);
        let (mut cells, mut syntax, mut count, mut part_count) = (Cells::default(), None, 0, 0);
        for atom in &mut atoms[std::mem::replace(&mut start, end)..end] {
            match atom {
                Records(found) => drafts.append(found),
                Numbers(part) => cells.append(part).map(|()| part_count += 1)?,
                Pairs(Ok(values), _) => cells.append(&mut Cells::new(take(values)))?,
                Pairs(Err(cause), _) => (fault, count) = (Some(take(cause)), count + 1),
                _ => {}
            }
            syntax = if let Pairs(_, kind) = atom { Some(*kind) } else { syntax };
        }
        // Single numbers between words are no run.
        let is_dense = is_array || syntax.is_some() || cells.values.len() > part_count;
        count += (cells.values.len() >> u32::from(syntax.is_some())) + usize::from(fault.is_some());
        let is_stray = count < MIN_RUN_LEN || !is_dense;
        let body = match syntax {
            Some(_) if is_blocked => Err("give these squares as blocked = [[0, 1], ...]".into()),
            Some(syntax) => Ok(Body::Pairs(cells.values, syntax)),
            None if is_stray && !(is_array && cells.marks.contains(Marks::NULL)) => continue,
            None => Ok(Body::List(cells, Syntax::Bare)),
        };
        drafts.push(Draft::new(line, fault.map_or(body, Err)).stray_if(is_stray && !is_blocked));
    }
    Ok(drafts)
}

/// The distance from `atoms[1]` to the next part of its run, or 0 if it is the last.
fn get_run_step(atoms: &[Atom], is_array: bool) -> usize {
    match atoms {
        [_, Pairs(..), Pairs(..), ..] => 1,
        [_, Pairs(..), _, Pairs(..), ..] => 2,
        [_, Pairs(..), Word(_), Records(_), Word(_), Pairs(..), ..] => 4,
        [_, Pairs(..), Word(_), Key(_), Pairs(..), ..] => 3,
        [previous, Numbers(before), Word(word), Numbers(after), next, ..] => {
            // As in "step 3 gives 1 3 0 2", "1 3 0 2 after 9 steps" and "1 3 0 2 or 2 0 3 1".
            let (before, after) = (before.values.len(), after.values.len());
            let is_sentence = before == 1 && matches!(previous, Word(_))
                || after == 1 && matches!(next, Word(_))
                || before.min(after) >= MIN_RUN_LEN;
            if (is_sentence || is_label(word)) && is_prose(word) && !is_array { 0 } else { 2 }
        }
        _ => 0,
    }
}

/// The cause of a corrupted value in a run or touching it. `atoms` has two more at each end.
fn find_bad_word(atoms: &[Atom], is_array: bool) -> Option<String> {
    let is_list = matches!(atoms[2], Numbers(_));
    let last = if is_list || matches!(atoms[2], Pairs(..)) { atoms.len() - 2 } else { 0 };
    (1..=last).find_map(|index| {
        let (is_first, is_outer) = (index == 1, index == 1 || index == last);
        let word = match &atoms[index] {
            Records(_) | Numbers(_) if is_list => return None,
            Records(found) if is_outer && found.iter().all(|draft| !draft.is_stray) => return None,
            Numbers(_) if is_outer && !is_array => return None,
            Records(_) | Numbers(_) => return Some(BAD_PAIR.into()),
            Key(name) if is_array && !is_list && !name.is_empty() => name,
            Word(word) => word,
            _ => return None,
        };
        let is_in_text = match &atoms[if is_first { 0 } else { index + 1 }] {
            _ if word.ends_with('.') => true,
            Key(_) => !is_first,
            neighbor => matches!(neighbor, Word(_) | Numbers(_)),
        };
        let is_bullet = |it: char| "-+*#>`.$".contains(it) || it > '¿' && !it.is_alphanumeric();
        // As in `queen(1,2)`.
        let is_functor = matches!(atoms[index + 1], Pairs(_, Syntax::Explicit));
        let is_harmless = match word.chars().all(is_bullet) {
            _ if is_list && !is_outer || is_array && (is_list || !is_functor) => false,
            true => is_first || is_in_text || !word.is_ascii(),
            _ if !is_list && is_functor => word.chars().all(char::is_alphabetic) || is_prose(word),
            _ => is_prose(word) && (!is_outer || is_in_text || is_label(word)),
        };
        let is_title = is_first && is_prose(word);
        let advice = if is_title { "; if it is a label, put a colon after it" } else { "" };
        (!is_harmless).then(|| describe_bad_cell(word) + advice)
    })
}

fn take_atom(nodes: &mut IntoIter<Node>, line: u64, settings: &Settings) -> Result<Atom> {
    let parse_fen = |ranks: &str| Records(vec![Draft::new(line, fen::parse_fen(ranks))]);
    let convert = |pairs: Matrix| Pairs(Ok(pairs.cells.values), Syntax::Explicit);
    let (node, next) = (nodes.next(), nodes.as_slice().first());
    let mut drafts = match (node, matches!(next, Some(Node::FenFields))) {
        (Some(Node::Cells(cells)), true) if cells.values == [1] => return Ok(parse_fen("1")),
        (Some(Node::Cells(cells)), _) => return Ok(Numbers(cells)),
        (Some(Node::Word(word)), has_fields) => {
            let text = trim_decoration(&word);
            let is_fen = has_fields || text.contains('/') && fen::is_fen(text);
            return Ok(if is_fen { parse_fen(text) } else { convert_word(word) });
        }
        (Some(Node::Key(name, _)), _) => return Ok(Key(name)),
        (Some(Node::Arrays(pairs)), _) if pairs.width == 2 => return Ok(convert(pairs)),
        (Some(Node::Arrays(matrix)), _) => vec![parse_arrays(matrix)],
        (Some(Node::Text(text)), _) => match settings.find_nested_drafts(&text, line)? {
            drafts if drafts.iter().any(|draft| !draft.is_stray) || text.starts_with('(') => drafts,
            _ => return Ok(convert_word(text.into())),
        },
        (Some(Node::Group(group)), _) => match find_bad_pair(&group.nodes, group.bracket) {
            Some(word) => return Ok(Pairs(Err(describe_bad_cell(word)), Syntax::Explicit)),
            None => parse_group(group, settings)?,
        },
        _ => return Ok(Key("".into())),
    };
    // A bracket or string that holds one pair can be part of a run.
    Ok(take_stray_pairs(&mut drafts, 2).map_or(Records(drafts), |it| Pairs(Ok(it.0), it.1)))
}

/// The one corrupted or additional word of a pair, as in `(2, x)`, but not of `(12 steps)`.
fn find_bad_pair(nodes: &[Node], bracket: u8) -> Option<&str> {
    let ([Node::Word(word), _] | [_, Node::Word(word), ..]) = nodes else { return None };
    let is_flat = nodes.iter().all(|node| matches!(node, Node::Word(_) | Node::Cells(_)));
    let count = if is_flat && nodes.len() < 4 { count_values(nodes) } else { 0 };
    (count == 1 && !is_prose(word) || count == 2 && bracket != b'[').then_some(word)
}

/// Recognizes the square `b4` and Prolog's `1/4`.
fn convert_word(word: CompactString) -> Atom {
    let text = trim_decoration(&word);
    let (row, col, syntax) = match (text.as_bytes(), text.split_once('/')) {
        (_, Some((row, col))) => (row, col.parse().ok(), Syntax::Explicit),
        ([file @ b'a'..=b'z', b'1'..=b'9', ..], _) => {
            (&text[1..], Some(u32::from(file - b'a') + 1), Syntax::Algebraic)
        }
        _ => return Word(word),
    };
    row.parse().ok().zip(col).map_or(Word(word), |pair| Pairs(Ok(vec![pair.0, pair.1]), syntax))
}

/// Takes the few nodes of one pair, as in "row 1, column 2" or `q1 = 2`.
fn take_pair(rest: &mut IntoIter<Node>, previous: Option<&Atom>) -> Option<Atom> {
    let nodes = rest.as_slice();
    let get_axis = |index: usize| match nodes.get(index)? {
        Node::Word(name) | Node::Key(name, _) if name.len() > 2 => Some(get_role(name)),
        _ => None,
    };
    let parse = |word: &str| word.parse().map_err(|_| describe_bad_cell(word));
    let get_value = |index: usize| match nodes.get(index) {
        Some(Node::Cells(Cells { values, .. })) if values.len() == 1 => Ok(values[0]),
        Some(Node::Word(word) | Node::Key(word, _)) => parse(word),
        _ => Err(BAD_PAIR.to_owned()),
    };
    // "Solution 1: 4" is no pair, as "1: 4" and "Row 1: 4" are.
    let is_row = |word: &str| get_role(word) == Role::Row || word.eq_ignore_ascii_case("queen");
    let axes = get_axis(0).and_then(|first| Some([first, get_axis(2)?]));
    let (pair, syntax, len) = match (axes, nodes) {
        (Some([Role::Row, Role::Col]), _) => ([1, 3].map(get_value), Syntax::Explicit, 4),
        (Some([Role::Col, Role::Row]), _) => ([3, 1].map(get_value), Syntax::Explicit, 4),
        (_, [Node::Key(name, _), value] | [Node::Key(name, _), value, Node::Key(..), ..]) => {
            let is_word = matches!(value, Node::Word(_)) && get_axis(1) != Some(Role::Row);
            let row = get_key_index(name).filter(|_| is_word || get_value(1).is_ok())?;
            (!matches!(previous, Some(Word(word)) if !is_row(word))).then_some(())?;
            let syntax = if get_value(0).is_ok() { Syntax::Explicit } else { Syntax::Indexed };
            ([Ok(row), get_value(1)], syntax, 2)
        }
        _ => return None,
    };
    pair.iter().any(Result::is_ok).then(|| rest.nth(len - 1))?;
    Some(Pairs(pair.into_iter().collect(), syntax))
}

/// Flat arrays with no bracket around them all. `[]` is a board without queens.
pub fn parse_arrays(matrix: Matrix) -> Draft {
    let (line, is_stray) = (matrix.lines[0], matrix.width < MIN_RUN_LEN);
    let body = match matrix.lines.len() {
        _ if matrix.width == 0 => Body::Pairs(Vec::new(), Syntax::Explicit),
        1 => Body::List(matrix.cells, Syntax::Explicit),
        _ => Body::Matrix(matrix, Syntax::Explicit),
    };
    Draft::new(line, Ok(body)).stray_if(is_stray)
}

/// The records inside a pair of brackets.
fn parse_group(group: Group, settings: &Settings) -> Drafts {
    let Group { bracket, line, mut nodes, fault } = group;
    let is_data = !has_sentence(&nodes);
    let has_key = nodes.iter().any(|node| matches!(node, Node::Key(..)));
    let has_name = matches!(&nodes[..], [Node::Key(name, _), ..] if get_key_index(name).is_none());
    let is_object = bracket == b'{' && has_name;
    if let Some(cause) = fault.filter(|_| is_data) {
        let is_stray = !is_object && count_values(&nodes) < MIN_RUN_LEN;
        return Ok(vec![Draft::malformed(line, cause).stray_if(is_stray)]);
    } else if is_object && is_data {
        return Object::new(nodes, line, None).into_drafts(&mut Scope::default(), settings);
    } else if let [Node::Arrays(Matrix { width: 1.., .. })] = nodes[..]
        && let Some(Node::Arrays(matrix)) = nodes.pop()
    {
        let is_stray = matrix.cells.values.len() < MIN_RUN_LEN && bracket != b'[';
        let body = Body::Matrix(matrix, Syntax::Explicit);
        return Ok(vec![Draft::new(line, Ok(body)).stray_if(is_stray)]);
    }
    let rows = nodes.iter().map(|node| format_rows(node, true).filter(|_| settings.allows_grids()));
    let rows = Option::<String>::from_iter(rows).unwrap_or_default();
    let rows = Vec::from_iter(rows.lines().map(|row| (line, row.to_owned())));
    if let Some(draft) = grid::parse_grid(&rows, settings)? {
        return Ok(vec![draft]);
    }
    let is_array = is_data && (bracket == b'[' || bracket == b'{' && has_key);
    let mut drafts = find_records(nodes, line, is_array, settings)?;
    // Every element of an array of records is a record.
    let has_record = is_array && drafts.iter().any(|draft| !draft.is_stray);
    drafts.iter_mut().for_each(|draft| draft.is_stray &= !has_record);
    Ok(drafts)
}

fn count_values(nodes: &[Node]) -> usize {
    let count = |node: &Node| match node {
        Node::Cells(cells) | Node::Arrays(Matrix { cells, .. }) => cells.values.len(),
        Node::Group(group) => count_values(&group.nodes),
        Node::Text(text) => text.len(),
        _ => 0,
    };
    nodes.iter().map(count).sum()
}

/// An array's element as the text of a grid's rows, or unless it `is_row`, of a row's squares.
fn format_rows(node: &Node, is_row: bool) -> Option<String> {
    let format_cells = |values: &[u32], end: char| {
        let format_cell = |value| format!("{value}{end}").replace(&EMPTY.to_string(), ".");
        String::from_iter(values.iter().map(format_cell))
    };
    Some(match node {
        Node::Text(text) if is_row && !text.contains('\n') => format!("{text}\n"),
        Node::Text(symbol) if symbol.chars().count() == 1 => format!("{symbol}|"),
        Node::Word(symbol) if !is_row && symbol.chars().count() == 1 => format!("{symbol}|"),
        Node::Cells(cells) if !is_row => format_cells(&cells.values, '|'),
        // The row "1000" has become a number.
        Node::Cells(cells) if cells.values[0] >= 1000 => format_cells(&cells.values, '\n'),
        Node::Arrays(Matrix { cells, width: width @ 3.., .. }) if get_extent(&cells.values) < 3 => {
            cells.values.chunks(*width).map(|row| format_cells(row, ' ') + "\n").collect()
        }
        Node::Group(row) if is_row => {
            let squares = row.nodes.iter().map(|node| format_rows(node, false));
            format!("|{}\n", Option::<String>::from_iter(squares)?)
        }
        _ => return None,
    })
}
