//! A shell command passes no edit hook, so the files that others hold are compared around it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::agent::{ActingAgent, HookCall};
use super::reach::{self, Reach};
use crate::agents::rescue;
use crate::agents::rules::shell_command::Intent;
use crate::changes::rules::claim_violations::ClaimViolation;
use crate::changes::rules::merging::Merger;
use crate::changes::{merge_resolutions, scan, summaries};
use crate::claims::committed;
use crate::claims::rules::notices::NoticeKind;
use crate::claims::rules::sessions::taken::Taken;
use crate::claims::rules::sessions::tool_calls::{ChangeAuthor, HeldFiles, PendingToolCall, Shell};
use crate::claims::rules::sessions::{automatic, taken, tool_calls};
use crate::claims::rules::{checkouts, claims, notices, workers};
use crate::common::error::Result;
use crate::common::scope::Scope;
use crate::common::{scope, text};
use crate::git::location::RepoLocation;
use crate::git::walk;
use crate::git::walk::Ignores;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::{Filter, State};
use crate::platform::files;
use crate::project::Project;

/// Up to this many files are compared by content, so that a rewrite to the same text is no change.
const MAX_READ: usize = 200;
const MAX_NAMED: usize = 10;

pub(super) fn before(visit: &mut HookCall, call: &str, command: &str, cwd: &Path) -> Result<()> {
    let (project, intent) = (visit.call.project, Intent::of(command, cwd));
    let (root, targets) = (project.root(), Reach::of(&intent));
    let [aims, reach] = [&targets.named, &targets.possible].map(|paths| reach::within(root, paths));
    let moves = targets.moves.iter();
    let moves =
        moves.filter_map(|(from, to)| files::relative(root, from).zip(files::relative(root, to)));
    let found = visit.write(|state, at| {
        let (worker, checkout) = (at.worker.id, at.checkout.id);
        let shell = Shell {
            worker,
            checkout,
            aims: aims.clone(),
            reach: reach.clone(),
            moves: moves.collect(),
        };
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
        // A claim lapses while its agent is idle, and the work stays.
        let mut edited = Vec::new();
        for taken in state.find::<Taken>(Filter::All)? {
            if !workers::descends_from(state, worker, taken.worker)? {
                match taken.checkout == checkout {
                    true => drop(scopes.insert(taken.path)),
                    false => edited.push(taken),
                }
            }
        }
        Ok((tool_calls::key(&at.session.key, call), Vec::from_iter(scopes), symbols, edited))
    })?;
    let Some((id, mut scopes, mut symbols, edited)) = found else { return Ok(()) };
    let elsewhere = copy_elsewhere(visit, &targets, &edited);
    if scopes.is_empty() {
        return elsewhere;
    }
    // The walk of a held directory leaves out an ignored file, even one that the command names.
    let is_held_file = |aim: &String| scope::any_contains(&scopes, aim) && root.join(aim).is_file();
    scopes.extend(Vec::from_iter(aims.into_iter().filter(is_held_file)));
    let listed = files_within(project, &scopes);
    let is_ignored = |path: &&String| {
        root.join(path).is_file() && walk::git_ignores(&project.location.tree, path)
    };
    let ignored = BTreeSet::from_iter(scopes.iter().filter(is_ignored).cloned());
    symbols.retain(|symbol| !ignored.contains(&symbol.path));
    let at_stake = Vec::from_iter(listed.iter().filter(|path| scope::any_contains(&reach, path)));
    let rescued = copy(visit, &project.location, &at_stake, None);
    let is_read = |path: &String| listed.len() <= MAX_READ && !ignored.contains(path);
    let files = listed.iter().map(|it| (it.clone(), fingerprint(root, it, is_read(it)))).collect();
    let symbols = hashes_of(project, symbols);
    let snapshot =
        HeldFiles { id, scopes, files, symbols, rescued: rescued.as_ref().ok().cloned().flatten() };
    project.ledger.keep(&visit.call.enabled_policy()?, &snapshot)?;
    rescued.and(elsewhere)
}

fn fingerprint(root: &Path, path: &str, is_read: bool) -> String {
    let hash = if is_read { scan::lines(root, path).hash() } else { String::new() };
    format!("{} {hash}", files::stamp(&root.join(path)))
}

/// Copies `paths` if there are any, and notes where, so that a wipe that no hook reports can name it.
fn copy(
    visit: &mut HookCall,
    location: &RepoLocation,
    paths: &[&String],
    dir: Option<PathBuf>,
) -> Result<Option<PathBuf>> {
    if paths.is_empty() {
        return Ok(dir);
    }
    let dir = Some(rescue::copy(location, paths, dir)?);
    visit.call.project.ledger.write(&visit.call.enabled_policy()?, |state| {
        let Some(checkout) = checkouts::named(state, &location.tree.name)? else { return Ok(()) };
        let paths = BTreeSet::from_iter(paths.iter().copied());
        for taken in state.find::<Taken>(Filter::All)? {
            if taken.checkout == checkout.id && paths.contains(&taken.path) {
                state.put(&Taken { copy: dir.clone(), ..taken })?;
            }
        }
        Ok(())
    })?;
    Ok(dir)
}

