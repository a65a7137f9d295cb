//! Where a command's rows or model go: a file that is replaced at the end, or standard output.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::ops::Range;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Result, bail, ensure};
use mercer_io::OutputFile;
use mercer_report::Report;
use rayon::prelude::*;

use crate::session::{Session, is_dash};
use crate::{interrupt, terminal};

/// One thread formats about this many values at a time.
const TASK_VALUES: usize = 1 << 13;
const TASKS_AT_A_TIME: usize = 256;
/// A file with one of these extensions would not be what its name says.
const UNWRITTEN: [&str; 10] =
    ["xlsx", "xls", "ods", "parquet", "npz", "zip", "gz", "bz2", "xz", "zst"];

/// Opens the outputs that a command's flags name, beside its report.
pub struct Outputs<'a> {
    inputs: Vec<&'a Path>,
    session: &'a Session,
    /// Each flag so far, with its file.
    opened: Vec<(&'static str, PathBuf)>,
    has_standard: bool,
}

impl<'a> Outputs<'a> {
    pub fn new(inputs: impl IntoIterator<Item = &'a Path>, session: &'a Session) -> Self {
        Self {
            inputs: inputs.into_iter().collect(),
            session,
            opened: Vec::new(),
            has_standard: false,
        }
    }

    /// `None` if the flag was not given. Its file may be neither an input nor another output.
    pub fn open(&mut self, flag: &'static str, path: Option<&Path>) -> Result<Option<Output>> {
        let Some(path) = path else { return Ok(None) };
        let output = Output::beside_json(Some(path), &self.inputs, self.session)?;
        let file = resolved(output.target().unwrap_or(path))?;
        if let Some((other, _)) = self.opened.iter().find(|(_, other)| *other == file) {
            bail!("{other} and {flag} name the same file, but must differ");
        }
        self.opened.push((flag, file));
        self.has_standard |= output.is_standard();
        Ok(Some(output))
    }

    /// Whether one of them is standard output.
    pub fn has_standard(&self) -> bool {
        self.has_standard
    }

    /// Prints the report, unless an output has taken its place.
    pub fn finish(self, report: Report) -> Result<()> {
        if self.has_standard { Ok(()) } else { self.session.finish(report) }
    }
}

/// With no links and no `..`, though the file itself may not exist yet.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = absolute(path)?;
    let in_directory = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    Ok(path.canonicalize().ok().or_else(in_directory).unwrap_or(path))
}

pub enum Output {
    File(OutputFile),
    /// A file or a pipe.
    Standard(BufWriter<Stdout>),
    /// What is written here is made printable.
    Terminal(Stdout),
}

impl Output {
    /// Checks that the path can be written, and is none of the command's `inputs`. No path, or `-`,
    /// is standard output.
    pub fn create(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let Some(path) = path.filter(|path| !is_dash(path)) else {
            if io::stdout().is_terminal() {
                return Ok(Self::Terminal(io::stdout()));
            }
            return Ok(Self::Standard(BufWriter::with_capacity(1 << 16, io::stdout())));
        };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        ensure!(
            !UNWRITTEN.contains(&&*extension),
            "{}: Mercer does not write .{extension} files; choose another name, and convert or compress the file afterwards",
            path.display(),
        );
        if let Some(target) = path.canonicalize().ok().filter(|target| target.is_file()) {
            let is_target = |input: &&Path| input.canonicalize().is_ok_and(|input| input == target);
            let path = path.display();
            ensure!(
                !inputs.iter().any(is_target),
                "{path} is also an input; choose another output file"
            );
        }
        Ok(Self::File(OutputFile::create(path)?))
    }

    /// As [`Output::create`], for content that cannot be part of the JSON.
    pub fn beside_json(path: Option<&Path>, inputs: &[&Path], session: &Session) -> Result<Self> {
        let output = Self::create(path, inputs)?;
        let clashes = output.is_standard() && session.resources.json;
        ensure!(!clashes, "the output and --json cannot both go to standard output");
        Ok(output)
    }

    fn target(&self) -> Option<&Path> {
        let Self::File(file) = self else { return None };
        file.target()
    }

    pub fn is_standard(&self) -> bool {
        !matches!(self, Self::File(_))
    }

    /// Writes `len` rows of about `width` values, which `encode` formats on the session's threads.
    pub fn write_rows(
        &mut self,
        (len, width): (usize, usize),
        session: &Session,
        encode: impl Fn(Range<usize>, &mut Vec<u8>) -> io::Result<()> + Sync,
    ) -> Result<()> {
        let step = (TASK_VALUES / width.max(1)).max(1);
        let encoded = |&start: &usize| {
            let mut bytes = Vec::new();
            interrupt::check()?;
            encode(start..len.min(start + step), &mut bytes)?;
            Ok(bytes)
        };
        for starts in Vec::from_iter((0..len).step_by(step)).chunks(TASKS_AT_A_TIME) {
            let parts: Result<Vec<_>> =
                session.pool()?.install(|| starts.par_iter().map(encoded).collect());
            parts?.iter().try_for_each(|bytes| self.write_all(bytes))?;
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        interrupt::check()?;
        match self {
            Self::File(file) => Ok(file.commit()?),
            mut standard => Ok(standard.flush()?),
        }
    }

    pub fn commit_with(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)?;
        self.commit()
    }

    fn stream(&mut self) -> &mut dyn Write {
        match self {
            Self::File(file) => file,
            Self::Standard(stream) => stream,
            Self::Terminal(stream) => stream,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        interrupt::check().map_err(io::Error::other)?;
        if let Self::Terminal(stream) = self {
            return stream.write_all(terminal::shown(bytes).as_bytes()).map(|()| bytes.len());
        }
        self.stream().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream().flush()
    }
}
