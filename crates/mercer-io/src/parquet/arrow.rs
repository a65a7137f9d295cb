//! The Arrow schema in a Parquet file's metadata. Parquet has no type for a duration or a tensor, so
//! only this says what its whole numbers count, or how a list is folded.
//!
//! It is a FlatBuffers message in Base64, laid out as Arrow's `Message.fbs` and `Schema.fbs` say.
//! Arrow's own reader would bring in all of its arrays for the few entries that are needed.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::arrays::Tensor;

/// The places of entries in their tables.
const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_TYPE_TAG: usize = 2;
const FIELD_TYPE: usize = 3;
const FIELD_CHILDREN: usize = 5;
const FIELD_METADATA: usize = 6;
const KEY: usize = 0;
const VALUE: usize = 1;
const DURATION_UNIT: usize = 0;

const DURATION_TAG: u8 = 18;
/// Of each `TimeUnit`, in order.
const TICKS_PER_SECOND: [f64; 4] = [1.0, 1e3, 1e6, 1e9];
const DEFAULT_UNIT: u8 = 1;

const TENSOR_EXTENSION: &[u8] = b"arrow.fixed_shape_tensor";

/// What Parquet's own types do not say of a column.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Annotation {
    /// If it holds durations.
    pub ticks_per_second: Option<f64>,
    pub tensor: Option<Tensor>,
}

/// For each column that holds values, in Parquet's order. `None` if the schema is damaged.
pub fn annotations(encoded: &str) -> Option<Vec<Annotation>> {
    let framed = BASE64_STANDARD.decode(encoded).ok()?;
    // A marker, which early writers lack, and the length come first.
    let bytes = framed.strip_prefix(&[0xff; 4]).unwrap_or(&framed).get(4..)?;
    let schema = Node { bytes, at: 0 }.follow()?.entry(MESSAGE_HEADER)?.follow()?;
    let roots = schema.tables(SCHEMA_FIELDS)?.into_iter().rev();
    let mut pending = Vec::from_iter(roots.map(|field| (field, None)));
    let (mut annotations, mut parts) = (Vec::new(), 0);
    while let Some((field, mut tensor)) = pending.pop() {
        let (children, metadata) = (field.tables(FIELD_CHILDREN)?, field.tables(FIELD_METADATA)?);
        parts += children.len() + metadata.len();
        if value(&metadata, b"ARROW:extension:name") == Some(TENSOR_EXTENSION) {
            let description = value(&metadata, b"ARROW:extension:metadata")?;
            parts += description.len();
            tensor = Some(Tensor::parse(description)?);
        }
        if parts > bytes.len() {
            // Fields that share their parts could stand for billions.
            return None;
        } else if !children.is_empty() {
            pending.extend(children.into_iter().rev().map(|child| (child, tensor)));
        } else if field.entry(FIELD_TYPE_TAG)?.read()? == [DURATION_TAG] {
            let unit = field.entry(FIELD_TYPE)?.follow()?.entry(DURATION_UNIT);
            let [unit] = unit.map_or(Some([DEFAULT_UNIT]), Node::read)?;
            let ticks_per_second = Some(*TICKS_PER_SECOND.get(usize::from(unit))?);
            annotations.push(Annotation { ticks_per_second, tensor });
        } else {
            annotations.push(Annotation { ticks_per_second: None, tensor });
        }
    }
    Some(annotations)
}

fn value<'a>(metadata: &[Node<'a>], key: &[u8]) -> Option<&'a [u8]> {
    metadata.iter().find(|pair| pair.string(KEY) == Some(key))?.string(VALUE)
}

/// A place in the message.
#[derive(Clone, Copy)]
struct Node<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Node<'a> {
    fn read<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    fn moved(self, distance: i64) -> Option<Self> {
        Some(Self { at: self.at.checked_add_signed(distance.try_into().ok()?)?, ..self })
    }

    /// What the offset here points to.
    fn follow(self) -> Option<Self> {
        self.moved(u32::from_le_bytes(self.read()?).into())
    }

    /// An entry of the table here, unless it is absent.
    fn entry(self, place: usize) -> Option<Self> {
        let layout = self.moved(-i64::from(i32::from_le_bytes(self.read()?)))?;
        let size = u16::from_le_bytes(layout.read()?);
        let slot = 4 + 2 * place as i64;
        let offset = u16::from_le_bytes(layout.moved(slot)?.read()?);
        self.moved(offset.into()).filter(|_| slot < size.into() && offset != 0)
    }

    /// The bytes of an entry that is a string.
    fn string(self, place: usize) -> Option<&'a [u8]> {
        let string = self.entry(place)?.follow()?;
        let length = u32::from_le_bytes(string.read()?) as usize;
        self.bytes.get(string.at + 4..)?.get(..length)
    }

    /// The tables that an entry lists.
    fn tables(self, place: usize) -> Option<Vec<Self>> {
        let Some(entry) = self.entry(place) else { return Some(Vec::new()) };
        let list = entry.follow()?;
        let count = u32::from_le_bytes(list.read()?);
        (1..=i64::from(count)).map(|nth| list.moved(4 * nth)?.follow()).collect()
    }
}
