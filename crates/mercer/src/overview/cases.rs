//! The rows whose answers a page accounts for.

use super::Subject;
use super::answers::{Answer, Answers};
use crate::sorting::SortByRank;

/// With so few rows explained, each is a case.
const FEW_ROWS: usize = 5;
/// The classes whose surest rows are cases, and the targets that a case accounts for.
const MOST_OUTPUTS: usize = 3;

/// What makes a row worth a look, among those that were explained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The user asked for it.
    Chosen,
    /// Its class has the largest lead, of all the rows that were given that class.
    Surest,
    /// Its class has the largest lead, of all the rows that were given a wrong one.
    SurestMistake,
    /// Its class has the smallest lead.
    ClosestCall,
    /// It has the highest estimate of the first target.
    Highest,
    /// It has the lowest.
    Lowest,
    /// That estimate is the furthest from its label.
    LargestError,
}

/// One row's answer.
pub struct Case {
    /// Its place in the explanation.
    pub row: usize,
    /// Its place among the examples.
    pub place: usize,
    /// Why it is here.
    pub reason: Reason,
    /// What the model says.
    pub prediction: Answer,
    /// That of the predicted class.
    pub probability: Option<f64>,
    /// What is so.
    pub label: Option<Answer>,
    /// Those of the explanation that account for the prediction.
    pub outputs: Vec<usize>,
}

pub fn of(subject: &Subject<'_>, answers: &Answers) -> Vec<Case> {
    let rows = subject.explanation.rows();
    let case = |row| Case::new(subject, answers, row);
    match subject.chosen {
        Some(chosen) => chosen.iter().copied().map(case).collect(),
        None if rows <= FEW_ROWS => (0..rows).map(case).collect(),
        None => {
            let mut cases: Vec<Case> = Vec::new();
            for (reason, row) in telling(subject, answers) {
                if let Some(row) = row.filter(|&row| cases.iter().all(|case| case.row != row)) {
                    cases.push(Case { reason, ..case(row) });
                }
            }
            cases
        }
    }
}

/// For each reason, the row of the explanation that suits it best, if any does.
fn telling(subject: &Subject<'_>, answers: &Answers) -> Vec<(Reason, Option<usize>)> {
    let best = |merit: &dyn Fn(usize) -> Option<f64>| {
        let rated = |row| Some((row, merit(subject.place(row))?));
        let all = (0..subject.explanation.rows()).filter_map(rated);
        all.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(row, _)| row)
    };
    let Some(classified) = answers.classified() else {
        let first = |answer| match answer {
            Answer::Values(values) => Some(values[0]),
            Answer::Class(_) => None,
        };
        let estimate = |place| first(answers.prediction(place));
        let error = |place| Some((estimate(place)? - first(answers.label(place)?)?).abs());
        return vec![
            (Reason::Highest, best(&estimate)),
            (Reason::Lowest, best(&|place| Some(-estimate(place)?))),
            (Reason::LargestError, best(&error)),
        ];
    };
    let class_of = |place: usize| classified.places[place] as usize;
    let lead = |place: usize| answers.lead(place, class_of(place)).1;
    let is_wrong =
        |place| answers.label(place).is_some_and(|label| label != answers.prediction(place));
    let (counts, mut commonest) = (answers.counts(), Vec::from_iter(0..answers.known));
    commonest.sort_by_rank(|&class| std::cmp::Reverse(counts[class]));
    let surest = |class: usize| best(&|place| (class_of(place) == class).then(|| lead(place)));
    let mut all =
        vec![(Reason::SurestMistake, best(&|place| is_wrong(place).then(|| lead(place))))];
    all.splice(
        ..0,
        commonest.into_iter().take(MOST_OUTPUTS).map(|class| (Reason::Surest, surest(class))),
    );
    all.push((Reason::ClosestCall, best(&|place| Some(-lead(place)))));
    all
}

impl Case {
    fn new(subject: &Subject<'_>, answers: &Answers, row: usize) -> Self {
        let place = subject.place(row);
        let (prediction, label) = (answers.prediction(place), answers.label(place));
        let (probability, outputs) = match prediction {
            Answer::Class(class) => (
                answers.probability(place, class),
                vec![output_for(subject, answers, place, class)],
            ),
            Answer::Values(_) => (None, (0..answers.targets.min(MOST_OUTPUTS)).collect()),
        };
        Self { row, place, reason: Reason::Chosen, prediction, probability, label, outputs }
    }
}

/// The class's own output, or else that of its pair with the next best class.
fn output_for(subject: &Subject<'_>, answers: &Answers, place: usize, class: usize) -> usize {
    let rival = answers.lead(place, class).0;
    let is_theirs = |pair| pair == (class.min(rival), class.max(rival));
    subject.pairs().and_then(|pairs| pairs.into_iter().position(is_theirs)).unwrap_or(class)
}
