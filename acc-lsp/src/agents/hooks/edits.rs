//! Before an edit: take the file, or say who has it. After it: record who wrote what.

use std::time::{Duration, Instant};

use super::agent::{ActingAgent, HookCall};
use super::sharing::Denial;
use super::{EditedFile, assigned, briefing, sharing, shell};
use crate::changes::rules::changes::ParsedFile;
use crate::changes::rules::{changes, merging};
use crate::changes::{conflicted, merge_resolutions, scan};
use crate::claims::committed;
use crate::claims::rules::claims::{Decision, Held, Obstacle};
use crate::claims::rules::sessions::taken::Taken;
use crate::claims::rules::sessions::{automatic, taken, tool_calls};
use crate::claims::rules::{checkouts, claims, workers};
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::common::scope::Scope;
use crate::common::text;
use crate::git::location::Worktree;
use crate::git::walk;
use crate::ledger::rules::records::State;
use crate::platform::files;

/// How long an edit waits for another agent's write to the same file, and how often it looks.
const PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(25);

/// Takes all the files or none. Returns the reason if it is none.
pub(super) fn before(visit: &mut HookCall, edited: &[EditedFile]) -> Result<Option<String>> {
    let scope_parser = visit.call.scope_parser();
    let scopes: Vec<Scope> =
        edited.iter().map(|(path, _)| scope_parser.scope(path.clone())).collect();
    let mut denial = attempt(visit, &scopes, edited)?;
    if denial.is_some() {
        committed::release_within(&mut visit.call, &scopes)?;
        let deadline = Instant::now() + PATIENCE;
        denial = attempt(visit, &scopes, edited)?;
        while denial.as_ref().is_some_and(|it| it.is_brief) && Instant::now() < deadline {
            std::thread::sleep(POLL);
            denial = attempt(visit, &scopes, edited)?;
        }
    }
    Ok(denial.map(|it| it.reason).or(visit.too_deep.take()).map(|reason| text::plain(&reason)))
}

fn attempt(
    visit: &mut HookCall,
    scopes: &[Scope],
    edited: &[EditedFile],
) -> Result<Option<Denial>> {
    let project = visit.call.project;
    let lines = recordable(&project.location.tree, scopes.iter().map(|scope| &scope.path));
    let read = |scope: &Scope| {
        (files::stamp(&project.root().join(&scope.path)), lines(&scope.path).unwrap_or_default())
    };
    let mut seen: Vec<_> = scopes.iter().map(|scope| (read(scope), None)).collect();
    let in_conflict = conflicted::paths(&project.location.tree)?;
    let refusal = visit.write(|state, at| {
        let (me, here) = (at.worker.id, at.checkout.id);
        let mut resolved = Vec::new();
        for (path, _) in edited.iter().filter(|(path, _)| in_conflict.contains(path)) {
            resolved.extend(merging::may_resolve(state, me, here, path)?.then_some(path));
        }
        let judged = Vec::from_iter(edited.iter().filter(|(path, _)| !resolved.contains(&path)));
        if let Some(reason) = assigned::denial(project, state, at, &judged)? {
            at.can_tell = false;
            return Ok(Some(Denial { reason, is_brief: false }));
        }
        let mut unclaimed = Vec::new();
        for ((scope, (path, draft)), seen) in scopes.iter().zip(edited).zip(&mut seen) {
            if resolved.contains(&path)
                && !claims::against(state, path, Some(here), Some(me))?.is_empty()
            {
                continue;
            }
            let mut held = claims::covering(state, path)?;
            held.retain(|held| held.claim.terms.guards(Some(here)));
            if held.iter().any(|held| held.claim.divides_file()) {
                match sharing::judge(project, state, at, (path, draft), &held)? {
                    Ok(layout) => *seen = (read(scope), layout),
                    Err(denial) => {
                        at.can_tell = false;
                        return Ok(Some(denial));
                    }
                }
            }
            let is_own = |held: &Held| {
                held.holder.id == me
                    && !held.claim.terms.automatic
                    && held.claim.scope.symbol.is_none()
            };
            let is_covered = held.iter().any(is_own)
                && claims::against(state, &scope.path, Some(here), Some(me))?.is_empty();
            unclaimed.extend((!is_covered).then(|| scope.clone()));
        }
        if !unclaimed.is_empty() {
            match automatic::take(state, &at.worker, here, at.session.agent().cloned(), &unclaimed)?
            {
                Decision::Granted { warnings, .. } => at.said.extend(warnings),
                Decision::Refused(Obstacle::Held(held)) => {
                    // A denial carries only its reason, so notices keep for the next step.
                    at.can_tell = false;
                    let reason = denial(state, at, &unclaimed, &held)?;
                    return Ok(Some(Denial { reason, is_brief: false }));
                }
                // An automatic claim waits in no queue and takes no seat.
                Decision::Refused(_) | Decision::Queued { .. } => {}
            }
        }
        workers::settle_in(state, &at.worker, &at.checkout)?;
        for (scope, ((stamp, lines), layout)) in scopes.iter().zip(seen) {
            let (session, path) = (at.session.key.clone(), scope.path.clone());
            let earlier =
                taken::by(state, &at.session, here, &path)?.filter(|it| it.wiped.is_none());
            let (committed, head_stamp, copy) =
                earlier.map(|it| (it.committed, it.head_stamp, it.copy)).unwrap_or_default();
            state.put(&Taken {
                allowed_at: state.now,
                committed,
                head_stamp,
                copy,
                wiped: None,
                session,
                worker: me,
                checkout: here,
                path,
                stamp,
                before: Some(lines),
                layout,
                written: None,
            })?;
            briefing::neighbours(project, state, at, &scope.path)?;
        }
        Ok(None)
    })?;
    Ok(refusal.flatten())
}

