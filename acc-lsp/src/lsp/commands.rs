//! Operations as `acc/*` requests, and as the commands behind lenses and code actions.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use serde_json::{Value as Json, json};
use tower_lsp_server::ls_types::{Command, MessageType};
use tower_lsp_server::{LspServiceBuilder, jsonrpc, ls_types as lsp};

use super::asking::item;
use super::server::{LspServer, blocking};
use super::workspaces::Workspace;
use super::{asking, convert};
use crate::claims::call;
use crate::claims::caller::Caller;
use crate::claims::operation::Operation;
use crate::common::diagnostics::{Action, Location};
use crate::common::error::{Error, Result};
use crate::common::scope::ROOT;
use crate::common::text;
use crate::conflicts::commands::diff;
use crate::operations::table;
use crate::operations::table::JsonRunner;
use crate::{live, operations};

const PREFIX: &str = "acc-lsp.";
/// Asks what to do about a file's ownership.
pub(super) const CHOOSE: &str = "choose";
/// Opens the contract of a file's functionality.
pub(super) const CONTRACT: &str = "contract";
/// Lists the files that depend on a file, and returns their locations.
pub(super) const DEPENDENTS: &str = "dependents";

/// Opens what another checkout is changing in a file.
pub(super) const DIFF: &str = diff::Diff::NAME;

/// Each operation by name, with the name of its request.
static OPERATIONS: LazyLock<BTreeMap<&str, (String, JsonRunner)>> = LazyLock::new(|| {
    let all = table::requests().into_iter();
    all.map(|(name, runner)| (name, (format!("acc/{name}"), runner))).collect()
});

pub(super) fn offer_requests(
    builder: LspServiceBuilder<LspServer>,
) -> LspServiceBuilder<LspServer> {
    let builder = builder
        .custom_method("acc/projects", projects)
        .custom_method("acc/typed", LspServer::typed);
    OPERATIONS.values().fold(builder, |builder, (method, runner)| {
        builder.custom_method(method, move |server: &LspServer, params: Json| {
            let server = server.clone();
            async move {
                run(&server, *runner, params).await.map_err(convert::error) as jsonrpc::Result<Json>
            }
        })
    })
}

/// The open projects, for a client that shows results' paths as files. It cannot work them out: a
/// folder may lie below its root, or be reached through a link.
async fn projects(server: &LspServer, _: Json) -> jsonrpc::Result<Json> {
    let describe = |workspace: &Arc<Workspace>| {
        let uri = workspace.uri(&Location::new(ROOT, None))?;
        let project = workspace.project();
        let [root, ledger] =
            [project.root(), project.ledger.dir()].map(|dir| dir.to_string_lossy());
        Some(json!({ "root": root, "uri": uri, "ledger": ledger }))
    };
    let projects: Vec<Json> = server.workspaces.all().iter().filter_map(describe).collect();
    Ok(json!({ "projects": projects }))
}

pub(super) fn names() -> Vec<String> {
    OPERATIONS
        .keys()
        .chain(&[CHOOSE, CONTRACT, DEPENDENTS])
        .map(|name| format!("{PREFIX}{name}"))
        .collect()
}

pub(super) fn command(workspace: &Workspace, title: &str, name: &str, mut params: Json) -> Command {
    params["root"] = json!(workspace.project().root().to_string_lossy());
    Command::new(convert::label(title), format!("{PREFIX}{name}"), Some(vec![params]))
}

/// Tells the operation when its request is cancelled, which drops the future that holds this.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

async fn run(server: &LspServer, runner: JsonRunner, mut params: Json) -> Result<Json> {
    let workspace = workspace_of(server, &mut params)?;
    let guard = CancelOnDrop(Arc::default());
    let mut caller = Caller { cancelled: guard.0.clone(), ..workspace.live.caller.clone() };
    // A request that names a worker is an agent's, whose questions are not the person's to answer.
    caller.asker = asking::asker(server, &caller).filter(|_| params["worker"].is_null());
    blocking(move || {
        let result = runner(params, workspace.project(), &caller);
        workspace.live.poke();
        result
    })
    .await
}

/// Takes `root` out of the parameters. Without it, an absolute path among them picks the project.
fn workspace_of(server: &LspServer, params: &mut Json) -> Result<Arc<Workspace>> {
    if params.as_array().is_some_and(Vec::is_empty) {
        // Lua writes an empty table as a list.
        *params = json!({});
    }
    let fields =
        params.as_object_mut().ok_or_else(|| Error::usage("The parameters must be an object"))?;
    match fields.remove("root") {
        Some(Json::String(root)) => server.workspaces.pick(Some(&root)),
        None | Some(Json::Null) => {
            let named = operations::first_path(params);
            let absolute = named.filter(|path| std::path::Path::new(path).is_absolute());
            server.workspaces.pick(absolute).or_else(|_| server.workspaces.pick(None))
        }
        Some(_) => Err(Error::usage("`root` must be a path or a file URI")),
    }
}

