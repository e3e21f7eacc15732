//! The kinds of warning, under Clang's names, and how options and pragmas have each treated.

use std::collections::BTreeMap;

use strum::{EnumCount, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Warning {
    ArrayBounds,
    #[strum(serialize = "#warnings")]
    Directive,
    DivisionByZero,
    EmptyBody,
    ExcessInitializers,
    Format,
    FormatExtraArgs,
    FormatInsufficientArgs,
    IgnoredPragmas,
    ImplicitInt,
    IncompatiblePointerTypes,
    IncompatiblePointerTypesDiscardsQualifiers,
    IntConversion,
    LongDouble,
    MacroRedefined,
    Parentheses,
    ReturnType,
    ShiftCountOverflow,
    ShiftOpParentheses,
    TautologicalConstantOutOfRangeCompare,
    Uninitialized,
    UnknownAttributes,
    UnusedComparison,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Severity {
    Ignored,
    /// A warning, or under `-Werror` an error.
    #[default]
    Usual,
    NeverError,
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Severities([Severity; Warning::COUNT]);

impl Warning {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// A plain `-Werror` leaves the others as warnings, so that what builds on Clang builds here.
    pub fn is_default_on_clang(self) -> bool {
        !matches!(self, Self::Uninitialized | Self::ShiftCountOverflow)
    }

    pub fn is_error_on_clang(self) -> bool {
        matches!(self, Self::ImplicitInt | Self::IntConversion)
    }

    /// Those of Clang's groups around it that its name does not start with.
    fn groups(self) -> &'static [&'static str] {
        match self {
            Self::DivisionByZero => &["div-by-zero"],
            Self::Format | Self::FormatExtraArgs | Self::FormatInsufficientArgs => &["all", "most"],
            Self::ReturnType | Self::Uninitialized => &["all", "most"],
            Self::Parentheses | Self::ShiftOpParentheses => &["all", "parentheses"],
            Self::TautologicalConstantOutOfRangeCompare => {
                &["all", "most", "tautological-compare", "tautological-constant-compare"]
            }
            Self::UnusedComparison => &["all", "most", "unused-value"],
            _ => &[],
        }
    }

    /// A name also stands for the longer ones that start with it, as Clang's groups do.
    fn is_in(self, group: &str) -> bool {
        group == "everything"
            || self.groups().contains(&group)
            || self.name().strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }

    pub fn is_known(group: &str) -> bool {
        Self::VARIANTS.iter().any(|warning| warning.is_in(group))
    }
}

impl Severities {
    /// A group that has none of our warnings changes nothing.
    pub fn set(&mut self, group: &str, severity: Severity) {
        Warning::VARIANTS.iter().filter(|it| it.is_in(group)).for_each(|&it| self.0[it as usize] = severity);
    }

    /// `option` is what follows `-W`.
    pub fn apply(&mut self, option: &str) {
        let forms = [("no-error=", Severity::NeverError), ("error=", Severity::Error), ("no-", Severity::Ignored)];
        let named = forms.into_iter().find_map(|(prefix, severity)| Some((option.strip_prefix(prefix)?, severity)));
        if let Some((group, severity)) = named {
            return self.set(group, severity);
        }
        // Turning a warning on leaves alone whether it is an error.
        for &warning in Warning::VARIANTS.iter().filter(|it| it.is_in(option)) {
            if self.0[warning as usize] == Severity::Ignored {
                self.0[warning as usize] = Severity::Usual;
            }
        }
    }
}

/// What holds at each place in the sources. The parser warns long after the preprocessor has passed the place.
pub struct Regions {
    pub current: Severities,
    pub saved: Vec<Severities>,
    /// By the offset from which each holds.
    starts: BTreeMap<u32, Severities>,
}

impl Regions {
    pub fn new(initial: Severities) -> Self {
        Self { current: initial, saved: Vec::new(), starts: [(0, initial)].into() }
    }

    /// Says that the preprocessor goes on from this offset.
    pub fn go_on_at(&mut self, offset: u32) {
        self.starts.insert(offset, self.current);
    }

    pub fn severity(&self, warning: Warning, offset: u32) -> Severity {
        self.starts.range(..=offset).next_back().map_or(self.current, |(_, &severities)| severities).0[warning as usize]
    }
}
