//! Coding agents that take part through their hooks.

mod agent;
mod foresight;
mod identity;
mod payloads;
mod plugin;
mod roles;
mod sharing;
mod shell;
mod unstuck;

use acc_tests::{PERSON, each, json, wait_until_eq};

use self::agent::{Agent, MAKES, Make};
use crate::fixture::*;

#[test]
fn two_agents_in_one_checkout_cannot_overwrite_each_other() {
    for make in MAKES {
        let main = shop();
        let (mut first, mut second) = (Agent::start(make, &main), Agent::start(make, &main));
        assert_ne!(first.name, second.name);
        first.write(LOGIN, "first").passes();
        second.write(LOGIN, "second").denies(&format!("being edited by `{}`", first.name));
        first.write(LOGIN, "again").passes();
        second.write(POOL, "second").passes();
        let held = [format!("{} {LOGIN}", first.name), format!("{} {POOL}", second.name)];
        assert_eq!(main.claims(), held);
        first.end_turn();
        second.write(LOGIN, "second").denies("once that agent ends");
        first.end_session();
        second.write(LOGIN, "second").passes();
    }
}

#[test]
fn of_agents_that_start_on_one_file_at_once_one_gets_it() {
    let main = shop();
    let mut agents = MAKES.map(|make| Agent::start(make, &main));
    let passed = std::thread::scope(|scope| {
        let edits = agents.each_mut().map(|agent| scope.spawn(|| agent.write("src/new.ts", "x")));
        edits.map(|edit| edit.join().unwrap().denial.is_none())
    });
    assert_eq!(passed.iter().filter(|passed| **passed).count(), 1);
}

#[test]
fn an_agent_learns_who_holds_what_and_why_it_is_refused() {
    let (main, _ada) = claimed_shop();
    for make in MAKES {
        let mut agent = Agent::start(make, &main);
        assert!(agent.briefing.contains("`ada` holds `src/auth` (tokens)"), "{}", agent.briefing);
        agent.write("src/auth/new.ts", "x").denies("`src/auth` is claimed by `ada` (tokens; ");
    }
}

#[test]
fn every_spelling_of_a_file_is_refused() {
    let (main, ada) = claimed_shop();
    std::os::unix::fs::symlink("src/auth", main.path("link")).unwrap();
    let mut agent = Agent::start(Make::Gemini, &main);
    let elsewhere = ada.path(LOGIN);
    let spellings = ["./src/db/../auth/login.ts", "link/new.ts", "@src/auth/login.ts"];
    for path in spellings.into_iter().chain(elsewhere.to_str()) {
        agent.write(path, "x").denies("claimed by `ada`");
    }
    let guessed = json!({ "file_path": "login.ts", "old_string": "one", "new_string": "1" });
    agent.before(&agent.call("replace", guessed)).denies(LOGIN);
}

#[test]
fn an_automatic_claim_guards_only_its_own_checkout() {
    let main = shop();
    let mut here = Agent::start(Make::Claude, &main);
    here.write(LOGIN, "here").passes();
    Agent::start(Make::Claude, &main.worktree("apart")).write(LOGIN, "apart").passes();
}

#[test]
fn the_person_sees_both_agents_and_keeps_an_unsaved_buffer() {
    let main = shop();
    let mut editor = main.editor();
    let (mut first, mut second) =
        (Agent::start(Make::Claude, &main), Agent::start(Make::Codex, &main));
    first.write(LOGIN, "first\n").passes();
    second.write(POOL, "second\n").passes();
    editor.wait_for_lens(LOGIN, &first.name);
    editor.wait_for_lens(POOL, &second.name);

    editor.open(SESSION);
    editor.replace(SESSION, "30", "45");
    wait_until_eq(|| main.claims().contains(&format!("{PERSON} {SESSION}")), true);
    first.write(SESSION, "x").denies("unsaved changes");
    editor.save(SESSION);
    wait_until_eq(|| first.write(SESSION, "x").denial, None);
}

#[test]
fn an_edit_to_an_ignored_file_stores_none_of_it() {
    let main = shop();
    main.write(".git/info/exclude", ".env\n");
    main.write(".env", "KEY=old\n");
    let mut agent = Agent::start(Make::Claude, &main);
    agent.write(".env", "KEY=secret\n").passes();
    agent.write(POOL, "written\n").passes();
    let stored = ["KEY=old", "KEY=secret", "written"].map(|line| has_stored(&main, line));
    assert_eq!(stored, [false, false, true]);
}

