use std::process::Command;

use super::*;
use crate::git::location::RepoLocation;

const FILES: &[(&str, &str)] = &[
    (".git/info/exclude", "/app/private.py\n*.tmp\n"),
    (".gitignore", "*.log\n/app/built/\ncache/\n!wanted.tmp\n"),
    ("app/.gitignore", "/local.py\n!kept.log\n"),
    ("app/.hidden/a.py", ""),
    ("app/built/a.py", ""),
    ("app/cache", ""),
    ("app/kept.log", ""),
    ("app/local.py", ""),
    ("app/other.log", ""),
    ("app/other.tmp", ""),
    ("app/private.py", ""),
    ("app/src/.gitignore", "kept.log\ngenerated/*\n!generated/by_hand.py\n"),
    ("app/src/built/a.py", ""),
    ("app/src/cache/a.py", ""),
    ("app/src/generated/a.py", ""),
    ("app/src/generated/by_hand.py", ""),
    ("app/src/kept.log", ""),
    ("app/src/local.py", ""),
    ("app/wanted.tmp", ""),
];

fn git(dir: &Path, args: &str) -> String {
    let mut git = Command::new("git");
    git.current_dir(dir).args(args.split(' ')).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    let output = git.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn repository(files: &[(&str, &str)]) -> tempfile::TempDir {
    let top = tempfile::tempdir().unwrap();
    git(top.path(), "init --quiet");
    for (path, text) in files {
        fs::create_dir_all(top.path().join(path).parent().unwrap()).unwrap();
        fs::write(top.path().join(path), text).unwrap();
    }
    top
}

fn files(root: &Path, within: Option<&[String]>) -> Vec<String> {
    let tree = RepoLocation::locate(root, true).unwrap().tree;
    let mut files = list(&tree, &Ignores::default(), within).files;
    files.sort();
    files
}

#[test]
fn whole_and_partial_listings_agree_with_git() {
    let top = repository(FILES);
    for root in ["", "app", "app/src"].map(|below| top.path().join(below)) {
        let by_git = |place| git(&root, &format!("ls-files --others --exclude-standard {place}"));
        assert_eq!(files(&root, None), Vec::from_iter(by_git(ROOT).lines()));
        for place in [ROOT, "app/src", "app/built/a.py", "src/generated", "kept.log"] {
            let found = files(&root, Some(&[place.to_owned()]));
            assert_eq!(found, Vec::from_iter(by_git(place).lines()), "{place} in {root:?}");
        }
    }
}

#[test]
fn nested_checkouts_dependencies_and_build_output_are_left_out() {
    let paths = [
        "a/Cargo.lock",
        "a/Cargo.toml",
        "a/src/target/mod.rs",
        "a/target/out.rs",
        "linked/.git",
        "linked/a.py",
        "target/out.rs",
        "web/node_modules/a.js",
    ];
    let top = repository(&paths.map(|path| (path, "")));
    assert_eq!(files(top.path(), None), ["a/Cargo.toml", "a/src/target/mod.rs"]);
    assert_eq!(files(top.path(), Some(&["linked/a.py".to_owned()])), [""; 0]);
}
