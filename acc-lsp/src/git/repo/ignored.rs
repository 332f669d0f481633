//! Asks git what the ignore rules of the base and of the main checkout say of files elsewhere.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{Repo, split};
use crate::common::error::{Error, Result};
use crate::common::scope;
use crate::git::{Blob, Git};

impl Repo {
    /// Returns those of `paths`, files in `top`, that `commits` or the main checkout would ignore.
    pub fn ignored<'a>(
        &self,
        top: &Path,
        commits: &[&str],
        paths: impl Iterator<Item = &'a String>,
    ) -> Result<BTreeSet<String>> {
        // A link to a directory falls under the rules for a directory, such as `node_modules/`.
        let spell = |path: &String| match top.join(path).is_dir() {
            true => format!("{path}/"),
            false => path.clone(),
        };
        let paths: Vec<String> = paths.map(spell).collect();
        if paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        let dirs =
            paths.iter().flat_map(|path| scope::ancestors(path.trim_end_matches('/')).skip(1));
        let rule_files = BTreeSet::from_iter(dirs.filter_map(|dir| scope::join(dir, ".gitignore")));

        let of_main = rule_files.iter().map(|file| fs::read(self.top.join(file)).ok());
        let mut versions = BTreeSet::from([Vec::from_iter(of_main)]);
        for commit in BTreeSet::from_iter(commits) {
            let names = Vec::from_iter(rule_files.iter().map(|file| format!("{commit}:{file}")));
            let mut version = Vec::new();
            Git::at(&self.git_dir).blobs(&names, acc_analyzers::MAX_FILE_BYTES, |_, blob| {
                version.push(if let Blob::Bytes(rules) = blob { Some(rules) } else { None })
            })?;
            versions.insert(version);
        }

        let mut found = BTreeSet::new();
        for version in versions {
            let dir = self.private_dir()?;
            for (file, rules) in rule_files.iter().zip(version) {
                let Some(rules) = rules else { continue };
                let file = dir.path().join(file);
                fs::create_dir_all(file.parent().unwrap_or(&file))
                    .and_then(|()| fs::write(&file, rules))
                    .map_err(|error| Error::io(format!("write {}", file.display()), error))?;
            }
            found.extend(self.ignored_in(dir.path(), paths.iter())?);
        }
        Ok(found)
    }

    /// Returns those of `paths` that the rules in the directory `top` ignore.
    pub fn ignored_in<'a>(
        &self,
        top: &Path,
        paths: impl Iterator<Item = &'a String>,
    ) -> Result<BTreeSet<String>> {
        // This command takes no literal pathspecs. Behind `./` a name has no magic.
        let input: String = paths.map(|path| format!("./{path}\0")).collect();
        if input.is_empty() {
            return Ok(BTreeSet::new());
        }
        let args = ["check-ignore", "--no-index", "--stdin", "-z"];
        let mut command = self.on(top, Path::new(""), &args);
        command.env_remove("GIT_LITERAL_PATHSPECS");
        let listed = split(&crate::git::repo::ask(command, Some(input.as_bytes()))?);
        Ok(listed.iter().map(|path| path[2..].trim_end_matches('/').to_owned()).collect())
    }
}
