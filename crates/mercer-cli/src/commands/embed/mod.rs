//! `mercer embed`

mod choice;

use std::io::Write;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Result, ensure};
use clap::Args;
use mercer::{Error, FeatureMap};
use rayon::prelude::*;

use crate::data::{Chunks, Layout};
use crate::matrix::{Format, npy_header};
use crate::model_file;
use crate::output::Output;
use crate::report::Report;
use crate::session::Session;
use choice::Choice;

/// Features are computed and written this many at a time.
const BLOCK_VALUES: usize = 1 << 20;

#[derive(Args)]
pub struct Embed {
    /// The rows, in LIBSVM text
    data: PathBuf,
    /// Write to this file: .npy for NumPy, .svm for LIBSVM text with the labels, .tsv, .txt, or else CSV
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Start CSV or TSV with the columns' names
    #[arg(long)]
    header: bool,
    /// Apply this saved map, instead of fitting a new one
    #[arg(long, value_name = "FILE", conflicts_with_all = ["choice", "save_map"])]
    map: Option<PathBuf>,
    /// Save the map; the features are then written only if there is an --output
    #[arg(long, value_name = "FILE")]
    save_map: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

impl Embed {
    pub fn run(&self, session: &Session) -> Result<()> {
        self.choice.check()?;
        let format = self.output.as_deref().map_or(Format::Separated(','), Format::of_path);
        let has_names = matches!(format, Format::Separated(',' | '\t'));
        ensure!(has_names || !self.header, "--header applies only to CSV and TSV");
        if let (Some(features), Some(map)) = (&self.output, &self.save_map) {
            ensure!(absolute(features)? != absolute(map)?, "--output and --save-map must differ");
        }
        let others = self.map.iter().chain(&self.choice.landmarks_from);
        let inputs: Vec<&Path> = others.chain([&self.data]).map(PathBuf::as_path).collect();
        let create = |path| Output::beside_json(path, &inputs, session);
        let map_output = self.save_map.as_deref().map(Some).map(create).transpose()?;
        let writes_features = self.output.is_some() || map_output.is_none();
        let mut output = writes_features.then(|| create(self.output.as_deref())).transpose()?;

        let (map, data) = self.map_and_data(session)?;
        if let Some(output) = &mut output {
            self.write(&map, &data, format, output, session)?;
        }
        let is_standard = output.iter().chain(&map_output).any(Output::is_standard);
        map_output.map(|file| file.commit_with(&map.to_bytes())).transpose()?;
        output.map(Output::commit).transpose()?;
        let mut report = describe(&map);
        report.entry("rows", data.rows);
        if is_standard { Ok(()) } else { session.finish(report) }
    }

    fn map_and_data<'s>(&self, session: &'s Session) -> Result<(FeatureMap, Chunks<'s>)> {
        if let Some(path) = &self.map {
            let map = model_file::read_map(path, session)?;
            let data =
                Chunks::open(&self.data, map.kernel(), Some(&Layout::of_map(&map)?), session);
            return Ok((map, data?));
        }
        let (kernel, separate) = (self.choice.kernel(), self.choice.landmarks_from.as_ref());
        let mut training = Chunks::open(separate.unwrap_or(&self.data), &kernel, None, session)?;
        let name = &training.name;
        ensure!(
            training.layout.width > 0,
            "{name}: the rows have no features; expected LIBSVM text, such as `1 3:0.5 7:2`"
        );
        training.with_classes = self.choice.needs_classes();
        let data =
            separate.map(|_| Chunks::open(&self.data, &kernel, Some(&training.layout), session));
        let data = data.transpose()?;
        let features = self.choice.features(training.rows)?;
        let mut map = features.fit(&training, &session.runtime("fitting the map"))?;
        training.layout.annotate(|key, text| map.annotate(key, text));
        map.warnings().iter().for_each(|warning| session.warn(warning));
        Ok((map, data.unwrap_or(training)))
    }

    fn write(
        &self,
        map: &FeatureMap,
        chunks: &Chunks<'_>,
        format: Format,
        output: &mut Output,
        session: &Session,
    ) -> Result<()> {
        match format {
            Format::Npy => output.write_all(&npy_header(chunks.rows, map.columns()))?,
            Format::Separated(separator) if self.header => {
                let names =
                    map.column_names(|column| format!("x{}", chunks.layout.index(column as u32)));
                writeln!(output, "{}", names.join(&separator.to_string()))?;
            }
            _ => {}
        }
        chunks.each(|first_row, data| {
            let rows: Vec<usize> = (0..data.examples.len()).collect();
            for rows in rows.chunks((BLOCK_VALUES / map.columns()).max(1)) {
                let activity = format!("row {} of {}", first_row + rows[0] + 1, chunks.rows);
                let block =
                    map.transform(&data.examples.select(rows)?, &session.runtime(&activity));
                let block = block.map_err(|error| {
                    data.origin.locate(match error {
                        Error::Row { row, problem } => Error::Row { row: rows[0] + row, problem },
                        error => error,
                    })
                })?;
                let encode = |(values, &row): (_, &usize)| {
                    format.encode(values, first_row + row, data.labels.as_ref().map(|all| all[row]))
                };
                let lines = block.par_chunks(map.columns()).zip(rows).map(encode);
                let lines: std::io::Result<Vec<_>> = session.pool()?.install(|| lines.collect());
                lines?.iter().try_for_each(|line| output.write_all(line))?;
            }
            Ok(())
        })
    }
}

/// What `embed` and `inspect` both say about a map.
pub fn describe(map: &FeatureMap) -> Report {
    let mut report = Report::default();
    report.entry("map", map.kind());
    report.entry("kernel", map.kernel().to_string());
    report.entry("features", map.width());
    let landmarks = map.landmarks().map_or(map.landmark_rows().len(), |rows| rows.len());
    if landmarks > 0 {
        report.entry("landmarks", landmarks);
        report.set("landmark_rows", map.landmark_rows());
    }
    report.entry("columns", map.columns());
    report
}
