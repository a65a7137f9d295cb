//! Every item that release 0.1.0 documents, used with its exact types. It only has to compile.
//!
//! It follows that release's documentation, item by item. An edit here is a broken promise.

#![allow(dead_code, dropping_copy_types, clippy::all)]

use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::ops::ControlFlow;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use mercer::diagnose::{
    Bound, ClassDiagnosis, Curve, Diagnosis, GapCurve, Goodness, Margins, Point, Spectrum,
    Suggestion, Witness,
};
use mercer::select::{Ending, Folds, Metric, Outcome, Search, Split, Trial};
use mercer::{
    Averaging, Chunk, Class, Column, ColumnKind, Error, Examples, ExpressionError, FeatureMap,
    Features, Guarantee, Input, Kernel, Labels, LandmarkSvm, Landmarks, Learner, LinearSvm, Loss,
    Mapping, Mistakes, Model, Penalty, Perceptron, Preparation, Progress, Result, Runtime, Scaling,
    Similarity, SimilarityError, Source, Svm, Task, Treatment, Variant, Warning, WarningKind,
};
use serde::{Deserialize, Serialize};

macro_rules! implements {
    ($type:ty: $($bound:path),+) => {
        const _: fn() = || {
            fn check<T: $($bound +)+>() {}
            check::<$type>();
        };
    };
}

mod averaging {
    use super::*;

    implements!(Averaging: Clone, Debug, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn new(kernel: Kernel) -> Averaging {
        Averaging::new(kernel)
    }
    fn kernel(it: Averaging, kernel: Kernel) -> Averaging {
        Averaging::kernel(it, kernel)
    }
    fn per_class(it: Averaging, rows: usize) -> Averaging {
        Averaging::per_class(it, rows)
    }
    fn guaranteed(it: Averaging, guarantee: Guarantee) -> Averaging {
        Averaging::guaranteed(it, guarantee)
    }
    fn check(it: &Averaging) -> Result<()> {
        Averaging::check(it)
    }
    fn fit(
        it: &Averaging,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        Averaging::fit(it, examples, labels, runtime)
    }
    implements!(Learner: From<Averaging>);
}

mod chunk {
    use super::*;

    implements!(Chunk<'static>: Clone, Debug, Send, Sync, Unpin);
    fn new<'a>(first_row: usize, examples: &'a Examples<'a>) -> Chunk<'a> {
        Chunk::new(first_row, examples)
    }
    fn labelled<'a>(it: Chunk<'a>, labels: &'a Labels) -> Result<Chunk<'a>> {
        Chunk::labelled(it, labels)
    }
    fn first_row<'a>(it: &Chunk<'a>) -> usize {
        Chunk::first_row(it)
    }
    fn examples<'a>(it: &Chunk<'a>) -> &'a Examples<'a> {
        Chunk::examples(it)
    }
    fn labels<'a>(it: &Chunk<'a>) -> Option<&'a Labels> {
        Chunk::labels(it)
    }
}

mod column {
    use super::*;

    implements!(Column: Clone, Debug, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn numbers(values: impl Into<Vec<f64>>) -> Result<Column> {
        Column::numbers(values)
    }
    fn strings(rows: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Column> {
        Column::strings(rows)
    }
    fn series(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Column> {
        Column::series(rows)
    }
    fn kind(it: &Column) -> ColumnKind {
        Column::kind(it)
    }
}

mod examples {
    use super::*;

    implements!(Examples<'static>: Clone, Debug, Source, TryFrom<ndarray::ArrayView2<'static, f32>>, TryFrom<ndarray::ArrayView2<'static, f64>>, Send, Sync, Unpin);
    fn dense<'a>(values: impl Into<Cow<'a, [f64]>>, width: usize) -> Result<Examples<'a>> {
        Examples::dense(values, width)
    }
    fn dense_f32<'a>(values: impl Into<Cow<'a, [f32]>>, width: usize) -> Result<Examples<'a>> {
        Examples::dense_f32(values, width)
    }
    fn sparse<'a>(
        starts: impl Into<Cow<'a, [usize]>>,
        columns: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f64]>>,
        width: usize,
    ) -> Result<Examples<'a>> {
        Examples::sparse(starts, columns, values, width)
    }
    fn strings<'a>(rows: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Examples<'a>> {
        Examples::strings(rows)
    }
    fn series<'a>(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Examples<'a>> {
        Examples::series(rows)
    }
    fn table<'a>(
        columns: impl IntoIterator<Item = (impl Into<String>, Column)>,
    ) -> Result<Examples<'a>> {
        Examples::table(columns)
    }
    fn compared<'a, T>(
        similarity: &'a impl Similarity<T>,
        values: &'a [T],
        training: &'a [T],
    ) -> Examples<'a>
    where
        T: Sync,
    {
        Examples::compared(similarity, values, training)
    }
    fn len<'a>(it: &Examples<'a>) -> usize {
        Examples::len(it)
    }
    fn is_empty<'a>(it: &Examples<'a>) -> bool {
        Examples::is_empty(it)
    }
    fn width<'a>(it: &Examples<'a>) -> usize {
        Examples::width(it)
    }
    fn entries<'a>(it: &Examples<'a>, row: usize) -> Option<Vec<(u32, f64)>> {
        Examples::entries(it, row)
    }
    fn string<'s, 'a>(it: &'s Examples<'a>, row: usize) -> Option<&'s str> {
        Examples::string(it, row)
    }
    fn column_names<'s, 'a>(it: &'s Examples<'a>) -> &'s [String] {
        Examples::column_names(it)
    }
    fn select<'a>(it: &Examples<'a>, rows: &[usize]) -> Result<Examples<'static>> {
        Examples::select(it, rows)
    }
}

