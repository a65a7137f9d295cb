//! The file of a model or a feature map: a signature, a version, a safetensors payload and a
//! checksum. `docs/formats.md` specifies it.

mod examples;
mod payload;

use std::io::{Read, Write};
use std::path::Path;

use mercer_io::{OutputFile, WriteError};
use mercer_kernels::vectors::{Storage, Vectors};
use safetensors::Dtype;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};
pub use examples::StoredColumn;
use payload::Payload;

const SIGNATURE: &[u8; 8] = b"\x89MERCER\n";
const VERSION: u32 = 2;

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
    let mut bytes = [&SIGNATURE[..], &VERSION.to_le_bytes()].concat();
    payload::write(header, arrays, &mut bytes);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// A file that is whole, and of a version that this release reads.
pub struct Contents<'b> {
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
        Ok(Self { arrays: Arrays(Payload::read(payload)?) })
    }

    pub fn header<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.arrays.0.header()?).map_err(unreadable)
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
    len: usize,
    bytes: Vec<u8>,
}

impl Array {
    pub fn named<T: Element>(name: &str, values: &[T]) -> (String, Self) {
        (name.into(), Self { dtype: T::DTYPE, len: values.len(), bytes: T::encode(values) })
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

pub struct Arrays<'p>(Payload<'p>);

impl Arrays<'_> {
    pub fn read<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        match self.0.array(name) {
            Some((dtype, bytes)) if dtype == T::DTYPE => Ok(T::decode(bytes)),
            Some((dtype, _)) => Err(unreadable(format!("the array {name} has the type {dtype:?}"))),
            None => Err(unreadable(format!("it has no array {name}"))),
        }
    }

    /// None of its numbers, if there is no such array.
    pub fn read_if_present<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        if self.0.array(name).is_some() { self.read(name) } else { Ok(Vec::new()) }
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
        let storage = match self.0.array(&values) {
            None => return Ok(None),
            Some(_) if self.0.array(&starts).is_some() => Storage::Sparse {
                starts: self.starts(&starts)?.into(),
                columns: self.read::<u32>(&columns)?.into(),
                values: self.read::<f64>(&values)?.into(),
            },
            Some((Dtype::F32, _)) => Storage::DenseSingle(self.read::<f32>(&values)?.into()),
            Some(_) => Storage::Dense(self.read::<f64>(&values)?.into()),
        };
        Vectors::new(storage, width).map(Some).map_err(unreadable)
    }
}
