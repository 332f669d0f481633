//! Finds on disk what the text of a shell command names.

use std::path::{Path, PathBuf};

use globset::Glob;

use crate::agents::rules::shell_command::Intent;
use crate::git::location::RepoLocation;
use crate::platform::files;

/// The real paths that a command overwrites.
#[derive(Default)]
pub(super) struct Reach {
    /// Those that it names, which is evidence of who changed them.
    pub(super) named: Vec<PathBuf>,
    /// Those, and the directories in which its variables and globs will be expanded.
    pub(super) possible: Vec<PathBuf>,
    /// Each path that it moves, with its new name.
    pub(super) moves: Vec<(PathBuf, PathBuf)>,
}

impl Reach {
    pub(super) fn of(intent: &Intent) -> Self {
        let mut reach = Self::default();
        let checkout = |dir: &PathBuf| Some(RepoLocation::around(dir)?.tree.root);
        for dir in &intent.discards_in {
            reach.named.extend(expand(dir).iter().filter_map(checkout));
            reach.possible.extend(literal_start(dir).as_ref().and_then(checkout));
        }
        for path in &intent.paths {
            reach.named.extend(expand(path));
            reach.possible.extend(literal_start(path));
        }
        reach.possible.extend(reach.named.clone());
        for (from, to) in &intent.moves {
            let Some(to) = expand(to).pop() else { continue };
            for from in expand(from) {
                let name = from.file_name().filter(|_| to.is_dir());
                let to = name.map_or(to.clone(), |name| to.join(name));
                reach.moves.push((from, to));
            }
        }
        reach
    }
}

/// Returns those of `paths` that concern the checkout at `root`, from there.
pub(super) fn within(root: &Path, paths: &[PathBuf]) -> Vec<String> {
    let from_root =
        |path: &PathBuf| files::relative(root, if root.starts_with(path) { root } else { path });
    paths.iter().filter_map(from_root).collect()
}

fn is_literal(path: &Path) -> bool {
    !path.to_string_lossy().contains(['*', '?', '[', '{', '$', '`']) || path.exists()
}

fn literal_start(path: &Path) -> Option<PathBuf> {
    files::resolve(path.ancestors().find(|it| is_literal(it))?, &mut 0)
}

/// Returns what `path` names once its globs are expanded. One with a variable names nothing.
fn expand(path: &Path) -> Vec<PathBuf> {
    let parts = path.parent().zip(path.file_name()).filter(|_| !is_literal(path));
    let Some((parent, name)) = parts else {
        return Vec::from_iter(is_literal(path).then(|| files::resolve(path, &mut 0)).flatten());
    };
    let (name, dirs) = (name.to_string_lossy(), expand(parent));
    if is_literal(Path::new(&*name)) {
        return dirs.iter().map(|dir| dir.join(&*name)).collect();
    }
    let Ok(glob) = Glob::new(&name).map(|glob| glob.compile_matcher()) else { return Vec::new() };
    let entries = dirs.iter().flat_map(std::fs::read_dir).flatten().flatten();
    let matches = entries.filter(|entry| {
        let found = entry.file_name();
        let is_hidden = found.as_encoded_bytes().starts_with(b".") && !name.starts_with('.');
        !is_hidden && glob.is_match(found)
    });
    matches.map(|entry| entry.path()).collect()
}
