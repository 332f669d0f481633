//! Which of the files in a worker's checkout are its work.

use super::*;
use crate::fixture::*;

const EDIT: &str = "echo '// work' >> src/db/pool.ts";
const COMMIT_ALL: &str = "git add --all; git commit -qm 'By the worker'";

#[test]
fn a_new_file_outside_the_task_is_left_out_and_kept() {
    let cases = [
        ("git_worktree", "true"),
        ("git_worktree", "git commit -qam Work"),
        ("directory", "true"),
        ("snapshot", "true"),
        ("branch", "true"),
        ("process", "true"),
    ];
    for (mode, ending) in cases {
        let main = shop_with(&format!("isolation_mode: {mode}"));
        let before = tip(&main);
        let reply = run_job(&main, &format!("echo private > .env; {EDIT}; {ending}")).ok();
        assert_eq!(landed(&main, &before), [POOL], "{mode}");
        assert!(!history(&main, "main").contains("private"), "{mode}");
        assert_eq!(json!(kept_files(&reply)), json!({ ".env": "private\n" }), "{mode}");
        assert_eq!(each(&reply["kept"], "task"), ["job"]);
    }
}

#[test]
fn a_workers_own_commits_land_as_they_are() {
    let main = shop();
    main.write(".gitignore", "*.lock\n");
    main.commit("Ignore");
    let before = tip(&main);
    let script = format!(
        "touch outside.txt src/db/deps.lock; git add --force src/db/deps.lock; {COMMIT_ALL}
        git rev-parse HEAD > ~/commit"
    );
    let reply = run_job(&main, &script).ok();
    assert_eq!(landed(&main, &before), ["outside.txt", "src/db/deps.lock"]);
    main.git(&["merge-base", "--is-ancestor", noted(&main, "commit").trim(), "main"]);
    assert_eq!(json!(kept_files(&reply)), json!({}));
}

#[test]
fn what_prepare_made_is_not_the_workers() {
    let prepare = "prepare: ln -s ~ node_modules; echo made > src/db/client.txt; \
        echo // made >> src/auth/session.ts";
    let cases = [
        ("git_worktree", "true"),
        ("git_worktree", COMMIT_ALL),
        ("directory", "true"),
        ("snapshot", "true"),
    ];
    for (mode, ending) in cases {
        let main = shop_with(&format!("isolation_mode: {mode}\n{prepare}"));
        main.write(".gitignore", "node_modules/\n");
        main.commit("Ignore");
        let before = tip(&main);
        run_job(&main, &format!("{EDIT}; {ending}")).ok();
        assert_eq!(landed(&main, &before), [POOL], "{mode}");
        let commits = history(&main, &format!("{before}..main"));
        assert!(!commits.contains("node_modules") && !commits.contains("made"), "{commits}");
    }
}

#[test]
fn the_users_ignore_rules_hold_when_a_worker_replaces_them() {
    let rules = ["git add .gitignore; git commit -qm Ignore", "true"];
    for (share_rules, ending) in
        rules.into_iter().flat_map(|how| [(how, "true"), (how, COMMIT_ALL)])
    {
        let main = shop();
        shell(&main, &format!("echo '*.key' > src/db/.gitignore; cd src/db; {share_rules}"));
        // Uncommitted rules would be in the way of the worker's own.
        let replace = if share_rules == "true" { "" } else { "echo '*.tmp' > src/db/.gitignore;" };
        let script = format!("{replace} echo private > src/db/dev.key; {EDIT}; {ending}");
        let reply = run_job(&main, &script).ok();
        assert!(main.read(POOL).contains("// work"));
        assert!(!history(&main, "main").contains("private"), "{share_rules}");
        assert_eq!(json!(kept_files(&reply)), json!({ "src/db/dev.key": "private\n" }));
    }
}

#[test]
fn a_refused_file_that_was_then_removed_stays_out_of_the_history() {
    let main = shop();
    main.write(".git/hooks/pre-commit", "#!/bin/sh\ntest ! -e src/db/token\n");
    shell(&main, "chmod +x .git/hooks/pre-commit");
    let reply = run_job(&main, &format!("echo private > src/db/token; {EDIT}"));
    assert!(failure(&reply).contains("pre-commit"));
    let workspace = each(&reply["missing"], "job/checkout").remove(0);
    std::fs::remove_file(Path::new(&workspace).join("src/db/token")).unwrap();
    main.acc("integrate job").ok();
    assert!(main.read(POOL).contains("// work"));
    assert!(!history(&main, "main").contains("private"));
}

#[test]
fn a_file_moved_out_of_the_scopes_lands_under_its_new_name() {
    for mover in ["mv", "git mv"] {
        let main = shop();
        let before = tip(&main);
        run_job(&main, &format!("{mover} {POOL} pool.ts; echo private > .env")).ok();
        assert_eq!(landed(&main, &before), ["pool.ts", POOL]);
    }
}

#[test]
fn a_file_of_prepare_that_the_worker_rewrites_is_work_only_in_its_scopes() {
    for mode in ["git_worktree", "directory"] {
        let prepare = "echo made | tee .env > src/db/lock";
        let main = shop_with(&format!("isolation_mode: {mode}\nprepare: {prepare}"));
        let before = tip(&main);
        let reply = run_job(&main, "echo mine | tee .env > src/db/lock").ok();
        assert_eq!(landed(&main, &before), ["src/db/lock"], "{mode}");
        assert_eq!(json!(kept_files(&reply)), json!({ ".env": "mine\n" }), "{mode}");
    }
}

#[test]
fn a_task_with_no_scopes_whose_files_are_all_left_out_fails() {
    let main = shop();
    let reply = run(&main, &[json!({ "id": "job", "outcome": "Do it" })], "echo new > new.txt");
    assert!(failure(&reply).contains("nothing that can land"));
    assert_eq!(json!(kept_files(&reply)), json!({ "new.txt": "new\n" }));
}
