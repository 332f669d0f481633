//! `plan`, and plans that are wrong.

use acc_tests::{Checkout, Reply, each, json};

use crate::fixture::{LOGIN, POOL, ROUTES, SESSION, plain_shop, shop, snapshot};
use crate::tasks::{statuses, with_file};

const API_AND_AUTH: &str = "\
tasks:
  - { id: api, outcome: Add a route, scopes: [src/api] }
  - { id: auth, outcome: Refresh tokens, scopes: [src/auth] }
";

fn plan(main: &Checkout, text: &str) -> Reply {
    with_file(main, "plan", text)
}

#[test]
fn a_dependency_goes_first_unless_it_promises_or_is_overruled() {
    let main = plain_shop();
    let before = snapshot(&main.root);
    let reply = plan(&main, API_AND_AUTH).ok();
    assert_eq!(reply["waves"], json!([["auth"], ["api"]]));
    assert_eq!(reply["sequential"], true);
    let chain = json!([{ "path": ROUTES, "line": 1 }, { "path": LOGIN }]);
    assert_eq!(reply["tasks"][0]["waits"][0]["chain"], chain);

    let with = |key: &str| API_AND_AUTH.replace("[src/auth]", &format!("[src/auth], {key}"));
    assert_eq!(plan(&main, &with("interface: stable")).ok()["waves"], json!([["api", "auth"]]));
    assert_eq!(plan(&main, &with("depends_on: api")).ok()["waves"], json!([["api"], ["auth"]]));
    plan(&main, &with("depends_on: nothing")).exits(1).says("names no task");
    assert_eq!(snapshot(&main.root), before);
}

#[test]
fn an_import_through_untouched_files_is_a_risk() {
    let main = shop();
    main.write(LOGIN, "import { size } from '../db/pool';\n");
    let text = API_AND_AUTH.replace("auth", "db");
    let reply = plan(&main, &text).ok();
    assert_eq!(reply["waves"], json!([["api", "db"]]));
    assert_eq!(each(&reply["risks"][0]["chain"], "path"), [ROUTES, LOGIN, POOL]);
    let reply = with_file(&main, "plan --transitive", &text).ok();
    assert_eq!((&reply["waves"], &reply["risks"]), (&json!([["db"], ["api"]]), &json!([])));
}

#[test]
fn a_proposal_joins_what_imports_each_other_and_is_itself_a_plan() {
    let main = shop();
    main.write(SESSION, "import '../api/routes';\n");
    let proposal = main.acc_text(&["plan", "--scopes", "src"]);
    let reply = plan(&main, &proposal).ok();
    assert_eq!(each(&reply["tasks"], "scopes"), [r#"["src/api","src/auth"]"#, r#"["src/db"]"#]);
}

#[test]
fn text_and_mermaid_give_reasons_and_keep_names_text() {
    let main = shop();
    let odd = "  - { id: \"x\\\"]\\e[2J\", outcome: New, scopes: [src/autth] }\n";
    main.write("plan.yaml", format!("{API_AND_AUTH}{odd}"));
    let text = main.acc_text(&["plan", "plan.yaml"]);
    assert!(text.contains(&format!("waits for auth: {ROUTES}:1 imports {LOGIN}")), "{text}");
    assert!(text.contains("Not there yet: `src/autth`") && !text.contains('\x1b'), "{text}");
    let diagram = main.acc_text(&["plan", "plan.yaml", "--format", "mermaid"]);
    assert!(diagram.contains("t1 -->|import| t0") && diagram.contains("x#34;#93;"), "{diagram}");
}

#[test]
fn a_plan_may_be_json_a_bare_list_or_fenced() {
    let main = shop();
    let tasks = r#"[{"id": "api", "outcome": "A", "scopes": "src/api"},
        {"id": "auth", "outcome": "B", "scopes": ["./src/auth/**"]}]"#;
    let fenced = format!("```yaml\n{API_AND_AUTH}```\n").replace('\n', "\r\n");
    for text in [tasks, &format!(r#"{{"tasks": {tasks}}}"#), &fenced] {
        assert_eq!(plan(&main, text).ok()["waves"], json!([["auth"], ["api"]]), "{text}");
    }
    let escaped = plan(&main, r#"[{"id": "a", "outcome": "\ud83d\ude80 \\ud83d"}]"#).ok();
    assert_eq!(escaped["tasks"][0]["outcome"], "\u{1f680} \\ud83d");
    plan(&main, &format!("\n{}", fenced.replace("id: auth", "di: auth"))).exits(1).says(":5: ");
}

#[test]
fn a_malformed_plan_names_its_line_and_adds_nothing() {
    let main = shop();
    for (task, words) in [
        ("{ id: x, outcome: X, depends_on: [aut] }", "`aut`; the nearest id is `auth`"),
        ("{ id: x, outcome: X, depends_on: [x] }", "cycle: x -> x"),
        ("{ id: API, outcome: X }", "two tasks with the id `API`"),
        ("{ id: x }", "has no `outcome`"),
        ("{ outcome: X }", "`id` is empty"),
        ("{ id: x, outcome: X, scope: [a] }", "the nearest known key is `scopes`"),
        ("{ id: x, outcome: X, scopes: [../out] }", "outside the project"),
        ("{ id: x, outcome: X, scopes: 'src/a, src/b' }", "write [src/a, src/b]"),
        ("{ id: x, outcome: X, timeout: soon }", "Invalid `timeout`"),
        ("{ id: x, outcome: X, role: cook }", "no role `cook`"),
        ("{ id: x, outcome: X, phase: polish }", "no phase `polish`"),
        ("{ id: x, outcome: X ]", "Not valid YAML"),
        ("only words", "A task is written as"),
    ] {
        let text = format!("{API_AND_AUTH}  - {task}\n");
        with_file(&main, "tasks add", &text).exits(1).says(".yaml:4: ").says(words);
    }
    let ring = "- { id: a, outcome: A, depends_on: b }\n- { id: b, outcome: B, depends_on: a }";
    plan(&main, ring).exits(1).says(":2: `depends_on` makes a cycle: b -> a -> b");
    assert!(statuses(&main).is_empty());
}
