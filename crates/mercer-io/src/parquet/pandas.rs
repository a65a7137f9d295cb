//! What pandas and Dask say about a data frame in a Parquet file's metadata.

use std::collections::HashSet;

use serde_json::Value;

#[derive(Default)]
pub struct Frame {
    index: HashSet<String>,
    categorical: HashSet<String>,
}

impl Frame {
    pub fn parse(json: &str) -> Option<Self> {
        let frame: Value = serde_json::from_str(json).ok()?;
        let list = |key: &str| frame[key].as_array().into_iter().flatten();
        let name = |value: &Value| value.as_str().map(String::from);
        let categorical = list("columns").filter(|column| column["pandas_type"] == "categorical");
        Some(Self {
            // A range has no column, and is an object here.
            index: list("index_columns").filter_map(name).collect(),
            categorical: categorical.filter_map(|column| name(&column["field_name"])).collect(),
        })
    }

    pub fn is_index(&self, name: &str) -> bool {
        is_placeholder(name) || self.index.contains(name)
    }

    pub fn is_categorical(&self, name: &str) -> bool {
        self.categorical.contains(name)
    }
}

/// Whether this is what pandas or Dask calls an index that has no name.
pub fn is_placeholder(name: &str) -> bool {
    name.starts_with("__index_level_") || name == "__null_dask_index__"
}
