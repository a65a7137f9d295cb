//! Zip archives, which workbooks are, and NumPy's npz.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

use crate::content::Bytes;
use crate::limits::most_expanded;
use crate::{Problem, excerpt};

pub(crate) const MAGIC: &[u8] = b"PK\x03\x04";
/// A message lists this many names.
const MOST_NAMED: usize = 10;

/// An archive whose members may expand only so far, in all. The sizes that it claims are not trusted.
pub(crate) struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    room: u64,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Problem> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        Ok(Self { zip, room: most_expanded(bytes.len() as u64) })
    }

    pub fn names(&self) -> Vec<String> {
        self.zip.file_names_raw().map(|name| String::from_utf8_lossy(name).into()).collect()
    }

    /// Writes out the member at this place among the names, and checks its checksum.
    pub fn expand(&mut self, at: usize, output: &mut dyn io::Write) -> Result<(), Problem> {
        let member = self.zip.by_index(at).map_err(damaged)?;
        let len = match member.size() {
            claimed if claimed > self.room => claimed,
            _ => io::copy(&mut member.take(self.room + 1), output).map_err(damaged)?,
        };
        self.room = self.room.checked_sub(len).ok_or(Problem::ZipExpansion)?;
        Ok(())
    }
}

/// The npy file that an npz holds.
pub(crate) fn only_array(bytes: &[u8]) -> Result<Bytes, Problem> {
    let mut archive = Archive::open(bytes)?;
    let names = archive.names();
    let arrays = Vec::from_iter(names.iter().map(|name| name.trim_end_matches(".npy")));
    let cause = if arrays.len() == 1 {
        let mut array = Vec::new();
        archive.expand(0, &mut array)?;
        return Ok(Bytes::new(array));
    } else if ["format", "shape", "data"].iter().all(|name| arrays.contains(name)) {
        "it holds a SciPy sparse matrix; save it as LIBSVM text, with \
         sklearn.datasets.dump_svmlight_file"
            .into()
    } else {
        format!(
            "it holds {} arrays ({}), and Mercer reads one; save the rows and the labels each with \
             numpy.save, and give --labels FILE",
            arrays.len(),
            listed(&arrays)
        )
    };
    Err(Problem::Malformed("npz", cause))
}

/// The first few, for a message.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    let shown = names.iter().take(MOST_NAMED).map(|name| format!("{:?}", excerpt(name.as_ref())));
    let more = (names.len() > MOST_NAMED).then(|| "...".into());
    Vec::from_iter(shown.chain(more)).join(", ")
}

fn damaged(error: impl Into<io::Error>) -> Problem {
    Problem::Archive("zip", error.into())
}
