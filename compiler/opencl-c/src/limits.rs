//! The sizes past which a program is refused.

/// Bytes of source in one translation unit, counting a header each time it is included.
pub const SOURCE_BYTES: usize = 256 << 20;
pub const INCLUDE_DEPTH: usize = 200;
pub const INCLUDE_COUNT: usize = 100_000;
/// Tokens that macro expansion may copy in one translation unit.
pub const EXPANDED_TOKENS: usize = 1 << 25;
/// Bytes of text that macro expansion may produce.
pub const EXPANDED_BYTES: usize = 256 << 20;
/// Levels of nested macro calls, brackets, statements or operators; `a + b + c` has two.
pub const NESTING: u32 = 20_000;
/// Levels of pointers, arrays and structures within one type.
pub const TYPE_DEPTH: u32 = 64;
pub const OBJECT_BYTES: u64 = 1 << 30;
/// Values that the range designators of one translation unit may repeat.
pub const REPEATED_VALUES: u64 = 1 << 20;
/// Bytes of initial values in one translation unit, up to the last that each variable names.
pub const INITIAL_BYTES: usize = 256 << 20;
pub const ALIGNMENT: u64 = 4096;
/// The same under `Revision::First`.
pub const FIRST_ALIGNMENT: u64 = 1 << 16;
pub const ERRORS: usize = 20;
pub const WARNINGS: usize = 200;
