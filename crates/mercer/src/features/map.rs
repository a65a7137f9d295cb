//! A fitted feature map, and what it holds.

use std::sync::{Arc, OnceLock};

use mercer_kernels::expression::Family;
use serde::{Deserialize, Serialize};

use super::monomials::Monomials;
use super::transform::Engine;
use crate::model::{Attachments, KernelInput};
use crate::schema::{Layout, Schema};
use crate::{ColumnKind, Error, Examples, Input, Kernel, Preparation, Result, Warning};

/// A fitted map from rows to features, made by [`Features`](crate::Features) or
/// [`KernelPca`](crate::KernelPca). Cloning is cheap.
#[derive(Clone)]
pub struct FeatureMap {
    pub(super) parts: Arc<Parts>,
    pub(super) attachments: Attachments,
    pub(super) engine: Arc<OnceLock<Engine>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Raw,
    Span,
    Projected,
    Projection,
    Fourier,
    Sketch,
    Polynomial,
    Series,
    Pca,
}

/// Everything about a map but its arrays. This is the JSON entry of its file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub kind: Kind,
    pub kernel: Kernel,
    pub width: usize,
    pub columns: usize,
    /// The factors of a sketch's column, or the highest degree of an explicit map; otherwise 1.
    pub degree: u32,
    pub warnings: Vec<Warning>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spectrum: Option<Spectrum>,
}

/// What a map of principal components has besides.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spectrum {
    pub eigenvalues: Vec<f64>,
    /// The sum of all the eigenvalues, unless some are negative or all are zero.
    pub trace: Option<f64>,
    pub residual: f64,
    pub iterations: u64,
}

impl Spectrum {
    fn suits(&self, columns: usize) -> bool {
        self.eigenvalues.len() == columns
            && self.eigenvalues.iter().all(|&value| value >= 0.0)
            && self.trace.is_none_or(|trace| trace > 0.0)
    }
}

pub struct Parts {
    pub description: Description,
    pub landmarks: Option<Examples<'static>>,
    pub landmark_rows: Vec<usize>,
    /// A row for each landmark or feature, which multiplies it.
    pub weights: Vec<f64>,
    /// Added to the products with `weights`.
    pub offsets: Vec<f64>,
}

impl Parts {
    /// With no arrays yet.
    pub fn new(kind: Kind, kernel: Kernel, width: usize, columns: usize) -> Self {
        let description = Description {
            kind,
            kernel,
            width,
            columns,
            degree: 1,
            warnings: Vec::new(),
            spectrum: None,
        };
        Self {
            description,
            landmarks: None,
            landmark_rows: Vec::new(),
            weights: Vec::new(),
            offsets: Vec::new(),
        }
    }

    pub fn landmark_count(&self) -> usize {
        self.landmarks.as_ref().map_or(self.landmark_rows.len(), Examples::len)
    }

    /// The columns of `weights`.
    pub fn products(&self) -> usize {
        self.description.columns.saturating_mul(self.description.degree as usize)
    }

    fn is_consistent(&self) -> bool {
        let Description { kind, ref kernel, width, columns, degree, ref spectrum, .. } =
            self.description;
        let (landmarks, products) = (self.landmark_count(), self.products());
        let has_landmarks = landmarks > 0
            && kernel.is_precomputed() == self.landmarks.is_none()
            && [0, landmarks].contains(&self.landmark_rows.len())
            && (self.landmarks.is_some() || self.landmark_rows.iter().all(|&row| row < width));
        let takes_numbers =
            width > 0 && self.landmarks.is_none() && kernel.input() == Input::Numbers;
        let fits_kind = match (kind, kernel.family()) {
            (Kind::Raw, _) => columns == landmarks && degree == 1,
            (Kind::Pca, _) => self.landmark_rows.iter().copied().eq(0..landmarks) && degree == 1,
            (Kind::Span | Kind::Projected | Kind::Projection | Kind::Fourier, _) => degree == 1,
            (Kind::Sketch, _) => degree > 0,
            (Kind::Polynomial, Some(family @ Family::Polynomial { .. }))
            | (Kind::Series, Some(family @ Family::Rbf { .. })) => {
                Monomials::columns(family, width, degree).is_ok_and(|all| all == columns)
            }
            (Kind::Polynomial | Kind::Series, _) => false,
        };
        let (weight_rows, offsets) = match kind {
            Kind::Raw | Kind::Polynomial | Kind::Series => (0, 0),
            Kind::Span | Kind::Projected => (landmarks, 0),
            Kind::Pca => (landmarks, columns),
            Kind::Projection => (width, 0),
            Kind::Fourier | Kind::Sketch => (width, products),
        };
        let needs_landmarks = matches!(kind, Kind::Raw | Kind::Span | Kind::Projected | Kind::Pca);
        let fits_input =
            if needs_landmarks { has_landmarks } else { landmarks == 0 && takes_numbers };
        fits_kind
            && fits_input
            && spectrum.as_ref().map_or(columns > 0, |spectrum| spectrum.suits(columns))
            && spectrum.is_some() == (kind == Kind::Pca)
            && kernel.is_settled()
            && self.weights.len() == weight_rows.saturating_mul(products)
            && self.offsets.len() == offsets
    }
}

