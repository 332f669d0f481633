//! Go's declarations, and its types as they are written.

use tree_sitter::Node;

use crate::SymbolKind;
use crate::extract::children;
use crate::facts::{GLOB, Visibility};
use crate::outline::model::{Chain, Definition, Parameter, Passing, Step, Ty, last, qualify};
use crate::outline::reader::{Reader, Written, child, fields, within};

pub(super) fn read(reader: &mut Reader, list: Node) {
    for node in children(list) {
        reader.scoped(|reader| declaration(reader, node));
    }
}

fn declaration(reader: &mut Reader, node: Node) -> Option<()> {
    match node.kind() {
        "ERROR" => read(reader, node),
        "package_clause" => reader.interface.package = reader.text(node.named_child(0)?).into(),
        "import_declaration" => {
            reader.import_lines(node);
            specs(node).into_iter().for_each(|spec| import(reader, spec));
        }
        "function_declaration" => function(reader, node, "")?,
        "method_declaration" => {
            let receiver = within(node, "receiver").first()?.child_by_field_name("type")?;
            function(reader, node, reader.text(head(receiver)))?;
        }
        "type_declaration" | "const_declaration" | "var_declaration" => {
            let is_group = child(node, "(").or_else(|| child(node, "var_spec_list")).is_some();
            let mut repeated = Chain::new();
            for spec in specs(node) {
                let whole = if is_group { spec } else { node };
                if node.kind() == "type_declaration" {
                    reader.scoped(|reader| named_type(reader, spec, whole));
                } else {
                    values(reader, spec, whole, &mut repeated);
                }
            }
        }
        _ => {}
    }
    None
}

/// The entries of a declaration, whether or not they are in parentheses.
pub(super) fn specs(declaration: Node) -> Vec<Node> {
    let entries = children(declaration).into_iter();
    entries
        .flat_map(|it| if it.kind().ends_with("_list") { children(it) } else { vec![it] })
        .collect()
}

fn import(reader: &mut Reader, spec: Node) {
    for import in reader.read_imports(spec) {
        let name = match import.names.first().and_then(|name| name.alias.as_deref()) {
            Some("_") => continue,
            Some(".") => GLOB,
            Some(alias) => alias,
            None => package_name(&import.specifier),
        };
        let target = vec![Step::Module(import.specifier.to_string())];
        reader.bind(name, target, Visibility::Private, import.site.bytes());
    }
}

/// The name that a package has by convention: `yaml` for `example.com/go-yaml/v2`.
fn package_name(path: &str) -> &str {
    let is_version =
        |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u8>().is_ok_and(|it| it > 1));
    let name = path.rsplit('/').find(|segment| !is_version(segment)).unwrap_or(path);
    name.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(name)
}

fn definition(name: &str) -> Definition {
    let is_exported = name.starts_with(char::is_uppercase);
    let reach = if is_exported { Visibility::Public } else { Visibility::Private };
    Definition { reach, ..Definition::default() }
}

fn function(reader: &mut Reader, node: Node, owner: &str) -> Option<()> {
    let at = Written::of(node)?;
    generics(reader, node);
    let parameter = |(_, declaration): (_, Node)| {
        let is_rest = declaration.kind() == "variadic_parameter_declaration";
        let passing = if is_rest { Passing::Rest } else { Passing::Position };
        let ty = ty(reader, declaration.child_by_field_name("type"));
        Parameter { ty, passing, ..Parameter::default() }
    };
    let parameters =
        entries(node.child_by_field_name("parameters")?).into_iter().map(parameter).collect();
    let definition = Definition {
        parameters: Some(parameters),
        value: result(reader, node).value(),
        instance: !owner.is_empty(),
        ..definition(reader.text(at.name))
    };
    let kind = if owner.is_empty() { SymbolKind::Function } else { SymbolKind::Method };
    reader.define(owner, kind, at, definition);
    Some(())
}

/// The parameters in a list, each as its name and the declaration that has its type.
pub(super) fn entries(list: Node) -> Vec<(Option<Node>, Node)> {
    let (mut entries, mut named) = (Vec::new(), None);
    for declaration in children(list).into_iter().rev() {
        let names = fields(declaration, "name");
        if names.is_empty() {
            // In a long run of names with one type, the grammar takes the first ones for types.
            entries.push((named.and(declaration.named_child(0)), named.unwrap_or(declaration)));
        } else {
            named = Some(declaration);
            entries.extend(names.into_iter().rev().map(|name| (Some(name), declaration)));
        }
    }
    entries.reverse();
    entries
}

pub(super) fn result(reader: &mut Reader, function: Node) -> Ty {
    let Some(result) = function.child_by_field_name("result") else {
        return Ty::named(Ty::NOTHING);
    };
    if result.kind() != "parameter_list" {
        return ty(reader, Some(result));
    }
    let each = |(_, declaration): (_, Node)| ty(reader, declaration.child_by_field_name("type"));
    let mut types: Vec<_> = entries(result).into_iter().map(each).collect();
    if types.len() == 1 { types.remove(0) } else { Ty(Ty::TUPLE.into(), types) }
}

