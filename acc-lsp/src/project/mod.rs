//! One checkout of one project, as this process has it open.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use parking_lot::Mutex;

use super::forecast::Forecasts;
use super::indexer::Indexer;
use crate::rules::claims;
use crate::rules::config::{self, Config, Policy, Recorded, Stance};
use crate::rules::diagnostics::{ConfigFile, Location};
use crate::rules::error::Result;
use crate::rules::records::State;
use crate::rules::{team, yaml};
use crate::world::files;
use crate::world::git::Git;
use crate::world::ledger::Ledger;
use crate::world::site::Site;
use crate::world::sparse::Unseen;

pub struct Project {
    pub site: Site,
    pub ledger: Ledger,
    /// The text of the files that an editor has open, by path from the root.
    pub buffers: DashMap<String, Arc<str>>,
    pub(super) indexer: Indexer,
    pub(super) forecasts: Forecasts,
    pub(super) unseen: Unseen,
    /// The configs parsed last. The file is read every time, so that none can be stale.
    parsed: Mutex<Vec<Arc<Config>>>,
    person: OnceLock<String>,
}

impl Project {
    /// See [`Site::locate`].
    pub fn open(start: &Path, exact: bool) -> Result<Self> {
        Self::at(Site::locate(start, exact)?)
    }

    pub fn at(site: Site) -> Result<Self> {
        let ledger = Ledger::new(&site)?;
        Ok(Self {
            site,
            ledger,
            // The default asks the system for its CPU quota, in several reads that a hook feels.
            buffers: DashMap::with_shard_amount(8),
            indexer: Indexer::default(),
            forecasts: Forecasts::default(),
            unseen: Unseen::default(),
            parsed: Mutex::default(),
            person: OnceLock::new(),
        })
    }

    pub fn root(&self) -> &Path {
        self.site.root()
    }

    /// The name of the person here. Git is asked once, so that a transaction need not ask.
    pub(super) fn person(&self) -> &str {
        self.person.get_or_init(|| super::identity::person(self))
    }

    /// Whether the repository has asked for ACC. One that has not is left alone in the editor.
    pub fn is_configured(&self) -> bool {
        self.site.uses_acc() || self.unseen.config(&self.site).is_some()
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
        let config = self.config_in(&self.site.main_root);
        let committed = (!config.exists).then(|| self.unseen.config(&self.site)).flatten();
        committed.map_or(config, |text| self.parse(Ok(text)))
    }

    /// Where to point at the main checkout's `config` from here.
    pub fn main_file<'a>(&'a self, config: &'a Config) -> ConfigFile<'a> {
        let checkout = self.site.main_root.to_str().filter(|_| self.site.main_root != self.root());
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

    /// `None` while multi-agent mode is off.
    pub fn policy(&self) -> Result<Option<Policy>> {
        let main = self.main_config();
        config::in_force(&main, || {
            let is_away = !main.exists && self.is_on_in_a_worktree();
            let recall = |state: &State| {
                let Some(Recorded(policy)) = state.get(Recorded::ID)? else { return Ok(None) };
                Ok(Some((policy, is_away || !claims::all(state)?.is_empty())))
            };
            let recorded = match self.ledger.is_used() {
                true => self.ledger.recall(&Policy::default(), recall)?,
                false => None,
            };
            Ok(recorded.or_else(|| Some((is_away.then(|| self.policy_left_behind())??, true))))
        })
    }

    fn is_on_in_a_worktree(&self) -> bool {
        self.site.trees().iter().any(|tree| {
            matches!(self.config_in(&tree.root).stance(), Stance::Stated(policy) if policy.enabled)
        })
    }

    /// The policy of the branch that the main checkout was on last. A worktree's own will not do,
    /// since its worker can edit that.
    fn policy_left_behind(&self) -> Option<Policy> {
        let name = format!("@{{-1}}:./{}", config::PATH);
        let text = Git::at(&self.site.main_root).run(["cat-file", "blob", &name]).ok()?;
        match self.parse(Ok(text)).stance() {
            Stance::Stated(policy) => Some(policy.clone()),
            _ => None,
        }
    }

    /// Tells those who cannot see the workers here that they still run, when that is due.
    pub fn vouch(&self, policy: &Policy) -> Result<()> {
        if !self.ledger.peek(policy, team::unvouched)?.is_empty() {
            self.ledger.write(policy, team::vouch)?;
        }
        Ok(())
    }

    pub fn buffer(&self, path: &str) -> Option<Arc<str>> {
        self.buffers.get(path).map(|text| text.clone())
    }

    /// A file as the user sees it: the editor's buffer, else the disk.
    pub fn text(&self, path: &str) -> Option<Arc<str>> {
        let on_disk =
            || files::read_text_within(self.root(), path, acc_analyzers::MAX_FILE_BYTES).ok();
        self.buffer(path).or_else(|| on_disk().map(Arc::from))
    }

    /// The same for a file that may be in another checkout.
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
