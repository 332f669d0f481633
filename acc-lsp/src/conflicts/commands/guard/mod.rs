//! `guard`: the check that git runs before a commit.

mod assigned;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::changes::rules::guard;
use crate::changes::rules::guard::{Committer, FileWork, Staged};
use crate::changes::scan::staged;
use crate::changes::scan::staged::{CommitHistory, Works};
use crate::changes::{merge_resolutions, summaries};
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::claims;
use crate::claims::rules::claims::Held;
use crate::claims::rules::sessions::taken;
use crate::claims::rules::workers::WorkerId;
use crate::claims::views::ClaimView;
use crate::common::error::{Error, Result};
use crate::common::lines::Marks;
use crate::common::scope::Scope;
use crate::common::text;
use crate::git::Git;
use crate::ledger::rules::events::EventKind;
use crate::ledger::rules::records::Record;
use crate::project::upkeep::Needs;

const SKIP: &str = "`git commit --no-verify` skips this check.";

/// Refuse a commit that touches another worker's write claim or leaves its assignment; `setup git`
/// installs it
#[derive(Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardCommand {
    /// Where git has prepared the commit
    #[arg(long, env = "GIT_INDEX_FILE", hide = true)]
    pub index: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GuardStatus {
    #[default]
    Passed,
    Refused,
}

#[derive(Debug, Default, Serialize)]
pub struct GuardVerdict {
    pub status: GuardStatus,
    /// Who is taken to be committing.
    pub worker: Option<String>,
    /// The files that stop the commit.
    pub refused: Vec<ChangedClaim>,
    /// The changes that stop it for lying outside the committer's assignment.
    pub outside: Vec<assigned::Outside>,
    /// The files that pass with a warning.
    pub warned: Vec<ChangedClaim>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ChangedClaim {
    pub path: String,
    pub claim: ClaimView,
}

/// A staged file inside the claims of other workers.
struct StagedInClaim {
    file: Staged,
    claims: Vec<CrossedClaim>,
}

struct CrossedClaim {
    held: Held,
    view: ClaimView,
    description: String,
    /// Git's names for the holder's checkouts.
    homes: Vec<String>,
    accepted: FileWork,
    /// In a file that is shared, the holder's uncommitted lines. Only those are then its own.
    lines: Option<Marks>,
}

/// A file, and a claim that its change goes against.
type Offence<'a> = (&'a Staged, &'a CrossedClaim);

impl Operation for GuardCommand {
    const NAME: &'static str = "guard";
    type Output = GuardVerdict;

    fn run(self, call: &mut Call) -> Result<GuardVerdict> {
        if call.project.location.common_dir.is_none() {
            return Err(Error::usage(
                "This is not a git repository, so there is no commit to judge",
            ));
        }
        if std::env::var_os(INTEGRATING).is_some() {
            return Ok(GuardVerdict::default());
        }
        // What a hook prints may never be read.
        call.caller.takes_notices = false;
        self.judge(call).map_err(|error| {
            let hint = error.hint.as_ref().map_or(SKIP.to_owned(), |hint| format!("{hint} {SKIP}"));
            error.hint(hint)
        })
    }

