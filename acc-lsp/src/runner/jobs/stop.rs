//! `agents stop`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::jobs::Job;
use crate::claims::rules::{jobs, workers};
use crate::common::error::{Error, Result};
use crate::platform::process;
use crate::runner::context;
use crate::runner::context::RunnerContext;
use crate::runner::jobs::JobView;
use crate::runner::jobs::manager::JobManager;

/// Stop a worker that acc-lsp started, with all its processes. Its work is kept
#[derive(Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopCommand {
    /// The worker, or its task
    pub name: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Stopped {
    #[serde(flatten)]
    pub job: JobView,
    pub message: String,
}

impl Operation for StopCommand {
    const NAME: &'static str = "stop";
    const MULTI_AGENT: bool = false;
    type Output = Stopped;

    fn run(self, call: &mut Call) -> Result<Stopped> {
        let job = find(call, &self.name)?;
        let context = &RunnerContext::open(call.project, context::policy(call.project)?)?;
        if !job.is_at_work() {
            return Err(Error::refused(format!("`{}` is not running", job.name)));
        }
        let may_overrule = call.require_coordinator("stop a worker that another has started");
        let by = context.read(|state| {
            let asker = call.caller.identify(call.project, state)?;
            let Some((name, is_person)) = asker else { return Ok(None) };
            let may = match workers::named(state, &name)? {
                Some(me) => {
                    state.policy.is_free(&me) || workers::descends_from(state, job.worker, me.id)?
                }
                None => false,
            };
            if !is_person && !may {
                may_overrule?;
            }
            Ok(Some(name))
        })?;
        let why = by.map_or("it was stopped".to_owned(), |by| format!("`{by}` stopped it"));
        let job = JobManager::new(context)
            .stop(&[job], &jobs::StopReason { why, fails: true })?
            .remove(0);
        let job = JobView::of(&job);
        let kept = job.recovery_ref.as_ref().map(|name| format!("; its work is kept under {name}"));
        Ok(Stopped {
            message: format!("`{}` has stopped{}", job.worker, kept.unwrap_or_default()),
            job,
        })
    }
}

pub(super) fn find(call: &Call, name: &str) -> Result<Job> {
    let job = call
        .project
        .ledger
        .read(&context::policy(call.project)?, |state| jobs::latest(state, name))?;
    let job = job.ok_or_else(|| {
        Error::refused(format!("acc-lsp has started no worker `{name}`"))
            .hint("`acc-lsp agents` lists the workers.")
    })?;
    match process::is_here(&job.host) {
        true => Ok(job),
        false => Err(Error::refused(format!(
            "`{name}` was started on another machine or in another container"
        ))),
    }
}
