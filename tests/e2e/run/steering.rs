//! The steps of a run, taken singly: `agents spawn`, `stop` and `logs`.

use super::*;

fn with_tasks(policy: Json) -> Project {
    let project = Project::new(policy, &["a", "b"]);
    project.main.acc("tasks add ../out/plan.json --worker planner").ok();
    project
}

#[track_caller]
fn spawn(project: &Project, name: &str, steps: &[&str]) -> Reply {
    let args = ["agents", "spawn", name, "--", "sh", "-ec", &steps.join("\n")];
    project.command(&args).output().unwrap().into()
}

#[test]
fn a_spawned_worker_is_logged_and_stopped_with_its_work_kept() {
    let project = with_tasks(json!({}));
    let print = r"printf 'one\n\033[31mtwo\033[0m\n'; echo three >&2";
    spawn(&project, "a", &[print, WORK, SIGN_IN, HOLD]).ok();
    let (worker, _) = project.running("a");
    assert_eq!(project.main.claims(), ["a a"]);
    assert_eq!(project.job("a")["text"], "one\ntwo\nthree\n");
    assert_eq!(project.main.acc_text(&["agents", "logs", "a", "-n", "1"]), "three\n");
    spawn(&project, "a", &[SIGN_IN]).exits(1);
    project.main.acc("agents stop a --worker stranger").exits(1).says("Only a coordinator");

    assert_eq!(project.main.acc("agents stop a").ok()["stage"], "failed");
    assert!(!is_running(&worker) && project.main.claims().is_empty());
    assert_eq!(project.kept("a", "a/file"), "done");
    project.main.acc("agents stop a").exits(1).says("not running");
    project.job("nobody").exits(1).says("no worker");
}

#[test]
fn a_spawned_worker_keeps_its_lease_and_waits_to_be_integrated() {
    let project = with_tasks(json!({ "lease": 1 }));
    spawn(&project, "a", &["sleep 1.2", SIGN_IN, HOLD, WORK]).ok();
    project.running("a");
    project.main.acc("claim a --worker rival").exits(1);
    project.out.write("go", "");
    wait_until_eq(|| project.job("a")["stage"].clone(), "finished");
    assert_eq!(project.on_base("a/file"), "old");
    project.main.acc("integrate").ok();
    assert_eq!(project.on_base("a/file"), "done");
}

#[test]
fn with_no_command_a_worker_gets_a_prepared_checkout() {
    for mode in ["git_worktree", "directory"] {
        let project = with_tasks(json!({ "isolation_mode": mode, "prepare": "touch ignored" }));
        let lent = project.main.acc("agents spawn auth-agent --task a").ok();
        assert_eq!(lent["stage"], "lent");
        let checkout = project.main.below(lent["checkout"].as_str().unwrap());
        assert!(checkout.path("ignored").exists());
        checkout.write("a/file", "done\n");
        checkout.acc("claim c --read").ok();
        assert_eq!(project.main.claims(), ["auth-agent a", "auth-agent c"]);
        project.main.acc("integrate auth-agent").ok();
        assert_eq!(project.on_base("a/file"), "done");
        assert!(!checkout.root.exists());
    }
}

#[test]
fn a_worker_is_stopped_in_prepare_even_after_its_supervisor_is_killed() {
    let project = with_tasks(json!({ "prepare": format!("{SIGN_IN}; {HOLD}") }));
    spawn(&project, "a", &[WORK]).ok();
    let pid = wait_for(|| project.job("a")["pid"].clone(), Json::is_number).to_string();
    let notes = wait_for(|| project.notes("a"), |notes| !notes.is_empty());
    project.signal("KILL", notes[0].split_once(' ').unwrap().1);
    project.main.acc("agents stop a").ok();
    assert!(!is_running(&pid));
}

#[test]
fn a_worker_does_not_integrate_itself() {
    let project = Project::new(json!({}), &["a"]);
    project.run(&[], &[r#"! acc-lsp integrate 2> "$OUT/said""#, WORK]).ok();
    assert!(project.out.read("said").contains("Only a coordinator"));
}

#[test]
fn with_roles_only_a_coordinator_runs_a_plan() {
    let roles = json!({ "lead": { "coordinator": true }, "author": {} });
    let project = Project::new(json!({ "roles": roles, "max_depth": 0 }), &["a"]);
    project.main.acc("agents join auth-agent --role author").ok();
    project.run(&["--worker", "auth-agent"], &[WORK]).exits(1).says("Only a coordinator");
    project.main.acc("agents spawn other --role nobody").exits(2).says("no role");
    project.run(&[], &[WORK]).ok();
}

#[test]
fn old_logs_go_unless_their_workers_are_still_there() {
    let project = Project::new(json!({}), &["a"]);
    project.run(&[], &[WORK]).ok();
    project.main.acc("agents spawn lent").ok();
    let files =
        |name| ["log", "brief"].map(|it| project.job(name).ok()[it].as_str().unwrap().to_owned());
    let (over, kept) = (files("a"), files("lent"));
    project.main.acc("agents spawn second").ok();
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_hours(31 * 24);
    for file in over.iter().chain(&kept) {
        std::fs::File::options().append(true).open(file).unwrap().set_modified(long_ago).unwrap();
    }
    project.main.acc("agents spawn third").ok();
    let exist = |files: [String; 2]| files.map(|file| project.main.path(&file).exists());
    assert_eq!((exist(over), exist(kept)), ([false; 2], [true; 2]));
    project.job("a").exits(1).says("is gone");
}