impl FeatureMap {
    pub(super) fn new(parts: Parts) -> Result<Self> {
        if !parts.is_consistent() {
            return Err(Error::Model("the feature map's parts do not fit together".into()));
        } else if !parts.weights.iter().chain(&parts.offsets).all(|value| value.is_finite()) {
            return Err(Error::Overflow);
        }
        parts.landmarks.iter().try_for_each(|rows| parts.description.kernel.check(rows))?;
        Ok(Self::unchecked(parts))
    }

    pub(super) fn unchecked(parts: Parts) -> Self {
        Self { parts: Arc::new(parts), attachments: Attachments::default(), engine: Arc::default() }
    }

    pub(super) fn kernel_input(&self) -> KernelInput<'_> {
        KernelInput { kernel: self.kernel(), width: self.width(), kept: self.landmarks() }
    }

    pub(crate) fn prepared_by(mut self, preparation: Preparation) -> Self {
        self.attachments.prepare_by(preparation);
        self
    }

    /// What the map does to raw rows first, if anything.
    pub fn preparation(&self) -> Option<&Preparation> {
        self.attachments.preparation.as_deref()
    }

    /// As [`Model::schema`](crate::Model::schema).
    pub fn schema(&self) -> Option<&Schema> {
        self.attachments.schema.as_deref()
    }

    #[doc(hidden)]
    pub fn with_schema(mut self, schema: Schema) -> Self {
        self.attachments.schema = Some(Arc::new(schema));
        self
    }

    #[doc(hidden)]
    pub fn layout(&self) -> Layout {
        self.attachments.layout(self.kernel_input())
    }

    /// The name and kind of each column that rows need; none unless it was fitted to a table.
    pub fn input_columns(&self) -> Vec<(&str, ColumnKind)> {
        self.attachments.input_columns(self.kernel_input())
    }

    /// Fourier features of the caller's own drawing: `weights` has a row for each feature.
    pub(crate) fn from_frequencies(
        kernel: Kernel,
        weights: Vec<f64>,
        offsets: Vec<f64>,
    ) -> Result<Self> {
        let (width, columns) = (weights.len() / offsets.len().max(1), offsets.len());
        Self::new(Parts { weights, offsets, ..Parts::new(Kind::Fourier, kernel, width, columns) })
    }

    /// One of `raw`, `span`, `projected`, `projection`, `fourier`, `sketch`, `polynomial`,
    /// `series` and `pca`.
    pub fn kind(&self) -> &'static str {
        match self.parts.description.kind {
            Kind::Raw => "raw",
            Kind::Span => "span",
            Kind::Projected => "projected",
            Kind::Projection => "projection",
            Kind::Fourier => "fourier",
            Kind::Sketch => "sketch",
            Kind::Polynomial => "polynomial",
            Kind::Series => "series",
            Kind::Pca => "pca",
        }
    }

    /// The kernel, with every parameter filled in; `linear` for a projection.
    pub fn kernel(&self) -> &Kernel {
        &self.parts.description.kernel
    }

    /// The number of features that go in; for `precomputed`, the number of training rows.
    pub fn width(&self) -> usize {
        self.parts.description.width
    }

    /// The number of features that come out.
    pub fn columns(&self) -> usize {
        self.parts.description.columns
    }

    /// The highest degree of an explicit map, or the factors of a sketch's column; otherwise 1.
    pub fn degree(&self) -> u32 {
        self.parts.description.degree
    }

    /// A name for each column: an explicit map's monomials in the names that `feature` gives, such
    /// as `x0^2 x1`, and otherwise the kind and a number, such as `span0`.
    pub fn column_names(&self, feature: impl Fn(usize) -> String) -> Vec<String> {
        match Monomials::of(&self.parts.description) {
            Some(monomials) => monomials.names(feature),
            None => (0..self.columns()).map(|column| format!("{}{column}", self.kind())).collect(),
        }
    }

    /// The landmarks, if the map has any and its kernel is not `precomputed`.
    pub fn landmarks(&self) -> Option<&Examples<'static>> {
        self.parts.landmarks.as_ref()
    }

    /// The row that each landmark was drawn from; none if they were given as examples.
    pub fn landmark_rows(&self) -> &[usize] {
        &self.parts.landmark_rows
    }

    /// The matrix that the map multiplies by, if any: a row for each landmark, or else for each
    /// feature. A sketch has a block of columns for each of its factors.
    pub fn weights(&self) -> &[f64] {
        &self.parts.weights
    }

    /// What a Fourier map, a sketch or a PCA adds to each product with [`FeatureMap::weights`].
    pub fn offsets(&self) -> &[f64] {
        &self.parts.offsets
    }

    /// What the user should know about the fit.
    pub fn warnings(&self) -> &[Warning] {
        &self.parts.description.warnings
    }

    /// Text that was attached under `key`.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.attachments.annotations.get(key).map(String::as_str)
    }

    /// Attaches text that is saved with the map, and has no effect on it.
    pub fn annotate(&mut self, key: impl Into<String>, text: impl Into<String>) {
        self.attachments.annotations.insert(key.into(), text.into());
    }
}

impl std::fmt::Debug for FeatureMap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (kind, kernel, columns) = (self.kind(), self.kernel(), self.columns());
        write!(formatter, "FeatureMap({kind}, {kernel}, {columns} columns)")
    }
}
