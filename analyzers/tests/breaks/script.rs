use crate::pair;

const PROJECT: &str = r#"
//- tsconfig.json
{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }
//- src/db.ts
export const LIMIT = 5;
export interface Options { url: string }
export enum Mode { Fast, Slow }
export function connect(url: string): Pool { return new Pool(1); }
export const count = (n: number): number => n;
export function pick(a: string): string;
export function pick(a: string, b: number): string;
export function pick(a: string, b?: number): string { return a; }
export class Pool {
  constructor(public size: number) {}
  static open(): Pool { return new Pool(1); }
  get(key: string): string { return key; }
}
export class Big extends Pool {}
export const api = { list(page: number) {} };
export default function main(argv: string[]) {}
//- src/net.ts
export function ping(host: string) {}
//- src/index.ts
export * from "./net";
export { connect as open, Pool } from "./db";
export * as all from "./db";
//- src/app.ts
import main, { connect, count, pick, Pool, Big, api } from "./db";
import * as db from "@/db";
import * as lib from ".";
connect("a");
//- old/util.js
function pad(text) {}
module.exports = { pad };
exports.trim = function (text) {};
"#;

#[track_caller]
fn check(table: &[(&str, &[(&str, &str)])]) {
    let wrap = |code: &str| {
        format!("src/app.ts += async function f(p: Pool, n: number, x: any) {{ {code} }}")
    };
    pair::check(PROJECT, wrap, table);
}

#[test]
fn names_that_are_gone() {
    const RENAMED: &str = "renamed connect dial";
    check(&[
        (
            "src/db.ts: connect ~> dial ;; src/app.ts: connect ~> dial",
            &[
                ("connect('b');", RENAMED),
                ("db.connect('b');", RENAMED),
                ("lib.open('b');", RENAMED),
                ("lib.all.connect('b');", RENAMED),
                ("const { connect: c } = await import('./db');", RENAMED),
                ("src/new.ts += import { connect as c } from './db.js';", RENAMED),
                ("src/new.ts += export { open } from './index';", RENAMED),
                ("src/new.tsx += import * as d from './db'; const e = <d.connect />;", RENAMED),
                ("connect(); function connect() {}", ""),
                ("if (n) { var connect = x; } connect();", ""),
                ("[1].map(({ connect }) => connect());", ""),
                ("x.connect(); 'connect()';", ""),
                ("src/net.ts += function connect() {} connect();", ""),
            ],
        ),
        (
            "src/db.ts: get(key: string): string { return key; } ~> ",
            &[
                ("p.get('a');", "removed Pool.get"),
                ("new Big(1).get('a');", "removed Pool.get"),
                ("const q = Pool.open(); q?.get('a');", "removed Pool.get"),
                (
                    "src/app.ts += class A extends Pool { f() { return () => this.get('a'); } }",
                    "removed Pool.get",
                ),
                (
                    "src/app.ts += class A { constructor(private p: Pool) {} f() { this.p.get('a'); } }",
                    "removed Pool.get",
                ),
                ("new Map().get('a');", ""),
            ],
        ),
        ("src/db.ts: Options ~> Settings", &[("let o: db.Options;", "renamed Options Settings")]),
        ("src/db.ts: Fast,  ~> ", &[("db.Mode.Fast;", "removed Mode.Fast"), ("db.Mode.Slow;", "")]),
        ("src/db.ts: list( ~> all(", &[("api.list(1);", "renamed api.list api.all")]),
        ("src/db.ts: function main ~> function start", &[("main([]);", "")]),
        ("src/db.ts: export default ~> export", &[("main([]);", "hidden default")]),
        ("src/index.ts: , Pool ~> ", &[("new lib.Pool(1);", "removed Pool"), ("new Pool(1);", "")]),
        ("src/index.ts: export * from \"./net\"; ~> ", &[("lib.ping('a');", "removed *")]),
        (
            "old/util.js: { pad } ~> {}",
            &[("old/a.js += const { pad } = require('./util');", "hidden pad")],
        ),
    ]);
}

