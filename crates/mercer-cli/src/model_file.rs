//! Reading a feature map, or a model in Mercer's format or LIBSVM's.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use mercer::internal::Saved;
use mercer::{FeatureMap, Model};
use mercer_io::{Input, Problem, ReadError};

use crate::session::Session;

/// The first byte of Mercer's format. No text or compressed file starts with it.
const FIRST_BYTE: u8 = 0x89;

pub fn read(path: &Path, session: &Session) -> Result<Model> {
    match read_either(path, session)? {
        Saved::Model(model) => Ok(model),
        Saved::Map(_) => bail!(
            "{}: this is a feature map, not a model; apply it with `mercer embed --map`",
            path.display()
        ),
    }
}

pub fn read_map(path: &Path, session: &Session) -> Result<FeatureMap> {
    match read_either(path, session)? {
        Saved::Map(map) => Ok(map),
        Saved::Model(_) => bail!(
            "{}: this is a model, not a feature map; apply it with `mercer predict`",
            path.display()
        ),
    }
}

pub fn read_either(path: &Path, session: &Session) -> Result<Saved> {
    let (mut source, name) = session.open(path)?;
    let unreadable = || format!("{name}: cannot read it");
    let mut bytes = Vec::new();
    source.by_ref().take(1).read_to_end(&mut bytes).with_context(unreadable)?;
    let model = if bytes == [FIRST_BYTE] {
        source.read_to_end(&mut bytes).with_context(unreadable)?;
        Saved::from_bytes(&bytes)
    } else {
        match Input::new(Cursor::new(bytes).chain(source), &name).and_then(Input::text) {
            Ok(text) if text.trim_start().starts_with("svm_type") => {
                Model::from_libsvm(&text).map(Saved::Model)
            }
            Ok(_) | Err(ReadError { problem: Problem::Binary | Problem::LongLine, .. }) => {
                bail!("{name}: this is not a Mercer model, nor a LIBSVM one")
            }
            Err(error) => return Err(error.into()),
        }
    };
    model.context(name)
}
