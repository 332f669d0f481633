//! What a shell command does to others' files, and who is named for it.

use acc_tests::json;

use super::agent::{Agent, MAKES, Make};
use crate::fixture::*;

const NEW: &str = "src/auth/new.ts";

fn kept_in(told: &str) -> &str {
    told.split_once("are kept in `").expect(told).1.split('`').next().unwrap()
}

#[test]
fn a_bystander_hears_nothing_of_the_holders_own_command() {
    let main = shop();
    let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    holder.write(LOGIN, "one\n").passes();
    for command in [format!("echo two >> {LOGIN}"), format!("eval 'echo three >'{LOGIN}")] {
        let call = other.call("Bash", json!({ "command": "npm test" }));
        other.before(&call).passes();
        holder.shell(&command).0.passes();
        assert_eq!(other.hook("PostToolUse", call).passes(), "");
        assert_eq!(holder.shell("true").0.passes(), "");
    }
}

#[test]
fn nobody_is_named_for_a_change_that_no_command_explains() {
    let main = shop();
    let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    holder.write(LOGIN, "one\n").passes();
    for command in [format!("npm test {LOGIN}"), "git checkout -b topic && npm test".to_owned()] {
        let call = other.call("Bash", json!({ "command": command }));
        other.before(&call).passes();
        main.write(LOGIN, main.read(LOGIN) + "the person's\n");
        assert!(other.hook("PostToolUse", call).passes().contains("not known who"));
        let told = holder.shell("true").0.passes();
        assert!(told.contains("not known by whom") && !told.contains(&other.name), "{told}");
    }
    assert!(!main.path(".git/acc/rescued").exists());
}

#[test]
fn wiped_work_is_kept_and_stays_held_and_both_are_told() {
    let wipes = [
        ("git reset -q --hard", LOGIN),
        ("git checkout -q -- .", LOGIN),
        ("git stash -q", LOGIN),
        ("git checkout -qf other", LOGIN),
        ("git clean -qfd", NEW),
        ("cd src && rm -r auth", NEW),
    ];
    for ((command, path), make) in wipes.into_iter().zip(MAKES.into_iter().cycle()) {
        let main = shop();
        shell(
            &main,
            &format!("git switch -qc other; echo >{LOGIN}; git commit -qam x; git switch -q -"),
        );
        let (mut holder, mut other) =
            (Agent::start(Make::Claude, &main), Agent::start(make, &main));
        holder.write(path, "precious\n").passes();
        let told = other.shell(command).0.passes();
        assert_eq!(main.read(&format!("{}/{path}", kept_in(&told))), "precious\n", "{command}");
        holder.end_turn();
        let news = holder.hook("UserPromptSubmit", json!({})).passes();
        assert!(news.contains(&other.name) && kept_in(&news) == kept_in(&told), "{news}");
        other.write(path, "x").denies(&holder.name);
    }
}

#[test]
fn an_ignored_file_is_kept_outside_the_ledger_and_a_harmless_command_copies_nothing() {
    let main = shop();
    main.write(".git/info/exclude", ".env\n");
    let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    holder.write(".env", "KEY=hunter2\n").passes();
    other.shell("cat .env; git status; rm -f notes.txt").0.passes();
    assert!(!main.path(".git/acc/rescued").exists());
    let told = other.shell("git clean -qfdx").0.passes();
    let mut files = snapshot(&main.path(".git"));
    files.retain(|_, (bytes, _)| String::from_utf8_lossy(bytes).contains("hunter2"));
    assert_eq!(Vec::from_iter(files.into_keys()), [main.path(kept_in(&told)).join(".env")]);
}

#[test]
fn a_wipe_that_no_hook_saw_is_told_once_but_ones_own_frees_the_file() {
    let main = shop();
    let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    holder.write(LOGIN, "one\n").passes();
    main.git(&["reset", "--hard"]);
    other.write(LOGIN, "x").denies(&holder.name);
    let told = holder.shell("true").0.passes();
    assert!(told.contains("are gone") && !told.contains(&other.name), "{told}");
    assert_eq!(holder.shell("true").0.passes(), "");

    holder.write(LOGIN, "two\n").passes();
    assert_eq!(holder.shell(&format!("git checkout -q {LOGIN}")).0.passes(), "");
    other.write(LOGIN, "x").passes();
}

#[test]
fn an_ignored_file_is_compared_by_its_stamp() {
    let main = shop();
    main.write(".git/info/exclude", ".env\n");
    let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    holder.write(".env", "KEY=1\n").passes();
    let call = other.call("Bash", json!({ "command": "npm test" }));
    other.before(&call).passes();
    holder.write(".env", "KEY=22\n").passes();
    assert_eq!(other.hook("PostToolUse", call).passes(), "");

    holder.shell("$ACC claim src; echo KEY=3 >src/.env");
    let told = other.shell("rm src/.env").0.passes();
    assert_eq!(main.read(&format!("{}/src/.env", kept_in(&told))), "KEY=3\n");
}

#[test]
fn only_a_command_that_names_a_file_is_blamed_for_its_wipe() {
    let main = shop();
    let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    for (command, is_named) in [
        ("npm test > $TMPDIR/log", false),
        ("rm -f src/auth/*.log", false),
        ("git checkout -b topic; git reset", false),
        ("rm src/*/*.ts", true),
        ("bash -c 'git reset --hard'", true),
    ] {
        holder.write(LOGIN, "precious\n").passes();
        let call = other.call("Bash", json!({ "command": command }));
        other.before(&call).passes();
        main.git(&["restore", LOGIN]);
        other.hook("PostToolUse", call).passes();
        let told = holder.shell("true").0.passes();
        assert!(
            told.contains(LOGIN) && told.contains(&other.name) == is_named,
            "{command}: {told}"
        );
    }
}

