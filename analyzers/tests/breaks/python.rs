use crate::pair;

const PROJECT: &str = r#"
//- shop/__init__.py
from .db import connect as open_db, Pool
from .net import *
//- shop/net.py
__all__ = ["ping"]
def ping(host): ...
//- shop/db.py
from dataclasses import dataclass
LIMIT = 5
def connect(url: str, tries: int = 1) -> "Pool": ...
def count(n: int) -> int: ...
class Pool:
    def __init__(self, size: int):
        self.size = size
    def get(self, key: str) -> str: ...
    @classmethod
    def open(cls, url): ...
class Big(Pool): ...
class Cache(dict):
    def clear(self): ...
@dataclass
class Options:
    url: str
    port: int = 80
//- shop/app.py
import shop.net
from . import db
from .db import connect, count, Pool
connect("a")
"#;

#[track_caller]
fn check(table: &[(&str, &[(&str, &str)])]) {
    let wrap = |code: &str| format!("shop/app.py += async def f(p: Pool, n: int, x):\n    {code}");
    pair::check(PROJECT, wrap, table);
}

#[test]
fn names_that_are_gone() {
    const RENAMED: &str = "renamed connect dial";
    check(&[
        (
            "shop/db.py: connect ~> dial ;; shop/app.py: connect ~> dial",
            &[
                ("connect('b')", RENAMED),
                ("db.connect('b')", RENAMED),
                ("shop.open_db('b')", RENAMED),
                ("f'{shop.db.connect(1)}'", RENAMED),
                ("from shop.db import connect as c", RENAMED),
                ("run.py += from shop import open_db", RENAMED),
                ("run.py += from shop.db import *\nconnect('b')", RENAMED),
                ("connect(); connect = x", ""),
                ("[connect() for connect in x]", ""),
                ("with x as connect: connect()", ""),
                ("x.connect(connect=1)", ""),
                (
                    "run.py += try:\n    from shop.db import connect\nexcept ImportError:\n    pass",
                    "",
                ),
                ("run.py += from sqlite3 import connect\nconnect('b')", ""),
            ],
        ),
        (
            "shop/db.py:     def get(self, key: str) -> str: ... ~> ",
            &[
                ("p.get('a')", "removed Pool.get"),
                ("q = connect('a'); q.get('a')", "removed Pool.get"),
                (
                    "shop/app.py += class A(db.Big):\n    def f(self): self.get('a')",
                    "removed Pool.get",
                ),
                (
                    "shop/app.py += class A:\n    def __init__(self): self.p = Pool(1)\n    def f(self): self.p.get('a')",
                    "removed Pool.get",
                ),
                ("{}.get('a'); x.get('a')", ""),
            ],
        ),
        ("shop/db.py: self.size ~> self.total", &[("p.size", "renamed Pool.size Pool.total")]),
        ("shop/db.py: def clear(self): ... ~> pass", &[("db.Cache().clear()", "")]),
        ("shop/db.py: LIMIT = 5 ~> ", &[("db.LIMIT", "removed LIMIT")]),
        ("shop/db.py: LIMIT = 5 ~> def __getattr__(name): ...", &[("db.LIMIT", "")]),
        ("shop/__init__.py: , Pool ~> ", &[("shop.Pool(1)", "removed Pool"), ("Pool(1)", "")]),
    ]);
}

#[test]
fn modules_and_visibility() {
    check(&[
        (
            "mv shop/net.py shop/io.py ;; shop/__init__.py: .net ~> .io",
            &[
                ("run.py += from shop.net import ping", "moved shop/net.py shop/io.py"),
                ("run.py += from shop import net", "moved shop/net.py shop/io.py"),
                ("run.py += from shop import ping", ""),
            ],
        ),
        ("rm shop/net.py", &[("run.py += import shop.net", "moduledeleted shop/net.py")]),
        ("mv shop/net.py shop/net/__init__.py", &[("shop.net.ping(1)", "")]),
        (
            "shop/db.py: def count(n: int) -> int: ... ~> from .math import count ;; shop/math.py += def count(n: int) -> int: ...",
            &[("count(1)", "")],
        ),
        (
            "shop/net.py: [\"ping\"] ~> [\"other\", \"names\"]",
            &[("shop.ping(1)", "hidden ping"), ("shop.net.ping(1)", "")],
        ),
    ]);
}

