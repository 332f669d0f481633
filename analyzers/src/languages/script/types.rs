//! TypeScript's types and parameter lists as they are written.

use tree_sitter::Node;

use crate::Language;
use crate::extract::children;
use crate::outline::model::{Definition, Parameter, Passing, Ty};
use crate::outline::reader::{Reader, child, within};

pub(super) fn ty(reader: &mut Reader, node: Option<Node>) -> Ty {
    let Some(mut node) = node else { return Ty::default() };
    while let (
        "type_annotation" | "parenthesized_type" | "readonly_type" | "constraint",
        Some(inner),
    ) = (node.kind(), node.named_child(0))
    {
        node = inner;
    }
    reader.nested_type(|reader| match node.kind() {
        "predefined_type" | "literal_type" => match reader.text(node) {
            "any" | "never" => Ty::named(Ty::ANY),
            "void" | "undefined" => Ty::named(Ty::NOTHING),
            "null" => Ty::named(Ty::NULL),
            "true" | "false" => Ty::named(Ty::BOOLEAN),
            name @ ("string" | "number" | "boolean" | "symbol") => Ty::named(name),
            text if text.starts_with(['"', '\'']) => Ty::named(Ty::TEXT),
            text if text.parse::<f64>().is_ok() => Ty::named(Ty::FLOAT),
            _ => Ty::default(),
        },
        "type_predicate_annotation" => Ty::named("boolean"),
        "this_type" => Ty::of(Ty::BOUNDED, [Ty::named(&reader.class)]),
        "array_type" => Ty::of(Ty::LIST, [ty(reader, node.named_child(0))]),
        "tuple_type" => Ty::of(Ty::LIST, [Ty::default()]),
        "function_type" => Ty::named(Ty::FUNCTION),
        "object_type" if children(node).iter().any(|it| is_distinctive(reader, *it)) => {
            Ty::named(Ty::OBJECT)
        }
        "union_type" => {
            // A long union nests to the left.
            let (mut members, mut pending) = (Vec::new(), vec![node]);
            while let Some(next) = pending.pop() {
                if next.kind() == "union_type" {
                    pending.extend(children(next));
                } else {
                    members.push(ty(reader, Some(next)));
                }
            }
            members.dedup();
            Ty::of(Ty::UNION, members)
        }
        "generic_type" => {
            let arguments =
                within(node, "type_arguments").into_iter().map(|it| ty(reader, Some(it)));
            let arguments = arguments.collect();
            named(reader, reader.field(node, "name"), arguments)
        }
        "type_identifier" | "nested_type_identifier" | "identifier" | "member_expression" => {
            named(reader, reader.text(node), Vec::new())
        }
        _ => Ty::default(),
    })
}

/// Whether it is a property that neither strings nor arrays have.
fn is_distinctive(reader: &Reader, member: Node) -> bool {
    member.kind() == "property_signature" && reader.field(member, "name") != "length"
}

fn named(reader: &Reader, path: &str, arguments: Vec<Ty>) -> Ty {
    match path {
        "Array" | "ReadonlyArray" => Ty::of(Ty::LIST, arguments),
        "Promise" => Ty::of(Ty::FUTURE, arguments),
        _ if path.chars().all(|it| it.is_alphanumeric() || "_$.".contains(it)) => {
            reader.named_type(path, arguments)
        }
        _ => Ty::default(),
    }
}

/// Declares the type parameters of a function, class or type.
pub(super) fn generics(reader: &mut Reader, node: Node) {
    for parameter in within(node, "type_parameters") {
        let bound = Ty::named(ty(reader, parameter.child_by_field_name("constraint")).0);
        reader.declare(reader.field(parameter, "name"), Ty::of(Ty::BOUNDED, [bound]).value());
    }
}

/// The parameters and result of a function, a method or a function type. `docs` is its JSDoc.
pub(super) fn callable(reader: &mut Reader, node: Node, docs: &str) -> Definition {
    generics(reader, node);
    let body = reader.field(node, "body");
    let is_untyped = reader.language == Language::JavaScript;
    let mut parameters = Vec::new();
    for parameter in
        within(node, "parameters").into_iter().chain(node.child_by_field_name("parameter"))
    {
        let pattern = parameter.child_by_field_name("pattern").unwrap_or(parameter);
        let mut ty = ty(reader, parameter.child_by_field_name("type"));
        let may_be_undefined = parameter.kind() == "optional_parameter"
            || parameter.child_by_field_name("value").is_some();
        let optional = may_be_undefined
            || reader.field(parameter, "type").split([':', '|']).any(|it| it.trim() == "void")
            || (is_untyped
                && parameters.len() < 32
                && may_be_absent(reader.text(pattern), docs, body));
        let mut passing = Passing::Position;
        if pattern.kind() == "rest_pattern" {
            passing = Passing::Rest;
            ty = ty.1.pop().filter(|_| ty.0 == Ty::LIST).unwrap_or_default();
        } else if may_be_undefined && !ty.0.is_empty() {
            ty = Ty::of(Ty::UNION, [ty, Ty::named(Ty::NOTHING)]);
        }
        if pattern.kind() != "this" {
            parameters.push(Parameter { ty, passing, optional, ..Parameter::default() });
        }
    }
    if is_untyped && body.contains("arguments") {
        parameters.iter_mut().for_each(|it| it.optional = true);
        parameters.push(Parameter { passing: Passing::Rest, ..Parameter::default() });
    }
    let mut result = ty(reader, node.child_by_field_name("return_type"));
    if result.0.is_empty() && child(node, "async").is_some() && child(node, "*").is_none() {
        result = Ty::of(Ty::FUTURE, [result]);
    }
    Definition { parameters: Some(parameters), value: result.value(), ..Definition::default() }
}

/// Whether a JavaScript function documents a parameter as optional, or tests for it.
fn may_be_absent(name: &str, docs: &str, body: &str) -> bool {
    let has =
        |text: &str, before: &str, after: &str| text.contains(&[before, name, after].concat());
    let tests =
        [" ||", " &&", " ?", "?.", " == null", " != null", " === undefined", " !== undefined"];
    has(docs, "[", "]")
        || has(docs, "[", "=")
        || has(docs, "=} ", "")
        || has(body, "typeof ", " ")
        || has(body, "if (", ")")
        || has(body, "(!", ")")
        || tests.iter().any(|test| has(body, "", test))
}
