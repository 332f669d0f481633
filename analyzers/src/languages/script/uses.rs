//! The uses in TypeScript and JavaScript code.

use tree_sitter::Node;

use super::exports::{required, target};
use super::symbols::{is_class, is_function, pattern_names};
use super::types::{generics, ty};
use crate::extract::children;
use crate::facts::Visibility;
use crate::outline::model::{Arguments, Chain, Definition, Role, Step, Ty, qualify};
use crate::outline::reader::{Reader, child, within};
use crate::outline::uses::{literal, parts, some, then};
use crate::{Language, SymbolKind};

pub(super) fn read(reader: &mut Reader, root: Node) {
    all(reader, root);
}

fn all(reader: &mut Reader, node: Node) -> Option<Chain> {
    reader.walk_parts(node, expression)
}

fn value(reader: &mut Reader, node: Option<Node>) -> Chain {
    reader.walk(node, expression)
}

fn expression(reader: &mut Reader, node: Node) -> Option<Chain> {
    let field = |name| node.child_by_field_name(name);
    let mut of = |name: &str| all(reader, node).unwrap_or_else(|| some(name));
    Some(match node.kind() {
        "template_string" => of(Ty::TEXT),
        "array" => of(Ty::LIST),
        "object" => of(Ty::OBJECT),
        "string" => some(Ty::TEXT),
        "number" => (!reader.text(node).ends_with('n')).then(|| some(Ty::FLOAT))?,
        "true" | "false" => some(Ty::BOOLEAN),
        "null" => some(Ty::NULL),
        "undefined" => some(Ty::NOTHING),
        "identifier" | "shorthand_property_identifier" => reader.name(node, Role::Value),
        "type_identifier" => reader.name(node, Role::Type),
        "nested_type_identifier" => {
            let segments: Vec<_> = reader.text(node).split('.').map(str::trim).collect();
            reader.path(&segments, Role::Type, field("name")?)
        }
        "generic_type" => {
            value(reader, field("type_arguments"));
            value(reader, field("name"))
        }
        "this" => reader.local("this")?.clone(),
        "super" => then(reader.local("this")?.clone(), Step::Super),
        "parenthesized_expression" => value(reader, children(node).pop()),
        "non_null_expression" => match value(reader, node.named_child(0)) {
            // `null!` is `never`.
            inner if inner == some(Ty::NULL) || inner == some(Ty::NOTHING) => some(Ty::ANY),
            inner => then(inner, Step::Like),
        },
        "as_expression" | "satisfies_expression" => {
            let (given, stated) = (value(reader, node.named_child(0)), node.named_child(1));
            value(reader, stated);
            if node.kind() == "as_expression" && stated.is_some() {
                ty(reader, stated).value()
            } else {
                given
            }
        }
        "member_expression" => {
            let object = value(reader, field("object"));
            let is_optional = field("optional_chain").is_some();
            let object = if is_optional { then(object, Step::Like) } else { object };
            let member = reader.member(object, field("property"));
            reader.narrowed(member, node)
        }
        "subscript_expression" => {
            value(reader, field("index"));
            then(value(reader, field("object")), Step::Element)
        }
        "await_expression" => then(value(reader, node.named_child(0)), Step::Await),
        "unary_expression" if reader.field(node, "operator") == "-" => {
            value(reader, field("argument"))
        }
        "binary_expression" => {
            let operator = reader.field(node, "operator");
            reader.narrow(field("left").filter(|_| matches!(operator, "&&" | "||")));
            let (left, right) = (value(reader, field("left")), value(reader, field("right")));
            let is_null =
                [&left, &right].iter().any(|it| literal(it).is_some_and(|ty| ty.0 == Ty::NULL));
            if matches!(operator, "-" | "*" | "/" | "<" | ">" | "<=" | ">=" | "===" | "!==")
                && !is_null
            {
                reader.operands([&left, &right], node);
            }
            return None;
        }
        "call_expression" if reader.field(node, "function") == "JSON.parse" => {
            all(reader, node).unwrap_or_else(|| some(Ty::ANY))
        }
        "call_expression" | "new_expression" => call(reader, node)?,
        "assignment_expression" => assignment(reader, node)?,
        _ if is_function(node)
            || node.kind().ends_with("function_type")
            || field("parameters").is_some() =>
        {
            reader.scoped(|reader| function(reader, node));
            some(Ty::FUNCTION)
        }
        _ => return statement(reader, node),
    })
}

