//! One agent is one worker, and each sub-agent another.

use acc_tests::{Reply, each, json};

use super::agent::{Agent, MAKES, Make, worker_in};
use crate::fixture::*;

#[test]
fn an_agent_is_one_worker_in_its_hooks_and_its_shell() {
    for make in MAKES {
        let main = shop();
        let (mut agent, mut other) = (Agent::start(make, &main), Agent::start(make, &main));
        agent.write(LOGIN, "x").passes();
        let printed = agent.shell("cd src && $ACC claim auth").1;
        assert!(printed.starts_with(&format!("`{}` holds `src/auth`", agent.name)), "{printed}");
        agent.write(SESSION, "x").passes();
        other.write("src/auth/new.ts", "x").denies(&agent.name);
    }
}

#[test]
fn a_command_that_cannot_see_its_ancestors_is_known_by_the_agents_variable() {
    let main = shop();
    let codex = Agent::start(Make::Codex, &main);
    let claim = |id: &str| {
        let output = main.acc_command(&["claim", "src"]).env("CODEX_THREAD_ID", id).output();
        Reply::from(output.unwrap())
    };
    claim("unknown").exits(2).says("Nothing says which worker");
    claim(&codex.session).ok().says(&codex.name);
}

#[test]
fn a_given_name_wins() {
    let main = shop();
    main.acc("claim src/auth --worker auth-agent").ok();
    let mut agent = Agent::start(Make::Claude, &main);
    let mut payload = agent.writing(LOGIN, "x");
    (payload["hook_event_name"], payload["session_id"]) = (json!("PreToolUse"), json!("named"));
    let hook = format!("echo '{payload}' | $ACC hook claude-code");
    assert!(agent.shell(&hook).1.contains("deny"));
    assert_eq!(agent.shell(&format!("export ACC_WORKER=auth-agent; {hook}")).1, "");
}

#[test]
fn each_sub_agent_is_a_child_with_files_of_its_own() {
    for (make, start, stop) in [
        (Make::Claude, "SubagentStart", "SubagentStop"),
        (Make::Codex, "SubagentStart", "SubagentStop"),
        (Make::Opencode, "session.start", "session.idle"),
    ] {
        let main = shop();
        let mut agent = Agent::start(make, &main);
        agent.shell("$ACC claim src/auth");
        agent.sub = Some("one");
        let child = worker_in(&agent.hook(start, json!({})).passes());
        assert!(child.starts_with(&format!("{}/explore-", agent.name)), "{child}");
        agent.write(LOGIN, "x").passes();
        assert!(agent.shell("$ACC claim src/db").1.starts_with(&format!("`{child}` holds")));
        let board = main.acc("agents").ok();
        assert_eq!(each(&board["workers"], "parent"), ["null", &agent.name]);

        agent.sub = Some("two");
        agent.write(LOGIN, "y").denies(&child);
        agent.sub = None;
        agent.write(LOGIN, "y").denies("your own sub-agent");
        agent.sub = Some("one");
        agent.hook(stop, json!({})).passes();
        agent.sub = None;
        agent.write(LOGIN, "y").passes();
        agent.shell("$ACC release src/db --as-coordinator");
        agent.write(POOL, "y").passes();
    }
}

#[test]
fn a_sub_agent_past_max_depth_may_not_edit() {
    let main = shop_with("max_depth: 0");
    let mut agent = Agent::start(Make::Claude, &main);
    agent.sub = Some("one");
    assert!(agent.hook("SubagentStart", json!({})).passes().contains("ACC103"));
    agent.write(LOGIN, "x").denies("ACC103");
    assert_eq!(lines_of(&main.check("ACC103")), [4]);
    agent.sub = None;
    agent.write(LOGIN, "x").passes();
    agent.end_session();
    assert!(main.check("ACC103").is_empty());
}

