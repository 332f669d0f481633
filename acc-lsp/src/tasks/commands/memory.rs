//! `memory`: the coordinator accepts workers' discoveries into `.acc-memory.md`, or drops them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::error::{Error, Result};
use crate::common::{scope, text};
use crate::graph::memory_files;
use crate::graph::rules::{graph, memory};
use crate::ledger::rules::events::EventKind;
use crate::platform::files;
use crate::tasks::rules::tasks::discoveries;
use crate::tasks::rules::tasks::discoveries::Discovery;

/// List the discoveries that wait, or accept or drop them (coordinators only)
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryCommand {
    /// What to do
    #[arg(default_value = "list")]
    pub action: MemoryAction,
    /// The discoveries
    #[arg(value_name = "ID")]
    pub ids: Vec<u64>,
    /// All that wait
    #[arg(long, conflicts_with = "ids")]
    pub all: bool,
    /// Accept them into the memory of the functionality that holds this path, instead of their own
    #[arg(long)]
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryAction {
    #[default]
    List,
    Accept,
    Drop,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Remembered {
    /// The discoveries that still wait.
    pub discoveries: Vec<Discovery>,
    /// The memory files that were written, in the main checkout.
    pub written: Vec<String>,
    pub message: String,
}

impl Operation for MemoryCommand {
    const NAME: &'static str = "memory";
    type Output = Remembered;

    fn run(self, call: &mut Call) -> Result<Remembered> {
        if self.action == MemoryAction::List {
            let discoveries = call.read(|state, _| discoveries::pending(state))?;
            let message = format!("Discoveries that wait for a coordinator: {}", discoveries.len());
            return Ok(Remembered { discoveries, written: Vec::new(), message });
        }
        call.require_coordinator("decide on a discovery")?;
        if self.ids.is_empty() && !self.all {
            return Err(Error::usage("Name the discoveries by their ids, or pass --all")
                .hint("`acc-lsp memory` lists them."));
        }
        let elsewhere = self.path.as_deref().map(|path| call.existing_path(path)).transpose()?;
        let (location, format) =
            (&call.project.location, call.project.config().settings.memory.timestamp_format);
        // The files are written inside the transaction, so that two coordinators cannot both append one.
        call.administer(|state| {
            let (chosen, rest): (Vec<_>, Vec<_>) = discoveries::pending(state)?
                .into_iter()
                .partition(|it| self.all || self.ids.contains(&it.id));
            if let Some(unknown) =
                self.ids.iter().find(|id| chosen.iter().all(|discovery| discovery.id != **id))
            {
                return Err(Error::refused(format!("No discovery {unknown} is waiting"))
                    .hint("`acc-lsp memory` lists them."));
            }
            let mut written = Vec::new();
            for discovery in &chosen {
                state.delete(discovery)?;
                if self.action == MemoryAction::Accept {
                    let about =
                        scope::join(scope::ROOT, elsewhere.as_ref().unwrap_or(&discovery.path))
                            .unwrap_or(scope::ROOT.into());
                    let is_dir = |path: &&str| location.main_root.join(path).is_dir();
                    let dir = scope::ancestors(&about).find(is_dir).unwrap_or(scope::ROOT);
                    let home = graph::functionality_among(dir, true, |dir| {
                        files::has_contract(&location.main_root.join(dir))
                    });
                    written.push(memory_files::append(
                        location,
                        home,
                        &memory::entry(state.now, format, &discovery.text),
                    )?);
                }
            }
            written.sort();
            written.dedup();
            let message = match self.action {
                _ if chosen.is_empty() => "No discovery is waiting".to_owned(),
                MemoryAction::Accept => {
                    format!("Accepted {} into {}", chosen.len(), text::list(&written))
                }
                _ => format!("Dropped {}", chosen.len()),
            };
            state.log(EventKind::Memory, format!("Discoveries: {message}"))?;
            Ok(Remembered { discoveries: rest, written, message })
        })
    }
}
