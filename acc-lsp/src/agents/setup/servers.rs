//! Our MCP server, `acc`, among those in an agent's settings.

use jsonc_parser::cst::CstObject;
use serde_json::{Value as Json, json};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::{EditedSettings, SettingsPart, json, program};

const NAME: &str = "acc";
const TAKEN: &str = "it has another MCP server named `acc`";
/// The variables that lead to the ledger. An empty one counts as not set.
const LEDGER_VARIABLES: [&str; 5] =
    ["ACC_STATE_DIR", "ACC_LEDGER_URL", "ACC_PROJECT", "ACC_MACHINE", "PGPASSWORD"];
/// Those that say who works, and where git's config is. They cannot be passed empty.
const OTHER_VARIABLES: [&str; 5] = [
    "ACC_WORKER",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_PARAMETERS",
    "XDG_CONFIG_HOME",
];

pub(super) enum JsonServer {
    /// `mcpServers.acc: {command, args}`
    Common,
    /// The same with `env`. Gemini CLI withholds what looks like a secret unless it is named there,
    /// and passes a named variable that is not set as empty.
    Gemini,
    /// `mcp.acc: {type, command: [..]}`, which OpenCode 2 reads too, or else `mcp.servers.acc`.
    Opencode,
}

impl JsonServer {
    /// The keys that lead to the servers.
    fn keys(&self, root: &CstObject) -> &'static [&'static str] {
        let servers = &json::get(root, "mcp");
        match self {
            Self::Common | Self::Gemini => &["mcpServers"],
            Self::Opencode if servers["servers"].is_object() && servers[NAME].is_null() => {
                &["mcp", "servers"]
            }
            Self::Opencode => &["mcp"],
        }
    }

    /// The objects from the root to the servers, which are made if they are missing.
    fn way(&self, root: &CstObject) -> EditedSettings<(Vec<CstObject>, CstObject)> {
        let (mut parents, mut servers) = (Vec::new(), root.clone());
        for key in self.keys(root) {
            let inner = json::object(&servers, key)?;
            parents.push(std::mem::replace(&mut servers, inner));
        }
        Ok((parents, servers))
    }
}

fn program_in(servers: &CstObject) -> Option<String> {
    let command = &json::get(servers, NAME)["command"];
    let program = command.as_str().or(command[0].as_str())?;
    program::is_ours(program).then(|| program.to_owned())
}

impl SettingsPart for JsonServer {
    fn program(&self, text: &str) -> EditedSettings<Option<String>> {
        json::edit(text, |root| Ok(program_in(&self.way(root)?.1))).map(|(_, program)| program)
    }

    fn install(&self, text: &str, program: &str) -> EditedSettings<String> {
        let install = |root: &CstObject| {
            let (_, servers) = self.way(root)?;
            if servers.get(NAME).is_some() && program_in(&servers).is_none() {
                return Err(TAKEN.to_owned());
            }
            let fields: [(&str, Json); 2] = match self {
                Self::Common | Self::Gemini => {
                    [("command", json!(program)), ("args", json!(["mcp"]))]
                }
                Self::Opencode => [("type", json!("local")), ("command", json!([program, "mcp"]))],
            };
            let server = json::object(&servers, NAME)?;
            fields.into_iter().for_each(|(key, value)| json::set(&server, key, value));
            if matches!(self, Self::Gemini) {
                let env = json::object(&server, "env")?;
                for name in LEDGER_VARIABLES.into_iter().filter(|name| env.get(name).is_none()) {
                    json::set(&env, name, json!(format!("${name}")));
                }
            }
            Ok(())
        };
        json::edit(text, install).map(|(text, ())| text)
    }

    fn remove(&self, text: &str) -> EditedSettings<String> {
        json::shrink(text, |root| {
            let (keys, (parents, servers)) = (self.keys(root), self.way(root)?);
            let ours = json::property(&servers, NAME)?.filter(|_| program_in(&servers).is_some());
            let Some(ours) = ours else { return Ok(false) };
            ours.remove();
            parents.iter().zip(keys).rev().for_each(|(parent, key)| json::prune(parent, key));
            Ok(true)
        })
    }
}

