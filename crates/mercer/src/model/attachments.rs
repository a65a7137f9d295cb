//! What a model and a feature map both keep beside their numbers, and the way of raw rows to a kernel.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::container::Arrays;
use crate::schema::{Layout, Schema, Taken};
use crate::{ColumnKind, Examples, Kernel, Preparation, Result, Runtime};

#[derive(Clone, Default)]
pub struct Attachments {
    /// Reads raw rows first.
    pub schema: Option<Arc<Schema>>,
    pub preparation: Option<Arc<Preparation>>,
    pub annotations: BTreeMap<String, String>,
}

/// What prepared rows must suit.
#[derive(Clone, Copy)]
pub struct KernelInput<'a> {
    pub kernel: &'a Kernel,
    pub width: usize,
    /// The support vectors or landmarks.
    pub kept: Option<&'a Examples<'static>>,
}

impl Attachments {
    /// Completes and checks the entries of a file's header.
    pub fn of_file(
        schema: Option<Schema>,
        preparation: Option<Preparation>,
        annotations: BTreeMap<String, String>,
        arrays: &Arrays<'_>,
        input: KernelInput<'_>,
    ) -> Result<Self> {
        let mut attachments = Self { annotations, ..Self::default() };
        if let Some(preparation) = preparation {
            attachments.prepare_by(preparation.completed(arrays, input.kernel)?);
        }
        let taken = Taken {
            input: input.kernel.input(),
            width: input.width,
            columns: attachments.input_columns(input),
            preparation: attachments.preparation.as_deref(),
        };
        let schema = Schema::of_file(schema, &attachments.annotations, &taken)?;
        Ok(Self { schema: schema.map(Arc::new), ..attachments })
    }

    pub fn prepare_by(&mut self, preparation: Preparation) {
        self.preparation = preparation.if_needed().map(Arc::new);
    }

    pub fn input_columns<'a>(&'a self, input: KernelInput<'a>) -> Vec<(&'a str, ColumnKind)> {
        Preparation::columns(self.preparation.as_deref(), input.kept)
    }

    pub fn layout(&self, input: KernelInput<'_>) -> Layout {
        let preparation = self.preparation.as_deref();
        let width = preparation.and_then(Preparation::raw_width).unwrap_or(input.width);
        let mut layout = Layout::new(self.schema.as_deref().cloned().unwrap_or_default(), width);
        layout.require(&self.input_columns(input), preparation);
        layout
    }

    pub fn read_by_schema<'a>(
        &self,
        examples: &Examples<'a>,
        input: KernelInput<'_>,
    ) -> Result<Examples<'a>> {
        match &self.schema {
            Some(schema) if schema.bears_on(examples) => self.layout(input).conform(examples),
            _ => Ok(examples.clone()),
        }
    }

    /// Raw rows as the kernel sees them, checked.
    pub fn conform<'a>(
        &self,
        examples: &Examples<'a>,
        input: KernelInput<'_>,
        runtime: &Runtime,
    ) -> Result<Examples<'a>> {
        let mut examples = self.read_by_schema(examples, input)?;
        if let Some(preparation) = &self.preparation {
            examples = preparation.apply_with(&examples, runtime)?;
        }
        input.kernel.conform(&examples, input.kept, input.width)
    }
}
