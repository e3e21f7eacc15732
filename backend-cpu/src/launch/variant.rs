//! The code for one kind of launch: quick scalar code at first, and tuned code once there is work to repay it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_passes::{Plan, Specialisation};

use super::arguments::Arguments;
use super::execute::{Job, Outcome};
use super::plan::Planner;
use super::range::Range;
use super::routine::{Routine, Source};
use super::settings::{SETTINGS, Tuning};
use super::tuning::{Contender, Contenders, Start, Tuner};

/// After this many, a new local size gets code that serves all sizes.
const MOST_LOCAL_SIZES: usize = 12;
/// After this many, the oldest is dropped.
const MOST_VARIANTS: usize = 48;
/// Running and compiling both take time by the instruction, so the work-items alone say whether vectorising pays.
const ITEMS_WORTH_VECTORISING: u64 = 16 << 10;
/// That no longer holds past this many of a kernel's own instructions, of which a work-item seldom runs many.
const LARGEST_VECTORISED_AT_ONCE: u64 = 40_000;
/// A larger kernel keeps its calls for good.
const LARGEST_INLINED: u64 = 2_000_000;
/// About what it takes to inline, vectorise and compile one of those instructions.
const TIME_PER_INSTRUCTION: Duration = Duration::from_nanos(1500);
/// Past this many instructions the wide generator compiles sooner than Cranelift, and its code is faster too.
const LARGEST_QUICK_CRANELIFT: u64 = 4000;

pub(super) struct Variant {
    pub known: Specialisation,
    quick: Option<Contender>,
    /// What is left of the time that `quick` may run before better code is made.
    allowance: Duration,
    /// By the lengths of rows.
    tuners: Vec<([u16; 3], Tuner)>,
}

impl Source<'_> {
    /// Whether even its best code calls subroutines.
    pub fn always_calls(&self) -> bool {
        self.needs.own_instructions(false) > LARGEST_INLINED && self.needs.has_subroutines
    }

    /// Whether it starts on scalar code that calls its subroutines, however large the launch.
    fn starts_cautiously(&self) -> bool {
        let is_large = self.needs.own_instructions(false) > LARGEST_VECTORISED_AT_ONCE && !SETTINGS.is_forced;
        let is_asked = SETTINGS.tuning == Tuning::All && self.needs.has_subroutines;
        (is_large || is_asked || self.always_calls()) && !self.needs.has_sub_groups
    }
}

impl Variant {
    /// Gives the code for a launch, and whether that may still change. `work` counts runs of straight code.
    pub fn contenders(
        &mut self,
        source: Source,
        range: &Range,
        arguments: &Arguments,
        work: u64,
    ) -> Result<(Contenders, bool), LaunchError> {
        let (rows, is_cautious) = (range.row_class(), source.starts_cautiously());
        let mut tuned = self.tuners.iter().position(|(tuned, _)| *tuned == rows);
        let is_worthwhile =
            self.allowance.is_zero() || (!is_cautious && (source.must_vectorise() || work >= ITEMS_WORTH_VECTORISING));
        if let (None, Some(generator)) = (tuned, source.generator().filter(|_| is_worthwhile)) {
            let start = Start {
                known: Specialisation { keeps_calls: source.always_calls(), ..self.known.clone() },
                planner: Planner::new(&self.known, source.needs, rows, generator),
                generator,
                quick: self.quick.as_ref().or(self.tuners.iter().find_map(|(_, tuner)| tuner.scalar_code())).cloned(),
                must_win: is_cautious && SETTINGS.tuning == Tuning::Timed,
                steady: arguments.constants(&source.kernel.params),
            };
            tuned = Some(self.tuners.len());
            self.tuners.push((rows, Tuner::new(source, start)?));
        }
        if let Some((_, tuner)) = tuned.map(|index| &mut self.tuners[index]) {
            return Ok((tuner.contenders(source, arguments)?, tuner.is_searching()));
        }
        if self.quick.is_none() {
            self.compile_quickly(source)?;
        }
        Ok((self.quick.iter().cloned().collect(), is_cautious && !source.always_calls()))
    }

    fn compile_quickly(&mut self, source: Source) -> Result<(), LaunchError> {
        let (started, keeps_calls) = (Instant::now(), source.starts_cautiously());
        let wide = source.generator().filter(|_| source.needs.instructions > LARGEST_QUICK_CRANELIFT);
        let wide = if source.program.options.is_checked { SETTINGS.wide } else { wide };
        let compile = || {
            let body = Arc::new(source.body(Specialisation { keeps_calls, ..self.known.clone() })?);
            Routine::compile(source, body, Plan::SCALAR, None, wide.unwrap_or(Generator::Cranelift), Effort::Quick)
        };
        self.quick = Some(source.compiling(compile)?.into());
        self.allowance = match keeps_calls {
            false => 2 * started.elapsed(),
            true if source.always_calls() => Duration::MAX,
            true if SETTINGS.tuning == Tuning::All => Duration::from_nanos(1),
            true => started.elapsed() + TIME_PER_INSTRUCTION * source.needs.own_instructions(false) as u32,
        };
        Ok(())
    }

    pub fn record(&mut self, job: &Job, outcome: Outcome, time: Duration) {
        match self.tuners.iter_mut().find(|(tuned, _)| *tuned == job.range.row_class()) {
            Some((_, tuner)) => tuner.record(&job.source.kernel.name, job.contenders, outcome, job.part.items(), time),
            None => self.allowance = self.allowance.saturating_sub(time),
        }
    }
}

/// May make `known` more general, to bound the number of variants.
pub(super) fn find_or_add<'a>(variants: &'a mut Vec<Variant>, known: &mut Specialisation) -> &'a mut Variant {
    let find = |known: &Specialisation| variants.iter().rposition(|variant| variant.known == *known);
    let mut found = find(known);
    if found.is_none()
        && variants.iter().filter(|variant| variant.known.local_size != known.local_size).count() >= MOST_LOCAL_SIZES
    {
        known.local_size = None;
        found = find(known);
    }
    if let Some(index) = found {
        return &mut variants[index];
    }
    if variants.len() == MOST_VARIANTS {
        variants.remove(0);
    }
    variants.push_mut(Variant { known: known.clone(), quick: None, allowance: Duration::MAX, tuners: Vec::new() })
}
