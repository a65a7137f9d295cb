//! Text to tree, by recursive descent.
//!
//! ```text
//! sum     = product { ("+" | "-") product }
//! product = signed { ("*" | "/") signed }
//! signed  = ("+" | "-") signed | atom { columns } [ ("^" | "**") signed ]
//! atom    = number | "(" sum ")" | ("exp" | "normalize") "(" sum ")"
//!         | kernel [ "(" { parameter "=" (sum | "[" { sum "," } "]") "," } ")" ]
//! columns = "[" { (name | number) "," } "]"
//! ```
//!
//! Numbers and kernels share the grammar, so `2^-7` and `1/3` work wherever a number does.

use std::collections::HashSet;
use std::str::FromStr;

use super::base::whole_number;
use super::{Base, ExpressionError, Input, Kernel, Node, Selector};

/// Everything that walks a tree recurses, so its depth is bounded as it is built.
const MAX_DEPTH: usize = 64;
/// Bounds the parser's own recursion, with room for any tree of `MAX_DEPTH` to be read back.
const MAX_NESTING: usize = 2 * MAX_DEPTH;
const MAX_BASE_KERNELS: usize = 256;
/// How much of a user's text a message repeats.
const MAX_QUOTED_CHARACTERS: usize = 120;

type Parsed<T> = Result<T, ExpressionError>;

enum Value {
    Constant(f64),
    Tree(Node),
}
use Value::{Constant, Tree};

impl FromStr for Kernel {
    type Err = ExpressionError;

    fn from_str(text: &str) -> Parsed<Kernel> {
        let mut parser = Parser { text, offset: 0, nesting: 0, base_kernels: 0, precomputed: None };
        let value = parser.sum()?;
        if parser.skip_spaces() < text.len() {
            return parser.expected("an operator (+, -, *, /, ^) or the end");
        }
        let Tree(root) = value else {
            return parser.fail(0, "expected a kernel, such as rbf, but found only a number");
        };
        let needs_rows = |node: &Node| match node {
            Node::Base(base) => base.input() != Input::Matrix,
            node => matches!(node, Node::Normalize(_) | Node::Columns(..)),
        };
        match parser.precomputed {
            Some(at) if root.any(&needs_rows) => parser.fail(
                at,
                "a precomputed matrix does not go with other kernels, columns or normalize, which \
                 need the rows themselves; combine the matrices beforehand",
            ),
            _ => Ok(Kernel::of(root)),
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    /// In bytes, like every `at` below.
    offset: usize,
    nesting: usize,
    base_kernels: usize,
    precomputed: Option<usize>,
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Parsed<Value> {
        let mut left = self.product()?;
        while let Some((at, operator)) = self.operator(&["+", "-"]) {
            let right = self.product()?;
            let right = if operator == "-" { negate(right) } else { right };
            left = self.check(at, Ok(add(left, right)))?;
        }
        Ok(left)
    }

    fn product(&mut self) -> Parsed<Value> {
        let mut left = self.signed()?;
        while let Some((at, operator)) = self.operator(&["*", "/"]) {
            let right = self.signed()?;
            let value =
                if operator == "/" { divide(left, right) } else { Ok(multiply(left, right)) };
            left = self.check(at, value)?;
        }
        Ok(left)
    }

    fn signed(&mut self) -> Parsed<Value> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return self.fail(self.offset, &too_deep());
        }
        let value = if let Some((at, sign)) = self.operator(&["+", "-"]) {
            let value = self.signed()?;
            self.check(at, Ok(if sign == "-" { negate(value) } else { value }))?
        } else {
            let base = self.selection()?;
            match self.operator(&["^", "**"]) {
                Some((at, _)) => {
                    let exponent = self.signed()?;
                    self.check(at, raise(base, exponent))?
                }
                None => base,
            }
        };
        self.nesting -= 1;
        Ok(value)
    }

