//! The four examples of `docs/tasks.md`, with the YAML that the page shows.

use acc_tests::{CONFIG, Checkout, each, json};

use crate::fixture::{LOGIN, POOL, shop};
use crate::tasks::{LEAD, add, hand_off, next, statuses};

const DONE: &str = "status: done";

/// The project under an example's config, with its plan added; and the waves.
fn example(title: &str, files: &[&str]) -> (Checkout, acc_tests::Json) {
    let page = include_str!("../../docs/tasks.md").replace("\r\n", "\n");
    let section = page.split_once(&format!("### {title}\n")).unwrap().1;
    let section = section.split("\n##").next().unwrap();
    let blocks = section.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let (configs, plans): (Vec<_>, Vec<_>) = blocks.partition(|it| it.starts_with("multi_agent:"));
    let main = shop();
    configs.iter().for_each(|config| main.write(CONFIG, config));
    files.iter().for_each(|file| main.write(file, "\n"));
    main.commit("Set up");
    let waves = add(&main, plans[0])["waves"].clone();
    (main, waves)
}

#[test]
fn four_experts_implement_and_review_under_a_coordinator() {
    let experts = [
        ("docs", "docs/guide.md"),
        ("ext", "src/ext/plugin.ts"),
        ("source", LOGIN),
        ("tests", "tests/login.ts"),
    ];
    let (main, _) =
        example("Four experts", &["README.md", experts[0].1, experts[1].1, experts[3].1]);
    main.acc("agents join lead --role lead").ok();
    let checkouts = experts.map(|(role, _)| main.worktree(role));
    for ((role, file), checkout) in experts.iter().zip(&checkouts) {
        assert_eq!(next(checkout, &format!("{role} --role {role}")), format!("retry/{role}"));
        checkout.write(file, "// Retries.\n");
    }
    let claims = ["docs docs", "source src/api", "source src/auth", "source src/db", "ext src/ext"];
    assert_eq!(main.claims(), [&claims[..], &["tests tests"]].concat());
    for ((role, file), checkout) in experts.iter().zip(&checkouts) {
        let reply = hand_off(checkout, role, &format!("{DONE}\nchanges: [{file}]")).ok();
        assert_eq!(reply["differences"], json!([]));
    }

    main.acc("tasks next readme --worker docs").exits(1).says("it is for role `lead`");
    assert_eq!(next(&main, "lead"), "readme");
    hand_off(&main, "lead", DONE).ok();

    for ((role, _), checkout) in experts.iter().zip(&checkouts) {
        let review = checkout.acc("tasks next").ok();
        assert_eq!(review["task"]["id"], format!("check/{role}"));
        assert!(each(&review["claims"], "mode").iter().all(|mode| mode == "read"));
        assert!(review["brief"].as_str().unwrap().contains("You may change: nothing"));
        let reply = hand_off(checkout, role, &format!("{DONE}\nrisks: [Seen by {role}]")).ok();
        assert_eq!(reply["handoff"]["changed"], json!([]));
    }
    let report = main.acc("tasks report").ok();
    assert_eq!(report["progress"], json!({ "total": 9, "done": 9 }));
    assert_eq!(report["handoffs"][8]["risks"], json!(["Seen by tests"]));
    add(&main, "[{ id: release, outcome: Release it, depends_on: [check] }]");
}

#[test]
fn a_researcher_and_an_implementer_pass_a_task_through_phases() {
    let (main, _) = example("A researcher and an implementer", &[]);
    let available = |role: &str| main.acc(&format!("tasks available --role {role}"));
    available("cook").exits(2).says("no role `cook`");
    assert_eq!(available("implementer").ok()["tasks"], json!([]));

    let research = main.acc("tasks next --worker research-agent --role researcher").ok();
    assert_eq!(each(&research["claims"], "mode"), ["read"]);
    assert!(research["brief"].as_str().unwrap().contains("You may change: nothing"));
    main.acc("tasks next --worker research-agent --role implementer")
        .exits(1)
        .says("cannot take on");
    hand_off(&main, "research-agent", "{ status: done, risks: [Idle sockets leak] }").ok();
    assert_eq!(available("researcher").ok()["tasks"], json!([]));

    let work = main.acc("tasks next --worker build-agent --role implementer").ok();
    assert!(work["brief"].as_str().unwrap().contains("Idle sockets leak"));
    main.acc("tasks move pool research --note Unclear --worker build-agent").ok().says("is ready");
    assert!(main.claims().is_empty());
    let again = main.acc("tasks next --worker research-agent").ok();
    assert!(again["brief"].as_str().unwrap().contains("Unclear"));
    main.acc("tasks move pool --worker research-agent").ok().says("ready in phase `implement`");

    next(&main, "build-agent");
    hand_off(&main, "build-agent", DONE).exits(1).says("is not done");
    main.write(POOL, "export const size = 16;\n");
    hand_off(&main, "build-agent", DONE).ok().says("ready in phase `review`");

    // The reviewer's checkout lacks the work, and the task is nearer its end than a new one.
    add(&main, "[{ id: aardvark, outcome: Look into it }]");
    assert_eq!(each(&available("researcher").ok()["tasks"], "id"), ["pool", "aardvark"]);
    let elsewhere = main.worktree("elsewhere");
    next(&elsewhere, "research-agent");
    hand_off(&elsewhere, "research-agent", DONE).ok().says("is done");
}

#[test]
fn five_tasks_run_in_three_waves() {
    let (main, waves) = example("Five tasks in three waves", &[]);
    assert_eq!(waves, json!([["auth", "db"], ["api", "migrate"], ["guide"]]));
    for wave in waves.as_array().unwrap() {
        let workers = &["ada", "bob"][..wave.as_array().unwrap().len()];
        assert_eq!(json!(Vec::from_iter(workers.iter().map(|it| next(&main, it)))), *wave);
        assert_eq!(main.acc("tasks next --worker cy").exits(1)["status"], "none");
        workers.iter().for_each(|worker| _ = hand_off(&main, worker, DONE).ok());
    }
    assert!(main.acc_text(&["agents", "status"]).starts_with("5 of 5 tasks done\n"));
    assert!(main.claims().is_empty());
}

#[test]
fn at_most_two_workers_and_no_nesting() {
    let (main, waves) = example("Two workers and no nesting", &[]);
    assert_eq!(waves, json!([["auth", "db"], ["guide"]]));
    main.acc("agents join lead --as-coordinator").ok();
    for worker in ["ada", "bob", "cy"] {
        main.acc(&format!("agents join {worker} --parent lead")).ok();
    }
    assert_eq!([next(&main, "ada"), next(&main, "bob")], ["auth", "db"]);
    assert_eq!(main.acc("tasks next --worker cy").exits(1).codes(), ["ACC101"]);
    assert_eq!(main.acc("agents join nested --parent ada").exits(1).codes(), ["ACC103"]);

    main.acc(&format!("tasks limit 1 {LEAD}")).ok();
    hand_off(&main, "ada", DONE).ok();
    main.acc("tasks next --worker cy").exits(1).says("1 may work at once");
    main.acc(&format!("tasks limit {LEAD}")).ok();
    next(&main, "cy");
    assert_eq!(statuses(&main), ["auth done", "db running", "guide running"]);
}
