//! `mercer gram`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use mercer::{Examples, Kernel, Labels, Preparation, Runtime, Scaling};
use mercer_report::Report;

use crate::data::{
    Data, FileOptions, ReadOptions, Request, ScaleOption, describe_columns, warn_of_unseen,
};
use crate::matrix_format::{Format, npy_header};
use crate::output::Output;
use crate::session::Session;

/// The matrix is computed and written this many values at a time.
const BLOCK_VALUES: usize = 1 << 21;

#[derive(Args)]
pub struct Gram {
    /// The matrix's rows; an omitted gamma, the frequencies of words and a table's scaling come from these
    data: PathBuf,
    /// Its columns [default: DATA]
    other: Option<PathBuf>,
    /// A kernel expression, such as 'rbf(gamma=0.05)' [default: rbf]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    kernel: Option<Kernel>,
    /// Write to this file: .npy for NumPy, .svm for a precomputed kernel, .tsv, .txt, or else CSV
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scale: ScaleOption,
    #[command(flatten)]
    file: FileOptions,
}

impl Gram {
    pub fn run(&self, session: &Session) -> Result<()> {
        ensure!(
            !self.kernel.as_ref().is_some_and(Kernel::is_precomputed),
            "the kernel `precomputed` is its input, so there is nothing to compute"
        );
        let options = self.file.resolved();
        let inputs =
            Vec::from_iter(options.inputs().chain([&*self.data]).chain(self.other.as_deref()));
        let mut output = Output::create(self.output.as_deref(), &inputs)?;
        let format = match session.resources.json && output.is_standard() {
            true => Format::Json,
            false => match self.output.as_deref().map_or(Format::Separated(','), Format::of_path) {
                Format::Libsvm => Format::Precomputed,
                format => format,
            },
        };
        let mut report = Report::default();
        let (data, other, kernel) = self.read(&options, &mut report, session)?;
        let other = other.as_ref().map(|other| &other.examples);
        let labels = format.labels(&data)?;

        let (len, width) = (data.examples.len(), other.unwrap_or(&data.examples).len());
        match format {
            Format::Npy => output.write_all(&npy_header(len, width))?,
            Format::Json => output.write_all(b"{\"matrix\":[")?,
            _ => {}
        }
        let rows: Vec<usize> = (0..len).collect();
        for rows in rows.chunks((BLOCK_VALUES / width).max(1)) {
            let runtime = session.runtime(&format!("row {} of {len}", rows[0] + 1));
            let block = block(&kernel, &data.examples, rows, other, &runtime)
                .map_err(|error| data.origin.locate_among(rows, error))?;
            drop(runtime);
            output.write_rows((rows.len(), width), session, |mut places, bytes| {
                places.try_for_each(|at| {
                    let label = labels.map(|labels| labels[rows[at]]);
                    format.encode(&block[at * width..][..width], rows[at], label, bytes)
                })
            })?;
        }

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

    /// Both files as the kernel takes them, and the kernel with every parameter filled in.
    fn read(
        &self,
        options: &ReadOptions,
        report: &mut Report,
        session: &Session,
    ) -> Result<(Data, Option<Data>, Kernel)> {
        let asked = self.scale.given();
        let request = Request::new(options, self.kernel.as_ref(), session);
        let needs_label = asked == Some(Scaling::Learned);
        let mut data = Request { needs_label, ..request }.read(&self.data)?;
        let given = self.kernel.clone().unwrap_or_else(|| data.default_kernel(asked, session));
        let scaling = data.scaling(asked, &given)?;
        let labels = match needs_label {
            true => data.labels_for_warps(options, session)?,
            false => Labels::none(data.examples.len()),
        };
        let mut preparation = data.prepare(&labels, &given, scaling)?;
        if needs_label {
            let runtime = session.limited(session.runtime("learning warps"));
            let learned =
                Preparation::fit_with(&data.examples, &labels, &given, Scaling::Learned, &runtime);
            preparation = Some(learned.map_err(|error| data.origin.locate(error))?);
        }
        describe_columns(&data, preparation.as_ref(), report, "input_columns", session);
        let options = options.for_other(None);
        let request = Request::new(&options, Some(&given), session).like(&data.layout);
        let mut other = self.other.as_deref().map(|path| request.read(path)).transpose()?;
        if let Some(other) = &other {
            warn_of_unseen(preparation.as_ref(), other, report, session)?;
        }
        let kernel = preparation.as_ref().map_or(&given, Preparation::kernel);
        for Data { examples, origin, .. } in other.iter_mut().chain([&mut data]) {
            if let Some(preparation) = &preparation {
                *examples = preparation.apply(examples).map_err(|error| origin.locate(error))?;
            }
            origin.check_kernel(kernel, examples)?;
        }
        let settled = kernel.settled(&data.examples, None, &session.runtime("choosing gamma"));
        let settled = settled.map_err(|error| data.origin.locate(error))?;
        if given.omits_gamma() {
            session.note(format_args!("kernel {settled}"));
        }
        Ok((data, other, settled))
    }
}

/// Some `rows` of the matrix of the examples with the `other` ones, or else with themselves.
fn block(
    kernel: &Kernel,
    examples: &Examples<'_>,
    rows: &[usize],
    other: Option<&Examples<'_>>,
    runtime: &Runtime,
) -> mercer::Result<Vec<f64>> {
    let columns = other.unwrap_or(examples);
    if rows.len() == examples.len() {
        return mercer::gram(kernel, examples, columns, runtime);
    }
    let mut block = mercer::gram(kernel, &examples.select(rows)?, columns, runtime)?;
    if other.is_none() {
        // The library is exact on the diagonal only where it knows that there is one.
        for (&row, values) in rows.iter().zip(block.chunks_mut(columns.len())) {
            let alone = examples.select(&[row])?;
            values[row] = mercer::gram(kernel, &alone, &alone, runtime)?[0];
        }
    }
    Ok(block)
}
