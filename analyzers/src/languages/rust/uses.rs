//! The uses in Rust code, with those in the arguments of macros.

use tree_sitter::Node;

use super::patterns::bind;
use super::symbols::{is_self, target};
use super::types::{self, ty};
use crate::extract::children;
use crate::outline::model::{Arguments, Chain, Role, Step, Ty, qualify};
use crate::outline::reader::{Reader, child, within};
use crate::outline::uses::{literal, parts, some, then};

/// Functions and methods whose result takes the type that is needed.
const ADAPTIVE: &str =
    "into try_into parse collect sum product as_ref as_mut default cast zeroed transmute random";

pub(super) fn read(reader: &mut Reader, root: Node) {
    all(reader, root);
}

fn all(reader: &mut Reader, node: Node) -> Option<Chain> {
    parts(node).into_iter().for_each(|part| drop(value(reader, Some(part))));
    None
}

pub(super) fn value(reader: &mut Reader, node: Option<Node>) -> Chain {
    flow(reader, node, &Ty::default())
}

/// Walks an expression that has to be of a type.
fn flow(reader: &mut Reader, node: Option<Node>, demand: &Ty) -> Chain {
    let Some(node) = node else { return Chain::new() };
    let field = |name| node.child_by_field_name(name);
    let walk = |reader: &mut Reader| match node.kind() {
        "block" => block(reader, node, demand),
        "unsafe_block" | "else_clause" => flow(reader, children(node).pop(), demand),
        "if_expression" | "while_expression" => {
            flow(reader, field("condition"), &Ty::named("bool"));
            let first = flow(reader, field("consequence").or(field("body")), demand);
            flow(reader, field("alternative"), demand);
            first
        }
        _ => {
            let subject = value(reader, field("value"));
            let mut arm = |arm: Node| {
                reader.scoped(|reader| {
                    bind(reader, arm.child_by_field_name("pattern"), subject.clone());
                    flow(reader, arm.child_by_field_name("value"), demand)
                })
            };
            within(node, "body")
                .into_iter()
                .map(&mut arm)
                .reduce(|first, _| first)
                .unwrap_or_default()
        }
    };
    match node.kind() {
        "block" | "unsafe_block" | "else_clause" | "if_expression" | "while_expression"
        | "match_expression" => reader.scoped(walk),
        _ => {
            let chain = reader.nested(|reader| expression(reader, node)).unwrap_or_default();
            reader.expect(&chain, demand, node);
            chain
        }
    }
}

fn block(reader: &mut Reader, node: Node, demand: &Ty) -> Chain {
    reader.is_local = true;
    let statements = children(node);
    for statement in &statements {
        if statement.kind() == "use_declaration" {
            for import in reader.read_imports(*statement) {
                // `use a::b; use b::c;`
                let mut target = target(&import);
                let local = target.first().and_then(Step::name).and_then(|it| reader.local(it));
                if let Some(start) = local.filter(|it| matches!(it.first(), Some(Step::Name(_)))) {
                    target = target.drain(1..).fold(start.clone(), then);
                }
                import.names.iter().for_each(|name| reader.declare(name.local(), target.clone()));
            }
        } else if let Some(name) = statement.child_by_field_name("name") {
            reader.declare(reader.text(name), Chain::new());
        }
    }
    let Some((&last, before)) = statements.split_last() else { return Chain::new() };
    before.iter().for_each(|it| drop(value(reader, Some(*it))));
    let is_tail = last.kind() == "expression_statement" && child(last, ";").is_none();
    flow(reader, if is_tail { last.named_child(0) } else { Some(last) }, demand)
}

