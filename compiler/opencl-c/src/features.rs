//! What the compiler supports. These lists answer the device's queries and define the macros that programs test.

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Version {
    pub const V1_0: Self = Self { major: 1, minor: 0 };
    pub const V1_1: Self = Self { major: 1, minor: 1 };
    pub const V1_2: Self = Self { major: 1, minor: 2 };
    pub const V2_0: Self = Self { major: 2, minor: 0 };
    pub const V3_0: Self = Self { major: 3, minor: 0 };

    /// The form that `__OPENCL_C_VERSION__` has.
    pub const fn number(self) -> u32 {
        self.major * 100 + self.minor * 10
    }
}

/// The language of a program built without `-cl-std`.
pub const DEFAULT_VERSION: Version = Version::V1_2;

/// For `CL_DEVICE_OPENCL_C_ALL_VERSIONS`.
pub const VERSIONS: &[Version] = &[Version::V1_0, Version::V1_1, Version::V1_2, Version::V3_0];

/// For `CL_DEVICE_OPENCL_C_FEATURES`; each is of version 3.0.0.
pub const FEATURES: &[&str] =
    &["__opencl_c_3d_image_writes", "__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64"];

/// The extensions that change the language; each is of version 1.0.0.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];
