//! The options that choose a feature map.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use mercer::internal::sized_by_margin;
use mercer::{Features, Guarantee, Kernel, KernelPca, Landmarks};

const DEFAULT_SIZE: usize = 100;
const NOT_FOR_PCA: [&str; 11] = [
    "mapping",
    "landmarks",
    "landmarks_from",
    "sampling",
    "dimensions",
    "signs",
    "order",
    "margin",
    "epsilon",
    "delta",
    "separable",
];

#[derive(Args)]
#[group(id = "choice", multiple = true)]
#[command(next_help_heading = "Options of a new map")]
pub struct Choice {
    /// The kind of map
    #[arg(long, value_enum, default_value_t = Mapping::Span)]
    mapping: Mapping,
    /// Find this many principal components of the kernel, from all the rows
    #[arg(long, value_name = "N", conflicts_with_all = NOT_FOR_PCA)]
    pub pca: Option<usize>,
    /// A kernel expression, such as 'rbf(gamma=0.05)' [default: rbf]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    kernel: Option<Kernel>,
    /// The number of landmarks [default: 100, or every row of --landmarks-from]
    #[arg(long, value_name = "N")]
    landmarks: Option<usize>,
    /// Take the landmarks, and an omitted gamma, from this file, which needs no labels. The flags that
    /// name columns are then for this file, and DATA is matched with it
    #[arg(long, value_name = "FILE")]
    pub landmarks_from: Option<PathBuf>,
    /// How to draw the landmarks [default: uniform]
    #[arg(long, value_enum)]
    sampling: Option<Sampling>,
    /// The columns of a random map or projection [default: 100; for projected, half the landmarks]
    #[arg(long, value_name = "N")]
    dimensions: Option<usize>,
    /// Project with entries of ±1, not Gaussian ones
    #[arg(long)]
    signs: bool,
    /// The highest degree in the explicit series of rbf [default: 2]
    #[arg(long, value_name = "N")]
    order: Option<u32>,
    /// Take the sizes from the theory, for data that has this margin
    #[arg(long, value_name = "X", conflicts_with_all = ["landmarks", "dimensions"])]
    margin: Option<f64>,
    /// The share of rows that may lose the margin
    #[arg(long, value_name = "X", default_value_t = 0.1, requires = "margin")]
    epsilon: f64,
    /// The chance that the map may fail
    #[arg(long, value_name = "X", default_value_t = 0.1, requires = "margin")]
    delta: f64,
    /// Size the map to keep the rows separable, rather than to keep a margin
    #[arg(long, requires = "margin", conflicts_with = "signs")]
    separable: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mapping {
    /// The similarity to each landmark
    Raw,
    /// The projection on the span of the landmarks
    Span,
    /// The span, then a random projection
    Projected,
    /// A random projection of the rows themselves
    Projection,
    /// Fourier features for rbf and laplacian, or a sketch of a polynomial
    Random,
    /// Fourier features for rbf, with orthogonal frequencies
    Orthogonal,
    /// The monomials of a polynomial, or of the series of rbf
    Explicit,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Sampling {
    Uniform,
    WithReplacement,
    PerClass,
    Pivoted,
}

impl Choice {
    /// The one that was asked for, or that the mapping implies.
    pub fn kernel(&self) -> Option<Kernel> {
        let implied = (self.mapping == Mapping::Projection).then(Kernel::linear);
        self.kernel.clone().or(implied)
    }

    pub fn needs_classes(&self) -> bool {
        self.sampling == Some(Sampling::PerClass)
    }

    /// Refuses, before any file is read, what no data could put right.
    pub fn check(&self) -> Result<()> {
        use Mapping::*;
        if let Some(components) = self.pca {
            return Ok(KernelPca::new(components).check()?);
        }
        let with_landmarks = [Raw, Span, Projected].as_slice();
        let options: [(_, _, &[Mapping]); 9] = [
            ("landmarks", self.landmarks.is_some(), with_landmarks),
            ("landmarks-from", self.landmarks_from.is_some(), with_landmarks),
            ("sampling", self.sampling.is_some(), with_landmarks),
            (
                "kernel",
                self.kernel.is_some(),
                &[Raw, Span, Projected, Random, Orthogonal, Explicit],
            ),
            ("dimensions", self.dimensions.is_some(), &[Projected, Projection, Random, Orthogonal]),
            ("signs", self.signs, &[Projected, Projection]),
            ("order", self.order.is_some(), &[Explicit]),
            ("margin", self.margin.is_some(), &[Raw, Span, Projected, Projection]),
            ("separable", self.separable, &[Projected, Projection]),
        ];
        for (option, is_given, mappings) in options {
            if is_given && !mappings.contains(&self.mapping) {
                let names = mappings.iter().filter_map(ValueEnum::to_possible_value);
                let names: Vec<_> = names.map(|name| name.get_name().to_owned()).collect();
                bail!("--{option} applies only to --mapping {}", names.join(", "));
            }
        }
        let is_uniform = !matches!(self.sampling, Some(Sampling::PerClass | Sampling::Pivoted));
        ensure!(
            is_uniform || self.margin.is_none(),
            "the sizes of --margin hold only for landmarks that are drawn uniformly"
        );
        Ok(self.features(self.kernel().unwrap_or_default(), DEFAULT_SIZE)?.check()?)
    }

    /// The map to fit on a file of so many rows.
    pub fn features(&self, kernel: Kernel, rows: usize) -> Result<Features> {
        let guarantee = self.margin.map(|margin| Guarantee::new(margin, self.epsilon, self.delta));
        let (count, dimensions) = match (guarantee.transpose()?, self.mapping, self.separable) {
            (Some(guarantee), Mapping::Projected, true) => guarantee.projected_separable(),
            (Some(guarantee), Mapping::Projected, false) => guarantee.projected(),
            (Some(guarantee), _, true) => (0, guarantee.separating_dimensions()),
            (Some(guarantee), _, false) => (guarantee.landmarks(), guarantee.dimensions()),
            (None, mapping, _) => {
                let all = self.landmarks_from.is_some().then_some(rows);
                let count = self.landmarks.or(all).unwrap_or(DEFAULT_SIZE);
                let half = (mapping == Mapping::Projected).then_some(count.div_ceil(2));
                (count, self.dimensions.or(half).unwrap_or(DEFAULT_SIZE))
            }
        };
        let landmarks = match self.sampling.unwrap_or(Sampling::Uniform) {
            Sampling::Uniform => Landmarks::Uniform(count),
            Sampling::WithReplacement => Landmarks::WithReplacement(count),
            Sampling::PerClass => Landmarks::PerClass(count),
            Sampling::Pivoted => Landmarks::Pivoted(count),
        };
        let features = match self.mapping {
            Mapping::Raw => Features::raw(kernel, landmarks),
            Mapping::Span => Features::span(kernel, landmarks),
            Mapping::Projected => Features::projected(kernel, landmarks, dimensions),
            Mapping::Projection => Features::projection(dimensions),
            Mapping::Random => Features::random(kernel, dimensions),
            Mapping::Orthogonal => Features::orthogonal(kernel, dimensions),
            Mapping::Explicit => Features::explicit(kernel, self.order.unwrap_or(2)),
        };
        let features = features.signs(self.signs);
        Ok(if self.margin.is_some() { sized_by_margin(features) } else { features })
    }
}
