//! `AGENTS.md`: what a functionality says about itself.

mod blocks;
mod mentions;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use self::blocks::{Block, Section};
pub use self::mentions::Mention;
use crate::common::diagnostics::{Locator, Range};

/// Reading one takes some hundred times its size in memory.
const MAX_BYTES: usize = 1 << 20;

pub const HEADINGS: [&str; 9] = [
    "purpose",
    "responsibilities",
    "ownership",
    "inputs",
    "outputs",
    "dependencies",
    "constraints",
    "architecture",
    "workflows",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contract {
    pub path: String,
    /// Why it could not be read. It still marks a functionality.
    pub unreadable: Option<String>,
    pub text: String,
    /// The Markdown under each recognised heading.
    pub sections: BTreeMap<&'static str, String>,
    /// What may be paths in the Dependencies section.
    pub dependencies: Vec<Mention>,
    /// Where that section is, if there is one, and how to add to it.
    pub listing: Option<SectionList>,
    pub owners: Vec<SectionItem>,
    pub constraints: Vec<SectionItem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SectionItem {
    pub text: String,
    pub range: Range,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SectionList {
    pub heading: Range,
    /// The lines of the section, from 1.
    pub lines: std::ops::RangeInclusive<u32>,
    /// What a new entry replaces, with `lead` before it: the list's end, or a lone "None".
    pub slot: Range,
    pub lead: String,
}

impl Contract {
    pub fn read(path: &str, bytes: std::io::Result<Vec<u8>>) -> Self {
        let text = bytes.map_err(|error| error.to_string());
        let text = text.and_then(|bytes| match bytes.len() > MAX_BYTES {
            true => Err(format!("it is larger than {} MiB", MAX_BYTES >> 20)),
            false => String::from_utf8(bytes).map_err(|_| "it is not UTF-8".into()),
        });
        let contract = Self { path: path.to_owned(), ..Self::default() };
        match text {
            Ok(text) => contract.parse(text.trim_start_matches('\u{feff}')),
            Err(why) => Self { unreadable: Some(why), ..contract },
        }
    }

    fn parse(mut self, text: &str) -> Self {
        let locator = Locator::new(text);
        for section in blocks::sections(text) {
            let body = self.sections.entry(section.name).or_default();
            let more = text[section.body.clone()].trim().replace("\r\n", "\n");
            body.extend([if body.is_empty() || more.is_empty() { "" } else { "\n\n" }, &more]);
            let item = |text: &str, block: &Block| SectionItem {
                text: text.to_owned(),
                range: locator.range(&block.span),
            };
            let filled =
                section.blocks.iter().filter(|block| block.depth > 0 && !is_unfilled(&block.plain));
            match section.name {
                "dependencies" => {
                    self.dependencies.extend(mentions::find(text, &section.blocks, &locator));
                    self.listing.get_or_insert_with(|| listing(text, &section, &locator));
                }
                "ownership" => self.owners.extend(
                    filled
                        .flat_map(|block| owners(block).into_iter().map(|name| item(name, block))),
                ),
                "constraints" => self
                    .constraints
                    .extend(filled.map(|block| item(&block.plain.replace('\n', " "), block))),
                _ => {}
            }
        }
        self.text = text.to_owned();
        self
    }
}

/// Whether `text` is a `{{placeholder}}`, or says that there is nothing to list.
fn is_unfilled(text: &str) -> bool {
    let text = text.trim().trim_end_matches('.').to_lowercase();
    let placeholder = text.strip_prefix("{{").and_then(|rest| rest.split_once("}}"));
    placeholder.is_some_and(|(_, after)| after.is_empty())
        || ["", "none", "tbd", "todo", "n/a"].contains(&&*text)
}

const OWNER_LABELS: [&str; 6] = ["owner", "owners", "owns", "team", "maintainer", "maintainers"];

/// The names in `Owner: NAME` lines and in list items.
fn owners(block: &Block) -> Vec<&str> {
    let mut names = Vec::new();
    for (at, line) in block.plain.lines().enumerate() {
        let value = match line.split_once(':') {
            Some((label, value)) if OWNER_LABELS.contains(&&*label.trim().to_lowercase()) => value,
            Some((path, _)) if block.is_item && at == 0 && path.contains(['/', '`']) => path,
            None if block.is_item && at == 0 => line,
            _ => continue,
        };
        let value = ["(", " - ", " \u{2013} ", " \u{2014} "]
            .iter()
            .fold(value, |value, remark| value.split(remark).next().unwrap_or(value));
        let value = value.trim_end();
        let value = value
            .strip_suffix('.')
            .filter(|rest| !rest.ends_with([' ', '.', '/']))
            .unwrap_or(value);
        names.extend(value.split(',').map(|name| name.trim().trim_matches('`')));
    }
    names.retain(|name| (*name == "." || !is_unfilled(name)) && !name.contains("{{"));
    names
}

fn listing(text: &str, section: &Section, locator: &Locator) -> SectionList {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let trimmed = |end: usize| text[..end].trim_end().len();
    let after = |end: usize| trimmed(end)..trimmed(end);
    let (slot, lead) = match (&section.blocks[..], &section.last_bullet) {
        ([only], _) if only.depth > 0 && is_unfilled(&only.plain) => {
            (only.span.clone(), if only.is_item { "" } else { "- " }.to_owned())
        }
        (_, Some(item)) => {
            let bullet = text[item.clone()].trim_start().get(..1).unwrap_or("-");
            (after(item.end), format!("{newline}{bullet} "))
        }
        (_, None) => (after(section.intro_end), format!("{newline}{newline}- ")),
    };
    let heading = locator.range(&(section.heading.start..trimmed(section.heading.end)));
    let last = locator.range(&section.body).end.line - u32::from(section.body.end < text.len());
    SectionList { heading, lines: heading.end.line + 1..=last, slot: locator.range(&slot), lead }
}
