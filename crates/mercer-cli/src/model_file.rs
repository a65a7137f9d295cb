//! Reading a model, in Mercer's format or LIBSVM's.

use std::path::Path;

use anyhow::Result;
use mercer::Model;

use crate::session::Session;

pub fn read(path: &Path, _: &Session) -> Result<Model> {
    Ok(Model::load(path)?)
}
