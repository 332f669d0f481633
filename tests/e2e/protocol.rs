//! The server against what clients really send, and the known faults of its LSP library.

use std::os::unix::fs::symlink;

use acc_tests::{Editor, EditorBuilder, Json, each, json, uri, wait_until_eq};

use crate::fixture::*;

/// 500 changes, each of which needs the one before it. Lines 3 and 7 end up changed.
fn type_a_burst(editor: &mut Editor) {
    editor.open(LOGIN);
    editor.replace(LOGIN, "three", "<0>");
    for n in 0..500 {
        let breaks = if n % 2 == 0 { ["", "\n"] } else { ["\n", ""] };
        editor.replace(LOGIN, &format!("<{n}>{}", breaks[0]), &format!("<{}>{}", n + 1, breaks[1]));
    }
    editor.replace(LOGIN, "seven", "sieben");
}

#[test]
fn a_burst_of_changes_is_applied_in_order() {
    let (main, _ada) = claimed_shop();
    let mut editor = main.editor();
    type_a_burst(&mut editor);
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[3, 7]);
    editor.replace(LOGIN, "<500>", "three");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[7]);
}

#[test]
fn a_client_that_answers_nothing_blocks_neither_work_nor_exit() {
    let (main, _ada) = claimed_shop();
    let mut editor = EditorBuilder::new(&main).unanswering().start();
    type_a_burst(&mut editor);
    editor.wait_for_message(0, |message| message["method"] == "workspace/codeLens/refresh");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[3, 7]);
    editor.begin("acc/claim", json!({ "scopes": ["src/auth"], "wait": 600 }));
    assert_eq!(editor.quit(), Some(0));
}

#[test]
fn late_failed_and_stray_replies_do_no_harm() {
    let editor = EditorBuilder::new(&shop()).unanswering().start();
    let is_refresh = |message: &Json| message["method"] == "workspace/codeLens/refresh";
    let mut unanswered = Vec::new();
    for scope in ["a", "b"] {
        let mark = editor.mark();
        editor.request("acc/claim", json!({ "scopes": [scope] }));
        unanswered.push(editor.wait_for_message(mark, is_refresh).message["id"].clone());
    }
    editor.send(json!({ "id": unanswered[0], "result": null }));
    editor.send(json!({ "id": unanswered[1], "error": { "code": -32601, "message": "no" } }));
    editor.send(json!({ "id": "never asked", "result": null }));
    editor.notify("$/cancelRequest", json!({ "id": 12345 }));
    editor.wait_for_lens(LOGIN, "Free");
    assert_eq!(editor.quit(), Some(0));
}

#[test]
fn the_server_ends_with_its_client() {
    let main = shop();
    let mut editor = main.editor();
    editor.notify("exit", Json::Null);
    assert_eq!(editor.wait_for_exit(), Some(1), "exit without shutdown");
    let mut editor = main.editor();
    editor.hang_up();
    assert_eq!(editor.wait_for_exit(), Some(1));
}

#[test]
fn positions_count_utf_16_units() {
    let main = shop();
    main.write(LOGIN, "// é🙂 end\r\nconst 名 = '🙂🙂' + x;\r\n");
    main.commit("Use other scripts");
    main.worktree("ada").acc("claim src/auth").ok();
    let mut editor = main.editor();
    editor.open(LOGIN);
    editor.replace(LOGIN, "x;", "y;");
    let shown = editor.wait_for_diagnostics(LOGIN, "ACC102", &[2]);
    assert_eq!(shown[0]["range"]["end"], json!({ "line": 1, "character": 21 }));
    editor.replace(LOGIN, "'🙂🙂' + y;", "'🙂🙂' + x;");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[]);
}

#[test]
fn any_spelling_of_a_uri_is_understood_and_echoed() {
    let (main, _ada) = claimed_shop();
    symlink(&main.root, main.sandbox.root.join("link")).unwrap();
    let (root, link) = (uri(&main), uri(main.sandbox.root.join("link")));
    let mut editor = main.editor();
    for spelling in [
        format!("{root}/src/auth/[id].ts"),
        format!("{root}/src/auth/%5bid%5d.ts"),
        format!("{root}/src/%61uth/a%20b%3Aé.ts"),
        format!("{link}/src/auth/new.ts"),
        format!("{}/src/auth/new.ts", root.replace("file://", "file://localhost")),
    ] {
        editor.open_with(&spelling, "");
        editor.wait_for_lens(&spelling, "Claimed by ada");
        editor.set_text(&spelling, "typed\n");
        editor.wait_for_diagnostics(&spelling, "ACC102", &[1]);
        editor.close(&spelling);
        editor.wait_for_diagnostics(&spelling, "ACC102", &[]);
    }
}

