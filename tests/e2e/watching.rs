//! The server follows the disk by itself: no client here reports a file's change.

use acc_tests::{Editor, Sandbox, each, json, wait_for, wait_until_eq};

use crate::fixture::*;

/// Waits until exactly `files` import something.
#[track_caller]
fn importers_are(editor: &Editor, files: &[&str]) {
    let edges = || editor.request("acc/graph", json!({ "files": true }))["edges"].clone();
    wait_until_eq(|| each(&edges(), "from"), files);
}

#[test]
fn files_and_directories_come_move_and_go() {
    let main = shop();
    let mut editor = main.editor();
    editor.open(LOGIN);
    editor.wait_for_lens(LOGIN, "1 dependent");
    let mark = editor.mark();
    main.write("src/new/deep/a.ts", "import '../../auth/login';\n");
    editor.wait_for_message(mark, |message| message["method"] == "workspace/codeLens/refresh");
    editor.wait_for_lens(LOGIN, "2 dependents");
    std::fs::rename(main.path("src/new"), main.path("src/moved")).unwrap();
    importers_are(&editor, &[ROUTES, "src/moved/deep/a.ts"]);
    std::fs::rename(main.path("src/moved/deep/a.ts"), main.path("src/moved/deep/b.ts")).unwrap();
    importers_are(&editor, &[ROUTES, "src/moved/deep/b.ts"]);
    std::fs::remove_dir_all(main.path("src/moved")).unwrap();
    main.write("src/moved/deep/c.ts", "import '../../auth/login';\n");
    importers_are(&editor, &[ROUTES, "src/moved/deep/c.ts"]);
    main.write(".gitignore", "moved/\n");
    std::fs::remove_file(main.path(ROUTES)).unwrap();
    editor.wait_for_lens(LOGIN, "0 dependents");
}

#[test]
fn a_buffer_counts_instead_of_the_disk_while_it_is_open() {
    let mut editor = shop().editor();
    editor.open(POOL);
    editor.replace(POOL, "export", "import '../auth/login';\nexport");
    editor.wait_for_lens(LOGIN, "2 dependents");
    editor.close(POOL);
    editor.wait_for_lens(LOGIN, "1 dependent");
}

#[test]
fn a_branch_switch_changes_the_graph_and_the_board() {
    let (main, ada) = claimed_shop();
    ada.git(&["switch", "--quiet", "--create", "side"]);
    ada.git(&["mv", "src/api", "src/web"]);
    ada.commit("Move");
    let editor = ada.editor();
    importers_are(&editor, &["src/web/routes.ts"]);
    ada.git(&["switch", "--quiet", "ada"]);
    importers_are(&editor, &[ROUTES]);
    wait_until_eq(|| main.acc("agents")["claims"][0]["branch"].clone(), "ada");
}

#[test]
fn an_edit_of_tsconfig_changes_what_imports_mean() {
    let main = shop();
    main.write(POOL, "import '@auth/login';\n");
    let editor = main.editor();
    importers_are(&editor, &[ROUTES]);
    main.write("tsconfig.json", r#"{"compilerOptions":{"paths":{"@auth/*":["./src/auth/*"]}}}"#);
    importers_are(&editor, &[ROUTES, POOL]);
}

#[test]
fn an_edit_of_cargo_toml_changes_what_imports_mean() {
    let package = |name| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = [\"app\", \"store\"]\n"),
        ("app/Cargo.toml", &package("app")),
        ("app/src/main.rs", "use db::Pool;\n"),
        ("store/Cargo.toml", &package("store")),
        ("store/src/lib.rs", "pub struct Pool;\n"),
    ];
    let main = Sandbox::default().repository("crates", &files);
    main.acc("init").ok();
    let editor = main.editor();
    editor.wait_for_lens("store/src/lib.rs", "0 dependents");
    let dependency = "[dependencies]\ndb = { package = \"store\", path = \"../store\" }\n";
    main.write("app/Cargo.toml", package("app") + dependency);
    editor.wait_for_lens("store/src/lib.rs", "1 dependent");
}

#[test]
fn a_worktree_added_later_is_watched_and_one_removed_loses_its_claims() {
    let main = shop();
    let mut editor = main.editor();
    editor.act(LOGIN, 1, "Claim file");
    editor.wait_for_lens(LOGIN, "1 dependent");
    // Twice, since git removes its directory of worktrees with the last of them.
    for name in ["bob", "cy"] {
        let worktree = main.worktree(name);
        worktree.replace(LOGIN, "three", "drei");
        editor.wait_for_diagnostics(LOGIN, "ACC102", &[3]);
        worktree.acc("claim src/db").ok();
        main.git(&["worktree", "remove", "--force", name]);
        editor.wait_for_diagnostics(LOGIN, "ACC102", &[]);
        editor.wait_for_lens(POOL, "Free");
    }
}

#[test]
fn a_removed_worktrees_claims_block_nobody_even_with_no_server_running() {
    let (main, _ada) = claimed_shop();
    main.git(&["worktree", "remove", "ada"]);
    main.acc("claim src/auth --worker bob").ok();
    assert_eq!(main.acc("agents --worker ada").notices(), ["lost"]);
}

#[test]
fn a_moved_worktree_keeps_its_claims_and_is_still_watched() {
    let (main, _ada) = claimed_shop();
    let editor = main.editor();
    editor.request("acc/claim", json!({ "scopes": [POOL] }));
    let moved = main.sandbox.root.join("moved");
    main.git(&["worktree", "move", "ada", moved.to_str().unwrap()]);
    main.sandbox.folder("moved").replace(POOL, "4", "8");
    editor.wait_for_diagnostics(POOL, "ACC102", &[1]);
    wait_for(|| main.claims(), |claims| claims.contains(&"ada src/auth".into()));
}
