//! Spells out the zero vectors in `vec2f()`, `mat2x2f()`, `S()` and their kin before naga reads them.
//!
//! naga's constant evaluator takes such a vector for one lane when it is part of a longer one, so that
//! `vec4(vec2f(), 1, 2).y` gives 1. That happens while it parses, and leaves no trace in the module.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::tokens::{Token, inside, items, leading_type, shape};
use super::{Declaration, Declarations, Insertion};
use crate::{LONGEST_SOURCE, Result};

const LONGEST_SPELLING: usize = 16 << 10;
/// For all of them, those of members and elements too.
const MOST_SPELT: usize = 8 * LONGEST_SOURCE;

/// The arguments that make a type's zero value, if it has a vector short enough to be part of another.
type Spelling = std::result::Result<Option<Rc<str>>, TooLong>;

#[derive(Clone, Copy)]
struct TooLong;

pub fn spell_out(source: &str, tokens: &[Token<'_>], declarations: &Declarations<'_>) -> Result<Vec<Insertion>> {
    let mut speller = Speller { declarations, known: FxHashMap::default(), room: MOST_SPELT };
    let (mut insertions, mut is_constant) = (Vec::new(), false);
    for (index, token) in tokens.iter().enumerate() {
        is_constant = matches!(token.text, "const" | "let") || is_constant && token.text != ";";
        let ty = leading_type(&tokens[index..]);
        let [open @ Token { text: "(", .. }, Token { text: ")", .. }, after, ..] = &tokens[index + ty.len()..] else {
            continue;
        };
        // What goes straight into a variable or a result is in no other constant.
        let is_whole = after.text == ";" && matches!(tokens[..index].last(), Some(Token { text: "=" | "return", .. }));
        if is_whole && !is_constant {
            continue;
        }
        let spelling =
            speller.arguments(ty).and_then(|text| speller.spend(text.as_deref().map_or(0, str::len)).map(|()| text));
        let refusal = |TooLong| {
            let (line, ty) = (source[..open.end].lines().count(), text_of(ty));
            format!(
                "line {line}: the zero value of '{ty}' is too large for a constant, or has a length that is no literal; use a `var`"
            )
        };
        insertions.extend(spelling.map_err(refusal)?.map(|arguments| (open.end, arguments)));
    }
    Ok(insertions)
}

/// On one line, with a space only where the source has something between two tokens.
fn text_of(tokens: &[Token<'_>]) -> String {
    let ends =
        tokens.first().map(|first| first.end - first.text.len()).into_iter().chain(tokens.iter().map(|it| it.end));
    ends.zip(tokens).flat_map(|(last, it)| [if last + it.text.len() < it.end { " " } else { "" }, it.text]).collect()
}

struct Speller<'a> {
    declarations: &'a Declarations<'a>,
    known: FxHashMap<&'a str, Spelling>,
    room: usize,
}

impl<'a> Speller<'a> {
    fn spend(&mut self, bytes: usize) -> std::result::Result<(), TooLong> {
        self.room = self.room.checked_sub(bytes).filter(|_| bytes <= LONGEST_SPELLING).ok_or(TooLong)?;
        Ok(())
    }

    fn arguments(&mut self, ty: &'a [Token<'a>]) -> Spelling {
        let Some(name) = ty.first().map(|name| name.text) else { return Ok(None) };
        let Some(declaration) = self.declarations.get(name) else { return self.built_in(name, inside(ty, 1)) };
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        // This ends a cycle, which naga will report.
        self.known.insert(name, Ok(None));
        let spelling = match declaration {
            Declaration::Function => Ok(None),
            Declaration::Alias(target) => self.arguments(target),
            Declaration::Struct(members) => {
                let types = items(members).filter_map(|member| member.splitn(2, |it| it.text == ":").nth(1));
                self.list(&types.collect::<Vec<_>>(), Some(1))
            }
        };
        self.known.insert(name, spelling.clone());
        spelling
    }

    fn built_in(&mut self, name: &str, parameters: &'a [Token<'a>]) -> Spelling {
        let zeros = |lanes: u8, count: u8| {
            Ok(Some(vec![format!("vec{}(0)", char::from(lanes)); count.into()].join(",").into()))
        };
        match *shape(name) {
            [b'v', b'e', b'c', lanes @ (b'2' | b'3')] => zeros(lanes, 1),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ (b'2' | b'3')] => zeros(rows, columns - b'0'),
            _ if name == "array" => match items(parameters).collect::<Vec<_>>()[..] {
                [element, [length]] => self.list(&[element], length.text.trim_end_matches(['i', 'u']).parse().ok()),
                [element, _] => self.list(&[element], None),
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// The zero values of these types, a number of times over.
    fn list(&mut self, types: &[&'a [Token<'a>]], times: Option<usize>) -> Spelling {
        let parts = types.iter().map(|ty| self.arguments(ty)).collect::<std::result::Result<Vec<_>, _>>()?;
        if parts.iter().all(Option::is_none) {
            return Ok(None);
        }
        let mut once = String::new();
        for (ty, arguments) in types.iter().zip(parts) {
            let value = format!("{}({}),", text_of(ty), arguments.as_deref().unwrap_or_default());
            self.spend(value.len())?;
            once += &value;
        }
        let times = times.ok_or(TooLong)?;
        self.spend(once.len().saturating_mul(times))?;
        Ok(Some(once.repeat(times).into()))
    }
}
