//! The words, quoted names and punctuation of one line.

use std::str::FromStr;

use crate::{Symbol, Type};

const PUNCTUATION: &str = "(),:<>[]={}@";

/// What is left of a line.
#[derive(Clone, Copy)]
pub struct Tokens<'a>(pub &'a str);

impl<'a> Tokens<'a> {
    /// The next token; empty at the end of the line or at a comment.
    pub fn take(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let length = match text.chars().next() {
            None | Some(';') => 0,
            Some(first) if PUNCTUATION.contains(first) => 1,
            _ => {
                let mut quoted = false;
                let ends = |next: char| {
                    quoted ^= next == '"';
                    !quoted && (next.is_whitespace() || next == ';' || PUNCTUATION.contains(next))
                };
                text.find(ends).unwrap_or(text.len())
            }
        };
        self.0 = &text[length..];
        &text[..length]
    }

    pub fn peek(mut self) -> &'a str {
        self.take()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.take() == token
    }

    pub fn expect(&mut self, token: &str) -> Result<(), String> {
        let found = self.take();
        if found == token { Ok(()) } else { Err(unexpected(found)) }
    }

    pub fn parse<T: FromStr>(&mut self) -> Result<T, String> {
        parse(self.take())
    }

    pub fn symbol(&mut self) -> Result<Symbol, String> {
        let token = self.take();
        let name = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).ok_or_else(|| unexpected(token))?;
        Ok(name.replace("\"\"", "\"").into())
    }

    /// A name and the type after its dot.
    pub fn typed_name(&mut self) -> Result<(&'a str, Type), String> {
        let token = self.take();
        token.split_once('.').map_or(Ok((token, Type::VOID)), |(name, ty)| Ok((name, ty.parse()?)))
    }

    /// The number in a name such as `v12`.
    pub fn numbered(&mut self, prefix: &str) -> Result<u32, String> {
        // The tables are dense, so the number decides their size.
        const LIMIT: u32 = 1 << 22;
        let token = self.take();
        let number = token.strip_prefix(prefix).and_then(|digits| digits.parse().ok());
        number.filter(|&number| number < LIMIT).ok_or_else(|| unexpected(token))
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, or nothing.
    pub fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")").map(|()| items)
    }

    /// The tokens before `close`, which is left.
    pub fn until(&mut self, close: &str) -> Vec<&'a str> {
        std::iter::from_fn(|| (!["", close].contains(&self.peek())).then(|| self.take())).collect()
    }
}

pub fn parse<T: FromStr>(token: &str) -> Result<T, String> {
    token.parse().map_err(|_| unexpected(token))
}

pub fn unexpected(token: &str) -> String {
    if token.is_empty() { "unexpected end of line".into() } else { format!("unexpected `{token}`") }
}

impl FromStr for Type {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scalar, lanes) = text.split_once('x').unwrap_or((text, "1"));
        Ok(Self::new(parse(scalar)?, parse(lanes)?))
    }
}
