//! Finding and opening headers.

use super::{OpenFile, Preprocessor};
use crate::lexer::Lexer;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Kind, Punct, Token};
use crate::{MacroOption, limits};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

/// Where a file's text came from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Main,
    /// An index into the embedded headers.
    Embedded(usize),
    Disk(PathBuf),
}

/// A path's components with `.` and `..` resolved, for comparing the names of embedded headers.
fn normalised(path: &Path) -> Vec<Component<'_>> {
    let mut components = Vec::new();
    for component in path.components() {
        match (component, components.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(components.pop()),
            _ => components.push(component),
        }
    }
    components
}

impl<'a> Preprocessor<'_, 'a> {
    pub(super) fn open(&mut self, name: &'a str, origin: Origin, raw: &[u8], directive: Loc) -> Result<()> {
        if self.session.sources.end() as usize + raw.len() > limits::SOURCE_BYTES {
            bail!(directive, "the source exceeds the limit of {} bytes", limits::SOURCE_BYTES);
        }
        self.session.check_room(4 * (self.session.sources.end() as usize + raw.len()), directive)?;
        let (text, base) = self.session.sources.add(self.session.arena, name, raw);
        self.session.severities.go_on_at(base);
        self.files.push(OpenFile {
            lexer: Lexer::new(text, base),
            origin,
            outer_conditionals: self.conditionals.len(),
        });
        self.at_line_start = true;
        Ok(())
    }

    pub(super) fn include(&mut self, loc: Loc) -> Result<()> {
        let angled = self.lexer().angled_header()?;
        let line = self.rest_of_line()?;
        let (name, quoted) = match angled {
            Some(name) => (String::from_utf8_lossy(name).into_owned(), false),
            None => self.header_name(&line, loc)?,
        };
        let Some(origin) = self.find_header(&name, quoted) else { bail!(loc, "'{name}' file not found") };
        if self.included_once.contains(&origin) {
            return Ok(());
        }
        self.inclusions += 1;
        if self.files.len() > limits::INCLUDE_DEPTH {
            bail!(loc, "#include is nested deeper than the limit of {} files", limits::INCLUDE_DEPTH);
        } else if self.inclusions > limits::INCLUDE_COUNT {
            bail!(loc, "#include is used more often than the limit of {} times", limits::INCLUDE_COUNT);
        }
        let path = match &origin {
            Origin::Disk(path) => path,
            &Origin::Embedded(index) => {
                return self.open(self.headers[index].name, origin, self.headers[index].source, loc);
            }
            Origin::Main => return Ok(()),
        };
        let mut raw = Vec::new();
        let most = limits::SOURCE_BYTES as u64;
        if let Err(error) = std::fs::File::open(path).and_then(|file| file.take(most).read_to_end(&mut raw)) {
            bail!(loc, "cannot read '{}': {error}", path.display());
        }
        self.open(self.session.arena.alloc_str(&path.to_string_lossy()), origin, &raw, loc)
    }

    /// The header that `tokens` name, and whether it is in quotes.
    pub(super) fn header_name(&mut self, tokens: &[Token], loc: Loc) -> Result<(String, bool)> {
        let given = tokens.first().and_then(|first| self.option_value(self.session.names.text(first.name)));
        let tokens = match tokens.first() {
            Some(first) if first.is(Kind::Identifier) => &self.expand_isolated(tokens, loc)?,
            _ => tokens,
        };
        let names = &self.session.names;
        let (name, quoted) = match tokens {
            [string, ..] if let [b'"', name @ .., b'"'] = string.spelling(names) => (name.to_vec(), true),
            [open, inside @ .., close] if open.is(Punct::Less) && close.is(Punct::Greater) => {
                (inside.iter().flat_map(|token| token.spelling(names)).copied().collect(), false)
            }
            // `-DFILE="a.h"` has lost its quotes, and can only mean that file.
            [_, ..] if let Some(name) = given => (name.into(), true),
            _ => bail!(loc, "expected \"FILENAME\" or <FILENAME>"),
        };
        Ok((String::from_utf8_lossy(&name).into_owned(), quoted))
    }

    /// What the last `-D` option for a macro gives it.
    fn option_value(&self, wanted: &str) -> Option<&'a str> {
        self.session.options.macros.iter().rev().find_map(|option| match option {
            MacroOption::Define { name, value } if name == wanted => Some(value.as_str()),
            _ => None,
        })
    }

    /// Looks among the embedded headers, beside the including file, in the `-I` folders and in the working folder.
    pub(super) fn find_header(&self, name: &str, quoted: bool) -> Option<Origin> {
        let (embedded_folder, disk_folder) = match &self.files.last()?.origin {
            Origin::Embedded(index) if quoted => (Path::new(self.headers[*index].name).parent(), None),
            Origin::Disk(path) if quoted => (None, path.parent()),
            _ => (None, None),
        };
        let embedded = embedded_folder.into_iter().chain([Path::new("")]).find_map(|folder| {
            let path = folder.join(name);
            let wanted = normalised(&path);
            self.headers.iter().position(|header| normalised(Path::new(header.name)) == wanted)
        });
        embedded.map(Origin::Embedded).or_else(|| {
            let listed = self.session.options.include_dirs.iter().map(PathBuf::as_path);
            let mut paths =
                disk_folder.into_iter().chain(listed).chain([Path::new("")]).map(|folder| folder.join(name));
            // The real path, so that `#pragma once` knows a file under any name.
            paths.find(|path| path.is_file())?.canonicalize().ok().map(Origin::Disk)
        })
    }
}