fn expression(reader: &mut Reader, node: Node) -> Option<Chain> {
    let field = |name| node.child_by_field_name(name);
    Some(match node.kind() {
        "identifier" | "self" => reader.name(node, Role::Value),
        "type_identifier" | "scoped_type_identifier" => path(reader, node, Role::Type),
        "scoped_identifier" => path(reader, node, Role::Value),
        "integer_literal" | "float_literal" => {
            let text = reader.text(node);
            let is_float = node.kind() == "float_literal";
            let starts: &[char] =
                if text.starts_with("0x") { &['u', 'i'] } else { &['u', 'i', 'f'] };
            let plain = if is_float { Ty::FLOAT } else { Ty::INTEGER };
            some(text.find(starts).map_or(plain, |suffix| &text[suffix..]))
        }
        "string_literal" | "raw_string_literal" if reader.text(node).starts_with(['"', 'r']) => {
            Ty::of(Ty::REFERENCE, [Ty::named("str")]).value()
        }
        "string_literal" | "raw_string_literal" | "array_expression" | "tuple_expression"
        | "loop_expression" => {
            all(reader, node);
            some(Ty::ANY)
        }
        "boolean_literal" => some("bool"),
        "unit_expression" => some(Ty::NOTHING),
        "parenthesized_expression" => value(reader, node.named_child(0)),
        "generic_function" | "generic_type" | "generic_type_with_turbofish" => {
            value(reader, field("type_arguments"));
            value(reader, field("function").or(field("type")))
        }
        "reference_expression" => {
            let inner = value(reader, field("value"));
            let inner = if inner.is_empty() { some(Ty::BOUNDED) } else { inner };
            then(inner, Step::Borrow(child(node, "mutable_specifier").is_some()))
        }
        "unary_expression" => {
            let inner = value(reader, node.named_child(0));
            if child(node, "*").is_some() { then(inner, Step::Deref) } else { inner }
        }
        "type_cast_expression" => {
            all(reader, node);
            ty(reader, field("type")).value()
        }
        "binary_expression" => {
            let (left, right) = (value(reader, field("left")), value(reader, field("right")));
            reader.operands([&left, &right], node);
            match reader.field(node, "operator") {
                "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => some("bool"),
                "<<" | ">>" => left,
                _ => literal(&left).and(literal(&right))?.clone().value(),
            }
        }
        "field_expression" => {
            let object = value(reader, field("value"));
            match reader.field(node, "field").parse() {
                Ok(index) => then(object, Step::Part(index)),
                Err(_) => reader.member(object, field("field")),
            }
        }
        "index_expression" => {
            let object = value(reader, node.named_child(0));
            let is_slice = node.named_child(1)?.kind() == "range_expression";
            value(reader, node.named_child(1));
            (!is_slice).then(|| then(object, Step::Element))?
        }
        "await_expression" => {
            let future = value(reader, node.named_child(0));
            reader.step(future, Step::Await, node)
        }
        "try_expression" => {
            let inner = value(reader, node.named_child(0));
            if reader.returns.0 == "Option" || reader.returns.0.ends_with("Result") {
                reader.expect(&inner, &Ty::named(&reader.returns.0), node);
            }
            reader.step(inner, Step::Unwrap, node)
        }
        "return_expression" => {
            flow(reader, node.named_child(0), &reader.returns.clone());
            some(Ty::ANY)
        }
        "call_expression" => call(reader, node)?,
        "struct_expression" => build(reader, node)?,
        "macro_invocation" => macro_call(reader, node)?,
        _ => return statement(reader, node),
    })
}

fn statement(reader: &mut Reader, node: Node) -> Option<Chain> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "attribute_item"
        | "inner_attribute_item"
        | "macro_definition"
        | "label"
        | "lifetime"
        | "visibility_modifier"
        | "extern_crate_declaration" => {}
        "use_declaration" => {
            for import in reader.read_imports(node) {
                let site = import.names.first().map_or(import.site, |name| name.site);
                reader.record(&target(&import), 0, Role::Import, site.bytes());
            }
        }
        "let_declaration" | "let_condition" | "parameter" => {
            value(reader, field("type"));
            let stated = ty(reader, field("type"));
            let given = flow(reader, field("value"), &stated);
            value(reader, field("alternative"));
            let known = if field("type").is_some() { stated.value() } else { given };
            // A pattern that cannot fail names no constant or variant, whatever its case.
            let is_sure = node.kind() != "let_condition" && field("alternative").is_none();
            match field("pattern").filter(|it| is_sure && it.kind() == "identifier") {
                Some(name) => reader.declare(reader.text(name), known),
                None => _ = bind(reader, field("pattern"), known),
            }
        }
        "const_item" | "static_item" => {
            value(reader, field("type"));
            let stated = ty(reader, field("type"));
            flow(reader, field("value"), &stated);
        }
        "for_expression" => reader.scoped(|reader| {
            let list = value(reader, field("value"));
            bind(reader, field("pattern"), then(list, Step::Element));
            value(reader, field("body"));
        }),
        "function_item" | "function_signature_item" | "closure_expression" => {
            reader.scoped(|reader| function(reader, node));
        }
        "async_block" => reader.scoped(|reader| {
            reader.returns = Ty::default();
            all(reader, node);
        }),
        "mod_item" if !reader.is_local => reader.scoped(|reader| {
            reader.scope = qualify(&reader.scope, reader.field(node, "name"));
            all(reader, node);
        }),
        "mod_item" => {}
        "impl_item" | "trait_item" | "struct_item" | "enum_item" | "type_item" => {
            reader.scoped(|reader| holder(reader, node));
        }
        _ => return all(reader, node),
    }
    None
}

