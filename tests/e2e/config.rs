//! `init`, and the policy in force while the config is off, broken or away.

use acc_tests::{CONFIG, Sandbox, json};

use crate::fixture::*;

#[test]
fn while_off_operations_answer_with_acc105_and_create_no_file() {
    let main = plain_shop();
    let before = snapshot(&main.sandbox.root);
    for line in ["claim src", "release", "renew", "owner src", "agents", "agents join a", "log"] {
        let reply = main.acc(&format!("{line} --worker ada")).ok();
        assert_eq!((&reply["status"], reply.codes()), (&json!("disabled"), vec!["ACC105".into()]));
    }
    main.acc("check").ok();
    assert_eq!(main.acc("graph --files").ok()["edges"][0]["to"], LOGIN);

    let mut editor = main.editor();
    editor.open(LOGIN);
    editor.replace(LOGIN, "one", "eins");
    assert_eq!(editor.request("acc/claim", json!({ "scopes": ["src"] }))["status"], "disabled");
    assert_eq!((editor.lenses(LOGIN), editor.hover(LOGIN, 1)), (json!([]), None));
    assert!(editor.all_diagnostics().is_empty());
    assert_eq!(editor.quit(), Some(0));
    assert!(snapshot(&main.sandbox.root) == before);
}

#[test]
fn init_turns_the_mode_on_once() {
    let main = plain_shop();
    main.git(&["branch", "--move", "trunk"]);
    assert_eq!(main.acc("init").ok()["changed"], true);
    let text = main.read(CONFIG);
    assert_eq!(text, "multi_agent:\n  enabled: true\n  base: trunk\n  max_concurrency: 8\n");
    main.git(&["switch", "--quiet", "--create", "other"]);
    assert_eq!(main.acc("init").ok()["changed"], false);
    assert_eq!(main.read(CONFIG), text);
}

#[test]
fn init_keeps_the_text_and_comments_that_are_there() {
    for before in [
        "# Ours\nignore: [gen] # big\nmulti_agent:\n    # few\n    max_concurrency: 2\n# End\n",
        "\u{feff}# Windows\r\nmulti_agent:\r\n  max_concurrency: 2\r\n",
        "multi_agent:\n  # nothing yet\nignore: []",
        "---\n# only a comment\n",
        "multi_agent: {max_concurrency: 2} # flow\n",
    ] {
        let main = plain_shop();
        main.write(CONFIG, before);
        main.acc("init").ok();
        let after = main.read(CONFIG);
        let mut rest = after.chars();
        assert!(before.chars().all(|kept| rest.any(|it| it == kept)), "{after}");
        assert_eq!(after.contains("max_concurrency: 8"), !before.contains("max_concurrency"));
        assert_eq!(main.acc("claim src --worker ada")["status"], "granted", "{after}");
    }
}

#[test]
fn an_editor_notices_init() {
    let main = plain_shop();
    let editor = main.editor();
    assert_eq!(editor.lenses(LOGIN), json!([]));
    let mark = editor.mark();
    main.acc("init").ok();
    editor.wait_for_message(mark, |message| message["method"] == "acc/changed");
    editor.wait_for_lens(LOGIN, "1 dependent");
}

#[test]
fn a_broken_config_is_never_taken_for_off() {
    let main = plain_shop();
    for broken in
        [&b"multi_agent:\n  enabled: [true\n"[..], b"multi_agent:\n  enabled: 7\n", b"\xff\0"]
    {
        main.write(CONFIG, broken);
        assert_eq!(main.acc("claim src --worker ada").exits(1).codes(), ["ACC060"]);
        main.acc("init").exits(1);
        assert_eq!(main.check("ACC060").len(), 1);
        assert!(main.check("ACC105").is_empty());
        assert_eq!(std::fs::read(main.path(CONFIG)).unwrap(), broken);
    }
}

#[test]
fn the_last_policy_stands_while_the_config_is_broken() {
    let main = shop_with("max_concurrency: 1");
    let editor = main.editor();
    main.acc("claim src/auth --worker ada").ok();
    main.replace(CONFIG, "max_concurrency: 1", "max_concurrency: many");
    editor.wait_for_diagnostics(CONFIG, "ACC060", &[4]);
    editor.wait_for_lens(LOGIN, "Claimed by ada");
    assert_eq!(main.acc("claim src/db --worker bob").exits(1).codes(), ["ACC101"]);
    main.replace(CONFIG, "many", "2");
    editor.wait_for_diagnostics(CONFIG, "ACC060", &[]);
    main.acc("claim src/db --worker bob").ok();
}

