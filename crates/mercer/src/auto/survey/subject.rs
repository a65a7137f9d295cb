//! What some rows are, if they are not an ordinary table, and how a kernel gets to read them.

use mercer_kernels::examples::{Cells, Table};

use crate::diagnose::shape::{
    are_bits, holds_vectors, looks_like_series, looks_unscaled, spread_over,
};
use crate::prepare::learned::has_fields;
use crate::prepare::quoted;
use crate::{ColumnKind, Examples, Kernel, Labels, Preparation, Result, Scaling, Treatment};

/// Up to this many columns, each probably has a meaning of its own.
const NARROW: usize = 64;
/// From this many, bits are fingerprints.
const FINGERPRINT: usize = 1024;
/// Past this many, there are too many to learn about one by one.
const VERY_WIDE: usize = 2048;
/// Sparse rows have at most this share of values that are not zero.
const SPARSE: f64 = 0.1;
/// The squared length of an embedding that was normalised is this close to 1, however it was rounded.
const UNIT_LENGTH: f64 = 0.01;

/// Whether a survey is the way to learn from some rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suitability {
    No,
    /// They may also be an ordinary table.
    Perhaps,
    Only,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Texts,
    /// Strings that are not words, such as DNA or proteins.
    Sequences,
    Series,
    /// Rows of numbers that change smoothly, and so may be series.
    Curves,
    Bits,
    Sparse,
    Dense,
}

pub struct Subject {
    pub form: Form,
    pub suitability: Suitability,
    scaling: Scaling,
    /// A table's columns of strings, series or vectors, as an expression spells them.
    compared: Vec<String>,
    /// The lists of columns beside those, each of which gets an `rbf`.
    others: Vec<String>,
    /// Some of the rows, if they are series, to show where their channels are.
    sample: Option<Examples<'static>>,
}

impl Subject {
    pub fn of(examples: &Examples<'_>) -> Option<Self> {
        let sample = examples.select(&spread_over(examples)).ok()?;
        let Some(table) = sample.as_table() else { return Self::of_numbers(&sample) };
        let everything = Labels::none(sample.len());
        let prepared = Preparation::fit(&sample, &everything, &Kernel::default(), Scaling::None);
        let mut ordinary = prepared.as_ref().map_or(Vec::new(), Preparation::summary);
        ordinary.retain(|(_, treatment)| {
            matches!(treatment, Treatment::Numbers { .. } | Treatment::Categories(_))
        });
        let ordinary = Vec::from_iter(ordinary.iter().map(|(name, _)| quoted(name)));
        if let Some(subject) = Self::of_lists(examples, &sample, &ordinary) {
            return Some(subject);
        }
        if table.has(ColumnKind::Strings) && (table.columns().len() == 1 || !has_fields(examples)) {
            return Self::of_strings(table);
        }
        let has_strings = |(_, treatment): (&str, Treatment)| {
            matches!(
                treatment,
                Treatment::Categories(_) | Treatment::Text | Treatment::ManyCategories
            )
        };
        let prepared = prepared.as_ref().ok()?;
        if prepared.summary().into_iter().any(has_strings) {
            return None;
        }
        Self::of_numbers(&prepared.apply(&sample).ok()?)
    }

    fn new(form: Form, suitability: Suitability) -> Self {
        Self {
            form,
            suitability,
            scaling: Scaling::None,
            compared: Vec::new(),
            others: Vec::new(),
            sample: None,
        }
    }

    /// `None` unless the table has series or vectors, beside any `ordinary` columns.
    fn of_lists(
        whole: &Examples<'_>,
        sample: &Examples<'static>,
        ordinary: &[String],
    ) -> Option<Self> {
        let table = whole.as_table()?;
        let (mut series, mut vectors) = (Vec::new(), Vec::new());
        for (place, column) in table.columns().iter().enumerate() {
            if !table.names().is_empty() && holds_vectors(column) {
                vectors.push(place);
            } else if column.kind() == ColumnKind::Series {
                series.push(place);
            }
        }
        let mut others = Vec::from_iter((!ordinary.is_empty()).then(|| ordinary.join(", ")));
        if !series.is_empty() {
            others.extend(vectors.iter().map(|&place| quoted(&table.names()[place])));
            let scaling = if others.is_empty() { Scaling::None } else { Scaling::Auto };
            let sample = Some(sample.clone());
            return Some(Self {
                others,
                scaling,
                sample,
                ..Self::of_columns(Form::Series, table, &series)
            });
        }
        let first = sample.as_table()?.columns()[*vectors.first()?].lists()?;
        let rows = Examples::dense(first.values(), first.vector_length("", None).unwrap_or(1));
        let form = match rows.ok().and_then(|rows| Self::of_numbers(&rows)).map(|own| own.form) {
            Some(form @ (Form::Bits | Form::Sparse)) if vectors.len() == 1 => form,
            _ => Form::Dense,
        };
        // A vector alone becomes plain rows, which every learner takes.
        let compared = if table.columns().len() == 1 { &[][..] } else { &vectors };
        Some(Self { others, scaling: Scaling::Auto, ..Self::of_columns(form, table, compared) })
    }

