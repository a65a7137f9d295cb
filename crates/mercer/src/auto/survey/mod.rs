//! Choosing a kernel and a learner for rows that are not an ordinary table: texts, sequences,
//! series, fingerprints, embeddings and wide sparse rows.
//!
//! A short list of candidates competes on a sample. The winner is then fitted to ever more rows, and
//! last to all, so that a whole model is at hand whenever the time runs out. Sizes follow from counts
//! of work, not from the clock, so without a time limit the result is the same on any machine.

mod candidates;
mod contest;
mod finish;
mod setting;
mod subject;

use mercer_kernels::Job;

use super::{Cutoff, Outcome, shuffled, unstoppable};
use crate::select::predictions::Predictions;
use crate::{Error, Examples, Labels, Result, Runtime};
use candidates::Candidate;
pub use contest::Scoring;
use contest::{Contest, Leader};
use finish::Fit;
use setting::Setting;
use subject::Subject;
pub use subject::Suitability;

/// The rows of a first contest of one setting, which gives a model whatever the time limit.
const PILOT_ROWS: usize = 200;
/// The share of a time limit after which no more candidates are tried.
const SHARE_FOR_CONTEST: f64 = 0.5;
/// Each of the winner's fits has this many times the rows of the last, so all but the final one
/// cost little.
const GROWTH: usize = 4;
/// From this many rows, a twentieth can be spared to score the final model itself.
const PLENTY: usize = 20_000;
const MOST_SPARED: usize = 5000;

pub fn suits(examples: &Examples<'_>) -> Suitability {
    Subject::of(examples).map_or(Suitability::No, |subject| subject.suitability)
}

/// At the time limit, or if the monitor stops it, it gives the best model so far with a warning.
pub fn fit(
    examples: &Examples<'_>,
    labels: &Labels,
    scoring: Scoring,
    runtime: &Runtime,
) -> Result<Outcome> {
    let unsuited =
        || Error::Data("the rows are not strings, series or wide rows of numbers".into());
    let subject = Subject::of(examples).ok_or_else(unsuited)?;
    let (preparation, examples) = subject.prepare(examples, labels)?;
    let mut survey = Survey {
        subject: &subject,
        examples: &examples,
        labels,
        scoring,
        contests: Vec::new(),
        spared: Vec::new(),
        fit: None,
    };
    let ran = Job::run(runtime, f64::INFINITY, |job| survey.run(job));
    let cutoff = match ran {
        Ok(true) => None,
        Ok(false) | Err(Error::TimeLimit) => Some(Cutoff::TimeLimit),
        Err(Error::Interrupted) => Some(Cutoff::Interruption),
        Err(error) => return Err(error),
    };
    let runtime =
        if cutoff.is_some() { unstoppable(runtime) } else { runtime.without_time_limit() };
    let outcome = survey.conclude(cutoff, &runtime)?;
    let asked = subject.for_raw_rows(&outcome.model.kernel().without_frequencies())?;
    Ok(Outcome { model: outcome.model.asked_for(asked).prepared_by(preparation), ..outcome })
}

struct Survey<'a> {
    subject: &'a Subject,
    /// Prepared.
    examples: &'a Examples<'a>,
    labels: &'a Labels,
    scoring: Scoring,
    /// The pilot, and then the real one.
    contests: Vec<Contest>,
    /// Rows that no fit sees.
    spared: Vec<usize>,
    /// The winner's latest whole fit.
    fit: Option<Fit>,
}

