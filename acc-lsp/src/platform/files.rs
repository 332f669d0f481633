//! Reading and writing single files.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::common::error::{Error, Result};
use crate::common::retention;
use crate::common::time::Time;
use crate::platform;

/// The largest file that is rewritten. Claude Code keeps its history of projects in its settings.
const MAX_REWRITTEN_BYTES: u64 = 64 << 20;

const MAX_LINKS: usize = 40;

/// Who may read a file that is new. One that is replaced keeps its permissions.
#[derive(Clone, Copy)]
pub enum Readers {
    /// Those whom the umask allows.
    Default,
    Owner,
}

/// The bytes of a regular file no larger than `limit`.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would block, so the kind of file is looked at first.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::new(
            ErrorKind::FileTooLarge,
            format!("it is larger than {} MiB", limit >> 20),
        ));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a BOM. A BOM stays at the front of the text.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let encoding =
        encoding_rs::Encoding::for_bom(bytes).map_or(encoding_rs::UTF_8, |(found, _)| found);
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    text.map(String::from).ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "it is not UTF-8"))
}

/// The text of `path`, which must lie under `root` even after following links.
pub fn read_text_within(root: &Path, path: &str, limit: u64) -> io::Result<String> {
    let real = dunce::canonicalize(root.join(path))?;
    if !real.starts_with(root) {
        return Err(io::Error::other("it is a link to a file outside the project"));
    }
    decode(&read(&real, limit)?)
}

/// Reads a file, if it exists. Any other failure is an error.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match read(path, MAX_REWRITTEN_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => {
            read.map(Some).map_err(|error| Error::io(format!("read {}", path.display()), error))
        }
    }
}

/// Changes a file that is the user's: every such change goes through here. `change` is given the
/// file's bytes and returns the new ones, with `None` on either side for no file. A file that cannot
/// be read is an error, and stays as it is.
pub fn rewrite(
    path: &Path,
    readers: Readers,
    change: impl FnOnce(Option<&[u8]>) -> Result<Option<Vec<u8>>>,
) -> Result<()> {
    let old = read_if_present(path)?;
    match change(old.as_deref())? {
        new if new == old => Ok(()),
        Some(new) => replace(path, &new, readers),
        None => fs::remove_file(path)
            .map_err(|error| Error::io(format!("delete {}", path.display()), error)),
    }
}

/// [`rewrite`] for a change that needs text, as [`decode`] gives it. Any other file is an error.
pub fn rewrite_text(
    path: &Path,
    readers: Readers,
    change: impl FnOnce(Option<String>) -> Result<Option<String>>,
) -> Result<()> {
    rewrite(path, readers, |bytes| {
        let text = bytes.map(decode).transpose();
        let text = text.map_err(|error| Error::io(format!("read {}", path.display()), error))?;
        let new = change(text.clone())?;
        Ok(if new == text { bytes.map(Vec::from) } else { new.map(String::into_bytes) })
    })
}

/// [`rewrite`] for a change that was worked out earlier, from the text `before`. It is refused if the
/// file has another text by now.
pub fn rewrite_planned(
    path: &Path,
    readers: Readers,
    before: &str,
    after: Option<String>,
) -> Result<()> {
    rewrite_text(path, readers, |now| match now {
        Some(now) if now != before => {
            Err(Error::refused(format!("{} has just been changed", path.display()))
                .hint("Run this again."))
        }
        _ => Ok(after),
    })
}

/// Writes a file that is acc-lsp's own, whatever it held.
pub fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, text.as_bytes(), Readers::Default)
}

/// Writes a file that, if it is new, only its owner may read.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    replace(path, text.as_bytes(), Readers::Owner)
}

/// Replaces a file in one step, so that neither a reader nor a power cut finds half of it. A link is
/// written through.
fn replace(path: &Path, bytes: &[u8], readers: Readers) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let target = resolve(&std::path::absolute(path)?, &mut 0)
            .ok_or_else(|| io::Error::other("it is a loop of links"))?;
        let dir = target.parent().unwrap_or(&target);
        fs::create_dir_all(dir)?;
        let mut options = match readers {
            Readers::Default => File::options(),
            Readers::Owner => platform::private(),
        };
        options.write(true).create_new(true);
        let mut draft = tempfile::Builder::new()
            .prefix(".acc-lsp-")
            .suffix(".tmp")
            .make_in(dir, |draft| options.open(draft))?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        Ok(())
    };
    attempt().map_err(|error| Error::io(format!("write {}", path.display()), error))
}

/// Differs after a write. Empty for a file that is not there.
pub fn stamp(path: &Path) -> String {
    let stamp = |found: fs::Metadata| {
        Some(format!("{}:{}", found.len(), Time::from(found.modified().ok()?).0))
    };
    path.symlink_metadata().ok().and_then(stamp).unwrap_or_default()
}

/// `path` from `root` with forward slashes, `.` for the root itself; `None` outside it.
pub fn relative(root: &Path, path: &Path) -> Option<String> {
    let name = |component| match component {
        Component::Normal(name) => name.to_str(),
        _ => None,
    };
    let names = path.strip_prefix(root).ok()?.components().map(name).collect::<Option<Vec<_>>>()?;
    Some(if names.is_empty() { ".".to_owned() } else { names.join("/") })
}

/// Whether a directory has an `AGENTS.md`, in one of its usual spellings. Listing a large
/// directory to find every spelling would cost a hook more than all else that it does.
pub fn has_contract(dir: &Path) -> bool {
    ["AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"].iter().any(|name| dir.join(name).is_file())
}

/// Removes the directories in `dir`, which is acc-lsp's own, that are too old to matter.
pub fn remove_old(dir: &Path) {
    let now = Time::from(std::time::SystemTime::now());
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let written = entry.metadata().and_then(|found| found.modified());
        if written.is_ok_and(|at| Time::from(at) + retention::MEMORY < now) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Like `canonicalize`, for a path that may not exist. `None` for a loop of links.
pub fn resolve(path: &Path, links: &mut usize) -> Option<PathBuf> {
    if let Ok(real) = dunce::canonicalize(path) {
        return Some(real);
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(real.pop()),
            Component::CurDir => {}
            name => real.push(name),
        }
        if let Ok(target) = fs::read_link(&real) {
            *links += 1;
            real.pop();
            real = (*links <= MAX_LINKS).then(|| resolve(&real.join(target), links))??;
        }
    }
    Some(real)
}
