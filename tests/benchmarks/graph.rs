//! Building the import graph beside the fastest other tools, and keeping it current.

use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use acc_tests::{Checkout, Editor, Json, each};
use rayon::prelude::*;

use crate::kit::{
    Edges, Input, Peer, Report, Samples, Table, peak_megabytes, race, show, stdout, time,
    wait_until_indexed,
};

const ROUNDS: usize = 21;
const EDITS: usize = 500;
const COMPONENTS: &str = "homeassistant/components";

pub(crate) fn run(report: &mut Report) {
    let ruff_time = beside_peers(report);
    report.add(memory());
    let (plain, documented) = (Input::HOMEASSISTANT.repository(), with_contracts());
    report.add(check(&plain, &documented));
    report.add(typing(&documented, ruff_time));
}

fn graph(project: &Checkout) -> Command {
    project.acc_command(&["graph", "--files"])
}

/// Returns ruff's time on homeassistant.
fn beside_peers(report: &mut Report) -> Duration {
    let mut speed = Table::new(
        format!("`graph --files --json`, whole process, median of {ROUNDS} runs"),
        &["Code base", "acc-lsp", "Peer", "Its time", "Faster by", "Target"],
    );
    let mut compare = |input: &Input, peer: &str, [ours, theirs]: [Duration; 2], target: f64| {
        let factor = theirs.div_duration_f64(ours);
        speed.judged_row(
            &[&input.name, &show(ours), &peer, &show(theirs), &format!("{factor:.1}x")],
            &format!("{target}x"),
            factor >= target,
        );
        theirs
    };
    let mut agreement = Table::new(
        "Import edges",
        &["Code base", "Peer", "Found by both", "Only by acc-lsp", "Only by the peer"],
    );
    let [_, ruff_time, ..] = [
        (Input::DJANGO, Peer::Ruff, 2.0),
        (Input::HOMEASSISTANT, Peer::Ruff, 2.0),
        (Input::GO_CMD, Peer::GoList, 2.0),
        (Input::EFFECT, Peer::RevDep, 1.0),
    ]
    .map(|(input, peer, target)| {
        let project = input.unpack();
        let (ours, theirs) = (imports(&project, peer), peer.edges(&project));
        let both = ours.intersection(&theirs).count();
        let only = [("acc-lsp", &ours - &theirs), (peer.name(), &theirs - &ours)];
        agreement.row(&[&input.name, &peer.name(), &both, &only[0].1.len(), &only[1].1.len()]);
        for (finder, edges) in &only {
            edges.iter().take(5).for_each(|(from, to)| eprintln!("Only {finder}: {from} -> {to}"));
        }
        let (mut ours, mut theirs) = (graph(&project), peer.command(&project));
        let times = race(ROUNDS, [&mut || time(&mut ours), &mut || time(&mut theirs)]);
        compare(&input, peer.name(), times, target)
    });

    let tokio = Input::TOKIO.unpack().sandbox.repository(Input::TOKIO.name, &[]);
    let sources = tokio.git(&["ls-files", "*.rs"]);
    let times =
        race(ROUNDS, [&mut || time(&mut graph(&tokio)), &mut || parse_whole(&tokio, &sources)]);
    compare(&Input::TOKIO, "whole-file parse", times, 2.0);
    report.add(speed);
    report.add(agreement);
    ruff_time
}

/// Our import edges, in the terms of `peer`.
fn imports(project: &Checkout, peer: Peer) -> Edges {
    let reply: Json = serde_json::from_slice(&stdout(&mut graph(project))).unwrap();
    let ends = |edge: &Json| {
        let (file, to) = (edge["from"].as_str()?, edge["to"].as_str()?);
        let from = if let Peer::GoList = peer { file.rsplit_once('/')?.0 } else { file };
        (edge["kind"] == "import" && from != to).then(|| (from.to_owned(), to.to_owned()))
    };
    reply["result"]["edges"].as_array().unwrap().iter().filter_map(ends).collect()
}

/// The least that a tool built on whole syntax trees must do, on every core.
fn parse_whole(project: &Checkout, sources: &str) -> Duration {
    let start = Instant::now();
    let parser = || {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).unwrap();
        parser
    };
    sources.par_lines().for_each_init(parser, |parser, path| {
        parser.parse(project.read(path), None).unwrap();
    });
    start.elapsed()
}

fn memory() -> Table {
    let mut table =
        Table::new("Peak memory, highest of 5 runs", &["Code base", "acc-lsp", "ruff", "Target"]);
    let project = Input::HOMEASSISTANT.unpack();
    let [ours, theirs] = [graph(&project), Peer::Ruff.command(&project)]
        .map(|command| (0..5).map(|_| peak_megabytes(&command)).fold(0.0, f64::max));
    table.judged_row(
        &[&Input::HOMEASSISTANT.name, &format!("{ours:.0} MB"), &format!("{theirs:.0} MB")],
        "no more than ruff",
        ours <= theirs,
    );
    table
}

