//! Careless workers do random things in every isolation mode, and the run must lose nothing, land
//! nothing else and tell the truth. `ACC_CARELESS_ROUNDS` is the number of rounds, and
//! `ACC_CARELESS_SEED` the seed of the first.
//!
//! Each write adds a line `mark-OWNER-KIND-NUMBER`. The owner is a task, `user` or `prepare`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

use super::*;
use crate::fixture::*;

const MODES: [&str; 5] = ["git_worktree", "directory", "snapshot", "branch", "process"];
const TASKS: [&str; 3] = ["a", "b", "c"];
const MARK: &str = "mark-[a-z]+-[a-z]+-[0-9]+";

/// The start of each worker's script. It notes in `$HOME` the marks that the worker has `written`,
/// `committed`, or itself `destroyed`, by deleting them or through git.
const PRELUDE: &str = r#"T=$ACC_TASK; n=0; touch ~/left-$T
put() { n=$((n+1)); echo mark-$T-$1-$n >> $2 && echo mark-$T-$1-$n | tee -a ~/written >> ~/had-$T; }
drop() { cat $1 >> ~/destroyed; rm -f $1; }
commit() { git commit -q -m Work "$@" && git show --unified=0 >> ~/committed; }
save() { git add --all && commit "$@"; }
leave() { git rev-parse HEAD >> ~/left-$T; git switch -q "$@"; }
alone() { until mkdir ~/lock; do sleep 0.01; done; "$@"; rmdir ~/lock; }
stash() { put inside $T/edited.txt; git stash -q "$@"; }
stash_and_pop() { stash && git stash pop -q; }
marks() {
    grep -rhoE $MARK --exclude-dir=.git .
    test -e .git && git log -p -m HEAD --branches $(git stash list --format=%H; cat ~/left-$T) | grep -oE $MARK
}
finish() { (echo none; marks) > ~/has-$T; grep -vxFf ~/has-$T ~/had-$T >> ~/destroyed; exit $1; }
marks > ~/had-$T
"#;

/// Steps that need no git. None of them is a reason to fail a task.
const FILE_STEPS: &[&str] = &[
    "put inside $T/edited.txt",
    "put inside $T/new.txt",
    "mkdir -p $T/deep; put inside $T/deep/new.txt",
    "drop $T/old.txt",
    "drop $T/new.txt",
    "put outside outside-$T.txt",
    "put stray stray-$T.txt",
    "put ignored $T/debug.$T-log",
    "put ignored debug.$T-log",
    // One task alone replaces the rules, so that no two conflict.
    "if [ $T = a ]; then drop .gitignore; printf '*.b-log\\n*.c-log\\n' > .gitignore; fi",
];

/// Steps with git that are no reason to fail a task either.
const TIDY_GIT_STEPS: &[&str] = &[
    "save",
    "commit --all",
    "git update-index --assume-unchanged $T/local.txt && put hidden $T/local.txt",
];

/// Steps after which a task may rightly fail.
const RISKY_GIT_STEPS: &[&str] = &[
    "save --amend",
    "alone stash",
    "alone stash --include-untracked",
    "alone stash_and_pop",
    "leave --create $T-side-$n",
    "leave --create $T-aside-$n && { put inside $T/new.txt; save; leave -; }",
    "leave --detach",
    "leave --detach && { put inside $T/edited.txt; save; leave -; }",
    "put inside $T/new.txt; save && git reset -q --hard HEAD~",
    "put inside $T/new.txt; save && git rebase -q --force-rebase HEAD~",
    "put inside $T/new.txt; save; put inside $T/edited.txt; save && git rebase -x false HEAD~2",
];

type Marks = BTreeSet<String>;

fn marks(text: &str) -> Marks {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(MARK).unwrap());
    PATTERN.find_iter(text).map(|found| found.as_str().to_owned()).collect()
}

/// The marks that a shell command prints in `folder`.
fn marks_printed(folder: &Checkout, script: &str) -> Marks {
    let output = folder.command("sh").args(["-c", script]).output().unwrap();
    marks(&String::from_utf8_lossy(&output.stdout))
}

fn marks_in_files(folder: &Checkout) -> Marks {
    marks_printed(folder, "grep -rh mark- --exclude-dir=.git .")
}

fn owner_and_kind(mark: &str) -> (&str, &str) {
    let words: Vec<_> = mark.split('-').collect();
    (words[1], words[2])
}

#[derive(Debug)]
struct Worker {
    task: &'static str,
    steps: Vec<&'static str>,
    exit_code: u8,
}

#[derive(Debug)]
struct Round {
    settings: Vec<String>,
    is_shared: bool,
    /// Whether the workers run git in the user's own checkout.
    moves_users_checkout: bool,
    has_users_work: bool,
    workers: Vec<Worker>,
}

impl Round {
    fn new(seed: usize) -> Self {
        let (mut rng, mode) = (Rng::with_seed(seed as u64), MODES[seed % MODES.len()]);
        let is_shared = matches!(mode, "branch" | "process");
        let moves_users_checkout = is_shared && rng.bool();
        let steps = if mode == "git_worktree" || moves_users_checkout {
            [FILE_STEPS, TIDY_GIT_STEPS, TIDY_GIT_STEPS, RISKY_GIT_STEPS].concat()
        } else {
            FILE_STEPS.to_vec()
        };
        let mut settings = vec![format!("isolation_mode: {mode}")];
        let optional = [
            // The sum keeps the mark itself out of the settings, which are on the base.
            (rng.bool(), "prepare: echo mark-prepare-made-$((0+1)) | tee made.txt > a/made.txt"),
            (rng.bool(), "validate: test -e a/edited.txt"),
            (rng.u8(..4) == 0 || moves_users_checkout, "max_concurrency: 1"),
        ];
        settings.extend(optional.iter().filter(|(is_on, _)| *is_on).map(|it| it.1.to_owned()));
        let workers = TASKS[..rng.usize(1..=3)].iter().map(|task| Worker {
            task,
            steps: (0..rng.usize(1..8)).map(|_| steps[rng.usize(..steps.len())]).collect(),
            exit_code: if rng.u8(..5) == 0 { rng.u8(1..4) } else { 0 },
        });
        let workers = workers.collect();
        Self { settings, is_shared, moves_users_checkout, has_users_work: rng.bool(), workers }
    }

