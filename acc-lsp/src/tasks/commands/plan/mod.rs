//! `plan`: which tasks can run together, and why each of the others waits.

mod draw;
pub mod load;

use std::collections::BTreeSet;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::load::LoadedPlan;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::error::{Error, Result};
use crate::common::scope::Scope;
use crate::graph::indexer;
use crate::project::Project;
use crate::tasks::document;
use crate::tasks::rules::plan;
use crate::tasks::rules::plan::{Import, Imports, Link, Why, split};

/// A hub gives every task a risk on nearly every other; the nearest few make the point.
const MAX_RISKS_PER_TASK: usize = 3;

/// Order a plan's tasks into waves that can run together, or propose tasks for some paths
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// A plan in YAML or JSON; - for standard input
    #[arg(required_unless_present = "scopes")]
    pub file: Option<PathBuf>,
    /// The tasks themselves instead of a file, as a list or as text
    #[arg(skip)]
    pub tasks: Option<Json>,
    /// Instead of reading a plan, propose a split of these paths
    #[arg(long, num_args = 1.., value_name = "PATH", conflicts_with = "file")]
    pub scopes: Vec<String>,
    /// Also order tasks by imports through files that no task changes
    #[arg(long)]
    pub transitive: bool,
    /// How to write it
    #[arg(long, default_value = "text")]
    #[serde(skip)]
    pub format: PlanFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum PlanFormat {
    #[default]
    Text,
    Json,
    Mermaid,
}

#[derive(Debug, Default, Serialize)]
pub struct Waves {
    pub waves: Vec<Vec<String>>,
    /// Whether no two tasks can run together.
    pub sequential: bool,
    pub max_concurrency: u32,
    pub tasks: Vec<TaskPlan>,
    /// Tasks that depend on each other in code, and stay with one owner.
    pub groups: Vec<Vec<String>>,
    /// Imports through files that no task changes. They order nothing without `transitive`.
    pub risks: Vec<Risk>,
    pub risks_omitted: usize,
    /// Scopes that do not exist: new work, or a slip that would leave a task unordered.
    pub missing: Vec<String>,
    /// With `scopes`: the plan, as YAML to edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<String>,
    #[serde(skip)]
    pub format: PlanFormat,
}

#[derive(Debug, Serialize)]
pub struct TaskPlan {
    pub id: String,
    pub outcome: String,
    /// From 1.
    pub wave: usize,
    pub scopes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    pub waits: Vec<WaitView>,
}

#[derive(Debug, Serialize)]
pub struct WaitView {
    /// `depends_on`, `mutual`, `import`, `overlap` or `concurrency`.
    pub kind: &'static str,
    /// The task that it waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on: Option<String>,
    pub reason: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chain: Vec<Link>,
}

#[derive(Debug, Serialize)]
pub struct Risk {
    pub task: String,
    pub on: String,
    pub chain: Vec<Link>,
}

impl Operation for Plan {
    const NAME: &'static str = "plan";
    const MULTI_AGENT: bool = false;
    type Output = Waves;

    fn run(self, call: &mut Call) -> Result<Waves> {
        let project = call.project;
        if self.scopes.is_empty() {
            let document = document::read(call, "plan", self.file.as_deref(), self.tasks.as_ref())?;
            let loaded = load::load(project, &document, self.transitive)?;
            let missing = missing(project, &loaded);
            return Ok(Waves { missing, format: self.format, ..Waves::of(&loaded) });
        }
        let (scope_parser, (_, width)) = (call.scope_parser(), load::policy(project)?);
        let (places, graph) = (scope_parser.scopes(&self.scopes)?, indexer::graph(project));
        if let Some(missing) =
            places.iter().find(|place| !project.root().join(&place.path).exists())
        {
            return Err(Error::usage(format!("`{missing}` does not exist")));
        }
        let plan = split::propose(&graph, &places, |path| scope_parser.scope(path));
        let imports = Imports::find(&graph, &plan);
        // With no `depends_on` there is no cycle.
        let schedule = plan::schedule(&plan, &imports, self.transitive, width as usize)
            .ok()
            .unwrap_or_default();
        let waves = Waves::of(&LoadedPlan { plan, imports, schedule, width });
        Ok(Waves { proposal: Some(draw::yaml(&waves)), format: self.format, ..waves })
    }
}

