//! Changes to text, by the token, the bracket and the statement.

mod dialects;

use std::ops::Range;

use fastrand::Rng;

use crate::corpus::{change_count, pick};
pub use dialects::{OPENCL_C, OPTIONS, WGSL};

/// Repeating a part stops at this size, since a large input may rightly be slow.
const LONGEST_REPETITION: usize = 16 << 10;

/// What is worth trying in one language.
pub struct Dialect {
    /// Each is a list of words that can often stand for one another.
    families: &'static [&'static str],
    /// Each `$` stands for the part that is wrapped, and each `@` for a word of the first family.
    wrappers: &'static [&'static str],
}

pub fn mutate(random: &mut Rng, samples: &[impl AsRef<[u8]>], dialect: &Dialect) -> Vec<u8> {
    let mut text = pick(random, samples).as_ref().to_vec();
    for _ in 0..change_count(random) {
        let Some(own) = Tokens::of(&text) else { break };
        let Some(donor) = Tokens::of(pick(random, samples).as_ref()) else { continue };
        let (place, replacement) = change(random, &own, &donor, dialect);
        text.splice(place, replacement);
    }
    text
}

fn change(random: &mut Rng, own: &Tokens, donor: &Tokens, dialect: &Dialect) -> (Range<usize>, Vec<u8>) {
    let token = pick(random, &own.spans).clone();
    let (term, statement) = (own.term(random), own.statement(random));
    let before = |span: &Range<usize>| span.start..span.start;
    let family = *pick(random, dialect.families);
    let spaced = |word: &[u8]| [b" ", word, b" "].concat();
    match random.u8(..24) {
        0 => (token, Vec::new()),
        1 => (statement, Vec::new()),
        2 => (before(&statement), own.text[own.statement(random)].to_vec()),
        3 => (before(&statement), donor.text[donor.statement(random)].to_vec()),
        4 => (own.text.len()..own.text.len(), donor.text.to_vec()),
        5 => (term, spaced(&donor.text[donor.term(random)])),
        6..=8 => (term, spaced(&own.text[own.term(random)])),
        9 => (before(&token), spaced(word(random, family))),
        10 => (term, spaced(word(random, family))),
        11 => (token.start..token.start + usize::from(random.bool()), vec![random.u8(..)]),
        12 if random.bool() => (token.start..own.text.len(), Vec::new()),
        12 => {
            let part = &own.text[token.start..own.text.len().min(token.end + random.usize(..12))];
            (before(&token), part.repeat((LONGEST_REPETITION >> random.u8(..10)) / part.len()))
        }
        13..=17 => {
            let wrapper = pick(random, dialect.wrappers);
            let place = if wrapper.ends_with([';', '}', '\n']) { statement } else { term };
            let pieces = wrapper.as_bytes().chunks(1).map(|byte| match byte {
                b"$" => &own.text[place.clone()],
                b"@" => word(random, dialect.families[0]),
                _ => byte,
            });
            let wrapped = pieces.collect::<Vec<_>>().concat();
            (place, wrapped)
        }
        _ => own.relative(random, dialect).unwrap_or((token, spaced(word(random, family)))),
    }
}

fn word(random: &mut Rng, family: &'static str) -> &'static [u8] {
    pick(random, &family.split_whitespace().collect::<Vec<_>>()).as_bytes()
}

struct Tokens<'a> {
    text: &'a [u8],
    spans: Vec<Range<usize>>,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Tokens<'a> {
    /// `None` if there is none.
    fn of(text: &'a [u8]) -> Option<Self> {
        let (mut spans, mut start) = (Vec::new(), 0);
        while let Some(&first) = text.get(start) {
            let run = |holds: &dyn Fn(u8) -> bool| text[start..].iter().take_while(|&&byte| holds(byte)).count().max(1);
            let is_comment = text[start..].starts_with(b"//");
            let length = match first {
                _ if is_comment => run(&|byte| byte != b'\n'),
                b'0'..=b'9' => run(&|byte| is_in_word(byte) || byte == b'.'),
                _ if is_in_word(first) => run(&is_in_word),
                _ => run(&|byte| b"+-*/%<>=!&|^#".contains(&byte)),
            };
            if !is_comment && !first.is_ascii_whitespace() {
                spans.push(start..start + length);
            }
            start += length;
        }
        (!spans.is_empty()).then_some(Self { text, spans })
    }

    fn first_byte(&self, index: usize) -> u8 {
        self.text[self.spans[index].start]
    }

    /// The last token of the run from `first` that ends, outside brackets, at one for which `ends` holds.
    fn extend(&self, first: usize, ends: impl Fn(usize) -> bool) -> Range<usize> {
        let mut depth = 0;
        let last = (first..self.spans.len()).find(|&index| {
            depth += i32::from(b"([{".contains(&self.first_byte(index)));
            depth -= i32::from(b")]}".contains(&self.first_byte(index)));
            depth < 0 || depth == 0 && ends(index)
        });
        self.spans[first].start..self.spans[last.unwrap_or(first)].end
    }

    /// The first token from a random one on for which `holds` does, or else the first of all.
    fn search(&self, random: &mut Rng, holds: impl Fn(usize) -> bool) -> usize {
        (random.usize(..self.spans.len())..self.spans.len()).find(|&index| holds(index)).unwrap_or(0)
    }

    /// An operand, with its arguments or subscripts.
    fn term(&self, random: &mut Rng) -> Range<usize> {
        let follows_operator = |index: usize| index > 0 && b"+-*/%<>=!&|^([,?:".contains(&self.first_byte(index - 1));
        let starts_operand = |index| is_in_word(self.first_byte(index)) || self.first_byte(index) == b'(';
        let first = self.search(random, |index| follows_operator(index) && starts_operand(index));
        self.extend(first, |index| index + 1 == self.spans.len() || !b"([".contains(&self.first_byte(index + 1)))
    }

    fn statement(&self, random: &mut Rng) -> Range<usize> {
        let first = self.search(random, |index| {
            index > 0 && b";{}".contains(&self.first_byte(index - 1)) && self.first_byte(index) != b'}'
        });
        self.extend(first, |index| b";}".contains(&self.first_byte(index)))
    }

    /// A token, and another word of its family.
    fn relative(&self, random: &mut Rng, dialect: &Dialect) -> Option<(Range<usize>, Vec<u8>)> {
        (0..16).find_map(|_| {
            let span = pick(random, &self.spans).clone();
            let token = if self.text[span.start].is_ascii_digit() { b"0" } else { &self.text[span.clone()] };
            let holds_token = |family: &&&str| family.split_whitespace().any(|word| word.as_bytes() == token);
            Some((span, word(random, dialect.families.iter().find(holds_token)?).to_vec()))
        })
    }
}