    fn atom(&mut self) -> Parsed<Value> {
        let at = self.skip_spaces();
        if self.rest().starts_with('(') {
            return self.parenthesized();
        }
        if self.rest().starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return self.number();
        }
        let name = self.word().to_ascii_lowercase();
        let value = match name.as_str() {
            "" => return self.expected("a kernel or a number"),
            "exp" | "normalize" => match (name.as_str(), self.parenthesized()?) {
                ("exp", Constant(constant)) => Ok(Constant(constant.exp())),
                ("exp", Tree(inner)) => Ok(Tree(Node::Exp(inner.into()))),
                (_, Tree(inner)) => Ok(Tree(Node::Normalize(inner.into()))),
                (_, Constant(_)) => Err("normalize takes a kernel, not a number".into()),
            },
            name => Ok(Tree(self.base(at, name)?)),
        };
        self.check(at, value)
    }

    fn parenthesized(&mut self) -> Parsed<Value> {
        self.require("(", "`(`")?;
        let value = self.sum()?;
        self.require(")", "an operator or `)`")?;
        Ok(value)
    }

    fn number(&mut self) -> Parsed<Value> {
        let at = self.offset;
        self.take_while(|c| c.is_ascii_digit() || c == '.');
        if self.rest().starts_with(['e', 'E']) {
            self.offset += 1;
            self.offset += usize::from(self.rest().starts_with(['+', '-']));
            self.take_while(|c| c.is_ascii_digit());
        }
        let digits = &self.text[at..self.offset];
        let number = digits.parse().map_err(|_| format!("{} is not a number", quote(digits)));
        self.check(at, number.map(Constant))
    }

    fn base(&mut self, at: usize, name: &str) -> Parsed<Node> {
        let name = if name == "polynomial" { "poly" } else { name };
        let Some(mut base) = Base::ALL.into_iter().find(|base| base.name() == name) else {
            let known = Base::ALL.map(|base| base.name()).join(", ");
            let problem = format!(
                "unknown name {}; the kernels are {known}, and the functions are exp and normalize",
                quote(name)
            );
            return self.fail(at, &problem);
        };
        self.base_kernels += 1;
        if self.base_kernels > MAX_BASE_KERNELS {
            return self.fail(at, &format!("the limit is {MAX_BASE_KERNELS} base kernels"));
        }
        if base.input() == Input::Matrix {
            self.precomputed.get_or_insert(at);
        }
        let mut lengths = Vec::new();
        if self.operator(&["("]).is_some() && self.operator(&[")"]).is_none() {
            self.list(")", &mut |parser| parser.parameter(&mut base, &mut lengths))?;
        }
        if lengths.is_empty() {
            return Ok(Node::Base(base));
        }
        let base = if base.omits_gamma() { base.with_length(1.0) } else { base };
        Ok(Node::Lengths(Node::Base(base).into(), lengths))
    }

    /// One item or more, and the bracket that closes them. A comma may follow the last.
    fn list(
        &mut self,
        close: &'static str,
        item: &mut dyn FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        loop {
            item(self)?;
            if self.operator(&[","]).is_none() {
                return self.require(close, &format!("`,` or `{close}`"));
            }
            if self.operator(&[close]).is_some() {
                return Ok(());
            }
        }
    }

    fn lengths(&mut self) -> Parsed<Vec<f64>> {
        self.require("[", "a list of lengths, such as [0.5, 2],")?;
        let mut lengths = Vec::new();
        self.list("]", &mut |parser| {
            let at = parser.skip_spaces();
            match parser.sum()? {
                Constant(length) if length > 0.0 => lengths.push(length),
                _ => return parser.fail(at, "a length must be a number above 0"),
            }
            Ok(())
        })?;
        Ok(lengths)
    }

    fn parameter(&mut self, base: &mut Base, lengths: &mut Vec<f64>) -> Parsed<()> {
        let at = self.skip_spaces();
        let (kernel, known) = (base.name(), base.parameter_names());
        let name = self.word().to_ascii_lowercase();
        if !known.contains(&name.as_str()) {
            self.offset = at;
            return self.expected(&match known {
                [] => format!("`)`, as {kernel} has no parameters,"),
                _ => format!("a parameter of {kernel} ({}=)", known.join("=, ")),
            });
        }
        self.require("=", "`=`")?;
        if name == "lengths" && !lengths.is_empty() {
            return self.fail(at, "lengths is given twice");
        } else if name == "lengths" {
            return self.lengths().map(|listed| *lengths = listed);
        }
        let value_at = self.skip_spaces();
        let word = self.word();
        let outcome = if name == "matrix" {
            base.set_matrix(word)
        } else if name == "channels" {
            base.set_channels(word)
        } else {
            self.offset = value_at;
            if !matches!(word, "" | "exp") {
                return self.expected(&format!("a number for {name} (omit it for the default)"));
            }
            let Constant(value) = self.sum()? else {
                return self.fail(value_at, &format!("{name} must be a number, not a kernel"));
            };
            base.set(&name, value)
        };
        match outcome {
            Ok(false) => Ok(()),
            Ok(true) if kernel == "rbf" => self.fail(at, "give rbf one of gamma and sigma, once"),
            Ok(true) => self.fail(at, &format!("{name} is given twice")),
            Err(problem) => self.fail(value_at, &problem),
        }
    }

    /// An atom, and the lists of columns after it.
    fn selection(&mut self) -> Parsed<Value> {
        let mut value = self.atom()?;
        while let Some((at, _)) = self.operator(&["["]) {
            let Tree(inner) = value else {
                return self.fail(at, "columns follow a kernel, not a number");
            };
            let (mut columns, mut seen) = (Vec::new(), HashSet::new());
            self.list("]", &mut |parser| {
                let at = parser.skip_spaces();
                let column = parser.column()?;
                if !seen.insert(column.clone()) {
                    return parser.fail(at, "this column is listed twice");
                }
                columns.push(column);
                Ok(())
            })?;
            value = self.check(at, Ok(Tree(Node::Columns(inner.into(), columns))))?;
        }
        Ok(value)
    }

    /// A number, a name in quotes, where a doubled quote stands for one, or a bare name.
    fn column(&mut self) -> Parsed<Selector> {
        let Some((at, mark)) = self.operator(&["\"", "'"]) else {
            let at = self.offset;
            let text = self.take_while(|c| !matches!(c, ',' | '[' | ']')).trim();
            return match text.parse() {
                _ if text.is_empty() => self.expected("a column's name or number"),
                Ok(number) => Ok(Selector::Number(number)),
                Err(_) if text.parse::<i128>().is_ok() => {
                    self.fail(at, &format!("columns are numbered from 0 to {}", u32::MAX))
                }
                Err(_) => Ok(Selector::Name(text.into())),
            };
        };
        let mut name = String::new();
        loop {
            name += self.take_while(|c| !mark.starts_with(c));
            if self.rest().is_empty() {
                return self.fail(at, "this quote is not closed");
            }
            self.offset += 1;
            if !self.rest().starts_with(mark) {
                return Ok(Selector::Name(name));
            }
            self.offset += 1;
            name += mark;
        }
    }

    /// Every operation's result passes through here, so that no tree outgrows the limits.
    fn check(&self, at: usize, value: Result<Value, String>) -> Parsed<Value> {
        match value {
            Err(problem) => self.fail(at, &problem),
            Ok(Constant(number) | Tree(Node::Scale(_, number))) if !number.is_finite() => {
                self.fail(at, "this gives a number that is not finite")
            }
            Ok(Tree(node)) if depth(&node) > MAX_DEPTH => self.fail(at, &too_deep()),
            Ok(value) => Ok(value),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    fn skip_spaces(&mut self) -> usize {
        self.take_while(char::is_whitespace);
        self.offset
    }

    fn word(&mut self) -> &'a str {
        if !self.rest().starts_with(char::is_alphabetic) {
            return "";
        }
        self.take_while(|c| c.is_alphanumeric() || c == '_')
    }

    fn operator(&mut self, choices: &[&'static str]) -> Option<(usize, &'static str)> {
        let at = self.skip_spaces();
        let found = choices.iter().find(|&choice| self.rest().starts_with(choice))?;
        self.offset += found.len();
        Some((at, found))
    }

    fn require(&mut self, symbol: &'static str, description: &str) -> Parsed<()> {
        match self.operator(&[symbol]) {
            Some(_) => Ok(()),
            None => self.expected(description),
        }
    }

    fn expected<T>(&mut self, description: &str) -> Parsed<T> {
        let at = self.skip_spaces();
        let token = self.take_while(|c| c.is_alphanumeric() || c == '_' || c == '.');
        let found = match self.rest().chars().next() {
            _ if !token.is_empty() => quote(token),
            Some(symbol) => quote(&symbol.to_string()),
            None => "the end".into(),
        };
        self.fail(at, &format!("expected {description} but found {found}"))
    }

    fn fail<T>(&self, at: usize, problem: &str) -> Parsed<T> {
        let position = self.text[..at].chars().count() + 1;
        let message = format!("bad kernel {} at position {position}: {problem}", quote(self.text));
        Err(ExpressionError { message, position: Some(position) })
    }
}

fn negate(value: Value) -> Value {
    multiply(value, Constant(-1.0))
}

fn add(left: Value, right: Value) -> Value {
    match (left, right) {
        (Constant(left), Constant(right)) => Constant(left + right),
        (Tree(node), Constant(shift)) | (Constant(shift), Tree(node)) => {
            Tree(Node::Shift(node.into(), shift))
        }
        (Tree(left), Tree(right)) => Tree(Node::Sum(left.into(), right.into())),
    }
}

fn multiply(left: Value, right: Value) -> Value {
    match (left, right) {
        (Constant(left), Constant(right)) => Constant(left * right),
        (Tree(node), Constant(factor)) | (Constant(factor), Tree(node)) => {
            Tree(Node::Scale(node.into(), factor))
        }
        (Tree(left), Tree(right)) => Tree(Node::Product(left.into(), right.into())),
    }
}

fn divide(left: Value, right: Value) -> Result<Value, String> {
    match (left, right) {
        (_, Tree(_)) => Err("only a number can be a divisor, not a kernel".into()),
        (_, Constant(0.0)) => Err("division by zero".into()),
        (Constant(left), Constant(right)) => Ok(Constant(left / right)),
        (tree, Constant(divisor)) => Ok(multiply(tree, Constant(divisor.recip()))),
    }
}

fn raise(base: Value, exponent: Value) -> Result<Value, String> {
    match (base, exponent) {
        (_, Tree(_)) => Err("an exponent must be a number; for e to a kernel, write exp(K)".into()),
        (Constant(base), Constant(exponent)) => Ok(Constant(base.powf(exponent))),
        (Tree(node), Constant(exponent)) => {
            Ok(Tree(Node::Power(node.into(), whole_number("a kernel's exponent", exponent, 0)?)))
        }
    }
}

fn depth(node: &Node) -> usize {
    1 + node.children().map(depth).max().unwrap_or(0)
}

fn too_deep() -> String {
    format!("the limit is {MAX_DEPTH} operations deep; split a long sum into groups in parentheses")
}

/// A user's text on one line and of bounded length, with positions unchanged.
fn quote(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let shown: String = characters.by_ref().take(MAX_QUOTED_CHARACTERS).collect();
    format!("`{shown}{}`", if characters.next().is_some() { "..." } else { "" })
}
