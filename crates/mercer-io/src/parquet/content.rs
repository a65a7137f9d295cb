//! The bytes that the Parquet library reads from.

use std::io::{BufReader, Read};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length, SerializedFileReader};

use crate::stored::Stored;

pub type File = SerializedFileReader<Content>;

pub enum Content {
    /// Mapped, or in memory.
    Whole(Bytes),
    /// Read a page at a time.
    Stored(Stored),
}

impl Length for Content {
    fn len(&self) -> u64 {
        match self {
            Self::Whole(bytes) => bytes.len() as u64,
            Self::Stored(stored) => stored.len,
        }
    }
}

impl ChunkReader for Content {
    type T = Box<dyn Read + Send>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(match self {
            Self::Whole(bytes) => Box::new(bytes.get_read(start)?),
            Self::Stored(stored) => Box::new(BufReader::new(stored.at(start))),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        match self {
            Self::Whole(bytes) => bytes.get_bytes(start, length),
            Self::Stored(stored) if start.saturating_add(length as u64) > stored.len => {
                Err(ParquetError::EOF("a page lies past the end of the file".into()))
            }
            Self::Stored(stored) => {
                let mut bytes = vec![0; length];
                stored.at(start).read_exact(&mut bytes)?;
                Ok(bytes.into())
            }
        }
    }
}
