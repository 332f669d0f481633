//! `setup git`: makes git run the commit guard. Nothing outside git's directory is written.
//!
//! Where the hooks are git's own, ours take their place and run them first. Anywhere else they may
//! be tracked, shared with other repositories or rewritten by their tool, so they are left alone:
//! an included config points `core.hooksPath` at relays, which run them and then the guard. That is
//! not the only way because the pre-commit framework will not install while that setting exists.

mod scripts;
mod steps;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::scripts::{DIR, GUARDED, KEPT, PASSED_ON, PASSED_ON_IF_USED};
use self::steps::{GitSetupStep, text_of};
use super::{FileAction, FileChange, Health, Installed, Level, Setup, program};
use crate::common::error::{Error, Result};
use crate::git::Git;
use crate::git::location::RepoLocation;
use crate::platform;
use crate::platform::files;
use crate::project::Project;

const INCLUDED: &str = "acc-hooks/include";
const OWN_FILES: [&str; 5] = ["include", "redirect", "guard", "program", "roots"];

pub(super) fn run(setup: &Setup, project: &Project) -> Result<Installed> {
    let repository = Repository::of(&project.location).ok_or_else(|| {
        Error::usage("This is not a git repository").hint("Run `git init` first.")
    })?;
    let (mut steps, notes) =
        if setup.remove { repository.removal()? } else { repository.installation()? };
    steps.retain(GitSetupStep::is_needed);
    let files = repository.report(&steps, setup);
    if !setup.dry_run {
        steps.iter().try_for_each(GitSetupStep::take)?;
        if setup.remove {
            // It stays if anything in it is not ours.
            let _ = std::fs::remove_dir(&repository.own);
        } else if let Some(fault) = repository.bypass() {
            return Err(
                Error::refused(fault).hint("Add `acc-lsp guard` to the pre-commit hook there.")
            );
        }
    }
    let changed = !steps.is_empty();
    Ok(Installed { changed, files, message: setup.message(changed, "this repository"), notes })
}

pub(super) fn health(project: &Project) -> Health {
    let Some(repository) = Repository::of(&project.location) else { return Health::Absent };
    let Repository { own, .. } = &repository;
    match repository.roots() {
        Ok(roots) if roots.contains(&repository.root()) => {}
        Ok(_) => return Health::Absent,
        Err(error) => return Health::Unsound(error.message),
    }
    let runs = text_of(&own.join("program")).unwrap_or_default();
    let fault = if !program::exists(runs.trim_end()) {
        Some(format!("The guard runs `{}`, which cannot be found", runs.trim_end()))
    } else if GitSetupStep::script(own.join("guard"), scripts::GUARD.into()).is_needed() {
        Some(format!("{} is not as setup writes it", own.join("guard").display()))
    } else {
        repository.bypass()
    };
    fault.map_or(Health::Sound, Health::Unsound)
}

struct Repository<'a> {
    location: &'a RepoLocation,
    common: &'a Path,
    own: PathBuf,
    hooks: PathBuf,
    /// The top of each working tree that is on the disk.
    tops: Vec<PathBuf>,
}

impl<'a> Repository<'a> {
    fn of(location: &'a RepoLocation) -> Option<Self> {
        let common = location.common_dir.as_deref()?;
        let trees = location.trees();
        let tops = trees.iter().map(|tree| location.top_of(&tree.root).to_owned());
        let tops = tops.filter(|top| top.exists()).collect();
        Some(Self { location, common, own: common.join(DIR), hooks: common.join("hooks"), tops })
    }

    fn installation(&self) -> Result<(Vec<GitSetupStep>, Vec<String>)> {
        let own = |name: &str| self.own.join(name);
        let roots = self.roots()?.into_iter().chain([self.root()]).collect();
        let mut steps = vec![
            GitSetupStep::text(own("program"), program::for_settings(Level::User)? + "\n"),
            GitSetupStep::text(own("roots"), lines(&roots)),
            GitSetupStep::script(own("guard"), scripts::GUARD.into()),
        ];
        for hook in self.relayed() {
            if is_foreign(&own(hook)) {
                return Err(Error::refused(format!(
                    "Another tool has written {}",
                    own(hook).display()
                ))
                .hint(
                    "Nothing was changed. Move it to where your hooks are, and run this again.",
                ));
            }
            steps.push(GitSetupStep::script(own(hook), scripts::relay(hook)));
        }
        steps.push(GitSetupStep::text(own("redirect"), scripts::redirect(&for_git(&self.own)?)));

        let wrapping: Option<Vec<_>> = GUARDED.iter().map(|hook| self.wrapping(hook)).collect();
        let wrapping = wrapping.filter(|_| self.has_plain_hooks());
        // husky sets `core.hooksPath`, which would turn the guard off. Git skips an include that
        // it cannot open, and this one can be opened only once `.husky` exists.
        let with_husky = format!("../../.husky/../.git/{DIR}/redirect");
        let target = match wrapping {
            Some(_) => {
                (platform::WALKS_PATHS && self.common.ends_with(".git")).then_some(&*with_husky)
            }
            None => Some("redirect"),
        };
        let common = for_git(self.common)?;
        let include = target.map(|file| scripts::include(&common, file)).unwrap_or_default();
        steps.push(GitSetupStep::text(own("include"), include));
        steps.push(self.inclusion(true));

        let mut notes = Vec::new();
        match wrapping {
            Some(wrapping) => steps.extend(wrapping.into_iter().flatten()),
            None => {
                steps.extend(GUARDED.iter().flat_map(|hook| self.unwrapping(hook)));
                let own = self.own.display();
                notes.push(format!(
                    "Your hooks stay where they are, and git reaches them through {own}."
                ));
            }
        }
        Ok((steps, notes))
    }

