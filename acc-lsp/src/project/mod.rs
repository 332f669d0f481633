//! One checkout of one project, as this process has it open.

pub mod scope_parser;
pub mod upkeep;

use std::any::{Any, TypeId};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use elsa::sync::FrozenMap;
use parking_lot::Mutex;

use self::upkeep::Upkeep;
use crate::common::diagnostics::Location;
use crate::common::error::{FailureKind, Result};
use crate::common::yaml;
use crate::config;
use crate::config::config_file::ConfigFile;
use crate::config::{Config, ModeSetting, Policy};
use crate::git::Git;
use crate::git::location::RepoLocation;
use crate::git::sparse::SparseFiles;
use crate::ledger::Ledger;
use crate::ledger::rules::policy::Recorded;
use crate::ledger::rules::records::State;
use crate::platform::files;

pub struct Project {
    pub location: RepoLocation,
    pub ledger: Ledger,
    pub upkeep: &'static Upkeep,
    /// The current text of each file that an editor has open, with its revision, by path.
    buffers: DashMap<String, (Arc<str>, u64)>,
    /// What the features keep in memory for this project, each under a type of its own.
    caches: FrozenMap<TypeId, Box<dyn Any + Send + Sync>>,
    pub unseen: SparseFiles,
    /// The configs parsed last. The file is read every time, so that none can be stale.
    parsed: Mutex<Vec<Arc<Config>>>,
    person: OnceLock<String>,
}

impl Project {
    /// See [`RepoLocation::locate`].
    pub fn open(start: &Path, exact: bool, upkeep: &'static Upkeep) -> Result<Self> {
        Self::at(RepoLocation::locate(start, exact)?, upkeep)
    }

    pub fn at(location: RepoLocation, upkeep: &'static Upkeep) -> Result<Self> {
        let ledger = Ledger::new(&location, &upkeep.write_rules)?;
        Ok(Self {
            location,
            ledger,
            upkeep,
            // The default asks the system for its CPU quota, in several reads that a hook feels.
            buffers: DashMap::with_shard_amount(8),
            caches: FrozenMap::new(),
            unseen: SparseFiles::default(),
            parsed: Mutex::default(),
            person: OnceLock::new(),
        })
    }

    pub fn root(&self) -> &Path {
        self.location.root()
    }

