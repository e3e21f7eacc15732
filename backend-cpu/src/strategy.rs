//! What the settings mean for code generation on this CPU.

use std::sync::LazyLock;

use oxcl_codegen::Generator;
use oxcl_frontend::log::{self, Level};
use oxcl_passes::Diagnostics;
use oxcl_settings::{Codegen, SETTINGS};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tuning {
    Timed,
    /// A kernel keeps its first plan.
    Off,
    /// Each launch takes the next plan, untimed.
    All,
}

pub(crate) struct Strategy {
    /// For launches with enough work; `None` keeps every launch on the scalar path.
    pub wide: Option<Generator>,
    /// Whether every launch has enough work.
    pub is_forced: bool,
    pub tuning: Tuning,
    /// With [`Tuning::All`], whether each plan shares its first launch with the one before.
    pub always_compares: bool,
    pub diagnostics: Diagnostics,
}

pub(crate) static STRATEGY: LazyLock<Strategy> = LazyLock::new(|| {
    let best = [Generator::Avx512, Generator::Avx2].into_iter().find(|wide| wide.is_supported());
    let best = Some(best.unwrap_or(Generator::Cranelift));
    // Vector code and prefetching read bytes that the source does not, which is harmless but would be reported.
    let is_exact = SETTINGS.is_under_memcheck && SETTINGS.codegen.is_none();
    let (wide, is_forced) = match SETTINGS.codegen {
        None if is_exact => (None, true),
        None => (best, false),
        Some(Codegen::Scalar) => (None, true),
        Some(Codegen::Cranelift) => (Some(Generator::Cranelift), true),
        Some(Codegen::Avx2) if Generator::Avx2.is_supported() => (Some(Generator::Avx2), true),
        Some(Codegen::Avx512) if Generator::Avx512.is_supported() => (Some(Generator::Avx512), true),
        Some(other) => {
            log::error(format_args!("OXCL_CODEGEN asks for {other:?}, which this machine lacks, and is ignored"));
            (best, false)
        }
    };
    let (tuning, always_compares) = match SETTINGS.tuning {
        _ if is_exact => (Tuning::Off, false),
        oxcl_settings::Tuning::Timed => (Tuning::Timed, false),
        oxcl_settings::Tuning::Off => (Tuning::Off, false),
        oxcl_settings::Tuning::All => (Tuning::All, false),
        oxcl_settings::Tuning::Race => (Tuning::All, true),
    };
    let diagnostics =
        Diagnostics { self_check: SETTINGS.self_check, pass_limit: SETTINGS.pass_limit.unwrap_or(usize::MAX) };
    if SETTINGS.pass_limit.is_some() && log::enabled(Level::Info) {
        diagnostics.passes().zip(1..).for_each(|(pass, number)| log::write(format_args!("pass {number}: {pass}")));
    }
    Strategy { wide, is_forced, tuning, always_compares, diagnostics }
});
