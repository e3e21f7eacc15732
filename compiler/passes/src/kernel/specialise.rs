//! Inlines a kernel for one kind of launch, and folds what that makes known: sizes, formats, arguments, and entries of
//! constant tables. An access in the generic address space gets the space of its root.
//!
//! Needs: every launch that runs the code to fit the [`Specialisation`]. The result is canonical.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::{
    BinaryOp::*, Builder, Function, Inst, Kernel, Op, ParamKind, Query, Scalar, Space, Terminator, Type, Value,
};
use smallvec::SmallVec;

use crate::analysis::aliases::{Aliases, Root};
use crate::pipeline::settle_and_unroll;
use crate::rewrite::rebuild::{finish, rebuild, rewrite};
use crate::rewrite::simplify::Simplifier;
use crate::scalar::constants::{read_constant, table};
use crate::scalar::inline::Inliner;
use crate::{Error, Memory, Needs, Program};
use oxcl_ir::known_bits::LARGEST_NARROW_ID;

/// What code may take for granted about the launches that it serves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Specialisation {
    pub dimensions: u8,
    /// Whether work-groups run one by one. Otherwise rows of work-items run, whatever their groups, which must then
    /// be of one size and share nothing.
    pub by_groups: bool,
    /// Whether the work-items of a group form one row, in the order of their linear ids.
    pub one_row: bool,
    /// The enqueued size, which every group then has.
    pub local_size: Option<[u32; 3]>,
    /// Whether an id may exceed [`LARGEST_NARROW_ID`].
    pub wide_ids: bool,
    pub has_offset: bool,
    pub memory: Memory,
    pub arguments: Constants,
    pub calls: Calls,
}

/// Which functions are called as [subroutines](super::Subroutine), not inlined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Calls {
    #[default]
    None,
    /// The long ones that call no other. A gang can call those for all its lanes at once.
    Leaves,
    /// All but the short ones.
    All,
}

pub type Constants = SmallVec<[Constant; 4]>;

/// The bits of a scalar or a sampler, the format of an image, or a 32-bit word of a struct or vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    pub param: u16,
    pub word: u16,
    pub bits: u64,
}

impl Specialisation {
    /// Whether all that it takes for granted is true of a launch, but for the number of dimensions.
    pub fn holds_for(&self, launch: &Self) -> bool {
        (self.by_groups, self.one_row, &self.arguments) == (launch.by_groups, launch.one_row, &launch.arguments)
            && self.local_size.is_none_or(|size| launch.local_size == Some(size))
            && self.wide_ids >= launch.wide_ids
            && self.has_offset >= launch.has_offset
            && self.memory.small_objects <= launch.memory.small_objects
            && self.memory.distinct_buffers <= launch.memory.distinct_buffers
    }

    pub(super) fn id_type(&self) -> Type {
        if self.wide_ids { Type::I64 } else { Type::I32 }
    }

    /// How many work-items a work-group has along a dimension of its loops, if that is known.
    pub fn row_length(&self, dimension: u8) -> Option<u32> {
        match self.local_size {
            _ if self.one_row && dimension > 0 => Some(1),
            Some(size) if self.one_row => Some(size.iter().product()),
            size => size.map(|size| size[usize::from(dimension)]),
        }
    }

    /// The dimensions whose local sizes multiply to that length.
    pub(super) fn row_factors(&self, dimension: u8) -> std::ops::Range<u8> {
        dimension..if self.one_row { self.dimensions } else { dimension + 1 }
    }

    fn argument(&self, param: usize, word: u64) -> Option<u64> {
        let is_it = |known: &&Constant| (usize::from(known.param), u64::from(known.word)) == (param, word);
        self.arguments.iter().find(is_it).map(|known| known.bits)
    }

    /// A part of a struct or vector argument.
    fn part(&self, out: &mut Simplifier, param: usize, offset: u64, ty: Type) -> Option<Value> {
        let byte = |at: u64| Some((self.argument(param, at / 4)? >> (at % 4 * 8)) as u8);
        let bytes: Vec<_> = (offset..offset.checked_add(ty.bytes().into())?).map(byte).collect::<Option<_>>()?;
        Some(out.constant_from_bytes(ty, &bytes))
    }