#[test]
fn modules_and_visibility() {
    check(&[
        (
            "mv src/net.ts src/io/net.ts ;; src/index.ts: ./net ~> ./io/net",
            &[
                (
                    "src/new.ts += import { ping } from './net'; ping('a');",
                    "moved src/net.ts src/io/net.ts",
                ),
                ("lib.ping('a');", ""),
            ],
        ),
        ("rm src/net.ts", &[("src/new.ts += import './net';", "moduledeleted src/net.ts")]),
        ("mv src/net.ts src/net/index.ts", &[("src/new.ts += import { ping } from './net';", "")]),
        (
            "mv src/net.ts src/io.ts ;; src/net.ts += export * from './io';",
            &[("lib.ping('a');", "")],
        ),
        (
            "src/db.ts: export const count ~> const count",
            &[("count(1);", "hidden count"), ("src/db.ts += count(1);", "")],
        ),
        (
            "src/db.ts: export const count ~> const count ;; src/db.ts += export { count };",
            &[("count(1);", "")],
        ),
        (
            "src/db.ts:   get( ~>   private get(",
            &[
                ("p.get('a');", "hidden Pool.get"),
                ("src/db.ts:   static ~>   f() { this.get('a'); }\n  static", ""),
            ],
        ),
    ]);
}

#[test]
fn parameters() {
    check(&[
        (
            "src/db.ts: (url: string) ~> (url: string, tries: number)",
            &[
                ("connect('a');", "parameters connect"),
                ("src/new.ts += import { open } from '.'; open('a');", "parameters connect"),
                ("connect(...x);", ""),
                ("connect('a', 1);", ""),
                ("src/new.ts += import { connect } from './db';", ""),
            ],
        ),
        (
            "src/db.ts: (url: string) ~> (address: string, tries = 1, wait?: number, ...rest: string[])",
            &[("connect('a');", "")],
        ),
        ("src/db.ts: (n: number) ~> ()", &[("count(1);", "parameters count")]),
        (
            "src/db.ts: size: number ~> size: number, name: string",
            &[
                ("new Pool(1);", "parameters Pool.constructor"),
                (
                    "src/new.ts += import { Big } from './db'; new Big(1);",
                    "parameters Pool.constructor",
                ),
                (
                    "src/app.ts += class A extends Pool { constructor() { super(1); } }",
                    "parameters Pool.constructor",
                ),
            ],
        ),
        (
            "src/db.ts: export function pick(a: string): string; ~> ",
            &[("pick('a');", "parameters pick"), ("pick('a', 1);", "")],
        ),
        ("src/db.ts: argv: string[] ~> ", &[("main([]);", "parameters main")]),
        (
            "src/db.ts: { url: string } ~> { url: string; port: number }",
            &[("const o: db.Options = { url: 'a' };", "parameters Options")],
        ),
        (
            "src/db.ts: { url: string } ~> { url: string; port?: number }",
            &[("const o: db.Options = { url: 'a' };", "")],
        ),
        (
            "old/util.js: function (text) ~> function (text, side)",
            &[("old/a.js += require('./util').trim('a');", "parameters trim")],
        ),
        (
            "old/util.js: pad(text) {} ~> pad(text, by) { by = by || 1; }",
            &[("old/a.js += const u = require('./util'); u.pad('a');", "")],
        ),
    ]);
}

#[test]
fn types() {
    const TYPES: &str = "types count";
    check(&[
        (
            "src/db.ts: (n: number) ~> (n: string)",
            &[
                ("count(1);", TYPES),
                ("count(n);", TYPES),
                ("count(n * 2);", TYPES),
                ("count(x);", ""),
                ("count(n as any);", ""),
            ],
        ),
        ("src/db.ts: (n: number) ~> (n: Options)", &[("count(1);", TYPES)]),
        ("src/db.ts: (n: number) ~> (n: number | string)", &[("count(n); count(n * 2);", "")]),
        ("src/db.ts: (n: number) ~> <T>(n: T)", &[("count(n);", "")]),
        (
            "src/db.ts: ): number => ~> ): string =>",
            &[
                ("const c: number = count(1);", TYPES),
                ("const c = count(1); c.toFixed();", TYPES),
                ("count(1) * 2;", TYPES),
                ("new Pool(count(1));", TYPES),
                ("src/app.ts += const g = (): number => count(1);", TYPES),
                ("console.log(count(1), count(2).toString());", ""),
            ],
        ),
        (
            "src/db.ts: string): Pool ~> string): Promise<Pool>",
            &[("connect('a').get('b');", "types connect"), ("(await connect('a')).get('b');", "")],
        ),
        (
            "src/db.ts: string): Pool ~> string): Pool | undefined",
            &[
                ("connect('a').get('b');", "types connect"),
                ("connect('a')?.get('b');", ""),
                ("const c = connect('a'); if (c) c.get('b');", ""),
            ],
        ),
        (
            "src/db.ts: string): Pool ~> string): Big",
            &[("const c: Pool = connect('a'); c.get('b');", "")],
        ),
        ("src/db.ts: = 5 ~> = 'five'", &[("count(db.LIMIT);", "types LIMIT")]),
        ("src/db.ts: = 5 ~> = 6", &[("count(db.LIMIT);", "")]),
    ]);
}
