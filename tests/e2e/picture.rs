//! The live picture: lenses on what other checkouts are changing, and `diff`.

use acc_tests::{Checkout, Editor, EditorBuilder, Json, each, json, wait_until_eq};

use crate::fixture::*;

const CLASS: &str = "\
import { one } from \"../auth/login\";

export class Pool {
  size = one;

  get(): number {
    return 1;
  }

  put(): number {
    return 2;
  }
}

export function connect(url: string): Pool {
  return new Pool();
}
";

/// The main checkout, and the worktree of the worker `ada`.
fn pool() -> (Checkout, Checkout) {
    let main = shop();
    main.write(POOL, CLASS);
    main.write("notes.txt", "a\nb\nc\nd\n");
    main.commit("Add a pool");
    let ada = main.worktree("ada");
    ada.acc("claim docs").ok();
    (main, ada)
}

/// Waits for the lenses about changes elsewhere, each as `LINE TITLE`.
#[track_caller]
fn shows(editor: &Editor, file: &str, wanted: &[&str]) {
    let describe = |lens: &Json| {
        let line = lens["range"]["start"]["line"].as_u64().unwrap() + 1;
        format!("{line} {}", lens["command"]["title"].as_str().unwrap())
    };
    let look = || -> Vec<String> {
        let lenses = editor.lenses(file);
        let all = lenses.as_array().unwrap().iter();
        all.filter(|lens| lens["data"]["kind"] == "change").map(describe).collect()
    };
    wait_until_eq(look, wanted);
}

#[test]
fn each_kind_of_change_has_its_lens() {
    let (main, ada) = pool();
    let mut editor = main.editor();
    editor.open(POOL);
    let cases: [(&str, &str, &[&str]); 8] = [
        ("return 2", "return 3", &["10 ada is changing Pool.put"]),
        ("size = one", "size = 4", &["3 ada is changing Pool"]),
        ("connect(", "open(", &["15 ada is changing connect"]),
        ("  put()", "  end(): void {}\n\n  put()", &["3 ada is changing Pool"]),
        ("  get(): number {\n    return 1;\n  }\n\n", "", &["6 ada is changing Pool.get"]),
        ("  return new", "  // Fresh.\n  return new", &["15 ada is changing connect"]),
        ("export class", "const a = 1;\n\nexport class", &["3 ada is changing lines here"]),
        ("one", "two", &["1 ada is changing lines here", "3 ada is changing Pool"]),
    ];
    for (old, new, lenses) in cases {
        ada.write(POOL, CLASS.replace(old, new));
        shows(&editor, POOL, lenses);
    }
    ada.git(&["rm", "--quiet", "--force", POOL]);
    shows(&editor, POOL, &["1 ada is deleting or moving this file"]);

    ada.write("notes.txt", "a\nB\nc\nD\n");
    shows(&editor, "notes.txt", &["2 ada is changing lines here"]);
    main.worktree("w1").write("new.txt", "theirs\n");
    editor.open_with("new.txt", "mine\n");
    shows(&editor, "new.txt", &["1 Someone is adding this file too in worktree w1"]);
}

#[test]
fn a_lens_follows_my_edits_and_ends_when_i_have_the_change() {
    let (main, ada) = pool();
    ada.replace(POOL, "return 1", "return 7");
    ada.replace(POOL, "new Pool()", "new Pool(url)");
    let mut editor = main.editor();
    editor.open(POOL);
    let (class, function) = CLASS.split_at(CLASS.find("export function").unwrap());
    editor.set_text(POOL, &format!("{function}{class}"));
    shows(&editor, POOL, &["1 ada is changing connect", "9 ada is changing Pool.get"]);
    editor.set_text(POOL, &CLASS.replace("return 1", "return 7"));
    shows(&editor, POOL, &["15 ada is changing connect"]);

    assert!(editor.hover(POOL, 15).unwrap().starts_with("`ada` is changing `connect`\n- Branch"));
    let [start, end] = [1, 20].map(|line| json!({ "line": line, "character": 0 }));
    let range = editor.about(POOL, json!({ "range": { "start": start, "end": end } }));
    let hints = editor.request("textDocument/inlayHint", range);
    assert_eq!(each(&hints, "label"), ["ada is changing connect"]);
}

#[test]
fn work_that_my_branch_grew_out_of_has_no_lens() {
    let (main, ada) = pool();
    let bob = main.worktree("bob");
    ada.replace(POOL, "return 1", "return 7");
    ada.commit("Seven");
    bob.git(&["merge", "--quiet", "ada"]);
    bob.replace(POOL, "return 7", "return 8");
    ada.replace(POOL, "return 2", "return 9");
    shows(&bob.editor(), POOL, &["10 ada is changing Pool.put"]);
}

