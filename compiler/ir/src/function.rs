//! Functions, their blocks and their instructions.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::debug::FunctionInfo;
use crate::{Op, Type};

/// An instruction, and its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// A private variable in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

pub type Args = SmallVec<[Value; 4]>;

/// A place in the source. Line 0 means none: inlining gives such code its call's place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// An index into [`crate::Module::files`].
    pub file: u16,
    pub column: u16,
    pub line: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub args: Args,
    pub ty: Type,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub to: Block,
    pub args: Args,
}

impl From<Block> for Edge {
    fn from(to: Block) -> Self {
        Self { to, args: Args::new() }
    }
}

impl Edge {
    pub fn new(to: Block, args: &[Value]) -> Self {
        Self { to, args: Args::from_slice(args) }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the `bool` holds.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
    /// Ends a block that is still being built, or that no run reaches.
    #[default]
    Unreachable,
}

impl Terminator {
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    /// The condition or returned value.
    #[inline]
    pub fn operand(&self) -> Option<Value> {
        match self {
            Self::Branch(value, _) | Self::Return(Some(value)) => Some(*value),
            _ => None,
        }
    }

    /// Every value used, edge arguments included.
    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        self.operand().into_iter().chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(value, _) | Self::Return(Some(value)) = self {
            *value = map(*value);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

/// What the source asked of the loop that a block heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unroll {
    #[default]
    Auto,
    Wanted,
    Never,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    pub unroll: Unroll,
    /// The block seldom runs, so it should give way in layout and registers.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SlotData {
    pub bytes: u64,
    pub align: u32,
}

/// Blocks that the entry does not reach, and values that no block lists, may linger and mean nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub result: Type,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Inst>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// Set where a `goto` or another optimiser may have made the loops, so that their nesting says nothing of where
    /// work-items meet.
    pub may_have_merged_loops: bool,
    #[serde(skip)]
    pub debug: Option<Box<FunctionInfo>>,
    #[serde(skip)]
    constants: FxHashMap<(Type, Op), Value>,
}

impl Function {
    /// Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);

    pub fn new(params: &[Type], result: Type) -> Self {
        let mut function = Self {
            result,
            blocks: PrimaryMap::new(),
            values: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            may_have_merged_loops: false,
            debug: None,
            constants: FxHashMap::default(),
        };
        function.add_block();
        for &ty in params {
            function.add_param(Self::ENTRY, ty);
        }
        function
    }

    #[inline]
    pub fn params(&self) -> &[Value] {
        &self.blocks[Self::ENTRY].params
    }

    pub fn param_types(&self) -> Vec<Type> {
        self.params().iter().map(|&param| self.ty(param)).collect()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create(Op::Param(block), &[], ty, Location::default());
        self.blocks[block].params.push(param);
        param
    }

    /// Makes an instruction that no block lists yet.
    #[inline]
    pub fn create(&mut self, op: Op, args: &[Value], ty: Type, location: Location) -> Value {
        self.values.push(Inst { op, args: Args::from_slice(args), ty, location })
    }

    /// The constant with the low bits of `bits` in every lane.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(ty, Op::Const(bits & ty.scalar.ones()))
    }

    pub fn constant_lanes(&mut self, ty: Type, lanes: &[u64]) -> Value {
        let ones = ty.scalar.ones();
        if lanes.iter().all(|lane| (lane ^ lanes[0]) & ones == 0) {
            return self.constant(ty, lanes[0]);
        }
        self.intern(ty, Op::ConstLanes(lanes.iter().map(|lane| lane & ones).collect()))
    }

    /// The constant that `op`, a `Const` or `ConstLanes` of some function, stands for.
    pub fn intern(&mut self, ty: Type, op: Op) -> Value {
        let values = &mut self.values;
        *self.constants.entry((ty, op)).or_insert_with_key(|(_, op)| {
            values.push(Inst { op: op.clone(), args: Args::new(), ty, location: Location::default() })
        })
    }

    /// The bits of a constant whose lanes are all equal.
    #[inline]
    pub fn as_const(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.values[value].op { Some(bits) } else { None }
    }

    /// Like `as_const`, read as a signed number.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_const(value).map(|bits| self.ty(value).scalar.signed(bits))
    }

    #[inline]
    pub fn const_lane(&self, value: Value, lane: usize) -> Option<u64> {
        match &self.values[value].op {
            Op::Const(bits) => Some(*bits),
            Op::ConstLanes(lanes) => Some(lanes[lane]),
            _ => None,
        }
    }

    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.blocks[block].terminator.edges().iter().map(|edge| edge.to)
    }

    /// The instructions of every block, reachable or not.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts).map(|&value| &self.values[value])
    }

    pub fn inst_count(&self) -> usize {
        self.blocks.values().map(|block| block.insts.len()).sum()
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
