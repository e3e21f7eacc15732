//! SARIF 2.1.0, which code scanning services read.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Level, Place, Record};

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(records: &[Record]) -> Vec<u8> {
    let rules: BTreeSet<_> = records.iter().map(|record| (record.finding.rule(), &record.finding.title)).collect();
    let rules: Vec<_> =
        rules.iter().map(|(id, title)| json!({"id": id, "shortDescription": {"text": title}})).collect();
    let log = json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "OxCL", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": records.iter().map(result).collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n").into()
}

/// In a message, braces make placeholders and brackets make links.
fn literal(text: &str) -> String {
    text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")
}

fn result(record: &Record) -> Value {
    let finding = &record.finding;
    let mut location = json!({"logicalLocations": [{"name": finding.subject}]});
    if let Some(Place { file, line, column }) = &finding.place {
        let scheme = if file.starts_with('/') { "file://" } else { "" };
        location["physicalLocation"] = json!({
            "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(file, NOT_IN_PATH))},
            "region": {"startLine": line.max(&1), "startColumn": column.max(&1)},
        });
    }
    json!({
        "ruleId": finding.rule(),
        "level": if record.level == Level::Notice { "note" } else { "error" },
        "message": {"text": literal(&format!("{finding}\n  in {}", record.origin()))},
        "locations": [location],
        "suppressions": Vec::from_iter((record.level == Level::Suppressed).then(|| json!({"kind": "external"}))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_text_makes_no_link_or_placeholder_and_a_file_name_no_fragment() {
        let log: Value = serde_json::from_slice(&render(&[crate::example("k", Level::Suppressed)])).unwrap();
        let result = &log["runs"][0]["results"][0];
        assert!(result["message"]["text"].as_str().unwrap().contains(r"c\[d\[0\]\]> 1) {{0}} \[x\](y)"));
        assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20kernels/a%231.cl");
        assert_eq!((&result["ruleId"], &result["suppressions"][0]["kind"]), (&json!("data-race"), &json!("external")));
    }
}
