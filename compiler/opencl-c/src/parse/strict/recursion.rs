//! Finds recursion, which the standard forbids.

use super::Parser;
use crate::Stage;
use crate::session::Result;
use crate::source::Loc;
use crate::tree::Function;
use rustc_hash::FxHashMap;

/// The calls that each function makes, by symbols.
#[derive(Default)]
pub struct Calls<'a> {
    /// The function being defined.
    pub caller: &'a str,
    callees: FxHashMap<&'a str, Vec<(&'a str, Loc)>>,
}

impl<'a> Calls<'a> {
    /// A call that closes a cycle which one of `roots` reaches.
    fn cycle(&self, roots: impl Iterator<Item = &'a str>) -> Option<(&'a str, Loc)> {
        let calls_of = |caller| self.callees.get(caller).map_or(&[][..], Vec::as_slice).iter();
        // Of each function met, whether it is on the path.
        let mut is_open = FxHashMap::default();
        for root in roots {
            let mut path = vec![(root, calls_of(root))];
            is_open.insert(root, true);
            while let Some((caller, calls)) = path.last_mut() {
                let Some(&(callee, loc)) = calls.next() else {
                    is_open.insert(*caller, false);
                    path.pop();
                    continue;
                };
                match is_open.get(callee) {
                    Some(true) => return Some((callee, loc)),
                    Some(false) => {}
                    None => {
                        is_open.insert(callee, true);
                        path.push((callee, calls_of(callee)));
                    }
                }
            }
        }
        None
    }
}

impl<'a> Parser<'_, 'a> {
    /// A block may be enqueued, and may then call the kernel that it is in.
    pub(super) fn note_call(&mut self, callee: &Function<'a>, loc: Loc) {
        if self.function.as_ref().is_some_and(|function| function.depth == 0) {
            self.calls.callees.entry(self.calls.caller).or_default().push((callee.symbol, loc));
        }
    }

    /// A GPU's compiler drops the functions that nothing calls before it minds their recursion.
    pub(in crate::parse) fn restrict_recursion(&self) -> Result<()> {
        let session = &self.check.session;
        let cycle = match session.options.stage {
            _ if !session.is_strict() => None,
            Stage::Compile => self.calls.cycle(self.unit.functions.iter().map(|(_, function)| function.symbol)),
            _ => self.calls.cycle(self.unit.kernels.iter().map(|(_, function)| function.symbol)),
        };
        cycle.map_or(Ok(()), |(callee, loc)| {
            session.forbid(format_args!("there is no recursion, but this call leads back to '{callee}'"), loc)
        })
    }
}
