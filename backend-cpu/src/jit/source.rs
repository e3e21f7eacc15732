//! One kernel of a program, and the calls into the passes and the code generators for it.

use std::sync::Arc;

use oxcl_codegen::{Code, Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::log::{self, Level};
use oxcl_frontend::{fork, trace};
use oxcl_ir::{Function, Module};
use oxcl_os::float_mode::KernelFloatMode;
use oxcl_os::sanitizer;
use oxcl_passes::{Body, Calls, Host, Lowered, Needs, Plan, Registers, Specialisation};

use super::LinkedProgram;
use super::kernel::KernelCode;
use crate::strategy::{STRATEGY, Tuning};
use crate::tune::{Planner, Target};
use crate::{pool, services};

/// A kernel with more of its own instructions takes long to inline, and a work-item seldom runs many of them.
const LARGEST_INLINED_AT_ONCE: u64 = 40_000;
/// A larger kernel shares the code of long functions that it calls from many places.
const LARGEST_REPEATED: u64 = 20_000;
/// A larger kernel keeps all its calls for good.
const LARGEST_INLINED: u64 = 2_000_000;

/// The passes recurse about once for each block and call. This many fit on the smallest stack that we support.
const BLOCKS_ON_ANY_STACK: u64 = 96;
const MOST_UNROLLED_BLOCKS: u64 = 16 << 10;
const STACK_BYTES_PER_BLOCK: u64 = 4 << 10;
/// A generous guess. Much of a huge kernel folds away, so no more than the second is asked for.
const HEAP_BYTES_PER_INSTRUCTION: u64 = 1 << 10;
const MOST_HEAP_ASKED_FOR: u64 = 512 << 20;

/// Blocks times instructions, since checking the allocation of registers takes that long.
const LARGEST_VERIFIED: usize = 1 << 15;

/// A kernel of a program.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub program: &'a Arc<LinkedProgram>,
    pub index: usize,
    pub kernel: &'a oxcl_ir::Kernel,
    pub needs: &'a Needs,
    pub code: &'a KernelCode,
}

