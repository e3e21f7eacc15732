//! The variables that steer code generation.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use oxcl_codegen::Generator;
use oxcl_frontend::log::{self, Level};
use oxcl_ir::SUB_GROUP_SIZES;
use oxcl_passes::Diagnostics;

#[derive(Clone, Copy, Default, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Tuning {
    #[default]
    Timed,
    /// A kernel keeps its first plan.
    Off,
    /// Each launch takes the next plan, untimed, which lets a test reach them all.
    #[strum(serialize = "all", serialize = "race")]
    All,
}

pub(crate) struct Settings {
    /// For launches with enough work; `None` keeps every launch on the scalar path.
    pub wide: Option<Generator>,
    /// Whether every launch has enough work.
    pub is_forced: bool,
    pub tuning: Tuning,
    /// With [`Tuning::All`], whether each plan shares its first launch with the one before.
    pub always_compares: bool,
    /// For the kernels that require none.
    pub sub_group_size: u16,
    pub diagnostics: Diagnostics,
    pub dump: Option<PathBuf>,
    pub perf_map: bool,
}

pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let best = [Generator::Avx512, Generator::Avx2]
        .into_iter()
        .find(|wide| wide.is_supported())
        .unwrap_or(Generator::Cranelift);
    let (wide, is_forced) = match env::var("OXCL_CODEGEN").unwrap_or_default().as_str() {
        "" => (Some(best), false),
        "scalar" => (None, true),
        "cranelift" => (Some(Generator::Cranelift), true),
        "avx2" if Generator::Avx2.is_supported() => (Some(Generator::Avx2), true),
        "avx512" if Generator::Avx512.is_supported() => (Some(Generator::Avx512), true),
        other => {
            log::error(format_args!("OXCL_CODEGEN={other} is not available on this machine, and is ignored"));
            (Some(best), false)
        }
    };
    let tuning = env::var("OXCL_TUNE").ok().and_then(|name| name.parse().ok()).unwrap_or_default();
    let is = |name, wanted| env::var_os(name).is_some_and(|value| value == wanted);
    let pass_limit = env::var("OXCL_PASS_LIMIT").ok().and_then(|limit| limit.parse().ok());
    let diagnostics =
        Diagnostics { self_check: is("OXCL_SELF_CHECK", "1"), pass_limit: pass_limit.unwrap_or(usize::MAX) };
    if pass_limit.is_some() && log::enabled(Level::Info) {
        diagnostics.passes().zip(1..).for_each(|(pass, number)| log::write(format_args!("pass {number}: {pass}")));
    }
    let wanted = env::var("OXCL_SUB_GROUP_SIZE").unwrap_or_default();
    let sub_group_size = SUB_GROUP_SIZES.into_iter().find(|size| size.to_string() == wanted);
    if sub_group_size.is_none() && !wanted.is_empty() {
        log::error(format_args!("OXCL_SUB_GROUP_SIZE={wanted} is not one of {SUB_GROUP_SIZES:?}, and is ignored"));
    }
    Settings {
        sub_group_size: sub_group_size.unwrap_or(SUB_GROUP_SIZES[0]),
        wide,
        is_forced,
        tuning,
        dump: env::var_os("OXCL_DUMP").filter(|dir| !dir.is_empty()).map(PathBuf::from),
        perf_map: is("OXCL_PERF_MAP", "1"),
        always_compares: is("OXCL_TUNE", "race"),
        diagnostics,
    }
});