mod expression_error {
    use super::*;

    implements!(ExpressionError: Clone, Debug, Display, std::error::Error, PartialEq, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn position(it: &ExpressionError) -> Option<usize> {
        ExpressionError::position(it)
    }
    implements!(Error: From<ExpressionError>);
}

mod feature_map {
    use super::*;

    implements!(FeatureMap: Clone, Debug, Send, Sync, Unpin);
    fn save(it: &FeatureMap, path: impl AsRef<Path>) -> Result<()> {
        FeatureMap::save(it, path)
    }
    fn load(path: impl AsRef<Path>) -> Result<FeatureMap> {
        FeatureMap::load(path)
    }
    fn to_bytes(it: &FeatureMap) -> Vec<u8> {
        FeatureMap::to_bytes(it)
    }
    fn from_bytes(bytes: &[u8]) -> Result<FeatureMap> {
        FeatureMap::from_bytes(bytes)
    }
    fn preparation<'s>(it: &'s FeatureMap) -> Option<&'s Preparation> {
        FeatureMap::preparation(it)
    }
    fn input_columns<'s>(it: &'s FeatureMap) -> Vec<(&'s str, ColumnKind)> {
        FeatureMap::input_columns(it)
    }
    fn kind(it: &FeatureMap) -> &'static str {
        FeatureMap::kind(it)
    }
    fn kernel<'s>(it: &'s FeatureMap) -> &'s Kernel {
        FeatureMap::kernel(it)
    }
    fn width(it: &FeatureMap) -> usize {
        FeatureMap::width(it)
    }
    fn columns(it: &FeatureMap) -> usize {
        FeatureMap::columns(it)
    }
    fn degree(it: &FeatureMap) -> u32 {
        FeatureMap::degree(it)
    }
    fn column_names(it: &FeatureMap, feature: impl Fn(usize) -> String) -> Vec<String> {
        FeatureMap::column_names(it, feature)
    }
    fn landmarks<'s>(it: &'s FeatureMap) -> Option<&'s Examples<'static>> {
        FeatureMap::landmarks(it)
    }
    fn landmark_rows<'s>(it: &'s FeatureMap) -> &'s [usize] {
        FeatureMap::landmark_rows(it)
    }
    fn weights<'s>(it: &'s FeatureMap) -> &'s [f64] {
        FeatureMap::weights(it)
    }
    fn offsets<'s>(it: &'s FeatureMap) -> &'s [f64] {
        FeatureMap::offsets(it)
    }
    fn warnings<'s>(it: &'s FeatureMap) -> &'s [Warning] {
        FeatureMap::warnings(it)
    }
    fn annotation<'s>(it: &'s FeatureMap, key: &str) -> Option<&'s str> {
        FeatureMap::annotation(it, key)
    }
    fn annotate(it: &mut FeatureMap, key: impl Into<String>, text: impl Into<String>) {
        FeatureMap::annotate(it, key, text)
    }
    fn transform(it: &FeatureMap, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        FeatureMap::transform(it, examples, runtime)
    }
    fn transform_into(
        it: &FeatureMap,
        examples: &Examples<'_>,
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        FeatureMap::transform_into(it, examples, out, runtime)
    }
}

mod features {
    use super::*;

    implements!(Features: Clone, Debug, Send, Sync, Unpin);
    fn fit(it: &Features, source: &impl Source, runtime: &Runtime) -> Result<FeatureMap> {
        Features::fit(it, source, runtime)
    }
    fn fit_prepared(
        it: &Features,
        scaling: Scaling,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<FeatureMap> {
        Features::fit_prepared(it, scaling, examples, labels, runtime)
    }
    fn raw(kernel: Kernel, landmarks: Landmarks) -> Features {
        Features::raw(kernel, landmarks)
    }
    fn span(kernel: Kernel, landmarks: Landmarks) -> Features {
        Features::span(kernel, landmarks)
    }
    fn symmetric_span(kernel: Kernel, landmarks: Landmarks) -> Features {
        Features::symmetric_span(kernel, landmarks)
    }
    fn projected(kernel: Kernel, landmarks: Landmarks, dimensions: usize) -> Features {
        Features::projected(kernel, landmarks, dimensions)
    }
    fn projection(dimensions: usize) -> Features {
        Features::projection(dimensions)
    }
    fn random(kernel: Kernel, columns: usize) -> Features {
        Features::random(kernel, columns)
    }
    fn orthogonal(kernel: Kernel, columns: usize) -> Features {
        Features::orthogonal(kernel, columns)
    }
    fn explicit(kernel: Kernel, order: u32) -> Features {
        Features::explicit(kernel, order)
    }
    fn signs(it: Features, signs: bool) -> Features {
        Features::signs(it, signs)
    }
    fn check(it: &Features) -> Result<()> {
        Features::check(it)
    }
}

mod guarantee {
    use super::*;

    implements!(Guarantee: Clone, Debug, PartialEq, Copy, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn new(margin: f64, epsilon: f64, delta: f64) -> Result<Guarantee> {
        Guarantee::new(margin, epsilon, delta)
    }
    fn landmarks(it: Guarantee) -> usize {
        Guarantee::landmarks(it)
    }
    fn rows_per_class(it: Guarantee) -> usize {
        Guarantee::rows_per_class(it)
    }
    fn landmarks_per_class(it: Guarantee) -> usize {
        Guarantee::landmarks_per_class(it)
    }
    fn dimensions(it: Guarantee) -> usize {
        Guarantee::dimensions(it)
    }
    fn separating_dimensions(it: Guarantee) -> usize {
        Guarantee::separating_dimensions(it)
    }
    fn projected(it: Guarantee) -> (usize, usize) {
        Guarantee::projected(it)
    }
    fn projected_separable(it: Guarantee) -> (usize, usize) {
        Guarantee::projected_separable(it)
    }
}

mod kernel {
    use super::*;

