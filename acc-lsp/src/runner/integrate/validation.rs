//! Merges some candidates onto the base and puts the result through every test, away from any checkout
//! of the user's.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::common::error::Result;
use crate::common::text;
use crate::common::time::Period;
use crate::conflicts::commands::guard::INTEGRATING;
use crate::git::Git;
use crate::graph::rules::graph::reach::TestSelection;
use crate::platform;
use crate::platform::shell::{Exit, TimeLimit};
use crate::platform::{files, shell};
use crate::runner::context::RunnerContext;
use crate::runner::integrate::IntegrationRequest;
use crate::runner::integrate::candidates::Candidate;
use crate::runner::integrate::checkout::TestCheckout;
use crate::runner::integrate::inspect::Inspector;

/// Outside `refs/heads`, where the name could be that of someone's own branch.
pub(super) const BRANCH: &str = "refs/acc/integration";
/// Linux refuses to start a program with a longer variable.
const MAX_VARIABLE_BYTES: usize = 100_000;

pub(super) struct MergedCandidates {
    pub(super) commit: String,
    /// The candidates that are not in it, by their positions, with the paths that git could not merge.
    pub(super) clashes: Vec<(usize, Vec<String>)>,
}

/// Makes one merge commit for each candidate, with no checkout.
pub(super) fn merge(
    context: &RunnerContext,
    base: &str,
    candidates: &[&Candidate],
    sign: bool,
) -> Result<MergedCandidates> {
    let (repo, mut merged) =
        (&context.repo, MergedCandidates { commit: base.to_owned(), clashes: Vec::new() });
    let mut tree = repo.tree_of(base)?;
    for (at, Candidate { name, landing, worker, .. }) in candidates.iter().enumerate() {
        match repo.merge(&merged.commit, landing)? {
            Err(paths) => merged.clashes.push((at, paths)),
            // A branch is merged even if that changes no file, as git would.
            Ok(new)
                if new == tree
                    && (worker.is_some() || repo.is_ancestor(landing, &merged.commit)) => {}
            Ok(new) => {
                let (parents, message) = ([&*merged.commit, landing], format!("Integrate {name}"));
                merged.commit = match merged.commit == base && repo.is_ancestor(base, landing) {
                    true => landing.clone(),
                    false => repo.commit_as(&new, &parents, &message, sign)?,
                };
                tree = new;
            }
        }
    }
    Ok(merged)
}

/// A commit that has passed.
#[derive(Default)]
pub(super) struct Passed {
    pub(super) commit: String,
    pub(super) commands: Vec<String>,
    pub(super) tests: TestSelection,
    pub(super) to_review: Vec<String>,
    pub(super) warnings: Vec<String>,
}

pub(super) struct Validator<'a> {
    pub(super) context: &'a RunnerContext<'a>,
    pub(super) request: &'a IntegrationRequest<'a>,
    pub(super) base: &'a str,
    pub(super) inspector: Inspector,
    pub(super) sign: bool,
}

