//! Watches the client's side of a transfer from the call until the command runs, which is as late as it may be.

use std::hash::Hasher;
use std::ops::Range;

use oxcl_os::pages;
use rustc_hash::FxHasher;

use super::Label;
use crate::area::{Access, Area, bytes, bytes_mut};

const POISON: u8 = 0xA5;

pub(crate) struct Watch {
    area: Area,
    is_target: bool,
    /// Pages of a target, in which even a read shows.
    discarded: Range<usize>,
    /// Of all the rest.
    checksum: u64,
}

impl Watch {
    /// # Safety
    /// The area must be valid, and if the access writes it, its content must not be needed.
    pub(super) unsafe fn start(&Access { area, writes: is_target, .. }: &Access) -> Self {
        let inner = pages::within(&area.span());
        // SAFETY: the pages lie in the only row of a target.
        let discards =
            is_target && area.extent[1..] == [1, 1] && !inner.is_empty() && unsafe { pages::discard(&inner) };
        let mut watch = Self { area, is_target, discarded: if discards { inner } else { 0..0 }, checksum: 0 };
        if is_target {
            // SAFETY: as the caller promises.
            watch.pieces().for_each(|piece| unsafe { bytes_mut(piece) }.fill(POISON));
        }
        // SAFETY: as the caller promises.
        watch.checksum = unsafe { watch.checksum() };
        watch
    }

    fn pieces(&self) -> impl Iterator<Item = Range<usize>> {
        self.area.rows().flat_map(|row| match self.discarded.is_empty() {
            true => [row.start..row.start, row],
            false => [row.start..self.discarded.start, self.discarded.end..row.end],
        })
    }

    /// # Safety
    /// The area must be valid.
    unsafe fn checksum(&self) -> u64 {
        let mut hasher = FxHasher::default();
        // SAFETY: as the caller promises.
        self.pieces().for_each(|piece| hasher.write(unsafe { bytes(piece) }));
        hasher.finish()
    }

    /// Says whether the memory is still there for the command.
    pub fn end(&self, label: &Label) -> bool {
        let exists = pages::exist(&self.area.span());
        // SAFETY: the memory is there.
        if !exists || pages::are_touched(&self.discarded) || unsafe { self.checksum() } != self.checksum {
            let (title, deed) = match self.is_target {
                true => ("early use of target", "used"),
                false => ("early change to source", "changed"),
            };
            let size: usize = self.area.extent.iter().product();
            let details = format_args!(
                "{label} does not block, and the host {deed} or freed its {size} bytes before waiting for it"
            );
            label.report(title, None, details);
        }
        exists
    }
}
