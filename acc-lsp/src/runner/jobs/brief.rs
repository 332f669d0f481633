//! What a started worker is told.

use crate::claims::rules::jobs;
use crate::claims::rules::jobs::{Job, Stage};
use crate::common::error::Result;
use crate::common::text;
use crate::runner::context::RunnerContext;
use crate::tasks::commands::brief;

/// The task's brief, with the diff of an attempt that has to be done again.
pub(super) fn brief(context: &RunnerContext, job: &Job, kept: &[Job]) -> Result<String> {
    const MAX_DIFF_CHARS: usize = 30_000;
    let Some(task) = &job.task else {
        return Ok(format!(
            "# Brief\n\nYou are worker `{}`, and have no task.\n",
            text::plain(&job.name)
        ));
    };
    let (mut brief, all) = context.read(|state| {
        Ok((brief::write(context.project, state, task, None)?.brief, jobs::all(state)?))
    })?;
    let is_continued = kept.iter().any(|kept| kept.is_for(task) && kept.stage == Stage::Finished);
    let last = all.iter().rfind(|other| other.is_for(task) && other.number != job.number);
    if let Some(Job { place: workspace, work: Some(work), reason, .. }) =
        last.filter(|last| !is_continued && last.stage != Stage::Integrated)
    {
        let args = ["diff-tree", "-p", "--no-color", "--no-ext-diff", &workspace.start, work];
        let diff = text::shorten(&context.repo.run(&args)?, MAX_DIFF_CHARS);
        let why = text::plain(reason.as_deref().unwrap_or("it was set aside"));
        brief += &format!("\n## An earlier attempt\n\nIt was not integrated: {why}.\n");
        if !diff.is_empty() {
            let fence = text::fence(&diff, 3);
            brief += &format!("Use what still fits. It is commit {work}.\n\n");
            brief += &format!("{fence}diff\n{diff}\n{fence}\n");
        }
    }
    Ok(brief)
}