    implements!(Kernel: Clone, Debug, Default, Deserialize<'static>, Display, FromStr, PartialEq, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn settled(
        it: &Kernel,
        examples: &Examples<'_>,
        weights: Option<&[f64]>,
        runtime: &Runtime,
    ) -> Result<Kernel> {
        Kernel::settled(it, examples, weights, runtime)
    }
    fn check(it: &Kernel, examples: &Examples<'_>) -> Result<()> {
        Kernel::check(it, examples)
    }
    fn input(it: &Kernel) -> Input {
        Kernel::input(it)
    }
    fn is_psd(it: &Kernel) -> bool {
        Kernel::is_psd(it)
    }
    fn is_linear(it: &Kernel) -> bool {
        Kernel::is_linear(it)
    }
    fn is_precomputed(it: &Kernel) -> bool {
        Kernel::is_precomputed(it)
    }
    fn omits_gamma(it: &Kernel) -> bool {
        Kernel::omits_gamma(it)
    }
    fn or_gamma(it: Kernel, gamma: f64) -> Result<Kernel, ExpressionError> {
        Kernel::or_gamma(it, gamma)
    }
    fn or_degree(it: Kernel, degree: u32) -> Result<Kernel, ExpressionError> {
        Kernel::or_degree(it, degree)
    }
    fn or_coef0(it: Kernel, coef0: f64) -> Result<Kernel, ExpressionError> {
        Kernel::or_coef0(it, coef0)
    }
}

mod labels {
    use super::*;

    implements!(Labels: Clone, Debug, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn classes(rows: impl IntoIterator<Item = impl Into<Class>>) -> Result<Labels> {
        Labels::classes(rows)
    }
    fn numbered(classes: Vec<Class>, rows: Vec<u32>) -> Result<Labels> {
        Labels::numbered(classes, rows)
    }
    fn values(rows: impl Into<Vec<f64>>) -> Result<Labels> {
        Labels::values(rows)
    }
    fn none(rows: usize) -> Labels {
        Labels::none(rows)
    }
    fn weighted(it: Labels, weights: impl Into<Vec<f64>>) -> Result<Labels> {
        Labels::weighted(it, weights)
    }
    fn class_weighted(it: Labels, weights: impl Into<Vec<f64>>) -> Result<Labels> {
        Labels::class_weighted(it, weights)
    }
    fn balanced(it: Labels) -> Labels {
        Labels::balanced(it)
    }
    fn balanced_class_weights(it: &Labels) -> Vec<f64> {
        Labels::balanced_class_weights(it)
    }
    fn class_names<'s>(it: &'s Labels) -> &'s [Class] {
        Labels::class_names(it)
    }
}

mod landmark_svm {
    use super::*;

    implements!(LandmarkSvm: Clone, Debug, Send, Sync, Unpin);
    fn classifier(c: f64) -> LandmarkSvm {
        LandmarkSvm::classifier(c)
    }
    fn regressor(c: f64, epsilon: f64) -> LandmarkSvm {
        LandmarkSvm::regressor(c, epsilon)
    }
    fn kernel(it: LandmarkSvm, kernel: Kernel) -> LandmarkSvm {
        LandmarkSvm::kernel(it, kernel)
    }
    fn landmarks(it: LandmarkSvm, landmarks: Landmarks) -> LandmarkSvm {
        LandmarkSvm::landmarks(it, landmarks)
    }
    fn sampling(it: LandmarkSvm, draw: fn(usize) -> Landmarks) -> LandmarkSvm {
        LandmarkSvm::sampling(it, draw)
    }
    fn mapping(it: LandmarkSvm, mapping: Mapping) -> LandmarkSvm {
        LandmarkSvm::mapping(it, mapping)
    }
    fn loss(it: LandmarkSvm, loss: Loss) -> LandmarkSvm {
        LandmarkSvm::loss(it, loss)
    }
    fn penalty(it: LandmarkSvm, penalty: Penalty) -> LandmarkSvm {
        LandmarkSvm::penalty(it, penalty)
    }
    fn probabilities(it: LandmarkSvm, probabilities: bool) -> LandmarkSvm {
        LandmarkSvm::probabilities(it, probabilities)
    }
    fn tolerance(it: LandmarkSvm, tolerance: f64) -> LandmarkSvm {
        LandmarkSvm::tolerance(it, tolerance)
    }
    fn max_iterations(it: LandmarkSvm, max_passes: u64) -> LandmarkSvm {
        LandmarkSvm::max_iterations(it, max_passes)
    }
    fn check(it: &LandmarkSvm) -> Result<()> {
        LandmarkSvm::check(it)
    }
    fn fit(
        it: &LandmarkSvm,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        LandmarkSvm::fit(it, examples, labels, runtime)
    }
    fn fit_source(it: &LandmarkSvm, source: &dyn Source, runtime: &Runtime) -> Result<Model> {
        LandmarkSvm::fit_source(it, source, runtime)
    }
    implements!(Learner: From<LandmarkSvm>);
}

mod linear_svm {
    use super::*;

