//! ACC102: what counts as a change inside another's claim, where it shows, and when it ends.
//!
//! Each story runs twice: seen only by `check` at its end, and followed by a server throughout.

use std::time::Duration;

use acc_tests::{Checkout, Editor, json, wait_until_eq};

use crate::fixture::*;

/// `ada` holds `src/auth` from her worktree, and `bob` works in his.
struct Scene {
    main: Checkout,
    ada: Checkout,
    bob: Checkout,
    /// Servers in the worktrees of `ada` and `bob`.
    editors: Option<[Editor; 2]>,
}

fn unclaimed(story: impl Fn(&Scene)) {
    for is_watched in [false, true] {
        let main = shop();
        let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
        let editors = is_watched.then(|| [ada.editor(), bob.editor()]);
        story(&Scene { main, ada, bob, editors });
    }
}

fn claimed(story: impl Fn(&Scene)) {
    unclaimed(|scene| {
        scene.ada.acc("claim src/auth").ok();
        story(scene);
    });
}

impl Scene {
    /// ACC102 is on these lines of `file`, for `ada` and for `bob`.
    #[track_caller]
    fn shows_on(&self, file: &str, lines: [&[u64]; 2]) {
        // The servers go first, since `check` would do their work for them.
        for (editor, lines) in self.editors.iter().flatten().zip(lines) {
            editor.wait_for_diagnostics(file, "ACC102", lines);
        }
        for (checkout, lines) in [&self.ada, &self.bob].into_iter().zip(lines) {
            let mut found = checkout.check("ACC102");
            found.retain(|found| found["path"] == file);
            assert_eq!(lines_of(&found), lines, "in {:?}", checkout.root);
        }
    }

    #[track_caller]
    fn shows(&self, lines: &[u64]) {
        self.shows_on(LOGIN, [lines, lines]);
    }

    /// Nothing has ever been reported, up to a later edit that is.
    #[track_caller]
    fn has_been_quiet(&self) {
        self.shows(&[]);
        self.bob.replace(SESSION, "30", "5");
        self.shows_on(SESSION, [&[1], &[1]]);
        let log = self.main.acc("log")["events"].to_string();
        assert!(!log.contains(LOGIN), "{log}");
    }

    /// Commits an edit of line 5 on the base, as the holder's work that was integrated would be.
    fn advance_base(&self) {
        let elsewhere = self.main.sandbox.folder("clone");
        self.main.git(&["clone", "--quiet", ".", elsewhere.root.to_str().unwrap()]);
        elsewhere.replace(LOGIN, "five", "fünf");
        elsewhere.commit("Translate");
        self.main.git(&["remote", "add", "origin", elsewhere.root.to_str().unwrap()]);
        self.main.git(&["fetch", "--quiet", "origin"]);
    }
}

#[test]
fn a_shell_edit_shows_on_its_lines_on_both_sides_until_it_is_reverted() {
    claimed(|scene @ Scene { ada, bob, .. }| {
        ada.replace(LOGIN, "export const one", "// a\n// b\nexport const one");
        bob.replace(LOGIN, "three", "drei");
        bob.replace(LOGIN, "seven", "sieben");
        scene.shows_on(LOGIN, [&[5, 9], &[3, 7]]);
        assert!(ada.check("ACC102")[0]["message"].as_str().unwrap().contains("worktree `bob`"));
        assert!(scene.main.check("ACC102").is_empty());
        bob.replace(LOGIN, "drei", "three");
        scene.shows_on(LOGIN, [&[9], &[7]]);
        bob.git(&["restore", LOGIN]);
        scene.shows(&[]);
    });
}

#[test]
fn an_edit_that_is_committed_before_anyone_looks_counts() {
    claimed(|scene @ Scene { bob, .. }| {
        bob.replace(LOGIN, "three", "drei");
        bob.commit("Translate");
        scene.shows(&[3]);
        bob.git(&["revert", "--no-edit", "HEAD"]);
        scene.shows(&[]);
    });
}

