//! Machine code for one plan of one kind of launch.

use std::sync::{Arc, OnceLock};

use oxcl_codegen::{Code, Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::log::{self, Level};
use oxcl_frontend::{fork, system};
use oxcl_ir::Function;
use oxcl_passes::abi::{Entry, Task};
use oxcl_passes::{Body, FalseClaim, Host, Lowered, Needs, Plan, Registers, Specialisation};
use parking_lot::Mutex;

use super::LinkedProgram;
use super::range::Tile;
use super::scratch::Scratch;
use super::settings::SETTINGS;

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
pub(super) struct Source<'a> {
    pub program: &'a LinkedProgram,
    pub kernel: &'a oxcl_ir::Kernel,
    pub needs: &'a Needs,
}

/// Runs `work` on a thread with this much stack to spare, and waits.
pub(super) fn on_large_stack<T: Send>(
    bytes: usize,
    work: impl FnOnce() -> Result<T, LaunchError> + Send,
) -> Result<T, LaunchError> {
    let thread = system::thread_builder("oxcl-deep", bytes + (8 << 20));
    // SAFETY: the thread is joined at once. A scope would leave a block on the client's thread that looks like a leak.
    let running = thread.and_then(|thread| unsafe { thread.spawn_unchecked(work) });
    let running = running.map_err(|error| LaunchError(format!("cannot start a thread: {error}")))?;
    running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Source<'_> {
    /// Runs passes on a stack that is large enough for this kernel.
    pub fn compiling<T: Send>(&self, work: impl FnOnce() -> Result<T, LaunchError> + Send) -> Result<T, LaunchError> {
        let (_mode, _delay) = (super::KernelFloatMode::enter(), fork::Delay::begin());
        let heap = self.needs.instructions.saturating_mul(HEAP_BYTES_PER_INSTRUCTION).min(MOST_HEAP_ASKED_FOR) as usize;
        let work = || {
            system::check_room(heap).map_err(|error| LaunchError(format!("no room to compile: {error}")))?;
            SETTINGS.diagnostics.during(work)
        };
        let from_unrolling =
            if self.needs.has_loops { self.needs.blocks.saturating_mul(256).min(MOST_UNROLLED_BLOCKS) } else { 0 };
        match self.needs.blocks.saturating_add(from_unrolling) {
            ..=BLOCKS_ON_ANY_STACK => work(),
            blocks => on_large_stack((blocks.min(1 << 18) * STACK_BYTES_PER_BLOCK) as usize, work),
        }
    }

    /// Whether to use lanes even where the scalar path would be faster.
    pub fn must_vectorise(&self) -> bool {
        self.needs.has_sub_groups || SETTINGS.is_forced
    }

    /// For vectorised code, if the kernel is to have any.
    pub fn generator(&self) -> Option<Generator> {
        SETTINGS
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
            subroutine: &|symbol| self.program.subroutines.address(symbol),
            printf: crate::printf::printf as *const () as u64,
            registers: Registers { count: generator.vector_registers(), bytes: generator.vector_bytes() },
        })
    }
}

