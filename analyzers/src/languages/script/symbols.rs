//! The declarations of TypeScript and JavaScript.

use tree_sitter::Node;

use super::exports::{common_export, export, imports, required};
use super::types::{self, ty};
use crate::extract::children;
use crate::facts::Visibility;
use crate::outline::model::{Definition, Step, Ty, qualify};
use crate::outline::reader::{Reader, Written, child, fields, within};
use crate::{SymbolKind, parse};

pub(super) fn read(reader: &mut Reader, list: Node) {
    // In a declaration of a namespace everything is exported.
    let above = std::iter::successors(list.parent(), Node::parent).take(3);
    let is_ambient = above.into_iter().any(|it| it.kind() == "ambient_declaration");
    let reach = if is_ambient { Visibility::Public } else { Visibility::Private };
    for node in children(list) {
        reader.scoped(|reader| declaration(reader, node, node, reach));
    }
}

pub(super) fn declaration(
    reader: &mut Reader,
    whole: Node,
    node: Node,
    reach: Visibility,
) -> Option<()> {
    let scope = reader.scope.clone();
    match node.kind() {
        "ERROR" => read(reader, node),
        "import_statement" => imports(reader, node),
        "export_statement" => export(reader, node)?,
        "ambient_declaration" | "expression_statement" => {
            declaration(reader, whole, node.named_child(0)?, reach)?;
        }
        "assignment_expression" => common_export(reader, whole, node)?,
        "lexical_declaration" | "variable_declaration" => {
            let is_constant = child(node, "const").is_some();
            let kind = if is_constant { SymbolKind::Constant } else { SymbolKind::Variable };
            let declarators = children(node);
            for &declarator in &declarators {
                let whole = if declarators.len() == 1 { whole } else { declarator };
                reader.scoped(|reader| variable(reader, whole, declarator, kind, reach));
            }
        }
        "import_alias" => {
            let (name, target) = (node.named_child(0)?, node.named_child(1)?);
            let target = Ty::named(reader.text(target)).path();
            reader.bind(reader.text(name), target, reach, name.byte_range());
        }
        "internal_module" | "module" => {
            let at = Written { whole, ..Written::of(node)? };
            let own = Definition { reach, ..Definition::default() };
            reader.scope = reader.define(&scope, SymbolKind::Module, at, own);
            read(reader, at.body?);
        }
        kind if kind.ends_with("_declaration") || kind == "function_signature" => {
            let name = node.child_by_field_name("name")?;
            let at = Written { whole, name, body: None };
            define(reader, &qualify(&scope, reader.text(name)), at, node, reach)?;
        }
        _ => {}
    }
    None
}

pub(super) fn is_function(node: Node) -> bool {
    matches!(
        node.kind(),
        "function_declaration"
            | "generator_function_declaration"
            | "function_signature"
            | "function_expression"
            | "generator_function"
            | "arrow_function"
            | "method_definition"
            | "method_signature"
            | "abstract_method_signature"
    )
}

pub(super) fn is_class(node: Node) -> bool {
    matches!(node.kind(), "class_declaration" | "abstract_class_declaration" | "class")
}

/// Defines a function, class or type, with its members; `None` if `node` is none of these.
pub(super) fn define(
    reader: &mut Reader,
    name: &str,
    at: Written,
    node: Node,
    reach: Visibility,
) -> Option<()> {
    let mut body = node.child_by_field_name("body");
    let mut own = Definition::default();
    types::generics(reader, node);
    let kind = match node.kind() {
        _ if is_function(node) => {
            own = types::callable(reader, node, docs(reader, at.whole));
            own.redeclares = implements_overloads(reader, node);
            SymbolKind::Function
        }
        _ if is_class(node) => {
            let clause = child(node, "class_heritage").and_then(|it| child(it, "extends_clause"));
            let base = clause.map(|it| ty(reader, it.child_by_field_name("value")));
            own.bases.extend(base);
            SymbolKind::Class
        }
        "interface_declaration" => {
            let bases = child(node, "extends_type_clause").map_or_else(Vec::new, children);
            own.bases = bases.into_iter().map(|it| ty(reader, Some(it))).collect();
            SymbolKind::Interface
        }
        "enum_declaration" => SymbolKind::Enum,
        "type_alias_declaration" => {
            body = node.child_by_field_name("value");
            own.value = ty(reader, body).value();
            SymbolKind::Alias
        }
        _ => return None,
    };
    let members = body.filter(|it| kind != SymbolKind::Function && has_members(*it));
    if members.is_some_and(|it| child(it, "index_signature").is_some()) {
        own.bases.push(Ty::default());
    }
    reader.define_as(name, kind, Written { body, ..at }, Definition { reach, ..own });
    name.clone_into(&mut reader.class);
    for node in members.into_iter().flat_map(children) {
        reader.scoped(|reader| member(reader, name, node, kind == SymbolKind::Enum));
    }
    Some(())
}

