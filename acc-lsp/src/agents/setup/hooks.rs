//! Our entries under `hooks` in an agent's JSON settings.

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject};
use serde_json::{Value as Json, json};

use super::{EditedSettings, SettingsPart, SetupTarget, json, program};
use crate::agents::CodingAgent;

pub struct Hooks {
    pub agent: CodingAgent,
    /// The shell code that follows the hook's command.
    pub command_suffix: &'static str,
    pub shape: Shape,
    /// The pattern of the tools that the agent's adapter translates.
    pub tools: &'static str,
    pub tool_events: &'static [&'static str],
    pub other_events: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `EVENT: [{matcher, hooks: [{type, command}]}]`
    Grouped,
    /// `EVENT: [{matcher, command}]`, beside a `version`.
    Flat,
}

/// One of our commands in the settings.
struct InstalledHook {
    event: String,
    /// The object that has the matcher. In the flat shape it is the handler.
    entry: CstObject,
    handler: CstObject,
    program: String,
}

impl Hooks {
    /// Returns what follows the program in a command.
    fn arguments(&self) -> String {
        format!(" hook {}{}", SetupTarget::Agent(self.agent), self.command_suffix)
    }

    /// Returns the program of one of our commands. A command with anything more is the user's own.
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
                // An installed hook keeps its position, and what the user has added, such as a timeout.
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
    /// Removes the hook, and each parent that held nothing else.
    fn remove(self, root: &CstObject) {
        let has_siblings = objects(self.entry.array_value("hooks")).len() > 1;
        if has_siblings {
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
