//! The commands. Each has a file with its options and its work.

mod example;
mod gram;
mod inspect;
mod learner;
mod predict;
mod train;

use anyhow::Result;
use clap::Subcommand;

use crate::session::Session;

#[derive(Subcommand)]
pub enum Command {
    /// Train a model, and test or save it
    Train(train::Train),
    /// Apply a model, printing one line for each row
    Predict(predict::Predict),
    /// Show what a model holds
    Inspect(inspect::Inspect),
    /// Compute a kernel's matrix
    Gram(gram::Gram),
    /// Write a small training file and test file to try things on
    Example(example::Example),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Train(command) => command.run(session),
            Self::Predict(command) => command.run(session),
            Self::Inspect(command) => command.run(session),
            Self::Gram(command) => command.run(session),
            Self::Example(command) => command.run(session),
        }
    }
}