    fn is_refusal(verdict: &GuardVerdict) -> bool {
        verdict.status == GuardStatus::Refused
    }
}

impl GuardCommand {
    fn judge(&self, call: &mut Call) -> Result<GuardVerdict> {
        let (project, policy) = (call.project, call.enabled_policy()?);
        let git = Git::at(project.root());
        let mut files = staged::files(git, self.index.as_deref())?;
        merge_resolutions::excuse(project, &policy, &mut files, |file| &file.path)?;
        call.refresh(&Needs::AllLeases)?;
        let (worker, committer, mut suspects) = find_suspects(call, files.clone(), |_, _| true)?;
        let mut held: Vec<_> = suspects.iter_mut().map(|suspect| &mut suspect.file).collect();
        staged::read_texts(git, &mut held)?;
        if suspects.iter().flat_map(|it| &it.claims).any(|it| it.view.symbol.is_some()) {
            // Only now can it be told which symbols the commit touches.
            let files = suspects.into_iter().map(|suspect| suspect.file).collect();
            let touches = |file: &Staged, it: &Scope| !file.marks(it.symbol.as_deref()).is_empty();
            suspects = find_suspects(call, files, touches)?.2;
        }
        let (refused, warned): (Vec<Offence>, Vec<Offence>) = offences(call, &suspects)?
            .into_iter()
            .partition(|(_, crossed)| committer.is_stopped_by(&crossed.held));

        let mut verdict = GuardVerdict {
            worker,
            refused: touched(&refused),
            warned: touched(&warned),
            ..GuardVerdict::default()
        };
        let unknown = "; set ACC_WORKER to say who is committing";
        let unknown = if committer.is_known { "" } else { unknown };
        let warn = |what| format!("This commit changes {what}{unknown}");
        verdict.warnings = by_claim(&warned).into_iter().map(warn).collect();
        if !refused.is_empty() {
            record(call, &committer, verdict.worker.clone(), &refused)?;
            explain(&mut verdict, &refused, call.caller.name.is_some());
        }
        assigned::judge(call, files, &mut verdict)?;
        Ok(verdict)
    }
}

/// Returns who is committing, and which of `files` others hold, or hold a symbol of that it
/// `touches`.
fn find_suspects(
    call: &mut Call,
    files: Vec<Staged>,
    touches: impl Fn(&Staged, &Scope) -> bool,
) -> Result<(Option<String>, Committer, Vec<StagedInClaim>)> {
    let (project, caller) = (call.project, call.caller.clone());
    call.read(|state, viewer| {
        let (name, is_person) = caller.identify(project, state)?.unzip();
        let committer = Committer {
            checkout: viewer.checkout_id(),
            is_known: name.is_some() && !caller.is_presumed(project, state)?,
            is_person: is_person == Some(true)
                || viewer.worker.as_ref().is_some_and(|it| it.person),
        };
        let mut suspects = Vec::new();
        for file in files {
            let mut claims = Vec::new();
            let (here, me) = (committer.checkout, viewer.worker_id());
            let against =
                claims::against_where(state, &file.path, here, me, |it| touches(&file, it))?;
            let mut sharers = taken::sharers(state, &file.path, here, me)?;
            sharers.retain(|(it, _)| against.iter().all(|held| held.claim.id() != it.claim.id()));
            let sharers = sharers.into_iter().map(|(held, lines)| (held, Some(lines)));
            for (held, lines) in against.into_iter().map(|held| (held, None)).chain(sharers) {
                claims.push(CrossedClaim {
                    lines,
                    view: ClaimView::of(state, &held)?,
                    description: held.describe(state.now),
                    homes: guard::homes(state, &held)?.iter().filter_map(|it| it.tip()).collect(),
                    accepted: guard::accepted(state, held.holder.id, &file.path)?,
                    held,
                });
            }
            suspects.extend((!claims.is_empty()).then_some(StagedInClaim { file, claims }));
        }
        Ok((name, committer, suspects))
    })
}

/// Returns the changes that are the committer's own. Git is asked once for each holder.
fn offences<'a>(call: &mut Call, suspects: &'a [StagedInClaim]) -> Result<Vec<Offence<'a>>> {
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let paths = suspects.iter().map(|suspect| suspect.file.path.as_str()).collect();
    let past = CommitHistory { git: Git::at(call.project.root()), paths };
    let base = summaries::base(call.project, &call.enabled_policy()?).tips;
    let (mut allowed, mut found) = (BTreeMap::<&[String], Works>::new(), Vec::new());
    for StagedInClaim { file, claims } in suspects {
        for crossed in claims {
            let homes = crossed.homes.as_slice();
            if !allowed.contains_key(homes) {
                allowed.insert(homes, not_own(&past, &base, homes)?);
            }
            let mut work = allowed[homes].get(&file.path).cloned().unwrap_or_default();
            work.add(&crossed.accepted);
            let offends = match &crossed.lines {
                Some(lines) => file.takes_any(&(lines - &crossed.accepted.marks)),
                None => !file.is_within(&work, crossed.view.symbol.as_deref()),
            };
            if offends {
                found.push((file, crossed));
            }
        }
    }
    Ok(found)
}

