//! The search of `mercer tune` and `mercer train --tune`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use mercer::select::{Ending, Search};
use mercer::{Error, Kernel, Labels, Learner};
use mercer_report::Tuning;

use super::learner::LearnerOptions;
use crate::data::{TrainingSet, several_kernels};
use crate::interrupt;
use crate::session::Session;
use crate::values::Values;

#[derive(Args, Clone)]
#[command(
    next_help_heading = "The search, in which -c, --epsilon, --nu and --alpha take lists, and --kernel repeats"
)]
#[group(id = "search", multiple = true)]
pub struct SearchOptions {
    /// Values for wherever a kernel omits gamma, such as 0.1,1 or 2^-15..2^3:4 [default: around the
    /// data's own scale]
    #[arg(long, value_name = "VALUES")]
    gamma: Option<Values>,
    /// Drop the worse two thirds of the settings after one fold [default: with no listed values, from
    /// 1000 rows]
    #[arg(long, conflicts_with = "no_prune")]
    prune: bool,
    /// Try every setting on every fold
    #[arg(long)]
    no_prune: bool,
    /// Write the heat map to this page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

impl SearchOptions {
    pub fn is_given(&self) -> bool {
        self.gamma.is_some() || self.prune || self.no_prune || self.html.is_some()
    }

    /// The search with these options, and with the kernels and values that the learner's list.
    pub fn search(&self, learner: Learner, options: &LearnerOptions, set: &TrainingSet) -> Search {
        let mut kernels = several_kernels::kept(set, &options.kernels());
        // A table's columns often act apart, which a sum of absolute differences suits.
        if options.kernels().is_empty()
            && learner.kernel() == Kernel::default()
            && !set.data.is_libsvm()
        {
            kernels.push(learner.kernel());
            kernels.extend("laplacian".parse::<Kernel>());
        }
        let mut search = options.listed(Search::new(learner));
        if !kernels.is_empty() {
            search = search.kernels(kernels);
        }
        if let Some(Values(values)) = &self.gamma {
            search = search.gamma(values.clone());
        }
        if self.prune || self.no_prune {
            search = search.prune(self.prune);
        }
        search
    }
}

/// Runs a search, and gives its warnings.
pub fn run(
    search: &Search,
    set: &TrainingSet,
    labels: &Labels,
    session: &Session,
) -> Result<Tuning> {
    for (kernel, cause) in &set.left_out {
        session.warn(format_args!("the search goes on without the kernel {kernel}: {cause}"));
    }
    let (started, runtime) = (Instant::now(), session.search_runtime());
    let outcome = interrupt::forgiving(|| {
        let outcome = search.run(&set.data.examples, labels, &runtime);
        drop(runtime);
        // Afterwards, Ctrl-C may end the process at any moment.
        if let Err(Error::Interrupted) = outcome {
            session.warn("the search was interrupted before any setting had been through every fold, so there is no model");
        }
        outcome
    });
    let tuning = Tuning {
        outcome: outcome.map_err(|error| set.data.origin.locate(error))?,
        left_out: set.left_out.clone(),
        seconds: started.elapsed().as_secs_f64(),
    };
    let finished = tuning.finished();
    match tuning.outcome.ending {
        Ending::Finished => {}
        Ending::TimeLimit => session.warn(format_args!("the time limit ended the search; keeping the best of {finished} settings")),
        _ => session.warn(format_args!("the search was interrupted; training the best of {finished} settings (Ctrl-C again stops that)")),
    }
    session.warn_of_each(&tuning.warnings());
    Ok(tuning)
}
