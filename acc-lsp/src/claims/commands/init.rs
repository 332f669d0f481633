//! `init`: turn multi-agent mode on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::diagnostics::Code;
use crate::common::error::{Error, Result};
use crate::config;
use crate::config::Config;
use crate::git::Git;
use crate::platform::files;
use crate::platform::files::Readers;

/// Turn multi-agent mode on, keeping whatever the config already says
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Init {}

#[derive(Debug, Default, Serialize)]
pub struct Initialised {
    /// The config file, which is the main checkout's.
    pub path: String,
    pub changed: bool,
    pub base: Option<String>,
    pub message: String,
}

impl Operation for Init {
    const NAME: &'static str = "init";
    const MULTI_AGENT: bool = false;
    type Output = Initialised;

    fn run(self, call: &mut Call) -> Result<Initialised> {
        let project = call.project;
        let (root, has_git) = (&project.location.main_root, project.location.common_dir.is_some());
        let path = root.join(config::PATH);
        if !files::resolve(&path, &mut 0).is_some_and(|real| real.starts_with(root)) {
            return Err(Error::refused(format!("{} is a link out of the project", config::PATH))
                .code(Code::ACC080));
        }
        let before = project.main_config();
        let base = has_git.then(|| Git::at(root).default_branch()).flatten();
        let text = before.turned_on(base.as_deref(), has_git)?;
        let changed = text != before.text;
        if changed {
            files::rewrite_planned(&path, Readers::Default, &before.text, Some(text.clone()))?;
        }
        let policy = Config::parse(Ok(text)).settings.multi_agent;
        // Recorded at once, so that a slip in the very next edit of the file cannot turn it off.
        project.ledger.write(&policy, crate::ledger::rules::policy::record_policy)?;
        let (path, state) = (path.display().to_string(), if changed { "now" } else { "already" });
        let message = format!("Multi-agent mode is {state} on in {path}");
        Ok(Initialised { path, changed, base: policy.base, message })
    }
}
