//! A few seconds of each fuzzer.

use std::process::Command;

fn survives(format: &str, count: u32) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_oxcl-fuzz"));
    command.args([format, concat!(env!("CARGO_MANIFEST_DIR"), "/samples"), &format!("--count={count}")]);
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}{}", String::from_utf8_lossy(&output.stderr));
    // Inputs that are all refused would never reach the later phases.
    let accepted: u32 = report.split_whitespace().nth(2).unwrap().parse().unwrap();
    assert!((count / 50..count).contains(&accepted), "{report}");
}

#[test]
fn opencl_c() {
    survives("c", 1500);
}

#[test]
fn options() {
    survives("options", 1500);
}

#[test]
fn spirv() {
    survives("spirv", 1500);
}

#[test]
fn binaries() {
    survives("binary", 1000);
}

#[test]
fn wgsl() {
    survives("wgsl", 500);
}
