//! A person's editor beside an agent that holds the same file in the same checkout.

use acc_tests::{Checkout, Editor, EditorBuilder, PERSON, each, json, wait_for, wait_until_eq};

use crate::fixture::*;

/// Runs `story` with a client that says nothing of typing, and with one that does.
fn beside_ada(story: impl Fn(&Checkout, Editor)) {
    for reports_typing in [false, true] {
        let main = shop();
        main.acc(&format!("claim {LOGIN} --worker ada")).ok();
        let editor = start(&main, reports_typing);
        story(&main, editor);
    }
}

fn start(main: &Checkout, reports_typing: bool) -> Editor {
    let options = json!({ "reportsTyping": reports_typing });
    EditorBuilder::new(main).param("initializationOptions", options).start()
}

fn type_over(editor: &mut Editor, file: &str, old: &str, new: &str) {
    editor.replace(file, old, new);
    editor.report_typing(file);
}

/// Returns once all that the editor has sent is in the ledger.
fn catch_up(main: &Checkout, editor: &mut Editor) {
    editor.open(POOL);
    type_over(editor, POOL, "size", "size_");
    let is_claimed = || main.claims().contains(&format!("{PERSON} {POOL}"));
    wait_until_eq(is_claimed, true);
    editor.close(POOL);
    wait_until_eq(is_claimed, false);
}

fn assert_nobody_was_blamed(main: &Checkout) {
    let log = main.acc("log");
    assert!(!each(&log["events"], "kind").contains(&"trespass".into()), "{}", log["events"]);
}

fn wait_until_ada_is_told(main: &Checkout, words: &str) {
    let notices = || each(&main.acc("agents --worker ada").envelope["notices"], "message");
    wait_for(notices, |notices| notices.iter().any(|notice| notice.contains(words)));
}

#[test]
fn reloads_that_lag_behind_quick_writes_are_nobodys_typing() {
    beside_ada(|main, mut editor| {
        editor.open(LOGIN);
        let first = main.read(LOGIN);
        for burst in 0..100 {
            // Every other burst ends on the text that it began with.
            let numbers = [2 * burst, 2 * burst + 1, 2 * (burst + burst % 2)];
            let texts = numbers.map(|number| format!("{first}// {number}\n"));
            texts.iter().for_each(|text| main.write(LOGIN, text));
            texts.iter().for_each(|text| editor.set_text(LOGIN, text));
            // The answer shows that the server has read them.
            editor.request("acc/projects", json!({}));
        }
        catch_up(main, &mut editor);
        assert_nobody_was_blamed(main);
        type_over(&mut editor, LOGIN, "three", "drei");
        editor.wait_for_diagnostics(LOGIN, "ACC102", &[3]);
    });
}

#[test]
fn a_line_that_the_holder_rewrites_is_no_longer_the_persons() {
    beside_ada(|main, mut editor| {
        editor.open(LOGIN);
        type_over(&mut editor, LOGIN, "three", "drei");
        type_over(&mut editor, LOGIN, "seven", "sieben");
        editor.save(LOGIN);
        editor.wait_for_diagnostics(LOGIN, "ACC102", &[3, 7]);
        main.write(LOGIN, main.read(LOGIN).replace("drei", "trois").replace("six", "seis"));
        editor.set_text(LOGIN, &main.read(LOGIN));
        editor.wait_for_diagnostics(LOGIN, "ACC102", &[7]);
        main.git(&["restore", LOGIN]);
        editor.wait_for_diagnostics(LOGIN, "ACC102", &[]);
    });
}

#[test]
fn a_restored_buffer_names_nobody_until_it_is_saved_over_the_holders_work() {
    beside_ada(|main, mut editor| {
        let unsaved = main.read(LOGIN).replace("three", "drei");
        main.write(LOGIN, main.read(LOGIN).replace("five", "cinq") + "// a\n// b\n");
        editor.open_with(LOGIN, &unsaved);
        editor.report_typing(LOGIN);
        catch_up(main, &mut editor);
        assert_nobody_was_blamed(main);
        editor.save(LOGIN);
        wait_until_ada_is_told(main, "`Tester` saved `src/auth/login.ts` over newer changes");
        editor.wait_for_diagnostics(LOGIN, "ACC102", &[3, 5, 8]);
    });
}

#[test]
fn a_save_over_the_holders_work_is_told_and_an_ordinary_one_is_not() {
    beside_ada(|main, mut editor| {
        editor.open(LOGIN);
        type_over(&mut editor, LOGIN, "three", "drei");
        editor.save(LOGIN);
        catch_up(main, &mut editor);
        assert!(!main.acc("log")["events"].to_string().contains("over newer changes"));
        type_over(&mut editor, LOGIN, "seven", "sieben");
        main.replace(LOGIN, "five", "cinq");
        editor.save(LOGIN);
        wait_until_ada_is_told(main, "over newer changes");
        editor.wait_for_diagnostics(LOGIN, "ACC102", &[3, 5, 7]);
        assert_eq!(main.claims(), [format!("ada {LOGIN}")]);
    });
}

#[test]
fn a_claim_follows_a_rename_and_outlives_a_deletion_and_its_holder_is_told() {
    beside_ada(|main, editor| {
        std::fs::rename(main.path("src/auth"), main.path("src/entry")).unwrap();
        let file = json!({ "oldUri": editor.uri("src/auth"), "newUri": editor.uri("src/entry") });
        editor.notify("workspace/didRenameFiles", json!({ "files": [file] }));
        wait_until_ada_is_told(main, "`Tester` renamed `src/auth` to `src/entry`");
        std::fs::remove_dir_all(main.path("src/entry")).unwrap();
        let file = json!({ "uri": editor.uri("src/entry") });
        editor.notify("workspace/didDeleteFiles", json!({ "files": [file] }));
        wait_until_ada_is_told(main, "`Tester` deleted `src/entry`");
        assert_eq!(main.claims(), [format!("ada {LOGIN}"), "ada src/entry/login.ts".into()]);
    });
}

#[test]
fn an_ignored_file_is_claimed_and_none_of_it_is_stored() {
    let main = shop();
    main.write(".git/info/exclude", ".env\nlogin.ts\n");
    main.write(".env", "KEY=old\n");
    let mut editor = main.editor();
    editor.open(".env");
    editor.replace(".env", "old", "secret");
    wait_until_eq(|| main.claims(), [format!("{PERSON} .env")]);
    editor.close(".env");
    catch_up(&main, &mut editor);
    assert_eq!(["KEY=old", "KEY=secret"].map(|line| has_stored(&main, line)), [false; 2]);

    // A pattern does not apply to a tracked file.
    editor.open(LOGIN);
    editor.replace(LOGIN, "export const one = 1;", "typed");
    wait_until_eq(|| has_stored(&main, "typed"), true);
}

#[test]
fn earlier_work_is_not_new_after_its_worktree_was_out_of_sight() {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    bob.replace(LOGIN, "three", "drei");
    main.acc("check").ok();
    ada.acc("claim src/auth").ok();
    bob.write(LOGIN, bob.read(LOGIN));
    bob.commit("Translate");
    // This is what a server sees in the midst of `git worktree move`.
    let moved = bob.root.with_file_name("moved");
    std::fs::rename(&bob.root, &moved).unwrap();
    main.acc("check").ok();
    main.git(&["worktree", "repair", moved.to_str().unwrap()]);
    assert!(ada.check("ACC102").is_empty());
    ada.below("../moved").replace(LOGIN, "seven", "sieben");
    assert_eq!(lines_of(&ada.check("ACC102")), [7]);
}
