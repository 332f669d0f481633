//! What a worker wrote and did not land is in a place that the answer names.

use super::*;
use crate::fixture::*;

const SEPARATE_MODES: [&str; 3] = ["git_worktree", "directory", "snapshot"];

fn shop_ignoring(mode: &str, rules: &str) -> Checkout {
    let main = shop_with(&format!("isolation_mode: {mode}"));
    main.write(".gitignore", rules);
    main.commit("Ignore");
    main
}

#[test]
fn ignored_files_are_kept_unless_they_are_dependencies_or_caches() {
    let script = "mkdir -p src/db/gen src/db/__pycache__ node_modules/dep; touch src/db/new.txt
        echo schema > src/db/gen/schema.txt; echo trace > run.log
        touch src/db/__pycache__/a.pyc node_modules/dep/index.js";
    for mode in SEPARATE_MODES {
        let main = shop_ignoring(mode, "gen/\n*.log\nnode_modules/\n__pycache__/\n");
        let before = tip(&main);
        let reply = run_job(&main, script).ok();
        assert_eq!(landed(&main, &before), ["src/db/new.txt"], "{mode}");
        let wanted = json!({ "run.log": "trace\n", "src/db/gen/schema.txt": "schema\n" });
        assert_eq!(json!(kept_files(&reply)), wanted, "{mode}");
    }
}

#[test]
fn ignored_artifacts_reach_the_main_checkout_and_overwrite_nothing() {
    for (mode, is_taken) in
        SEPARATE_MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)])
    {
        let main = shop_ignoring(mode, "out/\n");
        if is_taken {
            main.write("out/audit.md", "mine\n");
        }
        let mut job = task("job", "src/db");
        job["artifacts"] = json!("out");
        let reply = run(&main, &[job], "mkdir -p out; echo audit > out/audit.md").ok();
        assert_eq!(json!(kept_files(&reply)), json!({ "out/audit.md": "audit\n" }), "{mode}");
        assert_eq!(main.read("out/audit.md"), if is_taken { "mine\n" } else { "audit\n" });
        assert!(!history(&main, "main").contains("audit.md"), "{mode}");
    }
}

#[test]
fn an_edit_that_the_index_hides_is_kept() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let main = shop();
        let before = tip(&main);
        let script =
            format!("git update-index {flag} {POOL}; echo hidden > {POOL}; touch src/db/new.txt");
        let reply = run_job(&main, &script).ok();
        assert_eq!(landed(&main, &before), ["src/db/new.txt"]);
        assert_eq!(json!(kept_files(&reply)), json!({ POOL: "hidden\n" }));
    }
}

#[test]
fn work_that_is_not_at_head_fails_its_task_and_can_be_recovered() {
    let write = "echo elsewhere > src/db/far.txt";
    let commit = format!("{write}; git add --all; git commit -qm Far");
    let cases = [
        (format!("git switch -qc aside; {commit}; git switch -q -"), "aside"),
        (format!("git switch -q --detach; {commit}; git switch -q -"), "detached"),
        (format!("{write}; git stash -qu"), "stash"),
        (format!("echo elsewhere > {POOL}; git stash -q; touch src/db/x; git stash -qu"), "stash"),
        (
            format!("git commit -qm Near --allow-empty; {commit}; ! git rebase -x false @~2"),
            "rebase",
        ),
    ];
    for (script, place) in cases {
        let main = shop();
        let before = tip(&main);
        let reply = run_job(&main, &format!("{script}\ntouch src/db/near.txt"));
        assert!(failure(&reply).contains(place), "{:#}", reply.envelope);
        assert_eq!(tip(&main), before);
        assert!(recoverable(&main, &reply).contains("elsewhere"), "{:#}", reply.envelope);
    }
}

#[test]
fn a_detour_whose_work_is_in_the_files_is_no_failure() {
    let write = "echo work > src/db/pool.ts";
    let detours = [
        format!("git switch -qc aside; {write}; git commit -qam Work"),
        format!("git switch -q --detach; {write}; git commit -qam Work"),
        format!(
            "git switch -qc aside; {write}; git commit -qam Work; git switch -; git merge aside"
        ),
        format!("{write}; git stash; git stash apply"),
        format!("{write}; git commit -qam Work; git commit -q --amend -m Better"),
    ];
    for script in detours {
        let main = shop();
        shell(&main, "echo mine > notes.txt; git stash -qu");
        run_job(&main, &script).ok();
        assert_eq!(main.read(POOL), "work\n");
        assert!(main.git(&["log", "--walk-reflogs", "--format=%gs", "stash"]).contains("on main"));
    }
}

#[test]
fn a_repository_inside_the_scopes_fails_its_task_and_stays() {
    for ending in ["true", "git add --all; git commit -qm Inner"] {
        let main = shop();
        let before = tip(&main);
        let script = format!("git init -q src/db/tool; cd src/db/tool; touch code; {ending}");
        let reply = run_job(&main, &script);
        assert!(failure(&reply).contains("src/db/tool"), "{:#}", reply.envelope);
        assert_eq!(tip(&main), before);
        let workspace = each(&reply["missing"], "job/checkout").remove(0);
        assert!(Path::new(&workspace).join("src/db/tool/code").exists());
    }
}
