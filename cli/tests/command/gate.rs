//! What `oxcl run --check` makes of the findings.

use std::fs;
use std::process::Command;

use crate::hazards::HAZARDS;
use crate::{client, empty_folder, ended, oxcl};

const FAULTY: &str = "kernel void answer(global int *out) { out[1] = VALUE; }";

fn check(options: &[&str]) -> Command {
    let mut command = oxcl(&["run", "--no-loader"]);
    command.env("OXCL_DEVICE_TYPE", "gpu").args(options).arg("--");
    command
}

#[test]
fn a_run_fails_if_any_process_has_a_fault_and_repeats_the_report() {
    let client = client(&empty_folder("check"));
    assert_eq!(ended(check(&["--check"]).arg(&client)).0, 0);
    for (script, wanted) in [(r#""$0" "$1" 2>/dev/null; true"#, 1), (r#""$0" "$1" 2>/dev/null; exit 7"#, 7)] {
        let mut command = check(&["--check"]);
        command.env("PYTEST_CURRENT_TEST", "a.py::test_b (call)").args(["sh", "-c", script]).arg(&client).arg(FAULTY);
        let (code, errors) = ended(&mut command);
        assert!(errors.contains("\n<source>:1:46: out-of-bounds write in kernel 'answer'\n"), "{errors}");
        assert!(errors.contains("which has 4 bytes\n  in a.py::test_b\n") && code == wanted, "{errors}");
    }
}

#[test]
fn the_faulty_process_itself_fails_with_its_output_whole() {
    let script = r#""$0" read_used_before_wait faulty; echo $?; "$0" read_used_before_wait mended; echo $?"#;
    let output = check(&["--check"]).args(["sh", "-c", script]).arg(&*HAZARDS).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "0\n1\n2\n0\n");
}

#[test]
fn a_run_fails_if_a_kernel_goes_unchecked() {
    let calls: String = (1..=24).map(|n| format!("int f{n}(int x) {{ return f{0}(f{0}(x)); }}", n - 1)).collect();
    let source = format!(
        "int f0(int x) {{ barrier(0); return x + 1; }} {calls} kernel void answer(global int *p) {{ *p = f24(0); }}"
    );
    let (code, errors) = ended(check(&["--check"]).arg(client(&empty_folder("unchecked"))).arg(source));
    assert!(code == 1 && errors.contains("\nincomplete check of kernel 'answer': the kernel has over"), "{errors}");
}

#[test]
fn leaks_are_listed_and_fail_only_a_strict_check() {
    for (option, wanted) in [("--check", 0), ("--check=strict", 1)] {
        let (code, errors) = ended(check(&[option]).arg(&*HAZARDS).args(["uneven_groups", "mended"]));
        assert!(code == wanted && errors.contains("leak: 1 memory object was never released"), "{errors}");
    }
}

#[test]
fn written_suppressions_pass_the_known_faults_and_no_others() {
    let folder = empty_folder("suppressions");
    let run = |options: &[&str], name| ended(check(options).current_dir(&folder).arg(&*HAZARDS).args([name, "faulty"]));
    fs::write(folder.join("known"), "# Ours").unwrap();
    for _ in 0..2 {
        assert_eq!(run(&["--write-suppressions", "known"], "divergent_barrier").0, 0);
    }
    assert_eq!(fs::read_to_string(folder.join("known")).unwrap(), "# Ours\ndivergent-barrier k\n");
    let (code, errors) = run(&["--suppressions", "known"], "divergent_barrier");
    assert!(code == 0 && errors.contains("1 finding suppressed") && !errors.contains("divergent"), "{errors}");
    assert_eq!(run(&["--suppressions", "known"], "read_after_unmap").0, 1);
    assert!(run(&["--suppressions", "absent"], "uneven_groups").1.starts_with("oxcl: cannot read absent"));
}

#[test]
fn a_report_is_written_by_the_command_or_by_the_driver() {
    let folder = empty_folder("reports");
    let run =
        |mut command: Command| ended(command.current_dir(&folder).arg(&*HAZARDS).args(["divergent_barrier", "faulty"]));
    assert_eq!(run(check(&["--report", "a.sarif"])).0, 1);
    let log: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("a.sarif")).unwrap()).unwrap();
    assert_eq!(log["runs"][0]["results"][0]["ruleId"], "divergent-barrier");

    let mut by_variables = check(&[]);
    by_variables.args(["env", "OXCL_CHECK=1", "OXCL_REPORT=b.xml"]);
    assert_eq!(run(by_variables).0, 0);
    assert!(fs::read_to_string(folder.join("b.xml")).unwrap().contains(r#"<failure type="divergent-barrier""#));
    assert!(run(check(&["--report", "c.txt"])).1.contains("must end in"));
}
