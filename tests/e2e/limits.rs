//! ACC100, ACC101, ACC103, ACC104 and ACC105 appear and clear, in `check` and in the editor.

use acc_tests::{CONFIG, Checkout, Editor, Sandbox, json};

use crate::fixture::*;

/// Both doors report `code` on exactly these lines of the config.
#[track_caller]
fn on_config(main: &Checkout, editor: &Editor, code: &str, lines: &[u64]) {
    assert_eq!(lines_of(&main.check(code)), lines);
    editor.wait_for_diagnostics(CONFIG, code, lines);
}

/// Applies the quick fix on a line of the config, and saves.
fn fix(editor: &mut Editor, line: u64, title: &str) {
    editor.open(CONFIG);
    editor.act(CONFIG, line, title);
    editor.save(CONFIG);
}

#[test]
fn acc100_for_an_unknown_isolation_mode() {
    let main = shop_with("isolation_mode: git_worktre # ours");
    let mut editor = main.editor();
    on_config(&main, &editor, "ACC100", &[4]);
    main.acc("check").exits(1);
    fix(&mut editor, 4, "git_worktree");
    on_config(&main, &editor, "ACC100", &[]);
    assert!(main.read(CONFIG).contains("isolation_mode: git_worktree # ours"));
}

#[test]
fn acc100_for_a_mode_that_needs_git_where_there_is_none() {
    let folder = Sandbox::default().folder("no-git");
    folder.write(CONFIG, "multi_agent:\n  enabled: true\n  isolation_mode: branch\n");
    let editor = folder.editor();
    on_config(&folder, &editor, "ACC100", &[3]);
    folder.replace(CONFIG, "branch", "directory");
    on_config(&folder, &editor, "ACC100", &[]);
    folder.acc("claim src --worker ada").ok();
    editor.wait_for_lens("src/a.ts", "Claimed by ada");
    assert_eq!(folder.root.read_dir().unwrap().count(), 1, "the ledger is kept elsewhere");
}

#[test]
fn acc101_for_more_workers_than_the_resources_allow() {
    let limits = "resource_limits: {cpu_percent: 80, memory_mb: 4096, token_budget: 1000000}";
    let main = shop_with(&format!("max_concurrency: 8\n{limits}"));
    let mut editor = main.editor();
    on_config(&main, &editor, "ACC101", &[]);
    main.replace(CONFIG, "4096", "1024");
    on_config(&main, &editor, "ACC101", &[4]);
    fix(&mut editor, 4, "4");
    on_config(&main, &editor, "ACC101", &[]);
}

#[test]
fn acc101_refuses_one_agent_too_many_but_no_person_or_coordinator() {
    let main = shop_with("max_concurrency: 1");
    main.acc("claim a --worker ada").ok();
    main.acc("claim b --worker ada").ok();
    assert_eq!(main.acc("claim c --worker bob").exits(1).codes(), ["ACC101"]);
    main.acc("claim c --read --worker bob").ok();
    main.acc("claim d --worker boss --as-coordinator").ok();
    let editor = main.editor();
    assert_eq!(editor.request("acc/claim", json!({ "scopes": ["e"] }))["status"], "granted");
    let as_agent = editor.request("acc/claim", json!({ "scopes": ["c"], "worker": "bob" }));
    assert_eq!(as_agent["diagnostics"][0]["code"], "ACC101");
    main.acc("release --worker ada").ok();
    main.acc("claim c --worker bob").ok();
}

#[test]
fn acc101_a_seat_goes_with_its_lease() {
    let main = shop_with("max_concurrency: 1");
    main.acc("claim a --lease 100ms --worker ada").ok();
    acc_tests::wait_for(|| main.claims(), Vec::is_empty);
    main.acc("claim b --worker bob").ok();
    let for_ada = main.acc("claim a --for ada --as-coordinator --worker boss");
    assert_eq!(for_ada.exits(1).codes(), ["ACC101"]);
}

#[test]
fn acc103_stays_until_it_is_dismissed_or_the_parent_ends() {
    let main = shop_with("max_depth: 1");
    let editor = main.editor();
    main.acc("agents join ada").ok();
    main.acc("agents join kid --parent ada").ok();
    for ending in ["dismiss deep --worker ada", "agents leave kid"] {
        assert_eq!(main.acc("agents join deep --parent kid").exits(1).codes(), ["ACC103"]);
        main.acc("agents inspect deep").exits(1);
        on_config(&main, &editor, "ACC103", &[4]);
        main.acc(ending).ok();
        on_config(&main, &editor, "ACC103", &[]);
    }
}

#[test]
fn acc103_is_fixed_or_dismissed_from_the_editor() {
    for title in ["Dismiss", "max_depth"] {
        let main = shop_with("max_depth: 0");
        main.acc("agents join ada").ok();
        main.acc("agents join kid --parent ada").exits(1);
        let mut editor = main.editor();
        on_config(&main, &editor, "ACC103", &[4]);
        fix(&mut editor, 4, title);
        on_config(&main, &editor, "ACC103", &[]);
        main.acc("agents join kid --parent ada").exits((title == "Dismiss").into());
    }
}

#[test]
fn acc103_does_not_count_coordinators() {
    let main = shop_with("max_depth: 0");
    main.acc("agents join boss --as-coordinator").ok();
    main.acc("agents join ada --parent boss").ok();
    main.acc("agents join kid --parent ada").exits(1);
}

#[test]
fn acc104_appears_by_the_clock_and_ends_with_the_task() {
    let main = shop_with("task_timeout: 1");
    let mut editor = main.editor();
    editor.open(LOGIN);
    main.acc("claim src/db --worker bob").ok();
    main.acc("claim src/auth --task tokens --worker ada").ok();
    editor.wait_for_diagnostics(LOGIN, "ACC104", &[1]);
    let found = main.check("ACC104");
    assert_eq!((found.len(), &found[0]["path"]), (1, &json!("src/auth")));
    editor.act(LOGIN, 1, "Release `src/auth` as coordinator");
    editor.wait_for_diagnostics(LOGIN, "ACC104", &[]);
    assert!(main.check("ACC104").is_empty());
}

#[test]
fn acc105_is_on_the_config_once_and_its_fix_turns_the_mode_on() {
    let main = plain_shop();
    main.write(CONFIG, "multi_agent:\n  enabled: false\n");
    let mut editor = main.editor();
    editor.open(LOGIN);
    on_config(&main, &editor, "ACC105", &[2]);
    assert!(editor.diagnostics(LOGIN, "ACC105").is_empty());
    editor.act(CONFIG, 2, "Turn multi-agent mode on");
    on_config(&main, &editor, "ACC105", &[]);
    editor.wait_for_lens(LOGIN, "Free");
}

#[test]
fn warn_only_lowers_an_error() {
    let main = shop_with("isolation_mode: vm");
    main.replace(CONFIG, "vm\n", "vm\ndiagnostics:\n  warn_only: [ACC100]\n");
    let found = &main.acc("check --code ACC100").ok()["diagnostics"][0];
    assert_eq!([&found["severity"], &found["canonical_severity"]], ["warn", "error"]);
}
