//! Started workers' logs, and `agents logs`.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::jobs::{Job, JobWorkspace};
use crate::common::error::{Error, Result};
use crate::common::text;
use crate::common::text::plain_with_tabs;
use crate::common::time::Time;
use crate::platform;
use crate::runner::context::RunnerContext;
use crate::runner::jobs::{JobView, stop};

/// How long a log and its brief outlast their last write.
const LOG_DAYS: u64 = 30;

/// Show what a worker that acc-lsp started has printed
#[derive(Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Logs {
    /// The worker, or its task
    pub name: String,
    /// At most this many lines, the last [default: 200]
    #[arg(long, short = 'n', value_name = "N")]
    pub lines: Option<usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Logged {
    #[serde(flatten)]
    pub job: JobView,
    /// The end of the log, with no control characters but line breaks and tabs.
    pub text: String,
}

impl Operation for Logs {
    const NAME: &'static str = "logs";
    const MULTI_AGENT: bool = false;
    type Output = Logged;

    fn run(self, call: &mut Call) -> Result<Logged> {
        let job = stop::find(call, &self.name)?;
        if job.is_cleared && !Path::new(&job.log).exists() {
            return Err(Error::refused(format!("The log of `{}` is gone", job.name))
                .hint(format!("Logs are kept for {LOG_DAYS} days.")));
        }
        Ok(Logged { text: tail(&job, self.lines.unwrap_or(200))?, job: JobView::of(&job) })
    }
}

/// Opens a log for appending. It is locked for as long as any process has it open.
pub(super) fn open(path: &Path) -> Result<File> {
    let attempt = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let file = File::options().create(true).append(true).open(path)?;
        platform::hold(&file)?;
        Ok(file)
    };
    attempt().map_err(|error: std::io::Error| Error::io(format!("write {}", path.display()), error))
}

/// Returns the last few lines that a job has printed, cut to fit a message.
pub fn last_lines(job: &Job) -> Vec<String> {
    tail(job, 3).unwrap_or_default().lines().map(|line| text::shorten(line, 200)).collect()
}

/// The last lines of a job's log, with no control characters but line breaks and tabs.
fn tail(job: &Job, count: usize) -> Result<String> {
    const MAX_BYTES: u64 = 1 << 20;
    let attempt = || {
        let (mut file, mut bytes) = (File::open(&job.log)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_BYTES)))?;
        file.take(MAX_BYTES).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = attempt().map_err(|error| Error::io(format!("read {}", job.log), error))?;
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
    let lines: Vec<&str> = text.lines().collect();
    let line = |line: &&str| plain_with_tabs(line) + "\n";
    Ok(lines[lines.len().saturating_sub(count)..].iter().map(line).collect())
}

/// Removes old logs and briefs, except those of `kept` jobs, whose workspaces are still there to be looked into.
pub(super) fn remove_old_logs(context: &RunnerContext, kept: &[Job]) {
    for file in std::fs::read_dir(context.repo.scratch("logs")).into_iter().flatten().flatten() {
        let log = file.path().with_extension("log");
        let age = file.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age > Some(Duration::from_hours(24 * LOG_DAYS))
            && kept.iter().all(|job| Path::new(&job.log).file_name() != log.file_name())
        {
            let _ = std::fs::remove_file(file.path());
        }
    }
}

/// Returns the paths of the log and the brief of a new job.
pub(super) fn new_paths(context: &RunnerContext, workspace: &JobWorkspace) -> [String; 2] {
    let stem = context.repo.scratch(&format!(
        "logs/{}-{}",
        workspace.slug,
        Time::from(SystemTime::now()).0 / 1000
    ));
    ["log", "md"]
        .map(|extension| stem.with_added_extension(extension).to_string_lossy().into_owned())
}
