//! Ownership as an editor shows it and changes it.

use acc_tests::{EditorBuilder, Json, PERSON, each, json, uri, wait_for, wait_until_eq};

use crate::fixture::*;

#[test]
fn another_processs_claim_arrives_unasked() {
    let main = shop();
    let (ada, mut editor) = (main.worktree("ada"), main.editor());
    editor.open(LOGIN);
    editor.wait_for_message(0, |message| message["method"] == "acc/changed");
    editor.wait_for_lens(LOGIN, "1 dependent");
    let mark = editor.mark();
    ada.acc("claim src/auth --note tokens").ok();
    editor.wait_for_message(mark, |it| {
        each(&it["params"]["events"], "kind").contains(&"claimed".into())
    });
    editor.wait_for_message(mark, |message| message["method"] == "workspace/codeLens/refresh");
    let titles = ["Claimed by ada · tokens · 30m left", "src/auth", "1 dependent"];
    wait_until_eq(|| each(&editor.lenses(LOGIN), "command/title"), titles);
}

#[test]
fn hover_and_hints_say_the_same_and_only_on_lines_with_a_lens() {
    let (main, _ada) = claimed_shop();
    let editor = main.editor();
    editor.wait_for_lens(ROUTES, "src/auth: claimed by ada");
    assert!(editor.hover(LOGIN, 1).unwrap().contains("is claimed by `ada`, 30m left"));
    assert!(editor.hover(ROUTES, 1).unwrap().contains("Note: `tokens`"));
    assert_eq!(editor.hover(ROUTES, 3), None);
    let range =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 9, "character": 0 } });
    let hints =
        editor.request("textDocument/inlayHint", editor.about(LOGIN, json!({ "range": range })));
    assert!(each(&hints, "label")[0].starts_with("Claimed by ada · tokens"));
    assert_eq!(each(&hints, "position/character"), ["21"]);
}

#[test]
fn it_stays_out_of_the_way_of_the_languages_own_server() {
    let editor = shop().editor();
    for feature in ["definition", "references", "rename", "documentFormatting", "diagnostic"] {
        assert_eq!(editor.initialized["capabilities"][format!("{feature}Provider")], Json::Null);
    }
    let at = json!({ "line": 0, "character": 0 });
    let on_save = json!({ "diagnostics": [], "only": ["source.fixAll"] });
    for context in [on_save, json!({ "diagnostics": [], "triggerKind": 2 })] {
        let params = json!({ "range": { "start": at, "end": at }, "context": context });
        assert_eq!(
            editor.request("textDocument/codeAction", editor.about(LOGIN, params)),
            json!([])
        );
    }
}

#[test]
fn code_actions_claim_the_file_its_directory_or_its_functionality() {
    let main = shop();
    main.write("src/AGENTS.md", "# Source\n");
    let mut editor = main.editor();
    editor.wait_for_lens(LOGIN, "dependent");
    for (kind, scope) in [("file", LOGIN), ("directory", "src/auth"), ("functionality", "src")] {
        editor.act(LOGIN, 2, &format!("Claim {kind}"));
        assert_eq!(main.claims(), [format!("{PERSON} {scope}")]);
        editor.act(LOGIN, 2, "Release");
    }
    assert!(main.claims().is_empty());
}

#[test]
fn a_person_is_told_of_a_refusal_a_grant_and_a_loss() {
    let main = shop();
    main.acc("claim src/auth/session.ts --worker ada").ok();
    let mut editor = main.editor();
    editor.act(LOGIN, 1, "Claim directory");
    editor.wait_until_told("is claimed by `ada`");
    editor.act(SESSION, 1, "Queue for");
    main.acc("release --worker ada").ok();
    editor.wait_until_told("was granted");
    main.acc("claim src --take-over --as-coordinator --worker boss").ok();
    editor.wait_until_told("taken over by `boss`");
}

