//! Formulas that a compiler may know a shorter way to, and others that only look like them.
//!
//! Random expressions seldom use an operand twice, or constants that fit together. These are written in postfix, where
//! `a`, `b` and `c` are operands; `k` is a shift's count, `r` the rest of the width, `m` a mask of `k` bits and `w` the
//! width less one; `d` is a divisor and `n` any constant; and the name of a type converts to it.

use strum::VariantArray;

use super::Generator;
use super::control::Flow;
use super::expressions::{accumulate, combine};
use crate::kernels::tree::*;
use crate::number::{Number, Scalar};

#[rustfmt::skip]
const OF_INTEGERS: &[&str] = &[
    // One operand, or one and a constant.
    "a a -", "a a ^", "a a &", "a a min", "a a <=", "a 0 +", "a 0 *", "a 1 /", "a 1 %", "a -1 |", "a 0 mul_hi", "0 a <<",
    "a n + n +", "a d * d *", "a n max n max", "a k << k <<", "a k >> r >>", "a m & k >>", "a m & m min", "a m & 0 max",
    "a k << m &", "a k << 1 |", "a m & m 1 + %", "a m & abs", "a m & d /", "a m & d %", "a d /", "a d %", "a w 2 + rotate",
    "a b w & <<", "a b w & >>", "a b w & rotate", "a 1 b 3 & << %", "a 1 b 3 & << /", "a m & 1 b 3 & << %", "a b + b -",
    "a b + a -", "a 8 rotate", "a m & b m & 1 + /",
    // A number from its parts.
    "a k << a r >> |", "a k >> k << a m & +", "a d / d * a d % +", "b a b - +", "a b & a b ^ c & ^", "a b & c a b ^ & |",
    "a b max long a b min long -", "a uchar b uchar max uint a uchar b uchar min uint -",
    // Truth values and choices.
    "a b < a b ?", "a b <= b a ?", "a b < a a ?", "a b < 1 0 ?", "a b < 0 1 ?", "a b < -1 0 ?", "a b < n d ? d ==",
    "a b < 0 ==", "a b < a b >= &", "a b < a b >= |", "a b < b c < ^", "0 a b < -", "c a b < +", "a b < c 1 + c ?",
    "a b < c c 1 + ?", "a b < b c < a c == ?", "a b < 1 b c < ?", "a b < b c < 1 ?", "a b < 0 == a c ?", "a m & m <=",
    "a m & b m & <", "a m & m 1 + ==",
    // Narrower and wider types.
    "a int long b int long <", "a uint long b uint long <=", "a uint ulong n <", "a int long n ==", "a int long b int long &",
    "a uint ulong b uint 1 | ulong /", "a uint ulong k >>", "a uint ulong b uint ulong min", "a uchar ulong b uchar ulong *",
    "a uint m & ulong b uint m & ulong +", "a uint 7 & ulong 2 <<", "a int long b int long * n + int", "a int long k << int",
    "a uchar uint b uchar uint + 1 >> uchar", "a uchar int b uchar int + uchar", "a ushort uint b ushort uint * ushort",
    "a uchar int 1 >> b uchar int min uchar", "a uchar uint 3 << uchar", "a uint 255 & uchar uint", "a short char long",
    "a char short long", "a ulong m & float", "a int long float", "a uint long double", "a uint 1 >> float",
];

#[rustfmt::skip]
const OF_FLOATS: &[&str] = &[
    "a neg neg", "a fabs fabs", "a 1 *", "a 1 /", "a 4 /", "a d /", "a 0 +", "a 0 *", "a a -", "a a ==", "a b neg +",
    "a b neg -", "a 1 b mad", "a -1 b mad", "a 2 b mad", "a 1 b fma", "a b < a b ?", "a b < b a ?", "a b <= a b ?",
    "a b < 0 == a b ?", "a float double float", "a float double b float double + float", "a float double d * float",
    "a float double b float double / float", "a float double b float double * c float double + float", "a b fmod",
];

