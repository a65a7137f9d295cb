//! A feature map as the header and arrays of its file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::map::{Description, FeatureMap, Parts};
use crate::container::{self, Array, Contents, StoredColumn};
use crate::model::Attachments;
use crate::schema::Schema;
use crate::{Error, Preparation, Result};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    map: Description,
    annotations: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    columns: Vec<StoredColumn>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    preparation: Option<Preparation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schema: Option<Schema>,
}

impl FeatureMap {
    /// Writes the map to a file, which is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        container::save(path.as_ref(), &self.to_bytes())
    }

    /// Reads a map that this or an earlier release saved.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        container::load(path.as_ref(), Self::from_bytes)
    }

    /// The bytes of the map's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Parts { description, landmarks, landmark_rows, weights, offsets } = &*self.parts;
        let mut arrays = vec![
            Array::of_starts("landmark_rows", landmark_rows),
            Array::named("weights", weights),
            Array::named("offsets", offsets),
        ];
        arrays.extend(self.preparation().into_iter().flat_map(Preparation::arrays));
        let header = Header {
            map: description.clone(),
            annotations: self.attachments.annotations.clone(),
            columns: Array::of_examples("landmarks", landmarks.as_ref(), &mut arrays),
            preparation: self.preparation().cloned(),
            schema: self.schema().cloned(),
        };
        container::to_bytes(&header, arrays)
    }

    /// Reads what [`FeatureMap::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_contents(&Contents::open(bytes, "feature map")?)
    }

    pub(crate) fn from_contents(contents: &Contents<'_>) -> Result<Self> {
        if !contents.is_map()? {
            let problem = "this is a model, not a feature map: it predicts, and cannot transform";
            return Err(Error::Model(problem.into()));
        }
        let (header, arrays): (Header, _) = (contents.header()?, &contents.arrays);
        let map = Self::new(Parts {
            landmarks: arrays.examples("landmarks", header.columns, header.map.width)?,
            landmark_rows: arrays.starts("landmark_rows")?,
            weights: arrays.read("weights")?,
            offsets: arrays.read("offsets")?,
            description: header.map,
        })?;
        let attachments = Attachments::of_file(
            header.schema,
            header.preparation,
            header.annotations,
            arrays,
            map.kernel_input(),
        )?;
        Ok(Self { attachments, ..map })
    }
}
