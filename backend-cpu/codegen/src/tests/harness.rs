//! Memory between guard pages, test data, and the comparison of all generators with the reference.

use fastrand::Rng;
use oxcl_ir::{Access, Builder, Cast, Condition, Cursor, Function, Scalar, Space, Type, Value, eval};
use oxcl_os::memory::{GUARD_BYTES, map_guarded};

use super::reference::Reference;
use crate::cross::Machine;
use crate::{Code, Effort, Generator, compile_verified, cranelift, has_fma};

pub const INTS: [Scalar; 4] = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];
pub const FLOATS: [Scalar; 3] = [Scalar::F16, Scalar::F32, Scalar::F64];
pub const GLOBAL: Access = Access { space: Space::Global, volatile: false };

pub fn numbers() -> impl Iterator<Item = Scalar> {
    INTS.into_iter().chain(FLOATS)
}

pub fn one_of<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// Bits that favour the edges: small numbers, powers of two and their neighbours, ties, and special floats.
pub fn sample(rng: &mut Rng, scalar: Scalar) -> u64 {
    let power = |rng: &mut Rng| 1u64 << rng.u32(..scalar.bits());
    let bits = match rng.u8(..6) {
        0 => rng.u64(..),
        _ if scalar.is_float() => {
            let size = match rng.u8(..4) {
                0 => one_of(rng, &[0.0, 1.0, f64::INFINITY, f64::NAN, 65520.0, 1e-40, 1e-310, 6e-8]),
                1 => f64::from(rng.u16(..600)) / 2.0,
                2 => (1.0 + f64::from(rng.u16(..2048)) / 2048.0) * 2f64.powi(rng.i32(-27..66)),
                _ => 2f64.powi(one_of(rng, &[7, 8, 15, 16, 23, 31, 32, 52, 63, 64])),
            };
            let nudge = one_of(rng, &[0, 0, 1, -1]);
            eval::float_bits(scalar, if rng.bool() { size } else { -size }).wrapping_add_signed(nudge)
        }
        1 => one_of(rng, &[0, 1, u64::MAX, scalar.sign_bit(), scalar.sign_bit() - 1]),
        2 => rng.i64(-70..70) as u64,
        3 => (rng.i64(..) >> rng.u32(..64)) as u64,
        4 => power(rng).wrapping_add_signed(rng.i64(-1..2)),
        _ => {
            let top = power(rng);
            (top | top >> one_of(rng, &[11, 24, 53]) | rng.u64(..2)).wrapping_mul(one_of(rng, &[1, u64::MAX]))
        }
    };
    bits & scalar.ones()
}