    implements!(LinearSvm: Clone, Debug, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn classifier(c: f64) -> LinearSvm {
        LinearSvm::classifier(c)
    }
    fn regressor(c: f64, epsilon: f64) -> LinearSvm {
        LinearSvm::regressor(c, epsilon)
    }
    fn loss(it: LinearSvm, loss: Loss) -> LinearSvm {
        LinearSvm::loss(it, loss)
    }
    fn penalty(it: LinearSvm, penalty: Penalty) -> LinearSvm {
        LinearSvm::penalty(it, penalty)
    }
    fn intercept_scaling(it: LinearSvm, intercept_scaling: f64) -> LinearSvm {
        LinearSvm::intercept_scaling(it, intercept_scaling)
    }
    fn tolerance(it: LinearSvm, tolerance: f64) -> LinearSvm {
        LinearSvm::tolerance(it, tolerance)
    }
    fn max_iterations(it: LinearSvm, max_iterations: u64) -> LinearSvm {
        LinearSvm::max_iterations(it, max_iterations)
    }
    fn crammer_singer(it: LinearSvm, crammer_singer: bool) -> LinearSvm {
        LinearSvm::crammer_singer(it, crammer_singer)
    }
    fn check(it: &LinearSvm) -> Result<()> {
        LinearSvm::check(it)
    }
    fn fit(
        it: &LinearSvm,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        LinearSvm::fit(it, examples, labels, runtime)
    }
    implements!(Learner: From<LinearSvm>);
}

mod mistakes {
    use super::*;

    implements!(Mistakes: Clone, Debug, Deserialize<'static>, PartialEq, Serialize, Copy, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Mistakes) {
        let _: u64 = it.count;
        let _: f64 = it.presented;
        let _: Option<f64> = it.bound;
    }
}

mod model {
    use super::*;

    implements!(Model: Clone, Debug, Send, Sync, Unpin);
    fn save(it: &Model, path: impl AsRef<Path>) -> Result<()> {
        Model::save(it, path)
    }
    fn load(path: impl AsRef<Path>) -> Result<Model> {
        Model::load(path)
    }
    fn to_bytes(it: &Model) -> Vec<u8> {
        Model::to_bytes(it)
    }
    fn from_bytes(bytes: &[u8]) -> Result<Model> {
        Model::from_bytes(bytes)
    }
    fn weights(it: &Model, function: usize) -> Option<Vec<(u32, f64)>> {
        Model::weights(it, function)
    }
    fn margins(it: &Model, runtime: &Runtime) -> Result<Vec<Option<f64>>> {
        Model::margins(it, runtime)
    }
    fn to_libsvm(it: &Model) -> Result<String> {
        Model::to_libsvm(it)
    }
    fn from_libsvm(text: &str) -> Result<Model> {
        Model::from_libsvm(text)
    }
    fn classify(it: &Model, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<u32>> {
        Model::classify(it, examples, runtime)
    }
    fn vote(it: &Model, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<u32>> {
        Model::vote(it, examples, runtime)
    }
    fn predict_values(it: &Model, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        Model::predict_values(it, examples, runtime)
    }
    fn decision_values(it: &Model, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        Model::decision_values(it, examples, runtime)
    }
    fn scores(it: &Model, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        Model::scores(it, examples, runtime)
    }
    fn probabilities(it: &Model, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        Model::probabilities(it, examples, runtime)
    }
    fn preparation<'s>(it: &'s Model) -> Option<&'s Preparation> {
        Model::preparation(it)
    }
    fn input_columns<'s>(it: &'s Model) -> Vec<(&'s str, ColumnKind)> {
        Model::input_columns(it)
    }
    fn variant(it: &Model) -> Option<Variant> {
        Model::variant(it)
    }
    fn mistakes(it: &Model) -> Option<Mistakes> {
        Model::mistakes(it)
    }
    fn landmark_weights(it: &Model) -> Vec<f64> {
        Model::landmark_weights(it)
    }
    fn learner<'s>(it: &'s Model) -> &'s str {
        Model::learner(it)
    }
    fn parameters<'s>(it: &'s Model) -> impl Iterator<Item = (&'s str, f64)> {
        Model::parameters(it)
    }
    fn kernel<'s>(it: &'s Model) -> &'s Kernel {
        Model::kernel(it)
    }
    fn task(it: &Model) -> Task {
        Model::task(it)
    }
    fn is_one_against_rest(it: &Model) -> bool {
        Model::is_one_against_rest(it)
    }
    fn classes<'s>(it: &'s Model) -> &'s [Class] {
        Model::classes(it)
    }
    fn width(it: &Model) -> usize {
        Model::width(it)
    }
    fn support<'s>(it: &'s Model) -> &'s [u32] {
        Model::support(it)
    }
    fn support_counts<'s>(it: &'s Model) -> &'s [usize] {
        Model::support_counts(it)
    }
    fn support_vectors<'s>(it: &'s Model) -> Option<&'s Examples<'static>> {
        Model::support_vectors(it)
    }
    fn coefficients(it: &Model, function: usize) -> impl Iterator<Item = (u32, f64)> {
        Model::coefficients(it, function)
    }
    fn intercepts<'s>(it: &'s Model) -> &'s [f64] {
        Model::intercepts(it)
    }
    fn calibration(it: &Model) -> Option<Vec<(f64, f64)>> {
        Model::calibration(it)
    }
    fn gap(it: &Model) -> f64 {
        Model::gap(it)
    }
    fn converged(it: &Model) -> bool {
        Model::converged(it)
    }
    fn iterations<'s>(it: &'s Model) -> &'s [u64] {
        Model::iterations(it)
    }
    fn warnings<'s>(it: &'s Model) -> &'s [Warning] {
        Model::warnings(it)
    }
    fn annotation<'s>(it: &'s Model, key: &str) -> Option<&'s str> {
        Model::annotation(it, key)
    }
    fn annotate(it: &mut Model, key: impl Into<String>, text: impl Into<String>) {
        Model::annotate(it, key, text)
    }
}

