//! The safetensors layout: the length of a JSON index, the index, and the arrays end to end.
//!
//! The library's own reader and writer refuse an index over 100 MB, which that of a table with a
//! million columns can be. So the library describes and checks the index, and it is framed here.

use std::collections::HashMap;

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::{Array, unreadable};
use crate::Result;

const HEADER_KEY: &str = "mercer";
/// The arrays start at a multiple of the widest number's size.
const ALIGNMENT: usize = 8;

pub fn write(header: String, mut arrays: Vec<(String, Array)>, out: &mut Vec<u8>) {
    // The widest numbers come first, so that every array is aligned.
    arrays.sort_by(|(a, first), (b, second)| second.dtype.cmp(&first.dtype).then(a.cmp(b)));
    let (mut entries, mut end) = (Vec::new(), 0);
    for (name, array) in &arrays {
        let data_offsets = (end, end + array.bytes.len());
        end = data_offsets.1;
        let info = TensorInfo { dtype: array.dtype, shape: vec![array.len], data_offsets };
        entries.push((name.clone(), info));
    }
    let index = Metadata::new(Some(HashMap::from([(HEADER_KEY.into(), header)])), entries);
    let index = index.expect("each array matches its shape");
    let mut index = serde_json::to_vec(&index).expect("an index has only text keys");
    index.resize(index.len().next_multiple_of(ALIGNMENT), b' ');
    out.extend((index.len() as u64).to_le_bytes());
    out.extend(index);
    arrays.iter().for_each(|(_, array)| out.extend(&array.bytes));
}

pub struct Payload<'b> {
    index: Metadata,
    data: &'b [u8],
}

impl<'b> Payload<'b> {
    pub fn read(bytes: &'b [u8]) -> Result<Self> {
        let misfit = || unreadable("its index does not match its length");
        let (length, rest) = bytes.split_first_chunk().ok_or_else(misfit)?;
        let length = usize::try_from(u64::from_le_bytes(*length)).map_err(unreadable)?;
        let (index, data) = rest.split_at_checked(length).ok_or_else(misfit)?;
        let index: Metadata = serde_json::from_slice(index).map_err(unreadable)?;
        if index.data_len() == data.len() { Ok(Self { index, data }) } else { Err(misfit()) }
    }

    pub fn header(&self) -> Result<&str> {
        let header = self.index.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        header.map(String::as_str).ok_or_else(|| unreadable("it has no header"))
    }

    pub fn array(&self, name: &str) -> Option<(Dtype, &'b [u8])> {
        let TensorInfo { dtype, data_offsets: (start, end), .. } = *self.index.info(name)?;
        Some((dtype, &self.data[start..end]))
    }
}
