//! Reading and writing single files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path};

use crate::rules::error::{Error, Result};
use crate::rules::time::Time;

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

/// Replaces a file in one step, so that no reader sees half of it. A link is written through.
pub fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, text, File::options())
}

/// The same, but only its owner may read a file that is new.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    replace(path, text, super::platform::private())
}

fn replace(path: &Path, text: &str, mut options: fs::OpenOptions) -> Result<()> {
    let mut attempt = || {
        let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let dir = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(dir)?;
        let draft = dir.join(format!(".acc-lsp-{}.tmp", std::process::id()));
        let mut fill = || {
            let mut file = options.write(true).create(true).truncate(true).open(&draft)?;
            file.write_all(text.as_bytes())?;
            fs::metadata(&target).map_or(Ok(()), |old| file.set_permissions(old.permissions()))
        };
        fill()
            .and_then(|()| fs::rename(&draft, &target))
            .inspect_err(|_| _ = fs::remove_file(&draft))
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
