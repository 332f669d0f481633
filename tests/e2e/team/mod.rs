//! Clones that share a ledger in PostgreSQL. `tests/suites/postgres` runs the other tests on it.

mod access;
mod moving;
mod outages;
mod running;
mod seeing;
mod settings;

use acc_tests::{Checkout, Postgres};

use crate::fixture::*;

/// Clones call their remote by this name, and never reach for it.
const REMOTE: &str = "git@example.invalid:team/shop.git";

/// A clone of `origin` that has not been told of any database.
fn clone(origin: &Checkout, name: &str) -> Checkout {
    let clone = origin.sandbox.folder(name);
    clone.git(&["clone", "--quiet", origin.root.to_str().unwrap(), "."]);
    clone.git(&["remote", "set-url", "origin", REMOTE]);
    clone.git(&["config", "acc.machine", name]);
    clone
}

fn join(clone: Checkout, url: &str) -> Checkout {
    clone.git(&["config", "acc.ledgerUrl", url]);
    clone
}

/// The clones `laptop` and `desk`.
pub(crate) fn pair(url: &str) -> [Checkout; 2] {
    pair_of(&shop(), url)
}

fn pair_of(origin: &Checkout, url: &str) -> [Checkout; 2] {
    ["laptop", "desk"].map(|name| join(clone(origin, name), url))
}

/// Sets the database's clock apart from this machine's.
fn shift_clock(server: &Postgres, by: &str) {
    server.sql(&format!(
        "CREATE OR REPLACE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql
         AS $$ SELECT pg_catalog.clock_timestamp() + interval '{by}' $$;
         ALTER ROLE postgres SET search_path = public, pg_catalog"
    ));
}
