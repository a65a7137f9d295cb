//! Fitting a feature map.

use std::time::Duration;

use mercer_kernels::Job;
use mercer_kernels::expression::Family;

use super::landmarks::check_budget;
use super::map::{Description, Kind, Parts};
use super::monomials::{Monomials, WORDS_PER_MONOMIAL};
use super::plan::{Basis, Plan};
use super::random::Draws;
use super::survey::{Survey, Wanted};
use super::{Drawn, FeatureMap, Features, Landmarks, SpanFactor};
use crate::questions::Rows;
use crate::{
    Chunk, Error, Examples, Input, Labels, Preparation, Result, Runtime, Scaling, Source, Warning,
};

impl Features {
    /// Draws the map, in one pass. An omitted `gamma` comes from the rows; a map without landmarks
    /// takes only that and their width from them.
    pub fn fit(&self, source: &impl Source, runtime: &Runtime) -> Result<FeatureMap> {
        self.run(Rows::Local(source), runtime)
    }

    pub(crate) fn run(&self, source: Rows<'_>, runtime: &Runtime) -> Result<FeatureMap> {
        self.check()?;
        let work = match &self.plan {
            Plan::Span(landmarks, _) if self.kernel.input() == Input::Numbers => {
                20.0 * (landmarks.count() as f64).powi(2)
            }
            _ if self.kernel.input() != Input::Numbers => f64::INFINITY,
            _ => 0.0,
        };
        let parts = Job::run(runtime, work, |job| match self.plan {
            Plan::Raw(ref landmarks) => {
                Ok(landmark_parts(Kind::Raw, self.draw(landmarks, source, job)?))
            }
            Plan::Span(ref landmarks, basis) => self.fit_span(landmarks, basis, source, job),
            _ => self.fit_oblivious(source, job),
        });
        FeatureMap::new(parts?)
    }

    /// Fits a [`Preparation`] and then the map, which keeps it and so takes raw rows. The labels give
    /// weights, and classes to draw landmarks by; [`Labels::none`] has neither.
    pub fn fit_prepared(
        &self,
        scaling: Scaling,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<FeatureMap> {
        self.check()?;
        let preparation = Preparation::fit_with(examples, labels, &self.kernel, scaling, runtime)?;
        let mut features = Self { kernel: preparation.kernel().clone(), ..self.clone() };
        if let Plan::Raw(landmarks) | Plan::Span(landmarks, _) = &mut features.plan {
            landmarks.prepare(&preparation)?;
        }
        let map = features.fit(&(&preparation.apply(examples)?, labels), runtime)?;
        Ok(map.prepared_by(preparation))
    }

    fn draw(&self, landmarks: &Landmarks, source: Rows<'_>, job: &Job<'_>) -> Result<Drawn> {
        // Only the rows can tell whether there will be as many landmarks as were asked for.
        let check = |rows: usize, values_per_row: f64| {
            let count = match landmarks {
                Landmarks::Uniform(count)
                | Landmarks::PerClass(count)
                | Landmarks::Pivoted(count) => (*count).min(rows),
                _ => landmarks.count(),
            };
            if let Plan::Span(..) = self.plan {
                SpanFactor::check_budget(count, job)?;
            }
            let words = if self.kernel.is_precomputed() { 0.0 } else { 3.0 * values_per_row };
            check_budget(count, words as usize + 8, &format!("{count} landmarks"), job)
        };
        let mut drawn = match source {
            Rows::Local(source) => {
                let check = |chunk: &Chunk<'_>| {
                    check(chunk.first_row + chunk.examples.len(), chunk.examples.values_per_row())
                };
                landmarks.draw(&self.kernel, Rows::Local(&Checked { source, check }), job)
            }
            Rows::Remote(cluster) => {
                check(cluster.rows(), 0.0)?;
                landmarks.draw(&self.kernel, source, job)
            }
        }?;
        if self.is_sized_by_margin {
            drawn.warn_unless_normalized(source, job)?;
        }
        Ok(drawn)
    }

    fn fit_span(
        &self,
        landmarks: &Landmarks,
        basis: Basis,
        source: Rows<'_>,
        job: &Job<'_>,
    ) -> Result<Parts> {
        let drawn = self.draw(landmarks, source, job)?;
        let columns = match basis {
            Basis::Projected(dimensions) => dimensions.min(drawn.len()),
            _ => drawn.len(),
        };
        let whole = |job: &Job<'_>| self.span_of(drawn.clone(), basis, columns, source, job);
        if let Some(parts) = job.within_time_limit(Duration::ZERO, whole)? {
            return Ok(parts);
        }
        // The span of fewer landmarks makes a coarser map with the same columns.
        self.span_of(drawn.thinned(job.seed())?, basis, columns, source, job)
    }

