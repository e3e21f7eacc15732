//! Writes tokens back as source.

use crate::session::{Result, Session, bail};
use crate::token::Token;
use crate::{limits, literal};

/// Source that preprocesses to `tokens`, each on a line of the same number and file name.
pub fn print(session: &Session<'_>, tokens: &[Token]) -> Result<Vec<u8>> {
    /// A gap of more lines is shorter as a `#line`.
    const MOST_BLANK_LINES: u32 = 8;
    let mut text = Vec::with_capacity(tokens.len() * 4 + 64);
    text.extend_from_slice(b"#pragma oxcl preprocessed");
    if session.has_private_pointers {
        text.extend_from_slice(b"\n#pragma oxcl private_pointers");
    }
    let (mut file, mut line, mut line_offsets) = (None, 0u32, 0..0);
    for token in tokens {
        if !line_offsets.contains(&token.loc.site) {
            let at = session.sources.position(token.loc.site);
            let start = token.loc.site.saturating_sub(at.column - 1);
            line_offsets = start..start + at.line_text.len() as u32;
            match at.line.checked_sub(line) {
                Some(gap @ ..=MOST_BLANK_LINES) if file == Some(at.file) => {
                    text.resize(text.len() + gap as usize, b'\n')
                }
                _ => {
                    text.extend_from_slice(format!("\n#line {} ", at.line).as_bytes());
                    if file != Some(at.file) {
                        text.extend(literal::quote(at.file.as_bytes()));
                    }
                    text.push(b'\n');
                }
            }
            (file, line) = (Some(at.file), at.line);
        }
        text.extend_from_slice(token.spelling(&session.names));
        text.push(b' ');
        if text.len() > limits::EXPANDED_BYTES {
            bail!(token.loc, "macro expansion exceeds the limit of {} bytes", limits::EXPANDED_BYTES);
        }
    }
    Ok(text)
}
