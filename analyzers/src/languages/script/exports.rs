//! The imports and exports of an outline, in both module systems.

use tree_sitter::Node;

use super::symbols::{declaration, define, object};
use crate::SymbolKind;
use crate::extract::children;
use crate::facts::{Form, GLOB, Import, Name, Visibility};
use crate::outline::model::{Chain, Definition, Step};
use crate::outline::reader::{Reader, Written, child};

/// The export that stands for the module itself, after `module.exports = a` or `export = a`.
pub(crate) const WHOLE: &str = "export=";

/// What `require("a")` or `require("a").b` leads to.
pub(super) fn required(reader: &Reader, value: Node) -> Option<Chain> {
    let call = value.child_by_field_name("object").unwrap_or(value);
    let import = reader.read_imports(call).pop().filter(|it| it.form == Form::Require)?;
    let member =
        value.child_by_field_name("property").map(|it| Step::Member(reader.text(it).into()));
    let is_plain = call == value || member.is_some();
    is_plain.then(|| [Step::Module(import.specifier.into())].into_iter().chain(member).collect())
}

/// What one name of an import or export statement leads to.
pub(super) fn target(import: &Import, name: &Name) -> Chain {
    let module = Step::Module(import.specifier.to_string());
    match &*name.imported {
        local if import.specifier.is_empty() => vec![Step::Name(local.into())],
        "" | GLOB => vec![module],
        member => vec![module, Step::Member(member.into())],
    }
}

pub(super) fn imports(reader: &mut Reader, statement: Node) {
    for import in reader.read_imports(statement) {
        if !import.specifier.is_empty() {
            reader.import_lines(statement);
        }
        for name in &import.names {
            let target = target(&import, name);
            reader.bind(name.local(), target, import.visibility, name.site.bytes()).forward =
                import.form == Form::Forward;
        }
    }
}

fn forward(reader: &mut Reader, name: &str, target: Chain, at: Node) {
    reader.bind(name, target, Visibility::Public, at.byte_range()).forward = true;
}

pub(super) fn export(reader: &mut Reader, whole: Node) -> Option<()> {
    let inner = whole.child_by_field_name("declaration");
    match (child(whole, "default"), inner, whole.child_by_field_name("value")) {
        (None, Some(inner), _) => declaration(reader, whole, inner, Visibility::Public),
        (Some(keyword), Some(inner), _) => {
            forward(
                reader,
                "default",
                vec![Step::Name(reader.field(inner, "name").into())],
                keyword,
            );
            declaration(reader, whole, inner, Visibility::Private)
        }
        (Some(keyword), _, Some(value)) => exported(reader, "default", whole, keyword, value),
        _ if child(whole, "=").is_some() => {
            exported(reader, WHOLE, whole, whole.child(0)?, *children(whole).first()?)
        }
        _ => {
            imports(reader, whole);
            None
        }
    }
}

/// Exports the value of an expression under a name.
fn exported(reader: &mut Reader, name: &str, whole: Node, at: Node, value: Node) -> Option<()> {
    let written = Written { whole, name: at, body: Some(value) };
    if matches!(value.kind(), "identifier" | "shorthand_property_identifier") {
        forward(reader, name, vec![Step::Name(reader.text(value).into())], value);
    } else if let Some(module) = required(reader, value) {
        forward(reader, if name == WHOLE && module.len() == 1 { GLOB } else { name }, module, at);
    } else if define(reader, name, written, value, Visibility::Public).is_none() {
        let own = Definition { reach: Visibility::Public, ..Definition::default() };
        reader.define_as(name, SymbolKind::Constant, written, own);
        object(reader, name, value);
    }
    None
}

/// `exports.a = b`, `module.exports = a` and `module.exports = { a, b }`.
pub(super) fn common_export(reader: &mut Reader, whole: Node, assignment: Node) -> Option<()> {
    let (left, value) =
        (assignment.child_by_field_name("left")?, assignment.child_by_field_name("right")?);
    let property = left.child_by_field_name("property")?;
    if matches!(reader.field(left, "object"), "exports" | "module.exports") {
        return exported(reader, reader.text(property), whole, property, value);
    }
    if reader.text(left) != "module.exports" {
        return None;
    }
    if value.kind() != "object" {
        return exported(reader, WHOLE, whole, property, value);
    }
    for entry in children(value) {
        if entry.kind() == "spread_element" {
            let inner = entry.named_child(0)?;
            let local =
                (inner.kind() == "identifier").then(|| Step::Name(reader.text(inner).into()));
            forward(reader, GLOB, required(reader, inner).unwrap_or(Vec::from_iter(local)), entry);
            continue;
        }
        let key = entry.child_by_field_name("key").or(entry.child_by_field_name("name"));
        let (key, value) =
            (key.unwrap_or(entry), entry.child_by_field_name("value").unwrap_or(entry));
        let name = reader.text(key).trim_matches(['"', '\'']);
        reader.scoped(|reader| exported(reader, name, entry, key, value));
    }
    None
}