    fn span_of(
        &self,
        mut drawn: Drawn,
        basis: Basis,
        columns: usize,
        source: Rows<'_>,
        job: &Job<'_>,
    ) -> Result<Parts> {
        let len = drawn.len();
        let span = SpanFactor::new(drawn.gram(source, job)?, len, job)?;
        drawn.warnings.extend(span.warnings(&drawn, 1.0));
        let kind = if let Basis::Projected(_) = basis { Kind::Projected } else { Kind::Span };
        let weights = match basis {
            _ if span.rank() == 0 => vec![0.0; len * columns],
            Basis::Symmetric if columns == len => span.symmetric(job)?,
            _ if columns < span.rank() => span.projected(columns, self.signs, job)?,
            _ => span.triangular(columns, job)?,
        };
        let mut parts = Parts { weights, ..landmark_parts(kind, drawn) };
        parts.description.columns = columns;
        Ok(parts)
    }

    /// A map without landmarks.
    fn fit_oblivious(&self, source: Rows<'_>, job: &Job<'_>) -> Result<Parts> {
        let (Survey { kernel, width, .. }, _) =
            Survey::take(&self.kernel, Wanted::NONE, source, job)?;
        if width == 0 {
            return Err(Error::Data("the rows have no features".into()));
        }
        let family = kernel.family().expect("the kernel was checked");
        let (kind, columns, degree) = match (&self.plan, family) {
            (&Plan::Projection(columns), _) => (Kind::Projection, columns, 1),
            (&Plan::Random { columns, .. }, Family::Polynomial { degree, .. }) => {
                (Kind::Sketch, columns, degree)
            }
            (&Plan::Random { columns, .. }, _) => (Kind::Fourier, columns, 1),
            (_, Family::Polynomial { degree, .. }) => {
                (Kind::Polynomial, Monomials::columns(family, width, degree)?, degree)
            }
            (&Plan::Explicit { order }, _) => {
                (Kind::Series, Monomials::columns(family, width, order)?, order)
            }
            _ => unreachable!("the other plans have landmarks"),
        };
        let mut parts = Parts::new(kind, kernel, width, columns);
        parts.description.degree = degree;
        let what = format!("a map from {width} features to {columns}");
        if matches!(kind, Kind::Polynomial | Kind::Series) {
            check_budget(Monomials::count(width, degree)?, WORDS_PER_MONOMIAL, &what, job)?;
            return Ok(parts);
        }
        // The weights are held as they are drawn, and again packed.
        check_budget(2 * (width + 1), parts.products(), &what, job)?;
        self.draw_weights(&mut parts, family, job)?;
        Ok(parts)
    }

    /// Those of a projection, a sketch or a Fourier map, and their offsets.
    fn draw_weights(&self, parts: &mut Parts, family: Family, job: &Job<'_>) -> Result<()> {
        let Description { kind, width, columns, .. } = parts.description;
        let (products, pairs) = (parts.products(), columns.div_ceil(2));
        let mut draws = Draws::new(job);
        let orthogonal = matches!(self.plan, Plan::Random { orthogonal: true, .. });
        (parts.weights, parts.offsets) = match family {
            _ if kind == Kind::Projection => {
                (draws.projection(width, columns, self.signs)?, vec![])
            }
            Family::Polynomial { gamma, coef0, .. } => {
                (draws.signs(width * products, gamma.sqrt())?, draws.signs(products, coef0.sqrt())?)
            }
            Family::Laplacian { gamma } => {
                let frequencies = draws.cauchy(width * pairs, gamma)?;
                draws.paired(&frequencies, columns)?
            }
            Family::Rbf { gamma } => {
                let deviation = (2.0 * gamma).sqrt();
                let drawn =
                    if orthogonal { draws.orthogonal(width, pairs, deviation)? } else { None };
                if orthogonal && drawn.is_none() {
                    let warning = Warning::of_time_limit("the frequencies are not orthogonal");
                    parts.description.warnings.push(warning);
                }
                let frequencies =
                    drawn.map_or_else(|| draws.normals(width * pairs, deviation), Ok)?;
                draws.paired(&frequencies, columns)?
            }
        };
        Ok(())
    }
}

fn landmark_parts(kind: Kind, drawn: Drawn) -> Parts {
    let columns = drawn.len();
    let mut parts = Parts::new(kind, drawn.kernel, drawn.width, columns);
    parts.description.warnings = drawn.warnings;
    Parts { landmarks: drawn.examples, landmark_rows: drawn.rows, ..parts }
}

/// A source whose chunks must each pass a check.
struct Checked<'s, Check> {
    source: &'s dyn Source,
    check: Check,
}

impl<Check: Fn(&Chunk<'_>) -> Result<()> + Sync> Source for Checked<'_, Check> {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> Result<()>) -> Result<()> {
        self.source.read(&mut |chunk| (self.check)(chunk).and_then(|()| visit(chunk)))
    }
}