mod perceptron {
    use super::*;

    implements!(Perceptron: Clone, Debug, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn new(kernel: Kernel) -> Perceptron {
        Perceptron::new(kernel)
    }
    fn kernel(it: Perceptron, kernel: Kernel) -> Perceptron {
        Perceptron::kernel(it, kernel)
    }
    fn variant(it: Perceptron, variant: Variant) -> Perceptron {
        Perceptron::variant(it, variant)
    }
    fn margin(it: Perceptron, margin: f64) -> Perceptron {
        Perceptron::margin(it, margin)
    }
    fn bias(it: Perceptron, bias: bool) -> Perceptron {
        Perceptron::bias(it, bias)
    }
    fn normalize(it: Perceptron, normalize: bool) -> Perceptron {
        Perceptron::normalize(it, normalize)
    }
    fn shuffle(it: Perceptron, shuffle: bool) -> Perceptron {
        Perceptron::shuffle(it, shuffle)
    }
    fn budget(it: Perceptron, examples: usize) -> Perceptron {
        Perceptron::budget(it, examples)
    }
    fn epochs(it: Perceptron, epochs: u64) -> Perceptron {
        Perceptron::epochs(it, epochs)
    }
    fn check(it: &Perceptron) -> Result<()> {
        Perceptron::check(it)
    }
    fn fit(
        it: &Perceptron,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        Perceptron::fit(it, examples, labels, runtime)
    }
    fn partial_fit(
        it: &Perceptron,
        earlier: Option<&Model>,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        Perceptron::partial_fit(it, earlier, examples, labels, runtime)
    }
    implements!(Learner: From<Perceptron>);
}

mod preparation {
    use super::*;

    implements!(Preparation: Clone, Debug, Deserialize<'static>, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fit(
        examples: &Examples<'_>,
        labels: &Labels,
        kernel: &Kernel,
        scaling: Scaling,
    ) -> Result<Preparation> {
        Preparation::fit(examples, labels, kernel, scaling)
    }
    fn apply<'a>(it: &Preparation, examples: &Examples<'a>) -> Result<Examples<'a>> {
        Preparation::apply(it, examples)
    }
    fn unseen<'s>(
        it: &'s Preparation,
        examples: &Examples<'_>,
        runtime: &Runtime,
    ) -> Result<Vec<(&'s str, usize)>> {
        Preparation::unseen(it, examples, runtime)
    }
    fn scaling(it: &Preparation) -> Scaling {
        Preparation::scaling(it)
    }
    fn summary<'s>(it: &'s Preparation) -> Vec<(&'s str, Treatment)> {
        Preparation::summary(it)
    }
    fn feature_names(it: &Preparation) -> Vec<String> {
        Preparation::feature_names(it)
    }
    fn input_columns<'s>(it: &'s Preparation) -> Vec<(&'s str, ColumnKind)> {
        Preparation::input_columns(it)
    }
    fn kernel<'s>(it: &'s Preparation) -> &'s Kernel {
        Preparation::kernel(it)
    }
}

mod progress {
    use super::*;

    implements!(Progress: Clone, Debug, Default, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Progress) {
        let _: Duration = it.elapsed;
        let _: usize = it.solved;
        let _: usize = it.problems;
        let _: Option<f64> = it.gap;
        let _: usize = it.support_vectors;
    }
}

mod runtime {
    use super::*;

    implements!(Runtime: Clone, Default, Send, Sync, Unpin);
    fn threads(it: Runtime, threads: usize) -> Runtime {
        Runtime::threads(it, threads)
    }
    fn memory(it: Runtime, bytes: usize) -> Runtime {
        Runtime::memory(it, bytes)
    }
    fn time_limit(it: Runtime, limit: Duration) -> Runtime {
        Runtime::time_limit(it, limit)
    }
    fn seed(it: Runtime, seed: u64) -> Runtime {
        Runtime::seed(it, seed)
    }
    fn monitor(
        it: Runtime,
        monitor: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Runtime {
        Runtime::monitor(it, monitor)
    }
}

mod svm {
    use super::*;

    implements!(Svm: Clone, Debug, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn classifier(c: f64) -> Svm {
        Svm::classifier(c)
    }
    fn nu_classifier(nu: f64) -> Svm {
        Svm::nu_classifier(nu)
    }
    fn regressor(c: f64, epsilon: f64) -> Svm {
        Svm::regressor(c, epsilon)
    }
    fn nu_regressor(c: f64, nu: f64) -> Svm {
        Svm::nu_regressor(c, nu)
    }
    fn one_class(nu: f64) -> Svm {
        Svm::one_class(nu)
    }
    fn kernel(it: Svm, kernel: Kernel) -> Svm {
        Svm::kernel(it, kernel)
    }
    fn tolerance(it: Svm, tolerance: f64) -> Svm {
        Svm::tolerance(it, tolerance)
    }
    fn max_iterations(it: Svm, max_iterations: u64) -> Svm {
        Svm::max_iterations(it, max_iterations)
    }
    fn shrinking(it: Svm, shrinking: bool) -> Svm {
        Svm::shrinking(it, shrinking)
    }
    fn one_against_rest(it: Svm, one_against_rest: bool) -> Svm {
        Svm::one_against_rest(it, one_against_rest)
    }
    fn probabilities(it: Svm, probabilities: bool) -> Svm {
        Svm::probabilities(it, probabilities)
    }
    fn check(it: &Svm) -> Result<()> {
        Svm::check(it)
    }
    fn fit(it: &Svm, examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        Svm::fit(it, examples, labels, runtime)
    }
    implements!(Learner: From<Svm>);
}

mod warning {
    use super::*;

