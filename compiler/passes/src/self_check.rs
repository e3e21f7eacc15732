//! Self-checking code, which tests at run time what the analyses claimed.
//!
//! A pass that relies on a claim emits an [`Op::Assert`] of two integers: usually what it computed, and what the plain
//! code would have. The builder cannot fold an assertion with the very facts that are in doubt, and no other pass
//! counts it as an effect. At the very end each one becomes a store to [`Task::false_claim`].
//!
//! | Claim | Asserted by | That |
//! |---|---|---|
//! | range, alignment, single bit | [`assert_known_bits`] | each integer fits its known bits |
//! | shape, alignment, mask | the vectoriser | uniform and linear values are so; some lane, or every lane, is on |
//! | address | the vectoriser | each lane that is on accesses its own address |
//! | no wrap | the builder, `addresses` | a constant that left an index changed nothing |
//! | no alias | `hoist` | an access that left a loop overlaps none that stayed |
//! | trip count | `rebuild` | a test that was left out would have passed |
//! | shared, lockstep | `regions` | all gangs of a group had the same value, and reached the same barrier |

use std::mem::offset_of;

use cranelift_entity::EntitySet;
use oxcl_ir::{BinaryOp::*, Builder, Claim, Condition, Cursor, Function, Op, Scalar, Space, Type, Value};
use strum::IntoEnumIterator;

use crate::diagnostics::is_self_checking;
use crate::kernel::abi::Task;
use crate::rewrite::canonical::tidy;
use crate::rewrite::rebuild::rewrite;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("self-check: the claim `{claim}` is false at line {line}")]
pub struct FalseClaim {
    claim: Claim,
    line: u64,
}

impl FalseClaim {
    /// From [`Task::false_claim`].
    pub fn decode(word: u64) -> Option<Self> {
        let claim = Claim::iter().nth(usize::from((word as u8).checked_sub(1)?))?;
        Some(Self { claim, line: word >> 8 })
    }

    fn encode(self) -> u64 {
        self.line << 8 | (self.claim as u64 + 1)
    }
}

/// The operands may have any type; a `mask` picks the lanes to test.
pub(crate) fn assert(out: &mut impl Builder, claim: Claim, operands: [Value; 2], mask: Option<Value>) {
    let as_int = |value: Value| match out.ty(value) {
        ty if ty.scalar == Scalar::Bool => out.resize(value, Scalar::I32, true),
        ty => out.bitcast(value, ty.with_scalar(ty.scalar.as_int())),
    };
    let args: Vec<_> = operands.map(as_int).into_iter().chain(mask).collect();
    out.emit(Op::Assert(claim), &args, Type::VOID);
}

pub(crate) fn assert_outcome(out: &mut impl Builder, claim: Claim, condition: Value, outcome: bool) {
    let expected = out.int(Type::BOOL, outcome.into());
    assert(out, claim, [condition, expected], None);
}

pub(crate) fn assert_low_zeros(out: &mut impl Builder, value: Value, zeros: u32) {
    if zeros > 0 {
        let low_bits = out.int(out.ty(value), (u64::MAX >> (64 - zeros.min(64))) as i64);
        assert(out, Claim::Alignment, [value, low_bits], None);
    }
}

/// Asserts all that the builder knows of each integer, at its first use.
pub(crate) fn assert_known_bits(function: Function) -> Function {
    if !is_self_checking() {
        return function;
    }
    let mut seen = EntitySet::new();
    tidy(rewrite(&function, &mut |out, inst, args| {
        for &value in args.iter().filter(|&&arg| !matches!(inst.op, Op::Assert(_)) && seen.insert(arg)) {
            let (ty, known) = (out.ty(value), out.known_bits(value));
            if !ty.scalar.is_int() || out.function()[value].op.is_const() {
                continue;
            }
            if known.max < ty.scalar.ones() {
                let max = out.int(ty, known.max as i64);
                assert(out, Claim::Range, [value, max], None);
            }
            assert_low_zeros(out, value, known.zeros);
            if known.is_single_bit {
                let lower = out.binary_imm(Add, value, -1);
                assert(out, Claim::SingleBit, [value, lower], None);
            }
        }
        None
    }))
}

/// The function's second parameter must point to a [`Task`].
pub(crate) fn lower_assertions(function: Function) -> Function {
    if !is_self_checking() {
        return function;
    }
    let mut out = Cursor::new(function);
    for block in out.function.blocks.keys() {
        out.switch_to(block);
        for value in std::mem::take(&mut out.function[block].insts) {
            let inst = out.function[value].clone();
            let Op::Assert(claim) = inst.op else {
                out.function[block].insts.push(value);
                continue;
            };
            let fails = failure(&mut out, claim, &inst.args);
            let address = out.offset(out.function.params()[1], offset_of!(Task, false_claim) as i64);
            let report = out.int(Type::I64, FalseClaim { claim, line: inst.location.line.into() }.encode() as i64);
            let before = out.load(Space::Generic.into(), address, Type::I64);
            let now = out.select(fails, report, before);
            out.store(Space::Generic.into(), address, now);
        }
    }
    out.function
}

fn failure(out: &mut Cursor, claim: Claim, args: &[Value]) -> Value {
    let (a, b) = (args[0], args[1]);
    let mut fails = match claim {
        Claim::Range | Claim::NoAlias => out.compare(Condition::ULt, b, a),
        Claim::Alignment | Claim::SingleBit => {
            let common = out.binary(And, a, b);
            out.compare_imm(Condition::Ne, common, 0)
        }
        _ => out.compare(Condition::Ne, a, b),
    };
    if let Some(&mask) = args.get(2) {
        fails = out.binary(And, fails, mask);
    }
    if out.ty(fails).is_vector() { out.emit(Op::Any, &[fails], Type::BOOL) } else { fails }
}
