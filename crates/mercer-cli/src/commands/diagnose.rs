//! `mercer diagnose`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use mercer::diagnose::{Diagnosis, candidates, diagnose};
use mercer::{Examples, Kernel, Task};
use serde_json::{Value, json};

use super::learner::reading_kernel;
use super::tune::scaling_for;
use crate::data::{DataFile, DataOptions};
use crate::diagnosis_text as text;
use crate::html::{boundary_of, diagnosis_page};
use crate::number::Significant;
use crate::output::Output;
use crate::report::{Report, printable};
use crate::session::Session;

/// The classes that the terminal shows for each kernel.
const CLASSES_SHOWN: usize = 10;
const SHORTEST_SERIES: usize = 20;

#[derive(Args)]
pub struct Diagnose {
    /// The rows, in any format that `train` reads
    data: PathBuf,
    /// A similarity to judge; give it once for each [default: some that suit the columns]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    kernel: Vec<Kernel>,
    /// Write the report, with its plots, to this page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

impl Diagnose {
    pub fn run(&self, session: &Session) -> Result<()> {
        let inputs: Vec<_> = self.reading.inputs().chain([&*self.data]).collect();
        let create = |path| Output::beside_json(Some(path), &inputs, session);
        let page = self.html.as_deref().map(create).transpose()?;
        let file = DataFile::open(&self.data, &self.reading.file, session)?;
        let set = self.reading.read(file, reading_kernel(&self.kernel)?.as_ref(), None, session)?;
        let mut report = Report::default();
        set.describe(&mut report, session);
        if session.resources.time_limit.is_some() {
            session
                .warn("--time-limit does not apply to a diagnosis, whose sample bounds its time");
        }
        if self.kernel.is_empty() {
            suggest_other_readings(&set.data.examples, session);
        }
        // A named kernel is judged as `train` would use it, and told if the rows need scaling.
        let scaling =
            scaling_for(&set, self.reading.scale_is_chosen() || !self.kernel.is_empty(), session);
        let (examples, labels) =
            (&set.data.examples, set.labels.clone().weighted(set.weights.clone())?);

        let runtime = session.runtime("diagnosing");
        let examine = || {
            let kernels = if self.kernel.is_empty() {
                candidates(examples, scaling, &runtime)?
            } else {
                self.kernel.clone()
            };
            let mut options = options_for_train(&session.arguments, set.task);
            options.extend(
                (set.scaling.is_none() && scaling != mercer::Scaling::None)
                    .then(|| "--scale standard".into()),
            );
            let describe = |diagnosis: Diagnosis| {
                let boundary = page
                    .as_ref()
                    .map(|_| boundary_of(&diagnosis, (examples, &labels), scaling, &runtime));
                let mut fields = json!(diagnosis);
                fields["negative_mass"] = json!(diagnosis.spectrum.negative_mass);
                fields["command"] = json!(command(&diagnosis, &options));
                Ok((fields, boundary.transpose()?.flatten()))
            };
            diagnose(&kernels, examples, &labels, scaling, &runtime)?
                .into_iter()
                .map(describe)
                .collect()
        };
        let found: mercer::Result<Vec<_>> = examine();
        let found = found.map_err(|error| set.data.origin.locate(error))?;
        drop(runtime);

        let is_standard = page.as_ref().is_some_and(Output::is_standard);
        let name = self.data.file_name().unwrap_or_default().to_string_lossy();
        page.map(|page| page.commit_with(diagnosis_page(&name, &found).as_bytes())).transpose()?;
        let found: Vec<Value> = found.into_iter().map(|entry| entry.0).collect();
        add_text(&found, &mut report);
        report.set("reports", found);
        if is_standard { Ok(()) } else { session.finish(report) }
    }
}

/// Numbers do not say whether they are features, a series or similarities.
fn suggest_other_readings(examples: &Examples<'_>, session: &Session) {
    if examples.width() == examples.len() {
        session.note("the numbers are taken as features; if they are a matrix of similarities, give --kernel precomputed");
    } else if examples.width() >= SHORTEST_SERIES && !examples.is_sparse() {
        session.note(
            "the numbers are taken as features; if each row is a series, try --kernel dtw too",
        );
    }
}

fn add_text(found: &[Value], report: &mut Report) {
    let mut ranked: Vec<&Value> = found.iter().collect();
    ranked.sort_by_key(|one| one["rank"].as_u64());
    report.table(text::ranking(ranked.iter().copied()));
    report.line(text::method(ranked[0]));
    for one in &ranked {
        report.line(format_args!("\n{}. {}", one["rank"], printable(&text::name(&one["kernel"]))));
        report.row("a kernel?", text::spectrum(&one["spectrum"]));
        let theory = text::bound(&one["landmarks_in_theory"]);
        report.row("landmarks", format_args!("{}; the theory asks for {theory}", text::curve(one)));
        text::advice(one).for_each(|line| report.row("advice", line));
        if let Some(classes) = one["classes"].as_array().filter(|classes| !classes.is_empty()) {
            report.table(text::classes(&classes[..classes.len().min(CLASSES_SHOWN)]));
        }
    }
    report.line("");
    report.row("next", printable(&text::name(&ranked[0]["command"])));
    report.set("next", ranked[0]["command"].clone());
}

/// A word that a POSIX shell passes on unchanged.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| printable(word), String::from)
}

/// The user's own arguments, without those that only this command takes.
fn options_for_train(arguments: &[String], task: Task) -> Vec<String> {
    let mut words = arguments.iter().skip(1);
    let (mut kept, mut has_command) = (Vec::new(), false);
    while let Some(word) = words.next() {
        match word.split('=').next() {
            Some("--kernel" | "--html" | "--time-limit") if !word.contains('=') => {
                words.next();
            }
            Some("--kernel" | "--html" | "--time-limit" | "--json" | "--quiet") => {}
            Some("diagnose") if !std::mem::replace(&mut has_command, true) => {}
            _ => kept.push(quoted(word)),
        }
    }
    let names_task = arguments.iter().any(|word| word.starts_with("--task"));
    kept.extend((task == Task::Regression && !names_task).then(|| "--task regression".into()));
    kept
}

fn command(diagnosis: &Diagnosis, options: &[String]) -> String {
    let (next, kernel) = (&diagnosis.next, quoted(&diagnosis.kernel.to_string()));
    let mut command = format!(
        "mercer train {} --kernel {kernel} -c {}",
        options.join(" "),
        Significant(next.c, 4)
    );
    if let Some(epsilon) = next.epsilon {
        command += &format!(" --epsilon {}", Significant(epsilon, 4));
    }
    if let Some(count) = next.landmarks {
        command += &format!(" --learner {} --landmarks {count}", next.learner);
    }
    command
}
