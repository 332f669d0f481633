//! Between the core's terms and the protocol's: paths and URIs, columns and UTF-16.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use tower_lsp_server::ls_types::Uri;
use tower_lsp_server::{jsonrpc, ls_types as lsp};

use crate::common::diagnostics::{Code, Position, Range, Severity};
use crate::common::error::{Error, FailureKind};
use crate::common::text::{fence, plain};
use crate::platform;
use crate::platform::files;

/// Returns the path that a `file:` URI names, with links resolved, so that every spelling is one path.
pub(super) fn path(uri: &Uri) -> Option<PathBuf> {
    files::resolve(&written_path(uri)?, &mut 0)
}

pub(super) fn written_path(uri: &Uri) -> Option<PathBuf> {
    if !uri.scheme().as_str().eq_ignore_ascii_case("file") {
        return None;
    }
    platform::path_of_uri(uri.authority().map(|authority| authority.host()), uri.path().as_str())
}

/// The lines of a text, to count columns in.
pub(super) struct Columns<'a>(Vec<&'a str>);

impl<'a> Columns<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').split('\n');
        Self(lines.map(|line| line.strip_suffix('\r').unwrap_or(line)).collect())
    }

    /// A position past the end of the text moves to its last line.
    pub(super) fn position(&self, Position { line, column }: Position) -> lsp::Position {
        let line = (line.saturating_sub(1) as usize).min(self.0.len() - 1);
        let before =
            self.0[line].chars().take(column.map_or(usize::MAX, |column| column as usize - 1));
        lsp::Position::new(line as u32, before.map(char::len_utf16).sum::<usize>() as u32)
    }

    /// Converts a range, or with none returns the first line.
    pub(super) fn range(&self, range: Option<Range>) -> lsp::Range {
        let Range { start, end } = range.unwrap_or(Range::of_lines(&(0..1)));
        lsp::Range::new(self.position(start), self.position(end))
    }

    /// All of a line, counted from 1.
    pub(super) fn line(&self, line: u32) -> lsp::Range {
        self.range(Some(Range::of_lines(&(line - 1..line))))
    }
}

/// The byte at a position. One past the end of its line, or of the text, is that end.
pub(super) fn offset(text: &str, position: lsp::Position) -> usize {
    let start: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
    let mut units = 0;
    let before = text[start..].chars().take_while(|c| {
        units += c.len_utf16();
        units <= position.character as usize && !matches!(c, '\r' | '\n')
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

pub(super) fn apply(text: &mut String, change: lsp::TextDocumentContentChangeEvent) {
    let Some(range) = change.range else {
        *text = change.text;
        return;
    };
    let (start, end) = (offset(text, range.start), offset(text, range.end));
    text.replace_range(start.min(end)..start.max(end), &change.text);
}

pub(super) fn severity(severity: Severity) -> lsp::DiagnosticSeverity {
    match severity {
        Severity::Error => lsp::DiagnosticSeverity::ERROR,
        Severity::Warn => lsp::DiagnosticSeverity::WARNING,
        Severity::Info => lsp::DiagnosticSeverity::INFORMATION,
    }
}

/// A link to the code's page of the manual, which is unpacked into the cache so that it opens
/// with no network.
pub(super) fn documentation(code: Code) -> Option<lsp::CodeDescription> {
    let page =
        platform::cache_dir().ok()?.join(env!("CARGO_PKG_VERSION")).join(format!("{code}.md"));
    if !page.exists() {
        files::write(&page, &code.markdown()).ok()?;
    }
    Some(lsp::CodeDescription { href: Uri::from_file_path(page)? })
}

pub(super) fn error(error: Error) -> jsonrpc::Error {
    const REQUEST_FAILED: i64 = -32803;
    let code = match error.kind {
        FailureKind::Usage => jsonrpc::ErrorCode::InvalidParams,
        FailureKind::Bug => jsonrpc::ErrorCode::InternalError,
        _ => jsonrpc::ErrorCode::ServerError(REQUEST_FAILED),
    };
    jsonrpc::Error {
        code,
        message: error.to_string().into(),
        data: serde_json::to_value(error).ok(),
    }
}

/// Whether this process's one client reads no markup in labels, and draws a zero-width space.
static IS_TERMINAL: AtomicBool = AtomicBool::new(false);

/// Any client that is not known may be built on VS Code.
pub(super) fn note_client(name: &str) {
    let is_terminal = ["neovim", "helix"].iter().any(|known| name.eq_ignore_ascii_case(known));
    IS_TERMINAL.store(is_terminal, Ordering::Relaxed);
}

/// What keeps VS Code from drawing `$(name)` as an icon and `[a](b)` as a link.
fn separator() -> &'static str {
    if IS_TERMINAL.load(Ordering::Relaxed) { "" } else { "\u{200b}" }
}

/// Text for a lens, a title or a message.
pub(super) fn label(text: &str) -> String {
    let gap = separator();
    plain(text).replace("$(", &format!("${gap}(")).replace("](", &format!("]{gap}("))
}

/// Text for Markdown.
pub(super) fn escaped(text: &str) -> String {
    let text = plain(text);
    let fence = fence(&text, 1);
    // In a code span nothing is markup, and a bare address is not turned into a link.
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", text.replace("$(", &format!("${}(", separator())))
}
