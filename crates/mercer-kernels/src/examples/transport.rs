//! Examples on their way to another process of the same release. Files have a lasting format.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Cells, Column, Examples, Form, Series, Shape, Table, needs_precomputed};
use crate::Result;
use crate::vectors::{Storage, Vectors};

#[derive(Serialize, Deserialize)]
enum Sent<'a> {
    Vectors(Storage<'a>, usize),
    Table(Cow<'a, [String]>, Vec<SentColumn<'a>>),
}

#[derive(Serialize, Deserialize)]
enum SentColumn<'a> {
    Numbers(Cow<'a, [f64]>),
    Vectors(Storage<'a>, usize),
    Strings(Vec<Cow<'a, str>>),
    Series(Vec<(Cow<'a, [f64]>, Shape)>),
}

impl<'a> SentColumn<'a> {
    fn of(column: &'a Column) -> Self {
        match column.cells() {
            Cells::Numbers(values) => Self::Numbers(values.into()),
            Cells::Vectors(vectors) => Self::Vectors(vectors.storage().clone(), vectors.width()),
            Cells::Strings(all) => Self::Strings(all.iter().map(Cow::from).collect()),
            Cells::Series(all) => {
                Self::Series(all.cells().map(|(values, shape)| (values.into(), shape)).collect())
            }
        }
    }
}

fn column(sent: SentColumn<'static>) -> Result<Column> {
    match sent {
        SentColumn::Numbers(values) => Column::numbers(values),
        SentColumn::Vectors(storage, width) => {
            Ok(Cells::Vectors(Vectors::new(storage, width)?).into())
        }
        SentColumn::Strings(all) => Column::strings(all),
        SentColumn::Series(all) => Ok(Cells::Series(Series::new(all)?).into()),
    }
}

fn examples(sent: Sent<'static>) -> Result<Examples<'static>> {
    match sent {
        Sent::Vectors(storage, width) => Vectors::new(storage, width).map(Examples::from),
        Sent::Table(names, columns) => {
            let columns = columns.into_iter().map(column).collect::<Result<_>>()?;
            Table::new(names.into_owned(), columns).map(Examples::from)
        }
    }
}

#[doc(hidden)]
impl Serialize for Examples<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let sent = match self.form() {
            Form::Vectors(vectors) => Sent::Vectors(vectors.storage().clone(), vectors.width()),
            Form::Table(table) => {
                let columns = table.columns().iter().map(SentColumn::of).collect();
                Sent::Table(table.names().into(), columns)
            }
            Form::Compared { .. } => return Err(ser::Error::custom(needs_precomputed())),
        };
        sent.serialize(serializer)
    }
}

#[doc(hidden)]
impl<'de> Deserialize<'de> for Examples<'static> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        examples(Sent::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
