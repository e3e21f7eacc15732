//! The commands and user events that kernels make, and what each waits for.

use std::collections::hash_map::Entry;

use oxcl_os::clock;
use rustc_hash::FxHashMap;

use super::child::Child;

/// Of the commands that have not completed, and the events that kernels still hold.
pub(crate) const MOST_COMMANDS: usize = 1 << 20;

/// Never reused.
type Id = u64;
const ROOT: Id = 1;

#[derive(Default)]
struct Event {
    is_user: bool,
    references: i64,
    /// Its own work, and then its children. It is complete at 0.
    unfinished: u32,
    has_failed: bool,
    /// The command that is not complete before this one is.
    parent: Option<Id>,
    blockers: u32,
    dependants: Vec<Id>,
    launch: Option<Box<Child>>,
    /// When it started, ended and completed.
    times: [u64; 3],
    /// Where those are wanted.
    profile: Option<usize>,
}

impl Event {
    fn write_profile(&mut self) {
        let [started, ended, completed] = self.times;
        if let Some(address) = self.profile.take() {
            // SAFETY: the caller of `Events::profile` has vouched for the address.
            unsafe { (address as *mut [u64; 2]).write_unaligned([ended - started, completed - started]) };
        }
    }
}

#[derive(Default)]
pub(super) struct Events {
    events: FxHashMap<Id, Event>,
    last_id: Id,
    running: Id,
    /// The next to run comes last. The newest go first, which keeps a deep tree of launches from piling up.
    ready: Vec<Id>,
    /// How many of them were ready before the running command began.
    older: usize,
    is_cancelled: bool,
}

impl Events {
    /// With the client's launch running.
    pub fn new() -> Self {
        let events = [(ROOT, Event { unfinished: 1, ..Event::default() })].into_iter().collect();
        Self { events, last_id: ROOT, running: ROOT, ..Self::default() }
    }

    fn add(&mut self, event: Event) -> Result<Id, String> {
        if self.events.len() > MOST_COMMANDS {
            return Err(format!("there are {MOST_COMMANDS} commands and events already"));
        }
        self.last_id += 1;
        self.events.insert(self.last_id, Event { unfinished: 1, ..event });
        Ok(self.last_id)
    }

    fn get(&mut self, id: Id) -> &mut Event {
        self.events.get_mut(&id).expect("an event stays until it is complete")
    }

    pub fn has(&self, id: Id) -> bool {
        self.events.get(&id).is_some_and(|event| event.references > 0)
    }

    pub fn create_user_event(&mut self) -> Result<Id, String> {
        self.add(Event { is_user: true, references: 1, ..Event::default() })
    }

    pub fn enqueue(&mut self, launch: Option<Child>, waits: &[Id], wants_event: bool) -> Result<Id, String> {
        if !waits.iter().all(|&wait| self.has(wait)) {
            return Err("an event in the wait list is not valid".into());
        }
        // Where nobody can ask after a command, its parent adopts its children, so a long chain takes no memory.
        let running = &self.events[&self.running];
        let is_watched = running.references > 0 || !running.dependants.is_empty() || running.profile.is_some();
        let parent = running.parent.filter(|_| !is_watched).unwrap_or(self.running);
        let (launch, references) = (launch.map(Box::new), wants_event.into());
        let id = self.add(Event { launch, references, parent: Some(parent), ..Event::default() })?;
        self.get(parent).unfinished += 1;
        for &wait in waits {
            self.is_cancelled |= self.get(wait).has_failed;
            if self.get(wait).unfinished > 0 {
                self.get(wait).dependants.push(id);
                self.get(id).blockers += 1;
            }
        }
        if self.get(id).blockers == 0 {
            self.ready.push(id);
        }
        Ok(id)
    }

    pub fn count_references(&mut self, id: Id, change: i64) {
        if self.has(id) {
            self.get(id).references += change;
            self.drop_if_unused(id);
        }
    }

    fn drop_if_unused(&mut self, id: Id) {
        if let Entry::Occupied(entry) = self.events.entry(id)
            && let Event { references: 0, unfinished: 0, .. } = entry.get()
        {
            entry.remove();
        }
    }

    pub fn set_user_status(&mut self, id: Id, status: i32) {
        if let Some(event @ Event { is_user: true, unfinished: 1, .. }) = self.events.get_mut(&id) {
            event.has_failed = status < 0;
            self.is_cancelled |= event.has_failed && !event.dependants.is_empty();
            self.finish(id);
        }
    }

    /// # Safety
    /// Two `u64` must be writable at the address until the event is complete.
    pub unsafe fn profile(&mut self, id: Id, address: usize) {
        if let Some(event @ Event { is_user: false, .. }) = self.events.get_mut(&id) {
            event.profile = Some(address);
            if event.unfinished == 0 {
                event.write_profile();
            }
        }
    }

    /// Says that an event's own work is done.
    fn finish(&mut self, id: Id) {
        let (now, mut next) = (clock::now(), Some(id));
        self.get(id).times[1] = now;
        while let Some(id) = next {
            let event = self.get(id);
            event.unfinished -= 1;
            if event.unfinished > 0 {
                return;
            }
            (event.times[2], next) = (now, event.parent);
            event.write_profile();
            for dependant in std::mem::take(&mut event.dependants) {
                self.get(dependant).blockers -= 1;
                if self.get(dependant).blockers == 0 {
                    self.ready.push(dependant);
                }
            }
            self.drop_if_unused(id);
        }
    }

    /// Ends the running command and starts another, if the client's launch is not complete.
    pub fn next(&mut self) -> Result<Option<Box<Child>>, String> {
        loop {
            self.finish(self.running);
            if self.is_cancelled {
                return Err("an enqueued kernel waits for a user event that was set to an error".into());
            }
            self.ready[self.older..].reverse();
            let Some(id) = self.ready.pop() else {
                let stuck = || Err("an enqueued kernel waits for a user event that no kernel sets".into());
                return if self.events.contains_key(&ROOT) { stuck() } else { Ok(None) };
            };
            (self.running, self.older) = (id, self.ready.len());
            self.get(id).times[0] = clock::now();
            if let Some(launch) = self.get(id).launch.take() {
                return Ok(Some(launch));
            }
        }
    }
}
