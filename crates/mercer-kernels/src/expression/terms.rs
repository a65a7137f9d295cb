//! A kernel multiplied out into a sum of products, for explaining a model term by term.

use std::sync::Arc;

use super::columns::places;
use super::{Base, Kernel, Node};
use crate::Result;
use crate::frequencies::Frequencies;

/// A product or a power is left whole if it would give more terms than this, or as many copies.
const MOST_TERMS: usize = 16;

/// A multiple of a product of kernels. With no factors it is a constant.
#[derive(Clone)]
pub struct Term {
    pub weight: f64,
    pub factors: Vec<Factor>,
}

#[derive(Clone)]
pub struct Factor {
    /// It takes the same rows as the whole kernel.
    pub kernel: Kernel,
    /// The columns that it is shown, in the order of its list.
    pub places: Arc<[usize]>,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum Shape {
    Linear,
    /// exp(−γ × distance) of numbers that are divided by the `lengths`: none, one, or one for each.
    Decay {
        distance: Distance,
        gamma: f64,
        lengths: Vec<f64>,
    },
    Other,
}

/// A sum over the numbers.
#[derive(Clone, Copy)]
pub enum Distance {
    Squared,
    Manhattan,
    ChiSquared,
}

impl Term {
    /// `None` for a constant.
    pub fn kernel(&self) -> Option<Kernel> {
        let kernels = self.factors.iter().map(|factor| factor.kernel.clone());
        kernels.reduce(Kernel::times).map(|product| product.scaled(self.weight))
    }
}

/// What lies around a node.
#[derive(Clone, Copy)]
struct Scope<'s> {
    /// Those of all the columns, or none.
    names: &'s [String],
    places: &'s Arc<[usize]>,
    /// Puts the lists of columns back around a node.
    within: &'s dyn Fn(Node) -> Node,
    /// Those of the node's first `words`, and of all that follow.
    frequencies: &'s [Arc<Frequencies>],
}

impl Scope<'_> {
    fn after(self, node: &Node) -> Self {
        Self { frequencies: &self.frequencies[node.count_of_words()..], ..self }
    }

    fn terms(self, node: &Node) -> Result<Vec<Term>> {
        let one = Term { weight: 1.0, factors: Vec::new() };
        let expanded = match node {
            Node::Sum(a, b) => Some([self.terms(a)?, self.after(a).terms(b)?].concat()),
            Node::Shift(a, weight) => {
                Some([self.terms(a)?, vec![Term { weight: *weight, ..one }]].concat())
            }
            Node::Scale(a, weight) => {
                let scaled = |term: Term| Term { weight: weight * term.weight, ..term };
                Some(self.terms(a)?.into_iter().map(scaled).collect())
            }
            Node::Product(a, b) => product(&self.terms(a)?, &self.after(a).terms(b)?),
            &Node::Power(ref a, exponent) if exponent as usize <= MOST_TERMS => {
                let base = self.terms(a)?;
                (0..exponent).try_fold(vec![one], |power, _| product(&power, &base))
            }
            Node::Columns(a, listed) => {
                let names = self.places.iter().filter_map(|&at| self.names.get(at));
                let names = Vec::from_iter(names.map(String::as_str));
                let chosen = places(listed, &names, self.places.len())?;
                let places = &chosen.into_iter().map(|at| self.places[at]).collect();
                let within =
                    &|node: Node| (self.within)(Node::Columns(node.into(), listed.clone()));
                Some(Scope { places, within, ..self }.terms(a)?)
            }
            _ => None,
        };
        Ok(expanded.unwrap_or_else(|| vec![Term { weight: 1.0, factors: vec![self.factor(node)] }]))
    }

    fn factor(self, node: &Node) -> Factor {
        let frequencies = self.frequencies[..node.count_of_words()].to_vec();
        let kernel = Kernel { root: (self.within)(node.clone()), frequencies };
        Factor { kernel, places: self.places.clone(), shape: shape(node) }
    }
}

/// `None` if it would be too long.
fn product(left: &[Term], right: &[Term]) -> Option<Vec<Term>> {
    let longest = |terms: &[Term]| terms.iter().map(|term| term.factors.len()).max().unwrap_or(0);
    let is_short =
        left.len() * right.len() <= MOST_TERMS && longest(left) + longest(right) <= MOST_TERMS;
    let times = |a: &Term, b: &Term| Term {
        weight: a.weight * b.weight,
        factors: [&a.factors[..], &b.factors[..]].concat(),
    };
    is_short.then(|| left.iter().flat_map(|a| right.iter().map(move |b| times(a, b))).collect())
}

fn shape(node: &Node) -> Shape {
    let decay = |distance, gamma| Shape::Decay { distance, gamma, lengths: Vec::new() };
    match node {
        Node::Base(Base::Linear) => Shape::Linear,
        &Node::Base(Base::Rbf { gamma: Some(gamma) }) => decay(Distance::Squared, gamma),
        &Node::Base(Base::Laplacian { gamma: Some(gamma) }) => decay(Distance::Manhattan, gamma),
        &Node::Base(Base::ChiSquared { gamma: Some(gamma) }) => decay(Distance::ChiSquared, gamma),
        Node::Lengths(inner, lengths) => match shape(inner) {
            Shape::Decay { distance, gamma, .. } => {
                Shape::Decay { distance, gamma, lengths: lengths.clone() }
            }
            _ => Shape::Other,
        },
        _ => Shape::Other,
    }
}

impl Kernel {
    /// The terms of a settled kernel, on `width` columns that have these names or none.
    #[doc(hidden)]
    pub fn terms(&self, names: &[String], width: usize) -> Result<Vec<Term>> {
        let (places, frequencies) = (&(0..width).collect(), &self.frequencies);
        Scope { names, places, within: &|node| node, frequencies }.terms(&self.root)
    }
}
