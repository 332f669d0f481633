//! A shell command passes no edit hook, so the files that others hold are compared around it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::agent::{ActingAgent, HookCall};
use crate::agents::rescue;
use crate::agents::rules::shell_command::Intent;
use crate::changes::rules::claim_violations::ClaimViolation;
use crate::changes::rules::merging::Merger;
use crate::changes::{merge_resolutions, scan, summaries};
use crate::claims::committed;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::sessions::taken::Taken;
use crate::claims::rules::sessions::tool_calls;
use crate::claims::rules::sessions::tool_calls::{ChangeAuthor, HeldFiles, PendingToolCall, Shell};
use crate::claims::rules::{claims, notices, workers};
use crate::common::error::Result;
use crate::common::scope::Scope;
use crate::common::{scope, text};
use crate::git::location::RepoLocation;
use crate::git::walk;
use crate::git::walk::Ignores;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::State;
use crate::platform::files;
use crate::project::Project;

/// Up to this many files are compared by content, so that a rewrite to the same text is no change.
const MAX_READ: usize = 200;
const MAX_NAMED: usize = 10;

pub(super) fn before(visit: &mut HookCall, call: &str, command: &str, cwd: &Path) -> Result<()> {
    let (project, intent) = (visit.call.project, Intent::of(command, cwd));
    let aims = aims_in(project, &intent);
    let found = visit.write(|state, at| {
        let (worker, checkout) = (at.worker.id, at.checkout.id);
        let shell = Shell { worker, checkout, aims: aims.clone() };
        tool_calls::begin(state, &at.session, call, Some((command, shell)))?;
        if intent.merges {
            state.put(&Merger { checkout, worker })?;
        }
        let (mut scopes, mut symbols) = (BTreeSet::new(), Vec::new());
        for held in claims::all(state)? {
            if held.claim.terms.guards(Some(at.checkout.id))
                && !workers::descends_from(state, at.worker.id, held.holder.id)?
            {
                let scope = held.claim.scope;
                scopes.insert(scope.path.clone());
                symbols.extend(scope.symbol.is_some().then_some(scope));
            }
        }
        Ok((tool_calls::key(&at.session.key, call), Vec::from_iter(scopes), symbols))
    })?;
    let Some((id, scopes, symbols)) = found.filter(|(_, scopes, _)| !scopes.is_empty()) else {
        return Ok(());
    };
    let listed = files_within(project, &scopes);
    let at_stake = Vec::from_iter(listed.iter().filter(|path| scope::any_contains(&aims, path)));
    let rescued =
        (!at_stake.is_empty()).then(|| rescue::copy(&project.location, &at_stake)).transpose();
    let is_read = listed.len() <= MAX_READ;
    let fingerprint = |path: String| {
        let stamp = files::stamp(&project.root().join(&path));
        let hash = if is_read { scan::lines(project.root(), &path).hash() } else { String::new() };
        (path, format!("{stamp} {hash}"))
    };
    let files = listed.into_iter().map(fingerprint).collect();
    let symbols = hashes_of(project, symbols);
    let snapshot =
        HeldFiles { id, scopes, files, symbols, rescued: rescued.as_ref().ok().cloned().flatten() };
    project.ledger.keep(&visit.call.enabled_policy()?, &snapshot)?;
    rescued.map(drop)
}

/// Returns what the command sets out to overwrite in this checkout, from its root.
fn aims_in(project: &Project, intent: &Intent) -> Vec<String> {
    let root = project.root();
    let checkouts =
        intent.discards_in.iter().filter_map(|dir| Some(RepoLocation::around(dir)?.tree.root));
    let paths = intent.paths.iter().filter_map(|path| files::resolve(path, &mut 0));
    let within =
        |path: PathBuf| files::relative(root, if root.starts_with(&path) { root } else { &path });
    checkouts.filter(|other| other == root).chain(paths).filter_map(within).collect()
}

pub(super) fn after(visit: &mut HookCall, call: &str) -> Result<()> {
    let (project, policy) = (visit.call.project, visit.call.enabled_policy()?);
    let begun = project.ledger.peek(&policy, |state| {
        let Some(session) = visit.session(state)? else { return Ok(None) };
        let id = tool_calls::key(&session.key, call);
        Ok(state.get::<PendingToolCall>(&id)?.zip(state.get::<HeldFiles>(&id)?))
    })?;
    match begun {
        Some((tool_call, snapshot)) => compare(visit, &tool_call, snapshot)?,
        None => committed::release(project, &policy)?,
    }
    // Only now, since an open command shows that a file was discarded by its own holder.
    visit.write(|state, at| tool_calls::finish(state, &at.session, call)).map(drop)
}

