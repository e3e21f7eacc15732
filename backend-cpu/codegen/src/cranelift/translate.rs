//! A legal function as Cranelift IR.
//!
//! Nearly every instruction has a namesake. A short vector is a whole one with anything in its upper lanes, and is
//! loaded and stored as an integer of its own size.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, AbiParam, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{
    AtomicOp, BinaryOp, Block, Cast, Condition, Edge, Function, Inst, Op, Scalar, Terminator, Type, UnaryOp, Value,
};
use smallvec::SmallVec;

use crate::constant_bytes;
use crate::legalize::shuffled_bytes;

const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

fn lane_type(scalar: Scalar) -> clif::Type {
    match scalar {
        Scalar::Void | Scalar::Bool | Scalar::I8 => types::I8,
        Scalar::I16 | Scalar::F16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
    }
}

fn full_vector(lane: clif::Type) -> clif::Type {
    lane.by(16 / lane.bytes()).unwrap_or(lane)
}

fn register_type(ty: Type) -> clif::Type {
    if ty.is_vector() { full_vector(lane_type(ty.scalar)) } else { lane_type(ty.scalar) }
}

pub fn translate(source: &Function, isa: &dyn TargetIsa) -> clif::Function {
    let mut function = clif::Function::new();
    // As in `kernel_abi`.
    let convention = if isa.name() == "x64" { CallConv::SystemV } else { isa.default_call_conv() };
    function.signature.call_conv = convention;
    function.signature.params =
        source.params().iter().map(|&param| AbiParam::new(register_type(source.ty(param)))).collect();
    let slots = source.slots.values().map(|slot| {
        let align = slot.align.ilog2() as u8;
        function.create_sized_stack_slot(clif::StackSlotData::new(
            clif::StackSlotKind::ExplicitSlot,
            slot.bytes as u32,
            align,
        ))
    });
    let slots = slots.collect();
    // Others are kept as distances from this one.
    function.params.ensure_base_srcloc(clif::SourceLoc::new(0));
    let mut translator = Translator {
        source,
        slots,
        blocks: source.blocks.keys().map(|_| function.dfg.make_block()).collect(),
        cursor: FuncCursor::new(&mut function),
        values: SecondaryMap::with_capacity(source.values.len()),
        constants: Vec::new(),
        is_x86: isa.name() == "x64",
        has_blend: isa.name() == "x64" && isa.has_blendv_lowering(types::I32X4),
        needs_alignment: isa.isa_flags().iter().any(|flag| flag.name == "has_avx" && flag.as_bool() == Some(false)),
        convention,
    };
    for block in Cfg::new(source).order {
        translator.block(block);
    }
    function
}

struct Translator<'a> {
    source: &'a Function,
    cursor: FuncCursor<'a>,
    slots: Vec<clif::StackSlot>,
    blocks: cranelift_entity::PrimaryMap<Block, clif::Block>,
    values: SecondaryMap<Value, Option<clif::Value>>,
    /// The constants made in the current block; each block makes its own, so that none is spilled.
    constants: Vec<Value>,
    is_x86: bool,
    has_blend: bool,
    needs_alignment: bool,
    convention: CallConv,
}

