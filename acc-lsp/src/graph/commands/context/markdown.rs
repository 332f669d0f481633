//! A briefing as Markdown, for people and for models.

use serde_json::Value as Json;

use super::Briefing;
use crate::config::SECTIONS;

/// In Markdown, a longer list of files would bury the contracts.
const FILES_SHOWN: usize = 30;

impl Briefing {
    pub fn rendered(&self) -> String {
        let mut out = format!("# Context of {}\n", self.path);
        for name in SECTIONS {
            let body = self.sections.get(name).map(|it| body(name, it)).unwrap_or_default();
            if !body.is_empty() {
                out += &format!("\n## {}{}\n\n{body}", name[..1].to_uppercase(), &name[1..]);
            }
        }
        if self.bytes_omitted > 0 {
            out += &format!("\n{} bytes were cut to fit the budget.\n", self.bytes_omitted);
        }
        out
    }
}

fn body(name: &str, section: &Json) -> String {
    match name {
        "hierarchy" => items(section, |item| {
            format!("{}{}", text(&item["source"]), first_line(&item["purpose"]))
        }),
        "constraints" => {
            items(section, |item| format!("{} ({})", text(&item["text"]), text(&item["source"])))
        }
        "dependencies" => items(section, |item| {
            let (path, kind) = (text(&item["path"]), text(&item["provenance"]["kind"]));
            let purpose = first_line(&item["contract"]["purpose"]);
            format!("{path} ({kind}, hop {}){purpose}", item["hop"])
        }),
        "implementations" => {
            let files = section["files"].as_array().into_iter().flatten();
            let shown: Vec<Json> = files.take(FILES_SHOWN).cloned().collect();
            let rest = section["count"].as_u64().unwrap_or(0) - shown.len() as u64;
            let more = (rest > 0).then(|| format!("- and {rest} more\n"));
            items(&shown.into(), text) + &more.unwrap_or_default()
        }
        "memory" if section["exists"] == true && section["text"].is_null() => {
            let (path, size) = (text(&section["path"]), &section["size"]);
            format!("{path} has {size} bytes; include the section `memory` to read it.\n")
        }
        _ => {
            let quote = |line: &str| format!("> {line}").trim_end().to_owned() + "\n";
            text(&section["text"]).lines().map(quote).collect()
        }
    }
}

fn items(list: &Json, line: impl Fn(&Json) -> String) -> String {
    list.as_array().into_iter().flatten().map(|item| format!("- {}\n", line(item))).collect()
}

fn text(value: &Json) -> String {
    value.as_str().unwrap_or_default().trim().to_owned()
}

fn first_line(value: &Json) -> String {
    text(value).lines().next().map(|line| format!(": {line}")).unwrap_or_default()
}
