//! Model files whose checksum is right, and whose header and arrays are anything.

use std::collections::HashMap;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

use crate::answers;
use crate::harness::{fuzz, model_fixtures};
use crate::mutate::pick;
use crate::readers::expression;

const SIZES: [u64; 11] =
    [0, 1, 2, 3, 30, 1000, 16_000_000, 1 << 31, u32::MAX as u64, 1 << 40, u64::MAX];
const NUMBERS: [f64; 10] =
    [0.0, -1.0, 1e-320, 1e-160, 1e30, 1e154, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];

#[derive(Clone)]
pub struct File {
    pub header: Value,
    arrays: Vec<(String, Dtype, Vec<u8>)>,
}

impl File {
    pub fn open(bytes: &[u8]) -> Self {
        let payload = &bytes[12..bytes.len() - 4];
        let metadata = SafeTensors::read_metadata(payload).unwrap().1;
        let mut header: Value =
            serde_json::from_str(&metadata.metadata().as_ref().unwrap()["mercer"]).unwrap();
        header["annotations"] = json!({});
        let mut arrays = Vec::new();
        for (name, array) in SafeTensors::deserialize(payload).unwrap().tensors() {
            arrays.push((name, array.dtype(), array.data().to_vec()));
        }
        arrays.sort();
        Self { header, arrays }
    }

    pub fn fill(&mut self, name: &str, value: f64) {
        let array = self.arrays.iter_mut().find(|array| array.0 == name).unwrap();
        array.2.as_chunks_mut().0.fill(value.to_le_bytes());
    }

    pub fn sealed(&self) -> Vec<u8> {
        let views = self.arrays.iter().map(|(name, dtype, bytes)| {
            let shape = vec![8 * bytes.len() / dtype.bitsize()];
            (name, TensorView::new(*dtype, shape, bytes).unwrap())
        });
        let metadata = HashMap::from([("mercer".into(), self.header.to_string())]);
        let payload = safetensors::serialize(views, Some(metadata)).unwrap();
        let mut bytes = [&b"\x89MERCER\n\x01\0\0\0"[..], &payload].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    fn change_header(&mut self, rng: &mut ChaCha8Rng, other: &Self) {
        let place = pick(rng, &places(&self.header, "")).clone();
        let Some(value) = self.header.pointer_mut(&place) else { return };
        match (other.header.pointer(&place), value) {
            (Some(theirs), value) if rng.random_bool(0.3) => *value = theirs.clone(),
            (_, value) if value.is_u64() => *value = json!(pick(rng, &SIZES)),
            (_, value @ Value::Number(_)) => *value = json!(pick(rng, &NUMBERS)),
            (_, Value::Bool(flag)) => *flag = !*flag,
            (_, Value::String(text)) if place.ends_with("/kernel") => {
                *text = String::from_utf8_lossy(&expression(rng, text)).into();
            }
            (_, Value::Array(items)) if !items.is_empty() => match rng.random() {
                true => items.push(pick(rng, items).clone()),
                false => drop(items.remove(rng.random_range(0..items.len()))),
            },
            (_, Value::Object(fields)) if !fields.is_empty() => {
                fields.remove(pick(rng, &Vec::from_iter(fields.keys().cloned())));
            }
            (_, value) => {
                *value = other
                    .header
                    .pointer(pick(rng, &places(&other.header, "")).as_str())
                    .unwrap()
                    .clone()
            }
        }
    }

    fn change_array(&mut self, rng: &mut ChaCha8Rng) {
        let at = rng.random_range(0..self.arrays.len());
        let (_, dtype, bytes) = &mut self.arrays[at];
        let size = dtype.bitsize() / 8;
        let item = match dtype {
            Dtype::F64 => pick(rng, &NUMBERS).to_le_bytes().to_vec(),
            Dtype::F32 => (*pick(rng, &NUMBERS) as f32).to_le_bytes().to_vec(),
            _ => pick(rng, &SIZES).to_le_bytes()[..size].to_vec(),
        };
        let start = size * rng.random_range(0..=bytes.len() / size);
        match rng.random_range(0..8) {
            0 => bytes.truncate(start),
            1 => bytes.extend(item),
            2 | 3 => *bytes = item.repeat(bytes.len() / size),
            4 if self.arrays.len() > 1 => drop(self.arrays.remove(at)),
            _ => {
                let bytes = self.arrays[at].2[start..].iter_mut();
                bytes.zip(item).for_each(|(old, new)| *old = new);
            }
        }
    }

    /// Takes one of the other file's optional entries, with its arrays.
    fn graft(&mut self, rng: &mut ChaCha8Rng, other: &Self) {
        let (entry, prefix) = *pick(
            rng,
            &[("preparation", "preparation"), ("history", "history"), ("columns", "examples")],
        );
        if let (Some(fields), Some(theirs)) = (self.header.as_object_mut(), other.header.get(entry))
        {
            fields.insert(entry.into(), theirs.clone());
            self.arrays.retain(|array| !array.0.starts_with(prefix));
            self.arrays
                .extend(other.arrays.iter().filter(|one| one.0.starts_with(prefix)).cloned());
        }
    }
}

/// A JSON pointer to the value and to everything in it. Sizes and kernels matter most, so they recur.
fn places(value: &Value, place: &str) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => (0..).map(|at: u32| at.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let matters = ["/width", "/degree", "/kernel"].iter().any(|name| place.ends_with(name));
    let inner = inner.iter().flat_map(|(key, value)| places(value, &format!("{place}/{key}")));
    inner.chain(vec![place.to_owned(); if matters { 6 } else { 1 }]).collect()
}

#[test]
fn model_files() {
    let seeds = model_fixtures();
    let seeds: Vec<File> = seeds.iter().map(|bytes| File::open(bytes)).collect();
    let make = |rng: &mut ChaCha8Rng| {
        let mut file = pick(rng, &seeds).clone();
        for _ in 0..*pick(rng, &[1, 1, 2, 2, 3]) {
            let other = pick(rng, &seeds);
            match rng.random_range(0..8) {
                0 => file.graft(rng, other),
                1..4 => file.change_array(rng),
                _ => file.change_header(rng, other),
            }
        }
        file.sealed()
    };
    fuzz("model-file", 5000, make, answers::of_file);
}