#[test]
fn every_lens_can_be_clicked() {
    let (main, _ada) = claimed_shop();
    main.write("src/auth/AGENTS.md", "# Auth\n");
    let editor = EditorBuilder::new(&main).unanswering().start();
    let dependents = editor.click(&editor.wait_for_lens(LOGIN, "1 dependent"));
    assert_eq!(each(&dependents, "uri"), [editor.uri(ROUTES)]);

    editor.click(&editor.wait_for_lens(LOGIN, "src/auth"));
    let shown = editor.wait_for_message(0, |message| message["method"] == "window/showDocument");
    assert_eq!(shown.message["params"]["uri"], editor.uri("src/auth/AGENTS.md"));

    editor.click(&editor.wait_for_lens(LOGIN, "Claimed by"));
    let asked =
        editor.wait_for_message(0, |it| it["method"] == "window/showMessageRequest").message;
    editor.send(json!({ "id": asked["id"], "result": asked["params"]["actions"][0] }));
    editor.wait_for_lens(LOGIN, "you are number 1 in the queue");
}

#[test]
fn names_and_notes_stay_text_in_lenses_and_hovers() {
    let main = shop();
    let note = "` [run](command:x) $(bug)\n# big";
    main.acc_args(&["claim", "src", "--worker", "ada", "--note", note]).ok();
    let editor = main.editor();
    let title = editor.wait_for_lens(LOGIN, "run")["command"]["title"].to_string();
    assert!(!["](", "$(", "\\n"].iter().any(|markup| title.contains(markup)), "{title}");
    assert!(editor.hover(LOGIN, 1).unwrap().contains("Note: `` ` [run](command:x) "));
}

#[test]
fn an_unsaved_buffer_is_claimed_in_its_own_checkout_until_saved_or_closed() {
    let main = shop();
    let (bob, mut editor) = (main.worktree("bob"), main.editor());
    editor.open(LOGIN);
    editor.replace(LOGIN, "one", "eins");
    wait_until_eq(|| main.claims(), [format!("{PERSON} {LOGIN}")]);
    main.acc("claim src/auth --worker ada").exits(1).says("being edited by `Tester`");
    editor.save(LOGIN);
    wait_for(|| main.claims(), Vec::is_empty);

    editor.replace(LOGIN, "two", "zwei");
    wait_for(|| main.claims(), |claims| claims.len() == 1);
    bob.acc("claim src/auth").ok();
    editor.close(LOGIN);
    wait_until_eq(|| main.claims(), ["bob src/auth"]);
}

#[test]
fn an_automatic_release_keeps_the_claims_made_by_hand() {
    let main = shop();
    let mut editor = main.editor();
    editor.open(LOGIN);
    editor.act(LOGIN, 1, "Claim file");
    editor.replace(LOGIN, "one", "eins");
    wait_for(|| main.claims(), |claims| claims.len() == 2);
    editor.save(LOGIN);
    wait_until_eq(|| each(&main.acc("agents")["claims"], "automatic"), ["false"]);
}

#[test]
fn a_buffers_claim_ends_with_an_editor_that_is_killed() {
    let main = shop();
    let mut editor = main.editor();
    editor.open(LOGIN);
    editor.replace(LOGIN, "one", "eins");
    wait_for(|| main.claims(), |claims| claims.len() == 1);
    drop(editor);
    main.acc("claim src/auth --worker ada").ok();
}

#[test]
fn a_running_editor_keeps_its_persons_leases() {
    let main = shop();
    let editor = main.editor();
    editor.request("acc/claim", json!({ "scopes": ["src/db"], "lease": "1s" }));
    main.acc("claim src/api --lease 1s --worker ada").ok();
    wait_until_eq(|| main.claims(), [format!("{PERSON} src/db")]);
    drop(editor);
    wait_for(|| main.claims(), Vec::is_empty);
}

#[test]
fn a_given_name_wins_over_the_person() {
    let main = shop();
    let options = json!({ "worker": "ada" });
    let editor = EditorBuilder::new(&main).param("initializationOptions", options).start();
    editor.request("acc/claim", json!({ "scopes": ["src/api"] }));
    editor.request("acc/claim", json!({ "scopes": ["src/db"], "worker": "bob" }));
    assert_eq!(main.claims(), ["ada src/api", "bob src/db"]);
}

