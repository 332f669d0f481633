//! Rust's module trees, paths and Cargo's dependencies.

use crate::fixture::check;

#[test]
fn modules_lead_to_their_files() {
    check(
        r#"
        //- src/lib.rs -> src/a.rs src/b/mod.rs src/type.rs src/x/unix.rs src/sys.rs
        mod a;
        pub(in crate) mod b;
        mod r#type;
        #[cfg_attr(unix, path = "x/unix.rs")]
        mod sys;
        //- src/a.rs -> src/a/c.rs src/a/inline/d.rs src/beside.rs src/a/inline/e.rs src/x/f.rs
        mod c;
        #[path = "beside.rs"]
        /// Documented.
        #[allow(unused)]
        pub mod c2;
        mod inline { mod d; #[path = "e.rs"] mod other; }
        #[path = "x"] mod moved { mod f; }
        //- src/x/unix.rs -> src/x/f.rs
        mod f;
        //- src/a/c.rs
        //- src/a/c2.rs
        //- src/a/inline/d.rs
        //- src/a/inline/e.rs
        //- src/b/mod.rs
        //- src/beside.rs
        //- src/sys.rs
        //- src/type.rs
        //- src/x/f.rs
    "#,
    );
}

#[test]
fn a_use_leads_to_the_last_module_named() {
    check(
        "
        //- lib.rs -> a.rs one.rs two.rs three.rs
        mod a; mod one; mod two; mod three;
        //- a.rs -> a/b.rs a/run.rs
        pub mod b;
        mod run;
        pub use self::{b as alias, run::run};
        //- a/b.rs
        pub enum E { V }
        mod tests { use super::*; }
        //- a/run.rs
        pub fn run() {}
        //- one.rs -> lib.rs a.rs a/b.rs
        use crate::{Missing, a::{self, b::E::*}};
        //- two.rs -> a/b.rs
        use super::a::alias::E;
        //- three.rs -> a.rs ~a/run.rs
        use crate::a::run;
    ",
    );
}

#[test]
fn globs_and_local_names_are_followed() {
    check(
        "
        //- lib.rs -> a.rs prelude.rs user.rs
        mod a; mod prelude; mod user;
        //- a.rs -> a/b.rs a/c.rs a/d.rs prelude.rs
        pub mod b; pub mod c; mod d;
        pub use crate::prelude::*;
        //- prelude.rs -> a.rs
        pub use crate::a::*;
        //- user.rs -> prelude.rs a/b.rs a.rs ~a/c.rs
        use crate::prelude::*;
        use b::X;
        use d::Private;
        fn f() { use crate::a as local; { local::c::g(); } }
        //- a/b.rs
        //- a/c.rs
        //- a/d.rs
    ",
    );
}

#[test]
fn only_code_counts_and_macro_calls_are_code() {
    check(
        r###"
        //- lib.rs -> a.rs b.rs c.rs d.rs
        // mod no;
        /* /* */ mod no; */
        const S: (&str, &str, char, char) = ("\" mod no;", r#"" mod no;"#, '"', '\'');
        fn f<'a>(_: &'a u8) -> impl Sized + use<'a> { quote! { mod no; } }
        cfg_rt! { mod a; }
        cfg_if::cfg_if! { if #[cfg(unix)] { mod b; } else { mod c; } }
        use a::{x, 
        use b::
        mod d;
        //- a.rs -> b.rs c.rs
        use crate::b::
        use crate::c::Y;
        //- b.rs
        //- c.rs
        //- d.rs
        //- no.rs
    "###,
    );
}

#[test]
fn paths_macros_and_included_files_are_references() {
    check(
        r#"
        //- lib.rs -> a.rs macros.rs user.rs
        mod a; mod macros; mod user;
        //- a.rs -> a/deep.rs
        mod deep;
        pub use deep::*;
        //- a/deep.rs
        pub struct Thing;
        //- macros.rs
        macro_rules! shout { () => {} }
        //- user.rs -> ~a.rs ~a/deep.rs ~macros.rs ~data.txt
        fn f() { crate::a::Thing::new(include_str!("data.txt")); shout!(); }
        //- data.txt
    "#,
    );
}

#[test]
fn every_platform_counts_but_special_builds_yield() {
    check(
        "
        //- lib.rs -> unix.rs windows.rs mock.rs user.rs
        mod unix; mod windows; mod mock; mod user;
        #[cfg(all(unix, not(loom)))] use unix as sys;
        #[cfg(windows)] use windows as sys;
        #[cfg(all(test, loom))] use mock as sys;
        //- user.rs -> unix.rs windows.rs
        use crate::sys::Lock;
        //- unix.rs
        //- windows.rs
        //- mock.rs
    ",
    );
}

#[test]
fn dependencies_are_inherited_renamed_and_patched() {
    check(
        r#"
        //- Cargo.toml
        workspace.package.edition = "2021"
        workspace.dependencies.short = { path = "one", package = "my-one" }
        patch.crates-io.three.path = "three"
        //- app/Cargo.toml
        package = { name = "app", edition.workspace = true }
        dependencies = { short.workspace = true, three = "1", four = "1" }
        target.'cfg(unix)'.dev-dependencies.my-two.path = "../two"
        //- app/src/main.rs -> one/src/m.rs two/two.rs three/src/lib.rs
        use short::m::X;
        use ::deux::Y;
        use {three::Z, four::W};
        //- one/Cargo.toml
        package.name = "my-one"
        //- one/src/lib.rs -> one/src/m.rs
        pub mod m;
        //- one/src/m.rs
        //- two/Cargo.toml
        package.name = "my-two"
        lib = { name = "deux", path = "two.rs" }
        //- two/two.rs
        //- three/Cargo.toml
        package.name = "three"
        //- three/src/lib.rs
        //- four/Cargo.toml
        package.name = "four"
        //- four/src/lib.rs
    "#,
    );
}

#[test]
fn every_target_is_a_crate() {
    check(
        r#"
        //- Cargo.toml
        package = { name = "my-lib", edition = "2024" }
        bin = [{ name = "tool", path = "src/tool.rs" }]
        //- src/lib.rs
        //- src/undeclared.rs -> src/lib.rs
        use crate::X;
        //- src/tool.rs -> src/lib.rs src/cli.rs
        mod cli;
        use my_lib::X;
        //- src/cli.rs -> src/tool.rs
        use crate::Y;
        //- src/bin/b/main.rs -> src/bin/b/part.rs
        mod part;
        //- src/bin/b/part.rs -> src/lib.rs src/bin/b/main.rs
        use {my_lib::X, crate::Y};
        //- tests/t.rs -> tests/common.rs tests/common/inner.rs
        mod common;
        use common::inner::Z;
        //- tests/common.rs -> tests/common/inner.rs
        pub mod inner;
        //- tests/common/inner.rs
        //- build.rs -> generate.rs
        mod generate;
        //- generate.rs
    "#,
    );
}

#[test]
fn edition_2015_paths_start_at_the_root() {
    check(
        r#"
        //- Cargo.toml
        package.name = "old"
        dependencies.dep.path = "dep"
        //- src/lib.rs -> src/a.rs src/b.rs ~dep/src/lib.rs
        extern crate dep as renamed;
        mod a; mod b;
        //- src/a.rs -> src/b.rs dep/src/lib.rs
        use b::X;
        use ::renamed::Y;
        //- src/b.rs
        //- dep/Cargo.toml
        package.name = "dep"
        //- dep/src/lib.rs
    "#,
    );
}
