//! Each isolation mode, and what a worker is given.

use super::*;

const MODES: [&str; 5] = ["git_worktree", "branch", "directory", "snapshot", "process"];

fn in_mode(mode: &str, ids: &[&str]) -> Project {
    Project::new(json!({ "isolation_mode": mode }), ids)
}

fn two_waves(project: &Project) {
    let last = task("c", json!({ "depends_on": ["a"] }));
    project.plan(vec![task("a", json!({})), task("b", json!({})), last]);
    let ran = project.run(&[], &[r#"cp a/file "$ACC_TASK/seen""#, WORK]).ok();
    assert_eq!(ran["waves"], json!([["a", "b"], ["c"]]));
    assert_eq!(ran["integrated"], json!(["a", "b", "c"]));
    for path in ["a/file", "b/file", "c/file", "c/seen"] {
        assert_eq!(project.main.read(path), "done\n", "{path}");
    }
    assert!(!project.home().root.exists());
}

#[test]
fn each_mode_takes_a_plan_to_the_base_and_leaves_nothing_behind() {
    for mode in MODES {
        let project = in_mode(mode, &[]);
        two_waves(&project);
        assert_eq!(project.on_base("c/seen"), "done", "{mode}");
        assert_eq!(project.main.git(&["status", "--porcelain"]), "", "{mode}");
        let refs = project.main.git(&["for-each-ref", "--format=%(refname)"]);
        assert_eq!(refs, "refs/heads/main", "{mode}");
        assert_eq!(project.main.git(&["worktree", "list"]).lines().count(), 1, "{mode}");
        assert!(project.main.claims().is_empty(), "{mode}");
        project.run(&[], &["false"]).ok().says("3 of 3");
    }
}

#[test]
fn three_modes_need_no_repository() {
    for mode in ["directory", "snapshot", "process"] {
        let project = Project::without_git(json!({ "isolation_mode": mode }), &[]);
        two_waves(&project);
        assert!(!project.main.path(".git").exists());
    }
}

#[test]
fn a_mode_that_cannot_work_starts_nothing() {
    for (mode, why) in [("branch", "needs git"), ("container", "is unknown")] {
        let project = Project::without_git(json!({ "isolation_mode": mode }), &["a"]);
        assert_eq!(project.run(&[], &[SIGN_IN]).exits(1).says(why).codes(), ["ACC100"]);
        assert!(project.notes("a").is_empty());
    }
}

#[test]
fn a_failure_is_kept_and_the_rest_is_integrated() {
    for mode in MODES {
        let project = in_mode(mode, &[]);
        let last = task("c", json!({ "depends_on": ["a"] }));
        project.plan(vec![task("a", json!({})), task("b", json!({})), last]);
        let ran = project
            .run(&[], &[WORK, r#"[ "$ACC_TASK" != a ] || { echo no key; exit 7; }"#])
            .exits(1);
        assert_eq!(ran["missing"][0]["output"], json!(["no key"]), "{mode}");
        assert_eq!(ran["integrated"], json!(["b"]), "{mode}");
        assert_missing(&ran, "a", "exit status: 7");
        assert_missing(&ran, "c", "blocked");
        assert_eq!([project.on_base("a/file"), project.kept("a", "a/file")], ["old", "done"]);

        // In a shared checkout the file is as it should be already, and is still this task's work.
        project.run(&[], &[SIGN_IN, WORK]).ok();
        assert_eq!(project.on_base("a/file"), "done", "{mode}");
        assert_eq!(project.main.git(&["status", "--porcelain"]), "", "{mode}");
        assert!(project.notes("b").is_empty() && !project.home().root.exists(), "{mode}");
    }
}

#[test]
fn a_worktree_gives_its_commits_and_its_uncommitted_work() {
    let project = in_mode("git_worktree", &["a"]);
    project.run(&[], &[WORK, "git commit -qam 'My own words'", "echo new > a/new"]).ok();
    assert_eq!([project.on_base("a/file"), project.on_base("a/new")], ["done", "new"]);
    assert!(project.main.git(&["log", "--format=%s"]).contains("My own words"));
}

#[test]
fn branch_mode_moves_neither_head_nor_the_index() {
    let project = in_mode("branch", &["a"]);
    project.main.write("b/file", "staged\n");
    project.main.git(&["add", "b"]);
    let state = || [["rev-parse", "HEAD"], ["ls-files", "-s"]].map(|args| project.main.git(&args));
    let before = state();
    project.run(&[], &[WORK, "false"]).exits(1);
    assert_eq!(state(), before);
    assert_eq!(project.main.git(&["diff", "--name-only", "main", "acc/a"]), "a/file");
}

#[test]
fn only_a_snapshot_has_uncommitted_and_ignored_files_and_they_stay_the_users() {
    for (mode, seen) in [("snapshot", &["mine", "cache"][..]), ("directory", &["old"])] {
        let project = in_mode(mode, &["a"]);
        project.main.write("b/file", "mine\n");
        project.main.write("ignored", "cache\n");
        project.run(&[], &[r#"cat b/file ignored > "$OUT/seen" || test ! -e .git"#, WORK]).ok();
        assert_eq!(project.notes("seen"), seen);
        assert_eq!([project.on_base("a/file"), project.on_base("b/file")], ["done", "old"]);
        assert_eq!(project.main.git(&["status", "--porcelain"]), " M b/file");
    }
}

#[test]
fn prepare_runs_first_and_its_failure_starts_no_worker() {
    let prepare = r#"[ "$ACC_WORKER" != b ] && echo ready > ignored"#;
    let project = Project::new(json!({ "prepare": prepare }), &["a", "b"]);
    let ran = project.run(&[], &[SIGN_IN, "cp ignored a/file"]).exits(1);
    assert_missing(&ran, "b", "`prepare`");
    assert_eq!(project.on_base("a/file"), "ready");
    assert!(project.notes("b").is_empty());
}

#[test]
fn a_handoff_from_a_copy_is_compared_once_its_files_are_collected() {
    let project = in_mode("directory", &["a", "b"]);
    let hand_off =
        r#"echo '{status: done, changes: [a/file]}' | acc-lsp --json handoff - > "$OUT/said""#;
    project.run(&[], &[WORK, r#"[ "$ACC_TASK" = a ] || exit 0"#, "touch a/more", hand_off]).ok();
    let said: Json = serde_json::from_str(&project.out.read("said")).unwrap();
    assert_eq!(said["result"]["differences"], json!([]));
    let report = project.main.acc("tasks report").ok();
    let of = |worker: &str| {
        let mut all = report["handoffs"].as_array().unwrap().iter();
        all.find(|handoff| handoff["worker"] == worker).unwrap().clone()
    };
    assert_eq!([&of("a")["derived"], &of("a")["unreported"]], [&json!(false), &json!(["a/more"])]);
    assert_eq!([&of("b")["derived"], &of("b")["changed"]], [&json!(true), &json!(["b/file"])]);
}

#[test]
fn a_tasks_text_reaches_the_worker_as_text() {
    let project = in_mode("git_worktree", &[]);
    let outcome = r#"'; touch "$OUT/ran"; ' $(touch "$OUT/ran") `touch "$OUT/ran"` {task}"#;
    project.plan(vec![task("a", json!({ "outcome": outcome }))]);
    let steps = [
        r#"printf '%s\n' "$0" "$1" "$ACC_OUTCOME" '{outcome}' "$ACC_WORKER" > "$OUT/seen""#,
        r#"cmp - "$ACC_BRIEF""#,
        r#"grep -q 'touch' "$2""#,
        WORK,
    ];
    let mut run = project.run_command(&[], &steps);
    Reply::from(run.args(["{outcome}", "--id={task}", "{brief}"]).output().unwrap()).ok();
    assert_eq!(project.notes("seen"), [outcome, "--id=a", outcome, "{outcome}", "a"]);
    assert!(!project.out.path("ran").exists());
}

#[test]
fn each_phase_goes_on_from_the_last_under_its_own_role() {
    for mode in ["git_worktree", "snapshot", "process"] {
        let roles = json!({
            "author": { "phases": ["implement"] },
            "reviewer": { "phases": ["review"], "read_only": true },
        });
        let phases = ["implement", "review"];
        let policy = json!({ "isolation_mode": mode, "phases": phases, "roles": roles });
        let project = Project::new(policy, &["a"]);
        let review = r#"if grep -q 'role: reviewer'; then cp a/file "$OUT/seen"; exit; fi"#;
        project.run(&[], &[review, WORK]).ok();
        assert_eq!(project.notes("seen"), ["done"], "{mode}");
        assert_eq!(project.on_base("a/file"), "done", "{mode}");
    }
}

#[test]
fn with_multi_agent_off_tasks_run_one_at_a_time() {
    let project = Project::new(json!({ "enabled": false }), &["a", "b"]);
    let ran = project.run(&[], &[r#"cp a/file "$ACC_TASK/seen""#, WORK]).ok();
    assert_eq!(ran.codes(), ["ACC105"]);
    assert_eq!(ran["waves"], json!([["a"], ["b"]]));
    assert_eq!(project.on_base("b/seen"), "done");
    assert_eq!(project.main.acc("claim a --worker auth-agent")["status"], "disabled");
}
