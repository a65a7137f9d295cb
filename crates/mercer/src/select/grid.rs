//! The settings of a search: those that were listed, and otherwise ones around the data's scales.

use mercer_kernels::{Job, lottery};

use super::{Search, Trial, Trials, shared};
use crate::learn::{Knob, Scales, rounded};
use crate::{Error, Examples, Input, Kernel, Labels, Preparation, Result, Runtime};

const MOST_SETTINGS: usize = 100_000;
/// The rows that the scale of a kernel's values is judged from.
const SAMPLE: usize = 64;

pub struct Grid<'s> {
    search: &'s Search,
    /// For each kernel, what the data says of it, or why it cannot be used.
    families: Vec<Result<Family>>,
    spread: f64,
    folds: usize,
}

/// The parameters that a search varies. One that the learner lacks is `None`.
#[derive(Clone, Copy, Default, PartialEq)]
struct Setting {
    c: Option<f64>,
    gamma: Option<f64>,
    epsilon: Option<f64>,
    nu: Option<f64>,
    alpha: Option<f64>,
}

impl Setting {
    fn of(&Trial { c, gamma, epsilon, nu, alpha, .. }: &Trial) -> Self {
        Self { c, gamma, epsilon, nu, alpha }
    }
}

struct Family {
    /// The kernel with its default `gamma`, and that value.
    settled: Kernel,
    gamma: Option<f64>,
    /// The C that does here what 1 does for values between 0 and 1.
    c: f64,
}

/// 1 ÷ the variance in the feature space, as a power of two, from a square of a kernel's values.
pub fn cost_scale(square: &[f64]) -> f64 {
    let len = square.len().isqrt();
    let own = square.iter().step_by(len + 1).sum::<f64>() / len as f64;
    let variance = (own - square.iter().sum::<f64>() / square.len() as f64).abs();
    // A flat or a sharp kernel of unit length keeps the usual range.
    let is_bounded = (own - 1.0).abs() < 0.1;
    if is_bounded || !variance.is_normal() { 1.0 } else { (-variance.log2().round()).exp2() }
}

fn powers(base: f64, exponents: impl Iterator<Item = i32>) -> Vec<Option<f64>> {
    exponents.map(|exponent| Some(base * 2f64.powi(exponent))).collect()
}

impl Family {
    fn new(
        kernel: &Kernel,
        search: &Search,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Self> {
        // Warps start at the scale that they end near, which is all that a grid needs.
        let preparation = Preparation::outline(examples, labels, kernel, search.scaling)?;
        let prepared = preparation.apply(examples)?;
        preparation.kernel().check_training(&prepared)?;
        let settled =
            preparation.kernel().settled(&prepared, labels.row_weights.as_deref(), runtime)?;
        let gamma = kernel.omitted_gammas(&settled).first().copied().map(rounded);
        let gamma =
            gamma.filter(|_| search.gamma.is_some() || !search.learner.algorithm().tunes_itself());
        if search.c.is_some() {
            return Ok(Self { settled, gamma, c: 1.0 });
        }
        let rows = lottery::draw(labels.rows_with_weight(), SAMPLE, 0);
        let c = cost_scale(&shared::square(&settled, &prepared, &rows, runtime)?);
        Ok(Self { settled, gamma, c })
    }
}

impl<'s> Grid<'s> {
    pub fn new(search: &'s Search, trials: &Trials<'_>, job: &Job<'_>) -> Result<Self> {
        Self::check_lists(search)?;
        let Trials { examples, labels, splits, .. } = *trials;
        let family = |kernel| Family::new(kernel, search, examples, labels, &job.nested());
        let mut families: Vec<_> = search.kernels.iter().map(family).collect();
        job.check()?;
        if families.iter().all(Result::is_err) {
            families.swap_remove(0)?;
        }
        Ok(Self { search, families, spread: labels.spread(), folds: splits.len() })
    }

    fn check_lists(search: &Search) -> Result<()> {
        let has = |knob| search.learner.knob(knob).is_some();
        let omits_gamma = search.kernels.iter().any(Kernel::omits_gamma);
        let lists = [
            ("C", &search.c, has(Knob::C)),
            ("gamma", &search.gamma, omits_gamma),
            ("epsilon", &search.epsilon, has(Knob::Epsilon)),
            ("nu", &search.nu, has(Knob::Nu)),
            ("alpha", &search.alpha, has(Knob::Alpha)),
        ];
        let mut settings = search.kernels.len();
        for (name, values, applies) in lists {
            settings = settings.saturating_mul(values.as_ref().map_or(1, Vec::len));
            if values.is_some() && !applies {
                return Err(Error::Data(format!(
                    "values are listed for {name}, but the learner and its kernels leave no {name} to set"
                )));
            }
        }
        if settings == 0 {
            return Err(Error::Data(
                "the grid is empty: a list of values or kernels has none".into(),
            ));
        } else if settings > MOST_SETTINGS {
            return Err(Error::parameter(
                "the number of settings",
                settings,
                format!("at most {MOST_SETTINGS}"),
            ));
        } else if !search.learner.algorithm().kind().takes_any_kernel()
            && search.kernels.iter().any(|kernel| *kernel != search.learner.kernel())
        {
            let name = search.learner.name();
            return Err(Error::Data(format!("the {name} learner takes no other kernel")));
        }
        Ok(())
    }