/// Copies the files that agents have `edited` in the other checkouts that a command reaches into.
fn copy_elsewhere(visit: &mut HookCall, targets: &Reach, edited: &[Taken]) -> Result<()> {
    if edited.is_empty() {
        return Ok(());
    }
    let (project, policy) = (visit.call.project, visit.call.enabled_policy()?);
    let others = targets.possible.iter().filter_map(|path| RepoLocation::around(path));
    let others = others.filter(|it| it.main_root == project.location.main_root);
    for (name, other) in BTreeMap::from_iter(others.map(|it| (it.tree.name.clone(), it))) {
        let checkout = project.ledger.peek(&policy, |state| checkouts::named(state, &name))?;
        let reach = reach::within(other.root(), &targets.possible);
        let there = edited.iter().filter(|it| checkout.iter().any(|there| there.id == it.checkout));
        let paths = there.map(|it| &it.path).filter(|path| scope::any_contains(&reach, path));
        copy(visit, &other, &Vec::from_iter(paths), None)?;
    }
    Ok(())
}

/// Brings the copies of another's `open` command up to date with an edit of `paths`.
pub(super) fn copy_edited(
    visit: &mut HookCall,
    open: &PendingToolCall,
    paths: &[String],
) -> Result<()> {
    let Some(shell) = &open.shell else { return Ok(()) };
    let paths = Vec::from_iter(paths.iter().filter(|it| scope::any_contains(&shell.reach, it)));
    if paths.is_empty() {
        return Ok(());
    }
    let (project, policy) = (visit.call.project, visit.call.enabled_policy()?);
    let id = tool_calls::key(&open.session, &open.call);
    let (me, snapshot) = project.ledger.peek(&policy, |state| {
        Ok((visit.session(state)?.map(|it| it.worker), state.get::<HeldFiles>(&id)?))
    })?;
    if me == Some(shell.worker) {
        return Ok(());
    }
    let mut snapshot = snapshot.unwrap_or(HeldFiles { id, ..HeldFiles::default() });
    snapshot.rescued = copy(visit, &project.location, &paths, snapshot.rescued)?;
    for path in paths {
        snapshot.files.insert(path.clone(), fingerprint(project.root(), path, false));
        snapshot.scopes.push(path.clone());
    }
    project.ledger.keep(&policy, &snapshot)
}

pub(super) fn after(visit: &mut HookCall, call: &str) -> Result<()> {
    let (project, policy) = (visit.call.project, visit.call.enabled_policy()?);
    let begun = project.ledger.peek(&policy, |state| {
        let Some(session) = visit.session(state)? else { return Ok(None) };
        let id = tool_calls::key(&session.key, call);
        let snapshot = state.get::<HeldFiles>(&id)?;
        Ok(state.get::<PendingToolCall>(&id)?.map(|tool_call| (tool_call, snapshot)))
    })?;
    if let Some((tool_call, snapshot)) = begun {
        let exists = |path: &String| project.root().join(path).symlink_metadata().is_ok();
        let moves = tool_call.shell.iter().flat_map(|shell| &shell.moves);
        let moves = Vec::from_iter(moves.filter(|(from, to)| !exists(from) && exists(to)));
        if !moves.is_empty() {
            visit.write(|state, at| moves.iter().try_for_each(|it| follow_move(state, at, it)))?;
        }
        snapshot.map_or(Ok(()), |snapshot| compare(visit, &tool_call, snapshot, &moves))?;
    }
    committed::release(project, &policy)?;
    // Only now, since an open command shows that a file was discarded by its own holder.
    visit.write(|state, at| tool_calls::finish(state, &at.session, call)).map(drop)
}

fn follow_move(state: &mut State, at: &ActingAgent, (from, to): &(String, String)) -> Result<()> {
    for taken in state.around::<Taken>(from)? {
        // The work is under the new name, so the old one is not wiped.
        if taken.checkout == at.checkout.id {
            state.put(&Taken { committed: None, ..taken })?;
        }
    }
    claims::follow_rename(state, at.checkout.id, from, to)
}

/// The held files that changed in one way.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChangedHeldFiles<'a> {
    holder: workers::WorkerId,
    cause: ChangeAuthor,
    /// Where their copies are, if uncommitted work in them was wiped.
    rescued: Option<&'a Path>,
}