fn holder(reader: &mut Reader, node: Node) {
    types::generics(reader, node);
    let own = match node.kind() {
        "impl_item" => ty(reader, node.child_by_field_name("type")),
        "type_item" => return drop(all(reader, node)),
        "trait_item" => {
            Ty::of(Ty::BOUNDED, [reader.named_type(reader.field(node, "name"), vec![])])
        }
        _ => reader.named_type(reader.field(node, "name"), Vec::new()),
    };
    reader.declare("Self", own.value());
    all(reader, node);
    // A method of an implementation has to take what a call of the trait's method would pass.
    let implemented = ty(reader, node.child_by_field_name("trait")).path();
    for method in within(node, "body").into_iter().filter(|it| it.kind() == "function_item") {
        let Some(name) = method.child_by_field_name("name") else { continue };
        let callee = reader.step(implemented.clone(), Step::Path(reader.text(name).into()), name);
        reader.call(callee, Step::Call, name, |reader| {
            reader.scoped(|reader| {
                types::generics(reader, method);
                let mut arguments = Arguments::default();
                for it in within(method, "parameters")
                    .into_iter()
                    .filter(|it| it.kind() != "attribute_item")
                {
                    let stated = ty(reader, it.child_by_field_name("type"));
                    arguments
                        .push("", if stated.0.is_empty() { some(Ty::ANY) } else { stated.value() });
                }
                (!method.has_error()).then_some(arguments)
            })
        });
    }
}

fn function(reader: &mut Reader, node: Node) {
    types::generics(reader, node);
    let body = node.child_by_field_name("body");
    let parameters = node.child_by_field_name("parameters");
    for part in parts(node).into_iter().filter(|it| Some(*it) != body && Some(*it) != parameters) {
        value(reader, Some(part));
    }
    for parameter in within(node, "parameters") {
        if is_self(reader, parameter) {
            let own = reader.local("Self").cloned().unwrap_or_default();
            reader.declare("self", then(own, Step::Like));
        } else if parameter.kind() == "parameter" {
            value(reader, Some(parameter));
        } else {
            bind(reader, Some(parameter), Chain::new());
        }
    }
    reader.returns = ty(reader, node.child_by_field_name("return_type"));
    flow(reader, body, &reader.returns.clone());
}

pub(super) fn path(reader: &mut Reader, node: Node, role: Role) -> Chain {
    let (mut segments, mut rest) = (Vec::new(), Some(node));
    while let Some(at) = rest {
        rest = match at.kind() {
            "scoped_identifier" | "scoped_type_identifier" => {
                segments.push(reader.field(at, "name"));
                segments.extend(at.child_by_field_name("path").is_none().then_some("::"));
                at.child_by_field_name("path")
            }
            "generic_type" | "generic_type_with_turbofish" => {
                value(reader, at.child_by_field_name("type_arguments"));
                at.child_by_field_name("type")
            }
            "bracketed_type" => return all(reader, at).unwrap_or_default(),
            _ => {
                segments.push(reader.text(at));
                None
            }
        };
    }
    segments.reverse();
    let name = node.child_by_field_name("name").unwrap_or(node);
    // `Self` and type parameters are declared as values of their types.
    match (reader.local(segments[0]).map(Vec::as_slice), &segments[1..]) {
        (Some([Step::Typed(own)]), rest) if segments[0].starts_with(char::is_uppercase) => {
            let start =
                if own.0 == Ty::BOUNDED { own.1.first().unwrap_or(own) } else { own }.path();
            let written = start.len();
            let chain = rest.iter().fold(start, |chain, it| then(chain, Step::Path((*it).into())));
            if !rest.is_empty() {
                reader.record(&chain, written, role, name.byte_range());
            }
            chain
        }
        // A local variable does not hide a module of its name.
        (Some(local), [_, ..])
            if !is_path(local) && segments[0].starts_with(char::is_lowercase) =>
        {
            let chain = crate::outline::model::path(segments.into_iter());
            reader.record(&chain, 0, role, name.byte_range());
            chain
        }
        _ => reader.path(&segments, role, name),
    }
}

