//! Whether the user has asked for a team's ledger. No file that can be committed has a say.

use std::env;
use std::path::PathBuf;

use super::address::Address;
use crate::rules::error::{Error, Kind, Result};
use crate::rules::{team, text};
use crate::world::git::Git;
use crate::world::site::Site;

pub(super) struct Settings {
    pub(super) address: Address,
    pub(super) project: String,
    pub(super) machine: Option<String>,
}

impl Settings {
    pub(super) fn read(site: &Site) -> Result<Option<Self>> {
        if variable("ACC_LEDGER_URL").is_none() && !may_be_in_git_config(site) {
            return Ok(None);
        }
        let config = GitConfig::read(site)?;
        if config.last("acc.ledgerurl") == Some(("local", "")) {
            return Ok(None);
        }
        let setting = |name, key| variable(name).or_else(|| Some(config.get(key)?.1.to_owned()));
        let Some(url) = setting("ACC_LEDGER_URL", "acc.ledgerurl") else { return Ok(None) };
        let machine = setting("ACC_MACHINE", "acc.machine");
        Ok(Some(Self {
            address: Address::parse(&url)?,
            project: project(site, &config)?,
            machine: machine.map(|name| text::name("machine's name", &name)).transpose()?,
        }))
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Starting git would add a third to the time of every hook, so its files are looked through first.
fn may_be_in_git_config(site: &Site) -> bool {
    let path = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let home = path("HOME").or_else(env::home_dir);
    let xdg = path("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
    let files = [
        path("GIT_CONFIG_GLOBAL"),
        home.map(|dir| dir.join(".gitconfig")),
        xdg.map(|dir| dir.join("git/config")),
        site.common_dir.as_ref().map(|dir| dir.join("config")),
    ];
    files.into_iter().flatten().flat_map(std::fs::read).any(|bytes| {
        let text = String::from_utf8_lossy(&bytes).to_lowercase();
        text.contains("ledgerurl") || text.contains("[include")
    })
}

struct GitConfig {
    /// Scopes and entries in turn, each ended by a zero byte.
    listed: String,
}

impl GitConfig {
    fn read(site: &Site) -> Result<Self> {
        let mut args = vec!["config", "--list", "--includes", "--null", "--show-scope"];
        args.extend(site.common_dir.is_none().then_some("--global"));
        match git(site, &args) {
            // Outside a repository there may be no git, or no config.
            Err(_) if site.common_dir.is_none() => Ok(Self { listed: String::new() }),
            listed => Ok(Self { listed: listed? }),
        }
    }

    /// Scope, key and value, from the user's own config and the repository's.
    fn entries(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let mut fields = self.listed.split('\0');
        let pairs = std::iter::from_fn(move || fields.next().zip(fields.next()));
        let own = pairs.filter(|(scope, _)| ["global", "local"].contains(scope));
        own.filter_map(|(scope, entry)| {
            entry.split_once('\n').map(|(key, value)| (scope, key, value))
        })
    }

    /// The scope and the value.
    fn last(&self, wanted: &str) -> Option<(&str, &str)> {
        let (scope, _, value) = self.entries().filter(|(_, key, _)| *key == wanted).last()?;
        Some((scope, value.trim()))
    }

    /// An empty value takes back an earlier one.
    fn get(&self, wanted: &str) -> Option<(&str, &str)> {
        self.last(wanted).filter(|(_, value)| !value.is_empty())
    }
}

/// Git is told its directory. Left to search, it could take committed files for a bare repository.
fn git(site: &Site, args: &[&str]) -> Result<String> {
    let git = Git::at(site.common_dir.as_ref().unwrap_or(&site.main_root));
    let mut command = git.command(args);
    command.envs(site.common_dir.iter().map(|dir| ("GIT_DIR", dir)));
    git.output(command)
}

fn project(site: &Site, config: &GitConfig) -> Result<String> {
    let unknown = |why: &str| {
        Error::new(
            Kind::Ledger,
            format!("The team's ledger cannot tell which project this is: {why}"),
        )
        .hint("Give every clone the same id, with `git config acc.project ID` or ACC_PROJECT.")
    };
    let id = match (variable("ACC_PROJECT"), config.get("acc.project")) {
        (Some(id), _) => text::name("project id", &id)?.to_lowercase(),
        (None, Some(("local", id))) => text::name("project id", id)?.to_lowercase(),
        (None, Some(_)) => {
            return Err(unknown("a global `acc.project` would mix all repositories"));
        }
        (None, None) => {
            let remotes: Vec<&str> = (config.entries())
                .filter_map(|(_, key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"))
                .collect();
            let name = match remotes[..] {
                [only] => only,
                _ if remotes.contains(&"origin") => "origin",
                _ => return Err(unknown("it has no remote `origin`")),
            };
            // This follows `insteadOf`, and asks no server.
            team::project_id(&git(site, &["remote", "get-url", "--", name])?)
                .ok_or_else(|| unknown("its remote is not an address that other machines share"))?
        }
    };
    let folders = site.prefix.iter().map(|name| name.to_string_lossy());
    Ok(folders.fold(id, |id, folder| format!("{id}#{folder}")))
}
