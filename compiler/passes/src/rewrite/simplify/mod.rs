//! A builder that folds, simplifies and numbers values as they are emitted.
//!
//! An instruction is replaced by an equal one that dominates it. For a load, memory must be unchanged too: each address
//! space has a version, which every store, join of different versions and loop header renews. An identity may use known
//! bits, which hold everywhere, and the outcomes of the branches that dominate the present block.

mod arithmetic;
mod bytes;
mod casts;
mod dominators;
mod known_bits;
mod logic;
mod vectors;

use cranelift_entity::SecondaryMap;
use oxcl_ir::known_bits::KnownBits;
use oxcl_ir::numbering::{Key, Numbering};
use oxcl_ir::{
    Args, Block, Builder, Cast, Condition, Function, Location, Op, Scalar, Space, Terminator, Type, Value, eval,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::diagnostics::Pass;
use dominators::Dominators;

/// A number for the contents of private, local and global memory, and for all three; it changes with each write.
type MemoryVersions = [u32; 4];

/// Every forward edge to a block must exist before the builder enters it, and the graph must be reducible.
pub(crate) struct Simplifier {
    function: Function,
    block: Block,
    pub location: Location,
    dominators: Dominators,
    known: Numbering<Block>,
    /// By the version of memory that it made, each plain store and its block.
    stores: FxHashMap<u32, (Value, Block)>,
    /// Integers that a branch has found equal to a constant, and from which block on.
    equalities: FxHashMap<Value, (Value, Block)>,
    /// The blocks in which a condition is false and true.
    tested: FxHashMap<Value, [Block; 2]>,
    known_bits: SecondaryMap<Value, KnownBits>,
    /// How much can be added to a value before an extension of this kind sees it wrap, and from which block on.
    room: FxHashMap<Value, (Cast, u64, Block)>,
    /// At the end of each block, as far as it is built.
    memory: SecondaryMap<Block, Option<MemoryVersions>>,
    last_version: u32,
    applies_identities: bool,
}

/// Declines a denormal result, since whether that is flushed depends on the mode that the kernel runs in.
pub(crate) fn fold_lane(op: &Op, from: Scalar, to: Scalar, args: &[u64]) -> Option<u64> {
    eval::lane(op, from, to, args).filter(|&result| !eval::is_denormal(to, result))
}

impl Simplifier {
    pub fn new(params: &[Type], result: Type) -> Self {
        let mut new = Self {
            function: Function::new(params, result),
            block: Function::ENTRY,
            location: Location::default(),
            dominators: Dominators::new(),
            known: Numbering::with_capacity(0),
            stores: FxHashMap::default(),
            equalities: FxHashMap::default(),
            tested: FxHashMap::default(),
            known_bits: SecondaryMap::new(),
            room: FxHashMap::default(),
            memory: SecondaryMap::new(),
            last_version: 0,
            applies_identities: Pass::Identities.is_on(),
        };
        new.clobber(Space::Generic);
        new
    }

    /// For a copy of `source`.
    pub fn like(source: &Function) -> Self {
        let (mut new, count) = (Self::new(&source.param_types(), source.result), source.inst_count());
        new.function.values.reserve(count + count / 4);
        new.known_bits.resize(count);
        Self { known: Numbering::with_capacity(count), ..new }
    }

    /// Whether every way here has passed through the block.
    pub fn follows(&self, block: Block) -> bool {
        self.dominators.dominates(block, self.block)
    }

    pub fn finish(self) -> Function {
        self.function
    }

    pub fn params(&self) -> Vec<Value> {
        self.function.params().to_vec()
    }

    pub fn is_reachable(&self) -> bool {
        self.dominators.is_reachable(self.block)
    }

    /// Enters a block that back edges will lead to.
    pub fn enter_loop(&mut self, header: Block) {
        self.switch_to(header);
        self.clobber(Space::Generic);
    }

    /// Branches to two new blocks: one for when the condition holds, and one for when it does not.
    pub fn fork(&mut self, condition: Value) -> [Block; 2] {
        let [then, otherwise] = [self.add_block(), self.add_block()];
        let is_cold = self.function[self.block].cold;
        (self.function[then].cold, self.function[otherwise].cold) = (is_cold, is_cold);
        for (test, side) in [(Condition::Eq, then), (Condition::Ne, otherwise)] {
            // Behind `id == 0`, all that is made of the id is then the same for a whole gang. A pointer keeps its object.
            if let Some([value, constant]) = self.operands(condition, Op::Compare(test))
                && self.function[constant].op.is_const()
                && self.ty(value) == Type::I32
            {
                self.equalities.insert(value, (constant, side));
            }
        }
        if let Some(opposite) = self.negated(condition) {
            self.tested.insert(opposite, [then, otherwise]);
            self.branch(opposite, otherwise.into(), then.into());
        } else {
            self.tested.insert(condition, [otherwise, then]);
            self.branch(condition, then.into(), otherwise.into());
        }
        [then, otherwise]
    }

    /// The value of a condition that is constant, or that a branch on the way here has tested.
    pub fn decided(&self, condition: Value) -> Option<bool> {
        if let Some(bits) = self.function.as_const(condition) {
            return Some(bits != 0);
        }
        let side = self.tested.get(&condition)?.iter().position(|&side| self.dominators.dominates(side, self.block))?;
        Some(side == 1)
    }

    fn clobber(&mut self, space: Space) {
        self.last_version += 1;
        let versions = self.memory[self.block].get_or_insert_default();
        match space {
            Space::Generic | Space::Constant => *versions = [self.last_version; 4],
            _ => (versions[space as usize], versions[3]) = (self.last_version, self.last_version),
        }
    }

    fn version(&self, space: Space) -> u32 {
        match space {
            Space::Constant => 0,
            _ => self.memory[self.block].unwrap_or_default()[(space as usize).min(3)],
        }
    }

    fn emit_effect(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        match op {
            Op::Store(access) if !access.volatile && args.len() == 2 => {
                self.clobber(access.space);
                let store = self.append(op, args, ty);
                self.stores.insert(self.last_version, (store, self.block));
                return store;
            }
            Op::Store(access) | Op::Scatter(access, _) => self.clobber(access.space),
            Op::Count(_) | Op::Set(_) | Op::BailOut | Op::Converge | Op::Assert(_) => {}
            _ => self.clobber(Space::Generic),
        }
        self.append(op, args, ty)
    }

    fn fold(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        if !args.iter().all(|&arg| self.function[arg].op.is_const()) {
            return None;
        }
        let from = self.ty(*args.last()?).scalar;
        let lanes = if args.iter().all(|&arg| self.function.as_const(arg).is_some()) { 1 } else { ty.lanes.into() };
        let result = |lane| {
            let bits: SmallVec<[u64; 3]> = args.iter().filter_map(|&arg| self.function.const_lane(arg, lane)).collect();
            fold_lane(op, from, ty.scalar, &bits)
        };
        let bits: SmallVec<[u64; 16]> = (0..lanes).map(result).collect::<Option<_>>()?;
        Some(self.function.constant_lanes(ty, &bits))
    }

    fn simplify(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        if op.is_lanewise()
            && let Some(simpler) = self.fold(op, args, ty).or_else(|| self.lanewise_on_splats(op, args, ty))
        {
            return Some(simpler);
        }
        match *op {
            _ if op.is_lanewise() && !self.applies_identities => None,
            Op::Unary(op) => self.simplify_unary(op, args[0]),
            Op::Binary(op) => self.simplify_binary(op, args[0], args[1]),
            Op::Fma | Op::MulAdd => self.simplify_mul_add(args[0], args[1], args[2]),
            Op::Compare(condition) => self.simplify_compare(condition, args[0], args[1]),
            Op::Select => self.select_known_lanes(args, ty).or_else(|| self.simplify_select(args[0], args[1], args[2])),
            Op::Cast(cast) => self.simplify_cast(cast, args[0], ty),
            Op::Bitcast => self.simplify_bitcast(args[0], ty),
            _ => self.simplify_lanes(op, args, ty),
        }
    }

    /// The operands of `value`, if it is an instruction of this kind.
    pub fn operands<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let inst = &self.function[value];
        if inst.op == op { inst.args[..].try_into().ok() } else { None }
    }
}