    /// Answers in terms of the queries that the loops over work-items supply.
    pub(super) fn answer(&self, out: &mut Simplifier, query: Query, dimension: u8) -> Value {
        use Query::*;
        let ty = self.id_type();
        let local_size = self.local_size.map(|size| i64::from(size[usize::from(dimension)]));
        let ask = |out: &mut Simplifier, query| self.answer(out, query, dimension);
        match (query, local_size) {
            (WorkDim, _) => out.int(ty, self.dimensions.into()),
            (LocalId | GlobalId | GroupId | GlobalOffset, _) if dimension >= self.dimensions => out.int(ty, 0),
            _ if dimension >= self.dimensions => out.int(ty, 1),
            (GlobalOffset, _) if !self.has_offset => out.int(ty, 0),
            (LocalSize | EnqueuedLocalSize, Some(size)) => out.int(ty, size),
            (LocalId, Some(1)) => out.int(ty, 0),
            (LinearLocalId, _) if self.one_row => out.emit(Op::Query(LocalId, 0), &[], ty),
            (LinearLocalId, _) => (0..self.dimensions).rev().fold(out.int(ty, 0), |outer, inner| {
                let (size, id) = (self.answer(out, LocalSize, inner), self.answer(out, LocalId, inner));
                let rows = out.binary(Mul, outer, size);
                out.binary(Add, rows, id)
            }),
            (LocalId, _) if self.one_row && self.dimensions > 1 => {
                let index = (0..dimension).fold(self.answer(out, LinearLocalId, 0), |index, inner| {
                    let size = self.answer(out, LocalSize, inner);
                    out.binary(UDiv, index, size)
                });
                let size = ask(out, LocalSize);
                out.binary(URem, index, size)
            }
            (GlobalId, _) if self.by_groups => {
                let (origin, local) = (out.emit(Op::Query(GroupOrigin, dimension), &[], ty), ask(out, LocalId));
                out.binary(Add, origin, local)
            }
            (LocalId | GroupId, _) if !self.by_groups => {
                let (global, offset, size) = (ask(out, GlobalId), ask(out, GlobalOffset), ask(out, LocalSize));
                let index = out.binary(Sub, global, offset);
                if !self.wide_ids {
                    out.assume_at_most(index, LARGEST_NARROW_ID);
                }
                out.binary(if query == LocalId { URem } else { UDiv }, index, size)
            }
            (LocalId, Some(size)) => {
                let id = out.emit(Op::Query(LocalId, dimension), &[], ty);
                out.assume_at_most(id, size as u64 - 1);
                id
            }
            _ => out.emit(Op::Query(query, dimension), &[], ty),
        }
    }
}

