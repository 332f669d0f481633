//! Every spelling of a place is one scope, and what is no scope is refused.

use std::os::unix::fs::symlink;

use acc_tests::{each, json};

use crate::fixture::*;

#[test]
fn a_new_path_is_granted_with_a_warning_only_if_it_looks_mistyped() {
    let main = shop();
    let warnings =
        |scopes| main.acc(&format!("claim {scopes} --worker ada")).ok()["warnings"].clone();
    assert_eq!(warnings("src/billing src/dc src/auth/login2.ts src/auth/login.ts"), json!([]));
    assert_eq!(
        warnings("src/atuh/a.ts src/atuh/b.ts"),
        json!(["`src/atuh` does not exist yet; the nearest is `src/auth`"])
    );
}

#[test]
fn every_spelling_of_a_place_is_one_scope() {
    let (main, ada) = claimed_shop();
    symlink("src/auth", main.path("shortcut")).unwrap();
    let absolute = [&main, &ada].map(|checkout| checkout.path("src/auth").display().to_string());
    let relative =
        ["src/db/../auth", "./src/auth", "src/auth/", "src//auth", "src\\auth", "src/auth/**"];
    for spelling in relative.into_iter().chain(["shortcut", &absolute[0], &absolute[1]]) {
        let refused = main.acc_args(&["claim", spelling, "--worker", "bob"]).exits(1);
        assert_eq!(refused["scopes"], json!(["src/auth"]), "{spelling}");
    }
    let from_below = main.below("src/db").acc("claim ../auth --worker bob").exits(1);
    assert_eq!(from_below["scopes"], json!(["src/auth"]));
    assert_eq!(main.claims(), ["ada src/auth"]);
}

#[test]
fn letter_case_matters_as_it_does_to_the_file_system() {
    let (main, _ada) = claimed_shop();
    let ignores_case = main.path("SRC").exists();
    main.acc("claim SRC/Auth --worker bob").exits(ignores_case.into());
}

#[test]
fn a_name_that_only_starts_alike_is_another_scope() {
    let (main, _ada) = claimed_shop();
    main.acc("claim src/author.ts src/auth-old --worker bob").ok();
    main.acc("claim src --worker cy").exits(1);
    main.acc("claim src/auth/not/yet.ts --worker cy").exits(1);
}

#[test]
fn globs_that_share_a_file_overlap() {
    let main = shop();
    let granted = main.acc("claim src/auth/*.ts --worker ada").ok();
    assert_eq!(granted["scopes"], json!([LOGIN, SESSION]));
    let refused = main.acc("claim src/**/s*.ts --worker bob").exits(1);
    assert_eq!(each(&refused["blockers"], "scope"), [SESSION]);
}

#[test]
fn a_file_named_like_a_glob_is_that_file() {
    let main = shop();
    main.write("pages/[id].ts", "");
    main.write("pages/i.ts", "");
    assert_eq!(main.acc("claim pages/[id].ts --worker ada")["scopes"], json!(["pages/[id].ts"]));
}

#[test]
fn nothing_outside_the_root_can_be_claimed() {
    let main = shop();
    let outside = main.sandbox.folder("outside");
    symlink(&outside.root, main.path("door")).unwrap();
    for scope in ["../outside", "src/../../x", "door/file.ts", outside.root.to_str().unwrap()] {
        let refused = main.acc_args(&["claim", scope, "--worker", "ada"]).exits(1);
        assert_eq!(refused.says("outside the project").codes(), ["ACC080"]);
    }
    assert!(main.claims().is_empty());
}

#[test]
fn what_is_no_scope_is_refused_with_the_reason() {
    let (main, ada) = claimed_shop();
    symlink("loop", ada.path("loop")).unwrap();
    let long = "x/".repeat(3000);
    for (scope, why) in [
        ("", "is empty"),
        ("a\nb", "line break"),
        ("file://src/db", "URL"),
        ("src/{a,b", "is not a scope"),
        ("src/*.zig", "matches no file"),
        ("loop/a", "loop of links"),
        (&long, "longer than"),
    ] {
        ada.acc_args(&["claim", "src/db", scope]).exits(2).says(why);
    }
    assert_eq!(main.claims(), ["ada src/auth"]);
}

#[test]
fn a_worktree_inside_the_checkout_is_the_same_project_and_not_its_source() {
    let main = shop();
    let nested = main.worktree("shop-nested");
    main.git(&["worktree", "move", nested.root.to_str().unwrap(), "nested"]);
    main.below("nested").acc("claim src/auth").ok();
    assert_eq!(main.claims(), ["nested src/auth"]);
    main.acc("claim nested/src/auth --worker bob").exits(1);
    assert_eq!(each(&main.acc("graph --files")["edges"], "from"), [ROUTES]);
}
