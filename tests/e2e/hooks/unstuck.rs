//! Nobody waits for an event that never comes, or is kept from finishing a merge.

use acc_tests::{CONFIG, json, wait_until_eq};

use super::agent::{Agent, Make};
use crate::fixture::*;
use crate::symbols::{TS, library};

#[test]
fn a_turn_that_fails_or_is_interrupted_gives_back_its_untouched_files() {
    let main = shop();
    let mut agent = Agent::start(Make::Claude, &main);
    for event in ["StopFailure", "UserPromptSubmit"] {
        agent.before(&agent.writing(LOGIN, "never written")).passes();
        assert_eq!(main.claims().len(), 1);
        agent.hook(event, json!({})).passes();
        assert!(main.claims().is_empty(), "{event}");
    }
}

#[test]
fn an_edit_that_never_comes_stops_blocking_while_its_agent_works_on() {
    let main = library();
    main.write(CONFIG, "multi_agent:\n  enabled: true\n  lease: 3s\n");
    let [mut first, mut second] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    for (agent, symbol) in [(&first, "Pool"), (&second, "open")] {
        main.acc(&format!("claim {TS}#{symbol} --worker {}", agent.name)).ok();
    }
    first.before(&first.editing(TS, "    return 111;", "")).passes();
    first.before(&first.writing("new.ts", "")).passes();
    for call in [second.editing(TS, "  return 333;", ""), second.writing("new.ts", "")] {
        let denial = || {
            first.shell("true");
            second.before(&call).denial
        };
        wait_until_eq(denial, None);
    }
}

#[test]
fn a_sub_agent_that_is_stopped_without_a_word_loses_its_claims_and_its_command() {
    let main = shop_with("lease: 3s");
    let mut agent = Agent::start(Make::Claude, &main);
    agent.sub = Some("stopped");
    agent.write(LOGIN, "x").passes();
    agent.shell("$ACC claim src/db");
    agent.before(&agent.call("Bash", json!({ "command": "$ACC claim src/api" }))).passes();
    agent.sub = None;
    wait_until_eq(|| main.claims().len(), 0);
    agent.shell("$ACC claim src/api");
    assert_eq!(main.claims(), [format!("{} src/api", agent.name)]);
}

#[test]
fn an_agent_in_a_parent_folder_is_followed_to_its_end() {
    let main = shop();
    let (mut holder, mut agent) =
        (Agent::start(Make::Claude, &main), Agent::start(Make::Claude, &main.below("..")));
    holder.write(POOL, "x").passes();
    agent.write(&format!("shop/{LOGIN}"), "x").passes();
    agent.before(&agent.writing(&format!("shop/{SESSION}"), "declined")).passes();
    agent.end_turn();
    assert_eq!(main.claims().len(), 2);
    assert!(agent.shell(&format!("rm shop/{POOL}")).0.passes().contains("was wiped"));
    agent.end_session();
    assert_eq!(main.claims(), [format!("{} {POOL}", holder.name)]);
}

#[test]
fn a_worker_resolves_its_own_conflicts_inside_a_later_claim() {
    for (start, finish) in [
        ("rebase main", "rebase --continue"),
        ("rebase main", "commit -qm x && git rebase --continue"),
        ("merge main", "commit -qm x"),
    ] {
        let main = shop();
        main.acc("setup git").ok();
        let (own, ada) = (main.worktree("own"), main.worktree("ada"));
        let mut agent = Agent::start(Make::Claude, &own);
        agent.edit(SESSION, "30", "45").passes();
        agent.shell("git commit -qam longer");
        main.replace(SESSION, "30", "15");
        main.commit("Shorter");
        ada.acc("claim src/auth").ok();

        assert!(agent.shell(&format!("git {start}")).1.contains("CONFLICT"));
        agent.write(LOGIN, "x").denies("claimed by `ada`");
        agent.write(SESSION, "export const minutes = 20;\n").passes();
        let command = format!("git add -u && export GIT_EDITOR=true && git {finish} && echo done");
        let (told, printed) = agent.shell(&command);
        assert!(printed.ends_with("done\n"), "{start}: {printed}");
        assert_eq!(told.passes(), "");
        assert!(own.check("ACC102").is_empty(), "{start}");
        assert!(!ada.acc("renew").notices().contains(&"trespass".to_owned()));
        agent.write(SESSION, "x").denies("claimed by `ada`");
    }
}

#[test]
fn the_holders_own_merge_opens_its_file_to_nobody_else() {
    let main = shop();
    let change = |text| format!("echo {text} >{POOL}; git commit -qam x");
    shell(&main, &format!("git switch -qc other; {}; git switch -q -; {}", change(1), change(2)));
    let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    assert!(holder.shell("$ACC claim src/db; git merge other").1.contains("CONFLICT"));
    other.write(POOL, "x").denies(&holder.name);
    holder.write(POOL, "3\n").passes();
}

#[test]
fn a_merge_that_is_resolved_by_hand_is_no_trespass() {
    let main = shop();
    main.acc("setup git").ok();
    let (bob, ada) = (main.worktree("bob"), main.worktree("ada"));
    for (checkout, text) in [(&bob, "1\n"), (&main, "2\n")] {
        checkout.write(POOL, text);
        checkout.commit("Size");
    }
    ada.acc("claim src/db").ok();
    shell(&bob, "! git merge main");
    assert!(bob.check("ACC102").is_empty());
    shell(&bob, &format!("echo 3 >{POOL}; ACC_WORKER=bob git commit -qam Merge"));
    assert!(bob.check("ACC102").is_empty());
}
