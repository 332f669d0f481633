//! Finding the programs under test.

use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// `target/<profile>/acc-lsp`, brought up to date on first use: cargo does not build one package's
/// binary for another package's tests. `ACC_BINARY` names another build to take as it is.
pub fn binary() -> &'static Path {
    static BUILT: LazyLock<Result<PathBuf, String>> = LazyLock::new(build);
    BUILT.as_ref().unwrap_or_else(|errors| panic!("acc-lsp does not build:\n{errors}"))
}

/// `PATH`, with [`binary`] first: for an editor that starts the server by name.
pub fn path_with_binary() -> OsString {
    let rest = env::var_os("PATH").unwrap_or_default();
    let own = binary().parent().unwrap().to_owned();
    env::join_paths([own].into_iter().chain(env::split_paths(&rest))).unwrap()
}

fn build() -> Result<PathBuf, String> {
    if let Some(given) = env::var_os("ACC_BINARY") {
        return std::path::absolute(given).map_err(|error| error.to_string());
    }
    let own = env::current_exe().unwrap();
    let dir = own.ancestors().skip(1).find(|dir| !dir.ends_with("deps")).unwrap();
    let profile = if dir.ends_with("debug") { "dev".as_ref() } else { dir.file_name().unwrap() };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(WORKSPACE).args(["build", "--quiet", "--package", "acc-lsp"]);
    cargo.arg("--profile").arg(profile).arg("--target-dir").arg(dir.parent().unwrap());
    let output = cargo.output().map_err(|error| error.to_string())?;
    match output.status.success() {
        true => Ok(dir.join("acc-lsp").with_extension(env::consts::EXE_EXTENSION)),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    }
}

/// A program that `tests/tools.sh` installed as `name`. If it is missing the caller skips its
/// test, which is announced here; under `CI=true` that is a failure.
pub fn tool(name: &str, program: &str) -> Option<PathBuf> {
    let path = Path::new(WORKSPACE).join("target/tools").join(name).join("bin").join(program);
    if !path.exists() {
        let missing = format!("{name} is not installed; tests/run installs it");
        assert!(env::var("CI").as_deref() != Ok("true"), "{missing}");
        skip(&missing);
        return None;
    }
    Some(path)
}

/// Announces that a test is skipped.
pub fn skip(why: &str) {
    // Not `eprintln!`, which the test harness hides for a test that passes.
    let _ = writeln!(std::io::stderr(), "skipped: {why}");
}

/// How many inotify watches a process has. Linux only.
pub fn watches(pid: u32) -> usize {
    let files = std::fs::read_dir(format!("/proc/{pid}/fdinfo")).unwrap().flatten();
    let infos = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
    infos.map(|info| info.matches("inotify wd:").count()).sum()
}
