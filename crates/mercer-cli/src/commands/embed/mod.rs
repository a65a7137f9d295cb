//! `mercer embed`

mod choice;
mod rows;

use std::io::Write;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Result, ensure};
use clap::Args;
use mercer::{FeatureMap, KernelPca, Labels, Scaling, Task};
use mercer_report::html::{DRAWN_COMPONENTS, embedding_page};
use mercer_report::{Report, components_report};

use crate::data::{FileOptions, Part, Request, ScaleOption, describe_columns, warn_of_unseen};
use crate::matrix_format::{Format, npy_header};
use crate::model_file;
use crate::output::Output;
use crate::session::Session;
use crate::spreadsheet::Sheet;
use choice::Choice;
use rows::Rows;

/// Features are computed and written this many at a time.
const BLOCK_VALUES: usize = 1 << 20;

#[derive(Args)]
pub struct Embed {
    /// The rows, in any format that `train` reads
    data: PathBuf,
    /// Write to this file: .npy for NumPy, .svm for LIBSVM text with the labels, .tsv, .txt, or else CSV
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Start CSV or TSV with the columns' names
    #[arg(long)]
    header: bool,
    /// Apply this saved map, instead of fitting a new one
    #[arg(long, value_name = "FILE", conflicts_with_all = ["choice", "save_map", "scale"])]
    map: Option<PathBuf>,
    /// Save the map; the features are then written only if there is an --output
    #[arg(long, value_name = "FILE")]
    save_map: Option<PathBuf>,
    /// Draw the rows on their principal components, coloured by label, in this page; the features
    /// are then written only if there is an --output
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    scale: ScaleOption,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    file: FileOptions,
}

impl Embed {
    pub fn run(&self, session: &Session) -> Result<()> {
        self.choice.check()?;
        let format = self.output.as_deref().map_or(Format::Separated(','), Format::of_path);
        let has_names = matches!(format, Format::Separated(',' | '\t'));
        ensure!(has_names || !self.header, "--header applies only to CSV and TSV");
        let has_components = self.choice.pca.is_some() || self.map.is_some();
        ensure!(
            has_components || self.html.is_none(),
            "--html draws principal components; give --pca 2"
        );
        self.check_outputs_differ()?;
        let others = self.map.iter().chain(&self.choice.landmarks_from).chain(&self.file.labels);
        let inputs: Vec<&Path> = others.chain([&self.data]).map(PathBuf::as_path).collect();
        let create = |path| Output::beside_json(path, &inputs, session);
        let map_output = self.save_map.as_deref().map(Some).map(create).transpose()?;
        let page = self.html.as_deref().map(Some).map(create).transpose()?;
        let writes_features = self.output.is_some() || (map_output.is_none() && page.is_none());
        let mut output = writes_features.then(|| create(self.output.as_deref())).transpose()?;

        let mut findings = Report::default();
        let (map, data) = self.map_and_data(&mut findings, session)?;
        let mut report = describe(&map);
        report.entry("rows", data.len());
        report.append(findings);
        let mut drawn = Vec::new();
        if let Some(output) = &mut output {
            self.write_header(&map, &data, format, output)?;
        }
        if output.is_some() || page.is_some() {
            self.each_block(&map, &data, session, |block| {
                if page.is_some() {
                    let rows = block.features.chunks(block.width);
                    drawn.extend(rows.flat_map(|row| row.iter().take(DRAWN_COMPONENTS)));
                }
                output.iter_mut().try_for_each(|output| block.write(format, output, session))
            })?;
        }
        let is_standard = output.iter().chain(&map_output).chain(&page).any(Output::is_standard);
        if let (Some(page), Rows::Held(data)) = (page, &data) {
            page.commit_with(embedding_page(&map, data, &drawn, &report).as_bytes())?;
        }
        map_output.map(|file| file.commit_with(&map.to_bytes())).transpose()?;
        output.map(Output::commit).transpose()?;
        if is_standard { Ok(()) } else { session.finish(report) }
    }

