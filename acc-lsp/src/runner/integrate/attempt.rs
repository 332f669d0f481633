//! One try at a base that stands still: which candidates are held back, and the rest merged and tested.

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
use crate::runner::context::RunnerContext;
use crate::runner::integrate::candidates::Candidate;
use crate::runner::integrate::inspect::Inspector;
use crate::runner::integrate::validation::{Passed, Validator};
use crate::runner::integrate::{
    HeldWork, Integrated, IntegrationRequest, IntegrationStatus, MergedWork, base, candidates,
    outcome, validation,
};
use crate::runner::jobs::collection;
use crate::runner::rules::blame;

pub(super) struct Attempt<'a> {
    context: &'a RunnerContext<'a>,
    request: &'a IntegrationRequest<'a>,
    /// Whether the commits that are made for the base are signed.
    sign: bool,
    /// The candidates that are not held.
    candidates: Vec<Candidate>,
    result: Integrated,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        context: &'a RunnerContext<'a>,
        request: &'a IntegrationRequest<'a>,
        candidates: &[Candidate],
        result: Integrated,
    ) -> Self {
        let sign = !request.is_dry && context.repo.signs_commits();
        Self { context, request, sign, candidates: candidates.to_vec(), result }
    }

    /// Merges, tests and advances the base. Returns false if someone else has moved it.
    pub(super) fn go(&mut self) -> Result<bool> {
        let (context, base, sign) = (self.context, self.result.before.clone(), self.sign);
        if self.candidates.is_empty() {
            return Ok(true);
        }
        // The base's graph is built while git merges.
        let (inspector, merged) = std::thread::scope(|threads| {
            let inspector = threads.spawn(|| Inspector::new(context, &base));
            let merged = self.hold_contested().and_then(|()| self.merge());
            (inspector.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), merged)
        });
        let mut validator =
            Validator { context, request: self.request, base: &base, inspector: inspector?, sign };
        let (all, mut whole, mut passed) =
            (self.candidates.clone(), Some(merged?), Passed::default());
        let (rest, blamed) = blame::sift(all.len(), |chosen| -> Result<Option<String>> {
            let chosen: Vec<&Candidate> = chosen.iter().map(|at| &all[*at]).collect();
            let commit = match whole.take() {
                Some(commit) => commit,
                None => {
                    // Without a candidate that it builds on, one may no longer merge, and must not pass
                    // for merged.
                    let merged = validation::merge(context, &base, &chosen, sign)?;
                    if let Some((_, paths)) = merged.clashes.first() {
                        return Ok(Some(format!("git cannot merge {}", text::list(paths))));
                    }
                    merged.commit
                }
            };
            Ok(validator.test(&commit, &chosen)?.map(|found| passed = found).err())
        })?;
        for blame::Blamed { pieces, failure } in blamed {
            let names = text::list(pieces.iter().map(|at| &all[*at].name));
            let reason = if let [at] = pieces[..] {
                let job = all[at].job.as_ref();
                let note =
                    job.map(|job| collection::committed_by(context, job)).transpose()?.flatten();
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
        match context.repo.advance(
            branch,
            [&base, &passed.commit],
            base::holder(context, branch)?.as_deref(),
        )? {
            None => self.result.after = passed.commit,
            Some(NotMoved::Moved) => return Ok(false),
            Some(NotMoved::Obstacles(paths)) => {
                for candidate in self.candidates.clone() {
                    self.hold(&candidate, uncommitted(&paths), Vec::new(), false);
                }
            }
        }
        Ok(true)
    }

    fn hold(
        &mut self,
        candidate: &Candidate,
        reason: String,
        conflicts: Vec<String>,
        blamed: bool,
    ) {
        self.candidates.retain(|other| other.name != candidate.name);
        let task = candidate.task.as_ref().map(|task| task.name().to_owned());
        self.result.held.push(HeldWork {
            name: candidate.name.clone(),
            task,
            reason,
            conflicts,
            blamed,
        });
    }

    /// Holds the candidates that are unfinished, that have an open conflict, or that a decision has gone
    /// against.
    fn hold_contested(&mut self) -> Result<()> {
        let context = self.context;
        if self
            .candidates
            .iter()
            .any(|candidate| candidate.checkout.is_some() || candidate.worker.is_some())
        {
            summaries::refresh_all(context.project, &context.policy)?;
            list::forget_ended(context.project, &context.policy)?;
            self.result.unexamined = context.read(unexamined::all)?;
            // A started worker's copy is compared with the rest by merging it.
            let jobs = context.jobs()?;
            let is_copy = |root: &str| {
                jobs.iter().any(|job| job.place.root == root && job.place.mode.is_copy())
            };
            self.result.unexamined.retain(|it| !is_copy(&it.checkout));
        }
        let is_in = |candidate: &Candidate, conflict: &ConflictView| {
            conflict.sides.iter().any(|it| candidate.is_side(it))
        };
        let (mut open, mut decided) = (Vec::new(), Vec::new());
        for conflict in
            context.read(|state| list::open(context.project, state, None, GraphWait::Wait))?
        {
            decided.extend((conflict.state != ConflictState::Open).then(|| conflict.id.clone()));
            // Whether git can merge into the base is about to be asked afresh.
            if !matches!(conflict.kind, ConflictKind::FailedMerge(_))
                && conflict.state == ConflictState::Open
                && self.candidates.iter().any(|candidate| is_in(candidate, &conflict))
                && self.is_in_the_work(&conflict)?
            {
                open.push(conflict);
            }
        }
        for candidate in self.candidates.clone() {
            let own: Vec<_> = open.iter().filter(|conflict| is_in(&candidate, conflict)).collect();
            if let Some(first) = own.first() {
                let reason = format!("conflict {} is open: {}", first.id, first.message);
                self.hold(&candidate, reason, own.iter().map(|it| it.id.clone()).collect(), false);
            } else if let Some(reason) =
                self.decided_against(&candidate, &decided)?.or(candidate.objection.clone())
            {
                self.hold(&candidate, reason, Vec::new(), false);
            }
        }
        Ok(())
    }

    /// Whether a conflict between checkouts is also one between their commits. The forecast knows
    /// neither what is left out of those nor git's merge drivers.
    fn is_in_the_work(&self, conflict: &ConflictView) -> Result<bool> {
        let (repo, base) = (&self.context.repo, &self.result.before);
        let of = |side| match self.candidates.iter().find(|candidate| candidate.is_side(side)) {
            Some(named) => Ok(Some(named.clone())),
            None => candidates::of_side(self.context, side),
        };
        let [first, second] = &conflict.sides;
        Ok(match conflict.code {
            Code::ACC106 => match (of(first)?, of(second)?) {
                (Some(one), Some(other)) => {
                    repo.merge_on(base, &one.commit, &other.commit)?.is_err()
                }
                _ => true,
            },
            Code::ACC102 => match of(second)?.filter(|candidate| candidate.checkout.is_some()) {
                Some(candidate) => repo
                    .in_project(&repo.changed(base, &candidate.commit)?)
                    .contains(&conflict.path),
                None => true,
            },
            _ => true,
        })
    }

    /// Why a decision still keeps `candidate` out, if one does. `listed` are the decided conflicts
    /// whose code still collides.
    fn decided_against(&self, candidate: &Candidate, listed: &[String]) -> Result<Option<String>> {
        let context = self.context;
        let lacks = |commit: &str| !context.repo.is_ancestor(commit, &candidate.commit);
        let behind = format!(
            "it gave way to a changed interface (ACC107), so it must merge `{}` and adapt",
            self.result.base
        );
        for hold in context.read(|state| state.owned_by::<Hold>(candidate.key()))? {
            let why = match hold.until {
                Until::Without { path, marks }
                    if listed.contains(&hold.conflict)
                        || candidate.has_any(context, &path, &marks)? =>
                {
                    format!("its change to `{path}` was discarded, and it still has that")
                }
                Until::Changed(tree) if candidate.is_still(context, &tree)? => {
                    "it was discarded".to_owned()
                }
                Until::After(root) | Until::OnTopOf(root)
                    if context.read(|state| has_changes(state, &root))? =>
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

    /// Returns the merge of the candidates that git can merge and that would not overwrite uncommitted work.
    fn merge(&mut self) -> Result<String> {
        let (context, base) = (self.context, self.result.before.clone());
        for candidate in std::mem::take(&mut self.candidates) {
            match candidate.landing_on(context, &base, self.sign)? {
                Ok(landing) => self.candidates.push(Candidate { landing, ..candidate }),
                Err(paths) => self.hold_unmerged(&candidate, paths)?,
            }
        }
        loop {
            let all = self.candidates.clone();
            let merged = validation::merge(context, &base, &Vec::from_iter(&all), self.sign)?;
            for (at, paths) in merged.clashes {
                self.hold_unmerged(&all[at], paths)?;
            }
            let Some(top) = base::holder(context, &self.result.base)? else {
                return Ok(merged.commit);
            };
            let (obstacles, count) =
                (context.repo.obstacles(&base, &merged.commit, &top)?, self.candidates.len());
            for candidate in self.candidates.clone().into_iter().filter(|_| !obstacles.is_empty()) {
                let mut own = context.repo.changed(&base, &candidate.landing)?;
                own.retain(|path| obstacles.contains(path));
                if !own.is_empty() {
                    self.hold(&candidate, uncommitted(&own), Vec::new(), false);
                }
            }
            if self.candidates.len() == count {
                return Ok(merged.commit);
            }
        }
    }

    fn hold_unmerged(&mut self, candidate: &Candidate, paths: Vec<String>) -> Result<()> {
        let Candidate { name, worker, checkout, branch, commit, .. } = candidate.clone();
        let base = self.result.base.clone();
        let clash = FailedMerge { name, worker, checkout, branch, commit, base, paths };
        let (id, paths) = (clash.conflict_id(), text::list(&clash.paths));
        let reason = format!("git cannot merge its changes to {paths} (conflict {id})");
        self.hold(candidate, reason, vec![id], false);
        if self.request.is_dry { Ok(()) } else { self.context.write(|state| state.put(&clash)) }
    }

    pub(super) fn finish(self, all: &[Candidate]) -> Result<Integrated> {
        let Self {
            context,
            request: &IntegrationRequest { is_dry, .. },
            candidates,
            mut result,
            ..
        } = self;
        result.jobs = all.iter().filter_map(|candidate| candidate.job.clone()).collect();
        result.merged = candidates.iter().map(|candidate| candidate.name.clone()).collect();
        let mut landings = Vec::new();
        for candidate in &candidates {
            let since = context.repo.fork(&result.before, &candidate.landing)?;
            let files =
                context.repo.differences(&since, &candidate.landing)?.into_iter().map(|it| it.path);
            let (files, commits) =
                (Vec::from_iter(files), context.repo.subjects(&since, &candidate.landing)?);
            result.warnings.extend(candidate.strays(context, &files)?);
            result.work.push(MergedWork { name: candidate.name.clone(), commits, files });
            if let Some(task) = &candidate.task {
                // Work that the base had already was not merged.
                let is_merged = context.repo.is_ancestor(&candidate.landing, &result.after);
                landings.push(Landing {
                    task: task.name().to_lowercase(),
                    started_at: task.started_at,
                    commit: if is_merged { &candidate.landing } else { &result.after }.clone(),
                    since: candidate
                        .since
                        .clone()
                        .filter(|_| since == candidate.landing)
                        .unwrap_or(since),
                });
            }
        }
        result.status = match (result.merged.is_empty(), result.held.is_empty()) {
            _ if is_dry => IntegrationStatus::DryRun,
            (true, true) => IntegrationStatus::Nothing,
            (true, false) => IntegrationStatus::Blocked,
            (false, true) => IntegrationStatus::Integrated,
            (false, false) => IntegrationStatus::Partial,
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
            context.write(|state| {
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
