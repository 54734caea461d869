//! Gives a draft its shape, its size and its base. These functions have no state.
//!
//! What the file or the options declare is never overridden. Where the numbers allow two readings,
//! the record is malformed, and the cause names the option that decides.

use super::*;

/// Passes on `draft`, or if it is a matrix of several lists, each of those.
pub fn split_draft(draft: Draft, options: &ReadOptions, visit: Visit) -> Result<()> {
    let Ok(Body::Matrix(matrix, syntax)) = draft.body else { return visit(draft) };
    let Matrix { cells, width, lines } = matrix;
    let values = &cells.values;
    let is_square = values.len() == width * width && !cells.marks.contains(Marks::NULL);
    let numbers = values.iter().copied().filter(|&number| is_square && number > 0);
    let is_sparse = get_extent(values) <= 2 || is_numbering(numbers, width) && !options.partial;
    let is_grid = is_square && is_sparse && draft.scope.base.is_none() && !values.contains(&EMPTY);
    let body = match (options.notation.filter(|_| syntax != Syntax::Declared), width, syntax) {
        (None | Some(Notation::List), 1, Syntax::Explicit) => Body::List(cells, Syntax::Declared),
        (None | Some(Notation::Pairs), 2, Syntax::Explicit) => Body::Pairs(cells.values, syntax),
        (None, _, Syntax::Explicit) if is_grid && values.contains(&0) => convert_grid(values),
        (Some(Notation::Grid), ..) if is_square => convert_grid(values),
        // The tokens 1 and 2 are as ambiguous here as in one list.
        (None, _, Syntax::Explicit) if is_grid => Body::List(cells, syntax),
        _ => {
            return values.chunks(width).enumerate().try_for_each(|(index, list)| {
                let body = Body::List(Cells { values: list.to_vec(), ..cells }, syntax);
                let line = lines.get(index).copied().or(draft.line);
                visit(Draft { scope: draft.scope.clone(), ..Draft::new(line, Ok(body)) })
            });
        }
    };
    visit(Draft { body: Ok(body), ..draft })
}

/// An empty square is 0, or in a grid of the tokens 1 and 2, 1.
fn convert_grid(values: &[u32]) -> Body {
    let (n, empty) = (values.len().isqrt(), u32::from(!values.contains(&0)));
    let indices = (0..values.len()).filter(|&index| (empty + 1..EMPTY).contains(&values[index]));
    let queens = indices.map(|index| ((index / n) as u32, (index % n) as u32)).collect();
    Body::Diagram(Notation::Grid, n as u32, queens, Vec::new())
}

/// Resolves a draft that [`split_draft`] gave. `previous_base` is that of the board before it.
pub fn resolve(draft: Draft, options: &ReadOptions, previous_base: Option<u32>) -> Result<Reading> {
    let Draft { line, body, scope, .. } = draft;
    let (n, base) = (scope.size.or(options.n), scope.base.or(options.base));
    let fallback_base = scope.conventional_base.or(previous_base);
    match (Resolver { line, n, base, fallback_base, scope: &scope, options }).resolve_body(body?) {
        Err(Error::Unreadable { line: None, cause }) => Err(unreadable(line, cause)),
        result => result,
    }
}

/// The size and base that the file or the options declare for one record.
struct Resolver<'a> {
    line: Option<u64>,
    n: Option<u32>,
    base: Option<u32>,
    /// The base if the numbers show none.
    fallback_base: Option<u32>,
    scope: &'a Scope,
    options: &'a ReadOptions,
}

