//! The single changes that setting git up is made of. All are worked out before any is taken.

use std::fs;
use std::path::{Path, PathBuf};

use crate::agents::setup::{FileAction, FileChange, SettingsFile};
use crate::common::error::{Error, Result};
use crate::git::Git;
use crate::platform;
use crate::platform::files;
use crate::platform::files::Readers;

pub(super) enum GitSetupStep {
    Write {
        path: PathBuf,
        text: String,
        is_script: bool,
    },
    /// Takes our lines out of a script that the user has added to, in whatever encoding.
    Cut {
        path: PathBuf,
        lines: String,
    },
    MakeExecutable(PathBuf),
    Rename(PathBuf, PathBuf),
    Delete(PathBuf),
    /// Whether the repository's `config` is to include `file`.
    Include {
        config: PathBuf,
        file: &'static str,
        is_wanted: bool,
    },
}

impl GitSetupStep {
    pub(super) fn text(path: PathBuf, text: String) -> Self {
        Self::Write { path, text, is_script: false }
    }

    pub(super) fn script(path: PathBuf, text: String) -> Self {
        Self::Write { path, text, is_script: true }
    }

    pub(super) fn is_needed(&self) -> bool {
        match self {
            Self::Write { path, text, is_script } => {
                text_of(path).as_ref() != Some(text)
                    || (*is_script && !platform::is_executable(path))
            }
            Self::Cut { path, lines } => text_of(path).is_some_and(|text| text.contains(lines)),
            Self::MakeExecutable(path) => !platform::is_executable(path),
            Self::Rename(..) => true,
            Self::Delete(path) => crate::agents::setup::git::exists(path),
            Self::Include { config, file, is_wanted } => {
                configure(config, &["--fixed-value", "--get-all"], file).is_ok() != *is_wanted
            }
        }
    }

    pub(super) fn take(&self) -> Result<()> {
        let failed = |path: &Path, error| Error::io(format!("change {}", path.display()), error);
        match self {
            Self::Write { path, text, is_script } => {
                files::rewrite(path, Readers::Default, |_| Ok(Some(text.clone().into_bytes())))?;
                if *is_script { Self::MakeExecutable(path.clone()).take() } else { Ok(()) }
            }
            Self::Cut { path, lines } => files::rewrite(path, Readers::Default, |script| {
                Ok(script.map(|script| without(script, lines)))
            }),
            Self::MakeExecutable(path) => {
                platform::make_executable(path).map_err(|error| failed(path, error))
            }
            Self::Rename(from, to) => fs::rename(from, to).map_err(|error| failed(from, error)),
            Self::Delete(path) => fs::remove_file(path).map_err(|error| failed(path, error)),
            Self::Include { config, file, is_wanted: true } => configure(config, &["--add"], file),
            Self::Include { config, file, is_wanted: false } => {
                configure(config, &["--fixed-value", "--unset-all"], file)
            }
        }
    }

    pub(super) fn change(&self, with_diff: bool) -> FileChange {
        let of = |path: &Path, action, diff| FileChange {
            path: path.display().to_string(),
            action,
            diff,
        };
        match self {
            Self::Write { path, text, .. } => {
                let before = text_of(path).unwrap_or_default();
                SettingsFile { path: path.clone(), bom: "", before, after: text.clone() }
                    .change(with_diff)
            }
            Self::Cut { path, lines } => {
                let diff = lines.lines().filter(|_| with_diff).map(|line| format!("-{line}"));
                of(path, FileAction::Update, diff.collect())
            }
            Self::MakeExecutable(path) => of(path, FileAction::Update, Vec::new()),
            Self::Rename(from, to) => FileChange {
                path: format!("{} to {}", from.display(), to.display()),
                ..of(to, FileAction::Rename, Vec::new())
            },
            Self::Delete(path) => of(path, FileAction::Delete, Vec::new()),
            Self::Include { config, file, is_wanted } => {
                let line = format!("{}include.path = {file}", if *is_wanted { '+' } else { '-' });
                of(config, FileAction::Update, Vec::from_iter(with_diff.then_some(line)))
            }
        }
    }
}

/// Returns a file's text to look at. It is lossy, and so never to be written back.
pub(super) fn text_of(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&files::read_if_present(path).ok()??).into_owned())
}

/// Returns `script` without `lines`, and with every other byte.
fn without(script: &[u8], lines: &str) -> Vec<u8> {
    let mut kept = Vec::new();
    for chunk in script.utf8_chunks() {
        kept.extend(chunk.valid().replace(lines, "").bytes());
        kept.extend(chunk.invalid());
    }
    kept
}

fn configure(config: &Path, action: &[&str], file: &str) -> Result<()> {
    let git = Git::at(config.parent().unwrap_or(config));
    git.run([&["config", "--file", "config"], action, &["include.path", file]].concat()).map(drop)
}
