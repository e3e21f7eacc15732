//! Nested scopes.

use super::Parser;
use crate::names::{Name, NameMap};
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::tree::Variable;
use crate::types::{Record, Scalar, Type};

/// What an ordinary identifier stands for.
#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    Variable(&'a Variable<'a>),
    /// The functions of this name.
    Function,
    Typedef(Type<'a>),
    Enumerator(Scalar, i128),
}

#[derive(Clone, Copy)]
pub enum Tag<'a> {
    Record(&'a Record<'a>),
    Enum(Type<'a>),
}

struct Binding<T> {
    name: Name,
    value: T,
    hides: Option<u32>,
}

pub struct Scopes<T> {
    /// An index into `bindings`.
    innermost: NameMap<Option<u32>>,
    bindings: Vec<Binding<T>>,
    /// The number of bindings outside each open block.
    starts: Vec<usize>,
}

impl<T> Default for Scopes<T> {
    fn default() -> Self {
        Self { innermost: NameMap::default(), bindings: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Scopes<T> {
    /// 0 at file scope.
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn open(&mut self) {
        self.starts.push(self.bindings.len());
    }

    pub fn close(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for binding in self.bindings.drain(start..).rev() {
            *self.innermost.entry(binding.name) = binding.hides;
        }
    }

    pub fn get(&mut self, name: Name) -> Option<T> {
        self.innermost.entry(name).map(|index| self.bindings[index as usize].value)
    }

    pub fn get_in_current(&mut self, name: Name) -> Option<T> {
        let index = (*self.innermost.entry(name))? as usize;
        (index >= self.starts.last().copied().unwrap_or(0)).then(|| self.bindings[index].value)
    }

    pub fn bind(&mut self, name: Name, value: T) {
        let hides = self.innermost.entry(name).replace(self.bindings.len() as u32);
        self.bindings.push(Binding { name, value, hides });
    }
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn meaning(&mut self, name: Name) -> Option<Meaning<'a>> {
        self.ordinary.get(name).or_else(|| self.standard_meaning(name))
    }

    pub(super) fn declare(&mut self, name: Name, meaning: Meaning<'a>, loc: Loc) -> Result<()> {
        match (self.ordinary.get_in_current(name), meaning) {
            (None, _) => self.ordinary.bind(name, meaning),
            (Some(Meaning::Function), Meaning::Function) => {}
            (Some(Meaning::Variable(old)), Meaning::Variable(new)) if std::ptr::eq(old, new) => {}
            (Some(Meaning::Typedef(old)), Meaning::Typedef(new)) if old.matches(new) => {}
            _ => bail!(loc, "redefinition of '{}'", self.text(name)),
        }
        Ok(())
    }
}
