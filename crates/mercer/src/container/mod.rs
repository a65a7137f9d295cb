//! The file of a model or a feature map: a signature, a version, a safetensors payload and a
//! checksum. `docs/formats.md` specifies it.

mod examples;

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::Path;

use mercer_io::{OutputFile, WriteError};
use mercer_kernels::vectors::{Storage, Vectors};
use safetensors::{Dtype, SafeTensors, View};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};
pub use examples::StoredColumn;

const SIGNATURE: &[u8; 8] = b"\x89MERCER\n";
const VERSION: u32 = 2;
const HEADER_KEY: &str = "mercer";

/// Replaces the file whole, or not at all.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let failed = |error: WriteError| Error::Io { path: error.path, cause: error.cause };
    let mut file = OutputFile::create(path).map_err(failed)?;
    file.write_all(bytes).map_err(|cause| Error::Io { path: path.into(), cause })?;
    file.commit().map_err(failed)
}

pub fn load<T>(path: &Path, from_bytes: fn(&[u8]) -> Result<T>) -> Result<T> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|mut file| {
        // Whatever else the file is, it may be huge or endless.
        (&file).take(SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
        if bytes == SIGNATURE { file.read_to_end(&mut bytes) } else { Ok(0) }
    });
    read.map_err(|cause| Error::Io { path: path.into(), cause })?;
    from_bytes(&bytes).map_err(|error| Error::Model(format!("{}: {error}", path.display())))
}

pub fn to_bytes(header: &impl Serialize, arrays: Vec<(String, Array)>) -> Vec<u8> {
    let header = serde_json::to_string(header).expect("a header has only text keys");
    let metadata = HashMap::from([(HEADER_KEY.to_owned(), header)]);
    let payload =
        safetensors::serialize(arrays, Some(metadata)).expect("each array matches its shape");

    let mut bytes = [&SIGNATURE[..], &VERSION.to_le_bytes(), &payload].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// A file that is whole, and of a version that this release reads.
pub struct Contents<'b> {
    header: String,
    pub arrays: Arrays<'b>,
}

impl<'b> Contents<'b> {
    /// Messages call the file by the noun `expected`.
    pub fn open(bytes: &'b [u8], expected: &str) -> Result<Self> {
        let damaged = || {
            Error::Model(format!(
                "the {expected} is truncated or altered: its checksum does not match"
            ))
        };
        let Some(rest) = bytes.strip_prefix(SIGNATURE) else {
            let cut_short = !bytes.is_empty() && SIGNATURE.starts_with(bytes);
            return Err(if cut_short {
                damaged()
            } else {
                Error::Model(format!("this is not a Mercer {expected}"))
            });
        };
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let (payload, checksum) = rest.split_last_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(&bytes[..bytes.len() - 4]) != u32::from_le_bytes(*checksum) {
            return Err(damaged());
        }
        let version = u32::from_le_bytes(*version);
        if !(1..=VERSION).contains(&version) {
            return Err(Error::Model(format!(
                "the {expected} has format version {version}, and this release reads up to version {VERSION}; upgrade Mercer"
            )));
        }
        let (_, metadata) = SafeTensors::read_metadata(payload).map_err(unreadable)?;
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let header = header.ok_or_else(|| unreadable("it has no header"))?.clone();
        Ok(Self { header, arrays: Arrays(SafeTensors::deserialize(payload).map_err(unreadable)?) })
    }

    pub fn header<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.header).map_err(unreadable)
    }

    pub fn is_map(&self) -> Result<bool> {
        #[derive(Deserialize)]
        struct Kind {
            map: Option<IgnoredAny>,
        }
        self.header().map(|kind: Kind| kind.map.is_some())
    }
}

pub fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Model(format!(
        "this release cannot read the model, which may be from a newer one: {cause}"
    ))
}

/// A number as the file holds it.
pub trait Element: Copy {
    const DTYPE: Dtype;
    fn encode(values: &[Self]) -> Vec<u8>;
    fn decode(bytes: &[u8]) -> Vec<Self>;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),*) => {$(
        impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;

            fn encode(values: &[Self]) -> Vec<u8> {
                values.iter().flat_map(|value| value.to_le_bytes()).collect()
            }

            fn decode(bytes: &[u8]) -> Vec<Self> {
                bytes.as_chunks().0.iter().map(|&bytes| Self::from_le_bytes(bytes)).collect()
            }
        }
    )*};
}

elements!(u8 => U8, u32 => U32, u64 => U64, f32 => F32, f64 => F64);

pub struct Array {
    dtype: Dtype,
    shape: [usize; 1],
    bytes: Vec<u8>,
}

impl Array {
    pub fn named<T: Element>(name: &str, values: &[T]) -> (String, Self) {
        (name.into(), Self { dtype: T::DTYPE, shape: [values.len()], bytes: T::encode(values) })
    }

    pub fn of_starts(name: &str, starts: &[usize]) -> (String, Self) {
        Self::named(name, &starts.iter().map(|&start| start as u64).collect::<Vec<_>>())
    }

    pub fn of_vectors(name: &str, vectors: &Vectors<'_>) -> Vec<(String, Self)> {
        let values = format!("{name}.values");
        match vectors.storage() {
            Storage::Dense(dense) => vec![Self::named(&values, dense)],
            Storage::DenseSingle(dense) => vec![Self::named(&values, dense)],
            Storage::Sparse { starts, columns, values: sparse } => vec![
                Self::of_starts(&format!("{name}.starts"), starts),
                Self::named(&format!("{name}.columns"), columns),
                Self::named(&values, sparse),
            ],
        }
    }
}

impl View for Array {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        Cow::Borrowed(&self.bytes)
    }

    fn data_len(&self) -> usize {
        self.bytes.len()
    }
}

pub struct Arrays<'p>(SafeTensors<'p>);

impl Arrays<'_> {
    pub fn read<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        let array = self.0.tensor(name).map_err(unreadable)?;
        if array.dtype() != T::DTYPE {
            return Err(unreadable(format!("the array {name} has the type {:?}", array.dtype())));
        }
        Ok(T::decode(array.data()))
    }

    pub fn starts(&self, name: &str) -> Result<Vec<usize>> {
        self.read::<u64>(name)?
            .into_iter()
            .map(|start| usize::try_from(start).map_err(unreadable))
            .collect()
    }

    pub fn vectors(&self, name: &str, width: usize) -> Result<Option<Vectors<'static>>> {
        let [starts, columns, values] =
            ["starts", "columns", "values"].map(|part| format!("{name}.{part}"));
        let storage = match self.0.tensor(&values).map(|array| array.dtype()) {
            Err(_) => return Ok(None),
            Ok(_) if self.0.tensor(&starts).is_ok() => Storage::Sparse {
                starts: self.starts(&starts)?.into(),
                columns: self.read::<u32>(&columns)?.into(),
                values: self.read::<f64>(&values)?.into(),
            },
            Ok(Dtype::F32) => Storage::DenseSingle(self.read::<f32>(&values)?.into()),
            Ok(_) => Storage::Dense(self.read::<f64>(&values)?.into()),
        };
        Vectors::new(storage, width).map(Some).map_err(unreadable)
    }
}