/// Reads the lines of any of `paths`. An ignored file has none, since they would enter the ledger.
fn recordable<'a>(
    tree: &'a Worktree,
    paths: impl Iterator<Item = &'a String>,
) -> impl Fn(&String) -> Option<Lines> {
    let ignored: Vec<&String> = paths.filter(|path| walk::git_ignores(tree, path)).collect();
    move |path| (!ignored.contains(&path)).then(|| scan::lines(&tree.root, path))
}

fn denial(state: &State, at: &ActingAgent, scopes: &[Scope], held: &[Held]) -> Result<String> {
    let reasons: Vec<String> = held.iter().take(3).map(|held| held.describe(state.now)).collect();
    let first = &held[0];
    let until = match (first.claim.terms.automatic, first.holder.person) {
        (true, true) => {
            "It has unsaved changes in their editor, and is free once they save or close it."
        }
        (true, false) => {
            "It is free once that agent ends or stays idle that long, or the file is committed."
        }
        (false, _) => "It is free once they release it.",
    };
    let way_out = match workers::descends_from(state, first.holder.id, at.worker.id)? {
        true => {
            "That is your own sub-agent: wait for it, or if it has stopped, release the file with \
                 `acc-lsp release PATH`."
        }
        false => {
            "Work on other files, wait for it with `acc-lsp claim PATH --wait 60`, or tell the \
                  user that you are blocked."
        }
    };
    Ok(format!(
        "acc-lsp stopped this edit of {}: {}. {until} Do not change it by other means, such as the \
         shell. {way_out} You are worker `{}`.",
        text::list(scopes.iter().map(Scope::to_string)),
        reasons.join("; "),
        at.worker.name
    ))
}

pub(super) fn after(visit: &mut HookCall, paths: &[String]) -> Result<()> {
    let project = visit.call.project;
    let (tree, policy) = (&project.location.tree, visit.call.enabled_policy()?);
    let written: Vec<_> = paths.iter().map(recordable(tree, paths.iter())).collect();
    let head_stamp = tree.git_dir.as_ref().map(|dir| files::stamp(&dir.join("logs/HEAD")));
    let head_stamp = head_stamp.unwrap_or_default();
    let (mut known, shells) = project.ledger.peek(&policy, |state| {
        let Some(here) = checkouts::named(state, &tree.name)? else {
            return Ok(Default::default());
        };
        let known = paths.iter().map(|path| state.at::<Taken>(path)).collect::<Result<Vec<_>>>()?;
        let known = Vec::from_iter(known.into_iter().flatten().filter(|it| it.checkout == here.id));
        Ok((known, tool_calls::shells_in(state, here.id)?))
    })?;
    known.retain(|it| !head_stamp.is_empty() && it.head_stamp == head_stamp);
    let heads = Vec::from_iter(paths.iter().map(|path| {
        let known = known.iter().find_map(|it| it.committed.clone().filter(|_| it.path == *path));
        known.or_else(|| Some(scan::committed_lines(&tree.root, path)?.hash()))
    }));
    let mut judged = Vec::from_iter(paths);
    merge_resolutions::excuse(project, &policy, &mut judged, |path| path)?;
    visit.write(|state, at| {
        for ((path, after), head) in paths.iter().zip(&written).zip(&heads) {
            let Some(mut taken) = taken::by(state, &at.session, at.checkout.id, path)? else {
                continue;
            };
            let fingerprint =
                after.as_ref().map_or_else(|| files::stamp(&tree.root.join(path)), Lines::hash);
            let (after, layout) = (&after.clone().unwrap_or_default(), taken.layout.take());
            if let Some(lines) =
                taken.before.take().filter(|it| it != after && judged.contains(&path))
            {
                taken::add_work(state, &taken, &lines.all_marks(after))?;
                // Only a claim on a symbol is worth a parse.
                let is_divided =
                    claims::covering(state, path)?.iter().any(|it| it.claim.divides_file());
                let parsed = is_divided.then(|| scan::version(project.root(), path));
                let parsed = parsed.filter(|it| it.lines == *after).and_then(|it| it.layout);
                let [before, after] = [(lines, layout), (after.clone(), parsed)]
                    .map(|(lines, layout)| ParsedFile { lines, layout, ..ParsedFile::default() });
                changes::record_edit(
                    state,
                    &at.checkout,
                    path,
                    Some(at.worker.id),
                    (&before, &after),
                    None,
                )?;
            }
            let committed =
                head.clone().filter(|head| *head != fingerprint && !fingerprint.is_empty());
            // A new file that is deleted has its earlier stamp again, although the edit was made.
            if taken.stamp != files::stamp(&tree.root.join(path)) {
                taken.stamp = taken::NO_EDIT_DUE.to_owned();
            }
            let (written, head_stamp) = (Some(fingerprint), head_stamp.clone());
            state.put(&Taken { written, committed, head_stamp, copy: None, ..taken })?;
            briefing::neighbours(project, state, at, path)?;
        }
        Ok(())
    })?;
    shells.iter().try_for_each(|open| shell::copy_edited(visit, open, paths))
}
