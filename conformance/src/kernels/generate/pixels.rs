//! Arithmetic on neighbouring bytes and shorts, as in filters on images. A compiler may keep it in narrow lanes.

use super::Generator;
use super::control::Flow;
use super::expressions::{COMPARISONS, combine};
use crate::kernels::program::Contents;
use crate::kernels::tree::Binary::*;
use crate::kernels::tree::*;
use crate::number::Number;
use crate::number::Scalar::*;

impl Generator {
    pub(super) fn pixels(&mut self, _: &Flow) -> Vec<Stmt> {
        let (lanes, channels) =
            self.pick(&[(1, 1), (1, 1), (1, 1), (1, 1), (1, 2), (1, 3), (1, 4), (2, 1), (4, 1), (16, 1)]);
        let narrow = [UChar, UChar, UChar, Char, Char, UShort, Short].map(|scalar| scalar.times(lanes));
        let (stored, start) = (self.pick(&narrow), self.read(self.scope.global_id).with(Mul, channels));
        // C promotes a scalar's operands in any case.
        let computed = self.pick(&[stored, Int.times(lanes), Int.times(lanes), UInt.times(lanes)]);
        let mut operands = Vec::new();
        for _ in 0..2 {
            let (ty, contents) = (
                if self.one_in(4) { self.pick(&narrow) } else { stored },
                self.pick(&[Contents::Random, Contents::Extreme]),
            );
            let input = self.input(ty.into(), contents);
            operands.extend((0..channels + 1).map(|at| self.element(input, start.clone().with(Add, at)).to(computed)));
        }
        let ty = if self.one_in(4) { self.number_type().scalar.times(lanes) } else { stored };
        let output = self.output(ty.into());
        let store = |channel: usize| {
            let depth = self.rng.u32(1..4);
            let value = self.narrow_formula(computed, &operands, depth);
            Stmt::assign(self.element(output, start.clone().with(Add, channel)), self.fit(value, ty))
        };
        let stores = (0..channels).map(store).collect();
        if self.one_in(4) { vec![Stmt::branch(self.condition(false, 0), stores, Vec::new())] } else { stores }
    }

    fn narrow_formula(&mut self, ty: Number, operands: &[Expr], depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1) else { return self.pick(operands) };
        let a = self.narrow_formula(ty, operands, depth);
        let b = match self.rng.u8(..4) {
            0 => Expr::constant(ty, self.pick(&[0, 1, 2, 3, 77, 127, 128, 255, 256, -1, -128, 32767])),
            _ => self.narrow_formula(ty, operands, depth.saturating_sub(1)),
        };
        match self.rng.u8(..10) {
            0 | 1 => {
                self.pick(&[Builtin::Min, Builtin::Max, Builtin::AbsDiff, Builtin::AddSat, Builtin::Rhadd]).of([a, b])
            }
            2 => Builtin::Abs.of([a]),
            3 | 4 => a.with(self.pick(&[Shl, Shr, Shr]), self.rng.usize(1..8)),
            5 => a.clone().is(self.pick(&COMPARISONS), b).choose(a, self.pick(operands)),
            6 => a.is(self.pick(&COMPARISONS), b).to(ty),
            _ => combine(self.pick(&[Add, Add, Sub, Sub, Mul, And, Or, Xor]), a, b),
        }
    }
}
