//! The kernels that are tried on each form of rows, the likeliest first, and the learners that fit them.

use super::setting::Method;
use super::subject::{Form, Subject, mean_of};
use crate::diagnose::shape::alignment_for;
use crate::{Examples, Kernel, Result};

/// The most rows that candidates are compared on.
const MOST_SAMPLED: usize = 5000;
/// The vector operations that one candidate's matrix among those rows may take.
const SAMPLE_WORK: f64 = 3e10;
/// A candidate is left out if it would shrink the sample below this.
const FEWEST_SAMPLED: usize = 500;
/// Past this work for the matrix among all the rows, landmarks replace an exact fit.
const EXACT_WORK: f64 = 3e11;
/// Past this many rows, the linear learner fits the linear kernel.
const MOST_ROWS_FOR_LINEAR_KERNEL: usize = 20_000;
/// Landmarks beside an exact fit, and in place of one.
const FEW_LANDMARKS: usize = 400;
const MANY_LANDMARKS: usize = 1500;

/// About the operations, for each pair of rows, of one kernel's fits at every C on every fold.
const FITS_WORK: f64 = 250.0;

/// Multiples of the default `gamma`, for a squared distance and for a plain one.
const SQUARED: &[f64] = &[1.0, 0.25, 4.0];
const PLAIN: &[f64] = &[2.0, 0.5, 8.0];

pub struct Candidate {
    pub kernel: Kernel,
    /// Multiples of the default, wherever the kernel omits `gamma`.
    pub gammas: &'static [f64],
    pub methods: Vec<Method>,
    /// The vector operations for a pair of rows.
    work: f64,
}

struct Proposal {
    expression: String,
    gammas: &'static [f64],
    /// The share of an alignment's table that its band covers.
    band: f64,
}

fn fixed(expression: impl Into<String>) -> Proposal {
    decaying(expression, &[1.0])
}

fn decaying(expression: impl Into<String>, gammas: &'static [f64]) -> Proposal {
    Proposal { expression: expression.into(), gammas, band: 1.0 }
}

fn warping(window: f64) -> Proposal {
    Proposal { band: (2.0 * window).max(0.01), ..decaying(format!("dtw(window={window})"), PLAIN) }
}

fn spectra(lengths: &[u32]) -> String {
    mean_of(&Vec::from_iter(lengths.iter().map(|k| format!("normalize(spectrum(k={k}))"))))
}

fn proposals(form: Form, examples: &Examples<'_>) -> Vec<Proposal> {
    let warpings = || [warping(0.1), warping(0.03), decaying("dtw", PLAIN)];
    match form {
        Form::Texts => vec![
            fixed("words"),
            fixed(mean_of(&["words", &spectra(&[4])])),
            fixed(mean_of(&["words", &spectra(&[1, 2, 3])])),
        ],
        Form::Sequences => {
            // A power of a cosine is a bell around each row's composition.
            let composition = format!("{}^8", spectra(&[1]));
            let mut all = vec![
                fixed(format!("{}^3", spectra(&[1, 2, 3]))),
                fixed(&composition),
                fixed(spectra(&[2, 3, 4])),
                fixed(spectra(&[4, 6, 8])),
                decaying("edit", &[2.0, 6.0]),
            ];
            // One letter that it cannot score, in any row, would end the winner's last fit.
            if let Some(alignment) = alignment_for(examples) {
                all.extend([fixed(&alignment), fixed(mean_of(&[composition, alignment]))]);
            }
            all
        }
        Form::Series => [warping(0.0)].into_iter().chain(warpings()).collect(),
        Form::Curves => {
            [decaying("rbf", SQUARED), fixed("linear")].into_iter().chain(warpings()).collect()
        }
        Form::Bits => vec![fixed("tanimoto"), decaying("rbf", SQUARED), fixed("linear")],
        Form::Sparse => {
            vec![fixed("linear"), fixed("cosine"), fixed("cosine^2"), decaying("rbf", &[1.0, 0.25])]
        }
        Form::Dense => {
            vec![decaying("rbf", SQUARED), fixed("linear"), fixed("(cosine / 2 + 0.5)^4")]
        }
    }
}

impl Candidate {
    /// Those that can be afforded for a fit to this many `rows` of the examples, as a `sample` of them
    /// shows. The first always is.
    pub fn all(
        subject: &Subject,
        examples: &Examples<'_>,
        sample: &Examples<'_>,
        rows: usize,
    ) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for Proposal { expression, gammas, band } in proposals(subject.form, examples) {
            let kernel = subject.kernel(&expression)?;
            let work = band * kernel.work(sample, 1.0);
            let methods = methods(subject.form, &kernel, work, rows);
            let candidate = Self { kernel, gammas, methods, work };
            if all.is_empty() || candidate.affordable_rows() >= rows.min(FEWEST_SAMPLED) {
                all.push(candidate);
            }
        }
        Ok(all)
    }

    /// About the vector operations of trying it on this many rows.
    pub fn work_on(&self, rows: usize) -> f64 {
        let paths = (self.gammas.len() * self.methods.len()) as f64;
        (rows as f64).powi(2) * (self.work + paths * FITS_WORK)
    }

    /// The size of sample that it can be tried on.
    pub fn affordable_rows(&self) -> usize {
        MOST_SAMPLED.min((SAMPLE_WORK / self.work).sqrt() as usize)
    }
}

fn methods(form: Form, kernel: &Kernel, work: f64, rows: usize) -> Vec<Method> {
    // Most of a sparse row's terms would occur in no landmark.
    let needs_every_row = matches!(form, Form::Texts | Form::Sparse);
    if kernel.is_linear() && rows > MOST_ROWS_FOR_LINEAR_KERNEL {
        vec![Method::Linear]
    } else if work * (rows as f64).powi(2) > EXACT_WORK && !needs_every_row {
        vec![Method::Landmarks(MANY_LANDMARKS)]
    } else if kernel.is_psd() {
        vec![Method::Exact]
    } else {
        // On a similarity that is no kernel, either may do much better than the other.
        vec![Method::Exact, Method::Landmarks(FEW_LANDMARKS)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alignment_must_score_every_row_and_not_only_the_sample() {
        let is_aligned = |last: &str| {
            let all = Examples::strings(["WCHY", "KLMN", last]).unwrap();
            let (subject, sample) = (Subject::of(&all).unwrap(), all.select(&[0, 1]).unwrap());
            let candidates = Candidate::all(&subject, &all, &sample, all.len()).unwrap();
            candidates.iter().any(|one| one.kernel.to_string().contains("smith_waterman"))
        };
        assert!(is_aligned("PQRS"));
        assert!(!is_aligned("PQ-S"));
    }
}
