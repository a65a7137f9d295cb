//! From a model to LIBSVM's text, with every number exact.

use std::fmt::{Display, Write};

use mercer_io::Shortest;

use super::{FIRST_INDEX, KERNELS, LAPLACE_SCALE, SERIAL_NUMBERS, TYPES, slot};
use crate::model::{Output, Parts, class_pairs};
use crate::{Class, Error, Kernel, Model, Result};

fn refusal(reason: impl Display) -> Error {
    Error::Model(format!("LIBSVM's format cannot hold this model: {reason}"))
}

pub fn text(model: &Model) -> Result<String> {
    // Every part is named, so that a new one cannot be left out of the file unnoticed.
    let Parts {
        description,
        support: _,
        examples: _,
        coefficients: _,
        weights: _,
        intercepts,
        sigmoids,
        history,
        residuals: _,
        process: _,
    } = &*model.parts;
    if model.preparation().is_some_and(|own| own.scaling() == crate::Scaling::Learned) {
        return Err(refusal("it has learned a warp for each column"));
    } else if model.preparation().is_some() || !model.input_columns().is_empty() {
        return Err(refusal("it scales its features, or finds them by name"));
    } else if history.as_ref().is_some_and(|history| history.variant == crate::Variant::Voted) {
        return Err(refusal("it predicts by a vote"));
    } else if model.targets() > 1 {
        return Err(refusal("it predicts several targets"));
    }
    let (svm_type, rho) = match description.output {
        Output::OneAgainstRest => {
            return Err(refusal(
                "it fits each class against the rest, and LIBSVM only fits pairs of classes",
            ));
        }
        Output::Multilabel => return Err(refusal("it gives a row several labels")),
        Output::OneAgainstOne => ("c_svc", intercepts.clone()),
        Output::Value => ("epsilon_svr", vec![-intercepts[0]]),
        // LIBSVM's inliers score above zero, and these score above −precision.
        Output::Inlier { precision } => ("one_class", vec![-intercepts[0] - precision]),
    };
    let svm_type = TYPES.iter().find(|row| row.1 == model.learner()).map_or(svm_type, |row| row.0);
    let labels = model.classes().iter().map(label).collect::<Result<Vec<_>>>()?;
    let mut text = format!("svm_type {svm_type}\n{}", kernel_lines(model.kernel())?);
    let (lines, counts) = support_lines(model)?;

    push_line(&mut text, "nr_class", [labels.len().max(2)]);
    push_line(&mut text, "total_sv", [lines.len()]);
    push_line(&mut text, "rho", rho.into_iter().map(Shortest));
    push_line(&mut text, "label", labels);
    push_line(&mut text, "probA", sigmoids.iter().map(|sigmoid| Shortest(-sigmoid.slope)));
    push_line(&mut text, "probB", sigmoids.iter().map(|sigmoid| Shortest(sigmoid.offset)));
    if description.output == Output::Value {
        let scale = model.annotation(LAPLACE_SCALE).and_then(|scale| scale.parse().ok());
        push_line(&mut text, "probA", scale.map(Shortest));
    }
    push_line(&mut text, "nr_sv", counts);
    text += "SV\n";
    text.extend(lines);
    Ok(text)
}

/// Adds a line of the header, unless it has no values.
fn push_line(text: &mut String, name: &str, values: impl IntoIterator<Item = impl Display>) {
    let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    if !values.is_empty() {
        *text += &format!("{name} {}\n", values.join(" "));
    }
}

fn label(class: &Class) -> Result<i32> {
    let label = match class {
        Class::Boolean(name) => Some(i32::from(*name)),
        class => class.to_string().parse().ok(),
    };
    label.ok_or_else(|| {
        refusal(format_args!(
            "its classes are 32-bit integers, and {:?} is not one",
            class.to_string()
        ))
    })
}

