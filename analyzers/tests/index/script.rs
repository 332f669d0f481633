//! The import forms and resolution rules of TypeScript and JavaScript.

use acc_analyzers::Detail;

use crate::fixture::{Project, check, targets};

/// Each text imports `./a` and nothing else.
#[track_caller]
fn check_texts(file: &str, texts: &[&str]) {
    let mut project = Project::new("//- a.ts\n//- no.ts");
    for text in texts {
        project.write(file, *text);
        assert_eq!(targets(&project.index(Detail::All), file), ["a.ts"], "{text}");
    }
}

#[test]
fn every_form_of_import() {
    check_texts(
        "main.ts",
        &[
            "import './a'",
            "import x, * as y from './a'",
            "import type { X, type Y as Z, 'b c' as d, import as e } from \"./a\"",
            "import from from './a' with { type: 'json' }",
            "import{x}from'./a'",
            "import defer * as x from './a'",
            "import source x from './a'",
            "import x = require('./a')",
            "import type x = require('./a')",
            "export import x = require('./a')",
            "export * from './a' with { type: 'json' }",
            "export * as default from './a'",
            "export type * from './a'",
            "export type * as 'x' from './a'",
            "export type { X } from './a'",
            "export {} from './a'",
            "const x = { ...require(/* why */ `./a`) }",
            "await import('./a', { with: {} })",
            "type T = keyof import('./a').B<C>[]",
            "declare module 'x' { export * from './a' }",
            "#!/usr/bin/env node\n/// <reference path='a.ts' />",
        ],
    );
}

#[test]
fn only_code_counts() {
    check_texts(
        "main.tsx",
        &[
            "// import './no'\n/* import './no' */ import './a'",
            "s = \"import './no'\"; import './a'",
            "s = `import './no' ${ { x: `${require('./a')}` } } import './no'`",
            "r = /['`/]import '.\\/no'/; import './a'",
            "function f() { return /* c */ /`/ }\nimport './a'",
            "x = a! / 2 + b++ / (c) / 3; import './a' // /",
            "x.import('./no'); x.require('./no'); reimport('./no'); require('./no' + x); import './a'",
            "import(`./no${x}`); import.meta.url; import './a'",
            "x = <p a={b} />; y = <p>Don't {require('./a')}</p>",
            "x = <p>src/*</p>\nimport './a'",
            "export { x }\n'./no'\nimport './a'",
            "x\n/// <reference path='no.ts' />\nimport './a'",
        ],
    );
}

#[test]
fn a_half_typed_import_spares_the_next() {
    let starts = [
        "import",
        "import {",
        "import { x,",
        "import x from",
        "import x from './",
        "export {",
        "require(",
    ];
    for start in starts {
        check_texts("main.ts", &[&format!("{start}\nimport {{ y }} from './a'")]);
    }
}

#[test]
fn relative_specifiers_resolve_as_the_compiler_does() {
    check(
        r#"
        //- main.ts -> a.ts b.tsx c.mts d/index.js e.d.ts ~e.js f.json g.css h/start.ts
        import './a.js'; import './b'; import './c.mjs'; import './d'; import './e'
        import './f.json'; import './g.css?inline'; import './h'; import '../a'; import 'a'
        //- a.ts
        //- a.js
        //- a/index.ts
        //- a/inner.js -> a/index.ts ~b.tsx ~c.mts
        /** @type {import('../b').B} @import { C } from '../c.mjs' */
        require('.')
        //- styled.ts -> s.css.d.ts ~s.css
        import './s.css'
        //- s.css
        //- s.css.d.ts
        //- b
        //- b.tsx
        //- c.mts
        //- d/index.js
        //- e.d.ts
        //- e.js
        //- f.json
        //- g.css
        //- h/package.json
        { "main": "start.js" }
        //- h/start.ts
    "#,
    );
}

#[test]
fn paths_base_url_and_root_dirs() {
    check(
        r#"
        //- tsconfig.json
        { "compilerOptions": { // with comments
            "baseUrl": "src", "rootDirs": ["src", "generated"], "moduleSuffixes": [".ios", ""],
            "paths": { "@/*": ["missing/*", "*"], "@/ui/*": ["../ui/*"], "one": ["c.ts"], },
        } }
        //- src/main.ts -> src/a.ts ui/b.ts src/c.ts src/d.ios.ts generated/e.ts
        import '@/a'; import '@/ui/b'; import 'one'; import 'd'; import './e'
        //- src/a.ts
        //- src/ui/b.ts
        //- ui/b.ts
        //- src/c.ts
        //- src/d.ts
        //- src/d.ios.ts
        //- generated/e.ts
    "#,
    );
}