    implements!(Warning: Clone, Debug, Deserialize<'static>, Display, PartialEq, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Warning) {
        let _: WarningKind = it.kind;
        let _: String = it.message;
    }
}

mod bound {
    use super::*;

    implements!(Bound: Clone, Debug, Serialize, Copy, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Bound) {
        let _: f64 = it.value;
        let _: bool = it.vacuous;
    }
}

mod class_diagnosis {
    use super::*;

    implements!(ClassDiagnosis: Clone, Debug, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: ClassDiagnosis) {
        let _: Class = it.class;
        let _: Option<Margins> = it.margins;
        let _: Goodness = it.goodness;
    }
}

mod curve {
    use super::*;

    implements!(Curve: Clone, Debug, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Curve) {
        let _: Vec<Point> = it.points;
        let _: usize = it.training_rows;
        let _: usize = it.evaluated_rows;
        let _: f64 = it.c;
    }
}

mod diagnosis {
    use super::*;

    implements!(Diagnosis: Clone, Debug, Serialize, Send, Sync, Unpin);
    fn fields(it: Diagnosis) {
        let _: Kernel = it.kernel;
        let _: usize = it.rank;
        let _: usize = it.rows;
        let _: usize = it.sampled_rows;
        let _: f64 = it.estimated_error;
        let _: [f64; 2] = it.interval;
        let _: f64 = it.guessing_error;
        let _: Spectrum = it.spectrum;
        let _: Vec<ClassDiagnosis> = it.classes;
        let _: Curve = it.curve;
        let _: Option<Bound> = it.landmarks_in_theory;
        let _: Vec<String> = it.advice;
        let _: Suggestion = it.next;
    }
}

mod gap_curve {
    use super::*;

    implements!(GapCurve: Clone, Debug, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: GapCurve) {
        let _: Vec<f64> = it.gamma;
        let _: Vec<f64> = it.epsilon;
        let _: Vec<f64> = it.lower;
        let _: Vec<f64> = it.upper;
        let _: Vec<f64> = it.bound;
        let _: Option<[f64; 2]> = it.good;
    }
}

mod goodness {
    use super::*;

    implements!(Goodness: Clone, Debug, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Goodness) {
        let _: GapCurve = it.unweighted;
        let _: GapCurve = it.weighted;
        let _: Option<f64> = it.landmarks;
    }
}

mod margins {
    use super::*;

    implements!(Margins: Clone, Debug, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Margins) {
        let _: Vec<f64> = it.gamma;
        let _: Vec<f64> = it.alpha;
        let _: Option<[f64; 2]> = it.good;
        let _: Option<Bound> = it.mistake_bound;
        let _: Bound = it.margin_bound;
        let _: Option<[f64; 2]> = it.as_similarity;
        let _: Option<f64> = it.landmarks;
    }
}

mod point {
    use super::*;

    implements!(Point: Clone, Debug, Serialize, Copy, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Point) {
        let _: usize = it.landmarks;
        let _: bool = it.exact;
        let _: f64 = it.error;
        let _: [f64; 2] = it.interval;
    }
}

mod spectrum {
    use super::*;

    implements!(Spectrum: Clone, Debug, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Spectrum) {
        let _: f64 = it.asymmetry;
        let _: Vec<f64> = it.eigenvalues;
        let _: f64 = it.negative_mass;
        let _: f64 = it.effective_rank;
        let _: bool = it.is_psd;
        let _: Option<Witness> = it.witness;
    }
}

mod suggestion {
    use super::*;

    implements!(Suggestion: Clone, Debug, Serialize, Send, Sync, Unpin);
    fn fields(it: Suggestion) {
        let _: Learner = it.fit;
        let _: &'static str = it.learner;
        let _: f64 = it.c;
        let _: Option<f64> = it.epsilon;
        let _: Option<usize> = it.landmarks;
    }
}

mod witness {
    use super::*;

    implements!(Witness: Clone, Debug, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Witness) {
        let _: Vec<usize> = it.rows;
        let _: Vec<f64> = it.vector;
        let _: f64 = it.value;
    }
}

mod outcome {
    use super::*;

    implements!(Outcome: Clone, Debug, Serialize, Send, Sync, Unpin);
    fn fields(it: Outcome) {
        let _: Metric = it.metric;
        let _: Scaling = it.scaling;
        let _: Ending = it.ending;
        let _: Vec<Kernel> = it.kernels;
        let _: Vec<Trial> = it.trials;
        let _: usize = it.best;
    }
    fn best<'s>(it: &'s Outcome) -> &'s Trial {
        Outcome::best(it)
    }
    fn fit_best(
        it: &Outcome,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        Outcome::fit_best(it, examples, labels, runtime)
    }
}

mod search {
    use super::*;

    implements!(Search: Clone, Debug, Send, Sync, Unpin);
    fn new(learner: impl Into<Learner>) -> Search {
        Search::new(learner)
    }
    fn kernels(it: Search, kernels: impl Into<Vec<Kernel>>) -> Search {
        Search::kernels(it, kernels)
    }
    fn c(it: Search, values: impl Into<Vec<f64>>) -> Search {
        Search::c(it, values)
    }
    fn gamma(it: Search, values: impl Into<Vec<f64>>) -> Search {
        Search::gamma(it, values)
    }
    fn epsilon(it: Search, values: impl Into<Vec<f64>>) -> Search {
        Search::epsilon(it, values)
    }
    fn nu(it: Search, values: impl Into<Vec<f64>>) -> Search {
        Search::nu(it, values)
    }
    fn folds(it: Search, folds: Folds) -> Search {
        Search::folds(it, folds)
    }
    fn metric(it: Search, metric: Metric) -> Search {
        Search::metric(it, metric)
    }
    fn scaling(it: Search, scaling: Scaling) -> Search {
        Search::scaling(it, scaling)
    }
    fn prune(it: Search, prune: bool) -> Search {
        Search::prune(it, prune)
    }
    fn run(
        it: &Search,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Outcome> {
        Search::run(it, examples, labels, runtime)
    }
}

mod split {
    use super::*;

