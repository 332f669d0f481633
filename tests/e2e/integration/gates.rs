//! What work has to pass, and who is blamed when it does not.

use acc_tests::{CONFIG, json};

use super::*;
use crate::fixture::*;

#[test]
fn validate_gets_the_affected_tests_in_a_prepared_checkout() {
    let main = shop_with(
        "prepare: touch ready\nvalidate: test -e ready && echo $ACC_TESTS | cat - $ACC_TESTS_FILE > ~/tests",
    );
    main.write("src/db/pool.test.ts", "import { size } from \"./pool\";\n");
    main.write("src/auth/login.test.ts", "import { one } from \"./login\";\n");
    main.write("src/db/AGENTS.md", "# db\n\n## Purpose\n\nStorage.\n");
    main.commit("Tests");
    branch(&main, "one", &[(POOL, "export const size = 8;\n")]);
    let reply = main.acc("integrate one").ok();
    assert_eq!(noted(&main, "tests"), "src/db/pool.test.ts\n".repeat(2));
    assert_eq!(reply["review"], json!(["src/db/AGENTS.md"]));
    assert_eq!(status(&main), "");
    assert_eq!(main.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn work_cannot_loosen_the_validation_that_it_is_judged_by() {
    let main = shop_with("validate: echo too big; test ! -e big");
    branch(&main, "one", &[("big", ""), (CONFIG, "multi_agent:\n  enabled: true\n")]);
    let before = tip(&main);
    assert_held(&main.acc("integrate one").exits(1), &["one"], "too big");
    assert_eq!(tip(&main), before);
}

#[test]
fn only_new_errors_of_check_block() {
    let main = shop();
    let broken = "# Part\n\n## Dependencies\n\n- src/nowhere\n";
    main.write("src/db/AGENTS.md", broken);
    main.commit("An old error");
    main.acc("check").exits(1);
    branch(&main, "bad", &[("src/api/AGENTS.md", broken)]);
    branch(&main, "good", &[("src/db/AGENTS.md", &format!("\n\n{broken}"))]);
    let reply = main.acc("integrate bad good").exits(1);
    assert_held(&reply, &["bad"], "new errors");
    assert_eq!(reply["merged"], json!(["good"]));
}

#[test]
fn tasks_that_pass_alone_and_break_together_are_named_and_the_rest_goes_in() {
    let main = shop_with("validate: test ! -e a/file || test ! -e c/file");
    let tasks = ["a", "b", "c"].map(|id| task(id, id));
    let reply = run(&main, &tasks, "mkdir $ACC_TASK; echo $ACC_TASK > $ACC_TASK/file").exits(1);
    assert_eq!(reply["integrated"], json!(["b"]));
    assert_eq!(each(&reply["missing"], "task"), ["a", "c"]);
    assert!(each(&reply["missing"], "reason")[0].contains("pass alone and fail together"));
    assert_eq!(show(&main, &each(&reply["missing"], "job/recovery_ref")[1], "c/file"), "c");
    assert!(main.path("b/file").exists() && !main.path("a").exists());
}

#[test]
fn accept_runs_on_the_merged_work_and_each_wave_starts_from_the_last() {
    let main = shop();
    let mut tasks = ["a", "b", "c"].map(|id| task(id, id));
    tasks[0]["accept"] = json!("test -e a/file");
    tasks[1]["accept"] = json!("echo not good; false");
    tasks[2]["depends_on"] = json!(["a"]);
    let script = "mkdir $ACC_TASK; ls -d ? > $ACC_TASK/file";
    let reply = run(&main, &tasks, script).exits(1);
    assert_eq!(reply["integrated"], json!(["a", "c"]));
    assert!(each(&reply["missing"], "reason")[0].contains("not good"));
    assert_eq!([main.read("a/file"), main.read("c/file")], ["a\n", "a\nc\n"]);
}

#[test]
fn a_task_does_not_start_on_a_base_that_lacks_what_it_depends_on() {
    let main = shop();
    let mut tasks = ["a", "b"].map(|id| task(id, id));
    tasks[1]["depends_on"] = json!(["a"]);
    main.write("a/file", "mine");
    let script = "echo $ACC_TASK >> ~/started; mkdir $ACC_TASK; ls -d ? > $ACC_TASK/file";
    assert_eq!(run(&main, &tasks, script).exits(1)["integrated"], json!([]));
    std::fs::remove_file(main.path("a/file")).unwrap();
    run(&main, &tasks, script).ok();
    assert_eq!([noted(&main, "started"), main.read("b/file")], ["a\nb\n"; 2]);
}

#[test]
fn a_change_outside_its_task_is_reported() {
    let main = shop();
    let reply = run(
        &main,
        &[task("a", "a")],
        "mkdir a; touch a/file stray.txt; git add .; git commit -qm Stray",
    )
    .ok();
    let warning = reply["integrations"][0]["warnings"].to_string();
    assert!(warning.contains("ACC109") && warning.contains("stray.txt"), "{warning}");
    assert!(!warning.contains("a/file"), "{warning}");
}

#[test]
fn a_started_worker_may_not_integrate() {
    let main = shop();
    branch(&main, "one", &[("one.txt", "1")]);
    main.acc("agents join boss").ok();
    main.acc("agents join hand --parent boss").ok();
    main.acc("integrate one --worker hand").exits(1).says("coordinator");
    main.acc("integrate one --worker boss").ok();
}

#[cfg(unix)]
fn with_hook(script: &str) -> Checkout {
    use std::os::unix::fs::PermissionsExt;

    let main = shop();
    branch(&main, "good", &[("good.txt", "rough")]);
    branch(&main, "bad", &[("bad.txt", "secret")]);
    main.write(".git/hooks/pre-commit", format!("#!/bin/sh\n{script}\n"));
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(main.path(".git/hooks/pre-commit"), executable).unwrap();
    main
}

#[test]
#[cfg(unix)]
fn the_pre_commit_hook_sees_each_wave_once_also_beside_the_guard() {
    for has_guard in [false, true] {
        let main = with_hook("echo $(git diff --cached --name-only) >> ~/staged");
        if has_guard {
            main.acc("setup git").ok();
        }
        let tasks = ["a", "b"].map(|id| task(id, id));
        run(&main, &tasks, "mkdir $ACC_TASK; touch $ACC_TASK/file").ok();
        let ada = main.worktree("ada");
        ada.acc("claim c").ok();
        ada.write("c/file", "");
        main.acc("integrate worker:ada").ok();
        assert_eq!(noted(&main, "staged"), "a/file b/file\nc/file\n");
    }
}

#[test]
#[cfg(unix)]
fn the_pre_commit_hook_may_refuse_and_may_reformat() {
    let main = with_hook("test ! -e bad.txt || exit 1\necho neat > good.txt; git add good.txt");
    assert_held(&main.acc("integrate good bad").exits(1), &["bad"], "pre-commit hook");
    assert_eq!([main.read("good.txt"), status(&main)], ["neat\n", ""]);
}
