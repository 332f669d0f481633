//! Rust's types as they are written.

use tree_sitter::Node;

use crate::extract::children;
use crate::outline::model::Ty;
use crate::outline::reader::{Reader, child, within};

pub(super) fn ty(reader: &mut Reader, node: Option<Node>) -> Ty {
    let Some(node) = node else { return Ty::default() };
    reader.nested_type(|reader| {
        let mut around = |name, field| Ty::of(name, [ty(reader, node.child_by_field_name(field))]);
        match node.kind() {
            "reference_type" if child(node, "mutable_specifier").is_some() => {
                around(Ty::MUTABLE, "type")
            }
            "reference_type" => around(Ty::REFERENCE, "type"),
            "array_type" => around(Ty::LIST, "element"),
            "abstract_type" | "dynamic_type" => around(Ty::BOUNDED, "trait"),
            "bounded_type" => Ty(Ty::BOUNDED.into(), bounds(reader, Some(node))),
            "unit_type" => Ty::named(Ty::NOTHING),
            "never_type" => Ty::named(Ty::ANY),
            "tuple_type" => Ty(Ty::TUPLE.into(), bounds(reader, Some(node))),
            "generic_type" => {
                let arguments = bounds(reader, node.child_by_field_name("type_arguments"));
                named(reader, node.child_by_field_name("type").unwrap_or(node), arguments)
            }
            "type_identifier" | "primitive_type" | "scoped_type_identifier" => {
                named(reader, node, Vec::new())
            }
            _ => Ty::default(),
        }
    })
}

fn named(reader: &Reader, path: Node, arguments: Vec<Ty>) -> Ty {
    let path = reader.text(path).trim_start_matches("::").replace("r#", "").replace("::", ".");
    let is_plain = path.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '.'));
    if is_plain && path != "_" { reader.named_type(&path, arguments) } else { Ty::default() }
}

/// The types in a list, without lifetimes.
pub(super) fn bounds(reader: &mut Reader, list: Option<Node>) -> Vec<Ty> {
    let types = list.into_iter().flat_map(children).filter(|it| it.kind() != "lifetime");
    types.map(|it| ty(reader, Some(it))).collect()
}

/// Declares an item's type parameters.
pub(super) fn generics(reader: &mut Reader, item: Node) {
    let clauses = child(item, "where_clause").map_or_else(Vec::new, children);
    for parameter in within(item, "type_parameters") {
        let name = reader.field(parameter, "name");
        let mut all = bounds(reader, parameter.child_by_field_name("bounds"));
        for clause in &clauses {
            if reader.field(*clause, "left") == name {
                all.extend(bounds(reader, clause.child_by_field_name("bounds")));
            }
        }
        all.truncate(4);
        // A bound's own arguments are not needed, and could multiply from one parameter to the next.
        reader
            .declare(name, Ty::of(Ty::BOUNDED, all.into_iter().map(|it| Ty::named(it.0))).value());
    }
}

/// The type that a function's body gives.
pub(super) fn returned(reader: &mut Reader, function: Node) -> Ty {
    match function.child_by_field_name("return_type") {
        None => Ty::named(Ty::NOTHING),
        stated => ty(reader, stated),
    }
}

/// The type that a call of a function gives.
pub(super) fn result(reader: &mut Reader, function: Node) -> Ty {
    let is_async =
        child(function, "function_modifiers").and_then(|it| child(it, "async")).is_some();
    let returned = returned(reader, function);
    if is_async { Ty::of(Ty::FUTURE, [returned]) } else { returned }
}

/// The name in a type: `Pool` in `&db::Pool<T>`.
pub(super) fn head(ty: Node) -> Node {
    let fields = ["type", "name", "trait", "element"];
    let inner = std::iter::successors(Some(ty), |node| {
        fields.iter().find_map(|field| node.child_by_field_name(field))
    });
    inner.last().unwrap_or(ty)
}
