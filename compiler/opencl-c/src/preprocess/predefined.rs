//! The predefined macros, looked up when a name is first seen.

use super::Preprocessor;
use super::macros::{Computed, Definition};
use crate::device::IMAGES;
use crate::source::Loc;
use crate::{EXTENSIONS, FEATURES, Version};
use std::f64::consts;

/// The channel orders and types, which have the numbers of their namesakes in the host API.
const CHANNEL_ORDERS: (u32, &str) = (
    0x10B0,
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR",
);
const CHANNEL_TYPES: (u32, &str) = (
    0x10D0,
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 \
     SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 \
     UNORM_INT_101010_2",
);

impl<'a> Preprocessor<'_, 'a> {
    pub(super) fn predefined(&mut self, name: &str) -> Option<Definition<'a>> {
        if let Some(computed) = computed(name) {
            return Some(Definition::Computed(computed));
        }
        let text = match fixed(name) {
            Some(text) => text,
            None => self.session.arena.alloc_str(&self.configured(name).or_else(|| derived(name))?),
        };
        let tokens = self.tokens_of(text.as_bytes(), Loc::default()).ok()?;
        self.parse_macro(&tokens, true).ok().map(Definition::Written)
    }

    /// The macros that depend on the options.
    fn configured(&self, name: &str) -> Option<String> {
        let (options, version) = (self.session.options, self.session.version);
        let defined = match name {
            "__OPENCL_C_VERSION__" => return Some(version.number().to_string()),
            "__FINITE_MATH_ONLY__" => return Some(u8::from(options.finite_math_only).to_string()),
            "__FAST_RELAXED_MATH__" => options.fast_relaxed_math,
            "__OPENCL_VERSION__" => {
                return Some(options.device.map_or(Version::V3_1, |it| it.opencl_version).number().to_string());
            }
            "__IMAGE_SUPPORT__" => self.session.has(IMAGES),
            "CLK_IMAGE_MEM_FENCE" => {
                return (version >= Version::V2_0 || !self.session.is_strict()).then(|| "4".to_owned());
            }
            _ if let Some(text) = for_enqueuing(name) => return (version >= Version::V2_0).then(|| text.to_owned()),
            // Clang defines this one for every version.
            "__opencl_c_int64" => true,
            _ => {
                (EXTENSIONS.contains(&name) || version >= Version::V2_0 && FEATURES.contains(&name))
                    && self.session.has(name)
            }
        };
        defined.then(|| "1".to_owned())
    }
}

/// The constants of device-side enqueue and of pipes, with Clang's values.
fn for_enqueuing(name: &str) -> Option<&'static str> {
    Some(match name {
        "CL_COMPLETE" | "CLK_SUCCESS" | "CLK_ENQUEUE_FLAGS_NO_WAIT" => "0",
        "CL_RUNNING" | "CLK_ENQUEUE_FLAGS_WAIT_KERNEL" | "CLK_PROFILING_COMMAND_EXEC_TIME" => "1",
        "CL_SUBMITTED" | "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP" => "2",
        "CL_QUEUED" => "3",
        "CLK_OUT_OF_RESOURCES" => " (-5)",
        "CLK_INVALID_ARG_SIZE" => " (-51)",
        "CLK_INVALID_EVENT_WAIT_LIST" => " (-57)",
        "CLK_EVENT_ALLOCATION_FAILURE" => " (-100)",
        "CLK_ENQUEUE_FAILURE" => " (-101)",
        "CLK_INVALID_QUEUE" => " (-102)",
        "CLK_INVALID_NDRANGE" => " (-160)",
        "CLK_DEVICE_QUEUE_FULL" => " (-161)",
        "CLK_NULL_QUEUE" => " __builtin_astype(0UL, queue_t)",
        "CLK_NULL_EVENT" => " __builtin_astype(~0UL, clk_event_t)",
        "CLK_NULL_RESERVE_ID" => " __builtin_astype(~0UL, reserve_id_t)",
        _ => return None,
    })
}

fn computed(name: &str) -> Option<Computed> {
    Some(match name {
        "__FILE__" => Computed::File,
        "__FILE_NAME__" => Computed::FileName,
        "__LINE__" => Computed::Line,
        "__COUNTER__" => Computed::Counter,
        "__INCLUDE_LEVEL__" => Computed::IncludeLevel,
        "__DATE__" => Computed::Date,
        "__TIME__" => Computed::Time,
        "_Pragma" => Computed::Pragma,
        "__has_include" => Computed::HasInclude,
        "__has_attribute" | "__has_c_attribute" => Computed::HasAttribute,
        "__has_builtin" => Computed::HasBuiltin,
        "__has_feature" | "__has_extension" => Computed::HasFeature,
        "__has_warning" | "__has_declspec_attribute" => Computed::HasWarning,
        _ => return None,
    })
}

