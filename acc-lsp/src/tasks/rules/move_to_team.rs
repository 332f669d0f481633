//! Brings a clone's own ledger into the team's.
//!
//! Workers, checkouts and places in line have ids that no other ledger uses, so most records move
//! as they are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::changes::rules::assignment_violations::AssignmentViolation;
use crate::changes::rules::claim_violations::{Baseline, ClaimViolation};
use crate::claims::rules::claims;
use crate::claims::rules::claims::{Claim, Request, Waiting};
use crate::claims::rules::jobs::Job;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::workers::Worker;
use crate::common::error::Result;
use crate::common::machine::Machine;
use crate::ledger::rules::contents::LedgerContents;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Counter, Record, State, keyed_by};
use crate::tasks::rules::tasks::discoveries::Discovery;
use crate::tasks::rules::tasks::handoff::Handoff;
use crate::tasks::rules::tasks::{ConcurrencyLimit, Task, TaskStatus};

/// A ledger that has been brought in, should its file outlive that.
#[derive(Serialize, Deserialize)]
struct MovedLedger {
    hash: String,
}

keyed_by! {
    MovedLedger: "moved" hash,
}

pub fn move_in(state: &mut State, here: &Machine, mut own: LedgerContents) -> Result<()> {
    let Some(first) = own.events.first() else { return Ok(()) };
    let hash = xxhash_rust::xxh3::xxh3_128(format!("{first}{}", own.events.len()).as_bytes());
    let moved = MovedLedger { hash: format!("{hash:032x}") };
    if state.get::<MovedLedger>(&moved.hash)?.is_some() {
        return Ok(());
    }
    state.put(&moved)?;
    own.events.iter().try_for_each(|event| state.records().append(event))?;

    // The numbers that people type go on from the team's.
    let mut taken = BTreeMap::new();
    for Counter { kind, last } in own.take()? {
        let theirs = state.get::<Counter>(&kind)?.map_or(0, |counter| counter.last);
        let is_short = [ClaimViolation::KIND, Handoff::KIND, Discovery::KIND].contains(&&*kind);
        let last = if is_short { last + theirs } else { last.max(theirs) };
        state.put(&Counter { kind: kind.clone(), last })?;
        taken.insert(kind, theirs);
    }
    let after = |kind: &str| taken.get(kind).copied().unwrap_or(0);
    own.bring(state, |it: &mut ClaimViolation| it.id += after(ClaimViolation::KIND))?;
    own.bring(state, |it: &mut Baseline| it.violation += after(ClaimViolation::KIND))?;
    own.bring(state, |it: &mut AssignmentViolation| it.id += after(ClaimViolation::KIND))?;

    let renamed = bring_tasks(state, here, own.take()?)?;
    let follow = |task: &mut Option<String>| task.iter_mut().for_each(|id| rename(&renamed, id));
    own.bring(state, |it: &mut Handoff| {
        it.number += after(Handoff::KIND);
        follow(&mut it.account.task);
    })?;
    own.bring(state, |it: &mut Discovery| {
        it.id += after(Discovery::KIND);
        follow(&mut it.task);
    })?;
    own.bring(state, |it: &mut Job| follow(&mut it.task))?;
    own.bring(state, |it: &mut Waiting| follow(&mut it.request.terms.task))?;
    let skew = state.skew;
    own.bring(state, |it: &mut Worker| it.last_seen = skew.to_ledger(it.last_seen))?;
    let mut held: Vec<Claim> = own.take()?;
    // One clone's lowered limit is not the team's.
    own.take::<ConcurrencyLimit>()?;
    for (kind, rows) in own.rows {
        rows.into_iter().try_for_each(|row| state.records().put(&kind, row))?;
    }
    state.log(EventKind::Moved, "The local ledger moved into the team's".to_owned())?;
    for claim in &mut held {
        follow(&mut claim.terms.task);
        claim.renewed_at = skew.to_ledger(claim.renewed_at);
        bring_claim(state, claim)?;
    }
    claims::settle(state)
}

/// Where the team has a rival, the team's claim stands.
fn bring_claim(state: &mut State, claim: &Claim) -> Result<()> {
    let request = Request { scopes: vec![claim.scope.clone()], terms: claim.terms.clone() };
    let (live, lapsed) = claims::rivals(state, &request)?;
    state.put(claim)?;
    if let Some(rival) = live.iter().find(|rival| rival.holder.machine.is_some()) {
        let why =
            format!("ended with the move to the team's ledger: {}", rival.describe(state.now));
        return claims::revoke(state, claim, NoticeKind::Lost, &why);
    }
    // Or their holders' running processes would keep them beside this one.
    for old in lapsed {
        if state.linked::<Worker>(old.terms.worker)?.machine.is_some() {
            claims::revoke(state, &old, NoticeKind::Lapsed, "lapsed, and another has its scope")?;
        }
    }
    Ok(())
}

/// Returns the new ids of the tasks whose ids the team uses for other work, by old id in lower case.
fn bring_tasks(
    state: &mut State,
    here: &Machine,
    all: Vec<Task>,
) -> Result<BTreeMap<String, String>> {
    let is_untouched = |task: &Task| task.status == TaskStatus::Ready && task.attempts == 0;
    let (mut renamed, mut kept) = (BTreeMap::new(), Vec::new());
    for task in all {
        match state.get::<Task>(task.id())? {
            Some(theirs) if theirs.plan.spec == task.plan.spec && is_untouched(&task) => continue,
            Some(theirs) if theirs.plan.spec == task.plan.spec && is_untouched(&theirs) => {}
            Some(_) => {
                let new = format!("{}-{}", task.name(), here.name);
                let news =
                    format!("The team has another `{}`, so this task is `{new}`", task.name());
                state.log(EventKind::TaskRenamed, news)?;
                renamed.insert(task.id(), new);
            }
            None => {}
        }
        kept.push(task);
    }
    for mut task in kept {
        let (spec, waits) = (&mut task.plan.spec, task.needs.iter_mut().chain(&mut task.follows));
        let ids = waits.chain(&mut task.group).chain(&mut spec.depends_on).chain([&mut spec.id]);
        ids.for_each(|id| rename(&renamed, id));
        state.put(&task)?;
    }
    Ok(renamed)
}

fn rename(renamed: &BTreeMap<String, String>, id: &mut String) {
    if let Some(new) = renamed.get(&id.to_lowercase()) {
        id.clone_from(new);
    }
}
