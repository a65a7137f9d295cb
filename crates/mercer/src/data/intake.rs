//! Fitting a learner or a feature map to rows that a schema describes.

use crate::schema::Schema;
use crate::{
    Auto, Examples, FeatureMap, Features, KernelPca, Labels, Learner, Model, Perceptron,
    Preparation, Result, Runtime, Scaling,
};

/// What goes into a model beside its learner, so that it can take raw rows.
#[derive(Clone, Debug)]
pub struct Intake {
    /// How the rows were read.
    pub schema: Schema,
    /// `None` where the rows need no preparation.
    pub scaling: Option<Scaling>,
}

impl Intake {
    /// Fits the preparation and then the learner. The model keeps that, and the schema.
    pub fn fit(
        &self,
        learner: &Learner,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        let model = match self.scaling {
            Some(scaling) => learner.fit_prepared(scaling, examples, labels, runtime),
            None => learner.fit(examples, labels, runtime),
        };
        Ok(model?.with_schema(self.schema.clone()))
    }

    /// As [`Intake::fit`], for a search that makes its own preparation.
    pub fn fit_auto(
        &self,
        auto: &Auto,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        Ok(auto.fit(examples, labels, runtime)?.with_schema(self.schema.clone()))
    }

    /// As [`Intake::fit`], for one pass over a first batch. Later batches are prepared as it was.
    pub fn fit_first_batch(
        &self,
        perceptron: &Perceptron,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<Model> {
        let asked = Learner::from(perceptron.clone()).kernel();
        let scaling = self.scaling.unwrap_or(Scaling::None);
        let preparation = Preparation::fit_with(examples, labels, &asked, scaling, runtime)?;
        let perceptron = perceptron.clone().kernel(preparation.kernel().clone());
        let model = perceptron.partial_fit(None, &preparation.apply(examples)?, labels, runtime)?;
        Ok(model.asked_for(asked).prepared_by(preparation).with_schema(self.schema.clone()))
    }

    /// As [`Intake::fit`], for a feature map.
    pub fn fit_map(
        &self,
        features: &Features,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<FeatureMap> {
        let map = match self.scaling {
            Some(scaling) => features.fit_prepared(scaling, examples, labels, runtime),
            None => features.fit(&(examples, labels), runtime),
        };
        Ok(map?.with_schema(self.schema.clone()))
    }

    /// As [`Intake::fit`], for principal components.
    pub fn fit_components(
        &self,
        pca: &KernelPca,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<FeatureMap> {
        let map = match self.scaling {
            Some(scaling) => pca.fit_prepared(scaling, examples, labels, runtime),
            None => pca.fit(examples, runtime),
        };
        Ok(map?.with_schema(self.schema.clone()))
    }
}
