//! Which columns a kernel must see as they are, since scaling would change what it means.

use super::{Base, Kernel, Node, Selector};

impl Base {
    fn needs_raw_values(self) -> bool {
        match self {
            // These weigh the columns against each other, so their units should not matter.
            Base::Linear
            | Base::Polynomial { .. }
            | Base::Rbf { .. }
            | Base::Sigmoid { .. }
            | Base::Laplacian { .. }
            | Base::Matern { .. } => false,
            // Counts, directions and bits have one unit, and a zero that means "none".
            Base::ChiSquared { .. } | Base::Cosine | Base::Tanimoto | Base::MinMax => true,
            // These read no columns of features: what they compare is never scaled.
            Base::Edit { .. }
            | Base::Spectrum { .. }
            | Base::Words
            | Base::SmithWaterman { .. }
            | Base::Dtw { .. }
            | Base::Precomputed
            | Base::PrecomputedDistance { .. } => false,
        }
    }
}

impl Node {
    /// With no `column`, any will do.
    fn needs_raw(&self, column: Option<&Selector>, is_normalized: bool) -> bool {
        match (self, column) {
            // This is the cosine.
            (Node::Base(Base::Linear), _) if is_normalized => true,
            (Node::Base(base), _) => base.needs_raw_values(),
            (Node::Normalize(inner), _) => inner.needs_raw(column, true),
            (Node::Columns(inner, _), None) => inner.needs_raw(None, is_normalized),
            (Node::Columns(inner, listed), Some(column)) => {
                let Some(place) = listed.iter().position(|one| one == column) else { return false };
                // A list within a list counts among the outer one's columns.
                let renumbered = Selector::Number(place as u32);
                let within = if let Selector::Number(_) = column { &renumbered } else { column };
                inner.needs_raw(Some(within), is_normalized)
            }
            _ => self.children().any(|child| child.needs_raw(column, false)),
        }
    }
}

impl Kernel {
    /// Whether it must see some column as it is.
    #[doc(hidden)]
    pub fn needs_raw_values(&self) -> bool {
        self.root.needs_raw(None, false)
    }

    /// The same for one column of plain rows.
    #[doc(hidden)]
    pub fn needs_raw_feature(&self, column: u32) -> bool {
        self.root.needs_raw(Some(&Selector::Number(column)), false)
    }

    /// The same for one column of a table, whose names the kernel has been resolved with.
    #[doc(hidden)]
    pub fn needs_raw_column(&self, name: &str) -> bool {
        self.root.needs_raw(Some(&Selector::Name(name.into())), false)
    }
}
