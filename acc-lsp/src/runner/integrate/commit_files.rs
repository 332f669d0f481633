//! A commit's files, read without checking it out: from the main checkout where they are the same
//! there, else from git.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use acc_analyzers::{Files, MAX_FILE_BYTES};

use crate::common::error::Result;
use crate::common::scope;
use crate::git::repo::{Repo, finish};
use crate::git::{Blob, Git, sparse};
use crate::graph::rules::graph::Disk;
use crate::platform::files;

pub struct CommitFiles {
    root: PathBuf,
    /// From the project's root.
    pub paths: BTreeSet<String>,
    /// The files that are not on disk as the commit has them; `None` for one that it lacks.
    apart: BTreeMap<String, Option<Vec<u8>>>,
}

impl CommitFiles {
    pub fn of(repo: &Repo, commit: &str) -> Result<Self> {
        let index = repo.index_in(&repo.top);
        let listed = repo.run(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let regular = listed
            .split('\0')
            .filter(|line| line.starts_with("100"))
            .filter_map(|line| line.split_once('\t'));
        let paths = regular
            .filter_map(|(_, path)| path.strip_prefix(&repo.prefix))
            .map(str::to_owned)
            .collect();
        let mut view = Self { root: repo.top.join(&repo.prefix), paths, apart: BTreeMap::new() };
        let differing =
            finish(repo.on(&repo.top, &index, &["diff-index", "--name-only", "-z", commit]), None)?;
        let all = listed.split('\0').filter_map(|line| Some(line.split_once('\t')?.1));
        let unseen = sparse::left_out(&repo.top, all)?;
        let differing: Vec<String> =
            differing.split('\0').chain(unseen).map(str::to_owned).collect();
        view.show(repo, commit, &repo.in_project(&differing))?;
        Ok(view)
    }

    /// Makes `paths` of a view read as `commit` has them.
    pub fn show(&mut self, repo: &Repo, commit: &str, paths: &[String]) -> Result<()> {
        let paths: Vec<&String> =
            paths.iter().filter(|path| !path.is_empty() && !path.contains('\n')).collect();
        let names: Vec<String> =
            paths.iter().map(|path| format!("{commit}:{}{path}", repo.prefix)).collect();
        let mut paths = paths.into_iter();
        Git::at(repo.git_dir()).blobs(&names, MAX_FILE_BYTES, |_, blob| {
            let Some(path) = paths.next() else { return };
            let bytes = if let Blob::Bytes(bytes) = blob { Some(bytes) } else { None };
            let _ = if bytes.is_some() {
                self.paths.insert(path.clone())
            } else {
                self.paths.remove(path)
            };
            self.apart.insert(path.clone(), bytes);
        })
    }
}

impl Files for CommitFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.apart.get(path) {
            _ if !self.paths.contains(path) => Err(io::ErrorKind::NotFound.into()),
            Some(bytes) => bytes.clone().ok_or(io::ErrorKind::NotFound.into()),
            None => files::read(&self.root.join(path), MAX_FILE_BYTES),
        }
    }
}

impl Disk for CommitFiles {
    /// Whether the commit has `path`, or the checkout has it as an ignored file.
    fn exists(&self, path: &str) -> bool {
        let below = format!("{path}/");
        let is_kept = self.paths.contains(path)
            || self
                .paths
                .range(below.clone()..)
                .next()
                .is_some_and(|next| next.starts_with(&below));
        is_kept
            || (self.root.join(path).exists()
                && !self.apart.keys().any(|gone| scope::contains(path, gone)))
    }
}
