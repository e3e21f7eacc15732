//! The `OXCL_*` variables, which `docs/command.md` describes. No other crate reads them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings::read(std::env::vars_os()));

/// Those of the packaging scripts, the README's recipes and the tests.
const NOT_THE_DRIVERS: [&str; 5] = ["OXCL_BINARIES", "OXCL_BLESS", "OXCL_TEST_ERRORS", "OXCL_TEST_LOADER", "OXCL_URL"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    /// Failed calls, builds and commands.
    Error,
    /// Also each build and each launch.
    Info,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckMode {
    Off,
    On,
    /// Notices are faults, and work-items that write the same value race too.
    Strict,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeviceType {
    Cpu,
    Gpu,
    Accelerator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Codegen {
    Scalar,
    Cranelift,
    Avx2,
    Avx512,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tuning {
    Timed,
    /// A kernel keeps its first plan.
    Off,
    /// Each launch takes the next plan, untimed, which lets a test reach them all.
    All,
    /// Like `All`, and each plan shares its first launch with the one before.
    Race,
}

pub struct Settings {
    pub threads: Option<usize>,
    pub device_type: DeviceType,
    pub sub_group_size: u16,
    pub driver: Option<PathBuf>,
    pub device: Option<OsString>,
    pub seed: u64,

    pub check: CheckMode,
    pub check_exit: Option<i32>,
    pub check_list: Option<PathBuf>,
    pub check_records: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub suppressions: Option<PathBuf>,

    pub log: Option<LogLevel>,
    pub debug: bool,
    pub coverage: Option<PathBuf>,
    pub symbols: Option<PathBuf>,
    pub records: Option<PathBuf>,
    pub trace: Option<PathBuf>,
    pub dump: Option<PathBuf>,
    pub perf_map: bool,
    /// valgrind has preloaded that tool's library.
    pub is_under_memcheck: bool,

    pub codegen: Option<Codegen>,
    pub tuning: Tuning,
    pub self_check: bool,
    pub pass_limit: Option<usize>,

    /// The unknown names and values, in words.
    pub problems: Vec<String>,
}

/// The variables that have not been taken yet. An empty one counts as unset.
struct Reader {
    left: BTreeMap<String, OsString>,
    problems: Vec<String>,
}

impl Reader {
    fn text<T: From<OsString>>(&mut self, name: &str) -> Option<T> {
        self.left.remove(name).map(T::from)
    }

    /// The inner `None` is for a value that `parse` refuses.
    fn parsed<T>(&mut self, name: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<Option<T>> {
        let text = self.left.remove(name)?;
        let value = text.to_str().and_then(|text| parse(&text.trim().to_ascii_lowercase()));
        self.problems.extend(value.is_none().then(|| format!("{name} is {text:?}, which is not {expected}")));
        Some(value)
    }

    fn number<T: FromStr>(&mut self, name: &str) -> Option<T> {
        self.parsed(name, "a whole number in its range", |text| text.parse().ok())?
    }

    /// The first choice is the default. `otherwise` is what an unknown value gives.
    fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)], otherwise: T) -> T {
        let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
        let find = |text: &str| choices.iter().find(|(word, _)| *word == text).map(|&(_, value)| value);
        self.parsed(name, &format!("one of {}", words.join(", ")), find)
            .map_or(choices[0].1, |it| it.unwrap_or(otherwise))
    }

    fn switch(&mut self, name: &str) -> bool {
        self.choice(name, &[("0", false), ("1", true)], false)
    }

    fn finish(mut self) -> Vec<String> {
        let unknown = self.left.keys().filter(|name| !NOT_THE_DRIVERS.contains(&name.as_str()));
        self.problems.extend(unknown.map(|name| format!("{} is no variable of OxCL's", name.escape_debug())));
        self.problems
    }
}

impl Settings {
    fn read(variables: impl Iterator<Item = (OsString, OsString)>) -> Self {
        use {CheckMode::*, Codegen::*, DeviceType::*};
        let variables = variables.filter(|(_, value)| !value.is_empty());
        let mut left = BTreeMap::from_iter(variables.map(|(name, value)| (name.to_string_lossy().into_owned(), value)));
        let preloaded = left.remove("LD_PRELOAD").unwrap_or_default();
        left.retain(|name, _| name.starts_with("OXCL_"));
        let mut it = Reader { left, problems: Vec::new() };
        let (error, info) = (Some(LogLevel::Error), Some(LogLevel::Info));
        let paths = [("scalar", Scalar), ("cranelift", Cranelift), ("avx2", Avx2), ("avx512", Avx512)];
        let paths = [&[("default", None)][..], &paths.map(|(word, path)| (word, Some(path)))].concat();
        let tunings = [("default", Tuning::Timed), ("off", Tuning::Off), ("all", Tuning::All), ("race", Tuning::Race)];
        Self {
            threads: it.number::<std::num::NonZero<usize>>("OXCL_THREADS").map(Into::into),
            device_type: it.choice(
                "OXCL_DEVICE_TYPE",
                &[("cpu", Cpu), ("gpu", Gpu), ("accelerator", Accelerator)],
                Cpu,
            ),
            sub_group_size: it.choice("OXCL_SUB_GROUP_SIZE", &[("8", 8), ("16", 16), ("32", 32), ("64", 64)], 8),
            driver: it.text("OXCL_DRIVER"),
            device: it.text("OXCL_DEVICE"),
            seed: it.number("OXCL_SEED").unwrap_or(0),
            // A slip of the finger must not turn a check off.
            check: it.choice("OXCL_CHECK", &[("0", Off), ("off", Off), ("1", On), ("on", On), ("strict", Strict)], On),
            check_exit: it.number("OXCL_CHECK_EXIT"),
            check_list: it.text("OXCL_CHECK_LIST"),
            check_records: it.text("OXCL_CHECK_RECORDS"),
            report: it.text("OXCL_REPORT"),
            suppressions: it.text("OXCL_SUPPRESSIONS"),
            log: it.choice(
                "OXCL_LOG",
                &[("0", None), ("off", None), ("1", error), ("error", error), ("info", info)],
                error,
            ),
            debug: it.switch("OXCL_DEBUG"),
            coverage: it.text("OXCL_COVERAGE"),
            symbols: it.text("OXCL_SYMBOLS"),
            records: it.text("OXCL_RECORDS"),
            trace: it.text("OXCL_TRACE"),
            dump: it.text("OXCL_DUMP"),
            perf_map: it.switch("OXCL_PERF_MAP"),
            is_under_memcheck: preloaded.to_string_lossy().contains("vgpreload_memcheck"),
            codegen: it.choice("OXCL_CODEGEN", &paths, None),
            tuning: it.choice("OXCL_TUNE", &tunings, Tuning::Timed),
            self_check: it.switch("OXCL_SELF_CHECK"),
            pass_limit: it.number("OXCL_PASS_LIMIT"),
            problems: it.finish(),
        }
    }
}

#[test]
fn unknown_names_and_values_are_named_and_the_rest_is_read() {
    let variables = [
        ("OXCL_TUNE", "of"),
        ("OXCL_THREAD", "2"),
        ("OXCL_THREADS", " 3"),
        ("OXCL_CHECK", "yes"),
        ("OXCL_DEVICE_TYPE", "GPU"),
        ("OXCL_DUMP", ""),
        ("OXCL_URL", "x"),
        ("HOME", "/"),
    ];
    let settings = Settings::read(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
    assert_eq!((settings.tuning, settings.threads, settings.check), (Tuning::Timed, Some(3), CheckMode::On));
    assert_eq!((settings.device_type, settings.dump), (DeviceType::Gpu, None));
    assert_eq!(
        settings.problems,
        [
            "OXCL_CHECK is \"yes\", which is not one of 0, off, 1, on, strict",
            "OXCL_TUNE is \"of\", which is not one of default, off, all, race",
            "OXCL_THREAD is no variable of OxCL's",
        ]
    );
}
