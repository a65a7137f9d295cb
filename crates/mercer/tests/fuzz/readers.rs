//! Damaged data files, LIBSVM models and kernel expressions.

use std::io::{Cursor, Read, Write};

use mercer::{Examples, Kernel, Model, Runtime, gram};
use mercer_io::{Dialect, Inferred, Input, Markers, ReadError, Table};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::answers::{self, assert_finite, rows_of_every_form};
use crate::harness::{fixtures, fuzz};
use crate::mutate::{mutated, overwritten, pick};

const EXPRESSIONS: [&str; 8] = [
    "0.5 * rbf(gamma=2^-7) + normalize((linear + 1)^3)",
    "poly(degree=2, gamma=0.5, coef0=1) * laplacian(gamma=1) - sigmoid(gamma=1, coef0=-1) / 2",
    "exp(cosine)[0, 2] + tanimoto[1]**2 + chi2(gamma=3)",
    "rbf(sigma=2)[size, \"age\"] + edit(gamma=1)[name] * dtw(gamma=1, window=0.5)[trace]",
    "normalize(spectrum(k=2)) + smith_waterman(match=2, mismatch=-1, open=3, extend=1)",
    "dtw(gamma=1, window=0.1)",
    "exp(precomputed) + precomputed_distance(gamma=2)",
    "linear",
];

pub fn input(bytes: &[u8]) -> Result<Input, ReadError> {
    Input::new(Cursor::new(bytes.to_vec()), "case")
}

/// A change to the `own` expression, or to some other.
pub fn expression(rng: &mut ChaCha8Rng, own: &str) -> Vec<u8> {
    let words =
        ["(", ")", "[0]", "[kind]", "^2", "^0", "exp(", "normalize(", " + 1", "-", "*", "é"];
    let other = *pick(rng, &EXPRESSIONS);
    match rng.random_range(0..6) {
        0 => other.into(),
        1 => format!("{}({own}){}", pick(rng, &["exp", "normalize", ""]), pick(rng, &words)).into(),
        _ => mutated(rng, &[own, other], &words),
    }
}

#[test]
fn expressions() {
    let make = |rng: &mut ChaCha8Rng| {
        let own = *pick(rng, &EXPRESSIONS);
        expression(rng, own)
    };
    fuzz("expression", 3000, make, |bytes| {
        let Ok(kernel) = String::from_utf8_lossy(bytes).parse::<Kernel>() else { return false };
        assert_eq!(kernel.to_string().parse().as_ref(), Ok(&kernel));
        for rows in rows_of_every_form() {
            assert_finite(gram(&kernel, &rows, &rows, &Runtime::default()));
        }
        true
    });
}

#[test]
fn libsvm_data() {
    let seeds = [
        "1 1:0.5 3:2\n-1\n2 2:-0.001\n",
        "# note\r\n+1 qid:7 3:2.\t01:.5 # 9:9\r\n-1.0 0:1e3 \r\n",
        "\u{feff}1:1 2:2\n7:1",
    ];
    let words = ["qid:", ":", "\n", " 0:1", " 5:0", "#", ",", "\u{feff}"];
    let make = |rng: &mut ChaCha8Rng| mutated(rng, &seeds, &words);
    fuzz("libsvm-data", 3000, make, |bytes| {
        let Ok(rows) = input(bytes).and_then(|input| input.libsvm().read(None)) else {
            return false;
        };
        assert!(rows.labels.iter().all(|labels| labels.len() == rows.len()));
        assert_finite(Ok(rows.labels.unwrap_or_default()));
        assert!(rows.offsets.windows(2).all(|ends| {
            rows.columns[ends[0]..ends[1]].is_sorted_by(|earlier, later| earlier < later)
        }));
        Examples::sparse(rows.offsets, rows.columns, rows.values, rows.width).unwrap();
        true
    });
}