    /// The values of a parameter: none if the learner lacks it, and else those listed or the usual.
    fn axis(&self, knob: Knob, listed: &Option<Vec<f64>>, family: &Family) -> Vec<Option<f64>> {
        let learner = self.search.learner.clone().with_kernel(family.settled.clone());
        let Some(own) = learner.knob(knob) else { return vec![None] };
        let scales = Scales { c: family.c, label_spread: self.spread };
        let values = listed.clone().or_else(|| learner.algorithm().usual_values(knob, scales));
        values.unwrap_or_else(|| vec![own]).into_iter().map(Some).collect()
    }

    /// The likeliest `gamma` comes first, for a search that is cut short.
    pub fn coarse(&self) -> Vec<Trial> {
        let Search { c, gamma, epsilon, nu, alpha, kernels, .. } = self.search;
        let mut trials = Vec::new();
        for (number, (kernel, family)) in kernels.iter().zip(&self.families).enumerate() {
            let Ok(family) = family else {
                trials.push(self.trial(number, Setting::default()));
                continue;
            };
            let gammas = match (gamma, family.gamma) {
                (_, None) => vec![None],
                (Some(values), _) => values.iter().copied().map(Some).collect(),
                // A distance that is not squared needs smaller steps.
                (None, Some(usual)) if kernel.input() != Input::Numbers => {
                    powers(usual, [0, 1, -2, 2, 3].into_iter())
                }
                (None, Some(usual)) => powers(usual, [0, -2, 2, -4, 4].into_iter()),
            };
            let costs = self.axis(Knob::C, c, family);
            let epsilons = self.axis(Knob::Epsilon, epsilon, family);
            let nus = self.axis(Knob::Nu, nu, family);
            let alphas = self.axis(Knob::Alpha, alpha, family);
            for &gamma in &gammas {
                for &epsilon in &epsilons {
                    for &nu in &nus {
                        for &c in &costs {
                            let trial = |&alpha| {
                                self.trial(number, Setting { c, gamma, epsilon, nu, alpha })
                            };
                            trials.extend(alphas.iter().map(trial));
                        }
                    }
                }
            }
        }
        trials
    }

    /// The neighbours of the best setting, in the parameters that were not listed, that are new.
    pub fn around(&self, best: &Trial, found: &[Trial]) -> Vec<Trial> {
        if self.search.learner.algorithm().tunes_itself() {
            return Vec::new();
        }
        let near = |value: Option<f64>, listed: &Option<Vec<f64>>| match value {
            Some(value) if listed.is_none() => powers(value, -1..=1),
            _ => vec![value],
        };
        let mut trials = Vec::new();
        for gamma in near(best.gamma, &self.search.gamma) {
            for c in near(best.c, &self.search.c) {
                for alpha in near(best.alpha, &self.search.alpha) {
                    let setting = Setting { c, gamma, alpha, ..Setting::of(best) };
                    trials.push(self.trial(best.family, setting));
                }
            }
        }
        let key = |trial: &Trial| (trial.family, Setting::of(trial));
        trials.retain(|new| found.iter().all(|old| key(old) != key(new)));
        trials
    }

    fn trial(&self, family: usize, Setting { c, gamma, epsilon, nu, alpha }: Setting) -> Trial {
        let typed = &self.search.kernels[family];
        let kernel = match (&self.families[family], gamma) {
            (Err(error), _) => Err(error.to_string()),
            (Ok(_), None) => Ok(typed.clone()),
            (Ok(Family { settled, gamma: usual, .. }), Some(gamma)) => {
                let mut gammas = typed.omitted_gammas(settled);
                for own in &mut gammas {
                    let usual = usual.unwrap_or(1.0);
                    *own = if self.search.gamma.is_some() { gamma } else { *own * (gamma / usual) };
                }
                typed.clone().or_gammas(&gammas).map_err(|error| error.to_string())
            }
        };
        let mut learner =
            self.search.learner.clone().with_kernel(kernel.clone().unwrap_or(typed.clone()));
        for (knob, value) in
            [(Knob::C, c), (Knob::Epsilon, epsilon), (Knob::Nu, nu), (Knob::Alpha, alpha)]
        {
            if let Some(value) = value {
                learner.turn(knob, value);
            }
        }
        let error = kernel.err().or_else(|| learner.check().err().map(|error| error.to_string()));
        let (kernel, scores) = (learner.kernel(), vec![None; self.folds]);
        Trial {
            learner,
            family,
            kernel,
            c,
            gamma,
            epsilon,
            nu,
            alpha,
            scores,
            score: None,
            auc: None,
            areas: vec![None; self.folds],
            kernel_is_unsuitable: self.families[family].is_err(),
            seconds: 0.0,
            error,
            warning: None,
        }
    }
}
