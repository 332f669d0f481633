//! Which files belong to a project. Full and partial listings share one set of rules, so that an
//! incremental update sees what a rebuild would.
//!
//! The `ignore` crate matches the patterns, but does not walk: telling a nested checkout through
//! its walker costs a system call for each directory, and a listing is much of a cold start.

use std::collections::BTreeSet;
use std::fs;
use std::fs::FileType;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::location::Worktree;
use super::{Git, location};
use crate::common::scope;
use crate::common::scope::ROOT;

const GITIGNORE: &str = ".gitignore";

/// The config's `ignore` patterns. A bad one is left out.
#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<Gitignore>>);

impl Ignores {
    pub fn covers(&self, file: &str) -> bool {
        self.0.as_ref().is_some_and(|set| set.matched_path_or_any_parents(file, false).is_ignore())
    }

    pub fn new(patterns: &[String]) -> Self {
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns {
            let _ = builder
                .allow_unclosed_class(false)
                .add_line(None, pattern.trim_start_matches("./"));
        }
        Self(builder.build().ok().filter(|built| !built.is_empty()).map(Arc::new))
    }
}

/// Paths from the root, in no order.
#[derive(Debug, Default)]
pub struct ProjectFiles {
    pub files: Vec<String>,
    pub dirs: Vec<String>,
    /// Links that lead out of the project. They are not followed.
    pub escapes: Vec<String>,
}

/// Lists the project, or only what lies at or below the paths `within`.
pub fn list(tree: &Worktree, ignores: &Ignores, within: Option<&[String]>) -> ProjectFiles {
    let places = || within.into_iter().flatten().map(String::as_str);
    let wanted = within.map(|_| places().collect());
    let on_the_way = places().flat_map(scope::ancestors).collect();
    let walk = Walk { root: &tree.root, ignores, wanted, on_the_way };
    // A pool of its own, so that a listing never queues behind the building of a graph.
    let pool = within.is_none().then(|| ThreadPoolBuilder::new().build().ok()).flatten();

    let mut listing = ProjectFiles::default();
    let mut level = vec![Dir { path: ROOT.to_owned(), rules: outer_rules(tree) }];
    while !level.is_empty() {
        let dirs = std::mem::take(&mut level);
        let visits: Vec<_> = match &pool {
            Some(pool) => pool.install(|| dirs.into_par_iter().map(|it| walk.visit(it)).collect()),
            None => dirs.into_iter().map(|dir| walk.visit(dir)).collect(),
        };
        for (found, below) in visits {
            listing.files.extend(found.files);
            listing.dirs.extend(found.dirs);
            listing.escapes.extend(found.escapes);
            level.extend(below);
        }
    }
    listing
}

struct Walk<'a> {
    root: &'a Path,
    ignores: &'a Ignores,
    /// `None` for everything.
    wanted: Option<BTreeSet<&'a str>>,
    on_the_way: BTreeSet<&'a str>,
}

struct Dir {
    path: String,
    /// Git's ignore files that apply from above, weakest first.
    rules: Vec<Arc<Gitignore>>,
}

impl Walk<'_> {
    /// What one directory adds to the listing, and the directories in it to go on with.
    fn visit(&self, Dir { path: dir, mut rules }: Dir) -> (ProjectFiles, Vec<Dir>) {
        let (mut found, mut below) = (ProjectFiles::default(), Vec::new());
        let is_root = dir == ROOT;
        let place = if is_root { self.root.to_owned() } else { self.root.join(&dir) };
        let entries = entries(&place);
        if !is_root && entries.iter().any(|(name, _)| name == ".git") {
            // A nested checkout is a project of its own.
            return (found, below);
        }
        // Git does not read one that is a link, either.
        if entries.iter().any(|(name, kind)| name == GITIGNORE && kind.is_file()) {
            rules.push(patterns(&place, &place.join(GITIGNORE)));
        }
        for (name, kind) in entries {
            let path = if is_root { name.clone() } else { [&dir, "/", &name].concat() };
            let (is_dir, is_wanted) = (kind.is_dir(), self.is_wanted(&path));
            if !(is_wanted || is_dir && self.on_the_way.contains(&*path))
                || is_foreign(&place, &name, is_dir, is_root)
                || self.is_ignored(&rules, &path, is_dir)
            {
                continue;
            }
            if is_dir {
                below.push(Dir { path, rules: rules.clone() });
            } else if kind.is_file() {
                found.files.push(path);
            } else if kind.is_symlink()
                && let Ok(target) = dunce::canonicalize(place.join(name))
            {
                if !target.starts_with(self.root) {
                    found.escapes.push(path);
                } else if target.is_file() {
                    found.files.push(path);
                }
            }
        }
        found.dirs.extend(self.is_wanted(&dir).then_some(dir));
        (found, below)
    }

    fn is_wanted(&self, path: &str) -> bool {
        let covers = |wanted: &BTreeSet<_>| scope::ancestors(path).any(|it| wanted.contains(it));
        self.wanted.as_ref().is_none_or(covers)
    }

    fn is_ignored(&self, rules: &[Arc<Gitignore>], path: &str, is_dir: bool) -> bool {
        self.ignores.0.as_ref().is_some_and(|set| set.matched(path, is_dir).is_ignore())
            || !rules.is_empty() && is_matched(rules, &self.root.join(path), is_dir)
    }
}

