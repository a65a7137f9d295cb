//! The model file: a signature, a version, a safetensors payload and a checksum.
//! `docs/formats.md` specifies it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{Read, Write};
use std::path::Path;

use mercer_io::{OutputFile, WriteError};
use mercer_kernels::vectors::{Storage, Vectors};
use safetensors::{Dtype, SafeTensors, View};
use serde::{Deserialize, Serialize};

use super::{Coefficients, Description, Model, Parts, Sigmoid};
use crate::{Error, Result};

const SIGNATURE: &[u8; 8] = b"\x89MERCER\n";
const VERSION: u32 = 1;
const HEADER_KEY: &str = "mercer";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    model: Description,
    annotations: BTreeMap<String, String>,
}

impl Model {
    /// Writes the model to a file, which is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let failed = |error: WriteError| Error::Io { path: error.path, cause: error.cause };
        let mut file = OutputFile::create(path).map_err(failed)?;
        file.write_all(&self.to_bytes()).map_err(|cause| Error::Io { path: path.into(), cause })?;
        file.commit().map_err(failed)
    }

    /// Reads a model that this or an earlier release saved.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|mut file| {
            // Whatever else the file is, it may be huge or endless.
            (&file).take(SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
            if bytes == SIGNATURE { file.read_to_end(&mut bytes) } else { Ok(0) }
        });
        read.map_err(|cause| Error::Io { path: path.into(), cause })?;
        Self::from_bytes(&bytes)
            .map_err(|error| Error::Model(format!("{}: {error}", path.display())))
    }

    /// The bytes of the model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Parts { description, support, examples, coefficients, weights, intercepts, sigmoids } =
            &*self.parts;
        let sigmoids: Vec<f64> =
            sigmoids.iter().flat_map(|sigmoid| [sigmoid.slope, sigmoid.offset]).collect();
        let mut arrays = vec![
            Array::named("support", support),
            Array::of_starts("coefficients.starts", &coefficients.starts),
            Array::named("coefficients.places", &coefficients.places),
            Array::named("coefficients.values", &coefficients.values),
            Array::named("intercepts", intercepts),
            Array::named("sigmoids", &sigmoids),
        ];
        let examples = examples.as_ref().and_then(|examples| examples.vectors().ok());
        for (name, vectors) in [("examples", examples), ("weights", weights.as_ref())] {
            let values = format!("{name}.values");
            match vectors.map(Vectors::storage) {
                Some(Storage::Dense(dense)) => arrays.push(Array::named(&values, dense)),
                Some(Storage::DenseSingle(dense)) => arrays.push(Array::named(&values, dense)),
                Some(Storage::Sparse { starts, columns, values: sparse }) => arrays.extend([
                    Array::of_starts(&format!("{name}.starts"), starts),
                    Array::named(&format!("{name}.columns"), columns),
                    Array::named(&values, sparse),
                ]),
                None => {}
            }
        }
        let header = Header { model: description.clone(), annotations: self.annotations.clone() };
        let header = serde_json::to_string(&header).expect("a header has only text keys");
        let metadata = HashMap::from([(HEADER_KEY.to_owned(), header)]);
        let payload =
            safetensors::serialize(arrays, Some(metadata)).expect("each array matches its shape");

        let mut bytes = [&SIGNATURE[..], &VERSION.to_le_bytes(), &payload].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Reads what [`Model::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || {
            Error::Model("the model is truncated or altered: its checksum does not match".into())
        };
        let Some(rest) = bytes.strip_prefix(SIGNATURE) else {
            let cut_short = !bytes.is_empty() && SIGNATURE.starts_with(bytes);
            return Err(if cut_short {
                damaged()
            } else {
                Error::Model("this is not a Mercer model".into())
            });
        };
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let (payload, checksum) = rest.split_last_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(&bytes[..bytes.len() - 4]) != u32::from_le_bytes(*checksum) {
            return Err(damaged());
        }
        match u32::from_le_bytes(*version) {
            VERSION => read_payload(payload),
            version => Err(Error::Model(format!(
                "the model has format version {version}, and this release reads version {VERSION}; upgrade Mercer"
            ))),
        }
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Model(format!(
        "this release cannot read the model, which may be from a newer one: {cause}"
    ))
}

fn read_payload(payload: &[u8]) -> Result<Model> {
    let (_, metadata) = SafeTensors::read_metadata(payload).map_err(unreadable)?;
    let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
    let header: Header =
        serde_json::from_str(header.ok_or_else(|| unreadable("it has no header"))?)
            .map_err(unreadable)?;
    let arrays = Arrays(SafeTensors::deserialize(payload).map_err(unreadable)?);
    let sigmoids: Vec<f64> = arrays.read("sigmoids")?;
    let mut model = Model::new(Parts {
        support: arrays.read("support")?,
        examples: arrays.vectors("examples", header.model.width)?.map(Into::into),
        coefficients: Coefficients {
            starts: arrays.starts("coefficients.starts")?,
            places: arrays.read("coefficients.places")?,
            values: arrays.read("coefficients.values")?,
        },
        weights: arrays.vectors("weights", header.model.width)?,
        intercepts: arrays.read("intercepts")?,
        sigmoids: sigmoids
            .as_chunks()
            .0
            .iter()
            .map(|&[slope, offset]| Sigmoid { slope, offset })
            .collect(),
        description: header.model,
    })?;
    model.annotations = header.annotations;
    Ok(model)
}

/// A number as the file holds it.
trait Element: Copy {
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

elements!(u32 => U32, u64 => U64, f32 => F32, f64 => F64);

struct Array {
    dtype: Dtype,
    shape: [usize; 1],
    bytes: Vec<u8>,
}

impl Array {
    fn named<T: Element>(name: &str, values: &[T]) -> (String, Self) {
        (name.into(), Self { dtype: T::DTYPE, shape: [values.len()], bytes: T::encode(values) })
    }

    fn of_starts(name: &str, starts: &[usize]) -> (String, Self) {
        Self::named(name, &starts.iter().map(|&start| start as u64).collect::<Vec<_>>())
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

struct Arrays<'p>(SafeTensors<'p>);

impl Arrays<'_> {
    fn read<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        let array = self.0.tensor(name).map_err(unreadable)?;
        if array.dtype() != T::DTYPE {
            return Err(unreadable(format!("the array {name} has the type {:?}", array.dtype())));
        }
        Ok(T::decode(array.data()))
    }

    fn starts(&self, name: &str) -> Result<Vec<usize>> {
        self.read::<u64>(name)?
            .into_iter()
            .map(|start| usize::try_from(start).map_err(unreadable))
            .collect()
    }

    fn vectors(&self, name: &str, width: usize) -> Result<Option<Vectors<'static>>> {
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
