//! Planning many tasks, beside the graph build that it needs.

use std::fs;

use acc_tests::json;

use crate::kit::{Input, Report, Table, race, show, time};

const ROUNDS: usize = 21;
const TASKS: usize = 500;
const COMPONENTS: &str = "homeassistant/components";

pub(crate) fn run(report: &mut Report) {
    let project = Input::HOMEASSISTANT.repository();
    let entries = fs::read_dir(project.path(COMPONENTS)).unwrap().map(Result::unwrap);
    let dirs = entries.filter(|entry| entry.path().is_dir());
    let mut names: Vec<String> = dirs.map(|dir| dir.file_name().into_string().unwrap()).collect();
    names.sort();
    // Spread evenly, so that they include platforms which hundreds of others import.
    let tasks = (0..TASKS).map(|n| &names[n * names.len() / TASKS]).map(|name| {
        json!({ "id": name, "outcome": "Update it", "scopes": [format!("{COMPONENTS}/{name}")] })
    });
    project.sandbox.folder("plans").write("plan.json", json!(Vec::from_iter(tasks)).to_string());

    let mut table = Table::new(
        format!("{TASKS} tasks on homeassistant, whole process, median of {ROUNDS} runs"),
        &["Command", "Waits", "Time", "`graph --files`", "Ratio", "Target"],
    );
    for command in ["plan", "plan --transitive"] {
        let args: Vec<&str> = command.split(' ').chain(["../plans/plan.json"]).collect();
        let reply = project.acc_args(&args).ok();
        let waits = reply["tasks"].as_array().unwrap().iter();
        let waits = waits.flat_map(|task| task["waits"].as_array().unwrap());
        let waits = waits.filter(|wait| wait["on"].is_string()).count();
        let cost = |args: &[&str]| time(&mut project.acc_command(args));
        let [plan, graph] =
            race(ROUNDS, [&mut || cost(&args), &mut || cost(&["graph", "--files"])]);
        let ratio = plan.div_duration_f64(graph);
        table.judged_row(
            &[&command, &waits, &show(plan), &show(graph), &format!("{ratio:.2}")],
            "at most 2",
            ratio <= 2.0,
        );
    }
    report.add(table);
}