#[test]
fn the_work_of_an_idle_agent_is_still_guarded_and_kept() {
    let main = shop_with("lease: 2s");
    let [mut idle, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    main.acc("setup git").ok();
    idle.write(LOGIN, "precious\n").passes();
    acc_tests::wait_until_eq(|| main.claims().len(), 0);
    let printed = other.shell(&format!("git commit -qm x {LOGIN} 2>&1 || echo stopped")).1;
    assert!(printed.contains("idle, not committed") && printed.ends_with("stopped\n"), "{printed}");
    let told = other.shell(&format!("git checkout -q {LOGIN}")).0.passes();
    assert_eq!(main.read(&format!("{}/{LOGIN}", kept_in(&told))), "precious\n");
    let news = idle.shell("true").0.passes();
    assert!(kept_in(&news) == kept_in(&told) && !news.contains("still hold"), "{news}");
}

#[test]
fn a_holders_resolution_is_kept_when_another_takes_a_side() {
    let main = shop();
    let change = |text| format!("echo {text} >{POOL}; git commit -qam x");
    shell(&main, &format!("git switch -qc other; {}; git switch -q -; {}", change(1), change(2)));
    let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    holder.shell("git merge other");
    holder.write(POOL, "3\n").passes();
    let told = other.shell(&format!("git checkout --theirs {POOL}")).0.passes();
    assert_eq!(main.read(&format!("{}/{POOL}", kept_in(&told))), "3\n");
}

#[test]
fn a_conflict_excuses_no_change_elsewhere_in_the_file() {
    let main = shop();
    main.acc("setup git").ok();
    shell(&main, &format!("seq 50 >{POOL}; git commit -qam x"));
    let bob = main.worktree("bob");
    for (checkout, text) in [(&bob, "\nbob\n"), (&main, "\nmain\n")] {
        checkout.replace(POOL, "\n5\n", text);
        checkout.commit("Five");
    }
    main.acc("claim src/db --worker ada").ok();
    let mut agent = Agent::start(Make::Claude, &bob);
    agent.shell(&format!("git merge main; git checkout --ours {POOL}"));
    agent.edit(POOL, "40", "unrelated").passes();
    let commit = "git commit -qam Merge 2>&1 && echo done";
    assert!(agent.shell(commit).1.contains("claimed by `ada`"));
    agent.edit(POOL, "unrelated", "40").passes();
    agent.edit(POOL, "bob", "both").passes();
    assert_eq!(agent.shell(commit).1, "done\n");
}

#[test]
fn a_move_is_no_wipe_and_the_claim_follows_it() {
    for program in ["mv", "git mv"] {
        let main = shop();
        let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
        holder.write(LOGIN, "precious\n").passes();
        let told = other.shell(&format!("{program} {LOGIN} {NEW}")).0.passes();
        assert!(told.contains(LOGIN) && !told.contains("wiped"), "{told}");
        other.write(NEW, "x").denies(&holder.name);
    }
}

#[test]
fn who_moves_a_directory_is_named() {
    for program in ["mv", "git mv"] {
        let main = shop();
        let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
        holder.write(LOGIN, "precious\n").passes();
        other.shell(&format!("{program} src/auth src/access")).0.passes();
        let told = holder.shell("true").0.passes();
        assert!(told.contains(&other.name) && !told.contains("wiped"), "{told}");
    }
}

#[test]
fn the_copy_has_the_edits_made_while_the_command_ran_even_if_its_end_is_not_reported() {
    for is_reported in [true, false] {
        let main = shop();
        let [mut holder, mut other] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
        holder.write(LOGIN, "first\n").passes();
        let call = other.call("Bash", json!({ "command": "npm test; git reset --hard" }));
        other.before(&call).passes();
        for path in [LOGIN, POOL] {
            holder.write(path, "second\n").passes();
        }
        main.git(&["reset", "--hard"]);
        if is_reported {
            other.hook("PostToolUse", call).passes();
        }
        let told = holder.shell("true").0.passes();
        for path in [LOGIN, POOL] {
            assert_eq!(main.read(&format!("{}/{path}", kept_in(&told))), "second\n");
        }
    }
}

#[test]
fn work_that_is_wiped_from_another_checkout_is_kept() {
    let main = shop();
    let away = main.worktree("away");
    let [mut holder, mut other] = [&away, &main].map(|it| Agent::start(Make::Claude, it));
    for (command, path) in [
        ("git -C 'DIR' reset --hard", LOGIN),
        ("cd 'DIR' && git checkout .", LOGIN),
        ("git -C 'DIR' clean -fd", NEW),
        ("rm 'DIR'/src/auth/new.ts", NEW),
    ] {
        holder.write(path, command).passes();
        other.shell(&command.replace("DIR", &away.path("").to_string_lossy()));
        let told = holder.shell("true").0.passes();
        assert_eq!(main.read(&format!("{}/{path}", kept_in(&told))), command);
    }
}

#[test]
fn an_agent_is_not_told_of_its_own_stash() {
    let main = shop();
    let [mut first, mut second] = [Make::Claude; 2].map(|make| Agent::start(make, &main));
    first.write(LOGIN, "one\n").passes();
    second.write(POOL, "two\n").passes();
    let told = first.shell("git stash -q").0.passes() + &first.shell("true").0.passes();
    assert!(told.contains(POOL) && !told.contains(LOGIN), "{told}");
}
