//! The records inside a pair of brackets.

use super::*;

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

pub fn parse_group(group: Group, settings: &Settings) -> Drafts {
    let Group { bracket, line, mut nodes, fault } = group;
    let is_data = !has_sentence(&nodes);
    let has_key = nodes.iter().any(|node| matches!(node, Node::Key(..)));
    let has_name = matches!(&nodes[..], [Node::Key(name, _), ..] if get_key_index(name).is_none());
    let is_object = bracket == b'{' && has_name;
    if let Some(cause) = fault.filter(|_| is_data) {
        let is_stray = !is_object && count_values(&nodes) < MIN_RUN_LEN;
        return Ok(vec![Draft::malformed(line, cause).stray_if(is_stray)]);
    } else if is_object && is_data {
        return object::Object::new(nodes, line, None)
            .into_drafts(&mut Default::default(), settings);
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
    let mut drafts = runs::find_records(nodes, line, is_array, settings)?;
    // Every element of an array of records is a record.
    let has_record = is_array && drafts.iter().any(|draft| !draft.is_stray);
    drafts.iter_mut().for_each(|draft| draft.is_stray &= !has_record);
    Ok(drafts)
}

pub fn count_values(nodes: &[Node]) -> usize {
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
