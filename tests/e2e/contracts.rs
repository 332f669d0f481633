//! What `AGENTS.md` may say, and each code that contracts, the config and the tree can raise.

use acc_tests::{CONFIG, Checkout, Json, Sandbox, each, json};

use crate::fixture::{FILES, LOGIN, POOL, ROUTES};

pub(crate) const API: &str = "src/api/AGENTS.md";
pub(crate) const AUTH: &str = "src/auth/AGENTS.md";
pub(crate) const DB: &str = "src/db/AGENTS.md";
pub(crate) const FORBID: &str = "forbidden_deps:\n  - from: src/api\n    to: src/db\n";
pub(crate) const IMPORT_POOL: &str = "import { size } from \"../db/pool\";\n";

/// The shop with contracts that its code agrees with. The API's one dependency is on line 3.
pub(crate) fn contracted() -> Checkout {
    let contracts = [
        (CONFIG, "schema_version: 1\n"),
        (".gitignore", ".acc-memory.md\n"),
        (API, "## Dependencies\n\n- src/auth\n"),
        (
            AUTH,
            "## Purpose\nLogs in.\n## Ownership\nOwner: org/identity\n## Constraints\n- No secrets in logs\n",
        ),
        (DB, "## Purpose\nStores.\n## Ownership\nOwner: data\n"),
    ];
    Sandbox::default().repository("shop", &[FILES, &contracts].concat())
}

/// Each as `CODE SEVERITY PATH[:LINE]`, but for the note that multi-agent mode is off.
pub(crate) fn problems(shop: &Checkout) -> Vec<String> {
    let report = shop.acc("check");
    let all = report["diagnostics"].as_array().unwrap();
    assert_eq!(report.code, i32::from(all.iter().any(|found| found["severity"] == "error")));
    let brief = |found: &Json| {
        let line = found["range"]["start"]["line"].as_u64().map(|line| format!(":{line}"));
        let [code, severity, path] =
            ["code", "severity", "path"].map(|it| found[it].as_str().unwrap());
        format!("{code} {severity} {path}{}", line.unwrap_or_default())
    };
    all.iter().filter(|found| found["code"] != "ACC105").map(brief).collect()
}

fn undo(shop: &Checkout) {
    shop.git(&["reset", "--quiet", "--hard"]);
    shop.git(&["clean", "--quiet", "-dfx"]);
}