fn call(reader: &mut Reader, node: Node) -> Option<Chain> {
    if let Some(import) = reader.read_imports(node).pop() {
        let module = vec![Step::Module(import.specifier.into())];
        reader.record(&module, 0, Role::Import, import.site.bytes());
        return Some(module);
    }
    let function =
        node.child_by_field_name("function").or(node.child_by_field_name("constructor"))?;
    value(reader, node.child_by_field_name("type_arguments"));
    let mut callee = value(reader, Some(function));
    if function.kind() == "super" {
        callee = then(callee, Step::Member("constructor".into()));
    }
    Some(reader.call(callee, Step::Call, function, |reader| {
        let mut arguments = Arguments::default();
        let list = node.child_by_field_name("arguments");
        if list.is_some_and(|it| it.kind() == "template_string") {
            value(reader, list);
            return None;
        }
        for argument in within(node, "arguments") {
            arguments.open |= argument.kind() == "spread_element";
            arguments.push("", value(reader, Some(argument)));
        }
        (!node.has_error()).then_some(arguments)
    }))
}

fn assignment(reader: &mut Reader, node: Node) -> Option<Chain> {
    let (left, right) = (node.child_by_field_name("left")?, node.child_by_field_name("right")?);
    let given = value(reader, Some(right));
    if reader.language != Language::JavaScript {
        value(reader, Some(left));
        reader.narrow(Some(left));
    } else if reader.field(left, "object") == "this" && !reader.class.is_empty() {
        // In JavaScript an assignment declares the field.
        let name = left.child_by_field_name("property")?;
        let reach = Visibility::Public;
        let own = Definition { reach, instance: true, optional: true, ..Definition::default() };
        reader.imply(qualify(&reader.class, reader.text(name)), SymbolKind::Field, name, own);
    } else {
        value(reader, left.child_by_field_name("object"));
    }
    Some(given)
}

fn statement(reader: &mut Reader, node: Node) -> Option<Chain> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "import_statement" => imports(reader, node),
        "export_statement" if field("declaration").or(field("value")).is_none() => {
            imports(reader, node)
        }
        "variable_declarator" | "public_field_definition" => variable(reader, node)?,
        "jsx_closing_element" => {}
        "jsx_opening_element" | "jsx_self_closing_element" => {
            let is_component = |it: &Node| {
                it.kind() != "identifier" || !reader.text(*it).starts_with(char::is_lowercase)
            };
            let name = field("name").filter(is_component);
            value(reader, name);
            all(reader, node);
        }
        "return_statement" => {
            let given = value(reader, node.named_child(0));
            returned(reader, given, node.named_child(0)?);
        }
        "if_statement" | "ternary_expression" | "while_statement" | "switch_statement" => {
            reader.narrow(field("condition").or(field("value")));
            all(reader, node);
        }
        "internal_module" | "module" if !reader.is_local => reader
            .scoped(|reader| {
                reader.scope =
                    qualify(&reader.scope, reader.field(node, "name").trim_matches(['"', '\'']));
                all(reader, field("body")?)
            })
            .map(drop)?,
        "statement_block" | "for_statement" | "switch_body" => {
            reader.scoped(|reader| block(reader, node))
        }
        "for_in_statement" | "catch_clause" => reader.scoped(|reader| {
            let list = value(reader, field("right"));
            let known =
                if child(node, "of").is_some() { then(list, Step::Element) } else { Chain::new() };
            declare(reader, field("left").or(field("parameter")), known);
            value(reader, field("body"));
        }),
        "infer_type" | "mapped_type_clause" => {
            reader.declare(reader.text(node.named_child(0)?), Chain::new());
            all(reader, node);
        }
        _ if is_class(node) => reader.scoped(|reader| class(reader, node)),
        "interface_declaration" | "type_alias_declaration" => reader.scoped(|reader| {
            generics(reader, node);
            all(reader, node);
        }),
        _ => return all(reader, node),
    }
    None
}

