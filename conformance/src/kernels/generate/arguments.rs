//! What a kernel is given: values, buffers and tables.

use super::Generator;
use crate::kernels::case::LAUNCHES;
use crate::kernels::program::{Contents, Storage};
use crate::kernels::tree::*;
use crate::number::Scalar;

impl Generator {
    /// An argument with these lanes. In some launches, integers may be a little different.
    pub(super) fn argument(&mut self, prefix: &str, ty: Type, lanes: Vec<u64>) -> usize {
        let scalars = self.program.layout(ty).0;
        let change = |(&bits, (_, scalar)): (&u64, (_, Scalar))| match self.rng.u8(..6) {
            by @ 1..=2 if !scalar.is_float() => scalar.wrap(i128::from(bits) + i128::from(by)),
            _ => bits,
        };
        let changed = lanes.iter().zip(scalars).map(change).collect();
        self.declare(prefix, ty, Storage::Argument([lanes, changed]))
    }

    pub(super) fn random_argument(&mut self) -> usize {
        let ty = self.data_type();
        let lanes = self.program.layout(ty).0.into_iter().map(|(_, scalar)| self.constant_bits(scalar)).collect();
        self.argument("arg", ty, lanes)
    }

    /// Mostly none. Otherwise one launch, all from one on, or every other.
    pub(super) fn launches_to_change(&mut self) -> u16 {
        let (first, all) = (self.rng.usize(1..LAUNCHES - 2), (1 << LAUNCHES) - 1);
        if self.one_in(5) { self.pick(&[1, all, all, 0x155]) << first & all } else { 0 }
    }

    /// A scalar that a compiler knows at once, learns from the launches, or never learns.
    pub(super) fn given(&mut self, scalar: Scalar, bits: u64) -> Expr {
        match self.rng.u8(..8) {
            0 | 1 => Expr::of_lanes(scalar, &[bits]),
            2..=4 if !scalar.is_float() => self.loaded(scalar, bits),
            _ => {
                let argument = self.argument("n", scalar.into(), vec![bits]);
                self.read(argument)
            }
        }
    }

    /// An integer that a compiler never learns. It is read once, or at each use, which invites hoisting.
    pub(super) fn loaded(&mut self, scalar: Scalar, bits: u64) -> Expr {
        let input = self.input(scalar.into(), Contents::Between { first: bits.into(), count: 1 });
        let load = self.element(input, self.index(0));
        if self.one_in(2) {
            return load;
        }
        let value = self.define("m", load);
        self.read(value)
    }

    pub(super) fn given_size(&mut self, size: usize) -> Expr {
        self.given(self.index_type.scalar, size as u64)
    }

    pub(super) fn input(&mut self, ty: Type, contents: Contents) -> usize {
        self.declare("in", ty, Storage::Buffer { read_only: true, contents })
    }

    pub(super) fn output(&mut self, ty: Type) -> usize {
        self.declare("out", ty, Storage::OUTPUT)
    }

    /// An entry of a new table of constants.
    pub(super) fn table_entry(&mut self, uniform: bool) -> Expr {
        let (ty, length) = (self.number_type(), self.rng.usize(2..10));
        let (table, index) = (self.declare("table", ty.into(), Storage::Table { length }), self.below(length, uniform));
        self.element(table, index)
    }
}
