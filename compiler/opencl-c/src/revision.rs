//! The meanings that source has had.

/// A program binary holds source, so each of its units is compiled again under the revision that first compiled it.
///
/// A change to what accepted source means, or one that refuses such source, needs a new revision. Changes to macros and
/// directives do not, as a binary holds the preprocessor's output. `docs/binaries.md` lists the differences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revision {
    First,
    /// Agrees with Clang where the first does not; above all, `long long` has 128 bits.
    #[default]
    Second,
}
