//! `run` and `agents spawn`, with shell scripts for workers.

mod limits;
mod modes;
mod recovery;
mod steering;

use std::process::{Child, Command};

use acc_tests::{
    CONFIG, Checkout, Json, Reply, Sandbox, each, json, path_with_binary, wait_for, wait_until_eq,
};

/// Does a task: each is named after the directory that it changes.
const WORK: &str = r#"echo done > "$ACC_TASK/file""#;
/// Notes the start of a worker and the processes of it and its supervisor, outside the project.
const SIGN_IN: &str = r#"echo "$$ $PPID" >> "$OUT/$ACC_TASK""#;
/// Waits for the test, or for its directory to go.
const HOLD: &str = r#"while [ -d "$OUT" ] && [ ! -e "$OUT/go" ]; do sleep 0.05; done"#;

struct Project {
    main: Checkout,
    /// Where workers leave word for the test.
    out: Checkout,
}

impl Project {
    /// `policy` is laid over `multi_agent`. The plan has one task for each of `ids`.
    fn new(policy: Json, ids: &[&str]) -> Self {
        let project = Self::without_git(policy, ids);
        project.main.git(&["init", "--quiet"]);
        project.main.commit("Start");
        project
    }

    fn without_git(mut policy: Json, ids: &[&str]) -> Self {
        let sandbox = Sandbox::default();
        let project = Self { main: sandbox.folder("project"), out: sandbox.folder("out") };
        policy.as_object_mut().unwrap().entry("enabled").or_insert(json!(true));
        project.main.write(CONFIG, json!({ "multi_agent": policy }).to_string());
        project.main.write(".gitignore", "ignored\n");
        ["a", "b", "c"].iter().for_each(|dir| project.main.write(&format!("{dir}/file"), "old\n"));
        project.plan(ids.iter().map(|id| task(id, json!({}))).collect());
        project
    }

    fn plan(&self, tasks: Vec<Json>) {
        self.out.write("plan.json", json!({ "tasks": tasks }).to_string());
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.main.acc_command(args);
        command.env("OUT", &self.out.root).env("PATH", path_with_binary());
        command
    }

    fn run_command(&self, flags: &[&str], steps: &[&str]) -> Command {
        let mut command = self.command(&["run", "../out/plan.json"]);
        command.args(flags).args(["--", "sh", "-ec", &steps.join("\n")]);
        command
    }

    #[track_caller]
    fn run(&self, flags: &[&str], steps: &[&str]) -> Reply {
        self.run_command(flags, steps).output().unwrap().into()
    }

    fn start(&self, steps: &[&str]) -> Child {
        self.run_command(&[], steps).spawn().unwrap()
    }

    /// The lines that workers have left under `name`.
    fn notes(&self, name: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.out.path(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// The processes of a task's worker and supervisor, once the ledger knows that it runs.
    #[track_caller]
    fn running(&self, task: &str) -> (String, String) {
        let notes = wait_for(|| self.notes(task), |notes| !notes.is_empty());
        wait_until_eq(|| self.job(task)["stage"].clone(), "running");
        let (worker, supervisor) = notes[0].split_once(' ').unwrap();
        (worker.to_owned(), supervisor.to_owned())
    }

    fn job(&self, name: &str) -> Reply {
        self.main.acc_args(&["agents", "logs", name])
    }

    /// A file as the last worker of `task` left it.
    #[track_caller]
    fn kept(&self, task: &str, path: &str) -> String {
        let job = self.job(task);
        self.main.git(&["show", &format!("{}:{path}", job["recovery_ref"].as_str().unwrap())])
    }

    #[track_caller]
    fn on_base(&self, path: &str) -> String {
        self.main.git(&["show", &format!("main:{path}")])
    }

    /// The directory that holds the workers' checkouts.
    fn home(&self) -> Checkout {
        self.main.below("../project.acc")
    }

    #[track_caller]
    fn signal(&self, signal: &str, pid: &str) {
        let mut kill = self.main.command("sh");
        assert!(kill.args(["-c", r#"kill -s "$0" "$1""#, signal, pid]).status().unwrap().success());
    }
}

fn task(id: &str, mut more: Json) -> Json {
    let fields = more.as_object_mut().unwrap();
    fields.entry("outcome").or_insert(json!(format!("Do {id}")));
    fields.extend([("id".to_owned(), json!(id)), ("scopes".to_owned(), json!([id]))]);
    more
}

fn finish(run: Child) -> Reply {
    run.wait_with_output().unwrap().into()
}

fn is_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// Checks that `task` is missing from a run for a reason with `words` in it.
#[track_caller]
fn assert_missing(ran: &Reply, task: &str, words: &str) {
    let mut all = each(&ran["missing"], "task").into_iter().zip(each(&ran["missing"], "reason"));
    assert!(all.any(|(id, why)| id == task && why.contains(words)), "{words}: {:#}", ran.envelope);
}
