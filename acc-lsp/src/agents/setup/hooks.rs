//! Our entries under `hooks` in an agent's JSON settings.

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject};
use serde_json::{Value as Json, json};

use super::{EditedSettings, SettingsPart, SetupTarget, json, program};

pub(super) struct Hooks {
    pub(super) target: SetupTarget,
    pub(super) shape: Shape,
    /// Matches the tools that `doors::hook` translates.
    pub(super) tools: &'static str,
    pub(super) tool_events: &'static [&'static str],
    pub(super) other_events: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// `EVENT: [{matcher, hooks: [{type, command}]}]`
    Grouped,
    /// `EVENT: [{matcher, command}]`, beside a `version`.
    Flat,
}

/// One of our commands in the settings.
struct InstalledHook {
    event: String,
    /// What has the matcher. In the flat shape it is the handler.
    entry: CstObject,
    handler: CstObject,
    program: String,
}

impl Hooks {
    /// What follows the program in a command.
    fn arguments(&self) -> String {
        // Gemini CLI takes a shell's "command not found" for a denial, of every edit.
        let end = if self.target == SetupTarget::Gemini { "; exit 0" } else { "" };
        format!(" hook {}{end}", self.target)
    }

    /// A command with anything more in it is the user's own.
    fn program_of(&self, command: &Json) -> Option<String> {
        let mut words = shlex::split(command.as_str()?.strip_suffix(&self.arguments())?)?;
        words.pop().filter(|program| words.is_empty() && program::is_ours(program))
    }

    fn find(&self, root: &CstObject) -> EditedSettings<Vec<InstalledHook>> {
        let events = json::property(root, "hooks")?.and_then(|hooks| hooks.object_value());
        let mut found = Vec::new();
        for event in events.iter().flat_map(CstObject::properties) {
            for entry in objects(event.array_value()) {
                let handlers = match self.shape {
                    Shape::Grouped => objects(entry.array_value("hooks")),
                    Shape::Flat => vec![entry.clone()],
                };
                found.extend(handlers.into_iter().filter_map(|handler| {
                    let program = self.program_of(&json::get(&handler, "command"))?;
                    Some(InstalledHook {
                        event: event.decoded_name()?,
                        entry: entry.clone(),
                        handler,
                        program,
                    })
                }));
            }
        }
        Ok(found)
    }

    fn entry(&self, matcher: Option<&str>, command: &str) -> CstInputValue {
        let body = match self.shape {
            Shape::Grouped => {
                ("hooks", jsonc_parser::json!([{ "type": "command", "command": command }]))
            }
            Shape::Flat => ("command", command.into()),
        };
        let fields = matcher.map(|matcher| ("matcher", matcher.into())).into_iter().chain([body]);
        CstInputValue::Object(fields.map(|(key, value)| (key.to_owned(), value)).collect())
    }
}

impl SettingsPart for Hooks {
    fn program(&self, text: &str) -> EditedSettings<Option<String>> {
        json::edit(text, |root| self.find(root)).map(|(_, mut all)| all.pop().map(|it| it.program))
    }

    fn install(&self, text: &str, program: &str) -> EditedSettings<String> {
        let word = shlex::try_quote(program).map_err(|error| error.to_string())?;
        let command = format!("{word}{}", self.arguments());
        let install = |root: &CstObject| {
            if self.shape == Shape::Flat && root.get("version").is_none() {
                json::set(root, "version", json!(1));
            }
            let (mut stale, hooks) = (self.find(root)?, json::object(root, "hooks")?);
            let of_tools = self.tool_events.iter().map(|event| (*event, Some(self.tools)));
            for (event, matcher) in of_tools.chain(self.other_events.iter().map(|it| (*it, None))) {
                let entries = json::array(&hooks, event)?;
                let fits = |found: &InstalledHook| {
                    found.event == event && json::get(&found.entry, "matcher") == json!(matcher)
                };
                // One that is there keeps its place, and what the user has added, such as a timeout.
                match stale.iter().position(fits) {
                    Some(at) => json::set(&stale.remove(at).handler, "command", json!(command)),
                    None => {
                        entries.ensure_multiline();
                        entries.append(self.entry(matcher, &command));
                    }
                }
            }
            stale.into_iter().for_each(|found| found.remove(root));
            Ok(())
        };
        json::edit(text, install).map(|(text, ())| text)
    }

    fn remove(&self, text: &str) -> EditedSettings<String> {
        json::shrink(text, |root| {
            let removed = self.find(root)?.into_iter().map(|found| found.remove(root)).count();
            if let ([only], Shape::Flat) = (&root.properties()[..], self.shape)
                && only.decoded_name().as_deref() == Some("version")
            {
                only.clone().remove();
            }
            Ok(removed > 0)
        })
    }
}

impl InstalledHook {
    /// Whatever held nothing else goes with it.
    fn remove(self, root: &CstObject) {
        let has_company = objects(self.entry.array_value("hooks")).len() > 1;
        if has_company {
            self.handler.remove()
        } else {
            self.entry.remove()
        }
        root.object_value("hooks").iter().for_each(|hooks| json::prune(hooks, &self.event));
        json::prune(root, "hooks");
    }
}

fn objects(array: Option<CstArray>) -> Vec<CstObject> {
    array.iter().flat_map(CstArray::elements).filter_map(|item| item.as_object()).collect()
}
