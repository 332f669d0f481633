//! What an agent hears after an edit about conflicts with other checkouts.

use acc_tests::{each, json};

use super::agent::{Agent, Make};
use crate::fixture::*;

/// One agent makes the `first` edit, and then another the `second`, in a worktree each.
#[track_caller]
fn both_are_told_once(code: &str, first: (&str, &str), second: (&str, &str), places: [&str; 2]) {
    let main = shop();
    main.write(POOL, "export function connect(url: string): void {}\n");
    main.commit("Connect");
    let [mut hit, mut cause] =
        ["ada", "bob"].map(|name| Agent::start(Make::Claude, &main.worktree(name)));
    assert!(!hit.write(first.0, first.1).passes().contains(code));
    let told_cause = cause.write(second.0, second.1).passes();
    let told_hit = hit.write("ada.txt", "next\n").passes();
    for (told, place) in [told_hit, told_cause].iter().zip(places) {
        assert_eq!(told.matches(code).count(), 1, "{told}");
        assert!(told.contains(&format!("Your side is at {place}.")), "{told}");
    }
    for (agent, (path, text)) in [(&mut hit, first), (&mut cause, second)] {
        let told = agent.write(path, &format!("{text}// More.\n")).passes();
        assert!(!told.contains(code), "{told}");
    }
    assert_eq!(each(&main.mcp().call("conflicts", json!({}))["conflicts"], "code"), [code]);
}

#[test]
fn both_agents_hear_once_of_lines_that_will_conflict() {
    let [ours, theirs] = ["export const minutes = 10;\n", "export const minutes = 20;\n"];
    both_are_told_once("ACC106", (SESSION, ours), (SESSION, theirs), ["src/auth/session.ts:1"; 2]);
}

#[test]
fn both_agents_hear_once_of_a_call_that_will_break() {
    let call = "import { connect } from \"./db/pool\";\n\nconnect(\"x\");\n";
    let change = "export function connect(url: string, tries: number): void {}\n";
    both_are_told_once(
        "ACC107",
        ("src/job.ts", call),
        (POOL, change),
        ["src/job.ts:3", "src/db/pool.ts:1"],
    );
}
