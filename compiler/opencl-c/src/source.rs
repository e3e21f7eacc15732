//! The text of a translation unit's files, and positions in it.

use bumpalo::Bump;

/// Where a token came from, as offsets into the sequence of all files read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loc {
    /// The token itself, or the use of the macro that produced it.
    pub site: u32,
    /// Where it is written; 0 for a token of the compiler's own.
    pub spelling: u32,
}

/// A position as people read it, after `#line`.
pub struct Position<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
    pub line_text: &'a [u8],
}

struct Renumbering<'a> {
    from_line_index: usize,
    line: u32,
    name: &'a str,
}

struct File<'a> {
    text: &'a [u8],
    base: u32,
    line_starts: Vec<u32>,
    renumberings: Vec<Renumbering<'a>>,
}

impl<'a> File<'a> {
    fn line(&self, index: usize) -> Position<'a> {
        let end = self.line_starts.get(index + 1).map_or(self.text.len(), |&end| end as usize);
        let numbering = &self.renumberings[self.renumberings.partition_point(|r| r.from_line_index <= index) - 1];
        Position {
            file: numbering.name,
            line: numbering.line.wrapping_add((index - numbering.from_line_index) as u32),
            column: 1,
            line_text: &self.text[self.line_starts[index] as usize..end],
        }
    }

    fn line_index(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset.saturating_sub(self.base)) - 1
    }
}

#[derive(Default)]
pub struct Sources<'a> {
    files: Vec<File<'a>>,
}

impl<'a> Sources<'a> {
    /// The offset that the next file will start at.
    pub fn end(&self) -> u32 {
        self.files.last().map_or(1, |file| file.base + file.text.len() as u32 + 1)
    }

    /// Adds a file, and returns its text ready for the lexer with the offset of its first byte.
    pub fn add(&mut self, arena: &'a Bump, name: &'a str, raw: &[u8]) -> (&'a [u8], u32) {
        let (text, line_starts) = join_lines(arena, raw);
        let base = self.end();
        let renumberings = vec![Renumbering { from_line_index: 0, line: 1, name }];
        self.files.push(File { text, base, line_starts, renumberings });
        (text, base)
    }

    /// Gives the line after the one that holds `offset` a new number and file name.
    pub fn renumber(&mut self, offset: u32, line: u32, name: &'a str) {
        let index = self.file_index(offset);
        let file = &mut self.files[index];
        file.renumberings.push(Renumbering { from_line_index: file.line_index(offset) + 1, line, name });
    }

    pub fn position(&self, offset: u32) -> Position<'a> {
        let Some(file) = self.files.get(self.file_index(offset)) else {
            return Position { file: "<source>", line: 1, column: 1, line_text: b"" };
        };
        let index = file.line_index(offset);
        Position { column: offset.saturating_sub(file.base + file.line_starts[index]) + 1, ..file.line(index) }
    }

    /// The start of every line that has been read.
    pub fn lines(&self) -> impl Iterator<Item = Position<'a>> {
        self.files.iter().flat_map(|file| (0..file.line_starts.len()).map(|index| file.line(index)))
    }

    fn file_index(&self, offset: u32) -> usize {
        self.files.partition_point(|file| file.base <= offset).saturating_sub(1)
    }
}

/// C's first two phases: replaces trigraphs, makes every line end `\n` and removes those that follow a backslash.
/// Also returns where each line of the original starts in the result.
fn join_lines<'a>(arena: &'a Bump, raw: &[u8]) -> (&'a [u8], Vec<u32>) {
    let mut rest = raw.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(raw);
    let mut text = bumpalo::collections::Vec::with_capacity_in(rest.len(), arena);
    let mut line_starts = vec![0];
    let mut line_start = 0;
    while let Some(stop) = rest.iter().position(|&byte| matches!(byte, b'\n' | b'\r' | b'?')) {
        text.extend_from_slice_copy(&rest[..stop]);
        rest = &rest[stop..];
        if rest[0] == b'?' {
            let replaced = trigraph(rest);
            text.push(replaced.unwrap_or(b'?'));
            rest = &rest[if replaced.is_some() { 3 } else { 1 }..];
            continue;
        }
        rest = &rest[if rest.starts_with(b"\r\n") { 2 } else { 1 }..];
        match text[line_start..].trim_ascii_end() {
            [kept @ .., b'\\'] => text.truncate(line_start + kept.len()),
            _ => text.push(b'\n'),
        }
        line_start = text.len();
        line_starts.push(line_start as u32);
    }
    text.extend_from_slice_copy(rest);
    (text.into_bump_slice(), line_starts)
}

fn trigraph(text: &[u8]) -> Option<u8> {
    let [b'?', b'?', third, ..] = text else { return None };
    b"=(/)'<!>-".iter().position(|byte| byte == third).map(|index| b"#[\\]^{|}~"[index])
}
