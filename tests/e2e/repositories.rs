//! Repositories of unusual kinds, and unusual names, through each main command.

use std::io::Write;
use std::process::Stdio;

use acc_tests::{CONFIG, Checkout, Sandbox, each, json};

use crate::fixture::*;

const DIR: &str = "src/[id] (é) 日本 '$x";
const FILE: &str = "src/[id] (é) 日本 '$x/a.ts";

/// `script` turns the repository `origin` into the checkout `main [п] #1`, which it knows as `$M`.
fn checkout_by(script: &str) -> Checkout {
    let config = "multi_agent:\n  enabled: true\n  base: main\n  validate: 'true'\n\
                  forbidden_deps: {from: far, to: src}\n";
    let contract = format!("## Dependencies\n- `{DIR}`\n- far/old.ts\n");
    let files = [
        (CONFIG, config),
        (FILE, "export const a = 1;\n"),
        ("src/api/AGENTS.md", &contract),
        ("far/old.ts", "export const old = 1;\n"),
    ];
    let origin = Sandbox::default().repository("origin", &files);
    shell(&origin.sandbox.folder("."), &format!("M='main [п] #1'; {script}"));
    origin.sandbox.folder("main [п] #1")
}

fn is_edit_denied(checkout: &Checkout, path: &str) -> bool {
    let payload = json!({
        "session_id": "s", "cwd": checkout.root, "hook_event_name": "PreToolUse",
        "tool_name": "Write", "tool_input": { "file_path": checkout.path(path), "content": "" },
    });
    let mut hook = checkout.command(acc_tests::binary());
    let hook = hook.args(["hook", "claude-code"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let hook = hook.spawn().unwrap();
    hook.stdin.as_ref().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap().contains("claimed by `ada`")
}

/// Claims, trespasses, integrates and runs a plan, and leaves the checkout clean.
fn work_in(main: &Checkout) {
    assert!(main.check("ACC010").is_empty() && main.check("ACC065").is_empty());
    main.acc_args(&["claim", DIR, "--worker", "ada"]).ok();
    assert!(is_edit_denied(main, FILE));

    let bob = main.worktree("bob");
    bob.git(&["sparse-checkout", "disable"]);
    bob.replace(FILE, "1", "2");
    bob.git(&["add", "--all"]);
    bob.acc("guard --worker bob").exits(1);
    assert_eq!(each(&bob.acc("conflicts").ok()["conflicts"], "path"), [FILE]);
    main.acc_args(&["accept", FILE, "--worker", "ada"]).ok();
    main.acc("release --worker ada").ok();
    bob.replace("far/old.ts", "1", "2");
    bob.write("far/new.ts", "export {};\n");
    bob.commit("Work");
    main.acc("integrate bob").ok();
    assert_eq!(main.git(&["show", "HEAD:far/new.ts"]), "export {};");

    let plan = json!([{ "id": "é t", "outcome": "Add a note", "scopes": [DIR] }]);
    main.write("../plan.json", plan.to_string());
    main.acc("plan ../plan.json").ok();
    if cfg!(target_os = "linux") {
        let worker = ["sh", "-c", "echo '// note' >> \"$0\"", FILE];
        main.acc_args(&[&["run", "../plan.json", "--"][..], &worker].concat()).ok();
        assert_eq!(main.read(FILE), "export const a = 2;\n// note\n");
    }
    assert_eq!(main.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_shallow_clone_and_one_with_its_git_directory_apart() {
    work_in(&checkout_by("git clone --depth 1 --no-local origin \"$M\""));
    work_in(&checkout_by("git clone --separate-git-dir store origin \"$M\""));
}

#[test]
fn refs_in_a_reftable() {
    if Sandbox::default()
        .folder("probe")
        .command("git")
        .args(["init", "--ref-format=reftable"])
        .output()
        .unwrap()
        .status
        .success()
    {
        work_in(&checkout_by("git clone --ref-format=reftable origin \"$M\""));
    } else {
        acc_tests::skip("reftables need git 2.45");
    }
}

#[test]
fn a_sparse_checkout_stays_sparse_with_or_without_the_config() {
    for cone in ["--sparse-index .acc src", "src"] {
        let main = checkout_by(&format!(
            "git clone origin \"$M\"; git -C \"$M\" sparse-checkout set {cone}"
        ));
        work_in(&main);
        assert!(!main.path("far/old.ts").exists());
    }
}

#[test]
fn a_bare_repository_is_one_project_from_its_own_directory_too() {
    let main = checkout_by("git clone --bare origin bare; git -C bare worktree add \"../$M\" main");
    work_in(&main);
    main.sandbox.folder("home").write("hub/.git", "gitdir: ../../bare\n");
    main.acc("claim far --worker ada").ok();
    for place in ["bare", "home/hub"] {
        assert!(main.sandbox.folder(place).claims().contains(&"ada far".to_owned()));
    }
}

#[test]
fn a_submodule_is_a_project_of_its_own() {
    let add = "git -c protocol.file.allow=always submodule add";
    let outer = checkout_by(&format!(
        "git clone origin \"$M\"; cd \"$M\"; {add} \"$PWD/../origin\" lib
         echo '- lib/far/old.ts' >> src/api/AGENTS.md; git commit -am 'Add lib'"
    ));
    work_in(&outer);
    assert!(outer.sandbox.folder("bob").check("ACC010").is_empty(), "it is empty there");
    outer.acc("claim lib/far --worker ada").exits(2).says("a repository of its own");
    outer.acc("claim lib --worker ada").ok();
    outer.below("lib").acc("claim far --worker ada").ok();
    assert!(is_edit_denied(&outer, "lib/far/old.ts"));
}

#[test]
fn with_no_commit_claims_work_and_integration_says_what_it_lacks() {
    let main = checkout_by("cp -R origin \"$M\"; cd \"$M\"; rm -rf .git; git init");
    main.acc_args(&["claim", DIR, "--worker", "ada"]).ok();
    assert!(is_edit_denied(&main, FILE));
    main.acc("check").ok();
    main.acc("conflicts").ok();
    main.acc("integrate").exits(1).says("has no commit");
}

#[test]
fn an_accent_in_either_form_names_the_directory_that_is_there() {
    let main = checkout_by("git clone origin \"$M\"");
    main.acc_args(&["claim", &DIR.replace('é', "e\u{301}"), "--worker", "ada"]).ok();
    assert!(is_edit_denied(&main, FILE));
}
