//! Assignments: what roles and tasks let a worker claim, change and commit.

use acc_tests::{CONFIG, Checkout, EditorBuilder, each, json};

use crate::fixture::*;
use crate::guard::{is_refused, passes};

pub(crate) const ROLES: &str = "\
coordinator_files: [README.md, \"**/CHANGES.md\"]
roles:
  source: { paths: [src], exclude: [src/db] }
  docs: { paths: [docs], comments_elsewhere: true }
  explore: { read_only: true }
  lead: { coordinator: true }";

const API: &str = "src/api/api.ts";
const FUNCTIONS: &str = "\
export function get(id: number) {
  return id;
}

export function put(id: number) {
  return -id;
}
";

/// The main checkout with the guard and the coordinator `boss`, and the worktree of `ada`.
fn team(role: &str) -> (Checkout, Checkout) {
    let main = shop_with(ROLES);
    main.write(API, FUNCTIONS);
    main.commit("Add the API");
    main.acc("setup git").ok();
    main.acc("agents join boss --role lead").ok();
    let ada = main.worktree("ada");
    ada.acc(&format!("agents join ada --role {role}")).ok();
    (main, ada)
}

/// `ada` takes the task `t`, with these further fields.
fn take(checkout: &Checkout, fields: &str) {
    let plans = checkout.sandbox.folder("plans");
    plans.write("plan.yaml", format!("tasks: [{{ id: t, outcome: Work, {fields} }}]"));
    checkout.acc_args(&["tasks", "add", plans.path("plan.yaml").to_str().unwrap()]).ok();
    checkout.acc("tasks next").ok();
}

/// Each ACC109 as `PATH:LINE`.
fn breaches(checkout: &Checkout, options: &str) -> Vec<String> {
    let found = checkout.acc(&format!("check --code ACC109 {options}")).ok();
    let places = each(&found["diagnostics"], "path").into_iter();
    let places = places.zip(each(&found["diagnostics"], "range/start/line"));
    places.map(|(path, line)| format!("{path}:{line}")).collect()
}

fn at(path: &str, line: u32) -> [String; 1] {
    [format!("{path}:{line}")]
}

#[test]
fn a_write_claim_stays_within_the_role() {
    let (main, ada) = team("source");
    ada.acc("claim src/auth docs").exits(1).says("`docs`: that is outside role `source`");
    assert!(main.claims().is_empty());
    let refused = ada.acc("claim src").exits(1).says("it holds `src/db`");
    assert_eq!(refused["instead"], json!(["src/api", "src/auth"]));
    ada.write("src/api/CHANGES.md", "");
    ada.acc("claim src/api").exits(1).says("`src/api/CHANGES.md`, and only a coordinator");
    ada.acc("claim src/auth").ok();
    ada.acc("claim --read .").ok();
    main.acc("claim docs --for ada --as-coordinator --worker boss").exits(1);

    main.acc("claim README.md --worker free").exits(1).says("only a coordinator");
    main.acc("claim src/db --worker free").ok();
    main.acc("claim README.md --worker boss").ok();
    main.acc("agents join eye --role explore").ok();
    main.acc("claim docs --worker eye").exits(1).says("read-only");
}

#[test]
fn a_task_binds_its_worker_and_the_children_until_it_ends() {
    let (_main, ada) = team("source");
    take(&ada, "scopes: [src/auth], artifacts: reports");
    ada.acc("agents join kid --parent ada").ok();
    for worker in ["ada", "kid"] {
        ada.acc(&format!("claim src/api --worker {worker}")).exits(1).says("outside task `t`");
    }
    assert_eq!(ada.acc("claim src").exits(1)["instead"], json!(["src/auth"]));
    ada.acc("claim reports --worker kid").ok();
    ada.write("reports/t.md", "Done.\n");
    ada.replace(LOGIN, "two", "zwei");
    ada.replace(ROUTES, "route", "way");
    ada.acc("tasks move t").ok();
    assert_eq!(breaches(&ada, ""), at(ROUTES, 3));

    ada.acc("claim src/db --worker kid").exits(1).says("outside role `source`");
    ada.replace(API, "-id", "0");
    ada.replace(ROUTES, "way", "path");
    assert_eq!(breaches(&ada, ""), at(ROUTES, 3));
}

