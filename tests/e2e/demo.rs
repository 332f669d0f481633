//! `demo`, and the story that it sets up.

use acc_tests::{Sandbox, each};

use crate::fixture::*;

#[test]
fn the_demo_is_a_real_repository_with_claims_and_a_collision() {
    let sandbox = Sandbox::default();
    let demo = sandbox.folder("home").acc("demo ../demo").ok();
    assert_eq!(each(&demo["diagnostics"], "code"), ["ACC107", "ACC102"]);

    let main = sandbox.folder("demo/shop");
    assert_eq!(demo["root"], main.root.to_str().unwrap());
    assert_eq!(main.git(&["worktree", "list"]).lines().count(), 4);
    assert!(main.claims().contains(&"auth-agent src/auth".to_owned()));
    main.editor().wait_for_lens(demo["file"].as_str().unwrap(), "Claimed by auth-agent");
}

#[test]
fn the_demo_picks_a_directory_and_says_how_to_open_it() {
    let text = Sandbox::default().folder("home").acc_text(&["demo"]);
    for words in ["acc-demo-1/shop", "auth-agent", "ACC102", "nvim "] {
        assert!(text.contains(words), "{words}: {text}");
    }
}

#[test]
fn the_demo_leaves_a_directory_that_is_in_use_alone() {
    let main = plain_shop();
    main.acc("demo .").exits(1).says("is not empty");
    assert_eq!(main.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_claim_shows_in_the_editor_on_the_file_and_on_imports_of_it() {
    let (main, _ada) = claimed_shop();
    let mut editor = main.editor();
    editor.open(LOGIN);
    editor.wait_for_lens(LOGIN, "Claimed by ada · tokens · 30m left");
    editor.wait_for_lens(ROUTES, "src/auth: claimed by ada");
    editor.replace(LOGIN, "three", "drei");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[3]);
    assert_eq!(editor.quit(), Some(0));
}
