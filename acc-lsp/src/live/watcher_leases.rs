//! Which resident process keeps each checkout's change summary.
//!
//! If each watched every checkout, the watches and the runs of git would grow with the square of
//! the number of workers. So a checkout has a lease, a small file that its holder keeps fresh. A lock
//! would not do: a suspended process keeps its locks. Two holders for a moment only repeat work.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::common::machine::Process;
use crate::git::location::Worktree;
use crate::ledger::Ledger;
use crate::platform;
use crate::platform::process;

const RENEW: Duration = Duration::from_secs(3);
const LAPSE: Duration = Duration::from_secs(10);

pub struct WatcherLeases {
    dir: PathBuf,
    /// The name of this process's own checkout.
    home: String,
}

#[derive(Deserialize, PartialEq, Serialize)]
struct Holder {
    process: Process,
    /// One process may serve several checkouts.
    home: String,
}

impl WatcherLeases {
    pub fn new(ledger: &Ledger, home: &Worktree) -> Self {
        Self { dir: ledger.dir().join("posts"), home: home.name.clone() }
    }

    /// Takes or renews a checkout's lease. Returns whether this process holds it.
    pub fn hold(&self, tree: &Worktree) -> bool {
        let age =
            fs::metadata(self.file(tree)).ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if let Some((holder, age)) = self.holder(tree).zip(age.filter(|age| *age < LAPSE)) {
            // A process watches its own checkout anyway, so it comes before one from elsewhere.
            let is_mine_by_right = tree.name == self.home && holder.home != self.home;
            if holder == self.me() {
                if age < RENEW || self.touch(tree).is_ok() {
                    return true;
                }
            } else if !is_mine_by_right && !process::has_ended(&holder.process) {
                return false;
            }
        }
        // Where leases cannot be written, every process watches for itself.
        let _ = fs::create_dir(&self.dir);
        let _ = self.write(tree);
        true
    }

    /// Lets another process take the lease at once.
    pub fn leave(&self, tree: &Worktree) {
        if self.holder(tree) == Some(self.me()) {
            let _ = fs::remove_file(self.file(tree));
        }
    }

    /// Removes what killed processes have left for checkouts that are gone.
    pub fn keep_only(&self, trees: &[Worktree]) {
        for file in fs::read_dir(&self.dir).into_iter().flatten().flatten().map(|it| it.path()) {
            let is_lease = file.extension().is_some_and(|extension| extension == "json");
            if is_lease && trees.iter().all(|tree| self.file(tree) != file) {
                let _ = fs::remove_file(file);
            }
        }
    }

    fn touch(&self, tree: &Worktree) -> std::io::Result<()> {
        fs::File::options().write(true).open(self.file(tree))?.set_modified(SystemTime::now())
    }

    /// Writes a lease atomically, since one that cannot be read is free.
    fn write(&self, tree: &Worktree) -> std::io::Result<()> {
        let draft = self.dir.join(format!("{}-{}.draft", std::process::id(), self.home));
        let mut file = platform::private().write(true).create(true).truncate(true).open(&draft)?;
        file.write_all(&serde_json::to_vec(&self.me())?)?;
        fs::rename(draft, self.file(tree))
    }

    fn holder(&self, tree: &Worktree) -> Option<Holder> {
        serde_json::from_slice(&fs::read(self.file(tree)).ok()?).ok()
    }

    fn me(&self) -> Holder {
        Holder { process: process::current().clone(), home: self.home.clone() }
    }

    fn file(&self, tree: &Worktree) -> PathBuf {
        self.dir.join(format!("{}.json", tree.name))
    }
}
