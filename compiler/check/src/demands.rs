//! The alignment that an access demands. The IR does not record it, so it follows from the type that is moved.

use oxcl_ir::Type;

/// Of the largest built-in type, and so of every buffer.
pub(crate) const LARGEST_ALIGNMENT: u32 = 128;

/// They give a second result through a pointer.
const WRITING_MATH: [&str; 6] = ["fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"];

/// What is known of how a program lays out its types.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Layouts {
    /// Every scalar and vector is aligned to its size, so each of the program's own accesses demands that.
    Natural,
    /// An access may be to a packed member, so only atomics and built-in functions demand anything.
    #[default]
    Unknown,
}

impl Layouts {
    /// Of preprocessed OpenCL C, in which `#pragma pack` has become an attribute.
    pub fn of_text(text: &[u8]) -> Self {
        // `typedef_depth` is that of the braces around the declaration. Members, which lie deeper, can only gain.
        let (mut depth, mut typedef_depth, mut in_attribute) = (0_usize, None, false);
        let mut follows_aligned = false;
        for token in text.split(u8::is_ascii_whitespace) {
            match token.strip_prefix(b"__").and_then(|it| it.strip_suffix(b"__")).unwrap_or(token) {
                b"{" | b"<%" => depth += 1,
                b"}" | b"%>" => depth = depth.saturating_sub(1),
                b";" => {
                    (typedef_depth, in_attribute, follows_aligned) =
                        (typedef_depth.filter(|&it| it < depth), false, false);
                }
                b"typedef" if follows_aligned => return Self::Unknown,
                b"typedef" => typedef_depth = typedef_depth.or(Some(depth)),
                b"attribute" | b"__attribute" | b"[" | b"<:" => in_attribute = true,
                b"packed" | b"oxcl_pack" if in_attribute => return Self::Unknown,
                b"aligned" | b"_Alignas" if typedef_depth == Some(depth) => return Self::Unknown,
                b"aligned" | b"_Alignas" => follows_aligned = true,
                // These are moved as vectors, and aligned as their elements.
                b"_Complex" | b"__complex" | b"complex" => return Self::Unknown,
                name if name.starts_with(b"ndrange_") => return Self::Unknown,
                _ => {}
            }
        }
        Self::Natural
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Demand {
    Nothing,
    Element,
    Whole,
}

impl Demand {
    /// Of all accesses under a call of this built-in.
    pub fn of_built_in(name: &str) -> Self {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if starts(&["vloada_", "vstorea_", "async_"]) {
            Self::Whole
        } else if starts(&["vload", "vstore"]) || WRITING_MATH.contains(&name) {
            Self::Element
        } else {
            Self::Nothing
        }
    }

    pub fn bytes(self, ty: Type) -> u32 {
        match self {
            Self::Nothing => 1,
            Self::Element => ty.element().bytes(),
            Self::Whole => ty.bytes().next_power_of_two().min(LARGEST_ALIGNMENT),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Layouts;

    #[test]
    fn only_what_can_lower_an_alignment_makes_layouts_unknown() {
        for text in [
            "int packed ;",
            "char a [ 4 ] __attribute__ ( ( aligned ( 4 ) ) ) ;",
            "typedef struct { char a __attribute__ ( ( aligned ( 4 ) ) ) ; } S ; int aligned ;",
        ] {
            assert_eq!(Layouts::of_text(text.as_bytes()), Layouts::Natural, "{text}");
        }
        for text in [
            "struct __attribute__ ( ( __packed__ ) ) S { int a ; } ;",
            "struct __attribute__ ( ( __oxcl_pack__ ( 1 ) ) ) S { int a ; } ;",
            "typedef struct { int a ; } S __attribute__ ( ( aligned ( 1 ) ) ) ;",
            "__attribute__ ( ( aligned ( 1 ) ) ) typedef int T ;",
            "float __complex__ z ;",
        ] {
            assert_eq!(Layouts::of_text(text.as_bytes()), Layouts::Unknown, "{text}");
        }
    }
}