/// One work-item, with the kernel's parameters. The result is canonical.
pub(crate) fn specialise(
    program: &Program,
    kernel: &Kernel,
    needs: &Needs,
    known: &Specialisation,
    has_fma: bool,
) -> Result<Function, Error> {
    let source = program.function(&kernel.function).ok_or_else(|| Error::Undefined(kernel.name.clone()))?;
    let mut out = Simplifier::new(&source.param_types(), Type::VOID);
    let params = out.params();
    let mut args = params.clone();
    for (index, (arg, param)) in args.iter_mut().zip(&kernel.params).enumerate() {
        let constant = match param.kind {
            ParamKind::Value(ty) if ty.is_vector() => known.part(&mut out, index, 0, ty),
            ParamKind::Value(_) | ParamKind::Sampler => {
                known.argument(index, 0).map(|bits| out.int(out.ty(*arg), bits as i64))
            }
            _ => None,
        };
        *arg = constant.unwrap_or(*arg);
    }
    let index_of = |value| params.iter().position(|&param| param == value);
    let read_field = |out: &mut Simplifier, address, ty| {
        let (base, offset) = out.split_constant(address, PtrAdd).unwrap_or((address, 0));
        let index = index_of(base).filter(|&index| matches!(kernel.params[index].kind, ParamKind::Aggregate { .. }))?;
        known.part(out, index, offset, ty)
    };
    let mut resolve = |out: &mut Simplifier, inst: &Inst, args: &[Value]| match inst.op {
        Op::Query(Query::Scratch, _) => None,
        Op::Query(Query::SubGroupSize, _) => Some(out.int(inst.ty, needs.sub_group_size.into())),
        Op::Query(Query::RequiredSubGroupSize, _) => {
            Some(out.int(inst.ty, kernel.required_sub_group_size.unwrap_or(0).into()))
        }
        // Lanes meet by themselves in the loops that the source wrote.
        Op::Converge if !needs.has_merged_loops => Some(out.int(inst.ty, 0)),
        Op::Query(query, dimension) => {
            let answer = known.answer(out, query, dimension);
            Some(out.resize(answer, Scalar::I64, false))
        }
        Op::ImageFormat if let Some(format) = index_of(args[0]).and_then(|index| known.argument(index, 0)) => {
            Some(out.int(Type::I32, format as i64))
        }
        Op::Load(_) if let Some(field) = read_field(out, args[0], inst.ty) => Some(field),
        _ => None,
    };
    let mut inliner = Inliner::new(program, has_fma, &mut resolve).keeping(known.calls);
    inliner.call(&mut out, &kernel.function, &args);
    if let Some(error) = inliner.error {
        return Err(error);
    }
    let inlined = finish(out, None);
    let mut function = fold_inlined(program, if needs.has_traps { ending_at_traps(inlined) } else { inlined });
    resolve_generic_accesses(&mut function, program, kernel);
    Ok(function)
}

fn ending_at_traps(mut function: Function) -> Function {
    for block in function.blocks.keys() {
        if let Some(at) = function[block].insts.iter().position(|&value| function[value].op == Op::Trap) {
            let data = &mut function[block];
            data.insts.truncate(at + 1);
            (data.terminator, data.cold) = (Terminator::Return(None), block != Function::ENTRY);
        }
    }
    rebuild(&function)
}

pub(super) fn fold_inlined(program: &Program, function: Function) -> Function {
    let function = settle_and_unroll(function);
    let is_table_entry = |inst: &Inst| {
        let base = |address: Value| match function[address].args[..] {
            [base, offset] if function.as_const(offset).is_some() => base,
            _ => address,
        };
        matches!(inst.op, Op::Load(_))
            && matches!(&function[base(inst.args[0])].op, Op::VariableAddress(symbol) if table(program, symbol).is_some())
    };
    // Unrolling may have made the indices into constant tables known.
    if !function.insts().any(is_table_entry) {
        return function;
    }
    settle_and_unroll(rewrite(&function, &mut |out, inst, args| read_constant(program, out, inst, args)))
}

fn resolve_generic_accesses(function: &mut Function, program: &Program, kernel: &Kernel) {
    let is_generic = |inst: &Inst| match inst.op {
        Op::Load(access) | Op::Store(access) => access.space == Space::Generic,
        Op::Atomic(_, space) => space == Space::Generic,
        _ => false,
    };
    let values = function.blocks.values().flat_map(|block| &block.insts);
    let generic: Vec<_> = values.copied().filter(|&value| is_generic(&function[value])).collect();
    if generic.is_empty() {
        return;
    }
    let aliases = Aliases::new(function, &Cfg::new(function), false);
    for value in generic {
        let found = match aliases.root(function[value].args[0]) {
            Root::Slot(_) => Some(Space::Private),
            Root::Named(root) => {
                match (&function[root].op, function.params().iter().position(|&param| param == root)) {
                    (Op::VariableAddress(symbol), _) => program.variable(symbol).map(|variable| variable.space),
                    (_, Some(index)) if let ParamKind::Pointer(space) = kernel.params[index].kind => Some(space),
                    _ => None,
                }
            }
            _ => None,
        };
        match (&mut function[value].op, found) {
            (Op::Load(access) | Op::Store(access), Some(found)) => access.space = found,
            (Op::Atomic(_, space), Some(found)) => *space = found,
            _ => {}
        }
    }
}
