//! The commands. Each has a module with its options and its work.

mod arguments;
mod compare;
mod completions;
mod diagnose;
mod embed;
mod example;
mod explain;
mod export;
mod gram;
mod inspect;
mod libsvm;
mod predict;
mod train;

use anyhow::Result;
use clap::Subcommand;

use crate::session::Session;
pub use arguments::Arguments;

#[derive(Subcommand)]
pub enum Command {
    /// Train a model, and test or save it
    Train(train::Train),
    /// Search for the best kernel and parameters by cross-validation, then train that model
    Tune(train::Train),
    /// Judge whether similarities suit a problem, and rank them
    Diagnose(diagnose::Diagnose),
    /// Apply a model, printing one line for each row
    Predict(predict::Predict),
    /// Say why a model gave its scores: each column's share, and the training rows that weigh most
    Explain(explain::Explain),
    /// Show what a model holds
    Inspect(inspect::Inspect),
    /// Test whether two files differ, and in which columns and rows
    Compare(compare::Compare),
    /// Turn a kernel into explicit features, or find its principal components
    Embed(embed::Embed),
    /// Compute a kernel's matrix
    Gram(gram::Gram),
    /// Write a model in another program's format
    Export(export::Export),
    /// Write a small training file and test file to try things on
    Example(example::Example),
    /// Print a script that completes these commands in a shell
    Completions(completions::Completions),
    /// LIBSVM's svm-train, with its flags and files
    SvmTrain(libsvm::SvmTrain),
    /// LIBSVM's svm-predict
    SvmPredict(libsvm::SvmPredict),
    /// LIBSVM's svm-scale
    SvmScale(libsvm::SvmScale),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Train(command) => command.run(session),
            Self::Tune(command) => command.tuning().run(session),
            Self::Diagnose(command) => command.run(session),
            Self::Predict(command) => command.run(session),
            Self::Explain(command) => command.run(session),
            Self::Inspect(command) => command.run(session),
            Self::Compare(command) => command.run(session),
            Self::Embed(command) => command.run(session),
            Self::Gram(command) => command.run(session),
            Self::Export(command) => command.run(session),
            Self::Example(command) => command.run(session),
            Self::Completions(command) => command.run(session),
            Self::SvmTrain(command) => command.run(session),
            Self::SvmPredict(command) => command.run(session),
            Self::SvmScale(command) => command.run(session),
        }
    }
}
