//! `check` for machines: GitHub's workflow commands, and SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::common::diagnostics::{Code, Diagnostic, Location, Severity};
use crate::common::text::plain;

const IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn github(diagnostics: &[Diagnostic]) -> String {
    let data = |text: &str| plain(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |diagnostic: &Diagnostic| {
        let level = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warn => "warning",
            Severity::Info => "notice",
        };
        let mut place = format!("file={}", property(&diagnostic.location.path));
        if let Some(range) = diagnostic.location.range {
            place += &format!(",line={},endLine={}", range.start.line, range.end.line);
            // GitHub takes columns only within one line.
            if let (Some(start), Some(end), true) =
                (range.start.column, range.end.column, range.start.line == range.end.line)
            {
                place += &format!(",col={start},endColumn={end}");
            }
        }
        format!("::{level} {place},title={}::{}\n", diagnostic.code, data(&diagnostic.message))
    };
    diagnostics.iter().map(command).collect()
}

pub(super) fn sarif(diagnostics: &[Diagnostic]) -> String {
    let codes = Vec::from_iter(
        diagnostics.iter().map(|diagnostic| diagnostic.code).collect::<BTreeSet<Code>>(),
    );
    let rule = |code: &Code| {
        json!({
            "id": code,
            "shortDescription": { "text": code.title() },
            "fullDescription": { "text": code.explanation() },
            "defaultConfiguration": { "level": level(code.severity()) },
        })
    };
    let result = |diagnostic: &Diagnostic| {
        let related = diagnostic.related.iter().zip(0..).map(|(related, id)| {
            let (place, message) = (physical(&related.location), &related.message);
            json!({ "id": id, "physicalLocation": place, "message": { "text": message } })
        });
        // In SARIF a bracket starts a link.
        let message =
            diagnostic.message.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        json!({
            "ruleId": diagnostic.code,
            "ruleIndex": codes.partition_point(|code| *code < diagnostic.code),
            "level": level(diagnostic.severity),
            "message": { "text": message },
            "locations": [{ "physicalLocation": physical(&diagnostic.location) }],
            "relatedLocations": related.collect::<Vec<_>>(),
        })
    };
    let rules: Vec<Json> = codes.iter().map(rule).collect();
    let driver = json!({ "name": "acc-lsp", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let report = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "columnKind": "unicodeCodePoints",
            "results": diagnostics.iter().map(result).collect::<Vec<_>>(),
        }],
    });
    format!("{report:#}\n")
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warn => "warning",
        Severity::Info => "note",
    }
}

fn physical(location: &Location) -> Json {
    let uri = utf8_percent_encode(&location.path, IN_PATHS).to_string();
    let mut region = json!({ "startLine": 1 });
    if let Some(range) = location.range {
        region = json!({
            "startLine": range.start.line,
            "startColumn": range.start.column.unwrap_or(1),
            "endLine": range.end.line,
        });
        range.end.column.into_iter().for_each(|column| region["endColumn"] = column.into());
    }
    json!({ "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" }, "region": region })
}