    fn check_outputs_differ(&self) -> Result<()> {
        let outputs =
            [("output", &self.output), ("save-map", &self.save_map), ("html", &self.html)];
        let given =
            Vec::from_iter(outputs.iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?))));
        for (at, (flag, path)) in given.iter().enumerate() {
            for (other_flag, other) in &given[at + 1..] {
                ensure!(
                    absolute(path)? != absolute(other)?,
                    "--{flag} and --{other_flag} must differ"
                );
            }
        }
        Ok(())
    }

    fn map_and_data(&self, report: &mut Report, session: &Session) -> Result<(FeatureMap, Rows)> {
        let (map, layout, options) = match (&self.map, &self.choice.landmarks_from) {
            (Some(path), _) => {
                let map = model_file::read_map(path, session)?;
                let name = path.display();
                ensure!(map.columns() > 0, "{name}: the map has no columns");
                ensure!(
                    map.components().is_some() || self.html.is_none(),
                    "{name}: --html draws principal components, and this map was not made by --pca"
                );
                let layout = map.layout();
                (map, layout, self.file.resolved())
            }
            (None, Some(path)) => {
                let (map, rows) = self.fit(path, report, session)?;
                (map, rows.layout().clone(), self.file.resolved().for_other(None))
            }
            (None, None) => return self.fit(&self.data, report, session),
        };
        let request = Request::new(&options, Some(map.kernel()), session).like(&layout);
        let rows = Rows::read(&self.data, &request, self.html.is_some())?;
        if let Rows::Held(data) = &rows {
            warn_of_unseen(map.preparation(), data, report, session)?;
        }
        Ok((map, rows))
    }

    fn fit(
        &self,
        path: &Path,
        report: &mut Report,
        session: &Session,
    ) -> Result<(FeatureMap, Rows)> {
        let kernel = self.choice.kernel();
        let task = self.choice.needs_classes().then_some(Task::Classification);
        let needs_label = task.is_some() || self.scale.given() == Some(Scaling::Learned);
        let mut options = self.file.resolved();
        options.scaling = self.scale.given();
        let request =
            Request { task, needs_label, ..Request::new(&options, kernel.as_ref(), session) };
        let mut rows = Rows::read(path, &request, self.choice.pca.is_some())?;
        let (count, runtime) = (rows.len(), || session.runtime("fitting the map"));
        let map = match &mut rows {
            Rows::Spooled(spool) => {
                let features = self.choice.features(kernel.unwrap_or_default(), count)?;
                let map = features.fit(&**spool, &runtime());
                map.map_err(|error| spool.origin.locate(error))?
                    .with_schema(spool.layout.schema.clone())
            }
            Rows::Held(data) => {
                let kernel =
                    kernel.unwrap_or_else(|| data.default_kernel(options.scaling, session));
                let labels = match task {
                    Some(task) => data.target()?.labels(task, &data.origin, rows::REGRESSION)?,
                    None if needs_label => data.labels_for_warps(&options, session)?,
                    None => Labels::none(count),
                };
                let scaling = data.scaling(options.scaling, &kernel)?;
                let preparation = data.prepare(&labels, &kernel, scaling)?;
                describe_columns(data, preparation.as_ref(), report, "input_columns", session);
                let (intake, examples) = (data.intake(scaling), &data.examples);
                let map = if let Some(components) = self.choice.pca {
                    if components > count {
                        session.warn(format!("{components} components were asked for, but there are only {count} rows"));
                    }
                    let pca = KernelPca::new(components).kernel(kernel);
                    intake.fit_components(&pca, examples, &labels, &session.limited(runtime()))
                } else {
                    intake.fit_map(
                        &self.choice.features(kernel, count)?,
                        examples,
                        &labels,
                        &runtime(),
                    )
                };
                map.map_err(|error| data.origin.locate(error))?
            }
        };
        map.warnings().iter().for_each(|warning| session.warn(warning));
        Ok((map, rows))
    }

    fn write_header(
        &self,
        map: &FeatureMap,
        data: &Rows,
        format: Format,
        output: &mut Output,
    ) -> Result<()> {
        if let Rows::Held(data) = data {
            format.labels(data)?;
        }
        match format {
            Format::Npy => output.write_all(&npy_header(data.len(), map.columns()))?,
            Format::Separated(separator) if self.header => {
                let known = map.preparation().map(|it| it.feature_names()).unwrap_or_default();
                let numbered = |column| format!("x{}", data.layout().schema.index(column as u32));
                let name =
                    |column: usize| known.get(column).cloned().unwrap_or_else(|| numbered(column));
                Sheet::write_header(output, separator, map.column_names(name))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives `visit` the rows' features, in order.
    fn each_block(
        &self,
        map: &FeatureMap,
        data: &Rows,
        session: &Session,
        mut visit: impl FnMut(Block<'_>) -> Result<()>,
    ) -> Result<()> {
        let width = map.columns();
        // A fit has found its own rows' coordinates, which would be as costly to compute again.
        let fitted = self.choice.pca.and(map.components()).map(|found| found.coordinates());
        data.each(|Part { first_row, examples, labels, origin, .. }| {
            let rows: Vec<usize> = (0..examples.len()).collect();
            for rows in rows.chunks((BLOCK_VALUES / width).max(1)) {
                let (labels, first_row) = (labels.map(|all| &all[rows[0]..]), first_row + rows[0]);
                let features = if let Some(fitted) = &fitted {
                    fitted[first_row * width..][..rows.len() * width].to_vec()
                } else {
                    let activity = format!("row {} of {}", first_row + 1, data.len());
                    let features =
                        map.transform(&examples.select(rows)?, &session.runtime(&activity));
                    features.map_err(|error| origin.locate_among(rows, error))?
                };
                visit(Block { first_row, width, features, labels })?;
            }
            Ok(())
        })
    }
}

/// The features of some consecutive rows.
struct Block<'b> {
    first_row: usize,
    width: usize,
    features: Vec<f64>,
    /// From the block's first row on.
    labels: Option<&'b [f64]>,
}

impl Block<'_> {
    fn write(&self, format: Format, output: &mut Output, session: &Session) -> Result<()> {
        let Self { first_row, width, ref features, labels } = *self;
        output.write_rows((features.len() / width, width), session, |mut places, bytes| {
            places.try_for_each(|at| {
                let (values, label) = (&features[at * width..][..width], labels.map(|all| all[at]));
                format.encode(values, first_row + at, label, bytes)
            })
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
    if let Some(components) = map.components() {
        report.entry("training_rows", landmarks);
        report.append(components_report(&components));
    } else if landmarks > 0 {
        report.entry("landmarks", landmarks);
        report.set("landmark_rows", map.landmark_rows());
    }
    report.entry("columns", map.columns());
    report
}