#[test]
fn the_last_policy_stands_while_the_config_is_stashed_and_claims_live() {
    let main = plain_shop();
    main.acc("init").ok();
    main.acc("claim src/auth --worker ada").ok();
    main.git(&["stash", "--include-untracked"]);
    assert_eq!(main.acc("claim src/auth --worker bob").exits(1)["status"], "refused");
    main.editor().wait_for_lens(LOGIN, "Claimed by ada");
    main.acc("release --worker ada").ok();
    assert_eq!(main.acc("claim src/auth --worker bob").ok()["status"], "disabled");
}

#[test]
fn a_worker_cannot_loosen_the_policy_in_its_own_worktree() {
    let (main, _ada) = claimed_shop();
    let bob = main.worktree("bob");
    bob.replace(CONFIG, "enabled: true", "enabled: false");
    assert_eq!(bob.acc("claim src/auth").exits(1)["status"], "refused");
}

#[test]
fn an_unknown_key_names_the_nearest_and_is_renamed_by_its_fix() {
    let main = shop_with("max_concurency: 2");
    assert_eq!(main.check("ACC061")[0]["detail"]["nearest"], "max_concurrency");
    let mut editor = main.editor();
    editor.open(CONFIG);
    editor.wait_for_diagnostics(CONFIG, "ACC061", &[4]);
    editor.act(CONFIG, 4, "Rename");
    editor.wait_for_diagnostics(CONFIG, "ACC061", &[]);
    assert!(editor.text(CONFIG).ends_with("  max_concurrency: 2\n"));
}

#[test]
fn a_misspelt_base_is_reported_and_hides_no_commit() {
    for (written, lines) in [("Main", &[3][..]), ("main.", &[3]), ("not-fetched", &[])] {
        let (main, ada) = claimed_shop();
        main.replace(CONFIG, "main", written);
        let bob = main.worktree("bob");
        bob.replace(LOGIN, "three", "drei");
        bob.commit("Translate");
        assert_eq!(lines_of(&ada.check("ACC102")), [3]);
        assert_eq!(lines_of(&main.check("ACC060")), lines);
        main.replace(CONFIG, written, "main");
        assert!(main.check("ACC060").is_empty());
    }
}

#[test]
fn a_no_break_space_is_named_where_it_breaks_the_file() {
    let found = shop_with("lease:\u{a0}1h\nmax_depth: 2").check("ACC060");
    assert_eq!(lines_of(&found), [4]);
    assert!(found[0]["message"].as_str().unwrap().contains("no-break space"));
}

#[test]
fn every_key_of_the_convention_is_known_however_the_file_was_saved() {
    let text = "\
schema_version: 1
language_analyzers: {rust: true, typescript: True, javascript: yes, go: false, python: true}
ignore: [gen/]
diagnostics: {warn_only: [ACC024]}
forbidden_deps:
  - {from: src/db, to: src/api}
ownership: {strict: true}
context: {default_depth: 2, default_max_bytes: 1000, default_include: [contract]}
graph: {default_format: mermaid, default_provenance: false}
memory: {warn_bytes: 1000, timestamp_format: date}
multi_agent:
  enabled: true
  lease: 45m
  max_concurrency: '8'
  max_depth: 2
  task_timeout: 600
  resource_limits: {cpu_percent: 80, memory_mb: 4096, token_budget: 1000000}
  isolation_mode: snapshot
  conflict_policy: ask_user
engine: {anything: 1}
ai:
  # nothing yet
tools: []
discover: true
templates: {}
";
    let main = plain_shop();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf_16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.as_bytes(), windows.as_bytes(), &utf_16] {
        main.write(CONFIG, saved);
        assert_eq!(main.acc("check --severity warn").ok()["diagnostics"], json!([]));
        assert_eq!(main.acc("claim src --worker ada").ok()["claims"][0]["seconds_left"], 2700);
    }
}

#[test]
fn yaml_built_to_exhaust_a_parser_is_refused() {
    let folder = Sandbox::default().folder("project");
    let level = |n: usize| format!("k{}: &k{} [{}]\n", n + 1, n + 1, format!("*k{n},").repeat(9));
    let aliases = format!("k0: &k0 x\n{}", (0..30).map(level).collect::<String>());
    for text in [aliases, "[".repeat(100_000), "# padding\n".repeat(1_000_000)] {
        folder.write(CONFIG, text);
        assert_eq!(folder.check("ACC060").len(), 1);
    }
}

#[test]
fn claims_stay_on_for_worktrees_while_the_main_checkout_is_on_a_branch_without_the_config() {
    for was_used in [false, true] {
        let main = shop_with("lease: 45m");
        shell(&main, "git switch -qc old; git rm -rq .acc; git commit -qm Old; git switch -q main");
        let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
        if was_used {
            ada.acc("claim src/db").ok();
            ada.acc("release").ok();
        }
        main.git(&["switch", "--quiet", "old"]);
        ada.replace(CONFIG, "45m", "9h");
        ada.acc("claim src/auth").ok().says("for 45m");
        assert_eq!(bob.acc("claim src/auth").exits(1)["status"], "refused");
    }
}