    /// Returns a feature's cache, which is empty on first use.
    pub fn cache<T: Default + Send + Sync + 'static>(&self) -> &T {
        let id = TypeId::of::<T>();
        let found =
            self.caches.get(&id).unwrap_or_else(|| self.caches.insert(id, Box::<T>::default()));
        found.downcast_ref().expect("a cache is stored under its own type")
    }

    /// Returns git's `user.name`, else the login. Git is asked once, so that a transaction need not
    /// ask.
    pub fn person(&self) -> &str {
        self.person.get_or_init(|| {
            let configured = Git::at(self.root()).line(["config", "user.name"]);
            configured.or_else(|| whoami::username().ok()).unwrap_or_else(|| "person".to_owned())
        })
    }

    /// Whether the repository has asked for ACC. One that has not is left alone in the editor.
    pub fn is_configured(&self) -> bool {
        self.location.uses_acc() || self.unseen.config(&self.location).is_some()
    }

    /// This checkout's config as the user sees it, unsaved edits included; else the main one.
    pub fn config(&self) -> Arc<Config> {
        Some(self.own_config()).filter(|config| config.exists).unwrap_or_else(|| self.main_config())
    }

    pub fn own_config(&self) -> Arc<Config> {
        match self.buffer(config::PATH) {
            Some(text) => self.parse(Ok(text.to_string())),
            None => self.config_in(self.root()),
        }
    }

    /// The saved config of the main checkout, which holds the policy for all.
    pub fn main_config(&self) -> Arc<Config> {
        let config = self.config_in(&self.location.main_root);
        let committed = (!config.exists).then(|| self.unseen.config(&self.location)).flatten();
        committed.map_or(config, |text| self.parse(Ok(text)))
    }

    /// Where to point at the main checkout's `config` from here.
    pub fn main_file<'a>(&'a self, config: &'a Config) -> ConfigFile<'a> {
        let checkout =
            self.location.main_root.to_str().filter(|_| self.location.main_root != self.root());
        ConfigFile { config, checkout }
    }

    /// Where to point at `config`, which came from [`Self::config`].
    pub fn config_file<'a>(&'a self, config: &'a Config) -> ConfigFile<'a> {
        if self.own_config().exists {
            ConfigFile { config, checkout: None }
        } else {
            self.main_file(config)
        }
    }

    /// Returns the policy in force, if multi-agent mode is on.
    pub fn policy(&self) -> Result<Option<Policy>> {
        let main = self.main_config();
        config::in_force(&main, || {
            let is_away = !main.exists && self.is_on_in_a_worktree();
            let recall = |state: &State| {
                let Some(Recorded(policy)) = state.get(Recorded::ID)? else { return Ok(None) };
                Ok(Some((policy, is_away || (self.upkeep.has_claims)(state)?)))
            };
            let recorded = match self.ledger.is_used() {
                true => self.ledger.recall(&Policy::default(), recall)?,
                false => None,
            };
            Ok(recorded.or_else(|| Some((is_away.then(|| self.policy_left_behind())??, true))))
        })
    }

    /// Returns the policy in force. A broken config with none recorded is left for ACC060 to
    /// explain.
    pub fn usable_policy(&self) -> Result<Option<Policy>> {
        match self.policy() {
            Err(error) if error.kind == FailureKind::Config => Ok(None),
            policy => policy,
        }
    }

    fn is_on_in_a_worktree(&self) -> bool {
        self.location.trees().iter().any(|tree| {
            matches!(self.config_in(&tree.root).stance(), ModeSetting::Stated(policy) if policy.enabled)
        })
    }

    /// The policy of the branch that the main checkout was on last. A worktree's own will not do,
    /// since its worker can edit that.
    fn policy_left_behind(&self) -> Option<Policy> {
        let name = format!("@{{-1}}:./{}", config::PATH);
        let text = Git::at(&self.location.main_root).run(["cat-file", "blob", &name]).ok()?;
        match self.parse(Ok(text)).stance() {
            ModeSetting::Stated(policy) => Some(policy.clone()),
            _ => None,
        }
    }

    /// Returns the text of `path`, if an editor has it open.
    pub fn buffer(&self, path: &str) -> Option<Arc<str>> {
        self.buffers.get(path).map(|buffer| buffer.0.clone())
    }

    /// Returns a number that changes whenever the buffer of `path` is set, if it is open.
    pub fn buffer_revision(&self, path: &str) -> Option<u64> {
        self.buffers.get(path).map(|buffer| buffer.1)
    }

    /// Sets the text of an open file, or with no `text` closes it.
    pub fn set_buffer(&self, path: &str, text: Option<Arc<str>>) {
        static REVISION: AtomicU64 = AtomicU64::new(0);
        let revision = REVISION.fetch_add(1, Ordering::Relaxed);
        match text {
            Some(text) => drop(self.buffers.insert(path.to_owned(), (text, revision))),
            None => drop(self.buffers.remove(path)),
        }
    }

    /// A file as the user sees it: the editor's buffer, else the disk.
    pub fn text(&self, path: &str) -> Option<Arc<str>> {
        let on_disk =
            || files::read_text_within(self.root(), path, acc_analyzers::MAX_FILE_BYTES).ok();
        self.buffer(path).or_else(|| on_disk().map(Arc::from))
    }

    /// Returns the text of a file that may be in another checkout.
    pub fn text_at(&self, location: &Location) -> Option<Arc<str>> {
        let Some(root) = &location.checkout else { return self.text(&location.path) };
        files::read_text_within(root.as_ref(), &location.path, acc_analyzers::MAX_FILE_BYTES)
            .ok()
            .map(Arc::from)
    }

    fn config_in(&self, root: &Path) -> Arc<Config> {
        match files::read_text_within(root, config::PATH, yaml::MAX_BYTES as u64) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Arc::default()
            }
            read => self.parse(read.map_err(|error| error.to_string())),
        }
    }

    fn parse(&self, read: std::result::Result<String, String>) -> Arc<Config> {
        let Ok(text) = &read else { return Arc::new(Config::parse(read)) };
        let mut parsed = self.parsed.lock();
        let known =
            parsed.iter().position(|config| config.text == *text).map(|at| parsed.remove(at));
        let config = known.unwrap_or_else(|| Arc::new(Config::parse(read)));
        parsed.insert(0, config.clone());
        parsed.truncate(3);
        config
    }
}
