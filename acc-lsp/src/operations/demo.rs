//! `demo`: a scratch repository with real worktrees, claims, an edit in a claim and a coming break.

use std::path::{Path, PathBuf};

use super::Outcome;
use crate::claims::caller::Caller;
use crate::claims::commands::claim::ClaimCommand;
use crate::claims::commands::init::Init;
use crate::claims::commands::membership::Join;
use crate::claims::operation::Operation;
use crate::common::error::{Error, Result};
use crate::git::Git;
use crate::platform::files;
use crate::project::Project;
use crate::tasks::upkeep::UPKEEP;

macro_rules! demo_files {
    ($($path:literal),*) => {
        &[$(($path, include_str!(concat!("../../demo/", $path, ".txt")))),*]
    };
}

const FILES: &[(&str, &str)] = demo_files!(
    "AGENTS.md",
    "src/main.ts",
    "src/api/AGENTS.md",
    "src/api/routes.ts",
    "src/auth/AGENTS.md",
    "src/auth/login.ts",
    "src/auth/session.ts",
    "src/db/AGENTS.md",
    "src/db/pool.ts",
    "tests/login.test.ts"
);

/// The file to open first.
pub const FIRST_FILE: &str = "src/auth/login.ts";

/// The agent in whose claim another edits, and the folder of its worktree.
pub const HOLDER: &str = "auth-agent";

/// Builds the demo in `dir`, or in a new temporary directory, and returns its main checkout.
pub fn build(dir: Option<PathBuf>) -> Result<Project> {
    let numbered = (1..).map(|n| std::env::temp_dir().join(format!("acc-demo-{n}")));
    let dir = dir
        .or_else(|| numbered.into_iter().find(|dir| dir.symlink_metadata().is_err()))
        .unwrap_or_default();
    if dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(
            Error::refused(format!("{} is not empty", dir.display())).hint("Name a new directory.")
        );
    }
    let dir = std::path::absolute(&dir).map_err(|error| Error::io("find the directory", error))?;
    let main = dir.join("shop");
    FILES.iter().try_for_each(|(path, text)| files::write(&main.join(path), text))?;

    git(&main, &["init", "--quiet", "--initial-branch=main"])?;
    // Its agents must not show up in the user's team.
    git(&main, &["config", "acc.ledgerUrl", ""])?;
    perform(&main, "demo", Init {})?;
    git(&main, &["add", "--all"])?;
    git(&main, &["commit", "--quiet", "--no-verify", "--message=Start the shop"])?;
    let [auth, db, api] = [HOLDER, "db-agent", "api-agent"];
    for name in [auth, db, api] {
        git(&main, &["worktree", "add", "--quiet", "-b", name, &format!("../{name}")])?;
    }

    let claim = |name: &str, scope: &str, note: &str, queue: bool| {
        let (scopes, note, lease) = (vec![scope.to_owned()], Some(note.to_owned()), None);
        perform(
            &dir.join(name),
            name,
            ClaimCommand { scopes, note, queue, lease, ..ClaimCommand::default() },
        )
    };
    claim(auth, "src/auth", "adding refresh tokens", false)?;
    claim(db, "src/db", "pool timeouts", false)?;
    claim(api, "src/api", "pagination", false)?;
    claim(api, "src/auth/session.ts", "needs the session id", true)?;
    let helper = "auth-tests";
    perform(
        &dir.join(auth),
        helper,
        Join { name: helper.into(), parent: Some(auth.into()), role: None },
    )?;
    let tests = ClaimCommand {
        scopes: vec!["tests".into()],
        note: Some("token tests".into()),
        ..ClaimCommand::default()
    };
    perform(&dir.join(auth), helper, tests)?;

    edit(&dir.join(auth).join("src/auth/session.ts"), "60 * 60", "15 * 60")?;
    edit(&dir.join(api).join(FIRST_FILE), "\"Unknown user\"", "`Unknown user ${email}`")?;
    // Each of these two builds alone, and git merges them without a word.
    edit(
        &dir.join(db).join("src/db/pool.ts"),
        "connect(url: string)",
        "connect(url: string, timeout: number)",
    )?;
    edit(&dir.join(db).join("src/db/pool.ts"), "Pool(url)", "Pool(`${url}?timeout=${timeout}`)")?;
    edit(&dir.join(db).join("src/main.ts"), "/shop\")", "/shop\", 30)")?;
    edit(
        &dir.join(auth).join(FIRST_FILE),
        "import type { Pool } from \"../db/pool\";",
        "import { connect, type Pool } from \"../db/pool\";\n\nexport const tokens = connect(\"postgres://localhost/tokens\");",
    )?;
    let project = Project::open(&main, false, &UPKEEP)?;
    project
        .policy()?
        .map(|policy| crate::changes::summaries::refresh_all(&project, &policy))
        .transpose()?;
    Ok(project)
}

/// Runs git with an identity of the demo's own, whatever the user's config says.
fn git(dir: &Path, args: &[&str]) -> Result<()> {
    let settings =
        ["user.name=acc-lsp demo", "user.email=demo@example.invalid", "commit.gpgSign=false"];
    Git::at(dir)
        .run(settings.iter().flat_map(|setting| ["-c", setting]).chain(args.iter().copied()))
        .map(drop)
}

fn perform(dir: &Path, worker: &str, operation: impl Operation) -> Result<()> {
    match super::run(operation, &Project::open(dir, false, &UPKEEP)?, &Caller::named(worker))
        .outcome
    {
        Outcome::Failed(error) => Err(error),
        _ => Ok(()),
    }
}

fn edit(path: &Path, old: &str, new: &str) -> Result<()> {
    files::rewrite_text(path, files::Readers::Default, |text| {
        Ok(text.map(|it| it.replace(old, new)))
    })
}