    fn of_columns(form: Form, table: &Table, places: &[usize]) -> Self {
        let names = places.iter().filter_map(|&place| table.names().get(place));
        Self {
            compared: names.map(|name| quoted(name)).collect(),
            ..Self::new(form, Suitability::Only)
        }
    }

    /// Every column of prose, or else the longest strings: the others are taken for identifiers.
    fn of_strings(table: &Table) -> Option<Self> {
        let all =
            table.columns().iter().enumerate().filter_map(|(place, column)| match column.cells() {
                Cells::Strings(strings) if !column.is_categorical() => Some((place, strings)),
                _ => None,
            });
        let prose = all.clone().filter(|(_, strings)| strings.are_prose());
        let prose: Vec<usize> = prose.map(|(place, _)| place).collect();
        if !prose.is_empty() {
            return Some(Self::of_columns(Form::Texts, table, &prose));
        }
        let (longest, _) = all.max_by_key(|(_, strings)| strings.values().len())?;
        Some(Self::of_columns(Form::Sequences, table, &[longest]))
    }

    fn of_numbers(sample: &Examples<'_>) -> Option<Self> {
        let rows = sample.vectors().ok()?;
        let width = rows.width();
        let sums =
            |term: fn(f64) -> f64| (0..rows.len()).map(move |row| rows.row(row).sum_nonzero(term));
        let is_sparse = sums(|_| 1.0).sum::<f64>() <= SPARSE * rows.len() as f64 * width as f64;
        let has_unit_length =
            sums(|value| value * value).all(|square| (square - 1.0).abs() < UNIT_LENGTH);
        let form = if are_bits(sample) {
            Form::Bits
        } else if is_sparse {
            Form::Sparse
        } else if looks_like_series(sample) {
            Form::Curves
        } else {
            Form::Dense
        };
        let is_surely_no_table = match form {
            Form::Bits => width >= FINGERPRINT,
            _ => width > VERY_WIDE || (width > NARROW && has_unit_length),
        };
        let suitability = match form {
            _ if is_surely_no_table => Suitability::Only,
            Form::Curves => Suitability::Perhaps,
            _ if width > NARROW => Suitability::Perhaps,
            _ => return None,
        };
        let is_uneven = form == Form::Dense && looks_unscaled(sample);
        let scaling = if is_uneven { Scaling::Standard } else { Scaling::None };
        Some(Self { scaling, ..Self::new(form, suitability) })
    }

    /// The preparation, and the rows that it gives. A lone column loses its name, since a search
    /// shares costly values among its fits only on plain rows.
    pub fn prepare<'a>(
        &self,
        examples: &Examples<'a>,
        labels: &Labels,
    ) -> Result<(Preparation, Examples<'a>)> {
        let reader = match self.form {
            Form::Texts | Form::Sequences => "spectrum",
            Form::Series => "dtw",
            Form::Curves | Form::Bits | Form::Sparse | Form::Dense => "rbf",
        };
        let preparation =
            Preparation::fit(examples, labels, &self.on_table(reader)?, self.scaling)?;
        let mut prepared = preparation.apply(examples)?;
        if let Some(table) = prepared.as_table().filter(|_| self.is_lone_column()) {
            prepared = Table::new(Vec::new(), table.columns().to_vec())?.into();
        }
        Ok((preparation, prepared))
    }

    /// The kernel that compares prepared rows by this expression.
    pub fn kernel(&self, expression: &str) -> Result<Kernel> {
        let kernel =
            if self.is_lone_column() { expression.parse()? } else { self.on_table(expression)? };
        Ok(match &self.sample {
            Some(sample) => kernel.with_likely_axes(sample),
            None => kernel,
        })
    }

    /// The same kernel, for rows that are yet to be prepared.
    pub fn for_raw_rows(&self, kernel: &Kernel) -> Result<Kernel> {
        if self.is_lone_column() { self.on_table(&kernel.to_string()) } else { Ok(kernel.clone()) }
    }

    fn is_lone_column(&self) -> bool {
        let is_sequence = matches!(self.form, Form::Texts | Form::Sequences | Form::Series);
        is_sequence && self.compared.len() == 1 && self.others.is_empty()
    }

    /// The mean over the compared columns, and `rbf` on the others.
    fn on_table(&self, expression: &str) -> Result<Kernel> {
        let on = |column: &String| format!("({expression})[{column}]");
        let mut terms: Vec<String> = self.compared.iter().map(on).collect();
        terms.extend(self.others.iter().map(|listed| format!("rbf[{listed}]")));
        Ok(if terms.is_empty() { expression.parse()? } else { mean_of(&terms).parse()? })
    }
}

/// The expression for the mean of some kernels of unit length.
pub fn mean_of(terms: &[impl AsRef<str>]) -> String {
    let terms: Vec<&str> = terms.iter().map(AsRef::as_ref).collect();
    match terms[..] {
        [only] => only.into(),
        [first, second] => format!("({first} + {second}) / 2"),
        // A third would not print as short.
        _ => format!("normalize({})", terms.join(" + ")),
    }
}
