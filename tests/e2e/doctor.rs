//! `doctor`: each problem is found, with its fix, and nothing else is called one.

use acc_tests::{CONFIG, Checkout, Reply, Sandbox};

use crate::fixture::*;

/// The one problem that there is, as `NAME: MESSAGE. FIX`, must hold all of `words`.
#[track_caller]
fn finds(reply: Reply, words: &[&str]) {
    let reply = reply.exits(1);
    assert_eq!(reply["problems"], 1, "{:#}", reply.envelope);
    let found = reply["checks"].as_array().unwrap().iter().find(|it| it["status"] == "problem");
    let [name, message, fix] =
        ["name", "message", "fix"].map(|key| found.unwrap()[key].as_str().unwrap());
    let said = format!("{name}: {message}. {fix}");
    assert!(words.iter().all(|words| said.contains(words)), "{said}");
}

#[test]
fn a_sound_project_has_no_problem_and_gains_no_file() {
    let unborn = Sandbox::default().folder("new");
    unborn.git(&["init"]);
    unborn.acc("init").ok();
    for project in [plain_shop(), shop(), unborn, Sandbox::default().folder("no-git")] {
        // Whoever reads a ledger writes to SQLite's shared memory.
        let files = || {
            let mut files = snapshot(&project.sandbox.root);
            files.retain(|path, _| !path.ends_with("ledger.db-shm"));
            files
        };
        let before = files();
        assert!(project.acc_text(&["doctor"]).ends_with("0 problems\n"));
        project.acc("doctor").ok();
        assert!(files() == before, "{:?}", project.root);
    }
}

#[test]
fn in_the_home_directory_the_users_settings_are_not_taken_for_a_projects() {
    let home = Sandbox::default().folder("home");
    home.acc("setup claude-code").ok();
    assert_eq!(home.acc("doctor").ok()["problems"], 0);
}

#[test]
fn it_finds_a_broken_config_and_a_missing_base() {
    finds(shop_with("lease: soon").acc("doctor"), &["config: ", "ACC060", "config.yaml:4"]);
    finds(shop_with("isolation_mode: nope").acc("doctor"), &["ACC100"]);
    let main = shop();
    main.replace(CONFIG, "base: main", "base: develop");
    finds(main.acc("doctor"), &["base: There is no branch `develop`", "to `main`"]);
}

#[test]
fn it_finds_a_ledger_that_cannot_be_used() {
    let main = shop();
    main.acc("claim src --worker ada").ok();
    assert!(main.acc_text(&["doctor"]).contains("with 1 claim"));
    let ledger = main.path(".git/acc/ledger.db");
    let sound = std::fs::read(&ledger).unwrap();
    let spoil = |at: std::ops::Range<usize>, byte| {
        let _ = std::fs::remove_file(ledger.with_extension("db-wal"));
        let mut bytes = sound.clone();
        bytes[at].fill(byte);
        std::fs::write(&ledger, bytes).unwrap();
        main.acc("doctor")
    };
    finds(spoil(0..16, b'x'), &["ledger: ", "is damaged", "Move that file away"]);
    // The last byte of `user_version`; then the last page, which only the log uses.
    finds(spoil(63..64, 99), &["has format 99", "Upgrade"]);
    finds(spoil(sound.len() - 2048..sound.len(), 0xff), &["is damaged"]);

    let mut blocked = main.acc_command(&["doctor"]);
    blocked.env("ACC_STATE_DIR", main.path(POOL).join("state"));
    finds(blocked.output().unwrap().into(), &["is not a directory", "ACC_STATE_DIR"]);
}

#[test]
#[cfg(unix)]
fn it_finds_a_git_that_is_missing_or_too_old() {
    use std::os::unix::fs::PermissionsExt;
    let main = shop();
    let bin = main.sandbox.folder("bin");
    let doctor = || main.acc_command(&["doctor"]).env("PATH", &bin.root).output().unwrap().into();
    finds(doctor(), &["git: Cannot run git", "Install git 2.38"]);
    bin.write("git", "#!/bin/sh\necho 'git version 2.9.5 (Apple Git-1)'\n");
    std::fs::set_permissions(bin.path("git"), PermissionsExt::from_mode(0o755)).unwrap();
    finds(doctor(), &["2.9.5 (Apple Git-1) is too old"]);
}

#[test]
fn it_finds_hooks_that_no_longer_run_and_its_fix_mends_them() {
    type Spoil = dyn Fn(&Checkout);
    let spoilers: [(&str, &Spoil); 3] = [
        ("git", &|main| main.write(".git/hooks/pre-commit", "#!/bin/sh\n")),
        ("git", &|main| drop(main.git(&["config", "core.hooksPath", "elsewhere"]))),
        ("cursor", &|main| {
            let (home, file) = (main.sandbox.folder("home"), ".cursor/hooks.json");
            home.write(file, home.read(file).replace("/acc-lsp", "/gone/acc-lsp"));
        }),
    ];
    for (target, spoil) in spoilers {
        let (main, setup) = (shop(), format!("setup {target}"));
        main.acc(&setup).ok();
        spoil(&main);
        finds(main.acc("doctor"), &[&format!("Run `acc-lsp {setup}`")]);
        main.acc(&setup).ok();
        main.acc("doctor").ok();
    }
}
