use crate::pair;

const PROJECT: &str = r#"
//- Cargo.toml
[package]
name = "shop"
edition = "2021"
//- src/lib.rs
pub mod app;
pub mod db;
pub mod prelude;
mod net;
pub use db::connect as open;
pub use net::*;
//- src/prelude.rs
pub use crate::db::Pool;
//- src/net.rs
cfg_net! {
    pub fn ping(host: &str) {}
}
//- src/db.rs
use std::io;
pub const LIMIT: u32 = 5;
pub fn connect(url: &str) -> Pool { todo!() }
pub fn count(n: u32) -> u32 { n }
pub fn find() -> Option<Pool> { None }
pub struct Pool { pub size: u32, pub name: String }
pub struct Id(pub u32);
pub enum Mode { Fast, Slow(u32) }
pub trait Store { fn put(&self, key: u32); }
impl Pool {
    pub fn new() -> Self { todo!() }
    pub fn get(&self, key: u32) -> String { todo!() }
}
impl Default for Pool { fn default() -> Self { todo!() } }
impl Store for Pool { fn put(&self, key: u32) {} }
//- src/app.rs
use crate::db::{self, connect, Mode, Pool, Store};
fn old() { connect("a"); }
"#;

#[track_caller]
fn check(table: &[(&str, &[(&str, &str)])]) {
    let wrap = |code: &str| format!("src/app.rs += fn new(p: &Pool, n: u32, m: Mode) {{ {code} }}");
    pair::check(PROJECT, wrap, table);
}

#[test]
fn names_that_are_gone() {
    const REMOVED: &str = "removed connect";
    check(&[
        (
            "src/db.rs: pub fn connect(url: &str) -> Pool { todo!() } ~> ",
            &[
                ("connect(\"b\");", REMOVED),
                ("db::connect(\"b\");", REMOVED),
                ("let f = crate::open;", REMOVED),
                ("assert!(connect(\"b\").size > 0, \"no\");", REMOVED),
                ("use crate::db::connect as c;", REMOVED),
                ("tests/a.rs += use shop::open;", REMOVED),
                ("src/app.rs += mod tests { use super::*; fn t() { connect(\"\"); } }", REMOVED),
                ("src/db.rs += fn more() { connect(\"\"); }", REMOVED),
                ("let connect = |_| (); connect(1);", ""),
                ("fn connect() {} connect();", ""),
                ("p.connect(); // connect()", ""),
                ("src/net.rs += fn connect() {} fn f() { connect() }", ""),
            ],
        ),
        (
            "src/db.rs: fn connect ~> fn dial ;; src/app.rs: connect ~> dial",
            &[("connect(\"b\");", "renamed connect dial")],
        ),
        (
            "src/db.rs: fn get ~> fn fetch",
            &[
                ("p.get(1);", "renamed Pool.get Pool.fetch"),
                ("Pool::new().get(1);", "renamed Pool.get Pool.fetch"),
                ("let q = connect(\"\"); q.clone().get(1);", "renamed Pool.get Pool.fetch"),
                ("if let Some(q) = db::find() { q.get(1); }", "renamed Pool.get Pool.fetch"),
                (
                    "src/app.rs += impl Pool { fn more(&self) { self.get(1); } }",
                    "renamed Pool.get Pool.fetch",
                ),
                (
                    "src/app.rs += fn f(p: Arc<Mutex<Pool>>) { p.lock().unwrap().get(1); }",
                    "renamed Pool.get Pool.fetch",
                ),
                ("vec![1].get(0);", ""),
            ],
        ),
        (
            "src/db.rs: Fast ~> Quick",
            &[("match m { Mode::Fast => {} _ => {} }", "renamed Mode.Fast Mode.Quick")],
        ),
        (
            "src/db.rs: pub size: u32, ~> ",
            &[
                ("p.size;", "removed Pool.size"),
                ("let Pool { size, .. } = p;", "removed Pool.size"),
            ],
        ),
        ("src/db.rs: LIMIT ~> MAX", &[("let _ = db::LIMIT;", "renamed LIMIT MAX")]),
        ("src/db.rs: Id ~> Key", &[("let _: Vec<db::Id>;", "renamed Id Key")]),
        ("src/db.rs: put ~> set", &[("p.put(1);", "renamed Store.put Store.set")]),
        ("src/net.rs: ping ~> probe", &[("crate::ping(\"\");", "renamed ping probe")]),
        ("src/app.rs: Mode, ~> ", &[("", "removed Mode")]),
        (
            "src/prelude.rs: pub use crate::db::Pool; ~> ",
            &[("crate::prelude::Pool::new();", "removed Pool"), ("Pool::new();", "")],
        ),
    ]);
}

