//! The single changes that setting git up is made of. All are worked out before any is taken.

use std::fs;
use std::path::{Path, PathBuf};

use crate::ops::setup::{File, FileChange, MAX_FILE_BYTES};
use crate::rules::error::{Error, Result};
use crate::world::git::Git;
use crate::world::{files, platform};

pub(super) enum Step {
    Write {
        path: PathBuf,
        text: String,
        is_script: bool,
    },
    Rename(PathBuf, PathBuf),
    Delete(PathBuf),
    /// Whether the repository's `config` is to include `file`.
    Include {
        config: PathBuf,
        file: &'static str,
        is_wanted: bool,
    },
}

impl Step {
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
            Self::Rename(..) => true,
            Self::Delete(path) => super::exists(path),
            Self::Include { config, file, is_wanted } => {
                configure(config, &["--fixed-value", "--get-all"], file).is_ok() != *is_wanted
            }
        }
    }

    pub(super) fn take(&self) -> Result<()> {
        let failed = |path: &Path, error| Error::io(format!("change {}", path.display()), error);
        match self {
            Self::Write { path, text, is_script } => {
                files::write(path, text)?;
                let marked = if *is_script { platform::make_executable(path) } else { Ok(()) };
                marked.map_err(|error| failed(path, error))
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
                File { path: path.clone(), bom: "", before, after: text.clone() }.change(with_diff)
            }
            Self::Rename(from, to) => FileChange {
                path: format!("{} to {}", from.display(), to.display()),
                ..of(to, "rename", Vec::new())
            },
            Self::Delete(path) => of(path, "delete", Vec::new()),
            Self::Include { config, file, is_wanted } => {
                let line = format!("{}include.path = {file}", if *is_wanted { '+' } else { '-' });
                of(config, "update", Vec::from_iter(with_diff.then_some(line)))
            }
        }
    }
}

pub(super) fn text_of(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&files::read(path, MAX_FILE_BYTES).ok()?).into_owned())
}

fn configure(config: &Path, action: &[&str], file: &str) -> Result<()> {
    let git = Git::at(config.parent().unwrap_or(config));
    git.run([&["config", "--file", "config"], action, &["include.path", file]].concat()).map(drop)
}