#[test]
fn a_neighbour_is_announced_once() {
    for make in MAKES {
        let main = shop();
        main.acc("claim src/auth/login.ts --worker ada").ok();
        let mut agent = Agent::start(make, &main);
        assert_eq!(agent.write(POOL, "x").passes(), "");
        let told = agent.write(SESSION, "x").passes();
        assert_eq!(told.matches("at work in `src/auth`").count(), 1, "{make:?}: {told}");
        assert_eq!(agent.write("src/auth/more.ts", "x").passes(), "");
    }
}

#[test]
fn a_shell_command_that_changes_a_held_file_is_reported_to_both() {
    for make in MAKES {
        let main = shop();
        main.acc("claim src/auth --worker ada").ok();
        let mut agent = Agent::start(make, &main);
        let harmless = format!("touch {LOGIN}; echo >> {POOL}");
        assert_eq!(agent.shell(&harmless).0.passes(), "");
        let told = agent.shell(&format!("echo >> {LOGIN}; rm {SESSION}; : > src/auth/new.ts")).0;
        let wanted =
            format!("`{LOGIN}`, `src/auth/new.ts`, `{SESSION}` changed while your command");
        assert!(told.context.contains(&wanted), "{make:?}: {told:?}");
        assert_eq!(main.acc("renew --worker ada").notices(), ["trespass"]);
    }
}

#[test]
fn a_command_that_fails_is_compared_too_and_the_holders_own_edit_is_not_blamed() {
    let main = shop();
    let (mut holder, mut other) =
        (Agent::start(Make::Codex, &main), Agent::start(Make::Claude, &main));
    holder.write(LOGIN, "one").passes();
    holder.write(POOL, "one").passes();
    let call = other.call("Bash", json!({ "command": "make" }));
    other.before(&call).passes();
    holder.write(LOGIN, "the holder's").passes();
    main.write(POOL, "the command's");
    let told = other.hook("PostToolUseFailure", call).passes();
    assert!(told.contains(POOL) && !told.contains(LOGIN), "{told}");
}

#[test]
fn an_edit_that_slipped_into_a_claim_has_its_author() {
    let main = shop();
    let mut agent = Agent::start(Make::Claude, &main);
    let call = agent.writing(LOGIN, "");
    agent.before(&call).passes();
    main.acc("claim src/auth --take-over --as-coordinator --worker boss").ok();
    main.replace(LOGIN, "three = 3", "three = 33");
    assert!(agent.hook("PostToolUse", call).passes().contains("taken over by `boss`"));
    let found = main.check("ACC102");
    assert_eq!(lines_of(&found), [3]);
    assert!(each(&json!(found), "message")[0].contains(&agent.name), "{found:?}");
}

#[test]
fn an_edit_with_no_hook_before_it_has_its_author_unless_it_failed() {
    let main = shop();
    main.acc("claim src/auth --worker ada").ok();
    let mut agent = Agent::start(Make::Claude, &main);
    main.replace(SESSION, "30", "45");
    assert_eq!(agent.hook("PostToolUseFailure", agent.writing(SESSION, "")).passes(), "");
    main.replace(LOGIN, "three = 3", "three = 33");
    let told = agent.hook("PostToolUse", agent.writing(LOGIN, "")).passes();
    assert!(told.contains("claimed by `ada`"), "{told}");
    let found = main.check("ACC102");
    assert_eq!(lines_of(&found), [3]);
    assert!(each(&json!(found), "message")[0].contains(&agent.name), "{found:?}");
}

#[test]
fn only_writers_in_the_same_functionality_are_neighbours() {
    let main = shop();
    main.write("lib/AGENTS.md", "# Lib\n");
    main.write("lib/Inner/AGENTS.md", "# Inner\n");
    main.acc("claim lib/Inner/a.ts lib/Inner/b.ts src/db/deep/a.ts --worker ada").ok();
    main.acc("claim lib/a.ts --read --worker bob").ok();
    main.acc("claim lib/Inner/c.ts lib/plain/deep/a.ts --worker cy").ok();
    let mut agent = Agent::start(Make::Claude, &main);
    assert_eq!(agent.write(POOL, "x").passes(), "");
    let told = agent.write("lib/b.ts", "x").passes();
    assert!(told.lines().count() == 1 && told.contains("`lib/plain/deep/a.ts`"), "{told}");
}

