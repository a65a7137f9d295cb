//! From LIBSVM's text to a model. Nothing is allocated for a size that the header only claims.

use mercer_kernels::vectors::{Storage, Vectors};

use super::header::{Header, Line};
use super::{FIRST_INDEX, KERNELS, LAPLACE_SCALE, TYPES, slot};
use crate::labels::MOST_CLASSES;
use crate::model::{Description, Output, Parts, Sigmoid, class_pairs};
use crate::schema::{Format, Schema};
use crate::{Class, Error, Kernel, Labels, Model, Result};

pub fn model(text: &str) -> Result<Model> {
    let lines = (1..).zip(text.lines()).map(|(number, text)| Line { number, text: text.trim() });
    let mut lines = lines.filter(|line| !line.text.is_empty());
    let header = Header::read(&mut lines)?;
    let mut description = describe(&header)?;
    let functions = description.functions();
    let rho: Vec<f64> = header.list("rho", functions)?;

    let found = lines.clone().count();
    check_count(&header, &description, found)?;
    if !text.trim_end_matches([' ', '\t']).ends_with('\n') {
        return Err(Error::Model(
            "the model may be truncated: its last line has no line ending; add one if it is whole"
                .into(),
        ));
    }
    let mut body = Body::new(description.classes.len().max(2) - 1);
    lines.try_for_each(|line| body.push(line, description.kernel.is_precomputed()))?;

    let terms = body.terms(&description.support_counts);
    let from_zero = body.indices.contains(&0);
    let (support, examples) = if description.kernel.is_precomputed() {
        description.width = body.serial_numbers.iter().max().map_or(1, |&last| last as usize);
        (body.serial_numbers.iter().map(|number| number - 1).collect(), None)
    } else {
        ((0..found as u32).collect(), Some(body.vectors(from_zero)?.into()))
    };
    let output = description.output;
    let (intercepts, sigmoids) = match output {
        Output::OneAgainstOne => (rho, sigmoids(&header, functions)?),
        _ => (vec![-rho[0]], Vec::new()),
    };
    let parts = Parts::of_terms(description, (support, examples), intercepts, terms)?;
    let mut model = Model::new(Parts { sigmoids, ..parts })?;
    if from_zero {
        model.annotate(FIRST_INDEX, "0");
        model = model
            .with_schema(Schema { counts_from_zero: true, ..Schema::of_format(Format::Libsvm) });
    }
    if output == Output::Value && header.has("probA") {
        model.annotate(LAPLACE_SCALE, header.one::<f64>("probA")?.to_string());
    }
    Ok(model)
}

/// Checks that the header promises the support vectors that were `found`.
fn check_count(header: &Header<'_>, description: &Description, found: usize) -> Result<()> {
    let claimed = header.one::<u32>("total_sv")? as usize;
    if found != claimed {
        let problem = format!(
            "the model is truncated or altered: it promises {claimed} support vectors, but has {found}"
        );
        return Err(header.line("total_sv")?.error(problem));
    }
    let counts = &description.support_counts;
    if !counts.is_empty() && counts.iter().sum::<usize>() != found {
        return Err(header.line("nr_sv")?.error("`nr_sv` does not add up to `total_sv`"));
    }
    Ok(())
}

/// All but the width.
fn describe(header: &Header<'_>) -> Result<Description> {
    let (learner, output) = header.choice("svm_type", &TYPES)?;
    let mut description = Description::without_recipe(learner, kernel(header)?, 0, output);
    if output == Output::OneAgainstOne {
        let classes = header.one::<u32>("nr_class")? as usize;
        if !(2..=MOST_CLASSES).contains(&classes) {
            let problem = format!(
                "a classifier has from 2 to {MOST_CLASSES} classes, but this one has {classes}"
            );
            return Err(header.line("nr_class")?.error(problem));
        }
        description.classes =
            header.list::<i32>("label", classes)?.into_iter().map(Class::from).collect();
        if let Err(error) = Labels::numbered(description.classes.clone(), Vec::new()) {
            return Err(header.line("label")?.error(error));
        }
        description.support_counts =
            header.list::<u32>("nr_sv", classes)?.into_iter().map(|count| count as usize).collect();
    }
    Ok(description)
}

