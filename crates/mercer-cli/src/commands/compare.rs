//! `mercer compare`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use mercer::compare::{Comparison, TwoSampleTest, Verdict};
use mercer::{Kernel, Scaling};
use mercer_io::Shortest;
use mercer_report::Contrast;

use crate::data::{Data, FileOptions, ReadOptions, ScaleOption};
use crate::output::Outputs;
use crate::session::Session;
use crate::spreadsheet::{self, Sheet};

/// The exit status for files that differ, as `diff` has it.
const DIFFERENT: u8 = 1;

#[derive(Args)]
#[command(mut_arg("label", |flag| flag.help("A label to leave out [default: in a TSV file with no header, the first column]")))]
#[command(mut_arg("id", |flag| flag.help("The column that names the rows. It is not compared")))]
#[command(mut_arg("labels", |flag| flag.hide(true)))]
pub struct Compare {
    /// Some rows, in any format that `train` reads
    #[arg(value_name = "A")]
    first: PathBuf,
    /// The rows to compare them with
    #[arg(value_name = "B")]
    second: PathBuf,
    /// A kernel expression [default: rbf with the median distance, plus terms for text and series]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    kernel: Option<Kernel>,
    /// The p-value at or below which the files are said to differ
    #[arg(long, value_name = "P", default_value_t = 0.05)]
    level: f64,
    /// The number of random splits; the least p-value is 1 / (N + 1)
    #[arg(long, value_name = "N", default_value_t = 999, value_parser = value_parser!(u32).range(1..))]
    permutations: u32,
    /// Test a random N rows of a larger file [default: 5000, or 1000 for edit, dtw and smith_waterman]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..))]
    max_rows: Option<u32>,
    /// Exit with status 1 if the files differ, as a whole or in any column
    #[arg(long)]
    exit_code: bool,
    /// Write each tested row's witness value to this CSV or TSV file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scale: ScaleOption,
    #[command(flatten)]
    file: FileOptions,
}

impl Compare {
    pub fn run(&self, session: &Session) -> Result<()> {
        let options = self.file.resolved();
        self.check(&options)?;
        let paths = [&*self.first, &*self.second];
        let separator = self.output.as_deref().map_or(Ok(','), spreadsheet::separator)?;
        let mut outputs = Outputs::new(paths, session);
        let output = outputs.open("--output", self.output.as_deref())?;
        let kernel = self.kernel.clone().unwrap_or_default();
        let samples = options.samples_in_files(paths, &kernel, session)?;
        if samples.iter().any(|data| data.is_libsvm() && data.target.is_some()) {
            session.note("the labels of LIBSVM text are not compared");
        }
        let found = self.test(kernel, &samples, session)?;

        if self.exit_code
            && matches!(found.verdict(self.level), Verdict::Differ | Verdict::ColumnsDiffer)
        {
            session.end_with_status(DIFFERENT);
        }
        if let Some(output) = output {
            output.commit_with(&witness_table(&found, &samples, separator)?)?;
        }
        let place = |side: usize, row: usize| match &samples[side] {
            Data { ids: Some(ids), .. } => format!("{} {}", ids.name, ids.values[row]),
            Data { origin, .. } => origin.within_file(row),
        };
        let (comparison, level) = (&found, self.level);
        outputs.finish(Contrast { comparison, level, noun: "files", place: &place }.report())
    }

    fn check(&self, options: &ReadOptions) -> Result<()> {
        let Self { level, permutations, .. } = *self;
        ensure!(level > 0.0 && level < 1.0, "--level must be between 0 and 1, but is {level}");
        ensure!(
            1.0 / (1.0 + f64::from(permutations)) <= level,
            "no p-value from {permutations} permutations can reach the level {level}; give \
             --permutations {} or more",
            level.recip().ceil()
        );
        ensure!(options.labels.is_none(), "--labels has no use here: only the rows are compared");
        Ok(())
    }

    fn test(&self, kernel: Kernel, samples: &[Data; 2], session: &Session) -> Result<Comparison> {
        let [first, second] = samples;
        let scaling = first.scaling(self.scale.given(), &kernel)?.unwrap_or(Scaling::None);
        let mut test = TwoSampleTest::new()
            .kernel(kernel)
            .scale(scaling)
            .permutations(self.permutations as usize)
            .names(&first.origin.name, &second.origin.name);
        if let Some(rows) = self.max_rows {
            test = test.max_rows(rows as usize);
        }
        let runtime = session.limited(session.runtime("comparing"));
        let mut found = test.run(&first.examples, &second.examples, &runtime)?;
        drop(runtime);

        session.warn_of_each(&found.warnings);
        let is_sampled = found.samples.iter().any(|sample| sample.rows.len() < sample.size);
        if is_sampled && self.max_rows.is_none() {
            session.note("only a random sample of the rows is tested; for more, give --max-rows");
        }
        for column in found.columns.iter_mut().filter(|_| first.is_libsvm()) {
            if let Some(feature) = column.feature {
                column.name = format!("feature {}", first.layout.schema.index(feature));
            }
        }
        Ok(found)
    }
}

fn witness_table(found: &Comparison, samples: &[Data; 2], separator: char) -> Result<Vec<u8>> {
    let id = samples.iter().find_map(|data| data.ids.as_ref()).map(|ids| ids.name.as_str());
    let mut bytes = Vec::new();
    let header = ["file", "row", "witness"].into_iter().chain(id).map(String::from);
    Sheet::write_header(&mut bytes, separator, header)?;
    let mut sheet = Sheet::new(&mut bytes, separator);
    for (sample, data) in found.samples.iter().zip(samples) {
        for (&row, &witness) in sample.rows.iter().zip(&sample.witness) {
            sheet.cell(&sample.name)?;
            sheet.cell(&row.to_string())?;
            sheet.cell(&Shortest(witness).to_string())?;
            if id.is_some() {
                sheet.cell(data.ids.as_ref().map_or("", |ids| &ids.values[row]))?;
            }
            sheet.end_row()?;
        }
    }
    sheet.finish()?;
    Ok(bytes)
}
