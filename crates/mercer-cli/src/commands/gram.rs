//! `mercer gram`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use mercer::Kernel;
use rayon::prelude::*;

use crate::data::Data;
use crate::interrupt;
use crate::matrix::{Format, npy_header};
use crate::output::Output;
use crate::report::Report;
use crate::session::Session;

/// The matrix is computed and written this many values at a time.
const BLOCK_VALUES: usize = 1 << 21;

#[derive(Args)]
pub struct Gram {
    /// The matrix's rows, in LIBSVM text; an omitted gamma comes from these
    data: PathBuf,
    /// Its columns [default: DATA]
    other: Option<PathBuf>,
    /// A kernel expression, such as 'rbf(gamma=0.05)'
    #[arg(long, value_name = "EXPRESSION", default_value = "rbf", allow_hyphen_values = true)]
    kernel: Kernel,
    /// Write to this file: .npy for NumPy, .svm for a precomputed kernel, .tsv, .txt, or else CSV
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Gram {
    pub fn run(&self, session: &Session) -> Result<()> {
        ensure!(
            !self.kernel.is_precomputed(),
            "the kernel `precomputed` is its input, so there is nothing to compute"
        );
        let inputs = [&*self.data, self.other.as_ref().unwrap_or(&self.data)];
        let mut output = Output::create(self.output.as_deref(), &inputs)?;
        let format = match session.resources.json && output.is_standard() {
            true => Format::Json,
            false => match self.output.as_deref().map_or(Format::Separated(','), Format::of_path) {
                Format::Libsvm => Format::Precomputed,
                format => format,
            },
        };
        let data = Data::read(&self.data, &self.kernel, None, session)?;
        let read_other = |path| Data::read(path, &self.kernel, Some(&data.layout), session);
        let other = self.other.as_deref().map(read_other).transpose()?;
        let columns = &other.as_ref().unwrap_or(&data).examples;
        let mut kernel = self.kernel.clone().or_degree(3)?.or_coef0(0.0)?;
        if kernel.omits_gamma() {
            kernel = kernel.or_gamma(mercer::default_gamma(&data.examples, None)?)?;
            session.note(format_args!("kernel {kernel}"));
        }

        let (len, width) = (data.examples.len(), columns.len());
        match format {
            Format::Npy => output.write_all(&npy_header(len, width))?,
            Format::Json => output.write_all(b"{\"matrix\":[")?,
            _ => {}
        }
        let rows: Vec<usize> = (0..len).collect();
        for rows in rows.chunks((BLOCK_VALUES / width).max(1)) {
            let runtime = session.runtime(&format!("row {} of {len}", rows[0] + 1));
            let block = mercer::gram(&kernel, &data.examples.select(rows)?, columns, &runtime)?;
            drop(runtime);
            let encode = |(values, &row): (_, &usize)| {
                let label = data.labels.as_ref().map(|labels| labels[row]);
                Ok(interrupt::check().map(|()| format.encode(values, row, label))??)
            };
            let lines: Result<Vec<_>> =
                session.pool()?.install(|| block.par_chunks(width).zip(rows).map(encode).collect());
            lines?.iter().try_for_each(|line| output.write_all(line))?;
        }

        let mut report = Report::default();
        report.set("kernel", kernel.to_string());
        report.set("rows", len);
        report.set("columns", width);
        if format == Format::Json {
            // The other fields go on in the object that the matrix began.
            return output.commit_with(session.render(report).replacen('{', "],", 1).as_bytes());
        }
        output.commit()?;
        session.finish(report)
    }
}
