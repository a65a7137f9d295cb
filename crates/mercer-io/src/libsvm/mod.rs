//! LIBSVM text: one row a line, as `label index:value index:value ...`.
//!
//! ```
//! use mercer_io::{Input, libsvm::FirstIndex};
//!
//! let rows = Input::new(&b"+1 1:0.5 3:2\n-1 2:4\n"[..], "example")?.libsvm().read(None)?;
//! assert_eq!(rows.first_index, FirstIndex::One);
//! assert_eq!(rows.columns, [0, 2, 1]);
//! assert_eq!(rows.labels, Some(vec![1.0, -1.0]));
//! # Ok::<(), mercer_io::ReadError>(())
//! ```

mod lists;
mod parse;
mod rows;

pub use lists::{LabelLists, Labelling};
pub use rows::{FirstIndex, Rows};

pub use crate::limits::MAX_INDEX;
use crate::text::Blocks;
use crate::{Problem, ReadError};
use parse::Block;

/// A chunk is about this much text, whatever the number of threads.
const CHUNK_BYTES: usize = 4 << 20;
const MAX_CHUNK_BLOCKS: usize = 16;

/// Parses LIBSVM text on the current rayon pool.
pub struct Reader {
    name: String,
    blocks: Blocks,
    lines_read: usize,
    /// Whether rows have labels, once a row has been seen.
    labelled: Option<bool>,
    labelling: Labelling,
}

/// Text that has been parsed and checked.
struct Chunk {
    /// The rows of each, and the lines before it.
    blocks: Vec<(Rows, usize)>,
    is_last: bool,
}

impl Chunk {
    fn append_to(self, all: &mut Rows) {
        self.blocks.into_iter().for_each(|(rows, lines_before)| all.append(rows, lines_before));
    }
}

impl Reader {
    pub(crate) fn new(blocks: Blocks, name: String) -> Self {
        Self { name, blocks, lines_read: 0, labelled: None, labelling: Labelling::One }
    }

    /// Lets rows have [`Rows::label_lists`]. Only a whole file settles those, so
    /// [`chunks`](Self::chunks) has none.
    pub fn labelling(self, labelling: Labelling) -> Self {
        Self { labelling, ..self }
    }

    /// Reads every row.
    ///
    /// With `None`, the first index is 0 if the file holds an index 0, else 1. That suits training
    /// data only: read other files with the training data's [`Rows::first_index`], or their columns
    /// may be shifted against it.
    pub fn read(self, first_index: Option<FirstIndex>) -> Result<Rows, ReadError> {
        self.read_until(first_index, || false)
    }

    /// Like [`read`](Self::read), but asks `stop` between chunks and ends with
    /// [`Problem::Stopped`] when it says so.
    pub fn read_until(
        mut self,
        first_index: Option<FirstIndex>,
        mut stop: impl FnMut() -> bool,
    ) -> Result<Rows, ReadError> {
        let (mut rows, mut chunk) = (Rows::new(), self.parse_chunk(|| {})?);
        while !chunk.is_last {
            if stop() {
                return Err(self.error(None, Problem::Stopped));
            }
            chunk = self.parse_chunk(|| chunk.append_to(&mut rows))?;
        }
        chunk.append_to(&mut rows);
        if let Err((line, problem)) = rows.settle_lists(self.labelling) {
            return Err(ReadError { file: self.name, line: Some(line), problem });
        }
        Ok(rows.finish(first_index))
    }

    /// Gives the rows in chunks of a few megabytes, each with its own width, and ends after an
    /// error. The first index must be given, since an index 0 could come at the very end.
    pub fn chunks(
        self,
        first_index: FirstIndex,
    ) -> impl Iterator<Item = Result<Rows, ReadError>> + Send {
        let mut unfinished = Some(self.labelling(Labelling::One));
        std::iter::from_fn(move || {
            let mut rows = Rows::new();
            while rows.is_empty() {
                let mut reader = unfinished.take()?;
                let chunk = match reader.parse_chunk(|| {}) {
                    Ok(chunk) => chunk,
                    Err(error) => return Some(Err(error)),
                };
                unfinished = (!chunk.is_last).then_some(reader);
                chunk.append_to(&mut rows);
            }
            Some(Ok(rows.finish(Some(first_index))))
        })
    }

    /// While the pool parses, this thread reads and decompresses, and then does the `other_work`.
    fn parse_chunk(&mut self, other_work: impl FnOnce()) -> Result<Chunk, ReadError> {
        let mut parsed: [Option<Block>; MAX_CHUNK_BLOCKS] = Default::default();
        let takes_lists = self.labelling != Labelling::One;
        let more = rayon::in_place_scope(|scope| {
            let (mut bytes, mut more) = (0, true);
            for slot in &mut parsed {
                let Some(text) = self.blocks.next()? else {
                    more = false;
                    break;
                };
                bytes += text.len();
                scope.spawn(move |_| *slot = Some(Block::parse(&text, takes_lists)));
                if bytes >= CHUNK_BYTES {
                    break;
                }
            }
            other_work();
            Ok(more)
        });
        let mut blocks = Vec::new();
        for block in parsed.into_iter().flatten() {
            if let Some(&first_line) = block.rows.lines.first() {
                let labelled = block.rows.labels.is_some();
                if *self.labelled.get_or_insert(labelled) != labelled {
                    return Err(self.error(Some(first_line), parse::label_mismatch(labelled)));
                }
            }
            if let Some(problem) = block.problem {
                return Err(self.error(Some(block.lines), problem));
            }
            blocks.push((block.rows, self.lines_read));
            self.lines_read += block.lines;
        }
        match more {
            Ok(false) if self.labelled.is_none() => Err(self.error(None, Problem::Empty)),
            Ok(more) => Ok(Chunk { blocks, is_last: !more }),
            Err(problem) => Err(self.error(Some(1), problem)),
        }
    }

    /// `line` counts from the start of the current block.
    fn error(&self, line: Option<usize>, problem: Problem) -> ReadError {
        let line = line.map(|line| self.lines_read + line);
        ReadError { file: self.name.clone(), line, problem }
    }
}