#[test]
fn each_code_appears_alone_and_clears() {
    let shop = contracted();
    let memory = "src/db/.acc-memory.md";
    let (large, cycle) =
        ("x".repeat(70_000), "## Dependencies\n- src/api\n# Ownership\nOwner: a\n");
    type Files<'a> = &'a [(&'a str, &'a str)];
    let cases: &[(Files, &[&str])] = &[
        (
            &[(API, "## Dependencies\n- src/auth\n- src/gone\n")],
            &["ACC010 error src/api/AGENTS.md:3"],
        ),
        (
            &[(API, "## Dependencies\n- src/auth\n- ../../../x\n")],
            &["ACC011 warn src/api/AGENTS.md:3"],
        ),
        (
            &[
                (AUTH, cycle),
                (LOGIN, "import '../api/routes';"),
                (API, "# Dependencies\n- src/auth\n# Ownership\n- b"),
            ],
            &["ACC014 warn src/api/AGENTS.md:2"],
        ),
        (&[(ROUTES, "")], &["ACC020 warn src/api/AGENTS.md:3"]),
        (
            &[(ROUTES, ""), (LOGIN, "import '../api/routes';")],
            &["ACC021 error src/api/AGENTS.md:3"],
        ),
        (&[("src/api/list.ts", IMPORT_POOL)], &["ACC022 warn src/api/list.ts:1"]),
        (
            &[("src/api/list.ts", IMPORT_POOL), (CONFIG, FORBID)],
            &["ACC024 error src/api/list.ts:1"],
        ),
        (
            &[
                (AUTH, "# Ownership\nOwner: src/db\n- a"),
                (DB, "# Ownership\n- `src/db/`: all of it"),
            ],
            &["ACC030 error src/auth/AGENTS.md:2"],
        ),
        (&[(AUTH, "")], &["ACC031 warn src/api/AGENTS.md:3"]),
        (&[("src/db/A.java", ""), ("src/db/B.java", "")], &["ACC040 info src/db/A.java"]),
        (&[(POOL, "\0\0\0")], &["ACC041 warn src/db/pool.ts"]),
        (&[("src/.acc-memory.md", "A note")], &["ACC050 warn src/.acc-memory.md"]),
        (&[(memory, "\n")], &["ACC051 info src/db/.acc-memory.md"]),
        (&[(memory, &large)], &["ACC054 info src/db/.acc-memory.md"]),
        (
            &[(CONFIG, "context:\n  default_depth: deep\n")],
            &["ACC060 error .acc/config/config.yaml:2"],
        ),
        (&[(CONFIG, "ignor: []\nengine: {a: 1}\n")], &["ACC061 warn .acc/config/config.yaml:1"]),
        (
            &[(CONFIG, "language_analyzers:\n  cobol: true\n")],
            &["ACC063 warn .acc/config/config.yaml:2"],
        ),
        (&[(CONFIG, "ignore:\n  - 'a[b'\n")], &["ACC064 error .acc/config/config.yaml:2"]),
        (
            &[(CONFIG, "forbidden_deps: [{from: src, to: gone}]")],
            &["ACC065 warn .acc/config/config.yaml:1"],
        ),
        (&[("tools/a.py", ""), ("tools/b.py", "")], &["ACC072 info tools"]),
        (
            &[(CONFIG, "forbidden_deps: [{from: src, to: ../x}]")],
            &["ACC080 error .acc/config/config.yaml:1"],
        ),
    ];
    for (files, expected) in cases {
        files.iter().for_each(|(path, text)| shop.write(path, text));
        assert_eq!(problems(&shop), *expected);
        undo(&shop);
    }
    assert_eq!(problems(&shop), [""; 0]);

    shop.write(DB, b"caf\xe9");
    assert_eq!(problems(&shop), ["ACC001 error src/db/AGENTS.md"]);
    undo(&shop);
    shop.write(memory, "A note");
    assert_eq!(problems(&shop), [""; 0]);
    shop.git(&["add", "--force", memory]);
    assert_eq!(problems(&shop), ["ACC053 warn src/db/.acc-memory.md"]);
    undo(&shop);
    std::fs::remove_file(shop.path(CONFIG)).unwrap();
    assert_eq!(problems(&shop), ["ACC062 info .acc/config/config.yaml"]);
}

#[test]
#[cfg(unix)]
fn a_link_out_of_the_project_is_reported_and_not_read() {
    let shop = contracted();
    let outside = shop.sandbox.folder("outside");
    outside.write("AGENTS.md", "# Dependencies\n- src/gone\n");
    std::os::unix::fs::symlink(&outside, shop.path("src/out")).unwrap();
    std::os::unix::fs::symlink(outside.path("AGENTS.md"), shop.path("AGENTS.md")).unwrap();
    assert_eq!(problems(&shop), ["ACC082 warn AGENTS.md", "ACC082 warn src/out"]);
    shop.acc("context src/out").exits(1);
}

#[test]
fn an_obeyed_rule_is_reported_only_on_request() {
    let shop = contracted();
    shop.write(CONFIG, FORBID);
    assert_eq!(problems(&shop), [""; 0]);
    assert_eq!(shop.check("ACC025").len(), 1);
    shop.write("src/api/list.ts", IMPORT_POOL);
    assert_eq!(shop.check("ACC025").len(), 0);
}

#[test]
fn a_forbidden_import_is_found_behind_a_barrel_and_can_be_lowered() {
    let shop = contracted();
    shop.write(CONFIG, format!("{FORBID}diagnostics:\n  warn_only: [ACC024]\n"));
    shop.write("src/auth/index.ts", "export * from '../db/pool';\n");
    shop.write("src/api/list.ts", "import {\n  size,\n} from '../auth';\n");
    shop.write("src/api/more.ts", "import {\n  size,\n} from '../db/pool';\n");
    let found = json!(shop.check("ACC024"));
    assert_eq!(each(&found, "path"), ["src/api/list.ts", "src/api/more.ts"]);
    assert_eq!([&found[0]["severity"], &found[0]["canonical_severity"]], ["warn", "error"]);
    shop.acc("check").ok();
}

