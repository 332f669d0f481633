//! Go's import forms and module rules.

use crate::fixture::check;

#[test]
fn imports_lead_to_package_directories() {
    check(
        r#"
        //- go.mod
        module "example.com/m" // quoted
        //- root.go
        package m
        //- a/a.go -> . b c d
        //go:build windows
        // import "example.com/m/e"
        package a
        import "example.com/m"
        import (
            "fmt"; . "example.com/m/b"
            /* "example.com/m/e" */
            _ `example.com/m/c`
            name "example.com/m/d"
            "example.com/m/empty"
            "example.com/me"
        )
        var s = "example.com/m/e"
        //- a/a_test.go -> a
        package a_test
        import "example.com/m/a"
        //- b/b.go
        //- c/c.go
        //- d/d.go
        //- e/e.go
        //- empty/README.md
    "#,
    );
}

#[test]
fn other_modules_need_a_replacement_or_a_vendored_copy() {
    check(
        r#"
        //- app/go.mod
        module x.org/app
        replace x.org/one => ../one
        replace (
            x.org/two v1.0.0 => ../fork
            x.org/published => y.org/published v1.2.0
        )
        //- app/main.go -> one/p fork app/vendor/z.org/v
        package main
        import ("x.org/one/p"; "x.org/two"; "x.org/published"; "x.org/app/nested"; "z.org/v")
        //- app/nested/go.mod
        module x.org/app/nested
        //- app/nested/n.go
        //- app/vendor/z.org/v/v.go
        //- one/p/p.go
        //- fork/f.go
        //- published/go.mod
        module x.org/published
        //- published/p.go
    "#,
    );
}

#[test]
fn a_workspace_joins_its_members() {
    check(
        r#"
        //- go.work
        use (
            ./a
            ./b
        )
        replace x.org/c => ./c
        //- a/go.mod
        module x.org/a
        //- a/a.go -> b/p c
        package a
        import ("x.org/b/v2/p"; "x.org/c")
        //- b/go.mod
        module x.org/b/v2
        //- b/p/p.go
        //- c/go.mod
        module x.org/c
        //- c/c.go
        package c
        import "x.org/a"
    "#,
    );
}

#[test]
fn a_half_typed_import_spares_the_next() {
    check(
        r#"
        //- go.mod
        module m
        //- m.go -> a b
        package m
        import (
            "m/
            "m/a"
            name
        import "m/b"
        //- a/a.go
        //- b/b.go
    "#,
    );
}