#[test]
fn it_outlives_a_commit_and_the_claim_until_the_holder_accepts() {
    claimed(|scene @ Scene { ada, bob, .. }| {
        bob.replace(LOGIN, "three", "drei");
        scene.shows(&[3]);
        bob.commit("Translate");
        ada.acc("release").ok();
        bob.replace(LOGIN, "seven", "sieben");
        scene.shows(&[3]);
        bob.acc("accept src/auth").exits(1).says("for `ada` to accept");
        ada.acc("accept src/auth").ok();
        scene.shows(&[]);
    });
}

#[test]
fn an_edit_that_nobody_saw_before_the_release_counts() {
    claimed(|scene @ Scene { ada, bob, .. }| {
        bob.replace(LOGIN, "three", "drei");
        ada.acc("release").ok();
        bob.replace(SESSION, "30", "5");
        scene.shows(&[3]);
        scene.shows_on(SESSION, [&[], &[]]);
    });
}

#[test]
fn an_edit_that_nobody_saw_before_the_lease_lapsed_counts() {
    let main = shop();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.acc("claim src/auth").ok();
    bob.replace(LOGIN, "three", "drei");
    ada.acc("renew --lease 100ms").ok();
    acc_tests::wait_for(|| main.claims(), Vec::is_empty);
    // Any write waits for the file system's clock, so the next edit is dated after the lapse.
    main.acc("agents join onlooker").ok();
    bob.replace(SESSION, "30", "5");
    assert_eq!(lines_of(&bob.check("ACC102")), [3]);
}

#[test]
fn a_childs_work_inside_its_parents_claim_does_not_count_after_either_has_left() {
    for leaver in ["ada", "kid"] {
        let (main, ada) = claimed_shop();
        let kid = main.worktree("kid");
        kid.acc("agents join kid --parent ada").ok();
        kid.replace(LOGIN, "three", "drei");
        main.acc(&format!("agents leave {leaver}")).ok();
        assert!(ada.check("ACC102").is_empty());
    }
}

#[test]
fn an_accepted_edit_stays_accepted_and_a_new_one_counts() {
    claimed(|scene @ Scene { main, bob, .. }| {
        bob.replace(LOGIN, "three", "drei");
        scene.shows(&[3]);
        main.acc("accept src --as-coordinator --worker boss").ok();
        bob.commit("Translate");
        scene.shows(&[]);
        bob.replace(LOGIN, "seven", "sieben");
        scene.shows(&[7]);
    });
}

#[test]
fn the_holder_can_accept_an_edit_that_nobody_has_looked_at() {
    let (main, ada) = claimed_shop();
    let bob = main.worktree("bob");
    bob.replace(LOGIN, "three", "drei");
    ada.acc("accept src/auth").ok();
    assert!(bob.check("ACC102").is_empty());
}

#[test]
fn new_deleted_and_binary_files_count() {
    claimed(|scene @ Scene { bob, .. }| {
        let (new, binary) = ("src/auth/deep/new.ts", "src/auth/key.bin");
        bob.write(new, "export {};\n");
        bob.write(binary, b"\0\xff\xfe");
        std::fs::remove_file(bob.path(SESSION)).unwrap();
        [new, binary, SESSION].iter().for_each(|file| scene.shows_on(file, [&[1], &[1]]));
        bob.git(&["clean", "--force", "-d"]);
        bob.git(&["restore", "."]);
        [new, binary, SESSION].iter().for_each(|file| scene.shows_on(file, [&[], &[]]));
    });
}

#[test]
fn it_goes_with_its_worktree() {
    let (main, ada) = claimed_shop();
    let (bob, editor) = (main.worktree("bob"), ada.editor());
    bob.replace(LOGIN, "three", "drei");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[3]);
    main.git(&["worktree", "remove", "--force", "bob"]);
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[]);
}

