//! A directory to run commands in. A command is a line of words, none of which has a space.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const MERCER: &str = env!("CARGO_BIN_EXE_mercer");

pub struct Sandbox(TempDir);

impl Sandbox {
    /// With the files of every example.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for name in ["rings", "spirals", "wave"] {
            sandbox.run(&format!("example {name}"));
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<OsStr>, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// The standard output of a run of `mercer` that must succeed.
    pub fn run(&self, line: &str) -> String {
        succeed(&mut self.command(MERCER, line))
    }

    /// The standard error of a run that must succeed.
    pub fn notes(&self, line: &str) -> String {
        let output = self.command(MERCER, line).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{line}: {notes}");
        notes
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// Checks for status 2, no result, and a message that has `expected` in it.
    #[track_caller]
    pub fn refuses(&self, line: &str, expected: &str) {
        let Output { status, stdout, stderr } = self.command(MERCER, line).output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert_eq!((status.code(), stdout.len()), (Some(2), 0), "{line}: {message}");
        assert!(message.contains(expected), "{line}: {message}");
    }
}

pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Gives notice that a test is skipped. Under `CI=true` that is a failure.
#[track_caller]
pub fn skip(reason: &str) {
    assert!(!std::env::var("CI").is_ok_and(|value| value == "true"), "{reason}");
    eprintln!("skipped: {reason}");
}

/// Every word that is a number.
pub fn numbers(text: &str) -> Vec<f64> {
    text.split([' ', ',', '\n', '%', '=']).filter_map(|word| word.parse().ok()).collect()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert!(!found.is_empty());
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let allowed = tolerance * expected.abs().max(1.0);
        assert!((found - expected).abs() <= allowed, "number {at} is {found}, not {expected}");
    }
}
