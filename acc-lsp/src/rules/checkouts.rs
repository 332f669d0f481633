//! The working trees that share a ledger.

use serde::{Deserialize, Serialize};

use super::changes;
use super::claims::{self, Claim, Waiting};
use super::error::Result;
use super::notices::NoticeKind;
use super::records::{Filter, Record, State};
use super::workers::{self, WorkerId};

pub type CheckoutId = u64;

/// What the ledger calls the main checkout. No linked worktree can have this name.
pub const MAIN: &str = ".";

/// Starts the name of a parked branch, which no worktree's name can.
const PARKED: &str = "refs/heads/";

/// A working tree, or a *parked* branch: one that a checkout has left with work on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub id: CheckoutId,
    /// Git's own name for the worktree, which survives a move; or [`MAIN`].
    pub name: String,
    pub root: String,
    pub branch: Option<String>,
    /// Tells this worktree from a later one of the same name.
    pub birth: String,
    /// The first agent to claim from this linked worktree, or the one that it is named after.
    pub worker: Option<WorkerId>,
}

impl Record for Checkout {
    const KIND: &'static str = "checkout";

    fn id(&self) -> String {
        self.id.to_string()
    }

    fn place(&self) -> Option<&str> {
        Some(&self.name)
    }
}

impl Checkout {
    pub fn is_main(&self) -> bool {
        self.name == MAIN
    }

    pub fn is_parked(&self) -> bool {
        self.name.starts_with(PARKED)
    }

    /// "the main checkout", "worktree `auth`", "branch `tokens`".
    pub fn label(&self) -> String {
        match self.name.strip_prefix(PARKED) {
            Some(branch) => format!("branch `{branch}`"),
            None if self.is_main() => "the main checkout".into(),
            None => format!("worktree `{}`", self.name),
        }
    }

    /// The same, with its worker unless it is named after that: "worktree `w1` (`auth-agent`)".
    pub fn label_with_worker(&self, state: &State) -> Result<String> {
        let worker = self.worker.map(|id| workers::name_of(state, id)).transpose()?;
        let worker = worker.filter(|name| *name != self.name).map(|name| format!(" (`{name}`)"));
        Ok(format!("{}{}", self.label(), worker.unwrap_or_default()))
    }
}

/// Keeps following the branch that a checkout is leaving, since a later claim may lack its work.
fn park(state: &mut State, checkout: &Checkout) -> Result<()> {
    let Some(branch) = checkout.branch.clone().filter(|_| !checkout.is_parked()) else {
        return Ok(());
    };
    let name = format!("{PARKED}{branch}");
    if named(state, &name)?.is_none() {
        let (id, (root, birth)) = (state.next_id::<Checkout>()?, Default::default());
        state.put(&Checkout { id, name, root, branch: Some(branch), birth, worker: None })?;
    }
    Ok(())
}

/// Stops following a parked branch.
pub fn unpark(state: &mut State, parked: &Checkout) -> Result<()> {
    changes::forget(state, parked.id)?;
    state.delete(parked)
}

pub fn named(state: &State, name: &str) -> Result<Option<Checkout>> {
    Ok(state.at::<Checkout>(name)?.into_iter().find(|checkout| checkout.name == name))
}

/// The checkout of this name, added if it is new and updated if it has moved or switched branch.
pub fn register(
    state: &mut State,
    name: &str,
    root: &str,
    branch: Option<String>,
    birth: &str,
) -> Result<Checkout> {
    let known = named(state, name)?;
    let mut checkout = match known.clone() {
        Some(known) if known.birth == birth => {
            if known.branch != branch {
                park(state, &known)?;
            }
            Checkout { root: root.to_owned(), branch, ..known }
        }
        earlier => {
            earlier.iter().try_for_each(|earlier| remove(state, earlier))?;
            let (id, [name, root, birth]) =
                (state.next_id::<Checkout>()?, [name, root, birth].map(String::from));
            Checkout { id, name, root, branch, birth, worker: None }
        }
    };
    if checkout.worker.is_none() && !checkout.is_main() {
        let namesake = workers::named(state, name)?;
        checkout.worker =
            namesake.filter(|worker| !worker.left && !worker.person).map(|worker| worker.id);
    }
    if known.as_ref() != Some(&checkout) {
        state.put(&checkout)?;
    }
    Ok(checkout)
}

/// Drops a worktree that git no longer has, with its changes and the claims made from it.
pub fn remove(state: &mut State, checkout: &Checkout) -> Result<()> {
    let label = checkout.label();
    for claim in state.find::<Claim>(Filter::All)? {
        if claim.terms.checkout == Some(checkout.id) {
            let why = format!("ended because {label} was removed");
            claims::revoke(state, &claim, NoticeKind::Lost, &why)?;
        }
    }
    for waiting in state.find::<Waiting>(Filter::All)? {
        if waiting.request.terms.checkout == Some(checkout.id) {
            state.delete(&waiting)?;
        }
    }
    changes::forget(state, checkout.id)?;
    park(state, checkout)?;
    state.delete(checkout)?;
    state.log("checkout_removed", format!("{label} was removed"))
}
