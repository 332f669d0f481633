//! Code actions: the fixes of the diagnostics at the cursor, and what can be done about ownership.

use std::collections::BTreeSet;

use tower_lsp_server::ls_types::{self as lsp, CodeAction, CodeActionKind, CodeActionOrCommand};

use super::convert::{Columns, label};
use super::workspaces::Workspace;
use super::{commands, diagnostics};
use crate::common::diagnostics::{Action, Code, Fix};
use crate::common::error::Result;
use crate::conflicts::rules::resolve_actions;
use crate::live::Facts;

/// Not a `source` or `quickfix` kind, which editors may apply by themselves on save.
const OWNERSHIP: CodeActionKind = CodeActionKind::new("acc");

pub(super) fn at(
    workspace: &Workspace,
    path: &str,
    params: &lsp::CodeActionParams,
) -> Result<Vec<CodeActionOrCommand>> {
    let is_here = |range: &lsp::Range| {
        range.start.line <= params.range.end.line && params.range.start.line <= range.end.line
    };
    let is_asked = params.context.trigger_kind != Some(lsp::CodeActionTriggerKind::AUTOMATIC);
    let file = workspace.live.facts(path)?.unwrap_or_default();
    // Finding the symbols takes a parse, which is too much for every move of the cursor.
    let mut targets = match file.ownership.is_some() && (is_asked || !file.symbols.is_empty()) {
        true => workspace.live.symbols_at(path, params.range.start.line)?,
        false => Vec::new(),
    };
    let is_held = |it: &Facts| it.ownership.as_ref().is_some_and(|ownership| !ownership.writable);
    targets.insert(if is_held(&file) { 0 } else { targets.len() }, file);
    let offers: Vec<Fix> = targets.iter().flat_map(Facts::offers).collect();
    let mut actions = Vec::new();
    let mut is_violation = false;
    for (diagnostic, shown) in diagnostics::on_file(workspace, path)?
        .into_iter()
        .filter(|(_, shown)| is_here(&shown.range))
    {
        is_violation |= diagnostic.code == Code::ACC102;
        // Asking for the claim is the gentlest way out, so it comes before overruling its holder.
        let held = targets.iter().find(|it| diagnostic.code == Code::ACC102 && is_held(it));
        let policy = workspace.project().main_config().settings.multi_agent.conflict_policy;
        let gentle = held.map(Facts::offers).unwrap_or_default();
        for fix in gentle
            .iter()
            .chain(&diagnostic.fixes)
            .chain(&resolve_actions::offers(&diagnostic, policy))
        {
            let diagnostics = Some(vec![shown.clone()]);
            actions.extend(
                action(workspace, fix, CodeActionKind::QUICKFIX)
                    .map(|action| CodeAction { diagnostics, ..action }),
            );
        }
    }
    // Unasked, these would light the bulb on every line of every file.
    if is_asked || is_violation {
        actions.extend(offers.iter().filter_map(|offer| action(workspace, offer, OWNERSHIP)));
    }
    let is_wanted = |kind: &CodeActionKind| {
        params.context.only.as_ref().is_none_or(|only| {
            only.iter().any(|wanted| wanted == kind || wanted.as_str().is_empty())
        })
    };
    let mut titles = BTreeSet::new();
    actions.retain(|action| {
        action.kind.as_ref().is_some_and(is_wanted) && titles.insert(action.title.clone())
    });
    Ok(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

fn action(workspace: &Workspace, fix: &Fix, kind: CodeActionKind) -> Option<CodeAction> {
    let mut action =
        CodeAction { title: label(&fix.title), kind: Some(kind), ..CodeAction::default() };
    match &fix.action {
        Action::Run { operation, params } => {
            action.command =
                Some(commands::command(workspace, &fix.title, operation, params.clone()));
        }
        Action::Replace { replace, with } => {
            let range = Columns::new(&workspace.project().text_at(replace)?).range(replace.range);
            let changes =
                [(workspace.uri(replace)?, vec![lsp::TextEdit::new(range, with.clone())])];
            action.edit = Some(lsp::WorkspaceEdit::new(changes.into()));
        }
    }
    Some(action)
}
