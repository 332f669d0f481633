//! Paths and symbols in a project, and when two of them overlap.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

pub const ROOT: &str = ".";

/// A directory with its subtree, a file, or a symbol with its members. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Scope {
    /// POSIX, from the root, with no `.`, `..` or link in it.
    pub path: String,
    /// The symbol's name after those of its parents, joined by dots. Its letter case always matters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Whether the file system takes `A` and `a` for one name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignore_case: bool,
}

impl Scope {
    /// Returns a key that is the same for every spelling of this scope.
    pub fn key(&self) -> Cow<'_, str> {
        let path = self.fold(&self.path);
        match &self.symbol {
            // No path has an empty name in it, and so a symbol sorts like a file below its own.
            Some(symbol) => format!("{path}//{}", symbol.replace('.', "/")).into(),
            None => path,
        }
    }

    /// Whether `path` lies in this scope, or for a symbol, is its file.
    pub fn covers(&self, path: &str) -> bool {
        contains(&self.fold(&self.path), &self.fold(path))
    }

    pub fn contains(&self, other: &Self) -> bool {
        let has = |own: &String| other.symbol.as_ref().is_some_and(|other| holds(own, other));
        self.covers(&other.path) && self.symbol.as_ref().is_none_or(has)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }

    fn fold<'a>(&self, path: &'a str) -> Cow<'a, str> {
        if self.ignore_case { path.to_lowercase().into() } else { path.into() }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        self.symbol.iter().try_for_each(|symbol| write!(f, "#{symbol}"))
    }
}

/// Whether `path` is `dir` or lies below it.
pub fn contains(dir: &str, path: &str) -> bool {
    dir == ROOT
        || path.strip_prefix(dir).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn any_contains(dirs: &[String], path: &str) -> bool {
    dirs.iter().any(|dir| contains(dir, path))
}

/// Whether the symbol `inner` is `outer` or a member of it.
pub fn holds(outer: &str, inner: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn parent(path: &str) -> Option<&str> {
    (path != ROOT).then(|| path.rsplit_once('/').map_or(ROOT, |(dir, _)| dir))
}

/// `path` itself, then each directory above it, up to the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

/// `relative` as seen from `dir`, by its spelling alone. `None` if it climbs out of the root.
pub fn join(dir: &str, relative: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in dir.split('/').chain(relative.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            name => names.push(name),
        }
    }
    Some(if names.is_empty() { ROOT.to_owned() } else { names.join("/") })
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(path: &str, ignore_case: bool) -> Scope {
        Scope { path: path.to_owned(), symbol: None, ignore_case }
    }

    #[test]
    fn a_shared_prefix_is_no_overlap() {
        assert!(scope("src/auth", false).overlaps(&scope("src/auth/a.rs", false)));
        assert!(scope(".", false).overlaps(&scope("src", false)));
        assert!(!scope("src/auth", false).overlaps(&scope("src/author.rs", false)));
    }

    #[test]
    fn letter_case_matters_only_where_the_file_system_says_so() {
        assert!(scope("SRC", true).overlaps(&scope("src/New.rs", true)));
        assert_eq!(scope("New.rs", true).key(), scope("new.rs", true).key());
        assert!(!scope("SRC", false).overlaps(&scope("src/New.rs", false)));
    }
}
