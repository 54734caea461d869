//! Named values: a JSON object, or consecutive assignments in MiniZinc or Essence.
//!
//! A key declares what its value is, whatever that looks like and wherever the key stands.

use super::*;

/// The limit of the assignments that describe one record.
const MAX_ASSIGNMENTS: usize = 1000;

struct Entry {
    name: CompactString,
    role: Role,
    line: u64,
    nodes: Vec<Node>,
}

impl Entry {
    fn get_number(&self) -> Option<u32> {
        let [Node::Cells(cells)] = &self.nodes[..] else { return None };
        (cells.values.len() == 1).then(|| cells.values[0])
    }

    /// The records in the value. If it `is_declared` to hold one, a short one counts too.
    fn parse(self, is_declared: bool, settings: &Settings) -> Drafts {
        let (line, is_lists) = (self.line, self.role == Role::Lists);
        let mut drafts = match <[Node; 1]>::try_from(self.nodes) {
            Ok([Node::Text(text)]) if is_declared => settings.find_nested_drafts(&text, line)?,
            Ok([Node::Arrays(matrix)]) if is_lists => vec![runs::parse_arrays(matrix)],
            Ok(node) => runs::find_records(node.into(), line, false, settings)?,
            Err(nodes) => runs::find_records(nodes, line, false, settings)?,
        };
        let keeps_strays = is_declared && drafts.iter().all(|draft| draft.is_stray);
        drafts.retain_mut(|draft| !take(&mut draft.is_stray) || keeps_strays);
        for draft in drafts.iter_mut().filter(|_| is_lists) {
            if let Ok(Body::List(_, syntax) | Body::Matrix(_, syntax)) = &mut draft.body {
                *syntax = Syntax::Declared;
            }
        }
        Ok(drafts)
    }

    /// The one record of a field that the user has named.
    fn parse_field(self, settings: &Settings) -> Result<Draft> {
        let (line, digits) = (self.line, self.get_number().filter(|it| (1000..EMPTY).contains(it)));
        match (digits, &self.nodes[..]) {
            (Some(digits), _) => settings.parse_answer(&digits.to_string(), line),
            (_, [Node::Text(text)]) => settings.parse_answer(text, line),
            _ => Ok(settings.select_last(self.parse(true, settings)?, line)),
        }
    }

    /// The numbers of a value, and whether they are pairs.
    fn into_numbers(self, settings: &Settings) -> Result<Option<(Vec<u32>, bool)>> {
        let number = self.get_number().map(|number| (vec![number], false));
        Ok(match <[Draft; 1]>::try_from(self.parse(true, settings)?).map(|[draft]| draft.body) {
            Ok(Ok(Body::List(cells, _))) => Some((cells.values, false)),
            Ok(Ok(Body::Pairs(values, Syntax::Explicit | Syntax::Bare))) => Some((values, true)),
            Ok(Ok(Body::Matrix(Matrix { cells, width: 2, .. }, _))) => Some((cells.values, true)),
            _ => number,
        })
    }

    /// An array, or the values of a map from row numbers, as pandas writes a column.
    fn into_column(self, settings: &Settings) -> Result<Option<Vec<u32>>> {
        let is_map = matches!(self.nodes[..], [Node::Group(_)]);
        Ok(self.into_numbers(settings)?.map(|(mut values, has_pairs)| {
            let step = 1 + usize::from(is_map && has_pairs);
            values.as_chunks_mut::<2>().0.sort_by_key(|pair| pair[0] * (step as u32 - 1));
            values.into_iter().skip(step - 1).step_by(step).collect()
        }))
    }
}

pub struct Object {
    entries: Vec<Entry>,
    line: u64,
    /// Assignments count from 1 in MiniZinc and from 0 in Essence. JSON has no convention.
    conventional_base: Option<u32>,
}

impl Object {
    /// Splits `nodes` at their keys. Any nodes before the first key are dropped.
    pub fn new(nodes: Vec<Node>, line: u64, conventional_base: Option<u32>) -> Self {
        let mut entries: Vec<Entry> = Vec::new();
        for node in nodes {
            match node {
                Node::Key(name, _) if !name.is_empty() => {
                    entries.push(Entry { role: get_role(&name), name, line, nodes: Vec::new() })
                }
                node => entries.last_mut().map_or((), |entry| entry.nodes.push(node)),
            }
        }
        Self { entries, line, conventional_base }
    }

