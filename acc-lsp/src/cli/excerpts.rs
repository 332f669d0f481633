//! Diagnostics with the source lines that they are about.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;

use crate::common::diagnostics::{Action, Diagnostic, Location, Position, Range, Severity};
use crate::common::text::plain;
use crate::project::Project;

const MAX_LINES: u32 = 6;

pub(super) fn render(project: &Project, diagnostics: &[&Diagnostic]) -> String {
    let renderer =
        if anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never {
            Renderer::plain()
        } else {
            Renderer::styled()
        };
    let render_file = |same_file: &[&Diagnostic]| {
        let ranges = same_file.iter().filter_map(|diagnostic| diagnostic.location.range);
        let last = ranges.map(|range| range.end.line as usize).max();
        let text = last.and_then(|_| project.text_at(&same_file[0].location)).unwrap_or_default();
        let lines: Vec<&str> =
            text.trim_start_matches('\u{feff}').lines().take(last.unwrap_or(0)).collect();
        same_file
            .iter()
            .map(|diagnostic| renderer.render(&[group(diagnostic, &lines)]) + "\n")
            .collect::<Vec<_>>()
    };
    let files = diagnostics.par_chunk_by(|a, b| {
        (&a.location.path, &a.location.checkout) == (&b.location.path, &b.location.checkout)
    });
    files.flat_map_iter(render_file).collect::<Vec<_>>().join("\n")
}

fn group(diagnostic: &Diagnostic, lines: &[&str]) -> Group<'static> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warn => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let title = level.primary_title(plain(&diagnostic.message)).id(diagnostic.code.to_string());
    let (group, path) = (Group::with_title(title), label(&diagnostic.location));
    let group = match diagnostic.location.range {
        Some(range) if let Some(snippet) = snippet(lines, range) => {
            group.element(snippet.path(path))
        }
        Some(range) => group.element(Origin::path(path).line(range.start.line as usize)),
        None => group.element(Origin::path(path)),
    };
    let related = diagnostic.related.iter().take(10).map(|related| {
        let line = related
            .location
            .range
            .map(|range| format!(":{}", range.start.line))
            .unwrap_or_default();
        Level::NOTE.message(format!(
            "{}: {}{line}",
            plain(&related.message),
            label(&related.location)
        ))
    });
    let fixes = diagnostic.fixes.iter().map(|fix| match &fix.action {
        Action::Run { operation, .. } => {
            Level::HELP.message(format!("{} (acc-lsp {operation})", plain(&fix.title)))
        }
        Action::Replace { .. } => Level::HELP.message(plain(&fix.title)),
    });
    group.elements(related.chain(fixes))
}

fn snippet(
    lines: &[&str],
    Range { start, end }: Range,
) -> Option<Snippet<'static, annotate_snippets::Annotation<'static>>> {
    let last = end.line.min(start.line + MAX_LINES - 1).min(lines.len() as u32);
    let shown =
        lines.get(start.line as usize - 1..last as usize).filter(|shown| !shown.is_empty())?;
    // `plain` keeps the number of characters, so columns still hold.
    let shown: Vec<String> = shown.iter().map(|line| plain(line)).collect();
    let byte = |Position { line, column }| {
        let (above, rest) = shown.split_at((line.min(last) - start.line) as usize);
        let column = column
            .filter(|_| line <= last)
            .and_then(|column| rest[0].char_indices().nth(column as usize - 1));
        above.iter().map(|line| line.len() + 1).sum::<usize>()
            + column.map_or(rest[0].len(), |(at, _)| at)
    };
    let annotation = AnnotationKind::Primary.span(byte(start)..byte(end));
    Some(Snippet::source(shown.join("\n")).line_start(start.line as usize).annotation(annotation))
}

fn label(location: &Location) -> String {
    plain(&match &location.checkout {
        Some(root) => format!("{root}/{}", location.path),
        None => location.path.clone(),
    })
}
