//! `integrate`: work reaches the base only merged, checked and validated.

mod inspect;
pub mod parts;
mod trial;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::inspect::Inspector;
use self::parts::Part;
pub use self::parts::waiting;
pub use self::trial::INTEGRATING;
use self::trial::{Passed, Trial};
use super::forecast::Patience;
use super::run::{self, Yard};
use super::{Call, Caller, Operation, conflicts, summaries};
use crate::rules::changes::Change;
use crate::rules::checkouts::Checkout;
use crate::rules::error::{Error, Result};
use crate::rules::jobs::{self, Stage};
use crate::rules::records::{Filter, State};
use crate::rules::resolutions::{Advance, Clash, Hold, Until};
use crate::rules::tasks::flow::{self, Target};
use crate::rules::tasks::{self, Status};
use crate::rules::team;
use crate::rules::{blame, text};
use crate::world::process;
use crate::world::repo::{self, Stay};

/// How often it starts again because someone has committed to the base meanwhile.
const MAX_TRIES: usize = 3;

/// Merge work, check and validate the result, and only then advance the base branch
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Integrate {
    /// Tasks, workers or branches; if none, all work that started workers have finished
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Show what would happen. No command runs and no branch moves
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Integrated {
    /// `integrated`, `partial`, `blocked`, `nothing` or `dry_run`.
    pub status: &'static str,
    pub base: String,
    /// The base's commit before, and after.
    pub before: String,
    pub after: String,
    pub merged: Vec<String>,
    pub held: Vec<Held>,
    pub commands: Vec<String>,
    pub affected_tests: Vec<String>,
    /// Contracts and memory files whose code has changed while they have not.
    pub review: Vec<String>,
    pub warnings: Vec<String>,
    pub message: String,
}

/// Work that stays where it is.
#[derive(Clone, Debug, Serialize)]
pub struct Held {
    pub name: String,
    pub task: Option<String>,
    pub reason: String,
    /// The ids of the open conflicts that hold it.
    pub conflicts: Vec<String>,
    /// Whether it failed a test, by itself or together with others that pass alone.
    pub blamed: bool,
}

impl Operation for Integrate {
    const NAME: &'static str = "integrate";
    type Output = Integrated;

    fn run(self, call: &mut Call) -> Result<Integrated> {
        let yard = Yard::open(call.project, call.enabled_policy()?)?;
        if !self.dry_run {
            run::lead(call)?;
            yard.reap()?;
        }
        let mut result = integrate(&yard, &call.caller, &self.names, self.dry_run)?;
        if self.names.is_empty() && result.merged.is_empty() && result.held.is_empty() {
            result.message += " from `run` or `agents spawn`. Name any other worker or branch.";
        }
        if !self.dry_run {
            yard.clear()?;
        }
        Ok(result)
    }

    fn is_refusal(result: &Integrated) -> bool {
        !result.held.is_empty()
    }
}

pub fn integrate(
    yard: &Yard,
    caller: &Caller,
    names: &[String],
    is_dry: bool,
) -> Result<Integrated> {
    let _one_at_a_time = yard.repo.lock("integrate")?;
    let mut warnings = Vec::new();
    if !is_dry && yard.read(|state| state.get::<Advance>(&process::current().host))?.is_some() {
        warnings.push(match yard.finish_advance()? {
            None => "An earlier move of the base was cut short, and is now finished".to_owned(),
            Some(_) => "An earlier move of the base was cut short and cannot be finished; \
            some of its files may show as uncommitted changes"
                .to_owned(),
        });
    }
    let parts = parts::gather(yard, names, !is_dry)?;
    for _ in 0..MAX_TRIES {
        let (base, before) = yard.repo.base(yard.policy.base.as_deref())?;
        let (after, warnings) = (before.clone(), warnings.clone());
        let result = Integrated { base, before, after, warnings, ..Integrated::default() };
        let mut attempt = Attempt { yard, is_dry, parts: parts.iter().collect(), result };
        if attempt.go(caller)? {
            return attempt.conclude(&parts);
        }
    }
    Err(Error::refused(
        "The base kept moving while the work was validated, and is as others left it",
    )
    .hint("Integrate again."))
}

struct Attempt<'a> {
    yard: &'a Yard<'a>,
    is_dry: bool,
    /// Those that are not held.
    parts: Vec<&'a Part>,
    result: Integrated,
}

