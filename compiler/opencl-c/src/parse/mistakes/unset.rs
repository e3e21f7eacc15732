//! Variables that are read before anything can have set them.

use super::Parser;
use crate::token::{Kind, Punct};
use crate::tree::{Storage, Variable};
use crate::warnings::Warning;

#[derive(Clone, Copy, Default)]
pub enum State {
    /// It is initialized, is assigned, has had its address taken, or is not followed.
    #[default]
    MaybeSet,
    /// With the number of loops around its declaration.
    Unmentioned(usize),
    OnlyRead,
}

impl State {
    pub fn is_never_set(self) -> bool {
        !matches!(self, Self::MaybeSet)
    }
}

impl<'a> Parser<'_, 'a> {
    /// For a variable that is declared with no initializer.
    pub(in crate::parse) fn watch(&mut self, variable: &Variable<'a>) {
        let ty = variable.ty.get();
        if let (&Storage::Automatic(index), Some(function)) = (&variable.storage, &mut self.function)
            && (ty.number().is_some() || ty.pointee().is_some())
            && !ty.qualifiers.is_volatile
        {
            let unset = &mut function.suspicions.unset;
            unset.resize(index as usize, State::MaybeSet);
            unset.push(State::Unmentioned(function.continue_targets.len()));
        }
    }

    /// Stands after the variable's name.
    pub(in crate::parse) fn mention(&mut self, variable: &Variable<'a>) {
        let (&Storage::Automatic(index), Some(function)) = (&variable.storage, &self.function) else { return };
        let index = index as usize;
        let watched = function.suspicions.unset.get(index).filter(|it| it.is_never_set());
        let Some(&state) = watched.filter(|_| variable.depth == function.depth) else { return };
        let (loops, has_labels) = (function.continue_targets.len(), !function.labels.is_empty());
        let is_read = self.is_read_here(variable);
        self.state().suspicions.unset[index] = if is_read { State::OnlyRead } else { State::MaybeSet };
        if let (State::Unmentioned(outer_loops), true) = (state, is_read) {
            let (name, loc) = (self.text(variable.name), self.tokens[self.at - 1].loc);
            let message = format_args!("'{name}' is read before it is given a value");
            // An assignment further on may come first, in an earlier turn of a loop.
            if let Some(suspicion) = self.suspect(Warning::Uninitialized, loc, message) {
                suspicion.unless_set = (loops > outer_loops || has_labels).then_some(index);
            }
        }
    }

    /// False whenever the tokens around the name leave a doubt.
    fn is_read_here(&self, variable: &Variable<'a>) -> bool {
        let before = self.tokens[..self.at - 1].iter().rfind(|token| !token.is(Punct::LParen));
        let after = self.tokens[self.at..].iter().find(|token| !token.is(Punct::RParen));
        match (before.copied().unwrap_or_default().kind, after.copied().unwrap_or_default().kind) {
            (Kind::Punct(Punct::Amp), _) | (_, Kind::Punct(Punct::Assign | Punct::Dot)) => false,
            (_, Kind::Punct(Punct::LBracket)) => variable.ty.get().pointee().is_some(),
            _ => true,
        }
    }
}
