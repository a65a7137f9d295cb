//! A directory of Parquet files that are the parts of one table, as Spark, Dask and Hive write it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::format::extension;
use crate::{Problem, ReadError};

/// What stands for a missing value in the name of a partition.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// The logs of tables whose directories keep the files of deleted rows.
const LOGS: [(&str, &str); 2] = [("_delta_log", "Delta"), (".hoodie", "Hudi")];

#[derive(Default)]
pub(crate) struct Directory {
    /// At least one, in the order of their rows.
    pub parts: Vec<Part>,
    /// What is in it, but is neither a part nor a writer's bookkeeping.
    pub others: Vec<PathBuf>,
    /// Whether a writer's working directory is still there.
    pub is_unfinished: bool,
}

#[cfg_attr(not(feature = "parquet"), allow(dead_code))]
pub(crate) struct Part {
    pub path: PathBuf,
    pub bytes: u64,
    /// A column and its value, from each directory `column=value` above the file.
    pub partition: Vec<(String, String)>,
}

impl Directory {
    pub fn list(path: &Path) -> Result<Self, ReadError> {
        let mut directory = Self::default();
        directory.add(path, &[])?;
        if directory.parts.is_empty() {
            let cause = "with no Parquet file in it; name the data file, or the directory that \
                         holds the parts; parts in another format must be joined first";
            return Err(refusal(path, cause.into()));
        }
        Ok(directory)
    }

    fn add(&mut self, directory: &Path, partition: &[(String, String)]) -> Result<(), ReadError> {
        let entries = directory.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.map_err(|error| unreadable(directory, error))?;
        entries.sort_by_cached_key(|entry| {
            (natural_order(&entry.file_name().to_string_lossy()), entry.file_name())
        });
        for entry in entries {
            let path = entry.path();
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some((_, kind)) = LOGS.iter().find(|(log, _)| *log == name) {
                let cause = format!(
                    "that holds a {kind} table, whose files may have rows that were deleted; read \
                     it with a {kind} library, and save it as plain Parquet"
                );
                return Err(refusal(directory, cause));
            }
            self.is_unfinished |= name == "_temporary";
            if name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) {
                continue;
            }
            let metadata = path.metadata().map_err(|error| unreadable(&path, error))?;
            if let Some((column, value)) = name.split_once('=').filter(|_| metadata.is_dir()) {
                let column = unescaped(column);
                // This also ends a circle of links.
                if partition.iter().any(|(outer, _)| *outer == column) {
                    return Err(refusal(&path, format!("inside another partition by {column:?}")));
                }
                let value = if value == NULL_PARTITION { String::new() } else { unescaped(value) };
                self.add(&path, &[partition, &[(column, value)]].concat())?;
            } else if metadata.is_file() && is_parquet(&path, &name)? {
                self.parts.push(Part { path, bytes: metadata.len(), partition: partition.into() });
            } else {
                self.others.push(path);
            }
        }
        Ok(())
    }
}

/// Hive gives its parts no extension.
fn is_parquet(path: &Path, name: &str) -> Result<bool, ReadError> {
    if matches!(extension(name).as_str(), "parquet" | "parq" | "pq") {
        return Ok(true);
    }
    let mut magic = Vec::new();
    let outcome = File::open(path).and_then(|file| file.take(4).read_to_end(&mut magic));
    outcome.map(|_| magic == b"PAR1").map_err(|error| unreadable(path, error))
}

/// A key that puts `part.2` before `part.10`: each run of digits follows its length.
fn natural_order(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            key.extend([b'0', digits.len() as u8]);
            key.extend(digits);
        } else {
            key.extend(run);
        }
    }
    key
}

/// With `%2F` made `/`, and so on.
fn unescaped(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn refusal(path: &Path, cause: String) -> ReadError {
    ReadError::of_path(path, Problem::Directory(cause))
}

fn unreadable(path: &Path, error: std::io::Error) -> ReadError {
    ReadError::of_path(path, Problem::Io(error))
}
