//! Help with writing contracts and the config: links, completion and hover.

use serde_json::Value as Json;
use tower_lsp_server::ls_types::{
    self as lsp, CompletionItem, CompletionItemKind, DocumentLink, Hover,
};

use super::convert;
use super::convert::Columns;
use super::lenses::markdown;
use super::workspaces::Workspace;
use crate::common::diagnostics::Location;
use crate::config;
use crate::config::assist;
use crate::graph::indexer;
use crate::graph::rules::graph;

/// Each declared dependency leads to its contract, or to the file or directory that it names.
pub(super) fn links(workspace: &Workspace, path: &str) -> Option<Vec<DocumentLink>> {
    let (dir, project) = (graph::boundary_of(path)?, workspace.project());
    let text = project.text(path).filter(|_| project.is_configured())?;
    let (columns, graph) = (Columns::new(&text), indexer::graph(project));
    let link = |dependency: &graph::declared::Dependency| {
        let target = graph
            .contracts
            .get(&dependency.path)
            .map_or(&dependency.path, |contract| &contract.path);
        let target = workspace.uri(&Location::new(target, None));
        DocumentLink {
            range: columns.range(Some(dependency.range)),
            target,
            tooltip: None,
            data: None,
        }
    };
    Some(graph.declared.get(dir)?.dependencies.iter().map(link).collect())
}

pub(super) fn completions(
    workspace: &Workspace,
    path: &str,
    position: lsp::Position,
) -> Option<Vec<CompletionItem>> {
    let project = workspace.project();
    let dir = graph::boundary_of(path);
    let text = project.buffer(path).filter(|_| path == config::PATH || dir.is_some())?;
    let before = &text[..convert::offset(&text, position)];
    let typed = before
        .rsplit(|c: char| c.is_whitespace() || "`,[{:\"'".contains(c))
        .next()
        .unwrap_or_default();
    let typed = typed.rsplit("](").next().unwrap_or(typed);
    let lead = &before[..before.len() - typed.len()];
    let start = lsp::Position::new(
        position.line,
        position.character.saturating_sub(typed.encode_utf16().count() as u32),
    );
    let item = |label: &str, insert: String, kind, documentation: Option<&str>| CompletionItem {
        label: convert::label(label),
        kind: Some(kind),
        documentation: documentation.map(|text| lsp::Documentation::String(text.to_owned())),
        text_edit: Some(lsp::TextEdit::new(lsp::Range::new(start, position), insert).into()),
        ..CompletionItem::default()
    };
    let Some(dir) = dir else {
        let offer = |suggestion: assist::Suggestion| match suggestion.is_key {
            true => item(
                &suggestion.text,
                format!("{}: ", suggestion.text),
                CompletionItemKind::PROPERTY,
                suggestion.description,
            ),
            false => {
                let space = if lead.ends_with(':') { " " } else { "" };
                item(
                    &suggestion.text,
                    format!("{space}{}", suggestion.text),
                    CompletionItemKind::VALUE,
                    None,
                )
            }
        };
        return Some(assist::suggestions(before).into_iter().map(offer).collect());
    };
    let graph = indexer::graph(project);
    graph
        .contracts
        .get(dir)?
        .listing
        .as_ref()
        .filter(|listing| listing.lines.contains(&(position.line + 1)))?;
    let undeclared = graph.undeclared(dir).into_iter();
    let offer = |(rank, id): (usize, &str)| {
        let purpose = graph.contracts.get(id).and_then(|contract| contract.sections.get("purpose"));
        let is_marked = lead.ends_with(['`', '(']);
        let insert = if is_marked { id.to_owned() } else { graph::declared::entry(&graph, id) };
        CompletionItem {
            sort_text: Some(format!("{rank:06}")),
            ..item(id, insert, CompletionItemKind::FOLDER, purpose.map(String::as_str))
        }
    };
    Some(undeclared.enumerate().map(offer).collect())
}

/// A setting's documentation, from the schema.
pub(super) fn hover(workspace: &Workspace, position: lsp::Position) -> Option<Hover> {
    let text = workspace.project().buffer(config::PATH)?;
    let (key, schema) = assist::setting_at(&text, convert::offset(&text, position))?;
    let default =
        Some(&schema["default"]).filter(|default| !matches!(default, Json::Null | Json::Object(_)));
    let default = default.map(|default| format!("\n\nDefault: `{default}`")).unwrap_or_default();
    markdown(format!(
        "**{}**\n\n{}{default}",
        key.replace('_', "\\_"),
        schema["description"].as_str()?
    ))
}
