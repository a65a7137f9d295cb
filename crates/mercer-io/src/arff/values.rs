//! Splitting a line into values, which may be in either kind of quotes.

use std::borrow::Cow;

use super::fault;
use crate::{Problem, excerpt};

/// Weka takes both. Other writers leave spaces in a value with no quotes, so commas are tried first.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    Comma,
    CommaOrSpace,
}

pub struct Value<'a> {
    pub text: Cow<'a, str>,
    pub is_quoted: bool,
}

impl Value<'_> {
    pub fn is_absent(&self) -> bool {
        !self.is_quoted && self.text.is_empty()
    }

    pub fn is_missing(&self) -> bool {
        self.is_absent() || (!self.is_quoted && self.text == "?")
    }
}

pub struct Line<'a> {
    pub values: Vec<Value<'a>>,
    /// From a brace or a comment on.
    pub rest: &'a str,
}

impl<'a> Line<'a> {
    /// A dense row, which is likely to have `expected` values.
    pub fn split(text: &'a str, separator: Separator, expected: usize) -> Result<Self, Problem> {
        Self::until(text, separator, false, Vec::with_capacity(expected))
    }

    /// What follows an opening brace.
    pub fn split_braced(text: &'a str, separator: Separator) -> Result<Self, Problem> {
        Self::until(text, separator, true, Vec::new())
    }

    fn until(
        mut rest: &'a str,
        separator: Separator,
        is_braced: bool,
        mut values: Vec<Value<'a>>,
    ) -> Result<Self, Problem> {
        let is_end = |rest: &str| is_comment(rest) || rest.starts_with(['{', '}']);
        while !is_end(rest) {
            let value = take(&mut rest, separator, is_braced)?;
            if let Some(next) = rest.strip_prefix(',') {
                rest = next.trim_ascii_start();
            } else if separator == Separator::Comma && !is_end(rest) {
                return Err(fault(format!(
                    "expected a comma before {:?}; inside quotes, write a quote as \\' or \\\"",
                    excerpt(rest)
                )));
            }
            if separator == Separator::Comma || !value.is_absent() {
                values.push(value);
            }
        }
        Ok(Self { values, rest })
    }
}

/// Whether nothing but a comment is left.
pub fn is_comment(rest: &str) -> bool {
    rest.trim_ascii_start().bytes().next().is_none_or(|first| first == b'%')
}

/// Takes the first value off the text, and the spaces after it.
///
/// With no quotes, a comment or a weight ends it only after a space, so `12%` is not read as 12.
pub fn take<'a>(
    text: &mut &'a str,
    separator: Separator,
    is_braced: bool,
) -> Result<Value<'a>, Problem> {
    let is_quoted = text.starts_with(['\'', '"']);
    let (value, rest) = if is_quoted {
        quoted(text)?
    } else {
        let bytes = text.as_bytes();
        let ends = |&at: &usize| match bytes[at] {
            b',' => true,
            b'}' => is_braced,
            b' ' | b'\t' => {
                separator == Separator::CommaOrSpace
                    || matches!(bytes.get(at + 1), Some(b'%' | b'{'))
            }
            _ => false,
        };
        let (value, rest) = text.split_at((0..bytes.len()).find(ends).unwrap_or(bytes.len()));
        (value.trim_ascii_end().into(), rest)
    };
    *text = rest.trim_ascii_start();
    Ok(Value { text: value, is_quoted })
}

/// What the first quote holds, and what follows its end.
fn quoted(text: &str) -> Result<(Cow<'_, str>, &str), Problem> {
    let (quote, mut rest) = (char::from(text.as_bytes()[0]), &text[1..]);
    let mut value = String::new();
    while let Some(at) = rest.find([quote, '\\']) {
        let (plain, after) = (&rest[..at], &rest[at + 1..]);
        if rest[at..].starts_with(quote) {
            return Ok((
                if value.is_empty() { plain.into() } else { (value + plain).into() },
                after,
            ));
        }
        let Some((letter, len)) = escaped(after) else { break };
        value.push_str(plain);
        value.push(letter);
        rest = &after[len..];
    }
    Err(fault(format!("the quote in {:?} is not closed on its line", excerpt(text))))
}

/// The letter that follows a backslash as Java spells it, and the length of that spelling.
fn escaped(text: &str) -> Option<(char, usize)> {
    let coded = |digits, radix| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
    Some(match text.chars().next()? {
        'n' => ('\n', 1),
        'r' => ('\r', 1),
        't' => ('\t', 1),
        'b' => ('\x08', 1),
        'f' => ('\x0c', 1),
        'u' => text.get(1..5).and_then(|code| coded(code, 16)).map_or(('u', 1), |it| (it, 5)),
        '0'..='7' => {
            let len = text.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
            (coded(&text[..len], 8)?, len)
        }
        letter => (letter, letter.len_utf8()),
    })
}
