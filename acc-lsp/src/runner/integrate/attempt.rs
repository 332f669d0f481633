//! One try at a base that stands still: which parts are held back, and the rest merged and tested.

use super::inspect::Inspector;
use super::parts::Part;
use super::trial::{Passed, Trial};
use super::{HeldWork, Integrated, IntegrationRequest, MergedWork, outcome, parts, trial};
use crate::changes::rules::{changes, unexamined};
use crate::changes::summaries;
use crate::claims::rules::checkouts;
use crate::common::diagnostics::Code;
use crate::common::error::Result;
use crate::common::text;
use crate::conflicts::commands::list;
use crate::conflicts::commands::list::ConflictView;
use crate::conflicts::forecasts::GraphWait;
use crate::conflicts::rules::conflict::ConflictKind;
use crate::conflicts::rules::decisions::{ConflictState, FailedMerge, Hold, Landing, Until};
use crate::git::repo::NotMoved;
use crate::ledger::rules::records::State;
use crate::runner::rules::blame;
use crate::runner::run::Yard;

pub(super) struct Attempt<'a> {
    yard: &'a Yard<'a>,
    request: &'a IntegrationRequest<'a>,
    /// Whether the commits that are made for the base are signed.
    sign: bool,
    /// Those that are not held.
    parts: Vec<Part>,
    result: Integrated,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        yard: &'a Yard<'a>,
        request: &'a IntegrationRequest<'a>,
        parts: &[Part],
        result: Integrated,
    ) -> Self {
        let sign = !request.is_dry && yard.repo.signs_commits();
        Self { yard, request, sign, parts: parts.to_vec(), result }
    }

    /// Returns false if the base has moved.
    pub(super) fn go(&mut self) -> Result<bool> {
        let (yard, base, sign) = (self.yard, self.result.before.clone(), self.sign);
        if self.parts.is_empty() {
            return Ok(true);
        }
        // The base's graph is built while git merges.
        let (inspector, merged) = std::thread::scope(|threads| {
            let inspector = threads.spawn(|| Inspector::new(yard, &base));
            let merged = self.hold_contested().and_then(|()| self.merge());
            (inspector.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), merged)
        });
        let mut trial =
            Trial { yard, request: self.request, base: &base, inspector: inspector?, sign };
        let (all, mut whole, mut passed) = (self.parts.clone(), Some(merged?), Passed::default());
        let (rest, blamed) = blame::sift(all.len(), |chosen| -> Result<Option<String>> {
            let chosen: Vec<&Part> = chosen.iter().map(|at| &all[*at]).collect();
            let commit = match whole.take() {
                Some(commit) => commit,
                None => {
                    // Without a part that it builds on, one may no longer merge, and must not pass
                    // for merged.
                    let merged = trial::merge(yard, &base, &chosen, sign)?;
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
            let reason = if let [at] = pieces[..] {
                let job = all[at].job.as_ref();
                let note = job.map(|job| yard.committed_by(job)).transpose()?.flatten();
                note.map(|note| format!("{note}, and ")).unwrap_or_default() + &failure
            } else {
                format!("{names} pass alone and fail together: {failure}")
            };
            pieces.iter().for_each(|at| self.hold(&all[*at], reason.clone(), Vec::new(), true));
        }
        if rest.is_empty() {
            return Ok(true);
        }
        (self.result.commands, self.result.affected_tests, self.result.review) =
            (passed.commands, passed.tests.tests, passed.to_review);
        self.result.warnings.extend(passed.warnings);
        if self.request.is_dry || passed.commit == base {
            return Ok(true);
        }
        let branch = &self.result.base;
        match yard.repo.advance(branch, [&base, &passed.commit], yard.holder(branch)?.as_deref())? {
            None => self.result.after = passed.commit,
            Some(NotMoved::Moved) => return Ok(false),
            Some(NotMoved::Obstacles(paths)) => {
                for part in self.parts.clone() {
                    self.hold(&part, uncommitted(&paths), Vec::new(), false);
                }
            }
        }
        Ok(true)
    }

    fn hold(&mut self, part: &Part, reason: String, conflicts: Vec<String>, blamed: bool) {
        self.parts.retain(|other| other.name != part.name);
        let task = part.task.as_ref().map(|task| task.name().to_owned());
        self.result.held.push(HeldWork {
            name: part.name.clone(),
            task,
            reason,
            conflicts,
            blamed,
        });
    }

    /// Holds the parts that are unfinished, that have an open conflict, or that a decision has gone
    /// against.
    fn hold_contested(&mut self) -> Result<()> {
        let yard = self.yard;
        if self.parts.iter().any(|part| part.checkout.is_some() || part.worker.is_some()) {
            summaries::refresh_all(yard.project, &yard.policy)?;
            list::forget_ended(yard.project, &yard.policy)?;
            self.result.unexamined = yard.read(unexamined::all)?;
            // A started worker's copy is compared with the rest by merging it.
            let jobs = yard.jobs()?;
            let is_copy = |root: &str| {
                jobs.iter().any(|job| job.place.root == root && job.place.mode.is_copy())
            };
            self.result.unexamined.retain(|it| !is_copy(&it.checkout));
        }
        let is_in =
            |part: &Part, conflict: &ConflictView| conflict.sides.iter().any(|it| part.is_side(it));
        let (mut open, mut decided) = (Vec::new(), Vec::new());
        for conflict in yard.read(|state| list::open(yard.project, state, None, GraphWait::Wait))? {
            decided.extend((conflict.state != ConflictState::Open).then(|| conflict.id.clone()));
            // Whether git can merge into the base is about to be asked afresh.
            if !matches!(conflict.kind, ConflictKind::FailedMerge(_))
                && conflict.state == ConflictState::Open
                && self.parts.iter().any(|part| is_in(part, &conflict))
                && self.is_in_the_work(&conflict)?
            {
                open.push(conflict);
            }
        }
        for part in self.parts.clone() {
            let own: Vec<_> = open.iter().filter(|conflict| is_in(&part, conflict)).collect();
            if let Some(first) = own.first() {
                let reason = format!("conflict {} is open: {}", first.id, first.message);
                self.hold(&part, reason, own.iter().map(|it| it.id.clone()).collect(), false);
            } else if let Some(reason) =
                self.decided_against(&part, &decided)?.or(part.objection.clone())
            {
                self.hold(&part, reason, Vec::new(), false);
            }
        }
        Ok(())
    }

    /// Whether a conflict between checkouts is also one between their commits. The forecast knows
    /// neither what is left out of those nor git's merge drivers.
    fn is_in_the_work(&self, conflict: &ConflictView) -> Result<bool> {
        let (repo, base) = (&self.yard.repo, &self.result.before);
        let of = |side| match self.parts.iter().find(|part| part.is_side(side)) {
            Some(named) => Ok(Some(named.clone())),
            None => parts::of_side(self.yard, side),
        };
        let [first, second] = &conflict.sides;
        Ok(match conflict.code {
            Code::ACC106 => match (of(first)?, of(second)?) {
                (Some(one), Some(other)) => {
                    repo.merge_on(base, &one.commit, &other.commit)?.is_err()
                }
                _ => true,
            },
            Code::ACC102 => match of(second)?.filter(|part| part.checkout.is_some()) {
                Some(part) => {
                    repo.in_project(&repo.changed(base, &part.commit)?).contains(&conflict.path)
                }
                None => true,
            },
            _ => true,
        })
    }

    /// Why a decision still keeps `part` out, if one does. `listed` are the decided conflicts
    /// whose code still collides.
    fn decided_against(&self, part: &Part, listed: &[String]) -> Result<Option<String>> {
        let yard = self.yard;
        let lacks = |commit: &str| !yard.repo.is_ancestor(commit, &part.commit);
        let behind = format!(
            "it gave way to a changed interface (ACC107), so it must merge `{}` and adapt",
            self.result.base
        );
        for hold in yard.read(|state| state.owned_by::<Hold>(part.key()))? {
            let why = match hold.until {
                Until::Without { path, marks }
                    if listed.contains(&hold.conflict) || part.has_any(yard, &path, &marks)? =>
                {
                    format!("its change to `{path}` was discarded, and it still has that")
                }
                Until::Changed(tree) if part.is_still(yard, &tree)? => {
                    "it was discarded".to_owned()
                }
                Until::After(root) | Until::OnTopOf(root)
                    if yard.read(|state| has_changes(state, &root))? =>
                {
                    format!("the work in {root} goes first; integrate this once that is in")
                }
                Until::OnTopOf(_) if lacks(&self.result.before) => behind,
                Until::Merged(commit) if lacks(&commit) => behind,
                _ => continue,
            };
            let id = hold.conflict;
            return Ok(Some(format!(
                "{why} (`acc-lsp resolve {id} --undo` withdraws the decision)"
            )));
        }
        Ok(None)
    }

    /// Returns the merge of the parts that git can merge and that would not overwrite uncommitted work.
    fn merge(&mut self) -> Result<String> {
        let (yard, base) = (self.yard, self.result.before.clone());
        for part in std::mem::take(&mut self.parts) {
            match part.landing_on(yard, &base, self.sign)? {
                Ok(landing) => self.parts.push(Part { landing, ..part }),
                Err(paths) => self.hold_unmerged(&part, paths)?,
            }
        }
        loop {
            let all = self.parts.clone();
            let merged = trial::merge(yard, &base, &Vec::from_iter(&all), self.sign)?;
            for (at, paths) in merged.clashes {
                self.hold_unmerged(&all[at], paths)?;
            }
            let Some(top) = yard.holder(&self.result.base)? else { return Ok(merged.commit) };
            let (obstacles, count) =
                (yard.repo.obstacles(&base, &merged.commit, &top)?, self.parts.len());
            for part in self.parts.clone().into_iter().filter(|_| !obstacles.is_empty()) {
                let mut own = yard.repo.changed(&base, &part.landing)?;
                own.retain(|path| obstacles.contains(path));
                if !own.is_empty() {
                    self.hold(&part, uncommitted(&own), Vec::new(), false);
                }
            }
            if self.parts.len() == count {
                return Ok(merged.commit);
            }
        }
    }

    fn hold_unmerged(&mut self, part: &Part, paths: Vec<String>) -> Result<()> {
        let Part { name, worker, checkout, branch, commit, .. } = part.clone();
        let base = self.result.base.clone();
        let clash = FailedMerge { name, worker, checkout, branch, commit, base, paths };
        let (id, paths) = (clash.conflict_id(), text::list(&clash.paths));
        let reason = format!("git cannot merge its changes to {paths} (conflict {id})");
        self.hold(part, reason, vec![id], false);
        if self.request.is_dry { Ok(()) } else { self.yard.write(|state| state.put(&clash)) }
    }

    pub(super) fn conclude(self, all: &[Part]) -> Result<Integrated> {
        let Self { yard, request: &IntegrationRequest { is_dry, .. }, parts, mut result, .. } =
            self;
        result.jobs = all.iter().filter_map(|part| part.job.clone()).collect();
        result.merged = parts.iter().map(|part| part.name.clone()).collect();
        let mut landings = Vec::new();
        for part in &parts {
            let since = yard.repo.fork(&result.before, &part.landing)?;
            let files = yard.repo.differences(&since, &part.landing)?.into_iter().map(|it| it.path);
            let (files, commits) =
                (Vec::from_iter(files), yard.repo.subjects(&since, &part.landing)?);
            result.warnings.extend(part.strays(yard, &files)?);
            result.work.push(MergedWork { name: part.name.clone(), commits, files });
            if let Some(task) = &part.task {
                // Work that the base had already was not merged.
                let is_merged = yard.repo.is_ancestor(&part.landing, &result.after);
                landings.push(Landing {
                    task: task.name().to_lowercase(),
                    started_at: task.started_at,
                    commit: if is_merged { &part.landing } else { &result.after }.clone(),
                    since: part.since.clone().filter(|_| since == part.landing).unwrap_or(since),
                });
            }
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
            (merged, _) if result.work.iter().all(|work| work.commits.is_empty()) => {
                format!("`{}` has all of {} already", result.base, text::list(merged))
            }
            (merged, true) => {
                format!("Would integrate {} into `{}`", text::list(merged), result.base)
            }
            (merged, false) => format!("Integrated {} into `{}`", text::list(merged), result.base),
        };
        if !is_dry && !all.is_empty() {
            yard.write(|state| {
                landings.iter().try_for_each(|landing| state.put(landing))?;
                outcome::record(state, all, &result)
            })?;
        }
        Ok(result)
    }
}

fn uncommitted(paths: &[String]) -> String {
    format!("it would overwrite uncommitted work in {}; commit or stash that", text::list(paths))
}

fn has_changes(state: &State, root: &str) -> Result<bool> {
    checkouts::at_root(state, root)?
        .map_or(Ok(false), |checkout| changes::any_in(state, checkout.id))
}
