//! `impact`: the files, tests, constraints and workers that a change reaches.

use acc_tests::{CONFIG, Checkout, Sandbox, each, json};

use crate::contracts::{AUTH, IMPORT_POOL, contracted};
use crate::fixture::{LOGIN, POOL, ROUTES, SESSION};

const TEST: &str = "tests/routes.test.ts";

/// The test imports the routes, which import the login, which imports the pool.
fn chained() -> Checkout {
    let shop = contracted();
    shop.write(LOGIN, IMPORT_POOL);
    shop.write(TEST, "import '../src/api/routes';\n");
    shop.write("tests/session.test.ts", "import '../src/auth/session';\n");
    shop
}

#[test]
fn file_edges_lead_to_dependents_tests_and_constraints() {
    let shop = chained();
    let blast = shop.acc("impact src/db/pool.ts").ok();
    assert_eq!(each(&blast["dependents"], "path"), [LOGIN, ROUTES, TEST]);
    assert_eq!(each(&blast["dependents"], "hop"), ["1", "2", "3"]);
    assert_eq!(each(&blast["dependents"], "through"), [POOL, LOGIN, ROUTES]);
    assert_eq!(each(&blast["dependents"], "is_test"), ["null", "null", "true"]);
    assert_eq!(each(&blast["dependents"], "functionality"), ["src/auth", "src/api", "tests"]);
    assert_eq!(blast["affected_tests"], json!([TEST]));
    assert_eq!(each(&blast["constraints"], "source"), [AUTH]);
    assert_eq!(blast["reaches_further"], false);

    let near = shop.acc("impact src/db --max-depth 1").ok();
    assert_eq!(each(&near["dependents"], "path"), [LOGIN]);
    assert_eq!(near["reaches_further"], true);
    assert_eq!(
        shop.acc_text(&["impact", POOL, "--include", "tests"]),
        format!("`{POOL}` has 3 dependents within 3 hops\n\nTESTS TO RUN\n{TEST}\n")
    );
    shop.acc("impact src/gone").exits(2).says("does not exist");
}

#[test]
fn only_claims_in_the_blast_radius_are_named() {
    let shop = chained();
    shop.write(CONFIG, "multi_agent:\n  enabled: true\n");
    shop.acc("claim src/api --worker api-agent").ok();
    shop.acc("claim src/db --worker db-agent").ok();
    shop.acc(&format!("claim {SESSION} --worker auth-agent")).ok();
    assert_eq!(
        each(&shop.acc("impact src/db/pool.ts")["workers"], "worker"),
        ["api-agent", "db-agent"]
    );
    assert!(shop.acc_text(&["impact", POOL]).contains("src/api  api-agent"));
}

#[test]
fn a_declaration_stands_in_where_no_analyzer_reads() {
    let shop = contracted();
    shop.write("app/AGENTS.md", "# Dependencies\n- src/db\n");
    shop.write("app/Main.java", "");
    let blast = shop.acc("impact src/db/pool.ts").ok();
    assert_eq!(each(&blast["dependents"], "provenance/source"), ["app/AGENTS.md"]);
    assert!(shop.acc_text(&["impact", "app/Main.java"]).contains("No analyzer has read it"));
}

#[test]
fn a_go_file_reaches_its_package_and_the_tests_of_importers() {
    let files = [
        ("go.mod", "module m\n"),
        ("db/pool.go", "package db\n"),
        ("db/pool_test.go", "package db\n"),
        ("api/api.go", "package api\nimport \"m/db\"\n"),
        ("api/api_test.go", "package api\n"),
        ("other/other_test.go", "package other\n"),
    ];
    let module = Sandbox::default().repository("m", &files);
    let tests = |path| module.acc_args(&["impact", path]).ok()["affected_tests"].clone();
    assert_eq!(tests("db/pool.go"), json!(["api/api_test.go", "db/pool_test.go"]));
    assert_eq!(tests("db/pool_test.go"), json!(["db/pool_test.go"]));
}

#[test]
fn many_indirect_dependents_are_counted_for_people() {
    let shop = chained();
    (0..50).for_each(|n| shop.write(&format!("src/api/{n}.ts"), "import '../auth/login';\n"));
    let shown = shop.acc_text(&["impact", POOL]);
    assert!(shown.contains(LOGIN) && shown.contains("\n51     src/api\n"), "{shown}");
}