/// `[mcp_servers.acc]` in Codex's `config.toml`.
pub(super) struct TomlServer;

const SERVERS: &str = "mcp_servers";

impl SettingsPart for TomlServer {
    fn program(&self, text: &str) -> EditedSettings<Option<String>> {
        let document = parse(text)?;
        let command = document.get(SERVERS).and_then(|all| all.get(NAME)?.get("command")?.as_str());
        Ok(command.filter(|command| program::is_ours(command)).map(str::to_owned))
    }

    fn install(&self, text: &str, program: &str) -> EditedSettings<String> {
        let (mut document, old) = (parse(text)?, self.program(text)?);
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = document.entry(SERVERS).or_insert(Item::Table(implicit));
        let is_inline = servers.is_inline_table();
        let servers = servers.as_table_like_mut().ok_or(format!("`{SERVERS}` is not a table"))?;
        match (old, servers.get_mut(NAME)) {
            (Some(old), _) if old == program => {}
            (None, Some(_)) => return Err(TAKEN.to_owned()),
            (Some(_), Some(server)) => {
                if let Some(command) = server["command"].as_value_mut() {
                    let comments = command.decor().clone();
                    *command = program.into();
                    *command.decor_mut() = comments;
                }
            }
            (_, None) => {
                let mut server = Table::new();
                server["command"] = program.into();
                server["args"] = Array::from_iter(["mcp"]).into();
                let server =
                    if is_inline { server.into_inline_table().into() } else { server.into() };
                servers.insert(NAME, server);
            }
        }
        // Codex hides its environment from a server, but for what is named here.
        let passed = document[SERVERS][NAME]["env_vars"].or_insert(Array::new().into());
        let passed = passed.as_array_mut().ok_or("`env_vars` is not an array")?;
        for name in LEDGER_VARIABLES.into_iter().chain(OTHER_VARIABLES) {
            if passed.iter().all(|known| known.as_str() != Some(name)) {
                passed.push(name);
            }
        }
        let new = document.to_string();
        Ok(if new == parse(text)?.to_string() {
            text.to_owned()
        } else {
            with_line_ends(text, &new)
        })
    }

    fn remove(&self, text: &str) -> EditedSettings<String> {
        if self.program(text)?.is_none() {
            return Ok(text.to_owned());
        }
        let mut document = parse(text)?;
        let removed = document[SERVERS].as_table_like_mut().and_then(|all| all.remove(NAME));
        // The comments above a table belong to it, and those above ours may be about anything.
        let above = removed.as_ref().and_then(|it| it.as_table()?.decor().prefix()?.as_str());
        if let Some(comments) = above.filter(|above| above.contains('#')) {
            let rest = document.trailing().as_str().unwrap_or_default();
            document.set_trailing(format!("{comments}{rest}"));
        }
        Ok(with_line_ends(text, &document.to_string()))
    }
}

fn parse(text: &str) -> EditedSettings<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
        format!("{} on line {}", error.message(), before.split('\n').count())
    })
}

/// `new`, with the lines that it shares with `old` at either end as `old` ended them. `toml_edit`
/// ends all lines alike.
fn with_line_ends(old: &str, new: &str) -> String {
    let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let (old, new) = (Vec::from_iter(old.split_inclusive('\n')), Vec::from_iter(new.lines()));
    let is_same = |(old, new): &(&&str, &&str)| old.ends_with('\n') && old.lines().eq([**new]);
    let head = old.iter().zip(&new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    let middle = new[head..new.len() - tail].iter().flat_map(|line| [*line, end]);
    let (first, last) = (&old[..head], &old[old.len() - tail..]);
    first.iter().copied().chain(middle).chain(last.iter().copied()).collect()
}
