//! Our MCP server, `acc`, among those in an agent's settings.

use jsonc_parser::cst::CstObject;
use serde_json::{Value as Json, json};

use super::{EditedSettings, SettingsPart, json, program};

pub const NAME: &str = "acc";
pub const TAKEN: &str = "it has another MCP server named `acc`";
/// The variables that lead to the ledger. An empty one counts as not set.
pub const LEDGER_VARIABLES: [&str; 5] =
    ["ACC_STATE_DIR", "ACC_LEDGER_URL", "ACC_PROJECT", "ACC_MACHINE", "PGPASSWORD"];

/// Our server's entry in a JSON settings file.
pub struct JsonServer {
    /// Returns the keys that lead from the root to the servers.
    pub keys: fn(&CstObject) -> &'static [&'static str],
    /// Returns the fields that start a program as the server.
    pub fields: fn(&str) -> [(&'static str, Json); 2],
    /// Whether the entry has an `env` that passes [`LEDGER_VARIABLES`] on.
    pub names_variables: bool,
}

impl JsonServer {
    /// The form that most agents read, `mcpServers.acc: {command, args}`.
    pub const STANDARD: Self = Self {
        keys: |_| &["mcpServers"],
        fields: |program| [("command", json!(program)), ("args", json!(["mcp"]))],
        names_variables: false,
    };

    /// Returns the objects from the root to the servers, which are made if they are missing.
    fn parents_and_servers(&self, root: &CstObject) -> EditedSettings<(Vec<CstObject>, CstObject)> {
        let (mut parents, mut servers) = (Vec::new(), root.clone());
        for key in (self.keys)(root) {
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
        json::edit(text, |root| Ok(program_in(&self.parents_and_servers(root)?.1)))
            .map(|(_, program)| program)
    }

    fn install(&self, text: &str, program: &str) -> EditedSettings<String> {
        let install = |root: &CstObject| {
            let (_, servers) = self.parents_and_servers(root)?;
            if servers.get(NAME).is_some() && program_in(&servers).is_none() {
                return Err(TAKEN.to_owned());
            }
            let server = json::object(&servers, NAME)?;
            (self.fields)(program)
                .into_iter()
                .for_each(|(key, value)| json::set(&server, key, value));
            if self.names_variables {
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
            let (keys, (parents, servers)) = ((self.keys)(root), self.parents_and_servers(root)?);
            let ours = json::property(&servers, NAME)?.filter(|_| program_in(&servers).is_some());
            let Some(ours) = ours else { return Ok(false) };
            ours.remove();
            parents.iter().zip(keys).rev().for_each(|(parent, key)| json::prune(parent, key));
            Ok(true)
        })
    }
}
