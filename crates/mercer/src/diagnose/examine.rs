//! Taking each kernel through the figures, on one sample.

use std::time::Duration;

use mercer_kernels::Job;

use super::sample::{self, Sample, Subject};
use super::{
    Bound, ClassDiagnosis, Diagnosis, Goodness, Margins, Spectrum, advice, curve, separator,
};
use crate::labels::Target;
use crate::select::Metric;
use crate::sorting::SortByRank;
use crate::{Error, Examples, Kernel, Labels, Result, Scaling};

/// The largest classes that are each reported against the rest.
const MOST_CLASSES: usize = 50;

/// In the order given, and not yet ranked.
pub fn each(
    kernels: &[Kernel],
    examples: &Examples<'_>,
    labels: &Labels,
    metric: Metric,
    scaling: Scaling,
    job: &Job<'_>,
) -> Result<Vec<Result<Diagnosis>>> {
    let (for_warps, rest) = match scaling {
        Scaling::Learned => Some(sample::set_aside_for_warps(labels, job.seed())?).unzip(),
        _ => (None, None),
    };
    let labels = rest.as_ref().unwrap_or(labels);
    // Candidates are compared on the same rows, as many as the costliest that suits them allows.
    let mut sample = Sample::draw(kernels.iter(), examples, labels, metric, job.seed())?;
    let checks: Vec<Result<&Kernel>> = kernels
        .iter()
        .map(|kernel| sample.check(kernel, examples, scaling).map(|()| kernel))
        .collect();
    if checks.iter().any(Result::is_err) {
        sample =
            Sample::draw(checks.iter().flatten().copied(), examples, labels, metric, job.seed())?;
    }
    sample.for_warps = for_warps;
    job.progress().problems = kernels.len();
    let (mut all, mut has_one) = (Vec::new(), false);
    for check in checks {
        let found = check.and_then(|kernel| {
            let subject = || Subject::new(kernel, &sample, examples, scaling, job);
            if has_one {
                check_time(job)?;
                return examine_in_time(&subject()?, &sample, job);
            }
            // The first is finished whatever the time limit.
            let subject = subject()?;
            let unhurried = job.nested().without_time_limit();
            Job::run(&unhurried, f64::INFINITY, |job| examine(&subject, &sample, job))
        });
        job.check()?;
        job.progress().solved += 1;
        has_one |= found.is_ok();
        match found {
            Err(error) if error.ends_a_search() => return Err(error),
            found => all.push(found),
        }
    }
    Ok(all)
}

fn check_time(job: &Job<'_>) -> Result<()> {
    if job.is_out_of_time() {
        return Err(Error::Resources("the time limit passed before it was finished".into()));
    }
    Ok(())
}

fn examine_in_time(subject: &Subject, sample: &Sample, job: &Job<'_>) -> Result<Diagnosis> {
    let found = Job::run(&job.nested(), f64::INFINITY, |job| {
        job.within_time_limit(Duration::ZERO, |job| examine(subject, sample, job))
    });
    // Fits that were cut short would misjudge it.
    check_time(job)?;
    found?.ok_or(Error::TimeLimit)
}

fn examine(subject: &Subject, sample: &Sample, job: &Job<'_>) -> Result<Diagnosis> {
    let spectrum = Spectrum::of(&subject.square, &sample.rows, job)?;
    let (curve, next) = curve::measure(subject, sample, spectrum.is_psd, job)?;
    let classes = against_the_rest(subject, sample, spectrum.is_psd, curve.c, job)?;
    let asked = classes.iter().map(|class| match &class.margins {
        Some(margins) => margins.landmarks,
        None => class.goodness.landmarks,
    });
    let most = asked.collect::<Option<Vec<f64>>>().and_then(|all| all.into_iter().reduce(f64::max));
    let end = curve.points[curve.points.len() - 1];
    let mut diagnosis = Diagnosis {
        kernel: subject.kernel.without_frequencies(),
        rank: 0,
        rows: sample.population,
        sampled_rows: sample.rows.len(),
        metric: sample.metric,
        estimated_error: end.error,
        interval: end.interval,
        guessing_error: sample.yardstick().guessing_error(),
        spectrum,
        classes,
        curve,
        landmarks_in_theory: most
            .map(|value| Bound { value, vacuous: value > sample.population as f64 }),
        advice: Vec::new(),
        next,
    };
    diagnosis.advice = advice::give(&diagnosis, subject);
    Ok(diagnosis)
}

fn against_the_rest(
    subject: &Subject,
    sample: &Sample,
    is_psd: bool,
    c: f64,
    job: &Job<'_>,
) -> Result<Vec<ClassDiagnosis>> {
    let Target::Classes { names, of_row } = &sample.labels.target else { return Ok(Vec::new()) };
    let (square, own_value) = subject.square.bounded(is_psd);
    let of_row = &of_row[..square.len];
    let hands = sample.hands(square.len, 0);
    let count = |rows: &[usize], class: usize| {
        rows.iter().filter(|&&row| of_row[row] as usize == class).count()
    };
    let is_in_every_hand = |&class: &usize| {
        [&hands.fit, &hands.reference, &hands.evaluation]
            .iter()
            .all(|rows| (1..rows.len()).contains(&count(rows, class)))
    };
    let mut classes: Vec<usize> =
        (usize::from(names.len() == 2)..names.len()).filter(is_in_every_hand).collect();
    classes.sort_by_rank(|&class| std::cmp::Reverse(count(&hands.fit, class)));
    classes.truncate(MOST_CLASSES);
    classes.sort_unstable();
    let among_fit = square.among(&hands.fit);
    job.map(classes, |class| {
        let signs: Vec<f64> =
            of_row.iter().map(|&own| if own as usize == class { 1.0 } else { -1.0 }).collect();
        let problem = separator::Problem {
            square: &square,
            among_fit: &among_fit,
            signs: &signs,
            hands: &hands,
            job,
        };
        Ok(ClassDiagnosis {
            class: names[class].clone(),
            margins: is_psd
                .then(|| Margins::of(&problem, c * own_value, sample.population))
                .transpose()?,
            goodness: Goodness::of(&problem)?,
        })
    })
}
