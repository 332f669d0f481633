//! What many active worktrees cost a server, and how soon a save in one is another's diagnostic.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use acc_tests::{Checkout, Editor, each};

use crate::kit::{
    self, Input, Report, Samples, Table, cpu_time, resident_megabytes, show, wait_until_indexed,
};

const WORKTREES: usize = 16;
/// Changed files in each worktree: while saves are timed, and at last.
const CHANGES: [usize; 2] = [20, 200];
const SAVES: usize = 96;
const TARGET: Duration = Duration::from_millis(250);

const CORE: &str = "homeassistant/core.py";
const LIGHT: &str = "homeassistant/components/hue/light.py";
const USE: &str = "\n\ndef _state() -> str:\n    return core.validate_state(\"on\")\n";

/// A save in another worktree, which gives the editor's [`LIGHT`] a diagnostic.
struct Save {
    code: &'static str,
    file: &'static str,
    old: &'static str,
    /// `NUMBER` makes each save's content one that no cache has seen.
    new: &'static str,
}

const KINDS: [Save; 2] = [
    Save { code: "ACC106", file: LIGHT, old: "Hue lights.", new: "Hue lights, NUMBER." },
    Save {
        code: "ACC107",
        file: CORE,
        old: "def validate_state(state: str",
        new: "def validate_state(state: str, limit_NUMBER: int",
    },
];

pub(crate) fn run(report: &mut Report) {
    let main = Input::HOMEASSISTANT.repository();
    main.replace(LIGHT, KINDS[0].old, "Hue lamps.");
    main.replace(
        LIGHT,
        "\nfrom homeassistant.",
        "\nfrom homeassistant import core\nfrom homeassistant.",
    );
    main.write(LIGHT, main.read(LIGHT) + USE);
    let mut editors = vec![open(&main)];
    let mut latency = Table::new(
        format!("From a save in one of {WORKTREES} worktrees to another's editor, {SAVES} times"),
        &["Servers", "Shown as", "Median", "p95", "CPU time a save", "Target"],
    );
    let mut memory = Table::new(
        "One server's resident memory",
        &["Worktrees", "Changed files in each", "Memory", "For each worktree", "Target"],
    );
    let mut watches = Table::new(
        "inotify watches of all servers",
        &["Worktrees", "Servers", "Watches", "Limit", "Target"],
    );
    wait_until_idle(&editors);
    let alone = resident_megabytes(editors[0].pid());
    memory.row(&[&0, &"", &format!("{alone:.0} MB"), &"", &""]);
    add_watches(&mut watches, 0, &editors);

    let listed = main.git(&["ls-files", "homeassistant/components/*.py"]);
    let files = Vec::from_iter(listed.lines().filter(|file| !file.contains("/hue/")));
    let worktrees = Vec::from_iter((0..WORKTREES).map(|n| main.worktree(&format!("agent-{n}"))));
    let work = |from: usize, to: usize| {
        for (at, worktree) in worktrees.iter().enumerate() {
            let own = Vec::from_iter(files.iter().copied().skip(at).step_by(WORKTREES));
            change(worktree, &own[from..to]);
        }
    };
    let mut add_memory = |changes: usize, editors: &[Editor]| {
        wait_until_idle(editors);
        let now = resident_megabytes(editors[0].pid());
        let each = (now - alone) / WORKTREES as f64;
        let cells: [&dyn ToString; _] =
            [&WORKTREES, &changes, &format!("{now:.0} MB"), &format!("{each:.1} MB")];
        memory.judged_row(&cells, "under a quarter of the server alone", each < alone / 4.0);
    };
    work(0, CHANGES[0]);
    add_latency(&mut latency, &editors, &worktrees);
    add_memory(CHANGES[0], &editors);
    add_watches(&mut watches, WORKTREES, &editors);

    editors.extend(worktrees.iter().map(open));
    add_latency(&mut latency, &editors, &worktrees);
    add_watches(&mut watches, WORKTREES, &editors);

    editors.drain(1..).for_each(|editor| _ = editor.quit());
    work(CHANGES[0], CHANGES[1]);
    add_memory(CHANGES[1], &editors);
    [latency, memory, watches].into_iter().for_each(|table| report.add(table));
}

fn open(checkout: &Checkout) -> Editor {
    let mut editor = checkout.editor();
    editor.open(LIGHT);
    wait_until_indexed(&editor);
    editor
}

/// Each file gets a new function, and every fifth a changed signature. Half of them are committed.
fn change(worktree: &Checkout, files: &[&str]) {
    for (at, file) in files.iter().enumerate() {
        let mut text = worktree.read(file) + "\n\ndef _is_ready() -> bool:\n    return True\n";
        if at.is_multiple_of(5) {
            text =
                text.replacen("(hass: HomeAssistant, ", "(hass: HomeAssistant, retries: int, ", 1);
        }
        worktree.write(file, text);
        if at + 1 == files.len() / 2 {
            worktree.commit("Work");
        }
    }
}

/// The worktrees take turns to save, and the first editor is watched.
fn add_latency(table: &mut Table, editors: &[Editor], worktrees: &[Checkout]) {
    let editor = &editors[0];
    for Save { code, file, old, new } in KINDS {
        let save = |worktree: &Checkout, text: &str, shows: bool| {
            let (mark, start) = (editor.mark(), Instant::now());
            worktree.write(file, text);
            let published = editor.wait_for_message(mark, |it| {
                it["method"] == "textDocument/publishDiagnostics"
                    && it["params"]["uri"] == editor.uri(LIGHT)
                    && each(&it["params"]["diagnostics"], "code").contains(&code.into()) == shows
            });
            // Saves this far apart are separate events, as they are for a person or an agent.
            sleep(Duration::from_millis(100));
            published.at - start
        };
        wait_until_idle(editors);
        let before = used(editors);
        let round = |(number, worktree): (usize, &Checkout)| {
            let text = worktree.read(file);
            let new = new.replace("NUMBER", &format!("{}_{number}", editors.len()));
            let taken = save(worktree, &text.replacen(old, &new, 1), true);
            save(worktree, &text, false);
            taken
        };
        let times: Samples = (0..SAVES).zip(worktrees.iter().cycle()).map(round).collect();
        let (p95, cost) = (times.percentile(95), (used(editors) - before) / (2 * SAVES as u32));
        let cells: [&dyn ToString; _] =
            [&editors.len(), &code, &show(times.median()), &show(p95), &show(cost)];
        table.judged_row(&cells, "p95 within 250 ms", p95 <= TARGET);
    }
}

fn add_watches(table: &mut Table, worktrees: usize, editors: &[Editor]) {
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").unwrap();
    let limit: usize = limit.trim().parse().unwrap();
    let count: usize = editors.iter().map(Editor::watches).sum();
    table.judged_row(
        &[&worktrees, &editors.len(), &count, &limit],
        "at most half",
        count <= limit / 2,
    );
}

fn used(editors: &[Editor]) -> Duration {
    editors.iter().map(|editor| cpu_time(editor.pid())).sum()
}

fn wait_until_idle(editors: &[Editor]) {
    kit::wait_until_idle(&Vec::from_iter(editors.iter().map(Editor::pid)));
}