fn is_path(chain: &[Step]) -> bool {
    matches!(chain, [Step::Name(_), rest @ ..] if rest.iter().all(|it| matches!(it, Step::Path(_))))
}

fn call(reader: &mut Reader, node: Node) -> Option<Chain> {
    let mut function = node.child_by_field_name("function")?;
    if function.kind() == "generic_function" {
        value(reader, function.child_by_field_name("type_arguments"));
        function = function.child_by_field_name("function")?;
    }
    let method = reader.field(function, "field");
    if matches!(method, "unwrap" | "expect") {
        let inner = value(reader, function.child_by_field_name("value"));
        value(reader, node.child_by_field_name("arguments"));
        return Some(reader.step(inner, Step::Unwrap, function.child_by_field_name("field")?));
    }
    let callee = match reader.text(function) {
        "Self" => path(reader, function, Role::Value),
        _ => value(reader, Some(function)),
    };
    let receiver = callee[..callee.len().saturating_sub(1)].to_vec();
    let mut first = Chain::new();
    let result = reader.call(callee, Step::Call, function, |reader| {
        let mut arguments = Arguments::default();
        for argument in within(node, "arguments") {
            arguments.open |= argument.kind() == "attribute_item";
            arguments.push("", value(reader, Some(argument)));
        }
        first = arguments.list.first().map(|it| it.1.clone()).unwrap_or_default();
        (!node.has_error()).then_some(arguments)
    });
    // `Pool::default()` says its type.
    let is_typed = reader.field(function, "path").starts_with(char::is_uppercase)
        && reader.field(function, "path") != "Default";
    let name = if is_typed { "" } else { reader.field(function, "name") };
    Some(match (method, reader.text(function)) {
        ("clone", _) => then(receiver, Step::Like),
        ("to_string", _) | (_, "String::new" | "String::from") => some("String"),
        (_, "Vec::new" | "Vec::with_capacity") => some("Vec"),
        (_, "Some") => some("Option"),
        (_, "Ok" | "Err") => some("Result"),

        (_, "Box::new" | "Arc::new" | "Rc::new" | "Arc::clone" | "Rc::clone") => {
            then(first, Step::Like)
        }
        _ if ADAPTIVE.split(' ').any(|it| it == method || it == name) => some(Ty::ANY),
        _ => result,
    })
}

fn build(reader: &mut Reader, node: Node) -> Option<Chain> {
    let name = node.child_by_field_name("name")?;
    let callee = path(reader, name, Role::Type);
    Some(reader.call(callee, Step::Build, name, |reader| {
        let mut arguments = Arguments::default();
        for entry in within(node, "body") {
            let given = entry.child_by_field_name("value").or_else(|| children(entry).pop());
            let keyword =
                entry.child_by_field_name("field").or(given).map_or("", |it| reader.text(it));
            let given = value(reader, given);
            match entry.kind() {
                "field_initializer" | "shorthand_field_initializer" => {
                    arguments.push(keyword, given)
                }
                _ => arguments.open = true,
            }
        }
        (!node.has_error()).then_some(arguments)
    }))
}

/// Parses a macro's input, which is a tuple, an array or a block if it is code at all.
fn macro_call(reader: &mut Reader, node: Node) -> Option<Chain> {
    let (name, tokens) = (node.child_by_field_name("macro")?, child(node, "token_tree")?);
    path(reader, name, Role::Macro);
    let name = reader.text(name).rsplit("::").next()?;
    if name.contains("quote") || matches!(name, "stringify" | "cfg") {
        return None;
    }
    let mut code = tokens.byte_range();
    if name.ends_with("matches") {
        // The rest is a pattern.
        code = code.start + 1..child(tokens, ",")?.start_byte();
    } else if !reader.is_local && reader.text(tokens).starts_with('{') {
        code = code.start + 1..code.end - 1;
    }
    let tree = reader.parse_part(code)?;
    reader.scoped(|reader| {
        let list = tree.root_node().named_child(0).and_then(|it| it.named_child(0));
        let Some(list) =
            list.filter(|it| it.kind() == "tuple_expression" && name.contains("assert_"))
        else {
            return all(reader, tree.root_node());
        };
        let sides: Vec<_> = children(list).into_iter().map(|it| value(reader, Some(it))).collect();
        if let [left, right, ..] = &sides[..]
            && (name.ends_with("_eq") || name.ends_with("_ne"))
        {
            reader.operands([left, right], list);
        }
        None
    });
    Some(some(match name {
        "format" => "String",
        "vec" => "Vec",
        _ => Ty::ANY,
    }))
}
