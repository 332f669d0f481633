//! `setup`: put our hooks and MCP server into a tool's settings, or take them out.
//!
//! A target is a list of [`SettingsPart`]s, each the piece of one file that is ours. Every file is worked
//! out before any is written, so a broken one leaves them all untouched.

mod git;
pub(super) mod hooks;
pub(super) mod json;
pub(super) mod program;
pub(super) mod servers;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use imara_diff::{Algorithm, Diff, InternedInput};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CodingAgent;
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::common::diagnostics::Code;
use crate::common::error::{Error, FailureKind, Result};
use crate::platform::files;
use crate::platform::files::Readers;
use crate::project::Project;

const BOM: &str = "\u{feff}";

/// Make a coding agent take part: install its hooks and MCP server. Or install the commit guard
#[derive(Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// What to set up
    pub target: SetupTarget,
    /// Write this repository's settings instead of the user's
    #[arg(long)]
    #[serde(default)]
    pub project: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
    /// Take out what setup put in
    #[arg(long)]
    #[serde(default)]
    pub remove: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SetupTarget {
    Git,
    #[serde(untagged)]
    Agent(CodingAgent),
}

impl ValueEnum for SetupTarget {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<SetupTarget>> = LazyLock::new(|| {
            let agents = CodingAgent::value_variants().iter().copied().map(SetupTarget::Agent);
            agents.chain([SetupTarget::Git]).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        const GUARD: &str = "The commit guard, for this repository and all its worktrees";
        match self {
            Self::Git => Some(PossibleValue::new("git").help(GUARD)),
            Self::Agent(agent) => agent.to_possible_value(),
        }
    }
}

impl fmt::Display for SetupTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

/// Whose settings are edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    User,
    Project,
}

#[derive(Debug, Default, Serialize)]
pub struct Installed {
    pub changed: bool,
    /// The files that changed, or would.
    pub files: Vec<FileChange>,
    pub message: String,
    /// What is left for the user to do.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct FileChange {
    pub path: String,
    pub action: FileAction,
    /// In a dry run, the lines that would go and come, each after `-` or `+`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileAction {
    Create,
    Update,
    Delete,
    /// The change's path has the form `OLD to NEW`.
    Rename,
}

impl fmt::Display for FileAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Health {
    Absent,
    Sound,
    /// What is wrong. Unless a file is broken, running `setup` again mends it.
    Unsound(String),
}

/// Our piece of one file. The text of a missing file is empty, and a file left empty is deleted.
/// An error is the reason why the text cannot be edited.
pub trait SettingsPart {
    /// Returns the program that our piece runs, if it is there.
    fn program(&self, text: &str) -> EditedSettings<Option<String>>;
    fn install(&self, text: &str, program: &str) -> EditedSettings<String>;
    fn remove(&self, text: &str) -> EditedSettings<String>;
}

pub type EditedSettings<T> = std::result::Result<T, String>;
pub type Parts = Vec<(PathBuf, Box<dyn SettingsPart>)>;

/// The directories in which an agent's settings are found at one level.
pub struct SettingsDirs {
    pub level: Level,
    /// The project's root, or the user's home directory.
    pub top: PathBuf,
}

impl SettingsDirs {
    /// Returns the directory that `variable` names. A project's settings follow no variable.
    pub fn named_by(&self, variable: &str) -> Option<PathBuf> {
        named_dir(variable).filter(|_| self.level == Level::User)
    }
}

struct SettingsFile {
    path: PathBuf,
    bom: &'static str,
    before: String,
    after: String,
}

impl Operation for Setup {
    const NAME: &'static str = "setup";
    const MULTI_AGENT: bool = false;
    type Output = Installed;

    fn run(self, call: &mut Call) -> Result<Installed> {
        let SetupTarget::Agent(agent) = self.target else { return git::run(&self, call.project) };
        let level = if self.project { Level::Project } else { Level::User };
        let mut files = self.plan(call.project, agent, level)?;
        files.retain(|file| file.after != file.before);
        if !self.dry_run {
            files.iter().try_for_each(|file| file.save(level))?;
            let anchors = anchors(call.project.root());
            files.iter().for_each(|file| file.remove_empty_parents(&anchors));
        }
        let changed = !files.is_empty();
        let whose = if self.project { "this project" } else { "this user" };
        Ok(Installed {
            changed,
            files: files.iter().map(|file| file.change(self.dry_run)).collect(),
            message: self.message(changed, whose),
            notes: if self.remove { Vec::new() } else { self.notes(call, agent, changed) },
        })
    }
}

impl Setup {
    fn message(&self, changed: bool, whose: &str) -> String {
        let state = match (self.remove, changed, self.dry_run) {
            (false, false, _) => "is already set up",
            (false, true, false) => "is now set up",
            (false, true, true) => "would be set up",
            (true, false, _) => "was not set up",
            (true, true, false) => "is no longer set up",
            (true, true, true) => "would no longer be set up",
        };
        format!("{} {state} for {whose}", self.target)
    }

    fn plan(
        &self,
        project: &Project,
        agent: CodingAgent,
        level: Level,
    ) -> Result<Vec<SettingsFile>> {
        let (program, mut files) = (program::for_settings(level)?, Vec::<SettingsFile>::new());
        for (path, part) in parts(agent, level, project.root())? {
            if level == Level::Project && !is_within(project.root(), &path) {
                let message = format!("{} is a link out of the project", path.display());
                return Err(Error::refused(message).code(Code::ACC080));
            }
            let earlier = files.pop_if(|file| file.path == path);
            let mut file = earlier.map_or_else(|| SettingsFile::read(&path), Ok)?;
            let edited = match self.remove {
                true => part.remove(&file.after),
                false => part.install(&file.after, &program),
            };
            file.after = edited.map_err(|why| unusable(&path, why))?;
            files.push(file);
        }
        Ok(files)
    }