impl Builder for Simplifier {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn current_block(&self) -> Block {
        self.block
    }

    fn switch_to(&mut self, block: Block) {
        self.block = block;
        self.dominators.enter(block);
    }

    fn location(&self) -> Location {
        self.location
    }

    fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let mut args = Args::from_slice(args);
        if !self.equalities.is_empty() {
            for arg in &mut args {
                *arg =
                    self.equalities.get(arg).filter(|&&(_, block)| self.follows(block)).map_or(*arg, |known| known.0);
            }
        }
        let version = match op {
            Op::Rare => {
                self.function[self.block].cold = true;
                return self.int(ty, 0);
            }
            Op::Mark => return self.int(ty, 0),
            Op::Count(_) if self.function.as_const(args[0]) == Some(0) => return self.int(ty, 0),
            _ if op.has_effect() => return self.emit_effect(op, &args, ty),
            Op::Get(_) => return self.append(op, &args, ty),
            Op::Load(access) | Op::Gather(access, _) => self.version(access.space),
            _ => 0,
        };
        let commutes = match op {
            Op::Binary(op) => op.is_commutative(),
            Op::Compare(condition) => matches!(condition, Condition::Eq | Condition::Ne),
            _ => matches!(op, Op::Fma | Op::MulAdd),
        };
        let rank = |value: Value| (self.function[value].op.is_const(), value);
        if commutes && rank(args[0]) > rank(args[1]) {
            args.swap(0, 1);
        }
        if let Some(simpler) = self.simplify(&op, &args, ty) {
            return simpler;
        }
        if let (Op::Load(access), &[address]) = (&op, &args[..])
            && let Some(&(store, block)) = self.stores.get(&version)
            && let Some([place, stored]) = self.operands(store, Op::Store(*access))
            && (place, self.ty(stored)) == (address, ty)
            && self.follows(block)
        {
            return stored;
        }
        let key = Key::new(&op, &args, ty, version);
        if let Some(value) = self.known.find(&self.function, key, (&op, &args, ty), |block| self.follows(block)) {
            return value;
        }
        let value = self.append(op, &args, ty);
        if ty.scalar.is_int() {
            self.known_bits[value] = KnownBits::of(&self.function, value, |operand| self.known_bits(operand));
        }
        self.known.insert(&self.function, key, value, self.block);
        value
    }

    fn terminate(&mut self, terminator: Terminator) {
        let outgoing = self.memory[self.block].unwrap_or_default();
        for edge in terminator.edges() {
            if self.dominators.add_edge(self.block, edge.to) {
                self.last_version += 1;
                let merged = self.memory[edge.to].get_or_insert(outgoing);
                for (version, _) in merged.iter_mut().zip(outgoing).filter(|(old, new)| **old != *new) {
                    *version = self.last_version;
                }
            }
        }
        self.function[self.block].terminator = terminator;
    }
}
