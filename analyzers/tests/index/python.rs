//! Python's import forms and search path.

use crate::fixture::check;

#[test]
fn an_import_leads_to_the_innermost_module() {
    check(
        "
        //- one.py -> a/b/c.py
        import a.b.c
        //- two.py -> a/b/c.py a/b/__init__.py
        from a.b import (c as d,  # a module
            value)
        //- compiled.py -> ~a/b/__init__.py
        from a.b._speedups import run
        //- a/__init__.py
        //- a/b.py
        //- a/b/__init__.py
        //- a/b/c.py
    ",
    );
}

#[test]
fn relative_imports() {
    check(
        "
        //- p/__init__.py -> p/a.py
        from . import a
        //- p/a.py
        //- p/q/__init__.py
        //- p/q/b.py -> p/a.py p/q/__init__.py p/q/c.py
        from ..a import x
        from . import y
        from.c import *
        from ..... import z
        //- p/q/c.py
    ",
    );
}

#[test]
fn statements_are_found_anywhere_but_in_strings_and_comments() {
    check(
        r#"
        //- main.py -> a.py b.py c.py d.py e.py
        """
        import no
        """
        # import no
        s = 'import no\
        import no'; import a
        def f():
            if x: import b, \
                c
            t = f"{x["'''"]} {{ {y:'>{z}}"
            lazy from d import x
            yield from no
        from no.
        from e import (x,
        def g(): pass
        //- a.py
        //- b.py
        //- c.py
        //- d.py
        //- e.py
        //- no.py
    "#,
    );
}

#[test]
fn projects_in_one_repository_see_each_other() {
    check(
        r#"
        //- one/pyproject.toml
        //- one/src/one/__init__.py -> two/lib/two.py three/code/three.py four/py/four.py
        import two, three, four, tests.util
        //- one/checks/test_a.py -> one/src/one/__init__.py one/checks/helper.py
        import one, helper
        //- one/checks/helper.py
        //- two/pyproject.toml
        tool.poetry.packages = [{ include = "two", from = "lib" }]
        //- two/lib/two.py
        //- two/tests/util.py
        //- three/setup.cfg
        [options]
        package_dir =
            = code
        //- three/code/three.py
        //- four/setup.py
        setup(package_dir={'': 'py'})
        //- four/py/four.py
    "#,
    );
}

#[test]
fn namespace_packages_merge_and_hide_nothing() {
    check(
        "
        //- a/pyproject.toml
        //- a/src/company/flask/__init__.py -> b/src/company/core.py
        import flask.app
        from company import core
        //- a/src/company/web.py
        import flask
        //- b/pyproject.toml
        //- b/src/company/core.py
        //- tools/run.py
        import logging
        //- tools/logging.py
        //- shipped/pyproject.toml
        //- shipped/__init__.py
        import io
        //- shipped/io.py
    ",
    );
}

#[test]
fn a_stub_stands_in_for_missing_code() {
    check(
        "
        //- main.py -> both.py native.pyi
        import both, native
        //- both.py
        //- both.pyi
        //- user.py -> p/__init__.py p/compiled.pyi
        from p import compiled
        //- p/__init__.py
        //- p/compiled.pyi
        //- native.pyi -> both.py
        import both
    ",
    );
}

#[test]
fn names_are_followed_through_packages() {
    check(
        "
        //- main.py -> p/__init__.py ~p/q/deep.py ~p/star.py
        from p import Renamed, starred, own, local
        //- p/__init__.py -> p/q/__init__.py ~p/q/deep.py p/star.py p/other.py
        from .q import Deep as Renamed
        from .other import *
        from .star import *
        own = 1
        def f():
            from .other import local
        //- p/q/__init__.py -> p/q/deep.py
        from .deep import Deep
        //- p/q/deep.py
        //- p/star.py
        async def starred(): pass
        //- p/other.py
        own: int = 2
    ",
    );
}
