//! Root-relative POSIX paths as strings. Inside the crate the root directory is `""`.

use std::iter;

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub(crate) fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The directories that hold `path`, nearest first and the root last.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> + Clone {
    iter::successors(Some(parent(path)), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

/// `dir/name`, for a `name` without `.` or `..` segments.
pub(crate) fn child(dir: &str, name: &str) -> String {
    if dir.is_empty() || name.is_empty() { [dir, name].concat() } else { [dir, "/", name].concat() }
}

/// Follows a path written in a source file or manifest; `None` if it leaves the project.
pub(crate) fn join(dir: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    // The spare room is for an extension.
    let mut path = String::with_capacity(dir.len() + relative.len() + 16);
    path.push_str(dir);
    for segment in relative.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            _ => {
                if !path.is_empty() {
                    path.push('/');
                }
                path.push_str(segment);
            }
        }
    }
    Some(path)
}

/// The part of `path` below `dir`, which is empty when they are equal.
pub(crate) fn below<'a>(dir: &str, path: &'a str) -> Option<&'a str> {
    if dir.is_empty() {
        return Some(path);
    }
    let rest = path.strip_prefix(dir)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether any directory on the way to `path` has one of these names.
pub(crate) fn passes_through(path: &str, names: &[&str]) -> bool {
    parent(path).split('/').any(|dir| names.contains(&dir))
}

/// A directory as callers of the crate spell it.
pub(crate) fn public(dir: &str) -> &str {
    if dir.is_empty() { "." } else { dir }
}
