//! One file's facts in three forms: lenses, and for editors without them, inlay hints and hover.

use serde_json::{Value as Json, json};
use tower_lsp_server::ls_types::{self as lsp, CodeLens, Hover, InlayHint};

use super::commands::{CHOOSE, CONTRACT, DEPENDENTS, DIFF};
use super::convert::{Columns, escaped, label};
use super::workspaces::Workspace;
use super::{commands, elsewhere};
use crate::claims::commands::owner::Ownership;
use crate::claims::rules::claims::Mode;
use crate::claims::views::ClaimView;
use crate::common::error::Result;
use crate::common::text::{count, shorten};
use crate::live::{Facts, SymbolFacts};

/// One thing to say on a line, and the command that a click on it runs.
struct Remark {
    line: u32,
    text: String,
    command: &'static str,
    params: Json,
    /// For a client that draws lenses itself: their `kind`, and the `note` that it may shorten.
    data: Json,
}

impl Remark {
    fn new(kind: &str, line: u32, text: String, command: &'static str, path: &str) -> Self {
        let (params, data) = (json!({ "path": format!("./{path}") }), json!({ "kind": kind }));
        Self { line, text, command, params, data }
    }
}

fn remarks(facts: &Facts) -> Vec<Remark> {
    let top = |text, command| Remark::new(command, 1, text, command, &facts.path);
    let mut remarks = Vec::new();
    // The owner comes first: it is what must not be cut off in a narrow window.
    remarks.extend(facts.ownership.iter().map(|ownership| {
        let note = ownership.claim.as_ref().and_then(note).map(|note| label(&note));
        let data = json!({ "kind": "owner", "note": note });
        Remark { data, ..top(ownership_line(ownership), CHOOSE) }
    }));
    if let Some(functionality) = &facts.functionality {
        let name = if functionality.id == "." { "project root" } else { &functionality.id };
        remarks.push(top(name.to_owned(), CONTRACT));
        remarks.extend(
            functionality
                .is_source
                .then(|| top(count(functionality.dependents.len(), "dependent"), DEPENDENTS)),
        );
        if functionality.is_contract {
            let names: Vec<&str> =
                functionality.dependents.iter().take(4).map(|dependent| &*dependent.name).collect();
            let more = if functionality.dependents.len() > names.len() { ", …" } else { "" };
            let listed = if names.is_empty() {
                String::new()
            } else {
                format!(": {}{more}", names.join(", "))
            };
            remarks.push(top(
                format!("{}{listed}", count(functionality.dependents.len(), "dependent")),
                DEPENDENTS,
            ));
        }
    }
    for (at, import) in facts.imports.iter().enumerate() {
        let ClaimView { scope, worker, automatic, .. } = &import.claim;
        let is_said = facts.imports[..at].iter().any(|earlier| earlier.claim.scope == *scope);
        let text = match is_said && !automatic {
            true => format!("{scope}: claimed by {worker}"),
            false => format!("{scope}: {}", claim_line(&import.claim, worker)),
        };
        remarks.push(Remark::new("import", import.line, text, CHOOSE, &import.target));
    }
    for SymbolFacts { line, name, claim, mine } in &facts.symbols {
        let who = if *mine { "you" } else { &claim.worker };
        let text = match claim.mode {
            Mode::Write => format!("{name}: {}", claim_line(claim, who)),
            Mode::Read => format!("{name}: read by {who}"),
        };
        remarks.push(Remark::new("symbol", *line, text, CHOOSE, &claim.scope));
    }
    for change in &facts.changes {
        let mut remark =
            Remark::new("change", change.line, elsewhere::title(change), DIFF, &facts.path);
        (remark.params["of"], remark.params["cached"]) = (json!(change.checkout.root), json!(true));
        remarks.push(remark);
    }
    remarks.sort_by_key(|remark| remark.line);
    remarks
}

fn note(claim: &ClaimView) -> Option<String> {
    claim.note.as_ref().or(claim.task.as_ref()).map(|note| shorten(note, 60))
}

/// "claimed by ada · rewriting login · 28m left".
fn claim_line(claim: &ClaimView, who: &str) -> String {
    if claim.automatic {
        return format!("being edited by {who}");
    }
    let note = note(claim).map(|note| format!(" · {note}"));
    format!("claimed by {who}{} · {}", note.unwrap_or_default(), claim.term)
}

