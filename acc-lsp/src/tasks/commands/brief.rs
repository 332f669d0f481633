//! `tasks brief`: all that a worker needs for one task, and nothing on unrelated work.
//!
//! What is the same for many tasks comes first, so that a model's prompt cache can keep it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::claims;
use crate::claims::rules::claims::Mode;
use crate::claims::rules::workers::Worker;
use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::common::text::plain;
use crate::common::{scope, text};
use crate::config::Policy;
use crate::graph::commands::context::ContextCommand;
use crate::graph::indexer;
use crate::graph::rules::graph::reach;
use crate::ledger::rules::records::{Filter, State};
use crate::project::Project;
use crate::tasks::rules::tasks;
use crate::tasks::rules::tasks::{Task, TaskStatus, handoff, take};

/// From this many tokens of context on, earlier handoffs are given whole.
const LARGE_WINDOW: u32 = 500_000;
const MAX_FUNCTIONALITIES: usize = 8;

/// Show a task's brief
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Brief {
    /// The task; the one that you have if not given
    pub id: Option<String>,
    /// Cut it to this size. The task's own contract is never cut [default: context.default_max_bytes]
    #[arg(long, value_name = "N")]
    pub max_bytes: Option<u32>,
}

#[derive(Debug, Default, Serialize)]
pub struct Briefed {
    pub task: String,
    /// Markdown.
    pub brief: String,
    pub bytes_omitted: usize,
}

impl Operation for Brief {
    const NAME: &'static str = "tasks_brief";
    const USES_GRAPH: bool = true;
    type Output = Briefed;

    fn run(self, call: &mut Call) -> Result<Briefed> {
        let id = call.read(|state, viewer| match &self.id {
            Some(id) => Ok(id.clone()),
            None => own_task(state, viewer.worker.as_ref())?
                .map(|task| task.name().to_owned())
                .ok_or_else(|| Error::usage("You have no task, so name one")),
        })?;
        call.project
            .ledger
            .read(&call.enabled_policy()?, |state| write(call.project, state, &id, self.max_bytes))
    }
}

/// The one task that a worker has under way.
pub(super) fn own_task(state: &State, worker: Option<&Worker>) -> Result<Option<Task>> {
    let mut own =
        worker.map(|worker| tasks::running(state, worker.id)).transpose()?.unwrap_or_default();
    match own.len() {
        0 | 1 => Ok(own.pop()),
        _ => Err(Error::usage(format!(
            "You have several tasks, so name one: {}",
            text::list(own.iter().map(Task::name))
        ))),
    }
}

pub fn write(
    project: &Project,
    state: &State,
    id: &str,
    max_bytes: Option<u32>,
) -> Result<Briefed> {
    let task = tasks::named(state, id)?;
    let worker = task
        .worker
        .filter(|_| task.status == TaskStatus::Running)
        .map(|id| state.linked::<Worker>(id))
        .transpose()?;
    let role = worker.and_then(|worker| take::role_of(state.policy, &worker).map(|(name, _)| name));
    let works_here =
        |name: &&str| state.policy.role(name).is_some_and(|(_, role)| role.works_in(&task.phase));
    let role = role.or(task.plan.spec.role.as_deref().filter(works_here));
    let only_reads =
        role.and_then(|name| state.policy.role(name)).is_some_and(|(_, it)| it.read_only);
    let mut brief = [
        rules(state.policy),
        self::role(state.policy, role),
        contract(state.policy, &task, only_reads),
    ]
    .concat();

    // The order of the brief is from stable to changing, and the order of cutting is by need.
    let parts =
        [context(project, &task)?, earlier(state, &task)?, neighbours(project, state, &task)?];
    let budget = max_bytes.unwrap_or(project.config().settings.context.default_max_bytes) as usize;
    let (mut room, mut kept) = (budget.saturating_sub(brief.len()), [0; 3]);
    for at in [2, 1, 0] {
        let share = if at == 0 { room } else { room.saturating_sub(parts[0].len()).max(room / 3) };
        let fits = &parts[at][..parts[at].floor_char_boundary(share)];
        kept[at] = fits.rfind('\n').map_or(0, |end| end + 1);
        room -= kept[at];
    }
    brief.extend(parts.iter().zip(kept).map(|(part, kept)| &part[..kept]));
    let bytes_omitted = parts.iter().map(String::len).sum::<usize>() - kept.iter().sum::<usize>();
    Ok(Briefed { task: task.name().to_owned(), brief, bytes_omitted })
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines.into_iter().map(|line| format!("- {}\n", plain(&line))).collect();
    if body.is_empty() { body } else { format!("\n## {}\n\n{body}", plain(title)) }
}

