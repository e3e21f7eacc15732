//! Finds the object that an access is meant for, and sees that it stays within it.

use std::sync::atomic::Ordering::Relaxed;

use oxcl_check::Home;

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
        if self.named_span(access, kind).is_some() {
            Some(!access.origin as usize)
        } else {
            self.admit_slowly(access, kind)
        }
    }

    #[inline(never)]
    fn admit_slowly(&mut self, access: Access, kind: usize) -> Option<usize> {
        let (Access { origin, address, bytes, .. }, checked) = (access, self.run.subject.checked);
        for (span, object) in self.spans.iter_mut().zip(&checked.objects) {
            if let Home::Private { offset: Some(offset), .. } = object.home {
                (span.start, span.zero) = (access.frame + offset, access.frame + offset);
                span.mirror_distance = checked.frame.mirror_distance;
            }
        }
        let allows =
            |span: &Span| span.has_within(if span.is_private { span.size } else { span.limits[kind] }, address, bytes);
        let named = Some(!origin as usize).filter(|&index| index < checked.objects.len());
        let may_be_foreign = checked.follows_foreign_pointers || self.spans.iter().any(|span| span.is_unbounded);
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
                self.run.objects.has_foreign_access.store(true, Relaxed);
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