    fn removal(&self) -> Result<(Vec<GitSetupStep>, Vec<String>)> {
        let mut others = self.roots()?;
        others.remove(&self.root());
        if !others.is_empty() {
            let note = "The hooks stay, for the other projects in this repository.".to_owned();
            return Ok((
                vec![GitSetupStep::text(self.own.join("roots"), lines(&others))],
                vec![note],
            ));
        }
        let mut steps = vec![self.inclusion(false)];
        steps.extend(GUARDED.iter().flat_map(|hook| self.unwrapping(hook)));
        let relays = GUARDED.iter().chain(&PASSED_ON).chain(&PASSED_ON_IF_USED);
        let (ours, foreign): (Vec<_>, Vec<_>) =
            relays.map(|hook| self.own.join(hook)).partition(|relay| !is_foreign(relay));
        let own_files = OWN_FILES.map(|name| self.own.join(name));
        steps.extend(own_files.into_iter().chain(ours).map(GitSetupStep::Delete));
        let stranded =
            GUARDED.iter().filter(|hook| !self.is_wrapped(hook)).map(|hook| self.kept(hook));
        let left = foreign.into_iter().chain(stranded.filter(|kept| exists(kept)));
        let note = |path: PathBuf| {
            format!("{} is yours and was left; git does not run it.", path.display())
        };
        Ok((steps, left.map(note).collect()))
    }

    /// Lists the changes. Our own directory counts as one file, so that the user's stand out.
    fn report(&self, steps: &[GitSetupStep], setup: &Setup) -> Vec<FileChange> {
        let changes = steps.iter().map(|step| step.change(setup.dry_run));
        let (own, mut files): (Vec<_>, Vec<_>) =
            changes.partition(|change| Path::new(&change.path).starts_with(&self.own));
        let action = match own.first() {
            None => return files,
            Some(first) if setup.remove || !self.own.exists() => first.action,
            Some(_) => FileAction::Update,
        };
        files.insert(
            0,
            FileChange { path: self.own.display().to_string(), action, diff: Vec::new() },
        );
        files
    }

    /// Whether git takes its hooks from its own directory, and is likely to go on doing so.
    fn has_plain_hooks(&self) -> bool {
        let is_plain =
            |top: &PathBuf| self.users_dir(top).is_none() && !top.join(".husky").exists();
        !self.hooks.is_symlink() && self.tops.iter().all(is_plain)
    }

    /// The `core.hooksPath` that would apply in a working tree but for ours.
    fn users_dir(&self, top: &Path) -> Option<PathBuf> {
        let all = Git::at(top).run(["config", "--path", "--get-all", "core.hooksPath"]).ok()?;
        all.lines().rfind(|dir| !Path::new(dir).ends_with(DIR)).map(|dir| top.join(dir))
    }

