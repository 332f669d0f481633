//! What holds in every language: the places of a break, the use of the index, half-typed code.

use acc_analyzers::{Break, BreakKind, Need, Spot, Usage, breaks};

use crate::pair::{Checkout, Viewer, check, forecast};

const PROJECT: &str = r#"
//- db.ts
export function connect(url: string) {}
export function close() {}
//- index.ts
export { connect as open } from "./db";
//- app.ts
import { connect } from "./db";
function old() {
  connect("a");
}
"#;
const CHANGE: &str = "db.ts: export function connect(url: string) ~> \nexport function connect(url: string, user: string)";

#[test]
fn a_break_has_the_definition_and_only_the_new_uses() {
    let user = "app.ts: function old ~> function first() {\n  connect(\"a\");\n}\nfunction old ;; app.ts += 'é'; connect('c');";
    let usage = |line, columns| Usage { path: "app.ts".into(), at: Spot { line, columns } };
    let expected = Break {
        path: "db.ts".into(),
        at: Spot { line: 1, columns: 16..23 },
        symbol: "connect".into(),
        kind: BreakKind::Parameters,
        old_signature: "export function connect(url: string)".into(),
        new_signature: Some("export function connect(url: string, user: string)".into()),
        uses: vec![usage(2, 2..9), usage(7, 5..12)],
    };
    assert_eq!(forecast(PROJECT, CHANGE, user).breaks, [expected]);
}

#[test]
fn a_lost_export_is_shown_in_the_barrel() {
    let found =
        forecast(PROJECT, "index.ts: as open ~> as dial", "new.ts += import { open } from '.';");
    let [it] = &found.breaks[..] else { panic!("{found:?}") };
    assert_eq!((&*it.path, &it.kind), ("index.ts", &BreakKind::Renamed { to: "dial".into() }));
    assert_eq!(it.old_signature, r#"export { connect as open } from "./db""#);
}

#[test]
fn the_index_is_asked_for_only_if_the_sides_may_meet() {
    let base = Checkout::new(PROJECT);
    for (changer, user, need) in [
        ("db.ts: {} ~> { work(); }", "app.ts += connect('b');", None),
        ("db.ts += export function more() {}", "app.ts += connect('b');", None),
        ("app.ts: old() ~> old(n: number)", "new.ts += import { close } from './db';", None),
        (CHANGE, "app.ts += console.log(1);", None),
        (CHANGE, "new.py += import connect", None),
        (CHANGE, "new.ts += import { open } from '.';", Some(Need::Remote)),
        (CHANGE, "app.ts += connect('b');", Some(Need::Likely)),
    ] {
        let checkout = base.edited(user);
        let (theirs, ours) = (base.edited(changer).since(&base), checkout.since(&base));
        let mut local = Viewer::new(&checkout, &ours);
        local.refuses = true;
        let found = breaks(&theirs.side(), &ours.side(), &local);
        assert_eq!(
            (local.asked.take(), found.complete),
            (Vec::from_iter(need), need.is_none()),
            "{changer} {user}"
        );
    }
}

#[test]
fn a_third_checkout_undoes_its_own_changes() {
    let base = Checkout::new(PROJECT);
    let third = base.edited("rm index.ts");
    let user = base.edited("new.ts += import { open } from './index'; open('a');").since(&base);
    let (changer, own) = (base.edited(CHANGE).since(&base), third.since(&base));
    assert_eq!(breaks(&changer.side(), &user.side(), &Viewer::new(&third, &own)).breaks.len(), 1);
}

#[test]
fn what_an_older_base_lacks_is_not_removed() {
    let old = Checkout::new(PROJECT);
    let base = old.edited("db.ts += export function more() {}");
    let checkout = base.edited("db.ts += more(); close();");
    let (changer, user) = (old.edited("db.ts: close ~> end").since(&old), checkout.since(&base));
    let found = breaks(&changer.side(), &user.side(), &Viewer::new(&checkout, &user)).breaks;
    assert_eq!(Vec::from_iter(found.iter().map(|it| &*it.symbol)), ["close"]);
}

#[test]
fn work_that_only_looks_like_a_break() {
    let both = format!("{CHANGE} ;; app.ts += connect('b', 'c');");
    let updated = format!("{CHANGE} ;; app.ts: \"a\" ~> \"a\", \"b\"");
    check(
        PROJECT,
        str::to_owned,
        &[
            (CHANGE, &[(&both, ""), ("app.ts += connect('b'", "")]),
            (&updated, &[("mv app.ts moved.ts", ""), ("app.ts: old ~> renamed", "")]),
            (
                "db.ts: export function connect(url: string) {} ~> export function connect(url: string, {}",
                &[("app.ts += connect('b');", "")],
            ),
            (
                "db.ts: export function connect ~> function f() { if (\nexport function connect",
                &[("app.ts += connect('b');", "")],
            ),
            (
                "db.ts: export function connect ~> /*\nexport function connect",
                &[("app.ts += connect('b');", "")],
            ),
        ],
    );
}

#[test]
fn cycles_end() {
    let fixture = "//- a.ts\nexport * from './b';\nexport class A extends B {}\nexport type T = T[];\nexport function f(t: T) {}\nimport { B } from './b';\n\
                   //- b.ts\nexport * from './a';\nimport { A } from './a';\nexport class B extends A {}\n";
    let user = "c.ts += import { f, g, B } from './b'; new B().f(); f(1);";
    check(
        fixture,
        str::to_owned,
        &[
            (
                "a.ts: f(t: T) ~> f(t: T, u: T)",
                &[("c.ts += import { f } from './b'; f([]);", "parameters f")],
            ),
            ("a.ts: t: T ~> t: T, u?: T", &[(user, "")]),
        ],
    );
}
