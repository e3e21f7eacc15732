//! Constants, specialisation constants and the variables of a module.

use std::rc::Rc;

use oxcl_ir::{self as ir, BinaryOp, Builder, Linkage, Query, Relocation, Space, Symbol, Value, Variable, eval};
use spirv::{BuiltIn, Decoration, Op};

use crate::reader::{self, Instruction};
use crate::translator::{Operation, Translator, Typed, define};
use crate::types::Kind;
use crate::{Id, Result};

/// For all the initial values of a module that are not plain zero.
const MOST_CONSTANT_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub enum Constant {
    Zero,
    /// One number for each lane of the type.
    Lanes(Rc<[u64]>),
    /// One constant of the right type for each part of an aggregate.
    Parts(Rc<[Id]>),
    Address(Symbol, u64),
    /// The address of a work-item's built-in variable.
    BuiltIn(BuiltIn),
}

pub fn little_endian(digits: &[impl Copy + Into<u128>], bits: u32) -> u128 {
    digits.iter().rfold(0, |number, &digit| number << bits | digit.into())
}

impl Translator<'_> {
    fn constant(&self, id: Id) -> Result<(Id, Constant)> {
        self.constants.get(&id).cloned().ok_or_else(|| format!("%{id} is not defined before its use"))
    }

    /// The bits of a scalar constant.
    pub fn literal(&self, id: Id) -> Result<u64> {
        match self.constants.get(&id) {
            Some((_, Constant::Zero)) => Ok(0),
            Some((_, Constant::Lanes(lanes))) if let [bits] = **lanes => Ok(bits),
            _ => Err(format!("%{id} is not a scalar constant")),
        }
    }

    pub fn declare_constant(&mut self, inst: &Instruction<'_>) -> Result<()> {
        let it = self.operation(inst)?;
        let constant = match it.op {
            Op::ConstantNull | Op::Undef => Constant::Zero,
            Op::ConstantTrue | Op::SpecConstantTrue => self.scalar(&it, 1)?,
            Op::ConstantFalse | Op::SpecConstantFalse => self.scalar(&it, 0)?,
            Op::Constant | Op::SpecConstant if let Some(bits) = self.wide_bits(it.ty) => {
                let number = self.specialised(&it).unwrap_or_else(|| little_endian(it.operands.words, 32));
                let number = number & u128::MAX >> (128 - bits);
                Constant::Lanes([number as u64, (number >> 64) as u64].into())
            }
            Op::Constant | Op::SpecConstant => self.scalar(&it, reader::number(it.operands.words))?,
            Op::ConstantSampler => match *it.operands.words {
                // These are the bits of OpenCL C's `CLK_*` constants.
                [addressing @ 0..=4, normalised @ 0..=1, filter @ 0..=1] => {
                    self.scalar(&it, (addressing << 1 | normalised | 0x10 << filter).into())?
                }
                _ => return Err("the sampler's modes are unknown".into()),
            },
            Op::ConstantComposite | Op::SpecConstantComposite => self.constant_composite(&it)?,
            Op::SpecConstantOp => self.constant_expression(&it)?,
            Op::Variable => self.module_variable(&it)?,
            _ => return Err("the instruction is not supported outside a function".into()),
        };
        // Clang gives a work-group variable an undefined value, which may be spelt out part by part.
        let is_undefined = |id| self.undefined.contains(id);
        if it.op == Op::Undef || it.op == Op::ConstantComposite && it.operands.words.iter().all(is_undefined) {
            self.undefined.insert(it.id);
        }
        self.constants.insert(it.id, (it.ty, constant)).map_or(Ok(()), |_| Err("the id is defined twice".into()))
    }

    /// The value that the client has given a specialisation constant.
    fn specialised(&self, it: &Operation<'_>) -> Option<u128> {
        let id = self.annotations.literal(it.id, Decoration::SpecId)?;
        self.settings.constants.iter().find(|given| given.0 == id).map(|(_, bytes)| little_endian(bytes, 8))
    }

    fn scalar(&self, it: &Operation<'_>, default: u64) -> Result<Constant> {
        let ty = self.ty(it.ty)?;
        if it.to.is_vector() || !matches!(ty.kind, Kind::Number { .. } | Kind::Sampler) {
            return Err("the type is not a scalar".into());
        }
        let bits = self.specialised(it).map_or(default, |given| given as u64);
        let bits = if it.to == ir::Type::BOOL { bits.min(1) } else { bits & it.to.scalar.ones() >> ty.spare_bits() };
        Ok(Constant::Lanes([bits].into()))
    }

    fn constant_composite(&self, it: &Operation<'_>) -> Result<Constant> {
        let parts = it.operands.words;
        for (index, &part) in (0..).zip(parts) {
            if self.constant(part)?.0 != self.part(it.ty, index)?.1 {
                return Err(format!("part {index} has the wrong type"));
            }
        }
        match self.ty(it.ty)?.is_aggregate() {
            _ if self.part(it.ty, parts.len() as u64).is_ok() => Err("a part is missing".into()),
            true => Ok(Constant::Parts(parts.into())),
            false if parts.is_empty() => Err("the type is not a composite".into()),
            false => Ok(Constant::Lanes(parts.iter().map(|&part| self.literal(part)).collect::<Result<_>>()?)),
        }
    }

    /// Lowers the operation as in a function, and evaluates the IR.
    fn constant_expression(&mut self, it: &Operation<'_>) -> Result<Constant> {
        let op = Op::from_u32(it.operands.word(0)?).ok_or("the opcode is unknown")?;
        let mut it = Operation { op, operands: it.operands.skip(1), ..*it };
        let rest;
        if op == Op::CompositeExtract {
            let (mut id, mut indices) = (it.operands.word(0)?, it.operands.skip(1).words);
            while let (Constant::Parts(parts), [index, others @ ..]) = (self.constant(id)?.1, indices) {
                (id, indices) = (*parts.get(*index as usize).ok_or("the index is out of range")?, others);
            }
            match self.constant(id)? {
                (_, Constant::Zero) => return Ok(Constant::Zero),
                (ty, constant) if indices.is_empty() && ty == it.ty => return Ok(constant),
                _ => rest = [&[id], indices].concat(),
            }
            it.operands.words = &rest;
        }
        self.ir = ir::Cursor::new(ir::Function::new(&[], ir::Type::VOID));
        let value = self.compute(&it)?;
        ir::verify(&self.ir.function)?;
        let constant = evaluate(&self.ir.function, value).filter(|_| self.ty(it.ty).is_ok_and(|ty| !ty.is_aggregate()));
        constant.ok_or_else(|| format!("Op{op:?} has no constant value for these operands"))
    }

    fn module_variable(&mut self, it: &Operation<'_>) -> Result<Constant> {
        if let Some(number) = self.annotations.literal(it.id, Decoration::BuiltIn) {
            return Ok(Constant::BuiltIn(BuiltIn::from_u32(number).ok_or("the built-in variable is unknown")?));
        }
        let (space, ty) = self.pointee(it.ty)?;
        if matches!(space, Space::Private | Space::Generic) {
            return Err("a module's variable must be in global, constant or local memory".into());
        }
        let (symbol, linkage) = self.annotations.symbol(it.id);
        if let Some(linkage) = linkage {
            let mut initial = it.operands.words.get(1).copied();
            if space == Space::Local
                && let Some(initial) = initial.take().filter(|id| !self.undefined.contains(id))
                && !self.settings.is_lenient()
            {
                self.check_initial_value(initial, ty)?;
                self.local_initializers.push((symbol.clone(), initial));
            }
            let variable = self.variable(space, ty, initial)?;
            define(&mut self.module.variables, symbol.clone(), linkage, variable)?;
        }
        Ok(Constant::Address(symbol, 0))
    }

    /// Runs after all declarations, since the constant of an `AlignmentId` may come after its variable.
    pub fn align_module_variable(&mut self, inst: &Instruction<'_>) -> Result<()> {
        let Operation { id, ty, .. } = self.operation(inst)?;
        let (symbol, linkage) = self.annotations.symbol(id);
        if linkage.is_some() && self.module.variables.contains_key(&symbol) {
            let align = self.alignment(id, self.pointee(ty)?.1)?;
            self.module.variables.entry(symbol).and_modify(|(_, variable)| variable.align = align);
        }
        Ok(())
    }

    fn check_initial_value(&self, id: Id, ty: Id) -> Result<()> {
        if self.constant(id)?.0 == ty { Ok(()) } else { Err("the initial value has the wrong type".into()) }
    }

    pub fn alignment(&self, variable: Id, ty: Id) -> Result<u32> {
        let by_id = self.annotations.literal(variable, Decoration::AlignmentId).map(|id| self.literal(id));
        let given = self.annotations.literal(variable, Decoration::Alignment).map(u64::from);
        match by_id.transpose()?.max(given).unwrap_or(1) {
            // Clang 22's own SPIR-V target writes 128 as a signed byte.
            0xffff_ff80 => Ok(128),
            align if align.is_power_of_two() && align <= 4096 => Ok(align.max(self.ty(ty)?.align) as u32),
            align => Err(format!("the alignment {align} is not a power of two up to 4096")),
        }
    }

    fn variable(&mut self, space: Space, ty: Id, initial: Option<Id>) -> Result<Variable> {
        let (bytes, align) = self.ty(ty).map(|ty| (ty.bytes, ty.align as u32))?;
        let mut variable = Variable { space, bytes, align, initial: Vec::new(), relocations: Vec::new() };
        let Some(initial) = initial else { return Ok(variable) };
        self.check_initial_value(initial, ty)?;
        match self.constant(initial)? {
            (_, Constant::Zero) => return Ok(variable),
            _ => self.constant_bytes += bytes,
        }
        if self.constant_bytes > MOST_CONSTANT_BYTES {
            return Err(format!("the module's initial values exceed {MOST_CONSTANT_BYTES} bytes"));
        }
        variable.initial = vec![0; bytes as usize];
        self.write(&mut variable, 0, initial)?;
        Ok(variable)
    }

    fn write(&self, variable: &mut Variable, offset: u64, id: Id) -> Result<()> {
        let (ty, constant) = self.constant(id)?;
        let lanes = match constant {
            _ if self.ty(ty)?.bytes == 0 => return Ok(()),
            Constant::Zero => return Ok(()),
            Constant::BuiltIn(_) => return Err("a built-in variable has no constant address".into()),
            Constant::Parts(parts) => {
                let write = |(index, &part)| self.write(variable, offset + self.part(ty, index)?.0, part);
                return (0..).zip(&*parts).try_for_each(write);
            }
            Constant::Lanes(lanes) => lanes,
            Constant::Address(target, displacement) => {
                variable.relocations.push(Relocation { offset, target });
                [displacement].into()
            }
        };
        let size = self.ty(ty)?.ir().stored().scalar.bytes() as usize;
        for (bytes, lane) in variable.initial[offset as usize..].chunks_exact_mut(size).zip(&*lanes) {
            bytes.copy_from_slice(&lane.to_le_bytes()[..size]);
        }
        Ok(())
    }

    /// Makes a constant's value where the current function needs it.
    pub fn materialise(&mut self, id: Id) -> Result<Typed> {
        let (ty, constant) = self.constant(id)?;
        let value = match constant {
            Constant::Zero => self.zero(ty)?,
            Constant::Lanes(lanes) => self.ir.function.constant_lanes(self.ty(ty)?.ir(), &lanes),
            Constant::Address(symbol, offset) => {
                let base = self.ir.emit(ir::Op::VariableAddress(symbol), &[], ir::Type::PTR);
                self.ir.offset(base, offset as i64)
            }
            Constant::Parts(_) => {
                let symbol = Symbol::from(format!("constant.{id}"));
                if !self.module.variables.contains_key(&symbol) {
                    let variable = self.variable(Space::Constant, ty, Some(id))?;
                    self.module.variables.insert(symbol.clone(), (Linkage::Internal, variable));
                }
                let address = self.ir.emit(ir::Op::VariableAddress(symbol), &[], ir::Type::PTR);
                self.load((address, Space::Constant.into()), ty)?
            }
            Constant::BuiltIn(builtin) => {
                let pointee = self.pointee(ty)?.1;
                let (value, address) = (self.builtin_variable(builtin, self.ty(pointee)?.ir())?, self.slot(pointee)?);
                self.store((address, Space::Private.into()), Typed { value, ty: pointee })?;
                address
            }
        };
        Ok(Typed { value, ty })
    }

    fn builtin_variable(&mut self, builtin: BuiltIn, ty: ir::Type) -> Result<Value> {
        use BuiltIn::*;
        let mut by_dimension = |query| {
            let lanes = [0, 1, 2].map(|dimension| self.ir.emit(ir::Op::Query(query, dimension), &[], ir::Type::I64));
            Ok(self.ir.build(&lanes))
        };
        let value = match builtin {
            GlobalInvocationId => by_dimension(Query::GlobalId),
            LocalInvocationId => by_dimension(Query::LocalId),
            WorkgroupId => by_dimension(Query::GroupId),
            GlobalOffset => by_dimension(Query::GlobalOffset),
            GlobalSize => by_dimension(Query::GlobalSize),
            WorkgroupSize => by_dimension(Query::LocalSize),
            EnqueuedWorkgroupSize => by_dimension(Query::EnqueuedLocalSize),
            NumWorkgroups => by_dimension(Query::NumGroups),
            WorkDim => self.builtin("get_work_dim", &[]),
            GlobalLinearId => self.builtin("get_global_linear_id", &[]),
            LocalInvocationIndex => self.builtin("get_local_linear_id", &[]),
            SubgroupSize => self.builtin("get_sub_group_size", &[]),
            SubgroupMaxSize => self.builtin("get_max_sub_group_size", &[]),
            NumSubgroups => self.builtin("get_num_sub_groups", &[]),
            NumEnqueuedSubgroups => self.builtin("get_enqueued_num_sub_groups", &[]),
            SubgroupId => self.builtin("get_sub_group_id", &[]),
            SubgroupLocalInvocationId => self.builtin("get_sub_group_local_id", &[]),
            SubgroupEqMask => self.builtin("get_sub_group_eq_mask", &[]),
            SubgroupGeMask => self.builtin("get_sub_group_ge_mask", &[]),
            SubgroupGtMask => self.builtin("get_sub_group_gt_mask", &[]),
            SubgroupLeMask => self.builtin("get_sub_group_le_mask", &[]),
            SubgroupLtMask => self.builtin("get_sub_group_lt_mask", &[]),
            _ => Err(format!("the built-in variable {builtin:?} is not supported")),
        }?;
        let value = self.conform(value, ty.scalar);
        if self.ir.ty(value) == ty { Ok(value) } else { Err(format!("{builtin:?} cannot have the type {ty}")) }
    }
}