/// A near miss has one word replaced by another of its row.
const ALIKE: [&[&str]; 6] = [
    &["a", "b", "c"],
    &["k", "r", "m", "w", "d"],
    &["+", "-", "*"],
    &["&", "|", "^"],
    &["<", "<=", ">", ">=", "==", "!="],
    &["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"],
];

impl Generator {
    pub(super) fn identity(&mut self, ty: Number, uniform: bool, depth: u32) -> Expr {
        // Floats are divided exactly only under an option. No near miss brings a division back.
        let is_exact = |formula: &&str| !ty.scalar.is_float() || self.program.is_modern || !formula.contains('/');
        let formulas = if ty.scalar.is_float() { OF_FLOATS } else { OF_INTEGERS };
        let formula = self.pick(&formulas.iter().copied().filter(is_exact).collect::<Vec<_>>());
        let mut words: Vec<&str> = formula.split(' ').collect();
        let at = self.rng.usize(..2 * words.len());
        if let Some(word) = words.get_mut(at)
            && let Some(row) = ALIKE.iter().find(|row| row.contains(word))
        {
            *word = self.pick(row);
        }
        let operands = [(); 3].map(|()| self.number(ty, uniform, depth.min(1)));
        let (bits, count) = (i128::from(ty.scalar.bits()), self.rng.i128(1..ty.scalar.bits().min(32).into()));
        let divisor = self.pick(&[2, 3, 5, 6, 7, 10, 16, 24, 100, -3, -4]);
        let mut stack = Vec::new();
        for word in words {
            let value = match word {
                "a" | "b" | "c" => operands[usize::from(word.as_bytes()[0] - b'a')].clone(),
                "n" => Expr::new(ty, Node::Constant(self.constant_bits(ty.scalar)), []),
                "k" => Expr::constant(ty, count),
                "r" => Expr::constant(ty, bits - count),
                "m" => Expr::constant(ty, (1 << count) - 1),
                "w" => Expr::constant(ty, bits - 1),
                "d" => Expr::constant(ty, divisor),
                _ => word.parse().map_or_else(|_| apply(word, &mut stack), |number| Expr::constant(ty, number)),
            };
            stack.push(value);
        }
        self.fit(stack.remove(0), ty)
    }

    /// Stores each of several, so that no fault is lost in later arithmetic.
    pub(super) fn identities(&mut self, _: &Flow) -> Vec<Stmt> {
        let store = |_| {
            let (ty, depth) = (self.number_type(), self.pick(&[0, 0, 1]));
            let (place, value) = (self.output_of(ty.into(), false), self.identity(ty, false, depth));
            Stmt::assign(place.clone(), if ty.scalar.is_float() { value } else { accumulate(place, value) })
        };
        (0..4).map(store).collect()
    }
}

/// Takes an operation's operands off the stack. They are converted to the type of the first.
fn apply(word: &str, stack: &mut Vec<Expr>) -> Expr {
    let mut pop = || stack.pop().expect("the formulas are well formed");
    let last = pop();
    if let Some(scalar) = Scalar::VARIANTS.iter().find(|scalar| scalar.to_string() == word) {
        let lanes = last.number().lanes;
        last.to(scalar.times(lanes))
    } else if let Ok(op) = word.parse() {
        combine(op, pop(), last)
    } else if let Ok(op) = word.parse() {
        pop().is(op, last)
    } else if let Ok(name) = word.parse::<Builtin>() {
        let mut args: Vec<Expr> = [last].into_iter().chain((1..name.operands()).map(|_| pop())).collect();
        args.reverse();
        name.of(args.iter().map(|arg| arg.clone().to(args[0].number())).collect::<Vec<_>>())
    } else if word == "neg" {
        Expr::new(last.ty, Node::Negate, [last])
    } else {
        assert_eq!(word, "?");
        let then = pop();
        let ty = then.number();
        pop().to(ty.truth()).choose(then, last.to(ty))
    }
}
