//! `diff`: what other checkouts have done to a file since they left the base.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::changes::rules::changes::ChangeStatus;
use crate::changes::rules::unexamined;
use crate::changes::{scan, summaries};
use crate::claims::call::Call;
use crate::claims::operation::Operation;
use crate::claims::rules::checkouts::Checkout;
use crate::claims::rules::workers;
use crate::common::diagnostics::Range;
use crate::common::error::{Error, Result};
use crate::common::patch;
use crate::conflicts::rules::forecast::elsewhere;
use crate::conflicts::rules::forecast::elsewhere::Changer;
use crate::ledger::rules::records::{Filter, State};
use crate::platform::files;
use crate::project::upkeep::Needs;

/// Show what other checkouts are changing in a file
#[derive(Debug, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// A file
    pub path: String,
    /// Only this worker's, worktree's or branch's change; or that of the checkout with this root
    #[arg(long, value_name = "NAME")]
    pub of: Option<String>,
    /// Take the ledger's word for who changes the file, without looking at the checkouts first
    #[arg(long)]
    #[serde(default)]
    pub cached: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Diffs {
    pub path: String,
    pub diffs: Vec<DiffView>,
    /// What to say if no checkout changes the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct DiffView {
    pub worker: Option<String>,
    /// The checkout's root.
    pub checkout: String,
    pub branch: Option<String>,
    /// Whose it is: "`ada` in worktree `auth`".
    pub title: String,
    pub status: ChangeStatus,
    /// Where a `deleted` file lives on. `text` is then that file's.
    pub moved_to: Option<String>,
    pub unsaved: bool,
    /// What the texts leave out.
    pub note: Option<String>,
    /// The file where the checkout left the base, and on its disk. `None` if absent, or not text.
    pub base: Option<String>,
    pub text: Option<String>,
    pub patch: String,
}

impl Operation for Diff {
    const NAME: &'static str = "diff";
    type Output = Diffs;

    fn needs(&self, _: &mut Call) -> Result<Needs> {
        Ok(Needs::summaries_if(!self.cached))
    }

    fn run(self, call: &mut Call) -> Result<Diffs> {
        let (project, path) = (call.project, call.scope_parser().path(&self.path)?);
        if project.root().join(&path).is_dir() {
            return Err(Error::usage(format!("`{path}` is a directory")).hint(
                "Name a file. `acc-lsp agents inspect NAME` lists a worker's changed files.",
            ));
        }
        let changers = call.read(|state, viewer| {
            let mut changers = elsewhere::changers(state, &path)?;
            match &self.of {
                Some(name) => keep_named(state, &mut changers, name)?,
                None => changers.retain(|it| Some(it.checkout.id) != viewer.checkout_id()),
            }
            let with_move = |it: Changer| Ok((it.moved_to(state)?, it));
            changers.into_iter().map(with_move).collect::<Result<Vec<_>>>()
        })?;
        let (base, trees) =
            (summaries::base(project, &call.enabled_policy()?), project.location.trees());
        let mut diffs = Vec::new();
        for (moved_to, changer) in changers {
            let tree = trees.iter().find(|it| it.name == changer.checkout.name && it.root.exists());
            if let Some(tree) = tree {
                let mut sides = scan::sides(&project.location, tree, &base, &path)?;
                if let Some(moved_to) = &moved_to {
                    [_, sides[1]] = scan::sides(&project.location, tree, &base, moved_to)?;
                }
                diffs.push(DiffView::of(changer, &path, moved_to, sides));
            } else if changer.checkout.machine.is_some() {
                diffs.push(DiffView::of(changer, &path, moved_to, [None, None]));
            }
        }
        let gaps = call.read(|state, _| unexamined::all(state))?;
        let known = if gaps.is_empty() { "" } else { ", as far as is known" };
        let none = diffs.is_empty().then(|| match &self.of {
            Some(name) => format!("`{name}` has no change to `{path}`{known}"),
            None => format!("No other checkout is changing `{path}`{known}"),
        });
        let remarks = none.into_iter().chain(gaps.into_iter().map(|gap| gap.message));
        let message = remarks.reduce(|all, next| format!("{all}. {next}"));
        Ok(Diffs { path, diffs, message })
    }
}

/// Refuses a name that stands for nothing, so that a slip is not taken for "no change".
fn keep_named(state: &State, changers: &mut Vec<Changer>, name: &str) -> Result<()> {
    let worker = workers::named(state, name)?;
    let is_it = |checkout: &Checkout| {
        [Some(&checkout.name), Some(&checkout.root), checkout.branch.as_ref()]
            .into_iter()
            .flatten()
            .any(|it| it == name)
            || worker.as_ref().is_some_and(|worker| checkout.worker == Some(worker.id))
    };
    if worker.is_none() && !state.find::<Checkout>(Filter::All)?.iter().any(is_it) {
        return Err(Error::usage(format!(
            "No worker, worktree or checked-out branch is called `{name}`"
        ))
        .hint("`acc-lsp agents` lists them."));
    }
    let is_author = |it: &Changer| {
        worker.as_ref().is_some_and(|worker| it.worker.as_ref() == Some(&worker.name))
    };
    changers.retain(|it| is_it(&it.checkout) || is_author(it));
    Ok(())
}

impl DiffView {
    fn of(
        changer: Changer,
        path: &str,
        moved_to: Option<String>,
        sides: [Option<Vec<u8>>; 2],
    ) -> Self {
        let decode = |bytes: Vec<u8>| {
            let text =
                files::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
            text.trim_start_matches('\u{feff}').to_owned()
        };
        let texts = sides.map(|bytes| bytes.map(decode));
        let is_text = !texts.iter().flatten().any(|text| text.contains('\0'));
        let [base, text] = texts.map(|text| text.filter(|_| is_text));
        let paths = [path, moved_to.as_deref().unwrap_or(path)];
        let patch = patch::unified(paths, base.as_deref(), text.as_deref());
        let away = changer.checkout.machine.as_ref().map(|machine| {
            let lines = changer.hunks().iter().map(|hunk| Range::of_lines(&hunk.new));
            let lines = lines.take(20).map(|it| format!("{}-{}", it.start.line, it.end.line));
            let lines = Vec::from_iter(lines).join(", ");
            format!("Its text stays on `{}`. The changed lines there are {lines}.", machine.name)
        });
        let note = match (is_text, changer.unsaved, patch.is_empty()) {
            _ if away.is_some() => away.as_deref(),
            (false, ..) => Some("The file is binary, unreadable or too large to show."),
            (_, true, true) => {
                Some("All of this change is in an unsaved buffer, whose text only that editor has.")
            }
            (_, true, false) => Some(
                "This is the saved file. Further edits are in an unsaved buffer, whose text only \
                 that editor has.",
            ),
            (_, false, _) => None,
        };
        let moved = moved_to.as_ref().map(|path| format!("The file was moved to `{path}`."));
        let notes: Vec<&str> = moved.as_deref().into_iter().chain(note).collect();
        let note = (!notes.is_empty()).then(|| notes.join(" "));
        let (status, Changer { checkout, worker, unsaved, .. }) = (changer.status(), changer);
        let title = match &worker {
            Some(name) if *name == checkout.name => format!("`{name}`"),
            Some(name) => format!("`{name}` in {}", checkout.label()),
            None => checkout.label(),
        };
        let Checkout { root, branch, .. } = checkout;
        Self {
            worker,
            checkout: root,
            branch,
            title,
            status,
            moved_to,
            unsaved,
            note,
            base,
            text,
            patch,
        }
    }
}
