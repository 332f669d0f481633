//! Files at their limits and just past them.

use acc_tests::{CONFIG, each, json};

use crate::fixture::*;

const MIB: usize = 1 << 20;

fn padded(text: &str, size: usize) -> String {
    text.to_owned() + &" ".repeat(size - text.len())
}

fn nested(before: &str, levels: usize, after: &str) -> String {
    [before, &"[".repeat(levels), &"]".repeat(levels), after].concat()
}

#[test]
fn a_file_is_read_up_to_its_limit_and_reported_past_it() {
    type Make = fn(usize) -> String;
    let cases: [(&str, Make, usize, &str); 8] = [
        ("src/AGENTS.md", |size| padded("# Shop\n", size), MIB, "ACC001"),
        ("package.json", |size| padded("{}", size), 4 * MIB, "ACC041"),
        ("big.go", |size| padded("package big\n", size), 32 * MIB, "ACC041"),
        (CONFIG, |size| padded("#", size), 4 * MIB, "ACC060"),
        ("tsconfig.json", |levels| nested("", levels, ""), 127, "ACC041"),
        ("Cargo.toml", |levels| nested("a = ", levels, "\n"), 80, "ACC041"),
        (
            "deep.rs",
            |levels| format!("fn f() {}{}", "{".repeat(levels), "}".repeat(levels)),
            256,
            "ACC041",
        ),
        (CONFIG, |levels| nested("ai: ", levels, "\n"), 64, "ACC060"),
    ];
    for (path, make, limit, code) in cases {
        let main = plain_shop();
        main.write("lib.rs", "");
        for (size, expected) in [(limit, &[][..]), (limit + 1, &[path])] {
            main.write(path, make(size));
            assert_eq!(each(&json!(main.check(code)), "path"), expected, "{path} at {size}");
        }
    }
}

#[test]
fn a_column_counts_characters_on_a_long_line() {
    let main = plain_shop();
    main.write("AGENTS.md", format!("## Dependencies\n{}src/gone\n", "é, ".repeat(100_000)));
    assert_eq!(main.check("ACC010")[0]["range"]["start"], json!({ "line": 2, "column": 300_001 }));
}

#[test]
fn the_largest_plan_may_have_one_scope_throughout_and_comments_in_its_json() {
    let main = shop();
    let task = |n| {
        format!("\t{{\"id\": \"t{n}\", \"outcome\": \"a // b\", \"scopes\": [\"src\"]}}, // {n}\n")
    };
    let plan = |tasks| {
        format!("\u{feff}/* All\n of it */ [\n{}]\n", String::from_iter((0..tasks).map(task)))
    };
    main.write("plan.json", plan(10_000));
    let shown = main.acc_text(&["plan", "plan.json"]);
    assert!(shown.starts_with("10000 tasks in 10000 waves") && shown.contains("a // b"));
    main.write("plan.json", plan(10_001));
    main.acc("plan plan.json").exits(1).says("plan.json:2: A plan has from 1 to 10000 tasks");
}