/// A command that merged work has to pass.
enum Check<'a> {
    Prepare(&'a str),
    /// The pre-commit hook in this directory.
    Hook(PathBuf),
    Accept(&'a Candidate, &'a str),
    Validate(&'a str),
}

impl Validator<'_> {
    /// Runs every check. The inner error says which one `commit`, the merge of `candidates`, has failed.
    pub(super) fn test(
        &mut self,
        commit: &str,
        candidates: &[&Candidate],
    ) -> Result<std::result::Result<Passed, String>> {
        let (context, repo) = (self.context, &self.context.repo);
        let errors = self.inspector.new_errors(context, commit)?;
        if !errors.is_empty() {
            let errors = errors[..errors.len().min(5)].join("; ");
            return Ok(Err(format!("`check` finds new errors: {errors}")));
        }
        let paths =
            Vec::from_iter(repo.differences(self.base, commit)?.into_iter().map(|it| it.path));
        // Whether it is in the way of a file in the checkout could not be told.
        if let Some(path) = paths.iter().find(|path| path.contains(char::REPLACEMENT_CHARACTER)) {
            return Ok(Err(format!("the name `{path}` is not UTF-8; merge this work with git")));
        }
        let from_root = |path: &String| {
            path.strip_prefix(&repo.prefix).map_or_else(|| format!("../{path}"), str::to_owned)
        };
        let checks = self.checks(commit, candidates);
        let name = |check: &Check| match check {
            Check::Prepare(_) => None,
            Check::Hook(_) => Some("the pre-commit hook".to_owned()),
            Check::Accept(_, command) | Check::Validate(command) => Some((*command).to_owned()),
        };
        let mut passed = Passed {
            commit: commit.to_owned(),
            commands: checks.iter().filter_map(name).collect(),
            tests: self.inspector.tests(&Vec::from_iter(paths.iter().map(from_root))),
            to_review: self.inspector.to_review(context, &repo.in_project(&paths)),
            warnings: Vec::new(),
        };
        if passed.commands.is_empty() || self.request.is_dry {
            return Ok(Ok(passed));
        }
        Ok(self.run(&checks, candidates, &mut passed)?.map(|()| passed))
    }

    /// The hook comes first, so that all the others see what it has restaged.
    fn checks<'a>(&'a self, commit: &str, candidates: &[&'a Candidate]) -> Vec<Check<'a>> {
        let (policy, is_new) = (&self.context.policy, commit != self.base);
        // A worker of the shared checkout may have put its work on the base itself.
        let has_work = |candidate: &&Candidate| {
            candidate.job.is_some() && candidate.since.as_ref() != Some(&candidate.commit)
        };
        let accept = |candidate: &&'a Candidate| {
            Some(Check::Accept(candidate, candidate.task.as_ref()?.plan.spec.accept.as_deref()?))
        };
        (policy.prepare.as_deref().map(Check::Prepare).into_iter())
            .chain(self.hooks().filter(|_| is_new).map(Check::Hook))
            .chain(candidates.iter().filter_map(accept))
            .chain(
                policy
                    .validate
                    .as_deref()
                    .filter(|_| is_new || candidates.iter().any(has_work))
                    .map(Check::Validate),
            )
            .collect()
    }

    fn run(
        &self,
        checks: &[Check],
        candidates: &[&Candidate],
        passed: &mut Passed,
    ) -> Result<Exit> {
        let repo = &self.context.repo;
        repo.set_ref(BRANCH, &passed.commit)?;
        let mut checkout = TestCheckout::open(self.context, &passed.commit)?;
        let list = repo.scratch("affected-tests");
        let tests: String = passed.tests.tests.iter().map(|test| format!("{test}\n")).collect();
        files::write(&list, &tests)?;
        let is_narrowed = passed.tests.uncovered.is_empty() && tests.len() < MAX_VARIABLE_BYTES;
        let root = checkout.top.join(&repo.prefix);
        let shell = |command: &str, task: &str| {
            let mut shell = platform::shell(command);
            shell.current_dir(&root).env("ACC_TASK", task).env("ACC_BASE", self.base);
            shell.env("ACC_TESTS", if is_narrowed { tests.trim_end() } else { "" });
            shell.env("ACC_TESTS_FILE", &list);
            shell
        };
        for (at, check) in checks.iter().enumerate() {
            if at > 0 {
                checkout.reset()?;
            }
            let (what, mut command, timeout) = match check {
                Check::Prepare(text) => {
                    ("`prepare`".into(), shell(text, ""), self.timeout(candidates))
                }
                Check::Validate(text) => {
                    ("`validate`".into(), shell(text, ""), self.timeout(candidates))
                }
                Check::Accept(candidate, text) => {
                    let what = format!("the `accept` of `{}`", candidate.name);
                    (what, shell(text, &candidate.name), self.timeout(&[candidate]))
                }
                Check::Hook(hooks) => {
                    checkout.stage_on(self.base)?;
                    (
                        "the pre-commit hook".into(),
                        hook(hooks, &checkout.top),
                        self.timeout(candidates),
                    )
                }
            };
            self.request.go_on()?;
            let is_cancelled = || self.request.go_on().is_err();
            let limit = TimeLimit { timeout, is_cancelled: &is_cancelled };
            if let Err(how) = shell::run(command.stdin(Stdio::null()), Some(limit))? {
                // A command that was cut short has found no fault.
                return self.request.go_on().map(|()| Err(format!("{what} {how}")));
            }
            match check {
                Check::Prepare(_) => checkout.keep_new_files()?,
                Check::Hook(_) => {
                    let tree = checkout.staged()?;
                    if tree != repo.tree_of(&passed.commit)? {
                        let message = "Apply what the pre-commit hook changed";
                        passed.commit =
                            repo.commit_as(&tree, &[&passed.commit], message, self.sign)?;
                        checkout.commit = passed.commit.clone();
                    }
                }
                Check::Accept(..) | Check::Validate(_) => {
                    let modified = checkout.modified()?;
                    let mut own = repo.changed(self.base, &passed.commit)?;
                    own.retain(|path| modified.contains(path));
                    if matches!(check, Check::Validate(_)) && !own.is_empty() {
                        let paths = text::list(own);
                        return Ok(Err(format!(
                            "{what} rewrote {paths}, and so passed on other files than would land"
                        )));
                    }
                    passed.warnings.extend((!modified.is_empty()).then(|| {
                        format!("{what} changed {}; that change is left out", text::list(modified))
                    }));
                }
            }
        }
        Ok(Ok(()))
    }

    /// Returns how long a command on `candidates` may take: as long as the one with the most time.
    fn timeout(&self, candidates: &[&Candidate]) -> Option<Period> {
        let of = |candidate: &&Candidate| {
            candidate
                .task
                .as_ref()
                .and_then(|task| task.plan.spec.timeout)
                .or(self.context.policy.task_timeout)
        };
        candidates.iter().map(of).collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// Returns the main checkout's directory of hooks, if it has a pre-commit hook.
    fn hooks(&self) -> Option<PathBuf> {
        let args = ["rev-parse", "--path-format=absolute", "--git-path", "hooks"];
        let dir = PathBuf::from(
            Git::at(&self.context.repo.top).line(args).filter(|_| !self.context.repo.is_private)?,
        );
        platform::is_executable(&dir.join("pre-commit")).then_some(dir)
    }
}

fn hook(hooks: &Path, top: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-c").arg(format!("core.hooksPath={}", hooks.display()));
    command.args(["hook", "run", "pre-commit"]).env(INTEGRATING, "1").current_dir(top);
    command
}