/// The held files that changed in one way.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChangedHeldFiles<'a> {
    holder: workers::WorkerId,
    cause: ChangeAuthor,
    /// Where their copies are, if uncommitted work in them was wiped.
    rescued: Option<&'a Path>,
}

fn compare(visit: &mut HookCall, tool_call: &PendingToolCall, snapshot: HeldFiles) -> Result<()> {
    let (project, policy) = (visit.call.project, visit.call.enabled_policy()?);
    let (symbols, rescued) = (snapshot.symbols.clone(), snapshot.rescued.clone());
    let mut changed = changed_since(project, snapshot);
    merge_resolutions::excuse(project, &policy, &mut changed, |path| path)?;
    let is_wiped = |path: &&String| rescued.iter().any(|dir| has_lost_work(project, dir, path));
    let wiped = BTreeSet::from_iter(changed.iter().filter(is_wiped));
    rescued.iter().filter(|_| wiped.is_empty()).for_each(|dir| rescue::discard(dir));
    if changed.is_empty() {
        return committed::release(project, &policy);
    }
    let root = project.root();
    let is_clean =
        |path: &&&String| scan::committed_lines(root, path) == Some(scan::lines(root, path));
    let cleaned = Vec::from_iter(wiped.iter().filter(is_clean));
    visit.write(|state, at| {
        cleaned.iter().try_for_each(|path| keep_claims(project, state, at, path))
    })?;
    let look = (project.location.tree.clone(), Some(changed.clone()));
    summaries::refresh(project, &policy, &summaries::base(project, &policy), &[look])?;

    let now = hashes_of(project, symbols.iter().map(|(scope, _)| scope.clone()).collect());
    let is_touched = |symbol: &Scope| now.iter().any(|it| it.0 == *symbol && !symbols.contains(it));
    visit.write(|state, at| {
        let (me, here) = (at.worker.id, at.checkout.id);
        let mut found = BTreeMap::<ChangedHeldFiles, (claims::Held, BTreeSet<&String>)>::new();
        for path in &changed {
            // The holder may have edited its file meanwhile, and then its own hooks know.
            let (hash, is_wiped) = (scan::lines(project.root(), path).hash(), wiped.contains(path));
            let mut taken = state.at::<Taken>(path)?;
            taken.retain(|taken| taken.checkout == here && taken.worker != me);
            let is_editing = |it: &Taken| it.before.is_some() && it.is_recent(state) && !is_wiped;
            if taken.iter().any(|it| it.written.as_ref() == Some(&hash) || is_editing(it)) {
                continue;
            }
            let mut claims = claims::against_where(state, path, Some(here), Some(me), is_touched)?;
            // Those who share the file have no claim against this agent, but had work in it.
            let has_lost = |held: &claims::Held| {
                is_wiped && taken.iter().any(|it| it.worker == held.holder.id)
            };
            claims.extend(claims::covering(state, path)?.into_iter().filter(has_lost));
            for held in claims {
                let is_home = held.claim.terms.checkout.is_none_or(|home| home == here);
                // Away from the holder's checkout the summary knows work from a pull or a switch.
                let offends = is_home
                    || state.at::<ClaimViolation>(path)?.iter().any(|open| open.checkout == here);
                let (holder, rescued) =
                    (held.holder.id, rescued.as_deref().filter(|_| is_wiped && is_home));
                let cause = tool_call.cause(path, holder, is_wiped);
                if offends && cause != ChangeAuthor::Another {
                    let finding = ChangedHeldFiles { holder, cause, rescued };
                    found.entry(finding).or_insert((held, BTreeSet::new())).1.insert(path);
                }
            }
        }
        found
            .iter()
            .take(MAX_NAMED)
            .try_for_each(|(it, (held, paths))| tell(state, at, it, held, paths))
    })?;
    Ok(())
}

