//! Interned spellings of identifiers and literals.

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(u32);

pub struct Names<'a> {
    by_spelling: FxHashMap<&'a [u8], Name>,
    spellings: Vec<&'a [u8]>,
}

impl Default for Names<'_> {
    fn default() -> Self {
        let mut spellings = Vec::with_capacity(64);
        spellings.push(&b""[..]);
        Self { by_spelling: FxHashMap::with_capacity_and_hasher(64, Default::default()), spellings }
    }
}

impl<'a> Names<'a> {
    pub fn intern(&mut self, spelling: &'a [u8]) -> Name {
        *self.by_spelling.entry(spelling).or_insert_with(|| {
            self.spellings.push(spelling);
            Name(self.spellings.len() as u32 - 1)
        })
    }

    pub fn bytes(&self, name: Name) -> &'a [u8] {
        self.spellings[name.0 as usize]
    }

    /// Identifiers and numbers are always text; a string literal need not be.
    pub fn text(&self, name: Name) -> &'a str {
        std::str::from_utf8(self.bytes(name)).unwrap_or("\u{FFFD}")
    }
}

/// A dense table with an entry for every name.
pub struct NameMap<T>(Vec<T>);

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Default> NameMap<T> {
    pub fn entry(&mut self, name: Name) -> &mut T {
        let index = name.0 as usize;
        if index >= self.0.len() {
            self.0.resize_with(index + 64, T::default);
        }
        &mut self.0[index]
    }
}
