//! What a new job gets: the plan of its workspace, and its supervisor.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::claims::rules::jobs::{Job, JobWorkspace, Stage};
use crate::common::error::{Error, Result};
use crate::common::scope;
use crate::config::isolation::IsolationMode;
use crate::platform;
use crate::runner::context::RunnerContext;
use crate::runner::jobs::spawn::Spawn;
use crate::tasks::rules::tasks::Task;

/// Chooses the directory, branch and first commit of a new job.
pub(super) fn plan_workspace(
    context: &RunnerContext,
    order: &Spawn,
    mode: IsolationMode,
    home: &Path,
    tip: &str,
    task: Option<Task>,
    kept: &[Job],
) -> Result<JobWorkspace> {
    let wanted = task
        .as_ref()
        .map(Task::name)
        .or(order.name.as_deref())
        .ok_or_else(|| Error::usage("Name the worker or its task"))?;
    let slug = context
        .workspaces()
        .fresh_name(home, wanted, |name| kept.iter().any(|job| job.place.slug == name));

    // A task in a later phase goes on from its earlier ones.
    let earlier = kept.iter().rfind(|job| {
        job.stage == Stage::Finished && task.as_ref().is_some_and(|task| job.is_for(task.name()))
    });
    let top = if mode.is_shared() { context.repo.top.clone() } else { home.join(&slug) };
    let bounds = task.iter().flat_map(|task| {
        task.plan.scopes.iter().map(|scope| &*scope.path).chain(task.plan.spec.artifacts.as_deref())
    });
    Ok(JobWorkspace {
        mode,
        root: top
            .join(&context.repo.prefix)
            .components()
            .collect::<PathBuf>()
            .to_string_lossy()
            .into_owned(),
        top: top.to_string_lossy().into_owned(),
        branch: mode.has_branch().then(|| format!("acc/{slug}")),
        start: earlier.and_then(|job| job.work.clone()).unwrap_or_else(|| tip.to_owned()),
        origin: earlier.map(|job| job.place.origin().to_owned()),
        artifacts: (task.as_ref().and_then(|task| task.plan.spec.artifacts.as_deref()))
            .and_then(|dir| scope::join(&context.repo.prefix, dir)),
        paths: bounds.filter_map(|path| scope::join(&context.repo.prefix, path)).collect(),
        slug,
    })
}

/// Starts the job's supervisor, which outlives this process. It and all that it starts write to
/// `output`, and so hold its lock for as long as any of them lives.
pub(super) fn detach(context: &RunnerContext, job: &Job, output: File) -> Result<()> {
    let attempt = || {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("--root")
            .arg(&context.project.location.main_root)
            .args(["supervise", &job.number.to_string()]);
        platform::processes::prepare_to_leave_terminal(&mut command);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()
    };
    let mut supervisor =
        attempt().map_err(|error: std::io::Error| Error::io("start a supervisor", error))?;
    std::thread::spawn(move || supervisor.wait());
    Ok(())
}

pub(super) fn await_supervisor(context: &RunnerContext, job: &Job) -> Result<()> {
    for _ in 0..500 {
        if context.read(|state| state.linked::<Job>(job.number))?.supervisor != job.supervisor {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}
