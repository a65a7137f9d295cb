//! Opening a file without knowing what it holds.

use std::path::Path;

use crate::container::{self, Contents};
use crate::{FeatureMap, Model, Result};

/// Whichever of the two a file of Mercer's holds.
#[derive(Clone, Debug)]
pub enum Saved {
    /// It predicts.
    Model(Model),
    /// It transforms.
    Map(FeatureMap),
}

impl Saved {
    /// As [`Model::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        container::load(path.as_ref(), Self::from_bytes)
    }

    /// As [`Model::from_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let contents = Contents::open(bytes, "model")?;
        match contents.is_map()? {
            true => FeatureMap::from_contents(&contents).map(Self::Map),
            false => Model::from_contents(&contents).map(Self::Model),
        }
    }
}
