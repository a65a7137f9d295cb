//! The search of `mercer tune` and `mercer train --tune`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use mercer::internal::looks_unscaled;
use mercer::select::{Ending, Folds, Metric, Outcome, Search};
use mercer::{Error, Input, Labels, Learner, Scaling};
use mercer_report::heat_map::HeatMap;
use mercer_report::{Report, Significant};
use serde_json::{Value, json};

use super::learner::LearnerOptions;
use super::several_kernels;
use crate::data::{Data, TrainingSet};
use crate::interrupt;
use crate::session::Session;
use crate::values::Values;

#[derive(Args, Clone)]
#[command(
    next_help_heading = "The search, in which -c, --epsilon and --nu take lists, and --kernel repeats"
)]
#[group(id = "search", multiple = true)]
pub struct SearchOptions {
    /// Values for wherever a kernel omits gamma, such as 0.1,1 or 2^-15..2^3:4 [default: around the
    /// data's own scale]
    #[arg(long, value_name = "VALUES")]
    gamma: Option<Values>,
    /// What to compare settings by [default: accuracy, or r2]
    #[arg(long, value_name = "NAME", alias = "scoring")]
    metric: Option<MetricName>,
    /// Keep each group's rows in one fold; the file names a row's group on each line
    #[arg(long, value_name = "FILE", conflicts_with_all = ["group_column", "fold_file", "fold_column"])]
    groups: Option<PathBuf>,
    /// The same, with the groups in this column
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["fold_file", "fold_column"])]
    group_column: Option<String>,
    /// Use these folds; the file names a row's fold on each line
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fold_column", "cv"])]
    fold_file: Option<PathBuf>,
    /// The same, with the folds in this column
    #[arg(long, value_name = "COLUMN", conflicts_with = "cv")]
    fold_column: Option<String>,
    /// Drop the worse two thirds of the settings after one fold [default: with no listed values, from
    /// 1000 rows]
    #[arg(long, conflicts_with = "no_prune")]
    prune: bool,
    /// Try every setting on every fold
    #[arg(long)]
    no_prune: bool,
    /// Write the heat map to this page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum MetricName {
    Accuracy,
    BalancedAccuracy,
    F1,
    Auc,
    R2,
    Rmse,
}

impl From<MetricName> for Metric {
    fn from(name: MetricName) -> Self {
        match name {
            MetricName::Accuracy => Self::Accuracy,
            MetricName::BalancedAccuracy => Self::BalancedAccuracy,
            MetricName::F1 => Self::F1,
            MetricName::Auc => Self::Auc,
            MetricName::R2 => Self::R2,
            MetricName::Rmse => Self::Rmse,
        }
    }
}

/// Rows of numbers are standardised if they need it, unless the user has chosen.
pub fn scaling_for(set: &TrainingSet, is_chosen: bool, session: &Session) -> Scaling {
    let is_open = !is_chosen
        && set.scaling.is_none()
        && set.kernel.input() == Input::Numbers
        && !set.kernel.needs_raw_values();
    if is_open && looks_unscaled(&set.data.examples) {
        session.note("the features differ widely in scale, so they are standardised; to keep them, give --scale none");
        return Scaling::Auto;
    }
    set.scaling.unwrap_or(Scaling::None)
}

impl SearchOptions {
    pub fn is_given(&self) -> bool {
        let has_folds = self.column().is_some() || self.inputs().next().is_some();
        has_folds
            || self.gamma.is_some()
            || self.metric.is_some()
            || self.prune
            || self.no_prune
            || self.html.is_some()
    }

    /// The column that divides the rows, which is no feature.
    pub fn column(&self) -> Option<&String> {
        self.group_column.as_ref().or(self.fold_column.as_ref())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.groups.as_deref().into_iter().chain(self.fold_file.as_deref())
    }

    pub fn search(
        &self,
        learner: Learner,
        options: &LearnerOptions,
        set: &TrainingSet,
        count: usize,
        session: &Session,
    ) -> Result<Search> {
        let mut search =
            options.listed(Search::new(learner)).folds(self.folds(&set.data, count, session)?);
        let kernels = several_kernels::kept(set, &options.kernels());
        if !kernels.is_empty() {
            search = search.kernels(kernels);
        }
        search = self.gamma.iter().fold(search, |search, values| search.gamma(values.0.clone()));
        search = self.metric.into_iter().fold(search, |search, name| search.metric(name.into()));
        Ok(if self.prune || self.no_prune { search.prune(self.prune) } else { search })
    }