/// Whether the strongest of `rules` that speaks of `path` ignores it.
fn is_matched(rules: &[Arc<Gitignore>], path: &Path, is_dir: bool) -> bool {
    let mut verdicts = rules.iter().rev().map(|rule| rule.matched(path, is_dir));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

/// Whether git ignores a file. Git is run only if a pattern matches, since the file may be tracked,
/// or if the repository's config may name more patterns.
pub fn git_ignores(tree: &Worktree, path: &str) -> bool {
    let Some(git_dir) = &tree.git_dir else { return false };
    let configs =
        [location::common_dir_of(git_dir).join("config"), git_dir.join("config.worktree")];
    let mut configs = configs.iter().flat_map(fs::read_to_string).map(|text| text.to_lowercase());
    let (mut rules, mut at) = (outer_rules(tree), tree.root.clone());
    let file = tree.root.join(path);
    let may_match = configs.any(|text| text.contains("excludesfile") || text.contains("[include"))
        || path.split('/').any(|name| {
            rules.push(patterns(&at, &at.join(GITIGNORE)));
            at.push(name);
            is_matched(&rules, &at, at != file)
        });
    may_match && Git::at(&tree.root).ignores(path)
}

/// Without names that are not UTF-8, which no scope can spell. An unreadable directory is empty.
fn entries(dir: &Path) -> Vec<(String, FileType)> {
    let all = fs::read_dir(dir).into_iter().flatten().map_while(Result::ok);
    all.filter_map(|it| Some((it.file_name().into_string().ok()?, it.file_type().ok()?))).collect()
}

/// The user's global ignore file, the repository's `info/exclude`, and each `.gitignore` from the
/// top of the working tree down to just above the project's root.
fn outer_rules(tree: &Worktree) -> Vec<Arc<Gitignore>> {
    let top = tree.root.ancestors().find(|dir| dir.join(".git").exists());
    let Some((git_dir, top)) = tree.git_dir.as_ref().zip(top) else { return Vec::new() };
    let above = tree.root.ancestors().skip(1).take_while(|dir| dir.starts_with(top));
    let mut rules: Vec<_> = above.map(|dir| patterns(dir, &dir.join(GITIGNORE))).collect();
    rules.push(patterns(top, &location::common_dir_of(git_dir).join("info/exclude")));
    rules.push(Arc::new(GitignoreBuilder::new(top).build_global().0));
    rules.into_iter().rev().filter(|rule| !rule.is_empty()).collect()
}

/// The patterns in `file`, which speak of paths from `dir`. A bad one is left out.
fn patterns(dir: &Path, file: &Path) -> Arc<Gitignore> {
    let mut builder = GitignoreBuilder::new(dir);
    if file.is_file() {
        builder.add(file);
    }
    Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()))
}

/// Git's own files, dependencies, build output and lock files.
fn is_foreign(dir: &Path, name: &str, is_dir: bool, is_in_root: bool) -> bool {
    match name {
        ".git" | "node_modules" => true,
        // Deeper down, `target` is as likely to be a module of the program.
        "target" if is_dir => is_in_root || is_build_output(&dir.join(name)),
        _ => !is_dir && name.ends_with(".lock"),
    }
}

fn is_build_output(dir: &Path) -> bool {
    ["CACHEDIR.TAG", "../Cargo.toml", "../pom.xml"].iter().any(|sign| dir.join(sign).exists())
}

#[cfg(test)]
mod tests;