#[test]
fn a_cleared_or_resumed_session_is_not_blocked_by_its_own_claim() {
    let main = shop();
    let mut agent = Agent::start(Make::Claude, &main);
    let name = agent.name.clone();
    agent.shell("$ACC claim src/auth");
    agent.end_session();
    agent.session = "cleared".to_owned();
    agent.begin("clear");
    assert_eq!(agent.name, name);
    agent.write(LOGIN, "x").passes();
    drop(agent);

    let mut later = Agent::start(Make::Claude, &main);
    later.write(LOGIN, "y").denies(&name);
    later.end_session();
    later.session = "cleared".to_owned();
    later.begin("resume");
    later.write(LOGIN, "y").passes();
}

#[test]
fn cursors_conversations_are_told_apart_in_its_one_process() {
    let main = shop();
    let mut cursor = Agent::start(Make::Cursor, &main);
    let parent = std::mem::replace(&mut cursor.session, "child".to_owned());
    cursor.write(LOGIN, "x").passes();
    cursor.write(POOL, "x").passes();
    cursor.session = parent;
    assert!(cursor.shell("$ACC claim src/api").1.contains(&cursor.name));
    cursor.write(LOGIN, "y").denies("being edited by `cursor-");
    cursor.hook("subagentStop", json!({ "status": "completed", "modified_files": [LOGIN] }));
    cursor.write(LOGIN, "y").passes();
    cursor.write(POOL, "y").denies("being edited by `cursor-");
}

#[test]
fn a_named_agents_sub_agent_is_itself_in_its_shell_and_to_the_guard() {
    let main = shop();
    main.acc("setup git").ok();
    let mut agent = Agent::start(Make::Claude, &main);
    let named = format!("export ACC_WORKER={};", agent.name);
    agent.sub = Some("one");
    agent.write(LOGIN, "x").passes();
    let printed = agent.shell(&format!("{named} $ACC claim src/auth")).1;
    assert!(printed.contains("/explore-") && printed.contains("holds"), "{printed}");
    assert_eq!(agent.shell(&format!("{named} git commit -qam Login; echo $?")).1, "0\n");
    let printed = agent.shell(&format!("{named} $ACC claim src/db --worker $ACC_WORKER")).1;
    assert!(printed.starts_with(&format!("`{}` holds", agent.name)), "{printed}");
}

#[test]
fn an_agent_coordinates_its_own_sub_agents_and_nobody_else() {
    let main = shop();
    main.acc("claim src/api --worker ada").ok();
    let mut agent = Agent::start(Make::Claude, &main);
    agent.write(LOGIN, "x").passes();
    agent.sub = Some("one");
    let child = worker_in(&agent.hook("SubagentStart", json!({})).passes());
    assert!(agent.shell("$ACC claim src/auth src/db").1.contains("holds"));
    agent.sub = None;
    for (command, code) in [
        ("release src/api", "1"),
        ("claim src --take-over", "1"),
        ("claim docs --for ada", "1"),
        ("release src/db", "0"),
        ("claim src/auth --take-over", "0"),
        (&format!("claim docs --for {child}"), "0"),
    ] {
        let printed = agent.shell(&format!("$ACC {command} >/dev/null 2>&1; echo $?")).1;
        assert_eq!(printed.trim(), code, "{command}");
    }
    let name = &agent.name;
    let held = [
        format!("{child} docs"),
        "ada src/api".to_owned(),
        format!("{name} src/auth"),
        format!("{name} {LOGIN}"),
    ];
    assert_eq!(main.claims(), held);
}

#[test]
fn a_name_that_cannot_be_used_stops_no_edit() {
    let main = shop();
    let mut agent = Agent::start(Make::Claude, &main);
    let mut payload = agent.writing(LOGIN, "x");
    (payload["hook_event_name"], payload["session_id"]) =
        (json!("PreToolUse"), json!(agent.session));
    for name in [" ".to_owned(), "x".repeat(101)] {
        let hook = format!("echo '{payload}' | ACC_WORKER='{name}' $ACC hook claude-code");
        assert_eq!(agent.shell(&hook).1, "");
    }
    assert_eq!(main.claims(), [format!("{} {LOGIN}", agent.name)]);
}
