//! Spells out the zeros of `vec2f()` and its kin before naga reads them.
//!
//! naga's constant evaluator takes such a vector for one lane when it is part of a longer one, so that
//! `vec4(vec2f(), 1, 2).y` gives 1. That happens while it parses, and leaves no trace in the module.

/// `None` if the source has no such constructor. Lines keep their numbers.
pub fn spell_out(source: &str) -> Option<String> {
    let mut result = String::new();
    let mut copied = 0;
    for (open, _) in source.match_indices('(').filter(|&(open, _)| source[open + 1..].trim_start().starts_with(')')) {
        if let Some(lanes) = lanes_of_last_type(&source[..open]) {
            result.extend([&source[copied..=open], "vec", lanes, "(0)"]);
            copied = open + 1;
        }
    }
    (copied > 0).then(|| result + &source[copied..])
}

/// The digit in the name of the vector type that ends this text, if one does.
fn lanes_of_last_type(text: &str) -> Option<&str> {
    let is_in_name = |c: char| c == '_' || c.is_alphanumeric();
    let text = match text.trim_end().strip_suffix('>') {
        Some(text) => text.trim_end().trim_end_matches(is_in_name).trim_end().strip_suffix('<')?.trim_end(),
        None => text.trim_end(),
    };
    let name = &text[text.trim_end_matches(is_in_name).len()..];
    let (lanes, element) = name.strip_prefix("vec")?.split_at_checked(1)?;
    (matches!(lanes, "2" | "3" | "4") && matches!(element, "" | "f" | "h" | "i" | "u")).then_some(lanes)
}
