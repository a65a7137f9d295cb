//! What a fit asks of its rows, wherever they are.
//!
//! A fit learns of its rows only by putting questions to them. Local rows answer directly. On a
//! [`Cluster`] each `Partition` answers for itself with the same code, and the answers are merged.
//! No answer grows with the rows beyond a sample of a fixed size.

use mercer_kernels::Job;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Source};

/// Carries messages to the partitions, of which none is empty.
pub trait Cluster: Sync {
    /// The number of rows in all.
    fn rows(&self) -> usize;

    /// Has the later questions answered by a `Partition::with_landmarks` of these.
    fn share(&self, landmarks: &[u8]) -> Result<()>;

    /// The `merge` of every partition's `Partition::answer`. A long wait should call `check`.
    fn ask(&self, question: &[u8], check: &dyn Fn() -> Result<()>) -> Result<Vec<u8>>;
}

/// Where the rows of a fit are.
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    Local(&'a dyn Source),
    Remote(&'a dyn Cluster),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Topic {
    Census,
    Survey,
    Moments,
    Sums,
    Scores,
}

pub(crate) trait Question: Serialize + DeserializeOwned {
    const TOPIC: Topic;
    type Answer: Serialize + DeserializeOwned;

    /// Extends an answer by that of the rows that come next.
    fn merge(answer: &mut Self::Answer, later: Self::Answer) -> Result<()>;
}

/// A question about the rows themselves, and not their similarities.
pub(crate) trait Reading: Question {
    /// The source's chunks start at `first_row`.
    fn answer(&self, source: &dyn Source, first_row: usize, job: &Job<'_>) -> Result<Self::Answer>;
}

/// What comes before a question.
#[derive(Serialize, Deserialize)]
pub(crate) struct Heading {
    pub topic: Topic,
    pub seed: u64,
    pub c: f64,
}

impl<'a> Rows<'a> {
    pub fn ask<Q: Reading>(self, question: &Q, job: &Job<'_>) -> Result<Q::Answer> {
        match self {
            Self::Local(source) => question.answer(source, 0, job),
            Self::Remote(cluster) => ask(cluster, question, 1.0, job),
        }
    }

    /// The matrix of a precomputed kernel.
    pub fn matrix(self) -> Result<&'a dyn Source> {
        match self {
            Self::Local(source) => Ok(source),
            Self::Remote(_) => {
                Err(Error::Data("a precomputed kernel cannot be fitted on a cluster".into()))
            }
        }
    }
}

/// A row's cost is `c` times its weight.
pub(crate) fn ask<Q: Question>(
    cluster: &dyn Cluster,
    question: &Q,
    c: f64,
    job: &Job<'_>,
) -> Result<Q::Answer> {
    let message = encode(&(Heading { topic: Q::TOPIC, seed: job.seed(), c }, question))?;
    let answer = cluster.ask(&message, &|| job.check())?;
    decode(&answer).map(|(_, answer): (Topic, _)| answer)
}

/// A value as a message.
pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_allocvec(value).map_err(garbled)
}

/// Reads the value that a message starts with.
pub fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<T> {
    postcard::from_bytes(message).map_err(garbled)
}

fn garbled(cause: postcard::Error) -> Error {
    Error::Data(format!(
        "a message between a fit and its workers is malformed ({cause}); all must have the same \
         release of Mercer"
    ))
}