/// Whether a function is the body of the signatures before it, so that its own cannot be called.
fn implements_overloads(reader: &Reader, node: Node) -> bool {
    let outer = node.parent().filter(|it| it.kind() == "export_statement").unwrap_or(node);
    let mut before = parse::above(outer, Node::prev_named_sibling);
    let previous = before.find(|it| !it.is_extra() && it.kind() != "decorator");
    let previous = previous.map(|it| it.child_by_field_name("declaration").unwrap_or(it));
    node.child_by_field_name("body").is_some()
        && previous.is_some_and(|it| {
            it.kind().ends_with("_signature")
                && reader.field(it, "name") == reader.field(node, "name")
        })
}

fn has_members(body: Node) -> bool {
    body.kind().ends_with("_body") || body.kind() == "object_type"
}

fn docs<'a>(reader: &Reader<'a>, node: Node) -> &'a str {
    node.prev_sibling().filter(|it| it.kind() == "comment").map_or("", |it| reader.text(it))
}

fn access(reader: &Reader, member: Node) -> Visibility {
    match child(member, "accessibility_modifier").map(|it| reader.text(it)) {
        Some("private") => Visibility::Private,
        Some("protected") => Visibility::Parent,
        _ => Visibility::Public,
    }
}

fn member(reader: &mut Reader, owner: &str, node: Node, is_variant: bool) -> Option<()> {
    let bare = Written { whole: node, name: node, body: None };
    let at = Written::of(node).or(is_variant.then_some(bare))?;
    if at.name.kind() == "computed_property_name" {
        return None;
    }
    let (kind, at, own) = match node.kind() {
        _ if is_variant => (SymbolKind::Variant, at, Definition::default()),
        _ if is_function(node) => {
            let mut own = types::callable(reader, node, docs(reader, node));
            if child(node, "get").or_else(|| child(node, "set")).is_some() {
                own.parameters = None;
            }
            own.redeclares = child(node, "set").is_some() || implements_overloads(reader, node);
            (SymbolKind::Method, at, own)
        }
        _ => {
            let (at, own) = holder(reader, at, node);
            (SymbolKind::Field, at, own)
        }
    };
    let own = Definition {
        reach: access(reader, node),
        instance: !is_variant && child(node, "static").is_none(),
        optional: child(node, "?").is_some() || node.kind() == "public_field_definition",
        ..own
    };
    reader.define(owner, kind, at, own);
    // `constructor(private a: A)` declares a field.
    for parameter in within(node, "parameters") {
        if child(parameter, "accessibility_modifier").or(child(parameter, "readonly")).is_some() {
            let name = parameter.child_by_field_name("pattern")?;
            let value = ty(reader, parameter.child_by_field_name("type")).value();
            let reach = access(reader, parameter);
            let own = Definition {
                reach,
                value,
                instance: true,
                optional: true,
                ..Definition::default()
            };
            reader.imply(qualify(owner, reader.text(name)), SymbolKind::Field, name, own);
        }
    }
    None
}

/// What a variable or field holds, by its type or else by the function that is its value.
fn holder<'t>(reader: &mut Reader, at: Written<'t>, node: Node<'t>) -> (Written<'t>, Definition) {
    let stated = node.child_by_field_name("type").and_then(|it| it.named_child(0));
    match (stated, at.body) {
        (Some(stated), _) if stated.kind() == "function_type" => {
            (at, types::callable(reader, stated, ""))
        }
        // `{ (a: A): B; (a: A, b: B): C }` has overloads, and the first ones are implied.
        (Some(stated), _) if child(stated, "call_signature").is_some() => {
            let calls = children(stated).into_iter().filter(|it| it.kind() == "call_signature");
            let mut overloads: Vec<_> =
                calls.map(|it| reader.scoped(|reader| types::callable(reader, it, ""))).collect();
            let last = overloads.pop().unwrap_or_default();
            let is_member = node.kind() != "variable_declarator";
            let owner = if is_member { &reader.class } else { &reader.scope };
            let name = qualify(owner, reader.text(at.name));
            let is_exported = is_member || at.whole.kind() == "export_statement";
            let reach = if is_exported { access(reader, node) } else { Visibility::Private };
            for own in overloads {
                let instance = is_member && child(node, "static").is_none();
                let own = Definition { reach, instance, ..own };
                reader.imply(name.clone(), SymbolKind::Function, at.name, own);
            }
            (at, last)
        }
        (None, Some(value)) if is_function(value) => {
            let own = types::callable(reader, value, docs(reader, at.whole));
            (Written { body: value.child_by_field_name("body"), ..at }, own)
        }
        _ => (at, Definition { value: ty(reader, stated).value(), ..Definition::default() }),
    }
}

