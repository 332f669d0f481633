//! What a run adds to its workers' time, and `integrate` beside `git merge`.

use std::time::Duration;

use acc_tests::{CONFIG, Checkout, each, json};

use crate::kit::{Input, Report, Table, race, show, time};

const ROUNDS: usize = 3;
const TASKS: usize = 8;
const BRANCHES: usize = 64;

pub(crate) fn tasks(report: &mut Report) {
    let main = Input::DJANGO.repository();
    main.write(CONFIG, format!("multi_agent:\n  enabled: true\n  max_concurrency: {TASKS}\n"));
    main.commit("Raise the concurrency");
    let [one, many] = race(ROUNDS, [&mut || sleepers(&main, 1), &mut || sleepers(&main, TASKS)]);
    let mut table = Table::new(
        format!("`run` on django with tasks that sleep 5 s, median of {ROUNDS}"),
        &["1 task", &format!("{TASKS} tasks"), "Ratio", "Target"],
    );
    let ratio = many.div_duration_f64(one);
    let cells: [&dyn ToString; _] = [&show(one), &show(many), &format!("{ratio:.2}x")];
    table.judged_row(&cells, "at most 1.5x", ratio <= 1.5);
    report.add(table);
}

/// From the start of a run until the base has moved, which leaves out the clean-up.
fn sleepers(main: &Checkout, count: usize) -> Duration {
    let round = main.git(&["rev-list", "--count", "main"]);
    let task = |n: usize| {
        let id = format!("t{round}-{n}");
        json!({ "id": id, "outcome": "Sleep", "scopes": [format!("{id}.txt")] })
    };
    let home = main.sandbox.folder("home");
    home.write("plan.json", json!({ "tasks": Vec::from_iter((0..count).map(task)) }).to_string());
    let modified = |checkout: &Checkout, path: &str| {
        checkout.path(path).metadata().unwrap().modified().unwrap()
    };
    let script = "sleep 5; echo done > $ACC_TASK.txt";
    let reply = main.acc_args(&["run", "../home/plan.json", "--", "sh", "-c", script]).ok();
    assert_eq!(each(&reply["integrations"], "status"), ["integrated"], "one wave");
    modified(main, ".git/refs/heads/main").duration_since(modified(&home, "plan.json")).unwrap()
}

pub(crate) fn branches(report: &mut Report) {
    let main = Input::HOMEASSISTANT.repository();
    let start = main.git(&["rev-parse", "main"]);
    let listed = main.git(&["ls-files", "homeassistant/components/*/sensor.py"]);
    let mut names = Vec::new();
    for (n, path) in listed.lines().step_by(4).take(BRANCHES).enumerate() {
        names.push(format!("change-{n}"));
        main.git(&["switch", "--quiet", "--create", &names[n], &start]);
        main.write(path, main.read(path) + "\nCHANGED = True\n");
        main.git(&["commit", "--quiet", "--message", "Change", path]);
    }
    assert_eq!(names.len(), BRANCHES);
    main.git(&["switch", "--quiet", "main"]);
    let from_start = |work: &dyn Fn() -> Duration| {
        main.git(&["reset", "--quiet", "--hard", &start]);
        let took = work();
        assert_eq!(main.git(&["diff", "--name-only", &start, "main"]).lines().count(), BRANCHES);
        took
    };
    let merge = |name: &String| time(main.command("git").args(["merge", "-q", "--no-edit", name]));
    let [ours, git] = race(
        ROUNDS,
        [&mut || from_start(&|| time(main.acc_command(&["integrate"]).args(&names))), &mut || {
            from_start(&|| names.iter().map(merge).sum())
        }],
    );
    let mut table = Table::new(
        format!("{BRANCHES} branches of homeassistant, median of {ROUNDS}"),
        &["integrate", "git merge", "Faster by", "Target"],
    );
    let ratio = git.div_duration_f64(ours);
    let cells: [&dyn ToString; _] = [&show(ours), &show(git), &format!("{ratio:.1}x")];
    table.judged_row(&cells, "5x", ratio >= 5.0);
    report.add(table);
}
