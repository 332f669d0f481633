//! A checkout whose changes are not all known is named, and never passes for one with no conflict.

use acc_tests::{Checkout, each, json, wait_for};

use crate::fixture::*;

fn reasons(main: &Checkout) -> String {
    each(&main.acc("conflicts").ok()["unexamined"], "reason").join("\n")
}

#[test]
fn a_checkout_that_git_cannot_show_is_named_until_it_can() {
    let cases = [
        ("git bisect start", "git bisect reset", "bisect"),
        (
            "git commit -qm One --allow-empty; ! git rebase -x false main",
            "git rebase --abort",
            "rebase",
        ),
        (
            "echo junk > $(git rev-parse --git-path index)",
            "rm $(git rev-parse --git-path index); git reset -q",
            "git fails",
        ),
        (
            "touch $(git rev-parse --git-path index.lock)",
            "rm $(git rev-parse --git-path index.lock)",
            "locked",
        ),
        ("git checkout -q --orphan own; git commit -qm Own", "git checkout -q ada", "shares"),
        ("mv ../ada ../aside", "mv ../aside ../ada", "missing"),
    ];
    for (spoil, mend, word) in cases {
        let main = shop();
        let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
        let sh = |script: &str| {
            let script = format!("cd ../ada 2> /dev/null || true; {script}");
            assert!(main.command("sh").args(["-ec", &script]).output().unwrap().status.success());
        };
        assert_eq!(main.acc_text(&["conflicts"]), "No conflicts.\n");
        sh(spoil);
        let said = main.acc_text(&["conflicts"]);
        assert!(
            said.contains("`ada`") && said.contains(word) && !said.contains("No conflicts"),
            "{said}"
        );
        main.acc(&format!("diff {LOGIN}")).ok().says("Not examined");
        bob.replace(LOGIN, "= 2", "= 22");
        bob.commit("Two");
        assert_eq!(
            each(&main.acc("integrate bob").ok()["unexamined"], "checkout"),
            [ada.root.to_str().unwrap()]
        );
        sh(mend);
        assert_eq!(reasons(&main), "", "{spoil}");
    }
}

#[test]
fn an_editor_hears_of_a_bisect_and_of_its_end() {
    let main = shop();
    let (ada, editor) = (main.worktree("ada"), main.editor());
    let gaps = || {
        each(&editor.request("acc/conflicts", json!({ "cached": true }))["unexamined"], "reason")
    };
    ada.git(&["bisect", "start"]);
    wait_for(gaps, |gaps| gaps.concat().contains("bisect"));
    ada.git(&["bisect", "reset"]);
    wait_for(gaps, Vec::is_empty);
}

#[test]
fn a_crowd_of_new_files_is_named_and_the_rest_is_examined() {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    (0..5001).for_each(|n| ada.write(&format!("web/node_modules/p{}/{n}.js", n % 50), ""));
    ada.write("web/new.ts", "export const one = 1;\n");
    bob.write("web/new.ts", "export const one = 2;\n");
    assert_eq!(each(&main.acc("conflicts").ok()["conflicts"], "path"), ["web/new.ts"]);
    assert!(reasons(&main).contains("5001 new files in `web/node_modules`"));
    ada.write(".gitignore", "node_modules/\n");
    assert_eq!(reasons(&main), "");
}

#[test]
fn a_worktree_that_was_moved_before_the_first_look_is_named() {
    let main = shop();
    std::fs::rename(main.worktree("ada").root, main.sandbox.root.join("aside")).unwrap();
    assert!(reasons(&main).contains("missing"));
}
