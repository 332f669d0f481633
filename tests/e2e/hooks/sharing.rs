//! Agents that share a file by its symbols, in one checkout.

use acc_tests::{Checkout, PERSON, json, wait_until_eq};

use super::agent::{Agent, MAKES, Make};
use crate::symbols::{TS, TYPESCRIPT, library};

const GET: &str = "    return 111;";
const PUT: &str = "    return 222;";
const OPEN: &str = "  return 333;";

fn holder(make: Make, checkout: &Checkout, symbol: &str) -> Agent {
    let agent = Agent::start(make, checkout);
    checkout.acc_args(&["claim", &format!("{TS}#{symbol}"), "--worker", &agent.name]).ok();
    agent
}

#[test]
fn each_holder_edits_its_own_symbol_and_not_the_others() {
    for make in MAKES {
        let main = library();
        let mut first = holder(make, &main, "Pool.get");
        first.edit(TS, GET, "    return join();").passes();
        first.edit(TS, TYPESCRIPT.import[0], TYPESCRIPT.import[1]).passes();
        let mut second = holder(make, &main, "Pool.put");
        second.edit(TS, PUT, "    return 2;").passes();
        let import = "import { join } from \"path\";";
        second.edit(TS, import, &import.replace("join", "join, sep")).passes();
        second.edit(TS, "  put() {", "  size() {\n    return 0;\n  }\n\n  put() {").passes();
        first
            .edit(TS, "    return 2;", "")
            .denies(&format!("#Pool.put` is claimed by `{}`", second.name));
        first.write(TS, &main.read(TS).replace("join()", "1")).passes();
        second.write(TS, TYPESCRIPT.text).denies("#Pool.get` is claimed");
        assert!(main.check("ACC102").is_empty());

        for agent in [&first, &second] {
            main.acc_args(&["release", &format!("{TS}#Pool"), "--worker", &agent.name]).ok();
        }
        first.edit(TS, OPEN, "  return 3;").passes();
        second.edit(TS, "    return 2;", "    return 22;").passes();
    }
}

#[test]
fn a_write_from_an_old_copy_does_not_undo_work_that_no_symbol_claim_covers() {
    let main = library();
    let mut unclaimed = Agent::start(Make::Claude, &main);
    unclaimed.edit(TS, OPEN, "  return 3;").passes();
    let mut agent = holder(Make::Cursor, &main, "Pool.get");
    let stale = TYPESCRIPT.text.replace("111", "1");
    agent.write(TS, &stale).denies(&format!("undo what `{}` wrote at line 14", unclaimed.name));
    agent.edit(TS, GET, "    return 1;").passes();
    unclaimed.edit(TS, "  return 3;", "  return 4;").passes();
    Agent::start(Make::Claude, &main).edit(TS, PUT, "").denies("is being edited by");
}

#[test]
fn an_edit_that_cannot_be_placed_is_denied() {
    let main = library();
    let mut agent = holder(Make::Claude, &main, "open");
    agent.before(&agent.editing(TS, "return", "yield")).passes();
    main.acc(&format!("claim {TS}#Pool --worker ada")).ok();
    for old in ["return", "return  333", ""] {
        agent.before(&agent.editing(TS, old, "yield")).denies("cannot be told");
    }
    let edit =
        |old: &str, all: bool| json!({ "old_string": old, "new_string": "0", "replace_all": all });
    for (last, passes) in [(edit("open", false), true), (edit("return", true), false)] {
        let input = json!({ "file_path": main.path(TS), "edits": [edit("333", false), last] });
        assert_eq!(agent.before(&agent.call("MultiEdit", input)).denial.is_none(), passes);
    }
    agent.end_turn();
    let mut codex = Agent::start(Make::Codex, &main);
    let moved = format!("*** Begin Patch\n*** Update File: {TS}\n*** Move to: b.ts\n*** End Patch");
    codex.before(&codex.call("apply_patch", json!({ "command": moved }))).denies("changes it");
}

#[test]
fn writes_to_a_shared_file_take_turns() {
    let main = library();
    let (mut first, mut second) =
        (holder(Make::Claude, &main, "Pool"), holder(Make::Gemini, &main, "open"));
    let call = first.editing(TS, GET, "");
    first.before(&call).passes();
    second.edit(TS, OPEN, "").denies("is about to write");
    first.hook("PostToolUseFailure", call).passes();

    let mut editor = main.editor();
    editor.open(TS);
    editor.replace(TS, "Pools", "Connections");
    wait_until_eq(|| main.claims().contains(&format!("{PERSON} {TS}")), true);
    second.edit(TS, OPEN, "").denies("unsaved changes");
    editor.save(TS);
    wait_until_eq(|| second.edit(TS, OPEN, "").denial, None);
    assert!(main.check("ACC102").is_empty());
}

#[test]
fn a_syntax_error_in_one_symbol_does_not_expose_the_next() {
    let main = library();
    let (mut first, mut second) =
        (holder(Make::Claude, &main, "Pool.get"), holder(Make::Claude, &main, "open"));
    first.edit(TS, GET, "    if (a) { return `").passes();
    first.edit(TS, OPEN, "").denies("#open` is claimed");
    second.edit(TS, OPEN, "  return 3;").passes();
    first.edit(TS, "    if (a) { return `", GET).passes();
    assert!(main.check("ACC102").is_empty());
}

#[test]
fn a_shell_command_is_reported_only_if_it_changed_the_symbol() {
    let main = library();
    main.acc(&format!("claim {TS}#Pool --worker ada")).ok();
    let mut agent = Agent::start(Make::Claude, &main);
    let mut replace =
        |old: &str| agent.shell(&format!("sed s/{old}/0/ {TS} >t; mv t {TS}")).0.passes();
    assert_eq!(replace("333"), "");
    assert!(replace("111").contains("#Pool` is claimed by `ada`"));
}

#[test]
fn an_edit_with_no_hook_before_it_is_judged_by_its_lines_too() {
    let main = library();
    main.acc(&format!("claim {TS}#Pool --worker ada")).ok();
    let mut agent = Agent::start(Make::Claude, &main);
    for (old, offends) in [(OPEN, false), (GET, true)] {
        main.replace(TS, old, "");
        let told = agent.hook("PostToolUse", agent.editing(TS, old, "")).passes();
        assert_eq!(told.contains("You changed"), offends, "{told}");
        assert_eq!(main.check("ACC102").len(), usize::from(offends));
    }
}

#[test]
fn a_commit_does_not_take_the_uncommitted_lines_of_another_in_a_shared_file() {
    let main = library();
    main.acc("setup git").ok();
    let mut unclaimed = Agent::start(Make::Claude, &main);
    unclaimed.edit(TS, OPEN, "  return 3;").passes();
    let mut agent = holder(Make::Claude, &main, "Pool.get");
    agent.edit(TS, GET, "    return 1;").passes();
    let said = agent.shell("git commit -qam all 2>&1").1;
    assert!(said.contains("Refused") && said.contains(&unclaimed.name), "{said}");
    let part = "printf 'y\\nn\\n' | git -c diff.context=0 add -p >/dev/null";
    assert_eq!(agent.shell(&format!("{part}; git commit -qm own 2>&1")).1, "");
    let committed = main.git(&["show", &format!("HEAD:{TS}")]);
    assert!(committed.contains("return 1;") && committed.contains(OPEN), "{committed}");
    assert_eq!(unclaimed.shell("git commit -qam rest 2>&1").1, "");
}