#[test]
fn configs_extend_and_refer_to_each_other() {
    check(
        r#"
        //- package.json
        { "workspaces": ["config"] }
        //- config/package.json
        { "name": "@x/config" }
        //- config/base.json
        { "compilerOptions": { "paths": { "~/*": ["${configDir}/src/*"], "util": ["./util.ts"] } } }
        //- config/util.ts
        //- app/tsconfig.json
        { "files": [], "references": [{ "path": "./tsconfig.app.json" }] }
        //- app/tsconfig.app.json
        { "extends": ["@tsconfig/absent", "./tsconfig.app", "@x/config/base"], "include": ["src/**/*"] }
        //- app/src/main.ts -> app/src/a.ts config/util.ts
        import '~/a'; import 'util'
        //- app/src/a.ts
        //- app/outside.ts
        import '~/a'
    "#,
    );
}

#[test]
fn exports_and_imports() {
    check(
        r##"
        //- package.json
        { "name": "me",
          "exports": { ".": { "require": "./r.cjs", "import": "./i.js" },
                       "./x/*": "./code/*.js", "./x/hidden": null },
          "imports": { "#in/*": { "browser": "./b.js", "default": "./code/*.js" }, "#me": "me" } }
        //- main.js -> i.js code/a.ts code/b.ts
        import 'me'; import 'me/x/a'; import '#in/b'; import 'me/x/hidden'; import 'me/b.js'
        //- old.js -> r.cjs
        require('#me')
        //- r.cjs
        //- i.js
        //- b.js
        //- code/a.ts
        //- code/b.ts
        //- code/hidden.ts
    "##,
    );
}

#[test]
fn only_linked_packages_are_found() {
    check(
        r#"
        //- pnpm-workspace.yaml
        packages:
          - 'packages/**' # all
          - '!**/fixtures/**'
        //- app/package.json
        { "dependencies": { "alias": "workspace:b@*", "local": "file:../c", "d": "npm:other@1" } }
        //- app/main.ts -> packages/a/index.ts packages/b/sub.ts c/index.js
        import '@x/a'; import 'alias/sub'; import 'local'; import 'd'; import 'react'
        //- packages/a/package.json
        { "name": "@x/a" }
        //- packages/a/index.ts
        //- packages/b/package.json
        { "name": "b" }
        //- packages/b/sub.ts
        //- c/package.json
        //- c/index.js
        //- packages/d/package.json
        { "name": "d" }
        //- packages/d/index.js
        //- packages/a/fixtures/react/package.json
        { "name": "react" }
        //- packages/a/fixtures/react/index.js
    "#,
    );
}

#[test]
fn built_files_lead_back_to_their_sources() {
    check(
        r#"
        //- package.json
        { "workspaces": { "packages": ["*"] } }
        //- tsconfig.json
        { "compilerOptions": { "paths": { "aliased": ["./b/dist/cjs/sub"] } } }
        //- main.ts -> a/code/start.ts b/src/index.tsx b/src/sub/index.ts c/src/index.ts d/lib/d.js
        import 'a'; import 'b'; import 'b/sub'; import 'c'; import 'd'
        //- other.ts -> b/src/sub/index.ts
        import 'aliased'
        //- a/package.json
        { "name": "a", "types": "made/start.d.ts" }
        //- a/tsconfig.build.json
        { "compilerOptions": { "outDir": "made", "rootDir": "code" } }
        //- a/code/start.ts
        //- b/package.json
        { "name": "b", "exports": { ".": "./dist/index.mjs", "./*": { "types": "./dist/dts/*.d.ts" } } }
        //- b/dist/index.mjs
        //- b/src/index.tsx
        //- b/src/sub/index.ts
        //- whole.ts -> e/src/index.ts
        import 'e'
        //- part.ts -> e/src/types/index.ts
        import 'e/types'
        //- e/package.json
        { "name": "e", "exports": { ".": "./lib/types/index.d.ts", "./types": "./lib/types/index.js" } }
        //- e/src/index.ts
        //- e/src/lib/index.ts
        //- e/src/types/index.ts
        //- c/package.json
        { "name": "c", "main": "dist/c.cjs.prod.js" }
        //- c/src/index.ts
        //- d/package.json
        { "name": "d", "main": "lib/d.js" }
        //- d/lib/d.js
        //- d/d.js
    "#,
    );
}

#[test]
fn names_are_followed_through_barrels() {
    check(
        "
        //- main.ts -> index.ts ~a.ts ~c.ts ~d.ts ~e.ts ~f.ts
        import main, { renamed, starred, space, passed, own, missing } from '.'
        //- index.ts -> a.ts b.ts d.ts e.ts f.ts unused.ts
        export { a as renamed } from './a'
        export * from './unused'
        export * from './b'
        export * as space from './d'
        import { e } from './e'
        import f from './f'
        export { e as passed }
        export default f
        export const own = 1
        //- b.ts -> c.ts index.ts
        export * from './c'
        export * from '.'
        //- c.ts
        export declare async function* starred()
        //- unused.ts
        export const own = 2
        namespace N { export const starred = 3 }
        //- a.ts
        //- d.ts
        //- e.ts
        //- f.ts
    ",
    );
}
