//! Finds the object that an access is meant for, and sees that it stays within it.

use std::sync::atomic::Ordering::Relaxed;

use oxcl_check::{Action, Home};

use super::accesses::Access;
use super::memory::is_mapped;
use super::report::{Fault, Spot};
use super::spans::Span;
use super::worker::Worker;

impl Worker<'_> {
    /// The span that the origin names, if it allows the access. `kind` is 1 for a write.
    #[inline(always)]
    pub fn named_span(&self, access: Access, kind: usize) -> Option<&Span> {
        let span = self.spans.get(!access.origin as usize)?;
        span.has_within(span.limits[kind], access.address, access.bytes).then_some(span)
    }

    /// The span in which an access may be carried out.
    #[inline(always)]
    pub fn admit(&mut self, access: Access, kind: usize) -> Option<usize> {
        let align = self.sites[access.site as usize].align;
        if self.named_span(access, kind).is_some_and(|span| span.has_aligned(access.address, align)) {
            Some(!access.origin as usize)
        } else {
            self.admit_slowly(access, kind)
        }
    }

    #[inline(never)]
    fn admit_slowly(&mut self, access: Access, kind: usize) -> Option<usize> {
        let (Access { site, item, origin, address, .. }, index) = (access, self.locate(access, kind)?);
        let (facts, spot) = (&self.sites[site as usize], self.spot(index, address));
        if !self.spans[index].has_aligned(address, facts.align) {
            self.report(site, item, Fault::Misaligned(spot));
            // The CPU may trap on it.
            if let Action::Atomic { .. } = facts.action {
                return None;
            }
        }
        if let Some(copy) = self.copy_in_the_way(access, kind) {
            self.report(site, item, Fault::DuringCopy(spot, copy));
            return None;
        }
        // A pointer whose object was found from its value may be based on either argument.
        if !origin == index as u64
            && let Some(other) = self.run.objects.aliases.clash(index, &self.spans[index], access, kind == 1)
        {
            self.report(site, item, Fault::Aliased(spot, other));
        }
        Some(index)
    }

    /// The span that holds the access and allows it. Reports the access if there is none.
    fn locate(&mut self, access: Access, kind: usize) -> Option<usize> {
        let (Access { origin, address, bytes, .. }, checked) = (access, self.run.subject.checked);
        let allows = |span: &Span| span.rights[kind] && span.has_within(span.size, address, bytes);
        let named = Some(!origin as usize).filter(|&index| index < checked.objects.len());
        for index in named.map_or(0..checked.objects.len(), |index| index..index + 1) {
            if let Home::Private { offset: Some(offset), .. } = checked.objects[index].home {
                let span = &mut self.spans[index];
                (span.start, span.zero) = (access.frame + offset, access.frame + offset);
                span.mirror_distance = checked.frame.mirror_distance;
            }
        }
        if named.is_some_and(|index| allows(&self.spans[index])) {
            return named;
        }
        let has_system_svm = self.spans.iter().any(|span| span.is_unbounded);
        let may_be_foreign = checked.follows_foreign_pointers || has_system_svm;
        let found = match named {
            Some(index) if !self.spans[index].is_unbounded => named,
            Some(_) => self.span_around(address, allows, true),
            None => [origin, address].into_iter().find_map(|it| self.span_around(it, allows, may_be_foreign)),
        };
        let fault = match found.map(|index| (&self.spans[index], self.spot(index, address))) {
            Some((span, _)) if allows(span) => return found,
            Some((span, spot)) if span.has_within(span.size, address, bytes) => Fault::Forbidden(spot, kind),
            Some((_, spot)) if named == found || !may_be_foreign => Fault::Outside(spot),
            // The client's memory may follow an object at once.
            Some((span, spot)) if origin != address || address != span.start + span.size => Fault::Outside(spot),
            _ if may_be_foreign && is_mapped(address, bytes) => {
                if has_system_svm {
                    self.run.objects.has_foreign_access.store(true, Relaxed);
                } else {
                    self.report(access.site, access.item, Fault::HostPointer(address));
                }
                return Some(checked.objects.len());
            }
            _ => Fault::Nowhere(address),
        };
        self.report(access.site, access.item, fault);
        None
    }

    /// Objects may overlap or touch, so one that `suits` is preferred. `anywhere` takes in those that are no argument.
    pub fn span_around(&mut self, pointer: u64, suits: impl Fn(&Span) -> bool, anywhere: bool) -> Option<usize> {
        let mut around =
            (0..self.spans.len()).filter(|&index| self.spans[index].start != 0 && self.spans[index].is_around(pointer));
        around.clone().find(|&index| suits(&self.spans[index])).or(around.next()).or_else(|| {
            self.spans.push(anywhere.then(|| self.run.objects.find(pointer))??);
            Some(self.spans.len() - 1)
        })
    }

    pub fn spot(&self, span: usize, address: u64) -> Spot {
        Spot { span, offset: address.wrapping_sub(self.spans[span].zero) as i64 }
    }
}
