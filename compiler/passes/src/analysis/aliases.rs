//! Which object an address points into, and so which accesses may overlap.
//!
//! An address's *root* is the variable or parameter that it was made from by additions and choices; anything else has an
//! unknown root. Two accesses are apart if they are in different address spaces, if they are at different constant
//! offsets from one base, or if their roots are different objects. So `a[i]` and `a[i + 1]` are apart, and `a[i]` and
//! `b[j]` are if the launch says that its buffers are distinct.
//!
//! Needs: every store to stay within its root's object, in all lanes that it writes. That is why a masked store becomes
//! a blend only once variables have no roots. Loads may overshoot, in lanes that nothing uses.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{BinaryOp, Function, Op, Slot, Space, Type, Value};

use oxcl_ir::uses::incoming;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    /// Not reached yet by the analysis.
    #[default]
    Pending,
    Slot(Slot),
    /// A parameter of the function, or a variable's address.
    Named(Value),
    Unknown,
}

impl Root {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pending, root) | (root, Self::Pending) => root,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

/// A load or store of one whole value.
#[derive(Clone, Copy)]
pub(crate) struct PlainAccess {
    pub address: Value,
    /// The address without its constant part.
    pub base: Value,
    pub offset: i64,
    pub ty: Type,
    pub space: Space,
    pub stored: Option<Value>,
}

impl PlainAccess {
    pub fn of(function: &Function, value: Value) -> Option<Self> {
        let inst = &function[value];
        let (access, address, stored) = match (&inst.op, &inst.args[..]) {
            (Op::Load(access), &[address]) => (access, address, None),
            (Op::Store(access), &[address, stored]) => (access, address, Some(stored)),
            _ => return None,
        };
        let (base, offset) = Self::without_constant(function, address);
        let ty = function.ty(stored.unwrap_or(value));
        (!access.volatile).then_some(Self { address, base, offset, ty, space: access.space, stored })
    }

    /// An address as its base and its offset.
    pub fn without_constant(function: &Function, address: Value) -> (Value, i64) {
        match function[address].args[..] {
            [base, offset] if matches!(function[address].op, Op::Binary(BinaryOp::PtrAdd)) => {
                function.as_signed(offset).filter(|offset| offset.unsigned_abs() < 1 << 40).map(|offset| (base, offset))
            }
            _ => None,
        }
        .unwrap_or((address, 0))
    }

    /// Whether both are to exactly the same bytes, as one type.
    pub fn has_place_of(&self, other: &Self) -> bool {
        (self.base, self.offset, self.ty, self.space) == (other.base, other.offset, other.ty, other.space)
    }

    pub fn end(&self) -> i64 {
        self.offset + i64::from(self.ty.bytes())
    }
}

pub(crate) struct Aliases {
    roots: SecondaryMap<Value, Root>,
    /// Whether the function's parameters point into different objects.
    distinct_params: bool,
}

impl Aliases {
    pub fn new(function: &Function, cfg: &Cfg, distinct_params: bool) -> Self {
        let incoming = incoming(function, cfg);
        let mut roots = SecondaryMap::<Value, Root>::with_capacity(function.values.len());
        function.params().iter().for_each(|&param| roots[param] = Root::Named(param));
        let mut variables = rustc_hash::FxHashMap::default();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                let params = if block == Function::ENTRY { &[][..] } else { &function[block].params };
                for &value in
                    params.iter().chain(&function[block].insts).filter(|&&value| function.ty(value) == Type::PTR)
                {
                    let inst = &function[value];
                    let root_of = |&arg: &Value| if function[arg].op.is_const() { Root::Unknown } else { roots[arg] };
                    let common = |args: &[Value]| args.iter().map(root_of).fold(Root::Pending, Root::meet);
                    let root = match &inst.op {
                        Op::SlotAddress(slot) => Root::Slot(*slot),
                        Op::VariableAddress(symbol) => Root::Named(*variables.entry(symbol).or_insert(value)),
                        Op::Binary(BinaryOp::PtrAdd) => common(&inst.args[..1]),
                        Op::Select => common(&inst.args[1..]),
                        Op::Param(_) => common(&incoming[value]),
                        _ => Root::Unknown,
                    };
                    let is_param = matches!(inst.op, Op::Param(_));
                    changed |= std::mem::replace(&mut roots[value], root) != root && is_param;
                }
            }
        }
        Self { roots, distinct_params }
    }

    pub fn root(&self, address: Value) -> Root {
        self.roots[address]
    }

    /// Whether the order of `access` and the instruction `other` may matter.
    pub fn conflict(&self, function: &Function, access: &PlainAccess, other: Value) -> bool {
        let inst = &function[other];
        let space = match inst.op {
            _ if access.space == Space::Constant => return false,
            Op::Load(_) | Op::Gather(..) if access.stored.is_none() => return false,
            Op::Load(other) | Op::Gather(other, _) | Op::Store(other) | Op::Scatter(other, _) => other.space,
            Op::Count(_) | Op::Get(_) | Op::Set(_) | Op::Assert(_) => return false,
            Op::BailOut if access.stored.is_none() => return false,
            _ => return inst.op.has_effect(),
        };
        match PlainAccess::of(function, other) {
            Some(plain) => self.may_overlap(function, access, &plain),
            None => self.may_share_object(function, (access.address, access.space), (inst.args[0], space)),
        }
    }

    #[inline]
    pub fn may_overlap(&self, function: &Function, a: &PlainAccess, b: &PlainAccess) -> bool {
        match a.base == b.base {
            true => a.offset < b.end() && b.offset < a.end(),
            false => self.may_share_object(function, (a.address, a.space), (b.address, b.space)),
        }
    }

    fn may_share_object(&self, function: &Function, a: (Value, Space), b: (Value, Space)) -> bool {
        if a.1 != b.1 && a.1 != Space::Generic && b.1 != Space::Generic {
            return false;
        }
        let is_param = |value: Value| matches!(function[value].op, Op::Param(_));
        match (self.roots[a.0], self.roots[b.0]) {
            (Root::Unknown | Root::Pending, _) | (_, Root::Unknown | Root::Pending) => true,
            // A parameter can hold a variable's address only as an integer, which makes the buffers not distinct.
            (Root::Named(a), Root::Named(b)) if is_param(a) || is_param(b) => a == b || !self.distinct_params,
            (a, b) => a == b,
        }
    }
}
