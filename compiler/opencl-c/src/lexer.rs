//! Splits text whose lines are already joined into preprocessing tokens.

use crate::names::Names;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct, Token};

pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    /// The offset of `text` among the sources; 0 for text of the compiler's own.
    base: u32,
}

fn is_word_byte(byte: u8) -> bool {
    static WORD_BYTES: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    WORD_BYTES[byte as usize]
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], base: u32) -> Self {
        Self { text, at: 0, base }
    }

    pub fn loc(&self) -> Loc {
        let offset = if self.base == 0 { 0 } else { self.base + self.at as u32 };
        Loc { site: offset, spelling: offset }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The next token of the line, or `Kind::End` in front of its end.
    pub fn next(&mut self, names: &mut Names<'a>) -> Result<Token> {
        let space_before = self.skip_blanks()?;
        let mut token = Token { space_before, loc: self.loc(), ..Token::default() };
        let rest = self.rest();
        let (kind, length) = match rest {
            [] | [b'\n', ..] => return Ok(token),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [b'"', ..] if let Some(length) = quoted_length(rest) => (Kind::String, length),
            [b'\'', ..] if let Some(length) = quoted_length(rest) => (Kind::Character, length),
            [b'"' | b'\'', ..] => (Kind::Stray, line_length(rest)),
            [b'L', b'\'', ..] if let Some(length) = quoted_length(&rest[1..]) => (Kind::Character, length + 1),
            _ => match word_length(rest) {
                0 => punctuator(rest).map_or((Kind::Stray, 1), |(punct, length)| (Kind::Punct(punct), length)),
                length => (Kind::Identifier, length),
            },
        };
        token.kind = kind;
        if !matches!(kind, Kind::Punct(_)) {
            token.name = names.intern(&rest[..length]);
        }
        self.at += length;
        Ok(token)
    }

    /// The tokens up to the end of the line.
    pub fn line(&mut self, names: &mut Names<'a>) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        loop {
            let token = self.next(names)?;
            if token.is(Kind::End) {
                return Ok(tokens);
            }
            tokens.push(token);
        }
    }

    /// Steps over the end of a line; false at the end of the text.
    pub fn next_line(&mut self) -> bool {
        let more = self.at < self.text.len();
        self.at += usize::from(more);
        more
    }

    /// Consumes the `#` that makes the line, of which nothing has been read, a directive.
    pub fn directive_start(&mut self) -> Result<bool> {
        self.skip_blanks()?;
        let Some((Punct::Hash, length)) = punctuator(self.rest()) else { return Ok(false) };
        self.at += length;
        Ok(true)
    }

    /// Reads `<name>`, in which nothing is a comment, if it comes next.
    pub fn angled_header(&mut self) -> Result<Option<&'a [u8]>> {
        self.skip_blanks()?;
        let [b'<', rest @ ..] = self.rest() else { return Ok(None) };
        let end = rest.iter().position(|&byte| byte == b'>' || byte == b'\n').filter(|&end| rest[end] == b'>');
        self.at += end.map_or(0, |end| end + 2);
        Ok(end.map(|end| &rest[..end]))
    }

    /// Moves to the end of the line without making tokens, and returns what it passed.
    pub fn skip_line(&mut self) -> Result<&'a [u8]> {
        let start = self.at;
        loop {
            let rest = self.rest();
            self.at += rest.iter().position(|&byte| matches!(byte, b'\n' | b'/' | b'"' | b'\'')).unwrap_or(rest.len());
            match self.rest() {
                [] | [b'\n', ..] => return Ok(&self.text[start..self.at]),
                [b'/', ..] => self.at += usize::from(!self.skip_blanks()?),
                rest => self.at += quoted_length(rest).unwrap_or_else(|| line_length(rest)),
            }
        }
    }

    /// Skips white space and comments within the line, and says whether there were any.
    fn skip_blanks(&mut self) -> Result<bool> {
        let start = self.at;
        loop {
            self.at += match self.rest() {
                [b' ' | b'\t' | 0 | 0x0B | 0x0C | 0x1A, ..] => 1,
                [0xC2, 0xA0, ..] => 2,
                [0xEF, 0xBB, 0xBF, ..] => 3,
                rest @ [b'/', b'/', ..] => line_length(rest),
                [b'/', b'*', body @ ..] => match body.windows(2).position(|pair| pair == b"*/") {
                    Some(length) => length + 4,
                    None => bail!(self.loc(), "unterminated comment"),
                },
                _ => return Ok(self.at != start),
            };
        }
    }
}

fn line_length(text: &[u8]) -> usize {
    text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len())
}

fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += text[length..].iter().position(|&byte| !is_word_byte(byte)).unwrap_or(text.len() - length);
        if text.get(length).is_none_or(u8::is_ascii) {
            return length;
        }
        let ahead = &text[length..text.len().min(length + 4)];
        match ahead.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next()) {
            Some(letter) if letter.is_alphanumeric() => length += letter.len_utf8(),
            _ => return length,
        }
    }
}

fn number_length(text: &[u8]) -> usize {
    let continues = |pair: &[u8]| match pair[1] {
        b'+' | b'-' => matches!(pair[0], b'e' | b'E' | b'p' | b'P'),
        byte => byte == b'.' || is_word_byte(byte),
    };
    1 + text.windows(2).take_while(|pair| continues(pair)).count()
}

/// The length of the literal that starts with `text[0]`, if it closes on this line.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *text.get(at)? {
            b'\n' => return None,
            b'\\' => at += 2,
            byte if byte == text[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn punctuator(text: &[u8]) -> Option<(Punct, usize)> {
    use Punct::*;
    Some(match text {
        [b'(', ..] => (LParen, 1),
        [b')', ..] => (RParen, 1),
        [b'[', ..] => (LBracket, 1),
        [b']', ..] => (RBracket, 1),
        [b'{', ..] => (LBrace, 1),
        [b'}', ..] => (RBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b':', b'>', ..] => (RBracket, 2),
        [b':', ..] => (Colon, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        [b'+', b'+', ..] => (Increment, 2),
        [b'+', b'=', ..] => (PlusAssign, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'-', ..] => (Decrement, 2),
        [b'-', b'=', ..] => (MinusAssign, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarAssign, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashAssign, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'%', b':', ..] => (Hash, 2),
        [b'%', b'>', ..] => (RBrace, 2),
        [b'%', b'=', ..] => (PercentAssign, 2),
        [b'%', ..] => (Percent, 1),
        [b'&', b'&', ..] => (AndAnd, 2),
        [b'&', b'=', ..] => (AmpAssign, 2),
        [b'&', ..] => (Amp, 1),
        [b'|', b'|', ..] => (OrOr, 2),
        [b'|', b'=', ..] => (PipeAssign, 2),
        [b'|', ..] => (Pipe, 1),
        [b'^', b'=', ..] => (CaretAssign, 2),
        [b'^', ..] => (Caret, 1),
        [b'<', b'<', b'=', ..] => (ShlAssign, 3),
        [b'<', b'<', ..] => (Shl, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'<', b':', ..] => (LBracket, 2),
        [b'<', b'%', ..] => (LBrace, 2),
        [b'<', ..] => (Less, 1),
        [b'>', b'>', b'=', ..] => (ShrAssign, 3),
        [b'>', b'>', ..] => (Shr, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'>', ..] => (Greater, 1),
        [b'=', b'=', ..] => (Equal, 2),
        [b'=', ..] => (Assign, 1),
        [b'!', b'=', ..] => (NotEqual, 2),
        [b'!', ..] => (Bang, 1),
        _ => return None,
    })
}