    fn notes(&self, call: &mut Call, agent: CodingAgent, changed: bool) -> Vec<String> {
        let is_off = matches!(call.policy(), Ok(None));
        let is_unreachable = self.project && !program::exists(program::NAME);
        let notes = [
            (changed && !self.dry_run).then(|| agent.adapter().next_step()),
            is_unreachable.then_some("The project's settings run `acc-lsp`, which is not on PATH."),
            is_off
                .then_some("The hooks act only in repositories where `acc-lsp init` has been run."),
        ];
        notes.into_iter().flatten().map(str::to_owned).collect()
    }
}

/// Whether `target` is set up at `level`, wholly, and with a program that is there.
pub fn health(project: &Project, target: SetupTarget, level: Level) -> Health {
    let SetupTarget::Agent(agent) = target else { return git::health(project) };
    // In the home directory, the project's files are the user's.
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    if level == Level::Project && home.as_deref() == Some(project.root()) {
        return Health::Absent;
    }
    let examine = || {
        let (mut is_present, mut faults) = (false, Vec::new());
        for (path, part) in parts(agent, level, project.root())? {
            let (text, shown) = (SettingsFile::read(&path)?.before, path.display());
            let program = part.program(&text).map_err(|why| unusable(&path, why))?;
            is_present |= program.is_some();
            faults.extend(match program {
                Some(program) if !program::exists(&program) => {
                    Some(format!("{shown} runs `{program}`, which cannot be found"))
                }
                Some(program) if part.install(&text, &program).is_ok_and(|new| new == text) => None,
                _ => Some(format!("{shown} lacks some of what setup writes")),
            });
        }
        Ok(match faults.into_iter().next() {
            _ if !is_present => Health::Absent,
            Some(fault) => Health::Unsound(fault),
            None => Health::Sound,
        })
    };
    examine().unwrap_or_else(|error: Error| Health::Unsound(error.message))
}

fn parts(agent: CodingAgent, level: Level, root: &Path) -> Result<Parts> {
    let top = match level {
        Level::Project => root.to_owned(),
        Level::User => std::env::home_dir().ok_or_else(|| {
            Error::usage("There is no home directory").hint("Set HOME, or pass --project.")
        })?,
    };
    Ok(agent.adapter().settings(&SettingsDirs { level, top }))
}

fn named_dir(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

/// Returns the directories that settings are found from. They stay even when empty, since an agent
/// may not start if its variable names a missing one.
fn anchors(root: &Path) -> Vec<PathBuf> {
    let variables =
        CodingAgent::value_variants().iter().flat_map(|it| it.adapter().dir_variables());
    let fixed = [Some(root.to_owned()), std::env::home_dir()];
    variables.copied().map(named_dir).chain(fixed).flatten().collect()
}

impl SettingsFile {
    fn read(path: &Path) -> Result<Self> {
        let bytes = files::read_if_present(path)?.unwrap_or_default();
        let text =
            String::from_utf8(bytes).map_err(|_| unusable(path, "it is not UTF-8".into()))?;
        let bom = if text.starts_with(BOM) { BOM } else { "" };
        let before = text[bom.len()..].to_owned();
        Ok(Self { path: path.to_owned(), bom, after: before.clone(), before })
    }

    fn save(&self, level: Level) -> Result<()> {
        let stays = !self.after.is_empty() || self.path.is_symlink();
        // A link stays, as a manager of dotfiles made it, and what it leads to must still parse.
        let is_json = self.path.extension().is_some_and(|it| it == "json" || it == "jsonc");
        let text = if self.after.is_empty() && is_json { "{}\n" } else { &self.after };
        let readers = match level {
            // Agents put tokens into these files later.
            Level::User => Readers::Owner,
            Level::Project => Readers::Default,
        };
        let [before, after] = [&self.before, text].map(|text| format!("{}{text}", self.bom));
        files::rewrite_planned(&self.path, readers, &before, stays.then_some(after))
    }

    fn remove_empty_parents(&self, anchors: &[PathBuf]) {
        let parents = self.path.ancestors().skip(1);
        let mut parents = parents.take_while(|dir| !anchors.iter().any(|anchor| anchor == dir));
        // The first that holds anything fails, and ends this.
        let _ = parents.try_for_each(std::fs::remove_dir);
    }

    /// Describes the change. The diff has no lines of context, which might hold a token.
    fn change(&self, with_diff: bool) -> FileChange {
        let action = match (self.before.is_empty(), self.after.is_empty()) {
            (true, _) => FileAction::Create,
            (_, true) if !self.path.is_symlink() => FileAction::Delete,
            _ => FileAction::Update,
        };
        let mut diff = Vec::new();
        if with_diff {
            let input = InternedInput::new(self.before.as_str(), self.after.as_str());
            let mut found = Diff::compute(Algorithm::Histogram, &input);
            found.postprocess_lines(&input);
            for hunk in found.hunks() {
                let sides = [('-', &input.before, hunk.before), ('+', &input.after, hunk.after)];
                for (sign, lines, range) in sides {
                    let text = |at: u32| input.interner[lines[at as usize]].trim_end();
                    diff.extend(range.map(|at| format!("{sign}{}", text(at))));
                }
            }
        }
        FileChange { path: self.path.display().to_string(), action, diff }
    }
}

fn is_within(root: &Path, path: &Path) -> bool {
    files::resolve(path, &mut 0).is_some_and(|real| real.starts_with(root))
}

fn unusable(path: &Path, why: String) -> Error {
    Error::new(FailureKind::Config, format!("Cannot edit {}: {why}", path.display()))
        .hint("Nothing was changed. Mend the file, and run this again.")
}
