//! `mercer embed`

mod choice;
mod rows;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use mercer::{FeatureMap, KernelPca, Labels, Scaling, Task};
use mercer_report::html::{DRAWN_COMPONENTS, embedding_page};
use mercer_report::{Report, components_report};

use crate::data::{
    Data, FileOptions, Part, ReadOptions, Request, ScaleOption, describe_columns, warn_of_unseen,
};
use crate::matrix_format::{Format, npy_header};
use crate::model_file;
use crate::output::{Output, Outputs};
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
        let options = self.file.resolved();
        let others =
            [Some(&*self.data), self.map.as_deref(), self.choice.landmarks_from.as_deref()];
        let mut outputs =
            Outputs::new(options.inputs().chain(others.into_iter().flatten()), session);
        let has_other_output = self.save_map.is_some() || self.html.is_some();
        let path = self.output.as_deref().or((!has_other_output).then_some(Path::new("-")));
        let mut output = outputs.open("--output", path)?;
        let map_output = outputs.open("--save-map", self.save_map.as_deref())?;
        let page = outputs.open("--html", self.html.as_deref())?;

        let mut findings = Report::default();
        let (map, data) = self.map_and_data(&mut findings, session)?;
        let mut report = describe(&map);
        report.entry("rows", data.len());
        report.append(findings);
        let mut drawn = Vec::new();
        if let Some(output) = &mut output {
            self.write_header(&map, &data, format, output, session)?;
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
        if let (Some(page), Rows::Held(data)) = (page, &data) {
            page.commit_with(embedding_page(&map, data, &drawn, &report).as_bytes())?;
        }
        map_output.map(|file| file.commit_with(&map.to_bytes())).transpose()?;
        output.map(Output::commit).transpose()?;
        outputs.finish(report)
    }

    fn map_and_data(&self, report: &mut Report, session: &Session) -> Result<(FeatureMap, Rows)> {
        let mut options = self.file.resolved();
        let (map, layout) = match (&self.map, &self.choice.landmarks_from) {
            (Some(path), _) => {
                let map = self.read_map(path, session)?;
                let layout = map.layout();
                (map, layout)
            }
            (None, Some(path)) => {
                // A file of labels is for the rows to embed, unless the map is fitted by labels.
                let labels = options.labels.take_if(|_| !self.needs_labels());
                let (map, rows) = self.fit(path, &options, report, session)?;
                options = options.for_other(labels);
                (map, rows.layout().clone())
            }
            (None, None) => return self.fit(&self.data, &options, report, session),
        };
        let request = Request::new(&options, Some(map.kernel()), session).like(&layout);
        let rows = Rows::read(&self.data, &request, self.html.is_some())?;
        if let Rows::Held(data) = &rows {
            warn_of_unseen(map.preparation(), data, report, session)?;
        }
        Ok((map, rows))
    }

    fn read_map(&self, path: &Path, session: &Session) -> Result<FeatureMap> {
        let (map, name) = (model_file::read_map(path, session)?, path.display());
        ensure!(map.columns() > 0, "{name}: the map has no columns");
        ensure!(
            map.components().is_some() || self.html.is_none(),
            "{name}: --html draws principal components, and this map was not made by --pca"
        );
        Ok(map)
    }

    /// Whether a new map is fitted by the rows' labels.
    fn needs_labels(&self) -> bool {
        self.choice.needs_classes() || self.scale.given() == Some(Scaling::Learned)
    }

    fn fit(
        &self,
        path: &Path,
        options: &ReadOptions,
        report: &mut Report,
        session: &Session,
    ) -> Result<(FeatureMap, Rows)> {
        let kernel = self.choice.kernel();
        let mut options = options.clone();
        options.scaling = self.scale.given();
        let request = Request {
            task: self.choice.needs_classes().then_some(Task::Classification),
            needs_label: self.needs_labels(),
            ..Request::new(&options, kernel.as_ref(), session)
        };
        let mut rows = Rows::read(path, &request, self.choice.pca.is_some())?;
        let map = match &mut rows {
            Rows::Spooled(spool) => {
                let features = self.choice.features(kernel.unwrap_or_default(), spool.rows)?;
                let map = features.fit(&**spool, &session.runtime("fitting the map"));
                map.map_err(|error| spool.origin.locate(error))?
                    .with_schema(spool.layout.schema.clone())
            }
            Rows::Held(data) => self.fit_held(data, &options, report, session)?,
        };
        session.warn_of_each(map.warnings());
        Ok((map, rows))
    }

    fn fit_held(
        &self,
        data: &mut Data,
        options: &ReadOptions,
        report: &mut Report,
        session: &Session,
    ) -> Result<FeatureMap> {
        let count = data.examples.len();
        let kernel =
            self.choice.kernel().unwrap_or_else(|| data.default_kernel(options.scaling, session));
        let labels = if self.choice.needs_classes() {
            data.target()?.labels(Task::Classification, &data.origin, rows::REGRESSION)?
        } else if self.needs_labels() {
            data.labels_for_warps(options, session)?
        } else {
            Labels::none(count)
        };
        let scaling = data.scaling(options.scaling, &kernel)?;
        let preparation = data.prepare(&labels, &kernel, scaling)?;
        describe_columns(data, preparation.as_ref(), report, "input_columns", session);

        let (intake, runtime) = (data.intake(scaling), session.runtime("fitting the map"));
        let map = if let Some(components) = self.choice.pca {
            if components > count {
                session.warn(format!(
                    "{components} components were asked for, but there are only {count} rows"
                ));
            }
            let pca = KernelPca::new(components).kernel(kernel);
            intake.fit_components(&pca, &data.examples, &labels, &session.limited(runtime))
        } else {
            let features = self.choice.features(kernel, count)?;
            intake.fit_map(&features, &data.examples, &labels, &runtime)
        };
        Ok(map.map_err(|error| data.origin.locate(error))?)
    }

    fn write_header(
        &self,
        map: &FeatureMap,
        data: &Rows,
        format: Format,
        output: &mut Output,
        session: &Session,
    ) -> Result<()> {
        if let Rows::Held(data) = data {
            let lacks_labels = format.labels(data)?.is_none() && format == Format::Libsvm;
            if lacks_labels && !data.is_libsvm() {
                let name = &data.origin.name;
                session.warn(format_args!(
                    "{name}: no labels were read, so the lines of LIBSVM text have none"
                ));
            }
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