#[test]
fn a_breach_lasts_while_the_change_does() {
    let (main, ada) = team("source");
    let bob = main.worktree("bob");
    bob.acc("agents join bob").ok();
    ada.replace(POOL, "4", "8");
    ada.replace(LOGIN, "two", "zwei");
    let found = main.check("ACC109");
    let said =
        "Changed by `ada` in worktree `ada` outside its assignment: that is outside role `source`";
    assert_eq!(each(&json!(found), "message"), [said]);
    assert_eq!(ada.acc("agents").notices(), ["breach"]);
    assert_eq!(breaches(&bob, "--worker boss"), at(POOL, 1));
    assert!(breaches(&bob, "").is_empty());

    ada.git(&["stash"]);
    assert!(breaches(&ada, "").is_empty());
    ada.git(&["stash", "pop"]);
    assert!(is_refused(&ada, "commit -am x").contains("`src/db/pool.ts`: that is outside role"));
    passes(&ada, "commit --no-verify -am x");
    assert_eq!(breaches(&ada, ""), at(POOL, 1));
    ada.replace(POOL, "8", "4");
    assert!(breaches(&ada, "").is_empty());
    passes(&ada, "commit -am undo");
}

#[test]
fn a_coordinator_accepts_a_breach() {
    let (main, ada) = team("source");
    ada.write("README.md", "# Shop\n");
    ada.write("docs/.keep", "");
    ada.git(&["add", "--all"]);
    assert_eq!(
        each(&ada.acc("guard").exits(1)["outside"], "limit"),
        ["coordinator_file", "domain"]
    );
    ada.acc("accept README.md").exits(1).says("for a coordinator to accept");
    main.acc("accept . --worker boss").ok();
    assert!(breaches(&ada, "").is_empty());
    passes(&ada, "commit -m x");
    ada.write("README.md", "# Shop\nMore.\n");
    assert_eq!(breaches(&ada, ""), at("README.md", 2));
}

#[test]
fn earlier_work_and_what_a_merge_brings_are_no_breach() {
    let (main, ada) = team("source");
    ada.replace(LOGIN, "two", "zwei");
    take(&ada, "scopes: [src/api]");
    let bob = main.worktree("bob");
    bob.replace(POOL, "4", "8");
    bob.commit("Grow");
    bob.acc("agents join bob --role explore").ok();
    ada.git(&["merge", "--no-ff", "--no-commit", "bob"]);
    passes(&ada, "commit -m merge");
    assert!(breaches(&main, "").is_empty());
}

#[test]
fn a_writer_of_docs_may_change_comments_anywhere() {
    let (_main, ada) = team("docs");
    ada.replace(API, "export function get", "/** Reads. */\nexport function get");
    ada.replace(API, "return id;", "return id; // As it is.");
    assert!(breaches(&ada, "").is_empty());
    passes(&ada, "commit -am comments");

    ada.replace(API, "  return -id;", "  // Negated.\n  return -2 * id; // Twice.");
    assert_eq!(breaches(&ada, ""), at(API, 8));
    assert!(is_refused(&ada, "commit -am code").contains("may change only comments"));
    ada.replace(API, "-2 * id", "-id");
    assert!(breaches(&ada, "").is_empty());
    passes(&ada, "commit -am comments");

    ada.write(POOL, format!("/*\n{}*/\n", ada.read(POOL)));
    assert_eq!(breaches(&ada, ""), [at(POOL, 1), at(POOL, 3)].concat());
}

#[test]
fn a_task_on_a_symbol_leaves_the_others_alone() {
    let (_main, ada) = team("source");
    take(&ada, &format!("scopes: [\"{API}#get\"]"));
    let refused = ada.acc(&format!("claim {API}")).exits(1).says("has only `get`");
    assert_eq!(refused["instead"], json!([format!("{API}#get")]));
    ada.write(API, format!("import {{ one }} from \"../auth/login\";\n{FUNCTIONS}"));
    ada.replace(API, "return id", "return one");
    passes(&ada, "commit -am own");
    ada.replace(API, "-id", "0");
    assert_eq!(breaches(&ada, ""), at(API, 7));
    is_refused(&ada, "commit -am other");
}

