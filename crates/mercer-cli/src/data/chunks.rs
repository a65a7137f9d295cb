//! A data file that is parsed again for each pass, so that only a chunk of it is ever in memory.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use anyhow::{Context, Result};
use mercer::{Chunk, Error, Examples, Kernel, Labels, Source};
use mercer_io::libsvm::{FirstIndex, Reader, Rows};
use rayon::ThreadPool;

use super::{Data, Layout, Origin};
use crate::session::Session;
use crate::{interrupt, output};

pub struct Chunks<'s> {
    content: Content,
    pool: &'s ThreadPool,
    pub name: String,
    pub rows: usize,
    pub layout: Layout,
    /// Whether, as a source, the chunks carry their labels as classes.
    pub with_classes: bool,
}

enum Content {
    Text(File),
    /// A precomputed kernel's matrix, which is held whole.
    Matrix(Box<Data>),
}

impl<'s> Chunks<'s> {
    /// Checks every line. Training data settles its own layout; give that for any other.
    pub fn open(
        path: &Path,
        kernel: &Kernel,
        training: Option<&Layout>,
        session: &'s Session,
    ) -> Result<Self> {
        let (pool, with_classes) = (session.pool()?, false);
        if kernel.is_precomputed() {
            let data = Data::read(path, kernel, training, session)?;
            let (name, rows, layout) =
                (data.origin.name.clone(), data.examples.len(), data.layout.clone());
            let content = Content::Matrix(Box::new(data));
            return Ok(Self { content, pool, name, rows, layout, with_classes });
        }
        let (file, name) = rereadable(path, session)?;
        let (mut count, mut width, mut index_zero) = (0, 0, None);
        parse(&file, &name, FirstIndex::One, pool, |rows| {
            index_zero = index_zero.or(rows.index_zero.first().map(|&(row, _)| rows.lines[row]));
            (count, width) = (count + rows.len(), width.max(rows.width));
            Ok(())
        })?;
        let own = Layout {
            first_index: if index_zero.is_some() { FirstIndex::Zero } else { FirstIndex::One },
            width: width + usize::from(index_zero.is_some()),
            serial_numbers: None,
            may_be_wider: false,
        };
        let layout = training.cloned().unwrap_or(own);
        if let Some(line) = index_zero.filter(|_| layout.first_index == FirstIndex::One) {
            session.warn(format_args!(
                "{name}, line {line}: the map was fitted on rows with no index 0, so it counts as a \
                 new feature; check that both files number their features from the same index"
            ));
        }
        Ok(Self { content: Content::Text(file), pool, name, rows: count, layout, with_classes })
    }

    /// Gives `visit` each chunk, and the number of its first row.
    pub fn each(&self, mut visit: impl FnMut(usize, &Data) -> Result<()>) -> Result<()> {
        let file = match &self.content {
            Content::Text(file) => file,
            Content::Matrix(data) => return visit(0, data),
        };
        let mut first_row = 0;
        parse(file, &self.name, self.layout.first_index, self.pool, |mut rows| {
            rows.keep_index_zero(self.layout.width);
            let Rows { offsets, columns, values, width, labels, lines, .. } = rows;
            let examples = Examples::sparse(offsets, columns, values, width)?;
            let origin = Origin { name: self.name.clone(), lines };
            let data = Data { examples, labels, layout: self.layout.clone(), origin };
            visit(first_row, &data)?;
            first_row += data.examples.len();
            Ok(())
        })?;
        anyhow::ensure!(first_row == self.rows, "{}: it changed while it was read", self.name);
        Ok(())
    }
}

impl Source for Chunks<'_> {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> mercer::Result<()>) -> mercer::Result<()> {
        let outcome = self.each(|first_row, data| {
            let classes = match self.with_classes {
                true => Some(Labels::classes(data.whole_labels("with --sampling uniform")?)?),
                false => None,
            };
            let chunk =
                classes.iter().try_fold(Chunk::new(first_row, &data.examples), Chunk::labelled)?;
            visit(&chunk).map_err(|error| match error {
                Error::Row { row, problem } if row >= first_row => {
                    data.origin.locate(Error::Row { row: row - first_row, problem })
                }
                error => error.into(),
            })
        });
        outcome.map_err(|error| {
            error.downcast().unwrap_or_else(|error| Error::Data(format!("{error:#}")))
        })
    }
}

/// The file itself, or a temporary copy of what a pipe gives.
fn rereadable(path: &Path, session: &Session) -> Result<(File, String)> {
    let (mut source, name) = session.open(path)?;
    if !output::is_dash(path) && path.is_file() {
        return Ok((File::open(path)?, name));
    }
    let copy =
        tempfile::tempfile().and_then(|mut copy| io::copy(&mut source, &mut copy).map(|_| copy));
    Ok((copy.with_context(|| format!("{name}: cannot copy it to a temporary file"))?, name))
}

fn parse(
    mut file: &File,
    name: &str,
    first_index: FirstIndex,
    pool: &ThreadPool,
    mut visit: impl FnMut(Rows) -> Result<()>,
) -> Result<()> {
    file.rewind().with_context(|| format!("{name}: cannot read it"))?;
    let mut chunks = Reader::new(file, name)?.chunks(first_index);
    while let Some(rows) = pool.install(|| chunks.next()).transpose()? {
        interrupt::check()?;
        visit(rows)?;
    }
    Ok(())
}
