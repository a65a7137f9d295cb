//! `mercer example`

use std::f64::consts::TAU;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use mercer_report::Report;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::output::Output;
use crate::session::{Session, is_dash};

const TRAINING_ROWS: usize = 1000;
const TEST_ROWS: usize = 500;

#[derive(Args)]
pub struct Example {
    name: Name,
    /// Where to write NAME.train.svm and NAME.test.svm; - prints the training rows instead
    #[arg(short, long, value_name = "DIRECTORY")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// Two classes, one around the other, that no line separates
    Rings,
    /// Three classes that wind around each other
    Spirals,
    /// A noisy curve, for regression
    Wave,
}

impl Example {
    pub fn run(&self, session: &Session) -> Result<()> {
        let mut random = ChaCha8Rng::seed_from_u64(session.resources.seed);
        let mut rows =
            |count| (0..count).map(|row| self.name.line(row, &mut random)).collect::<String>();
        let (training, test) = (rows(TRAINING_ROWS), rows(TEST_ROWS));
        let directory = self.output.clone().unwrap_or_default();
        if is_dash(&directory) {
            return Output::beside_json(None, &[], session)?.commit_with(training.as_bytes());
        }
        let name = self.name.to_possible_value().expect("no name is hidden");
        let paths =
            ["train", "test"].map(|part| directory.join(format!("{}.{part}.svm", name.get_name())));
        let outputs =
            (Output::create(Some(&paths[0]), &[])?, Output::create(Some(&paths[1]), &[])?);
        outputs.0.commit_with(training.as_bytes())?;
        outputs.1.commit_with(test.as_bytes())?;

        let [training, test] = paths.map(|path| path.display().to_string());
        session.note(format_args!(
            "wrote {training} ({TRAINING_ROWS} rows) and {test} ({TEST_ROWS} rows)"
        ));
        let mut report = Report::default();
        report.set("train", training);
        report.set("test", test);
        session.finish(report)
    }
}

impl Name {
    fn line(self, row: usize, random: &mut ChaCha8Rng) -> String {
        let position: f64 = random.random();
        // Bell-shaped, with a standard deviation of 1.
        let noise = (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
        let point = |label: i32, radius: f64, turns: f64| {
            let (sine, cosine) = (TAU * turns).sin_cos();
            format!("{label} 1:{:.4} 2:{:.4}\n", radius * cosine, radius * sine)
        };
        match self {
            Self::Rings if row.is_multiple_of(2) => point(1, 1.0 + 0.25 * noise, position),
            Self::Rings => point(-1, 2.0 + 0.25 * noise, position),
            Self::Spirals => {
                let arm = (row % 3) as i32;
                point(
                    arm + 1,
                    0.2 + 2.0 * position,
                    f64::from(arm) / 3.0 + 0.75 * position + 0.07 * noise,
                )
            }
            Self::Wave => {
                format!("{:.4} 1:{:.4}\n", (TAU * position).sin() + 0.15 * noise, TAU * position)
            }
        }
    }
}
