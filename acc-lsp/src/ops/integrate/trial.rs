//! Merges some parts onto the base and puts the result through every test, away from any checkout
//! of the user's.

use std::path::{Path, PathBuf};

use super::inspect::Inspector;
use super::parts::Part;
use crate::ops::Caller;
use crate::ops::run::Yard;
use crate::rules::error::{Error, Result};
use crate::world::git::Git;
use crate::world::isolation::{self, inside};
use crate::world::site::INTEGRATION;
use crate::world::{files, platform, shell};

/// Outside `refs/heads`, where the name could be that of someone's own branch.
pub(super) const BRANCH: &str = "refs/acc/integration";
/// Tells the commit guard that what is staged is the workers' own work, already judged.
pub const INTEGRATING: &str = "ACC_INTEGRATING";
/// Linux refuses to start a program with a longer variable.
const MAX_VARIABLE_BYTES: usize = 100_000;

pub(super) struct Merged {
    pub(super) commit: String,
    /// The parts that are not in it, by their places, with the paths that git could not merge.
    pub(super) clashes: Vec<(usize, Vec<String>)>,
}

/// One merge commit for each part, with no checkout.
pub(super) fn merge(yard: &Yard, base: &str, parts: &[&Part]) -> Result<Merged> {
    let (repo, mut merged) = (&yard.repo, Merged { commit: base.to_owned(), clashes: Vec::new() });
    let mut tree = repo.tree_of(base)?;
    for (at, part) in parts.iter().enumerate() {
        match repo.merge(&merged.commit, &part.commit)? {
            Err(paths) => merged.clashes.push((at, paths)),
            Ok(new) if new == tree && repo.is_ancestor(&part.own_tip(yard), &merged.commit) => {}
            Ok(new) => {
                merged.commit = match merged.commit == base && repo.is_ancestor(base, &part.commit)
                {
                    true => part.commit.clone(),
                    false => repo.commit(
                        &new,
                        &[&merged.commit, &part.commit],
                        &format!("Integrate {}", part.name),
                    )?,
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
    pub(super) tests: Vec<String>,
    pub(super) to_review: Vec<String>,
}

pub(super) struct Trial<'a> {
    pub(super) yard: &'a Yard<'a>,
    pub(super) caller: &'a Caller,
    pub(super) base: &'a str,
    pub(super) inspector: Inspector,
    /// Whether commands are only listed.
    pub(super) is_dry: bool,
    /// The commands of the last try.
    pub(super) commands: Vec<String>,
}

impl Trial<'_> {
    /// The inner error says which test `commit`, the merge of `parts`, has failed.
    pub(super) fn test(
        &mut self,
        commit: &str,
        parts: &[&Part],
    ) -> Result<std::result::Result<Passed, String>> {
        let (yard, repo) = (self.yard, &self.yard.repo);
        let errors = self.inspector.new_errors(yard, commit)?;
        if !errors.is_empty() {
            return Ok(Err(format!(
                "`check` finds new errors: {}",
                errors[..errors.len().min(5)].join("; ")
            )));
        }
        let differences = repo.differences(self.base, commit)?;
        let paths = differences.iter().map(|difference| &difference.path);
        // It would be written to the checkout under another name.
        if let Some(path) = paths.clone().find(|path| path.contains(char::REPLACEMENT_CHARACTER)) {
            return Ok(Err(format!("the name `{path}` is not UTF-8; merge this work with git")));
        }
        let changed = repo.in_project(paths);
        let mut passed = Passed {
            commit: commit.to_owned(),
            tests: match self.inspector.tests(&changed) {
                selection if selection.uncovered.is_empty() => selection.tests,
                _ => Vec::new(),
            },
            to_review: self.inspector.to_review(yard, &changed),
        };

        let accepts: Vec<(&str, &str)> = parts
            .iter()
            .filter_map(|part| {
                Some((&*part.name, part.task.as_ref()?.plan.spec.accept.as_deref()?))
            })
            .collect();
        let (hooks, validate) = (
            self.hooks().filter(|_| commit != self.base),
            yard.policy.validate.as_deref().filter(|_| commit != self.base),
        );
        self.commands = accepts
            .iter()
            .map(|(_, command)| *command)
            .chain(hooks.as_ref().map(|_| "the pre-commit hook"))
            .chain(validate)
            .map(String::from)
            .collect();
        if self.commands.is_empty() || self.is_dry {
            return Ok(Ok(passed));
        }

        repo.set_ref(BRANCH, commit)?;
        let top = self.check_out(commit)?;
        let root = top.join(&repo.prefix);
        let (list, tests) = (
            repo.scratch("affected-tests"),
            passed.tests.iter().map(|test| format!("{test}\n")).collect::<String>(),
        );
        files::write(&list, &tests)?;
        let (list, tests) = (
            list.to_string_lossy(),
            if tests.len() < MAX_VARIABLE_BYTES { tests.trim_end() } else { "" },
        );
        let run = |what: String, command: &str, task: &str| -> Result<Option<String>> {
            let env = [
                ("ACC_TASK", task),
                ("ACC_TESTS", tests),
                ("ACC_TESTS_FILE", &list),
                ("ACC_BASE", self.base),
            ];
            let failure = shell::check(command, &root, &env, None)?.err();
            self.stop_if_cancelled()?;
            Ok(failure.map(|how| format!("{what} {how}")))
        };
        let prepare = yard
            .policy
            .prepare
            .iter()
            .map(|command| ("`prepare`".to_owned(), command.as_str(), ""));
        for (what, command, task) in prepare.chain(
            accepts
                .iter()
                .map(|(task, command)| (format!("the `accept` of `{task}`"), *command, *task)),
        ) {
            if let Some(failure) = run(what, command, task)? {
                return Ok(Err(failure));
            }
        }
        if let Some(hooks) = hooks {
            match self.pre_commit(&top, &hooks, commit)? {
                Ok(commit) => passed.commit = commit,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(validate
            .map(|command| run("`validate`".into(), command, ""))
            .transpose()?
            .flatten()
            .map_or(Ok(passed), Err))
    }

    /// An interrupt reaches the commands too, and their failure is then nobody's fault.
    fn stop_if_cancelled(&self) -> Result<()> {
        if self.caller.is_cancelled() {
            Err(Error::refused("Interrupted; the base has not moved"))
        } else {
            Ok(())
        }
    }

    /// The main checkout's directory of hooks, if it has a pre-commit hook.
    fn hooks(&self) -> Option<PathBuf> {
        let args = ["rev-parse", "--path-format=absolute", "--git-path", "hooks"];
        let dir = PathBuf::from(
            Git::at(&self.yard.repo.top).line(args).filter(|_| !self.yard.repo.is_private)?,
        );
        platform::is_executable(&dir.join("pre-commit")).then_some(dir)
    }

    /// The integration checkout at `commit`. What git ignores stays, so that builds are incremental.
    fn check_out(&self, commit: &str) -> Result<PathBuf> {
        let isolation = self.yard.isolation();
        let top = isolation::make_home(
            &isolation.home(self.yard.policy.workers_dir.as_deref()),
            &self.yard.repo.top,
        )?
        .join(INTEGRATION);
        let is_reused = top.join(".git").is_file()
            && inside(&top, &["reset", "--quiet", "--hard", commit])
                .and_then(|_| inside(&top, &["clean", "-ffdq"]))
                .is_ok();
        if !is_reused {
            self.yard.remove_integration_checkout()?;
            isolation.add_worktree(&top, None, commit)?;
        }
        Ok(top)
    }

    /// Runs the hook on the whole wave, staged as one commit would be. What it restages, as a
    /// formatter does, becomes a commit of its own.
    fn pre_commit(
        &self,
        top: &Path,
        hooks: &Path,
        commit: &str,
    ) -> Result<std::result::Result<String, String>> {
        inside(top, &["reset", "--quiet", "--soft", self.base])?;
        let mut command = std::process::Command::new("git");
        command.arg("-c").arg(format!("core.hooksPath={}", hooks.display())).args([
            "hook",
            "run",
            "pre-commit",
        ]);
        let failure = shell::run(command.env(INTEGRATING, "1"), top, None)?.err();
        self.stop_if_cancelled()?;
        let (repo, tree) = (&self.yard.repo, inside(top, &["write-tree"])?);
        let commit = match failure {
            Some(how) => return Ok(Err(format!("the pre-commit hook {how}"))),
            None if tree == repo.tree_of(commit)? => commit.to_owned(),
            None => repo.commit(&tree, &[commit], "Apply what the pre-commit hook changed")?,
        };
        inside(top, &["reset", "--quiet", "--hard", &commit]).map(|_| Ok(commit))
    }
}

impl Yard<'_> {
    /// It holds nobody's work. The caller has the lock on integration.
    pub(super) fn remove_integration_checkout(&self) -> Result<()> {
        let isolation = self.isolation();
        let top = isolation.home(self.policy.workers_dir.as_deref()).join(INTEGRATION);
        if top.exists() {
            isolation.remove_dir(&top)?;
        }
        self.repo.forget_worktree(INTEGRATION);
        Ok(())
    }
}
