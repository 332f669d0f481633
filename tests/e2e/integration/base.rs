//! What goes in, and how the base and its checkout move.

use acc_tests::json;

use super::*;
use crate::fixture::*;
use crate::tasks::{add, hand_off, next};

const BIGGER: &str = "export const size = 8;\n";

#[test]
fn branches_go_in_and_the_users_other_work_stays_as_it_is() {
    let main = shop();
    branch(&main, "one", &[(POOL, BIGGER)]);
    let two = main.worktree("two");
    two.git(&["mv", "src/api", "src/web"]);
    two.commit("Move");
    main.write(SESSION, "export const minutes = 1;\n");
    main.git(&["add", SESSION]);
    main.write(SESSION, "export const minutes = 2;\n");
    main.write("notes.txt", "mine");
    let before = status(&main);

    let reply = main.acc("integrate one two").ok();
    assert_eq!(reply["merged"], json!(["one", "two"]));
    assert_eq!(reply["after"], tip(&main));
    assert_eq!(main.read(POOL), BIGGER);
    assert!(main.path("src/web/routes.ts").exists() && !main.path("src/api").exists());
    assert_eq!(status(&main), before);
    assert_eq!(show(&main, "", SESSION), "export const minutes = 1;");
    assert_eq!(main.git(&["branch", "--format=%(refname:short)"]), "main\none\ntwo");

    assert_eq!(main.acc("integrate one").ok()["after"], reply["after"]);
    main.acc("integrate").ok().says("nothing");
    main.acc("integrate three").exits(1).says("no worker and no branch");
}

#[test]
fn a_task_finished_by_hand_bounds_its_work_until_that_has_landed() {
    let main = shop();
    add(&main, "[{ id: auth, outcome: Auth, scopes: [src/auth] }]");
    let ada = main.worktree("ada");
    next(&ada, "ada");
    ada.write("src/auth/new.ts", "export {};\n");
    ada.write("stray.txt", "scratch");
    ada.write(POOL, BIGGER);
    hand_off(&ada, "ada", "status: done").ok();

    let warnings = main.acc("integrate worker:ada --as-coordinator").ok()["warnings"].to_string();
    assert!(main.path("src/auth/new.ts").exists() && !main.path("stray.txt").exists());
    assert!(warnings.contains("stray.txt") && warnings.contains("ACC109"), "{warnings}");

    main.acc("integrate worker:ada --as-coordinator").ok();
    assert!(main.path("stray.txt").exists());
}

#[test]
fn a_worker_brings_its_uncommitted_work_and_keeps_its_files() {
    let (main, ada) = claimed_shop();
    ada.replace(LOGIN, "= 2", "= 22");
    ada.commit("Two");
    ada.write("src/auth/new.ts", "export {};\n");
    main.acc("claim src/db --worker bob").ok();
    main.write(POOL, BIGGER);
    main.write("notes.txt", "not bob's");

    main.acc("integrate worker:ada bob").ok();
    assert!(main.read(LOGIN).contains("= 22") && main.path("src/auth/new.ts").exists());
    assert_eq!(show(&main, "main", POOL), BIGGER.trim());
    assert_eq!(status(&main), "?? notes.txt");
    assert_eq!(status(&ada), "?? src/auth/new.ts");
}

#[test]
fn nothing_is_written_over_a_file_in_the_way() {
    let cases = [
        (POOL, "echo mine > $F"),
        (POOL, "rm $F"),
        (POOL, "echo mine > $F; git add $F; git show HEAD:$F > $F"),
        ("new.txt", "echo mine > $F"),
        ("new.txt", "echo $F >> .git/info/exclude; echo mine > $F"),
        ("new.txt", "mkdir $F; echo mine > $F/inner"),
        ("dir/new.txt", "echo mine > dir"),
        ("dir/new.txt", "ln -s src dir"),
    ];
    for (path, script) in cases {
        let main = shop();
        branch(&main, "blocked", &[(path, BIGGER)]);
        branch(&main, "free", &[("free.txt", "free")]);
        let sh = |script: &str| {
            main.command("sh").args(["-c", script]).env("F", path).output().unwrap().stdout
        };
        sh(script);
        let look = "git status --porcelain --ignored; git diff; git diff --cached; cat $F $F/* dir";
        let before = sh(look);
        let reply = main.acc("integrate blocked free").exits(1);
        assert_held(&reply, &["blocked"], "uncommitted work");
        assert_eq!(main.read("free.txt"), "free");
        assert_eq!(sh(look), before, "{script}");
    }
}

#[test]
fn a_dirty_file_that_already_has_the_new_content_is_no_obstacle() {
    let main = shop();
    branch(&main, "one", &[(POOL, BIGGER)]);
    main.write(POOL, BIGGER);
    main.acc("integrate one").ok();
    assert_eq!(status(&main), "");
}

#[test]
fn an_edit_made_during_validation_is_kept() {
    let main = shop_with(&format!("validate: echo mine > ~/../shop/{POOL}"));
    branch(&main, "one", &[(POOL, BIGGER)]);
    let before = tip(&main);
    assert_held(&main.acc("integrate one").exits(1), &["one"], "uncommitted work");
    assert_eq!((main.read(POOL), tip(&main)), ("mine\n".into(), before));
}

