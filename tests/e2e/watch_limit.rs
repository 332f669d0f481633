//! Linux needs a watch for each directory, and has only so many.
#![cfg(target_os = "linux")]

use std::path::Path;

use acc_tests::{Checkout, Editor, EditorBuilder, binary, wait_until_eq};

use crate::fixture::*;

const MANY: usize = 100;

/// A shop with [`MANY`] more directories.
fn wide_shop() -> Checkout {
    let main = shop();
    (0..MANY).for_each(|n| main.write(&format!("docs/{n}/page.txt"), "one\n"));
    main.commit("Add pages");
    main
}

#[test]
fn servers_share_the_watching_and_take_over_from_one_that_dies_or_is_suspended() {
    let main = wide_shop();
    let [ada, bob, cy] = ["ada", "bob", "cy"].map(|name| main.worktree(name));
    let watched = |editor: &Editor| editor.watches() / MANY;
    let first = ada.editor();
    wait_until_eq(|| watched(&first), 4);
    let [second, third] = [&bob, &cy].map(|checkout| checkout.editor());
    wait_until_eq(|| [&first, &second, &third].map(watched), [2, 1, 1]);

    ada.replace(LOGIN, "two", "deux");
    ada.replace(LOGIN, "six", "seis");
    cy.replace(LOGIN, "six", "sechs");
    first.wait_for_diagnostics(LOGIN, "ACC106", &[6]);
    drop(second);
    bob.replace(LOGIN, "two", "zwei");
    first.wait_for_diagnostics(LOGIN, "ACC106", &[2, 6]);

    let suspend = || {
        let signal =
            |name: &str| main.command("kill").args([name, &third.pid().to_string()]).status();
        assert!(signal("-STOP").unwrap().success());
        // One that is stopped inside a transaction holds up every writer, which is not at issue.
        let ledger = rusqlite::Connection::open(main.path(".git/acc/ledger.db")).unwrap();
        ledger.busy_timeout(std::time::Duration::from_secs(1)).unwrap();
        ledger.execute_batch("BEGIN IMMEDIATE; ROLLBACK").map_err(|_| signal("-CONT")).is_ok()
    };
    wait_until_eq(suspend, true);
    cy.replace(LOGIN, "sechs", "six");
    first.wait_for_diagnostics(LOGIN, "ACC106", &[2]);
    wait_until_eq(|| watched(&first), 4);
}

#[test]
fn at_the_limit_the_server_says_so_and_polls() {
    let main = wide_shop();
    let bob = main.worktree("bob");
    // The limit is that of a user namespace of its own, not the machine's.
    let limited = |program: &Path| {
        let script = "echo 40 > /proc/sys/user/max_inotify_watches && exec \"$0\"";
        let mut command = main.command("unshare");
        command.args(["--user", "--map-root-user", "sh", "-c", script]).arg(program);
        command
    };
    if !limited("true".as_ref()).output().is_ok_and(|output| output.status.success()) {
        return acc_tests::skip("no user namespace can be made here");
    }
    let editor = EditorBuilder::new(&main).start_as(limited(binary()));
    editor.wait_until_told("Changes are looked for every few seconds instead");
    editor.wait_for_lens(LOGIN, "1 dependent");
    assert!(editor.watches() <= 20, "half is left to other programs");

    main.write("docs/99/page.txt", "uno\n");
    main.write("docs/99/use.ts", "import '../../src/auth/login';\n");
    bob.write("docs/99/page.txt", "eins\n");
    editor.wait_for_diagnostics("docs/99/page.txt", "ACC106", &[1]);
    editor.wait_for_lens(LOGIN, "2 dependents");
}