    fn folds(&self, data: &Data, count: usize, session: &Session) -> Result<Folds> {
        let names: Vec<String> = match (self.inputs().next(), &data.ids) {
            (Some(path), _) => {
                let (text, name) = session.text(path)?;
                let names: Vec<String> = text
                    .lines()
                    .map(str::trim)
                    .filter(|line| !line.is_empty())
                    .map(String::from)
                    .collect();
                let (count, rows) = (names.len(), data.examples.len());
                ensure!(
                    count == rows,
                    "{name}: there are {count} lines for the {rows} rows of {}",
                    data.origin.name
                );
                names
            }
            (None, Some(ids)) if self.column().is_some() => ids.values.clone(),
            _ => return Ok(Folds::Stratified(count)),
        };
        let mut numbers = HashMap::new();
        let mut number = |name: String| {
            let next = numbers.len() as u64;
            *numbers.entry(name).or_insert(next)
        };
        let groups = names.into_iter().map(&mut number).collect();
        let is_grouped = self.groups.is_some() || self.group_column.is_some();
        Ok(if is_grouped { Folds::Grouped { count, groups } } else { Folds::Numbered(groups) })
    }
}

/// Runs a search, and reports it.
pub fn run(
    search: &Search,
    (set, labels): (&TrainingSet, &Labels),
    report: &mut Report,
    session: &Session,
) -> Result<Outcome> {
    for (kernel, cause) in &set.left_out {
        session.warn(format_args!("the search goes on without the kernel {kernel}: {cause}"));
    }
    let (started, runtime) = (Instant::now(), session.search_runtime());
    let outcome = interrupt::forgiving(|| {
        let outcome = search.run(&set.data.examples, labels, &runtime);
        drop(runtime);
        // Afterwards, Ctrl-C may end the process at any moment.
        if let Err(Error::Interrupted) = outcome {
            session.warn("the search was interrupted before any setting had been through every fold, so there is no model");
        }
        outcome
    });
    let outcome = outcome.map_err(|error| set.data.origin.locate(error))?;
    let finished = outcome.trials.iter().filter(|trial| trial.score.is_some()).count();
    match outcome.ending {
        Ending::Finished => {}
        Ending::TimeLimit => session.warn(format_args!("the time limit ended the search; keeping the best of {finished} settings")),
        _ => session.warn(format_args!("the search was interrupted; training the best of {finished} settings (Ctrl-C again stops that)")),
    }
    let failures: Vec<_> = outcome.trials.iter().filter_map(|trial| trial.error.as_ref()).collect();
    if let Some(first) = failures.first() {
        session.warn(format_args!(
            "{} of the settings failed, and the search went on; the first, because {first}",
            failures.len()
        ));
    }
    let doubts: Vec<_> = outcome.trials.iter().filter_map(|trial| trial.warning.as_ref()).collect();
    if let Some(first) = doubts.first() {
        session.warn(format_args!(
            "the scores of {} settings are in doubt; in the first, {first}",
            doubts.len()
        ));
    }
    for map in HeatMap::all(&outcome) {
        report.line(mercer_report::printable(&map.title));
        report.table(map.into_text());
        report.line("");
    }
    let (best, seconds) = (outcome.best(), started.elapsed().as_secs_f64());
    let (metric, score) = (json!(outcome.metric), best.score.unwrap_or(f64::NAN));
    let (name, folds) = (metric.as_str().unwrap_or_default(), best.scores.len());
    report.row(
        "search",
        format_args!(
            "{} settings, {finished} of them on all {folds} folds, in {seconds:.2} s",
            outcome.trials.len()
        ),
    );
    report.row(&format!("best {name}"), Significant(score, 5));
    let unusable = outcome.trials.iter().filter(|trial| trial.c.or(trial.nu).is_none());
    let unusable = unusable.filter_map(|trial| Some((&trial.kernel, trial.error.as_ref()?)));
    for (kernel, cause) in
        set.left_out.iter().map(|(kernel, cause)| (kernel, cause)).chain(unusable)
    {
        report.row("not tried", mercer_report::printable(&format!("{kernel}: {cause}")));
    }
    report.set("cv", json!({ name.replace('-', "_"): score, "folds": folds }));
    report.set("best", json!(best));
    let refused = set.left_out.iter().map(|(kernel, cause)| {
        let mut trial = json!(best);
        trial.as_object_mut().into_iter().flatten().for_each(|(_, value)| *value = Value::Null);
        (trial["kernel"], trial["error"]) = (json!(kernel), json!(cause));
        (trial["scores"], trial["seconds"]) = (json!(vec![Value::Null; folds]), json!(0.0));
        trial
    });
    let mut search = json!(outcome);
    search["trials"] = outcome.trials.iter().map(|trial| json!(trial)).chain(refused).collect();
    report.set("search", search);
    Ok(outcome)
}