#[test]
fn only_local_file_uris_are_files() {
    let main = shop();
    let mut editor = main.editor();
    for scheme in ["git:", "untitled:", "file://server.invalid"] {
        let other = editor.uri(LOGIN).replace("file://", scheme);
        editor.open_with(&other, "");
        editor.set_text(&other, "typed\n");
        assert_eq!(editor.lenses(&other), Json::Null);
    }
    editor.open(POOL);
    editor.replace(POOL, "4", "8");
    wait_until_eq(|| each(&main.acc("agents")["claims"], "scope"), [POOL]);
}

#[test]
fn parameters_may_be_missing_or_empty() {
    let (main, _ada) = claimed_shop();
    let editor = main.editor();
    for params in [Json::Null, json!({}), json!([])] {
        assert_eq!(editor.request("acc/agents", params)["claims"][0]["worker"], "ada");
    }
    assert_eq!(editor.request("shutdown", json!({})), Json::Null);
}

#[test]
fn a_malformed_request_gets_a_clear_error_and_nothing_is_lost() {
    let (main, _ada) = claimed_shop();
    let editor = main.editor();
    for (method, params, code, why) in [
        ("acc/nonsense", json!({}), -32601, "not found"),
        ("acc/claim", json!({}), -32602, "at least one scope"),
        ("acc/claim", json!({ "scope": "src" }), -32602, "unknown field `scope`"),
        ("acc/claim", json!({ "scopes": 7 }), -32602, "expected a sequence"),
        ("acc/claim", json!(["src"]), -32602, "must be an object"),
        ("acc/claim", json!({ "scopes": ["../x"] }), -32803, "ACC080"),
        ("acc/owner", json!({ "path": "src", "root": "/" }), -32602, "no open folder"),
        ("textDocument/hover", json!({}), -32602, "missing field"),
        ("workspace/executeCommand", json!({ "command": "rm" }), -32602, "no command"),
    ] {
        let error = editor.try_request(method, params).unwrap_err();
        assert_eq!(error["code"], code, "{error}");
        assert!(error["message"].as_str().unwrap().contains(why), "{error}");
    }
    for (bytes, code) in [
        (&b"Content-Length: 5\r\n\r\n{oops"[..], -32700),
        (b"Content-Length: 2\r\n\r\n\xff\xfe", -32700),
        (b"Content-Length: many\r\n\r\n", -32700),
        (b"Content-Length: 2\r\n\r\n[]", -32600),
    ] {
        let mark = editor.mark();
        editor.send_raw(bytes);
        editor.wait_for_message(mark, |message| message["error"]["code"] == code);
    }
    editor.wait_for_lens(LOGIN, "Claimed by ada");
}

#[test]
fn binary_and_half_typed_files_and_impossible_edits_stop_nothing() {
    let (main, _ada) = claimed_shop();
    main.write("src/blob.ts", b"\0\xff\xfe import");
    let mut editor = main.editor();
    editor.open_with("src/blob.ts", "\0\u{fffd}");
    editor.open(ROUTES);
    editor.replace(ROUTES, "export const route = one;", "import { from \"../d");
    let far = json!({ "line": 999, "character": 999 });
    let change =
        json!({ "range": { "start": far, "end": { "line": 2, "character": 99 } }, "text": "(" });
    for file in [ROUTES, "never/opened.ts"] {
        let document = json!({ "uri": editor.uri(file), "version": 9 });
        let params = json!({ "textDocument": document, "contentChanges": [change] });
        editor.notify("textDocument/didChange", params);
    }
    editor.notify("textDocument/didChange", json!({ "nonsense": true }));
    assert_eq!(editor.hover(ROUTES, 500), None);
    editor.wait_for_lens(ROUTES, "src/auth: claimed by ada");
    assert_eq!(editor.quit(), Some(0));
}