fn compare(
    visit: &mut HookCall,
    tool_call: &PendingToolCall,
    snapshot: HeldFiles,
    moves: &[&(String, String)],
) -> Result<()> {
    let (project, policy) = (visit.call.project, visit.call.enabled_policy()?);
    let (symbols, rescued) = (snapshot.symbols.clone(), snapshot.rescued.clone());
    let mut changed = changed_since(project, snapshot);
    let is_wiped =
        |path: &&String| rescued.iter().any(|dir| has_lost_work(project, dir, path, moves));
    let mut wiped = BTreeSet::from_iter(changed.iter().filter(is_wiped).cloned());
    let edited: Vec<Taken> = project.ledger.peek(&policy, |state| state.find(Filter::All))?;
    let is_anothers = |it: &&Taken| {
        tool_call.shell.iter().any(|own| own.checkout == it.checkout && own.worker != it.worker)
    };
    // A resolution that overwrites another agent's is not excused.
    let is_lost = |path: &mut String| {
        wiped.contains(path) && edited.iter().filter(is_anothers).any(|it| it.path == *path)
    };
    let lost = Vec::from_iter(changed.extract_if(.., is_lost));
    merge_resolutions::excuse(project, &policy, &mut changed, |path| path)?;
    changed.extend(lost);
    wiped.retain(|path| changed.contains(path));
    rescued.iter().filter(|_| wiped.is_empty()).for_each(|dir| rescue::discard(dir));
    if changed.is_empty() {
        return Ok(());
    }
    let root = project.root();
    let is_clean =
        |path: &&String| scan::committed_lines(root, path) == Some(scan::lines(root, path));
    let cleaned = Vec::from_iter(wiped.iter().filter(is_clean));
    visit.write(|state, at| {
        cleaned.iter().try_for_each(|path| keep_claims(project, state, at, path))
    })?;
    let request = (project.location.tree.clone(), Some(changed.clone()));
    summaries::refresh(project, &policy, &summaries::base(project, &policy), &[request])?;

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
            let stamp = files::stamp(&root.join(path));
            let is_as_written =
                |it: &Taken| it.written.iter().any(|it| [&hash, &stamp].contains(&it));
            if taken.iter().any(|it| is_as_written(it) || is_editing(it)) {
                continue;
            }
            let mut claims = claims::against_where(state, path, Some(here), Some(me), is_touched)?;
            // Those who share the file have no claim against this agent, but had work in it.
            let has_lost = |held: &claims::Held| {
                is_wiped && taken.iter().any(|it| it.worker == held.holder.id)
            };
            let lapsed = automatic::lapsed(state, path, here)?;
            claims
                .extend(claims::covering(state, path)?.into_iter().chain(lapsed).filter(has_lost));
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
fn has_lost_work(
    project: &Project,
    rescued: &Path,
    path: &str,
    moves: &[&(String, String)],
) -> bool {
    let root = project.root();
    let moved = moves.iter().find(|(from, _)| scope::contains(from, path));
    let moved = moved.and_then(|(from, to)| Some(format!("{to}{}", path.strip_prefix(from)?)));
    rescued.join(path).exists() && {
        let (copy, now) =
            (scan::lines(rescued, path), scan::lines(root, moved.as_deref().unwrap_or(path)));
        let work = scan::committed_lines(root, path).unwrap_or_default().all_marks(&copy);
        copy.all_marks(&now).iter().any(|mark| work.contains(&-mark))
    }
}

/// Keeps a wiped file from passing for a committed one, so that it stays held.
fn keep_claims(project: &Project, state: &mut State, at: &ActingAgent, path: &str) -> Result<()> {
    let wiped = Some(files::stamp(&project.root().join(path)));
    taken::update(state, (at.checkout.id, path), Some(at.worker.id), |it| it.wiped = wiped.clone())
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

fn files_within(project: &Project, scopes: &[String]) -> BTreeSet<String> {
    // A claimed file is followed even if git ignores it, and needs no walk to be found.
    let (dirs, mut files): (Vec<String>, Vec<String>) =
        scopes.iter().cloned().partition(|scope| project.root().join(scope).is_dir());
    files.retain(|path| project.root().join(path).symlink_metadata().is_ok());
    if !dirs.is_empty() {
        files.extend(walk::list(&project.location.tree, &Ignores::default(), Some(&dirs)).files);
    }
    BTreeSet::from_iter(files)
}

fn changed_since(project: &Project, HeldFiles { scopes, mut files, .. }: HeldFiles) -> Vec<String> {
    let differs = |path: &String, fingerprint: &str| {
        let (stamp, hash) = fingerprint.split_once(' ').unwrap_or_default();
        files::stamp(&project.root().join(path)) != stamp
            && scan::lines(project.root(), path).hash() != hash
    };
    let mut changed = files_within(project, &scopes);
    changed.retain(|path| files.remove(path).is_none_or(|fingerprint| differs(path, &fingerprint)));
    changed.extend(files.into_keys());
    Vec::from_iter(changed)
}
