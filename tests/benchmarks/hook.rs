//! A whole before-edit hook process, beside the cheapest thing that git can be asked.

use std::path::PathBuf;
use std::time::Duration;

use acc_tests::{Checkout, Sandbox};

use crate::kit::{Input, Report, Table, hook, race, show, time};

const ROUNDS: usize = 300;

pub(crate) fn run(report: &mut Report) {
    let mut table = Table::new(
        format!("A before-edit hook and `git rev-parse --git-dir`, median of {ROUNDS}"),
        &["Code base", "Edit", "Hook", "git", "Ratio", "Target"],
    );
    let git = path_of_git();
    for (name, main) in [("tiny", tiny()), ("homeassistant", Input::HOMEASSISTANT.repository())] {
        let listed = main.git(&["ls-files", "*.py"]);
        let all: Vec<&str> = listed.lines().collect();
        // Spread over the whole tree, so that sizes and depths are the code base's own.
        let files: Vec<&str> =
            all.iter().copied().step_by(all.len() / (ROUNDS + 1)).take(ROUNDS + 1).collect();
        for edit in ["first of a file", "of a file it holds"] {
            let mut next = files.iter();
            let [hook, git] = race(
                ROUNDS,
                [&mut || before_edit(&main, next.next().unwrap()), &mut || {
                    time(main.command(&git).args(["rev-parse", "--git-dir"]))
                }],
            );
            assert_eq!(main.claims().len(), files.len(), "each edit takes its file");
            let ratio = hook.div_duration_f64(git);
            let cells: [&dyn ToString; _] =
                [&name, &edit, &show(hook), &show(git), &format!("{ratio:.1}x")];
            table.judged_row(&cells, "at most 4x", ratio <= 4.0);
        }
    }
    report.add(table);
}

/// One line in each of as many files as there are rounds.
fn tiny() -> Checkout {
    let folder = Sandbox::default().folder("tiny");
    (0..=ROUNDS).for_each(|n| folder.write(&format!("src/{n}.py"), "x = 1\n"));
    let main = folder.sandbox.repository("tiny", &[]);
    main.acc("init").ok();
    main.commit("Turn multi-agent mode on");
    main
}

fn before_edit(main: &Checkout, file: &str) -> Duration {
    time(&mut hook::command(main, "bench", "PreToolUse", hook::edit(main, file)))
}

/// Given a bare name and a `PATH` of its own, `Command` forks this whole process to search, which
/// would add to git's time and not to the hook's.
fn path_of_git() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path).map(|dir| dir.join("git")).find(|git| git.is_file()).unwrap()
}
