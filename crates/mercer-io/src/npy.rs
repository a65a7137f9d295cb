//! NumPy's npy format, versions 1 to 3, for arrays of up to three dimensions.

use crate::content::Bytes;
use crate::limits::MAX_COLUMNS;
use crate::table::{Cells, Texts};
use crate::{Precision, Problem, ReadError, Table};

/// A matrix. An array of one dimension is a single column, and one of three has a row for each
/// place on its first axis.
pub struct Array {
    name: String,
    bytes: Bytes,
    header: Header,
    /// The values by rows, where the file's own bytes cannot serve as that.
    converted: Option<Vec<f64>>,
}

/// Values, one row after another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Floats<'a> {
    Double(&'a [f64]),
    Single(&'a [f32]),
}

struct Header {
    /// Where the values start.
    offset: usize,
    /// NumPy's letter: `f`, `i`, `u`, `b`, or `U` and `S` for text.
    kind: char,
    item_bytes: usize,
    is_big_endian: bool,
    by_columns: bool,
    rows: usize,
    width: usize,
    /// Its size, if there are three.
    last_axis: Option<usize>,
}

impl Array {
    pub(crate) fn read(bytes: Bytes, name: &str) -> Result<Self, ReadError> {
        let header = Header::read(&bytes)
            .map_err(|cause| ReadError::of(name, Problem::Malformed("npy", cause)))?;
        if header.rows == 0 || header.width == 0 {
            return Err(ReadError::of(name, Problem::Empty));
        }
        let mut array = Self { name: name.into(), bytes, header, converted: None };
        if array.floats().is_none() && !array.is_text() {
            let (rows, width) = (array.rows(), array.width());
            let values = (0..rows * width).map(|at| array.number(at / width, at % width));
            array.converted = Some(values.collect());
        }
        Ok(array)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn rows(&self) -> usize {
        self.header.rows
    }

    pub fn width(&self) -> usize {
        self.header.width
    }

    /// The size of the last dimension, if there are three.
    pub fn last_axis(&self) -> Option<usize> {
        self.header.last_axis
    }

    /// `None` for an array of text. Floats in C order are the file's own bytes, not a copy.
    pub fn floats(&self) -> Option<Floats<'_>> {
        let Header { kind, item_bytes, is_big_endian, by_columns, .. } = self.header;
        let is_native = !by_columns && is_big_endian == cfg!(target_endian = "big");
        match (&self.converted, kind, item_bytes) {
            (Some(values), ..) => Some(Floats::Double(values)),
            (_, 'f', 8) if is_native => {
                bytemuck::try_cast_slice(self.data()).ok().map(Floats::Double)
            }
            (_, 'f', 4) if is_native => {
                bytemuck::try_cast_slice(self.data()).ok().map(Floats::Single)
            }
            _ => None,
        }
    }

    /// A copy as a table with no header, in which NaN is a missing value.
    pub fn table(&self) -> Result<Table, ReadError> {
        if self.width() > MAX_COLUMNS {
            return Err(ReadError::of(&self.name, Problem::ManyColumns));
        } else if self.last_axis().is_some() {
            let cause = "it has 3 dimensions, as only series for dtw may".into();
            return Err(ReadError::of(&self.name, Problem::Malformed("a table", cause)));
        }
        let rows = 0..self.rows();
        let texts = |column| {
            let texts: Option<Texts> = rows.clone().map(|row| self.text(row, column)).collect();
            texts.map(Cells::Text).ok_or_else(|| {
                let cause = "its text is not UTF-8; decode it, as with numpy.char.decode".into();
                ReadError::of(&self.name, Problem::Malformed("npy", cause))
            })
        };
        let flags = |column| {
            let word = |row| if self.number(row, column) == 0.0 { "false" } else { "true" };
            Cells::Untyped(rows.clone().map(word).collect())
        };
        let columns = match self.header.kind {
            'U' | 'S' => (0..self.width()).map(texts).collect::<Result<_, _>>()?,
            'b' => (0..self.width()).map(flags).collect(),
            _ => self.columns().into_iter().map(Cells::Numbers).collect(),
        };
        let mut table = Table::new(&self.name, None, columns, Vec::new())?;
        table.precisions = vec![self.precision(); self.width()];
        Ok(table)
    }

    pub fn precision(&self) -> Precision {
        match (self.header.kind, self.header.item_bytes) {
            ('f', 2) => Precision::Half,
            ('f', 4) => Precision::Single,
            _ => Precision::Double,
        }
    }

    /// A band of rows at a time, which stays in the cache while each column takes its part.
    fn columns(&self) -> Vec<Vec<f64>> {
        const BAND: usize = 64;
        let mut columns =
            Vec::from_iter((0..self.width()).map(|_| Vec::with_capacity(self.rows())));
        for first in (0..self.rows()).step_by(BAND) {
            let band = first..self.rows().min(first + BAND);
            for (at, column) in columns.iter_mut().enumerate() {
                column.extend(band.clone().map(|row| self.number(row, at)));
            }
        }
        columns
    }

    fn is_text(&self) -> bool {
        matches!(self.header.kind, 'U' | 'S')
    }

    fn data(&self) -> &[u8] {
        &self.bytes[self.header.offset..]
    }

    fn item(&self, row: usize, column: usize) -> &[u8] {
        let Header { by_columns, rows, width, item_bytes, last_axis, .. } = self.header;
        let at = match last_axis {
            _ if !by_columns => row * width + column,
            Some(last) => (column % last * (width / last) + column / last) * rows + row,
            None => column * rows + row,
        };
        &self.data()[at * item_bytes..][..item_bytes]
    }

    fn bits(&self, bytes: &[u8]) -> u64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        match self.header.is_big_endian {
            true => bytes.iter().fold(0, append),
            false => bytes.iter().rev().fold(0, append),
        }
    }

    fn number(&self, row: usize, column: usize) -> f64 {
        let bits = self.bits(self.item(row, column));
        let unused = 64 - 8 * self.header.item_bytes;
        match self.header.kind {
            'f' if unused == 0 => f64::from_bits(bits),
            'f' if self.header.item_bytes == 2 => half::f16::from_bits(bits as u16).into(),
            'f' => f32::from_bits(bits as u32).into(),
            'i' => ((bits << unused) as i64 >> unused) as f64,
            _ => bits as f64,
        }
    }

    /// `None` unless it is Unicode.
    fn text(&self, row: usize, column: usize) -> Option<String> {
        let item = self.item(row, column);
        let letter = |bytes| char::from_u32(self.bits(bytes) as u32);
        let padded: String = match self.header.kind {
            'U' => item.chunks(4).map(letter).collect::<Option<_>>()?,
            _ => str::from_utf8(item).ok()?.into(),
        };
        Some(padded.trim_end_matches('\0').into())
    }
}