/// Runs `work` on a thread with this much stack to spare, and waits.
pub(crate) fn on_large_stack<T: Send>(
    bytes: usize,
    work: impl FnOnce() -> Result<T, LaunchError> + Send,
) -> Result<T, LaunchError> {
    let work = || {
        let _passage = sanitizer::enter_driver();
        work()
    };
    let thread = oxcl_os::thread::builder("oxcl-deep", bytes + (8 << 20));
    // SAFETY: the thread is joined at once. A scope would leave a block on the client's thread that looks like a leak.
    let running = thread.and_then(|thread| unsafe { thread.spawn_unchecked(work) });
    let running = running.map_err(|error| LaunchError(format!("cannot start a thread: {error}")))?;
    running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Turns the recursion of a program that has just been linked into loops.
pub(crate) fn without_recursion(mut module: Module) -> Result<Module, LaunchError> {
    let blocks = module.functions.values().map(|(_, function)| function.blocks.len() as u64).max();
    on_large_stack(stack_bytes(blocks.unwrap_or(0)), move || {
        let _mode = KernelFloatMode::enter();
        oxcl_passes::remove_recursion(&mut module);
        Ok(module)
    })
}

fn stack_bytes(blocks: u64) -> usize {
    (blocks.min(1 << 18) * STACK_BYTES_PER_BLOCK) as usize
}

impl Source<'_> {
    /// Runs passes on a stack that is large enough for this kernel.
    pub fn compiling<T: Send>(&self, work: impl FnOnce() -> Result<T, LaunchError> + Send) -> Result<T, LaunchError> {
        let (_mode, _delay) = (KernelFloatMode::enter(), fork::Delay::begin());
        let heap = self.needs.instructions.saturating_mul(HEAP_BYTES_PER_INSTRUCTION).min(MOST_HEAP_ASKED_FOR) as usize;
        let work = || {
            oxcl_os::memory::check_room(heap).map_err(|error| LaunchError(format!("no room to compile: {error}")))?;
            trace::span("compile", &self.kernel.name, || STRATEGY.diagnostics.during(work))
        };
        let from_unrolling =
            if self.needs.has_loops { self.needs.blocks.saturating_mul(256).min(MOST_UNROLLED_BLOCKS) } else { 0 };
        let blocks = self.needs.blocks.saturating_add(from_unrolling);
        let stack_bytes = stack_bytes(blocks);
        if blocks <= BLOCKS_ON_ANY_STACK || stack_bytes <= pool::spare_stack() {
            return work();
        }
        on_large_stack(stack_bytes, work)
    }

    /// Whether other launches may belong to one of this kernel's.
    #[inline]
    pub fn has_family(&self) -> bool {
        self.needs.enqueues || self.program.initialisation.as_ref().is_some_and(|it| it.get() != Some(&Ok(())))
    }

    /// Does `work`, for which a launch stands still.
    pub fn stalling<T>(&self, work: impl FnOnce() -> T) -> T {
        trace::span("stall", &self.kernel.name, work)
    }

    /// Those that its general code keeps.
    pub fn general_calls(&self) -> Calls {
        let is_large = self.needs.own_instructions(Calls::None) > LARGEST_INLINED_AT_ONCE && !STRATEGY.is_forced;
        let is_asked = STRATEGY.tuning == Tuning::All;
        let keeps_all = (is_large || is_asked) && self.needs.has_subroutines && !self.needs.has_sub_groups;
        if keeps_all { Calls::All } else { self.tuned_calls() }
    }

    /// Those that even its best code keeps.
    pub fn tuned_calls(&self) -> Calls {
        let [inlined, with_leaves] = [Calls::None, Calls::Leaves].map(|calls| self.needs.own_instructions(calls));
        let is_repetitive = inlined > LARGEST_REPEATED && 3 * with_leaves < inlined;
        // A function that is called may wait for anything.
        let can_call = !self.needs.has_sub_groups && !self.needs.may_wait();
        match (is_repetitive || STRATEGY.always_compares) && can_call {
            true if with_leaves <= LARGEST_INLINED => Calls::Leaves,
            _ if inlined > LARGEST_INLINED && self.needs.has_subroutines => Calls::All,
            _ => Calls::None,
        }
    }

    pub fn planner(&self, known: &Specialisation, rows: [u16; 3], generator: Generator) -> Planner {
        Planner::new(known, self.needs, rows, Target::of(generator), STRATEGY.is_forced)
    }

    /// For vectorised code, if the kernel is to have any.
    pub fn generator(&self) -> Option<Generator> {
        STRATEGY
            .wide
            .filter(|_| self.program.options.optimise)
            .or(self.needs.has_sub_groups.then_some(Generator::Cranelift))
    }

    pub fn body(&self, known: Specialisation) -> Result<Body, LaunchError> {
        Body::new(&self.program.for_passes(), self.kernel, self.needs, known, oxcl_codegen::has_fma())
            .map_err(|error| LaunchError(error.to_string()))
    }

    pub fn lower(&self, body: &Body, plan: Plan, generator: Generator) -> Lowered {
        self.with_host(generator, |host| body.lower(self.kernel, self.needs, plan, host))
    }

    pub fn with_host<T>(&self, generator: Generator, work: impl FnOnce(&Host) -> T) -> T {
        work(&Host {
            variable: &|symbol| self.program.variables.address(symbol),
            subroutine: &|symbol, lanes| self.program.subroutines.address(symbol, lanes),
            printf: crate::printf::printf as *const () as u64,
            trap: services::trap as *const () as u64,
            serve: services::serve as *const () as u64,
            clock: services::read_clock as *const () as u64,
            registers: Registers { count: generator.vector_registers(), bytes: generator.vector_bytes() },
        })
    }
}

/// Cranelift takes what another generator declines, but for a self-check, which must not let that go unseen.
pub(crate) fn generate(
    function: &Function,
    generator: Generator,
    effort: Effort,
) -> Result<(Code, Generator), LaunchError> {
    let is_strict = STRATEGY.diagnostics.self_check;
    let is_small = function.blocks.len().saturating_mul(function.inst_count()) <= LARGEST_VERIFIED;
    let compile = if is_strict && is_small { oxcl_codegen::compile_verified } else { oxcl_codegen::compile };
    let compile = |generator| compile(function, generator, effort).map(|code| (code, generator));
    let declined = |error| {
        if is_strict || generator == Generator::Cranelift {
            return Err(error);
        }
        log::error(format_args!("{generator:?} left a function to Cranelift: {error}"));
        compile(Generator::Cranelift)
    };
    compile(generator).or_else(declined).map_err(|error| self_check_failure(&error))
}

/// Whoever asks for a self-check hears of its failure, even without a log.
pub(crate) fn self_check_failure(error: &dyn std::fmt::Display) -> LaunchError {
    if STRATEGY.diagnostics.self_check && !log::enabled(Level::Error) {
        log::write(format_args!("{error}"));
    }
    LaunchError(error.to_string())
}
