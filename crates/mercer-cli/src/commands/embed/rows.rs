//! The rows to embed: LIBSVM text a part at a time where that will do, and any other file whole.

use std::path::Path;

use anyhow::Result;
use mercer::Task;

use crate::data::{Data, Layout, Part, Purpose, Request, Spool};
use crate::session::is_dash;

/// The flag to suggest when the labels are not classes.
pub const REGRESSION: &str = "with --sampling uniform";

pub enum Rows {
    Spooled(Box<Spool>),
    Held(Box<Data>),
}

impl Rows {
    pub fn read(path: &Path, request: &Request<'_>, must_hold: bool) -> Result<Self> {
        let file = request.open(path)?;
        let kernel = request.kernel.cloned().unwrap_or_default();
        let hold = |file| anyhow::Ok(Self::Held(Box::new(request.read_file(file)?)));
        // Only a whole file settles its lists of labels.
        if must_hold || file.input.shows_label_lists() || !file.can_stream(request.options, &kernel)
        {
            return hold(file);
        }
        let task = request.task.unwrap_or(Task::Novelty);
        let purpose = Purpose { kernel: &kernel, task, regression: REGRESSION };
        let can_read_again = path.is_file() && !is_dash(path);
        match Spool::read(file.input, &purpose, request.training, request.host) {
            Err(error) if error.is_at_label_list() && can_read_again => hold(request.open(path)?),
            spool => Ok(Self::Spooled(Box::new(spool?))),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Spooled(spool) => spool.rows,
            Self::Held(data) => data.examples.len(),
        }
    }

    pub fn layout(&self) -> &Layout {
        match self {
            Self::Spooled(spool) => &spool.layout,
            Self::Held(data) => &data.layout,
        }
    }

    pub fn each(&self, mut visit: impl FnMut(Part<'_>) -> Result<()>) -> Result<()> {
        match self {
            Self::Spooled(spool) => spool.each(visit),
            Self::Held(data) => visit(Part {
                weights: None,
                first_row: 0,
                examples: &data.examples,
                labels: data.labels(),
                origin: &data.origin,
            }),
        }
    }
}