fn missing(project: &Project, loaded: &LoadedPlan) -> Vec<String> {
    let all = loaded.plan.iter().flat_map(|task| task.scopes.iter().chain(&task.reads));
    let paths: BTreeSet<&String> = all.map(|scope| &scope.path).collect();
    paths.into_iter().filter(|path| !project.root().join(path).exists()).cloned().collect()
}

impl Waves {
    pub fn of(LoadedPlan { plan, imports, schedule, width }: &LoadedPlan) -> Self {
        let id = |at: &usize| plan[*at].spec.id.clone();
        let ids = |tasks: &Vec<usize>| tasks.iter().map(id).collect();
        let spelled = |scopes: &[Scope]| scopes.iter().map(Scope::to_string).collect();
        let mut wave_of = vec![0; plan.len()];
        for (wave, tasks) in schedule.waves.iter().enumerate() {
            tasks.iter().for_each(|task| wave_of[*task] = wave + 1);
        }
        let task = |(at, planned): (usize, &plan::Planned)| {
            let mut waits: Vec<WaitView> = schedule.waits[at]
                .iter()
                .map(|wait| WaitView::of(id(&wait.on), &wait.why))
                .collect();
            waits.extend(
                planned
                    .needs_earlier
                    .iter()
                    .map(|earlier| WaitView::of(earlier.clone(), &Why::DependsOn)),
            );
            waits.extend(schedule.crowded_out.binary_search(&at).is_ok().then(|| WaitView {
                kind: "concurrency",
                on: None,
                reason: format!("a wave holds at most {width} (max_concurrency)"),
                chain: Vec::new(),
            }));
            let (outcome, role) = (planned.spec.outcome.clone(), planned.spec.role.clone());
            TaskPlan {
                id: id(&at),
                outcome,
                wave: wave_of[at],
                scopes: spelled(&planned.scopes),
                reads: spelled(&planned.reads),
                role,
                waits,
            }
        };
        let risk = |import: &Import| Risk {
            task: id(&import.task),
            on: id(&import.on),
            chain: imports.chain(import),
        };
        let nearest = |of_task: &[Import]| {
            let mut nearest: Vec<&Import> = of_task.iter().collect();
            nearest.sort_by_key(|import| import.length());
            nearest.into_iter().take(MAX_RISKS_PER_TASK).map(risk).collect::<Vec<_>>()
        };
        let risks: Vec<Risk> =
            schedule.risks.chunk_by(|a, b| a.task == b.task).flat_map(nearest).collect();
        Self {
            waves: schedule.waves.iter().map(ids).collect(),
            sequential: schedule.waves.iter().all(|wave| wave.len() == 1),
            max_concurrency: *width,
            tasks: plan.iter().enumerate().map(task).collect(),
            groups: schedule.groups.iter().map(ids).collect(),
            risks_omitted: schedule.risks.len() - risks.len(),
            risks,
            ..Self::default()
        }
    }
}

impl WaitView {
    fn of(on: String, why: &Why) -> Self {
        let (kind, reason, chain) = match why {
            Why::DependsOn => ("depends_on", "depends_on says so".to_owned(), Vec::new()),
            Why::Mutual { chain } => {
                let ring = "they depend on each other in code, so one owner does both";
                ("mutual", format!("{ring} ({})", draw::chain(chain)), chain.clone())
            }
            Why::Import { chain } => ("import", draw::chain(chain), chain.clone()),
            Why::Overlap { scope } => ("overlap", format!("both have `{scope}`"), Vec::new()),
        };
        Self { kind, on: Some(on), reason, chain }
    }
}