#[test]
fn libsvm_models() {
    let models = fixtures("tests/fixtures/version-1", ".mercer");
    let texts =
        models.iter().filter_map(|bytes| Model::from_bytes(bytes).unwrap().to_libsvm().ok());
    let mut seeds: Vec<String> = texts.collect();
    seeds.push(
        "svm_type c_svc\nkernel_type polynomial\ndegree 2\ngamma 1\ncoef0 1\nnr_class 3\ntotal_sv 3\n\
         rho 1 2 3\nlabel 3 1 2\nprobA -1 -2 -3\nprobB 0 1 0\nnr_sv 1 1 1\nSV\n\
         1 1 1:1\n-1 1 0:1 2:1\n-1 -1 3:1\n"
            .into(),
    );
    let words = ["\n", "SV\n", "probA 1\n", " 0:1", " 9:1", "nr_sv 1 1\n", " 1"];
    let make = |rng: &mut ChaCha8Rng| mutated(rng, &seeds, &words);
    fuzz("libsvm-model", 3000, make, |bytes| {
        let model = Model::from_libsvm(&String::from_utf8_lossy(bytes));
        model.inspect(answers::of_model).is_ok()
    });
}

fn read_every_column(table: &Table) {
    for column in 0..table.names().len() {
        if let Ok(Inferred::Numbers(values) | Inferred::Booleans(values)) = table.infer(column) {
            assert_eq!(values.len(), table.rows());
            assert!(!values.iter().any(|value| value.is_infinite()));
        }
        assert!(table.strings(column).iter().all(|all| all.iter().count() == table.rows()));
        assert!(table.categories(column).iter().all(|all| all.iter().count() == table.rows()));
        assert_finite(Ok(table.series(column).unwrap_or_default().concat()));
        let arrays = table.arrays(column).unwrap_or_default();
        assert!(arrays.iter().all(|(_, width, _)| *width > 0));
    }
}

#[test]
fn delimited_tables() {
    let seeds = [
        "kind,size,mass\nred deer,1.5,1200\n\"e,\"\"lk\",-2.25,NA\nelk,3,\"12,000.5\"\nTotal,2.25,\n",
        "\u{feff}sep=;\r\nA title;;\r\n\r\nété;size;ok\r\n007;1.234,5;true\r\nb;?;false\r\n",
        "x\ty\n1\t\"a\t[1, 2.5]\n2\tb\"\t[]\n",
        "1\t0.5\t2\t3\n2\t0.25\n",
        "  a   b\n 1.0  2\n 3.5  4\n",
        ">a x\nACGT\nTT\n>b|y\nG\n",
    ];
    let words = [",", ";", "\t", "\"", "\n", "\r", "NA", "sep=", "é", "\u{a0}", "%", "[", ",,,\n"];
    let make = |rng: &mut ChaCha8Rng| mutated(rng, &seeds, &words);
    fuzz("table", 3000, make, |bytes| {
        input(bytes).and_then(|input| input.format()).ok();
        input(bytes).and_then(Input::fasta).inspect(read_every_column).ok();
        let read = |dialect| input(bytes)?.delimited(&dialect)?.table().inspect(read_every_column);
        read(Dialect { may_be_strings: true, ..Dialect::default() }).ok();
        read(Dialect { is_matrix: true, has_row_names: true, ..Dialect::default() }).ok();
        read(Dialect::default()).is_ok()
    });
}

#[test]
fn ts_series() {
    let seeds = [
        "# Two channels\n@problemName walks\n@dimensions 2\n@classLabel true a b\n@data\n1,2:3,4:a\n5,?:6,?:b\n",
        "% Stamped\r\n@TimeStamps True\n@targetLabel true\n@data\n(2020-01-01 10:00,1),(2020-01-02 10:00,2.5):0.5\n",
        "@univariate true\n@classLabel false\n@data\n1,2,3\n\n4e2,NaN\n",
    ];
    let words =
        [",", ":", "(", ")", "?", "\n", "@data\n", "@dimensions 99999999999\n", "inf", "é", " "];
    let make = |rng: &mut ChaCha8Rng| mutated(rng, &seeds, &words);
    fuzz("ts", 3000, make, |bytes| {
        let Ok((table, _)) = input(bytes).and_then(Input::ts) else { return false };
        read_every_column(&table);
        let arrays = table.arrays(0).unwrap();
        assert_eq!(arrays.len(), table.rows());
        assert!(arrays.iter().all(|(values, channels, _)| values.len() % channels == 0));
        true
    });
}

#[test]
fn npy_arrays() {
    let seeds = fixtures("../mercer-io/tests/fixtures", ".npy");
    let make = |rng: &mut ChaCha8Rng| match rng.random() {
        true => overwritten(rng, &seeds),
        false => mutated(rng, &seeds, &["(", ",", "U", "é", "True"]),
    };
    fuzz("npy", 2000, make, |bytes| {
        input(bytes).and_then(|input| input.npy()?.table()).inspect(read_every_column).is_ok()
    });
}

