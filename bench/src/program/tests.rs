use std::time::Duration;

use clap::Parser;

use super::profile::Profile;
use super::report;
use crate::Options;

/// Each span is a category, a process, a start and an end in microseconds.
fn trace(spans: &[(&str, u32, u64, u64)]) -> String {
    let line = |&(category, process, start, end): &(&str, u32, u64, u64)| {
        format!("{category} {process} 9 {} {} a name\n", start * 1000, end * 1000)
    };
    spans.iter().map(line).collect()
}

fn profile(launches: usize, kernel_time: u64, stalled: u64, shared: &[u64]) -> Profile {
    let [kernel_time, stalled] = [kernel_time, stalled].map(Duration::from_micros);
    Profile { launches, kernel_time, stalled, shared: shared.iter().copied().map(Duration::from_micros).collect() }
}

#[test]
fn nested_and_overlapping_stalls_count_once_and_are_serial() {
    let found = Profile::of(&trace(&[
        ("stall", 1, 20, 30),
        ("stall", 1, 0, 100),
        ("stall", 1, 90, 250),
        ("stall", 1, 400, 450),
        ("stall", 1, 420, 500),
        ("shared", 1, 200, 900),
        ("kernel", 1, 0, 1000),
        ("command", 1, 1000, 5000),
    ]));
    assert_eq!(found, profile(1, 1000, 350, &[550]));
    assert_eq!(found.serial(), Duration::from_micros(450));
}

#[test]
fn overlaps_count_once_within_a_process_and_add_up_between_processes() {
    let found = Profile::of(&trace(&[
        ("shared", 1, 10, 70),
        ("kernel", 1, 0, 100),
        ("stall", 2, 0, 40),
        ("kernel", 2, 0, 100),
        ("shared", 1, 60, 120),
        ("shared", 1, 120, 140),
        ("kernel", 1, 50, 150),
    ]));
    assert_eq!(found, profile(3, 250, 40, &[110, 20]));
}

#[test]
fn spans_outside_every_launch_do_not_count() {
    let spans = [("kernel", 1, 0, 100), ("stall", 1, 90, 200), ("shared", 1, 200, 300), ("shared", 2, 0, 100)];
    assert_eq!(Profile::of(&trace(&spans)), profile(1, 100, 10, &[]));
}

#[test]
fn a_truncated_or_malformed_line_is_left_out() {
    let (whole, last) = (trace(&[("kernel", 1, 0, 100)]), trace(&[("kernel", 1, 200, 3000)]));
    let truncated = (0..last.len()).map(|length| &last[..length]);
    for line in truncated.chain(["kernel 1 9 7 5 backwards\n", "kernel 1 9 x 5 name\n", "kernel 1 9 1 5\n"]) {
        assert_eq!(Profile::of(&(whole.clone() + line)), profile(1, 100, 0, &[]), "{line}");
    }
}

#[test]
fn a_projection_scales_each_shared_span_down_to_the_cost_of_waking_workers() {
    let measured = profile(3, 3464, 0, &[3200, 160, 4]);
    let projected = [2, 16, 64].map(|cores| measured.projected(2, cores).as_micros());
    assert_eq!(projected, [3464, 100 + 400 + 20 + 4, 100 + 100 + 10 + 4]);
}

#[test]
fn the_report_has_the_shares_and_labels_the_projections() {
    let table = report("gemm", &profile(3, 4000, 200, &[3200]), 2, true).replace(' ', "");
    let expected = [
        "|program|launches|threads|kerneltime|stalled|serial|projected,16cores|projected,64cores|",
        "|---|--:|--:|--:|--:|--:|--:|--:|",
        "|gemm|3|2|4.00ms|5.0%|20.0%|1.20ms|900.00µs|",
    ];
    assert_eq!(table, expected.join("\n"));
}

#[test]
fn everything_after_the_option_belongs_to_the_command() {
    let command = ["tool", "--markdown", "a,b c", "--", "-h", "$HOME"];
    let options = Options::parse_from(["oxcl-bench", "--driver", "library", "--program"].into_iter().chain(command));
    assert_eq!(options.program, command);
    assert!(!options.markdown);
}
