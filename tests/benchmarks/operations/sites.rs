//! The three repositories, with their workers and their past.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use acc_tests::{CONFIG, Checkout, Json, McpClient, Sandbox, json};

use crate::kit::{Input, fetch, hook, time};

/// Where the timed worker works. All three repositories have it.
pub(super) const HOME: &str = "homeassistant/components/hue";
/// A task that nobody takes.
pub(super) const SPARE_TASK: &str = "spare";

const COPIES: usize = 10;
const WORKERS: usize = 100;
const CLAIMS_EACH: usize = 10;
const PAST_EVENTS: u64 = 100_000;
pub(super) const PAST_TASKS: usize = 500;

/// A started worker gets no checkout of its own, or that would be all that is timed.
const SETTINGS: &str = "multi_agent:
  enabled: true
  max_concurrency: 200
  max_depth: 1
  isolation_mode: process
";

pub(super) struct Site {
    pub(super) main: Checkout,
    /// A worktree that has only [`HOME`] and the files above it.
    pub(super) other: Checkout,
    names: Cell<usize>,
}

impl Site {
    /// From small to large.
    pub(super) fn all() -> [Self; 3] {
        let small = Self::open("small", |to| {
            let from = Input::HOMEASSISTANT.source();
            Input::HOMEASSISTANT.copy(&from.join(HOME), &to.join(HOME));
            for file in ["__init__.py", "const.py", "core.py", "components/__init__.py"] {
                let file = Path::new("homeassistant").join(file);
                fs::copy(from.join(&file), to.join(&file)).unwrap();
            }
        });
        let middle = Self::open("homeassistant", |to| fill(to, 1));
        let large = Self::open("large", |to| fill(to, COPIES));
        eprintln!("Making the workers and their past");
        small.populate(0, 0, 0);
        middle.populate(WORKERS, 0, 0);
        large.populate(WORKERS, PAST_TASKS, PAST_EVENTS);
        [small, middle, large]
    }

    /// A name that has not been used here.
    pub(super) fn fresh(&self, stem: &str) -> String {
        format!("{stem}-{}", self.names.replace(self.names.get() + 1))
    }

    /// The repository is kept from run to run, and put back to its first commit with no ledger.
    fn open(name: &str, fill: impl FnOnce(&Path)) -> Self {
        let sandbox = Sandbox::default();
        let at = |root: &Path| Checkout { sandbox: sandbox.clone(), root: root.to_owned() };
        let root = fetch::cached("operations", name, |root| {
            fill(root);
            let new = at(root);
            new.write(CONFIG, SETTINGS);
            new.git(&["init", "--quiet"]);
            new.commit("Start");
            new.git(&["repack", "-adq", "--window=0"]);
            new.git(&["tag", "start"]);
        });
        let main = at(&root.canonicalize().unwrap());
        for leftover in [".git/acc", ".git/worktrees"] {
            let _ = fs::remove_dir_all(main.path(leftover));
        }
        main.git(&["reset", "--quiet", "--hard", "start"]);
        main.git(&["clean", "-qfd"]);
        let refs = main.git(&["for-each-ref", "--format=%(refname)"]);
        for name in refs.lines().filter(|it| !["refs/heads/main", "refs/tags/start"].contains(it)) {
            main.git(&["update-ref", "-d", name]);
        }
        let other = sandbox.folder("other");
        main.git(&["worktree", "add", "--quiet", "--no-checkout", other.root.to_str().unwrap()]);
        other.git(&["sparse-checkout", "set", "--sparse-index", HOME, ".acc"]);
        other.git(&["checkout", "--quiet"]);
        Self { main, other, names: Cell::new(0) }
    }

    /// All of it goes through a real server, so that the ledger is as use would leave it.
    fn populate(&self, workers: usize, tasks: usize, events: u64) {
        let listed = self.main.git(&["ls-files", "*.py"]);
        let files = Vec::from_iter(listed.lines().filter(|file| !file.contains("/hue/")));
        let name = |number: usize| format!("worker-{}", number % WORKERS);
        let server = &mut self.main.mcp();

        let past = (0..tasks).map(|number| format!("past-{number}"));
        let task = |id: String| json!({ "id": id, "outcome": "Write", "scopes": [id + ".txt"] });
        let plan = Vec::from_iter(past.clone().chain([SPARE_TASK.to_owned()]).map(task));
        call(server, "tasks", json!({ "action": "add", "tasks": plan }));
        for id in past {
            let done = json!({ "action": "move", "id": id, "to": "done", "as_coordinator": true });
            call(server, "tasks", done);
        }
        for (number, file) in files.iter().cycle().enumerate().take(events as usize / 2) {
            for tool in ["claim", "release"] {
                call(server, tool, json!({ "scopes": [file], "worker": name(number) }));
            }
        }
        let logged = self.main.acc("log --limit 1").ok()["events"][0]["seq"].as_u64().unwrap();
        assert!(logged >= events, "{logged} events");

        // Each worker asks for all its files but one, which its edit hook takes.
        let spread = files.iter().step_by((files.len() / (WORKERS * CLAIMS_EACH)).max(1));
        for (number, own) in Vec::from_iter(spread).chunks(CLAIMS_EACH).take(workers).enumerate() {
            call(server, "claim", json!({ "scopes": own[1..], "worker": name(number) }));
            let edit = hook::edit(&self.main, own[0]);
            let mut command = hook::command(&self.main, &name(number), "PreToolUse", edit);
            time(command.env("ACC_WORKER", name(number)));
        }
        assert_eq!(self.main.claims().len(), workers * CLAIMS_EACH);
    }
}

#[track_caller]
fn call(server: &mut McpClient, tool: &str, arguments: Json) {
    let answer = server.call(tool, arguments);
    assert!(answer["error"].is_null() && answer["status"] != "refused", "{tool}: {answer}");
}

/// homeassistant, and further copies of it that are packages of their own.
fn fill(root: &Path, copies: usize) {
    let from = Input::HOMEASSISTANT.source().join("homeassistant");
    Input::HOMEASSISTANT.copy(&from, &root.join("homeassistant"));
    for name in (1..copies).map(|number| format!("homeassistant{number}")) {
        Input::HOMEASSISTANT.copy(&from, &root.join(&name));
        rename_imports(&root.join(&name), &name);
    }
}

fn rename_imports(dir: &Path, package: &str) {
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            rename_imports(&path, package);
        } else if path.extension().is_some_and(|extension| extension == "py") {
            let text = fs::read_to_string(&path).unwrap();
            let renamed = ["from", "import"].iter().fold(text, |text, word| {
                text.replace(&format!("{word} homeassistant"), &format!("{word} {package}"))
            });
            fs::write(path, renamed).unwrap();
        }
    }
}