impl Attempt<'_> {
    /// Returns false if the base has moved.
    fn go(&mut self, caller: &Caller) -> Result<bool> {
        let (yard, base) = (self.yard, self.result.before.clone());
        if self.parts.is_empty() {
            return Ok(true);
        }
        // The base's graph is built while git merges.
        let (inspector, merged) = std::thread::scope(|threads| {
            let inspector = threads.spawn(|| Inspector::new(yard, &base));
            let merged = self.hold_contested().and_then(|()| self.merge());
            (inspector.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), merged)
        });
        let mut trial = Trial {
            yard,
            caller,
            base: &base,
            inspector: inspector?,
            is_dry: self.is_dry,
            commands: Vec::new(),
        };
        let (all, mut whole, mut passed) = (self.parts.clone(), Some(merged?), Passed::default());
        let (rest, blamed) = blame::sift(all.len(), |chosen| -> Result<Option<String>> {
            let chosen: Vec<&Part> = chosen.iter().map(|at| all[*at]).collect();
            let commit = match whole.take() {
                Some(commit) => commit,
                None => {
                    // Without a part that it builds on, one may no longer merge, and must not pass for merged.
                    let merged = trial::merge(yard, &base, &chosen)?;
                    if let Some((_, paths)) = merged.clashes.first() {
                        return Ok(Some(format!("git cannot merge {}", text::list(paths))));
                    }
                    merged.commit
                }
            };
            Ok(trial.test(&commit, &chosen)?.map(|found| passed = found).err())
        })?;
        for blame::Blamed { pieces, failure } in blamed {
            let names = text::list(pieces.iter().map(|at| &all[*at].name));
            let reason = if pieces.len() == 1 {
                failure
            } else {
                format!("{names} pass alone and fail together: {failure}")
            };
            pieces.iter().for_each(|at| self.hold(all[*at], reason.clone(), Vec::new(), true));
        }
        if rest.is_empty() {
            return Ok(true);
        }
        (self.result.commands, self.result.affected_tests, self.result.review) =
            (trial.commands, passed.tests, passed.to_review);
        if self.is_dry || passed.commit == base {
            return Ok(true);
        }

        let jobs = self.parts.iter().filter_map(|part| Some(part.job.as_ref()?.number)).collect();
        let advance = Advance {
            host: process::current().host.clone(),
            branch: self.result.base.clone(),
            old: base,
            new: passed.commit,
            jobs,
        };
        yard.repo.set_ref(trial::BRANCH, &advance.new)?;
        yard.write(|state| state.put(&advance))?;
        match yard.finish_advance()? {
            None => self.result.after = advance.new,
            Some(Stay::Moved) => return Ok(false),
            Some(Stay::Obstacles(paths)) => self
                .parts
                .clone()
                .into_iter()
                .for_each(|part| self.hold(part, uncommitted(&paths), Vec::new(), false)),
        }
        Ok(true)
    }

    fn hold(&mut self, part: &Part, reason: String, conflicts: Vec<String>, blamed: bool) {
        self.parts.retain(|other| other.name != part.name);
        let task = part.task.as_ref().map(|task| task.name().to_owned());
        self.result.held.push(Held { name: part.name.clone(), task, reason, conflicts, blamed });
    }

    /// Holds the parts that have an open conflict, or that a decision has gone against.
    fn hold_contested(&mut self) -> Result<()> {
        let yard = self.yard;
        if self.parts.iter().any(|part| part.checkout.is_some() || part.worker.is_some()) {
            summaries::refresh_all(yard.project, &yard.policy)?;
            conflicts::forget_ended(yard.project, &yard.policy)?;
        }
        let mut open =
            yard.read(|state| conflicts::open(yard.project, state, None, Patience::Wait))?;
        // Whether git can merge is about to be asked afresh.
        open.retain(|conflict| conflict.what["kind"] != conflicts::UNMERGED);
        for part in self.parts.clone() {
            let own: Vec<_> = open
                .iter()
                .filter(|conflict| conflict.sides.iter().any(|side| part.is_side(side)))
                .collect();
            if let Some(first) = own.first() {
                let reason = format!("conflict {} is open: {}", first.id, first.message);
                self.hold(
                    part,
                    reason,
                    own.iter().map(|conflict| conflict.id.clone()).collect(),
                    false,
                );
                continue;
            }
            let lacks = |commit: &str| !yard.repo.is_ancestor(commit, &part.commit);
            let behind = format!(
                "it gave way to a changed interface (ACC107), so it must merge `{}` and adapt",
                self.result.base
            );
            let reason =
                match yard.read(|state| state.get::<Hold>(part.key()))?.map(|hold| hold.until) {
                    Some(Until::Changed(tree)) if part.is_still(yard, &tree)? => {
                        "it was discarded".to_owned()
                    }
                    Some(Until::After(root) | Until::OnTopOf(root))
                        if yard.read(|state| has_changes(state, &root))? =>
                    {
                        format!("the work in {root} goes first; integrate this once that is in")
                    }
                    Some(Until::OnTopOf(_)) if lacks(&self.result.before) => behind,
                    Some(Until::Merged(commit)) if lacks(&commit) => behind,
                    _ if part.has_unmerged_files(yard) => {
                        "its checkout has files that git left unmerged".to_owned()
                    }
                    _ => continue,
                };
            self.hold(part, reason, Vec::new(), false);
        }
        Ok(())
    }

    /// The merge of the parts that git can merge and that would not overwrite uncommitted work.
    fn merge(&mut self) -> Result<String> {
        let (yard, base) = (self.yard, self.result.before.clone());
        loop {
            let (all, merged) = (self.parts.clone(), trial::merge(yard, &base, &self.parts)?);
            for (at, paths) in merged.clashes {
                let Part { name, worker, checkout, branch, commit, .. } = all[at].clone();
                let clash = Clash {
                    name,
                    worker,
                    checkout,
                    branch,
                    commit,
                    base: self.result.base.clone(),
                    paths,
                };
                let reason = format!(
                    "git cannot merge its changes to {} (conflict {})",
                    text::list(&clash.paths),
                    clash.conflict_id()
                );
                self.hold(all[at], reason, vec![clash.conflict_id()], false);
                if !self.is_dry {
                    yard.write(|state| state.put(&clash))?;
                }
            }
            let Some((top, index)) = yard.holder(&self.result.base)? else {
                return Ok(merged.commit);
            };
            let (obstacles, count) = (
                yard.repo.obstacles(&base, &merged.commit, (&top, index.as_deref()))?,
                self.parts.len(),
            );
            for part in self.parts.clone().into_iter().filter(|_| !obstacles.is_empty()) {
                let mut own = yard.repo.changed(&base, &part.commit)?;
                own.retain(|path| obstacles.contains(path));
                if !own.is_empty() {
                    self.hold(part, uncommitted(&own), Vec::new(), false);
                }
            }
            if self.parts.len() == count {
                return Ok(merged.commit);
            }
        }
    }

    fn conclude(self, all: &[Part]) -> Result<Integrated> {
        let Self { yard, is_dry, parts, mut result } = self;
        result.merged = parts.iter().map(|part| part.name.clone()).collect();
        for part in &parts {
            result.warnings.extend(part.strays(yard, &result.before)?);
        }
        result.status = match (result.merged.is_empty(), result.held.is_empty()) {
            _ if is_dry => "dry_run",
            (true, true) => "nothing",
            (true, false) => "blocked",
            (false, true) => "integrated",
            (false, false) => "partial",
        };
        result.message = match (&result.merged[..], is_dry) {
            ([], _) if result.held.is_empty() => "There is nothing to integrate".to_owned(),
            ([], _) => format!("`{}` stays as it is", result.base),
            (merged, true) => {
                format!("Would integrate {} into `{}`", text::list(merged), result.base)
            }
            (merged, false) => format!("Integrated {} into `{}`", text::list(merged), result.base),
        };
        if !is_dry && !all.is_empty() {
            for (part, job) in all
                .iter()
                .filter_map(|part| Some((part, part.job.as_ref()?)))
                .filter(|(part, job)| job.work.as_ref() != Some(&part.commit))
            {
                yard.repo.set_ref(&job.recovery_ref(), &part.commit)?;
            }
            yard.write(|state| record(state, all, &result))?;
        }
        Ok(result)
    }
}

