use std::time::Duration;

use oxcl_conformance::client::Range;

use crate::case::{Case, Role};
use crate::job::{Job, select};
use crate::measure::outliers;
use crate::report::{Row, Table, Times, summary};

fn parse(lines: &[&str]) -> anyhow::Result<Case> {
    Case::parse(&lines.iter().map(|line| format!("//> {line}\n")).collect::<String>())
}

#[test]
fn a_header_gives_the_launch_and_the_arguments() {
    let case = parse(&[
        "let w=30 h=w/2-2*2",
        "global w h",
        "local 8 4",
        "options -DA=1 -DB",
        "in image w h: uchar4 random 0 256",
        "inout 2: char -2, short3 ramp 1 1, uchar[3] h",
        "value float 1e-1",
    ])
    .unwrap();
    assert_eq!(case.range, Range::groups(&[32, 12], &[8, 4]));
    assert_eq!(case.options, "-DA=1 -DB");
    let [image, structs, value] = &case.arguments[..] else { panic!("three arguments were declared") };
    assert_eq!((image.role, image.image, image.records.size()), (Role::In, Some([30, 11, 1]), 30 * 11 * 4));
    let second = [[254, 0, 0, 0, 0, 0, 0, 0], [4, 0, 5, 0, 6, 0, 0, 0], [11, 11, 11, 0, 0, 0, 0, 0]];
    assert_eq!(structs.records.generate(0)[24..], *second.as_flattened());
    assert_eq!(value.records.generate(0), 0.1f32.to_le_bytes());
}

#[test]
fn a_bad_header_is_refused_with_its_line() {
    for (line, message) in [
        ("launch 4", "line 2: unknown declaration `launch`"),
        ("out n: int", "line 2: `n` is neither a number nor a name"),
        ("out 0: int", "line 2: the size `0` is not between 1 and 268435456"),
        ("out 1e6: int[1e6]", "line 2: an argument has at most 268435456 elements"),
        ("out 4: int5", "line 2: unknown type `int5`"),
        ("out 4: int random 1", "line 2: unknown contents `random 1`"),
        ("local 2 2", "`local` needs as many sizes as `global`"),
        ("in 4: int", "no argument is `out` or `inout`"),
    ] {
        assert_eq!(format!("{:#}", parse(&["global 4", line]).unwrap_err()), message);
    }
}

#[test]
fn every_case_parses_and_names_its_kernel() {
    let jobs = select(crate::KERNELS.as_ref(), &[]).unwrap();
    assert!(!jobs.is_empty());
    for job in &jobs {
        let Job::Case(path) = job else { panic!("the host batch was not picked") };
        assert!(Case::load(path).unwrap().source.contains(&format!("void {}(", job.name())), "{}", job.name());
    }
}

#[test]
fn a_result_that_agrees_with_no_other_is_the_wrong_one() {
    let case = parse(&["global 1", "tolerance 0.01", "out 1: float", "out 1: ulong"]).unwrap();
    let wrong = |results: &[(f32, u64)]| {
        let bytes = results.iter().map(|(float, long)| [&float.to_le_bytes()[..], &long.to_le_bytes()].concat());
        outliers(&case, &bytes.enumerate().collect::<Vec<_>>()).iter().map(|found| found.0).collect::<Vec<_>>()
    };
    assert_eq!(wrong(&[(100.0, 1), (103.0, 1), (100.5, 1)]), [1]);
    assert_eq!(wrong(&[(1.0, u64::MAX), (1.0, u64::MAX - 1)]), [0, 1]);
    assert_eq!(wrong(&[(1.0, 1)]), [0; 0]);
}

/// Each platform's milliseconds, warm and on the first run; zero stands for a failure.
fn row(milliseconds: [(u64, u64); 3]) -> Row {
    let time = |milliseconds| Some(Duration::from_millis(milliseconds));
    let cell = |(steady, first_run)| {
        anyhow::ensure!(steady > 0);
        Ok(Times { steady: time(steady), first_run: time(first_run) })
    };
    Row { name: "row".into(), cells: milliseconds.map(cell).into() }
}

#[test]
fn the_summary_holds_leads_over_the_faster_other_platform() {
    let rows = [
        row([(1, 10), (8, 400), (9, 200)]),
        row([(4, 10), (0, 0), (2, 50)]),
        row([(0, 0), (1, 1), (1, 1)]),
        row([(1, 1), (0, 0), (0, 0)]),
    ];
    assert_eq!(summary(&rows), "steady=2.00 worst=0.50 first_run=10.00 failed=1");
    assert_eq!(summary(&rows[3..]), "steady=- worst=- first_run=- failed=0");
    let line = Table::new(&["A", "B", "C"], 3, true).row(&rows[1]).replace(' ', "");
    assert_eq!(line, "|row|4.00ms|failed|2.00ms|0.50|10.00ms|failed|50.00ms|5.00|");
}
