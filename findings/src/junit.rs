//! JUnit XML, which CI services show as a list of tests.

use std::fmt::Write;

use quick_xml::escape::escape;

use crate::{Level, Record};

/// A fault is a failed test, and any other finding a skipped one.
pub fn render(records: &[Record]) -> Vec<u8> {
    let failures = records.iter().filter(|record| record.level == Level::Fault).count();
    let counts = format!(r#"tests="{}" failures="{failures}""#, records.len().max(1));
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n");
    let _ = writeln!(xml, r#"<testsuite name="OxCL" {counts} errors="0" skipped="{}">"#, records.len() - failures);
    for record @ Record { finding, level, .. } in records {
        let (origin, name, rule) = (escape(record.origin()), escape(&finding.headline), escape(finding.rule()));
        let outcome = match level {
            Level::Fault => {
                format!(r#"<failure type="{rule}" message="{name}">{}</failure>"#, escape(finding.to_string()))
            }
            Level::Notice => r#"<skipped message="only listed"/>"#.into(),
            Level::Suppressed => r#"<skipped message="suppressed"/>"#.into(),
        };
        let _ = writeln!(xml, r#"<testcase classname="{origin}" name="{name}">{outcome}</testcase>"#);
    }
    // Services take a file without tests for a broken one.
    if records.is_empty() {
        xml += "<testcase classname=\"OxCL\" name=\"no findings\"/>\n";
    }
    (xml + "</testsuite>\n</testsuites>\n").into()
}

#[cfg(test)]
mod tests {
    use quick_xml::events::Event;

    use super::*;

    #[test]
    fn markup_in_names_and_source_stays_text() {
        let records = [crate::example("\"/><evil/>\u{0}", Level::Fault), crate::example("k", Level::Notice)];
        let xml = String::from_utf8(render(&records)).unwrap();
        assert!(!xml.contains(|c: char| c.is_control() && c != '\n'));
        let (mut reader, mut elements) = (quick_xml::Reader::from_str(&xml), Vec::new());
        loop {
            match reader.read_event().unwrap() {
                Event::Start(tag) | Event::Empty(tag) => elements.push(tag.name().as_ref().escape_ascii().to_string()),
                Event::Eof => break,
                _ => {}
            }
        }
        assert_eq!(elements, ["testsuites", "testsuite", "testcase", "failure", "testcase", "skipped"]);
    }
}
