//! Rust's items, with those inside macro calls such as `cfg_rt! { ... }`.

use tree_sitter::Node;

use super::read::{locations, visibility};
use super::types::{self, ty};
use crate::extract::children;
use crate::facts::{Form, Import, Visibility};
use crate::outline::model::{self, Chain, Definition, Parameter, Ty, qualify};
use crate::outline::reader::{Reader, Written, child, fields, within};
use crate::{SymbolKind, parse};

/// What holds the items that are being read.
#[derive(Copy, Clone, Default)]
struct Holder<'a> {
    /// The type or trait; empty in a module.
    name: &'a str,
    /// The visibility of members that cannot state their own.
    reach: Option<Visibility>,
    /// Whether it is an implementation of a trait.
    redeclares: bool,
}

pub(super) fn read(reader: &mut Reader, root: Node) {
    items(reader, root, Holder::default());
}

fn items(reader: &mut Reader, list: Node, holder: Holder) {
    for node in children(list) {
        reader.scoped(|reader| item(reader, node, holder));
    }
}

fn item(reader: &mut Reader, node: Node, holder: Holder) -> Option<()> {
    let owner = if holder.name.is_empty() { reader.scope.clone() } else { holder.name.to_owned() };
    let reach = holder.reach.unwrap_or_else(|| visibility(node, reader.text.as_bytes()));
    let mut definition =
        Definition { reach, redeclares: holder.redeclares, ..Definition::default() };
    types::generics(reader, node);
    let kind = match node.kind() {
        "use_declaration" | "extern_crate_declaration" => return imports(reader, node),
        "impl_item" => return implementation(reader, node),
        "macro_invocation" => return macro_items(reader, node, &owner, holder),
        "ERROR" | "expression_statement" | "foreign_mod_item" | "declaration_list" => {
            items(reader, node, holder);
            return None;
        }
        "function_item" | "function_signature_item" => {
            definition.instance = within(node, "parameters").iter().any(|it| is_self(reader, *it));
            definition.parameters = Some(parameters(reader, node));
            definition.value = types::result(reader, node).value();
            if holder.name.is_empty() { SymbolKind::Function } else { SymbolKind::Method }
        }
        "const_item" | "static_item" | "type_item" | "associated_type" => {
            definition.value = ty(reader, node.child_by_field_name("type")).value();
            match node.kind() {
                "const_item" => SymbolKind::Constant,
                "static_item" => SymbolKind::Variable,
                _ => SymbolKind::Alias,
            }
        }
        "struct_item" | "union_item" => SymbolKind::Class,
        "enum_variant" => SymbolKind::Variant,
        "enum_item" => SymbolKind::Enum,
        "trait_item" => {
            definition.bases = types::bounds(reader, node.child_by_field_name("bounds"));
            SymbolKind::Interface
        }
        "field_declaration" => {
            definition.value = ty(reader, node.child_by_field_name("type")).value();
            definition.instance = true;
            definition.optional = has_attribute(reader, node, "cfg")
                || node.parent()?.parent()?.kind() == "union_item";
            SymbolKind::Field
        }
        "mod_item" => {
            if node.child_by_field_name("body").is_none() {
                let locations = locations(node, reader.text.as_bytes());
                definition.marks = locations.iter().map(|it| it.imported.to_string()).collect();
                reader.import_lines(node);
            }
            SymbolKind::Module
        }
        "macro_definition" => {
            definition.reach = Visibility::Public;
            SymbolKind::Macro
        }
        _ => return None,
    };
    let mut at = Written::of(node)?;
    let body = node.child_by_field_name("body");
    if kind == SymbolKind::Macro {
        at.body = at.name.next_sibling();
    } else if let Some(tuple) = body.filter(|it| it.kind() == "ordered_field_declaration_list") {
        let parameter = |it| Parameter { ty: ty(reader, Some(it)), ..Parameter::default() };
        definition.parameters = Some(fields(tuple, "type").into_iter().map(parameter).collect());
        at.body = node.child_by_field_name("value");
    }
    let name = reader.define(&owner, kind, at, definition);
    let inner = Holder { name: &name, ..Holder::default() };
    match kind {
        SymbolKind::Module => {
            reader.scope = name;
            items(reader, body?, Holder::default());
        }
        SymbolKind::Class | SymbolKind::Enum => {
            reader.declare("Self", Ty::named(model::last(&name)).value());
            let reach = (kind == SymbolKind::Enum).then_some(Visibility::Public);
            items(reader, body?, Holder { reach, ..inner });
        }
        SymbolKind::Interface => {
            reader.declare("Self", Ty::of(Ty::BOUNDED, [Ty::named(model::last(&name))]).value());
            items(reader, body?, Holder { reach: Some(Visibility::Public), ..inner });
        }
        SymbolKind::Variant => items(reader, body?, Holder { reach: holder.reach, ..inner }),
        _ => {}
    }
    None
}

