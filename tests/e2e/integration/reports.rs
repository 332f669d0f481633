//! What a run says of its tasks, and what it tells `validate` of the tests, is true.

use acc_tests::{CONFIG, binary};

use super::*;
use crate::fixture::*;

#[test]
fn a_task_is_done_again_only_if_its_work_has_left_the_base() {
    let other_base = format!(
        "git switch -qc next start; sed 's/base: main/base: next/' {CONFIG} > ~/config
        cp ~/config {CONFIG}; git commit -qam 'Another base'"
    );
    let rebase = "git switch -qc upstream start; touch other.txt; git add --all
        git commit -qm Other; git rebase -q upstream main";
    let cases = [
        ("git reset -q --hard start", 2),
        ("git revert --no-edit $(git rev-list --no-merges start..main)", 2),
        (&other_base, 2),
        (rebase, 1),
        ("echo '// later' >> src/db/pool.ts; git commit -qam Later", 1),
    ];
    let script = "echo started >> ~/started; echo 'export const size = 8;' > src/db/pool.ts";
    for (change, starts) in cases {
        let main = shop();
        main.git(&["tag", "start"]);
        run_job(&main, script).ok();
        shell(&main, change);
        assert_eq!(run_job(&main, script).ok()["integrated"], json!(["job"]), "{change}");
        assert!(show(&main, "HEAD", POOL).contains("= 8"), "{change}");
        assert_eq!(noted(&main, "started").lines().count(), starts, "{change}");
    }
}

#[test]
fn a_writing_task_that_changed_nothing_fails_with_its_last_output() {
    let cases = [
        ("isolation_mode: git_worktree", "true"),
        ("isolation_mode: directory", "true"),
        ("isolation_mode: process", "true"),
        ("prepare: touch src/db/made.txt", "true"),
        ("", "git commit -q --allow-empty -m Empty"),
    ];
    for (settings, script) in cases {
        let reply = run_job(&shop_with(settings), &format!("{script}; echo Edits are denied"));
        let reason = failure(&reply);
        assert!(reason.contains("changed nothing"), "{settings}: {reason}");
        assert!(reason.contains("Edits are denied"), "{settings}: {reason}");
    }
}

#[test]
fn a_task_may_change_nothing_if_it_hands_off() {
    let handoff = "echo '{status: done, summary: It is right already}'";
    run_job(&shop(), &format!("{handoff} | '{}' handoff -", binary().display())).ok();
}

#[test]
fn the_tests_are_narrowed_only_if_they_cover_every_changed_file() {
    let (pool_test, login_test) = ("src/db/pool.test.ts", "src/auth/login.test.ts");
    let cases = [
        (&[POOL][..], pool_test, &[pool_test][..]),
        (&[POOL, SESSION], "", &[login_test, pool_test]),
        (&[POOL, "src/db/rows.csv"], "", &[login_test, pool_test]),
    ];
    for (changed, variable, listed) in cases {
        let main = shop_with("validate: echo $ACC_TESTS > ~/variable; cp $ACC_TESTS_FILE ~/listed");
        main.write(pool_test, "import \"./pool\";\n");
        main.write(login_test, "import \"./login\";\n");
        main.commit("Tests");
        let files: Vec<_> = changed.iter().map(|path| (*path, "export const n = 0;\n")).collect();
        branch(&main, "one", &files);
        main.acc("integrate one").ok();
        assert_eq!(noted(&main, "variable").trim(), variable, "{changed:?}");
        assert_eq!(noted(&main, "listed").lines().collect::<Vec<_>>(), listed, "{changed:?}");
    }
}

#[test]
fn a_task_is_redone_only_if_nothing_of_its_work_is_left() {
    let cases = [
        ("git rm -q src/db/new.txt; git commit -qm Drop", 2),
        (
            "git reset -q --soft HEAD~; git commit -qam Squashed; echo later > src/db/new.txt; git commit -qam Later",
            1,
        ),
    ];
    for (script, starts) in cases {
        let (main, worker) = (shop(), "echo started >> ~/started; echo new > src/db/new.txt");
        run_job(&main, worker).ok();
        assert!(main.command("sh").args(["-ec", script]).status().unwrap().success());
        run_job(&main, worker).ok();
        assert_eq!(noted(&main, "started").lines().count(), starts, "{script}");
    }
}

#[test]
fn a_task_whose_file_a_later_task_removes_stays_integrated() {
    let mut tasks = [task("add", "src/db"), task("drop", "src/db")];
    tasks[1]["depends_on"] = json!(["add"]);
    let (main, worker) =
        (shop(), "cd src/db; if test -e new.txt; then rm new.txt; else echo new > new.txt; fi");
    run(&main, &tasks, worker).ok();
    run(&main, &tasks, "false").ok();
}
