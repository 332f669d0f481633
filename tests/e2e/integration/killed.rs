//! A run is killed at a random moment and resumed. `ACC_KILL_ROUNDS` is the number of rounds, and
//! `ACC_KILL_SEED` the seed of the first.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use acc_tests::{json, wait_for};

use super::*;
use crate::fixture::*;

const MODES: [&str; 5] = ["git_worktree", "directory", "snapshot", "branch", "process"];
const TASKS: [&str; 3] = ["a", "b", "c"];
const WORKER: &str = "echo $ACC_TASK >> ~/started; mkdir -p $ACC_TASK
    for n in 1 2 3; do echo mark-$$-$n >> $ACC_TASK/$n.txt; echo mark-$$-$n >> ~/written; sleep 0.02; done";

struct Round {
    main: Checkout,
    plan: String,
    start: String,
    users_work: String,
}

impl Round {
    fn new(mode: &str) -> Self {
        let main = shop_with(&format!(
            "isolation_mode: {mode}\nvalidate: git rev-parse HEAD >> ~/validated"
        ));
        main.write("a/1.txt", "old\n");
        main.commit("A file to change");
        main.write(POOL, "export const size = 5;\n");
        main.git(&["add", POOL]);
        main.write(POOL, "export const size = 6;\n");
        main.write("notes.txt", "mine");
        let mut tasks = TASKS.map(|id| task(id, id));
        tasks[2]["depends_on"] = json!(["a"]);
        Self { plan: plan(&main, &tasks), start: tip(&main), users_work: users_work(&main), main }
    }

    fn command(&self) -> Command {
        self.main.acc_command(&["run", &self.plan, "--", "sh", "-ec", WORKER])
    }

    /// The processes of this round, and no others: they alone have its sandbox for a home.
    fn processes(&self) -> Vec<String> {
        let home = format!("HOME={}/home\0", self.main.sandbox.root.display());
        let all = std::fs::read_dir("/proc").unwrap().flatten();
        let own = all.filter(|entry| {
            let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(&home)
        });
        own.map(|entry| entry.file_name().into_string().unwrap()).collect()
    }

    fn assert_base_was_only_ever_validated(&self) {
        let (validated, moves) =
            (noted(&self.main, "validated"), self.main.git(&["reflog", "--format=%H", "main"]));
        for commit in moves.lines().take_while(|commit| *commit != self.start) {
            assert!(validated.contains(commit), "{commit} was not validated");
        }
    }

    fn finish(&self) {
        let reply = Reply::from(self.command().output().unwrap()).ok();
        assert_eq!(reply["integrated"], json!(TASKS));
        self.assert_base_was_only_ever_validated();
        assert_eq!(users_work(&self.main), self.users_work);
        for id in TASKS {
            assert!(show(&self.main, "main", &format!("{id}/3.txt")).contains("mark-"));
        }
        let reachable = self.main.git(&["log", "--all", "--patch"]);
        for mark in noted(&self.main, "written").lines() {
            assert!(reachable.contains(mark), "{mark} is lost");
        }
    }
}

fn users_work(main: &Checkout) -> String {
    [status(main), main.git(&["diff"]), main.git(&["diff", "--cached"]), main.read("notes.txt")]
        .join("\n")
}

fn kill(targets: &[String]) {
    // Some have ended by now.
    let mut shell = Command::new("bash");
    shell.args(["-c", "kill -KILL -- \"$@\"", "kill"]).args(targets).output().unwrap();
}

#[test]
fn a_killed_run_resumes_and_loses_nothing() {
    let (whole, started) = (Round::new(MODES[0]), Instant::now());
    whole.finish();
    let length: Duration = started.elapsed();

    for seed in (number_from_env("ACC_KILL_SEED", 0)..).take(number_from_env("ACC_KILL_ROUNDS", 5))
    {
        let (mode, victim) = (MODES[seed % 5], ["run", "group", "all"][seed % 3]);
        let delay = length.mul_f64(fastrand::Rng::with_seed(seed as u64).f64());
        let play = move || {
            let round = Round::new(mode);
            let mut command = round.command();
            command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
            let mut child = command.spawn().unwrap();
            std::thread::sleep(delay);
            match victim {
                "run" => child.kill().unwrap(),
                "group" => kill(&[format!("-{}", child.id())]),
                _ => {
                    let sweep = || {
                        let all = round.processes();
                        kill(&all);
                        all
                    };
                    wait_for(sweep, Vec::is_empty);
                }
            }
            child.wait().unwrap();
            round.assert_base_was_only_ever_validated();
            round.finish();
            if victim != "all" {
                assert_eq!(noted(&round.main, "started").lines().count(), TASKS.len());
            }
        };
        let name = format!("seed {seed}: {mode}, {victim} killed after {delay:?}");
        std::thread::Builder::new().name(name).spawn(play).unwrap().join().unwrap();
    }
}
