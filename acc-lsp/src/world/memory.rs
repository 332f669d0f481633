//! Finds and writes memory files. Git ignores them, so they are looked for by name, in the main checkout.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use rayon::prelude::*;

use super::files;
use super::git::Git;
use super::site::Site;
use crate::rules::diagnostics::Code;
use crate::rules::error::{Error, Result};
use crate::rules::memory::{FILE_NAME, Memory};
use crate::rules::scope;

pub fn find(site: &Site, dirs: &BTreeSet<String>) -> Vec<Memory> {
    let root = &site.main_root;
    let checkout = (root != site.root()).then(|| root.to_string_lossy().into_owned());
    let look = |dir: &String| {
        let path = scope::join(dir, FILE_NAME)?;
        let bytes = root.join(&path).symlink_metadata().ok().filter(|found| found.is_file())?.len();
        let text = files::read_text_within(root, &path, 4096);
        let is_blank = text.is_ok_and(|text| text.trim_start_matches('\u{feff}').trim().is_empty());
        Some(Memory { path, bytes, is_blank, is_tracked: false, checkout: checkout.clone() })
    };
    let mut found: Vec<Memory> = dirs.par_iter().filter_map(look).collect();
    if !found.is_empty() && site.common_dir.is_some() {
        let tracked = Git::at(root).run(["ls-files", "-z"]).unwrap_or_default();
        let tracked: BTreeSet<&str> =
            tracked.split('\0').filter(|path| path.ends_with(FILE_NAME)).collect();
        found.iter_mut().for_each(|memory| memory.is_tracked = tracked.contains(&*memory.path));
    }
    found
}

/// Appends to the memory of a directory of the main checkout, and returns the file's path. Git is
/// made to ignore it if it does not yet. An entry whose text is there already is left out, so a
/// request that failed halfway can be repeated.
pub fn append(site: &Site, dir: &str, entry: &str) -> Result<String> {
    let (root, path) = (&site.main_root, scope::join(dir, FILE_NAME).unwrap_or_default());
    let old = match files::read_text_within(root, &path, acc_analyzers::MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound && !root.join(&path).is_symlink() => {
            String::new()
        }
        read => read.map_err(|error| Error::io(format!("read {path}"), error))?,
    };
    if !dunce::canonicalize(root.join(dir)).is_ok_and(|real| real.starts_with(root)) {
        return Err(Error::refused(format!("`{dir}` leads out of the project")).code(Code::ACC080));
    }
    if let Some(common_dir) = &site.common_dir
        && Git::at(root)
            .command(["check-ignore", "--quiet", "--no-index", "--", &path])
            .env_remove("GIT_LITERAL_PATHSPECS")
            .status()
            .is_ok_and(|status| status.code() == Some(1))
    {
        let exclude = common_dir.join("info/exclude");
        let known = std::fs::read_to_string(&exclude).unwrap_or_default();
        files::write(&exclude, &format!("{known}\n{FILE_NAME}\n"))?;
    }
    let body = entry.split_once('\n').map_or(entry, |(_heading, body)| body);
    if old.replace("\r\n", "\n").contains(&format!("\n{body}")) {
        return Ok(path);
    }
    let gap = if old.trim().is_empty() {
        ""
    } else if old.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let added = format!("{gap}{entry}");
    let added = if old.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
    files::write(&root.join(&path), &(old + &added))?;
    Ok(path)
}