fn kernel(header: &Header<'_>) -> Result<Kernel> {
    let (name, parameters) = header.choice("kernel_type", &KERNELS)?;
    let mut kernel: Kernel = name.parse()?;
    for &parameter in parameters {
        let line = header.line(parameter)?;
        let filled = match parameter {
            "degree" => kernel.or_degree(header.one(parameter)?),
            "gamma" => kernel.or_gamma(header.one(parameter)?),
            _ => kernel.or_coef0(header.one(parameter)?),
        };
        kernel = filled.map_err(|error| line.error(error))?;
    }
    Ok(kernel)
}

fn sigmoids(header: &Header<'_>, functions: usize) -> Result<Vec<Sigmoid>> {
    if !header.has("probA") && !header.has("probB") {
        return Ok(Vec::new());
    }
    let pairs =
        header.list::<f64>("probA", functions)?.into_iter().zip(header.list("probB", functions)?);
    Ok(pairs.map(|(a, offset)| Sigmoid { slope: -a, offset }).collect())
}

/// The support vectors' lines.
#[derive(Default)]
struct Body {
    per_line: usize,
    coefficients: Vec<f64>,
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    serial_numbers: Vec<u32>,
}

impl Body {
    fn new(per_line: usize) -> Self {
        Self { per_line, starts: vec![0], ..Self::default() }
    }

    fn push(&mut self, line: Line<'_>, precomputed: bool) -> Result<()> {
        let mut words = line.text.split_ascii_whitespace();
        for _ in 0..self.per_line {
            self.coefficients.push(line.parse(words.next().unwrap_or_default())?);
        }
        if precomputed {
            let word = words.next().unwrap_or_default();
            let number = word.strip_prefix("0:").and_then(|number| line.parse::<u32>(number).ok());
            let number = number.filter(|&number| number > 0);
            self.serial_numbers
                .push(number.ok_or_else(|| line.unexpected("a serial number, such as 0:7", word))?);
            return Ok(());
        }
        let start = self.indices.len();
        for word in words {
            let (index, value) =
                word.split_once(':').ok_or_else(|| line.unexpected("index:value", word))?;
            self.indices.push(line.parse(index)?);
            self.values.push(line.parse(value)?);
        }
        self.starts.push(self.indices.len());
        let ascends = self.indices[start..].is_sorted_by(|a, b| a < b);
        ascends.then_some(()).ok_or_else(|| line.error("the indices must ascend"))
    }

    /// Each function's (support vector, coefficient) terms, given each class's number of them.
    fn terms(&self, counts: &[usize]) -> Vec<Vec<(u32, f64)>> {
        let column = |places: std::ops::Range<usize>, slot: usize, sign: f64| {
            let terms = places.map(move |place| {
                (place as u32, sign * self.coefficients[place * self.per_line + slot])
            });
            terms.filter(|term| term.1 != 0.0)
        };
        if counts.is_empty() {
            return vec![column(0..self.coefficients.len(), 0, 1.0).collect()];
        }
        let mut starts = vec![0];
        counts.iter().enumerate().for_each(|(class, count)| starts.push(starts[class] + count));
        let against = |class: usize, other| {
            column(starts[class]..starts[class + 1], slot(class, other), -1.0)
        };
        class_pairs(counts.len())
            .map(|(a, b)| against(a, b).chain(against(b, a)).collect())
            .collect()
    }

    fn vectors(mut self, from_zero: bool) -> Result<Vectors<'static>> {
        self.indices.iter_mut().for_each(|index| *index -= u32::from(!from_zero));
        let width = self.indices.iter().max().map_or(1, |&last| last as usize + 1);
        let storage = Storage::Sparse {
            starts: self.starts.into(),
            columns: self.indices.into(),
            values: self.values.into(),
        };
        Vectors::new(storage, width)
    }
}
