//! Splits WGSL into words and signs, as far as is needed to read its types before naga does.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    /// The offset just after it.
    pub end: usize,
    /// For an opening bracket, how many tokens later it is closed; otherwise 0.
    pub reach: usize,
}

pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut open, mut rest) = (Vec::<Token<'_>>::new(), Vec::<usize>::new(), skip_blanks(source));
    while let Some(first) = rest.chars().next() {
        let is_in_word = |c: char| c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_blank(c));
        let text;
        (text, rest) =
            rest.split_at(if is_in_word(first) { rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()) } else { 1 });
        let index = tokens.len();
        let takes_types = |name: &str| ["vec", "mat", "array"].iter().any(|it| name.starts_with(it));
        let mut opener = None;
        match text {
            "(" | "[" | "{" => open.push(index),
            "<" if tokens.last().is_some_and(|last| takes_types(last.text)) => open.push(index),
            ">" => opener = open.pop_if(|&mut last| tokens[last].text == "<"),
            ")" | "]" | "}" | ";" => {
                // These were comparisons.
                while open.pop_if(|&mut last| tokens[last].text == "<").is_some() {}
                opener = open.pop_if(|_| text != ";");
            }
            _ => {}
        }
        if let Some(opener) = opener {
            tokens[opener].reach = index - opener;
        }
        tokens.push(Token { text, end: source.len() - rest.len(), reach: 0 });
        rest = skip_blanks(rest);
    }
    tokens
}

/// What is inside the brackets that open at this index.
pub fn inside<'t, 'a>(tokens: &'t [Token<'a>], index: usize) -> &'t [Token<'a>] {
    tokens.get(index).and_then(|open| tokens.get(index + 1..index + open.reach)).unwrap_or_default()
}

/// The first token, with the list in angle brackets that follows it.
pub fn leading_type<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let length = tokens.get(1).filter(|next| next.text == "<" && next.reach > 0).map_or(1, |list| list.reach + 2);
    &tokens[..length.min(tokens.len())]
}

/// The name of a vector or matrix type, without the letter for its elements.
pub fn shape(name: &str) -> &[u8] {
    name.strip_suffix(['f', 'h', 'i', 'u']).unwrap_or(name).as_bytes()
}

/// The items of a list with commas.
pub fn items<'t, 'a>(mut rest: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    std::iter::from_fn(move || {
        let mut length = 0;
        while let Some(token) = rest.get(length).filter(|token| token.text != ",") {
            length += 1 + token.reach;
        }
        let item = rest.get(..length).filter(|item| !item.is_empty())?;
        rest = rest.get(length + 1..).unwrap_or_default();
        Some(item)
    })
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}')
}

/// Comments too, of which those in `/* */` nest.
fn skip_blanks(mut text: &str) -> &str {
    let mut depth = 0;
    loop {
        let length = match text.chars().next() {
            _ if text.starts_with("/*") => {
                depth += 1;
                2
            }
            _ if depth > 0 && text.starts_with("*/") => {
                depth -= 1;
                2
            }
            Some(first) if depth > 0 || is_blank(first) => first.len_utf8(),
            _ if text.starts_with("//") => {
                text.find(|c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')).unwrap_or(text.len())
            }
            _ => return text,
        };
        text = &text[length..];
    }
}
