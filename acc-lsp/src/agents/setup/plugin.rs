//! The plugin that stands in for hooks in OpenCode: a file of our own.

use serde_json::json;

use super::{EditedSettings, SettingsPart};

const SOURCE: &str = include_str!("opencode.js");
/// Starts the line that names the program, and so marks the file as ours.
const PROGRAM: &str = "const ACC_LSP = ";

pub(super) struct Plugin;

impl SettingsPart for Plugin {
    fn program(&self, text: &str) -> EditedSettings<Option<String>> {
        let named = text.lines().find_map(|line| line.strip_prefix(PROGRAM)?.strip_suffix(';'));
        Ok(named.and_then(|literal| serde_json::from_str(literal).ok()))
    }

    fn install(&self, text: &str, program: &str) -> EditedSettings<String> {
        if !text.is_empty() && self.program(text)?.is_none() {
            return Err("it is not the plugin that setup writes".to_owned());
        }
        let line = |program: &str| format!("{PROGRAM}{};", json!(program));
        let new = SOURCE.replacen(&line(crate::agents::setup::program::NAME), &line(program), 1);
        // Git may have changed the line ends of a committed one.
        Ok(if text.lines().eq(new.lines()) { text.to_owned() } else { new })
    }

    fn remove(&self, text: &str) -> EditedSettings<String> {
        Ok(if self.program(text)?.is_some() { String::new() } else { text.to_owned() })
    }
}
