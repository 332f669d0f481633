//! Pinned packages, fetched once into `target/` by each registry's own client, under the user's
//! settings for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::stdout;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// An installed npm package, with its dependencies beside it. No install script runs.
pub(crate) fn npm(name: &str, version: &str) -> PathBuf {
    let install = |dir: &Path| {
        run(dir, &format!("npm install --ignore-scripts --prefix . {name}@{version}"));
    };
    cached(name, version, install).join("node_modules").join(name)
}

/// An installed wheel, without its dependencies. Its programs are in `bin/`.
pub(crate) fn pypi(name: &str, version: &str) -> PathBuf {
    // Most are never run by the local Python, so its version must not limit the choice.
    let options = "--no-deps --no-compile --only-binary :all: --ignore-requires-python";
    let install = |dir: &Path| {
        run(dir, &format!("python3 -m pip install {options} --target . {name}=={version}"));
    };
    cached(name, version, install)
}

/// The source of a crate.
pub(crate) fn cargo(name: &str, version: &str) -> PathBuf {
    let vendor = |dir: &Path| {
        let manifest = format!(
            "[workspace]\n[package]\nname = 'input'\nedition = '2024'\n\
             [lib]\npath = 'lib.rs'\n[dependencies]\n{name} = '={version}'\n"
        );
        fs::write(dir.join("Cargo.toml"), manifest).unwrap();
        run(dir, "cargo vendor");
    };
    cached(name, version, vendor).join("vendor").join(name)
}

/// A program from conda-forge, installed as the tests' own tools are.
pub(crate) fn conda(package: &str, version: &str, program: &str) -> PathBuf {
    let script = format!("source tests/tools.sh && need_tool {package} {package}={version}");
    stdout(Command::new("bash").args(["-c", &script]).current_dir(WORKSPACE));
    acc_tests::tool(package, program).expect(program)
}

/// Where benchmarks keep what outlasts a run.
pub(crate) fn cache() -> PathBuf {
    Path::new(WORKSPACE).join("target/bench")
}

/// A directory that is filled once. An interruption leaves nothing that could pass for a whole one.
pub(crate) fn cached(name: &str, version: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let cache = cache();
    let dir = cache.join(format!("{}-{version}", name.replace('/', "-")));
    if !dir.exists() {
        eprintln!("Preparing {name} {version}");
        fs::create_dir_all(&cache).unwrap();
        let draft = TempDir::new_in(&cache).unwrap();
        fill(draft.path());
        fs::rename(draft.path(), &dir).unwrap();
    }
    dir
}

fn run(dir: &Path, line: &str) {
    let mut words = line.split(' ');
    stdout(Command::new(words.next().unwrap()).args(words).current_dir(dir));
}
