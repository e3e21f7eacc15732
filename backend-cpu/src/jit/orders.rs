//! Carries out one of the tuner's orders.

use std::sync::Arc;

use oxcl_codegen::Generator;
use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::log::{self, Level};
use oxcl_passes::{Body, Constants, Inputs, Specialisation};

use super::{Contender, Rest, Source, Variant};
use crate::tune::{Choice, Prospects};

/// The instructions of the largest kernel whose first plan is made for its arguments.
const LARGEST_SPECIALISED_AT_ONCE: u64 = 3000;

pub(super) enum Made {
    Prospects { prospects: Box<Prospects>, is_specialised: bool, knows_more: bool },
    Code(Contender),
}

/// A job's copy of the state, on which it works without the lock.
pub(super) struct Workpiece<'a> {
    pub variant: &'a Variant,
    pub source: Source<'a>,
    pub steady: Constants,
    /// For any arguments, and for the steady ones.
    pub bodies: [Option<Arc<Body>>; 2],
}

impl Workpiece<'_> {
    fn body(&mut self, is_specialised: bool) -> Result<Arc<Body>, LaunchError> {
        let (Variant { known, general, .. }, source) = (self.variant, self.source);
        let constants = self.steady.iter().filter(|_| is_specialised);
        let arguments = known.arguments.iter().chain(constants).copied().collect();
        let known = Specialisation { arguments, calls: source.tuned_calls(), ..known.clone() };
        let general = general.body(source)?;
        Ok(match &mut self.bodies[usize::from(is_specialised)] {
            Some(body) => body.clone(),
            none if *general.known() == known => none.insert(general.clone()).clone(),
            none => none.insert(Arc::new(source.body(known)?)).clone(),
        })
    }

    pub fn estimate(&mut self, inputs: Inputs) -> Result<Made, LaunchError> {
        let (variant, source) = (self.variant, self.source);
        // Known trip counts gain much, and a wrong guess on a small kernel costs little.
        let is_small = source.needs.instructions <= LARGEST_SPECIALISED_AT_ONCE;
        let is_specialised = source.needs.has_loops && is_small && !self.steady.is_empty();
        let body = self.body(is_specialised)?;
        let planner = source.planner(&variant.known, variant.rows, source.generator().unwrap_or(Generator::Cranelift));
        let prospects = Box::new(Prospects::of(&body, planner, Some(inputs)));
        match (prospects.first().1, prospects.speedup()) {
            _ if !log::enabled(Level::Info) => {}
            (Some(reason), _) => log::write(format_args!("{} is not vectorised: {reason}", source.kernel.name)),
            (None, gain) => {
                log::write(format_args!(
                    "{}: lanes should be {:.1} times as fast",
                    source.kernel.name,
                    gain.unwrap_or(1.0)
                ));
            }
        }
        Ok(Made::Prospects {
            prospects,
            is_specialised,
            knows_more: !Arc::ptr_eq(&body, variant.general.body(source)?),
        })
    }

    pub fn compile(&mut self, choice: Choice, best: Option<(Choice, Contender)>) -> Result<Contender, LaunchError> {
        let (body, variant, source) = (self.body(choice.is_specialised)?, self.variant, self.source);
        let compile = |plan| source.routine(&body, plan, choice.generator);
        let routine = match &best {
            Some((other, best)) if other.shares_code_with(&choice) => best.routine.clone(),
            _ => compile(choice.plan)?,
        };
        let dimension = choice.plan.dimension();
        let rest = match best {
            _ if !choice.masks_rest => Rest::General,
            Some((other, best)) if other.masks_rest && other.plan.dimension() == dimension => best.rest,
            _ => Rest::Own(compile(source.planner(&variant.known, variant.rows, choice.generator).masked(dimension))?),
        };
        Ok(Contender { routine, rest, strip: choice.strip })
    }
}
