//! Tree to text that parses back to the same tree, with only the parentheses that this needs.

use std::fmt::{self, Display, Formatter};

use super::{Base, Kernel, Node, Selector};

/// The fewest digits that give the same `f64` back, with an exponent in place of many zeros.
pub(super) struct Number(pub f64);

impl Display for Number {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-4..1e6).contains(&self.0.abs()) {
            write!(f, "{}", self.0)
        } else {
            write!(f, "{:e}", self.0)
        }
    }
}

/// How tightly an operation binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Power,
    Atom,
}

/// A node in a place that asks for at least this binding.
struct Operand<'a>(&'a Node, Binding);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let binding = match self.0 {
            Node::Shift(..) | Node::Sum(..) => Binding::Sum,
            Node::Scale(..) | Node::Product(..) => Binding::Product,
            Node::Power(..) => Binding::Power,
            Node::Base(_) | Node::Lengths(..) => Binding::Atom,
            Node::Exp(_) | Node::Normalize(_) | Node::Columns(..) => Binding::Atom,
        };
        if binding < self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use Binding::{Atom, Power, Product};
        match self {
            Node::Base(base) => base.fmt(f),
            Node::Shift(inner, shift) => {
                let sign = if shift.is_sign_negative() { '-' } else { '+' };
                write!(f, "{inner} {sign} {}", Number(shift.abs()))
            }
            Node::Scale(inner, factor) => {
                write!(f, "{} * {}", Number(*factor), Operand(inner, Power))
            }
            Node::Sum(left, right) => write!(f, "{left} + {}", Operand(right, Product)),
            Node::Product(left, right) => {
                write!(f, "{} * {}", Operand(left, Product), Operand(right, Power))
            }
            Node::Power(inner, exponent) => write!(f, "{}^{exponent}", Operand(inner, Atom)),
            Node::Exp(inner) => write!(f, "exp({inner})"),
            Node::Normalize(inner) => write!(f, "normalize({inner})"),
            Node::Lengths(inner, lengths) => {
                let Node::Base(base) = **inner else { unreachable!("only a base has lengths") };
                let lengths = Vec::from_iter(lengths.iter().map(|&one| Number(one).to_string()));
                let mut given = base.given();
                given.push(format!("lengths=[{}]", lengths.join(", ")));
                write!(f, "{}({})", base.name(), given.join(", "))
            }
            Node::Columns(inner, columns) => {
                let columns: Vec<String> = columns.iter().map(Selector::to_string).collect();
                write!(f, "{}[{}]", Operand(inner, Atom), columns.join(", "))
            }
        }
    }
}

impl Display for Base {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let given = self.given();
        if given.is_empty() {
            f.write_str(self.name())
        } else {
            write!(f, "{}({})", self.name(), given.join(", "))
        }
    }
}

impl Display for Selector {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_plain = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) if is_plain(name) => f.write_str(name),
            Self::Name(name) => write!(f, "\"{}\"", name.replace('"', "\"\"")),
        }
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&self.root.to_string())
    }
}