/// Whether the copy of `path` in `rescued` has a change that neither the file nor `HEAD` has now.
fn has_lost_work(project: &Project, rescued: &Path, path: &str) -> bool {
    let root = project.root();
    rescued.join(path).exists() && {
        let (copy, now) = (scan::lines(rescued, path), scan::lines(root, path));
        let work = scan::committed_lines(root, path).unwrap_or_default().all_marks(&copy);
        copy.all_marks(&now).iter().any(|mark| work.contains(&-mark))
    }
}

/// Keeps a wiped file from passing for a committed one, so that it stays held.
fn keep_claims(project: &Project, state: &mut State, at: &ActingAgent, path: &str) -> Result<()> {
    let wiped = Some(files::stamp(&project.root().join(path)));
    for taken in state.at::<Taken>(path)? {
        if taken.checkout == at.checkout.id && taken.worker != at.worker.id {
            state.put(&Taken { wiped: wiped.clone(), ..taken })?;
        }
    }
    Ok(())
}

fn tell(
    state: &mut State,
    at: &mut ActingAgent,
    finding: &ChangedHeldFiles,
    held: &claims::Held,
    paths: &BTreeSet<&String>,
) -> Result<()> {
    let (listed, claim) = (text::list(paths), held.describe(state.now));
    let loss = finding.rescued.map(|dir| {
        format!(
            " Uncommitted work was wiped. The files as they were are kept in `{}`.",
            dir.display()
        )
    });
    let loss = loss.unwrap_or_default();
    let (advice, news) = match finding.cause {
        ChangeAuthor::Command => (
            "Undo only your own change, without discarding theirs, and tell the user.",
            format!(
                "{listed} changed while `{}` ran a shell command that writes there.",
                at.worker.name
            ),
        ),
        _ => (
            "It is not known who did that. If it was your command, tell the user; if not, go on.",
            format!("{listed} changed on disk, and it is not known by whom."),
        ),
    };
    at.said.push(format!("{listed} changed while your command ran, and {claim}.{loss} {advice}"));
    if let Some(first) = paths.first().filter(|_| held.claim.terms.checkout == Some(at.checkout.id))
    {
        notices::tell(state, finding.holder, NoticeKind::Trespass, first, format!("{news}{loss}"))?;
        // The event would otherwise stand under the name of this agent.
        let named = state.cause.worker.take_if(|_| finding.cause != ChangeAuthor::Command);
        state.log(EventKind::ShellChange, news + &loss)?;
        state.cause.worker = state.cause.worker.take().or(named);
    }
    Ok(())
}

/// Each symbol with a hash of its lines. Those of one file lie together.
fn hashes_of(project: &Project, symbols: Vec<Scope>) -> Vec<(Scope, String)> {
    let mut hashes = Vec::new();
    for of_file in symbols.chunk_by(|a, b| a.path == b.path) {
        let path = &of_file[0].path;
        let version = scan::version(project.root(), path);
        let hash = |symbol: &str| version.as_version().text_of(symbol).hash();
        hashes
            .extend(of_file.iter().filter_map(|it| Some((it.clone(), hash(it.symbol.as_ref()?)))));
    }
    hashes
}

fn files_within(project: &Project, scopes: &[String]) -> Vec<String> {
    // A claimed file is followed even if git ignores it, and needs no walk to be found.
    let (dirs, mut files): (Vec<String>, Vec<String>) =
        scopes.iter().cloned().partition(|scope| project.root().join(scope).is_dir());
    files.retain(|path| project.root().join(path).symlink_metadata().is_ok());
    if !dirs.is_empty() {
        files.extend(walk::list(&project.location.tree, &Ignores::default(), Some(&dirs)).files);
    }
    files
}

fn changed_since(project: &Project, HeldFiles { scopes, mut files, .. }: HeldFiles) -> Vec<String> {
    let differs = |path: &String, fingerprint: &str| {
        let (stamp, hash) = fingerprint.split_once(' ').unwrap_or_default();
        files::stamp(&project.root().join(path)) != stamp
            && scan::lines(project.root(), path).hash() != hash
    };
    let mut changed = BTreeSet::from_iter(files_within(project, &scopes));
    changed.retain(|path| files.remove(path).is_none_or(|fingerprint| differs(path, &fingerprint)));
    changed.extend(files.into_keys());
    Vec::from_iter(changed)
}
