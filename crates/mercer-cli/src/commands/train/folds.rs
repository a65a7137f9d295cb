//! The options that `--cv` and `--tune` share: how rows are held out, and how they are scored.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use mercer::Labels;
use mercer::internal::CrossValidation;
use mercer::select::{Folds, Metric};

use crate::data::{Data, TrainingSet};
use crate::session::Session;
use crate::values::metric_parser;

const USUAL_FOLDS: u32 = 5;

#[derive(Args)]
#[command(next_help_heading = "Cross-validation, alone or in a search")]
pub struct FoldOptions {
    /// Also cross-validate, on this many folds; a search has 5 by default
    #[arg(long, alias = "folds", value_name = "K", value_parser = value_parser!(u32).range(2..))]
    pub cv: Option<u32>,
    /// What to score each fold by, and what --auto chooses by [default: accuracy, r2, or for
    /// several labels micro-f1]
    #[arg(long, value_name = "NAME", alias = "scoring", value_parser = metric_parser())]
    pub metric: Option<Metric>,
    /// Keep each group's rows in one fold; the file names a row's group on each line
    #[arg(long, value_name = "FILE", conflicts_with_all = ["group_column", "fold_file", "fold_column"])]
    groups: Option<PathBuf>,
    /// The same, with the groups in this column
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["fold_file", "fold_column"])]
    group_column: Option<String>,
    /// Use these folds; the file names a row's fold on each line
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fold_column", "cv"])]
    fold_file: Option<PathBuf>,
    /// The same, with the folds in this column
    #[arg(long, value_name = "COLUMN", conflicts_with = "cv")]
    fold_column: Option<String>,
}

impl FoldOptions {
    /// Whether they ask for folds, by number or by name.
    pub fn has_folds(&self) -> bool {
        self.cv.is_some() || self.fold_file.is_some() || self.fold_column.is_some()
    }

    /// Whether any was given that means nothing without folds.
    pub fn needs_folds(&self) -> bool {
        self.metric.is_some() || self.is_grouped()
    }

    pub fn is_grouped(&self) -> bool {
        self.groups.is_some() || self.group_column.is_some()
    }

    /// The column that divides the rows, which is no feature.
    pub fn column(&self) -> Option<&String> {
        self.group_column.as_ref().or(self.fold_column.as_ref())
    }

    /// The file that divides the rows.
    pub fn file(&self) -> Option<&Path> {
        self.groups.as_deref().or(self.fold_file.as_deref())
    }

    pub fn check_count(&self, set: &TrainingSet) -> Result<()> {
        let rows = weighted_rows(set);
        if let Some(folds) = self.cv {
            ensure!(
                folds as usize <= rows,
                "--cv {folds} asks for more folds than the {rows} rows"
            );
        }
        Ok(())
    }

    /// The cross-validation that was asked for, if any, of the set with these labels.
    pub fn plan<'a>(
        &self,
        set: &'a TrainingSet,
        labels: &'a Labels,
        session: &Session,
    ) -> Result<Option<CrossValidation<'a>>> {
        if !self.has_folds() {
            return Ok(None);
        }
        let (folds, seed) = (self.folds(&set.data, session)?, session.resources.seed);
        let planned = CrossValidation::new(&set.data.examples, labels, &folds, self.metric, seed);
        Ok(Some(planned.map_err(|error| set.data.origin.locate(error))?))
    }

    pub fn folds(&self, data: &Data, session: &Session) -> Result<Folds> {
        let count = self.cv.unwrap_or(USUAL_FOLDS) as usize;
        let groups = match (self.file(), &data.ids) {
            (Some(path), _) => {
                let (text, name) = session.text(path)?;
                let groups = numbered(text.lines().map(str::trim).filter(|line| !line.is_empty()));
                let (lines, rows) = (groups.len(), data.examples.len());
                ensure!(
                    lines == rows,
                    "{name}: there are {lines} lines for the {rows} rows of {}",
                    data.origin.name
                );
                groups
            }
            (None, Some(ids)) if self.column().is_some() => {
                numbered(ids.values.iter().map(String::as_str))
            }
            _ => return Ok(Folds::Stratified(count)),
        };
        Ok(if self.is_grouped() {
            Folds::Grouped { count, groups }
        } else {
            Folds::Numbered(groups)
        })
    }
}

/// How many rows have any weight.
pub fn weighted_rows(set: &TrainingSet) -> usize {
    set.weights.iter().filter(|&&weight| weight > 0.0).count()
}

/// Numbers the names as they first appear.
fn numbered<'a>(names: impl Iterator<Item = &'a str>) -> Vec<u64> {
    let mut numbers = HashMap::new();
    let number = |name| {
        let next = numbers.len() as u64;
        *numbers.entry(name).or_insert(next)
    };
    names.map(number).collect()
}