impl Header {
    fn read(bytes: &[u8]) -> Result<Self, String> {
        let damaged = || "its header is cut short or damaged".to_owned();
        let (start, length) = match *bytes.strip_prefix(b"\x93NUMPY").ok_or_else(damaged)? {
            [1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]).into()),
            [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
            _ => return Err(damaged()),
        };
        let fields = bytes[start..].get(..length).and_then(|text| str::from_utf8(text).ok());
        let field = |key: &str| {
            let after = fields.and_then(|fields| fields.split_once(key)).ok_or_else(damaged)?.1;
            Ok::<_, String>(after.trim_start_matches(['\'', '"', ':', ' ']))
        };

        let dtype = field("descr")?.split(['\'', '"']).next().unwrap_or_default();
        let count =
            dtype.get(2..).and_then(|count| count.parse::<u32>().ok()).unwrap_or(0) as usize;
        let (kind, item_bytes) = match (dtype.chars().nth(1), count) {
            (Some(kind @ 'f'), 2 | 4 | 8) | (Some(kind @ ('i' | 'u' | 'b')), 1 | 2 | 4 | 8) => {
                (kind, count)
            }
            (Some('U'), 1..) => ('U', 4 * count),
            (Some('S'), 1..) => ('S', count),
            _ => {
                let dtype = if dtype.starts_with('[') { "structured" } else { dtype };
                return Err(format!("its dtype is {dtype:.20}; save it with `.astype(float)`"));
            }
        };

        let shape = field("shape")?.strip_prefix('(').and_then(|shape| shape.split_once(')'));
        let sizes =
            shape.ok_or_else(damaged)?.0.split(',').map(|size| size.trim_matches([' ', 'L']));
        let sizes: Result<Vec<usize>, _> =
            sizes.filter(|size| !size.is_empty()).map(str::parse).collect();
        let (rows, width, last_axis) = match sizes.map_err(|_| damaged())?[..] {
            [rows] => (rows, 1, None),
            [rows, width] => (rows, width, None),
            [rows, lines, last] => (rows, lines.saturating_mul(last), Some(last)),
            ref sizes => {
                let count = sizes.len();
                return Err(format!(
                    "it has {count} dimensions; reshape it to a row for each example"
                ));
            }
        };
        let (offset, present) = (start + length, bytes.len() - start - length);
        if rows.checked_mul(width).and_then(|items| items.checked_mul(item_bytes)) != Some(present)
        {
            return Err(format!(
                "its header says {rows} × {width} values of {item_bytes} bytes, but {present} bytes \
                 follow; it is cut short or damaged"
            ));
        }
        let is_big_endian = dtype.starts_with('>');
        let by_columns = field("fortran_order")?.starts_with('T');
        Ok(Self { offset, kind, item_bytes, is_big_endian, by_columns, rows, width, last_axis })
    }
}
