//! The `mercer train` command that a diagnosis suggests.

use mercer::Task;
use mercer::diagnose::Diagnosis;
use mercer::select::Metric;
use mercer_report::{Significant, printable};

/// A word that a POSIX shell passes on unchanged.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| printable(word), String::from)
}

/// The user's own arguments, without those that only this command takes.
pub fn options_for_train(arguments: &[String], task: Task) -> Vec<String> {
    let mut words = arguments.iter().skip(1);
    let (mut kept, mut has_command) = (Vec::new(), false);
    while let Some(word) = words.next() {
        match word.split('=').next() {
            Some("--kernel" | "--html" | "--time-limit" | "--metric") if !word.contains('=') => {
                words.next();
            }
            Some("--kernel" | "--html" | "--time-limit" | "--metric" | "--json" | "--quiet") => {}
            Some("--details") => {}
            Some("diagnose") if !std::mem::replace(&mut has_command, true) => {}
            _ => kept.push(quoted(word)),
        }
    }
    let names_task = arguments.iter().any(|word| word.starts_with("--task"));
    kept.extend((task == Task::Regression && !names_task).then(|| "--task regression".into()));
    kept
}

pub fn command(diagnosis: &Diagnosis, options: &[String]) -> String {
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
    if next.balanced && !options.iter().any(|word| word.contains("--class-weight")) {
        command += " --class-weight balanced";
    }
    if diagnosis.metric == Metric::LogLoss {
        command += " --probability";
    }
    command
}
