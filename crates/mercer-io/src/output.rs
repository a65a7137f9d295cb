//! Output that replaces a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::NamedTempFile;

use crate::WriteError;

/// Linux's own limit.
const MAX_LINKS: usize = 40;

/// The temporary files that may still exist.
static STAGED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// For a process that is about to end without unwinding: removes the temporary file of every
/// [`OutputFile`]. A thread that starts another then waits for ever.
pub fn abandon_output_files() {
    let staged = STAGED.lock().unwrap_or_else(PoisonError::into_inner);
    for path in staged.iter() {
        let _ = fs::remove_file(path);
    }
    std::mem::forget(staged);
}

/// A buffered output file that appears, complete, on [`commit`](Self::commit).
///
/// Create it before the long work, so that a bad path is reported early. Nothing is put on disk
/// until the first write, and dropping it leaves an existing file as it was. A symbolic link keeps
/// pointing at the new content. Devices and pipes cannot be replaced and are written directly.
///
/// Errors from [`Write`] name the path.
pub struct OutputFile {
    /// As the caller gave it, for messages.
    path: PathBuf,
    state: State,
}

enum State {
    Unwritten {
        target: PathBuf,
    },
    Staged {
        target: PathBuf,
        temporary: BufWriter<NamedTempFile>,
    },
    Direct(BufWriter<Box<dyn Write + Send>>),
    /// Some of the content is missing, so it must never be committed.
    Failed(ErrorKind),
}

impl OutputFile {
    /// Checks that `path` can be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, WriteError> {
        let path = path.as_ref().to_owned();
        match probe(&path) {
            Ok(state) => Ok(Self { path, state }),
            Err(cause) => Err(WriteError { path, cause }),
        }
    }

    /// The file that it will replace or create, once links are followed. A device or a pipe has none.
    pub fn target(&self) -> Option<&Path> {
        match &self.state {
            State::Unwritten { target } | State::Staged { target, .. } => Some(target),
            State::Direct(_) | State::Failed(_) => None,
        }
    }

    /// Syncs what was written and puts it in place.
    pub fn commit(mut self) -> Result<(), WriteError> {
        let flushed = self.writer().and_then(|writer| writer.flush());
        let committed = flushed.and_then(|()| {
            let State::Staged { target, temporary } = self.state else { return Ok(()) };
            let temporary = temporary.into_inner()?;
            temporary.as_file().sync_all()?;
            temporary.persist(&target)?;
            // Makes the rename durable. Not every system can, and the file is whole either way.
            let _ = File::open(directory(&target)).and_then(|directory| directory.sync_all());
            Ok(())
        });
        committed.map_err(|cause| WriteError { path: self.path, cause })
    }

    fn writer(&mut self) -> io::Result<&mut dyn Write> {
        if let State::Unwritten { target } = &self.state {
            let temporary = BufWriter::new(stage(target)?);
            self.state = State::Staged { target: target.clone(), temporary };
        }
        match &mut self.state {
            State::Staged { temporary, .. } => Ok(temporary),
            State::Direct(stream) => Ok(stream),
            State::Failed(kind) => Err((*kind).into()),
            State::Unwritten { .. } => unreachable!("staged above"),
        }
    }

    fn attempt<T>(&mut self, act: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        self.writer().and_then(act).map_err(|cause| {
            if cause.kind() != ErrorKind::Interrupted {
                self.state = State::Failed(cause.kind());
            }
            io::Error::new(cause.kind(), WriteError { path: self.path.clone(), cause })
        })
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|writer| writer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|writer| writer.flush())
    }
}

fn probe(path: &Path) -> io::Result<State> {
    let direct = |stream: Box<dyn Write + Send>| Ok(State::Direct(BufWriter::new(stream)));
    let mut target = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        // These name open streams, even where the shell has redirected them to a regular file.
        if ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].map(Path::new).contains(&&*target) {
            return direct(Box::new(io::stdout()));
        }
        if target.starts_with("/dev/fd") || target.starts_with("/proc/self/fd") {
            return direct(Box::new(File::options().append(true).open(target)?));
        }
        // On Windows, `NUL` and named pipes are under this prefix, and have no metadata.
        if cfg!(windows) && target.to_string_lossy().starts_with(r"\\.\") {
            return direct(Box::new(File::options().write(true).open(target)?));
        }
        let Ok(link) = fs::read_link(&target) else { break };
        target = directory(&target).join(link);
    }
    // A rename would go through a read-only file, so opening it is what asks for permission.
    match File::options().write(true).open(&target) {
        Ok(file) if !file.metadata()?.is_file() => return direct(Box::new(file)),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    if target.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::new(ErrorKind::IsADirectory, "give a file name, not a directory"));
    }
    stage(&target)?;
    Ok(State::Unwritten { target })
}

/// A temporary file beside the target, with the target's permissions or else the usual ones.
fn stage(target: &Path) -> io::Result<NamedTempFile> {
    let mut staged = STAGED.lock().unwrap_or_else(PoisonError::into_inner);
    let temporary = tempfile::Builder::new()
        .prefix(".mercer-")
        .make_in(directory(target), |path| File::create_new(path))
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::new(error.kind(), "its directory does not exist"),
            _ => error,
        })?;
    staged.retain(|path| path.exists());
    staged.push(temporary.path().to_owned());
    if let Ok(replaced) = fs::metadata(target) {
        temporary.as_file().set_permissions(replaced.permissions())?;
    }
    Ok(temporary)
}

fn directory(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}
