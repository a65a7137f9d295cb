//! `mercer export`

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use mercer::Model;
use mercer::internal::data::Role;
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
    /// The type of the numbers that an ONNX graph takes and gives [default: float32, or float64
    /// for a model that reads dates]
    #[arg(long, value_name = "TYPE")]
    dtype: Option<Dtype>,
    /// Write to this file, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A model for LIBSVM's svm-predict
    Libsvm,
    /// A graph for ONNX Runtime. It needs the Python package: pip install "mercer[onnx]"
    Onnx,
}

#[derive(Clone, Copy, ValueEnum)]
enum Dtype {
    Float32,
    Float64,
}

impl Export {
    pub fn run(&self, session: &Session) -> Result<()> {
        let output = Output::beside_json(self.output.as_deref(), &[&self.model], session)?;
        let bytes = match self.format {
            Format::Libsvm => self.libsvm(session)?,
            Format::Onnx => self.onnx(&output, session)?,
        };
        output.commit_with(&bytes)?;
        let mut report = Report::default();
        report.set("model", self.output.as_ref().map(|path| path.display().to_string()));
        session.finish(report)
    }

    fn libsvm(&self, session: &Session) -> Result<Vec<u8>> {
        ensure!(self.dtype.is_none(), "--dtype is only for --format onnx");
        let text = model_file::read(&self.model, session)?.to_libsvm();
        Ok(text.with_context(|| self.model.display().to_string())?.into_bytes())
    }

    fn onnx(&self, output: &Output, session: &Session) -> Result<Vec<u8>> {
        let write = session.onnx_writer.context(
            "this `mercer` was built without Python, in which ONNX is written; use the one that \
             `pip install \"mercer[onnx]\"` installs, which reads the same model files",
        )?;
        ensure!(
            !matches!(output, Output::Terminal(_)),
            "an ONNX graph is not text; write it to a file with -o, or to a pipe"
        );
        let model = model_file::read(&self.model, session)?;
        let dtype = match self.dtype {
            Some(Dtype::Float32) => "float32",
            Some(Dtype::Float64) => "float64",
            None if reads_dates(&model) => {
                session.note("the graph takes float64, since float32 cannot hold a date's seconds");
                "float64"
            }
            None => "float32",
        };
        write(&model, dtype).map_err(|problem| anyhow!("{}: {problem}", self.model.display()))
    }
}

fn reads_dates(model: &Model) -> bool {
    model.schema().is_some_and(|schema| schema.names_of(Role::Dates).next().is_some())
}
