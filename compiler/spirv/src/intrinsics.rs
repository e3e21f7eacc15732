//! The helper functions that LLVM's SPIR-V writers make for intrinsics that have no instruction.
//!
//! LLVM's reader turns a helper back into its intrinsic by name, so nothing there runs the body, and some bodies are
//! wrong: that of `umul.with.overflow` compares the quotient with the wrong factor, and those of `fshl` and `fshr`
//! shift by the whole width when the count is 0. Calls of these go by the name here too. The bodies for `memset`,
//! `bswap`, `bitreverse` and `sadd.with.overflow` are right, and run as they are.

use oxcl_ir::{BinaryOp, Builder, Condition, Value};

use crate::Result;
use crate::translator::{Operation, Translator};

const PREFIXES: [&str; 3] = ["spirv.llvm_", "llvm_bitreverse_", "llvm_sadd_with_overflow_"];

/// Each module that needs a helper exports a copy of its own.
pub fn is_helper(symbol: &str) -> bool {
    PREFIXES.iter().any(|prefix| symbol.starts_with(prefix))
}

impl Translator<'_> {
    /// The result of a call of `symbol`, if that goes by its name.
    pub fn intrinsic(&mut self, symbol: &str, call: &Operation<'_>) -> Result<Option<Value>> {
        let it = Operation { operands: call.operands.skip(1), ..*call };
        match symbol.strip_prefix("spirv.llvm_").and_then(|name| name.rsplit_once('_')) {
            Some(("umul_with_overflow", _)) => self.multiply_with_overflow(&it).map(Some),
            Some((name @ ("fshl" | "fshr"), _)) if let Some(bits) = self.wide_bits(it.ty) => {
                self.wide_funnel_shift(&it, bits, name == "fshl").map(Some)
            }
            Some((name @ ("fshl" | "fshr"), _)) => self.funnel_shift(&it, name == "fshl").map(Some),
            _ => Ok(None),
        }
    }

    fn multiply_with_overflow(&mut self, it: &Operation<'_>) -> Result<Value> {
        if self.wide_bits(self.part(it.ty, 0)?.1).is_some() {
            return Err("a product of more than 64 bits cannot be tested for overflow".into());
        }
        let [a, b] = self.operands(it, false)?;
        let (low, high) = (self.ir.binary(BinaryOp::Mul, a, b), self.ir.binary(BinaryOp::UMulHi, a, b));
        let product = self.truncate(low, self.part(it.ty, 0)?.1)?;
        // An integer of an odd width may overflow into its spare bits.
        let (is_wide, is_cut) =
            (self.ir.compare_imm(Condition::Ne, high, 0), self.ir.compare(Condition::Ne, product, low));
        let overflows = self.ir.binary(BinaryOp::Or, is_wide, is_cut);
        self.pair(it.ty, [product, overflows])
    }

    /// Shifts the bits of `high` and `low`, side by side, and keeps the half that they move towards.
    fn funnel_shift(&mut self, it: &Operation<'_>, leftwards: bool) -> Result<Value> {
        use BinaryOp::*;
        let ([high, low, count], spare) = (self.operands(it, false)?, self.ty(it.ty)?.spare_bits());
        let (out, width) = (&mut self.ir, i64::from(it.to.scalar.bits() - spare));
        if out.ty(high) != it.to {
            return Err("the result does not have the operands' type".into());
        }
        if high == low && spare == 0 {
            let count = if leftwards { count } else { out.negate(count) };
            return Ok(out.binary(Rotl, high, count));
        }
        let (kept, forwards, entering, backwards) =
            if leftwards { (high, Shl, low, LShr) } else { (low, LShr, high, Shl) };
        // The other half moves in two steps, since one of the whole width would wrap to none.
        let (count, last) = (out.binary_imm(URem, count, width), out.int(it.to, width - 1));
        let (entering, rest) = (out.binary_imm(backwards, entering, 1), out.binary(Sub, last, count));
        let (kept, entering) = (out.binary(forwards, kept, count), out.binary(backwards, entering, rest));
        let joined = out.binary(Or, kept, entering);
        self.truncate(joined, it.ty)
    }
}
