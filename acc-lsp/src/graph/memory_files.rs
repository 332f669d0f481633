//! Finds and writes memory files. Git ignores them, so they are looked for by name, in the main checkout.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::rules::memory::{FILE_NAME, Memory};
use crate::common::diagnostics::Code;
use crate::common::error::{Error, Result};
use crate::common::scope;
use crate::git::Git;
use crate::git::location::RepoLocation;
use crate::platform::files;
use crate::platform::files::Readers;

pub fn find(location: &RepoLocation, dirs: &BTreeSet<String>) -> Vec<Memory> {
    let root = &location.main_root;
    let checkout = (root != location.root()).then(|| root.to_string_lossy().into_owned());
    let read = |dir: &String| {
        let path = scope::join(dir, FILE_NAME)?;
        let bytes = root.join(&path).symlink_metadata().ok().filter(|found| found.is_file())?.len();
        let text = files::read_text_within(root, &path, 4096);
        let is_blank = text.is_ok_and(|text| text.trim_start_matches('\u{feff}').trim().is_empty());
        Some(Memory { path, bytes, is_blank, is_tracked: false, checkout: checkout.clone() })
    };
    let mut found: Vec<Memory> = dirs.par_iter().filter_map(read).collect();
    if !found.is_empty() && location.common_dir.is_some() {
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
pub fn append(location: &RepoLocation, dir: &str, entry: &str) -> Result<String> {
    let (root, path) = (&location.main_root, scope::join(dir, FILE_NAME).unwrap_or_default());
    let file = root.join(&path);
    if !files::resolve(&file, &mut 0).is_some_and(|real| real.starts_with(root)) {
        return Err(Error::refused(format!("`{path}` leads out of the project")).code(Code::ACC080));
    }
    if let Some(common_dir) = &location.common_dir
        && Git::at(root)
            .command(["check-ignore", "--quiet", "--no-index", "--", &path])
            .env_remove("GIT_LITERAL_PATHSPECS")
            .status()
            .is_ok_and(|status| status.code() == Some(1))
    {
        // Git takes the rules as bytes, in whatever encoding.
        files::rewrite(&common_dir.join("info/exclude"), Readers::Default, |rules| {
            Ok(Some([rules.unwrap_or_default(), b"\n", FILE_NAME.as_bytes(), b"\n"].concat()))
        })?;
    }
    files::rewrite_text(&file, Readers::Default, |old| {
        Ok(Some(with_entry(old.unwrap_or_default(), entry)))
    })?;
    Ok(path)
}

/// Returns the memory `old` with `entry` at its end, unless it has that entry's text already.
fn with_entry(old: String, entry: &str) -> String {
    let body = entry.split_once('\n').map_or(entry, |(_heading, body)| body);
    if old.replace("\r\n", "\n").contains(&format!("\n{body}")) {
        return old;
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
    old + &added
}
