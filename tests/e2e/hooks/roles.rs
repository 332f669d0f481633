//! Hooked agents with roles and tasks.

use acc_tests::json;

use super::agent::{Agent, MAKES, Make, worker_in};
use crate::fixture::*;
use crate::roles::ROLES;

#[test]
fn an_edit_outside_the_role_is_denied_unless_it_is_to_comments() {
    for make in MAKES {
        let main = shop_with(ROLES);
        let mut agent = Agent::start(make, &main);
        agent.write("README.md", "x").denies("only a coordinator");
        agent.shell(&format!("$ACC agents join {} --role docs", agent.name));
        agent.write("notes.txt", "x").denies("outside role `docs`. Your role `docs` may change");
        agent.write(POOL, "export const size = 8;").denies("only comments");
        agent.write(POOL, "export const size = 4; // Connections.").passes();
        agent.write("docs/a.md", "x").passes();
        assert!(main.check("ACC109").is_empty());
    }
}

#[test]
fn a_breach_can_be_taken_back_with_an_edit() {
    let main = shop_with(ROLES);
    let apart = main.worktree("apart");
    let mut agent = Agent::start(Make::Claude, &apart);
    apart.acc(&format!("agents join {} --role source", agent.name)).ok();
    agent.write(LOGIN, "x").passes();
    let before = apart.read(POOL);
    apart.replace(POOL, "4", "8");
    assert_eq!(lines_of(&main.check("ACC109")), [1]);
    agent.write(POOL, "other\n").denies("ACC109");
    agent.write(POOL, &before).passes();
    assert!(main.check("ACC109").is_empty());
}

#[test]
fn a_sub_agent_has_the_role_that_its_type_names() {
    let main = shop_with(ROLES);
    let mut agent = Agent::start(Make::Claude, &main);
    agent.sub = Some("one");
    assert!(agent.hook("SubagentStart", json!({})).passes().contains("`explore` is read-only"));
    agent.write(LOGIN, "x").denies("read-only");
    agent.sub = None;
    agent.write(LOGIN, "x").passes();
}

#[test]
fn an_agent_is_the_coordinator_of_its_own_sub_agents_alone() {
    let main = shop_with("roles: { lead: { coordinator: true } }");
    main.acc("claim src/db --worker ada").ok();
    let mut agent = Agent::start(Make::Claude, &main);
    agent.sub = Some("one");
    let child = worker_in(&agent.hook("SubagentStart", json!({})).passes());
    agent.sub = None;
    agent.shell(&format!("$ACC claim src/auth src/api docs --for {child}"));
    for command in [
        "release src/auth",
        "claim src/api --take-over --as-coordinator",
        "release src/db --as-coordinator",
        "claim src/db --take-over",
        "claim lib --for ada --as-coordinator",
    ] {
        agent.shell(&format!("$ACC {command}"));
    }
    let held = [format!("{child} docs"), format!("{} src/api", agent.name), "ada src/db".into()];
    assert_eq!(main.claims(), held);
}
