//! `ndarray` matrices as examples.

use std::borrow::Cow;

use ndarray::{ArrayView2, ArrayView3};

use super::{Examples, Series, Shape};
use crate::{Error, Result};

fn by_rows<T: Copy>(matrix: ArrayView2<'_, T>) -> Cow<'_, [T]> {
    matrix.to_slice().map_or_else(|| matrix.iter().copied().collect(), Cow::Borrowed)
}

/// An example in each row. A view that is contiguous by rows is borrowed, and any other is copied.
impl<'a> TryFrom<ArrayView2<'a, f64>> for Examples<'a> {
    type Error = Error;

    fn try_from(matrix: ArrayView2<'a, f64>) -> Result<Self> {
        Self::dense(by_rows(matrix), matrix.ncols())
    }
}

/// As for `f64`. The results are those of the same numbers in `f64`.
impl<'a> TryFrom<ArrayView2<'a, f32>> for Examples<'a> {
    type Error = Error;

    fn try_from(matrix: ArrayView2<'a, f32>) -> Result<Self> {
        Self::dense_f32(by_rows(matrix), matrix.ncols())
    }
}

/// Series for `dtw`: rows × length × channels, or for `dtw(channels=first)` rows × channels × length.
impl TryFrom<ArrayView3<'_, f64>> for Examples<'static> {
    type Error = Error;

    fn try_from(array: ArrayView3<'_, f64>) -> Result<Self> {
        let shape = Shape::of_array(array.dim().2);
        Series::new(array.outer_iter().map(|series| (by_rows(series), shape))).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array, s};

    use super::*;
    use crate::vectors::Storage;

    #[test]
    fn any_memory_order_is_read_by_rows() {
        let matrix = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
        let single = matrix.mapv(|value: f64| value as f32);
        let second_row = |examples: Result<Examples<'_>>| {
            Vec::from_iter(examples.unwrap().entries(1).unwrap().into_iter().map(|entry| entry.1))
        };
        assert_eq!(second_row(matrix.view().try_into()), [4.0, 5.0, 6.0]);
        assert_eq!(second_row(matrix.t().try_into()), [2.0, 5.0]);
        assert_eq!(second_row(single.t().try_into()), [2.0, 5.0]);
        assert_eq!(second_row(matrix.slice(s![..;-1, ..;2]).try_into()), [1.0, 3.0]);
        assert_eq!(second_row(matrix.row(0).broadcast((2, 3)).unwrap().try_into()), [1., 2., 3.]);
    }

    #[test]
    fn contiguous_rows_are_borrowed() {
        let matrix = Array2::<f32>::ones((4, 3));
        let examples = Examples::try_from(matrix.slice(s![1.., ..])).unwrap();
        let Storage::DenseSingle(values) = examples.vectors().unwrap().storage() else { panic!() };
        assert_eq!(values.as_ptr(), matrix.row(1).as_ptr());
    }

    #[test]
    fn a_bad_value_is_placed_as_the_view_has_it() {
        let matrix = array![[1.0, f64::NAN], [3.0, 4.0]];
        assert!(matches!(Examples::try_from(matrix.t()), Err(Error::Row { row: 1, .. })));
        assert!(Examples::try_from(Array2::<f64>::zeros((3, 0)).view()).is_err());
    }
}