#[test]
fn strict_ownership_stops_at_the_first_contest() {
    let shop = contracted();
    [AUTH, DB].iter().for_each(|path| shop.write(path, "# Ownership\n- src/db\n- src/auth\n"));
    assert_eq!(shop.check("ACC030").len(), 2);
    shop.write(CONFIG, "ownership:\n  strict: true\n");
    assert_eq!(shop.check("ACC030").len(), 1);
}

fn declared_by_api(shop: &Checkout) -> Vec<String> {
    let mut edges = shop.acc("graph").ok()["edges"].as_array().unwrap().clone();
    edges.retain(|edge| edge["from"] == "src/api" && edge["provenance"]["kind"] == "declared");
    each(&json!(edges), "to")
}

#[test]
fn dependencies_are_read_as_people_write_them() {
    let shop = contracted();
    shop.write("lib/util.ts", "");
    shop.write("src/db/sql/query.ts", "");
    shop.write("package.json", r#"{ "dependencies": { "react-dom": "1" } }"#);
    shop.write(".gitignore", "src/generated\n");
    shop.write("src/generated/types.ts", "");
    let both = &["src/auth", "src/db"][..];
    for (body, expected) in [
        ("- src/auth (sessions; unlike\n  lib/ it has state)\n- src/db/", both),
        ("1. `src/auth`\n2. **src/db** - not lib/", both),
        ("- [auth](../auth/AGENTS.md) and [db](/src/db)", both),
        ("src/auth, ../db", both),
        ("It calls src/auth and `src/db`.", both),
        ("- src/auth/login.ts#one\n- src/db/sql", both),
        ("- src\\auth\n- `src/db/**/*.ts`", both),
        ("| Path | Why |\n|-|-|\n| src/auth | like lib/ |\n| `src/db/pool.ts:1` | |", both),
        ("- lib", &["lib"]),
        ("- lib: helpers", &["lib"]),
        ("- lib: src/db", &["src/db"]),
        ("- @scope/pkg\n- and/or\n- react-dom/client\n- net/http\n- github.com/a/b\n- serde", &[]),
        ("- TypeScript/JavaScript\n- `/v1/users`\n- https://example.invalid/a\n- Node.js", &[]),
        ("- {{dependency}}\n- src/{{name}}\n- src/generated", &[]),
        ("```md\n## Other\n- src/gone\n```\n- src/db", &["src/db"]),
        ("- src/db\n\nMust not import:\n\n- src/auth\n\n#### Used by\n\n- lib", &["src/db"]),
    ] {
        shop.write(API, format!("# API\n\n### dependencies\n\n{body}\n"));
        assert_eq!(declared_by_api(&shop), expected, "{body}");
        assert_eq!(shop.check("ACC010,ACC011"), [Json::Null; 0], "{body}");
    }
}

#[test]
fn a_contract_has_any_letter_case_but_none_marks_a_tool_folder() {
    let shop = contracted();
    std::fs::rename(shop.path(API), shop.path("src/api/Agents.md")).unwrap();
    shop.write(".agents/AGENTS.md", "# Dependencies\n- src/gone\n");
    shop.write(".acc/templates/AGENTS.md", "# Dependencies\n- src/gone\n");
    assert_eq!(declared_by_api(&shop), ["src/auth"]);
    assert_eq!(each(&shop.acc("graph")["nodes"], "id"), [".", "src/api", "src/auth", "src/db"]);
    assert_eq!(problems(&shop), [""; 0]);
}

#[test]
fn a_declaration_covers_what_is_nested_and_owners_are_inherited() {
    let shop = contracted();
    shop.write("src/auth/tokens/AGENTS.md", "");
    shop.write("src/auth/tokens/jwt.ts", "");
    shop.write(ROUTES, "import '../auth/tokens/jwt';\n");
    assert_eq!(problems(&shop), [""; 0]);
    shop.write(API, "## Dependencies\n- src/auth/tokens\n");
    assert_eq!(problems(&shop), [""; 0]);
    // A contract that lists no dependencies is not held to a list.
    shop.write(LOGIN, IMPORT_POOL);
    assert_eq!(problems(&shop), [""; 0]);
}
