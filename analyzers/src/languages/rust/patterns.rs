//! The names that Rust's patterns declare, and the types and fields that they use.

use tree_sitter::Node;

use super::uses::{path, value};
use crate::extract::children;
use crate::outline::model::{Arguments, Chain, Role, Step, Ty};
use crate::outline::reader::Reader;
use crate::outline::uses::{some, then};

/// Declares the names in a pattern that matches `subject`.
pub(super) fn bind(reader: &mut Reader, pattern: Option<Node>, subject: Chain) -> Option<()> {
    let node = pattern?;
    reader.nested(|reader| {
        let head = node.child_by_field_name("type");
        let mut inner = children(node);
        inner.retain(|it| Some(*it) != head && it.kind() != "mutable_specifier");
        let is_open = inner.iter().any(|it| it.kind() == "remaining_field_pattern");
        match node.kind() {
            "identifier" | "shorthand_field_identifier"
                if !reader.text(node).starts_with(char::is_uppercase) =>
            {
                reader.declare(reader.text(node), subject);
            }
            "identifier" | "scoped_identifier" => drop(value(reader, Some(node))),
            "mut_pattern" => bind(reader, inner.pop(), subject)?,
            "match_pattern" => {
                bind(reader, node.named_child(0), subject);
                value(reader, node.child_by_field_name("condition"));
            }
            "tuple_pattern" if !is_open => {
                // `_` is no named node.
                let mut walk = node.walk();
                let parts =
                    node.children(&mut walk).filter(|it| inner.contains(it) || it.kind() == "_");
                let parts: Vec<_> = parts.collect();
                let shape = Ty(Ty::TUPLE.into(), vec![Ty::default(); parts.len()]);
                if !parts.is_empty() && parts.len() <= 12 {
                    reader.expect(&subject, &Ty::of(Ty::OPERAND, [shape]), node);
                }
                for (index, part) in parts.into_iter().enumerate() {
                    bind(reader, Some(part), then(subject.clone(), Step::Part(index)));
                }
            }
            "tuple_struct_pattern" if matches!(reader.text(head?), "Some" | "Ok") => {
                let wrapper = if reader.text(head?) == "Ok" { "Result" } else { "Option" };
                reader.expect(&subject, &Ty::of(Ty::OPERAND, [Ty::named(wrapper)]), node);
                bind(reader, inner.pop(), then(subject, Step::Unwrap));
            }
            "tuple_struct_pattern" | "struct_pattern" => {
                let is_struct = node.kind() == "struct_pattern";
                let (role, step) =
                    if is_struct { (Role::Type, Step::Build) } else { (Role::Value, Step::Call) };
                let callee = path(reader, head?, role);
                reader.call(callee, step, head?, |reader| {
                    let mut arguments = Arguments::default();
                    for part in node.children(&mut node.walk()).skip(1) {
                        arguments.open |= part.kind() == "remaining_field_pattern";
                        if part.kind() == "_"
                            || (part.is_named()
                                && !part.is_extra()
                                && part.kind() != "remaining_field_pattern")
                        {
                            let name = part.child_by_field_name("name").filter(|_| is_struct);
                            arguments.push(name.map_or("", |it| reader.text(it)), some(Ty::ANY));
                            let own = part.child_by_field_name("pattern").filter(|_| is_struct);
                            bind(reader, own.or(name).or(Some(part)), Chain::new());
                        }
                    }
                    (!node.has_error()).then_some(arguments)
                });
            }
            _ => inner.into_iter().for_each(|it| _ = bind(reader, Some(it), Chain::new())),
        }
        None
    })
}