#[test]
fn parameters() {
    const PARAMETERS: &str = "parameters connect";
    check(&[
        (
            "shop/db.py: (url: str, tries ~> (url: str, user: str, tries",
            &[
                ("connect('a')", PARAMETERS),
                ("connect(url='a', tries=2)", PARAMETERS),
                ("connect(*x); connect('a', **x)", ""),
            ],
        ),
        (
            "shop/db.py: tries: int = 1 ~> retries: int = 1",
            &[("connect('a', tries=2)", PARAMETERS), ("connect('a', 2)", "")],
        ),
        (
            "shop/db.py: tries: int = 1 ~> *, tries: int = 1",
            &[("connect('a', 2)", PARAMETERS), ("connect('a', tries=2)", "")],
        ),
        ("shop/db.py: tries: int = 1 ~> **options", &[("connect('a', tries=2)", "")]),
        ("shop/db.py: tries: int = 1 ~> tries: int = 2, wait=None", &[("connect('a', 2)", "")]),
        (
            "shop/db.py: def count(n: int) ~> @with_session\ndef count(session, n: int)",
            &[("count(1)", "")],
        ),
        (
            "shop/db.py: size: int ~> size: int, name",
            &[
                ("Pool(1)", "parameters Pool.__init__"),
                ("run.py += from shop.db import Big\nBig(1)", "parameters Pool.__init__"),
                (
                    "shop/app.py += class A(Pool):\n    def __init__(self): super().__init__(1)",
                    "parameters Pool.__init__",
                ),
            ],
        ),
        (
            "shop/db.py: self, key: str ~> self",
            &[("p.get('a')", "parameters Pool.get"), ("Pool.get(p, 'a')", "parameters Pool.get")],
        ),
        ("shop/db.py: cls, url ~> cls, url, user", &[("Pool.open('a')", "parameters Pool.open")]),
        (
            "shop/db.py:     port: ~>     user: str\n    port:",
            &[("db.Options('a')", "parameters Options")],
        ),
        ("shop/db.py += \x20   user: str = ''", &[("db.Options('a', port=1)", "")]),
    ]);
}

#[test]
fn types() {
    const TYPES: &str = "types count";
    check(&[
        (
            "shop/db.py: (n: int) ~> (n: str)",
            &[
                ("count(1)", TYPES),
                ("count(n=n)", TYPES),
                ("count(p.size)", TYPES),
                ("count(x)", ""),
            ],
        ),
        ("shop/db.py: (n: int) ~> (n: Pool)", &[("count(1)", TYPES)]),
        ("shop/db.py: (n: int) ~> (n: float | None)", &[("count(n); count(n * 2)", "")]),
        (
            "shop/db.py: -> int ~> -> list[int]",
            &[
                ("c: int = count(1)", TYPES),
                ("count(1) + 1", TYPES),
                ("c = count(1); c.bit_length()", TYPES),
                ("shop/app.py += def g() -> int:\n    return count(1)", TYPES),
                ("print(count(1))", ""),
            ],
        ),
        (
            "shop/db.py: url: str\n ~> url: str | None\n",
            &[
                ("o = db.Options('a'); o.url.upper()", "types Options.url"),
                ("o = db.Options('a')\n    if o.url: o.url.upper()", ""),
            ],
        ),
        (
            "shop/db.py: def connect ~> async def connect",
            &[("connect('a').get('b')", "types connect")],
        ),
        (
            "shop/db.py: \"Pool\" ~> \"Pool | None\"",
            &[
                ("connect('a').get('b')", "types connect"),
                ("c = connect('a')\n    if c: c.get('b')", ""),
            ],
        ),
        ("shop/db.py: \"Pool\" ~> \"Big\"", &[("c: Pool = connect('a')", "")]),
    ]);
}

#[test]
fn a_class_is_a_function_and_no_number() {
    let project = PROJECT.replace("count(n: int)", "count(n: type[Pool])");
    let wrap = |code: &str| format!("shop/app.py += def f(kind: type[Pool]):\n    {code}");
    let table: &[(_, &[_])] = &[
        ("shop/db.py: n: type[Pool] ~> n: int", &[("count(kind)", "types count")]),
        ("shop/db.py: n: type[Pool] ~> n: Callable[[int], Pool]", &[("count(kind)", "")]),
    ];
    pair::check(&project, wrap, table);
}
