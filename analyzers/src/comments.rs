//! Tells a source file's code from its comments and docstrings.

use std::hash::Hasher;

use rustc_hash::FxHasher;
use tree_sitter::Parser;

use crate::cursor::BOM;
use crate::extract::is_binary;
use crate::parse::Budget;
use crate::{Language, MAX_OUTLINE_BYTES};

/// Each line that has code, from 0, with a hash of that code. Comments, docstrings and the space
/// between tokens play no part. `None` if the file cannot be parsed.
pub fn code_lines(path: &str, bytes: &[u8]) -> Option<Vec<(u32, u32)>> {
    let syntax = &Language::of(path)?.analyzer().syntax;
    if bytes.len() > MAX_OUTLINE_BYTES || is_binary(bytes) {
        return None;
    }
    let text = [bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes), b"\n"].concat();
    let mut parser = Parser::new();
    parser.set_language(&(syntax.grammar)(path)).ok()?;
    let tree = Budget::for_bytes(text.len()).parse(&mut parser, &text)?;

    let mut code = Code {
        text: &text,
        indentation_is_code: syntax.indentation_is_code,
        read: 0,
        line: 0,
        lines: Vec::new(),
    };
    let mut pending = vec![(tree.root_node(), false)];
    while let Some((node, is_statement)) = pending.pop() {
        let kind = node.kind();
        let is_directive = |it: &&str| text[node.byte_range()].starts_with(it.as_bytes());
        let is_comment = (node.is_named() && kind.ends_with("comment"))
            || (is_statement && (syntax.is_docstring)(node));
        if is_comment || node.child_count() == 0 || kind.contains("string") {
            code.advance(node.start_byte(), Piece::Gap);
            let is_ignored = is_comment && !syntax.directives.iter().any(is_directive);
            code.advance(node.end_byte(), if is_ignored { Piece::Comment } else { Piece::Token });
        } else {
            let holds_statements = matches!(kind, "module" | "block")
                || (kind == "expression_statement" && node.child_count() == 1);
            let first = pending.len();
            pending.extend(node.children(&mut node.walk()).map(|it| (it, holds_statements)));
            pending[first..].reverse();
        }
    }
    code.advance(text.len(), Piece::Gap);
    Some(code.lines.into_iter().map(|(line, hash)| (line, hash.finish() as u32)).collect())
}

#[derive(Copy, Clone, PartialEq)]
enum Piece {
    Token,
    Comment,
    /// White space, and whatever the parser skipped.
    Gap,
}

struct Code<'a> {
    text: &'a [u8],
    indentation_is_code: bool,
    read: usize,
    line: u32,
    lines: Vec<(u32, FxHasher)>,
}

impl Code<'_> {
    fn advance(&mut self, end: usize, piece: Piece) {
        let start = self.read;
        self.read = end.max(start);
        let bytes = &self.text[start..self.read];
        // A statement may end in a token that is a line break.
        let is_spacing = piece == Piece::Gap || bytes.trim_ascii().is_empty();
        for (index, part) in bytes.split(|byte| *byte == b'\n').enumerate() {
            self.line += u32::from(index > 0);
            let part = part.strip_suffix(b"\r").unwrap_or(part);
            let part = if is_spacing { part.trim_ascii() } else { part };
            let is_past_end = self.read == self.text.len() && part.is_empty();
            if piece == Piece::Comment || (is_spacing && part.is_empty()) || is_past_end {
                continue;
            }
            if self.lines.last().is_none_or(|(line, _)| *line != self.line) {
                let mut hash = FxHasher::default();
                if self.indentation_is_code && index == 0 {
                    let before = self.text[..start].iter().rev();
                    hash.write_usize(before.take_while(|byte| **byte != b'\n').count());
                }
                self.lines.push((self.line, hash));
            }
            self.lines.last_mut().into_iter().for_each(|(_, hash)| hash.write(part));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_docstrings_leave_the_code_as_it_is() {
        let python = "def f(a):\n    if a:\n        g('x')\n    h()\n";
        let (rust, script) = ("fn f() {\n    g(1, \"a b\");\n}\n", "const a = `x\ny`;\nf(a);\n");
        let go = "package a\n\ntype T struct {\n\tA int\n}\n";
        for (path, text, old, new, is_same) in [
            ("a.py", python, "def", "\"\"\"Module.\"\"\"\n# Why.\ndef", true),
            ("a.py", python, "    if", "    '''Does f.\n\n    Well.\n    '''\n    if", true),
            ("a.py", python, "    if", "    f'{g()}'\n    if", false),
            ("a.py", python, "    h()", "        h()", false),
            ("a.py", python, "'x'", "'# x'", false),
            ("a.rs", rust, "fn", "//! Crate.\n\n/// Does f.\nfn", true),
            ("a.rs", rust, "(1,", "(/* count */ 1,", true),
            ("a.rs", rust, "a b", "a  b", false),
            ("a.rs", rust, "    g(1, \"a b\");", "/*\n    g(1, \"a b\");\n*/", false),
            ("a.ts", script, "f(a);", "/** Calls. */\nf(a); // Once.", true),
            ("a.ts", script, "\ny", "\n// x\ny", false),
            ("a.ts", script, "\ny", "\n\ny", false),
            ("a.go", go, "\tA int", "\t// A counts.\n\tA   int // From 1.", true),
            ("a.go", go, "package", "//go:build linux\n\npackage", false),
        ] {
            let code = |text: &str| {
                let lines = code_lines(path, text.as_bytes()).unwrap();
                Vec::from_iter(lines.into_iter().map(|(_, hash)| hash))
            };
            assert_eq!(code(text) == code(&text.replacen(old, new, 1)), is_same, "{new}");
        }
    }
}