#[test]
fn modules_and_visibility() {
    check(&[
        (
            "mv src/db.rs src/store.rs ;; src/lib.rs: db ~> store ;; src/app.rs: db::{self ~> store::{self as db",
            &[
                ("src/net.rs += use crate::db::count;", "moved src/db.rs src/store.rs"),
                ("connect(\"b\"); db::count(1);", ""),
            ],
        ),
        ("mv src/db.rs src/db/mod.rs", &[("crate::db::count(1); p.get(1);", "")]),
        (
            "rm src/net.rs ;; src/lib.rs: mod net; ~>  ;; src/lib.rs: pub use net::*; ~> ",
            &[("crate::ping(\"\");", "moduledeleted src/net.rs")],
        ),
        (
            "src/db.rs: pub fn count ~> fn count",
            &[("db::count(1);", "hidden count"), ("src/db.rs += fn f() { count(1); }", "")],
        ),
        (
            "src/db.rs: pub fn count ~> pub(crate) fn count",
            &[
                ("db::count(1);", ""),
                ("tests/a.rs += fn f() { shop::db::count(1); }", "hidden count"),
                ("src/lib.rs += mod extra; ;; src/extra.rs += fn f() { super::db::count(1); }", ""),
            ],
        ),
        (
            "src/db.rs: pub size ~> size",
            &[("Pool { size: 1, name: todo!() };", "hidden Pool.size")],
        ),
        ("src/db.rs: pub fn get ~> fn get", &[("p.get(1);", "hidden Pool.get")]),
        (
            "src/lib.rs: pub mod db ~> mod db",
            &[("tests/a.rs += use shop::db::count;", "hidden db"), ("db::count(1);", "")],
        ),
        (
            "src/db.rs: pub fn count(n: u32) -> u32 { n } ~> mod math; pub use math::count; ;; src/db/math.rs += pub fn count(n: u32) -> u32 { n }",
            &[("db::count(1);", "")],
        ),
        (
            "src/db.rs: pub fn count(n: u32) -> u32 { n } ~>  ;; src/net.rs += pub fn count(n: u32) -> u32 { n }",
            &[("db::count(1);", "moved count src/net.rs")],
        ),
        (
            "src/db.rs: pub fn count(n: u32) -> u32 { n } ~> counter!(count, u32);",
            &[("db::count(1);", "")],
        ),
        (
            "src/db.rs: pub fn get(&self, key: u32) -> String { todo!() } ~>  ;; src/net.rs += impl crate::db::Pool { pub fn get(&self, key: u32) -> String { todo!() } }",
            &[("p.get(1);", "")],
        ),
        (
            "src/db.rs: impl Default for Pool { fn default() -> Self { todo!() } } ~> ",
            &[("Pool::default();", "")],
        ),
    ]);
}

#[test]
fn parameters() {
    check(&[
        (
            "src/db.rs: url: &str ~> url: &str, retries: u8 ;; src/app.rs: (\"a\") ~> (\"a\", 1)",
            &[
                ("connect(\"a\");", "parameters connect"),
                ("println!(\"{}\", crate::open(\"b\").size);", "parameters connect"),
                ("matches!(connect(\"b\"), Pool { .. });", "parameters connect"),
                ("info!(size = %n, \"{}\", connect(\"b\").size);", "parameters connect"),
                ("let f = connect;", ""),
                ("connect(\"b\", 2);", ""),
                ("n + 1;", ""),
            ],
        ),
        (
            "src/db.rs: get(&self, key: u32) ~> get(&self)",
            &[("p.get(1);", "parameters Pool.get"), ("Pool::get(p, 1);", "parameters Pool.get")],
        ),
        (
            "src/db.rs: new() ~> new(size: u32)",
            &[("src/db.rs += impl Pool { fn f() { Self::new(); } }", "parameters Pool.new")],
        ),
        (
            "src/db.rs: name: String ~> name: String, pub idle: u32",
            &[
                ("Pool { size: 1, name: todo!() };", "parameters Pool"),
                ("Pool { size: 1, ..Pool::new() };", ""),
            ],
        ),
        (
            "src/db.rs: Slow(u32) ~> Slow(u32, u32)",
            &[
                ("Mode::Slow(1);", "parameters Mode.Slow"),
                ("if let Mode::Slow(_) = m {}", "parameters Mode.Slow"),
                ("if let Mode::Slow(..) = m {}", ""),
            ],
        ),
        (
            "src/db.rs: put(&self, key: u32) ~> put(&self, key: u32, ttl: u32)",
            &[
                ("m.put(1);", "parameters Store.put"),
                ("src/app.rs += fn f(s: &impl Store) { s.put(1) }", "parameters Store.put"),
                (
                    "src/app.rs += impl Store for Mode { fn put(&self, key: u32) {} }",
                    "parameters Store.put",
                ),
            ],
        ),
        (
            "src/db.rs: (n: u32) -> u32 { n } ~> (\n    // How many.\n    total: u32,\n) -> u32 { total + 1 }",
            &[("db::count(n);", "")],
        ),
    ]);
}