/// Homeassistant, where each component has a contract that declares what its manifest does.
fn with_contracts() -> Checkout {
    let project = Input::HOMEASSISTANT.repository();
    for entry in fs::read_dir(project.path(COMPONENTS)).unwrap() {
        let Ok(manifest) = fs::read(entry.as_ref().unwrap().path().join("manifest.json")) else {
            continue;
        };
        let manifest: Json = serde_json::from_slice(&manifest).unwrap();
        let lists = ["dependencies", "after_dependencies"].map(|key| manifest[key].as_array());
        let needs = lists.into_iter().flatten().flatten().filter_map(Json::as_str);
        let needs: String = needs.map(|name| format!("- {COMPONENTS}/{name}\n")).collect();
        let [name, domain] = ["name", "domain"].map(|key| manifest[key].as_str().unwrap());
        let contract = format!(
            "# {name}\n\n## Purpose\n\nConnects to {name}.\n\n\
             ## Dependencies\n\n{needs}\n## Ownership\n\nOwner: {domain}-team\n"
        );
        project.write(&format!("{COMPONENTS}/{domain}/AGENTS.md"), contract);
    }
    project.commit("Add contracts");
    project
}

fn check(plain: &Checkout, documented: &Checkout) -> Table {
    let mut table = Table::new(
        format!("`check --json` on homeassistant, median of {ROUNDS} runs"),
        &["Multi-agent", "Contracts", "Diagnostics", "With them", "Without", "Ratio", "Target"],
    );
    let contracts = documented.git(&["ls-files", "*/AGENTS.md"]).lines().count();
    let args = ["check", "--exit-zero"];
    for (mode, enabled) in [("off", false), ("on", true)] {
        for project in [plain, documented] {
            project.write(acc_tests::CONFIG, format!("multi_agent:\n  enabled: {enabled}\n"));
            project.commit("Switch multi-agent mode");
        }
        let found = documented.acc_args(&args).ok()["summary"]["total"].clone();
        let cost = |project: &Checkout| time(&mut project.acc_command(&args));
        let [with, without] = race(ROUNDS, [&mut || cost(documented), &mut || cost(plain)]);
        let ratio = with.div_duration_f64(without);
        table.judged_row(
            &[&mode, &contracts, &found, &show(with), &show(without), &format!("{ratio:.2}")],
            "at most 1.5",
            ratio <= 1.5,
        );
    }
    table
}

fn typing(project: &Checkout, ruff_time: Duration) -> Table {
    let mut table = Table::new(
        format!("From an import edit to its published diagnostic, {EDITS} edits"),
        &["File", "Median", "p99", "Target"],
    );
    let mut editor = project.editor();
    wait_until_indexed(&editor);
    // A file that nothing imports, and a package that hundreds do.
    for name in ["hue/light.py", "sensor/__init__.py"] {
        let file = format!("{COMPONENTS}/{name}");
        let mut names = ["abode", "acmeda"].into_iter().cycle();
        let import = |name: &str| format!("import homeassistant.components.{name} ");
        let mut old = names.next().unwrap();
        editor.open_with(&file, &format!("{}\n{}", import(old), project.read(&file)));
        let edit = |new| {
            // A fast typist's pace; the server's other threads wake in between, as they would.
            sleep(Duration::from_millis(30));
            let old = std::mem::replace(&mut old, new);
            time_to_diagnostic(&mut editor, &file, [&import(old), &import(new)], new)
        };
        let times: Samples = names.take(EDITS).map(edit).collect();
        let (p99, target) = (times.percentile(99), ruff_time / 100);
        table.judged_row(
            &[&name, &show(times.median()), &show(p99)],
            &format!("p99 within {} (ruff / 100)", show(target)),
            p99 <= target,
        );
    }
    table
}

/// Types `new` over `old`, and waits for the diagnostic that names the undeclared `component`.
fn time_to_diagnostic(
    editor: &mut Editor,
    file: &str,
    [old, new]: [&str; 2],
    component: &str,
) -> Duration {
    let (uri, words) = (editor.uri(file), format!("imports `{COMPONENTS}/{component}`"));
    let (mark, start) = (editor.mark(), Instant::now());
    editor.replace(file, old, new);
    let published = editor.wait_for_message(mark, |message| {
        let said = each(&message["params"]["diagnostics"], "message");
        message["params"]["uri"] == uri && said.iter().any(|text| text.contains(&words))
    });
    published.at - start
}