impl Translator<'_> {
    fn block(&mut self, block: Block) {
        let (data, new) = (&self.source[block], self.blocks[block]);
        self.cursor.func.layout.append_block(new);
        if data.cold && block != Function::ENTRY {
            self.cursor.func.layout.set_cold(new);
        }
        self.cursor.goto_bottom(new);
        for &param in &data.params {
            self.values[param] =
                Some(self.cursor.func.dfg.append_block_param(new, register_type(self.source.ty(param))));
        }
        for &value in &data.insts {
            self.cursor.set_srcloc(clif::SourceLoc::new(value.as_u32()));
            self.values[value] = self.instruction(value);
        }
        if data.insts.is_empty() {
            self.cursor.set_srcloc(clif::SourceLoc::default());
        }
        match &data.terminator {
            Terminator::Jump(edge) => {
                let args = self.edge_args(edge);
                self.cursor.ins().jump(self.blocks[edge.to], &args)
            }
            Terminator::Branch(condition, [then, otherwise]) => {
                let (condition, args) = (self.value(*condition), [then, otherwise].map(|edge| self.edge_args(edge)));
                self.cursor.ins().brif(condition, self.blocks[then.to], &args[0], self.blocks[otherwise.to], &args[1])
            }
            Terminator::Return(_) | Terminator::Unreachable => self.cursor.ins().return_(&[]),
        };
        for constant in self.constants.drain(..) {
            self.values[constant] = None;
        }
    }

    fn edge_args(&mut self, edge: &Edge) -> SmallVec<[clif::BlockArg; 8]> {
        edge.args.iter().map(|&arg| self.value(arg).into()).collect()
    }

    fn value(&mut self, value: Value) -> clif::Value {
        if let Some(known) = self.values[value] {
            return known;
        }
        let (ty, bits) = (self.source.ty(value), self.source.as_const(value).unwrap_or_default());
        let constant = match ty.scalar {
            _ if ty.is_vector() => self.vector_constant(register_type(ty), &constant_bytes(self.source, value)[..16]),
            Scalar::F32 => self.cursor.ins().f32const(Ieee32::with_bits(bits as u32)),
            Scalar::F64 => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
            scalar => self.cursor.ins().iconst(lane_type(scalar), bits as i64),
        };
        self.values[value] = Some(constant);
        self.constants.push(value);
        constant
    }

    fn vector_constant(&mut self, ty: clif::Type, bytes: &[u8]) -> clif::Value {
        let constant = self.cursor.func.dfg.constants.insert(bytes.into());
        self.cursor.ins().vconst(ty, constant)
    }

    fn type_of(&self, value: clif::Value) -> clif::Type {
        self.cursor.func.dfg.value_type(value)
    }

    /// The same bits as a `to`. A scalar stands for the low bytes of a vector.
    fn view(&mut self, value: clif::Value, to: clif::Type) -> clif::Value {
        let from = self.type_of(value);
        if from == to {
            value
        } else if from.bytes() == to.bytes() {
            self.cursor.ins().bitcast(to, MemFlagsData::new().with_endianness(clif::Endianness::Little), value)
        } else if from.is_vector() {
            let lanes = self.view(value, full_vector(to));
            self.cursor.ins().extractlane(lanes, 0)
        } else {
            let word = if from.bytes() < 4 { self.cursor.ins().uextend(types::I32, value) } else { value };
            let ty = full_vector(self.type_of(word));
            let vector = self.cursor.ins().scalar_to_vector(ty, word);
            self.view(vector, to)
        }
    }

    fn instruction(&mut self, value: Value) -> Option<clif::Value> {
        let inst = &self.source[value];
        let ty = register_type(inst.ty);
        match inst.op {
            Op::Binary(op) => return Some(self.binary(op, inst)),
            Op::Load(access) | Op::Store(access) if access.volatile => return self.volatile_access(inst),
            Op::Load(_) | Op::Store(_) => return self.access(inst),
            _ => {}
        }
        let args: SmallVec<[clif::Value; 4]> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        Some(match &inst.op {
            Op::Unary(op) => self.unary(*op, args[0]),
            Op::Fma => self.cursor.ins().fma(args[0], args[1], args[2]),
            Op::Compare(condition) => self.compare(*condition, args[0], args[1]),
            Op::Select => self.select(args[0], args[1], args[2]),
            Op::Cast(cast) => self.cast(*cast, args[0], self.source.ty(inst.args[0]), ty),
            Op::Bitcast => self.view(args[0], ty),
            Op::Splat => self.cursor.ins().splat(ty, args[0]),
            Op::Extract(lane) => self.cursor.ins().extractlane(args[0], *lane as u8),
            Op::Insert(lane) => self.cursor.ins().insertlane(args[0], args[1], *lane as u8),
            Op::Shuffle(picks) => self.shuffle(shuffled_bytes(self.source, value, picks), &args, ty),
            Op::MaskBits => {
                let bits = self.cursor.ins().vhigh_bits(types::I32, args[0]);
                self.cursor.ins().uextend(ty, bits)
            }
            Op::Any => self.cursor.ins().vany_true(args[0]),
            Op::All => self.cursor.ins().vall_true(args[0]),
            Op::SlotAddress(slot) => self.cursor.ins().stack_addr(ty, self.slots[slot.as_u32() as usize], 0),
            Op::Atomic(op, _) => return self.atomic(*op, &args, ty),
            Op::CallHost => return self.call(&args, inst.ty),
            Op::Fence => {
                self.cursor.ins().fence();
                return None;
            }
            Op::Prefetch => return None,
            op => unreachable!("{op:?} is not legal"),
        })
    }

    fn unary(&mut self, op: UnaryOp, a: clif::Value) -> clif::Value {
        let ins = self.cursor.ins();
        match op {
            UnaryOp::Abs => ins.iabs(a),
            UnaryOp::Clz => ins.clz(a),
            UnaryOp::Ctz => ins.ctz(a),
            UnaryOp::Popcount => ins.popcnt(a),
            UnaryOp::FNeg => ins.fneg(a),
            UnaryOp::FAbs => ins.fabs(a),
            UnaryOp::Sqrt => ins.sqrt(a),
            UnaryOp::Floor => ins.floor(a),
            UnaryOp::Ceil => ins.ceil(a),
            UnaryOp::Trunc => ins.trunc(a),
            UnaryOp::Rint => ins.nearest(a),
        }
    }

    fn binary(&mut self, op: BinaryOp, inst: &Inst) -> clif::Value {
        use BinaryOp::*;
        let (a, second) = (self.value(inst.args[0]), &self.source[inst.args[1]]);
        let b = match second.op {
            Op::Const(count) if matches!(op, Shl | LShr | AShr) => {
                self.cursor.ins().iconst(types::I32, count as i64 & 63)
            }
            Op::Splat if matches!(op, Shl | LShr | AShr) => self.value(second.args[0]),
            _ => self.value(inst.args[1]),
        };
        if inst.ty.is_vector() && matches!(op, SMulHi | UMulHi) {
            return self.high_products(a, b, op == SMulHi);
        }
        let ins = self.cursor.ins();
        match op {
            Add | PtrAdd => ins.iadd(a, b),
            Sub => ins.isub(a, b),
            Mul => ins.imul(a, b),
            SMulHi => ins.smulhi(a, b),
            UMulHi => ins.umulhi(a, b),
            SDiv => ins.sdiv(a, b),
            UDiv => ins.udiv(a, b),
            SRem => ins.srem(a, b),
            URem => ins.urem(a, b),
            And => ins.band(a, b),
            Or => ins.bor(a, b),
            Xor if inst.ty.is_vector() && second.op == Op::Const(inst.ty.scalar.ones()) => ins.bnot(a),
            Xor => ins.bxor(a, b),
            Shl => ins.ishl(a, b),
            LShr => ins.ushr(a, b),
            AShr => ins.sshr(a, b),
            Rotl => ins.rotl(a, b),
            SMin => ins.smin(a, b),
            SMax => ins.smax(a, b),
            UMin => ins.umin(a, b),
            UMax => ins.umax(a, b),
            FAdd => ins.fadd(a, b),
            FSub => ins.fsub(a, b),
            FMul => ins.fmul(a, b),
            FDiv => ins.fdiv(a, b),
            FMin | FMax => {
                // Cranelift knows this form as x86's minimum and maximum.
                let first_wins =
                    if op == FMin { ins.fcmp(FloatCC::LessThan, a, b) } else { ins.fcmp(FloatCC::LessThan, b, a) };
                if !inst.ty.is_vector() {
                    return self.cursor.ins().select(first_wins, a, b);
                }
                let mask = self.view(first_wins, register_type(inst.ty));
                self.cursor.ins().bitselect(mask, a, b)
            }
        }
    }

    fn high_products(&mut self, a: clif::Value, b: clif::Value, signed: bool) -> clif::Value {
        let products = [false, true].map(|high| {
            let [a, b] = [a, b].map(|value| self.widen(value, signed, high));
            self.cursor.ins().imul(a, b)
        });
        let picks = std::array::from_fn(|at| Some((at as u8 / 8, at as u8 % 8 / 4 * 8 + 4 + at as u8 % 4)));
        self.shuffle(picks, &products, types::I32X4)
    }

    fn widen(&mut self, vector: clif::Value, signed: bool, high: bool) -> clif::Value {
        let ins = self.cursor.ins();
        match (signed, high) {
            (true, false) => ins.swiden_low(vector),
            (true, true) => ins.swiden_high(vector),
            (false, false) => ins.uwiden_low(vector),
            (false, true) => ins.uwiden_high(vector),
        }
    }

    fn compare(&mut self, condition: Condition, a: clif::Value, b: clif::Value) -> clif::Value {
        let ins = self.cursor.ins();
        match condition {
            Condition::Eq => ins.icmp(IntCC::Equal, a, b),
            Condition::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Condition::SLt => ins.icmp(IntCC::SignedLessThan, a, b),
            Condition::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Condition::ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Condition::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            Condition::FEq => ins.fcmp(FloatCC::Equal, a, b),
            Condition::FNe => ins.fcmp(FloatCC::NotEqual, a, b),
            Condition::FLt => ins.fcmp(FloatCC::LessThan, a, b),
            Condition::FLe => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
        }
    }

    fn select(&mut self, condition: clif::Value, then: clif::Value, otherwise: clif::Value) -> clif::Value {
        let ty = self.type_of(then);
        if !ty.is_vector() {
            return self.cursor.ins().select(condition, then, otherwise);
        }
        if !self.has_blend {
            let mask = self.view(condition, ty);
            return self.cursor.ins().bitselect(mask, then, otherwise);
        }
        let [then, otherwise] = [then, otherwise].map(|value| self.view(value, ty.as_int()));
        let blended = self.cursor.ins().blendv(condition, then, otherwise);
        self.view(blended, ty)
    }

    fn cast(&mut self, cast: Cast, mut a: clif::Value, from: Type, to: clif::Type) -> clif::Value {
        let grows = to.lane_bits() > from.scalar.bits();
        match cast {
            Cast::Zext | Cast::Sext if to.is_vector() => {
                while self.type_of(a) != to {
                    a = self.widen(a, cast == Cast::Sext, false);
                }
                a
            }
            Cast::Sext if from == Type::BOOL => self.cursor.ins().bmask(to, a),
            Cast::Sext => self.cursor.ins().sextend(to, a),
            Cast::Zext => self.cursor.ins().uextend(to, a),
            Cast::Narrow => self.cursor.ins().ireduce(to, a),
            Cast::SintToFloat => {
                let a = if to.is_vector() && grows { self.widen(a, true, false) } else { a };
                self.cursor.ins().fcvt_from_sint(to, a)
            }
            Cast::FloatToFloat => match (to.is_vector(), grows) {
                (true, true) => self.cursor.ins().fvpromote_low(a),
                (true, false) => self.cursor.ins().fvdemote(a),
                (false, true) => self.cursor.ins().fpromote(to, a),
                (false, false) => self.cursor.ins().fdemote(to, a),
            },
            Cast::FloatToSint => self.truncate(a, to),
            Cast::FloatToUint | Cast::UintToFloat => unreachable!("{cast} is not legal"),
        }
    }

    /// Converts as the CPU's instruction does: out of range, x86 gives the lowest integer, and others saturate.
    fn truncate(&mut self, float: clif::Value, to: clif::Type) -> clif::Value {
        let from = self.type_of(float).lane_type();
        if !self.is_x86 && !to.is_vector() {
            return self.cursor.ins().fcvt_to_sint_sat(to, float);
        }
        if to == types::I64 {
            let double = if from == types::F32 { self.cursor.ins().fpromote(types::F64, float) } else { float };
            let (end, lowest) = (self.cursor.ins().f64const(2f64.powi(63)), self.cursor.ins().iconst(to, i64::MIN));
            let fits = self.cursor.ins().fcmp(FloatCC::LessThan, double, end);
            let saturated = self.cursor.ins().fcvt_to_sint_sat(to, double);
            return self.cursor.ins().select(fits, saturated, lowest);
        }
        let (floats, ty) = (self.view(float, full_vector(from)), full_vector(from.as_int()));
        let ins = self.cursor.ins();
        let mut ints = if self.is_x86 { ins.x86_cvtt2dq(ty, floats) } else { ins.fcvt_to_sint_sat(ty, floats) };
        if from == types::F64 {
            let zero = self.vector_constant(ty, &[0; 16]);
            ints = self.cursor.ins().snarrow(ints, zero);
        }
        self.view(ints, to)
    }

    fn shuffle(&mut self, picks: [Option<(u8, u8)>; 64], args: &[clif::Value], ty: clif::Type) -> clif::Value {
        let picks: [u8; 16] =
            std::array::from_fn(|at| picks[at].map_or(at as u8, |(operand, byte)| 16 * operand + byte));
        if picks.iter().copied().eq(0..16) {
            return self.view(args[0], ty);
        }
        let first = self.view(args[0], types::I8X16);
        let second = args.get(1).map_or(first, |&second| self.view(second, types::I8X16));
        let picks = self.cursor.func.dfg.immediates.push(picks.as_slice().into());
        let bytes = self.cursor.ins().shuffle(first, second, picks);
        self.view(bytes, ty)
    }

    /// Cranelift has no volatile flag, and its optimiser merges and drops accesses whatever the settings say. It does
    /// not do so across a sequence point, which takes no instruction.
    fn volatile_access(&mut self, inst: &Inst) -> Option<clif::Value> {
        self.cursor.ins().sequence_point();
        let loaded = self.access(inst);
        self.cursor.ins().sequence_point();
        loaded
    }

    fn access(&mut self, inst: &Inst) -> Option<clif::Value> {
        let (mut base, mut offset) = (inst.args[0], 0i32);
        while let Inst { op: Op::Binary(BinaryOp::PtrAdd), args, .. } = &self.source[base]
            && let Some(sum) = self.source.as_signed(args[1]).and_then(|more| offset.checked_add(more.try_into().ok()?))
        {
            (base, offset) = (args[0], sum);
        }
        let base = self.value(base);
        let in_memory = |ty: Type| match Scalar::int_of_bytes(ty.bytes()) {
            Some(short) if ty.is_vector() => lane_type(short),
            _ => register_type(ty),
        };
        let Some(&stored) = inst.args.get(1) else {
            // Cranelift folds a load into an SSE comparison, which faults unless it is aligned. A bitcast stops that.
            let ty = if self.needs_alignment && inst.ty.bytes() == 16 { types::I8X16 } else { in_memory(inst.ty) };
            let loaded = self.cursor.ins().load(ty, MEMORY, base, offset);
            return Some(self.view(loaded, register_type(inst.ty)));
        };
        let bits = self.value(stored);
        let bits = self.view(bits, in_memory(self.source.ty(stored)));
        self.cursor.ins().store(MEMORY, bits, base, offset);
        None
    }

    fn atomic(&mut self, op: AtomicOp, args: &[clif::Value], ty: clif::Type) -> Option<clif::Value> {
        let ins = self.cursor.ins();
        let op = match op {
            AtomicOp::Load => return Some(ins.atomic_load(ty, MEMORY, args[0])),
            AtomicOp::Store => {
                ins.atomic_store(MEMORY, args[1], args[0]);
                return None;
            }
            AtomicOp::CompareExchange => return Some(ins.atomic_cas(MEMORY, args[0], args[1], args[2])),
            AtomicOp::Exchange => AtomicRmwOp::Xchg,
            AtomicOp::Add => AtomicRmwOp::Add,
            AtomicOp::Sub => AtomicRmwOp::Sub,
            AtomicOp::And => AtomicRmwOp::And,
            AtomicOp::Or => AtomicRmwOp::Or,
            AtomicOp::Xor => AtomicRmwOp::Xor,
            AtomicOp::SMin => AtomicRmwOp::Smin,
            AtomicOp::SMax => AtomicRmwOp::Smax,
            AtomicOp::UMin => AtomicRmwOp::Umin,
            AtomicOp::UMax => AtomicRmwOp::Umax,
        };
        Some(ins.atomic_rmw(ty, MEMORY, op, args[0], args[1]))
    }

    fn call(&mut self, args: &[clif::Value], result: Type) -> Option<clif::Value> {
        let mut signature = clif::Signature::new(self.convention);
        signature.params = args[1..].iter().map(|&arg| AbiParam::new(self.type_of(arg))).collect();
        signature.returns.extend((result != Type::VOID).then(|| AbiParam::new(register_type(result))));
        let signature = self.cursor.func.import_signature(signature);
        let call = self.cursor.ins().call_indirect(signature, args[0], &args[1..]);
        self.cursor.func.dfg.inst_results(call).first().copied()
    }
}
