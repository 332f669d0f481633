//! From the many ways to write a place to its one scope.

use std::fs;
use std::path::{Component, Path, PathBuf};

use acc_analyzers::Language;
use globset::GlobBuilder;
use unicode_normalization::UnicodeNormalization;

use crate::common::diagnostics::Code;
use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::common::{scope, text};
use crate::git::location::RepoLocation;
use crate::git::walk;
use crate::platform::files;
use crate::platform::files::resolve;

pub const MAX_SCOPES: usize = 10_000;
const MAX_PATH_CHARS: usize = 4096;

/// Reads paths as someone in `cwd` means them.
pub struct ScopeParser<'a> {
    location: &'a RepoLocation,
    cwd: &'a Path,
    ignore_case: bool,
}

impl<'a> ScopeParser<'a> {
    pub fn new(location: &'a RepoLocation, cwd: &'a Path) -> Self {
        Self { location, cwd, ignore_case: location.ignores_case() }
    }

    /// Sorted, with globs expanded and none inside another.
    pub fn scopes(&self, written: &[String]) -> Result<Vec<Scope>> {
        let mut scopes = Vec::new();
        for written in written {
            match self.symbol(written)? {
                Some(symbol) => scopes.push(symbol),
                None => {
                    scopes.extend(self.expand(written)?.into_iter().map(|path| self.scope(path)))
                }
            }
            if scopes.len() > MAX_SCOPES {
                return Err(Error::usage(format!(
                    "A request may name at most {MAX_SCOPES} scopes"
                ))
                .hint("Name their directories instead."));
            }
        }
        scopes.iter().try_for_each(|scope| self.refuse_nested(&scope.path))?;
        scopes.sort_by_cached_key(|scope| scope.key().replace('/', "\0"));
        scopes.sort_by_key(|scope| scope.path != scope::ROOT);
        scopes.dedup_by(|later, earlier| earlier.contains(later));
        Ok(scopes)
    }

    /// Changes and edits in another repository are not seen from this one, so no claim could guard
    /// them.
    fn refuse_nested(&self, path: &str) -> Result<()> {
        let mut above = scope::ancestors(path).skip(1).filter(|dir| *dir != scope::ROOT);
        match above.find(|dir| self.location.root().join(dir).join(".git").exists()) {
            Some(dir) => Err(Error::usage(format!(
                "`{path}` is in `{dir}`, a repository of its own"
            ))
            .hint(format!(
                "Run acc-lsp in there, or name `{dir}` to guard which commit it is at."
            ))),
            None => Ok(()),
        }
    }

    pub fn scope(&self, path: String) -> Scope {
        Scope { path, symbol: None, ignore_case: self.ignore_case }
    }

    /// Parses one path or symbol, with no glob in it.
    pub fn path_or_symbol(&self, written: &str) -> Result<Scope> {
        self.symbol(written)?.map_or_else(|| Ok(self.scope(self.path(written)?)), Ok)
    }