#[test]
fn the_holders_own_work_does_not_count() {
    claimed(|scene @ Scene { ada, bob, .. }| {
        ada.replace(LOGIN, "three", "drei");
        bob.replace(POOL, "4", "8");
        scene.has_been_quiet();
    });
}

#[test]
fn a_change_made_before_the_grant_does_not_count() {
    unclaimed(|scene @ Scene { ada, bob, .. }| {
        bob.replace(LOGIN, "one", "eins");
        bob.commit("Translate");
        bob.replace(LOGIN, "three", "drei");
        ada.acc("claim src/auth").ok();
        scene.shows(&[]);
        bob.commit("Translate more");
        scene.has_been_quiet();
        bob.replace(LOGIN, "seven", "sieben");
        scene.shows(&[7]);
    });
}

#[test]
fn a_pull_does_not_count() {
    claimed(|scene @ Scene { main, bob, .. }| {
        scene.advance_base();
        main.git(&["pull", "--quiet", "origin", "main"]);
        bob.git(&["pull", "--quiet", "origin", "main"]);
        scene.has_been_quiet();
    });
}

#[test]
fn a_merge_or_rebase_of_the_base_does_not_count() {
    for how in [&["merge", "--no-edit"][..], &["merge", "--no-commit"], &["rebase"]] {
        unclaimed(|scene @ Scene { ada, bob, .. }| {
            bob.replace(LOGIN, "one", "eins");
            bob.commit("Earlier work in the same file");
            // Git dates a commit to the second, and a rebase rewrites the file.
            std::thread::sleep(Duration::from_secs(1));
            ada.acc("claim src/auth").ok();
            scene.advance_base();
            bob.git(&[how, &["origin/main"]].concat());
            scene.has_been_quiet();
        });
    }
}

#[test]
fn content_taken_from_the_holder_does_not_count() {
    let takes: [fn(&Scene); 3] = [
        |scene| scene.bob.write(LOGIN, scene.ada.read(LOGIN)),
        |scene| drop(scene.bob.git(&["merge", "--no-ff", "--no-edit", "ada"])),
        |scene| drop(scene.bob.git(&["cherry-pick", "-x", "ada"])),
    ];
    for take in takes {
        claimed(|scene @ Scene { ada, .. }| {
            ada.replace(LOGIN, "three", "drei");
            ada.commit("Translate");
            take(scene);
            scene.has_been_quiet();
        });
    }
}

#[test]
fn in_the_claims_own_checkout_typing_counts_and_a_reload_does_not() {
    let main = shop();
    main.acc("claim src/auth --worker ada").ok();
    let mut editor = main.editor();
    editor.open(LOGIN);
    main.replace(LOGIN, "three", "drei");
    editor.replace(LOGIN, "three", "drei");
    editor.replace(LOGIN, "seven", "sieben");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[7]);
    editor.save(LOGIN);
    main.replace(LOGIN, "export const one", "// ada again\nexport const one");
    editor.set_text(LOGIN, &main.read(LOGIN));
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[8]);
    editor.replace(LOGIN, "sieben", "seven");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[]);
}

#[test]
fn unsaved_typing_reaches_the_holder_and_ends_when_it_is_given_up() {
    let (main, ada) = claimed_shop();
    let give_up: [fn(Editor) -> Option<Editor>; 3] = [
        |mut editor| {
            editor.close(LOGIN);
            Some(editor)
        },
        |editor| editor.quit().and(None),
        |_killed| None,
    ];
    for give_up in give_up {
        let mut editor = main.editor();
        editor.open(LOGIN);
        editor.replace(LOGIN, "three", "drei");
        wait_until_eq(|| lines_of(&ada.check("ACC102")), [3]);
        let _still_running = give_up(editor);
        wait_until_eq(|| ada.check("ACC102").len(), 0);
    }
}

