//! Adds to the source what keeps naga's constant evaluator from wrong results. Its meaning stays the same.

mod nested_vectors;
mod tokens;
mod zero_vectors;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::tokens::{Token, inside, leading_type};
use crate::Result;

/// An offset in the source, and the text to put there.
type Insertion = (usize, Rc<str>);

/// What the module's names that can be called stand for. They hide built-in types.
type Declarations<'a> = FxHashMap<&'a str, Declaration<'a>>;

enum Declaration<'a> {
    Alias(&'a [Token<'a>]),
    Struct(&'a [Token<'a>]),
    Function,
}

/// `None` if the source needs nothing. Lines keep their numbers.
pub fn mend(source: &str) -> Result<Option<String>> {
    let tokens = tokens::tokens(source);
    let declarations = declarations(&tokens);
    let mut insertions = zero_vectors::spell_out(source, &tokens, &declarations)?;
    insertions.extend(nested_vectors::flatten(&tokens, &declarations));
    insertions.sort_by_key(|&(offset, _)| offset);
    let (mut result, mut copied) = (String::new(), 0);
    for (offset, text) in insertions {
        result.extend([&source[copied..offset], &text]);
        copied = offset;
    }
    Ok((copied > 0).then(|| result + &source[copied..]))
}

fn declarations<'a>(tokens: &'a [Token<'a>]) -> Declarations<'a> {
    let declaration = |(index, words): (usize, &'a [Token<'a>])| {
        let declared = match words[0].text {
            "alias" => Declaration::Alias(leading_type(&tokens[index + 3..])),
            "struct" => Declaration::Struct(inside(tokens, index + 2)),
            "fn" => Declaration::Function,
            _ => return None,
        };
        Some((words[1].text, declared))
    };
    tokens.windows(3).enumerate().filter_map(declaration).collect()
}
