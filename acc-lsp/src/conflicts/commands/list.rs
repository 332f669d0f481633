//! `conflicts`: all that stands between the checkouts' changes and a clean merge.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::changes::rules::changes::Change;
use crate::changes::rules::claim_violations::ClaimViolation;
use crate::changes::rules::unexamined::Unexamined;
use crate::changes::rules::violations::Violation;
use crate::changes::rules::{changes, unexamined};
use crate::claims::call::Call;
use crate::claims::caller::CallerKind;
use crate::claims::operation::Operation;
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::{jobs, workers};
use crate::common::diagnostics::Code;
use crate::common::error::Result;
use crate::config::{Policy, Strategy};
use crate::conflicts::forecasts;
use crate::conflicts::forecasts::GraphWait;
use crate::conflicts::rules::conflict::{
    Conflict, ConflictKind, ConflictPlace, ConflictSide, Extent, SideSource,
};
use crate::conflicts::rules::decisions::{ConflictDecision, ConflictState, FailedMerge};
use crate::conflicts::rules::{describe, edit_in_claim};
use crate::git::repo::Repo;
use crate::ledger::rules::records::{Filter, State};
use crate::project::Project;
use crate::project::upkeep::Needs;

/// List the changes of different checkouts that collide, or that merge and then break
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Conflicts {
    /// Only those that this checkout has a part in
    #[arg(long)]
    pub mine: bool,
    /// Answer from what the ledger knows, without looking at the checkouts first
    #[arg(long)]
    pub cached: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct ConflictList {
    pub conflicts: Vec<ConflictView>,
    /// The checkouts that may have more.
    pub unexamined: Vec<Unexamined>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ConflictView {
    pub id: String,
    pub code: Code,
    /// The first side's file.
    pub path: String,
    pub message: String,
    #[serde(flatten)]
    pub kind: ConflictKind,
    /// First the claim's holder (ACC102), or the side that changed the interface (ACC107).
    pub sides: [SideView; 2],
    /// What `conflict_policy` proposes.
    pub strategy: Strategy,
    pub state: ConflictState,
    /// What was decided, unless it is open. `resolve ID --undo` withdraws that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    #[serde(skip)]
    pub extent: Extent,
}

#[derive(Clone, Debug, Serialize)]
pub struct SideView {
    pub worker: Option<String>,
    /// The checkout's root.
    pub checkout: Option<String>,
    /// The side's branch. Another machine's ends in `@` and that machine's name.
    pub branch: Option<String>,
    pub places: Vec<ConflictPlace>,
    /// Its part in the conflict: "deletes this file".
    pub does: String,
}

impl Operation for Conflicts {
    const NAME: &'static str = "conflicts";
    type Output = ConflictList;

    fn needs(&self, _: &mut Call) -> Result<Needs> {
        Ok(Needs::summaries_if(!self.cached))
    }

    fn run(self, call: &mut Call) -> Result<ConflictList> {
        if !self.cached {
            forget_ended(call.project, &call.enabled_policy()?)?;
        }
        let here = call.read(|_, viewer| Ok(viewer.checkout_id()))?;
        let (project, party) = (call.project, here.filter(|_| self.mine));
        // A board must not wait for the index. The editor is told when that is there, and asks again.
        let is_board = self.cached && matches!(call.caller.unnamed, CallerKind::Person(_));
        let graph_wait = if is_board { GraphWait::IfReady } else { GraphWait::Wait };
        project.ledger.read(&call.enabled_policy()?, |state| {
            Ok(ConflictList {
                conflicts: open(project, state, party, graph_wait)?,
                unexamined: unexamined::all(state)?,
            })
        })
    }
}

/// Drops the decisions whose conflicts are gone, so that a later one in the same place is seen, and
/// the failed merges of branches that have since been changed, merged or deleted.
pub fn forget_ended(project: &Project, policy: &Policy) -> Result<()> {
    let (decided, landed, mut failed) = project.ledger.read(policy, |state| {
        let (mut decided, mut landed) = (state.find::<ConflictDecision>(Filter::All)?, Vec::new());
        // What cannot be seen now may collide still.
        let gaps = unexamined::all(state)?;
        decided.retain(|it| gaps.iter().all(|gap| !it.roots.contains(&gap.checkout)));
        if !decided.is_empty() {
            let lasting = open(project, state, None, GraphWait::Wait)?;
            for it in &decided {
                let Some(violation) = state.get::<ClaimViolation>(&it.conflict)? else { continue };
                let change =
                    state.get::<Change>(changes::key(violation.checkout, &violation.path))?;
                landed.extend((change.is_none() && !violation.is_away).then_some(violation));
            }
            decided.retain(|it| lasting.iter().all(|conflict| conflict.id != it.conflict));
        }
        Ok((decided, landed, state.find::<FailedMerge>(Filter::All)?))
    })?;
    if !failed.is_empty() {
        let repo = Repo::open(&project.location)?;
        failed.retain(|FailedMerge { branch, commit, base, .. }| {
            branch.as_ref().is_some_and(|branch| !repo.is_ancestor(branch, commit))
                || repo.is_ancestor(commit, base)
        });
    }
    if decided.is_empty() && landed.is_empty() && failed.is_empty() {
        return Ok(());
    }
    project.ledger.write(policy, |state| {
        decided.iter().try_for_each(|it| state.delete(it))?;
        for violation in landed {
            Violation::InClaim(violation).close(state, "has reached the base")?;
        }
        failed.iter().try_for_each(|it| state.delete(it))
    })
}

/// Returns all conflicts, decided or not, or those that `party` is in.
pub fn open(
    project: &Project,
    state: &State,
    party: Option<CheckoutId>,
    graph_wait: GraphWait,
) -> Result<Vec<ConflictView>> {
    let kept = jobs::kept(state)?;
    let mut all = edit_in_claim::conflicts(state, |violation| {
        // One between two pieces of work stands in nobody's way once either is out of the running.
        let holder = jobs::latest_of(state, &workers::name_of(state, violation.holder)?)?;
        let root = state.linked::<Checkout>(violation.checkout)?.root;
        let is_moot = holder.is_some_and(|job| job.is_over())
            || kept.iter().any(|job| job.has_given_up(&root));
        Ok(!is_moot && party.is_none_or(|party| violation.concerns(party)))
    })?;
    all.extend(forecasts::conflicts(project, state, party, graph_wait)?);
    if party.is_none() {
        all.extend(state.find(Filter::All)?.into_iter().map(FailedMerge::into_conflict));
    }
    let views = all.into_iter().map(|conflict| ConflictView::of(state, conflict));
    let mut found: Vec<ConflictView> = views.collect::<Result<_>>()?;
    found.sort_by(|a, b| (&a.path, a.code, &a.message).cmp(&(&b.path, b.code, &b.message)));
    Ok(found)
}

impl ConflictView {
    fn of(state: &State, conflict: Conflict) -> Result<Self> {
        let ([first, second], [one, other]) = (&conflict.sides, describe::actions(&conflict));
        let decision = ConflictDecision::on(state, &conflict)?;
        Ok(Self {
            id: conflict.id(),
            code: conflict.code(),
            path: conflict.path().to_owned(),
            message: describe::message(state, &conflict, None)?,
            sides: [SideView::of(state, first, one)?, SideView::of(state, second, other)?],
            strategy: state.policy.conflict_policy,
            state: decision.as_ref().map_or(ConflictState::Open, |decision| decision.state),
            decision: decision.map(|decision| decision.effect),
            extent: conflict.extent(),
            kind: conflict.kind,
        })
    }
}

impl SideView {
    fn of(state: &State, side: &ConflictSide, does: String) -> Result<Self> {
        let known = side.checkout().map(|id| state.get::<Checkout>(id)).transpose()?.flatten();
        let owner = known.as_ref().and_then(|checkout| checkout.worker);
        let (root, branch) = known.map_or((None, None), |it| {
            let at = it.machine.map(|machine| format!("@{}", machine.name)).unwrap_or_default();
            (Some(it.root), it.branch.map(|branch| branch + &at))
        });
        let name = |id| workers::name_of(state, id);
        let (worker, checkout, branch) = match side.source.clone() {
            SideSource::Checkout(_) => (owner.map(name).transpose()?, root, branch),
            SideSource::Worker(id, _) => (Some(name(id)?), root, branch),
            SideSource::Base(branch) => (None, None, Some(branch)),
            SideSource::Commits { branch, worker, root } => (worker, root, branch),
        };
        Ok(Self { worker, checkout, branch, places: side.places.clone(), does })
    }
}
