//! NumPy arrays of any integer, Boolean or floating type.

use std::io::{BufReader, ErrorKind};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::*;

/// NumPy's own limit.
const MAX_HEADER_BYTES: u64 = 10_000;

const CHUNK_LEN: u64 = 32 << 10;

pub fn read_prefix(input: &mut dyn Read, max_bytes: u64) -> Result<Vec<u8>> {
    let mut prefix = Vec::new();
    Ok(input.take(max_bytes).read_to_end(&mut prefix).map(|_| prefix)?)
}

/// Reads each array of a file, to which `numpy.save` can append.
pub fn read_arrays(input: &mut dyn Read, visit: Visit) -> Result<()> {
    let input = &mut BufReader::with_capacity(1 << 16, input);
    loop {
        match &read_prefix(input, NPY_MAGIC.len() as u64)?[..] {
            [] => return Ok(()),
            NPY_MAGIC => read_array(input, visit)?,
            _ => refuse!("the array is followed by data that is no array"),
        }
    }
}

fn read_array(input: &mut impl Read, visit: Visit) -> Result<()> {
    let (header, text) = read_header(input)?;
    let (is_own, is_by_row) = (text.contains(NPY_SHAPE_END), header.order() == Order::C);
    // A record has `height` rows of `width` items. Without a height it is a list.
    let (record_count, height, width) = match *header.shape() {
        [width] => (1, None, width),
        [count, n] if is_by_row && (is_own || n > 2 && n != count) => (count, None, n),
        [height, width] => (1, Some(height), width),
        [count, height, width] if is_by_row => (count, Some(height), width),
        ref shape => refuse!("an array of shape {shape:?} and this order holds no boards"),
    };
    let dtype = header.dtype();
    let Some((convert, size, is_big_endian)) = get_converter(&dtype) else {
        refuse!("the array holds {}, not whole numbers", quote(dtype.descr().trim_matches('\'')))
    };
    let (len, mut chunk) = (height.unwrap_or(1) * width, Vec::new());
    let (base, width) = (text.contains(BASE_COMMENT).then_some(1), width as usize);
    for _ in (0..record_count).take_while(|_| len > 0) {
        let (mut values, mut fault) = (Vec::new(), None);
        while let remaining @ 1.. = len - values.len() as u64 {
            let end = values.len() + remaining.min(CHUNK_LEN) as usize;
            chunk.resize((end - values.len()) * size, 0);
            input.read_exact(&mut chunk).or_else(|error| match error.kind() {
                ErrorKind::UnexpectedEof => refuse!("the file ends before its last number"),
                _ => Err(error.into()),
            })?;
            chunk.chunks_mut(size).take_while(|_| is_big_endian).for_each(<[u8]>::reverse);
            // The header is trusted once the file has supplied a sixteenth of the values.
            if end as u64 >= len / 16 && (values.capacity() as u64) < len {
                memory::reserve_huge_pages(&mut values, remaining as usize)?;
            }
            memory::grow(&mut values, chunk.len() / size)?;
            fault = fault.or(convert(&chunk, &mut values).err());
            values.resize(end, 0);
        }
        if let (Some(height), false) = (height, is_by_row) {
            let get_by_row = |index| values[index % width * height as usize + index / width];
            values = (0..values.len()).map(get_by_row).collect();
        }
        let has_null = height.is_none() || values.contains(&EMPTY);
        let cells = Cells { values, marks: if has_null { Marks::NULL } else { Marks::empty() } };
        let body = match height {
            None => Body::List(cells, if is_own { Syntax::Declared } else { Syntax::Explicit }),
            _ => Body::Matrix(Matrix { cells, width, lines: Vec::new() }, Syntax::Explicit),
        };
        let mut draft = Draft::new(None, fault.map_or(Ok(body), Err));
        draft.scope.base = base;
        visit(draft)?;
    }
    Ok(())
}

/// The parser trusts its input, so the header's length, nesting and shape are bounded here.
fn read_header(input: &mut dyn Read) -> Result<(NpyHeader, String)> {
    let version = read_prefix(input, 2)?;
    let length = read_prefix(input, if version.first() == Some(&1) { 2 } else { 4 })?;
    let text_len = length.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let text = read_prefix(input, text_len.min(MAX_HEADER_BYTES))?;
    let text = String::from_utf8_lossy(&text).replace('\u{fffd}', "?");
    let words = text.split(|symbol: char| !symbol.is_ascii_alphanumeric() && symbol != '_');
    if text_len > MAX_HEADER_BYTES {
        refuse!("the .npy header is too long");
    } else if text.matches(['(', '[', '{']).count() > 2 {
        refuse!("the array holds records, not whole numbers");
    } else if String::from_iter(words.filter(|word| word.starts_with(char::is_numeric))).len() > 17
    {
        refuse!("the header promises an array far larger than any board");
    }
    // Python 2 writes the shape as `(8L,)`.
    let literal = text.replace(BASE_COMMENT, "        ").replace("L,", " ,").replace("L)", " )");
    match NpyHeader::from_reader(&[NPY_MAGIC, &version, &length, literal.as_bytes()].concat()[..]) {
        Ok(header) => Ok((header, text)),
        Err(error) => refuse!("the .npy header is damaged: {}", quote(&error.to_string())),
    }
}

type Converter = fn(&[u8], &mut Vec<u32>) -> Result<(), String>;

/// A converter of little-endian items, their size, and whether the file has them big-endian.
fn get_converter(dtype: &DType) -> Option<(Converter, usize, bool)> {
    macro_rules! convert {
        ($type:ty) => {
            |bytes, values| {
                let items = || bytes.as_chunks().0.iter().map(|&item| <$type>::from_le_bytes(item));
                // Testing all at once vectorizes, and -1 converts to EMPTY by itself.
                let is_column = |item| (-1..i128::from(EMPTY)).contains(&i128::from(item));
                if !items().fold(true, |all, item| all & is_column(item)) {
                    items().try_for_each(|item| convert_number(item as f64).map(drop))?;
                }
                values.extend(items().map(|item| item as u32));
                Ok(())
            }
        };
        (float $type:ty) => {
            |bytes, values| {
                let items = bytes.as_chunks().0.iter().map(|&item| <$type>::from_le_bytes(item));
                items.map(f64::from).try_for_each(|x| convert_number(x).map(|x| values.push(x)))
            }
        };
    }
    let DType::Plain(item) = dtype else { return None };
    let convert: Converter = match (item.type_char(), item.size_field()) {
        (TypeChar::Uint | TypeChar::Bool, 1) => convert!(u8),
        (TypeChar::Uint, 2) => convert!(u16),
        (TypeChar::Uint, 4) => convert!(u32),
        (TypeChar::Uint, 8) => convert!(u64),
        (TypeChar::Int, 1) => convert!(i8),
        (TypeChar::Int, 2) => convert!(i16),
        (TypeChar::Int, 4) => convert!(i32),
        (TypeChar::Int, 8) => convert!(i64),
        (TypeChar::Float, 2) => convert!(float half::f16),
        (TypeChar::Float, 4) => convert!(float f32),
        (TypeChar::Float, 8) => convert!(float f64),
        _ => return None,
    };
    Some((convert, item.size_field() as usize, item.endianness() == Endianness::Big))
}