#[test]
fn a_broken_promise_is_a_breach_and_in_the_handoff() {
    let (main, ada) = team("source");
    take(&ada, "scopes: [src/api], interface: stable");
    ada.replace(API, "return id;\n}", "return 1;\n}\nexport function add() {}");
    passes(&ada, "commit -am body");
    ada.replace(API, "add()", "add(n: number)");
    passes(&ada, "commit -am own");

    ada.replace(API, "put(id: number)", "put(id: string)");
    assert_eq!(breaches(&ada, ""), at(API, 6));
    assert!(is_refused(&ada, "commit -am x").contains("keep the signature of `put`"));
    let plans = main.sandbox.folder("plans");
    plans.write("handoff.yaml", "status: done");
    let handed = ada.acc_args(&["handoff", plans.path("handoff.yaml").to_str().unwrap()]).ok();
    assert_eq!(handed["handoff"]["broken_promises"], json!([format!("{API}#put")]));
    assert_eq!(breaches(&main, ""), at(API, 5));
    ada.replace(API, "id: string", "id:number");
    assert!(breaches(&main, "").is_empty());
}

#[test]
fn typing_is_judged_by_who_types_and_a_person_can_accept_it() {
    let (main, _ada) = team("source");
    main.acc("agents join scribe --role docs").ok();
    let options = json!({ "worker": "scribe" });
    let mut scribe = EditorBuilder::new(&main).param("initializationOptions", options).start();
    let mut person = main.editor();
    person.open(POOL);
    person.replace(POOL, "4", "8");
    scribe.open(LOGIN);
    scribe.replace(LOGIN, "2;", "2; // Even.");
    scribe.replace(LOGIN, "5;", "50;");
    scribe.wait_for_diagnostics(LOGIN, "ACC109", &[5]);
    person.open(LOGIN);
    person.wait_for_diagnostics(LOGIN, "ACC109", &[5]);
    assert_eq!(breaches(&main, ""), at(LOGIN, 5));
    person.act(LOGIN, 5, "Accept this change");
    scribe.wait_for_diagnostics(LOGIN, "ACC109", &[]);
}

#[test]
fn roles_and_a_coordinators_powers_are_not_for_the_taking() {
    let (main, _ada) = team("source");
    main.acc("agents join eve --role tester").exits(2).says("no role `tester`");
    shop().acc("agents join eve --role tester").ok();
    main.acc("agents join eve --worker eve").ok();
    main.acc("agents join eve --role lead --worker eve").exits(1);
    main.acc("agents join eve --role DOCS --worker eve").ok();
    main.acc("agents join eve --role source --worker eve").exits(1);
    main.acc("agents join eve --role source --worker ada").exits(1);
    main.acc("agents join eve --role source --worker boss").ok();
    main.acc("agents join kid --parent eve --role docs").ok();
    main.acc("agents join kid --role explore --worker eve").ok();

    main.acc("claim src/auth --worker ada").ok();
    main.acc("release src/auth --as-coordinator --worker eve").exits(1).says("has roles");
    main.acc("release src/auth --as-coordinator --worker boss").ok();
    main.acc("tasks limit 2 --as-coordinator").ok();
    assert_eq!(main.acc("agents inspect boss")["worker"]["coordinator"], true);
    main.replace(CONFIG, "coordinator: true", "read_only: true");
    main.acc("claim README.md --worker boss").exits(1);
    main.acc("tasks limit --as-coordinator --worker boss").exits(1);
}

#[test]
fn a_bad_glob_or_phase_is_reported_on_its_value() {
    let main = shop_with(
        "coordinator_files: [\"{a,b\"]\nroles:\n  a:\n    paths: [\"app/[id]\", ../up]\n    \
         phases: [Implement, review]",
    );
    let found = json!(main.check("ACC060"));
    assert_eq!(each(&found, "range/start/line"), ["4", "7", "8"]);
    assert_eq!(each(&found, "range/start/column"), ["23", "27", "27"]);
}
