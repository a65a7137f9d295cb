//! The classifier of a similarity that is good as it stands (Balcan and Blum, 2006).
//!
//! A similarity in [−1, 1] is (ε, γ)-good if all but a share ε of the examples are on average more
//! like their own class than the other, by γ. By Hoeffding's inequality, the difference of two means
//! of n values is out by γ with a chance below exp(−nγ²/4). Markov's turns a chance of ε₁δ for each
//! example into a share ε₁ of them with chance δ, so n = (4/γ²) ln(1/ε₁δ) gives an error of ε + ε₁.

use mercer_kernels::defaults::settle;
use mercer_kernels::{Job, lottery};

use super::algorithm::recipe;
use super::given::Given;
use super::{Algorithm, Kind, Learner};
use crate::model::{Description, NEVER, Output, Parts};
use crate::sorting::SortByRank;
use crate::specification::Value;
use crate::{
    Error, Examples, Guarantee, Kernel, Labels, Model, Result, Runtime, Task, Warning, WarningKind,
};

const AVERAGING: Kind =
    Kind { takes_class_weights: false, ..Kind::new("averaging", Task::Classification, read) };
const DEFAULT_DELTA: f64 = 0.1;

/// Predicts the class whose rows are the most similar on average.
///
/// ```
/// use mercer::{Averaging, Examples, Labels, Runtime};
///
/// let words = Examples::strings(["kitten", "mitten", "sunday", "monday"])?;
/// let (labels, runtime) = (Labels::classes(["thing", "thing", "day", "day"])?, Runtime::default());
/// let model = Averaging::new("edit".parse()?).fit(&words, &labels, &runtime)?;
/// assert_eq!(model.classify(&Examples::strings(["friday", "bitten"])?, &runtime)?, [0, 1]);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Averaging {
    kernel: Kernel,
    per_class: Option<usize>,
    /// What `per_class` was worked out from, if it was.
    guarantee: Option<Guarantee>,
}

impl Averaging {
    /// It averages over every row, by their weights.
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, per_class: None, guarantee: None }
    }

    /// Replaces the similarity.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Averages over this many rows of each class, drawn in proportion to their weights.
    pub fn per_class(self, rows: usize) -> Self {
        Self { per_class: Some(rows), guarantee: None, ..self }
    }

    /// Draws as many rows as the theory asks for: see [`Guarantee::rows_per_class`].
    pub fn guaranteed(self, guarantee: Guarantee) -> Self {
        Self { guarantee: Some(guarantee), ..self.per_class(guarantee.rows_per_class()) }
    }

    /// Checks the parameters, as [`Averaging::fit`] does first.
    pub fn check(&self) -> Result<()> {
        match self.per_class {
            Some(0) => Err(Error::parameter("the number of rows for each class", 0, "at least 1")),
            _ => Ok(()),
        }
    }

    /// Makes a model. Two classes have one decision function: the difference of their means.
    pub fn fit(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        self.check()?;
        let (names, of_row) = labels.as_classes()?;
        let weights = labels.weights(examples.len())?;
        self.kernel.check_training(examples)?;
        let work = if self.kernel.is_settled() { 0.0 } else { self.kernel.work(examples, 1e4) };
        let (kernel, seed) = Job::run(runtime, work, |job| {
            Ok((settle(&self.kernel, examples, labels.row_weights.as_deref(), job)?, job.seed()))
        })?;

        let mut classes = vec![Vec::new(); names.len()];
        for (row, &weight) in weights.iter().enumerate().filter(|row| *row.1 > 0.0) {
            classes[of_row[row] as usize].push((row, weight));
        }
        let warnings = self.warning(&classes).into_iter().collect();
        let wanted = self.per_class.unwrap_or(usize::MAX);
        for rows in classes.iter_mut().filter(|rows| rows.len() > wanted) {
            rows.sort_by_rank(|&(row, weight)| lottery::waiting_time(seed, row, weight));
            *rows = rows[..wanted].iter().map(|&(row, _)| (row, 1.0)).collect();
            rows.sort_by_rank(|row| row.0);
        }

        let (mut support, mut functions) = (Vec::new(), Vec::new());
        for rows in &classes {
            let total: f64 = rows.iter().map(|row| row.1).sum();
            let places = support.len() as u32..;
            functions.push(places.zip(rows.iter().map(|row| row.1 / total)).collect::<Vec<_>>());
            support.extend(rows.iter().map(|row| row.0 as u32));
        }
        if let [first, second] = &functions[..] {
            let against = first.iter().map(|&(place, share)| (place, -share));
            functions = vec![against.chain(second.iter().copied()).collect()];
        }
        let intercepts = functions.iter().map(|terms| if terms.is_empty() { NEVER } else { 0.0 });
        let parameters =
            self.per_class.map(|rows| ("per_class", rows as f64)).into_iter().collect();
        let output = Output::against_rest(names.len());
        let recipe = recipe(self, labels.class_weights.clone(), seed);
        let description = Description {
            classes: names.to_vec(),
            support_counts: classes.iter().map(Vec::len).collect(),
            warnings,
            ..Description::new(recipe, parameters, kernel, examples.width(), output)
        };
        let stored = Parts::stored(&description.kernel, examples, &support)?;
        Model::new(Parts::of_terms(
            description,
            (support, stored),
            intercepts.collect(),
            functions,
        )?)
    }

    fn warning(&self, classes: &[Vec<(usize, f64)>]) -> Option<Warning> {
        let fewest = classes.iter().map(Vec::len).filter(|&rows| rows > 0).min()?;
        let wanted = self.per_class.filter(|&wanted| wanted > fewest)?;
        let message = format!(
            "{wanted} rows of each class were asked for, but one has only {fewest}, so all of its \
             rows are used"
        );
        Some(Warning { kind: WarningKind::FewRows, message })
    }
}

fn read(given: &mut Given<'_>) -> Result<Learner> {
    let mut averaging = Averaging::new(Kernel::default());
    averaging.per_class = given.optional_count("n_per_class")?;
    let Some(margin) = given.optional_number("margin")? else {
        given.ignore("delta", "a margin is given");
        given.ignore("epsilon", "a margin is given");
        return Ok(averaging.into());
    };
    if averaging.per_class.is_some() {
        return Err(Error::Data("give n_per_class or margin, but not both".into()));
    }
    let delta = given.number("delta", DEFAULT_DELTA)?;
    let epsilon = given.optional_number("epsilon")?.unwrap_or(delta);
    Ok(averaging.guaranteed(Guarantee::new(margin, epsilon, delta)?).into())
}

impl Algorithm for Averaging {
    fn kinds() -> &'static [Kind] {
        &[AVERAGING]
    }

    fn kind(&self) -> Kind {
        AVERAGING
    }

    fn parameters(&self) -> Vec<(&'static str, Value)> {
        let guarantee = self.guarantee;
        vec![
            ("n_per_class", self.per_class.filter(|_| guarantee.is_none()).into()),
            ("margin", guarantee.map(|guarantee| guarantee.margin).into()),
            ("epsilon", guarantee.map(|guarantee| guarantee.epsilon).into()),
            ("delta", guarantee.map_or(DEFAULT_DELTA, |guarantee| guarantee.delta).into()),
        ]
    }

    fn kernel(&self) -> Kernel {
        self.kernel.clone()
    }

    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        Some(&mut self.kernel)
    }

    fn check(&self) -> Result<()> {
        Averaging::check(self)
    }

    fn fit(&self, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        Averaging::fit(self, examples, labels, runtime)
    }
}