/// Declares the type parameters of a function, of its receiver, or of a type.
pub(super) fn generics(reader: &mut Reader, node: Node) {
    let mut names: Vec<_> =
        within(node, "type_parameters").into_iter().flat_map(|it| fields(it, "name")).collect();
    let receiver = within(node, "receiver").first().and_then(|it| it.child_by_field_name("type"));
    if let Some(generic) = receiver.and_then(|it| head(it).parent()) {
        names.extend(within(generic, "type_arguments"));
    }
    for name in names {
        reader.declare(reader.text(name), Ty::named(Ty::BOUNDED).value());
    }
}

fn named_type(reader: &mut Reader, spec: Node, whole: Node) -> Option<()> {
    let (name, shape) = (spec.child_by_field_name("name")?, spec.child_by_field_name("type")?);
    generics(reader, spec);
    let mut own = definition(reader.text(name));
    let (kind, body, members) = match shape.kind() {
        _ if spec.kind() == "type_alias" => (SymbolKind::Alias, None, Vec::new()),
        "struct_type" => (SymbolKind::Class, shape.named_child(0), children(shape.named_child(0)?)),
        "interface_type" => (SymbolKind::Interface, child(shape, "{"), children(shape)),
        _ => (SymbolKind::Class, None, Vec::new()),
    };
    if body.is_none() {
        own.value = ty(reader, Some(shape)).value();
    }
    for member in members.iter().filter(|it| it.child_by_field_name("name").is_none()) {
        own.bases.push(ty(reader, member.child_by_field_name("type").or(member.named_child(0))));
    }
    let owner = reader.define("", kind, Written { whole, name, body }, own);
    for member in members {
        if member.kind() == "method_elem" {
            reader.scoped(|reader| function(reader, member, &owner));
        } else if let Some(stated) = member.child_by_field_name("type") {
            let value = ty(reader, Some(stated));
            let mut names = fields(member, "name");
            let is_embedded = names.is_empty();
            names.extend(is_embedded.then(|| head(stated)));
            for name in names {
                // An embedded pointer's `*` is no part of its type's node.
                let is_pointer = is_embedded && child(member, "*").is_some();
                let value =
                    if is_pointer { Ty::of(Ty::REFERENCE, [value.clone()]) } else { value.clone() };
                let text = last(reader.text(name));
                let field = Definition { value: value.value(), instance: true, ..definition(text) };
                let at = Written { whole: member, name, body: member.child_by_field_name("tag") };
                reader.define_as(&qualify(&owner, text), SymbolKind::Field, at, field);
            }
        }
    }
    None
}

/// `repeated` is the type that a constant without a value takes from the one before.
fn values(reader: &mut Reader, spec: Node, whole: Node, repeated: &mut Chain) {
    let is_constant = spec.kind() == "const_spec";
    let kind = if is_constant { SymbolKind::Constant } else { SymbolKind::Variable };
    let body = spec.child_by_field_name("value");
    if body.is_some() || !is_constant {
        *repeated = ty(reader, spec.child_by_field_name("type")).value();
    }
    for name in fields(spec, "name") {
        if reader.text(name) != "_" {
            let own = Definition { value: repeated.clone(), ..definition(reader.text(name)) };
            reader.define("", kind, Written { whole, name, body }, own);
        }
    }
}

/// The name in a type: `Pool` in `*Pool[T]`.
fn head(ty: Node) -> Node {
    let inner = std::iter::successors(Some(ty), |node| match node.kind() {
        "pointer_type" | "parenthesized_type" | "generic_type" => node.named_child(0),
        _ => None,
    });
    inner.last().unwrap_or(ty)
}

pub(super) fn ty(reader: &mut Reader, node: Option<Node>) -> Ty {
    let Some(node) = node else { return Ty::default() };
    reader.nested_type(|reader| {
        let mut field = |name| ty(reader, node.child_by_field_name(name));
        match node.kind() {
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                Ty::of(Ty::LIST, [field("element")])
            }
            "map_type" => Ty::of(Ty::MAP, [field("key"), field("value")]),
            "channel_type" => Ty::named("#channel"),
            "function_type" => Ty::named(Ty::FUNCTION),
            "struct_type" => Ty::named(Ty::OBJECT),
            "generic_type" => field("type"),
            "pointer_type" => Ty::of(Ty::REFERENCE, [ty(reader, node.named_child(0))]),
            "parenthesized_type" | "type_elem" => ty(reader, node.named_child(0)),
            "type_identifier" | "qualified_type" | "identifier" | "selector_expression" => {
                reader.named_type(reader.text(node), Vec::new())
            }
            _ => Ty::default(),
        }
    })
}