#[test]
fn the_holder_accepts_from_the_editor() {
    let main = shop();
    let (bob, mut editor) = (main.worktree("bob"), main.editor());
    editor.open(LOGIN);
    editor.act(LOGIN, 1, "Claim directory src/auth");
    bob.replace(LOGIN, "three", "drei");
    let shown = &editor.wait_for_diagnostics(LOGIN, "ACC102", &[3])[0];
    assert_eq!(shown["range"]["end"], json!({ "line": 2, "character": 23 }));
    assert_eq!(shown["relatedInformation"][0]["location"]["uri"], acc_tests::uri(bob.path(LOGIN)));
    let page = shown["codeDescription"]["href"].as_str().unwrap().strip_prefix("file://").unwrap();
    assert!(main.read(page).contains("ACC102"));
    editor.act(LOGIN, 3, "Accept this edit");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[]);
    assert!(bob.check("ACC102").is_empty());
}

#[test]
fn looking_writes_nothing_of_gits() {
    let (main, ada) = claimed_shop();
    let bob = main.worktree("bob");
    bob.replace(POOL, "4", "8");
    bob.commit("Grow");
    let gits_own = || {
        let mut files = snapshot(&main.path(".git"));
        files.retain(|path, _| !path.starts_with(main.path(".git/acc")));
        files
    };
    let before = gits_own();
    let editor = ada.editor();
    // A file that was only touched is what tempts git to refresh its index.
    bob.write(SESSION, bob.read(SESSION));
    bob.replace(LOGIN, "three", "drei");
    editor.wait_for_diagnostics(LOGIN, "ACC102", &[3]);
    main.acc("check").ok();
    assert!(gits_own() == before);
}

#[test]
fn a_committed_change_comes_back_with_its_branch() {
    claimed(|scene| {
        scene.bob.replace(LOGIN, "two", "zwei");
        scene.bob.commit("Translate");
        scene.shows(&[2]);
        scene.ada.acc("release").ok();
        scene.bob.git(&["switch", "--quiet", "--create", "other", "main"]);
        scene.shows(&[]);
        scene.bob.git(&["switch", "--quiet", "bob"]);
        scene.shows(&[2]);
    });
}

#[test]
fn a_stash_does_not_make_old_or_accepted_work_new() {
    unclaimed(|scene| {
        scene.bob.replace(LOGIN, "two", "zwei");
        scene.shows(&[]);
        scene.ada.acc("claim src/auth").ok();
        scene.bob.replace(LOGIN, "six", "sechs");
        scene.shows(&[6]);
        scene.ada.acc("accept src/auth").ok();
        for command in [&["stash"][..], &["stash", "pop"]] {
            scene.bob.git(command);
            scene.shows(&[]);
        }
    });
}

#[test]
fn a_file_moved_into_a_claim_counts() {
    claimed(|scene| {
        scene.bob.git(&["mv", POOL, "src/auth/pool.ts"]);
        scene.shows_on("src/auth/pool.ts", [&[1], &[1]]);
    });
}

#[test]
fn a_worktree_named_after_the_holder_is_the_holders() {
    let main = shop();
    main.acc("claim src/auth --worker ada").ok();
    main.worktree("ada").replace(LOGIN, "two", "zwei");
    assert!(main.check("ACC102").is_empty());
}

#[test]
fn text_that_is_unsaved_when_it_is_opened_counts_until_its_editor_dies() {
    let (main, ada) = claimed_shop();
    let (holder, mut typist) = (ada.editor(), main.editor());
    typist.open_with(LOGIN, &main.read(LOGIN).replace("two", "zwei"));
    holder.wait_for_diagnostics(LOGIN, "ACC102", &[2]);
    drop(typist);
    holder.wait_for_diagnostics(LOGIN, "ACC102", &[]);
}

#[test]
fn check_names_a_checkout_that_git_is_at_work_in() {
    let (main, ada) = claimed_shop();
    ada.git(&["bisect", "start"]);
    assert!(main.acc_text(&["check"]).contains("Not examined: worktree `ada`"));
}
