//! All the code that one kernel has.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_ir::{ParamKind, Space};
use oxcl_passes::{Body, Memory, Needs, Plan, Specialisation};
use parking_lot::Mutex;

use super::background::{Priority, Task};
use super::general::General;
use super::limits::Limits;
use super::{Demand, Routine, Source, StepwiseCode, Variant};
use crate::strategy::STRATEGY;

/// Of variants, and of pieces of general code. After this many, the oldest is dropped.
const MOST_KEPT: usize = 64;
/// In instructions: of a kernel, and of all in a program. They bound what is spent on kernels that never run.
const LARGEST_AHEAD: u64 = 40_000;
const MOST_AHEAD: u64 = 400_000;

pub(crate) struct KernelCode {
    pub needs: Needs,
    limits: OnceLock<Limits>,
    generals: Mutex<Vec<Arc<General>>>,
    /// Kinds of launch that differ only in the lengths of their rows mostly want the same.
    tuned: Mutex<Vec<Weak<Routine>>>,
    variants: Mutex<Vec<Arc<Variant>>>,
    ahead: [OnceLock<Option<Task>>; 2],
    /// How many work-items end before a worker could wake, at the last launch's pace.
    pub most_brief_items: AtomicU64,
    /// Whether any of its code has had a loop that may wait for another work-item.
    pub waits: AtomicBool,
    pub(super) stepwise: OnceLock<Result<StepwiseCode, LaunchError>>,
}

impl KernelCode {
    pub fn new(needs: Needs) -> Self {
        let (limits, generals, tuned, variants, ahead, most_brief_items, waits, stepwise) = Default::default();
        Self { needs, limits, generals, tuned, variants, ahead, most_brief_items, waits, stepwise }
    }
}

fn keep<T>(list: &mut Vec<Arc<T>>, new: Arc<T>) -> Arc<T> {
    list.drain(..usize::from(list.len() == MOST_KEPT));
    list.push_mut(new).clone()
}

impl<'a> Source<'a> {
    pub fn limits(&self) -> &'a Limits {
        self.code.limits.get_or_init(|| Limits::of(*self))
    }

    /// What holds for a usual launch: one of whole work-groups, without an offset, on separate buffers.
    pub(super) fn usual_launch(&self) -> Specialisation {
        let has_local_argument = self.kernel.params.iter().any(|param| param.kind == ParamKind::Pointer(Space::Local));
        Specialisation {
            dimensions: 3,
            by_groups: self.needs.shares_within_groups() || has_local_argument,
            one_row: self.needs.has_sub_groups,
            local_size: self.kernel.required_group_size,
            memory: Memory { small_objects: true, distinct_buffers: true },
            ..Specialisation::default()
        }
    }

    /// Has an idle worker make the general code for a usual launch, since a kernel is mostly created in order to run.
    pub fn compile_ahead(&self) {
        self.code.ahead[0].get_or_init(|| {
            let generator = self.generator().filter(|_| self.is_worth_compiling_ahead())?;
            let mut known = self.usual_launch();
            known.local_size.take_if(|_| !known.by_groups && !self.needs.sees_groups);
            let general = keep(&mut self.code.generals.lock(), General::new(*self, &known, true));
            Some(self.in_background(Priority::Ahead, move |source| {
                // Code for the few work-items that are left over can wait for the other kernels.
                if general.compile_ahead(source, generator).unwrap_or(false) {
                    let for_rest = move |source: Source| _ = general.routine(source, None);
                    source.code.ahead[1].get_or_init(|| Some(source.in_background(Priority::Ahead, for_rest)));
                }
            }))
        });
    }

    fn is_worth_compiling_ahead(&self) -> bool {
        let (needs, size) = (self.needs, self.needs.own_instructions(self.general_calls()));
        // Code is always made for the formats of images and samplers.
        let has_formats =
            self.kernel.params.iter().any(|it| matches!(it.kind, ParamKind::Image(..) | ParamKind::Sampler));
        let is_foreseeable = !has_formats && !needs.counts_dimensions && !needs.has_sub_groups;
        let has_idle_core = crate::device().description().compute_units > 1;
        // A test of one generator must get the same code each time.
        (is_foreseeable
            && has_idle_core
            && !STRATEGY.is_forced
            && self.limits().refusal.is_none()
            && size <= LARGEST_AHEAD)
            && self.program.compiled_ahead.fetch_add(size, Relaxed) < MOST_AHEAD
    }

    /// The work is dropped if the program is released first.
    pub(super) fn in_background(&self, priority: Priority, work: impl FnOnce(Source) + Send + 'static) -> Task {
        let (program, index) = (Arc::downgrade(self.program), self.index);
        Task::spawn(priority, move || _ = program.upgrade().map(|program| work(program.source(index))))
    }

    #[inline]
    pub fn variant(
        &self,
        known: &Specialisation,
        rows: [u16; 3],
        demand: &Demand,
    ) -> Result<Arc<Variant>, LaunchError> {
        let find = |variants: &[Arc<Variant>]| variants.iter().rfind(|it| it.is_for(known, rows)).cloned();
        if let Some(variant) = find(&self.code.variants.lock()) {
            return Ok(variant);
        }
        let new = Variant::new(*self, known.clone(), rows, self.general(known)?, demand)?;
        let mut variants = self.code.variants.lock();
        Ok(find(&variants).unwrap_or_else(|| keep(&mut variants, new)))
    }

    /// Call it within [`Self::compiling`].
    pub(super) fn routine(
        &self,
        body: &Arc<Body>,
        plan: Plan,
        generator: Generator,
    ) -> Result<Arc<Routine>, LaunchError> {
        let is_it = |it: &Arc<Routine>| (it.body.known(), it.plan, it.generator) == (body.known(), plan, generator);
        if let Some(routine) = self.code.tuned.lock().iter().filter_map(Weak::upgrade).find(is_it) {
            return Ok(routine);
        }
        let routine = Routine::compile(*self, body.clone(), plan, generator, Effort::Full)?;
        let mut tuned = self.code.tuned.lock();
        tuned.retain(|routine| routine.strong_count() > 0);
        tuned.push(Arc::downgrade(&routine));
        Ok(routine)
    }

    /// It has a body.
    fn general(&self, known: &Specialisation) -> Result<Arc<General>, LaunchError> {
        loop {
            let mut generals = self.code.generals.lock();
            let fitting = generals.iter().find(|it| it.serves(*self, known)).cloned();
            let general = fitting.unwrap_or_else(|| keep(&mut generals, General::new(*self, known, false)));
            drop(generals);
            if general.has_body() && general.serves(*self, known) {
                return Ok(general);
            }
            self.stalling(|| general.body(*self))?;
        }
    }
}