    /// Parses `written` if it is `file#Symbol`. A `#` may also be part of a file's name, or of a
    /// private member's.
    fn symbol(&self, written: &str) -> Result<Option<Scope>> {
        let name = written.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
        let marks = written.match_indices('#').filter(|(at, _)| *at > name);
        let splits = Vec::from_iter(marks.map(|(at, _)| (&written[..at], &written[at + 1..])));
        let exists = |path: &str| self.location.root().join(path).symlink_metadata().is_ok();
        let Some((first, _)) = splits.first() else { return Ok(None) };
        if exists(&self.path(written)?) {
            return Ok(None);
        }
        let Some((file, symbol)) = splits.iter().find(|(file, _)| Language::of(file).is_some())
        else {
            let file = self.path(first)?;
            if !exists(&file) && !scope::file_name(&file).contains('.') {
                return Ok(None);
            }
            return Err(Error::usage(format!("No analyzer reads `{file}`, so it has no symbols"))
                .hint(
                    "Name all of it. Rust, TypeScript, JavaScript, Python and Go have symbols.",
                ));
        };
        let (path, symbol) = (self.path(file)?, symbol.replace("::", "."));
        if path.contains(['*', '?', '{']) && !exists(&path) {
            return Err(unknown_syntax(written, "a symbol belongs to one file, not to a glob"));
        }
        let is_name = |name: &str| {
            !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || "()<>*,:".contains(c))
        };
        if !symbol.split('.').all(is_name) {
            return Err(unknown_syntax(written, "`#` takes a name, such as `open` or `Pool.get`"));
        }
        Ok(Some(Scope { symbol: Some(symbol), ..self.scope(path) }))
    }

    /// Parses one path from the root, with no glob in it.
    pub fn path(&self, written: &str) -> Result<String> {
        let shown = text::shorten(written, 200);
        if written.trim().is_empty() || written.contains(['\0', '\n', '\r']) {
            return Err(unknown_syntax(&shown, "it is empty or holds a line break"));
        }
        if written.contains("://") {
            return Err(unknown_syntax(&shown, "it is a URL"));
        }
        let written = text::within("path", written, MAX_PATH_CHARS)?.replace('\\', "/");
        // Paths copied from our own output start at the root, wherever the reader stands.
        let first = written.split('/').next().unwrap_or_default();
        let from_root = !self.cwd.join(first).exists() && self.location.root().join(first).exists();
        if from_root && first == written && self.location.root().join(first).is_file() {
            return Err(Error::usage(format!(
                "`{shown}` is a file at the root, and is not in this directory"
            ))
            .hint(format!("Write `./{shown}` for a new file here, or give the whole path.")));
        }
        let start = if from_root { self.location.root() } else { self.cwd };
        let real = resolve(&as_on_disk(start, &written), &mut 0)
            .ok_or_else(|| Error::usage(format!("`{shown}` runs into a loop of links")))?;
        let path = self.location.root_holding(&real).and_then(|root| files::relative(&root, &real));
        path.ok_or_else(|| {
            Error::refused(format!(
                "`{shown}` is outside the project at {}",
                self.location.root().display()
            ))
            .code(Code::ACC080)
        })
    }

    fn expand(&self, written: &str) -> Result<Vec<String>> {
        let path = self.path(written)?;
        let exists = |path: &str| self.location.root().join(path).symlink_metadata().is_ok();
        let path = match path.strip_suffix("/**") {
            _ if exists(&path) => return Ok(vec![path]),
            _ if path == "**" => return Ok(vec![scope::ROOT.to_owned()]),
            Some(dir) if !dir.contains(['*', '?', '{']) => return Ok(vec![dir.to_owned()]),
            _ => &path,
        };
        let is_plain =
            |dir: &&str| exists(dir) || !scope::file_name(dir).contains(['*', '?', '[', '{']);
        let dirs: Vec<&str> = scope::ancestors(path).collect();
        let fixed = dirs.into_iter().rev().take_while(is_plain).last().unwrap_or(scope::ROOT);
        if fixed == path {
            return match path.split_once(':') {
                Some((file, _)) if self.location.root().join(file).is_file() => {
                    Err(unknown_syntax(written, "lines move, so they cannot be claimed"))
                }
                _ => Ok(vec![path.clone()]),
            };
        }
        let pattern = match path.strip_prefix(fixed).filter(|_| fixed != scope::ROOT) {
            Some(rest) => format!("{}{rest}", globset::escape(fixed)),
            None => path.clone(),
        };
        let glob = GlobBuilder::new(&pattern)
            .literal_separator(true)
            .case_insensitive(self.ignore_case)
            .build();
        let glob = glob
            .map_err(|error| unknown_syntax(written, &error.kind().to_string()))?
            .compile_matcher();
        let within = [fixed.to_owned()];
        let listing = walk::list(&self.location.tree, &walk::Ignores::default(), Some(&within));
        let matched = |file: &String| scope::ancestors(file).any(|place| glob.is_match(place));
        let matches: Vec<String> = listing.files.into_iter().filter(matched).collect();
        match matches.is_empty() {
            // Brackets are ordinary in the names of routes, and the file may be about to be made.
            true if !path.contains(['*', '?', '{']) => Ok(vec![path.clone()]),
            true => Err(Error::usage(format!("`{written}` matches no file"))
                .hint("To cover files that do not exist yet, name them or their directory.")),
            false => Ok(matches),
        }
    }
}

/// `written` from `start`. An accent is one character or two, which look alike, so each name takes
/// the form that the disk has.
fn as_on_disk(start: &Path, written: &str) -> PathBuf {
    let step = |dir: PathBuf, name: Component| {
        let plain = dir.join(name);
        let name = name.as_os_str().to_string_lossy();
        if name.is_ascii() || plain.symlink_metadata().is_ok() {
            return plain;
        }
        let is_alike =
            |entry: &fs::DirEntry| entry.file_name().to_string_lossy().nfc().eq(name.nfc());
        fs::read_dir(&dir)
            .into_iter()
            .flatten()
            .flatten()
            .find(is_alike)
            .map_or(plain, |it| it.path())
    };
    match written.is_ascii() {
        true => start.join(written),
        false => Path::new(written).components().fold(start.to_owned(), step),
    }
}

fn unknown_syntax(written: &str, why: &str) -> Error {
    Error::usage(format!("`{written}` is not a scope: {why}"))
        .hint("A scope is a directory, a file, a glob or a symbol, such as `src/db.rs#Pool.get`.")
}
