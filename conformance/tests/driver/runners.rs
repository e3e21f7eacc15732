//! The runners, on stand-ins for the outside suites.

use std::path::Path;
use std::process::Command;

use oxcl_conformance::process::End;

use crate::{harness, run, succeed};

const CTS_SUITE: &str = r#"#!/bin/sh
case $1 in
--list) printf '\t%s\n' passes skips reduced fails crashes hangs forgets 'a<b>&"c'; exit ;;
passes) result=pass ;;
skips) result=skip ;;
reduced) result=pass; echo 'Wimpy mode enabled, skipping test' ;;
crashes) kill -SEGV $$ ;;
hangs) exec sleep 600 ;;
forgets) exit 0 ;;
*) result=fail; printf '\033[31m</failure>\n' ;;
esac
echo "{\"results\": {\"$1\": \"$result\"}}" >"$CL_CONFORMANCE_RESULTS_FILENAME"
"#;

const PIGLIT: &str = r#"#!/bin/sh
case $1 in
print-cmd) for result in pass skip fail; do printf 'api@will %s\tpiglit %s\n' $result $result; done ;;
*) [ "$PIGLIT_CL_PLATFORM" = OxCL ] && echo "PIGLIT: {\"result\": \"$1\"}" ;;
esac
"#;

/// Another process makes the executable: a child of this one could inherit it open, and running it would then fail.
fn install(script: &str, path: &Path) {
    let text = path.with_extension("txt");
    std::fs::write(&text, script).unwrap();
    succeed(Command::new("install").arg(text).arg(path));
}

fn cts(folder: &Path, arguments: &[&str], expected: &str) -> (End, String) {
    install(CTS_SUITE, &folder.join("test_api"));
    std::fs::write(folder.join("expected"), expected).unwrap();
    let finished = run(harness().args(["cts", ".", "--expected=expected"]).args(arguments).current_dir(folder));
    (finished.end, finished.output)
}

#[test]
fn crashes_and_hangs_count_as_one_failure_each() {
    let folder = tempfile::tempdir().unwrap();
    let (end, output) = cts(folder.path(), &["--only=api", "--timeout=5", "--junit=out.xml"], "api/fails # on purpose");
    assert_eq!(end, End::Exit(1));
    for wanted in
        ["| api | full | 1 | 5 | 2 |", "api/crashes: crashed with signal 11", "api/hangs: timed out", "results: 4"]
    {
        assert!(output.contains(wanted), "{wanted}: {output}");
    }
    let xml = std::fs::read_to_string(folder.path().join("out.xml")).unwrap();
    for wanted in [
        r#"tests="8" failures="5" skipped="2""#,
        "a&lt;b&gt;&amp;&quot;c",
        "\u{fffd}[31m&lt;/failure",
        "expected: on purpose",
    ] {
        assert!(xml.contains(wanted), "{wanted}: {xml}");
    }
}

#[test]
fn a_run_passes_only_when_it_matches_the_list() {
    let folder = tempfile::tempdir().unwrap();
    for (expected, status, wanted) in [
        ("# a comment\napi/fails # on purpose", 0, "Unexpected results: 0"),
        ("", 1, "FAILED api/fails"),
        ("api/fails # on purpose\napi/passes # once", 1, "NO LONGER FAILS api/passes"),
        ("api/fails", 1, "expected:1: a failure needs a reason"),
    ] {
        let (end, output) = cts(folder.path(), &["--only=api/passes,api/fails"], expected);
        assert!(end == End::Exit(status) && output.contains(wanted), "{expected}: {end}: {output}");
    }
}

#[test]
fn piglit_results_are_read_from_its_output() {
    let folder = tempfile::tempdir().unwrap();
    install(PIGLIT, &folder.path().join("piglit"));
    let output = run(harness().args(["piglit", "--piglit"]).arg(folder.path().join("piglit"))).output;
    assert!(output.contains("| api | full | 1 | 1 | 1 |") && output.contains("FAILED api/will fail"), "{output}");
}
