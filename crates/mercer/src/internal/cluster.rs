//! Fitting on a cluster: starting a fit, answering for some consecutive rows, and merging answers.

use mercer_kernels::Job;

use crate::features::{Drawn, Surveying};
use crate::learn::landmark::{
    Census, Counting, Kept, Moments, Pass, Scoring, Similarities, Summing,
};
pub use crate::questions::{Cluster, decode, encode};
use crate::questions::{Heading, Question, Reading, Rows, Topic};
use crate::{Chunk, Error, FeatureMap, Features, LandmarkSvm, Model, Result, Runtime, Source};

/// As [`LandmarkSvm::fit`], on the rows of a cluster.
pub fn fit(svm: &LandmarkSvm, cluster: &dyn Cluster, runtime: &Runtime) -> Result<Model> {
    svm.run(Rows::Remote(cluster), f64::INFINITY, runtime)
}

/// As [`Features::fit`], on the rows of a cluster.
pub fn fit_map(
    features: &Features,
    cluster: &dyn Cluster,
    runtime: &Runtime,
) -> Result<FeatureMap> {
    features.run(Rows::Remote(cluster), runtime)
}

/// What one partition keeps from question to question. None of it changes an answer.
#[derive(Default)]
pub struct Partition {
    landmarks: Option<(Drawn, Census)>,
    kept: Kept,
}

impl Partition {
    /// From what [`Cluster::share`] was given.
    pub fn with_landmarks(landmarks: &[u8]) -> Result<Self> {
        Ok(Self { landmarks: Some(decode(landmarks)?), kept: Kept::default() })
    }

    /// The chunk must be the same each time. An error counts rows from its start. Costly
    /// similarities are kept as far as the runtime's memory goes.
    pub fn answer(
        &mut self,
        question: &[u8],
        chunk: &Chunk<'_>,
        runtime: &Runtime,
    ) -> Result<Vec<u8>> {
        let Heading { topic, seed, .. } = decode(question)?;
        let answer = Job::run(&runtime.clone().seed(seed), f64::INFINITY, |job| match topic {
            Topic::Census => read::<Counting>(question, chunk, job),
            Topic::Survey => read::<Surveying>(question, chunk, job),
            Topic::Moments => self.pass::<Moments>(question, chunk, job),
            Topic::Sums => self.pass::<Summing>(question, chunk, job),
            Topic::Scores => self.pass::<Scoring>(question, chunk, job),
        });
        answer.map_err(|error| match error {
            Error::Row { row, problem } if row >= chunk.first_row => {
                Error::Row { row: row - chunk.first_row, problem }
            }
            other => other,
        })
    }

    fn pass<Q: Pass>(
        &mut self,
        message: &[u8],
        chunk: &Chunk<'_>,
        job: &Job<'_>,
    ) -> Result<Vec<u8>> {
        let (heading, question): (Heading, Q) = decode(message)?;
        let Some((drawn, census)) = &self.landmarks else {
            return Err(Error::Data("the partition has not been given the landmarks".into()));
        };
        self.kept.set_c(heading.c);
        let mut matrix = Similarities {
            source: &Only(chunk),
            rows: chunk.first_row..chunk.first_row + chunk.examples.len(),
            census,
            drawn,
            gram: &[],
            kept: &mut self.kept,
            room: job.memory(),
        };
        encode(&(Q::TOPIC, question.answer(&mut matrix, job)?))
    }
}

fn read<Q: Reading>(message: &[u8], chunk: &Chunk<'_>, job: &Job<'_>) -> Result<Vec<u8>> {
    let (_, question): (Heading, Q) = decode(message)?;
    encode(&(Q::TOPIC, question.answer(&Only(chunk), chunk.first_row, job)?))
}

struct Only<'c>(&'c Chunk<'c>);

impl Source for Only<'_> {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> Result<()>) -> Result<()> {
        visit(self.0)
    }
}

/// One answer from those of consecutive rows, in order. How they are grouped affects only rounding.
pub fn merge(first: &[u8], later: &[&[u8]]) -> Result<Vec<u8>> {
    fn all<Q: Question>(first: &[u8], later: &[&[u8]]) -> Result<Vec<u8>> {
        let open = |message| decode(message).map(|(_, answer): (Topic, Q::Answer)| answer);
        let mut answer = open(first)?;
        later.iter().try_for_each(|message| Q::merge(&mut answer, open(message)?))?;
        encode(&(Q::TOPIC, answer))
    }
    match decode(first)? {
        Topic::Census => all::<Counting>(first, later),
        Topic::Survey => all::<Surveying>(first, later),
        Topic::Moments => all::<Moments>(first, later),
        Topic::Sums => all::<Summing>(first, later),
        Topic::Scores => all::<Scoring>(first, later),
    }
}
