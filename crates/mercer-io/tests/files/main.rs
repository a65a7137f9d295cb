//! Reading each format, and writing output files.

mod formats;
mod libsvm;
mod output;
mod parquet_metadata;
mod rows_and_headers;
mod tables;
