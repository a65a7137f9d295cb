//! Reading one file for several kernels, of which some may not suit it.

use std::path::Path;

use anyhow::{Result, ensure};
use mercer::{Input, Kernel, Task};

use super::{DataFile, ReadOptions, TrainingSet};
use crate::interrupt;
use crate::session::Session;

/// A kernel that reads all the columns that any of these does.
pub fn reading_kernel(kernels: &[Kernel]) -> Option<Kernel> {
    let first = kernels.first()?;
    let of = |input: Input| kernels.iter().find(|kernel| kernel.input() == input);
    let only = |inputs: &[Input]| kernels.iter().all(|kernel| inputs.contains(&kernel.input()));
    // The rows of a matrix are numbers too, and a row of numbers is a series.
    let one = match first.input() {
        _ if kernels.len() == 1 => Some(first),
        Input::Numbers | Input::Series if only(&[Input::Numbers, Input::Series]) => {
            of(Input::Numbers).or(Some(first))
        }
        Input::Strings if only(&[Input::Strings]) => Some(first),
        _ => kernels.iter().find(|kernel| kernel.is_precomputed()),
    };
    let sum = || {
        let terms: Vec<String> = kernels.iter().map(|kernel| format!("({kernel})")).collect();
        terms.join(" + ").parse().ok()
    };
    // Only a sum past the parser's limits fails, and `rbf` reads every column.
    Some(one.cloned().or_else(sum).unwrap_or_default())
}

/// Reads the file at `path`, which is open, for as many of the kernels as can share it. The rest
/// are the set's `left_out`. With no kernels, the data chooses one.
pub fn read(
    path: &Path,
    file: DataFile,
    options: &ReadOptions,
    kernels: &[Kernel],
    task: Option<Task>,
    session: &Session,
) -> Result<TrainingSet> {
    let read = |file, kernels: &[Kernel]| {
        anyhow::Ok(options.training_set(file, reading_kernel(kernels).as_ref(), task, session)?)
    };
    let can_read_again = options.inputs().chain([path]).all(Path::is_file);
    if kernels.len() < 2 || !can_read_again {
        return read(file, kernels);
    }
    let again = |kernels: &[Kernel]| read(DataFile::open(path, options, session)?, kernels);
    let mut found = session.tentatively(|| read(file, kernels)).ok();
    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    if found.is_none() {
        for kernel in kernels {
            interrupt::check()?;
            kept.push(kernel.clone());
            // Alone first: a reading for several need not check each, and a later one would take the blame.
            let alone = session.tentatively(|| again(std::slice::from_ref(kernel)));
            let together = |alone| {
                if kept.len() > 1 { session.tentatively(|| again(&kept)) } else { Ok(alone) }
            };
            match alone.and_then(together) {
                Ok(reading) => found = Some(reading),
                Err(cause) => left_out.extend(kept.pop().map(|last| (last, format!("{cause:#}")))),
            }
        }
    }
    let Some((mut set, messages)) = found else {
        let causes =
            left_out.iter().map(|(kernel, cause)| format!("for the kernel {kernel}, {cause}"));
        let differ = left_out.iter().any(|(_, cause)| *cause != left_out[0].1);
        ensure!(!differ, "{}", causes.collect::<Vec<_>>().join("; "));
        // The fault is the file's, so the notes that lead up to it are wanted too.
        return again(&kernels[..1]);
    };
    messages.into_iter().for_each(|message| session.tell(message));
    set.left_out = left_out;
    if set.kernel.is_precomputed() && !self::kept(&set, kernels).iter().all(Kernel::is_precomputed)
    {
        session.warn("the numbers are read as a matrix, so the other kernels take its rows as features, unscaled; to scale them, leave out the precomputed kernel");
    }
    Ok(set)
}

/// Why the set was not read for this kernel, if it was not.
pub fn refusal<'s>(set: &'s TrainingSet, kernel: &Kernel) -> Option<&'s str> {
    set.left_out.iter().find(|(other, _)| other == kernel).map(|(_, cause)| cause.as_str())
}

/// Those of the kernels that the set was read for.
pub fn kept(set: &TrainingSet, kernels: &[Kernel]) -> Vec<Kernel> {
    kernels.iter().filter(|kernel| refusal(set, kernel).is_none()).cloned().collect()
}
