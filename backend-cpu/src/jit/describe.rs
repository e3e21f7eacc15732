//! Shows the code that a kernel would get, without launching it.

use std::sync::Arc;

use oxcl_codegen::Generator;
use oxcl_frontend::backend::LaunchError;
use oxcl_passes::{Body, Inputs, Plan, Specialisation};

use super::{LinkedProgram, Source};
use crate::device::MAX_WORK_GROUP_SIZE;
use crate::tune::Prospects;

/// Stands in where the kernel requires no size.
const TYPICAL_GROUP: [u32; 3] = [64, 1, 1];

const UNOPTIMISED: &str = "-cl-opt-disable or OXCL_CODEGEN=scalar is set";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    Ir,
    Asm,
}

impl LinkedProgram {
    /// The first code for a large launch in three dimensions on separate buffers, after a line on its path.
    pub fn describe(self: &Arc<Self>, kernel: usize, emit: Emit) -> Result<String, String> {
        let source = self.source(kernel);
        let (needs, local_size) = (source.needs, source.kernel.required_group_size.unwrap_or(TYPICAL_GROUP));
        if local_size.iter().fold(1_u32, |items, &size| items.saturating_mul(size)) as usize > MAX_WORK_GROUP_SIZE {
            let name = &source.kernel.name;
            return Ok(format!(
                "; {name}: cannot run, since a work-group has {MAX_WORK_GROUP_SIZE} work-items at most"
            ));
        }
        let usual = source.usual_launch();
        let (by_groups, calls) = (usual.by_groups || needs.sees_groups, source.tuned_calls());
        let known = Specialisation { by_groups, local_size: Some(local_size), calls, ..usual };
        let rows =
            [0, 1, 2].map(|d| known.row_length(d).filter(|_| known.by_groups).map_or(256, |row| 1 << row.ilog2()));
        let generator = source.generator().unwrap_or(Generator::Cranelift);
        let describe = || {
            let body = source.body(known.clone())?;
            let first = || Prospects::of(&body, source.planner(&known, rows, generator), None).first();
            let (plan, path) = match source.generator().map(|_| first()) {
                None => (Plan::SCALAR, format!("not vectorised: {UNOPTIMISED}")),
                Some((plan, None)) => (plan, plan.to_string()),
                Some((Plan::SCALAR, Some(reason))) => (Plan::SCALAR, format!("not vectorised: {reason}")),
                Some((plan, Some(reason))) => (plan, format!("{plan}; not vectorised across work-items: {reason}")),
            };
            let function = source.lower(&body, plan, generator).function;
            let code = match emit {
                Emit::Ir => function.to_string(),
                Emit::Asm => {
                    oxcl_codegen::assembly(&function, generator).map_err(|error| LaunchError(error.to_string()))?
                }
            };
            Ok(format!("; {}: {path}\n{code}", source.kernel.name))
        };
        source.compiling(describe).map_err(|error| error.0)
    }
}

impl Source<'_> {
    /// Why a launch runs on scalar code.
    pub(super) fn why_scalar(&self, body: &Body, rows: [u16; 3], inputs: Inputs) -> String {
        let Some(generator) = self.generator() else {
            return if self.program.options.is_checked { "--check is on" } else { UNOPTIMISED }.into();
        };
        let estimate = || Ok(Prospects::of(body, self.planner(body.known(), rows, generator), Some(inputs)).first().1);
        match self.compiling(estimate) {
            Ok(Some(reason)) => reason.to_string(),
            _ => "it has not run long enough to pay for vector code, or that was slower in a trial".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use oxcl_frontend::backend::Source;

    #[test]
    fn a_kernel_that_requires_too_large_a_group_has_no_code() {
        let source = b"kernel __attribute__((reqd_work_group_size(32, 1u << 31, 1))) void k() { barrier(1); }";
        let built = crate::device().compiler().build(Source::Text(source), "").unwrap();
        let described = crate::describe(&*built.program, None, super::Emit::Ir).unwrap();
        assert_eq!(described, ["; k: cannot run, since a work-group has 4096 work-items at most"]);
    }
}
