//! Contracts and the config in the editor: diagnostics while typing, fixes, links and completion.

use acc_tests::{CONFIG, Editor, Json, each, json, wait_for, wait_until_eq};

use crate::contracts::{API, AUTH, DB, FORBID, IMPORT_POOL, contracted};
use crate::fixture::{LOGIN, ROUTES};

/// The completions at the end of `text`, which replaces the buffer.
fn complete(editor: &mut Editor, file: &str, text: &str) -> Json {
    editor.set_text(file, text);
    let character = text.rsplit('\n').next().unwrap().encode_utf16().count();
    let position = json!({ "line": text.matches('\n').count(), "character": character });
    editor.request("textDocument/completion", editor.about(file, json!({ "position": position })))
}

#[test]
fn an_undeclared_import_is_flagged_as_it_is_typed_and_the_fix_declares_it() {
    let mut editor = contracted().editor();
    editor.open(ROUTES);
    editor.open(API);
    editor.replace(ROUTES, "\n\n", &format!("\n/* 😀 */ {IMPORT_POOL}"));
    let found = editor.wait_for_diagnostics(ROUTES, "ACC022", &[2]);
    let range = &found[0]["range"];
    assert_eq!([&range["start"]["character"], &range["end"]["character"]], [31, 41]);
    for (before, after) in [
        (
            "# Dependencies\n\n* src/auth\n\nProse.\n",
            "# Dependencies\n\n* src/auth\n* src/db\n\nProse.\n",
        ),
        ("# Dependencies\r\n- src/auth", "# Dependencies\r\n- src/auth\r\n- src/db"),
        ("# Dependencies\n\nNone.\n", "# Dependencies\n\n- src/db\n"),
        ("# Dependencies\n- {{dependency}}\n", "# Dependencies\n- src/db\n"),
        ("# Dependencies\n# Purpose\n", "# Dependencies\n\n- src/db\n# Purpose\n"),
    ] {
        editor.set_text(API, before);
        editor.request("acc/check", json!({ "exit_zero": true }));
        editor.act(ROUTES, 2, "Declare `src/db`");
        assert_eq!(editor.text(API), after);
    }
    editor.wait_for_diagnostics(ROUTES, "ACC022", &[1]);
    // Closing drops the unsaved text.
    editor.close(API);
    editor.wait_for_diagnostics(ROUTES, "ACC022", &[2]);
    editor.close(ROUTES);
    editor.wait_for_diagnostics(ROUTES, "ACC022", &[]);
}

#[test]
fn a_forbidden_import_follows_the_source_and_the_config() {
    let shop = contracted();
    shop.write(CONFIG, FORBID);
    let mut editor = shop.editor();
    editor.open(ROUTES);
    editor.replace(ROUTES, "\n\n", &format!("\n{IMPORT_POOL}"));
    let found = editor.wait_for_diagnostics(ROUTES, "ACC024", &[2]);
    assert_eq!(found[0]["relatedInformation"][0]["location"]["uri"], editor.uri(CONFIG));
    editor.open(CONFIG);
    editor.replace(CONFIG, "src/db", "src/auth");
    editor.wait_for_diagnostics(ROUTES, "ACC024", &[1]);
    editor.replace(ROUTES, "import { one }", "// import { one }");
    editor.wait_for_diagnostics(ROUTES, "ACC024", &[]);
    editor.wait_for_diagnostics(API, "ACC020", &[3]);
}

#[test]
fn a_path_in_the_wrong_case_is_respelled() {
    let mut editor = contracted().editor();
    editor.open(API);
    for (wrong, right) in [("`src/Auth` (x)", "`src/auth` (x)"), ("[a](../AUTH)", "[a](/src/auth)")]
    {
        editor.set_text(API, &format!("# Dependencies\n- {wrong}\n"));
        let found = editor.wait_for_diagnostics(API, "ACC010", &[2]);
        assert!(found[0]["message"].as_str().unwrap().ends_with("is spelled `src/auth`"));
        editor.act(API, 2, "Change to");
        assert_eq!(editor.text(API), format!("# Dependencies\n- {right}\n"));
        editor.wait_for_diagnostics(API, "ACC010", &[]);
    }
}

