//! The kinds of warning, under Clang's names, and how options and pragmas have each treated.

use std::collections::BTreeMap;

use strum::{EnumCount, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Warning {
    #[strum(serialize = "#warnings")]
    Directive,
    ExcessInitializers,
    IgnoredPragmas,
    ImplicitInt,
    IncompatiblePointerTypes,
    IncompatiblePointerTypesDiscardsQualifiers,
    IntConversion,
    LongDouble,
    MacroRedefined,
    UnknownAttributes,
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

    /// A name also stands for the longer ones that start with it, as Clang's groups do.
    fn is_in(self, group: &str) -> bool {
        group == "everything"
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
        let (group, severity) = named.unwrap_or((option, Severity::Usual));
        self.set(group, severity);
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