fn returned(reader: &mut Reader, given: Chain, at: Node) {
    // Only an `async` function has a future as its demand, and it awaits what it returns.
    match reader.returns.clone() {
        Ty(name, mut inner) if name == Ty::FUTURE => {
            reader.expect(&then(given, Step::Await), &inner.pop().unwrap_or_default(), at);
        }
        demand => reader.expect(&given, &demand, at),
    }
}

fn imports(reader: &mut Reader, node: Node) {
    for import in reader.read_imports(node) {
        if !import.specifier.is_empty() {
            let module = [Step::Module(import.specifier.to_string())];
            reader.record(&module, 0, Role::Import, import.site.bytes());
        }
        for name in &import.names {
            let target = target(&import, name);
            if target.last().and_then(Step::name).is_some() {
                reader.record(&target, target.len() - 1, Role::Import, name.site.bytes());
            }
        }
    }
}

/// Declares the names of a block before it is walked, since they hide outer ones in all of it.
fn block(reader: &mut Reader, node: Node) {
    reader.is_local = true;
    let mut statements = children(node);
    if node.kind() == "switch_body" {
        statements = statements.into_iter().flat_map(children).collect();
    }
    for statement in statements.into_iter().filter(|it| it.kind().ends_with("_declaration")) {
        let is_list = statement.child_by_field_name("name").is_none();
        for declared in if is_list { children(statement) } else { vec![statement] } {
            hide(reader, declared.child_by_field_name("name"));
        }
    }
    all(reader, node);
}

fn hide(reader: &mut Reader, pattern: Option<Node>) {
    let Some(pattern) = pattern else { return };
    reader.declare(reader.text(pattern), Chain::new());
    pattern_names(pattern)
        .into_iter()
        .for_each(|(it, _)| reader.declare(reader.text(it), Chain::new()));
}

fn variable(reader: &mut Reader, node: Node) -> Option<()> {
    let field = |name| node.child_by_field_name(name);
    children(node)
        .into_iter()
        .filter(|it| it.kind() == "decorator")
        .for_each(|it| drop(all(reader, it)));
    value(reader, field("type"));
    let (stated, given) = (ty(reader, field("type")), value(reader, field("value")));
    if let Some(literal) = field("value").filter(|it| it.kind() == "object") {
        entries(reader, literal, &stated, field("type").and_then(|it| it.named_child(0)));
    }
    reader.expect(&given, &stated, field("value").unwrap_or(node));
    let known = match &*stated.0 {
        // A union is narrowed by what is assigned.
        Ty::UNION => then(stated.value(), Step::Like),
        _ if field("type").is_some() => stated.value(),
        _ if given.is_empty() && field("value").is_none() => some(Ty::ANY),
        _ if given == some(Ty::NULL) || given == some(Ty::NOTHING) => some(Ty::ANY),
        _ => given,
    };
    let is_import = field("value").is_some_and(|it| required(reader, it).is_some());
    if node.kind() == "variable_declarator" && reader.is_local {
        declare(reader, field("name"), known);
    } else if is_import || field("name")?.kind() == "object_pattern" {
        reader.scoped(|reader| declare(reader, field("name"), known));
    } else {
        reader.infer(field("name")?, known);
    }
    None
}

/// Notes an object literal that has to have the properties of a stated type.
fn entries(reader: &mut Reader, literal: Node, stated: &Ty, at: Option<Node>) {
    let Some(at) = at else { return };
    reader.call(stated.path(), Step::Build, at, |reader| {
        let mut arguments = Arguments::default();
        for entry in children(literal) {
            let key = entry.child_by_field_name("key").or(entry.child_by_field_name("name"));
            match key.unwrap_or(entry) {
                key if key.kind().ends_with("property_identifier") => {
                    arguments.push(reader.text(key), Chain::new());
                }
                _ => arguments.open = true,
            }
        }
        (!literal.has_error()).then_some(arguments)
    });
}

