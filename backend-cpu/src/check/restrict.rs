//! Finds bytes that a launch writes, and reaches both through a `restrict` argument and through another.
//!
//! Only arguments that overlap are watched. Each has a byte of its own for each granule, which says what was done there.

use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use oxcl_frontend::backend::LaunchError;
use oxcl_ir::KernelParam;

use super::accesses::Access;
use super::memory::Zeroed;
use super::races::granules;
use super::spans::{NO_MEMORY, Span};

const ACCESSED: u8 = 1;
const WRITTEN: u8 = 2;

struct Watched {
    argument: usize,
    /// The arguments that it overlaps, if it or they are `restrict`.
    rivals: Vec<usize>,
    uses: Zeroed,
}

impl Watched {
    /// # Safety
    /// The granule must lie in the argument or in one of its rivals.
    unsafe fn used(&self, granule: u64) -> &AtomicU8 {
        // SAFETY: there is a byte for each granule up to the end of the last of them.
        unsafe { &*((self.uses.address() + granule) as *const AtomicU8) }
    }
}

#[derive(Default)]
pub(super) struct Aliases(Vec<Watched>);

impl Aliases {
    /// Takes the limits from the spans that it watches. They must have their stamps.
    pub fn watch(params: &[KernelParam], spans: &mut [Span]) -> Result<Self, LaunchError> {
        let mut watched = Vec::new();
        if !params.iter().any(|param| param.is_restrict) {
            return Ok(Self(watched));
        }
        let written: Vec<_> = (0..params.len()).filter(|&index| spans[index].stamps.writes != 0).collect();
        for &argument in &written {
            let (own, end) = (&spans[argument], |span: &Span| span.start + span.size);
            let is_rival = |&other: &usize| {
                let overlaps = spans[other].start < end(own) && own.start < end(&spans[other]);
                other != argument && overlaps && (params[argument].is_restrict || params[other].is_restrict)
            };
            let rivals: Vec<_> = written.iter().copied().filter(is_rival).collect();
            if let Some(last) = rivals.iter().map(|&rival| end(&spans[rival]).max(end(own))).max() {
                let uses = Zeroed::new((last - own.stamps.base) >> own.stamps.granule, false);
                watched.push(Watched { argument, rivals, uses: uses.ok_or_else(|| LaunchError(NO_MEMORY.into()))? });
                spans[argument].limits = [0; 2];
            }
        }
        Ok(Self(watched))
    }

    /// Records an access that lies in this argument's span, and gives an argument whose earlier use rules it out.
    pub fn clash(&self, argument: usize, span: &Span, access: Access, is_write: bool) -> Option<usize> {
        let find = |argument| self.0.iter().find(|watched| watched.argument == argument);
        let (own, mut clash) = (find(argument)?, None);
        let (done, forbidding) = if is_write { (ACCESSED | WRITTEN, ACCESSED) } else { (ACCESSED, WRITTEN) };
        for granule in granules(span, access) {
            // SAFETY: the granule lies in the span, which the argument's and each rival's bytes cover.
            let used = |watched| unsafe { Watched::used(watched, granule) };
            // Each side marks before it looks, so of two threads at least one sees the other.
            if used(own).load(SeqCst) & done != done {
                used(own).fetch_or(done, SeqCst);
            }
            let forbids = |&rival: &usize| find(rival).is_some_and(|it| used(it).load(SeqCst) & forbidding != 0);
            clash = clash.or(own.rivals.iter().copied().find(forbids));
        }
        clash
    }
}