pub(super) async fn execute(server: &LspServer, params: lsp::ExecuteCommandParams) -> Result<Json> {
    let name = params.command.strip_prefix(PREFIX).unwrap_or_default();
    let mut argument = params.arguments.into_iter().next().unwrap_or(json!({}));
    if name == DIFF {
        let quiet = argument.as_object_mut().and_then(|fields| fields.remove("quiet"));
        let result = perform(server, name, argument).await?;
        if quiet != Some(Json::Bool(true)) {
            crate::lsp::elsewhere::show(server, result.clone()).await?;
        }
        return Ok(result);
    }
    if OPERATIONS.contains_key(name) {
        return perform(server, name, argument).await;
    }
    if ![CHOOSE, CONTRACT, DEPENDENTS].contains(&name) {
        return Err(Error::usage(format!("There is no command `{}`", params.command)));
    }
    let workspace = workspace_of(server, &mut argument)?;
    let path =
        argument["path"].as_str().ok_or_else(|| Error::usage("`path` is missing"))?.to_owned();
    let source = workspace.clone();
    let facts = blocking(move || {
        let place = call::Call::new(source.project(), &source.live.caller)
            .scope_parser()
            .path_or_symbol(&path)?;
        let facts = match place.symbol {
            Some(_) => source.live.facts_of_symbol(&place)?,
            None => source.live.facts(&place.path)?,
        };
        Ok(facts.unwrap_or_default())
    })
    .await?;
    let uri = |path: &str| workspace.uri(&Location::new(path, None));
    match (name, &facts.functionality) {
        (CHOOSE, _) if argument["quiet"] == true => {
            let offered = facts.offers().into_iter().filter_map(|offer| match offer.action {
                Action::Run { operation, params } => {
                    Some(command(&workspace, &offer.title, operation, params))
                }
                Action::Replace { .. } => None,
            });
            let commands: Vec<Command> = offered.collect();
            return Ok(json!({ "question": question(&facts), "commands": commands }));
        }
        (CHOOSE, _) => {
            let (server, workspace) = (server.clone(), workspace.clone());
            tokio::spawn(async move { choose(&server, &workspace, facts).await });
        }
        (CONTRACT, Some(functionality)) => match functionality.contract.as_deref().and_then(uri) {
            Some(uri) => server.show_document(uri),
            None => server.say(
                MessageType::INFO,
                &format!(
                    "`{}` has no AGENTS.md; one there would be its contract",
                    functionality.id
                ),
            ),
        },
        (_, Some(functionality)) => {
            let dependents = &functionality.dependents;
            if argument["quiet"] != true {
                let listed = text::list(dependents.iter().map(|dependent| &dependent.name));
                let who = if dependents.is_empty() { "no other file" } else { &listed };
                server.say(MessageType::INFO, &format!("`{}` is used by {who}", facts.path));
            }
            let start = |line: u32| lsp::Position::new(line - 1, 0);
            let locate = |live::DependentLink { path, line, .. }: &live::DependentLink| {
                Some(lsp::Location::new(uri(path)?, lsp::Range::new(start(*line), start(*line))))
            };
            return Ok(json!(dependents.iter().filter_map(locate).collect::<Vec<_>>()));
        }
        (_, None) => {}
    }
    Ok(Json::Null)
}

/// Runs an operation for a person, who has no result to read and so is told if it did not work.
async fn perform(server: &LspServer, name: &str, params: Json) -> Result<Json> {
    let result = run(server, OPERATIONS[name].1, params).await?;
    let message = result["message"].as_str().or(result["diagnostics"][0]["message"].as_str());
    match (result["status"].as_str(), message) {
        (Some("refused" | "disabled" | "open"), Some(message)) => {
            server.say(MessageType::WARNING, message)
        }
        // It names the side that gave way, and the recovery ref.
        (Some("resolved"), Some(message)) => server.say(MessageType::INFO, message),
        _ => result["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str).for_each(
            |warning| {
                server.say(MessageType::INFO, warning);
            },
        ),
    }
    Ok(result)
}

fn question(facts: &live::Facts) -> String {
    let line =
        facts.ownership.as_ref().map_or(facts.path.clone(), crate::lsp::lenses::ownership_line);
    convert::label(&line)
}

async fn choose(server: &LspServer, workspace: &Workspace, facts: live::Facts) {
    let offers = facts.offers();

    let items = offers.iter().map(|offer| item(&offer.title)).collect();
    let asked =
        server.client.show_message_request(MessageType::INFO, question(&facts), Some(items));
    let Ok(Some(chosen)) = asked.await else { return };
    let offer = offers.into_iter().find(|offer| item(&offer.title).title == chosen.title);
    if let Some(Action::Run { operation, mut params }) = offer.map(|offer| offer.action) {
        params["root"] = json!(workspace.project().root().to_string_lossy());
        if let Err(error) = perform(server, operation, params).await {
            server.say(MessageType::ERROR, &error.to_string());
        }
    }
}
