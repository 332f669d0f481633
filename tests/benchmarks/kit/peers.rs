//! Other programs that do part of this one's job, and how to read their answers.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use acc_tests::{Checkout, Json};

use super::{fetch, stdout};

/// Importers and what they import, as paths from the root.
pub(crate) type Edges = BTreeSet<(String, String)>;

#[derive(Clone, Copy)]
pub(crate) enum Peer {
    Ruff,
    RevDep,
    /// It knows only [`super::Input::GO_CMD`], and its edges start at packages, not at files.
    GoList,
}

impl Peer {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ruff => "ruff",
            Self::RevDep => "rev-dep",
            Self::GoList => "go list",
        }
    }

    /// Lists the imports of `project`, with no cache.
    pub(crate) fn command(self, project: &Checkout) -> Command {
        let (program, args) = match self {
            Self::Ruff => {
                (fetch::pypi("ruff", "0.17.8").join("bin/ruff"), "analyze graph --isolated")
            }
            Self::RevDep => (rev_dep(), "debug get-tree-for-cwd"),
            Self::GoList => {
                (go(), "list -e -json=ImportPath,Dir,Imports,TestImports,XTestImports ./...")
            }
        };
        let mut command = project.command(program);
        command.args(args.split(' '));
        if let Self::GoList = self {
            // The toolchain's own commands resolve only in their place. No index is kept on disk.
            command.current_dir(go_cmd()).env("GODEBUG", "goindex=0").env("GOPROXY", "off");
        }
        command
    }

    pub(crate) fn edges(self, project: &Checkout) -> Edges {
        let output = stdout(&mut self.command(project));
        let answers = serde_json::Deserializer::from_slice(&output).into_iter::<Json>();
        let mut edges = Edges::new();
        for answer in answers.map(Result::unwrap) {
            for (key, list) in answer.as_object().unwrap() {
                let items = list.as_array().into_iter().flatten();
                edges.extend(items.filter_map(|item| match self {
                    Self::Ruff => Some((key.clone(), item.as_str()?.to_owned())),
                    Self::RevDep => pair(&project.root, key, item["id"].as_str()?),
                    Self::GoList => {
                        // A package built with a profile is named `path [command]`.
                        let package = item.as_str()?.split(' ').next()?;
                        pair("cmd", answer["ImportPath"].as_str()?, package)
                    }
                }));
            }
        }
        edges.retain(|(from, to)| from != to && project.path(to).exists());
        edges
    }
}

/// An MCP server for claims, with a new database beside `project`.
pub(crate) fn claim_plane(project: &Checkout) -> Command {
    let mut command = project.command("python3");
    command.env("PYTHONPATH", fetch::pypi("claim-plane", "0.37.31"));
    command.args(["-W", "ignore", "-m", "claim_plane.mcp.server", "--db"]);
    command.arg(project.sandbox.root.join("claim-plane.db"));
    command
}

/// Both paths from `root`, if both lie below it.
fn pair(root: impl AsRef<Path>, from: &str, to: &str) -> Option<(String, String)> {
    let below = |path: &str| Some(Path::new(path).strip_prefix(&root).ok()?.to_str()?.to_owned());
    below(from).zip(below(to))
}

/// The native program, so that Node's start-up is not counted against it.
fn rev_dep() -> PathBuf {
    let platforms = fetch::npm("rev-dep", "2.19.1").with_file_name("@rev-dep");
    let installed = fs::read_dir(platforms).ok().and_then(|mut all| all.next()?.ok());
    installed.expect("rev-dep has no build for this platform").path().join("bin/rev-dep")
}

pub(crate) fn go() -> PathBuf {
    fetch::conda("go-nocgo", "1.26.3", "go")
}

/// The source of Go's own commands.
pub(crate) fn go_cmd() -> PathBuf {
    go().parent().unwrap().with_file_name("go").join("src/cmd")
}