/// The function is well formed, and holds one SPIR-V operation on constants.
fn evaluate(function: &ir::Function, value: Value) -> Option<Constant> {
    let inst = &function[value];
    let mut operands = Vec::new();
    for &arg in &inst.args {
        operands.push(match (evaluate(function, arg)?, &inst.op) {
            (Constant::Lanes(lanes), _) => lanes,
            (Constant::Address(symbol, offset), ir::Op::Binary(BinaryOp::PtrAdd | BinaryOp::Add)) => {
                let Constant::Lanes(more) = evaluate(function, inst.args[usize::from(operands.is_empty())])? else {
                    return None;
                };
                return (inst.ty == ir::Type::PTR).then(|| Constant::Address(symbol, offset.wrapping_add(more[0])));
            }
            _ => return None,
        });
    }
    if let ir::Op::VariableAddress(symbol) = &inst.op {
        return Some(Constant::Address(symbol.clone(), 0));
    }
    let joined = operands.concat();
    let lane = |lane: u16| match &inst.op {
        ir::Op::Const(_) | ir::Op::ConstLanes(_) => function.const_lane(value, lane.into()),
        ir::Op::Extract(index) => Some(joined[usize::from(*index)]),
        ir::Op::Insert(index) if *index == lane => joined.last().copied(),
        ir::Op::Insert(_) | ir::Op::Build | ir::Op::Splat => Some(joined[usize::from(lane) % joined.len()]),
        ir::Op::Bitcast if joined.len() == inst.ty.lanes.into() => Some(joined[usize::from(lane)]),
        ir::Op::Shuffle(picks) => Some(joined[usize::from(picks[usize::from(lane)])]),
        op => {
            let bits: Vec<_> = operands.iter().map(|lanes| lanes[usize::from(lane) % lanes.len()]).collect();
            eval::lane(op, function.ty(*inst.args.last()?).scalar, inst.ty.scalar, &bits)
        }
    };
    (0..inst.ty.lanes).map(lane).collect::<Option<_>>().map(Constant::Lanes)
}
