//! An integration honours git's settings, an operation under way, and the user's time limits.

use super::*;
use crate::fixture::*;

#[test]
fn every_commit_that_lands_is_signed_if_git_would_sign_it() {
    let main = shop();
    // The hook's change becomes a commit too, beside those that collect and merge.
    main.write(".git/hooks/pre-commit", "#!/bin/sh\necho neat > a/file; git add a/file\n");
    shell(
        &main,
        "chmod +x .git/hooks/pre-commit; ssh-keygen -q -t ed25519 -N '' -f ~/key
        echo tester@example.invalid $(cat ~/key.pub) > ~/signers
        git config gpg.format ssh; git config gpg.ssh.allowedSignersFile ~/signers
        git config user.signingKey ~/key; git config commit.gpgSign true",
    );
    let range = format!("{}..main", tip(&main));
    let tasks = ["a", "b"].map(|id| task(id, id));
    run(&main, &tasks, "mkdir $ACC_TASK; echo rough > $ACC_TASK/file").ok();
    let commits = main.git(&["log", "--format=%G? %s", &range]);
    assert!(commits.lines().count() > 2, "{commits}");
    assert!(commits.lines().all(|line| line.starts_with("G ")), "{commits}");
}

#[test]
fn attributes_that_come_with_the_work_apply_to_its_files() {
    let cases = [("filter=upper", "TUNE", "tune\n"), ("text eol=crlf", "tune", "tune\r\n")];
    for (attributes, stored, checked_out) in cases {
        let main = shop();
        main.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
        main.git(&["config", "filter.upper.smudge", "tr A-Z a-z"]);
        main.write(".gitattributes", "*.png binary\n");
        main.commit("Attributes");
        let script =
            format!("echo '*.wav {attributes}' >> .gitattributes; echo tune > src/db/a.wav");
        run_job(&main, &script).ok();
        assert_eq!(show(&main, "main", "src/db/a.wav"), stored);
        assert_eq!([main.read("src/db/a.wav"), status(&main)], [checked_out, ""]);
    }
}

#[test]
fn any_form_of_the_index_will_do() {
    let forms = [
        "git config core.splitIndex true; git update-index --split-index",
        "git config feature.manyFiles true; git update-index --index-version 4",
    ];
    for (form, mode) in forms.into_iter().flat_map(|it| [(it, "git_worktree"), (it, "branch")]) {
        let main = shop_with(&format!("isolation_mode: {mode}\nvalidate: exit 0"));
        shell(&main, form);
        run_job(&main, "echo work > src/db/pool.ts").ok();
        assert_eq!([show(&main, "main", POOL), status(&main)], ["work", ""], "{form}, {mode}");
    }
}

#[test]
fn a_folder_may_become_a_link_or_a_file_and_a_file_a_folder() {
    let cases = [
        ("rm -r src/db; ln -s auth src/db", "src/db", "120000"),
        ("rm -r src/db; touch src/db", "src/db", "100644"),
        ("rm src/db/pool.ts; mkdir src/db/pool.ts; touch src/db/pool.ts/inner", POOL, "040000"),
    ];
    for (script, path, file_mode) in cases {
        for mode in ["git_worktree", "directory"] {
            let main = shop_with(&format!("isolation_mode: {mode}"));
            run(&main, &[task("job", "src")], script).ok();
            assert!(main.git(&["ls-tree", "main", path]).starts_with(file_mode), "{script}");
            assert_eq!(status(&main), "", "{mode}: {script}");
        }
    }
}

#[test]
fn the_base_stays_while_the_user_is_in_the_middle_of_an_operation() {
    let operations = [
        ("git cherry-pick main..side", "git cherry-pick --abort", "cherry-pick"),
        ("git merge side", "git merge --abort", "merge"),
        ("git revert --no-edit side", "git revert --abort", "revert"),
        ("git format-patch -1 --stdout side | git am", "git am --abort", "am"),
        ("git bisect start", "git bisect reset", "bisect"),
    ];
    for (start, abort, name) in operations {
        let main = shop();
        shell(
            &main,
            "git switch -qc side; touch side.txt; git add --all; git commit -qm Clean
            echo left > src/db/pool.ts; git commit -qam Left
            git switch -q main; echo right > src/db/pool.ts; git commit -qam Right",
        );
        branch(&main, "one", &[("one.txt", "1")]);
        let before = tip(&main);
        shell(&main, &format!("{start} || true"));
        let during = [tip(&main), status(&main)];
        main.acc("integrate one").exits(1).says(name);
        assert_eq!([tip(&main), status(&main)], during, "{name}");
        shell(&main, abort);
        assert_eq!([tip(&main), status(&main)], [&before, ""], "{name}");
        main.acc("integrate one").ok();
    }
}

/// A command that hangs on the merged work, until `~/quick` exists.
const HANG: &str =
    "test ! -e src/db/new.txt || test -e ~/quick || (sleep 20; echo yes > ~/outlived)";
const WORKER: &str = "echo started >> ~/started; touch src/db/new.txt";

/// Calls `check` at once for each command, with a project and a task in which that one hangs.
fn with_each_command_hanging(settings: &str, check: impl Fn(Checkout, Json) + Sync) {
    std::thread::scope(|scope| {
        for command in ["prepare", "accept", "validate"] {
            let mut job = task("job", "src/db");
            let main = if command == "accept" {
                job[command] = json!(HANG);
                shop_with(settings)
            } else {
                // `prepare` runs only before another command.
                let other = if command == "prepare" { "validate" } else { "prepare" };
                shop_with(&format!("{settings}\n{command}: {HANG}\n{other}: 'true'"))
            };
            let thread = std::thread::Builder::new().name(command.to_owned());
            thread.spawn_scoped(scope, || check(main, job)).unwrap();
        }
    });
}

#[test]
fn a_command_that_outlasts_the_timeout_fails_its_task() {
    for (settings, timeout) in [("", Some("2s")), ("task_timeout: 2s", None)] {
        with_each_command_hanging(settings, |main, mut job| {
            if let Some(timeout) = timeout {
                job["timeout"] = json!(timeout);
            }
            let before = tip(&main);
            let reply = run(&main, &[job], WORKER).exits(1);
            assert_eq!(each(&reply["tasks"], "status"), ["failed"]);
            assert_eq!([tip(&main), noted(&main, "outlived")], [&before, ""]);
        });
    }
}

#[test]
fn work_whose_command_meets_the_deadline_waits_unblamed() {
    with_each_command_hanging("", |main, job| {
        let (before, tasks) = (tip(&main), [job]);
        let plan = plan(&main, &tasks);
        let reply =
            main.acc_args(&["run", &plan, "--deadline", "4s", "--", "sh", "-ec", WORKER]).exits(1);
        assert_ne!(each(&reply["tasks"], "status"), ["failed"]);
        assert_eq!([tip(&main), noted(&main, "outlived")], [&before, ""]);
        main.sandbox.folder("home").write("quick", "");
        run(&main, &tasks, WORKER).ok();
        assert_eq!(landed(&main, &before), ["src/db/new.txt"]);
        assert_eq!(noted(&main, "started"), "started\n");
    });
}
