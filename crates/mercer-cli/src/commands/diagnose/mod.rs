//! `mercer diagnose`

mod next_command;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use mercer::diagnose::{Diagnosis, candidates, diagnose_by, usual_metric};
use mercer::internal::SHORTEST_SERIES;
use mercer::select::Metric;
use mercer::{Examples, Input, Kernel, Labels, Preparation, Runtime, Scaling};
use mercer_report::html::{boundary_of, diagnosis_page};
use mercer_report::{Finding, Judgement, Report};

use crate::data::{
    ClassWeights, Data, DataFile, DataOptions, TrainingSet, describe_columns, scaling_for,
    several_kernels, training_labels,
};
use crate::output::Outputs;
use crate::session::Session;
use crate::values::metric_parser;
use next_command::{command, options_for_train};

#[derive(Args)]
pub struct Diagnose {
    /// The rows, in any format that `train` reads
    data: PathBuf,
    /// A similarity to judge; give it once for each [default: some that suit the columns]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    kernel: Vec<Kernel>,
    /// What to rank them by [default: accuracy or r2; balanced-accuracy with class weights, or if one
    /// class has over 80% of the rows]
    #[arg(long, value_name = "NAME", value_parser = metric_parser())]
    metric: Option<Metric>,
    /// `balanced`, or LABEL=WEIGHT,... such as 1=5,-1=0.5
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true)]
    class_weight: Option<ClassWeights>,
    /// Also print each similarity's spectrum, margins, gaps and bounds
    #[arg(long)]
    details: bool,
    /// Write the report, with its plots, to this page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

impl Diagnose {
    pub fn run(&self, session: &Session) -> Result<()> {
        let reading = self.reading.resolved();
        let mut outputs = Outputs::new(reading.inputs().chain([&*self.data]), session);
        let page = outputs.open("--html", self.html.as_deref())?;
        let file = DataFile::open(&self.data, &reading, session)?;
        let mut set = several_kernels::read(
            &self.data,
            file,
            &reading,
            &self.kernel,
            self.reading.task(),
            session,
        )?;
        // A named kernel is judged as `train` would use it, and told if the rows need scaling.
        let scaling =
            scaling_for(&set, self.reading.scale_is_chosen() || !self.kernel.is_empty(), session);
        let labels = training_labels(&set, self.class_weight.as_ref())?;
        let metric = self.metric.unwrap_or_else(|| usual_metric(&labels));
        let kernels = match self.kernel.is_empty() {
            true => choose_kernels(&mut set, &labels, scaling, session)?,
            false => self.kernel.clone(),
        };
        let mut report = Report::default();
        describe_columns(&set.data, set.preparation.as_ref(), &mut report, "columns", session);

        let examination =
            Examination { set: &set, labels, metric, scaling, draws: page.is_some(), session };
        let found = examination.run(&kernels)?;
        let name = self.data.file_name().unwrap_or_default().to_string_lossy();
        page.map(|page| page.commit_with(diagnosis_page(&name, &found).as_bytes())).transpose()?;
        report.add_findings(&found);
        if self.details {
            report.add_details(&found);
        } else {
            report.line("For each similarity's margins and bounds, give --details or --html FILE.");
        }
        outputs.finish(report)
    }
}

/// Candidates that suit the rows. The set's account of its columns then covers all that they read.
fn choose_kernels(
    set: &mut TrainingSet,
    labels: &Labels,
    scaling: Scaling,
    session: &Session,
) -> Result<Vec<Kernel>> {
    let Data { examples, origin, .. } = &set.data;
    let runtime = session.runtime("choosing candidates");
    let kernels = candidates(examples, scaling, &runtime).map_err(|error| origin.locate(error))?;
    drop(runtime);
    if kernels.iter().any(|kernel| kernel.input() == Input::Columns) {
        let reader = several_kernels::reading_kernel(&kernels).unwrap_or_default();
        // Should this fail, so will the candidate that is to blame, which says why.
        set.preparation = Preparation::outline(examples, labels, &reader, scaling)
            .ok()
            .or(set.preparation.take());
    } else if kernels.iter().all(|kernel| kernel.input() == Input::Numbers) {
        suggest_other_readings(examples, session);
    }
    Ok(kernels)
}

struct Examination<'a> {
    set: &'a TrainingSet,
    labels: Labels,
    metric: Metric,
    scaling: Scaling,
    /// Whether to draw the boundaries.
    draws: bool,
    session: &'a Session,
}

impl Examination<'_> {
    /// A finding for each kernel, in order, of which at least one has a rank.
    fn run(&self, kernels: &[Kernel]) -> Result<Vec<Finding>> {
        let Self { set, scaling, session, .. } = *self;
        let locate = |error| set.data.origin.locate(error);
        let runtime = session.runtime("diagnosing");
        let limited = session.limited(runtime.clone());
        let kept = several_kernels::kept(set, kernels);
        let diagnoses =
            diagnose_by(self.metric, &kept, &set.data.examples, &self.labels, scaling, &limited);
        let mut diagnoses = diagnoses.map_err(locate)?.into_iter();
        let mut found = Vec::new();
        for kernel in kernels {
            found.push(match several_kernels::refusal(set, kernel) {
                Some(cause) => Finding::of_failure(kernel, cause),
                None => match diagnoses.next().expect("each kernel has an outcome") {
                    Ok(diagnosis) => self.describe(&diagnosis, &runtime).map_err(locate)?,
                    Err(error) => Finding::of_failure(kernel, locate(error)),
                },
            });
        }
        drop((runtime, limited));
        let failures: Vec<String> = found.iter().filter_map(Finding::failure).collect();
        ensure!(failures.len() < found.len(), "{}", failures.join("; "));
        session.warn_of_each(&failures);
        Ok(found)
    }

    fn describe(&self, diagnosis: &Diagnosis, runtime: &Runtime) -> mercer::Result<Finding> {
        let Self { set, scaling, .. } = *self;
        let mut judgement = Judgement::of(diagnosis);
        if self.draws {
            judgement.boundary =
                boundary_of(diagnosis, &set.data.examples, &self.labels, scaling, runtime)?;
        }
        let mut options = options_for_train(&self.session.arguments, set.task);
        let is_scaled = scaling != Scaling::None && diagnosis.kernel.input() == Input::Numbers;
        options.extend((is_scaled && set.scaling.is_none()).then(|| "--scale standard".into()));
        judgement.command = Some(command(diagnosis, &options));
        Ok(judgement.into())
    }
}

/// Numbers do not say whether they are features, a series or similarities.
fn suggest_other_readings(examples: &Examples<'_>, session: &Session) {
    if examples.width() == examples.len() {
        session.note("the numbers are taken as features; if they are a matrix of similarities, give --kernel precomputed");
    } else if examples.width() >= SHORTEST_SERIES && !examples.is_sparse() {
        session.note(
            "the numbers are taken as features; if each row is a series, try --kernel dtw too",
        );
    }
}
