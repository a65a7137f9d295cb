//! A large table as new rows for a model.

use rustc_hash::FxHashMap;

use super::LargeFile;
use crate::data::Data;
use crate::data::error::{DataError, Result};
use crate::data::file::DataFile;
use crate::data::remark::Warning;
use crate::data::request::Request;
use crate::data::target::Target;
use crate::{Preparation, Runtime};

/// New rows that have been checked, and are read again a piece at a time.
pub struct LargeRows<'a> {
    file: LargeFile,
    request: Request<'a>,
    /// The first rows, but with the labels of them all.
    pub outline: Data,
    /// As [`Data::unseen`] gives them.
    pub unseen: Vec<(String, usize)>,
}

impl<'a> LargeRows<'a> {
    /// As [`Request::read_file`], with about `piece_bytes` of the file in memory at a time.
    pub fn read(
        file: DataFile,
        request: Request<'a>,
        preparation: Option<&Preparation>,
        piece_bytes: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        request.without_idle_flag(&file);
        let file = LargeFile::survey(file, &request, piece_bytes)?;
        let mut outline = file.first(&request)?;
        let (mut labels, mut counts) = (Joined::default(), FxHashMap::<&str, usize>::default());
        file.each(&request, &mut |piece| -> Result<()> {
            let unseen = preparation.map(|own| own.unseen(&piece.examples, runtime)).transpose();
            for (column, count) in
                unseen.map_err(|error| piece.origin.locate(error))?.unwrap_or_default()
            {
                *counts.entry(column).or_default() += count;
            }
            piece.target.into_iter().for_each(|target| labels.add(target));
            Ok(())
        })?;
        outline.target = labels.target.filter(|all| all.values.iter().any(|label| !label.is_nan()));
        let columns = preparation.into_iter().flat_map(Preparation::categories);
        let unseen =
            columns.filter_map(|(column, _)| Some((column.to_owned(), *counts.get(column)?)));
        let unseen = Vec::from_iter(unseen);
        for (column, count) in unseen.iter().cloned() {
            let warning = Warning::Unseen { column, count, rows: file.table.rows() };
            request.host.remark(outline.origin.file().warning(warning));
        }
        Ok(Self { file, request, outline, unseen })
    }

    /// How many there are in all.
    pub fn rows(&self) -> usize {
        self.file.table.rows()
    }

    /// Gives `visit` each piece in turn.
    pub fn each<E: From<DataError>>(
        &self,
        visit: &mut dyn FnMut(Data) -> Result<(), E>,
    ) -> Result<(), E> {
        self.file.each(&self.request, visit)
    }
}

/// The labels of the pieces so far. Each piece lists only its own names.
#[derive(Default)]
struct Joined {
    target: Option<Target>,
    places: FxHashMap<String, usize>,
}

impl Joined {
    fn add(&mut self, more: Target) {
        let all = self.target.get_or_insert_with(|| Target::of_numbers(Vec::new()));
        let mut places = Vec::new();
        for name in more.names {
            places.push(*self.places.entry(name.to_string()).or_insert_with(|| {
                all.names.push(name);
                all.names.len() - 1
            }));
        }
        let value = |&label: &f64| match places.get(label as usize) {
            Some(&place) if !label.is_nan() => place as f64,
            _ => label,
        };
        all.values.extend(more.values.iter().map(value));
        all.further.resize_with(more.further.len(), Vec::new);
        all.further.iter_mut().zip(more.further).for_each(|(all, more)| all.extend(more));
    }
}
