//! The base gains the work that was named, as it was tested, and nothing else.

use acc_tests::{CONFIG, Sandbox, json, wait_for};

use super::*;
use crate::fixture::*;

#[test]
fn each_command_starts_from_the_merged_commit_and_what_prepare_added() {
    let look = "echo $(cat src/db/new.txt ready; ls litter src/db/pool.ts) >> ~/seen";
    let spoil = "echo spoilt > src/db/new.txt; touch litter; git add litter; rm src/db/pool.ts";
    let main = shop_with(&format!("prepare: echo ready > ready\nvalidate: {look}; touch litter"));
    let mut tasks = [task("a", "src/db"), task("b", "src/auth")];
    tasks.iter_mut().for_each(|task| task["accept"] = json!(format!("{look}; {spoil}")));
    let script =
        "case $ACC_TASK in a) echo work > src/db/new.txt;; b) touch src/auth/new.txt;; esac";
    let before = tip(&main);
    run(&main, &tasks, script).ok();
    assert_eq!(noted(&main, "seen"), "work ready src/db/pool.ts\n".repeat(3));
    assert_eq!(landed(&main, &before), ["src/auth/new.txt", "src/db/new.txt"]);
    assert_eq!(main.read("src/db/new.txt"), "work\n");
}

#[test]
fn an_earlier_command_cannot_mend_the_files_that_validate_judges() {
    let mend = "test ! -e src/db/grade || echo pass > src/db/grade";
    let commit = format!("{mend}; git commit -qam Mend || true");
    for (prepare, accept) in [("exit 0", mend), (mend, "exit 0"), ("exit 0", &commit)] {
        let main = shop_with(&format!("prepare: {prepare}\nvalidate: grep pass src/db/grade"));
        let (mut job, before) = (task("job", "src/db"), tip(&main));
        job["accept"] = json!(accept);
        failure(&run(&main, &[job], "echo fail > src/db/grade"));
        assert_eq!(tip(&main), before, "{prepare}, {accept}");
    }
}

#[test]
fn two_projects_of_one_repository_are_each_judged_on_their_own_work() {
    // Each command gives the other a moment to overlap with it, which a lock does not allow.
    let config = |own: &str, other: &str| {
        format!(
            "multi_agent:\n  enabled: true\n  base: main\n  validate: echo yes > ~/{own}; \
             for n in $(seq 15); do test -e ~/{other} || sleep 0.1; done; test ! -e broken\n"
        )
    };
    let main = Sandbox::default().repository(
        "both",
        &[
            (&format!("web/{CONFIG}"), &config("web", "api")),
            (&format!("api/{CONFIG}"), &config("api", "web")),
        ],
    );
    branch(&main, "bad", &[("web/broken", "")]);
    branch(&main, "good", &[("api/fine", "")]);
    let before = tip(&main);
    let web = main.below("web").acc_command(&["integrate", "bad"]).spawn().unwrap();
    wait_for(|| noted(&main, "web"), |text| !text.is_empty());
    let api = main.below("api").acc("integrate good");
    assert_held(&Reply::from(web.wait_with_output().unwrap()).exits(1), &["bad"], "");
    api.ok();
    assert_eq!(landed(&main, &before), ["api/fine"]);
}

#[test]
fn a_name_means_the_branch_unless_it_asks_for_the_worker() {
    for (name, files) in [("ada", &[LOGIN][..]), ("worker:ada", &[LOGIN, SESSION])] {
        let (main, ada) = claimed_shop();
        ada.replace(LOGIN, "= 2", "= 22");
        ada.commit("Two");
        ada.replace(SESSION, "30", "45");
        let before = tip(&main);
        let dry = main.acc_args(&["integrate", "--dry-run", name]).ok();
        let reply = main.acc_args(&["integrate", name]).ok();
        assert_eq!(landed(&main, &before), files);
        assert_eq!(reply["work"][0]["files"], json!(files));
        assert_eq!(dry["work"], reply["work"]);
        assert_eq!(reply["warnings"].to_string().contains("uncommitted"), name == "ada");
        assert!(ada.read(SESSION).contains("45"));
    }
}

#[test]
fn an_agent_of_the_main_checkout_brings_none_of_the_users_commits() {
    let main = shop();
    let before = tip(&main);
    main.git(&["switch", "--quiet", "--create", "draft"]);
    main.write("outside.txt", "draft");
    main.write("src/db/inside.txt", "draft");
    main.commit("A draft of the user's");
    main.acc("claim src/db --worker bob").ok();
    main.replace(POOL, "4", "8");
    main.replace(SESSION, "30", "45");
    let dry = main.acc("integrate bob --dry-run").ok();
    main.acc("integrate bob").ok();
    assert_eq!(landed(&main, &before), [POOL]);
    assert!(!history(&main, "main").contains("draft"));
    assert_eq!(dry["work"][0]["files"], json!([POOL]));
    assert_eq!(main.git(&["branch", "--show-current"]), "draft");
}

