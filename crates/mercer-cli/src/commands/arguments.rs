//! The command line as a whole.

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser};

use super::{Command, libsvm};
use crate::resources::Resources;

/// Fast, exact learning from kernels.
#[derive(Parser)]
#[command(name = "mercer", bin_name = "mercer")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub resources: Resources,
}

impl Arguments {
    pub fn read(arguments: Vec<OsString>, simd_level: &str) -> Result<Self, clap::Error> {
        let version = format!("{} (SIMD: {simd_level})", env!("CARGO_PKG_VERSION"));
        // A negative number gets the message about its range, not one about an unknown flag.
        let command = Self::command()
            .version(version)
            .mut_subcommands(|command| command.allow_negative_numbers(true));
        Self::from_arg_matches(&command.try_get_matches_from(libsvm::respell(arguments))?)
    }
}