fn uncommitted(paths: &[String]) -> String {
    format!("it would overwrite uncommitted work in {}; commit or stash that", text::list(paths))
}

fn has_changes(state: &State, root: &str) -> Result<bool> {
    let checkout =
        state.find::<Checkout>(Filter::All)?.into_iter().find(|checkout| checkout.root == root);
    checkout.map_or(Ok(false), |checkout| {
        Ok(state.count::<Change>(Filter::Owner(&checkout.id.to_string()))? > 0)
    })
}

fn record(state: &mut State, parts: &[Part], result: &Integrated) -> Result<()> {
    for part in parts {
        let held = result.held.iter().find(|held| held.name == part.name);
        if let Some(job) = &part.job {
            let stage =
                held.map_or(
                    Stage::Integrated,
                    |held| if held.blamed { Stage::Failed } else { job.stage },
                );
            let (commit, is_mended) =
                (Some(part.commit.clone()), job.work.as_ref() != Some(&part.commit));
            jobs::update(state, job.number, |job| {
                (job.stage, job.reason) = (stage, held.map(|held| held.reason.clone()));
                if is_mended {
                    (job.saved, job.work) = (commit.clone(), commit);
                }
            })?;
        }
        let mut task =
            part.task.as_ref().map(|task| tasks::named(state, task.name())).transpose()?;
        match (held, &mut task) {
            (Some(held), Some(task)) if held.blamed => {
                let reason = team::shareable(state, &held.reason);
                flow::shift(state, task, &Target::End(Status::Failed), false, Some(reason))?
            }
            (Some(held), _) => {
                let reason = team::shareable(state, &held.reason);
                state.log("held", format!("`{}` is not integrated: {reason}", part.name))?
            }
            (None, task) => {
                if let Some(task) = task.as_mut().filter(|task| task.status != Status::Done) {
                    flow::shift(state, task, &Target::End(Status::Done), false, None)?;
                }
                state.delete_by_id::<Clash>(&part.name)?;
                for hold in state.find::<Hold>(Filter::All)? {
                    match &hold.until {
                        _ if hold.work == part.key() => state.delete(&hold)?,
                        Until::After(first) if first == part.key() => state.delete(&hold)?,
                        Until::OnTopOf(first) if first == part.key() => state
                            .put(&Hold { until: Until::Merged(result.after.clone()), ..hold })?,
                        _ => {}
                    }
                }
            }
        }
    }
    if result.merged.is_empty() { Ok(()) } else { state.log("integrated", result.message.clone()) }
}

