//! Finding data races, given that groups run one after another and work-items take turns between barriers.

use super::Undefined;
use super::tree::Atomic;

/// A work-item, in the stretch between two barriers.
#[derive(Clone, Copy, PartialEq)]
pub struct Turn {
    pub group: u32,
    pub barriers_passed: u32,
    pub item: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// An atomic operation whose result is dropped, so that it commutes with its like.
    Combine(Atomic),
}

/// Who has made one kind of access. [`SEVERAL`] stands for more than one group or item.
#[derive(Clone, Copy, Default)]
struct Visitors(Option<Turn>);

const SEVERAL: u32 = u32::MAX;

impl Visitors {
    fn could_meet(self, now: Turn) -> bool {
        self.0.is_some_and(|then| {
            then.group != now.group || (then.barriers_passed == now.barriers_passed && then.item != now.item)
        })
    }

    fn add(&mut self, now: Turn) {
        self.0 = Some(match self.0 {
            Some(then) if then.group != now.group => Turn { group: SEVERAL, ..now },
            _ if self.could_meet(now) => Turn { item: SEVERAL, ..now },
            _ => now,
        });
    }
}

/// The past accesses to one lane of shared memory.
#[derive(Clone, Copy, Default)]
pub struct History {
    readers: Visitors,
    writers: Visitors,
    combiners: Visitors,
    combined_by: Option<Atomic>,
}

impl History {
    pub fn record(&mut self, access: Access, now: Turn) -> Result<(), Undefined> {
        let commutes = self.combined_by.map(Access::Combine) == Some(access);
        if self.writers.could_meet(now)
            || (access != Access::Read && self.readers.could_meet(now))
            || (!commutes && self.combiners.could_meet(now))
        {
            return Err(Undefined::Race);
        }
        match access {
            Access::Read => self.readers.add(now),
            Access::Write => self.writers.add(now),
            Access::Combine(op) => {
                // An item that changes the operation has made two, and no other item commutes with both.
                if !commutes && self.combiners.0 == Some(now) {
                    self.writers.add(now);
                }
                self.combiners.add(now);
                self.combined_by = Some(op);
            }
        }
        Ok(())
    }
}
