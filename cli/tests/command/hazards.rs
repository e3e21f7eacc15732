//! Programs that work on a CPU and fail on a GPU, under that GPU's profile.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::{empty_folder, ended, output, oxcl};

pub static HAZARDS: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = empty_folder("hazards").join("hazards");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/hazards/main.c");
    output(Command::new("cc").args([source, "-ldl", "-o"]).arg(&program));
    program
});

fn run(options: &[&str], name: &str, version: &str) -> (i32, String) {
    let mut command = oxcl(&["run", "--no-loader"]);
    ended(command.env("OXCL_DEVICE_TYPE", "gpu").args(options).arg(&*HAZARDS).args([name, version]))
}

#[test]
fn each_mistake_fails_for_its_reason_and_each_mended_twin_passes() {
    let [list, _] = output(&mut Command::new(&*HAZARDS));
    assert!(list.lines().count() >= 40);
    for (name, message) in list.lines().map(|line| line.split_once(' ').unwrap()) {
        let (code, errors) = run(&["--check", "--device", "nvidia-h200"], name, "faulty");
        assert!(code != 0 && errors.contains(message), "{name} gave {code}: {errors}");
        for options in
            [&["--check", "--device", "nvidia-h200"][..], &["--device", "nvidia-h200", "--seed", "7"], &["--check"]]
        {
            let (code, errors) = run(options, name, "mended");
            assert_eq!(code, 0, "{name} with {options:?}: {errors}");
        }
    }
}

#[test]
fn a_device_without_the_checker_gives_the_wrong_results_that_a_gpu_would() {
    for name in [
        "source_reused",
        "two_queues_no_event",
        "out_of_order_no_barrier",
        "write_through_read_mapping",
        "host_pointer_read_without_map",
        "svm_read_without_map",
        "half_written_buffer",
    ] {
        let (code, errors) = run(&["--device", "nvidia-h200"], name, "faulty");
        assert!(code == 2 && errors.starts_with("failed: "), "{name} gave {code}: {errors}");
    }
}

#[test]
fn the_hosts_mistakes_are_found_without_a_device() {
    for name in ["read_used_before_wait", "two_queues_share_output", "read_after_unmap", "buffer_released_twice"] {
        assert_eq!([&[][..], &["--check"]].map(|options| run(options, name, "faulty").0 == 1), [false, true], "{name}");
    }
}

#[test]
fn a_seed_repeats_its_order_and_seeds_differ() {
    let outcome =
        |seed: u32| run(&["--device=nvidia-h200", &format!("--seed={seed}")], "out_of_order_no_barrier", "faulty").0;
    let [first, second] = [(); 2].map(|()| (1..=8).map(outcome).collect::<Vec<_>>());
    assert!(first == second && first.contains(&0) && first.contains(&2), "{first:?} {second:?}");
}

#[test]
fn a_device_that_cannot_be_had_is_named_and_nothing_runs_in_its_place() {
    let file = empty_folder("devices").join("cut.json");
    std::fs::write(&file, r#"{"devices": [{"online": ["#).unwrap();
    for (choice, message) in
        [("h200", "built-in devices are minimum, nvidia-h200"), (file.to_str().unwrap(), "at line 1")]
    {
        let (code, errors) = run(&["--device", choice], "uneven_groups", "mended");
        assert!(code == 1 && errors.contains(message), "{errors}");
        let variable = format!("OXCL_DEVICE={choice}");
        let (code, errors) = run(&["env", &variable], "uneven_groups", "mended");
        assert!(code == 2 && errors.contains(message), "{errors}");
    }
}

#[test]
fn info_and_build_take_a_device() {
    let [list, _] = output(&mut oxcl(&["devices"]));
    for name in list.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| line.split(' ').next()) {
        assert!(output(&mut oxcl(&["info", "--device", name]))[0].contains("OxCL as "));
    }
    assert!(output(&mut oxcl(&["info", "--device", "nvidia-h200"]))[0].contains("no cl_nv_pragma_unroll"));
    let file = empty_folder("build as").join("double.cl");
    std::fs::write(&file, "kernel void k(global double* p) { *p = 1; }").unwrap();
    assert_eq!(["nvidia-h200", "minimum"].map(|name| ended(oxcl(&["build", "--device", name]).arg(&file)).0), [0, 1]);
}
