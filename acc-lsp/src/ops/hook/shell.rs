//! A shell command passes no edit hook, so the files that others hold are compared around it.

use std::collections::{BTreeMap, BTreeSet};

use super::agent::Visit;
use crate::ops::{Project, committed, summaries};
use crate::rules::error::Result;
use crate::rules::notices::{self, NoticeKind};
use crate::rules::scope::Scope;
use crate::rules::sessions::errands::{self, Snapshot};
use crate::rules::sessions::taken::Taken;
use crate::rules::trespass::Trespass;
use crate::rules::{claims, text, workers};
use crate::world::walk::{self, Ignores};
use crate::world::{files, survey};

/// Up to this many files are compared by content, so that a rewrite to the same text is no change.
const MAX_READ: usize = 200;
const MAX_NAMED: usize = 10;

pub(super) fn before(visit: &mut Visit, call: &str, command: &str) -> Result<()> {
    let found = visit.write(|state, at| {
        errands::begin(state, &at.session, call, Some(command))?;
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
        Ok((errands::key(&at.session.key, call), Vec::from_iter(scopes), symbols))
    })?;
    let Some((id, scopes, symbols)) = found.filter(|(_, scopes, _)| !scopes.is_empty()) else {
        return Ok(());
    };
    let project = visit.call.project;
    let listed = files_within(project, &scopes);
    let is_read = listed.len() <= MAX_READ;
    let fingerprint = |path: String| {
        let stamp = files::stamp(&project.root().join(&path));
        let hash =
            if is_read { survey::lines(project.root(), &path).hash() } else { String::new() };
        (path, format!("{stamp} {hash}"))
    };
    let files = listed.into_iter().map(fingerprint).collect();
    let snapshot = Snapshot { id, scopes, files, symbols: hashes_of(project, symbols) };
    project.ledger.keep(&visit.call.enabled_policy()?, &snapshot)
}

pub(super) fn after(visit: &mut Visit, call: &str) -> Result<()> {
    let snapshot = visit.write(|state, at| errands::finish(state, &at.session, call))?.flatten();
    let project = visit.call.project;
    let symbols = snapshot.as_ref().map(|snapshot| snapshot.symbols.clone()).unwrap_or_default();
    let changed = snapshot.map(|snapshot| changed_since(project, snapshot)).unwrap_or_default();
    let policy = visit.call.enabled_policy()?;
    if changed.is_empty() {
        return committed::release(project, &policy);
    }
    let now = hashes_of(project, symbols.iter().map(|(scope, _)| scope.clone()).collect());
    let is_touched = |symbol: &Scope| now.iter().any(|it| it.0 == *symbol && !symbols.contains(it));
    let look = (project.site.tree.clone(), Some(changed.clone()));
    summaries::refresh(project, &policy, &summaries::base(project, &policy), &[look])?;
    visit.write(|state, at| {
        let (here, mut by_holder) =
            (at.checkout.id, BTreeMap::<_, (claims::Held, Vec<&String>)>::new());
        for path in &changed {
            // The holder may have edited its file meanwhile, and then its own hooks know.
            let hash = survey::lines(project.root(), path).hash();
            let explains = |taken: &Taken| {
                taken.checkout == here
                    && taken.worker != at.worker.id
                    && taken.written.as_ref() == Some(&hash)
            };
            if state.at::<Taken>(path)?.iter().any(explains) {
                continue;
            }
            for held in
                claims::against_where(state, path, Some(here), Some(at.worker.id), is_touched)?
            {
                // Away from the holder's checkout the summary knows work from a pull or a switch.
                let offends = held.claim.terms.checkout.is_none_or(|home| home == here)
                    || state.at::<Trespass>(path)?.iter().any(|open| open.checkout == here);
                if offends {
                    by_holder.entry(held.holder.id).or_insert((held, Vec::new())).1.push(path);
                }
            }
        }
        for (holder, (held, paths)) in by_holder.into_iter().take(MAX_NAMED) {
            let listed = text::list(&paths);
            at.said.push(format!(
                "{listed} changed while your command ran, and {}. If your command did that, undo \
                 only your own change, without discarding theirs, and tell the user.",
                held.describe(state.now)
            ));
            if held.claim.terms.checkout == Some(here) {
                let news =
                    format!("{listed} changed while `{}` ran a shell command", at.worker.name);
                notices::tell(state, holder, NoticeKind::Trespass, paths[0], news.clone())?;
                state.log("shell_change", news)?;
            }
        }
        Ok(())
    })?;
    Ok(())
}

/// Each symbol with a hash of its lines. Those of one file lie together.
fn hashes_of(project: &Project, symbols: Vec<Scope>) -> Vec<(Scope, String)> {
    let mut hashes = Vec::new();
    for of_file in symbols.chunk_by(|a, b| a.path == b.path) {
        let path = &of_file[0].path;
        let version = survey::version(project.root(), path);
        let hash = |symbol: &str| version.page().text_of(symbol).hash();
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
        files.extend(walk::list(&project.site.tree, &Ignores::default(), Some(&dirs)).files);
    }
    files
}

fn changed_since(project: &Project, Snapshot { scopes, mut files, .. }: Snapshot) -> Vec<String> {
    let differs = |path: &String, fingerprint: &str| {
        let (stamp, hash) = fingerprint.split_once(' ').unwrap_or_default();
        files::stamp(&project.root().join(path)) != stamp
            && survey::lines(project.root(), path).hash() != hash
    };
    let mut changed = BTreeSet::from_iter(files_within(project, &scopes));
    changed.retain(|path| files.remove(path).is_none_or(|fingerprint| differs(path, &fingerprint)));
    changed.extend(files.into_keys());
    Vec::from_iter(changed)
}
