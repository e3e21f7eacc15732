//! The extensions, features and language versions that a report and the wrapped device have in common.

use std::collections::BTreeSet;

use oxcl_frontend::backend::{DeviceDescription, NamedVersion, SpirvSupport, Version};
use oxcl_frontend::check::plain;

use crate::report::{Report, Result, parse_version, required};

const V2_0: Version = Version(2, 0, 0);
const V3_0: Version = Version(3, 0, 0);

/// OpenCL C 2.0 has them all, and its devices do not list them.
const OF_C_2_0: [&str; 9] = [
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_work_group_collective_functions",
];

const FEATURES_OF_EXTENSIONS: [(&str, &str); 4] = [
    ("cl_khr_fp64", "__opencl_c_fp64"),
    ("cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"),
    ("cl_khr_subgroups", "__opencl_c_subgroups"),
    ("cl_intel_subgroups", "__opencl_c_subgroups"),
];

/// Narrows `description`, which has the report's version by now. Gives the names that it could not keep.
pub fn narrow(description: &mut DeviceDescription, report: &Report) -> Result<Vec<String>> {
    let mut listed: BTreeSet<_> =
        required("CL_DEVICE_EXTENSIONS", |key| report.text(key))?.split_whitespace().collect();
    listed.extend(report.keys("CL_DEVICE_OPENCL_C_FEATURES")?);
    let dropped = listed.iter().filter(|name| !description.supports(name)).map(|name| plain(name)).collect();

    let (version, c_version) = (description.version, report.version("CL_DEVICE_OPENCL_C_VERSION")?);
    let c_version = c_version.unwrap_or(Version(1, 2, 0).min(version));
    let implied: Vec<_> = FEATURES_OF_EXTENSIONS.iter().filter(|it| listed.contains(it.0)).map(|it| it.1).collect();
    listed.extend(implied.into_iter().chain(["cl_khr_icd", "__opencl_c_int64"]));
    if c_version == V2_0 {
        listed.extend(OF_C_2_0);
    }
    if report.number("CL_DEVICE_MAX_NUM_SUB_GROUPS")? > Some(0) {
        listed.insert("__opencl_c_subgroups");
    }
    if report.number("CL_DEVICE_IMAGE_SUPPORT")? != Some(0) {
        listed.insert("__opencl_c_images");
        listed.extend((c_version == V2_0).then_some("__opencl_c_read_write_images"));
    }
    description.extensions.retain(|extension| listed.contains(extension.name));
    description.c_features.retain(|feature| listed.contains(feature.name));

    // clinfo gives all the versions one key, so its list cannot be trusted to have more than the last.
    let has_c_2_0 = c_version >= V2_0 && OF_C_2_0.iter().all(|feature| listed.contains(feature));
    description.c_versions.retain(|&it| match it {
        V2_0 => has_c_2_0,
        _ => it <= if it < V3_0 { c_version } else { version },
    });

    let names = report.text("CL_DEVICE_IL_VERSION")?.unwrap_or_default().split_whitespace();
    let newest = names.filter_map(|name| parse_version(name.strip_prefix("SPIR-V_")?)).max();
    let newest = newest.or(listed.contains("cl_khr_il_program").then_some(Version(1, 0, 0)));
    description.intermediate_languages.retain(|&NamedVersion { version, .. }| Some(version) <= newest);
    if newest.is_none() {
        description.spirv = SpirvSupport::default();
    }
    Ok(dropped)
}