impl Resolver<'_> {
    fn resolve_body(&self, body: Body) -> Result<Reading> {
        let (expected, is_square) = (self.options.notation, |len: usize| len.isqrt().pow(2) == len);
        let mut reading = match (body, expected) {
            (Body::List(cells, syntax), Some(Notation::Pairs)) if syntax != Syntax::Declared => {
                self.resolve_pairs(cells.values, Syntax::Bare)?
            }
            (Body::List(cells, _), Some(Notation::Grid)) if is_square(cells.values.len()) => {
                return self.resolve_body(convert_grid(&cells.values));
            }
            (Body::List(cells, syntax), _) => self.resolve_list(cells, syntax)?,
            (Body::Pairs(values, syntax), _) => self.resolve_pairs(values, syntax)?,
            (Body::Diagram(notation, n, queens, blocked), _) => {
                let reading = self.create_reading(Placement::new(n, queens)?, notation, self.base);
                let forbidden = Forbidden::new().block_squares(blocked);
                Reading { forbidden, base_assumed: false, ..reading }
            }
            (Body::Matrix(..), _) => refuse!("a matrix is not one board"),
        };
        let (found, n, base) = (reading.notation, reading.board.n(), self.scope.base);
        if let Some(expected) = expected.filter(|&expected| expected != found) {
            refuse!("the board is written as {found}, but `notation` is {expected}");
        }
        self.check_size(n)?;
        for constraint in &self.scope.constraints {
            let base = base.unwrap_or(if constraint.0 == Role::Blocks { 1 } else { reading.base });
            reading.forbidden = add_constraint(reading.forbidden, constraint, n, base)?;
        }
        reading.warnings.extend(self.scope.warning.clone());
        Ok(reading)
    }

    fn check_size(&self, len: u32) -> Result<()> {
        let size = self.scope.size.filter(|&n| n != len).or(self.options.n);
        let Some(n) = size.filter(|&n| n != len) else { return Ok(()) };
        let advice = if len < n { "; to leave rows empty, write _ for each" } else { "" };
        refuse!("the board has {len} rows, but the size given is {n}{advice}")
    }

    fn create_reading(&self, queens: Placement, notation: Notation, base: Option<u32>) -> Reading {
        let (Placement { board, extra_queens }, line) = (queens, self.line);
        let (base_assumed, base) = (base.is_none(), base.unwrap_or(0));
        let (forbidden, warnings) = Default::default();
        Reading { board, extra_queens, forbidden, notation, base, base_assumed, line, warnings }
    }

    fn resolve_list(&self, Cells { mut values, marks }: Cells, syntax: Syntax) -> Result<Reading> {
        let (is_column, is_stated) = (syntax == Syntax::Column, self.scope.base.is_some());
        let may_hide_row = self.options.partial && self.n.is_none() && !values.contains(&EMPTY);
        if marks.contains(Marks::BOOLEAN) {
            refuse!("true and false are squares of a grid, and these are not a square");
        } else if marks.contains(Marks::INNER_GAP) || marks.contains(Marks::GAP) && may_hide_row {
            refuse!("a blank cell or line is no row; write _ for an empty row");
        }
        let ((&size, rest), mut warnings) = (values.split_first().unwrap_or((&0, &[])), Vec::new());
        let may_be_size = size as usize == rest.len() && !rest.is_empty() && !is_stated;
        if may_be_size && (is_column || syntax == Syntax::Bare && get_extent(rest) <= rest.len()) {
            if self.n.is_none() && (is_column || rest.contains(&size) || !rest.contains(&0)) {
                warnings.push(format!("the first number is a column; if it is N, set `n` {size}"));
            }
            values.drain(..usize::from(self.n == Some(size)));
        }
        let Ok(n) = u32::try_from(values.len()) else { refuse!("a board has too many rows") };
        let (mut zero_count, mut empty_count, mut end) = (0, 0, 1);
        for &col in &values {
            zero_count += u32::from(col == 0);
            empty_count += u32::from(col == EMPTY);
            end = col.wrapping_add(1).max(end);
        }
        let (max, has_zero) = (end - 1, zero_count > 0);
        let is_declared = is_stated || is_column || syntax >= Syntax::Declared || self.n == Some(n);
        if !is_declared && self.options.notation.is_none() && empty_count == 0 {
            check_list_shape(&values, max as usize + usize::from(has_zero))?;
        }
        self.check_size(n)?;
        if self.options.partial && zero_count > 1 && self.base.is_none() {
            refuse!("{zero_count} rows have 0; set `base` 1 if they are empty, or else `base` 0");
        }
        let shown_base = has_zero.then_some(0).or((max >= n).then_some(1));
        let base = self.base.or(shown_base).or(self.fallback_base);
        // The `txt` format has one column a line and `_`, and does not state a base of 0.
        let is_zero_based = marks.contains(Marks::NULL) || is_column && !marks.contains(Marks::DOT);
        if base.is_none() && (1..n).contains(&empty_count) && !is_zero_based {
            refuse!("this partial list could count from 0 or from 1; set `base`");
        } else if max >= n.saturating_add(base.unwrap_or(0)) {
            let index = values.iter().position(|&col| col == max).unwrap_or_default() as u64;
            let line = self.line.filter(|_| is_column && !marks.contains(Marks::GAP));
            let (row, is_near) = (index + u64::from(self.base.unwrap_or(0)), max == n);
            let advice = if is_near { "; if 0 marks an empty row, set `base` 1" } else { "" };
            let cause = format!("column {max} in row {row} is off a board of {n}{advice}");
            return Err(unreadable(line.map(|line| line + index), cause));
        } else if base == Some(1) {
            let warning = "with `base` 1, a 0 is an empty row; if it is a column, add \"# base 0\"";
            warnings.extend((has_zero && !is_stated).then(|| warning.to_owned()));
            // Zero wraps to EMPTY.
            values.iter_mut().for_each(|col| *col = col.wrapping_sub((*col != EMPTY).into()));
        }
        let queens = Board { cols: values }.into();
        Ok(Reading { warnings, ..self.create_reading(queens, Notation::List, base) })
    }

    fn resolve_pairs(&self, mut values: Vec<u32>, syntax: Syntax) -> Result<Reading> {
        let (has_zero, extent, len) = (values.contains(&0), get_extent(&values), values.len());
        let is_unsized = self.n.or(self.scope.size_hint).is_none();
        let is_open = is_unsized && syntax == Syntax::Bare && self.options.notation.is_none();
        let (pairs, rest) = values.as_chunks_mut::<2>();
        if !rest.is_empty() || pairs.iter().any(|pair| pair[0] == EMPTY) {
            refuse!("a pair needs a row and a column");
        } else if is_open && len == 4 && extent <= 2 && has_zero {
            refuse!("these could be two pairs, or a grid; set `notation`");
        } else if is_open && len == 2 && extent == 2 {
            return self.resolve_list(Cells::new(values), Syntax::Explicit);
        } else if syntax == Syntax::Indexed {
            pairs.sort_unstable();
            let (rows, cols): (Vec<_>, _) = pairs.iter().map(|&[row, col]| (row, col)).unzip();
            if is_index(&rows) && self.n.is_none_or(|n| n as usize == rows.len()) {
                let fallback_base = self.fallback_base.or((rows[0] == 0).then_some(0));
                return Self { fallback_base, ..*self }.resolve_list(Cells::new(cols), syntax);
            }
        } else if let ([[size, count], rest @ ..], Syntax::Bare) = (&*pairs, syntax)
            && (self.n, *count as usize) == (Some(*size), rest.len())
            && count + 1 < *size
        {
            refuse!("the first pair could be a size and a count; remove it, or use brackets");
        }
        // A number above the pairs that equals their count is no size.
        let size_hint = self.scope.size_hint.filter(|&size| size as usize != pairs.len());
        let n = self.n.or(size_hint).map_or_else(|| infer_size(pairs, extent), Ok)?;
        let shown_base = (has_zero || len == 0).then_some(0).or((extent as u32 >= n).then_some(1));
        let is_algebraic = syntax == Syntax::Algebraic;
        let base = is_algebraic.then_some(1).or(self.base).or(shown_base).or(self.fallback_base);
        let Some(base) = base else { refuse!("these pairs could count from 0 or 1; set `base`") };
        let is_off = |&&[row, col]: &&[u32; 2]| {
            row.wrapping_sub(base) >= n || col != EMPTY && col.saturating_sub(base) >= n
        };
        if let Some([row, col]) = pairs.iter().find(is_off) {
            let advice = if self.n.is_none() { "; if the board is larger, set `n`" } else { "" };
            refuse!("row {row}, column {col} is off a {base}-based board of {n}{advice}");
        }
        let convert_row = |row| if is_algebraic { n - row } else { row - base };
        let queens = pairs.iter().filter(|pair| (base..EMPTY).contains(&pair[1]));
        match Placement::new(n, queens.map(|&[row, col]| (convert_row(row), col - base))) {
            Err(Error::InvalidInput(InputError::DuplicateQueen { row, col })) => {
                refuse!("the queen in row {}, column {} is listed twice", row + base, col + base)
            }
            placement => Ok(self.create_reading(placement?, Notation::Pairs, Some(base))),
        }
    }
}

