//! The commands that have not ended, and what each waits for. Nothing here blocks, recurses or calls the client.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use opencl_sys::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::Result;
use crate::event::{Callback, Event};
use crate::notice::Notice;
use crate::queue::Queue;

/// Never reused, so an id that is not in the graph is of a command that has ended.
pub type NodeId = u64;

pub type Work = Box<dyn FnOnce() -> Result + Send>;

#[derive(Default)]
pub struct Graph {
    nodes: FxHashMap<NodeId, Box<Node>>,
    /// Commands that wait for nothing and that no thread has started.
    ready: BTreeSet<NodeId>,
    /// For each queue with commands in the graph, by handle.
    orders: BTreeMap<usize, QueueOrder>,
    last_id: NodeId,
    /// This command and the later ones run only for a client that waits for them.
    held_from: Option<NodeId>,
}

pub struct Node {
    event: Arc<Event>,
    work: Option<Work>,
    blockers: usize,
    fate: Fate,
    /// A thread sleeps until this ends.
    pub awaited: bool,
    dependencies: SmallVec<[NodeId; 2]>,
    dependants: SmallVec<[(NodeId, Edge); 2]>,
    pub callbacks: Vec<(cl_int, Callback)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    WaitList,
    QueueOrder,
}

/// What the commands before it mean for a command. Of several, the last kind counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Runs,
    /// The client has ended a user event with an error. That passes along wait lists only, and the queue goes on.
    Cancelled,
    /// A command has failed with this error. Whatever comes after it may need what it never wrote.
    Fails(cl_int),
}

impl Fate {
    fn after(earlier: &Event, edge: Edge) -> Self {
        match earlier.status() {
            CL_COMPLETE.. => Self::Runs,
            code if earlier.queue().is_some() && code != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
                Self::Fails(code)
            }
            _ if edge == Edge::WaitList => Self::Cancelled,
            _ => Self::Runs,
        }
    }
}

/// How a command is ordered among those of its queue, besides following the last barrier.
#[derive(Clone, Copy)]
pub struct Placement {
    pub follows_all: bool,
    pub is_barrier: bool,
    /// For a command that is to run as late as it may, the seed of [`shuffle`].
    pub late_seed: Option<u64>,
}

/// Reorders commands that are about to be taken from the last to the first. Seed 0 keeps that order, which is the
/// opposite of what a client that forgot an event has assumed.
pub fn shuffle<T>(commands: &mut [T], seed: u64) {
    if seed != 0 {
        fastrand::Rng::with_seed(seed).shuffle(commands);
    }
}

#[derive(Default)]
struct QueueOrder {
    barrier: NodeId,
    /// Commands that no marker or barrier follows yet.
    loose: BTreeSet<NodeId>,
    /// Commands that arrived while another ran outside the graph.
    gated: Vec<NodeId>,
}

pub struct Started {
    pub id: NodeId,
    pub notice: Notice,
    pub work: Work,
    pub fate: Fate,
}

impl Graph {
    /// The node of an event that has not ended. A user event gets its node here, so one that nothing waits for
    /// has no owner in the graph.
    pub fn node(&mut self, event: &Event) -> Option<(NodeId, &mut Node)> {
        if event.has_ended() {
            return None;
        }
        let mut id = event.node.load(Ordering::Relaxed);
        if id == 0 {
            self.last_id += 1;
            id = self.last_id;
            event.node.store(id, Ordering::Relaxed);
        }
        let node = self.nodes.entry(id).or_insert_with(|| {
            Box::new(Node {
                event: event.share(),
                work: None,
                blockers: 1,
                fate: Fate::Runs,
                awaited: false,
                dependencies: SmallVec::new(),
                dependants: SmallVec::new(),
                callbacks: Vec::new(),
            })
        });
        Some((id, node))
    }

    pub fn add(&mut self, queue: &Queue, event: &Event, work: Work, waits: &[&Event], placement: Placement) -> NodeId {
        let in_queue = queue.failure().map_or(Fate::Runs, Fate::Fails);
        let (id, node) = self.node(event).expect("a new command has not ended");
        node.work = Some(work);
        node.fate = waits.iter().map(|wait| Fate::after(wait, Edge::WaitList)).fold(in_queue, Fate::max);
        for wait in waits {
            if let Some((earlier, _)) = self.node(wait) {
                self.connect(earlier, id, Edge::WaitList);
            }
        }
        let order = self.orders.entry(queue.handle()).or_default();
        let barrier = order.barrier;
        let loose = if placement.follows_all { std::mem::take(&mut order.loose) } else { BTreeSet::default() };
        if placement.is_barrier {
            order.barrier = id;
        } else {
            order.loose.insert(id);
        }
        let is_gated = queue.activity.add_deferred();
        if is_gated {
            order.gated.push(id);
        }
        for earlier in loose.into_iter().chain([barrier]) {
            self.connect(earlier, id, Edge::QueueOrder);
        }
        if let Some((seed, node)) = placement.late_seed.zip(self.nodes.get_mut(&id)) {
            shuffle(&mut node.dependencies, seed.wrapping_mul(2 * id + 1));
        }
        // A node starts with one blocker, which stands for the gate.
        if !is_gated {
            self.unblock(id, Fate::Runs);
        }
        id
    }