#[test]
fn unopened_contracts_follow_the_disk() {
    let shop = contracted();
    shop.write(API, "# Dependencies\n- src/auth\n- src/new\n");
    let editor = shop.editor();
    editor.wait_for_diagnostics(API, "ACC010", &[3]);
    std::fs::create_dir(shop.path("src/new")).unwrap();
    editor.wait_for_diagnostics(API, "ACC010", &[]);
    std::fs::rename(shop.path("src/auth"), shop.path("src/identity")).unwrap();
    editor.wait_for_diagnostics(API, "ACC010", &[2]);
    let rebuilt = shop.acc("graph")["nodes"].clone();
    wait_until_eq(|| editor.request("acc/graph", json!({}))["nodes"].clone(), rebuilt);
    std::fs::rename(shop.path("src/identity"), shop.path("src/auth")).unwrap();
    editor.wait_for_diagnostics(API, "ACC010", &[]);
}

#[test]
fn a_contract_has_links_and_a_lens_of_its_dependents() {
    let mut editor = contracted().editor();
    editor.open_with(API, "# Dependencies\n- 😀 `src/db`\n- src/auth/login.ts\n- serde\n");
    let links = editor.request("textDocument/documentLink", editor.about(API, json!({})));
    assert_eq!(each(&links, "target"), [editor.uri(DB), editor.uri(LOGIN)]);
    assert_eq!(each(&links, "range/start/character"), ["6", "2"]);
    editor.open(AUTH);
    editor.wait_for_lens(AUTH, "1 dependent: src/api");
}

#[test]
fn dependencies_complete_with_the_imported_ones_first() {
    let shop = contracted();
    shop.write(ROUTES, IMPORT_POOL);
    shop.write("my lib/a.ts", "");
    let mut editor = shop.editor();
    editor.open(API);
    let items = complete(&mut editor, API, "# Dependencies\n- src/");
    assert_eq!(each(&items, "textEdit/newText"), ["src/db", "`my lib`", "src/auth"]);
    assert_eq!(items[0]["textEdit"]["range"]["start"]["character"], 2);
    assert_eq!(items[0]["documentation"], "Stores.");
    let items = complete(&mut editor, API, "# Dependencies\n- src/db\n- [auth](sr");
    assert_eq!(each(&items, "textEdit/newText"), ["my lib", "src/auth"]);
    assert_eq!(items[0]["textEdit"]["range"]["start"]["character"], 9);
    assert_eq!(complete(&mut editor, API, "# Dependencies\n# Purpose\nsrc/"), Json::Null);
}

#[test]
fn the_config_completes_and_explains_itself() {
    let mut editor = contracted().editor();
    editor.open(CONFIG);
    for (typed, offered) in [
        ("mul", "multi_agent: "),
        ("multi_agent:\r\n  enabled: true\r\n  resource_limits:\r\n    ", "memory_mb: "),
        ("multi_agent:\n  isolation_mode: ", "git_worktree"),
        ("multi_agent:\n  conflict_policy: a", "ask_user"),
        ("multi_agent:\n  enabled:", " true"),
        ("graph:\n  default_format: ", "mermaid"),
        ("forbidden_deps:\n  - from: a\n    ", "to: "),
        ("language_analyzers:\n  ", "python: "),
        ("language_analyzers:\n  go: ", "false"),
    ] {
        let texts = each(&complete(&mut editor, CONFIG, typed), "textEdit/newText");
        assert!(texts.iter().any(|text| text == offered), "{typed}: {texts:?}");
    }
    editor.set_text(CONFIG, "multi_agent:\n  max_concurrency: 2\n  nonsense: 1\n");
    let hover = wait_for(|| editor.hover(CONFIG, 2), Option::is_some).unwrap();
    assert!(hover.contains("max\\_concurrency") && hover.ends_with("Default: `4`"), "{hover}");
    assert_eq!(editor.hover(CONFIG, 3), None);
}
