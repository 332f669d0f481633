//! Runs that are interrupted or killed, and what clean-up may remove.

use super::*;
use crate::liveness::{self, HIDING, OTHER_BOOT_TIME, OTHER_HOST_NAME, OTHER_PIDS};

#[test]
fn ctrl_c_stops_the_workers_and_the_next_run_redoes_only_theirs() {
    let project = Project::new(json!({}), &["a", "b"]);
    let steps = [WORK, SIGN_IN, r#"[ "$ACC_TASK" = a ] || exit 0"#, HOLD];
    let run = project.start(&steps);
    let (worker, _) = project.running("a");
    wait_until_eq(|| project.job("b")["stage"].clone(), "finished");
    project.signal("INT", &run.id().to_string());
    assert_eq!(finish(run).exits(1)["status"], "interrupted");
    assert!(!is_running(&worker));
    assert_eq!(project.kept("a", "a/file"), "done");

    project.out.write("go", "");
    project.run(&[], &steps).ok().says("2 of 2");
    assert_eq!([project.notes("a").len(), project.notes("b").len()], [2, 1]);
}

#[test]
fn a_killed_run_is_resumed_without_starting_its_worker_again() {
    let project = Project::new(json!({}), &["a"]);
    let steps = [SIGN_IN, HOLD, WORK];
    let mut first = project.start(&steps);
    let (worker, _) = project.running("a");
    project.run(&[], &steps).exits(1).says("Another run");
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(is_running(&worker));

    let second = project.start(&steps);
    project.out.write("go", "");
    finish(second).ok();
    assert_eq!((project.notes("a").len(), &*project.on_base("a/file")), (1, "done"));
}

#[test]
fn a_worker_whose_supervisor_is_killed_gets_another() {
    let project = Project::new(json!({}), &["a"]);
    let steps = [SIGN_IN, HOLD, WORK, "echo 'status: done' | acc-lsp handoff -"];
    let mut first = project.start(&steps);
    let (worker, supervisor) = project.running("a");
    first.kill().unwrap();
    first.wait().unwrap();
    project.signal("KILL", &supervisor);
    wait_until_eq(|| is_running(&supervisor), false);
    assert!(is_running(&worker));

    project.plan(vec![task("a", json!({})), task("b", json!({}))]);
    let second = project.start(&steps);
    // A run adds its tasks once it has seen to the workers that it finds.
    wait_until_eq(|| each(&project.main.acc("tasks list")["tasks"], "id").len(), 2);
    project.out.write("go", "");
    finish(second).ok();
    assert_eq!((project.notes("a").len(), &*project.on_base("a/file")), (1, "done"));
}

#[test]
fn a_worker_that_died_with_its_supervisor_is_saved_and_done_again() {
    let project = Project::new(json!({}), &["a"]);
    let mut first = project.start(&["echo half > a/file", SIGN_IN, HOLD]);
    let (worker, supervisor) = project.running("a");
    first.kill().unwrap();
    first.wait().unwrap();
    for pid in [supervisor, worker] {
        project.signal("KILL", &pid);
        wait_until_eq(|| is_running(&pid), false);
    }
    project.run(&[], &["grep -q '^+half'", WORK]).ok();
    let kept = project.main.git(&["for-each-ref", "--format=%(refname)", "refs/acc/recovery"]);
    assert_eq!(project.main.git(&["show", &format!("{kept}:a/file")]), "half");
}

#[test]
fn a_worker_that_is_killed_each_time_is_not_started_for_ever() {
    let project = Project::new(json!({}), &["a"]);
    let ran = project.run(&[], &[SIGN_IN, "kill $PPID", HOLD]).exits(1);
    assert_missing(&ran, "a", "killed each time");
    assert_eq!(project.notes("a").len(), 4);
}

#[test]
fn clean_up_follows_no_link() {
    for mode in ["git_worktree", "snapshot"] {
        let project = Project::new(json!({ "isolation_mode": mode }), &["a", "b"]);
        project.out.write("precious/file", "mine");
        let swap = r#"[ "$ACC_TASK" = a ] || { mv "$PWD" "$OUT/b"; ln -s "$OUT/b" "$PWD"; }"#;
        let ran = project.run(&[], &[r#"ln -s "$OUT/precious" ignored"#, WORK, swap]).exits(1);
        assert_missing(&ran, "b", "has become a link");
        assert!(!project.home().path("a").exists());
        project.run(&[], &[WORK]).ok();
        assert_eq!(project.out.read("precious/file"), "mine");
        assert_eq!(project.out.read("b/b/file"), "done\n");
    }
}

#[test]
fn clean_up_leaves_a_checkout_that_holds_more_than_is_saved() {
    for mode in ["git_worktree", "directory"] {
        let project = Project::new(json!({ "isolation_mode": mode }), &["a", "b"]);
        project.run(&[], &[WORK, "false"]).exits(1);
        project.home().write("a/a/later", "by hand");
        project.run(&[], &[WORK]).ok();
        assert_eq!(project.home().read("a/a/later"), "by hand");
        assert!(!project.home().path("b").exists());
    }
}

#[test]
fn without_git_a_failed_workers_directory_stays() {
    let project = Project::without_git(json!({ "isolation_mode": "directory" }), &["a"]);
    project.run(&[], &["echo half > a/file", "false"]).exits(1);
    project.run(&[], &[WORK]).ok();
    assert_eq!(
        [project.main.read("a/file"), project.home().read("a/a/file")],
        ["done\n", "half\n"]
    );
}

#[test]
fn a_worker_that_changed_nothing_leaves_only_its_log() {
    let project = Project::new(json!({}), &["a"]);
    let ran = project.main.acc("run ../out/plan.json -- ./no-such-program").exits(1);
    assert_missing(&ran, "a", "Cannot start");
    let job = &ran["missing"][0]["job"];
    assert!(job["checkout"].is_null() && job["recovery_ref"].is_null(), "{job}");
    assert_eq!(project.main.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
}

#[test]
fn a_worker_may_leave_its_branch() {
    let project = Project::new(json!({}), &["a"]);
    project.run(&[], &["git switch -qc elsewhere", WORK]).ok();
    assert_eq!(project.on_base("a/file"), "done");
    assert!(!project.home().root.exists());
    assert_eq!(project.main.git(&["branch", "--format=%(refname:short)"]), "elsewhere\nmain");
}

#[test]
fn a_worker_that_cannot_be_seen_is_not_taken_for_dead() {
    for outlook in [OTHER_BOOT_TIME, OTHER_HOST_NAME, OTHER_PIDS, HIDING] {
        let project = Project::new(json!({}), &["a"]);
        let run = project.start(&[WORK, SIGN_IN, HOLD]);
        let (worker, supervisor) = project.running("a");
        // Stopping another worker also deals with the jobs that have died.
        let script =
            "acc-lsp agents spawn other >&2 && acc-lsp --json agents stop other --as-coordinator";
        let mut spawn = project.main.command("sh");
        spawn.args(["-c", script]).env("PATH", path_with_binary());
        if let Some(mut spawn) = liveness::with(&project.main, outlook, &spawn) {
            let hidden = format!("{worker} {supervisor}");
            Reply::from(spawn.env("HIDDEN", hidden).output().unwrap()).ok();
        }
        assert_eq!(project.job("a")["stage"], "running", "{outlook:?}");
        project.out.write("go", "");
        finish(run).ok();
        assert_eq!((project.notes("a").len(), &*project.on_base("a/file")), (1, "done"));
    }
}

#[test]
fn a_job_that_was_recorded_by_host_name_is_seen_to_run_and_to_die() {
    let project = Project::new(json!({}), &["a"]);
    let mut first = project.start(&["echo half > a/file", SIGN_IN, HOLD]);
    let (worker, supervisor) = project.running("a");
    first.kill().unwrap();
    first.wait().unwrap();
    liveness::record_hosts_by_name(&project.main);
    project.main.acc("agents spawn other").ok();
    project.main.acc("agents stop other --as-coordinator").ok();
    assert_eq!(project.job("a")["stage"], "running");
    assert!(each(&project.main.acc("agents")["workers"], "running").contains(&"true".into()));
    for pid in [supervisor, worker] {
        project.signal("KILL", &pid);
        wait_until_eq(|| is_running(&pid), false);
    }
    project.run(&[], &["grep -q '^+half'", WORK]).ok();
}
