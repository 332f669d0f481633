//! `conflicts`: all that stands between the checkouts' changes and a clean merge.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::changes::rules::changes::Change;
use crate::changes::rules::claim_violations::ClaimViolation;
use crate::changes::rules::unexamined::Unexamined;
use crate::changes::rules::{changes, claim_violations, edit_in_claim, unexamined};
use crate::claims::call::Call;
use crate::claims::caller::CallerKind;
use crate::claims::operation::Operation;
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::workers::WorkerId;
use crate::claims::rules::{jobs, workers};
use crate::common::diagnostics::{Code, Range};
use crate::common::error::Result;
use crate::common::lines::{Hunk, follow};
use crate::common::text;
use crate::config::{Policy, Strategy};
use crate::conflicts::forecasts;
use crate::conflicts::forecasts::GraphWait;
use crate::conflicts::rules::decisions::{ConflictDecision, ConflictState, Extent, FailedMerge};
use crate::conflicts::rules::forecast::{Conflict, ConflictPlace};
use crate::conflicts::rules::{coming_conflict, decisions};
use crate::git::repo::Repo;
use crate::ledger::rules::records::{Filter, State};
use crate::project::Project;
use crate::project::upkeep::Needs;

/// The kind of a conflict that integration ran into, and no forecast saw.
pub const UNMERGED: &str = "unmerged";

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
    /// Its `kind`, and for ACC107 the `symbol` with its `old` and `new` signature.
    #[serde(flatten)]
    pub what: Json,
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
    /// Another machine's ends in `@` and that machine's name.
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
        let patience = if is_board { GraphWait::IfReady } else { GraphWait::Wait };
        project.ledger.read(&call.enabled_policy()?, |state| {
            Ok(ConflictList {
                conflicts: open(project, state, party, patience)?,
                unexamined: unexamined::all(state)?,
            })
        })
    }
}

/// Drops the decisions whose conflicts are gone, so that a later one in the same place is seen, and
/// the failed merges of branches that have since been changed, merged or deleted.
pub fn forget_ended(project: &Project, policy: &Policy) -> Result<()> {
    let (decided, landed, mut clashes) = project.ledger.read(policy, |state| {
        let (mut decided, mut landed) = (state.find::<ConflictDecision>(Filter::All)?, Vec::new());
        // What cannot be seen now may collide still.
        let gaps = unexamined::all(state)?;
        decided.retain(|it| gaps.iter().all(|gap| !it.roots.contains(&gap.checkout)));
        if !decided.is_empty() {
            let lasting = open(project, state, None, GraphWait::Wait)?;
            for it in &decided {
                let Some(trespass) = state.get::<ClaimViolation>(&it.conflict)? else { continue };
                let change =
                    state.get::<Change>(changes::key(trespass.checkout, &trespass.path))?;
                landed.extend((change.is_none() && !trespass.is_away).then_some(trespass));
            }
            decided.retain(|it| lasting.iter().all(|conflict| conflict.id != it.conflict));
        }
        Ok((decided, landed, state.find::<FailedMerge>(Filter::All)?))
    })?;
    if !clashes.is_empty() {
        let repo = Repo::open(&project.location)?;
        clashes.retain(|FailedMerge { branch, commit, base, .. }| {
            branch.as_ref().is_some_and(|branch| !repo.is_ancestor(branch, commit))
                || repo.is_ancestor(commit, base)
        });
    }
    if decided.is_empty() && landed.is_empty() && clashes.is_empty() {
        return Ok(());
    }
    project.ledger.write(policy, |state| {
        decided.iter().try_for_each(|it| state.delete(it))?;
        landed
            .iter()
            .try_for_each(|it| claim_violations::close(state, it, "has reached the base"))?;
        clashes.iter().try_for_each(|it| state.delete(it))
    })
}

/// Returns all conflicts, decided or not, or those that `party` is in.
pub fn open(
    project: &Project,
    state: &State,
    party: Option<CheckoutId>,
    patience: GraphWait,
) -> Result<Vec<ConflictView>> {
    let (mut found, kept) = (Vec::new(), jobs::kept(state)?);
    for trespass in state.find::<ClaimViolation>(Filter::All)?.iter().filter(|open| !open.is_away) {
        // One between two pieces of work stands in nobody's way once either is out of the running.
        let holder = jobs::latest_of(state, &workers::name_of(state, trespass.holder)?)?;
        let root = state.linked::<Checkout>(trespass.checkout)?.root;
        let is_moot = holder.is_some_and(|job| job.is_over())
            || kept.iter().any(|job| job.has_given_up(&root));
        if !is_moot
            && (party.is_none() || [Some(trespass.checkout), trespass.home].contains(&party))
        {
            found.push(ConflictView::of_trespass(state, trespass)?);
        }
    }
    for conflict in forecasts::conflicts(project, state, party, patience)? {
        found.push(ConflictView::of(state, &conflict)?);
    }
    for clash in state.find::<FailedMerge>(Filter::All)?.iter().filter(|_| party.is_none()) {
        found.push(ConflictView::of_clash(state, clash));
    }
    for conflict in &mut found {
        if let Some(decided) = ConflictDecision::on(state, &conflict.id, &conflict.extent)? {
            (conflict.state, conflict.decision) = (decided.state, Some(decided.effect));
        }
    }
    found.sort_by(|a, b| (&a.path, a.code, &a.message).cmp(&(&b.path, b.code, &b.message)));
    Ok(found)
}

