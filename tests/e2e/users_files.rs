//! A file of the user's keeps what it held when acc-lsp changes it, or is not changed.

use std::fs;

use acc_tests::{Checkout, Reply};

use crate::fixture::shop;

const LATIN_1: &[u8] = b"# r\xe9glages\n";

fn remember(main: &Checkout) -> Reply {
    main.write("../done.yaml", "{ status: done, discoveries: [Times are in UTC] }");
    main.acc("handoff ../done.yaml --worker ada").ok();
    main.acc("memory accept --all --as-coordinator")
}

#[test]
fn ignore_rules_in_another_encoding_are_kept() {
    let main = shop();
    main.write(".git/info/exclude", LATIN_1);
    remember(&main).ok();
    assert!(fs::read(main.path(".git/info/exclude")).unwrap().starts_with(LATIN_1));
    main.git(&["check-ignore", ".acc-memory.md"]);
}

#[test]
fn a_text_file_in_another_encoding_is_refused_and_left_alone() {
    type Change = fn(&Checkout) -> Reply;
    let changes: [(&str, Change); 3] = [
        (".acc-memory.md", remember),
        (".acc/config/config.yaml", |main| main.acc("init")),
        (".mcp.json", |main| main.acc("setup claude-code --project")),
    ];
    for (path, change) in changes {
        let main = shop();
        main.write(path, LATIN_1);
        change(&main).exits(1).says("not UTF-8");
        assert_eq!(fs::read(main.path(path)).unwrap(), LATIN_1);
    }
}

#[test]
fn what_the_user_added_to_our_hook_keeps_its_bytes() {
    let (main, hook) = (shop(), ".git/hooks/pre-commit");
    main.acc("setup git").ok();
    let amended = [main.read(hook).as_bytes(), LATIN_1].concat();
    fs::remove_file(main.path(hook)).unwrap();
    main.write(hook, &amended);
    main.acc("setup git").ok();
    assert_eq!(fs::read(main.path(hook)).unwrap(), amended);
    main.acc("setup git --remove").ok();
    let left = fs::read(main.path(hook)).unwrap();
    assert!(left.ends_with(LATIN_1) && left.len() < amended.len());
}

#[test]
fn a_hook_that_cannot_be_read_is_neither_replaced_nor_removed() {
    let (main, hook) = (shop(), ".git/acc-hooks/pre-push");
    main.write(hook, "");
    let size = 65 << 20;
    fs::File::create(main.path(hook)).unwrap().set_len(size).unwrap();
    main.acc("setup git").exits(1).says("pre-push");
    main.acc("setup git --remove").ok();
    assert_eq!(fs::metadata(main.path(hook)).unwrap().len(), size);
}
