//! The places that can name a team's database, and a machine's default name.

use acc_tests::{Reply, each};

use super::*;

#[test]
fn a_url_is_followed_wherever_git_reads_it_for_the_whole_clone() {
    let Some(server) = Postgres::start() else { return };
    let (origin, url) = (shop_with("max_concurrency: 9"), server.url());
    let watcher = join(clone(&origin, "watcher"), &url);
    origin.write("../team", format!("[acc]\nledgerUrl = {url}\n"));
    let file = origin.path("../team").display().to_string();
    let pair = |key, value| {
        vec![("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", key), ("GIT_CONFIG_VALUE_0", value)]
    };
    let parameters = format!("'acc.ledgerUrl'='{url}'");
    let ways = [
        pair("acc.ledgerUrl", &*url),
        pair("include.path", &*file),
        vec![("GIT_CONFIG_PARAMETERS", &*parameters)],
        vec![("GIT_CONFIG_GLOBAL", "../team")],
        vec![("GIT_CONFIG_GLOBAL", &*file), ("GIT_CONFIG", "/dev/null")],
        vec![("GIT_CONFIG_SYSTEM", &*file), ("GIT_CONFIG_NOSYSTEM", "0")],
    ];
    for (number, way) in ways.iter().enumerate() {
        let name = format!("clone{number}");
        let mut claim = clone(&origin, &name).acc_command(&["claim", &name, "--worker=ada"]);
        Reply::from(claim.envs(way.clone()).output().unwrap()).ok();
        assert!(watcher.claims().contains(&format!("ada@{name} {name}")), "{way:?}");
    }

    let folder = origin.sandbox.folder("no-git");
    folder.write(acc_tests::CONFIG, "multi_agent:\n  enabled: true\n");
    let mut claim = folder.acc_command(&["claim", "a", "--worker=ada"]);
    claim.envs(ways[0].clone());
    Reply::from(claim.output().unwrap()).exits(1).says("which project");
}

#[test]
fn a_url_for_one_worktree_is_refused() {
    let main = clone(&shop(), "laptop");
    main.git(&["config", "extensions.worktreeConfig", "true"]);
    for checkout in [main.worktree("ada"), main] {
        checkout.git(&["config", "--worktree", "acc.ledgerUrl", "no-such-url"]);
        checkout.acc("claim src --worker ada").exits(1).says("this worktree alone");
        checkout.git(&["config", "--worktree", "--unset", "acc.ledgerUrl"]);
        checkout.acc("claim src --worker ada").ok();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_machine_keeps_its_name_when_its_host_name_changes() {
    use crate::liveness::{OTHER_HOST_NAME, with};
    let Some(server) = Postgres::start() else { return };
    let [laptop, desk] = pair(&server.url());
    laptop.git(&["config", "--unset", "acc.machine"]);
    laptop.acc("claim src/auth --worker ada").ok();
    let claim = laptop.acc_command(&["claim", "src/db", "--worker=bob"]);
    let Some(mut claim) = with(&laptop, OTHER_HOST_NAME, &claim) else { return };
    Reply::from(claim.output().unwrap()).ok();
    let holders = each(&desk.acc("agents")["claims"], "worker");
    assert_eq!(holders[0].replacen("ada@", "bob@", 1), holders[1]);
}
