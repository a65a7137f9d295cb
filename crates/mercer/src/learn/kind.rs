//! The kinds of learner, and the one way to build a learner from its name and parameters.

use super::Learner;
use super::given::Given;
use crate::specification::Parameters;
use crate::{Error, Kernel, Result, Task};

/// A kind of learner. Its name and task identify it.
#[derive(Clone, Copy)]
pub struct Kind {
    /// A classifier and a regressor may share one.
    pub name: &'static str,
    /// A name that no other kind has, such as `linear-svr`.
    pub full_name: &'static str,
    /// What its models predict.
    pub task: Task,
    /// Whether the classes' weights bear on its fit.
    pub takes_class_weights: bool,
    /// The kind that approximates it with landmarks.
    pub landmark_form: Option<&'static Kind>,
    pub(super) read: Read,
}

/// Makes a learner with the default kernel. It leaves ranges to [`Learner::check`].
type Read = fn(&mut Given<'_>) -> Result<Learner>;

/// A learner, and what became of its parameters.
pub struct Built {
    /// It has not been checked.
    pub learner: Learner,
    /// The defaults that were multiplied by the unit of the labels.
    pub rescaled: Vec<&'static str>,
    /// The parameters that were given but have no effect, each with the condition that it needs.
    pub unused: Vec<(&'static str, &'static str)>,
}

impl Kind {
    pub(super) const fn new(name: &'static str, task: Task, read: Read) -> Self {
        let takes_class_weights = matches!(task, Task::Classification);
        Self { name, full_name: name, task, takes_class_weights, landmark_form: None, read }
    }

    /// Every kind. The first for a task is its default.
    pub fn all() -> Vec<Self> {
        Learner::kinds()
    }

    /// The kind with this name and task.
    pub fn find(name: &str, task: Task) -> Result<Self> {
        let found = Self::all().into_iter().find(|kind| (kind.name, kind.task) == (name, task));
        found.ok_or_else(|| {
            let task = format!("{task:?}").to_lowercase();
            Error::Data(format!("this release has no learner {name:?} for {task}"))
        })
    }

    /// The learner with these parameters, and defaults for the others.
    ///
    /// The defaults of a regression are multiples of `label_unit`, so that its model is that of
    /// labels divided by it. A learner that is tied to one kernel keeps its own.
    pub fn build(self, kernel: Kernel, parameters: &Parameters, label_unit: f64) -> Result<Built> {
        let mut given = Given::new(parameters, self.task, label_unit);
        let learner = (self.read)(&mut given)?.with_kernel(kernel);
        if let Some(name) = given.unread() {
            let learner = self.full_name;
            return Err(Error::Data(format!("the learner {learner} has no parameter {name:?}")));
        }
        Ok(Built { learner, rescaled: given.rescaled, unused: given.unused })
    }

    /// The learner with every default.
    pub fn default_learner(self) -> Learner {
        let built = self.build(Kernel::default(), &Parameters::new(), 1.0);
        built.expect("every parameter has a default").learner
    }

    /// Every parameter, with its default.
    pub fn defaults(self) -> Parameters {
        self.default_learner().specification().parameters
    }

    /// Whether it takes any kernel, or is tied to one.
    pub fn takes_any_kernel(self) -> bool {
        self.default_learner().algorithm_mut().kernel_mut().is_some()
    }
}
