//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::features::{DEFAULT_VERSION, DeviceLanguage, VERSIONS, Version};
use crate::revision::Revision;
use crate::warnings::Severities;
use std::path::PathBuf;

/// The call that an option string was given to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Build,
    Compile,
    Link,
}

/// The language of a program's text, which `-x` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    OpenClC,
    Wgsl,
}

/// Why an option string was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown option '{0}'")]
    Unknown(String),
    #[error("option '{0}' needs a value")]
    MissingValue(String),
    #[error("a quotation mark in the options is not closed")]
    UnclosedQuote,
    #[error("'-enable-link-options' needs '-create-library'")]
    LinkOptionsWithoutLibrary,
}

/// A `-D` or `-U` option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// The name may carry a parameter list.
    Define {
        name: String,
        value: String,
    },
    Undefine(String),
}

/// A parsed option string. Options that imply others have set them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// A unit is compiled for linking with others only at `Stage::Compile`.
    pub stage: Stage,
    pub revision: Revision,
    /// Lets a large unit with kernels leave out the functions that only another unit could call.
    pub may_omit_exports: bool,
    pub language: Language,
    pub macros: Vec<MacroOption>,
    pub include_dirs: Vec<PathBuf>,
    /// The text after `-cl-std=`. A version that is not supported fails the build, not the option string.
    pub standard: Option<String>,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub opt_disable: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    pub uniform_work_group_size: bool,
    pub kernel_arg_info: bool,
    pub debug: bool,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    pub severities: Severities,
    pub create_library: bool,
    pub enable_link_options: bool,
    /// No option sets this. It fills the module's `lines`, has each declaration take its slot's address again, and marks
    /// the subscripts of rows and members.
    pub for_checker: bool,
    /// No option sets this. It describes each function for debuggers, and marks each statement.
    pub describes: bool,
    /// No option sets this. It fills the module's `lines` with every line of the files that have code.
    pub keeps_text: bool,
    /// No option sets this. It refuses all but the standard language, with this device's versions and features.
    pub device: Option<&'static DeviceLanguage>,
}

impl Options {
    pub fn parse(text: &str, stage: Stage) -> Result<Self, OptionError> {
        Self::parse_under(Revision::default(), text, stage)
    }