#[test]
fn a_broken_config_is_reported_at_the_start() {
    let main = plain_shop();
    main.write(".acc/config/config.yaml", "multi_agent: [");
    let mut agent = Agent::start(Make::Claude, &main);
    assert!(agent.briefing.contains("not guarded"), "{}", agent.briefing);
    assert_eq!(agent.write(LOGIN, "x").passes(), "");
}

#[test]
fn a_commit_frees_the_file_whoever_makes_it() {
    let main = shop();
    let (mut first, mut second) =
        (Agent::start(Make::Claude, &main), Agent::start(Make::Gemini, &main));
    first.write(LOGIN, "first").passes();
    first.write(POOL, "first").passes();
    first.shell(&format!("git commit -qm Login {LOGIN}")).0.passes();
    assert_eq!(main.claims(), [format!("{} {POOL}", first.name)]);
    main.commit("By the person");
    second.write(POOL, "second").passes();
}

#[test]
fn an_edit_that_awaits_approval_holds_its_file_until_the_turn_ends() {
    let main = shop();
    let (mut asking, mut other) =
        (Agent::start(Make::Claude, &main), Agent::start(Make::Claude, &main));
    for path in [LOGIN, "src/new.ts"] {
        asking.before(&asking.writing(path, "declined")).passes();
        other.write(path, "x").denies(&asking.name);
    }
    asking.end_turn();
    assert!(main.claims().is_empty());
}

#[test]
fn a_file_that_git_ignores_is_held_like_any_other() {
    let main = shop();
    main.write(".gitignore", "local/\n");
    let (mut first, mut second) =
        (Agent::start(Make::Claude, &main), Agent::start(Make::Claude, &main));
    first.write("local/notes.md", "first").passes();
    first.end_turn();
    second.write("local/notes.md", "second").denies(&first.name);
}

#[test]
fn the_end_releases_only_what_the_hooks_took() {
    let main = shop();
    let mut agent = Agent::start(Make::Claude, &main);
    agent.write(LOGIN, "x").passes();
    agent.write(POOL, "x").passes();
    agent.shell(&format!("$ACC claim {LOGIN} src/api"));
    agent.end_session();
    let name = &agent.name;
    assert_eq!(main.claims(), [format!("{name} src/api"), format!("{name} {LOGIN}")]);
}

#[test]
fn an_agent_that_is_killed_holds_no_file() {
    let main = shop();
    let mut killed = Agent::start(Make::Claude, &main);
    killed.write(LOGIN, "x").passes();
    drop(killed);
    assert!(main.claims().is_empty());
    let mut next = Agent::start(Make::Claude, &main);
    next.write(LOGIN, "y").passes();
    assert_eq!(each(&main.acc("agents")["workers"], "name"), [next.name.as_str()]);
}

#[test]
fn where_it_is_off_or_the_file_is_outside_nothing_is_said_or_stored() {
    for make in MAKES {
        let plain = plain_shop();
        let before = snapshot(&plain.path(".git"));
        let mut agent = Agent::start(make, &plain);
        let said = [agent.write(LOGIN, "x").passes(), agent.shell("true").0.passes()];
        agent.end_turn();
        agent.end_session();
        assert_eq!(said.concat() + &agent.briefing, "");
        assert_eq!(snapshot(&plain.path(".git")), before);

        let main = shop();
        let mut agent = Agent::start(make, &main);
        assert_eq!(agent.write("../outside.txt", "x").passes(), "");
        assert!(main.claims().is_empty());
    }
}

#[test]
fn an_unreadable_ledger_stops_edits_with_the_cause_and_nothing_else() {
    for make in MAKES {
        let main = shop();
        main.write(".git/acc/ledger.db", "not a database ".repeat(100));
        let mut agent = Agent::start(make, &main);
        agent.write(LOGIN, "x").denies("ledger.db");
        agent.shell("true").0.passes();
        agent.end_turn();
    }
}

#[test]
fn an_idle_agent_loses_only_the_automatic_claims_that_another_takes() {
    let main = shop_with("lease: 2s");
    let (mut first, mut second) = (Agent::start(MAKES[0], &main), Agent::start(MAKES[0], &main));
    first.write(LOGIN, "first").passes();
    first.write(POOL, "first").passes();
    first.end_turn();
    acc_tests::wait_for(|| main.claims(), Vec::is_empty);
    second.write(LOGIN, "second").passes();
    first.write(SESSION, "first").passes();
    assert!(main.claims().contains(&format!("{} {POOL}", first.name)));
}
