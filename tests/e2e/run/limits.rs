//! Workers that hang, fork or use too much, and the limits of a whole run.

use super::*;

/// Leaves a child, an orphan, and an orphan in a session of its own.
const FORK: &str = r#"sleep 60 & echo $! >> "$OUT/forked"
(sleep 60 & echo $! >> "$OUT/forked")
(setsid sleep 60 > /dev/null 2>&1 & echo $! >> "$OUT/forked")"#;

#[track_caller]
fn assert_forks_ended(project: &Project) {
    let forked = project.notes("forked");
    assert_eq!(forked.iter().map(|pid| is_running(pid)).collect::<Vec<_>>(), [false; 3]);
}

#[test]
fn nothing_outlives_a_worker_that_succeeds() {
    let project = Project::new(json!({}), &["a"]);
    project.run(&[], &[FORK, WORK]).ok();
    assert_forks_ended(&project);
}

#[test]
fn an_orphan_that_ends_leaves_no_zombie() {
    let project = Project::new(json!({ "task_timeout": 30 }), &["a"]);
    let wait = r#"while kill -0 "$(cat "$OUT/pid")"; do sleep 0.02; done"#;
    project.run(&[], &[r#"(sleep 0.1 & echo $! > "$OUT/pid")"#, wait, WORK]).ok();
}

#[test]
fn a_timeout_kills_a_tree_that_will_not_end_and_keeps_its_work() {
    let project = Project::new(json!({ "task_timeout": 2 }), &["a"]);
    let ran = project.run(&[], &["trap '' TERM", WORK, FORK, HOLD]).exits(1);
    assert_missing(&ran, "a", "ACC104");
    assert_forks_ended(&project);
    assert_eq!([project.on_base("a/file"), project.kept("a", "a/file")], ["old", "done"]);
}

#[test]
fn a_timeout_also_ends_prepare() {
    let project = Project::new(json!({ "task_timeout": 1, "prepare": HOLD }), &["a"]);
    assert_missing(&project.run(&[], &[WORK]).exits(1), "a", "in `prepare`, it ran longer");
}

#[test]
fn the_largest_worker_is_stopped_when_memory_runs_out() {
    let limits = json!({ "memory_mb": 60, "per_worker": { "memory_mb": 10 } });
    let project = Project::new(json!({ "resource_limits": limits }), &["a", "b"]);
    // With no line break in its input, `tail` keeps it all.
    let eat =
        format!(r#"[ "$ACC_TASK" = b ] || {{ head -c 120000000 /dev/zero; {HOLD}; }} | tail"#);
    let ran = project.run(&["--deadline", "60s"], &[WORK, &eat]).exits(1);
    assert_missing(&ran, "a", "memory_mb is 60");
    assert_eq!(ran["integrated"], json!(["b"]));
    assert_eq!(project.kept("a", "a/file"), "done");
}

#[test]
fn a_busy_worker_is_paused_and_goes_on() {
    let limits = json!({ "cpu_percent": 1, "per_worker": { "cpu_percent": 1 } });
    let project = Project::new(json!({ "max_concurrency": 1, "resource_limits": limits }), &["a"]);
    let run = project.start(&[SIGN_IN, r#"while [ -d "$OUT" ]; do :; done"#]);
    let (worker, _) = project.running("a");
    let stat = || std::fs::read_to_string(format!("/proc/{worker}/stat")).unwrap();
    wait_for(stat, |stat| stat.contains(") T "));
    let paused = stat();
    let time = |stat: &str| stat.split(' ').skip(13).take(2).collect::<Vec<_>>().join(" ");
    wait_for(stat, |stat| time(stat) != time(&paused));
    project.main.acc("agents stop a").ok();
    assert!(!is_running(&worker));
    finish(run).exits(1);
}

#[test]
fn no_more_than_max_concurrency_work_at_once() {
    let project = Project::new(json!({ "max_concurrency": 2 }), &["a", "b", "c"]);
    let run = project.start(&[SIGN_IN, HOLD, WORK]);
    project.running("a");
    project.running("b");
    let extra = project.main.acc("agents spawn extra -- true").exits(1);
    assert_eq!(extra.codes(), ["ACC101"]);
    assert!(project.notes("c").is_empty());
    project.out.write("go", "");
    finish(run).ok().says("3 of 3");
}

#[test]
fn a_worker_starts_none_beyond_max_depth() {
    let project = Project::new(json!({ "max_depth": 0 }), &["a"]);
    project.run(&[], &[r#"! acc-lsp --json agents spawn deep -- true > "$OUT/said""#, WORK]).ok();
    assert!(project.out.read("said").contains("ACC103"));
}

#[test]
fn a_run_starts_no_more_than_max_agents() {
    let project = Project::new(json!({ "max_agents": 1 }), &["a", "b", "c"]);
    assert_missing(&project.run(&[], &[WORK]).exits(1).says("1 of 3"), "b", "only 1 worker");
    project.run(&["--max-agents", "2"], &[WORK]).ok();
}

#[test]
fn reported_tokens_count_against_the_budget() {
    let policy = json!({ "max_concurrency": 1, "resource_limits": { "token_budget": 30_000 } });
    let project = Project::new(policy, &["a", "b", "c"]);
    let ran = project.run(&[], &[WORK, "echo '{status: done, tokens: 8000}' | acc-lsp handoff -"]);
    assert_missing(&ran.exits(1).says("2 of 3"), "c", "16000 of the token_budget of 30000");
}

#[test]
fn a_deadline_stops_workers_without_failing_their_tasks() {
    let project = Project::new(json!({}), &["a"]);
    let ran = project.run(&["--deadline", "1s"], &[HOLD]).exits(1);
    assert_missing(&ran, "a", "deadline");
    assert_eq!(each(&ran["tasks"], "status"), ["ready"]);
}

fn with_models(strict_cost: bool) -> Project {
    let models = json!({ "economy": "small", "balanced": "medium", "expert": "large" });
    let project = Project::new(json!({ "models": models, "strict_cost": strict_cost }), &[]);
    project.plan(vec![task("a", json!({ "model": "economy" }))]);
    project
}

#[test]
fn retries_step_up_the_model_and_see_the_last_attempt() {
    let project = with_models(false);
    let steps = [
        r#"echo "$ACC_MODEL $(grep -c '^+done' || true)" >> "$OUT/seen""#,
        WORK,
        r#"[ "$ACC_MODEL" = large ]"#,
    ];
    project.run(&["--retries", "1"], &steps).exits(1);
    project.run(&["--retries", "5", "--escalate"], &steps).ok();
    assert_eq!(project.notes("seen"), ["small 0", "small 1", "medium 1", "large 1"]);
}

#[test]
fn backticks_in_the_last_attempt_do_not_end_its_diff() {
    let project = Project::new(json!({}), &["a"]);
    project.main.write("a/file", "old\n`````\n");
    project.main.commit("Add a fence");
    let steps = [r#"cat > "$OUT/brief""#, "echo done >> a/file", "false"];
    project.run(&["--retries", "1"], &steps).exits(1);
    let brief = project.notes("brief");
    let fences = Vec::from_iter(brief.iter().filter(|line| line.contains("````")));
    assert_eq!(fences, ["``````diff", " `````", "``````"]);
}

#[test]
fn an_effort_counts_as_effective_only_if_it_is_filled_in() {
    let cases = [("--effort={effort}", json!("low")), ("effort={effort}", Json::Null)];
    for (argument, effective) in cases {
        let project = Project::new(json!({}), &[]);
        project.plan(vec![task("a", json!({ "effort": "low" }))]);
        let ran = Reply::from(project.run_command(&[], &[WORK]).arg(argument).output().unwrap());
        assert_eq!(ran.ok()["tasks"][0]["effective"]["effort"], effective);
    }
}

#[test]
fn strict_cost_starts_no_command_that_does_not_name_the_model() {
    let project = with_models(true);
    let steps = [r#"echo "$0" >> "$OUT/seen""#, WORK];
    assert_missing(&project.run(&[], &steps).exits(1), "a", "needs model `small`");
    Reply::from(project.run_command(&[], &steps).arg("{model}").output().unwrap()).ok();
    assert_eq!(project.notes("seen"), ["small"]);
}
