//! What a worker may change, and why it may not change a path or some lines. Claims, the edit hook,
//! the commit guard and the diagnostic all ask here.

use std::collections::BTreeSet;

use acc_analyzers::{Language, Revision};
use serde::{Deserialize, Serialize};

use super::meaning::{Meaning, ParsedFile};
use super::workers;
use super::workers::Worker;
use crate::claims::rules::tasks;
use crate::claims::rules::tasks::Task;
use crate::common::error::Result;
use crate::common::layout::FileVersion;
use crate::common::lines::{Hunk, Marks};
use crate::common::scope::Scope;
use crate::common::time::Time;
use crate::common::{layout, text};
use crate::config::roles::{Domain, Pattern};
use crate::config::{Policy, Role};
use crate::ledger::rules::records::State;

/// The limits on one worker.
pub struct Assignment {
    role: Option<(String, Role)>,
    /// The role's paths, without what is reserved.
    domain: Domain,
    /// All but `coordinator_files`.
    unreserved: Domain,
    tasks: Vec<Task>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Restriction {
    CoordinatorFile,
    ReadOnly,
    Task,
    Domain,
    /// The symbols that a task names in the file.
    Symbols,
    Comments,
    Promise,
}

impl Restriction {
    /// Whether any change to the file goes against it.
    pub fn bars_file(self) -> bool {
        !matches!(self, Self::Symbols | Self::Comments | Self::Promise)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Objection {
    pub limit: Restriction,
    /// A clause about the file: "it is outside role `docs`".
    pub why: String,
    /// For a promise, the export that was not kept.
    pub symbol: Option<String>,
}

/// An objection, and the lines that it is to. With none, it is to all that changed.
pub type LineObjection = (Objection, Option<Marks>);

/// A file before and after a change.
pub type VersionPair<'a> = [(FileVersion<'a>, &'a Meaning); 2];

fn objection(limit: Restriction, why: String) -> Objection {
    Objection { limit, why, symbol: None }
}

impl Assignment {
    /// Returns the limits on a worker, if it has any.
    pub fn of(state: &State, worker: &Worker) -> Result<Option<Self>> {
        Self::at(state, worker, Time(u64::MAX))
    }

    /// The part of it that had begun by `at`. A worker with no role, or no task, has that of its
    /// nearest ancestor below any person or coordinator.
    pub fn at(state: &State, worker: &Worker, at: Time) -> Result<Option<Self>> {
        let policy = state.policy;
        if at < worker.assigned_at || policy.is_free(worker) {
            return Ok(None);
        }
        let (mut role, mut tasks) = (None, Vec::new());
        let ancestors = workers::ancestors(state, worker)?;
        for up in [worker].into_iter().chain(&ancestors).take_while(|up| !policy.is_free(up)) {
            let own = up.role.as_deref().filter(|_| up.assigned_at <= at);
            role = role.or(own.and_then(|name| policy.role(name)));
            if tasks.is_empty() {
                tasks = tasks::running(state, up.id)?;
                tasks.retain(|task| task.started_at <= Some(at));
            }
        }
        let is_bound = role.is_some() || !tasks.is_empty() || !policy.coordinator_files.is_empty();
        Ok(is_bound.then(|| Self {
            domain: policy.domain(role.map(|(_, role)| role)),
            unreserved: policy.domain(None),
            role: role.map(|(name, role)| (name.to_owned(), role.clone())),
            tasks,
        }))
    }

    /// Returns what bound a worker in `tasks`, which may have ended since.
    pub fn for_tasks(state: &State, worker: &Worker, tasks: Vec<Task>) -> Result<Self> {
        let unbound = || Self {
            role: None,
            domain: state.policy.domain(None),
            unreserved: state.policy.domain(None),
            tasks: Vec::new(),
        };
        Ok(Self { tasks, ..Self::of(state, worker)?.unwrap_or_else(unbound) })
    }

    pub fn has_role(&self) -> bool {
        self.role.is_some()
    }

    /// Why no change at all may be made to a file.
    pub fn to_file(&self, path: &str) -> Option<Objection> {
        self.to_path(path).filter(|found| found.limit != Restriction::Comments)
    }

    /// Whether some change to a file could be objected to.
    pub fn minds(&self, path: &str) -> bool {
        self.to_path(path).is_some()
            || !self.symbols_in(path).is_empty()
            || self.promise_on(path).is_some()
    }

    /// Why a scope may not be claimed for writing, and the parts of it that may. `files` lists
    /// those at or below it.
    pub fn to_claim(
        &self,
        scope: &Scope,
        files: impl Fn() -> Vec<String>,
    ) -> Option<(String, Vec<String>)> {
        let (path, is_artifact) = (scope.path.as_str(), self.is_artifact(&scope.path));
        let domain = if is_artifact { &self.unreserved } else { &self.domain };
        let is_bounded = self.tasks.is_empty() || self.bounds().any(|own| own.contains(scope));
        let mut why = self.to_path(path).map(|found| found.why);
        why = why.or_else(|| (!is_bounded).then(|| self.outside_symbols(path).why));
        if why.is_none() && !domain.may_exclude_below(path) {
            return None;
        }
        let files = files();
        let files = Vec::from_iter(files.iter().map(String::as_str));
        let excluded = files.iter().copied().find(|file| !domain.contains(file));
        let excluded = domain.excluded_below(path).or(excluded);
        let why = why.or_else(|| {
            let excluded = excluded?;
            Some(format!("it holds `{excluded}`, and {}", self.to_path(excluded)?.why))
        })?;
        let places = match is_bounded {
            true => vec![scope],
            false => self.bounds().filter(|own| scope.contains(own)).collect(),
        };
        let mut parts = BTreeSet::new();
        for place in places.into_iter().filter(|_| !self.is_read_only()) {
            let name = |part: String| if part == place.path { place.to_string() } else { part };
            parts.extend(domain.carve(&place.path, &files).into_iter().map(name));
        }
        Some((why, Vec::from_iter(parts)))
    }

    /// All that is wrong with one change to a file. What was not read for the step passes.
    pub fn to_step(
        &self,
        path: &str,
        [(before, was), (after, is)]: VersionPair,
    ) -> Vec<LineObjection> {
        let marks = |hunks: &[Hunk]| -> Marks {
            hunks.iter().flat_map(|hunk| before.lines.marks(after.lines, hunk)).collect()
        };
        let some = |marks: Marks| (!marks.is_empty()).then_some(marks);
        let mut found = Vec::new();
        match (self.to_path(path), &was.code, &is.code) {
            (Some(barred), ..) if barred.limit.bars_file() => return vec![(barred, None)],
            (Some(objection), Some(old), Some(new)) if old.hash() != new.hash() => {
                // Code that is commented out may keep its lines, and then the comment is to blame.
                let changed = old.changed(new, [before.lines, after.lines]);
                found.push((objection, some(&changed & &before.lines.all_marks(after.lines))));
            }
            _ => {}
        }
        let own = self.symbols_in(path);
        if !own.is_empty() {
            let (strays, rest): (Vec<Hunk>, Vec<Hunk>) = layout::split(before, after, &own);
            // A blank line or a brace may be in both.
            let telling = some(&marks(&strays) - &marks(&rest)).or_else(|| some(marks(&strays)));
            found.extend(telling.map(|marks| (self.outside_symbols(path), Some(marks))));
        }
        if let Some(task) = self.promise_on(path) {
            let names = is.altered.iter().map(|it| &it.name);
            for name in names.filter(|name| was.altered.iter().all(|old| old.name != **name)) {
                let why =
                    format!("task `{}` promised to keep the signature of `{name}`", task.name());
                let objection =
                    Objection { limit: Restriction::Promise, why, symbol: Some(name.clone()) };
                found.push((objection, some(marks(&layout::touched(before, after, name)))));
            }
        }
        found
    }

    /// Returns what is wrong with a change yet to be made or committed. `earlier` starts at the
    /// base's version of the file, where that is not the first text: a promise does not hold for
    /// the signatures that the worker has added.
    pub fn to_texts(
        &self,
        policy: &Policy,
        path: &str,
        earlier: Option<Revision>,
        texts: [&[u8]; 2],
    ) -> Vec<LineObjection> {
        if let Some(barred) = self.to_file(path) {
            return vec![(barred, None)];
        }
        let [old, new] = texts.map(|text| ParsedFile::under(policy, path, text));
        let start = old.outline.as_ref();
        let first = earlier.map_or_else(|| Revision::between(start, start), |it| it.advance(start));
        let meaning = |version: &ParsedFile, revision: &Revision| Meaning {
            code: version.code.clone(),
            altered: revision.altered_exports(path),
        };
        let (was, is) =
            (meaning(&old, &first), meaning(&new, &first.advance(new.outline.as_ref())));
        self.to_step(path, [(old.as_version(), &was), (new.as_version(), &is)])
    }

    /// What it leaves to the worker, for an agent to read. Empty with no role and no task.
    pub fn summary(&self) -> String {
        let mut said = String::new();
        if let Some((name, role)) = &self.role {
            let paths =
                if role.paths.is_empty() { "anything".into() } else { text::list(&role.paths) };
            let except = match role.exclude.is_empty() {
                true => String::new(),
                false => format!(" but {}", text::list(&role.exclude)),
            };
            let comments = if role.comments_elsewhere { ", and comments elsewhere" } else { "" };
            said += &match role.read_only {
                true => format!(" Your role `{name}` is read-only."),
                false => format!(" Your role `{name}` may change {paths}{except}{comments}."),
            };
        }
        if !self.tasks.is_empty() {
            let bounds = text::list(BTreeSet::from_iter(self.bounds().map(Scope::to_string)));
            said += &match bounds.is_empty() {
                true => format!(" Your {} changes nothing.", self.task_names()),
                false => format!(" Your {} stays within {bounds}.", self.task_names()),
            };
        }
        said
    }

    /// Why a file or directory is not simply the worker's, going by its path alone.
    fn to_path(&self, path: &str) -> Option<Objection> {
        let (name, role) = self.role.as_ref().map(|(name, role)| (name.as_str(), role)).unzip();
        let name = name.unwrap_or_default();
        let (limit, why) = if !self.unreserved.contains(path) {
            (Restriction::CoordinatorFile, "only a coordinator changes that file".to_owned())
        } else if self.is_artifact(path) {
            return None;
        } else if self.is_read_only() {
            (Restriction::ReadOnly, format!("role `{name}` is read-only"))
        } else if !self.tasks.is_empty() && !self.bounds().any(|own| own.covers(path)) {
            (Restriction::Task, format!("that is outside {}", self.task_names()))
        } else if self.domain.contains(path) {
            return None;
        } else if role.is_some_and(|role| role.comments_elsewhere) && Language::of(path).is_some() {
            (Restriction::Comments, format!("role `{name}` may change only comments there"))
        } else {
            (Restriction::Domain, format!("that is outside role `{name}`"))
        };
        Some(objection(limit, why))
    }

    /// Whether its role lets it change no file.
    pub fn is_read_only(&self) -> bool {
        self.role.as_ref().is_some_and(|(_, role)| role.read_only)
    }

    /// A task's by-products are its worker's to write, whatever the role.
    fn is_artifact(&self, path: &str) -> bool {
        let mut dirs = self.tasks.iter().filter_map(|task| task.plan.spec.artifacts.as_deref());
        dirs.any(|dir| Pattern::new(dir).covers(path))
    }

    fn bounds(&self) -> impl Iterator<Item = &Scope> {
        self.tasks.iter().flat_map(|task| &task.plan.bounds)
    }

    /// Returns the symbols that the tasks keep to in a file, which is none if they have all of it.
    fn symbols_in(&self, path: &str) -> Vec<&str> {
        let within = self.bounds().filter(|own| own.covers(path));
        within.map(|own| own.symbol.as_deref()).collect::<Option<_>>().unwrap_or_default()
    }

    fn outside_symbols(&self, path: &str) -> Objection {
        let (tasks, symbols) = (self.task_names(), text::list(self.symbols_in(path)));
        objection(Restriction::Symbols, format!("{tasks} has only {symbols} there"))
    }

    /// The task that has promised to keep the exports of a file.
    pub fn promise_on(&self, path: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| promises(task, path))
    }

    fn task_names(&self) -> String {
        format!("task {}", text::list(self.tasks.iter().map(Task::name)))
    }
}

/// Whether `interface: stable` binds a task in a file.
pub fn promises(task: &Task, path: &str) -> bool {
    task.plan.spec.interface.is_some()
        && Language::of(path).is_some()
        && !acc_analyzers::is_test(path)
        && task.plan.bounds.iter().any(|own| own.covers(path))
}