fn variable(
    reader: &mut Reader,
    whole: Node,
    node: Node,
    kind: SymbolKind,
    reach: Visibility,
) -> Option<()> {
    let at = Written { whole, ..Written::of(node)? };
    let scope = reader.scope.clone();
    if let Some(module) = at.body.and_then(|value| required(reader, value)) {
        reader.import_lines(whole);
        for (name, key) in pattern_names(at.name) {
            let member = key.map(|key| Step::Member(reader.text(key).into()));
            let is_known = name == at.name || member.is_some();
            let target = module.iter().cloned().chain(member).filter(|_| is_known).collect();
            reader.bind(reader.text(name), target, reach, name.byte_range());
        }
    } else if at.name.kind() != "identifier" {
        for (name, _) in pattern_names(at.name) {
            let own = Definition { reach, ..Definition::default() };
            reader.define(&scope, kind, Written { name, ..at }, own);
        }
    } else if let Some(class) = at.body.filter(|it| is_class(*it)) {
        define(reader, &qualify(&scope, reader.text(at.name)), at, class, reach);
    } else {
        let (at, own) = holder(reader, at, node);
        let kind = if own.parameters.is_some() { SymbolKind::Function } else { kind };
        let name = reader.define(&scope, kind, at, Definition { reach, ..own });
        if node.child_by_field_name("type").is_none() && kind == SymbolKind::Constant {
            object(reader, &name, at.body?);
        }
    }
    None
}

/// Defines the entries of an object literal as members of `owner`.
pub(super) fn object(reader: &mut Reader, owner: &str, value: Node) -> Option<()> {
    let is_frozen = value.kind() == "as_expression" && child(value, "const").is_some();
    let value = if is_frozen { value.named_child(0)? } else { value };
    if value.kind() != "object" || child(value, "spread_element").is_some() {
        return None;
    }
    for entry in children(value) {
        let name = entry.child_by_field_name("key").or(entry.child_by_field_name("name"));
        let at = Written { whole: entry, name: name.unwrap_or(entry), body: None };
        let full = qualify(owner, reader.text(at.name));
        let value = entry.child_by_field_name("value").unwrap_or(entry);
        let is_accessor = child(entry, "get").or_else(|| child(entry, "set")).is_some();
        if !at.name.kind().ends_with("property_identifier") {
            continue;
        } else if is_function(value) && !is_accessor {
            reader.scoped(|reader| define(reader, &full, at, value, Visibility::Public));
        } else {
            let own =
                Definition { reach: Visibility::Public, optional: true, ..Definition::default() };
            reader.imply(full, SymbolKind::Field, at.name, own);
        }
    }
    None
}

/// The names that a pattern declares, each with the key that it takes directly from the value.
pub(super) fn pattern_names(pattern: Node) -> Vec<(Node, Option<Node>)> {
    let (mut names, mut pending) = (Vec::new(), vec![(pattern, None, 0)]);
    while let Some((node, key, depth)) = pending.pop() {
        match node.kind() {
            "identifier" => names.push((node, key)),
            "shorthand_property_identifier_pattern" => {
                names.push((node, (depth == 1).then_some(node)))
            }
            "pair_pattern" => {
                let key = node.child_by_field_name("key");
                let key = key.filter(|it| depth == 1 && it.kind() == "property_identifier");
                pending.extend(fields(node, "value").into_iter().map(|it| (it, key, 2)));
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                pending.extend(fields(node, "left").into_iter().map(|it| (it, None, 2)));
            }
            _ => pending.extend(children(node).into_iter().rev().map(|it| (it, None, depth + 1))),
        }
    }
    names
}