#[test]
fn parquet_tables() {
    let seeds = fixtures("../mercer-io/tests/fixtures", ".parquet");
    let make = |rng: &mut ChaCha8Rng| overwritten(rng, &seeds);
    fuzz("parquet", 2000, make, |bytes| {
        input(bytes).and_then(Input::parquet).inspect(read_every_column).is_ok()
    });
}

#[test]
fn arff_tables() {
    let seeds = [
        "% note\n@relation t\n@attribute 'a b' real\n@attribute k {x,'y,\\'z'}\n@attribute s string\n\
         @data\n1.5,x,\"\\u00e9\"\n?,'y,\\'z',b, {2} % note\n",
        "@RELATION t\r\n@attribute k {0 1}\r\n@attribute d date \"yy-MM-dd'T'HH z\"\r\n\
         @attribute e date\r\n@data\r\n{}\r\n{0 1, 1 '24-01-31T12 UTC'}, {3}\r\n0\t?\t2024-01-31\r\n",
    ];
    let words = [",", "'", "\"", "\\", "{", "}", "?", "%", "\n", " ", "é", "\n@attribute z {}\n"];
    let make = |rng: &mut ChaCha8Rng| mutated(rng, &seeds, &words);
    fuzz("arff", 3000, make, |bytes| {
        let Ok(arff) = input(bytes).and_then(|input| input.arff(&Markers::default())) else {
            return false;
        };
        read_every_column(&arff.table);
        assert!(arff.weights.iter().all(|weights| weights.len() == arff.table.rows()));
        assert_finite(Ok(arff.weights.unwrap_or_default()));
        true
    });
}

#[test]
fn npz_arrays() {
    let seeds = fixtures("../mercer-io/tests/fixtures", ".npz");
    let make = |rng: &mut ChaCha8Rng| overwritten(rng, &seeds);
    fuzz("npz", 2000, make, |bytes| {
        input(bytes).and_then(|input| input.format()).ok();
        input(bytes).and_then(|input| input.npy()?.table()).inspect(read_every_column).is_ok()
    });
}

/// The archive with one of its members changed, under a checksum that is right.
fn with_changed_member(rng: &mut ChaCha8Rng, archive: &[u8], ending: &str) -> Vec<u8> {
    let words =
        ["<c/>", "<row>", "</row>", " t=\"e\"", " s=\"1\"", "<f/>", "XFD", "&#13;", ",", "é"];
    let mut archive = ZipArchive::new(Cursor::new(archive)).unwrap();
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for at in 0..archive.len() {
        let (name, mut content) =
            (archive.name_for_index(at).unwrap().unwrap().into_owned(), vec![]);
        archive.by_index(at).unwrap().read_to_end(&mut content).unwrap();
        if name.ends_with(ending) {
            content = mutated(rng, &[content], &words);
        }
        writer.start_file(name, stored).unwrap();
        writer.write_all(&content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn workbooks() {
    let seeds = fixtures("../mercer-io/tests/fixtures", ".xlsx");
    let members =
        ["sheet1.xml", "sheet1.xml", "Strings.xml", "styles.xml", "workbook.xml", ".rels"];
    let make = |rng: &mut ChaCha8Rng| match rng.random_range(0..8) {
        0 => overwritten(rng, &seeds),
        _ => {
            let ending = *pick(rng, &members);
            with_changed_member(rng, &seeds[0], ending)
        }
    };
    fuzz("xlsx", 2000, make, |bytes| {
        let table = input(bytes).and_then(|input| input.xlsx(&Dialect::default())?.table());
        table.inspect(read_every_column).is_ok()
    });
}

#[test]
fn spark_vectors() {
    let seeds = fixtures("../mercer-io/tests/fixtures/spark", ".parquet");
    let make = |rng: &mut ChaCha8Rng| overwritten(rng, &seeds);
    fuzz("spark", 1000, make, |bytes| {
        let Ok(table) = input(bytes).and_then(Input::parquet) else { return false };
        // A vector may claim to be long, so these are not copied.
        table.series(0).inspect(|vectors| assert_eq!(vectors.len(), table.rows())).is_ok()
    });
}
