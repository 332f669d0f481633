//! Processes as they look from other namespaces, and as earlier versions recorded them.

use std::process::Command;
use std::time::Duration;

use acc_tests::{Checkout, Reply, each, json, wait_until_eq};

use crate::fixture::*;

/// Options for `unshare`, and a command to run in what it makes.
pub(crate) type Outlook = (&'static str, &'static str);

pub(crate) const OTHER_BOOT_TIME: Outlook = ("--time --boottime 1000", ":");
pub(crate) const OTHER_HOST_NAME: Outlook = ("--uts", "hostname elsewhere");
pub(crate) const OTHER_PIDS: Outlook = ("--pid --mount-proc", ":");
/// `/proc` says nothing of the processes in `$HIDDEN`.
pub(crate) const HIDING: Outlook =
    ("--mount", "for pid in $HIDDEN; do mount -t tmpfs none /proc/$pid; done");

/// `command` with that outlook. `None`, and the test is skipped, where the system forbids it.
pub(crate) fn with(
    checkout: &Checkout,
    (options, first): Outlook,
    command: &Command,
) -> Option<Command> {
    let unshare = || {
        let mut unshare = checkout.command("unshare");
        unshare.args(["--user", "--map-root-user", "--fork"]).args(options.split(' '));
        unshare.args(["sh", "-ec", &format!("{first}; exec \"$@\""), "sh"]);
        unshare
    };
    if !unshare().arg("true").output().is_ok_and(|output| output.status.success()) {
        acc_tests::skip(&format!("`unshare {options}` is not permitted here"));
        return None;
    }
    let mut wrapped = unshare();
    wrapped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapped.arg(command.get_program()).args(command.get_args());
    Some(wrapped)
}

fn acc_with(main: &Checkout, outlook: Outlook, line: &str, hidden: u32) -> Option<Reply> {
    let command = main.acc_command(&Vec::from_iter(line.split(' ')));
    Some(with(main, outlook, &command)?.env("HIDDEN", hidden.to_string()).output().unwrap().into())
}

#[test]
fn a_process_is_seen_whatever_the_boot_time_and_the_host_name() {
    let main = shop();
    let mut server = main.mcp();
    server.call("claim", json!({ "scopes": [LOGIN] }));
    for outlook in [OTHER_BOOT_TIME, OTHER_HOST_NAME] {
        let Some(board) = acc_with(&main, outlook, "agents", 0) else { continue };
        assert_eq!(each(&board.ok()["workers"], "running"), ["true"], "{outlook:?}");
    }
}

#[test]
fn a_live_editor_keeps_the_file_that_it_types_in_however_it_is_looked_at() {
    let main = shop();
    let mut editor = main.editor();
    editor.open(LOGIN);
    editor.replace(LOGIN, "one", "eins");
    wait_until_eq(|| main.claims().len(), 1);
    let held = main.claims();
    for outlook in [OTHER_BOOT_TIME, OTHER_HOST_NAME, OTHER_PIDS, HIDING] {
        acc_with(&main, outlook, &format!("claim {LOGIN} --worker bob"), editor.pid());
        assert_eq!(main.claims(), held, "{outlook:?}");
    }
}

#[test]
fn an_idle_agent_keeps_its_lease_against_those_who_cannot_see_it() {
    let main = shop();
    let mut server = main.mcp();
    server.call("claim", json!({ "scopes": [LOGIN], "lease": "9s" }));
    std::thread::sleep(Duration::from_secs(10));
    for outlook in [OTHER_PIDS, HIDING] {
        let line = format!("claim {LOGIN} --worker bob");
        let Some(claimed) = acc_with(&main, outlook, &line, server.pid()) else { continue };
        assert_eq!(claimed["status"], "refused", "{outlook:?}");
    }
}

/// Gives every process and job in the ledger the host that earlier versions recorded.
pub(crate) fn record_hosts_by_name(main: &Checkout) {
    let ledger = rusqlite::Connection::open(main.path(".git/acc/ledger.db")).unwrap();
    let find = "SELECT substr(body, instr(body, '\"host\":\"id:'), 27) FROM records WHERE body LIKE '%\"host\":\"id:%'";
    let by_id: String = ledger.query_row(find, [], |row| row.get(0)).unwrap();
    let rename = "UPDATE records SET body = replace(body, ?1, '\"host\":\"former-name')";
    ledger.execute(rename, [by_id]).unwrap();
}