#[test]
fn a_base_that_moves_is_merged_and_validated_again() {
    let commit = "git -C ~/../shop commit -q --allow-empty -m Meanwhile";
    let once = format!("validate: test -e ~/seen || {commit}; git rev-parse HEAD >> ~/seen");
    let main = shop_with(&once);
    branch(&main, "one", &[(POOL, BIGGER)]);
    main.acc("integrate one").ok();
    assert_eq!(noted(&main, "seen").lines().nth(1), Some(&*tip(&main)));
    assert!(main.git(&["log", "--format=%s"]).contains("Meanwhile"));

    let main = shop_with(&format!("validate: {commit}"));
    branch(&main, "one", &[(POOL, BIGGER)]);
    main.acc("integrate one").exits(1).says("kept moving");
    assert_ne!(main.read(POOL), BIGGER);
    assert_eq!(status(&main), "");
}

#[test]
fn the_base_may_be_checked_out_nowhere_or_elsewhere() {
    let main = shop();
    branch(&main, "one", &[("one.txt", "1")]);
    branch(&main, "two", &[("two.txt", "2")]);
    main.git(&["switch", "--quiet", "--create", "aside"]);
    main.acc("integrate one").ok();
    assert_eq!(show(&main, "main", "one.txt"), "1");

    let other = main.sandbox.folder("other");
    main.git(&["worktree", "add", "--quiet", other.root.to_str().unwrap(), "main"]);
    main.acc("integrate two").ok();
    assert_eq!(other.read("two.txt"), "2");
    assert_eq!([status(&main), status(&other)], ["", ""]);
    assert!(!main.path("one.txt").exists() && !main.path("two.txt").exists());
}

#[test]
fn the_base_stays_while_it_is_being_rebased() {
    let main = shop();
    main.commit("Second");
    branch(&main, "one", &[("one.txt", "1")]);
    let before = tip(&main);
    main.command("git").args(["rebase", "--exec", "false", "HEAD~"]).output().unwrap();
    main.acc("integrate one").exits(1).says("rebase");
    assert_eq!(tip(&main), before);
    main.git(&["rebase", "--abort"]);
    main.acc("integrate one").ok();
}

#[test]
fn a_dry_run_changes_no_file_or_ref_and_runs_nothing() {
    let main = shop_with("validate: echo ran > ~/ran");
    branch(&main, "one", &[(POOL, BIGGER)]);
    branch(&main, "two", &[(POOL, "export const size = 9;\n")]);
    let look = || {
        let index = std::fs::read(main.path(".git/index")).unwrap();
        (snapshot(&main.path("src")), main.git(&["for-each-ref"]), index)
    };
    let before = look();
    let reply = main.acc("integrate one two --dry-run").exits(1).says("Would integrate");
    assert_held(&reply, &["two"], "cannot merge");
    assert_eq!(reply["commands"], json!(["echo ran > ~/ran"]));
    assert!(look() == before);
    assert_eq!(noted(&main, "ran"), "");
    assert_eq!(main.acc("conflicts").ok()["conflicts"], json!([]));
}

#[test]
fn a_failed_merge_is_a_conflict_until_its_branch_is_mended_or_gone() {
    let main = shop();
    branch(&main, "one", &[(POOL, BIGGER)]);
    branch(&main, "two", &[(POOL, "export const size = 9;\n")]);
    let two = main.git(&["rev-parse", "two"]);
    let reply = main.acc("integrate one two").exits(1);
    assert_eq!(reply["status"], "partial");
    assert_eq!(main.git(&["rev-parse", "two"]), two);
    let open = || each(&main.acc("conflicts").ok()["conflicts"], "id");
    assert_eq!(json!(open()), reply["held"][0]["conflicts"]);
    main.git(&["branch", "--delete", "--force", "two"]);
    assert_eq!(open(), [""; 0]);
}

#[test]
fn a_worktree_of_the_users_is_never_taken_for_the_integration_checkout() {
    let main = shop_with("validate: 'true'\nworkers_dir: ..");
    let own = ["integration", "acc-integration"].map(|name| main.worktree(name));
    own.iter().for_each(|tree| tree.write("notes.txt", "mine"));
    branch(&main, "one", &[(POOL, BIGGER)]);
    main.acc("integrate one").ok();
    own.iter().for_each(|tree| assert_eq!(status(tree), "?? notes.txt"));
}

#[test]
fn conflict_markers_in_a_workers_checkout_stay_there() {
    let (main, ada) = claimed_shop();
    branch(&main, "side", &[(SESSION, "export const minutes = 1;\n")]);
    ada.write(SESSION, "export const minutes = 2;\n");
    ada.commit("Two");
    ada.command("git").args(["merge", "side"]).output().unwrap();
    assert_held(&main.acc("integrate worker:ada").exits(1), &["ada"], "unmerged");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_not_written_as_another() {
    use std::os::unix::ffi::OsStrExt;

    let main = shop();
    let odd = main.worktree("odd");
    std::fs::write(odd.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    odd.commit("Odd");
    assert_held(&main.acc("integrate odd").exits(1), &["odd"], "not UTF-8");
    assert_eq!(status(&main), "");
}
