//! Go: an edge leads from a file to the directory of each package that it imports.

mod builtins;
mod clashes;
mod declared;
mod modules;
mod rules;
mod symbols;
mod uses;

use tree_sitter::Node;

use crate::cursor::Cursor;
use crate::extract::{Scan, field_text};
use crate::facts::{Import, Name};
use crate::language::{Analyzer, Syntax, TestRole};

pub(crate) static ANALYZER: Analyzer = Analyzer {
    grammar: || tree_sitter_go::LANGUAGE.into(),
    scan,
    read,
    load: |project| Box::new(modules::Modules::load(project)),
    test_role: |path| if path.ends_with("_test.go") { TestRole::Test } else { TestRole::Plain },
    has_directory_packages: true,
    builtins: &builtins::BUILTINS,
    rules: &rules::RULES,
    syntax: Syntax {
        grammar: |_| tree_sitter_go::LANGUAGE.into(),
        mend: |_, _| None,
        symbols: symbols::read,
        uses: uses::read,
        unescape: |name| name,
        needs_no_import: |_| true,
        doc_comments: &[],
        directives: &["//go:", "// +build"],
        is_docstring: |_| false,
        indentation_is_code: false,
    },
};

/// Imports precede all other declarations, so the scan ends at the first of those.
fn scan(scan: &mut Scan) -> Result<(), &'static str> {
    let mut cursor = Cursor::new(scan.text);
    let mut name = None;
    while let Some(byte) = cursor.skip_trivia() {
        let start = cursor.at;
        let previous = name.take();
        if let b'"' | b'`' = byte {
            if cursor.string(false).is_some() {
                // Blocks differ from file to file while their lines repeat, so each line is parsed
                // as a statement of its own.
                scan.statement("import ", previous.unwrap_or(start)..cursor.at, "\n");
            }
            continue;
        }
        match cursor.word() {
            b"func" | b"type" | b"var" | b"const" => break,
            b"package" => _ = cursor.next_word(),
            b"import" => {}
            b"" => {
                cursor.at += 1;
                name = (byte == b'.').then_some(start);
            }
            _ => name = Some(start),
        }
        // A name on a line of its own is half typed, and belongs to no path.
        name = name.filter(|_| !matches!(cursor.peek(), Some(b'\n' | b'\r')));
    }
    Ok(())
}

fn read(node: Node, text: &[u8], imports: &mut Vec<Import>) -> bool {
    if node.kind() != "import_spec" {
        return false;
    }
    if let Some(import) = node.child_by_field_name("path").and_then(|it| Import::quoted(it, text)) {
        let alias = field_text(node, "name", text);
        let package = Name { imported: "".into(), alias, site: import.site };
        imports.push(Import { names: [package].into(), ..import });
    }
    true
}