    fn relayed(&self) -> Vec<&'static str> {
        let dir = |top: &PathBuf| self.users_dir(top).unwrap_or_else(|| self.hooks.clone());
        let dirs: Vec<PathBuf> = self.tops.iter().map(dir).collect();
        let is_used = |hook: &&str| dirs.iter().any(|dir| platform::is_executable(&dir.join(hook)));
        let used = PASSED_ON_IF_USED.into_iter().filter(is_used);
        GUARDED.into_iter().chain(PASSED_ON).chain(used).collect()
    }

    /// Where our hook belongs. The pre-commit framework keeps its place, and runs `HOOK.legacy`.
    fn slot(&self, hook: &str) -> PathBuf {
        let text = text_of(&self.hooks.join(hook)).unwrap_or_default();
        match text.contains("File generated by pre-commit") {
            true => self.hooks.join(format!("{hook}.legacy")),
            false => self.hooks.join(hook),
        }
    }

    fn kept(&self, hook: &str) -> PathBuf {
        self.hooks.join(format!("{hook}.{KEPT}"))
    }

    fn is_wrapped(&self, hook: &str) -> bool {
        text_of(&self.slot(hook)).is_some_and(|text| scripts::is_ours(&text))
    }

    /// Returns the steps that wrap `hook`, unless the existing one cannot safely be renamed.
    fn wrapping(&self, hook: &str) -> Option<Vec<GitSetupStep>> {
        // How scripts ask for their own name, by which the managers of hooks tell one from another.
        const OWN_NAME: [&str; 9] = [
            "$0",
            "${0",
            "BASH_SOURCE",
            "argv[0]",
            "argv[1]",
            "__file__",
            "__FILE__",
            "__filename",
            "PROGRAM_NAME",
        ];
        let (slot, kept) = (self.slot(hook), self.kept(hook));
        let wrapper = GitSetupStep::script(slot.clone(), scripts::wrapper(hook));
        if !exists(&slot) {
            return Some(vec![wrapper]);
        }
        let text = text_of(&slot).filter(|text| !text.contains('\0'))?;
        if scripts::is_ours(&text) {
            // The user may have added to it.
            return Some(vec![GitSetupStep::MakeExecutable(slot)]);
        }
        let is_movable = !exists(&kept) && !OWN_NAME.iter().any(|word| text.contains(word));
        is_movable.then(|| vec![GitSetupStep::Rename(slot, kept), wrapper])
    }

    fn unwrapping(&self, hook: &str) -> Option<GitSetupStep> {
        let (slot, kept) = (self.slot(hook), self.kept(hook));
        let text = text_of(&slot).filter(|text| scripts::is_ours(text))?;
        Some(match (text == scripts::wrapper(hook), exists(&kept)) {
            (true, true) => GitSetupStep::Rename(kept, slot),
            (true, false) => GitSetupStep::Delete(slot),
            (false, _) => GitSetupStep::Cut { path: slot, lines: scripts::call_of_guard(hook) },
        })
    }

    fn inclusion(&self, is_wanted: bool) -> GitSetupStep {
        GitSetupStep::Include { config: self.common.join("config"), file: INCLUDED, is_wanted }
    }

    /// Why a commit in some working tree would miss the guard, or one of the user's hooks.
    fn bypass(&self) -> Option<String> {
        let relayed = self.relayed();
        self.tops.iter().find_map(|top| {
            let dir = top.join(Git::at(top).line(["rev-parse", "--git-path", "hooks"])?);
            let dir = dunce::canonicalize(&dir).unwrap_or(dir);
            let needed: Vec<PathBuf> = match &dir {
                dir if *dir == self.own => relayed.iter().map(|hook| dir.join(hook)).collect(),
                dir if *dir == self.hooks => GUARDED.map(|hook| self.slot(hook)).into(),
                dir => {
                    let (top, dir) = (top.display(), dir.display());
                    return Some(format!(
                        "In {top} git takes its hooks from {dir}, which lacks the guard"
                    ));
                }
            };
            let works = |path: &PathBuf| {
                platform::is_executable(path)
                    && text_of(path).is_some_and(|it| scripts::is_ours(&it))
            };
            let broken = needed.into_iter().find(|path| !works(path))?;
            Some(format!("{} is missing, replaced or not executable", broken.display()))
        })
    }

    /// This project's root, from the top of a working tree.
    fn root(&self) -> String {
        let prefix = self.location.prefix.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if prefix.is_empty() { ".".to_owned() } else { prefix }
    }

    /// The projects that are guarded. A repository can hold several.
    fn roots(&self) -> Result<BTreeSet<String>> {
        let listed = files::read_if_present(&self.own.join("roots"))?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&listed).lines().map(str::to_owned).collect())
    }
}

/// Whether there is a file at `path` that is not known to be ours, such as one that cannot be read.
fn is_foreign(path: &Path) -> bool {
    exists(path) && !text_of(path).is_some_and(|text| scripts::is_ours(&text))
}

fn lines(items: &BTreeSet<String>) -> String {
    items.iter().flat_map(|item| [item, "\n"]).collect()
}

/// Whether anything is at `path`, even a broken link.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn for_git(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains('\n'));
    let unfit = || Error::usage(format!("{} is not one line of UTF-8", path.display()));
    Ok(text.ok_or_else(unfit)?.replace(std::path::MAIN_SEPARATOR, "/"))
}