fn quoted<T: ToString>(items: &[T]) -> Option<String> {
    let items: Vec<String> = items.iter().map(|item| format!("`{}`", item.to_string())).collect();
    (!items.is_empty()).then(|| items.join(", "))
}

fn rules(policy: &Policy) -> String {
    let reserved = quoted(&policy.coordinator_files)
        .map(|files| format!("- Only the coordinator changes {}.\n", plain(&files)));
    format!(
        "# Brief\n\n\
         You do one task while others work in the same repository.\n\n\
         - Change only what the task gives you. If it needs more, stop and say so.\n\
         - Do not write `.acc-memory.md`. Report what you learn under `discoveries`.\n{}\n\
         ## Handing back\n\n\
         When you finish or stop, pass this to `acc-lsp handoff -` on standard input, or to the `handoff` tool:\n\n\
         ```yaml\n{}```\n",
        reserved.unwrap_or_default(),
        handoff::TEMPLATE
    )
}

fn role(policy: &Policy, name: Option<&str>) -> String {
    let Some((name, role)) = name.and_then(|name| policy.role(name)) else { return String::new() };
    let lines = [
        role.read_only.then(|| "You may read anything, and may change no file.".to_owned()),
        quoted(&role.paths).map(|paths| format!("Your domain is {paths}.")),
        quoted(&role.exclude).map(|paths| format!("You may not change {paths}.")),
        role.comments_elsewhere
            .then(|| "Outside your domain you may change comments, and no code.".to_owned()),
        quoted(&role.phases).map(|phases| format!("You work in the phases {phases}.")),
        role.coordinator.then(|| "You are a coordinator.".to_owned()),
    ];
    section(&format!("Your role: {name}"), lines.into_iter().flatten())
}

fn contract(policy: &Policy, task: &Task, only_reads: bool) -> String {
    let spec = &task.plan.spec;
    let all: Vec<&Scope> = all_scopes(task).collect();
    let (writes, reads) = all.split_at(if only_reads { 0 } else { task.plan.scopes.len() });
    let label = |label: &str, value: Option<String>| value.map(|value| format!("{label}: {value}"));
    let lines = [
        label("You may change", quoted(writes).or(Some("nothing".into()))),
        label("Read, and do not change", quoted(reads)),
        label("Phase", (policy.phases().len() > 1).then(|| task.phase.clone())),
        spec.interface.map(|_| {
            "Keep every exported signature as it is: others build on them meanwhile.".to_owned()
        }),
        label("Use only these tools", quoted(&spec.tools)),
        label(
            "It is done when this passes",
            spec.accept.as_ref().map(|command| format!("`{command}`")),
        ),
        label("Stop when", spec.stop_when.clone()),
        label("Time", spec.timeout.or(policy.task_timeout).map(|time| time.to_string())),
        label("Tokens", spec.token_budget.map(|tokens| tokens.to_string())),
        label("Put artifacts in", quoted(spec.artifacts.as_slice())),
        label("Model", task.requested_model(policy).map(str::to_owned)),
        label("Effort", spec.effort.clone()),
        label("Why it is delegated", spec.why.clone()),
        label("Said when it was last moved", task.note.clone()),
    ];
    let constraints = spec.constraints.iter().map(|rule| format!("Constraint: {rule}"));
    let outcome: String = spec.outcome.lines().map(|line| plain(line) + "\n").collect();
    format!(
        "\n## Task {}\n\n{outcome}{}",
        plain(&spec.id),
        section("Terms", lines.into_iter().flatten().chain(constraints))
    )
}

