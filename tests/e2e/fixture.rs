//! The small TypeScript project that most tests work in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use acc_tests::{CONFIG, Checkout, Json, Sandbox};

pub(crate) const LOGIN: &str = "src/auth/login.ts";
pub(crate) const SESSION: &str = "src/auth/session.ts";
pub(crate) const POOL: &str = "src/db/pool.ts";
/// Imports [`LOGIN`] on its first line.
pub(crate) const ROUTES: &str = "src/api/routes.ts";

/// Each word of `LOGIN` stands on the line that it names.
const NUMBERED: &str = "\
export const one = 1;
export const two = 2;
export const three = 3;
export const four = 4;
export const five = 5;
export const six = 6;
export const seven = 7;
export const eight = 8;
";

pub(crate) const FILES: &[(&str, &str)] = &[
    (LOGIN, NUMBERED),
    (SESSION, "export const minutes = 30;\n"),
    (POOL, "export const size = 4;\n"),
    (ROUTES, "import { one } from \"../auth/login\";\n\nexport const route = one;\n"),
];

/// The main checkout, with multi-agent mode on.
pub(crate) fn shop() -> Checkout {
    shop_with("")
}

/// `settings` are further lines under `multi_agent`. The first of them is line 4 of the config.
pub(crate) fn shop_with(settings: &str) -> Checkout {
    let indented: String = settings.lines().map(|line| format!("  {line}\n")).collect();
    let config = format!("multi_agent:\n  enabled: true\n  base: main\n{indented}");
    Sandbox::default().repository("shop", &[FILES, &[(CONFIG, &config)]].concat())
}

/// The same project with no ACC files.
pub(crate) fn plain_shop() -> Checkout {
    Sandbox::default().repository("shop", FILES)
}

/// The main checkout, and the worktree from which `ada` has claimed `src/auth`.
pub(crate) fn claimed_shop() -> (Checkout, Checkout) {
    let main = shop();
    let ada = main.worktree("ada");
    ada.acc("claim src/auth --note tokens").ok();
    (main, ada)
}

#[track_caller]
pub(crate) fn shell(checkout: &Checkout, script: &str) {
    let output = checkout.command("sh").args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {output:#?}");
}

/// Whether the hash of `line` is anywhere in the files of the ledger, or of a team's mirror.
pub(crate) fn has_stored(main: &Checkout, line: &str) -> bool {
    let hash = xxhash_rust::xxh3::xxh3_64(line.as_bytes()) as u32;
    let spellings = [format!("{hash:08x}"), (u64::from(hash) + 1).to_string()];
    let mirrors = main.path(".git/acc/team").read_dir().into_iter().flatten();
    let dirs = mirrors.map(|entry| entry.unwrap().path()).chain([main.path(".git/acc")]);
    dirs.flat_map(|dir| ["ledger.db-wal", "ledger.db"].map(|name| dir.join(name))).any(|file| {
        let bytes = std::fs::read(file).unwrap_or_default();
        let stored = String::from_utf8_lossy(&bytes);
        spellings.iter().any(|hash| stored.contains(hash))
    })
}

/// The first line of each of `check`'s diagnostics.
pub(crate) fn lines_of(diagnostics: &[Json]) -> Vec<u64> {
    diagnostics.iter().map(|found| found["range"]["start"]["line"].as_u64().unwrap()).collect()
}

/// Every file below `dir`, with its bytes and the time that it was written.
pub(crate) fn snapshot(dir: &Path) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
    let mut files = BTreeMap::new();
    for path in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(snapshot(&path));
        } else {
            let written = path.metadata().unwrap().modified().unwrap();
            files.insert(path.clone(), (std::fs::read(path).unwrap(), written));
        }
    }
    files
}
