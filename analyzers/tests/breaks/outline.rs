//! The symbols of each language, and what a revision keeps.

use acc_analyzers::{MAX_OUTLINE_BYTES, Outline, Revision};

fn outline(path: &str, text: &str) -> Outline {
    Outline::of(path, text.as_bytes()).unwrap()
}

/// Holds a file to its import lines and symbols, also with a BOM and CRLF.
#[track_caller]
fn check(path: &str, text: &str, imports: &str, symbols: &[&str]) {
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let outline = outline(path, &text);
        let found = outline
            .symbols()
            .iter()
            .map(|it| format!("{} {:?} {:?} {}", it.name, it.kind, it.lines, it.signature));
        assert_eq!(found.collect::<Vec<_>>(), symbols);
        assert_eq!(
            (format!("{:?}", outline.imports()), outline.is_broken()),
            (imports.into(), false)
        );
    }
}

#[test]
fn rust() {
    let text = "use a::{\n  b,\n};\n/// Docs.\n#[derive(Clone)]\npub struct Pool { size: u32 }\nimpl<T> Get for Pool {\n    fn get(\n        &self, // why\n        key: T,\n    ) -> u8 {\n        1\n    }\n}\nmod tests { const N: u8 = 1; }\ncfg_rt! { fn spawn() {} }\n";
    check(
        "a.rs",
        text,
        "[0..3]",
        &[
            "Pool Class 3..6 pub struct Pool",
            "Pool.size Field 5..6 size: u32",
            "Pool Impl 6..14 impl<T> Get for Pool",
            "Pool.get Method 7..13 fn get(&self, key: T) -> u8",
            "tests Module 14..15 mod tests",
            "tests.N Constant 14..15 const N: u8",
            "spawn Function 15..16 fn spawn()",
        ],
    );
}

#[test]
fn typescript() {
    let text = "import a from 'a';\n/** Docs. */\n@sealed\nexport class Pool {\n  @log\n  get(key = 'a'): void {}\n}\nexport const f = async (a: 'x') => 1;\nnamespace N { export type T = 1; }\nexport default () => {};\n";
    check(
        "a.ts",
        text,
        "[0..1]",
        &[
            "Pool Class 1..7 export class Pool",
            "Pool.get Method 4..6 get(key = …): void",
            "f Function 7..8 export const f = async (a: \"…\")",
            "N Module 8..9 namespace N",
            "N.T Alias 8..9 export type T",
            "default Function 9..10 export default ()",
        ],
    );
}

#[test]
fn typescript_that_the_grammar_lacks() {
    let text =
        "interface A<in out T> {\n  <B>(b: B): T\n  <B>(b: B, c: B): T\n}\nconst after = 1\n";
    check(
        "a.ts",
        text,
        "[]",
        &["A Interface 0..4 interface A<T>", "after Constant 4..5 const after"],
    );
}

#[test]
fn python() {
    let text = "import a\nLIMIT: int = 5\nclass Pool(Base):\n    # Why.\n    @cache\n    async def get(self, key='a') -> str:\n        '''Docs.'''\n\nif a:\n    def f(): ...\n";
    check(
        "a.py",
        text,
        "[0..1]",
        &[
            "LIMIT Constant 1..2 LIMIT: int",
            "Pool Class 2..7 class Pool(Base)",
            "Pool.get Method 3..7 async def get(self, key=…) -> str",
            "f Function 9..10 def f()",
        ],
    );
}

#[test]
fn go() {
    let text = "package a\nimport (\n\t\"b\"\n)\n// Docs.\ntype Pool[T any] struct {\n\tSize int `json:\"size\"`\n}\nfunc (p *Pool[T]) Get() (T, error) {\n}\nconst (\n\tA = iota\n)";
    check(
        "a.go",
        text,
        "[1..4]",
        &[
            "Pool Class 4..8 type Pool[T any] struct",
            "Pool.Size Field 6..7 Size int",
            "Pool.Get Method 8..10 func (p *Pool[T]) Get() (T, error)",
            "A Constant 11..12 A",
        ],
    );
}