    /// The record in a row of a table. A blank cell declares no size, base or constraint.
    pub fn parse_row(cells: Vec<(&str, &[u8])>, line: u64, settings: &Settings) -> Result<Draft> {
        let entries = cells.into_iter().filter_map(|(name, cell)| {
            let (role, nodes) = (get_role(name), vec![Node::Text(cell.to_str_lossy().into())]);
            let entry = Entry { name: name.into(), role, line, nodes };
            (role > Role::Diagonals || !cell.is_empty()).then_some(entry)
        });
        let object = Self { entries: entries.collect(), line, conventional_base: None };
        Ok(object.into_drafts(&mut Scope::default(), settings)?.remove(0))
    }

    /// Takes a line such as `n = 8` or `letting init be [...]`.
    pub fn take_assignments(nodes: &mut Vec<Node>, line: u64) -> Option<Self> {
        let (keyword, name) = match &nodes[..] {
            [Node::Key(name, true), ..] => ("", name),
            [Node::Key(name, _), _] if get_role(name) == Role::Size => ("", name),
            [Node::Word(word), Node::Key(name, true), ..] => (word.as_str(), name),
            _ => return None,
        };
        let is_axis = nodes.len() > 2 && get_role(name) == Role::Row;
        let is_name = !name.is_empty() && get_key_index(name).is_none() && !is_axis;
        let is_statement = ["", "letting", "int"].contains(&keyword) && !has_sentence(nodes);
        let base = Some((keyword != "letting").into());
        (is_statement && is_name).then(|| Self::new(take(nodes), line, base))
    }

    /// Takes the assignments of `next`, unless a repeated name starts another record.
    pub fn try_merge(&mut self, next: &mut Self) -> bool {
        let is_full = self.entries.len() >= MAX_ASSIGNMENTS;
        let is_new = !is_full && self.entries.iter().all(|it| it.name != next.entries[0].name);
        if is_new {
            self.conventional_base = self.conventional_base.min(next.conventional_base);
            self.entries.append(&mut next.entries);
        }
        is_new
    }

    fn take_entry(&mut self, is_match: impl Fn(&Entry) -> bool) -> Option<Entry> {
        self.entries.iter().position(is_match).map(|index| self.entries.remove(index))
    }

    fn refuse(&self, cause: String) -> Drafts {
        Ok(vec![Draft::new(self.line, Err(cause))])
    }

    /// The size and base also go to `outer`, for the records below. Constraints do not.
    pub fn into_drafts(mut self, outer: &mut Scope, settings: &Settings) -> Drafts {
        let mut scope = Scope { conventional_base: self.conventional_base, ..Scope::default() };
        let inner = &Settings { fields: Default::default(), ..*settings };
        for entry in Vec::from_iter(self.entries.extract_if(.., |it| it.role <= Role::Diagonals)) {
            let (role, name) = (entry.role, quote(&entry.name));
            let (values, has_pairs) = entry.into_numbers(inner)?.unwrap_or_default();
            match (role, &values[..]) {
                (_, [EMPTY]) => {}
                (Role::Size, &[size @ (1..)]) if *scope.size.get_or_insert(size) == size => {}
                (Role::Base, &[base @ ..=1]) if *scope.base.get_or_insert(base) == base => {}
                (Role::Size, _) => return self.refuse(format!("{name} must be one size above 0")),
                (Role::Base, _) => return self.refuse(format!("{name} must be 0 or 1")),
                _ if has_pairs => scope.constraints.push((role, values.into())),
                _ => return self.refuse(format!("{name} must be a list of pairs")),
            }
        }
        (outer.size, outer.base) = (scope.size.or(outer.size), scope.base.or(outer.base));
        let [board, puzzle] = [settings.fields.board, settings.fields.puzzle].map(|name| {
            name.and_then(|name| self.take_entry(|entry| entry.name.eq_ignore_ascii_case(name)))
        });
        let mut drafts = match (board, settings.fields.board) {
            (Some(entry), _) => vec![entry.parse_field(inner)?],
            (_, Some(name)) => self.find_nested_fields(name, settings)?,
            _ => self.find_boards(!scope.constraints.is_empty(), inner)?,
        };
        if let (Some(entry), Some(draft)) = (puzzle, drafts.last_mut()) {
            let puzzle = entry.parse_field(&inner.for_puzzle())?;
            draft.puzzle.insert(Box::new(puzzle)).scope.inherit(&scope);
        }
        drafts.iter_mut().for_each(|draft| draft.scope.inherit(&scope));
        Ok(drafts)
    }