/// Returns what a commit can take from the base and from the holder's `homes`, or take back.
fn not_own(past: &CommitHistory, base: &[String], homes: &[String]) -> Result<Works> {
    let tip_of = |tip: &String| staged::commit_of(past.git, tip);
    let (head, holders) =
        (staged::commit_of(past.git, "HEAD"), Vec::from_iter(homes.iter().filter_map(tip_of)));
    let mut works = match head.as_ref().and_then(|head| Some((head, past.fork(head, base)?))) {
        Some((head, fork)) => past.between(head, &fork)?,
        None => Works::new(),
    };
    // This branch may have merged the holder's work, which is not for it to take back.
    for (tip, fork) in holders.iter().filter_map(|tip| Some((tip, past.fork(tip, base)?))) {
        for (path, theirs) in past.between(&fork, tip)? {
            let undoing = works.remove(&path).unwrap_or_default();
            works.insert(path, undoing.sparing(&theirs));
        }
    }
    for tip in BTreeSet::from_iter(base.iter().chain(&holders)) {
        for (path, work) in past.brought(tip, head.as_deref())? {
            works.entry(path).or_default().add(&work);
        }
    }
    Ok(works)
}

fn record(
    call: &mut Call,
    committer: &Committer,
    worker: Option<String>,
    refused: &[Offence],
) -> Result<()> {
    let Some(checkout) = committer.checkout else { return Ok(()) };
    call.project.ledger.write(&call.enabled_policy()?, |state| {
        state.cause.worker = worker;
        guard::forget_old(state)?;
        for (file, crossed) in refused {
            guard::refuse(state, checkout, crossed.held.holder.id, file)?;
        }
        state.log(EventKind::CommitRefused, format!("A commit of {} was refused", paths(refused)))
    })
}

fn explain(verdict: &mut GuardVerdict, refused: &[Offence], is_named: bool) {
    let by = verdict.worker.as_ref().map(|name| format!(" by `{name}`")).unwrap_or_default();
    let name = if is_named { "" } else { " If you are the holder, set ACC_WORKER to that name." };
    verdict.status = GuardStatus::Refused;
    verdict.message = Some(format!("This commit{by} changes {}", by_claim(refused).join("; and ")));
    let part = match refused.iter().any(|(_, it)| it.view.symbol.is_some() || it.lines.is_some()) {
        true => " `git add -p` stages only a part of a file.",
        false => "",
    };
    verdict.hint = Some(format!(
        "Leave those files out (`git restore --staged PATH`, and no `-a`), wait for the claim \
         (`acc-lsp claim PATH --wait SECS`), or ask the holder to run `acc-lsp accept PATH`.{part}{name}"
    ));
}

/// "`a.ts`, `b.ts`, while `src` is claimed by `ada` (28m left)", for each claim.
fn by_claim(offences: &[Offence]) -> Vec<String> {
    let mut groups = BTreeMap::<(&str, WorkerId), Vec<Offence>>::new();
    for (file, crossed) in offences {
        let claim = (crossed.view.scope.as_str(), crossed.held.holder.id);
        groups.entry(claim).or_default().push((file, crossed));
    }
    let describe =
        |group: &Vec<Offence>| format!("{}, while {}", paths(group), group[0].1.description);
    let mut lines: Vec<String> = groups.values().take(5).map(describe).collect();
    let rest = groups.len() - lines.len();
    lines.extend((rest > 0).then(|| format!("files in {}", text::count(rest, "more claim"))));
    lines
}

fn paths(offences: &[Offence]) -> String {
    text::list(BTreeSet::from_iter(offences.iter().map(|(file, _)| &file.path)))
}

fn touched(offences: &[Offence]) -> Vec<ChangedClaim> {
    let view = |(file, crossed): &Offence| ChangedClaim {
        path: file.path.clone(),
        claim: crossed.view.clone(),
    };
    offences.iter().map(view).collect()
}

/// Tells the commit guard that what is staged is the workers' own work, already judged.
pub const INTEGRATING: &str = "ACC_INTEGRATING";
