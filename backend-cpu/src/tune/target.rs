//! What each generator's code costs to run and to make.
//!
//! The figures are rough, and only their ratios matter: a faster machine runs and compiles faster alike.

use std::time::Duration;

use oxcl_codegen::Generator;
use oxcl_passes::Costs;

/// Of one simple operation, as the estimates count them, with the waits for memory of a first launch.
const OPERATION_NANOS: f32 = 0.3;
/// To inline and optimise one instruction of a work-item, and to estimate its plans.
const BODY_NANOS: f32 = 2000.0;
/// Of any piece of code, for mapping it and for the loops around it.
const FIXED_COMPILE_NANOS: f32 = 300_000.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub generator: Generator,
    pub costs: Costs,
    /// The vector registers that are free for values, beside constants and masks.
    pub free_registers: u32,
    /// The values past those that memory operands hold at little cost.
    pub cheap_spills: u32,
    /// To compile one simple operation.
    compile_nanos: f32,
}

impl Target {
    pub fn of(generator: Generator) -> Self {
        let (lanes, registers) = (generator.vector_bytes() as u16 / 4, generator.vector_registers());
        let (costs, kept_registers, cheap_spills, compile_nanos) = match generator {
            // It has no gather or masked access, and takes no operand from a spill slot.
            Generator::Cranelift => (
                Costs { lanes, arithmetic: 1.2, shuffled_access: 4.0, gather: 8.0, scatter: 10.0, long_product: 12.0 },
                3,
                2,
                6000.0,
            ),
            Generator::Avx2 => (Costs::TYPICAL, 3, 6, 2500.0),
            // Cores start fewer 512-bit operations in a cycle, or split them. Masks have registers of their own.
            Generator::Avx512 => (
                Costs { lanes, arithmetic: 1.6, shuffled_access: 7.0, gather: 24.0, scatter: 32.0, long_product: 8.0 },
                2,
                4,
                2500.0,
            ),
        };
        Self { generator, costs, free_registers: registers - kept_registers, cheap_spills, compile_nanos }
    }

    pub fn running_time(operations: f32) -> Duration {
        nanos(operations * OPERATION_NANOS)
    }

    pub fn body_time(instructions: f32) -> Duration {
        nanos(instructions * BODY_NANOS + FIXED_COMPILE_NANOS / 2.0)
    }

    pub fn compile_time(&self, operations: f32) -> Duration {
        nanos(operations * self.compile_nanos + FIXED_COMPILE_NANOS)
    }
}

/// The cast saturates, at a figure that leaves room for sums.
fn nanos(count: f32) -> Duration {
    Duration::from_nanos(count as u64)
}
