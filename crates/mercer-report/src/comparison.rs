//! A two-sample test's result: the verdict, then the columns and rows behind it.

use mercer::compare::{ColumnDifference, Comparison, Sample, Verdict};
use mercer::internal::SortByRank;
use serde_json::{Value, json};

use crate::number::percentage;
use crate::text::headed;
use crate::{Report, Significant, abridged};

const SHOWN_COLUMNS: usize = 10;
const SHOWN_ROWS: usize = 5;

/// A comparison, with what a front end knows besides.
pub struct Contrast<'c> {
    pub comparison: &'c Comparison,
    pub level: f64,
    /// What the samples are, such as "files".
    pub noun: &'c str,
    /// What the user calls a row, given its sample and its number.
    pub place: &'c dyn Fn(usize, usize) -> String,
}

impl Contrast<'_> {
    pub fn report(&self) -> Report {
        let found = self.comparison;
        let mut report = Report::default();
        let verdict = found.verdict(self.level);
        self.add_verdict(verdict, &mut report);
        self.add_columns(verdict, &mut report);
        if verdict == Verdict::Differ {
            report.line("");
            (0..2).for_each(|side| self.add_rows(side, &mut report));
        }
        report.line("");
        self.add_details(&mut report);
        report.set("statistic", found.statistic);
        report.set("p_value", found.p_value);
        report.set("level", self.level);
        report.set("samples", Value::from_iter((0..2).map(|side| self.sample_json(side))));
        report
    }

    fn add_verdict(&self, verdict: Verdict, report: &mut Report) {
        let Self { comparison: found, noun, level, .. } = *self;
        let p = Significant(found.p_value, 2);
        let (keyword, sentence) = match verdict {
            Verdict::Differ => ("differ", format!("The {noun} differ (p = {p}).")),
            Verdict::ColumnsDiffer => {
                let ColumnDifference { name, p_value, .. } = &found.columns[0];
                let own = Significant(*p_value, 2);
                let rows = format!("though whole rows show no difference (p = {p})");
                ("columns-differ", format!("The {noun} differ in {name:?} (p = {own}), {rows}."))
            }
            Verdict::NoDifference => {
                ("no-difference", format!("No difference was found between the {noun} (p = {p})."))
            }
            Verdict::Inconclusive => {
                let few = if level * (1 + found.permutations) as f64 >= 1.0 {
                    "rows"
                } else {
                    "permutations"
                };
                (
                    "inconclusive",
                    format!("There are too few {few} to tell whether the {noun} differ (p = {p})."),
                )
            }
        };
        report.line(sentence);
        report.set("verdict", keyword);
    }

    fn add_columns(&self, verdict: Verdict, report: &mut Report) {
        let Comparison { columns, samples, .. } = self.comparison;
        let to_json = |column: &ColumnDifference| {
            let ColumnDifference { name, condition, shares, p_value, .. } = column;
            let effect = column.effect();
            json!({ "name": name, "condition": condition, "shares": shares, "effect": effect, "p_value": p_value })
        };
        report.set("columns", Value::from_iter(columns.iter().map(to_json)));

        let differing = columns.iter().take_while(|column| column.p_value <= self.level).count();
        if differing == 0 || matches!(verdict, Verdict::NoDifference | Verdict::Inconclusive) {
            if verdict == Verdict::Differ && columns.len() > 1 {
                report.line(
                    "No single column stands out: the change is spread thinly, or is in how columns go together.",
                );
            }
            return;
        }
        report.line("");
        let headings = ["column", "p", "condition", &samples[0].name, &samples[1].name];
        let row = |column: &ColumnDifference| {
            let p = Significant(column.p_value, 2).to_string();
            let [first, second] = column.shares.map(percentage);
            vec![column.name.clone(), p, column.condition.clone(), first, second]
        };
        report.table(headed(&headings, columns.iter().take(differing.min(SHOWN_COLUMNS)).map(row)));
        if differing > SHOWN_COLUMNS {
            report.line(format_args!("... ({differing} of the {} columns differ)", columns.len()));
        }
    }

    /// The (row, witness) of those that lie most where their own sample outnumbers the other.
    fn telling_rows(&self, side: usize) -> Vec<(usize, f64)> {
        let Sample { rows, witness, .. } = &self.comparison.samples[side];
        let sign = if side == 0 { 1.0 } else { -1.0 };
        let all = rows.iter().copied().zip(witness.iter().copied());
        let mut telling = Vec::from_iter(all.filter(|row| sign * row.1 > 0.0));
        telling.sort_by_rank(|row| -sign * row.1);
        telling.truncate(SHOWN_ROWS);
        telling
    }

    fn add_rows(&self, side: usize, report: &mut Report) {
        let (samples, rows) = (&self.comparison.samples, self.telling_rows(side));
        let places = abridged(rows.iter().map(|row| (self.place)(side, row.0)), ", ");
        if !rows.is_empty() {
            let (own, other) = (&samples[side].name, &samples[1 - side].name);
            report.line(format_args!("Typical of {own} and not of {other}: {places}"));
        }
    }

    fn add_details(&self, report: &mut Report) {
        let found = self.comparison;
        let size = |Sample { name, size, rows, .. }: &Sample| match rows.len() {
            tested if tested < *size => format!("a random {tested} of the {size} in {name}"),
            _ => format!("{size} in {name}"),
        };
        let [first, second] = found.samples.each_ref().map(size);
        report.row("rows", format_args!("{first}, and {second}"));
        let shown = found.left_out.iter().take(SHOWN_COLUMNS);
        let reasons = Vec::from_iter(shown.map(|(name, reason)| format!("{name}: {reason}")));
        report.rows("left out", &reasons);
        if found.left_out.len() > SHOWN_COLUMNS {
            report.row("", format_args!("... ({} in all)", found.left_out.len()));
        }
        let to_json = |(name, reason): &(String, String)| json!({ "name": name, "reason": reason });
        report.set("left_out", Value::from_iter(found.left_out.iter().map(to_json)));
        report.entry("kernel", found.kernel.to_string());
        report.row("MMD²", Significant(found.statistic, 4));
        report.entry("permutations", found.permutations);
    }

    fn sample_json(&self, side: usize) -> Value {
        let Sample { name, size, rows, .. } = &self.comparison.samples[side];
        let to_json = |(row, witness): (usize, f64)| json!({ "row": row, "place": (self.place)(side, row), "witness": witness });
        let typical = Value::from_iter(self.telling_rows(side).into_iter().map(to_json));
        json!({ "name": name, "rows": size, "tested": rows.len(), "typical_rows": typical })
    }
}