/// Refuses a list that is more plausibly a flattened grid, a row of a grid, or flat pairs.
fn check_list_shape(values: &[u32], extent: usize) -> Result<()> {
    let (len, is_square) = (values.len(), |len: usize| len > 4 && len.isqrt().pow(2) == len);
    let rows = values.iter().copied().step_by(2);
    if len < 4 || 2 * extent > len || values.iter().all(|&value| value == values[0]) {
        return Ok(());
    } else if extent <= 2 && (is_square(len) || values.iter().sum::<u32>() == 1) {
        refuse!("these numbers could be the squares of a grid; set `notation` grid or list");
    } else if len >= 8 && len % 2 == 0 && is_numbering(rows, len / 2) {
        refuse!("these numbers could be rows and columns; set `notation` pairs or list");
    }
    Ok(())
}

/// There is a pair for each row, unless the pairs fill every row of a smaller board.
fn infer_size(pairs: &[[u32; 2]], extent: usize) -> Result<u32> {
    let (count, rows) = (pairs.len(), || pairs.iter().map(|pair| pair[0] as usize));
    let Some(max_row) = rows().max() else { refuse!("there is no board, and no size; set `n`") };
    if max_row + usize::from(rows().any(|row| row == 0)) > count {
        refuse!("{count} pairs reach row {max_row}, so some rows are empty; set the size `n`");
    }
    let mut occupied = Vec::from_iter(rows().take_while(|_| extent < count));
    occupied.sort_unstable();
    occupied.dedup();
    let n = if extent > 1 && occupied.len() == extent { extent } else { count };
    if count >= 2 * n {
        refuse!("{count} pairs fill {n} rows; put a blank line between boards, or set `n`");
    }
    Ok(n.try_into().unwrap_or(u32::MAX))
}

fn add_constraint(to: Forbidden, constraint: &Constraint, n: u32, base: u32) -> Result<Forbidden> {
    let (pairs, last) = (constraint.1.as_chunks::<2>().0, i64::from(n) - 1);
    let is_off = |pair: &&[u32; 2]| pair.iter().any(|value| value.wrapping_sub(base) >= n);
    if constraint.0 != Role::Diagonals {
        if let Some(pair) = pairs.iter().find(is_off) {
            refuse!("the blocked square {pair:?} is off a board of {n}; they count from {base}");
        }
        return Ok(to.block_squares(pairs.iter().map(|[row, col]| (row - base, col - base))));
    } else if let Some(pair) = pairs.iter().find(|it| it[1] > 1 || i64::from(it[0]) > 2 * last) {
        refuse!("the excluded diagonal {pair:?} is off a board of {n}");
    }
    let select = |kind| pairs.iter().filter(move |pair| pair[1] == kind).map(|pair| pair[0]);
    let forbidden = to.exclude_diagonals(select(0).map(|index| i64::from(index) - last));
    Ok(forbidden.exclude_anti_diagonals(select(1).map(u64::from)))
}
