//! The objects of a kernel and its subroutines, and what they do to each.

use oxcl_ir::{Kernel, ParamKind, Space, Symbol};
use oxcl_passes::Program;
use rustc_hash::FxHashMap;

use crate::demands::LARGEST_ALIGNMENT;
use crate::roots::Root;
use crate::{Frame, Home, Object, Usage};

impl Usage {
    const NONE: Self = Self { is_read: false, is_written: false, has_atomics: false, granule: 7 };

    pub fn and(self, other: Self) -> Self {
        Self {
            is_read: self.is_read | other.is_read,
            is_written: self.is_written | other.is_written,
            has_atomics: self.has_atomics | other.has_atomics,
            granule: self.granule.min(other.granule),
        }
    }
}

pub(crate) struct Inventory {
    pub objects: Vec<Object>,
    /// Of the kernel's parameters.
    pub param_roots: Vec<Root>,
    /// What is done through pointers whose objects are unknown.
    pub unknown_usage: FxHashMap<Space, Usage>,
    pub other_usage: Usage,
    pub frame: Frame,
    variables: FxHashMap<Symbol, Root>,
}

impl Inventory {
    pub fn new(kernel: &Kernel) -> Self {
        let (objects, param_roots, unknown_usage, frame, variables) = Default::default();
        let mut this = Self { objects, param_roots, unknown_usage, other_usage: Usage::NONE, frame, variables };
        for (index, param) in (0..).zip(&kernel.params) {
            let (space, bytes, root) = match param.kind {
                ParamKind::Pointer(space) => (space, None, Root::Object(index)),
                ParamKind::Aggregate { bytes, .. } => (Space::Constant, Some(bytes.into()), Root::Object(index)),
                ParamKind::Image(..) => (Space::Global, None, Root::Descriptor(index)),
                ParamKind::Pipe(_) => (Space::Global, None, Root::Object(index)),
                ParamKind::Value(_) | ParamKind::Sampler | ParamKind::Queue => {
                    (Space::Constant, Some(0), Root::Unknown)
                }
            };
            let align = if let ParamKind::Aggregate { align, .. } = param.kind { align } else { LARGEST_ALIGNMENT };
            this.add(Home::Argument, space, bytes, align);
            this.param_roots.push(root);
        }
        this
    }

    pub fn add(&mut self, home: Home, space: Space, bytes: Option<u64>, align: u32) -> Root {
        let (align, usage) = (align.clamp(1, LARGEST_ALIGNMENT), Usage::NONE);
        self.objects.push(Object { home, space, bytes, align, is_aligned_by_hand: false, usage, has_gate: false });
        Root::Object(self.objects.len() as u32 - 1)
    }

    pub fn variable(&mut self, program: &Program, symbol: &Symbol) -> Root {
        if !self.variables.contains_key(symbol) {
            let is_own = program.module.variables.contains_key(symbol);
            let root = match program.variable(symbol).filter(|variable| is_own || variable.space == Space::Local) {
                Some(it) => self.add(Home::Variable(symbol.clone()), it.space, Some(it.bytes), it.align),
                None => Root::Table,
            };
            self.variables.insert(symbol.clone(), root);
        }
        self.variables[symbol]
    }

    /// Once every function has been looked at.
    pub fn complete(&mut self, program: &Program) {
        let unknown = std::mem::take(&mut self.unknown_usage);
        // A pointer in memory may lead to a variable that the kernel does not name.
        let variables = program.module.variables.iter().take_while(|_| !unknown.is_empty());
        for (symbol, _) in variables.filter(|(_, (_, variable))| variable.space != Space::Local) {
            self.variable(program, symbol);
        }
        let reaching = |space| {
            let generic = unknown.get(&Space::Generic).filter(|_| space != Space::Constant);
            unknown.get(&space).into_iter().chain(generic).fold(Usage::NONE, |all, &usage| all.and(usage))
        };
        self.other_usage = reaching(Space::Global);
        for object in &mut self.objects {
            object.usage = object.usage.and(reaching(object.space));
            let Usage { is_read, is_written, has_atomics, .. } = object.usage;
            let is_steady = if object.space == Space::Local { !has_atomics } else { !is_written };
            object.has_gate = is_read && is_steady && (object.space == Space::Local || object.bytes.is_none());
        }
    }
}
