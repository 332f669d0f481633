//! The languages' own tools, which say whether a tree builds. Each answer is kept under the tree's
//! hash, so that a second run needs none of them.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use acc_tests::{Json, json};
use tempfile::{NamedTempFile, TempDir};

use super::code::{Code, Go, Language, Python, Rust, TypeScript};
use crate::kit::{fetch, go, stdout};

const TYPESCRIPT: &str = "7.1.2";
const PYRIGHT: &str = "1.1.414";
/// With the last three the unchanged packages have no error.
const PYRIGHT_SETTINGS: &str = r#"{
    "pythonVersion": "3.11",
    "disableBytesTypePromotions": false,
    "reportFunctionMemberAccess": false,
    "reportIncompatibleVariableOverride": false
}"#;

/// The errors in each tree, which are empty if it builds.
pub(super) fn errors(trees: &[&Code]) -> Vec<String> {
    let Some(language) = trees.first().map(|tree| tree.language) else { return Vec::new() };
    let cache = fetch::cache().join("forecast-truth");
    fs::create_dir_all(&cache).unwrap();
    let key = |tree: &Code| {
        let mut hasher = DefaultHasher::new();
        (tree, TYPESCRIPT, PYRIGHT).hash(&mut hasher);
        if language == Python {
            PYRIGHT_SETTINGS.hash(&mut hasher);
        }
        format!("{:016x}", hasher.finish())
    };
    let mut unknown: BTreeMap<String, &Code> = trees.iter().map(|it| (key(it), *it)).collect();
    unknown.retain(|key, _| !cache.join(key).exists());
    // Outside this project, whose own manifests and ignore rules would be found.
    let scratch = TempDir::new().unwrap();
    let found = match language {
        _ if unknown.is_empty() => Vec::new(),
        Python => pyright(scratch.path(), &unknown),
        _ => unknown.values().map(|tree| compile(&scratch.path().join("tree"), tree)).collect(),
    };
    for (key, errors) in unknown.keys().zip(found) {
        // A file that a full disk left empty would say that the tree builds.
        let draft = NamedTempFile::new_in(&cache).unwrap();
        fs::write(&draft, errors).unwrap();
        draft.persist(cache.join(key)).unwrap();
    }
    trees.iter().map(|tree| fs::read_to_string(cache.join(key(tree))).unwrap()).collect()
}

pub(super) fn name(language: Language) -> &'static str {
    language.pick(["tsc", "pyright", "cargo check", "go vet"])
}

fn write(dir: &Path, tree: &Code) {
    for (path, text) in &tree.files {
        fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
        fs::write(dir.join(path), text).unwrap();
    }
}

fn compile(dir: &Path, tree: &Code) -> String {
    if dir.exists() {
        fs::remove_dir_all(dir).unwrap();
    }
    write(dir, tree);
    let program: PathBuf = match tree.language {
        TypeScript => fetch::npm("typescript", TYPESCRIPT).join("bin/tsc"),
        Go => go(),
        Rust | Python => env!("CARGO").into(),
    };
    let mut command = Command::new(program);
    match tree.language {
        TypeScript => command.args(["--singleThreaded", "--pretty", "false"]),
        // Naming one cheap analysis leaves out those that judge style. Types are always checked.
        Go => command
            .args(["vet", "-bools", "./..."])
            .envs([("GOTOOLCHAIN", "local"), ("GOPROXY", "off"), ("CGO_ENABLED", "0")])
            .env("GOCACHE", fetch::cache().join("go-cache")),
        Rust | Python => command
            .args(["check", "--quiet", "--offline", "--message-format", "short"])
            .envs([("RUSTFLAGS", "--cap-lints allow"), ("CARGO_TARGET_DIR", "target")])
            .env("CARGO_INCREMENTAL", "0"),
    };
    let output = command.current_dir(dir).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() || !said.is_empty(), "{command:?}: {}", output.status);
    if output.status.success() { String::new() } else { said }
}

/// One process checks them all, since its start takes longer than a tree.
fn pyright(dir: &Path, trees: &BTreeMap<String, &Code>) -> Vec<String> {
    trees.iter().for_each(|(key, tree)| write(&dir.join(key), tree));
    let roots = Vec::from_iter(trees.keys().map(|key| json!({ "root": key })));
    let mut config: Json = serde_json::from_str(PYRIGHT_SETTINGS).unwrap();
    config["executionEnvironments"] = roots.into();
    fs::write(dir.join("pyrightconfig.json"), config.to_string()).unwrap();
    // A copy of a package that is installed on the machine would stand in for a missing module.
    stdout(Command::new("python3").args(["-m", "venv", "--without-pip", ".venv"]).current_dir(dir));
    let mut command = Command::new("node");
    command.arg(fetch::npm("pyright", PYRIGHT).join("index.js"));
    command.arg("--pythonpath").arg(dir.join(".venv/bin/python"));
    let output =
        command.args(["--outputjson", "--level", "error"]).current_dir(dir).output().unwrap();
    let report: Json =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let errors_in = |key: &String| {
        let line = |error: &Json| {
            let (_, path) = error["file"].as_str()?.split_once(&format!("{key}/"))?;
            (error["severity"] == "error").then(|| format!("{path}: {}\n", error["message"]))
        };
        report["generalDiagnostics"].as_array().unwrap().iter().filter_map(line).collect()
    };
    trees.keys().map(errors_in).collect()
}
