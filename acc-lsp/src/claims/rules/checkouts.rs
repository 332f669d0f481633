//! The working trees that share a ledger.

use serde::{Deserialize, Serialize};

use super::claims::{Claim, Waiting};
use super::notices::NoticeKind;
use super::workers::WorkerId;
use super::{claims, workers};
pub use crate::common::checkout::MAIN;
use crate::common::error::Result;
use crate::common::machine::Machine;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, Record, State};

pub type CheckoutId = u64;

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
    /// The machine of a checkout in another clone. Its name and root then match none here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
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
        self.own_name() == MAIN
    }

    /// What its own machine calls it.
    fn own_name(&self) -> &str {
        let marked = self.machine.as_ref().and_then(|_| self.name.split_once(':'));
        marked.map_or(&self.name, |(name, _)| name)
    }

    /// Git's name for its latest commit. Of another clone, git knows what has been fetched.
    pub fn tip(&self) -> Option<String> {
        match self.machine {
            Some(_) => self.branch.as_ref().map(|branch| format!("refs/remotes/origin/{branch}")),
            None if self.is_main() => Some("main-worktree/HEAD".to_owned()),
            None => Some(format!("worktrees/{}/HEAD", self.name)),
        }
    }

    pub fn is_parked(&self) -> bool {
        self.name.starts_with(PARKED)
    }

    /// "the main checkout", "worktree `auth`", "branch `tokens` on `laptop`".
    pub fn label(&self) -> String {
        self.label_with(|name| format!("`{name}`"))
    }

    /// Returns the label with each name marked up by `quote`.
    pub fn label_with(&self, quote: fn(&str) -> String) -> String {
        let own = match self.own_name().strip_prefix(PARKED) {
            Some(branch) => format!("branch {}", quote(branch)),
            None if self.is_main() => "the main checkout".into(),
            None => format!("worktree {}", quote(self.own_name())),
        };
        self.machine.iter().fold(own, |own, machine| format!("{own} on {}", quote(&machine.name)))
    }

    /// Returns the label with the worker, unless that is its namesake: "worktree `w1`
    /// (`auth-agent`)".
    pub fn label_with_worker(&self, state: &State) -> Result<String> {
        let worker = self.worker.map(|id| workers::name_of(state, id)).transpose()?;
        let worker = worker.filter(|name| *name != self.name).map(|name| format!(" (`{name}`)"));
        Ok(format!("{}{}", self.label(), worker.unwrap_or_default()))
    }
}

/// Keeps following the branch that a checkout is leaving, since a later claim may lack its work.
fn park(state: &mut State, checkout: &Checkout) -> Result<()> {
    let is_here = !checkout.is_parked() && checkout.machine.is_none();
    let Some(branch) = checkout.branch.clone().filter(|_| is_here) else {
        return Ok(());
    };
    let name = format!("{PARKED}{branch}");
    if named(state, &name)?.is_none() {
        let (id, (root, birth)) = (state.unique_id::<Checkout>()?, Default::default());
        state.put(&Checkout {
            id,
            name,
            root,
            branch: Some(branch),
            birth,
            worker: None,
            machine: None,
        })?;
    }
    Ok(())
}

/// Stops following a parked branch.
pub fn unpark(state: &mut State, parked: &Checkout) -> Result<()> {
    (state.forget_checkout)(state, parked.id)?;
    state.delete(parked)
}

/// Returns the checkouts of this clone.
pub fn here(state: &State) -> Result<Vec<Checkout>> {
    let mut all: Vec<Checkout> = state.find(Filter::All)?;
    all.retain(|checkout| checkout.machine.is_none());
    Ok(all)
}

pub fn at_root(state: &State, root: &str) -> Result<Option<Checkout>> {
    Ok(state.find::<Checkout>(Filter::All)?.into_iter().find(|checkout| checkout.root == root))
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
                (state.unique_id::<Checkout>()?, [name, root, birth].map(String::from));
            Checkout { id, name, root, branch, birth, worker: None, machine: None }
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
    (state.forget_checkout)(state, checkout.id)?;
    park(state, checkout)?;
    state.delete(checkout)?;
    state.log(EventKind::CheckoutRemoved, format!("{label} was removed"))
}