impl Survey<'_> {
    /// Tells whether there was time for everything.
    fn run(&mut self, job: &Job<'_>) -> Result<bool> {
        let mut rows = shuffled(self.labels, job.seed());
        if rows.len() >= PLENTY {
            self.spared = rows.split_off(rows.len() - MOST_SPARED.min(rows.len() / 20));
        }
        let tried_all = self.compete(&rows, job)?;
        job.progress().solved += 1;
        Ok(self.grow(&rows, job)? && tried_all)
    }

    fn compete(&mut self, rows: &[usize], job: &Job<'_>) -> Result<bool> {
        let Self { examples, labels, scoring, .. } = *self;
        let among_first = |count: usize| {
            Contest::new(examples, labels, &rows[..rows.len().min(count)], scoring, job.seed())
        };
        // Every class has its first row early, and some need a second.
        let fewest = PILOT_ROWS.max(3 * labels.class_names().len());
        let mut pilot = among_first(fewest)?;
        let candidates = Candidate::all(self.subject, examples, &pilot.examples, rows.len())?;
        job.progress().problems = candidates.len() + 2;
        Job::run(&job.nested().without_time_limit(), f64::INFINITY, |job| {
            let mut settings = Setting::all(&candidates[0], &pilot.examples, &job.nested())?;
            settings.truncate(1);
            pilot.enter(settings, job)
        })?;
        self.contests.push(pilot);

        let mut size =
            candidates.iter().map(Candidate::affordable_rows).fold(rows.len(), usize::min);
        // Every candidate on fewer rows tells more than the first alone on many.
        let work = |size: usize| candidates.iter().map(|one| one.work_on(size)).sum::<f64>();
        while size > fewest && job.lacks_time_for(work(size) / SHARE_FOR_CONTEST) {
            size = size * 3 / 4;
        }
        let mut contest = among_first(size.max(fewest))?;
        let hurried = job.nested().with_share_of_time_limit(SHARE_FOR_CONTEST);
        let tried_all = Job::run(&hurried, f64::INFINITY, |hurried| {
            for candidate in candidates.iter().take_while(|_| !hurried.is_out_of_time()) {
                match Setting::all(candidate, &contest.examples, &hurried.nested()) {
                    Ok(settings) => contest.enter(settings, hurried)?,
                    Err(error) if error.ends_a_search() => return Err(error),
                    Err(error) => contest.note_failure(error),
                }
                job.progress().solved += 1;
            }
            Ok(!hurried.is_out_of_time())
        });
        self.contests.push(contest);
        tried_all
    }

    /// The last contest in which some setting finished.
    fn decided(&self) -> Option<(&Contest, &Leader)> {
        self.contests.iter().rev().find_map(|contest| Some((contest, contest.leader.as_ref()?)))
    }

    /// Fits the winner to ever more of the `rows`, and tells whether it reached them all.
    fn grow(&mut self, rows: &[usize], job: &Job<'_>) -> Result<bool> {
        let Some((contest, leader)) = self.decided() else { return Ok(false) };
        let setting = leader.setting.clone();
        let mut sizes = vec![rows.len()];
        while sizes[0] / GROWTH > 2 * contest.rows.len() {
            sizes.insert(0, sizes[0] / GROWTH);
        }
        for size in sizes {
            if job.is_out_of_time() {
                return Ok(false);
            }
            let fit = Fit::new(&setting, self.examples, self.labels, &rows[..size], &job.nested())?;
            if job.is_out_of_time() && !fit.model.converged() {
                return Ok(false);
            }
            self.fit = Some(fit);
        }
        job.progress().solved += 1;
        Ok(true)
    }

    fn conclude(mut self, cutoff: Option<Cutoff>, runtime: &Runtime) -> Result<Outcome> {
        let fit = self.fit.take();
        let Some((contest, leader)) = self.decided() else {
            let failure = self.contests.into_iter().find_map(|contest| contest.failure);
            return Err(failure.unwrap_or(Error::Interrupted));
        };
        let fit = fit.unwrap_or_else(|| Fit::of_fold(contest, &leader.model));
        let Self { examples, labels, scoring: Scoring { metric, criterion }, .. } = self;
        let unseen = match &fit.held_out[..] {
            [] => &self.spared[..],
            own => own,
        };
        let model = fit.finished(examples, labels, unseen, cutoff, runtime)?;
        let (mut estimate, mut held_out) = (contest.estimate()?, contest.held_out());
        let mut residuals = contest.residuals();
        // Predicting the spared rows could take longer than is left.
        if !self.spared.is_empty() && cutoff.is_none() {
            let predictions =
                Predictions::new(&model, &examples.select(&self.spared)?, &[metric], runtime)?;
            // A class may be too rare for them to have a score.
            if let Ok(score) = metric.score_predictions(&predictions, &labels.select(&self.spared))
            {
                (estimate, held_out) = (score, self.spared.len());
            }
            residuals = contest::residuals(predictions, &self.spared, labels);
        }
        let model = model.with_residuals(residuals)?;
        Ok(Outcome {
            model,
            estimate,
            held_out,
            criterion,
            candidates: contest.standings(),
            cutoff,
        })
    }
}
