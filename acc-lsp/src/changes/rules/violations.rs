//! Offending lines that someone may accept. Each kind has its own way to find them; listing,
//! showing, accepting and closing them is here.

use super::assignment_violations::AssignmentViolation;
use super::changes::Content;
use super::claim_violations::{Baseline, ClaimViolation};
use super::guard::{COORDINATORS, FileWork, RefusedCommit};
use super::{assignment_violations, changes, guard};
use crate::claims::rules::workers;
use crate::claims::rules::workers::{Worker, WorkerId};
use crate::common::diagnostics::{MAX_PLACES, Range};
use crate::common::error::{Error, Result};
use crate::common::lines::{Hunk, follow};
use crate::common::scope::Scope;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, State};

pub enum Violation {
    InClaim(ClaimViolation),
    RefusedCommit(RefusedCommit),
    OutsideAssignment(AssignmentViolation),
}

/// Returns every violation that can still be accepted.
pub fn open(state: &mut State) -> Result<Vec<Violation>> {
    let in_claims = state.find(Filter::All)?.into_iter().map(Violation::InClaim);
    let refused = guard::refused(state)?.into_iter().map(Violation::RefusedCommit);
    let outside = assignment_violations::open(state)?.into_iter().map(Violation::OutsideAssignment);
    Ok(in_claims.chain(refused).chain(outside).collect())
}

/// Returns where the first offending `hunks` are: in the offender's copy, or in another that
/// differs by `shift` from the version that they start from.
pub fn ranges(hunks: &[Hunk], shift: Option<&[Hunk]>) -> impl Iterator<Item = Range> {
    hunks.iter().take(MAX_PLACES).map(move |hunk| {
        Range::of_lines(&shift.map_or(hunk.new.clone(), |shift| follow(shift, &hunk.old)))
    })
}

impl Violation {
    /// Returns the id in the violation's diagnostic. A refused commit has no diagnostic.
    pub fn id(&self) -> Option<u64> {
        match self {
            Self::InClaim(it) => Some(it.id),
            Self::RefusedCommit(_) => None,
            Self::OutsideAssignment(it) => Some(it.id),
        }
    }

    pub fn path(&self) -> &str {
        match self {
            Self::InClaim(it) => &it.path,
            Self::RefusedCommit(it) => &it.path,
            Self::OutsideAssignment(it) => &it.path,
        }
    }

    /// Returns the worker that may accept the violation, or [`COORDINATORS`].
    pub fn holder(&self) -> WorkerId {
        match self {
            Self::InClaim(it) => it.holder,
            Self::RefusedCommit(it) => it.holder,
            Self::OutsideAssignment(_) => COORDINATORS,
        }
    }

    pub fn is_within(&self, scope: &Scope) -> bool {
        let Self::InClaim(it) = self else { return scope.covers(self.path()) };
        let symbol = it.symbol.clone().map(|(name, _)| name);
        scope.contains(&Scope { path: it.path.clone(), symbol, ..scope.clone() })
    }

    /// Lets the change stand and be committed, if `by` is its holder or a coordinator.
    pub fn accept(&self, state: &mut State, by: &Worker) -> Result<()> {
        self.may_accept(state, by)?;
        let of = |marks| FileWork { marks, ..FileWork::default() };
        let work = match self {
            Self::InClaim(it) => of(state.linked::<Baseline>(it.id)?.marks),
            Self::RefusedCommit(it) => it.work.clone(),
            Self::OutsideAssignment(it) => {
                let Content { base, lines, .. } = changes::content(state, it.checkout, &it.path)?;
                of(base.all_marks(&lines))
            }
        };
        guard::allow(state, self.holder(), self.path(), work)?;
        self.close(state, &format!("was accepted by `{}`", by.name))
    }

    fn may_accept(&self, state: &State, by: &Worker) -> Result<()> {
        let (who, hint) = match self.holder() {
            holder if holder == by.id || state.cause.as_coordinator => return Ok(()),
            COORDINATORS if state.policy.is_free(by) => return Ok(()),
            COORDINATORS => {
                ("a coordinator".to_owned(), "Revert the change, or ask a coordinator or a person.")
            }
            holder => (
                format!("`{}`", workers::name_of(state, holder)?),
                "Ask the holder, revert the change, or pass --as-coordinator.",
            ),
        };
        Err(Error::refused(format!("The change to `{}` is for {who} to accept", self.path()))
            .hint(hint))
    }

    /// Deletes the violation, and logs `how` it ended.
    pub fn close(&self, state: &mut State, how: &str) -> Result<()> {
        let path = self.path();
        let against = match self.holder() {
            COORDINATORS => "outside an assignment".to_owned(),
            holder => format!("inside the claim of `{}`", workers::name_of(state, holder)?),
        };
        let (kind, what) = match self {
            Self::InClaim(it) => {
                state.delete_by_id::<Baseline>(it.id)?;
                state.delete(it)?;
                (EventKind::TrespassEnded, format!("The change to `{path}` {against}"))
            }
            Self::RefusedCommit(it) => {
                state.delete(it)?;
                (EventKind::CommitAccepted, format!("The refused commit of `{path}` {against}"))
            }
            Self::OutsideAssignment(it) => {
                state.delete(it)?;
                let name = workers::name_of(state, it.worker)?;
                (EventKind::BreachEnded, format!("The change to `{path}` by `{name}`"))
            }
        };
        state.log(kind, format!("{what} {how}"))
    }
}
