//! The summary table and the JUnit file.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::expected::Expected;
use super::{Outcome, Status};

fn suites(outcomes: &[Outcome]) -> impl Iterator<Item = &[Outcome]> {
    outcomes.chunk_by(|a, b| a.suite == b.suite)
}

fn count(outcomes: &[Outcome], status: Status) -> usize {
    outcomes.iter().filter(|outcome| outcome.status == status).count()
}

/// From the first start to the last end.
fn wall_seconds(outcomes: &[Outcome]) -> f64 {
    let start = outcomes.iter().map(|outcome| outcome.started).min();
    let end = outcomes.iter().map(|outcome| outcome.started + outcome.finished.time).max();
    start.zip(end).map_or(0.0, |(start, end)| (end - start).as_secs_f64())
}

/// In Markdown.
pub(super) fn table(outcomes: &[Outcome]) -> String {
    let row = |name: &str, mode: &str, outcomes: &[Outcome]| {
        let [passed, failed, skipped] =
            [Status::Pass, Status::Fail, Status::Skip].map(|status| count(outcomes, status));
        format!("| {name} | {mode} | {passed} | {failed} | {skipped} | {:.1} |\n", wall_seconds(outcomes))
    };
    let rows: String = suites(outcomes).map(|suite| row(&suite[0].suite, &suite[0].mode, suite)).collect();
    let head = "| Suite | Mode | Passed | Failed | Skipped | Wall time (s) |\n|---|---|--:|--:|--:|--:|\n";
    [head, &rows, &row("Total", "", outcomes)].concat()
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(
        |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}

pub(super) fn junit(outcomes: &[Outcome], expected: &Expected, out: impl Write) -> io::Result<()> {
    let mut writer = Writer::new_with_indent(out, b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").write_inner_content(|writer| {
        for suite in suites(outcomes) {
            let attributes = [
                ("name", printable(&suite[0].suite)),
                ("tests", suite.len().to_string()),
                ("failures", count(suite, Status::Fail).to_string()),
                ("skipped", count(suite, Status::Skip).to_string()),
                ("time", format!("{:.3}", wall_seconds(suite))),
            ];
            let element = writer.create_element("testsuite").with_attributes(borrowed(&attributes));
            element
                .write_inner_content(|writer| suite.iter().try_for_each(|test| test_case(writer, test, expected)))?;
        }
        Ok(())
    })?;
    writer.into_inner().flush()
}

fn borrowed<'a>(attributes: &'a [(&'a str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    attributes.iter().map(|(name, value)| (*name, value.as_str()))
}

fn test_case(writer: &mut Writer<impl Write>, outcome: &Outcome, expected: &Expected) -> io::Result<()> {
    let attributes = [
        ("classname", printable(&outcome.suite)),
        ("name", printable(&outcome.name)),
        ("time", format!("{:.3}", outcome.finished.time.as_secs_f64())),
    ];
    let element = writer.create_element("testcase").with_attributes(borrowed(&attributes));
    let (tag, message) = match (outcome.status, expected.reason(outcome)) {
        (Status::Pass, _) => return element.write_empty().map(drop),
        (Status::Skip, _) => ("skipped", "skipped".into()),
        (Status::Fail, Some(reason)) => ("failure", format!("expected: {}", printable(reason))),
        (Status::Fail, None) => ("failure", outcome.finished.end.to_string()),
    };
    let output = printable(&outcome.last_lines(100));
    let detail = |writer: &mut Writer<_>| {
        let detail = writer.create_element(tag).with_attribute(("message", message.as_str()));
        detail.write_text_content(BytesText::new(&output)).map(drop)
    };
    element.write_inner_content(detail).map(drop)
}