/// Declares the names of a pattern that takes `subject` apart.
fn declare(reader: &mut Reader, pattern: Option<Node>, subject: Chain) {
    let Some(pattern) = pattern else { return };
    for (name, key) in pattern_names(pattern) {
        let known = match key {
            _ if name == pattern => subject.clone(),
            None => Chain::new(),
            key => reader.member(subject.clone(), key),
        };
        reader.declare(reader.text(name), known);
    }
}

fn class(reader: &mut Reader, node: Node) {
    generics(reader, node);
    let declarator = node.parent().filter(|it| it.kind() == "variable_declarator");
    let name = reader.field(declarator.unwrap_or(node), "name");
    let is_symbol = !reader.is_local && !name.is_empty();
    reader.class = if is_symbol { qualify(&reader.scope, name) } else { String::new() };
    let own = Ty::named(if is_symbol { name } else { "" });
    let body = node.child_by_field_name("body");
    parts(node)
        .into_iter()
        .filter(|it| Some(*it) != body)
        .for_each(|it| drop(value(reader, Some(it))));
    for member in within(node, "body") {
        reader.scoped(|reader| {
            let is_static = child(member, "static").is_some();
            let this = if is_static { own.path() } else { then(own.clone().value(), Step::Like) };
            reader.declare("this", this);
            match is_function(member) {
                true => function_with_this(reader, member),
                false => drop(value(reader, Some(member))),
            }
        });
    }
}

fn function(reader: &mut Reader, node: Node) {
    if node.kind() != "arrow_function" {
        reader.declare("this", Chain::new());
    }
    if matches!(node.kind(), "function_expression" | "generator_function") {
        hide(reader, node.child_by_field_name("name"));
    }
    function_with_this(reader, node);
}

fn function_with_this(reader: &mut Reader, node: Node) {
    let field = |name| node.child_by_field_name(name);
    generics(reader, node);
    value(reader, field("type_parameters"));
    value(reader, field("return_type"));
    reader.returns = ty(reader, field("return_type"));
    if child(node, "*").is_some()
        || (reader.returns.0 == Ty::FUTURE) != child(node, "async").is_some()
    {
        // A promise that is returned as it is has to be one.
        let is_promise = reader.returns.0 == Ty::FUTURE;
        reader.returns =
            if is_promise { Ty::of(Ty::UNION, [reader.returns.clone()]) } else { Ty::default() };
    }
    let mut declared = Vec::new();
    for parameter in within(node, "parameters").into_iter().chain(field("parameter")) {
        let pattern = parameter.child_by_field_name("pattern").unwrap_or(parameter);
        let others = children(parameter).into_iter().filter(|it| *it != pattern);
        others.for_each(|it| drop(value(reader, Some(it))));
        let stated = ty(reader, parameter.child_by_field_name("type")).value();
        let is_optional = parameter.kind() == "optional_parameter";
        declared.push((pattern, if is_optional { then(stated, Step::Like) } else { stated }));
    }
    reader.is_local = true;
    declared.into_iter().for_each(|(pattern, known)| declare(reader, Some(pattern), known));
    let Some(body) = field("body") else { return };
    hoist(reader, body);
    let given = value(reader, Some(body));
    returned(reader, given, body);
}

/// Declares the `var`s of a function, which are seen outside their blocks.
fn hoist(reader: &mut Reader, body: Node) {
    let mut pending = Vec::from_iter(reader.text(body).contains("var ").then_some(body));
    while let Some(node) = pending.pop() {
        let kind = node.kind();
        if kind == "variable_declaration" {
            children(node).into_iter().for_each(|it| hide(reader, it.child_by_field_name("name")));
        } else if ["_statement", "_block", "_clause"].iter().any(|it| kind.ends_with(it))
            || kind.starts_with("switch_")
        {
            pending.extend(children(node));
        }
    }
}