fn all_scopes(task: &Task) -> impl Iterator<Item = &Scope> {
    task.plan.scopes.iter().chain(&task.plan.reads)
}

/// `context` for each functionality that the task touches, with its memory.
fn context(project: &Project, task: &Task) -> Result<String> {
    let graph = indexer::graph(project);
    let of =
        |scope: &Scope| graph.functionality_of(&scope.path, graph.is_dir(&scope.path)).to_owned();
    let mut places: Vec<String> = all_scopes(task).map(of).collect();
    drop(graph);
    let mut seen = BTreeSet::new();
    places.retain(|place| seen.insert(place.clone()));
    let include =
        ["hierarchy", "constraints", "contract", "dependencies", "memory"].map(String::from).into();
    let context = ContextCommand { include, ..ContextCommand::default() };
    let mut out = String::new();
    for place in places.into_iter().take(MAX_FUNCTIONALITIES) {
        let page = context.brief(project, place)?.rendered();
        if page.lines().count() > 1 {
            // One level down, under the brief's own title.
            out += "\n";
            out.extend(page.lines().map(|line| {
                format!("{}{}\n", if line.starts_with('#') { "#" } else { "" }, plain(line))
            }));
        }
    }
    Ok(out)
}

/// The handoffs of this task's earlier phases and attempts, and of earlier waves.
fn earlier(state: &State, task: &Task) -> Result<String> {
    let all: Vec<Task> = state.find(Filter::All)?;
    let before = all
        .iter()
        .filter(|other| other.wave < task.wave && other.plan_number == task.plan_number)
        .map(Task::name);
    let related: BTreeSet<&str> =
        before.chain(task.needs.iter().chain(&task.follows).map(String::as_str)).collect();
    let is_whole = state.policy.context_window.is_some_and(|tokens| tokens >= LARGE_WINDOW);
    let mut body = String::new();
    for handoff in handoff::all(state)?.iter().rev() {
        match handoff.account.task.as_deref() {
            Some(id) if id == task.name() || (is_whole && related.contains(id)) => {
                body += &handoff.whole()
            }
            Some(id) if related.contains(id) => body += &format!("- {}\n", handoff.headline()),
            _ => {}
        }
    }
    Ok(if body.is_empty() {
        body
    } else {
        format!("\n## Earlier handoffs, the latest first\n\n{body}")
    })
}

/// Others' claims on what the task's files import, are imported by, or lie beside.
fn neighbours(project: &Project, state: &State, task: &Task) -> Result<String> {
    let graph = indexer::graph(project);
    let mut near = BTreeSet::<String>::new();
    for file in all_scopes(task).flat_map(|scope| reach::files_at(&graph, &scope.path)) {
        let linked = graph
            .index
            .edges(&file)
            .iter()
            .map(|edge| edge.to.clone())
            .chain(graph.index.dependents(&file));
        linked.for_each(|path| near.extend(scope::ancestors(&path).map(str::to_owned)));
    }
    let home =
        |scope: &Scope| graph.functionality_of(&scope.path, graph.is_dir(&scope.path)).to_owned();
    let homes: BTreeSet<String> = all_scopes(task).map(home).collect();
    let mut held = claims::all(state)?;
    held.retain(|held| {
        let (scope, terms) = (&held.claim.scope, &held.claim.terms);
        terms.mode == Mode::Write
            && terms.task.as_deref() != Some(task.name())
            && (near.contains(&scope.path) || homes.contains(&home(scope)))
    });
    Ok(section("Neighbours at work", held.iter().map(|held| held.describe(state.now))))
}
