//! From `train`'s options to a learner that is ready to fit.

mod flags;
mod options;

use anyhow::{Context, Result, anyhow, bail, ensure};
use mercer::internal::{Built, Kind, Specification, Value};
use mercer::select::Search;
use mercer::{Error, Kernel, Learner, Task};
use mercer_report::Significant;

use crate::data::several_kernels::reading_kernel;
use crate::progress::Work;
use crate::session::Session;
use crate::values::Values;
use flags::Flag;
pub use options::LearnerOptions;
use options::{Alpha, LossName};

/// A learner whose parameters have been checked.
pub struct Choice {
    pub learner: Learner,
    pub task: Task,
    pub kernel: Kernel,
    /// How its fit shows progress.
    pub work: Work,
    /// Whether it is an exact SVM that `--landmarks` can stand in for.
    pub has_landmark_form: bool,
    /// The defaults that were multiplied by the unit of the labels.
    pub rescaled: Vec<&'static str>,
}

impl Choice {
    /// `unit` is the one that it was chosen with.
    pub fn tell_of_defaults(&self, unit: f64, session: &Session) {
        if !self.rescaled.is_empty() {
            session.note(format_args!(
                "these defaults follow the label's standard deviation, {}: {}",
                Significant(unit, 6),
                self.rescaled.join(", "),
            ));
        }
    }
}

impl LearnerOptions {
    /// The task that was `asked` for, or that these options leave no doubt of.
    pub fn task(&self, asked: Option<Task>) -> Result<Option<Task>> {
        let has_one_task = |kind: &Kind| {
            let mut namesakes =
                Kind::all().into_iter().filter(|other| other.name == kind.full_name);
            namesakes.all(|other| other.task == kind.task)
        };
        if let Some(kind) = self.learner.filter(has_one_task) {
            ensure!(
                asked.is_none_or(|asked| asked == kind.task),
                "--task does not agree with the learner {}",
                kind.full_name
            );
            return Ok(Some(kind.task));
        }
        let is_for_classes =
            self.class_weight.is_some() || self.probability || self.one_against_rest;
        let of_quantity = (self.epsilon.is_some() || self.intervals).then_some(Task::Regression);
        Ok(asked.or(is_for_classes.then_some(Task::Classification)).or(of_quantity))
    }

    pub fn gives_probabilities(&self) -> bool {
        self.probability || self.loss == Some(LossName::Logistic)
    }

    /// The kernel that was asked for, or that the learner implies.
    fn kernel(&self) -> Option<Kernel> {
        let tied = self.learner.filter(|kind| !kind.takes_any_kernel());
        reading_kernel(&self.kernel).or(tied.map(|kind| kind.default_learner().kernel()))
    }

    /// Each of those that were asked for, or the one that the learner implies.
    pub fn kernels(&self) -> Vec<Kernel> {
        if self.kernel.is_empty() { Vec::from_iter(self.kernel()) } else { self.kernel.clone() }
    }

    /// Those that were given as numbers.
    fn alphas(&self) -> Option<Values> {
        match &self.alpha {
            Some(Alpha::Listed(values)) => Some(values.clone()),
            _ => None,
        }
    }

    /// Whether some flag has several values, which only a search can use.
    pub fn has_lists(&self) -> bool {
        let alphas = self.alphas();
        let mut lists = [&self.c, &self.epsilon, &self.nu, &alphas].into_iter().flatten();
        self.kernel.len() > 1 || lists.any(|values| values.0.len() > 1)
    }

    /// A search over the values that were given.
    pub fn listed(&self, mut search: Search) -> Search {
        type Setter = fn(Search, Vec<f64>) -> Search;
        let setters: [(_, Setter); 4] = [
            (&self.c, Search::c),
            (&self.epsilon, Search::epsilon),
            (&self.nu, Search::nu),
            (&self.alphas(), Search::alpha),
        ];
        for (values, set) in setters {
            if let Some(values) = values {
                search = set(search, values.0.clone());
            }
        }
        search
    }

    /// The choice for LIBSVM text. Making it checks the options before any file is read.
    pub fn provisional(&self, task: Option<Task>) -> Result<Choice> {
        let of_loss = (self.loss == Some(LossName::Squared)).then_some(Task::Regression);
        self.choose(
            task.or(of_loss).unwrap_or(Task::Classification),
            &self.kernel().unwrap_or_default(),
            1.0,
        )
    }

    /// The defaults of a regression are multiples of `unit`, so that its model is that of labels
    /// divided by it.
    pub fn choose(&self, task: Task, kernel: &Kernel, unit: f64) -> Result<Choice> {
        let asked = self.asked_kind(task)?;
        let kind = self.with_landmarks(asked);
        self.check_flags_apply(kind)?;
        let mut flags = self.flags(task);
        // With landmarks, an exact regression keeps its own loss.
        if task == Task::Regression && kind.name != asked.name && self.loss.is_none() {
            flags.extend(Flag::loss(Some(LossName::Hinge), task));
        }
        if let Some(&(parameter, condition)) = build(kind, kernel, &flags, unit)?.unused.first() {
            bail!("{} applies only if {condition}", spelled(parameter, &flags));
        }
        flags.retain(|flag| !flag.is_list);
        let Built { learner, rescaled, .. } = build(kind, kernel, &flags, unit)?;
        learner.check()?;
        let tolerance = match Specification::from(learner.clone()).parameters.get("tol") {
            Some(&Value::Number(tolerance)) => tolerance,
            _ => 0.0,
        };
        let work = Work::Fit { tolerance };
        let has_landmark_form = kind.landmark_form.is_some();
        Ok(Choice { learner, task, kernel: kernel.clone(), work, has_landmark_form, rescaled })
    }

    fn asked_kind(&self, task: Task) -> Result<Kind> {
        match self.learner {
            Some(kind) => Ok(Kind::find(kind.name, task)?),
            None => (Kind::all().into_iter().find(|kind| kind.task == task))
                .context("no learner has this task"),
        }
    }

    /// The kind that `--landmarks`, if it is given, makes of this one.
    fn with_landmarks(&self, kind: Kind) -> Kind {
        match kind.landmark_form {
            Some(&form) if self.landmarks.is_some() => form,
            _ => kind,
        }
    }
}

/// An error names the flag, and not its parameter.
fn build(kind: Kind, kernel: &Kernel, flags: &[Flag], unit: f64) -> Result<Built> {
    kind.build(kernel.clone(), &flags::parameters(flags), unit).map_err(|error| match error {
        Error::Parameter { name, value, expected } => {
            anyhow!("{} must be {expected}, but is {value}", spelled(name, flags))
        }
        other => other.into(),
    })
}

fn spelled(parameter: &'static str, flags: &[Flag]) -> &'static str {
    flags.iter().find(|flag| flag.parameter == parameter).map_or(parameter, |flag| flag.spelled)
}