/// The families of macros whose values follow from their names.
fn derived(name: &str) -> Option<String> {
    if let Some(channel) = name.strip_prefix("CLK_") {
        let number = |(first, names): (u32, &str)| Some(first + names.split(' ').position(|it| it == channel)? as u32);
        return number(CHANNEL_ORDERS).or_else(|| number(CHANNEL_TYPES)).map(|number| number.to_string());
    }
    let constant = name.strip_prefix("M_")?;
    let (constant, suffix) = match constant.rsplit_once('_') {
        Some((constant, suffix @ ("F" | "H"))) => (constant, suffix),
        _ => (constant, ""),
    };
    let value = match constant {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}

/// What follows the name in the macro's definition.
fn fixed(name: &str) -> Option<&'static str> {
    Some(match name {
        "__OXCL__" | "__STDC__" | "__ENDIAN_LITTLE__" | "__LITTLE_ENDIAN__" | "__LP64__" => "1",
        "__STDC_VERSION__" => "199901L",
        "__ORDER_LITTLE_ENDIAN__" | "__BYTE_ORDER__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        "__SIZEOF_POINTER__" | "__SIZEOF_SIZE_T__" | "__SIZEOF_LONG__" | "CHAR_BIT" | "__CHAR_BIT__" => "8",
        "__SIZEOF_DOUBLE__" | "__SIZEOF_PTRDIFF_T__" => "8",
        "__SIZEOF_LONG_LONG__" | "__SIZEOF_INT128__" => "16",
        "__LONG_LONG_MAX__" => "0x7fffffffffffffffffffffffffffffffLL",
        "__SIZEOF_INT__" | "__SIZEOF_FLOAT__" | "__ATOMIC_ACQ_REL" => "4",
        "__SIZEOF_SHORT__" | "__ATOMIC_ACQUIRE" => "2",
        "__ATOMIC_RELAXED" => "0",
        "__ATOMIC_CONSUME" => "1",
        "__ATOMIC_RELEASE" => "3",
        "__ATOMIC_SEQ_CST" => "5",
        "__INT8_TYPE__" => "signed char",
        "__UINT8_TYPE__" => "unsigned char",
        "__INT16_TYPE__" => "short",
        "__UINT16_TYPE__" => "unsigned short",
        "__INT32_TYPE__" => "int",
        "__UINT32_TYPE__" => "unsigned int",
        "__INT64_TYPE__" | "__INTPTR_TYPE__" | "__PTRDIFF_TYPE__" => "long",
        "__UINT64_TYPE__" | "__UINTPTR_TYPE__" | "__SIZE_TYPE__" => "unsigned long",
        "_Nonnull" | "_Nullable" | "_Null_unspecified" => "",
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_3_1" => "310",
        "NULL" => " ((void *)0)",
        "kernel_exec" | "__kernel_exec" => {
            "(size, type) __kernel __attribute__((work_group_size_hint(size, 1, 1), vec_type_hint(type)))"
        }
        "ATOMIC_VAR_INIT" => "(value) (value)",
        "ATOMIC_FLAG_INIT" => "0",

        "CHAR_MAX" | "SCHAR_MAX" | "__SCHAR_MAX__" | "__INT8_MAX__" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => " (-128)",
        "UCHAR_MAX" | "__UINT8_MAX__" => "255",
        "SHRT_MAX" | "__SHRT_MAX__" | "__INT16_MAX__" => "32767",
        "SHRT_MIN" => " (-32768)",
        "USHRT_MAX" | "__UINT16_MAX__" => "65535",
        "INT_MAX" | "__INT_MAX__" | "__INT32_MAX__" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => " (-2147483647 - 1)",
        "UINT_MAX" | "__UINT32_MAX__" => "0xffffffffU",
        "LONG_MAX" | "__LONG_MAX__" | "__INT64_MAX__" | "__INTPTR_MAX__" | "__PTRDIFF_MAX__" => "0x7fffffffffffffffL",
        "LONG_MIN" => " (-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" | "__UINT64_MAX__" | "__UINTPTR_MAX__" | "__SIZE_MAX__" => "0xffffffffffffffffUL",
        "__SHRT_WIDTH__" => "16",
        "__INT_WIDTH__" => "32",
        "__LONG_WIDTH__" | "__POINTER_WIDTH__" | "__SIZE_WIDTH__" | "__PTRDIFF_WIDTH__" => "64",
        "__LLONG_WIDTH__" | "__BITINT_MAXWIDTH__" => "128",

        "INFINITY" | "HUGE_VALF" => " (__builtin_inff())",
        "HUGE_VAL" => " (__builtin_inf())",
        "NAN" => " (__builtin_nanf(\"\"))",
        "FLT_RADIX" | "DBL_RADIX" | "HALF_RADIX" => "2",
        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => " (-37)",
        "FLT_MIN_EXP" => " (-125)",
        "FLT_MAX" | "MAXFLOAT" | "__FLT_MAX__" => "0x1.fffffep127f",
        "FLT_MIN" | "__FLT_MIN__" => "0x1p-126f",
        "FLT_EPSILON" | "__FLT_EPSILON__" => "0x1p-23f",
        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => " (-307)",
        "DBL_MIN_EXP" => " (-1021)",
        "DBL_MAX" | "__DBL_MAX__" => "0x1.fffffffffffffp1023",
        "DBL_MIN" | "__DBL_MIN__" => "0x1p-1022",
        "DBL_EPSILON" | "__DBL_EPSILON__" => "0x1p-52",
        "HALF_DIG" => "3",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN_10_EXP" => " (-4)",
        "HALF_MIN_EXP" => " (-13)",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1p-14h",
        "HALF_EPSILON" => "0x1p-10h",

        "CLK_LOCAL_MEM_FENCE" => "1",
        "CLK_GLOBAL_MEM_FENCE" => "2",
        "CLK_NORMALIZED_COORDS_FALSE" | "CLK_ADDRESS_NONE" => "0",
        "CLK_NORMALIZED_COORDS_TRUE" => "1",
        "CLK_ADDRESS_CLAMP_TO_EDGE" => "2",
        "CLK_ADDRESS_CLAMP" => "4",
        "CLK_ADDRESS_REPEAT" => "6",
        "CLK_ADDRESS_MIRRORED_REPEAT" => "8",
        "CLK_FILTER_NEAREST" => "0x10",
        "CLK_FILTER_LINEAR" => "0x20",
        _ => return None,
    })
}
