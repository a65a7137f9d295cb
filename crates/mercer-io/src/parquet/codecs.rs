//! The kinds of compression that are not built in.

use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ParquetMetaData;

pub fn check(metadata: &ParquetMetaData) -> Result<()> {
    for chunk in metadata.row_groups().iter().flat_map(|group| group.columns()) {
        let codec = match chunk.compression() {
            Compression::BROTLI(_) => "Brotli",
            Compression::LZO => "LZO",
            _ => continue,
        };
        return Err(ParquetError::General(format!(
            "it is compressed with {codec}, which Mercer lacks; write it again with snappy, gzip, \
             zstd or lz4, as in pandas' to_parquet(path, compression=\"zstd\")"
        )));
    }
    Ok(())
}
