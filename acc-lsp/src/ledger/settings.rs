//! Whether the user has asked for a team's ledger. No file that can be committed has a say.

use std::env;
use std::path::{Path, PathBuf};

use super::address::Address;
use super::rules::project_key;
use crate::common::error::{Error, FailureKind, Result};
use crate::common::text;
use crate::git::Git;
use crate::git::location::RepoLocation;

const WORKTREE_FILE: &str = "config.worktree";
/// Where the usual builds of git keep the config of all users.
const SYSTEM_FILES: [&str; 4] = [
    "/etc/gitconfig",
    "/opt/homebrew/etc/gitconfig",
    "/usr/local/etc/gitconfig",
    "C:/Program Files/Git/etc/gitconfig",
];

pub(super) struct TeamSettings {
    pub(super) address: Address,
    pub(super) project: String,
    pub(super) machine: Option<String>,
}

impl TeamSettings {
    pub(super) fn read(location: &RepoLocation) -> Result<Option<Self>> {
        if variable("ACC_LEDGER_URL").is_none() && !may_be_in_git_config(location) {
            return Ok(None);
        }
        let config = GitConfig::read(location, location.common_dir.as_deref())?;
        refuse_worktree_settings(location, &config)?;
        if config.last("acc.ledgerurl") == Some(("local", "")) {
            return Ok(None);
        }
        let setting = |name, key| variable(name).or_else(|| Some(config.get(key)?.1.to_owned()));
        let Some(url) = setting("ACC_LEDGER_URL", "acc.ledgerurl") else { return Ok(None) };
        let machine = setting("ACC_MACHINE", "acc.machine");
        Ok(Some(Self {
            address: Address::parse(&url)?,
            project: project(location, &config)?,
            machine: machine.map(|name| text::name("machine's name", &name)).transpose()?,
        }))
    }
}

/// All checkouts of a clone share one ledger, so none can have settings for it that the others lack.
fn refuse_worktree_settings(location: &RepoLocation, clone: &GitConfig) -> Result<()> {
    let Some(dir) = location.tree.git_dir.as_deref().filter(|dir| dir.join(WORKTREE_FILE).exists())
    else {
        return Ok(());
    };
    let own = GitConfig::read(location, Some(dir))?;
    for name in ["acc.ledgerUrl", "acc.project", "acc.machine"] {
        let key = name.to_lowercase();
        let set = own.all().filter(|(scope, it, _)| *scope == "worktree" && *it == key).last();
        if set.is_some_and(|(.., value)| value.trim() != clone.last(&key).unwrap_or_default().1) {
            let why = format!(
                "`{name}` is set for this worktree alone, but all worktrees share one ledger"
            );
            return Err(Error::new(FailureKind::Ledger, why).hint(format!(
                "Run `git config --worktree --unset {name}`, and set it without `--worktree`."
            )));
        }
    }
    Ok(())
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Starting git would add a third to the time of every hook, so its sources are looked through first.
fn may_be_in_git_config(location: &RepoLocation) -> bool {
    let path = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let home = path("HOME").or_else(env::home_dir);
    let xdg = path("XDG_CONFIG_HOME").or_else(|| Some(home.as_ref()?.join(".config")));
    let files = [
        location.tree.git_dir.as_ref().map(|dir| dir.join(WORKTREE_FILE)),
        home.map(|dir| dir.join(".gitconfig")),
        xdg.map(|dir| dir.join("git/config")),
        location.common_dir.as_ref().map(|dir| dir.join("config")),
    ];
    let files = files.into_iter().flatten().chain(SYSTEM_FILES.map(PathBuf::from));
    let files = files.chain(named_files().map(|(_, file)| file));
    let given =
        env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_CONFIG_"));
    given.map(|(_, value)| value.into_encoded_bytes()).chain(files.flat_map(std::fs::read)).any(
        |bytes| {
            let text = String::from_utf8_lossy(&bytes).to_lowercase();
            ["ledgerurl", "[include", "include.path", "includeif."]
                .iter()
                .any(|it| text.contains(it))
        },
    )
}

/// The config files that variables name. The paths are absolute, since git is run elsewhere.
fn named_files() -> impl Iterator<Item = (&'static str, PathBuf)> {
    let named = |name| {
        let file = env::var_os(name).filter(|file| file != "/dev/null")?;
        Some((name, std::path::absolute(file).ok()?))
    };
    ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].into_iter().filter_map(named)
}

struct GitConfig {
    /// Scopes and entries in turn, each ended by a zero byte.
    listed: String,
}

impl GitConfig {
    fn read(location: &RepoLocation, dir: Option<&Path>) -> Result<Self> {
        match git(location, dir, &["config", "--list", "--includes", "--null", "--show-scope"]) {
            // Outside a repository there may be no git, or no config.
            Err(_) if location.common_dir.is_none() => Ok(Self { listed: String::new() }),
            listed => Ok(Self { listed: listed? }),
        }
    }

    /// The entries that hold for the whole clone.
    fn entries(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.all().filter(|(scope, ..)| *scope != "worktree")
    }

    /// Scope, key and value.
    fn all(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let mut fields = self.listed.split('\0');
        let pairs = std::iter::from_fn(move || fields.next().zip(fields.next()));
        pairs.filter_map(|(scope, entry)| {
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
fn git(location: &RepoLocation, dir: Option<&Path>, args: &[&str]) -> Result<String> {
    let git = Git::at(dir.unwrap_or(&location.main_root));
    let mut command = git.command(args);
    command.env("GIT_DIR", dir.unwrap_or(Path::new("/dev/null"))).envs(named_files());
    // With this variable, `git config` would list that one file and no other.
    command.env_remove("GIT_CONFIG");
    git.output(command)
}

fn project(location: &RepoLocation, config: &GitConfig) -> Result<String> {
    let unknown = |why: &str| {
        Error::new(
            FailureKind::Ledger,
            format!("The team's ledger cannot tell which project this is: {why}"),
        )
        .hint("Give every clone the same id, with `git config acc.project ID` or ACC_PROJECT.")
    };
    let id = match (variable("ACC_PROJECT"), config.get("acc.project")) {
        (Some(id), _) => text::name("project id", &id)?.to_lowercase(),
        (None, Some(("local" | "command", id))) => text::name("project id", id)?.to_lowercase(),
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
            project_key::project_id(&git(
                location,
                location.common_dir.as_deref(),
                &["remote", "get-url", "--", name],
            )?)
            .ok_or_else(|| unknown("its remote is not an address that other machines share"))?
        }
    };
    let folders = location.prefix.iter().map(|name| name.to_string_lossy());
    Ok(folders.fold(id, |id, folder| format!("{id}#{folder}")))
}