#[test]
fn a_move_that_failed_is_undone_and_no_later_integration_finishes_it() {
    let obstacles = [
        ("touch .git/refs/heads/main.lock", "rm .git/refs/heads/main.lock"),
        ("git config filter.media.smudge false", "git config filter.media.smudge cat"),
    ];
    for (obstruct, clear) in obstacles {
        let main = shop();
        shell(
            &main,
            "git config filter.media.clean cat; git config filter.media.smudge cat
            git config filter.media.required true; echo '*.wav filter=media' > .gitattributes",
        );
        main.commit("Filter");
        branch(&main, "first", &[("a.txt", "a"), (POOL, "export {};\n"), ("tune.wav", "tune")]);
        branch(&main, "second", &[("second.txt", "2")]);
        let before = tip(&main);
        shell(&main, obstruct);
        assert_ne!(main.acc("integrate first").code, 0, "{obstruct}");
        shell(&main, clear);
        assert_eq!([tip(&main), status(&main)], [&before, ""], "{obstruct}");
        main.acc("integrate second").ok();
        assert_eq!(landed(&main, &before), ["second.txt"], "{obstruct}");
        assert_eq!(status(&main), "");
    }
}

#[test]
fn a_worker_that_ends_in_the_middle_of_something_fails() {
    let diverge = "git switch -qc side; echo left > src/db/pool.ts; git commit -qam Left
        git switch -q -; echo right > src/db/pool.ts; git commit -qam Right";
    let endings = [
        "git merge side || true",
        "git merge side || git commit -qam Unresolved",
        "git merge side || git add --all",
        "git merge --no-commit --strategy ours side",
        "git cherry-pick side || true",
        "git rebase side || true",
        "git branch -D side; git bisect start",
        "git branch -D side; echo up > src/db/pool.ts; git stash
            echo down > src/db/pool.ts; git commit -qam Down; git stash pop || true",
    ];
    for ending in endings {
        let main = shop();
        let before = tip(&main);
        let reply = run_job(&main, &format!("{diverge}\n{ending}"));
        assert!(!failure(&reply).contains("exit status"), "{:#}", reply.envelope);
        assert_eq!(tip(&main), before);
        assert!(Path::new(&each(&reply["missing"], "job/checkout")[0]).join(POOL).exists());
    }
}

#[test]
fn an_amended_start_lands_with_its_removals_and_other_rewrites_fail() {
    let with_second_commit = || {
        let main = shop();
        main.write("src/db/old.txt", "old\n");
        main.write(POOL, "export const size = 4;\nexport const spare = 1;\n");
        main.commit("Second");
        (tip(&main), main)
    };
    let (before, main) = with_second_commit();
    let amend = "git checkout HEAD~ src/db/pool.ts; git rm -q src/db/old.txt; touch src/db/new.txt
        git add --all; git commit -q --amend --no-edit";
    run_job(&main, amend).ok();
    assert_eq!(landed(&main, &before), ["src/db/new.txt", "src/db/old.txt", POOL]);
    main.git(&["merge-base", "--is-ancestor", &before, "main"]);

    for rewrite in ["git reset -q --hard HEAD~", "git switch -q --orphan fresh; mkdir -p src/db"] {
        let (before, main) = with_second_commit();
        let script =
            format!("{rewrite}; echo rewritten > src/db/new.txt; git add src; git commit -qm New");
        let reply = run_job(&main, &script);
        failure(&reply);
        assert_eq!(tip(&main), before);
        assert!(recoverable(&main, &reply).contains("rewritten"));
    }
}

#[test]
fn git_decides_whether_text_merges() {
    for driver in ["union", "append"] {
        let main = shop();
        main.git(&["config", "merge.append.driver", "tail -n 1 %B >> %A"]);
        main.write(".gitattributes", format!("NEWS merge={driver}\n"));
        main.write("NEWS", "old\n");
        main.commit("News");
        for name in ["ada", "bob"] {
            let tree = main.worktree(name);
            tree.write("NEWS", format!("old\n{name}\n"));
            tree.commit(name);
        }
        main.acc("conflicts");
        main.acc("integrate ada bob").ok();
        assert_eq!(main.read("NEWS"), "old\nada\nbob\n", "{driver}");
    }
}

#[test]
fn work_that_a_worker_has_committed_to_the_base_itself_is_still_validated() {
    for mode in ["branch", "process"] {
        let main = shop_with(&format!("isolation_mode: {mode}\nvalidate: 'false'"));
        let reason = failure(&run_job(&main, &format!("echo >> {POOL}; git commit -qam Mine")));
        assert!(reason.contains("untested changes") && reason.contains("`validate`"), "{reason}");
    }
}

#[test]
fn validate_sees_the_files_that_a_sparse_checkout_leaves_out() {
    let main = shop_with(&format!("validate: test -e {LOGIN}"));
    main.git(&["sparse-checkout", "set", ".acc", "src/db"]);
    run_job(&main, &format!("echo >> {POOL}")).ok();
}

#[test]
fn a_validate_that_mends_the_work_does_not_let_it_in() {
    let main = shop_with(&format!("validate: echo mended > {POOL}"));
    assert!(failure(&run_job(&main, &format!("echo bad > {POOL}"))).contains("rewrote"));
}

#[test]
fn a_tasks_own_branch_has_to_pass_its_accept() {
    let main = shop();
    let mut job = task("job", "src/db");
    job["accept"] = json!("false");
    run(&main, &[job], &format!("echo >> {POOL}")).exits(1);
    assert_held(&main.acc("integrate acc/job").exits(1), &["job"], "`accept`");
}

#[test]
fn a_lent_worker_that_has_written_nothing_keeps_its_checkout() {
    let main = shop();
    main.acc_args(&["tasks", "add", &plan(&main, &[task("job", "src/db")]), "--worker", "lead"])
        .ok();
    let lent = main.acc("agents spawn job").ok();
    for command in ["integrate job --dry-run", "integrate job"] {
        assert_held(&main.acc(command).exits(1), &["job"], "changed nothing");
    }
    assert!(Path::new(lent["checkout"].as_str().unwrap()).exists());
}