#[test]
fn a_revision_holds_no_values_or_comments() {
    for (path, text) in [
        (
            "a.rs",
            "/// secret\nconst A: &str = \"secret\";\nenum E { V = 31337 }\nfn f(/* secret */) { f(\"secret\", 31337, A); }",
        ),
        (
            "a.ts",
            "// secret\nexport const A = 'secret', { b = 31337 } = c;\nenum E { V = 31337 }\nfunction f(a = 31337, { d = 31337 }, e: 'secret' | 31337) { f(`secret`, 31337); }\nclass B extends f('secret', 31337) { a = 31337 }",
        ),
        (
            "a.py",
            "A = 'secret' # secret\n@f('secret')\ndef f(a=31337, b: Literal['secret', 31337] = 1):\n    '''secret'''\n    f('secret', b=31337)",
        ),
        (
            "a.go",
            "package a\n// secret\nconst A = \"secret\"\ntype T struct { A int `secret` }\nfunc f() { f(\"secret\", 31337) }",
        ),
    ] {
        let stored =
            serde_json::to_string(&Revision::between(None, Some(&outline(path, text)))).unwrap();
        assert!(!stored.contains("secret") && !stored.contains("31337"), "{stored}");
    }
}

#[test]
fn advancing_equals_starting_from_the_base() {
    let [base, first, second] =
        ["def f(a): g()\ndef g(): f(1)", "def f(): pass", "def f(a): f(2)\ndef g(): f(1)"]
            .map(|it| outline("a.py", it));
    let earlier = Revision::between(Some(&base), Some(&first));
    let later = earlier.advance(Some(&second));
    assert_eq!(later, Revision::between(Some(&base), Some(&second)));
    assert!(earlier.may_break() && !later.may_break() && later.advance(None).may_break());
}

#[test]
fn no_prefix_of_a_half_typed_definition_looks_like_a_removal() {
    for (path, head, typed, rest) in [
        (
            "a.rs",
            "",
            "pub fn new(a: &str, b: [u8; 2]) { let s = \"{\"; /* c */ }",
            "\npub struct P;\nimpl P { pub fn f(&self) {} }\n",
        ),
        (
            "a.ts",
            "",
            "function added(a: string, { b }: B) { const s = `${a}`; /* c */ }",
            "\nexport class P { f() {} }\nexport const c = 1;\n",
        ),
        (
            "a.py",
            "",
            "def added(a, b=[1]):\n    '''Docs.'''\n    return {a: b}",
            "\nclass P:\n    def f(self): pass\nC = 1\n",
        ),
        (
            "a.go",
            "package a\n",
            "func added(a string) { s := `{`; /* c */ }",
            "\ntype P struct{ A int }\nfunc (P) F() {}\n",
        ),
    ] {
        let base = outline(path, &[head, rest].concat());
        for length in 0..=typed.len() {
            let text = [head, &typed[..length], rest].concat();
            assert!(
                !Revision::between(Some(&base), Some(&outline(path, &text))).may_break(),
                "{text}"
            );
        }
    }
}

#[test]
fn extreme_files_are_refused_or_outlined() {
    assert!(Outline::of("a.md", b"").is_none() && Outline::of("a.rs", b"\0").is_none());
    assert!(Outline::of("a.rs", &vec![b' '; MAX_OUTLINE_BYTES + 1]).is_none());
    assert_eq!(Outline::of("a.py", b"# \xff\ndef f(): pass").unwrap().symbols().len(), 1);
    let deep =
        |open: &str, close: &str| [open.repeat(3000), "a".into(), close.repeat(3000)].concat();
    for (path, text) in [
        (
            "a.rs",
            format!("fn f(a: {}) {{ {}; {} }}", deep("&", ""), deep("f(", ")"), deep("{", "}")),
        ),
        (
            "a.ts",
            format!(
                "function f(a: {}) {{ {}; {} }}",
                deep("A<", ">"),
                deep("() => ", ""),
                deep("", ".b()")
            ),
        ),
        ("a.py", format!("def f(a: {}): {}", deep("A[", "]"), deep("f(", ")"))),
        (
            "a.go",
            format!("package a\nfunc f(a {}) {{ {} }}", deep("*", ""), deep("f(func() {", "})")),
        ),
    ] {
        assert_eq!(outline(path, &text).symbols()[0].name, "f");
    }
}

#[test]
fn what_would_take_quadratic_time_is_cut_short() {
    assert!(Outline::of("a.rs", "mod a; mod b { ".repeat(4000).as_bytes()).is_none());
    let documented = outline("a.rs", &("// Why.\n".repeat(3000) + "fn f() {}"));
    assert_eq!(documented.symbols()[0].lines, 2000..3001);
}
