//! A record as its parser found it, before [`resolve`](super::resolve) interprets its numbers.

use super::*;

/// A run with fewer numbers, pairs or squares is a stray, and no record.
pub const MIN_RUN_LEN: usize = 3;
pub const EMPTY: u32 = Board::EMPTY;

bitflags::bitflags! {
    /// How the cells of a run were written.
    #[derive(Clone, Copy, Default)]
    pub struct Marks: u8 {
        /// An empty row is -1, `null` or `None`, whose languages count from 0.
        const NULL = 1;
        /// An empty row is `.`, `NaN` or `""`.
        const DOT = 2;
        const BOOLEAN = 4;
        /// A cell between two others is blank.
        const INNER_GAP = 8;
        /// There is a blank cell or line that may be only layout.
        const GAP = 16;
    }
}

/// Numbers as written, with `EMPTY` for an empty row.
#[derive(Clone, Default)]
pub struct Cells {
    pub values: Vec<u32>,
    pub marks: Marks,
}

impl Cells {
    pub fn new(values: Vec<u32>) -> Self {
        Self { values, marks: Marks::empty() }
    }

    /// Moves the cells of `other` here, and leaves it its capacity.
    pub fn append(&mut self, other: &mut Self) -> Result<()> {
        memory::grow(&mut self.values, other.values.len())?;
        self.values.append(&mut other.values);
        self.marks |= take(&mut other.marks);
        Ok(())
    }
}

/// The number of columns that `values` need: their maximum, and one more if they have a 0.
pub fn get_extent(values: &[u32]) -> usize {
    // EMPTY wraps to zero.
    let end = values.iter().fold(0, |end, value| value.wrapping_add(1).max(end));
    (end as usize + usize::from(values.contains(&0))).saturating_sub(1)
}

/// Whether values run 0, 1, 2, ... or 1, 2, 3, ...
pub fn is_index(values: &[u32]) -> bool {
    (0..=1).any(|base| values.iter().zip(base..).all(|(&value, index)| value == index))
}

/// Whether `values` are `len` such numbers in any order.
pub fn is_numbering(values: impl Iterator<Item = u32>, len: usize) -> bool {
    let mut values = Vec::from_iter(values.take(len + 1));
    values.sort_unstable();
    values.len() == len && is_index(&values)
}

/// How a list or pairs were written.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Syntax {
    /// Numbers on a line.
    #[default]
    Bare,
    /// One number on each line.
    Column,
    /// Brackets or words make the list or each pair.
    Explicit,
    /// A key, a heading or the file says that this is a list.
    Declared,
    /// `q[0] = 1`, whose rows may have another base than its columns.
    Indexed,
    /// `b4`, whose rows count upward from 1.
    Algebraic,
}

/// Flat arrays of one width.
pub struct Matrix {
    pub cells: Cells,
    pub width: usize,
    /// The line of each array. Of pairs, only the first has one.
    pub lines: Vec<u64>,
}

/// Rows and columns, from 0.
pub type Squares = Vec<(u32, u32)>;
/// Blocked squares or excluded diagonals, as pairs.
pub type Constraint = (Role, std::rc::Rc<[u32]>);
pub type Drafts = Result<Vec<Draft>>;

pub enum Body {
    /// A column for each row.
    List(Cells, Syntax),
    /// A row and a column for each queen.
    Pairs(Vec<u32>, Syntax),
    /// The size, the queens and the blocked squares, in a notation that has no base.
    Diagram(Notation, u32, Squares, Squares),
    /// Pairs, a grid or several lists. If it is `Declared`, lists.
    Matrix(Matrix, Syntax),
}

/// What a file declares about a record.
#[derive(Clone, Default)]
pub struct Scope {
    pub size: Option<u32>,
    /// A number near the record that may be its size.
    pub size_hint: Option<u32>,
    pub base: Option<u32>,
    /// The base of the file's language, which applies if the numbers show none.
    pub conventional_base: Option<u32>,
    pub constraints: Vec<Constraint>,
    pub warning: Option<String>,
}

impl Scope {
    /// Adds what `outer` declares and this scope does not.
    pub fn inherit(&mut self, outer: &Self) {
        self.size = self.size.or(outer.size);
        self.size_hint = self.size_hint.or(outer.size_hint);
        self.base = self.base.or(outer.base);
        self.conventional_base = self.conventional_base.or(outer.conventional_base);
        self.constraints.extend_from_slice(&outer.constraints);
        self.warning = self.warning.take().or_else(|| outer.warning.clone());
    }
}

/// Takes the pairs of a draft that is alone and a stray, if they are at most `max_len` numbers.
pub fn take_stray_pairs(drafts: &mut [Draft], max_len: usize) -> Option<(Vec<u32>, Syntax)> {
    let [Draft { body: Ok(Body::Pairs(pairs, syntax)), is_stray: true, .. }] = drafts else {
        return None;
    };
    (1..=max_len).contains(&pairs.len()).then(|| (take(pairs), *syntax))
}

pub struct Draft {
    pub line: Option<u64>,
    /// An error makes the record malformed.
    pub body: Result<Body>,
    pub scope: Scope,
    /// Too short to be a record, unless a key declares it or the file has no other.
    pub is_stray: bool,
    /// The puzzle in another field of the same object or row.
    pub puzzle: Option<Box<Draft>>,
}

impl Draft {
    /// An error is the cause that makes the record malformed.
    pub fn new(line: impl Into<Option<u64>> + Copy, body: Result<Body, String>) -> Self {
        let (line, body) = (line.into(), body.map_err(|cause| unreadable(line, cause)));
        Self { line, body, scope: Scope::default(), is_stray: false, puzzle: None }
    }

    pub fn malformed(line: u64, cause: impl Into<String>) -> Self {
        Self::new(line, Err(cause.into()))
    }

    pub fn has_pairs(&self) -> bool {
        matches!(&self.body, Ok(Body::Pairs(values, _)) if !values.is_empty())
            || matches!(self.body, Ok(Body::Matrix(Matrix { width: 2, .. }, _)))
    }

    pub fn stray_if(self, is_stray: bool) -> Self {
        Self { is_stray, ..self }
    }
}