#[test]
fn several_folders_are_several_projects() {
    let (main, _ada) = claimed_shop();
    let other = main.sandbox.repository("other", FILES);
    other.acc("init").ok();
    let editor = EditorBuilder::new(&main).folder(&other).start();
    let there = uri(other.path(LOGIN));
    editor.wait_for_lens(LOGIN, "Claimed by ada");
    editor.wait_for_lens(&there, "Free");
    editor.request("acc/claim", json!({ "scopes": [other.path("src/auth")] }));
    assert_eq!(other.claims(), [format!("{PERSON} src/auth")]);

    other.replace(acc_tests::CONFIG, "true", "true\n  typo: 1");
    let config = uri(other.path(acc_tests::CONFIG));
    editor.wait_for_diagnostics(&config, "ACC061", &[3]);
    let folder = json!([{ "uri": uri(&other), "name": "other" }]);
    let change =
        |event| editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    change(json!({ "added": [], "removed": folder }));
    editor.wait_for_diagnostics(&config, "ACC061", &[]);
    change(json!({ "added": folder, "removed": [] }));
    editor.wait_for_diagnostics(&config, "ACC061", &[3]);
    editor.wait_for_lens(&there, "Claimed by you");
}

#[test]
fn a_folder_below_the_root_sees_the_whole_project() {
    let (main, _ada) = claimed_shop();
    let mut editor = main.below("src/api").editor();
    editor.open("routes.ts");
    editor.wait_for_lens("routes.ts", "src/auth: claimed by ada");
    editor.act("routes.ts", 1, "Claim file");
    assert_eq!(main.acc("owner src/api/routes.ts")["owner"], PERSON);
}

#[test]
fn a_file_opened_with_no_folder_finds_its_project() {
    let (main, _ada) = claimed_shop();
    let mut editor = EditorBuilder::new(&main).param("workspaceFolders", Json::Null).start();
    editor.open(LOGIN);
    editor.wait_for_lens(LOGIN, "Claimed by ada");
}

#[test]
fn indexing_shows_progress() {
    let editor = shop().editor();
    wait_until_eq(|| each(&editor.received("$/progress"), "value/kind"), ["begin", "end"]);
}

#[test]
fn ownership_does_not_wait_for_the_index() {
    let (main, _ada) = claimed_shop();
    // Enough to index that a server which waited would never answer before the end of it.
    let long = "import { one } from '../auth/login';\n".repeat(20_000);
    (0..20).for_each(|n| main.write(&format!("src/big/{n}.ts"), &long));
    let editor = main.editor();
    assert_eq!(editor.request("acc/owner", json!({ "path": LOGIN }))["owner"], "ada");
    assert_eq!(
        each(&editor.lenses(LOGIN), "command/title"),
        ["Claimed by ada · tokens · 30m left"]
    );
}

#[test]
fn a_cancelled_wait_leaves_the_queue_and_blocks_nothing_meanwhile() {
    let (main, _ada) = claimed_shop();
    let editor = main.editor();
    let id = editor.begin("acc/claim", json!({ "scopes": ["src/auth"], "wait": 600 }));
    editor.wait_for_lens(LOGIN, "you are number 1 in the queue");
    editor.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.finish(id).unwrap_err()["code"], -32800);
    wait_until_eq(|| main.acc("agents")["queue"].clone(), json!([]));
}

#[test]
fn each_editor_guards_its_own_buffer() {
    let main = shop();
    let [mut first, mut second] = [main.editor(), main.editor()];
    for editor in [&mut first, &mut second] {
        editor.open(LOGIN);
        editor.replace(LOGIN, "one", "eins");
    }
    wait_for(|| main.claims(), |claims| claims.len() == 2);
    second.quit();
    main.acc("claim src/auth --worker ada").exits(1);
}
