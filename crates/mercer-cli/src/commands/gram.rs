//! `mercer gram`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use mercer::Kernel;
use rayon::prelude::*;

use crate::data::Data;
use crate::interrupt;
use crate::number::Shortest;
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

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Separated(char),
    Npy,
    Libsvm,
    Json,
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
            false => self.output.as_deref().map_or(Format::Separated(','), Format::of_path),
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
            let encode = |(values, &row)| {
                Ok(interrupt::check().map(|()| format.encode(values, row, &data))??)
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

impl Format {
    fn of_path(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Self::Npy,
            Some("svm" | "libsvm") => Self::Libsvm,
            Some("tsv") => Self::Separated('\t'),
            Some("txt") => Self::Separated(' '),
            _ => Self::Separated(','),
        }
    }

    fn encode(self, values: &[f64], row: usize, data: &Data) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        match self {
            Self::Npy => line.extend(values.iter().flat_map(|value| value.to_le_bytes())),
            Self::Json => {
                line.extend((row > 0).then_some(b','));
                serde_json::to_writer(&mut line, values)?;
            }
            Self::Separated(separator) => {
                values
                    .iter()
                    .try_for_each(|&value| write!(line, "{}{separator}", Shortest(value)))?;
                line.pop();
                line.push(b'\n');
            }
            Self::Libsvm => {
                data.labels
                    .iter()
                    .try_for_each(|labels| write!(line, "{} ", Shortest(labels[row])))?;
                write!(line, "0:{}", row + 1)?;
                (1..)
                    .zip(values)
                    .try_for_each(|(index, &value)| write!(line, " {index}:{}", Shortest(value)))?;
                line.push(b'\n');
            }
        }
        Ok(line)
    }
}

/// Version 1.0 of NumPy's format, padded so that the values start at byte 128.
fn npy_header(len: usize, width: usize) -> Vec<u8> {
    let fields = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({len}, {width}), }}");
    let fields = format!("{fields:117}\n");
    [b"\x93NUMPY\x01\x00", &(fields.len() as u16).to_le_bytes()[..], fields.as_bytes()].concat()
}
