use crate::pair;

const PROJECT: &str = r#"
//- go.mod
module example.com/shop
//- db/db.go
package db
const Limit = 5
func Connect(url string) (*Pool, error) { return nil, nil }
func Count(n int) int { return n }
func min(a, b int) int { return a }
func helper() {}
//- db/pool.go
package db
type Pool struct {
	Size int
}
type (
	Big struct{ *Pool }
	Store interface{ Put(key string) }
)
func New() *Pool { return nil }
//- db/get.go
package db
func (p *Pool) Get(key string) string { return key }
//- net/net.go
package net
func Ping() {}
//- app/app.go
package app
import "example.com/shop/db"
func old() { db.Connect("a") }
"#;

#[track_caller]
fn check(table: &[(&str, &[(&str, &str)])]) {
    let wrap =
        |code: &str| format!("app/app.go += func f(p *db.Pool, s db.Store, n int) {{ {code} }}");
    pair::check(PROJECT, wrap, table);
}

#[test]
fn names_that_are_gone() {
    const RENAMED: &str = "renamed Count Total";
    check(&[
        (
            "db/db.go: Count ~> Total",
            &[
                ("db.Count(1)", RENAMED),
                ("_ = db.Count", RENAMED),
                ("db/new.go += package db\nvar c = Count(1)", RENAMED),
                (
                    "db/a_test.go += package db_test\nimport . \"example.com/shop/db\"\nvar c = Count(1)",
                    RENAMED,
                ),
                (
                    "app/new.go += package app\nimport d \"example.com/shop/db\"\nvar c = d.Count(1)",
                    RENAMED,
                ),
                ("db := other(); db.Count(1)", ""),
                ("db/new.go += package db\nfunc f(Count func()) { Count() }", ""),
                ("net/net.go += func Count() { Count() }", ""),
            ],
        ),
        (
            "db/get.go: Get ~> Fetch",
            &[
                ("p.Get(\"a\")", "renamed Pool.Get Pool.Fetch"),
                ("db.New().Get(\"a\")", "renamed Pool.Get Pool.Fetch"),
                ("q, _ := db.Connect(\"a\"); q.Get(\"a\")", "renamed Pool.Get Pool.Fetch"),
                ("b := &db.Big{}; b.Get(\"a\")", "renamed Pool.Get Pool.Fetch"),
                ("db/pool.go += func (p Pool) f() { p.Get(\"a\") }", "renamed Pool.Get Pool.Fetch"),
            ],
        ),
        (
            "db/pool.go: Size int ~> ",
            &[
                ("_ = p.Size", "removed Pool.Size"),
                ("_ = []db.Pool{{Size: 1}}", "removed Pool.Size"),
            ],
        ),
        ("db/pool.go: Store ~> Keeper", &[("", "renamed Store Keeper")]),
        ("db/db.go: const Limit = 5 ~> ", &[("_ = db.Limit", "removed Limit")]),
        (
            "db/db.go: func min(a, b int) int { return a } ~> ",
            &[("db/pool.go += var m = min(1, 2)", "")],
        ),
    ]);
}

#[test]
fn packages_and_visibility() {
    const IMPORT: &str =
        "app/new.go += package app\nimport \"example.com/shop/net\"\nfunc g() { net.Ping() }";
    check(&[
        ("mv net/net.go io/net/net.go", &[(IMPORT, "moved net io/net")]),
        ("rm net/net.go", &[(IMPORT, "moduledeleted net")]),
        ("mv net/net.go net/ping.go", &[(IMPORT, "")]),
        ("rm db/get.go", &[("p.Get(\"a\")", "removed Pool.Get")]),
        (
            "db/db.go: func helper() {} ~>  ;; db/get.go += func helper() {}",
            &[("db/pool.go += func f() { helper() }", "")],
        ),
        ("db/db.go: Count ~> count", &[("db.Count(1)", "hidden Count")]),
    ]);
}

#[test]
fn parameters() {
    check(&[
        (
            "db/db.go: url string ~> url, user string",
            &[("db.Connect(\"a\")", "parameters Connect"), ("db.Connect(\"a\", \"b\")", "")],
        ),
        ("db/db.go: url string ~> url string, options ...int", &[("db.Connect(\"a\")", "")]),
        ("db/get.go: key string ~> ", &[("defer p.Get(\"a\")", "parameters Pool.Get")]),
        (
            "db/pool.go: key string ~> key string, ttl int",
            &[("s.Put(\"a\")", "parameters Store.Put")],
        ),
        (
            "db/pool.go: Size int ~> Size, Idle int",
            &[("_ = db.Pool{1}", "parameters Pool"), ("_, _ = db.Pool{Size: 1}, db.Pool{}", "")],
        ),
    ]);
}

#[test]
fn types() {
    const TYPES: &str = "types Count";
    check(&[
        (
            "db/db.go: (n int) ~> (n int64)",
            &[
                ("db.Count(n)", TYPES),
                ("m := 1; db.Count(m)", TYPES),
                ("db.Count(1 << 3); db.Count(db.Limit)", ""),
            ],
        ),
        ("db/db.go: (n int) ~> (n string)", &[("db.Count(1)", TYPES)]),
        ("db/db.go: (n int) ~> (n any)", &[("db.Count(n)", "")]),
        (
            "db/db.go: (n int) int ~> (n int) (int, error)",
            &[("c := db.Count(1)", TYPES), ("_ = db.Count(1)", TYPES), ("db.Count(1)", "")],
        ),
        (
            "db/db.go: (n int) int ~> (n int) string",
            &[
                ("var c int = db.Count(1)", TYPES),
                ("if db.Count(1) > 0 {}", TYPES),
                ("app/app.go += func g() int { return db.Count(1) }", TYPES),
                ("println(db.Count(1))", ""),
            ],
        ),
        ("db/db.go: (*Pool, error) ~> *Pool", &[("q, err := db.Connect(\"a\")", "types Connect")]),
        ("db/pool.go: New() *Pool ~> New() Store", &[("db.New().Get(\"a\")", "types New")]),
    ]);
}
