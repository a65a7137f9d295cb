//! The examples that a learner is given, in any of their forms.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::vectors::{Storage, Vectors};
use crate::{Error, Result, SimilarityError};

/// A way of comparing two values of your own type.
///
/// Any `Fn(&T, &T) -> f64` is one. See [`Examples::compared`] for its use.
pub trait Similarity<T>: Send + Sync {
    /// How alike `a` and `b` are: larger is more alike.
    fn compare(&self, a: &T, b: &T) -> f64;

    /// Compares each of `rows` with each of `columns`, writing `out` row by row. Override it if
    /// blocks are cheaper than pairs, or if comparing can fail.
    fn compare_block(
        &self,
        rows: &[&T],
        columns: &[&T],
        out: &mut [f64],
    ) -> Result<(), SimilarityError> {
        let pairs = rows.iter().flat_map(|a| columns.iter().map(move |b| (a, b)));
        out.iter_mut().zip(pairs).for_each(|(value, (a, b))| *value = self.compare(a, b));
        Ok(())
    }
}

impl<T, F: Fn(&T, &T) -> f64 + Send + Sync> Similarity<T> for F {
    fn compare(&self, a: &T, b: &T) -> f64 {
        self(a, b)
    }
}

/// Writes the block of a matrix at the given rows and columns.
type BlockFunction<'a> =
    dyn Fn(&[u32], &[u32], &mut [f64]) -> Result<(), SimilarityError> + Send + Sync + 'a;

/// A set of examples to learn from or to predict. Cloning is cheap.
#[derive(Clone)]
pub struct Examples<'a>(Arc<Form<'a>>);

pub(crate) enum Form<'a> {
    Vectors(Vectors<'a>),
    /// A matrix of similarities whose blocks are computed on demand.
    Compared {
        len: usize,
        width: usize,
        block: Box<BlockFunction<'a>>,
    },
}

impl<'a> Examples<'a> {
    /// Rows of `width` numbers, one after another.
    pub fn dense(values: impl Into<Cow<'a, [f64]>>, width: usize) -> Result<Self> {
        Vectors::new(Storage::Dense(values.into()), width).map(Self::from)
    }

    /// As [`Examples::dense`]. The results are those of the same numbers in `f64`.
    pub fn dense_f32(values: impl Into<Cow<'a, [f32]>>, width: usize) -> Result<Self> {
        Vectors::new(Storage::DenseSingle(values.into()), width).map(Self::from)
    }

    /// Compressed sparse rows: row i has the `columns` and `values` in `starts[i]..starts[i + 1]`.
    /// Columns may come in any order, and the values of a repeated one are summed.
    pub fn sparse(
        starts: impl Into<Cow<'a, [usize]>>,
        columns: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f64]>>,
        width: usize,
    ) -> Result<Self> {
        let (starts, columns, values) = (starts.into(), columns.into(), values.into());
        Vectors::new(Storage::Sparse { starts, columns, values }, width).map(Self::from)
    }

    /// Values of any type, known by their `similarity` to the `training` values. Use it with the
    /// kernel `precomputed`: it is that kernel's matrix, of which only the blocks that are needed
    /// get computed. To train, pass the training values as `values` too.
    pub fn compared<T: Sync>(
        similarity: &'a impl Similarity<T>,
        values: &'a [T],
        training: &'a [T],
    ) -> Self {
        let block = Box::new(move |rows: &[u32], columns: &[u32], out: &mut [f64]| {
            let pick = |from: &'a [T], at: &[u32]| at.iter().map(|&i| &from[i as usize]).collect();
            let (rows, columns): (Vec<_>, Vec<_>) = (pick(values, rows), pick(training, columns));
            similarity.compare_block(&rows, &columns, out)
        });
        Self(Arc::new(Form::Compared { len: values.len(), width: training.len(), block }))
    }

    pub fn len(&self) -> usize {
        match &*self.0 {
            Form::Vectors(vectors) => vectors.len(),
            Form::Compared { len, .. } => *len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        match &*self.0 {
            Form::Vectors(vectors) => vectors.width(),
            Form::Compared { width, .. } => *width,
        }
    }

    /// The non-zero (column, value) entries of a row of numbers, in order. `None` if there is no
    /// such row, or the examples are not numbers.
    pub fn entries(&self, row: usize) -> Option<Vec<(u32, f64)>> {
        let vectors = self.vectors().ok().filter(|vectors| row < vectors.len())?;
        let mut entries = Vec::new();
        vectors.row(row).for_each_nonzero(|column, value| entries.push((column, value)));
        Some(entries)
    }

    /// A copy of the given rows of numbers.
    pub fn select(&self, rows: &[usize]) -> Result<Examples<'static>> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.len()) {
            return Err(Error::parameter("a selected row", row, format!("below {}", self.len())));
        }
        let rows: Vec<u32> = rows.iter().map(|&row| row as u32).collect();
        Ok(self.vectors()?.select(&rows).into())
    }

    #[doc(hidden)]
    pub fn vectors(&self) -> Result<&Vectors<'a>> {
        match &*self.0 {
            Form::Vectors(vectors) => Ok(vectors),
            Form::Compared { .. } => Err(Error::Data(
                "examples known only by a similarity need the kernel `precomputed`".into(),
            )),
        }
    }

    pub(crate) fn form(&self) -> &Form<'a> {
        &self.0
    }

    pub(crate) fn is(&self, other: &Examples<'_>) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&self.0), Arc::as_ptr(&other.0))
    }
}

#[doc(hidden)]
impl<'a> From<Vectors<'a>> for Examples<'a> {
    fn from(vectors: Vectors<'a>) -> Self {
        Self(Arc::new(Form::Vectors(vectors)))
    }
}

impl fmt::Debug for Examples<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Examples({} × {})", self.len(), self.width())
    }
}
