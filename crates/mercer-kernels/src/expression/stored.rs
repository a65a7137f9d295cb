//! A kernel in a file or a message: its expression, with the frequencies of `words` if it has any.

use std::fmt;
use std::sync::Arc;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Kernel;
use crate::frequencies::Frequencies;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored<Learned> {
    expression: String,
    frequencies: Vec<Learned>,
}

impl Stored<Frequencies> {
    fn into_kernel<E: Error>(self) -> Result<Kernel, E> {
        let kernel: Kernel = self.expression.parse().map_err(E::custom)?;
        if ![0, kernel.root.count_of_words()].contains(&self.frequencies.len()) {
            return Err(E::custom("each `words` in a kernel needs its own frequencies"));
        }
        Ok(Kernel { frequencies: self.frequencies.into_iter().map(Arc::new).collect(), ..kernel })
    }
}

impl Serialize for Kernel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.frequencies.is_empty() && serializer.is_human_readable() {
            return serializer.collect_str(self);
        }
        let frequencies = self.frequencies.iter().map(Arc::as_ref).collect();
        Stored { expression: self.to_string(), frequencies }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Kernel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(EitherForm)
        } else {
            Stored::deserialize(deserializer)?.into_kernel()
        }
    }
}

struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = Kernel;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a kernel expression")
    }

    fn visit_str<E: Error>(self, expression: &str) -> Result<Kernel, E> {
        expression.parse().map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Kernel, A::Error> {
        Stored::deserialize(MapAccessDeserializer::new(map))?.into_kernel()
    }
}
