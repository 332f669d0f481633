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

/// Loading the index takes as long as the repository is large.
#[test]
fn an_edit_is_looked_at_without_gits_index() {
    let main = shop();
    let trees = ["ada", "bob"].map(|name| main.worktree(name));
    for tree in &trees {
        tree.write(POOL, "// Committed in both.\n");
        tree.commit(&format!("Work in {}", tree.root.display()));
        tree.write(&tree.git(&["rev-parse", "--git-path", "index"]), "damaged");
    }
    let [mut ada, mut bob] = trees.each_ref().map(|tree| Agent::start(Make::Claude, tree));
    for path in [SESSION, POOL, "src/[new].ts"] {
        assert!(!ada.write(path, "// Ada's.\n").passes().contains(path));
        let told = bob.write(path, "// Bob's.\n").passes();
        assert!(told.contains("ACC106") && told.contains(path), "{told}");
    }
}

#[test]
fn an_ignored_file_is_no_change_unless_it_is_added() {
    let main = shop();
    main.write(".gitignore", "*.log\n");
    main.commit("Ignore logs");
    let trees = ["ada", "bob"].map(|name| main.worktree(name));
    let [mut ada, mut bob] = trees.each_ref().map(|tree| Agent::start(Make::Claude, tree));
    ada.write("a.log", "one\n").passes();
    assert!(!bob.write("a.log", "two\n").passes().contains("ACC106"));
    trees.iter().for_each(|tree| _ = tree.git(&["add", "--force", "a.log"]));
    ada.write("a.log", "three\n").passes();
    assert!(bob.write("a.log", "four\n").passes().contains("ACC106"));
}
