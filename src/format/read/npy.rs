//! NumPy arrays of any integer, Boolean or floating type.

use bytemuck::{Pod, pod_read_unaligned};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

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
    let input = &mut io::BufReader::with_capacity(1 << 16, input);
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
    let DType::Plain(item) = header.dtype() else { refuse!("the array holds records") };
    let Some(convert) = get_converter(&item) else {
        refuse!("the array holds {}, not whole numbers", quote(&item.to_string()))
    };
    let is_swapped = (item.endianness() == Endianness::Big) != cfg!(target_endian = "big");
    let size = item.size_field() as usize;
    let (len, mut chunk) = (height.unwrap_or(1) * width, Vec::new());
    let (base, width) = (text.contains(BASE_COMMENT).then_some(1), width as usize);
    for _ in (0..record_count).take_while(|_| len > 0) {
        let (mut values, mut fault) = (Vec::new(), None);
        while let remaining @ 1.. = len - values.len() as u64 {
            let end = values.len() + remaining.min(CHUNK_LEN) as usize;
            chunk.resize((end - values.len()) * size, 0);
            input.read_exact(&mut chunk).or_else(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => refuse!("the file ends before its last number"),
                _ => Err(error.into()),
            })?;
            chunk.chunks_mut(size).take_while(|_| is_swapped).for_each(<[u8]>::reverse);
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
    } else if String::from_iter(words.filter(|it| it.starts_with(char::is_numeric))).len() > 17 {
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

fn get_converter(item: &TypeStr) -> Option<Converter> {
    use {convert_floats as float, convert_integers as int};
    let by_size: [Converter; 4] = match item.type_char() {
        TypeChar::Uint | TypeChar::Bool => [int::<u8>, int::<u16>, int::<u32>, int::<u64>],
        TypeChar::Int => [int::<i8>, int::<i16>, int::<i32>, int::<i64>],
        // NumPy has no float of one byte.
        TypeChar::Float => [float::<i8>, float::<half::f16>, float::<f32>, float::<f64>],
        _ => return None,
    };
    by_size.get(item.size_field().ilog2() as usize).copied()
}

fn convert_integers<T: Pod + Into<i128>>(bytes: &[u8], cols: &mut Vec<u32>) -> Result<(), String> {
    let items = bytes.chunks_exact(size_of::<T>()).map(|item| pod_read_unaligned::<T>(item).into());
    // Testing all at once vectorizes, and -1 converts to EMPTY by itself.
    if !items.clone().fold(true, |all, item: i128| all & (-1..EMPTY.into()).contains(&item)) {
        items.clone().try_for_each(|item| convert_number(item as f64).map(drop))?;
    }
    cols.extend(items.map(|item| item as u32));
    Ok(())
}

fn convert_floats<T: Pod + Into<f64>>(bytes: &[u8], cols: &mut Vec<u32>) -> Result<(), String> {
    let mut items = bytes.chunks_exact(size_of::<T>()).map(pod_read_unaligned::<T>);
    items.try_for_each(|item| convert_number(item.into()).map(|col| cols.push(col)))
}
