//! Telling a file's format from its first bytes and its name.

use crate::text::telling_lines;
use crate::{Problem, arff, ts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Libsvm,
    /// CSV, TSV, or one value on a line.
    Delimited,
    Parquet,
    /// Also an npz file.
    Npy,
    Fasta,
    Arff,
    Xlsx,
    /// aeon's and sktime's series.
    Ts,
}

impl Format {
    pub(crate) fn of_magic(head: &[u8]) -> Result<Option<Self>, Problem> {
        let foreign = match head {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => return Ok(Some(Self::Npy)),
            [b'P', b'A', b'R', b'1', 0x15, ..] => return Ok(Some(Self::Parquet)),
            [b'P', b'K', 3, 4, ..] => return of_zip(head).map(Some),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                let kind =
                    "an old Excel workbook (.xls), one with a password, or another Office file";
                return Err(Problem::Spreadsheet(kind));
            }
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => "an Arrow or Feather file",
            [0x89, b'H', b'D', b'F', ..] => "an HDF5 file",
            [b'{', b'"', ..] | [b'[', b'{', ..] => "JSON",
            _ => return Ok(None),
        };
        Err(Problem::Foreign(foreign))
    }

    pub(crate) fn of_name(name: &str) -> Option<Self> {
        match extension(name).as_str() {
            "svm" | "libsvm" | "svmlight" => Some(Self::Libsvm),
            "csv" | "tsv" | "tab" => Some(Self::Delimited),
            "fasta" | "fa" | "faa" | "fna" => Some(Self::Fasta),
            "parquet" => Some(Self::Parquet),
            "npy" | "npz" => Some(Self::Npy),
            "arff" => Some(Self::Arff),
            "xlsx" | "xlsm" => Some(Self::Xlsx),
            "ts" => Some(Self::Ts),
            _ => None,
        }
    }

    pub(crate) fn of_text(head: &str, name: &str, of_bare_numbers: Self) -> Self {
        let named = Self::of_name(name);
        // A bare number is a row of LIBSVM text with no features, and also one of a table.
        let is_bare = |line: &str| is_number(line.split('#').next().unwrap_or(line));
        let mut telling = telling_lines(head, &['#']).filter(|line| !is_bare(line));
        match (telling.next(), named) {
            (_, Some(binary @ (Self::Parquet | Self::Npy))) => binary,
            _ if arff::is_arff(head) => Self::Arff,
            _ if ts::starts_with_a_tag(head) => Self::Ts,
            (Some(line), None) if line.starts_with('>') => Self::Fasta,
            (Some(line), _) if is_libsvm(line, named == Some(Self::Delimited)) => Self::Libsvm,
            // Programs save CSV under this name, since Excel opens it all the same.
            (_, Some(Self::Xlsx)) => Self::Delimited,
            (_, Some(named)) => named,
            // A list of labels may have no features after it.
            (Some(line), None)
                if is_label_list(line)
                    && telling
                        .find(|line| !is_label_list(line))
                        .is_some_and(|line| is_libsvm(line, false)) =>
            {
                Self::Libsvm
            }
            (Some(_), None) => Self::Delimited,
            (None, None) => of_bare_numbers,
        }
    }
}

/// Told from the name of the archive's first member.
fn of_zip(head: &[u8]) -> Result<Format, Problem> {
    const NAME_AT: usize = 30;
    let len = head.get(26..28).map_or(0, |len| u16::from_le_bytes([len[0], len[1]]).into());
    let name = head.get(NAME_AT..NAME_AT + len).unwrap_or_default();
    let office = ["[Content_Types].xml", "_rels", "docProps", "xl/", "xl\\", "customXml"];
    if name.ends_with(b".npy") {
        Ok(Format::Npy)
    } else if office.iter().any(|start| name.starts_with(start.as_bytes())) {
        Ok(Format::Xlsx)
    } else if name == b"mimetype" {
        Err(Problem::Spreadsheet("an OpenDocument file (.ods)"))
    } else {
        Err(Problem::Zip)
    }
}

/// In lower case, and looking past that of an archive.
pub(crate) fn extension(name: &str) -> String {
    let name = name.to_lowercase();
    let mut extensions = name.split('.').skip(1).collect::<Vec<_>>().into_iter().rev();
    let is_archive = |extension: &&str| matches!(*extension, "gz" | "bz2" | "xz" | "zst" | "zstd");
    extensions.find(|extension| !is_archive(extension)).unwrap_or_default().into()
}

/// A faulty line counts too, so that it gets the message about its fault. Against a name that says
/// otherwise it takes more, since `1<TAB>12:30` is also a label and a string.
fn is_libsvm(line: &str, is_named_table: bool) -> bool {
    let value = |word: &'_ str| -> Option<bool> {
        let (index, value) = word.split_once(':')?;
        let is_index = !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
        (is_index || index == "qid").then(|| is_number(value))
    };
    let mut words = line.split_ascii_whitespace();
    let first = words.next().unwrap_or(line);
    let second = words.next().and_then(value);
    if is_named_table {
        return is_number(first)
            && second == Some(true)
            && (!line.contains('\t') || words.next().and_then(value) == Some(true));
    }
    value(first) == Some(true)
        || (first.split(',').all(is_number) && second.is_some())
        || (second == Some(true) && !line.contains([',', ';', '\t']))
}

fn is_label_list(line: &str) -> bool {
    line.bytes().all(|byte| byte.is_ascii_digit() || byte == b',')
}

fn is_number(text: &str) -> bool {
    text.trim().parse::<f64>().is_ok()
}
