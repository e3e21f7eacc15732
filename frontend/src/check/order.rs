//! Which commands the client has put in order, and which it knows to have ended.
//!
//! This depends only on the client's calls, never on when commands really run. Commands form chains, each after the
//! one before it, so a vector clock with an entry for each unfinished chain says what precedes a command.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Label;
use crate::graph::Placement;

/// The last command of each chain that comes before.
type Clock = BTreeMap<u64, u64>;

/// A command's place in the order.
pub(crate) struct Ticket {
    pub label: Arc<Label>,
    chain: u64,
    position: u64,
    /// Without its own chain, so that a whole chain can share one.
    clock: Arc<Clock>,
    /// It waits for a user event, so it may also follow whatever the client does before setting that.
    pub is_gated: bool,
}

impl Ticket {
    pub fn follows(&self, earlier: &Ticket) -> bool {
        let last = if earlier.chain == self.chain { Some(&self.position) } else { self.clock.get(&earlier.chain) };
        last >= Some(&earlier.position)
    }

    fn with_ancestors(&self) -> impl Iterator<Item = (u64, u64)> {
        self.clock.iter().map(|(&chain, &position)| (chain, position)).chain([(self.chain, self.position)])
    }
}

#[derive(Default)]
pub(crate) struct QueueOrder {
    barrier: Option<Arc<Ticket>>,
    /// Commands that no marker or barrier follows yet.
    loose: Vec<Arc<Ticket>>,
}

#[derive(Default)]
struct Chain {
    length: u64,
    ended: u64,
}

#[derive(Default)]
pub(super) struct Order {
    /// Those that the client does not know to have ended.
    chains: BTreeMap<u64, Chain>,
    last_chain: u64,
}

impl Order {
    fn is_open(&self, chain: u64, position: u64) -> bool {
        self.chains.get(&chain).is_some_and(|chain| position > chain.ended)
    }

    /// Whether the client has yet to learn that the command has ended.
    pub fn is_pending(&self, ticket: &Ticket) -> bool {
        self.is_open(ticket.chain, ticket.position)
    }

    pub fn is_idle(&self) -> bool {
        self.chains.is_empty()
    }

    pub fn add(
        &mut self,
        label: Arc<Label>,
        queue: &mut QueueOrder,
        placement: Placement,
        mut earlier: Vec<Arc<Ticket>>,
        is_gated: bool,
    ) -> Arc<Ticket> {
        if placement.follows_all {
            earlier.append(&mut queue.loose);
        }
        earlier.extend(queue.barrier.clone());
        earlier.retain(|ticket| self.is_pending(ticket));
        let tail = earlier.iter().rfind(|ticket| self.chains[&ticket.chain].length == ticket.position);
        let chain = tail.map_or(self.last_chain + 1, |tail| tail.chain);
        self.last_chain = self.last_chain.max(chain);
        let clock = match tail {
            Some(tail) if earlier.iter().all(|ticket| tail.follows(ticket)) => tail.clock.clone(),
            _ => self.join(&earlier),
        };
        let length = &mut self.chains.entry(chain).or_default().length;
        *length += 1;
        let is_gated = is_gated || earlier.iter().any(|ticket| ticket.is_gated);
        let ticket = Arc::new(Ticket { label, chain, position: *length, clock, is_gated });
        if placement.is_barrier {
            queue.barrier = Some(ticket.clone());
        } else {
            if queue.loose.len() == queue.loose.capacity() {
                queue.loose.retain(|ticket| self.is_pending(ticket));
            }
            queue.loose.push(ticket.clone());
        }
        ticket
    }

    fn join(&self, earlier: &[Arc<Ticket>]) -> Arc<Clock> {
        let mut clock = Clock::new();
        for (chain, position) in earlier.iter().flat_map(|ticket| ticket.with_ancestors()) {
            if self.is_open(chain, position) {
                let last = clock.entry(chain).or_default();
                *last = position.max(*last);
            }
        }
        clock.into()
    }

    /// The client has learnt that this command has ended, and so have all before it.
    pub fn observe(&mut self, ticket: &Ticket) {
        if !self.is_pending(ticket) {
            return;
        }
        for (id, position) in ticket.with_ancestors() {
            let Some(chain) = self.chains.get_mut(&id) else { continue };
            chain.ended = chain.ended.max(position);
            if chain.ended == chain.length {
                self.chains.remove(&id);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Against the transitive closure, on random queues, wait lists and waits.
    #[test]
    fn a_command_follows_exactly_its_pending_ancestors() {
        for mut random in (0..200).map(fastrand::Rng::with_seed) {
            let (mut order, mut queues) = (Order::default(), <[QueueOrder; 3]>::default());
            let mut commands: Vec<(Arc<Ticket>, usize, bool, BTreeSet<usize>)> = Vec::new();
            let mut ended = BTreeSet::new();
            for index in 0..40 {
                let (queue, follows_all) = (random.usize(..3), random.u8(..6) == 0);
                let is_barrier = queue == 0 || random.u8(..6) == 0;
                let waits = random.choose_multiple(0..index, index % 3);
                let tickets = waits.iter().map(|&wait| commands[wait].0.clone()).collect();
                let placement = Placement { follows_all, is_barrier, late_seed: None };
                let ticket = order.add(Label::new(0, None).into(), &mut queues[queue], placement, tickets, false);
                let in_queue = (0..index).filter(|&it| commands[it].1 == queue && (follows_all || commands[it].2));
                let parents = waits.into_iter().chain(in_queue);
                let ancestors: BTreeSet<_> =
                    parents.flat_map(|it| commands[it].3.iter().copied().chain([it])).collect();
                for (earlier, (other, ..)) in commands.iter().enumerate() {
                    assert_eq!(order.is_pending(other), !ended.contains(&earlier));
                    assert!(ended.contains(&earlier) || ticket.follows(other) == ancestors.contains(&earlier));
                }
                commands.push((ticket, queue, is_barrier, ancestors));
                if let Some(awaited) = Some(random.usize(..(index + 1) * 8)).filter(|&it| it <= index) {
                    order.observe(&commands[awaited].0);
                    ended.extend(commands[awaited].3.iter().copied().chain([awaited]));
                }
            }
        }
    }
}