/// A kernel that LIBSVM has is printed as its name and its parameters, and nothing else.
fn kernel_lines(kernel: &Kernel) -> Result<String> {
    let expression = kernel.to_string();
    let (name, given) =
        expression.trim_end_matches(')').split_once('(').unwrap_or((&expression, ""));
    let parameter_line = |parameter: &str| {
        let (name, value) = parameter.split_once('=')?;
        Some(format!("{name} {}\n", Shortest(value.parse().ok()?)))
    };
    let kernel_type = KERNELS.iter().find(|row| row.1 == name).map(|row| row.0);
    let parameters: Option<String> = given.split_terminator(", ").map(parameter_line).collect();
    let lines = kernel_type
        .zip(parameters)
        .map(|(name, parameters)| format!("kernel_type {name}\n{parameters}"));
    lines.ok_or_else(|| {
        refusal(format_args!(
            "it has the kernels linear, poly, rbf, sigmoid and precomputed, but not {kernel}"
        ))
    })
}

fn line(coefficients: &[f64], entries: Vec<(u32, f64)>, first_index: u64) -> String {
    let coefficients: Vec<_> =
        coefficients.iter().map(|&value| Shortest(value).to_string()).collect();
    let mut line = coefficients.join(" ");
    for (column, value) in entries {
        let _ = write!(line, " {}:{}", u64::from(column) + first_index, Shortest(value));
    }
    line + "\n"
}

/// A line for each support vector, and how many of them each class has.
fn support_lines(model: &Model) -> Result<(Vec<String>, Vec<usize>)> {
    let (classes, mut counts) = (model.classes().len(), model.support_counts().to_vec());
    // Landmarks belong to no class, and with one function it does not matter which has them.
    let unclaimed = model.support().len() - counts.iter().sum::<usize>();
    if let Some(first) = counts.first_mut() {
        *first += unclaimed;
    }
    let sign = if classes > 0 { -1.0 } else { 1.0 };
    let first_index = match model.annotation(FIRST_INDEX) {
        Some(index) => u64::from(index != "0"),
        None => model.schema().map_or(1, |schema| schema.index(0)),
    };
    // A model that has only w is the same as one whose one support vector is w.
    if let (None, Some(weights)) = (model.support_vectors(), model.weights(0)) {
        if classes > 2 {
            return Err(refusal("it has more than two classes, and no support vectors"));
        }
        return Ok((vec![line(&[sign], weights, first_index)], [1, 0][..classes].to_vec()));
    }

    let per_line = classes.max(2) - 1;
    let mut table = vec![0.0; model.support().len() * per_line];
    let class_of: Vec<usize> =
        (0..classes).flat_map(|class| std::iter::repeat_n(class, counts[class])).collect();
    for (function, (a, b)) in class_pairs(per_line + 1).enumerate() {
        for (place, value) in model.coefficients(function) {
            let slot = match class_of.get(place as usize) {
                Some(&class) if class == b => slot(b, a),
                Some(&class) if class != a => {
                    return Err(refusal("a pair of classes uses the rows of a third"));
                }
                _ => slot(a, b),
            };
            table[place as usize * per_line + slot] = sign * value;
        }
    }
    let serial_numbers = serial_numbers(model)?;
    let lines = table.chunks(per_line).enumerate().map(|(place, coefficients)| {
        match model.support_vectors() {
            Some(examples) => {
                line(coefficients, examples.entries(place).unwrap_or_default(), first_index)
            }
            None => {
                let row = model.support()[place];
                let number =
                    serial_numbers.as_ref().map_or(row + 1, |numbers| numbers[row as usize]);
                line(coefficients, vec![(0, number.into())], 0)
            }
        }
    });
    Ok((lines.collect(), counts))
}

fn serial_numbers(model: &Model) -> Result<Option<Vec<u32>>> {
    let parse = |text: &str| {
        let numbers: Option<Vec<u32>> = text.split(' ').map(|word| word.parse().ok()).collect();
        let numbers = numbers.filter(|numbers| numbers.len() == model.width());
        numbers.ok_or_else(|| {
            refusal(format_args!("its {SERIAL_NUMBERS} do not match its training rows"))
        })
    };
    match model.annotation(SERIAL_NUMBERS) {
        Some(text) => parse(text).map(Some),
        None => Ok(model.schema().and_then(|schema| schema.serial_numbers.clone())),
    }
}
