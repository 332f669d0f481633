//! Holds the scanners to what a parse of the whole file finds.

use std::io;

use super::*;

impl Files for &str {
    fn read(&self, _: &str) -> io::Result<Vec<u8>> {
        Ok(self.as_bytes().to_vec())
    }
}

/// Returns the number of imports, so that a test can rule out that both ways found none.
#[track_caller]
fn check(path: &str, text: &str) -> usize {
    let language = Language::of(path).unwrap();
    let describe = |import: &Import, place: &dyn Fn(Site) -> Site| {
        let named = import.names.iter().filter(|name| !name.local().is_empty());
        let names: Vec<_> = named.map(|it| (&it.imported, &it.alias, place(it.site))).collect();
        let site = (!import.specifier.is_empty()).then(|| place(import.site));
        format!("{:?}", (import.form, &import.specifier, site, import.visibility, names))
    };
    let facts = extract(&[(path.into(), language)], &text, Detail::All).remove(0).unwrap();
    let scanned = facts.imports().filter(|(_, it)| !matches!(it.form, Form::Macro | Form::File));
    let scanned: Vec<_> = scanned.map(|(at, it)| describe(it, &|site| at.place(site))).collect();
    let whole = parse(&mut Parser::new(), language.analyzer(), text.as_bytes());
    let whole: Vec<_> = whole.iter().map(|import| describe(import, &|site| site)).collect();
    assert_eq!(scanned, whole, "{path}");
    whole.len()
}

#[test]
fn rust() {
    let text = r##"
        //! use no;
        #[cfg_attr(unix, path = "u.rs")] /* c */ pub(crate) mod a;
        extern crate b as c;
        pub use ::d::{self as e, /* f, */ g::{*, r#type},
            h};
        mod i { fn f<'a>(_: &'a str) { let _ = ('"', b'\'', r#"" use no;"#); use super::j; } }
    "##;
    assert_eq!(check("a.rs", text), 8);
    for own in [
        include_str!("../languages/rust/scan.rs"),
        include_str!("../languages/script/scan.rs"),
        include_str!("tests.rs"),
    ] {
        assert!(check("a.rs", own) > 1);
    }
}

#[test]
fn typescript() {
    let text = r#"
        import a, { type b as c, "d e" as f } from "a" with { type: "json" };
        import * as g from 'g' // import 'no'
        import h = require("h");
        export * as i from "i"; export * from "j"
        export { k as default,
            l } from "k";
        const m = /["'`/]/.test(`import "no" ${await import("m")}`) ? 1 / require(`n`) / 2 : 0;
        class O { p(q: typeof import("q")) { return this.require("no") } }
        export { a }; export default g;
    "#;
    assert_eq!(check("a.ts", text), 11);
}

#[test]
fn python() {
    let text = r#"
'''import no'''
import a.b as c, \
    d  # import no
from ..e import (f,  # g,
    h as i)
def j():
    x = f"{y['k']!r:>{z}} import no"; from . import *
    try: import l
    except E: raise X from e
"#;
    assert_eq!(check("a.py", text), 5);
}

#[test]
fn go() {
    let text = "// import \"no\"\npackage a\nimport \"b\"\nimport (\n\t. \"c\" // \"no\"\n\td `e`\n)\nvar f = \"no\"\n";
    assert_eq!(check("a.go", text), 3);
}