    /// For the options that a binary holds.
    pub fn parse_under(revision: Revision, text: &str, stage: Stage) -> Result<Self, OptionError> {
        let mut options = Self { stage, revision, ..Self::default() };
        let mut words = split_words(text, revision)?.into_iter();
        while let Some(word) = words.next() {
            // Clients pass one string to both the compiler and the linker, on which its options have no effect.
            let known = options.set_math_flag(&word)
                || stage == Stage::Link && options.set_link_flag(&word)
                || options.set_compile_flag(&word)
                || options.set_valued(&word, &mut words)?;
            if !known {
                return Err(OptionError::Unknown(word));
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        options.unsafe_math |= options.fast_relaxed_math;
        options.finite_math_only |= options.fast_relaxed_math;
        options.no_signed_zeros |= options.unsafe_math;
        options.mad_enable |= options.unsafe_math;
        Ok(options)
    }

    /// The language version asked for, or `None` if it is not supported.
    pub fn version(&self) -> Option<Version> {
        let mut versions =
            VERSIONS.iter().copied().filter(|version| self.device.is_none_or(|it| it.versions.contains(version)));
        match &self.standard {
            Some(standard) => versions.find(|version| standard.eq_ignore_ascii_case(&format!("CL{version}"))),
            None => versions.rfind(|version| version.major == 1).or(Some(DEFAULT_VERSION)),
        }
    }

    fn set_math_flag(&mut self, word: &str) -> bool {
        let flag = match word {
            "-cl-denorms-are-zero" => &mut self.denorms_are_zero,
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => &mut self.no_signed_zeros,
            "-cl-unsafe-math-optimizations" => &mut self.unsafe_math,
            "-cl-finite-math-only" => &mut self.finite_math_only,
            "-cl-fast-relaxed-math" => &mut self.fast_relaxed_math,
            _ => return word == "-cl-no-subgroup-ifp",
        };
        *flag = true;
        true
    }

    fn set_link_flag(&mut self, word: &str) -> bool {
        let flag = match word {
            "-create-library" => &mut self.create_library,
            "-enable-link-options" => &mut self.enable_link_options,
            _ => return false,
        };
        *flag = true;
        true
    }

    fn set_compile_flag(&mut self, word: &str) -> bool {
        let flag = match word {
            "-cl-single-precision-constant" => &mut self.single_precision_constant,
            "-cl-fp32-correctly-rounded-divide-sqrt" => &mut self.correctly_rounded_divide_sqrt,
            "-cl-opt-disable" => &mut self.opt_disable,
            "-cl-mad-enable" => &mut self.mad_enable,
            "-cl-uniform-work-group-size" => &mut self.uniform_work_group_size,
            "-cl-kernel-arg-info" => &mut self.kernel_arg_info,
            "-g" => &mut self.debug,
            "-w" => &mut self.no_warnings,
            "-Werror" => &mut self.warnings_are_errors,
            // This is no warning: it passes options to the preprocessor.
            _ if word.starts_with("-Wp,") => return self.revision == Revision::First,
            "-Wno-error" => {
                self.warnings_are_errors = false;
                return true;
            }
            _ if let Some(option) = word.strip_prefix("-W") => {
                self.severities.apply(option);
                return true;
            }
            // These permit or request things that never change a program's meaning.
            _ => return matches!(word, "-cl-strict-aliasing" | "-O0" | "-O1" | "-O2" | "-O3"),
        };
        *flag = true;
        true
    }

    fn set_valued(&mut self, word: &str, rest: &mut impl Iterator<Item = String>) -> Result<bool, OptionError> {
        if let Some(standard) = word.strip_prefix("-cl-std=") {
            self.standard = Some(standard.to_owned());
            return Ok(true);
        }
        let Some((flag @ ("-D" | "-U" | "-I" | "-x"), attached)) = word.split_at_checked(2) else { return Ok(false) };
        let value = match attached {
            "" => rest.next().ok_or_else(|| OptionError::MissingValue(flag.to_owned()))?,
            _ => attached.to_owned(),
        };
        match flag {
            "-x" if value == "cl" => self.language = Language::OpenClC,
            "-x" if value == "wgsl" => self.language = Language::Wgsl,
            "-x" => return Err(OptionError::Unknown(format!("-x {value}"))),
            "-I" => self.include_dirs.push(value.into()),
            "-U" => self.macros.push(MacroOption::Undefine(value)),
            _ => {
                let (name, value) = value.split_once('=').unwrap_or((&value, "1"));
                self.macros.push(MacroOption::Define { name: name.to_owned(), value: value.to_owned() });
            }
        }
        Ok(true)
    }
}

/// Splits at white space outside double quotes.
///
/// Quotes group and are dropped, and `\"` is a quotation mark. The first revision keeps the quotes of `-DNAME="text"`
/// when they hold no space.
fn split_words(text: &str, revision: Revision) -> Result<Vec<String>, OptionError> {
    let mut words: Vec<String> = Vec::new();
    let mut word = String::new();
    let mut open_quote = None;
    let mut chars = text.chars().chain([' ']).peekable();
    while let Some(c) = chars.next() {
        match (c, open_quote) {
            ('\\', _) => word.push(chars.next_if_eq(&'"').unwrap_or(c)),
            ('"', None) => open_quote = Some(word.len()),
            ('"', Some(_)) if revision > Revision::First => open_quote = None,
            ('"', Some(start)) => {
                let in_definition = word.starts_with("-D") || words.last().is_some_and(|last| last == "-D");
                if in_definition && word[..start].contains('=') && !word[start..].contains([' ', '\t', '\n', '"']) {
                    word.insert(start, '"');
                    word.push('"');
                }
                open_quote = None;
            }
            (_, None) if c.is_ascii_whitespace() => {
                if !word.is_empty() {
                    words.push(std::mem::take(&mut word));
                }
            }
            _ => word.push(c),
        }
    }
    if open_quote.is_some() { Err(OptionError::UnclosedQuote) } else { Ok(words) }
}
