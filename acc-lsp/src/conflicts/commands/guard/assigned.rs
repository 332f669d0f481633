//! The part of a commit that lies outside the committer's assignment.

use std::collections::BTreeMap;

use acc_analyzers::{Outline, Revision};
use serde::Serialize;

use super::{GuardStatus, GuardVerdict, not_own};
use crate::changes::rules::guard;
use crate::changes::rules::guard::{COORDINATORS, Staged};
use crate::changes::rules::outside_assignment::CODE;
use crate::changes::scan::staged;
use crate::changes::scan::staged::CommitHistory;
use crate::changes::{scan, summaries};
use crate::claims::call::Call;
use crate::claims::rules::assignment::{Assignment, Objection};
use crate::claims::rules::checkouts::{Checkout, CheckoutId};
use crate::claims::rules::workers::Worker;
use crate::common::error::Result;
use crate::common::text;
use crate::git::{Blob, Git};
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::Filter;

#[derive(Debug, Serialize)]
pub struct Outside {
    pub path: String,
    #[serde(flatten)]
    pub objection: Objection,
}

/// Adds to `verdict` what is wrong with `files`, which have no text yet.
pub(super) fn judge(
    call: &mut Call,
    mut files: Vec<Staged>,
    verdict: &mut GuardVerdict,
) -> Result<()> {
    let Some((assignment, here, others)) = committer(call)? else { return Ok(()) };
    files.retain(|file| assignment.minds(&file.path));
    if files.is_empty() {
        return Ok(());
    }
    let (project, policy) = (call.project, call.enabled_policy()?);
    let (git, base) = (Git::at(project.root()), summaries::base(project, &policy));
    staged::read_texts(git, &mut Vec::from_iter(&mut files))?;
    let mut promised = Vec::from_iter(files.iter().map(|file| file.path.as_str()));
    promised.retain(|path| assignment.promise_on(path).is_some());
    let mut starts = at_fork(git, &base.tips, &promised)?;
    let mut found = Vec::new();
    project.ledger.read(&policy, |state| {
        for file in &files {
            let (path, texts) = (&file.path, [file.old_text.as_slice(), &file.new_text]);
            for finding in assignment.to_texts(&policy, path, starts.remove(path), texts) {
                found.push((file, finding, guard::accepted(state, COORDINATORS, path)?));
            }
        }
        Ok(())
    })?;
    if found.is_empty() {
        return Ok(());
    }

    // What is taken back, or brought in from the base or another checkout, is not its own.
    let past =
        CommitHistory { git, paths: found.iter().map(|(file, ..)| file.path.as_str()).collect() };
    let foreign = [not_own(&past, &base.tips, &[])?, not_own(&past, &base.tips, &others)?];
    found.retain_mut(|(file, (_, marks), allowed)| {
        foreign.iter().filter_map(|works| works.get(&file.path)).for_each(|work| allowed.add(work));
        !file.is_within(allowed, None)
            && !marks.as_ref().is_some_and(|it| it.is_subset(&allowed.marks))
    });
    if found.is_empty() {
        return Ok(());
    }
    project.ledger.write(&policy, |state| {
        state.cause.worker.clone_from(&verdict.worker);
        found.iter().try_for_each(|(file, ..)| guard::refuse(state, here, COORDINATORS, file))?;
        let paths = text::list(found.iter().map(|(file, ..)| &file.path));
        state.log(EventKind::CommitRefused, format!("A commit of {paths} was refused ({CODE})"))
    })?;
    let outside = found.into_iter();
    verdict.outside = outside
        .map(|(file, (objection, _), _)| Outside { path: file.path.clone(), objection })
        .collect();
    explain(verdict, call.caller.name.is_some());
    Ok(())
}

/// Files as they were when this branch left the base. The change summary will not do, since it
/// cannot be refreshed while git commits.
fn at_fork(git: Git, tips: &[String], paths: &[&str]) -> Result<BTreeMap<String, Revision>> {
    let mut found = BTreeMap::new();
    let past = CommitHistory { git, paths: Default::default() };
    let Some(fork) = paths.first().and_then(|_| past.fork("HEAD", tips)) else { return Ok(found) };
    let start = format!("{fork}:./");
    let names = Vec::from_iter(paths.iter().map(|path| format!("{start}{path}")));
    git.blobs(&names, scan::MAX_BYTES, |name, blob| {
        let path = name.strip_prefix(&start).unwrap_or(name);
        let outline = if let Blob::Bytes(bytes) = blob { Outline::of(path, &bytes) } else { None };
        found.insert(path.to_owned(), Revision::between(outline.as_ref(), outline.as_ref()));
    })?;
    Ok(found)
}

/// Returns the committer's assignment and checkout, and the tips of the other checkouts.
fn committer(call: &mut Call) -> Result<Option<(Assignment, CheckoutId, Vec<String>)>> {
    let (project, caller, policy) = (call.project, call.caller.clone(), call.enabled_policy()?);
    // A name that has never joined has no role and no task.
    let stranger =
        (caller.name.is_some() && !policy.coordinator_files.is_empty()).then(Worker::default);
    if stranger.is_none() && !project.ledger.exists() {
        return Ok(None);
    }
    project.ledger.write(&policy, |state| {
        let here = summaries::register(state, &project.location.tree)?.id;
        let Some(worker) = caller.viewer(project, state)?.worker.or(stranger) else {
            return Ok(None);
        };
        let Some(assignment) = Assignment::of(state, &worker)? else { return Ok(None) };
        let others = state.find::<Checkout>(Filter::All)?.into_iter().filter(|it| it.id != here);
        Ok(Some((assignment, here, others.filter_map(|it| it.tip()).collect())))
    })
}

fn explain(verdict: &mut GuardVerdict, is_named: bool) {
    let shown = verdict.outside.iter().take(5);
    let mut reasons =
        Vec::from_iter(shown.map(|it| format!("`{}`: {}", it.path, it.objection.why)));
    let rest = verdict.outside.len() - reasons.len();
    reasons.extend((rest > 0).then(|| format!("and {rest} more")));
    let by = verdict.worker.as_deref().unwrap_or_default();
    let start = match verdict.message.take() {
        Some(claims) => format!("{claims}. It also"),
        None => format!("This commit by `{by}`"),
    };
    verdict.status = GuardStatus::Refused;
    verdict.message =
        Some(format!("{start} leaves its assignment ({CODE}). {}", reasons.join("; ")));
    let name = if is_named { "" } else { " If you are someone else, set ACC_WORKER to your name." };
    verdict.hint.get_or_insert(format!(
        "Leave those changes out (`git restore --staged PATH`, and no `-a`), or ask a coordinator \
         to run `acc-lsp accept PATH --as-coordinator`.{name}"
    ));
}
