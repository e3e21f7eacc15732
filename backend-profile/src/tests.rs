use opencl_sys::*;
use oxcl_frontend::backend::Version;
use serde_json::{Value, json};

use super::*;
use crate::report::Report;

fn open(name: &str) -> Profile {
    Profile::open(name.as_ref(), oxcl_backend_cpu::device()).unwrap()
}

fn h200() -> Value {
    let file: Value = serde_json::from_str(include_str!("../devices/nvidia-h200.json")).unwrap();
    file["devices"][0]["online"][0].clone()
}

fn from(devices: &[Value], wanted: Option<&str>) -> Result<Profile, String> {
    let reports = Report::all_in(&json!({"devices": [{"online": devices}]}).to_string())?;
    Profile::new(&catalogue::choose(reports, wanted)?, oxcl_backend_cpu::device())
}

#[test]
fn a_description_has_the_reports_limits_and_names_what_it_lacks() {
    let Profile { description, shortfalls, .. } = open("nvidia-h200");
    assert_eq!((description.device_type, description.version), (CL_DEVICE_TYPE_GPU, Version(3, 0, 0)));
    assert_eq!((description.max_work_item_sizes, description.base_alignment), ([1024, 1024, 64], 512));
    assert_eq!((description.local_memory_size, description.max_sub_groups), (49152, 0));
    assert_eq!(description.c_versions, [(1, 0), (1, 1), (1, 2), (3, 0)].map(|(major, minor)| Version(major, minor, 0)));
    assert!(description.supports("cl_khr_fp64") && !description.supports("cl_khr_fp16"));
    for shortfall in ["no cl_nv_pragma_unroll", "CL_DEVICE_IMAGE2D_MAX_WIDTH is 16384, not 32768"] {
        assert!(shortfalls.contains(&shortfall.into()), "{shortfalls:?}");
    }
}

#[test]
fn a_device_of_version_2_has_its_features_without_listing_them() {
    let description = open("amd-radeon-vii").description;
    assert!(description.supports("__opencl_c_generic_address_space") && description.has_non_uniform_groups);
    assert_eq!((description.c_versions.last(), description.sub_group_size), (Some(&Version(2, 0, 0)), 64));
}

#[test]
fn every_built_in_profile_opens_and_names_its_source() {
    assert_eq!(built_in().len(), 5);
    for [name, device, source] in built_in() {
        assert!(open(&name).name().ends_with(&device) && !source.is_empty());
    }
}

#[test]
fn a_file_with_several_devices_needs_a_choice() {
    let mut other = h200();
    other["CL_DEVICE_NAME"] = "Other 9".into();
    let name = |wanted| from(&[h200(), other.clone(), h200()], wanted).map(|profile| profile.name);
    assert!(name(None).is_err_and(|problem| problem.ends_with("#2  Other 9\n  #3  NVIDIA H200")));
    assert_eq!(
        [Some("2"), Some("9"), Some("h200")].map(|it| name(it).unwrap()),
        ["OxCL as Other 9", "OxCL as Other 9", "OxCL as NVIDIA H200"]
    );
    assert!(name(Some("absent")).is_err());
}

#[test]
fn a_damaged_value_is_taken_or_named() {
    let odd = [json!(0), json!(-1), json!(3), json!(u64::MAX), json!("text"), json!("<error>"), json!([0]), json!({})];
    for key in h200().as_object().unwrap().keys() {
        for value in &odd {
            let mut device = h200();
            device[key] = value.clone();
            assert!(from(&[device], None).err().is_none_or(|problem| problem.contains(key)), "{key}: {value}");
        }
    }
}

#[test]
fn memory_is_not_zero_and_runs_out() {
    let profile = open("minimum");
    let (memory, size) = (profile.memory(), profile.description.global_memory_size as usize);
    let most = memory.allocate(size - 8, 128).unwrap();
    // SAFETY: the allocation is aligned, and has been written.
    assert!(unsafe { *(most.address() as *const f64) }.is_nan());
    assert!(memory.allocate(16, 128).is_none());
    drop(most);
    assert!(memory.allocate(16, 128).is_some());
}
