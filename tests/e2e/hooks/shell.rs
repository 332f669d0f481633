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
    assert_eq!(main.path(".git/acc/rescued").read_dir().unwrap().count(), 0);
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
