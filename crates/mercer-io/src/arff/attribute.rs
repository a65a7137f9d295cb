//! An attribute's declaration, and what its values mean.

use std::collections::HashMap;

use super::dates::DateForm;
use super::values::{self, Line, Separator, Value};
use super::{after, fault};
use crate::table::{Cells, Texts};
use crate::{Fault, Markers, Problem, excerpt};

pub struct Attribute {
    pub name: String,
    kind: Kind,
    /// The levels, or else an empty string and the strings so far.
    texts: Texts,
}

enum Kind {
    Numeric,
    /// With the place of each level.
    Nominal(HashMap<String, u32>),
    String,
    Date(DateForm),
}

impl Attribute {
    /// From what follows `@attribute`.
    pub fn parse(declaration: &str) -> Result<Self, Problem> {
        let mut rest = declaration;
        let name: String = if rest.starts_with(['\'', '"']) {
            values::take(&mut rest, Separator::CommaOrSpace, false)?.text.into()
        } else {
            let (name, after) = rest.split_at(rest.find([' ', '\t', '{']).unwrap_or(rest.len()));
            rest = after.trim_ascii_start();
            name.into()
        };
        let wrong = |cause: &str| fault(format!("attribute {:?} {cause}", excerpt(&name)));
        let is = |word: &str| after(word, rest).is_some();
        let mut texts = Texts::default();
        let kind = if let Some(list) = rest.strip_prefix('{') {
            let levels = levels(list)?.ok_or_else(|| wrong("has no } after its levels"))?;
            texts = levels.iter().collect();
            Kind::Nominal(levels.into_iter().zip(0..).collect())
        } else if is("numeric") || is("real") || is("integer") {
            Kind::Numeric
        } else if is("string") {
            texts.push("");
            Kind::String
        } else if let Some(mut pattern) = after("date", rest) {
            Kind::Date(match values::is_comment(pattern) {
                true => DateForm::Iso,
                false => DateForm::new(&values::take(&mut pattern, Separator::Comma, false)?.text)
                    .map_err(|cause| wrong(&cause))?,
            })
        } else if is("relational") {
            return Err(wrong(
                "is relational, which Mercer does not read; give each value an attribute of its \
                 own, or save series in aeon's .ts format",
            ));
        } else {
            return Err(wrong(&format!(
                "has the type {:?}; expected numeric, string, date or levels such as {{a, b}}, and \
                 quotes round a name that has spaces",
                excerpt(rest)
            )));
        };
        Ok(Self { name, kind, texts })
    }

    /// The number that stands for a value. It is NaN for a missing one.
    pub fn number(&mut self, value: &Value<'_>, markers: &Markers) -> Result<f64, Problem> {
        let text = &*value.text;
        let number = match &self.kind {
            _ if value.is_missing() => Some(f64::NAN),
            Kind::Numeric => fast_float2::parse(text.trim_ascii()).ok(),
            Kind::Nominal(places) => places.get(text).map(|&place| place.into()),
            Kind::Date(form) => form.seconds(text),
            Kind::String => {
                self.texts.push(text);
                if self.texts.is_too_large() {
                    return Err(Problem::LargeColumn);
                }
                Some((self.texts.len() - 1) as f64)
            }
        };
        let marked = || markers.is_missing_number(text).then_some(f64::NAN);
        number.or_else(marked).ok_or_else(|| self.misfit(excerpt(text)))
    }

    fn misfit(&self, value: String) -> Problem {
        let cause = match &self.kind {
            Kind::Date(form) => format!("is no date of the form {:?}", excerpt(form.pattern())),
            Kind::Nominal(_) => "is not among the levels that it declares".into(),
            Kind::Numeric | Kind::String => {
                return Problem::Cell { column: self.name.clone(), value, fault: Fault::NotNumber };
            }
        };
        fault(format!(
            "attribute {:?} has {value:?}, which {cause}; correct it, or give --missing WORD if it \
             marks a missing value",
            excerpt(&self.name)
        ))
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, Kind::Numeric)
    }

    /// The level of each row, if it has levels.
    pub fn levels_in(&self, numbers: &[f64]) -> impl Iterator<Item = &str> {
        let len = if matches!(self.kind, Kind::Nominal(_)) { numbers.len() } else { 0 };
        numbers[..len].iter().map(|&number| self.text(number))
    }

    pub fn cells(&self, numbers: Vec<f64>) -> Cells {
        match self.kind {
            Kind::Numeric => Cells::Numbers(numbers),
            Kind::Date(_) => Cells::Dates(numbers),
            Kind::Nominal(_) | Kind::String => {
                Cells::Text(numbers.into_iter().map(|number| self.text(number)).collect())
            }
        }
    }

    fn text(&self, number: f64) -> &str {
        if number < self.texts.len() as f64 { self.texts.get(number as usize) } else { "" }
    }
}

/// From what follows the opening brace. `None` if that is not closed.
fn levels(list: &str) -> Result<Option<Vec<String>>, Problem> {
    let separator = if list.contains(',') { Separator::Comma } else { Separator::CommaOrSpace };
    let Line { values, rest } = Line::split_braced(list.trim_ascii_start(), separator)?;
    let levels = values.into_iter().filter(|value| !value.is_absent());
    let mut levels = Vec::from_iter(levels.map(|value| value.text.into_owned()));
    // With no comma, several words may also be one level.
    if separator == Separator::CommaOrSpace && levels.len() > 1 {
        levels.push(levels.join(" "));
    }
    Ok(rest.starts_with('}').then_some(levels))
}