    /// The records of the objects inside this one that have the key `name`.
    fn find_nested_fields(&mut self, name: &str, settings: &Settings) -> Drafts {
        let nodes = self.entries.drain(..).flat_map(|entry| entry.nodes);
        match Vec::from_iter(nodes.filter(|node| has_key(node, name))) {
            nodes if nodes.is_empty() => self.refuse(format!("there is no key {}", quote(name))),
            nodes => runs::find_records(nodes, self.line, false, settings),
        }
    }

    fn find_boards(&mut self, has_constraints: bool, settings: &Settings) -> Drafts {
        let is_col = |entry: &Entry| get_role(entry.name.trim_end_matches('s')) == Role::Col;
        let (mut drafts, mut unknown) = (Vec::new(), Vec::new());
        if self.entries.iter().any(is_col)
            && let Some(rows) = self.take_entry(|entry| entry.role == Role::Row)
            && let Some(cols) = self.take_entry(is_col)
        {
            let axes = rows.into_column(settings)?.zip(cols.into_column(settings)?);
            let Some((rows, cols)) = axes.filter(|(rows, cols)| rows.len() == cols.len()) else {
                return self.refuse("the rows and the columns must be equally many numbers".into());
            };
            let (is_stray, pairs) = (rows.len() == 1, rows.into_iter().zip(cols));
            let body = Body::Pairs(pairs.flat_map(<[u32; 2]>::from).collect(), Syntax::Explicit);
            drafts.push(Draft::new(self.line, Ok(body)).stray_if(is_stray));
        }
        for entry in self.entries.drain(..) {
            let (name, is_text) = (entry.name.clone(), matches!(entry.nodes[..], [Node::Text(_)]));
            let is_array = matches!(entry.nodes[..], [Node::Arrays(Matrix { width: 1.., .. })]);
            let is_board = matches!(entry.role, Role::Board | Role::Lists);
            match entry.parse(is_board, settings)? {
                found if is_board => drafts.extend(found),
                found if is_array || !found.is_empty() => unknown.push((name, is_text, found)),
                _ => {}
            }
        }
        let (is_declared, is_partial) = (!drafts.is_empty(), settings.reader.options.partial);
        let is_puzzle = has_constraints || self.conventional_base == Some(0);
        let has_gap = |it: &Body| matches!(it, Body::List(it, _) if it.values.contains(&EMPTY));
        let has_gap = drafts.iter().flat_map(|draft| &draft.body).any(has_gap);
        let is_strict = is_puzzle || is_partial && is_declared || has_gap;
        for (name, is_text, found) in unknown {
            let name = quote(&name);
            if !is_text && (is_strict || is_partial && found.iter().any(Draft::has_pairs)) {
                let advice = "name it queens or blocked, or remove it";
                return self.refuse(format!("the array {name} may be a constraint; {advice}"));
            } else if !is_declared {
                drafts.extend(found);
            } else if !is_text {
                drafts[0].scope.warning = Some(format!("the array {name} was skipped"));
            }
        }
        let needs_record = drafts.is_empty() && (is_puzzle || self.conventional_base.is_none());
        let body = is_puzzle.then(|| Body::Pairs(Vec::new(), Syntax::Explicit));
        let body = body.ok_or("the object holds no board".into());
        drafts.extend(needs_record.then(|| Draft::new(self.line, body)));
        Ok(drafts)
    }
}

/// The size in two nodes of a heading, as in "Solution for N = 8:".
pub fn find_size(nodes: &[Node]) -> Option<u32> {
    match nodes {
        [Node::Key(name, _), _] if get_role(name) != Role::Size => None,
        [Node::Key(..), Node::Cells(size)] => Some(size.values[0]),
        [Node::Key(..), Node::Key(size, _)] => size.parse().ok(),
        _ => None,
    }
}

fn has_key(node: &Node, name: &str) -> bool {
    match node {
        Node::Key(key, _) => key.eq_ignore_ascii_case(name),
        Node::Group(group) => group.nodes.iter().any(|node| has_key(node, name)),
        _ => false,
    }
}
