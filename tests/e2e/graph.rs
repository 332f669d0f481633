//! `graph` and `check`: flags, formats, and trees that are not well behaved.

use acc_tests::{CONFIG, Checkout, Json, binary, each, json};

use crate::contracts::{API, AUTH, DB, IMPORT_POOL, contracted, problems};
use crate::fixture::{LOGIN, POOL, ROUTES, plain_shop};

fn text(shop: &Checkout, line: &str) -> String {
    shop.acc_text(&line.split(' ').collect::<Vec<_>>())
}

fn edges(shop: &Checkout, line: &str) -> Vec<String> {
    let edges = shop.acc(line).ok()["edges"].clone();
    let ends = each(&edges, "from").into_iter().zip(each(&edges, "to"));
    ends.map(|(from, to)| format!("{from} {to}")).collect()
}

#[test]
fn a_repository_without_contracts_has_a_functionality_for_each_directory() {
    let shop = plain_shop();
    assert_eq!(each(&shop.acc("graph")["nodes"], "id"), [".", "src/api", "src/auth", "src/db"]);
    assert_eq!(edges(&shop, "graph"), ["src/api src/auth"]);
    let edge = json!({ "from": ROUTES, "to": LOGIN, "kind": "import", "line": 1 });
    assert_eq!(shop.acc("graph --files")["edges"], json!([edge]));
    assert_eq!(shop.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn nodes_and_edges_have_the_conventions_shape() {
    let shop = contracted();
    shop.write(LOGIN, IMPORT_POOL);
    shop.write(DB, "# Ownership\n- src/auth\n# Dependencies\n- src/gone\n");
    shop.write("src/auth/.acc-memory.md", "Note");
    let graph = shop.acc("graph").ok();
    assert_eq!(
        graph["nodes"][2],
        json!({
            "id": "src/auth", "name": "auth", "type": "boundary", "has_local_contract": true,
            "owners": ["org/identity", "src/db"], "diagnostics": [], "files": 2, "folded": 0, "entry": LOGIN,
            "provenance": { "kind": "declared", "source": AUTH },
            "memory": { "exists": true, "size": 4 },
            "edges": { "total": 3, "inbound": 2, "outbound": 1 },
        })
    );
    assert_eq!(each(&graph["nodes"][3]["diagnostics"], "code"), ["ACC010"]);
    assert_eq!(each(&graph["edges"], "kind"), ["dependency", "dependency", "ownership"]);
    assert_eq!(each(&graph["edges"], "provenance/source"), [API, LOGIN, DB]);
    assert_eq!(each(&graph["edges"], "provenance/kind"), ["declared", "discovered", "declared"]);
    assert_eq!(graph["summary"], json!({ "nodes": 4, "edges": 3 }));
}

#[test]
fn flags_narrow_and_fold_the_graph() {
    let shop = contracted();
    shop.write(LOGIN, IMPORT_POOL);
    shop.write("tests/a/b.test.ts", "import '../../src/api/routes';\n");
    assert_eq!(edges(&shop, "graph src/db"), ["src/auth src/db"]);
    assert_eq!(edges(&shop.below("src"), "graph db/pool.ts"), ["src/auth src/db"]);
    assert_eq!(edges(&shop, "graph --files src/db"), [format!("{LOGIN} {POOL}")]);
    assert_eq!(edges(&shop, "graph --max-depth 1"), ["tests src"]);
    assert_eq!(edges(&shop, "graph --nodes"), [""; 0]);
    shop.acc("graph src/gone").exits(2).says("does not exist");
    shop.acc("graph --files --nodes").exits(2);
    shop.write(CONFIG, "ignore: [tests/]\n");
    assert_eq!(edges(&shop, "graph").len(), 2);
    shop.write(CONFIG, "language_analyzers:\n  typescript: false\n");
    assert_eq!(edges(&shop, "graph"), ["src/api src/auth"]);
}

#[test]
fn the_config_chooses_the_default_format() {
    let shop = contracted();
    assert!(text(&shop, "graph").starts_with("{\"schema_version\":1,\"command\":\"graph\""));
    shop.write(CONFIG, "graph:\n  default_format: text\n  default_provenance: false\n");
    let drawn = "src/api  (contract)\n  -> src/auth\nsrc/auth  (contract; owner: org/identity)\n";
    assert_eq!(text(&shop, "graph src/api"), drawn);
    assert!(text(&shop, "graph --provenance").contains("-> src/auth  (declared)\n"));
    assert_eq!(
        text(&shop, "graph src/api --format mermaid"),
        "graph LR\n  n0[\"src/api\"]\n  n1[\"src/auth\"]\n  n0 --> n1\n"
    );
    let dot = text(&shop, "graph --format dot");
    assert!(dot.contains("\"src/api\" -> \"src/auth\" [label=\"\", style=solid];"), "{dot}");
}

#[test]
#[cfg(unix)]
fn names_stay_text_in_every_format() {
    let shop = contracted();
    let dir = "a\"];x<b>&,%\n\u{1b}[31m\\";
    shop.write(&format!("{dir}/AGENTS.md"), "# Dependencies\n- src/gone\n# Ownership\n- \"]; y\n");
    let mermaid = text(&shop, "graph --format mermaid");
    let label = "a#34;#93;#59;x#60;b#62;#38;#44;#37;  #91;31m#92;";
    assert!(mermaid.contains(&format!("  n1[\"{label}\"]\n")), "{mermaid}");
    let dot = text(&shop, "graph --format dot");
    let node = r#"  "a\"];x<b>&amp;,%  [31m\\" [tooltip="contract; owner: \"]; y"];"#;
    assert!(dot.lines().any(|line| line == node), "{dot}");
    let github = text(&shop, "check --format github --severity error");
    assert!(
        github.starts_with("::error file=a\"];x<b>&%2C%25  [31m\\/AGENTS.md,line=2,"),
        "{github}"
    );
    for line in ["check", "graph --format text", "impact .", "context ."] {
        let output =
            shop.command(binary()).args(line.split(' ')).env("CLICOLOR_FORCE", "1").output();
        assert!(!String::from_utf8(output.unwrap().stdout).unwrap().contains("\n\u{1b}[31m\\"));
    }
}

/// With one ACC010, one ACC022 and the note that multi-agent mode is off.
fn troubled() -> Checkout {
    let shop = contracted();
    shop.write(API, "## Dependencies\n\n- src/auth\n- src/gone\n");
    shop.write("src/api/list.ts", format!("/* é😀 */ {IMPORT_POOL}"));
    shop
}

#[test]
fn check_filters_counts_and_exits() {
    let shop = troubled();
    let report = shop.acc("check").exits(1);
    assert_eq!(report["summary"], json!({ "errors": 1, "warnings": 1, "infos": 1, "total": 3 }));
    assert_eq!((&report["exit_code"], report.codes().len()), (&json!(1), 0));
    let codes = |line, exit| each(&shop.acc(line).exits(exit)["diagnostics"], "code");
    assert_eq!(codes("check --severity warn", 1), ["ACC010", "ACC022"]);
    assert_eq!(codes("check --severity error --exit-zero", 0), ["ACC010"]);
    assert_eq!(codes("check --code ACC022 --code ACC105", 0), ["ACC105", "ACC022"]);
    shop.acc("check --code ACC999").exits(2).says("ACC999");
}

#[test]
fn check_writes_for_people_github_and_sarif() {
    let shop = troubled();
    let shown = text(&shop, "check --severity warn");
    for part in [
        "error[ACC010]: `src/gone` does not exist\n --> src/api/AGENTS.md:4:3\n",
        "4 | - src/gone\n  |   ^^^^^^^^\n",
        "= help: Declare `src/db` in src/api/AGENTS.md\n",
        "\n1 error, 1 warning, 0 notes\n",
    ] {
        assert!(shown.contains(part), "{shown}");
    }
    assert_eq!(
        text(&shop, "check --format github --severity error"),
        "::error file=src/api/AGENTS.md,line=4,endLine=4,col=3,endColumn=11,title=ACC010::\
         `src/gone` does not exist\n"
    );
    let sarif: Json = text(&shop, "check --format sarif").parse().unwrap();
    let run = &sarif["runs"][0];
    assert_eq!(sarif["version"], "2.1.0");
    assert_eq!(each(&run["tool"]["driver"]["rules"], "id"), ["ACC010", "ACC022", "ACC105"]);
    assert_eq!(each(&run["results"], "ruleIndex"), ["2", "0", "1"]);
    assert_eq!(each(&run["results"], "level"), ["note", "error", "warning"]);
    assert_eq!(
        run["results"][2]["locations"][0]["physicalLocation"]["region"],
        json!({ "startLine": 1, "startColumn": 32, "endLine": 1, "endColumn": 42 })
    );
}

#[test]
fn people_see_an_undeclared_dependency_once() {
    let shop = troubled();
    shop.write("src/api/more.ts", IMPORT_POOL);
    assert_eq!(shop.check("ACC022").len(), 2);
    let shown = text(&shop, "check --code ACC022");
    assert!(shown.contains("(first of 2 imports)") && !shown.contains("more.ts"), "{shown}");
}

#[test]
fn requests_answer_as_commands_do() {
    let shop = troubled();
    let editor = shop.editor();
    for (line, params) in [
        ("check --severity warn --code ACC022", json!({ "severity": "warn", "code": ["ACC022"] })),
        ("graph", json!({})),
        (
            "graph src --max-depth 0 --format dot",
            json!({ "path": "src", "max_depth": 0, "format": "dot" }),
        ),
        ("graph --files", json!({ "files": true })),
        ("context src/api --exclude memory", json!({ "path": "src/api", "exclude": ["memory"] })),
        ("impact src/db --max-depth 1", json!({ "path": "src/db", "max_depth": 1 })),
    ] {
        let answer = editor.request(&format!("acc/{}", line.split(' ').next().unwrap()), params);
        for (field, value) in shop.acc(line).envelope["result"].as_object().unwrap() {
            assert_eq!(answer[field], *value, "{line}: {field}");
        }
    }
    assert!(editor.try_request("acc/impact", json!({})).is_err());
    assert!(editor.try_request("acc/graph", json!({ "path": "../outside" })).is_err());
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let shop = troubled();
    for n in 0..120 {
        let (next, other) = ((n + 1) % 120, n * 7 % 120);
        shop.write(&format!("p/{n}/i.ts"), format!("import '../{next}/i'; import '../{other}/i';"));
        let contract = format!("# Dependencies\n- p/{next}\n# Ownership\n- p/{}\n", n / 2);
        shop.write(&format!("p/{n}/AGENTS.md"), contract);
    }
    for line in ["check", "graph", "graph --files", "context p/1 --depth 9", "impact p/1"] {
        let args: Vec<&str> = line.split(' ').collect();
        let run = |threads| shop.acc_command(&args).env("RAYON_NUM_THREADS", threads).output();
        let [one, two, many] = ["1", "2", "16"].map(|threads| run(threads).unwrap().stdout);
        assert!(one.len() > 1000 && one == two && one == many, "{line}");
    }
}

#[test]
fn bad_files_do_not_stop_the_rest() {
    let shop = contracted();
    let nested = format!("{}{}", "([{".repeat(30_000), "}])".repeat(30_000));
    shop.write("src/api/unfinished.ts", format!("{IMPORT_POOL}function ( {{ class `"));
    shop.write("src/api/min.js", format!("{}require('../db/pool')", "var a=1;".repeat(50_000)));
    for file in ["deep.ts", "deep.py", "deep.rs", "deep.go"] {
        shop.write(&format!("src/db/{file}"), &nested);
    }
    shop.write(DB, format!("# Dependencies\n{}x\n\n{nested}", "> - ".repeat(5_000)));
    shop.write("package.json", "{ \"name\": ");
    shop.write("Cargo.toml", "[package");
    shop.write("src/db/fine.rs", "");
    let huge = std::fs::File::create(shop.path("src/db/huge.ts")).unwrap();
    huge.set_len(40 << 20).unwrap();
    #[cfg(unix)]
    for (target, link) in [("..", "src/db/up"), ("self.ts", "src/db/self.ts")] {
        std::os::unix::fs::symlink(target, shop.path(link)).unwrap();
    }
    assert_eq!(
        problems(&shop),
        [
            "ACC041 warn Cargo.toml",
            "ACC041 warn package.json",
            "ACC022 warn src/api/min.js:1",
            "ACC022 warn src/api/unfinished.ts:1",
            "ACC041 warn src/db/deep.rs",
            "ACC041 warn src/db/huge.ts",
        ]
    );
    let shown = text(&shop, "check");
    assert!(shown.contains("require('../db/pool')") && shown.len() < 4000, "{}", shown.len());
}