    implements!(Split: Clone, Debug, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn fields(it: Split) {
        let _: Vec<usize> = it.train;
        let _: Vec<usize> = it.test;
        let _ = Split { train: it.train, test: it.test };
    }
}

mod trial {
    use super::*;

    implements!(Trial: Clone, Debug, Serialize, Send, Sync, Unpin);
    fn fields(it: Trial) {
        let _: Learner = it.learner;
        let _: usize = it.family;
        let _: Kernel = it.kernel;
        let _: Option<f64> = it.c;
        let _: Option<f64> = it.gamma;
        let _: Option<f64> = it.epsilon;
        let _: Option<f64> = it.nu;
        let _: Vec<Option<f64>> = it.scores;
        let _: Option<f64> = it.score;
        let _: f64 = it.seconds;
        let _: Option<String> = it.error;
        let _: Option<String> = it.warning;
    }
}

mod class {
    use super::*;

    implements!(Class: Clone, Debug, Deserialize<'static>, Display, From<&'static str>, From<String>, From<bool>, From<f64>, From<i32>, From<i64>, From<u32>, PartialEq, PartialOrd, Serialize, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Class) {
        match it {
            Class::Boolean(value) => drop::<bool>(value),
            Class::Integer(value) => drop::<i64>(value),
            Class::Number(value) => drop::<f64>(value),
            Class::Text(value) => drop::<String>(value),
            _ => {}
        }
    }
}

mod column_kind {
    use super::*;

    implements!(ColumnKind: Clone, Debug, Deserialize<'static>, Display, PartialEq, Serialize, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: ColumnKind) {
        match it {
            ColumnKind::Numbers => {}
            ColumnKind::Strings => {}
            ColumnKind::Series => {}
            _ => {}
        }
    }
}

mod error {
    use super::*;

    implements!(Error: Debug, Display, std::error::Error, From<ExpressionError>, Send, Sync, Unpin);
    fn variants(it: Error) {
        match it {
            Error::Parameter { name, value, expected } => {
                drop::<(&'static str, String, String)>((name, value, expected))
            }
            Error::Expression(value) => drop::<ExpressionError>(value),
            Error::Row { row, problem } => drop::<(usize, String)>((row, problem)),
            Error::Data(value) => drop::<String>(value),
            Error::Overflow => {}
            Error::Inseparable(value) => drop::<String>(value),
            Error::Similarity(value) => drop::<Box<dyn std::error::Error + Sync + Send>>(value),
            Error::Model(value) => drop::<String>(value),
            Error::Io { path, cause } => drop::<(PathBuf, std::io::Error)>((path, cause)),
            Error::Resources(value) => drop::<String>(value),
            Error::Interrupted => {}
            _ => {}
        }
    }
}

mod input {
    use super::*;

    implements!(Input: Clone, Debug, PartialEq, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Input) {
        match it {
            Input::Numbers => {}
            Input::Strings => {}
            Input::Series => {}
            Input::Matrix => {}
            Input::Columns => {}
            _ => {}
        }
    }
}

mod landmarks {
    use super::*;

    implements!(Landmarks: Clone, Debug, Send, Sync, Unpin);
    fn variants(it: Landmarks) {
        match it {
            Landmarks::Uniform(value) => drop::<usize>(value),
            Landmarks::WithReplacement(value) => drop::<usize>(value),
            Landmarks::PerClass(value) => drop::<usize>(value),
            Landmarks::Pivoted(value) => drop::<usize>(value),
            Landmarks::Rows(value) => drop::<Vec<usize>>(value),
            Landmarks::Given(value) => drop::<Examples<'static>>(value),
            _ => {}
        }
    }
    fn count(it: &Landmarks) -> usize {
        Landmarks::count(it)
    }
}

mod learner {
    use super::*;

    implements!(Learner: Clone, Debug, From<Averaging>, From<LandmarkSvm>, From<LinearSvm>, From<Perceptron>, From<Svm>, Send, Sync, Unpin);
    fn variants(it: Learner) {
        match it {
            Learner::Svm(value) => drop::<Svm>(value),
            Learner::Linear(value) => drop::<LinearSvm>(value),
            Learner::Landmark(value) => drop::<LandmarkSvm>(value),
            Learner::Perceptron(value) => drop::<Perceptron>(value),
            Learner::Averaging(value) => drop::<Averaging>(value),
            _ => {}
        }
    }
    fn check(it: &Learner) -> Result<()> {
        Learner::check(it)
    }
    fn fit(
        it: &Learner,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        Learner::fit(it, examples, labels, runtime)
    }
    fn fit_prepared(
        it: &Learner,
        scaling: Scaling,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        Learner::fit_prepared(it, scaling, examples, labels, runtime)
    }
    fn kernel(it: &Learner) -> Kernel {
        Learner::kernel(it)
    }
    fn with_kernel(it: Learner, kernel: Kernel) -> Learner {
        Learner::with_kernel(it, kernel)
    }
    fn task(it: &Learner) -> Task {
        Learner::task(it)
    }
}

mod loss {
    use super::*;

