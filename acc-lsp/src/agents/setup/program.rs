//! How a settings file names this program.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use super::Level;
use crate::common::error::{Error, Result};

pub const NAME: &str = "acc-lsp";

/// A project's settings are shared, so they get the bare name. A user's get the whole path, because
/// an agent that was started from a desktop may have another PATH.
pub(super) fn for_settings(level: Level) -> Result<String> {
    if level == Level::Project {
        return Ok(NAME.to_owned());
    }
    let own = std::env::current_exe().and_then(dunce::canonicalize);
    let own = own.map_err(|error| Error::io("find this program's own path", error))?;
    // A package manager's link outlives the version that it leads to.
    let link = on_path(NAME).find(|found| dunce::canonicalize(found).is_ok_and(|it| it == own));
    let path = link.unwrap_or(own).into_os_string().into_string();
    let path = path.map_err(|_| Error::usage("This program's path is not UTF-8"))?;
    Ok(path.replace(std::path::MAIN_SEPARATOR, "/"))
}

pub(super) fn exists(program: &str) -> bool {
    let path = Path::new(program);
    if path.is_absolute() { path.is_file() } else { on_path(program).next().is_some() }
}

/// Whether `program` is this one, in any directory or version.
pub fn is_ours(program: &str) -> bool {
    let own = std::env::current_exe().unwrap_or_default();
    Path::new(program).file_name().is_some_and(|name| {
        name.to_string_lossy().starts_with(NAME) || own.file_name() == Some(name)
    })
}

fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let dirs = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    let paths = dirs.into_iter().map(move |dir| dir.join(format!("{name}{EXE_SUFFIX}")));
    paths.filter(|path| path.is_absolute() && path.is_file())
}