pub(super) fn ownership_line(ownership: &Ownership) -> String {
    let is_me = |name: &String| Some(name) == ownership.you.as_ref();
    let is_part = |claim: &&ClaimView| claim.symbol.is_some() && claim.scope != ownership.path;
    let symbols =
        ownership.claims.iter().filter(is_part).filter(|it| it.mode == Mode::Write).count();
    let mut parts = vec![match &ownership.claim {
        Some(claim) => claim_line(claim, if ownership.mine { "you" } else { &claim.worker }),
        None if symbols > 0 => format!("{} claimed", count(symbols, "symbol")),
        None => "free".to_owned(),
    }];
    match ownership.queue.iter().position(|waiting| is_me(&waiting.worker)) {
        Some(ahead) => parts.push(format!("you are number {} in the queue", ahead + 1)),
        None if !ownership.queue.is_empty() => {
            parts.push(format!("{} waiting", ownership.queue.len()))
        }
        None => {}
    }
    let others = ownership
        .claims
        .iter()
        .filter(|claim| !is_me(&claim.worker) && Some(&claim.worker) != ownership.owner.as_ref());
    let here = ownership.claim.as_ref().filter(|claim| claim.automatic).map(|it| &it.checkout);
    parts.extend(others.filter(|claim| !is_part(claim)).take(2).filter_map(
        |claim| match claim.mode {
            Mode::Write if claim.automatic && here == Some(&claim.checkout) => {
                Some(format!("{} is editing it too", claim.worker))
            }
            Mode::Read => Some(format!("read by {}", claim.worker)),
            Mode::Write => {
                claim.automatic.then(|| format!("{} is editing it elsewhere", claim.worker))
            }
        },
    ));
    if ownership.stale.is_some() {
        parts[0] = format!("stale: {}", parts[0]);
        parts.push("the team's ledger is out of reach".to_owned());
    }
    let line = parts.join(" · ");
    format!("{}{}", line[..1].to_uppercase(), &line[1..])
}

pub(super) fn lenses(workspace: &Workspace, path: &str) -> Result<Vec<CodeLens>> {
    let lens = |remark: Remark| {
        let start = lsp::Position::new(remark.line - 1, 0);
        let command = commands::command(workspace, &remark.text, remark.command, remark.params);
        CodeLens {
            range: lsp::Range::new(start, start),
            command: Some(command),
            data: Some(remark.data),
        }
    };
    Ok(workspace.live.facts(path)?.iter().flat_map(remarks).map(lens).collect())
}

pub(super) fn hints(
    workspace: &Workspace,
    path: &str,
    range: lsp::Range,
) -> Result<Vec<InlayHint>> {
    let remarks: Vec<Remark> = workspace.live.facts(path)?.iter().flat_map(remarks).collect();
    let text = workspace.project().text(path).unwrap_or_default();
    let columns = Columns::new(&text);
    let hint = |same_line: &[Remark]| InlayHint {
        position: columns.line(same_line[0].line).end,
        label: label(&same_line.iter().map(|remark| &*remark.text).collect::<Vec<_>>().join(" | "))
            .into(),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    };
    let hints = remarks.chunk_by(|a, b| a.line == b.line).map(hint);
    Ok(hints
        .filter(|hint| (range.start.line..=range.end.line).contains(&hint.position.line))
        .collect())
}

/// Returns the hover of a line that has a lens. The language's own server keeps all other lines.
pub(super) fn hover(
    workspace: &Workspace,
    path: &str,
    position: lsp::Position,
) -> Result<Option<Hover>> {
    let Some(facts) = workspace.live.facts(path)? else { return Ok(None) };
    let describe = |claim: &ClaimView| {
        let verb = match claim.mode {
            Mode::Read => "is read",
            Mode::Write if claim.automatic => "is being edited",
            Mode::Write => "is claimed",
        };
        let mut line = format!(
            "{} {verb} by {}, {}",
            escaped(&claim.scope),
            escaped(&claim.worker),
            claim.term
        );
        for (name, value) in [
            ("Note", &claim.note),
            ("Task", &claim.task),
            ("Branch", &claim.branch),
            ("Checkout", &claim.checkout),
        ] {
            line.extend(value.iter().map(|value| format!("\n- {name}: {}", escaped(value))));
        }
        line
    };
    let mut paragraphs = Vec::new();
    if position.line == 0 {
        if let Some(ownership) = &facts.ownership {
            paragraphs
                .extend(ownership.owner.is_none().then(|| format!("{} is free", escaped(path))));
            paragraphs.extend(ownership.claims.iter().map(describe));
            paragraphs.extend(
                ownership
                    .queue
                    .iter()
                    .map(|waiting| format!("{} is in the queue", escaped(&waiting.worker))),
            );
        }
        paragraphs.extend(facts.functionality.iter().map(|functionality| {
            let dependents = count(functionality.dependents.len(), "dependent");
            format!("Functionality {}; this file has {dependents}", escaped(&functionality.id))
        }));
    }
    let imports = facts.imports.iter().filter(|import| import.line - 1 == position.line);
    paragraphs.extend(imports.map(|import| describe(&import.claim)));
    // The first line already lists every claim on the file.
    let symbols = facts.symbols.iter().filter(|it| it.line > 1 && it.line - 1 == position.line);
    paragraphs.extend(symbols.map(|symbol| describe(&symbol.claim)));
    let changes = facts.changes.iter().filter(|change| change.line - 1 == position.line);
    paragraphs.extend(changes.map(elsewhere::paragraph));
    Ok(markdown(paragraphs.join("\n\n")))
}

pub(super) fn markdown(value: String) -> Option<Hover> {
    let content = lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value };
    (!content.value.is_empty())
        .then_some(Hover { contents: lsp::HoverContents::Markup(content), range: None })
}
