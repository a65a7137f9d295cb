//! `mercer export`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use mercer_report::Report;

use crate::model_file;
use crate::output::Output;
use crate::session::Session;

#[derive(Args)]
pub struct Export {
    /// A model file, Mercer's or LIBSVM's
    model: PathBuf,
    /// The format to write
    #[arg(long)]
    format: Format,
    /// Write to this file, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Libsvm,
}

impl Export {
    pub fn run(&self, session: &Session) -> Result<()> {
        let output = Output::beside_json(self.output.as_deref(), &[&self.model], session)?;
        let model = model_file::read(&self.model, session)?;
        let text = match self.format {
            Format::Libsvm => model.to_libsvm(),
        };
        output.commit_with(text.with_context(|| self.model.display().to_string())?.as_bytes())?;
        let mut report = Report::default();
        report.set("model", self.output.as_ref().map(|path| path.display().to_string()));
        session.finish(report)
    }
}
