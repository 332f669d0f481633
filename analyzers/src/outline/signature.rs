//! The head of a definition as one line, without comments, attributes and values.

use tree_sitter::{Node, TreeCursor};

const MAX_CHARACTERS: usize = 300;

/// The text of `node` before the byte `end`.
pub(super) fn signature(node: Node, end: usize, text: &str) -> String {
    let mut line = String::new();
    let mut written = node.start_byte();
    let mut walk = node.walk();
    while walk.node().start_byte() < end && line.len() <= MAX_CHARACTERS * 4 {
        let at = walk.node();
        let replacement = replacement(&walk, end, &line);
        if replacement.is_none() && walk.goto_first_child() {
            continue;
        }
        let token = replacement.unwrap_or(&text[at.byte_range()]);
        if !token.is_empty() {
            let gap = &text[written.min(at.start_byte())..at.start_byte()];
            append(&mut line, token, gap);
            written = at.end_byte();
        }
        while !walk.goto_next_sibling() {
            if !walk.goto_parent() {
                return finish(line);
            }
        }
    }
    finish(line)
}

/// What is shown in place of a whole node.
fn replacement(walk: &TreeCursor, end: usize, line: &str) -> Option<&'static str> {
    let node = walk.node();
    let is_value = line.ends_with('=') && matches!(walk.field_name(), Some("value" | "right"));
    match node.kind() {
        "decorator" | "attribute_item" | "line_continuation" => Some(""),
        kind if kind.ends_with("comment") => Some(""),
        _ if !node.is_named() => None,
        _ if is_value && node.end_byte() <= end => Some("…"),
        "string" | "template_string" | "template_literal_type" => Some("\"…\""),
        "number" | "integer" | "float" | "integer_literal" | "float_literal" | "int_literal"
        | "char_literal" | "rune_literal" => Some("…"),
        kind if kind.ends_with("string_literal") => Some("\"…\""),
        _ => None,
    }
}

fn append(line: &mut String, token: &str, gap: &str) {
    let closes = matches!(token, ")" | "]" | ">");
    let is_wrapped = gap.contains('\n');
    if closes && is_wrapped && line.ends_with(',') {
        line.pop();
    }
    if !gap.is_empty() && !line.is_empty() && !line.ends_with(['(', '[', '<']) && !closes {
        line.push(' ');
    }
    line.extend(token.chars().map(|it| if it.is_control() { ' ' } else { it }));
}

fn finish(line: String) -> String {
    let head = line.strip_suffix("=>").unwrap_or(&line).trim_end_matches([' ', ':', ';', ',', '=']);
    match head.char_indices().nth(MAX_CHARACTERS) {
        Some((cut, _)) => format!("{}…", &head[..cut]),
        None => head.to_owned(),
    }
}
