//! The `mercer train` command that a diagnosis suggests.

use mercer::Task;
use mercer::diagnose::Diagnosis;
use mercer::select::Metric;
use mercer_report::{Significant, printable};

/// The flags that the suggested command leaves out: those with a value, and those without.
const OWN_OPTIONS: [&str; 4] = ["--kernel", "--html", "--time-limit", "--metric"];
const OWN_SWITCHES: [&str; 3] = ["--json", "--quiet", "--details"];

/// A word that the system's usual shell passes on unchanged.
fn quoted(word: &str) -> String {
    if cfg!(windows) {
        return quoted_for_powershell(word);
    }
    shlex::try_quote(word).map_or_else(|_| printable(word), String::from)
}

/// There a backslash is an ordinary letter, and a quote, straight or curly, is escaped by another.
fn quoted_for_powershell(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || r"-_./\:".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    let copies = |letter| if matches!(letter, '\'' | '\u{2018}'..='\u{201b}') { 2 } else { 1 };
    let escaped = word.chars().flat_map(|letter| std::iter::repeat_n(letter, copies(letter)));
    format!("'{}'", String::from_iter(escaped))
}

/// The user's own arguments, without those that only this command takes.
pub fn options_for_train(arguments: &[String], task: Task) -> Vec<String> {
    let mut words = arguments.iter().skip(1);
    let (mut kept, mut has_command) = (Vec::new(), false);
    while let Some(word) = words.next() {
        let flag = word.split('=').next().unwrap_or_default();
        if OWN_OPTIONS.contains(&flag) {
            if flag == word {
                // The value is a word of its own.
                words.next();
            }
        } else if word == "diagnose" && !has_command {
            has_command = true;
        } else if !OWN_SWITCHES.contains(&flag) {
            kept.push(quoted(word));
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

#[cfg(test)]
mod tests {
    use super::quoted_for_powershell;

    #[test]
    fn powershell_gets_words_as_they_are() {
        assert_eq!(quoted_for_powershell(r"C:\data\rows.csv"), r"C:\data\rows.csv");
        assert_eq!(quoted_for_powershell("it's $5, it’s"), "'it''s $5, it’’s'");
        assert_eq!(quoted_for_powershell(""), "''");
    }
}
