//! Reading two samples to compare. Each settles its own schema, since either may have columns or
//! values that the other lacks.

use std::path::Path;

use mercer_io::{Delimiter, Format as FileFormat, Table};

use super::error::{Problem, Result};
use super::file::DataFile;
use super::host::{Host, Listener};
use super::request::Request;
use super::table::{position, words};
use super::{Data, DataError, ReadOptions};
use crate::schema::{Role, Schema, names};
use crate::{Error, Examples, Kernel, Runtime};

impl ReadOptions {
    /// Reads two files in any formats, for a [`TwoSampleTest`](crate::compare::TwoSampleTest) with this
    /// kernel. A column that the options name need be in only one. All remarks go with the first.
    pub fn read_samples(
        &self,
        first: impl AsRef<Path>,
        second: impl AsRef<Path>,
        kernel: &Kernel,
        runtime: &Runtime,
    ) -> Result<[Data; 2]> {
        let host = Listener::new(runtime);
        let mut samples =
            self.samples_in_files([first.as_ref(), second.as_ref()], kernel, &host)?;
        samples[0].remarks = host.into_remarks();
        Ok(samples)
    }

    #[doc(hidden)]
    pub fn samples_in_files(
        &self,
        paths: [&Path; 2],
        kernel: &Kernel,
        host: &dyn Host,
    ) -> Result<[Data; 2]> {
        if kernel.is_precomputed() {
            let problem = "two files cannot be compared by a precomputed kernel, since neither has \
                           the similarities between them; give the whole matrix in Python or Rust";
            return Err(Error::Data(problem.into()).into());
        }
        let mut shared = self.clone();
        shared.dialect.is_shared = true;
        let open = |path| -> Result<DataFile> {
            let mut file = DataFile::open(path, &shared, host)?;
            if self.format.is_none() {
                // A number on each line is a sample of numbers, not one of bare labels.
                file.format = file.input.format_or(FileFormat::Delimited)?;
            }
            Ok(file)
        };
        let files = [open(paths[0])?, open(paths[1])?];
        let widths = [0, 1]
            .map(|side| expected_width(&files[side], &files[1 - side], self.dialect.delimiter?));
        let mut files = files.into_iter().zip(widths);
        shared.samples(kernel, host, |request, first| {
            let (file, width) = files.next().expect("each sample is read once");
            let mut options = shared.clone();
            options.dialect.earlier_width = width;
            let request = Request { options: &options, ..request };
            match first.filter(|first| first.is_libsvm() && file.format == FileFormat::Libsvm) {
                // Both must count their features from the same index.
                Some(first) => request.like(&first.layout).read_file(file),
                None => request.read_file(file),
            }
        })
    }

    /// Has `read` read the first sample, and then, given that, the second.
    #[doc(hidden)]
    pub fn samples(
        &self,
        kernel: &Kernel,
        host: &dyn Host,
        mut read: impl FnMut(Request<'_>, Option<&Data>) -> Result<Data>,
    ) -> Result<[Data; 2]> {
        // With the default, the cells say how they are read.
        let kernel = Some(kernel).filter(|&kernel| *kernel != Kernel::default());
        let request =
            Request { may_be_series: kernel.is_none(), ..Request::new(self, kernel, host) };
        let first = read(Request { beside: Some(&Schema::default()), ..request }, None)?;

        let schema = &first.layout.schema;
        let names = first.examples.column_names();
        let named = kernel.filter(|_| schema.has_header && !names.is_empty());
        let named = named.map(|kernel| kernel.resolved(names, names.len())).transpose()?;
        let kernel = named.as_ref().map(|named| &named.0).or(kernel);
        let second = read(Request { beside: Some(schema), kernel, ..request }, Some(&first))?;

        let mut samples = [first, second];
        self.check_flags(&samples)?;
        name_by_place(&mut samples)?;
        Ok(samples)
    }

    /// The options for one sample's table, without the columns that it lacks. `first` is the first
    /// sample's schema, if that has been read.
    pub(super) fn for_sample(&self, table: &Table, first: &Schema) -> Self {
        let earlier = column_names(first);
        let features = first.names_where(Role::is_feature).count();
        let has_only_features = !table.has_header() && table.names().len() == features;
        let own = |word: &str| {
            // A number counts the first sample's columns.
            let is_by_name = first.has_header && table.has_header();
            let name = position(&earlier, word).filter(|_| is_by_name).map(|at| &*earlier[at]);
            let word = name.unwrap_or(word);
            position(table.names(), word).map(|at| table.names()[at].clone())
        };
        let all = |lists: &[String]| {
            let words = lists.iter().flat_map(|list| words(list, &[&earlier, table.names()]));
            Vec::from_iter(words.filter_map(own))
        };
        let mut options = Self { categorical: all(&self.categorical), ..self.clone() };
        options.label = None;
        // With names to match by, a label is a column like any other.
        options.no_label |= table.has_header() || has_only_features || self.label.is_some();
        if has_only_features {
            return Self { id: None, ignore: Vec::new(), ..options };
        }
        options.id = self.id.as_deref().and_then(own);
        options.ignore = [all(&self.ignore), all(self.label.as_slice())].concat();
        options
    }

    fn check_flags(&self, samples: &[Data; 2]) -> Result<()> {
        let [first, second] = samples.each_ref().map(|data| column_names(&data.layout.schema));
        let flags = [
            ("--label", self.label.as_slice()),
            ("--id", self.id.as_slice()),
            ("--ignore", &self.ignore[..]),
            ("--categorical", &self.categorical[..]),
        ];
        for (flag, lists) in flags.into_iter().filter(|_| !first.is_empty()) {
            let is_unknown =
                |word: &&str| position(&first, word).or(position(&second, word)).is_none();
            let mut words = lists.iter().flat_map(|list| words(list, &[&first, &second]));
            if let Some(word) = words.find(is_unknown) {
                let (word, known) = (word.into(), names::listed(&first));
                return Err(samples[0].origin.fault(Problem::UnknownColumn { flag, word, known }));
            }
        }
        Ok(())
    }
}

fn column_names(schema: &Schema) -> Vec<String> {
    schema.names_where(|_| true).map(String::from).collect()
}

/// Where `--delimiter` leaves one file whole and splits the other, the former may show its own, as a
/// test file may: this is the width for it to come near. So may a file that it splits only roughly alike.
fn expected_width(file: &DataFile, other: &DataFile, delimiter: Delimiter) -> Option<usize> {
    let width = |file: &DataFile| {
        (file.format == FileFormat::Delimited).then(|| file.input.width(delimiter))
    };
    width(other).filter(|&wider| wider > 1 && [Some(1), Some(wider)].contains(&width(file)))
}

/// A table with no header takes the other's names, in order.
fn name_by_place(samples: &mut [Data; 2]) -> Result<()> {
    let Some(side) = (0..2).rev().find(|&side| !samples[side].layout.schema.has_header) else {
        return Ok(());
    };
    let (own, other) = (&samples[side], &samples[1 - side]);
    let names = other.examples.column_names();
    let Some(table) = own.examples.as_table().filter(|_| !names.is_empty()) else { return Ok(()) };
    if names.len() != table.columns().len() {
        return Err(DataError::from(Error::Data(format!(
            "{} has {} columns and {} has {}, and there are no names to match them by; leave out \
             the others with --ignore",
            other.origin.name,
            names.len(),
            own.origin.name,
            table.columns().len(),
        ))));
    }
    samples[side].examples = Examples::table(names.iter().zip(table.columns().iter().cloned()))?;
    Ok(())
}
