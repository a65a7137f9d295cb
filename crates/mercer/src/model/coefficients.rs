//! The decision functions' coefficients, as a sparse matrix of functions by support vectors.

#[derive(Clone, Debug)]
pub struct Coefficients {
    pub starts: Vec<usize>,
    pub places: Vec<u32>,
    pub values: Vec<f64>,
}

impl Coefficients {
    /// From each function's (place of the support vector, coefficient) terms.
    pub fn from_functions(functions: impl Iterator<Item = Vec<(u32, f64)>>) -> Self {
        let mut matrix = Self { starts: vec![0], places: Vec::new(), values: Vec::new() };
        for mut terms in functions {
            terms.sort_by_key(|term| term.0);
            matrix.places.extend(terms.iter().map(|term| term.0));
            matrix.values.extend(terms.iter().map(|term| term.1));
            matrix.starts.push(matrix.places.len());
        }
        matrix
    }

    pub fn function(&self, function: usize) -> impl Iterator<Item = (u32, f64)> + Clone {
        let range = self.starts[function]..self.starts[function + 1];
        self.places[range.clone()].iter().copied().zip(self.values[range].iter().copied())
    }

    pub fn functions(&self) -> impl Iterator<Item = impl Iterator<Item = (u32, f64)> + Clone> {
        (0..self.starts.len() - 1).map(|function| self.function(function))
    }

    pub fn has_shape(&self, functions: usize, support_vectors: usize) -> bool {
        self.starts.len() == functions + 1
            && self.starts[0] == 0
            && self.starts.is_sorted()
            && self.starts[functions] == self.places.len()
            && self.places.len() == self.values.len()
            && self.places.iter().all(|&place| (place as usize) < support_vectors)
    }
}
