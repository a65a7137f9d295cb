//! Weka's ARFF, with dense or sparse rows. Each column has the type that its attribute declares.
//!
//! Every value is first a number, as in Weka: a nominal one is its place among the levels, and a
//! string its place among the strings. What a sparse row leaves out is then 0 for every type.

mod attribute;
mod columns;
mod dates;
mod values;

use crate::limits::{FREE_CELLS, MAX_COLUMNS, most_filled_cells};
use crate::text::{Blocks, is_binary, split_line, telling_lines};
use crate::{Markers, Problem, ReadError, Table, excerpt};
use attribute::Attribute;
use values::{Line, Separator};

/// The content of an ARFF file.
pub struct Arff {
    pub table: Table,
    /// Of each row, if any row has one.
    pub weights: Option<Vec<f64>>,
    /// The levels in use that would mark a missing value if they were not declared, such as `NA`.
    pub literal_levels: Vec<String>,
    /// MEKA's count of the first attributes that are labels, or if it is negative, of the last.
    pub labels: Option<isize>,
}

/// Whether text starts as ARFF does.
pub(crate) fn is_arff(head: &str) -> bool {
    let mut lines = telling_lines(head, &['%']);
    let mut next_is = |keyword| lines.next().and_then(|line| after(keyword, line)).is_some();
    next_is("@relation") && next_is("@attribute")
}

pub(crate) fn read(mut blocks: Blocks, name: &str, markers: &Markers) -> Result<Arff, ReadError> {
    let mut reader = Reader::default();
    let (mut number, mut bytes) = (0, 0);
    while let Some(block) = blocks.next().map_err(|cause| ReadError::at(name, number + 1, cause))? {
        if bytes == 0 && is_binary(&block) {
            return Err(ReadError::of(name, Problem::Binary));
        }
        bytes += block.len();
        let mut rest = &block[..];
        while !rest.is_empty() {
            let line;
            (line, rest) = split_line(rest);
            number += 1;
            let outcome = reader.add(line.trim_ascii(), number, markers);
            outcome.map_err(|problem| ReadError::at(name, number, problem))?;
        }
    }
    if !reader.is_in_data && !reader.attributes.is_empty() {
        return Err(ReadError::of(name, fault("it has no line @data".into())));
    }
    reader.into_arff(name, most_filled_cells(bytes, FREE_CELLS))
}

#[derive(Default)]
struct Reader {
    attributes: Vec<Attribute>,
    labels: Option<isize>,
    is_in_data: bool,
    rows: Vec<Row>,
    /// Those that are written, row by row.
    values: Vec<f64>,
    /// The attribute of each value in a sparse row.
    indices: Vec<u32>,
}

struct Row {
    line: usize,
    /// How many values it has, if it is sparse.
    sparse_len: Option<usize>,
    weight: Option<f64>,
}

impl Reader {
    fn add(&mut self, line: &[u8], number: usize, markers: &Markers) -> Result<(), Problem> {
        // Comments are often in an old encoding, so they are not decoded.
        if line.is_empty() || line[0] == b'%' {
            return Ok(());
        }
        let line = str::from_utf8(line).map_err(|_| Problem::Encoding)?;
        if !self.is_in_data {
            return self.declare(line);
        }
        let (sparse_len, rest) = match line.strip_prefix('{') {
            Some(pairs) => self.add_sparse(pairs, markers).map(|(len, rest)| (Some(len), rest))?,
            None => (None, self.add_dense(line, markers)?),
        };
        self.rows.push(Row { line: number, sparse_len, weight: weight(rest)? });
        Ok(())
    }

    fn declare(&mut self, line: &str) -> Result<(), Problem> {
        if let Some(declaration) = after("@attribute", line) {
            if self.attributes.len() == MAX_COLUMNS {
                return Err(Problem::ManyColumns);
            }
            self.attributes.push(Attribute::parse(declaration)?);
        } else if after("@data", line).is_some_and(values::is_comment) {
            self.is_in_data = true;
        } else if let Some(name) = after("@relation", line) {
            self.labels = label_count(name);
        } else {
            let found = excerpt(line);
            return Err(fault(format!("expected @relation, @attribute or @data, not {found:?}")));
        }
        Ok(())
    }

