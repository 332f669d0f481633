//! Code actions: the fixes of the diagnostics at the cursor, and what can be done about ownership.

use tower_lsp_server::ls_types::{self as lsp, CodeAction, CodeActionKind, CodeActionOrCommand};

use super::commands;
use super::convert::{Columns, label};
use super::diagnostics;
use super::workspaces::Workspace;
use crate::rules::diagnostics::{Action, Code, Fix};
use crate::rules::error::Result;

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
    let facts = workspace.live.facts(path)?;
    let offers = facts.clone().unwrap_or_default().offers();
    let mut actions = Vec::new();
    let mut is_trespass = false;
    for (diagnostic, shown) in diagnostics::on_file(workspace, path)?
        .into_iter()
        .filter(|(_, shown)| is_here(&shown.range))
    {
        is_trespass |= diagnostic.code == Code::ACC102;
        let held_by_another = facts
            .as_ref()
            .and_then(|facts| facts.ownership.as_ref())
            .is_some_and(|ownership| !ownership.writable);
        // Asking for the claim is the gentlest way out, so it comes before overruling its holder.
        let ways_out = offers.iter().filter(|_| diagnostic.code == Code::ACC102 && held_by_another);
        for fix in ways_out.chain(&diagnostic.fixes) {
            let diagnostics = Some(vec![shown.clone()]);
            actions.extend(
                action(workspace, fix, CodeActionKind::QUICKFIX)
                    .map(|action| CodeAction { diagnostics, ..action }),
            );
        }
    }
    // Unasked, these would light the bulb on every line of every file.
    if params.context.trigger_kind != Some(lsp::CodeActionTriggerKind::AUTOMATIC) || is_trespass {
        actions.extend(offers.iter().filter_map(|offer| action(workspace, offer, OWNERSHIP)));
    }
    let is_wanted = |kind: &CodeActionKind| {
        params.context.only.as_ref().is_none_or(|only| {
            only.iter().any(|wanted| wanted == kind || wanted.as_str().is_empty())
        })
    };
    let mut titles = std::collections::BTreeSet::new();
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
