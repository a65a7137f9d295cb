//! Choosing a feature map.

use mercer_kernels::expression::Family;

use super::Landmarks;
use crate::{Error, Kernel, Result};

/// A kind of feature map, to be fitted to some rows.
///
/// ```
/// use mercer::{Examples, Features, Landmarks, Runtime};
///
/// let rows = Examples::dense(vec![0.0, 1.0, 2.0], 1)?;
/// let runtime = Runtime::default();
/// let map = Features::span("rbf(gamma=1)".parse()?, Landmarks::Uniform(3)).fit(&rows, &runtime)?;
///
/// let features = map.transform(&rows, &runtime)?;
/// let product: f64 = (0..3).map(|column| features[column] * features[3 + column]).sum();
/// assert!((product - (-1f64).exp()).abs() < 1e-12);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Features {
    pub(super) kernel: Kernel,
    pub(super) plan: Plan,
    pub(super) signs: bool,
    pub(super) is_sized_by_margin: bool,
}

#[derive(Clone, Debug)]
pub enum Plan {
    Raw(Landmarks),
    Span(Landmarks, Basis),
    Projection(usize),
    Random { columns: usize, orthogonal: bool },
    Explicit { order: u32 },
}

#[derive(Clone, Copy, Debug)]
pub enum Basis {
    Triangular,
    Symmetric,
    Projected(usize),
}

impl Features {
    /// F0: a row's similarity to each landmark.
    pub fn raw(kernel: Kernel, landmarks: Landmarks) -> Self {
        Self::new(kernel, Plan::Raw(landmarks))
    }

    /// F1: the coordinates of a row's projection on the span of the landmarks. There is a column for
    /// each landmark, and those past the span's dimension are zero.
    pub fn span(kernel: Kernel, landmarks: Landmarks) -> Self {
        Self::new(kernel, Plan::Span(landmarks, Basis::Triangular))
    }

    /// F1 as (M⁺)^½ F0, with M the landmarks' Gram matrix. It is a rotation of [`Features::span`],
    /// and takes twice the arithmetic.
    pub fn symmetric_span(kernel: Kernel, landmarks: Landmarks) -> Self {
        Self::new(kernel, Plan::Span(landmarks, Basis::Symmetric))
    }

    /// F2: F1 and then a random projection, unless the span has no more than `dimensions` already.
    /// There are never more columns than landmarks.
    pub fn projected(kernel: Kernel, landmarks: Landmarks, dimensions: usize) -> Self {
        Self::new(kernel, Plan::Span(landmarks, Basis::Projected(dimensions)))
    }

    /// A random projection of the rows themselves.
    pub fn projection(dimensions: usize) -> Self {
        Self::new(Kernel::linear(), Plan::Projection(dimensions))
    }

    /// Features whose inner product is the kernel on average: random Fourier features for `rbf` and
    /// `laplacian` (Rahimi and Recht, 2007), and for a polynomial a sketch that multiplies one ±1
    /// projection for each degree (Kar and Karnick, 2012).
    pub fn random(kernel: Kernel, columns: usize) -> Self {
        Self::new(kernel, Plan::Random { columns, orthogonal: false })
    }

    /// Random Fourier features for `rbf` whose frequencies are orthogonal, which lowers the variance.
    pub fn orthogonal(kernel: Kernel, columns: usize) -> Self {
        Self::new(kernel, Plan::Random { columns, orthogonal: true })
    }

    /// The exact map of a polynomial kernel, or the series of `rbf` up to the degree `order`.
    pub fn explicit(kernel: Kernel, order: u32) -> Self {
        Self::new(kernel, Plan::Explicit { order })
    }

    /// Whether a random projection has entries ±1, rather than Gaussian ones.
    pub fn signs(self, signs: bool) -> Self {
        Self { signs, ..self }
    }

    pub(crate) fn sized_by_margin(self) -> Self {
        Self { is_sized_by_margin: true, ..self }
    }

    fn new(kernel: Kernel, plan: Plan) -> Self {
        Self { kernel, plan, signs: false, is_sized_by_margin: false }
    }

    /// Refuses what no rows could put right, as [`Features::fit`] does before it reads any.
    pub fn check(&self) -> Result<()> {
        let kernel = &self.kernel;
        let family = kernel.clone().or_degree(3)?.or_coef0(0.0)?.or_gamma(1.0)?.family();
        let (map, kernels) = match (&self.plan, family) {
            (Plan::Span(_, Basis::Projected(0)) | Plan::Projection(0), _)
            | (Plan::Random { columns: 0, .. }, _) => {
                return Err(Error::parameter("the number of columns", 0, "at least 1"));
            }
            (Plan::Raw(_) | Plan::Span(..) | Plan::Projection(_), _)
            | (_, Some(Family::Rbf { .. })) => return Ok(()),
            (Plan::Random { orthogonal: true, .. }, _) => ("orthogonal features", "rbf"),
            (_, Some(Family::Polynomial { coef0: 0.0.., .. }))
            | (Plan::Random { .. }, Some(Family::Laplacian { .. })) => return Ok(()),
            (Plan::Random { .. }, _) => {
                ("random features", "rbf, laplacian or a polynomial with coef0 of 0 or more")
            }
            _ => ("explicit features", "rbf or a polynomial with coef0 of 0 or more"),
        };
        Err(Error::Data(format!(
            "there are no {map} for the kernel {kernel}: a map that needs no data must know the \
             kernel's form, which must be {kernels}; landmarks work with any similarity"
        )))
    }
}