    fn set_up(&self) -> Checkout {
        let main = shop_with(&self.settings.join("\n"));
        main.write(".gitignore", TASKS.map(|task| format!("*.{task}-log\n")).concat());
        for task in TASKS {
            main.write(&format!("outside-{task}.txt"), "start\n");
            for name in ["edited", "old", "local"] {
                main.write(&format!("{task}/{name}.txt"), format!("{task} {name}\n"));
            }
        }
        main.commit("Files for the tasks");
        if self.has_users_work {
            main.write(POOL, "// mark-user-staged-1\n");
            main.git(&["add", POOL]);
            main.write(SESSION, "// mark-user-edited-2\n");
            main.write("notes.txt", "mark-user-new-3\n");
            if !self.is_shared {
                main.write("a/notes.txt", "mark-user-new-4\n");
            }
        }
        for Worker { task, steps, exit_code } in &self.workers {
            let script =
                format!("MARK='{MARK}'\n{PRELUDE}{}\nfinish {exit_code}", steps.join("\n"));
            main.sandbox.folder("home").write(&format!("{task}.sh"), script);
        }
        main
    }

    fn play(&self) {
        let main = self.set_up();
        let users = marks_in_files(&main);
        let tasks: Vec<_> = self.workers.iter().map(|it| task(it.task, it.task)).collect();
        let reply = run(&main, &tasks, "exec sh ~/$ACC_TASK.sh");
        let checked = std::panic::catch_unwind(|| self.check(&main, &users, &reply));
        assert!(checked.is_ok(), "the answer: {:#}", reply.envelope);
    }

    /// Checks the answer and the repository, given the marks of the user's uncommitted work.
    fn check(&self, main: &Checkout, users: &Marks, reply: &Reply) {
        let integrated: Vec<String> = serde_json::from_value(reply["integrated"].clone()).unwrap();
        let is_integrated = |task: &str| integrated.iter().any(|id| id == task);
        let owed = &(&marks(&noted(main, "written")) | users) - &marks(&noted(main, "destroyed"));
        let on_base = marks(&history(main, "main"));

        let named = self.marks_in_named_places(main, reply);
        let lost = &(&(&owed - users) - &on_base) - &named;
        assert!(lost.is_empty(), "lost: {lost:?}");
        let left_to_user = if self.moves_users_checkout { named } else { marks_in_files(main) };
        let lost = &(&owed & users) - &left_to_user;
        assert!(lost.is_empty(), "the user lost: {lost:?}");

        let committed = marks(&noted(main, "committed"));
        for mark in &on_base {
            let (owner, kind) = owner_and_kind(mark);
            let is_work = match kind {
                "inside" | "outside" => true,
                "stray" | "hidden" => committed.contains(mark),
                _ => false,
            };
            let is_workers_doing = self.moves_users_checkout && committed.contains(mark);
            assert!(is_integrated(owner) && is_work || is_workers_doing, "{mark} is on the base");
        }

        let in_tree = marks_printed(main, "git grep -h mark- main");
        for Worker { task, steps, exit_code } in &self.workers {
            let work = owed.iter().filter(|mark| owner_and_kind(mark) == (task, "inside"));
            let work: Marks = work.cloned().collect();
            if is_integrated(task) {
                assert_eq!(*exit_code, 0, "{task} failed and is integrated");
                assert!(work.is_subset(&in_tree), "the base lacks {:?}", &work - &in_tree);
            } else {
                assert!(each(&reply["missing"], "task").iter().any(|id| id == task));
                let is_risky = self.moves_users_checkout
                    || steps.iter().any(|step| RISKY_GIT_STEPS.contains(step));
                assert!(*exit_code != 0 || work.is_empty() || is_risky, "{task} did nothing wrong");
            }
        }
        assert_eq!(reply.code, i32::from(integrated.len() < self.workers.len()));
    }

    /// The marks in the folders and refs that the answer names. In a shared mode, what is in the
    /// user's checkout, branches, stashes and reflog is where its worker left it.
    fn marks_in_named_places(&self, main: &Checkout, reply: &Reply) -> Marks {
        let mut found = marks(&recoverable(main, reply));
        found.extend(kept_files(reply).values().flat_map(|text| marks(text)));
        for workspace in each(&reply["missing"], "job/checkout") {
            let workspace = main.below(&workspace);
            if workspace.root.is_dir() {
                found.extend(marks_in_files(&workspace));
            }
        }
        if self.is_shared {
            found.extend(marks_in_files(main));
            let log =
                "git log -p -m --branches $(git stash list --format=%H; git rev-list -g HEAD)";
            found.extend(marks_printed(main, log));
        }
        found
    }
}

#[test]
fn careless_workers_lose_nothing_and_land_only_their_work() {
    let rounds = number_from_env("ACC_CARELESS_ROUNDS", 5);
    for seed in (number_from_env("ACC_CARELESS_SEED", 0)..).take(rounds) {
        let round = Round::new(seed);
        let outcome = std::panic::catch_unwind(|| round.play());
        assert!(outcome.is_ok(), "ACC_CARELESS_SEED={seed}: {round:#?}");
    }
}
