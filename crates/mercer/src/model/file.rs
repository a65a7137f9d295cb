//! A model as the header and arrays of its file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{
    Attachments, Coefficients, Description, History, Model, Parts, Process, Residuals, Sigmoid,
};
use crate::container::{self, Array, Contents, StoredColumn};
use crate::schema::Schema;
use crate::{Error, Preparation, Result};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    model: Description,
    annotations: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    columns: Vec<StoredColumn>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    preparation: Option<Preparation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schema: Option<Schema>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    history: Option<History>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    process: Option<Process>,
}

impl Model {
    /// Writes the model to a file, which is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        container::save(path.as_ref(), &self.to_bytes())
    }

    /// Reads a model that this or an earlier release saved.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        container::load(path.as_ref(), Self::from_bytes)
    }

    /// The bytes of the model's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Parts {
            description,
            support,
            examples,
            coefficients,
            weights,
            intercepts,
            sigmoids,
            history,
            residuals,
            process,
        } = &*self.parts;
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
        arrays.extend(weights.iter().flat_map(|weights| Array::of_vectors("weights", weights)));
        arrays.extend(self.preparation().into_iter().flat_map(Preparation::arrays));
        arrays.extend(history.iter().flat_map(History::arrays));
        arrays.extend(residuals.arrays());
        arrays.extend(process.iter().flat_map(Process::arrays));
        let header = Header {
            model: description.clone(),
            annotations: self.attachments.annotations.clone(),
            columns: Array::of_examples("examples", examples.as_ref(), &mut arrays),
            preparation: self.preparation().cloned(),
            schema: self.schema().cloned(),
            history: history.clone(),
            process: process.clone(),
        };
        container::to_bytes(&header, arrays)
    }

    /// Reads what [`Model::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_contents(&Contents::open(bytes, "model")?)
    }

    pub(crate) fn from_contents(contents: &Contents<'_>) -> Result<Self> {
        if contents.is_map()? {
            let problem =
                "this is a feature map, not a model: it transforms rows, and cannot predict";
            return Err(Error::Model(problem.into()));
        }
        let (header, arrays): (Header, _) = (contents.header()?, &contents.arrays);
        let sigmoids: Vec<f64> = arrays.read("sigmoids")?;
        let model = Model::new(Parts {
            support: arrays.read("support")?,
            examples: arrays.examples("examples", header.columns, header.model.width)?,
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
            history: header.history.map(|history| history.with_arrays(arrays)).transpose()?,
            residuals: Residuals::read(arrays)?,
            process: header.process.map(|process| process.with_arrays(arrays)).transpose()?,
            description: header.model,
        })?;
        let attachments = Attachments::of_file(
            header.schema,
            header.preparation,
            header.annotations,
            arrays,
            model.kernel_input(),
        )?;
        Ok(Self { attachments, ..model })
    }
}
