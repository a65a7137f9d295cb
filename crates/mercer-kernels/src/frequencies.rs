//! What `words` learns: in how many of the training texts each word, and each pair of words, occurs.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Terms that first occur after this many others are left out, so that memory stays bounded.
const MOST_TERMS: usize = 1 << 22;

/// Splits texts into terms, and keeps its buffers from one text to the next.
#[derive(Default)]
pub struct Splitter {
    /// The words in lower case, with a space after each, so that a pair is a slice too.
    words: String,
    starts: Vec<usize>,
}

impl Splitter {
    /// Each word, and each pair of neighbouring words. A word is a run of two or more letters,
    /// digits or underscores.
    pub fn terms(&mut self, text: &str) -> impl Iterator<Item = &str> {
        let Self { words, starts } = self;
        words.clear();
        starts.clear();
        let lower = text.to_lowercase();
        let runs = lower.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        for word in runs.filter(|run| run.chars().nth(1).is_some()) {
            starts.push(words.len());
            words.push_str(word);
            words.push(' ');
        }
        starts.push(words.len());
        let spans = starts.windows(2).chain(starts.windows(3));
        spans.map(|span| &words[span[0]..span[span.len() - 1] - 1])
    }
}

/// Document frequencies. A text counts by its row's weight.
#[derive(Clone, Default, PartialEq)]
pub struct Frequencies {
    /// Terms are numbered in the order that they first occur.
    numbers: FxHashMap<Box<str>, u32>,
    /// For each term, the texts that have it.
    counts: Vec<f64>,
    texts: f64,
}

impl Frequencies {
    /// The number of terms.
    pub fn width(&self) -> usize {
        self.counts.len()
    }

    pub fn add(&mut self, text: &str, weight: f64, splitter: &mut Splitter) {
        let mut found: Vec<u32> =
            splitter.terms(text).filter_map(|term| self.admit(term)).collect();
        found.sort_unstable();
        found.dedup();
        found.iter().for_each(|&number| self.counts[number as usize] += weight);
        self.texts += weight;
    }

    /// Takes in those of the texts that come next.
    pub fn merge(&mut self, later: &Self) {
        for (term, count) in later.terms().into_iter().zip(&later.counts) {
            if let Some(number) = self.admit(term) {
                self.counts[number as usize] += count;
            }
        }
        self.texts += later.texts;
    }

    /// A text's tf-idf vector, of length 1 unless it has no known term, in order of the terms.
    pub fn vector(&self, text: &str, splitter: &mut Splitter) -> Vec<(u32, f64)> {
        let known = splitter.terms(text).filter_map(|term| self.numbers.get(term).copied());
        let mut numbers: Vec<u32> = known.collect();
        numbers.sort_unstable();
        let entry = |copies: &[u32]| (copies[0], copies.len() as f64 * self.rarity(copies[0]));
        let mut entries: Vec<_> = numbers.chunk_by(u32::eq).map(entry).collect();
        let length = entries.iter().map(|(_, value)| value * value).sum::<f64>().sqrt();
        entries.iter_mut().for_each(|(_, value)| *value /= length);
        entries
    }

    /// The inverse document frequency, as if one more text held every term.
    fn rarity(&self, number: u32) -> f64 {
        1.0 + ((1.0 + self.texts) / (1.0 + self.counts[number as usize])).ln()
    }

    /// The term's number. A new term is given the next, if there is room.
    fn admit(&mut self, term: &str) -> Option<u32> {
        if let Some(&number) = self.numbers.get(term) {
            return Some(number);
        }
        let next = self.counts.len() as u32;
        (self.counts.len() < MOST_TERMS).then(|| {
            self.numbers.insert(term.into(), next);
            self.counts.push(0.0);
            next
        })
    }

    fn terms(&self) -> Vec<&str> {
        let mut terms = vec![""; self.counts.len()];
        self.numbers.iter().for_each(|(term, &number)| terms[number as usize] = term);
        terms
    }
}

impl fmt::Debug for Frequencies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} terms of {} texts", self.width(), self.texts)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored<Term, Counts> {
    texts: f64,
    terms: Vec<Term>,
    counts: Counts,
}

impl Serialize for Frequencies {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored { texts: self.texts, terms: self.terms(), counts: &self.counts };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Frequencies {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { texts, terms, counts } =
            Stored::<Box<str>, Vec<f64>>::deserialize(deserializer)?;
        let listed = terms.len();
        let numbers: FxHashMap<_, _> = terms.into_iter().zip(0..).collect();
        let is_sound = numbers.len() == listed
            && counts.len() == listed
            && counts.iter().all(|count| (0.0..=texts).contains(count));
        let problem = "the frequencies of words do not match their terms";
        is_sound.then_some(Self { numbers, counts, texts }).ok_or(serde::de::Error::custom(problem))
    }
}