impl ConflictView {
    fn of(state: &State, conflict: &Conflict) -> Result<Self> {
        let [first, second] = &conflict.parties;
        let [one, other] = coming_conflict::deeds(conflict);
        let label = |id: CheckoutId| state.linked::<Checkout>(id)?.label_with_worker(state);
        Ok(Self {
            id: conflict.id(),
            code: conflict.code(),
            path: first.spots[0].path.clone(),
            message: coming_conflict::message(
                conflict,
                &[label(first.checkout)?, label(second.checkout)?],
            ),
            what: json!(conflict.kind),
            sides: [
                SideView::of(state, Some(first.checkout), None, first.spots.clone(), one)?,
                SideView::of(state, Some(second.checkout), None, second.spots.clone(), other)?,
            ],
            strategy: state.policy.conflict_policy,
            state: ConflictState::Open,
            decision: None,
            extent: conflict.extent(),
        })
    }

    fn of_clash(state: &State, clash: &FailedMerge) -> Self {
        let FailedMerge { name, worker, checkout, branch, base, paths, .. } = clash.clone();
        let places =
            paths.iter().map(|path| ConflictPlace { path: path.clone(), range: None }).collect();
        Self {
            id: clash.conflict_id(),
            code: Code::ACC106,
            path: paths.first().cloned().unwrap_or_default(),
            message: format!(
                "Git cannot merge the changes of `{name}` to {} into `{base}`",
                text::list(&paths)
            ),
            what: json!({ "kind": UNMERGED }),
            sides: [
                SideView {
                    worker: None,
                    checkout: None,
                    branch: Some(base),
                    places: Vec::new(),
                    does: "has other changes".into(),
                },
                SideView { worker, checkout, branch, places, does: "cannot be merged".into() },
            ],
            strategy: state.policy.conflict_policy,
            state: ConflictState::Open,
            decision: None,
            extent: Extent::new(),
        }
    }

    fn of_trespass(state: &State, trespass: &ClaimViolation) -> Result<Self> {
        let ClaimViolation { path, scope, hunks, .. } = trespass;
        let shift = edit_in_claim::shift(state, trespass, trespass.home)?;
        let spots = |checkout: Option<CheckoutId>| {
            let spot = |hunk: &Hunk| {
                let is_there = checkout == Some(trespass.checkout);
                let lines = if is_there { hunk.new.clone() } else { follow(&shift, &hunk.old) };
                ConflictPlace { path: path.clone(), range: Some(Range::of_lines(&lines)) }
            };
            hunks.iter().take(100).map(spot).collect()
        };
        let side =
            |checkout, worker, does| SideView::of(state, checkout, worker, spots(checkout), does);
        let sides = [
            side(trespass.home, Some(trespass.holder), format!("claimed `{scope}`"))?,
            side(Some(trespass.checkout), trespass.author, "edits inside that claim".to_owned())?,
        ];
        let by = sides[1].worker.as_ref().map(|name| format!(" by `{name}`")).unwrap_or_default();
        let (place, holder) = (
            state.linked::<Checkout>(trespass.checkout)?.label(),
            workers::name_of(state, trespass.holder)?,
        );
        Ok(Self {
            id: trespass.id.to_string(),
            code: Code::ACC102,
            path: path.clone(),
            message: format!(
                "`{path}` was changed{by} in {place}, inside the claim of `{holder}` on `{scope}`"
            ),
            what: json!({ "kind": "trespass" }),
            sides,
            strategy: state.policy.conflict_policy,
            state: ConflictState::Open,
            decision: None,
            extent: decisions::extent_of(trespass),
        })
    }
}

impl SideView {
    fn of(
        state: &State,
        checkout: Option<CheckoutId>,
        worker: Option<WorkerId>,
        places: Vec<ConflictPlace>,
        does: String,
    ) -> Result<Self> {
        let checkout = checkout.map(|id| state.get::<Checkout>(id)).transpose()?.flatten();
        let worker = worker.or(checkout.as_ref().and_then(|checkout| checkout.worker));
        let (checkout, branch) = checkout.map_or((None, None), |it| {
            let at = it.machine.map(|machine| format!("@{}", machine.name)).unwrap_or_default();
            (Some(it.root), it.branch.map(|branch| branch + &at))
        });
        Ok(Self {
            worker: worker.map(|id| workers::name_of(state, id)).transpose()?,
            checkout,
            branch,
            places,
            does,
        })
    }
}
