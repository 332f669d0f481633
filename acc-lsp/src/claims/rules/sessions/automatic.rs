//! The life cycle of an automatic claim. An editor's buffer or an agent's edit takes it. It ends when
//! the buffer is saved or closed, the file is clean or the agent ends, and lapses if the agent idles.

use super::taken::{NO_EDIT_DUE, Taken};
use super::{Session, taken, tool_calls};
use crate::claims::rules::checkouts::CheckoutId;
use crate::claims::rules::claims::{Claim, Decision, Held, OnConflict, Request, Terms};
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::claims::rules::{claims, notices};
use crate::common::error::Result;
use crate::common::machine::Process;
use crate::common::scope::Scope;
use crate::ledger::rules::records::State;

/// Claims all of `scopes` in `checkout`, or none.
pub fn take(
    state: &mut State,
    worker: &Worker,
    checkout: CheckoutId,
    process: Option<Process>,
    scopes: &[Scope],
) -> Result<Decision> {
    // A claim that was taken before the agent's process was certain gives way.
    for scope in scopes.iter().filter(|_| process.is_some() && !worker.person) {
        end(state, worker, checkout, None, &scope.path)?;
    }
    let terms = Terms::automatic(state, worker.id, checkout, process);
    claims::request(state, &Request { scopes: scopes.to_vec(), terms }, OnConflict::Refuse, None)
}

/// Ends the claim that `process` took on a file.
pub fn end(
    state: &mut State,
    worker: &Worker,
    checkout: CheckoutId,
    process: Option<&Process>,
    path: &str,
) -> Result<()> {
    claims::end_automatic(state, worker, path, |Claim { terms, .. }| {
        terms.checkout == Some(checkout) && terms.process.as_ref() == process
    })
}

/// Stops expecting the session's edits that failed or were declined, so that clean files are freed.
pub fn end_turn(state: &mut State, session: &Session) -> Result<()> {
    for taken in state.owned_by::<Taken>(&session.key)? {
        state.put(&Taken { stamp: NO_EDIT_DUE.to_owned(), before: None, layout: None, ..taken })?;
    }
    Ok(())
}

/// Ends an agent's claim, unless another session of the same worker has taken the file too.
pub fn give_back(state: &mut State, taken: &Taken) -> Result<()> {
    taken::forget(state, taken)?;
    let is_same = |other: &Taken| {
        (other.worker, other.checkout, &other.path) == (taken.worker, taken.checkout, &taken.path)
    };
    if state.at::<Taken>(&taken.path)?.iter().any(is_same) {
        return Ok(());
    }
    claims::end_automatic(state, &state.linked(taken.worker)?, &taken.path, |claim| {
        claim.terms.checkout == Some(taken.checkout)
    })
}

/// A file that is as `HEAD` has it.
pub struct CleanFile {
    pub stamp: String,
    pub hash: String,
    /// Whether the copy that its [`Taken`] names exists.
    pub has_copy: bool,
}

/// Gives a clean file back, unless the work in it was wiped by someone other than its holder.
pub fn settle_clean(state: &mut State, taken: &Taken, file: CleanFile) -> Result<()> {
    let mut shells =
        tool_calls::shells_in(state, taken.checkout)?.into_iter().flat_map(|it| it.shell);
    let is_own_doing = shells.any(|it| it.worker == taken.worker && it.aims_at(&taken.path));
    if taken.committed != Some(file.hash) || is_own_doing {
        return give_back(state, taken);
    }
    let (path, is_held) = (&taken.path, is_claimed(state, taken)?);
    let mut news =
        format!("Your uncommitted changes to `{path}` are gone: it is as `HEAD` has it.");
    if let Some(dir) = taken.copy.as_ref().filter(|_| file.has_copy) {
        news += &format!(" The files as they were are kept in `{}`.", dir.display());
    }
    news += if is_held { " You still hold it." } else { "" };
    notices::tell(state, taken.worker, NoticeKind::Trespass, path, news)?;
    match is_held {
        true => state.put(&Taken { wiped: Some(file.stamp), ..taken.clone() }),
        false => give_back(state, taken),
    }
}

fn is_claimed(state: &State, taken: &Taken) -> Result<bool> {
    Ok(claims::covering(state, &taken.path)?.iter().any(|Held { claim, holder, .. }| {
        holder.id == taken.worker && claim.terms.guards(Some(taken.checkout))
    }))
}

/// Returns the lapsed claims of agents whose work in `path` is not committed. They stop no edit, but
/// that work is still kept from being wiped or committed by others.
pub fn lapsed(state: &State, path: &str, checkout: CheckoutId) -> Result<Vec<Held>> {
    let mut found = Vec::<Held>::new();
    for taken in state.at::<Taken>(path)? {
        if taken.checkout != checkout
            || state.now < taken.allowed_at + state.policy.lease
            || is_claimed(state, &taken)?
            || found.iter().any(|held| held.holder.id == taken.worker)
        {
            continue;
        }
        let (holder, at) = (state.linked(taken.worker)?, taken.allowed_at);
        let claim = Claim {
            scope: Scope { path: taken.path, symbol: None, ignore_case: false },
            terms: Terms::automatic(state, taken.worker, checkout, None),
            granted_at: at,
            renewed_at: at,
            task_since: at,
            is_shared: false,
            other_names: Default::default(),
        };
        found.push(Held { claim, holder, expires_at: state.now, is_kept_alive: false });
    }
    Ok(found)
}

/// Forgets the worker's edits in a scope that has been released, so that they are not [`lapsed`].
pub fn released(state: &mut State, worker: WorkerId, scope: &Scope) -> Result<()> {
    for taken in state.around::<Taken>(&scope.path)? {
        if taken.worker == worker && scope.symbol.is_none() && !is_claimed(state, &taken)? {
            taken::forget(state, &taken)?;
        }
    }
    Ok(())
}
