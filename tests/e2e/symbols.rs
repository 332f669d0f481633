//! Claims on symbols.

use acc_tests::{Checkout, PERSON, each, json, wait_until_eq};

use crate::fixture::*;
use crate::guard::{is_refused, passes};

/// A file whose `Pool.get` gives 111, `Pool.put` 222 and `open` 333.
pub(crate) struct Source {
    pub(crate) path: &'static str,
    pub(crate) text: &'static str,
    /// The first line, and the same with an import.
    pub(crate) import: [&'static str; 2],
    /// A new method, to go before `Pool.put`, whose first line follows.
    between: [&'static str; 2],
}

pub(crate) const TYPESCRIPT: Source = Source {
    path: "lib/pool.ts",
    text: "// Pools.\n\nexport class Pool {\n  get() {\n    return 111;\n  }\n\n  put() {\n    \
           return 222;\n  }\n}\n\nexport function open() {\n  return 333;\n}\n",
    import: ["// Pools.", "// Pools.\nimport { join } from \"path\";"],
    between: ["  size() {\n    return 0;\n  }\n\n", "  put() {"],
};

const SOURCES: [Source; 4] = [
    TYPESCRIPT,
    Source {
        path: "lib/pool.rs",
        text: "pub struct Pool;\n\nimpl Pool {\n    fn get() -> u32 {\n        111\n    }\n\n    \
               fn put() -> u32 {\n        222\n    }\n}\n\nfn open() -> u32 {\n    333\n}\n",
        import: ["pub struct Pool;", "use std::fmt;\n\npub struct Pool;"],
        between: ["    fn size() -> u32 {\n        0\n    }\n\n", "    fn put()"],
    },
    Source {
        path: "lib/pool.py",
        text: "class Pool:\n    def get(self):\n        return 111\n\n    def put(self):\n        \
               return 222\n\n\ndef open():\n    return 333\n",
        import: ["class Pool:", "import os\n\n\nclass Pool:"],
        between: ["    def size(self):\n        return 0\n\n", "    def put("],
    },
    Source {
        path: "lib/pool.go",
        text: "package lib\n\ntype Pool struct{}\n\nfunc (p *Pool) get() int {\n\treturn 111\n}\n\n\
               func (p *Pool) put() int {\n\treturn 222\n}\n\nfunc open() int {\n\treturn 333\n}\n",
        import: ["package lib", "package lib\n\nimport \"fmt\""],
        between: ["func (p *Pool) size() int {\n\treturn 0\n}\n\n", "func (p *Pool) put()"],
    },
];

pub(crate) const TS: &str = TYPESCRIPT.path;

pub(crate) fn library() -> Checkout {
    let main = shop();
    SOURCES.iter().for_each(|source| main.write(source.path, source.text));
    main.commit("Add pools");
    main
}

impl Source {
    /// Moves every line, and touches none of the three functions.
    fn grow(&self, checkout: &Checkout) {
        let ([first, imported], [new, next]) = (self.import, self.between);
        checkout.replace(self.path, first, imported);
        checkout.replace(self.path, next, &format!("{new}{next}"));
    }
}

/// From 1.
fn line_of(text: &str, words: &str) -> u64 {
    1 + text.lines().position(|line| line.contains(words)).unwrap() as u64
}

#[test]
fn symbols_overlap_their_type_their_file_and_its_directory() {
    let main = library();
    for Source { path, .. } in SOURCES {
        let granted = main.acc(&format!("claim {path}#Pool::get --worker ada")).ok();
        assert_eq!(granted["warnings"], json!([]));
        let held = &granted["claims"][0];
        assert_eq!([&held["path"], &held["symbol"]], [path, "Pool.get"]);
        for (scope, code) in
            [("#Pool.put", 0), ("#open", 0), ("#Pool.get", 1), ("#Pool", 1), ("", 1)]
        {
            main.acc(&format!("claim {path}{scope} --worker bob")).exits(code);
        }
    }
    main.acc("claim lib --worker bob").exits(1).says("#Pool.get` is claimed by `ada`");
    let owner = |scope: &str| main.acc(&format!("owner {TS}{scope} --worker bob")).ok();
    assert_eq!([&owner("#Pool.get")["owner"], &owner("#open")["owner"]], ["ada", "bob"]);
    assert_eq!(
        (&owner("")["owner"], each(&owner("")["claims"], "symbol").len()),
        (&json!(null), 3)
    );
    assert_eq!(each(&main.acc(&format!("impact {TS}#open")).ok()["workers"], "symbol").len(), 3);

    assert_eq!(main.acc(&format!("claim {TS}#Pool --queue --worker bob"))["status"], "queued");
    main.acc(&format!("release {TS}#open --worker ada")).exits(1).says("holds no claim");
    main.acc(&format!("release {TS}#Pool --worker ada")).ok().says("#Pool.get");
    assert!(main.claims().contains(&format!("bob {TS}#Pool")));
    main.acc(&format!("release {TS} --worker bob")).ok().says("#open");
}

#[test]
fn a_name_that_is_no_symbol_is_explained() {
    let main = library();
    let claim = |scope: &str| main.acc(&format!("claim {scope} --worker ada"));
    for (wrong, near) in [("opne", "open"), ("put", "Pool.put")] {
        let warning = claim(&format!("{TS}#{wrong}")).ok()["warnings"][0].to_string();
        assert!(warning.contains(&format!("the nearest is `{near}`")), "{warning}");
    }
    assert_eq!(
        claim("lib/new.py#run").ok()["warnings"],
        json!(["`lib/new.py` does not exist yet"])
    );
    main.write("binary.ts", "\0");
    for scope in ["notes.md#intro", "lib#Pool", "binary.ts#a"] {
        claim(scope).exits(2).says("No analyzer reads");
    }
    for scope in ["lib/pool.ts#", "lib/pool.ts#Pool.", "lib/pool.ts#open()", "lib/*.ts#open"] {
        claim(scope).exits(2).says("is not a scope");
    }
    main.write("lib/pool.ts#old", "");
    for file in ["lib/pool.ts#old", "c#/new#1.ts"] {
        assert_eq!(claim(file).ok()["claims"][0]["path"], file);
    }
    assert_eq!(claim("c#/a.ts#Pool.#size").ok()["claims"][0]["symbol"], "Pool.#size");
}

#[test]
fn only_the_symbols_own_lines_are_a_trespass_or_stop_a_commit() {
    for source in SOURCES {
        let (main, path) = (library(), source.path);
        main.acc("setup git").ok();
        let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
        ada.acc(&format!("claim {path}#Pool.get")).ok();
        bob.acc(&format!("claim {path}#Pool.put")).ok();
        ada.replace(path, "111", "112");
        source.grow(&bob);
        bob.replace(path, "222", "223");
        bob.replace(path, "333", "334");
        assert!(bob.check("ACC102").is_empty() && ada.check("ACC108").is_empty(), "{path}");
        passes(&ada, "commit -am get");
        passes(&bob, "commit -am put");
        passes(&bob, "cherry-pick --no-commit ada");
        bob.replace(path, "334", "335");
        passes(&bob, "commit -am picked");
        assert!(bob.check("ACC102").is_empty(), "{path}");

        bob.replace(path, "112", "113");
        bob.replace(path, "335", "336");
        let found = bob.check("ACC102");
        assert_eq!(lines_of(&found), [line_of(&bob.read(path), "113")], "{path}");
        assert_eq!(ada.check("ACC102").len(), 1);
        assert!(is_refused(&bob, "commit -am get").contains("#Pool.get` is claimed by `ada`"));
        ada.acc(&format!("accept {path}#Pool.get")).ok();
        passes(&bob, "commit -am get");
    }
}

#[test]
fn a_new_member_is_inside_its_type_and_a_deletion_inside_every_symbol() {
    let main = library();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    for source in SOURCES {
        ada.acc(&format!("claim {0}#Pool {0}#open", source.path)).ok();
        source.grow(&bob);
    }
    let scopes = || each(&json!(bob.check("ACC102")), "detail/scope");
    assert_eq!(scopes(), ["go", "py", "rs", "ts"].map(|it| format!("lib/pool.{it}#Pool")));
    std::fs::remove_file(bob.path(TS)).unwrap();
    assert!(scopes().contains(&format!("{TS}#open")));
}

#[test]
fn changes_are_lacking_only_in_the_symbol() {
    let main = library();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    TYPESCRIPT.grow(&ada);
    ada.replace(TS, "222", "223");
    ada.commit("Put");
    main.check("ACC108");
    let warnings =
        |symbol: &str| bob.acc(&format!("claim {TS}#{symbol}")).ok()["warnings"].to_string();
    assert_eq!(warnings("Pool.get"), "[]");
    assert!(warnings("Pool.put").contains("ACC108"));
    assert_eq!(lines_of(&bob.check("ACC108")), [line_of(TYPESCRIPT.text, "222")]);
    bob.replace(TS, "222", "223");
    assert!(bob.check("ACC108").is_empty());

    bob.git(&["checkout", "--quiet", "."]);
    main.git(&["merge", "--quiet", "ada"]);
    assert_eq!(each(&json!(bob.check("ACC108")), "detail/scope"), [format!("{TS}#Pool.put")]);
}

#[test]
fn a_reader_hears_only_of_its_symbol() {
    let main = library();
    let (ada, bob) = (main.worktree("ada"), main.worktree("bob"));
    ada.acc(&format!("claim {TS}#open --read")).ok();
    for (old, notices) in [("111", &[][..]), ("333", &["changed"])] {
        bob.replace(TS, old, "0");
        bob.check("ACC102");
        assert_eq!(ada.acc("renew").notices(), notices);
    }
}

#[test]
fn the_editor_shows_a_claim_on_its_symbol_and_judges_typing_by_its_lines() {
    for source in SOURCES {
        let (main, path) = (library(), source.path);
        main.acc(&format!("claim {path}#Pool.put --note reuse --worker ada")).ok();
        let mut editor = main.editor();
        editor.open(path);
        editor.wait_for_lens(path, "1 symbol claimed");
        let at = line_of(source.text, "111");
        editor.act(path, at, "Claim symbol");
        editor.wait_for_lens(path, "Pool.get: claimed by you");

        editor.replace(path, source.import[0], source.import[1]);
        editor.replace(path, "111", "f(111, {");
        wait_until_eq(|| main.claims().contains(&format!("{PERSON} {path}")), true);
        editor.replace(path, "222", "223");
        let line = line_of(editor.text(path), "223");
        editor.wait_for_diagnostics(path, "ACC102", &[line]);
        editor.replace(path, "f(111, {", "112");
        let lens = editor.wait_for_lens(path, "Pool.put: claimed by ada · reuse");
        assert_eq!(lens["range"]["start"]["line"], line - 2);
        assert!(editor.hover(path, line - 1).unwrap().contains("claimed by `ada`"));
        editor.replace(path, "223", "222");
        editor.wait_for_diagnostics(path, "ACC102", &[]);

        editor.act(path, line, "Queue for");
        editor.act(path, line, "Leave the queue");
        editor.act(path, line, &format!("Take over {path}#Pool.put"));
        editor.act(path, line, "Release");
        assert_eq!(
            main.claims(),
            [format!("{PERSON} {path}"), format!("{PERSON} {path}#Pool.get")]
        );
    }
}

#[test]
fn a_comment_that_grows_into_a_new_function_is_no_trespass() {
    let main = library();
    main.acc(&format!("claim {TS}#open --worker ada")).ok();
    let mut editor = main.editor();
    editor.open(TS);
    editor.replace(TS, "export function", "/** Closes. */\nexport function");
    editor.wait_for_diagnostics(TS, "ACC102", &[line_of(TYPESCRIPT.text, "open")]);
    editor.replace(TS, "*/\n", "*/\nfunction close() {}\n\n");
    editor.wait_for_diagnostics(TS, "ACC102", &[]);
}
