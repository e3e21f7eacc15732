//! Follows each vector that is made of shorter ones with `.xyz` or `.xyzw`, which makes naga list its lanes.
//!
//! In a constant `select` or product of matrices, naga takes each argument of a vector's constructor for one lane.

use rustc_hash::FxHashMap;

use super::tokens::{Token, inside, items, leading_type, shape};
use super::{Declaration, Declarations, Insertion};

pub fn flatten(tokens: &[Token<'_>], declarations: &Declarations<'_>) -> Vec<Insertion> {
    if !tokens.iter().any(|token| token.text == "select" || matches!(shape(token.text), [b'm', b'a', b't', _, b'x', _]))
    {
        return Vec::new();
    }
    let mut known = FxHashMap::default();
    let swizzle = |index: usize| {
        let open = index + leading_type(&tokens[index..]).len();
        let close = open + tokens.get(open).filter(|token| token.text == "(")?.reach;
        let lanes = lanes_of(tokens[index].text, declarations, &mut known)?;
        // A blank keeps the swizzle apart from a word that follows.
        let text = || format!(".{} ", &"xyzw"[..lanes]).into();
        (2..lanes).contains(&items(inside(tokens, open)).count()).then(|| (tokens[close].end, text()))
    };
    (0..tokens.len()).filter_map(swizzle).collect()
}

/// `None` unless the name is that of a vector type.
fn lanes_of<'a>(
    name: &'a str,
    declarations: &Declarations<'a>,
    known: &mut FxHashMap<&'a str, Option<usize>>,
) -> Option<usize> {
    match (declarations.get(name), shape(name)) {
        (None, &[b'v', b'e', b'c', lanes @ b'2'..=b'4']) => Some((lanes - b'0').into()),
        (Some(Declaration::Alias([target, ..])), _) => {
            if !known.contains_key(name) {
                // This ends a cycle, which naga will report.
                known.insert(name, None);
                let lanes = lanes_of(target.text, declarations, known);
                known.insert(name, lanes);
            }
            known[name]
        }
        _ => None,
    }
}
