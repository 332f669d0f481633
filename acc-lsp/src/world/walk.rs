//! Which files belong to a project. Full and partial listings share one set of rules, so that an
//! incremental update sees what a rebuild would.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;

use super::files;
use super::site::Tree;
use crate::rules::scope;

/// The config's `ignore` patterns. A bad one is left out.
#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<Gitignore>>);

impl Ignores {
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
pub struct Listing {
    pub files: Vec<String>,
    pub dirs: Vec<String>,
    /// Links that lead out of the project. They are not followed.
    pub escapes: Vec<String>,
}

/// Lists the project, or only what lies at or below the paths `within`.
pub fn list(tree: &Tree, ignores: &Ignores, within: Option<&[String]>) -> Listing {
    let in_git = tree.git_dir.is_some();
    let wanted: Option<BTreeSet<String>> = within.map(|paths| paths.iter().cloned().collect());
    let on_the_way: BTreeSet<String> = within
        .into_iter()
        .flatten()
        .flat_map(|path| scope::ancestors(path))
        .map(str::to_owned)
        .collect();
    let is_wanted = Arc::new(move |path: &str| {
        wanted
            .as_ref()
            .is_none_or(|wanted| scope::ancestors(path).any(|above| wanted.contains(above)))
    });

    let mut builder = WalkBuilder::new(&tree.root);
    builder.hidden(false).ignore(false).parents(in_git).require_git(in_git).git_global(in_git);
    let (root, ignores, leads_on) = (tree.root.clone(), ignores.clone(), is_wanted.clone());
    let has_to_look = within.is_some() || ignores.0.is_some();
    builder.filter_entry(move |entry| {
        let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
        let passes = |path: String| {
            (on_the_way.contains(&path) || leads_on(&path))
                && !ignores.0.as_ref().is_some_and(|set| set.matched(&path, is_dir).is_ignore())
        };
        (!has_to_look || files::relative(&root, entry.path()).is_some_and(passes))
            && !is_foreign(entry, is_dir)
    });

    let listing = Mutex::new(Listing::default());
    let visit = |entry: DirEntry| {
        let path = files::relative(&tree.root, entry.path()).filter(|path| is_wanted(path))?;
        let kind = entry.file_type()?;
        if kind.is_dir() {
            listing.lock().dirs.push(path);
        } else if kind.is_file() {
            listing.lock().files.push(path);
        } else if kind.is_symlink() {
            let target = dunce::canonicalize(entry.path()).ok()?;
            if !target.starts_with(&tree.root) {
                listing.lock().escapes.push(path);
            } else if target.is_file() {
                listing.lock().files.push(path);
            }
        }
        Some(())
    };
    if within.is_some() {
        builder.build().flatten().for_each(|entry| _ = visit(entry));
    } else {
        builder.build_parallel().run(|| {
            Box::new(|entry| {
                entry.ok().and_then(visit);
                WalkState::Continue
            })
        });
    }
    listing.into_inner()
}

/// Git's own files, dependencies, build output, lock files and nested checkouts.
fn is_foreign(entry: &DirEntry, is_dir: bool) -> bool {
    let (path, name) = (entry.path(), entry.file_name().as_encoded_bytes());
    match name {
        b".git" | b"node_modules" => true,
        // Deeper down, `target` is as likely to be a module of the program.
        b"target" if is_dir && (entry.depth() == 1 || is_build_output(path)) => true,
        _ if is_dir => path.join(".git").exists(),
        _ => name.ends_with(b".lock"),
    }
}

fn is_build_output(dir: &Path) -> bool {
    ["CACHEDIR.TAG", "../Cargo.toml", "../pom.xml"].iter().any(|sign| dir.join(sign).exists())
}
