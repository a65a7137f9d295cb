//! Content on disk that is read many times. It is not mapped, since mapped pages count as memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use crate::Problem;

const COPY_BYTES: usize = 1 << 20;

/// A reader with a position of its own. Its clones share the file.
#[derive(Clone)]
pub(crate) struct Stored {
    file: Arc<Mutex<File>>,
    position: u64,
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub len: u64,
}

impl Stored {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), file: Arc::new(Mutex::new(file)), position: 0 })
    }

    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    /// Copies a stream, which has come out of `compression`, to an unnamed temporary file.
    pub fn copy(
        stream: &mut dyn Read,
        compression: Option<&'static str>,
        stop: fn() -> bool,
    ) -> Result<Self, Problem> {
        let no_room = |cause| Problem::NoRoom(std::env::temp_dir(), cause);
        let mut file = tempfile::tempfile().map_err(no_room)?;
        let mut buffer = Vec::new();
        while !stop() {
            buffer.clear();
            match stream.take(COPY_BYTES as u64).read_to_end(&mut buffer) {
                Ok(0) => return Self::new(file).map_err(no_room),
                Ok(_) => file.write_all(&buffer).map_err(no_room)?,
                Err(error) => return Err(Problem::of_reading(compression, error)),
            }
        }
        Err(Problem::Stopped)
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let len = file.read(buffer)?;
        self.position += len as u64;
        Ok(len)
    }
}