#[test]
fn types() {
    const TYPES: &str = "types count";
    check(&[
        (
            "src/db.rs: (n: u32) ~> (n: u64)",
            &[
                ("db::count(n);", TYPES),
                ("db::count(p.size);", TYPES),
                ("db::count(unknown());", TYPES),
                ("db::count(1 + 2);", ""),
                ("db::count(n.into());", ""),
                ("src/app.rs += fn any<T>() -> T { loop {} } fn f() { db::count(any()); }", ""),
                ("db::count(Default::default());", ""),
            ],
        ),
        ("src/db.rs: (n: u32) ~> (n: &str)", &[("db::count(1);", TYPES)]),
        ("src/db.rs: (n: u32) ~> (n: impl Into<u64>)", &[("db::count(n);", "")]),
        (
            "src/db.rs: (n: u32) ~> (n: Count) ;; src/db.rs += pub type Count = u32;",
            &[("db::count(n);", "")],
        ),
        ("src/db.rs: url: &str ~> url: String", &[("connect(\"b\");", "types connect")]),
        (
            "src/db.rs: -> u32 { n } ~> -> Option<u32> { None }",
            &[
                ("let _: u32 = db::count(1);", TYPES),
                ("let c = db::count(1); c + 1;", TYPES),
                ("db::count(1).pow(2);", TYPES),
                ("assert_eq!(db::count(1), 1);", TYPES),
                ("p.get(db::count(1));", TYPES),
                ("src/app.rs += fn f() -> u32 { db::count(1) }", TYPES),
                ("db::count(1); let _c = db::count(2).clone();", ""),
            ],
        ),
        ("src/db.rs: -> Option<Pool> ~> -> Pool", &[("db::find().unwrap();", "types find")]),
        (
            "src/db.rs: -> Option<Pool> ~> -> io::Result<Pool>",
            &[("if let Some(_) = db::find() {}", "types find"), ("db::find().unwrap();", "")],
        ),
        (
            "src/db.rs: pub fn connect ~> pub async fn connect",
            &[("connect(\"\").get(1);", "types connect")],
        ),
        (
            "src/db.rs: -> String ~> -> &str",
            &[("p.get(1).len();", ""), ("let _: String = p.get(1);", "types Pool.get")],
        ),
        ("src/db.rs: LIMIT: u32 ~> LIMIT: usize", &[("db::count(db::LIMIT);", "types LIMIT")]),
        (
            "src/db.rs: Pool ~> Db ;; src/app.rs: Pool ~> Db as Pool",
            &[("let _: Pool = connect(\"\");", "")],
        ),
    ]);
}

#[test]
fn a_local_name_may_be_a_capital() {
    check(&[(
        "src/db.rs: LIMIT ~> MOST",
        &[
            ("src/db.rs += fn f(LIMIT: u32) -> u32 { LIMIT }", ""),
            ("src/db.rs += fn f(n: u32) { if let LIMIT = n {} }", "renamed LIMIT MOST"),
        ],
    )]);
}

#[test]
fn a_standard_type_is_no_number_but_another_foreign_one_may_be() {
    for (at, expected) in [("std::time::SystemTime", "types count"), ("libc::time_t", "")] {
        let wrap = |code: &str| format!("src/app.rs += fn new(at: {at}) {{ {code} }}");
        let change = format!("src/db.rs: count(n: {at}) ~> count(n: i64)");
        let project = PROJECT.replace("count(n: u32)", &format!("count(n: {at})"));
        pair::check(&project, wrap, &[(&change, &[("db::count(at);", expected)])]);
    }
}

#[test]
fn a_glob_takes_the_module_and_not_a_macro_of_its_name() {
    let project =
        PROJECT.replace("mod net;", "mod net;\n#[macro_export]\nmacro_rules! db { () => {} }");
    let user = "src/net.rs += use crate::db::*; fn f(p: &Pool) { p.get(1); }";
    let table: &[(_, &[_])] = &[("src/db.rs: pub fn get ~> fn get", &[(user, "hidden Pool.get")])];
    pair::check(&project, str::to_owned, table);
}
