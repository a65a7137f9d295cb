//! `mercer completions`

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Arguments;
use crate::output::Output;
use crate::session::Session;

#[derive(Args)]
pub struct Completions {
    /// The shell to write a script for
    shell: Shell,
}

impl Completions {
    pub fn run(&self, session: &Session) -> Result<()> {
        let output = Output::beside_json(None, &[], session)?;
        // The generator would panic at a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "mercer", &mut script);
        output.commit_with(&script)
    }
}
