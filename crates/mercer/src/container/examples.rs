//! Stored examples as arrays. A table's columns are listed in the header.

use mercer_kernels::examples::{Cells, Ragged, Series, Shape, Strings, Table};
use serde::{Deserialize, Serialize};

use super::{Array, Arrays, unreadable};
use crate::{Column, ColumnKind, Examples, Result};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredColumn {
    /// `None` for a plain list of strings or series.
    name: Option<String>,
    kind: ColumnKind,
    /// For cells of several numbers, how many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    width: Option<usize>,
    /// Whether some series have two axes, so that each has its shape stored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_shapes: bool,
}

impl Array {
    /// Adds the arrays of the examples, if there are any, and returns a table's columns.
    pub fn of_examples(
        name: &str,
        examples: Option<&Examples<'_>>,
        arrays: &mut Vec<(String, Self)>,
    ) -> Vec<StoredColumn> {
        let Some(table) = examples.and_then(Examples::as_table) else {
            let vectors = examples.and_then(|examples| examples.vectors().ok());
            arrays.extend(vectors.into_iter().flat_map(|vectors| Self::of_vectors(name, vectors)));
            return Vec::new();
        };
        let store = |(place, column): (usize, &Column)| {
            let [starts, values] =
                ["starts", "values"].map(|part| format!("{name}.{place}.{part}"));
            let (mut width, mut has_shapes) = (None, false);
            arrays.extend(match column.cells() {
                Cells::Numbers(numbers) => vec![Self::named(&values, numbers)],
                Cells::Vectors(vectors) => {
                    width = Some(vectors.width());
                    Self::of_vectors(&format!("{name}.{place}"), vectors)
                }
                Cells::Strings(all) => vec![
                    Self::of_starts(&starts, all.starts()),
                    Self::named(&values, all.values().as_bytes()),
                ],
                Cells::Series(all) => {
                    let mut parts = vec![
                        Self::of_starts(&starts, all.starts()),
                        Self::named(&values, all.values()),
                    ];
                    has_shapes = !all.is_flat();
                    if has_shapes {
                        let pair = |shape: &Shape| [shape.width, shape.is_by_steps.into()];
                        let pairs = Vec::from_iter(all.shapes().iter().flat_map(pair));
                        parts.push(Self::named(&format!("{name}.{place}.shapes"), &pairs));
                    }
                    parts
                }
            });
            let name = table.names().get(place).cloned();
            StoredColumn { name, kind: column.kind(), width, has_shapes }
        };
        table.columns().iter().enumerate().map(store).collect()
    }
}

impl Arrays<'_> {
    /// Reads what [`Array::of_examples`] wrote.
    pub fn examples(
        &self,
        name: &str,
        columns: Vec<StoredColumn>,
        width: usize,
    ) -> Result<Option<Examples<'static>>> {
        if columns.is_empty() {
            return Ok(self.vectors(name, width)?.map(Into::into));
        }
        let read = |(place, column): (usize, &StoredColumn)| {
            let name = format!("{name}.{place}");
            self.column(&name, column)?.ok_or_else(|| unreadable(format!("{name} is malformed")))
        };
        let cells = columns.iter().enumerate().map(read).collect::<Result<_>>()?;
        let names = columns.into_iter().filter_map(|column| column.name).collect();
        Ok(Some(Table::new(names, cells).map_err(unreadable)?.into()))
    }

    fn column(&self, name: &str, column: &StoredColumn) -> Result<Option<Column>> {
        let [starts, values] = ["starts", "values"].map(|part| format!("{name}.{part}"));
        Ok(match (column.kind, column.width) {
            (ColumnKind::Strings, _) => {
                let text = String::from_utf8(self.read(&values)?).map_err(unreadable)?;
                Strings::of_text(self.starts(&starts)?, text).map(|all| Cells::Strings(all).into())
            }
            (ColumnKind::Series, _) => {
                let Some(all) =
                    Ragged::of_values(self.starts(&starts)?, self.read::<f64>(&values)?)
                else {
                    return Ok(None);
                };
                let mut shapes = vec![Shape::FLAT; all.len()];
                if column.has_shapes {
                    let pairs: Vec<u32> = self.read(&format!("{name}.shapes"))?;
                    let shape = |&[width, flag]: &[u32; 2]| Shape { width, is_by_steps: flag != 0 };
                    shapes = pairs.as_chunks().0.iter().map(shape).collect();
                }
                let is_whole = shapes.len() == all.len();
                let series = Series::new(all.iter().zip(shapes)).ok().filter(|_| is_whole);
                series.map(|all| Cells::Series(all).into())
            }
            (_, Some(width)) => self.vectors(name, width)?.map(|all| Cells::Vectors(all).into()),
            (_, None) => Column::numbers(self.read::<f64>(&values)?).ok(),
        })
    }
}