    fn connect(&mut self, earlier: NodeId, later: NodeId, edge: Edge) {
        if let Some(earlier_node) = self.nodes.get_mut(&earlier) {
            earlier_node.dependants.push((later, edge));
            let later_node = self.nodes.get_mut(&later).expect("a new command is in the graph");
            later_node.dependencies.push(earlier);
            later_node.blockers += 1;
        }
    }

    fn unblock(&mut self, id: NodeId, fate: Fate) {
        let node = self.nodes.get_mut(&id).expect("a blocked command is in the graph");
        node.fate = node.fate.max(fate);
        node.blockers -= 1;
        if node.blockers == 0 {
            node.event.advance(CL_SUBMITTED);
            self.ready.insert(id);
        }
    }

    /// Lets go the commands that waited for one that ran outside the graph.
    pub fn open_gate(&mut self, queue: &Queue) {
        let gated = self.orders.get_mut(&queue.handle()).map(|order| std::mem::take(&mut order.gated));
        gated.into_iter().flatten().for_each(|id| self.unblock(id, Fate::Runs));
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn oldest_ready(&self) -> Option<NodeId> {
        self.ready.first().copied().filter(|&id| self.held_from.is_none_or(|held| id < held))
    }

    /// Says whether this is the first command to be held.
    pub fn hold_from(&mut self, id: NodeId) -> bool {
        *self.held_from.get_or_insert(id) == id
    }

    pub fn is_holding(&self) -> bool {
        self.held_from.is_some()
    }

    /// Says whether any was held.
    pub fn release_held(&mut self) -> bool {
        self.held_from.take().is_some()
    }

    pub fn is_ready(&self, id: NodeId) -> bool {
        self.ready.contains(&id)
    }

    /// A ready command that `path[0]` waits for, or that one itself. The search is depth-first and `path` keeps
    /// its place, so working through a chain takes linear time.
    pub fn ready_ancestor(&mut self, path: &mut SmallVec<[NodeId; 8]>) -> Option<NodeId> {
        while let Some(&id) = path.last() {
            if self.is_ready(id) {
                return Some(id);
            }
            match self.nodes.get_mut(&id) {
                Some(node) => path.push(node.dependencies.pop()?),
                None => drop(path.pop()),
            }
        }
        None
    }

    pub fn start(&mut self, id: NodeId) -> Started {
        self.ready.remove(&id);
        let node = self.nodes.get_mut(&id).expect("a ready command is in the graph");
        let work = node.work.take().expect("a ready command has work");
        let mut callbacks = Vec::new();
        if node.fate == Fate::Runs {
            node.event.advance(CL_RUNNING);
            callbacks.extend(node.callbacks.extract_if(.., |(wanted, _)| *wanted >= CL_RUNNING));
        }
        Started { id, notice: Notice { event: node.event.clone(), callbacks }, work, fate: node.fate }
    }

    /// Also says whether a thread sleeps on this node.
    pub fn end(&mut self, id: NodeId, status: cl_int) -> (Notice, bool) {
        let Node { event, dependants, callbacks, awaited, .. } = *self.nodes.remove(&id).expect("a node ends once");
        if self.nodes.is_empty() {
            // A table keeps its largest size, and looks like a leak to a checker.
            self.nodes = FxHashMap::default();
            self.held_from = None;
        }
        event.advance(status);
        if let Some(queue) = event.queue() {
            if let Fate::Fails(code) = Fate::after(&event, Edge::QueueOrder) {
                queue.record_failure(code);
            }
            if queue.activity.remove_deferred() {
                self.orders.remove(&queue.handle());
            } else if let Some(order) = self.orders.get_mut(&queue.handle()) {
                order.loose.remove(&id);
            }
        }
        for (dependant, edge) in dependants {
            self.unblock(dependant, Fate::after(&event, edge));
        }
        (Notice { event, callbacks }, awaited)
    }

    /// Makes each running command ready again, as one that fails: after `fork()` its thread does not exist.
    pub fn abandon_running(&mut self) {
        for (&id, node) in self.nodes.iter_mut().filter(|(_, node)| node.blockers == 0 && node.work.is_none()) {
            node.work = Some(Box::new(|| Err(crate::error!(CL_OUT_OF_RESOURCES, "fork() interrupted the command"))));
            self.ready.insert(id);
        }
    }
}