impl Yard<'_> {
    /// The top and the index of the checkout that has `branch`.
    fn holder(&self, branch: &str) -> Result<Option<(PathBuf, Option<PathBuf>)>> {
        if self.repo.is_private {
            return Ok(Some((self.repo.top.clone(), None)));
        }
        let (site, name) = (&self.project.site, format!("refs/heads/{branch}"));
        for tree in site.trees().into_iter().filter(|tree| tree.root.exists()) {
            let Some(git_dir) = &tree.git_dir else { continue };
            if tree.branch().as_deref() == Some(branch) {
                return Ok(Some((site.top_of(&tree.root).to_owned(), Some(git_dir.join("index")))));
            }
            // To abort that rebase would undo the integration, after its work was cleared away.
            if repo::is_rebasing(git_dir, &name) {
                let place = tree.root.display();
                return Err(Error::refused(format!("`{branch}` is being rebased in {place}"))
                    .hint("Finish or abort the rebase, and integrate again."));
            }
        }
        Ok(None)
    }

    /// Makes the move that the ledger holds, if any. Returns why the base stayed where it was.
    fn finish_advance(&self) -> Result<Option<Stay>> {
        let Some(advance) = self.read(|state| state.get::<Advance>(&process::current().host))?
        else {
            return Ok(None);
        };
        let holder = self.holder(&advance.branch)?;
        let holder = holder.as_ref().map(|(top, index)| (top.as_path(), index.as_deref()));
        let stay = self.repo.advance(&advance.branch, &advance.old, &advance.new, holder)?.err();
        let stay = stay.filter(|_| {
            !self.repo.is_ancestor(&advance.new, &format!("refs/heads/{}", advance.branch))
        });
        self.write(|state| {
            for number in advance.jobs.iter().filter(|_| stay.is_none()) {
                jobs::update(state, *number, |job| {
                    (job.stage, job.reason) = (Stage::Integrated, None)
                })?;
            }
            state.delete(&advance)
        })?;
        Ok(stay)
    }

    /// Finishes a move of the base that was cut short.
    pub fn recover(&self) -> Result<()> {
        let _one_at_a_time = self.repo.lock("integrate")?;
        self.finish_advance().map(drop)
    }

    /// Removes what integration has used, unless one is under way.
    pub fn tidy_integration(&self) -> Result<()> {
        let Some(_idle) = self.repo.try_lock("integrate")? else { return Ok(()) };
        // It holds nothing but merges of work that is kept elsewhere.
        let _ = self.repo.run(&["update-ref", "-d", trial::BRANCH]);
        self.remove_integration_checkout()
    }
}