pub(super) fn is_self(reader: &Reader, parameter: Node) -> bool {
    parameter.kind() == "self_parameter" || reader.field(parameter, "pattern") == "self"
}

fn parameters(reader: &mut Reader, function: Node) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for node in within(function, "parameters") {
        if node.kind() == "variadic_parameter" {
            parameters.push(Parameter { passing: model::Passing::Rest, ..Parameter::default() });
        } else if node.kind() != "attribute_item" && !is_self(reader, node) {
            let ty = ty(reader, node.child_by_field_name("type"));
            let optional = has_attribute(reader, node, "cfg");
            parameters.push(Parameter { ty, optional, ..Parameter::default() });
        }
    }
    parameters
}

fn has_attribute(reader: &Reader, node: Node, name: &str) -> bool {
    let before = parse::above(node, Node::prev_sibling);
    let mut attributes = before.take_while(|it| it.is_extra() || it.kind() == "attribute_item");
    attributes.any(|it| reader.text(it).strip_prefix("#[").is_some_and(|it| it.starts_with(name)))
}

fn implementation(reader: &mut Reader, node: Node) -> Option<()> {
    let subject = node.child_by_field_name("type")?;
    let own = ty(reader, Some(subject));
    let name_node = types::head(subject);
    let name = qualify(&reader.scope, reader.text(name_node));
    reader.declare("Self", own.clone().value());
    let bases = Vec::from_iter(node.child_by_field_name("trait").map(|it| ty(reader, Some(it))));
    let (redeclares, body) = (!bases.is_empty(), node.child_by_field_name("body"));
    let definition = Definition { value: own.value(), bases, ..Definition::default() };
    let at = Written { whole: node, name: name_node, body };
    reader.define_as(&name, SymbolKind::Impl, at, definition);
    items(
        reader,
        body?,
        Holder { name: &name, reach: redeclares.then_some(Visibility::Public), redeclares },
    );
    None
}

/// What one leaf of a `use` or `extern crate` item leads to.
pub(super) fn target(import: &Import) -> Chain {
    let is_global = import.form == Form::Crate || import.specifier.starts_with("::");
    model::path(is_global.then_some("::").into_iter().chain(import.specifier.split("::")))
}

fn imports(reader: &mut Reader, node: Node) -> Option<()> {
    reader.import_lines(node);
    for import in reader.read_imports(node) {
        for name in import.names.iter().filter(|name| name.local() != "_") {
            reader.bind(name.local(), target(&import), import.visibility, name.site.bytes());
        }
    }
    None
}

/// Reads a macro's input as items. If it is something else, any word in it may be defined.
fn macro_items(reader: &mut Reader, call: Node, owner: &str, holder: Holder) -> Option<()> {
    let tokens = child(call, "token_tree")?;
    let tree = reader.parse_part(tokens.start_byte() + 1..tokens.end_byte().checked_sub(1)?)?;
    items(reader, tree.root_node(), holder);
    let is_item = |node: &Node| {
        node.kind() != "expression_statement" || child(*node, "macro_invocation").is_some()
    };
    if !tree.root_node().has_error() && children(tree.root_node()).iter().all(is_item) {
        return None;
    }
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![(tokens, 0)];
    while let Some((group, depth)) = pending.pop() {
        for token in children(group) {
            if token.kind() == "token_tree" && depth == 0 {
                pending.push((token, 1));
            } else if token.kind() == "identifier" && seen.insert(reader.text(token)) {
                let definition = Definition {
                    reach: Visibility::Public,
                    redeclares: true,
                    ..Definition::default()
                };
                let name = qualify(owner, reader.text(token));
                reader.imply(name, SymbolKind::Variable, token, definition);
            }
        }
    }
    None
}
