//! Reads the names that Clang gives overloaded functions, as far as those of OpenCL C's built-ins go. The scheme is
//! the Itanium C++ ABI's: `_Z10atomic_maxPU3AS1Vii` is `atomic_max(volatile global int*, int)`.

use oxcl_ir::{self as ir, Scalar};

/// The scalar or vector that a parameter is or points to. It is void for any other type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub number: ir::Type,
    pub signed: bool,
}

const OTHER: Parameter = Parameter { number: ir::Type::VOID, signed: false };

const SCALARS: [(&str, Scalar, bool); 15] = [
    ("v", Scalar::Void, false),
    ("b", Scalar::Bool, false),
    ("c", Scalar::I8, true),
    ("a", Scalar::I8, true),
    ("h", Scalar::I8, false),
    ("s", Scalar::I16, true),
    ("t", Scalar::I16, false),
    ("i", Scalar::I32, true),
    ("j", Scalar::I32, false),
    ("l", Scalar::I64, true),
    ("m", Scalar::I64, false),
    ("Dh", Scalar::F16, true),
    ("DF16_", Scalar::F16, true),
    ("f", Scalar::F32, true),
    ("d", Scalar::F64, true),
];

/// The function's name and its parameters.
pub fn demangle(symbol: &str) -> Option<(&str, Vec<Parameter>)> {
    let mut reader = Reader { rest: symbol.strip_prefix("_Z")?, substitutions: Vec::new() };
    let (name, mut parameters) = (reader.name()?, Vec::new());
    while !matches!(reader.rest, "" | "v") {
        parameters.push(reader.parameter()?);
    }
    Some((name, parameters))
}

struct Reader<'a> {
    rest: &'a str,
    /// Each type so far that is not a scalar, inner ones first. `S_`, `S0_`, `S1_` and so on refer to them.
    substitutions: Vec<Parameter>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    /// The text before the next underscore, which is skipped.
    fn field(&mut self) -> Option<&'a str> {
        let field;
        (field, self.rest) = self.rest.split_once('_')?;
        Some(field)
    }

    /// An identifier, after its length.
    fn name(&mut self) -> Option<&'a str> {
        let length = self.take(self.rest.bytes().take_while(u8::is_ascii_digit).count())?;
        self.take(length.parse().ok()?)
    }

    fn parameter(&mut self) -> Option<Parameter> {
        let mut layers = 0;
        while self.eat("P") || self.eat("U7_Atomic") || self.qualifiers()? {
            layers += 1;
        }
        let core = self.core()?;
        self.substitutions.extend(std::iter::repeat_n(core, layers));
        Some(core)
    }

    /// Skips an address space, `restrict`, `volatile` and `const`, which together make one type.
    fn qualifiers(&mut self) -> Option<bool> {
        let before = self.rest.len();
        if self.eat("U") {
            self.name()?;
        }
        self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
        Some(self.rest.len() < before)
    }

    /// A type that neither points to another nor qualifies it.
    fn core(&mut self) -> Option<Parameter> {
        if let Some(scalar) = self.scalar() {
            return Some(scalar);
        }
        if self.eat("S") {
            let index = match self.field()? {
                "" => 0,
                digits => usize::from_str_radix(digits, 36).ok()?.checked_add(1)?,
            };
            return self.substitutions.get(index).copied();
        }
        let ty = if self.eat("Dv") {
            let (lanes, element) = (self.field()?.parse::<u8>().ok()?, self.scalar()?);
            Parameter { number: element.number.with_lanes(lanes.into()), ..element }
        } else {
            self.name().map(|_| OTHER)?
        };
        self.substitutions.push(ty);
        Some(ty)
    }

    fn scalar(&mut self) -> Option<Parameter> {
        let (_, scalar, signed) = SCALARS.into_iter().find(|(code, ..)| self.eat(code))?;
        Some(Parameter { number: scalar.into(), signed })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signature(symbol: &str) -> Option<String> {
        let (name, parameters) = demangle(symbol)?;
        let describe = |it: &Parameter| match it.number {
            ir::Type::VOID => "_".into(),
            number => oxcl_opencl_c::number_name(number, it.signed),
        };
        Some(format!("{name}({})", parameters.iter().map(describe).collect::<Vec<_>>().join(", ")))
    }

    #[test]
    fn names_give_their_parameters() {
        for (symbol, expected) in [
            ("_Z12get_work_dimv", "get_work_dim()"),
            ("_Z10atomic_maxPU3AS1Vjj", "atomic_max(uint, uint)"),
            ("_Z6selectDv4_fS_Dv4_j", "select(float4, float4, uint4)"),
            ("_Z6remquoDv2_DhS_PU3AS4Dv2_i", "remquo(half2, half2, int2)"),
            ("_Z8shuffle2Dv8_cS_Dv16_h", "shuffle2(char8, char8, uchar16)"),
            ("_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f", "read_imagef(_, _, float2)"),
            ("_Z1fPU3AS1VU7_AtomicmPU3AS4m12memory_orderS4_S_", "f(ulong, ulong, _, _, ulong)"),
            ("_Z9get_fencePU3AS4Kv", "get_fence(_)"),
        ] {
            assert_eq!(signature(symbol).as_deref(), Some(expected));
        }
    }

    #[test]
    fn other_names_give_nothing() {
        for symbol in ["min", "_Z", "_Z9min", "_Z3minS_", "_Z3minP", "_Z3minDv4_", "_ZN1a3minEi", "_Z1é", "_Z3minU"] {
            assert_eq!(signature(symbol), None, "{symbol}");
        }
    }
}
