//! Reads imports and re-exports from TypeScript syntax trees.

use tree_sitter::Node;

use crate::extract::{children, text_of};
use crate::facts::{Form, GLOB, Import, Name, Site, Visibility};

pub(super) fn read(node: Node, text: &[u8], imports: &mut Vec<Import>) -> bool {
    let import = match node.kind() {
        "import_statement" => import(node, text),
        "export_statement" => export(node, text),
        "call_expression" => call(node, text),
        _ => None,
    };
    import.map(|import| imports.push(import)).is_some()
}

fn import(statement: Node, text: &[u8]) -> Option<Import> {
    let clause = children(statement).into_iter().find(|it| it.kind().ends_with("_clause"));
    let (form, holder) = match clause {
        Some(clause) if clause.kind() == "import_require_clause" => (Form::Require, clause),
        _ => (Form::Use, statement),
    };
    let import = Import::quoted(holder.child_by_field_name("source")?, text)?;
    let mut names = Vec::new();
    for part in clause.into_iter().flat_map(children) {
        match part.kind() {
            "identifier" if form == Form::Require => names.push(aliased("", part, text)),
            "identifier" => names.push(aliased("default", part, text)),
            "namespace_import" => names.extend(part.named_child(0).map(|it| aliased("", it, text))),
            "named_imports" => names.extend(listed(part, text)),
            _ => {}
        }
    }
    Some(Import { form, names: names.into(), ..import })
}

fn export(statement: Node, text: &[u8]) -> Option<Import> {
    let source = statement.child_by_field_name("source");
    let part = |kind| children(statement).into_iter().find(|it| it.kind() == kind);
    let names = if let Some(clause) = part("export_clause") {
        listed(clause, text)
    } else if let Some(namespace) = part("namespace_export") {
        // The grammar gives the `default` of `* as default` no name.
        vec![aliased("", namespace.children(&mut namespace.walk()).last()?, text)]
    } else if let Some(source) = source {
        vec![Name { imported: GLOB.into(), alias: None, site: Site::of(source) }]
    } else {
        let value =
            statement.child_by_field_name("value").filter(|it| it.kind() == "identifier")?;
        let alias = Some("default".into());
        vec![Name { imported: name_text(value, text), alias, site: Site::of(value) }]
    };
    let import = match source {
        Some(source) => Import::quoted(source, text)?,
        None => Import::new("", Site::default()),
    };
    Some(Import {
        form: Form::Forward,
        names: names.into(),
        visibility: Visibility::Public,
        ..import
    })
}

fn call(call: Node, text: &[u8]) -> Option<Import> {
    let form = match &text[call.child_by_field_name("function")?.byte_range()] {
        b"import" => Form::Use,
        b"require" => Form::Require,
        _ => return None,
    };
    let argument = *children(call.child_by_field_name("arguments")?).first()?;
    let is_literal = matches!(argument.kind(), "string" | "template_string")
        && children(argument).iter().all(|part| part.kind() != "template_substitution");
    Some(Import { form, ..Import::quoted(argument, text).filter(|_| is_literal)? })
}

/// The entries of `{ a, b as c }`.
fn listed(list: Node, text: &[u8]) -> Vec<Name> {
    let entry = |entry: Node| {
        let name = entry.child_by_field_name("name")?;
        let alias = entry.child_by_field_name("alias").map(|alias| name_text(alias, text));
        Some(Name { imported: name_text(name, text), alias, site: Site::of(name) })
    };
    children(list).into_iter().filter_map(entry).collect()
}

fn aliased(imported: &str, alias: Node, text: &[u8]) -> Name {
    Name { imported: imported.into(), alias: Some(name_text(alias, text)), site: Site::of(alias) }
}

/// A name may be written as a string.
fn name_text(name: Node, text: &[u8]) -> Box<str> {
    text_of(name, text).trim_matches(['"', '\'']).into()
}