#[test]
fn an_unsaved_change_names_its_typist_and_says_that_its_text_is_missing() {
    let (main, ada) = pool();
    let (editor, mut typist) = (ada.editor(), main.editor());
    typist.open(POOL);
    typist.replace(POOL, "return 1", "return 7");
    shows(&editor, POOL, &["6 Tester is changing Pool.get in the main checkout · unsaved edits"]);
    let text = ada.acc_text(&["diff", POOL]);
    assert!(text.contains("All of this change is in an unsaved buffer"), "{text}");

    typist.save(POOL);
    shows(&editor, POOL, &["6 Someone is changing Pool.get in the main checkout"]);
    typist.replace(POOL, "return 2", "return 9");
    editor.click(&editor.wait_for_lens(POOL, "Pool.put"));
    let shown = editor.wait_for_message(0, |it| it["method"] == "window/showDocument").message;
    let file = shown["params"]["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    let diff = std::fs::read_to_string(file).unwrap();
    assert!(file.contains("/home/cache/acc-lsp/diffs/pool.ts."), "{file}");
    assert!(diff.contains("Further edits are in an unsaved buffer"), "{diff}");
    assert!(diff.contains("-    return 1;\n+    return 7;\n") && !diff.contains("return 9"));
}

#[test]
fn a_diff_starts_where_the_checkout_left_the_base_and_git_can_apply_it() {
    let (main, ada) = pool();
    let bob = main.worktree("bob");
    ada.replace(POOL, "size = one", "size = 4");
    ada.commit("Four");
    ada.replace(POOL, "  return new Pool();\n}\n", "\treturn new Pool();\n}\n// End.\n");
    ada.write("new.txt", "new\n");
    ada.git(&["rm", "--quiet", "notes.txt"]);
    main.replace(POOL, "return 2", "return 3");
    main.commit("Move on");

    let outside_ledger = || {
        let mut all = snapshot(&main.sandbox.root);
        all.retain(|path, _| !path.starts_with(main.path(".git/acc")));
        all
    };
    let before = outside_ledger();
    let patches = [POOL, "new.txt", "notes.txt"].map(|path| main.acc_text(&["diff", path]));
    assert!(before == outside_ledger());
    bob.write("../all.diff", patches.concat());
    bob.git(&["apply", "../all.diff"]);
    assert_eq!([bob.read(POOL), bob.read("new.txt")], [ada.read(POOL), ada.read("new.txt")]);
    assert!(!bob.path("notes.txt").exists());

    assert_eq!(each(&main.acc("diff new.txt").ok()["diffs"], "branch"), ["ada", "bob"]);
    assert_eq!(each(&main.acc("diff new.txt --of ADA").ok()["diffs"], "text"), ["new\n"]);
}

#[test]
fn a_diff_follows_a_file_that_was_moved() {
    const MOVED: &str = "lib/the pool.ts";
    let (main, ada) = pool();
    ada.write(MOVED, ada.read(POOL));
    std::fs::remove_file(ada.path(POOL)).unwrap();
    assert!(main.acc_text(&["diff", POOL]).contains("was moved to `lib/the pool.ts`"));

    ada.replace(MOVED, "size = one", "size = 4");
    let diffs = main.acc_args(&["diff", POOL]).ok()["diffs"].clone();
    assert_eq!(each(&diffs, "moved_to"), [MOVED]);
    assert_eq!(each(&diffs, "text"), [ada.read(MOVED)]);
    main.write("../moved.diff", main.acc_text(&["diff", POOL]));
    main.git(&["apply", "../moved.diff"]);
    assert_eq!(main.read(MOVED), ada.read(MOVED));
    assert!(!main.path(POOL).exists());
}

#[test]
fn a_diff_says_what_it_cannot_show() {
    let (main, ada) = pool();
    main.acc("diff src").exits(2).says("is a directory");
    main.acc("diff notes.txt --of adda").exits(2).says("`adda`");
    assert!(main.acc_text(&["diff", "notes.txt"]).contains("No other checkout is changing"));
    ada.write("notes.txt", "\u{1b}[2Jgone\n");
    assert!(main.acc_text(&["diff", "notes.txt"]).contains("+ [2Jgone"));
    ada.write("notes.txt", "\0\0");
    assert!(main.acc_text(&["diff", "notes.txt"]).contains("binary"));
}

#[test]
fn a_claim_is_said_in_full_on_the_first_import_only() {
    let (main, _ada) = claimed_shop();
    main.write(ROUTES, "import \"../auth/login\";\nimport \"../auth/session\";\n");
    let editor = main.editor();
    editor.wait_for_lens(ROUTES, "src/auth: claimed by ada · tokens · 30m left");
    assert_eq!(
        each(&editor.lenses(ROUTES), "command/title").pop().unwrap(),
        "src/auth: claimed by ada"
    );
}

#[test]
fn only_clients_that_may_draw_icons_get_zero_width_spaces() {
    let main = shop();
    main.acc("claim src --worker ada --note $(zap)").ok();
    for (name, note) in [("Neovim", "$(zap)"), ("helix", "$(zap)"), ("Cursor", "$\u{200b}(zap)")] {
        let editor = EditorBuilder::new(&main).param("clientInfo", json!({ "name": name })).start();
        editor.wait_for_lens(LOGIN, note);
    }
}
