//! A directory's files as a tree, through an index of our own.

use std::path::Path;

use super::{CHANGED, Repo, copy_index, finish, succeed};
use crate::rules::error::Result;
use crate::world::site::COPY_MARK;

pub struct Snapshot {
    pub tree: String,
    /// False if it holds a repository of its own, which a tree cannot.
    pub is_whole: bool,
}

impl Repo {
    /// The files of `dir` that git does not ignore. `seed` is an index that already knows most of
    /// them. With `paths`, all other files are as `from` has them.
    pub fn snapshot(
        &self,
        dir: &Path,
        from: &str,
        seed: Option<&Path>,
        paths: Option<&[String]>,
    ) -> Result<Snapshot> {
        let own = self.private_dir()?;
        let index = own.path().join("index");
        if paths.is_some() || seed.is_none_or(|seed| copy_index(seed, &index).is_err()) {
            finish(self.on(dir, &index, &["read-tree", from]), None)?;
        }
        match paths {
            Some([]) => Ok(Snapshot { tree: self.tree_of(from)?, is_whole: true }),
            // This index knows no file's date, so to find the modified ones git would read them
            // all, those outside `paths` too.
            Some(paths) => {
                let paths = Vec::from_iter(paths.iter().map(String::as_str));
                self.stage(dir, &index, &["--cached"], &paths)
            }
            None => self.stage(dir, &index, CHANGED, &["."]),
        }
    }

    /// Adds the new files within `paths`, and updates those that the options `tracked` list.
    pub(super) fn stage(
        &self,
        dir: &Path,
        index: &Path,
        tracked: &[&str],
        paths: &[&str],
    ) -> Result<Snapshot> {
        let skip = format!("--exclude={COPY_MARK}");
        let mut list = self.on(dir, index, &["ls-files", "-z"]);
        list.args(tracked).args(["--others", "--exclude-standard", &skip, "--"]).args(paths);
        let names = succeed(&mut list, None)?;
        let update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        finish(self.on(dir, index, &update), Some(&names))?;
        let is_whole = !names.windows(2).any(|pair| pair == b"/\0");
        Ok(Snapshot { tree: finish(self.on(dir, index, &["write-tree"]), None)?, is_whole })
    }
}