    /// Gives the rest of the line.
    fn add_dense<'a>(&mut self, text: &'a str, markers: &Markers) -> Result<&'a str, Problem> {
        let expected = self.attributes.len();
        let mut line = Line::split(text, Separator::Comma, expected);
        if !line.as_ref().is_ok_and(|line| line.values.len() == expected) {
            let spaced = Line::split(text, Separator::CommaOrSpace, expected);
            if !text.contains(',') || spaced.as_ref().is_ok_and(|it| it.values.len() == expected) {
                line = spaced;
            }
        }
        let Line { values, rest } = line?;
        if values.len() != expected {
            return Err(fault(format!(
                "this row has {} values, but there are {expected} attributes; write ? for a missing \
                 value, and put quotes round one that has a comma",
                values.len()
            )));
        }
        for (attribute, value) in self.attributes.iter_mut().zip(&values) {
            self.values.push(attribute.number(value, markers)?);
        }
        Ok(rest)
    }

    /// Gives the number of values, and the rest of the line.
    fn add_sparse<'a>(
        &mut self,
        mut text: &'a str,
        markers: &Markers,
    ) -> Result<(usize, &'a str), Problem> {
        let (start, count) = (self.indices.len(), self.attributes.len());
        loop {
            text = text.trim_start_matches([' ', '\t', ',']);
            if let Some(rest) = text.strip_prefix('}') {
                break text = rest;
            }
            let index = values::take(&mut text, Separator::CommaOrSpace, true)?.text;
            let value = values::take(&mut text, Separator::Comma, true)?;
            let place = index.parse::<u32>().ok().filter(|&place| (place as usize) < count);
            let Some(place) = place.filter(|_| !value.is_absent()) else {
                return Err(fault(match text.is_empty() {
                    true => "this sparse row has no } at its end".into(),
                    false => format!(
                        "expected an index below {count} and a value, as in {{0 1.5, 3 a}}, at {:?}",
                        excerpt(&*index)
                    ),
                }));
            };
            self.values.push(self.attributes[place as usize].number(&value, markers)?);
            self.indices.push(place);
        }
        let mut sorted = self.indices[start..].to_vec();
        sorted.sort_unstable();
        match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Problem::DuplicateIndex(pair[0])),
            None => Ok((sorted.len(), text)),
        }
    }
}

/// From a relation's name such as `'Scene: -C 6'`.
fn label_count(name: &str) -> Option<isize> {
    let words = name.split_once(':')?.1.split([' ', '\t', '\'', '"']);
    let mut words = words.filter(|word| !word.is_empty()).skip_while(|&word| word != "-C");
    words.nth(1)?.parse().ok()
}

/// From what follows a row's values, such as `, {2.5}`.
fn weight(rest: &str) -> Result<Option<f64>, Problem> {
    let rest = rest.trim_start_matches([' ', '\t', ',']);
    if values::is_comment(rest) {
        return Ok(None);
    }
    let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
    let weight = braced.filter(|(_, after)| values::is_comment(after));
    match weight.and_then(|(weight, _)| weight.trim().parse::<f64>().ok()) {
        Some(weight) if weight.is_finite() && weight >= 0.0 => Ok(Some(weight)),
        _ => Err(fault(format!(
            "only a weight of 0 or more, such as {{2.5}}, may follow a row's values, not {:?}; put \
             quotes round a value that has braces",
            excerpt(rest)
        ))),
    }
}

/// What follows a first word, which may be in any case.
fn after<'a>(keyword: &str, line: &'a str) -> Option<&'a str> {
    let (word, rest) = line.split_at_checked(keyword.len())?;
    let is_whole = !rest.starts_with(char::is_alphanumeric);
    (is_whole && word.eq_ignore_ascii_case(keyword)).then(|| rest.trim_ascii_start())
}

fn fault(cause: String) -> Problem {
    Problem::Malformed("ARFF", cause)
}