    implements!(Loss: Clone, Debug, PartialEq, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Loss) {
        match it {
            Loss::Hinge => {}
            Loss::SquaredHinge => {}
            Loss::Logistic => {}
            _ => {}
        }
    }
}

mod mapping {
    use super::*;

    implements!(Mapping: Clone, Debug, PartialEq, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Mapping) {
        match it {
            Mapping::Raw => {}
            Mapping::Span => {}
            Mapping::Projected => {}
            _ => {}
        }
    }
}

mod penalty {
    use super::*;

    implements!(Penalty: Clone, Debug, PartialEq, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Penalty) {
        match it {
            Penalty::L2 => {}
            Penalty::L1 => {}
            _ => {}
        }
    }
}

mod scaling {
    use super::*;

    implements!(Scaling: Clone, Debug, Deserialize<'static>, PartialEq, Serialize, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Scaling) {
        match it {
            Scaling::None => {}
            Scaling::Standard => {}
            Scaling::Range => {}
            _ => {}
        }
    }
}

mod task {
    use super::*;

    implements!(Task: Clone, Debug, PartialEq, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Task) {
        match it {
            Task::Classification => {}
            Task::Regression => {}
            Task::Novelty => {}
            _ => {}
        }
    }
}

mod treatment {
    use super::*;

    implements!(Treatment: Clone, Debug, Display, PartialEq, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Treatment) {
        match it {
            Treatment::Numbers { missing } => drop::<usize>(missing),
            Treatment::Categories(value) => drop::<usize>(value),
            Treatment::Kept(value) => drop::<ColumnKind>(value),
            Treatment::Constant => {}
            Treatment::Identifier => {}
            Treatment::Unread => {}
            _ => {}
        }
    }
}

mod variant {
    use super::*;

    implements!(Variant: Clone, Debug, Deserialize<'static>, PartialEq, Serialize, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Variant) {
        match it {
            Variant::Plain => {}
            Variant::Voted => {}
            Variant::Averaged => {}
            Variant::Margin => {}
            _ => {}
        }
    }
}

mod warning_kind {
    use super::*;

    implements!(WarningKind: Clone, Debug, Deserialize<'static>, PartialEq, Serialize, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: WarningKind) {
        match it {
            WarningKind::NotConverged => {}
            WarningKind::Indefinite => {}
            WarningKind::FewRows => {}
            WarningKind::NotNormalized => {}
            _ => {}
        }
    }
}

mod ending {
    use super::*;

    implements!(Ending: Clone, Debug, PartialEq, Serialize, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Ending) {
        match it {
            Ending::Finished => {}
            Ending::TimeLimit => {}
            Ending::Interrupted => {}
            _ => {}
        }
    }
}

mod folds {
    use super::*;

    implements!(Folds: Clone, Debug, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Folds) {
        match it {
            Folds::Stratified(value) => drop::<usize>(value),
            Folds::Grouped { count, groups } => drop::<(usize, Vec<u64>)>((count, groups)),
            Folds::Numbered(value) => drop::<Vec<u64>>(value),
            Folds::Given(value) => drop::<Vec<Split>>(value),
            _ => {}
        }
    }
}

mod metric {
    use super::*;

    implements!(Metric: Clone, Debug, PartialEq, Serialize, Copy, Eq, RefUnwindSafe, Send, Sync, Unpin, UnwindSafe);
    fn variants(it: Metric) {
        match it {
            Metric::Accuracy => {}
            Metric::BalancedAccuracy => {}
            Metric::F1 => {}
            Metric::Auc => {}
            Metric::R2 => {}
            Metric::Rmse => {}
            _ => {}
        }
    }
    fn merit(it: Metric, score: f64) -> f64 {
        Metric::merit(it, score)
    }
}

mod similarity {
    use super::*;

    struct Own;
    impl<T> Similarity<T> for Own {
        fn compare(&self, _: &T, _: &T) -> f64 {
            unreachable!()
        }
    }
    fn closure<T>(it: impl Fn(&T, &T) -> f64 + Send + Sync) -> impl Similarity<T> {
        it
    }
    fn compare_block<T>(
        it: &impl Similarity<T>,
        rows: &[&T],
        out: &mut [f64],
    ) -> Result<(), SimilarityError> {
        it.compare_block(rows, rows, out)
    }
}

mod source {
    use super::*;

    struct Own;
    impl Source for Own {
        fn read(&self, _: &mut dyn FnMut(&Chunk<'_>) -> Result<()>) -> Result<()> {
            unreachable!()
        }
    }
    implements!((&'static Examples<'static>, &'static Labels): Source);
    implements!(Examples<'static>: Source);
}

fn call_candidates(
    examples: &Examples<'_>,
    scaling: Scaling,
    runtime: &Runtime,
) -> Result<Vec<Kernel>> {
    mercer::diagnose::candidates(examples, scaling, runtime)
}

fn call_diagnose(
    kernels: &[Kernel],
    examples: &Examples<'_>,
    labels: &Labels,
    scaling: Scaling,
    runtime: &Runtime,
) -> Result<Vec<Result<Diagnosis>>> {
    mercer::diagnose::diagnose(kernels, examples, labels, scaling, runtime)
}

fn call_gram(
    kernel: &Kernel,
    rows: &Examples<'_>,
    columns: &Examples<'_>,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    mercer::gram(kernel, rows, columns, runtime)
}

fn call_simd_level() -> Result<&'static str> {
    mercer::simd_level()
}

fn result<T>(it: Result<T>) -> std::result::Result<T, Error> {
    it
}

fn similarity_error(it: SimilarityError) -> Box<dyn std::error::Error + Sync + Send> {
    it
}
