//! One try at a base that stands still: which parts are held back, and the rest merged and tested.

use super::inspect::Inspector;
use super::parts::Part;
use super::trial::{self, Passed, Trial};
use super::{Held, Integrated, outcome};
use crate::ops::forecast::Patience;
use crate::ops::run::Yard;
use crate::ops::{Caller, conflicts, summaries};
use crate::rules::error::Result;
use crate::rules::records::State;
use crate::rules::resolutions::{Advance, Clash, Hold, Until};
use crate::rules::{blame, changes, checkouts, text};
use crate::world::process;
use crate::world::repo::Stay;

pub(super) struct Attempt<'a> {
    yard: &'a Yard<'a>,
    is_dry: bool,
    /// Those that are not held.
    parts: Vec<&'a Part>,
    result: Integrated,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        yard: &'a Yard<'a>,
        parts: &'a [Part],
        is_dry: bool,
        result: Integrated,
    ) -> Self {
        Self { yard, is_dry, parts: parts.iter().collect(), result }
    }

    /// Returns false if the base has moved.
    pub(super) fn go(&mut self, caller: &Caller) -> Result<bool> {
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
                    // Without a part that it builds on, one may no longer merge, and must not pass
                    // for merged.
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
            Some(Stay::Obstacles(paths)) => {
                for part in self.parts.clone() {
                    self.hold(part, uncommitted(&paths), Vec::new(), false);
                }
            }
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
                let ids = own.iter().map(|conflict| conflict.id.clone()).collect();
                self.hold(part, reason, ids, false);
                continue;
            }
            let unmerged = || {
                let why = "its checkout has files that git left unmerged";
                part.has_unmerged_files(yard).then(|| why.to_owned())
            };
            if let Some(reason) = self.decided_against(part)?.or_else(unmerged) {
                self.hold(part, reason, Vec::new(), false);
            }
        }
        Ok(())
    }

    /// Why a decision still keeps `part` out, if one does.
    fn decided_against(&self, part: &Part) -> Result<Option<String>> {
        let yard = self.yard;
        let lacks = |commit: &str| !yard.repo.is_ancestor(commit, &part.commit);
        let behind = format!(
            "it gave way to a changed interface (ACC107), so it must merge `{}` and adapt",
            self.result.base
        );
        for hold in yard.read(|state| state.owned_by::<Hold>(part.key()))? {
            return Ok(Some(match hold.until {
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
            }));
        }
        Ok(None)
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

    pub(super) fn conclude(self, all: &[Part]) -> Result<Integrated> {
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
            for Part { job, commit, .. } in all {
                if let Some(job) = job.as_ref().filter(|job| job.work.as_ref() != Some(commit)) {
                    yard.repo.set_ref(&job.recovery_ref(), commit)?;
                }
            }
            yard.write(|state| outcome::record(state, all, &result))?;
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