/// Cranelift takes what another generator declines, but for a self-check, which must not let that go unseen.
pub(super) fn generate(
    function: &Function,
    generator: Generator,
    effort: Effort,
) -> Result<(Code, Generator), LaunchError> {
    let is_strict = SETTINGS.diagnostics.self_check;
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
fn self_check_failure(error: &dyn std::fmt::Display) -> LaunchError {
    if SETTINGS.diagnostics.self_check && !log::enabled(Level::Error) {
        log::write(format_args!("{error}"));
    }
    LaunchError(error.to_string())
}

/// Code that is compiled when it is first needed, for all plans of a body.
pub(super) struct General {
    plan: Plan,
    routine: OnceLock<Routine>,
    compiling: Mutex<()>,
}

impl General {
    pub fn new(plan: Plan) -> Arc<Self> {
        Arc::new(Self { plan, routine: OnceLock::new(), compiling: Mutex::default() })
    }

    /// A failure is not kept, since memory may be short only for now.
    fn get_or(&self, compile: impl FnOnce() -> Result<Routine, LaunchError>) -> Result<&Routine, LaunchError> {
        let _turn = (!self.is_compiled()).then(|| self.compiling.lock());
        self.routine.get().map_or_else(|| compile().map(|routine| self.routine.get_or_init(|| routine)), Ok)
    }

    pub fn is_compiled(&self) -> bool {
        self.routine.get().is_some()
    }
}

pub(super) struct Routine {
    pub body: Arc<Body>,
    pub plan: Plan,
    generator: Generator,
    code: Code,
    /// The stack that its subroutines take.
    callees_bytes: u32,
    gang_bytes: u64,
    gangs_interleave: bool,
    pub may_bail_out: bool,
    /// For the ends of rows and the gangs that bail out, if there can be any.
    pub general: Option<Arc<General>>,
}

impl Routine {
    /// Call it within [`Source::compiling`].
    pub fn compile(
        source: Source,
        body: Arc<Body>,
        plan: Plan,
        general: Option<Arc<General>>,
        generator: Generator,
        effort: Effort,
    ) -> Result<Self, LaunchError> {
        let started = std::time::Instant::now();
        let callees_bytes = source.program.subroutines.prepare(source, body.callees())?;
        let Lowered { function, gang_bytes, gangs_interleave, may_bail_out } = source.lower(&body, plan, generator);
        let (code, generator) = generate(&function, generator, effort)?;
        let routine =
            Self { body, plan, generator, code, callees_bytes, gang_bytes, gangs_interleave, may_bail_out, general };
        let (name, bytes) = (&source.kernel.name, routine.code.bytes().len());
        if log::enabled(Level::Info) {
            log::write(format_args!("compiled {name}: {routine}, {bytes} bytes, in {:.2?}", started.elapsed()));
        }
        super::report::publish(name, &routine, &function, generator, &routine.code);
        Ok(routine)
    }

    pub fn has_calls(&self) -> bool {
        self.body.callees().next().is_some()
    }

    /// Whether this generator would make the same code at full effort. Only Cranelift ever spares any.
    pub fn is_at_best(&self, generator: Generator) -> bool {
        self.generator == generator && generator != Generator::Cranelift
    }

    pub fn frame_bytes(&self) -> u32 {
        self.code.frame_bytes().saturating_add(self.callees_bytes)
    }

    /// For a work-group of this size.
    pub fn private_bytes(&self, mut size: [u64; 3]) -> u64 {
        // A group that forms one row has no more gangs than one whose rows each round up.
        let along = &mut size[usize::from(self.plan.dimension)];
        *along = along.div_ceil(self.plan.lanes.into());
        self.gang_bytes.saturating_mul(if self.gangs_interleave { size.iter().product() } else { 1 })
    }

    /// Runs every work-item of the tile, and returns how many gangs bailed out at first.
    ///
    /// # Safety
    /// `launch` must be as [`Entry`] says, for a launch of the kind that the code was made for. `scratch` must be
    /// this thread's, large enough for the local and private memory and for a list of all gangs of the tile.
    pub unsafe fn run(
        &self,
        source: Source,
        launch: &[u64],
        scratch: &Scratch,
        tile: Tile,
    ) -> Result<u64, LaunchError> {
        let (along, lanes) = (usize::from(self.plan.dimension), u64::from(self.plan.lanes));
        let Some(general) = self.general.as_deref() else {
            // SAFETY: as the caller promises.
            unsafe { self.call(launch, scratch, tile) }?;
            return Ok(0);
        };
        let whole = tile.with(along, tile.start[along], tile.end[along] - tile.extent(along) % lanes);
        // SAFETY: as the caller promises; and gangs fill `whole` exactly.
        let bailed_out = if whole.volume() > 0 { unsafe { self.call(launch, scratch, whole) }? } else { &[] };
        let gangs = bailed_out
            .iter()
            .map(|&start| Tile { start, end: start.map(|id| id + 1) }.with(along, start[along], start[along] + lanes));
        let mut rest = gangs
            .chain([tile.with(along, whole.end[along], tile.end[along])])
            .filter(|rest| rest.volume() > 0)
            .peekable();
        if rest.peek().is_some() {
            let compile = || Self::compile(source, self.body.clone(), general.plan, None, self.generator, Effort::Full);
            let general = general.get_or(|| source.compiling(compile))?;
            let own = Scratch::new(0, general.gang_bytes, 0)?;
            let run_rest = || {
                // SAFETY: general code takes rows of any length and keeps no list, and rows have no local memory.
                rest.try_for_each(|rest| unsafe { general.call(launch, &own, rest) }.map(drop))
            };
            super::execute::with_room_for(general.frame_bytes(), run_rest)?;
        }
        Ok(bailed_out.len() as u64)
    }

    /// Gives the first ids of the gangs that bailed out.
    unsafe fn call<'a>(&self, launch: &[u64], scratch: &'a Scratch, tile: Tile) -> Result<&'a [[u64; 3]], LaunchError> {
        let mut task = Task {
            start: tile.start,
            end: tile.end,
            scratch: scratch.bounds,
            bailed_out: scratch.list,
            false_claim: 0,
        };
        // SAFETY: the code is an `Entry`, and the caller vouches for its arguments.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.code.address())(launch.as_ptr(), &raw mut task) };
        if let Some(claim) = FalseClaim::decode(task.false_claim) {
            return Err(self_check_failure(&format_args!("{claim}, in code that is {self}")));
        }
        Ok(match (task.bailed_out - scratch.list) as usize / size_of::<[u64; 3]>() {
            0 => &[],
            // SAFETY: the code has just written this many entries.
            count => unsafe { std::slice::from_raw_parts(scratch.list as *const _, count) },
        })
    }
}

impl std::fmt::Display for Routine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let calls = if self.has_calls() { ", with calls" } else { "" };
        write!(f, "{}{calls}, {:?}", Plan { speculate: self.may_bail_out, ..self.plan }, self.generator)
    }
}