/// A function of one address, under construction, with the memory that it reads and writes.
pub struct Case {
    pub code: Cursor,
    pub rng: Rng,
    pub start: Value,
    /// Where each loaded value lies.
    inputs: Vec<(usize, Type)>,
    /// Bytes that are the same in every round.
    fixed: Vec<(usize, Vec<u8>)>,
    /// Bytes that must end as 1.
    required: Vec<usize>,
    pub used_bytes: usize,
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let function = Function::new(&[Type::PTR], Type::VOID);
        let start = function.params()[0];
        let (code, rng) = (Cursor::new(function), Rng::with_seed(seed));
        Self { code, rng, start, inputs: Vec::new(), fixed: Vec::new(), required: Vec::new(), used_bytes: 0 }
    }

    pub fn reserve(&mut self, bytes: u32) -> Value {
        let at = self.used_bytes.next_multiple_of(8);
        self.used_bytes = at + bytes as usize;
        self.code.offset(self.start, at as i64)
    }

    /// A value that is new in each round.
    pub fn input(&mut self, ty: Type) -> Value {
        if ty.scalar == Scalar::Bool {
            let scalar = one_of(&mut self.rng, &INTS);
            let [a, b] = [(); 2].map(|()| self.input(ty.with_scalar(scalar)));
            return self.code.compare(one_of(&mut self.rng, &[Condition::SLt, Condition::ULt]), a, b);
        }
        let address = self.reserve(ty.bytes());
        self.inputs.push((self.used_bytes - ty.bytes() as usize, ty));
        self.code.load(GLOBAL, address, ty)
    }

    /// These lanes, hidden from the compiler.
    pub fn opaque(&mut self, scalar: Scalar, lanes: &[u64]) -> Value {
        let ty = Type::new(scalar, lanes.len() as u16);
        let address = self.reserve(ty.bytes());
        let bytes = lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(scalar.bytes() as usize));
        self.fixed.push((self.used_bytes - ty.bytes() as usize, bytes.collect()));
        self.code.load(GLOBAL, address, ty)
    }

    pub fn constant(&mut self, ty: Type, uniform: bool) -> Value {
        let lanes: Vec<_> = (0..if uniform { 1 } else { ty.lanes }).map(|_| self.sample(ty.scalar)).collect();
        self.code.function.constant_lanes(ty, &lanes)
    }

    fn sample(&mut self, scalar: Scalar) -> u64 {
        if scalar == Scalar::Bool { self.rng.u64(..2) } else { sample(&mut self.rng, scalar) }
    }

    /// The value with a number in place of each NaN, whose bits are left open.
    pub fn without_nans(&mut self, value: Value) -> Value {
        let ty = self.code.ty(value);
        if !ty.scalar.is_float() {
            return value;
        }
        let (is_nan, stand_in) = (self.code.compare(Condition::FNe, value, value), self.code.float(ty, 1234.0));
        self.code.select(is_nan, stand_in, value)
    }

    pub fn output(&mut self, value: Value) {
        let value = match self.code.ty(value).scalar {
            Scalar::Bool => {
                self.code.cast(one_of(&mut self.rng, &[Cast::Zext, Cast::Sext]), value, one_of(&mut self.rng, &INTS))
            }
            _ => self.without_nans(value),
        };
        let address = self.reserve(self.code.ty(value).bytes());
        self.code.store(GLOBAL, address, value);
    }

    /// Demands that every lane of the mask is on, even where the reference cannot tell.
    pub fn require(&mut self, mask: Value) {
        let ones = self.code.cast(Cast::Zext, mask, Scalar::I8);
        let (bytes, address) = (self.code.ty(ones).bytes(), self.reserve(self.code.ty(ones).bytes()));
        self.required.extend(self.used_bytes - bytes as usize..self.used_bytes);
        self.code.store(GLOBAL, address, ones);
    }

    /// Runs the function on fresh inputs `rounds` times. The used bytes end at a guard page; with `at_start` they
    /// begin at one. Where the reference leaves a byte open, the generators must still agree.
    pub fn check(mut self, rounds: usize, at_start: bool) {
        self.code.terminate(oxcl_ir::Terminator::Return(None));
        let function = &self.code.function;
        let mut map = map_guarded(self.used_bytes).unwrap();
        let room = map.len() - 2 * GUARD_BYTES;
        let memory = &mut map[GUARD_BYTES + if at_start { 0 } else { room - self.used_bytes }..][..self.used_bytes];
        let compiled = compile_all(function);
        for _ in 0..rounds {
            let mut initial = vec![0; self.used_bytes];
            self.rng.fill(&mut initial);
            for &(at, ty) in &self.inputs {
                for lane in initial[at..][..ty.bytes() as usize].chunks_mut(ty.scalar.bytes() as usize) {
                    lane.copy_from_slice(&sample(&mut self.rng, ty.scalar).to_le_bytes()[..lane.len()]);
                }
            }
            self.fixed.iter().for_each(|(at, bytes)| initial[*at..][..bytes.len()].copy_from_slice(bytes));
            let (start, known) = (memory.as_ptr() as u64, initial.iter().copied().map(Some).collect());
            let mut reference = Reference { function, start, memory: known, values: Default::default() };
            reference.run(&[start]);
            self.required.iter().for_each(|&at| reference.memory[at] = Some(1));
            for (name, code) in &compiled {
                memory.copy_from_slice(&initial);
                call(code, memory.as_mut_ptr());
                for (at, (expected, &got)) in reference.memory.iter_mut().zip(memory.iter()).enumerate() {
                    let expected = *expected.get_or_insert(got);
                    assert!(expected == got, "{name}: byte {at} is {got:#x}, not {expected:#x}, in\n{function}");
                }
            }
        }
    }
}

pub fn call(code: &Code, address: *mut u8) {
    oxcl_os::kernel_abi! { type Entry = unsafe fn(*mut u8); }
    // SAFETY: every test compiles a function of one address, and passes the memory that it accesses.
    unsafe { std::mem::transmute::<*const u8, Entry>(code.address())(address) }
}

/// With every verifier on. A generator that declines the function fails the test.
pub fn compile_all(function: &Function) -> Vec<(String, Code)> {
    let baseline = cranelift_native::builder_with_options(false).unwrap();
    let baseline =
        cranelift::compile(function, &*cranelift::configure(baseline, Effort::Quick, true).unwrap(), has_fma());
    let mut all = vec![("baseline CPU".into(), baseline.and_then(Code::new))];
    let generators =
        [Generator::Cranelift, Generator::Avx2, Generator::Avx512].into_iter().filter(|it| it.is_supported());
    all.extend(
        generators.map(|generator| (format!("{generator:?}"), compile_verified(function, generator, Effort::Full))),
    );
    // An emulator would only repeat, slowly, what the host has generated for other machines.
    let others = if std::env::var_os("QEMU_CPU").is_some() { &[] } else { Machine::ALL };
    for machine in others.iter().filter(|it| it.generator() == Generator::Cranelift || !it.generator().is_supported()) {
        all.extend(machine.check(function).err().map(|error| (format!("{machine:?}"), Err(error))));
    }
    let unwrap = |(name, code): (String, Result<_, _>)| match code {
        Ok(code) => (name, code),
        Err(error) => panic!("{name}: {error} in\n{function}"),
    };
    all.into_iter().map(unwrap).collect()
}
