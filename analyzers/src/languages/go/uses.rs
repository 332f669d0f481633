//! The uses in Go code.

use tree_sitter::Node;

use super::symbols::{entries, generics, result, specs, ty};
use crate::extract::children;
use crate::outline::model::{Arguments, Chain, Role, Step, Ty};
use crate::outline::reader::{Reader, child, fields, within};
use crate::outline::uses::{literal, parts, some, then};

pub(super) fn read(reader: &mut Reader, root: Node) {
    all(reader, root);
}

fn all(reader: &mut Reader, node: Node) -> Option<Chain> {
    let names = fields(node, "name");
    let parts = parts(node).into_iter().filter(|it| !names.contains(it));
    parts.for_each(|part| drop(value(reader, Some(part))));
    None
}

fn value(reader: &mut Reader, node: Option<Node>) -> Chain {
    reader.walk(node, expression)
}

fn expression(reader: &mut Reader, node: Node) -> Option<Chain> {
    let field = |name| node.child_by_field_name(name);
    Some(match node.kind() {
        "identifier" | "type_identifier" => reader.name(node, Role::Value),
        "qualified_type" => {
            let segments = [reader.field(node, "package"), reader.field(node, "name")];
            reader.path(&segments, Role::Value, field("name")?)
        }
        "int_literal" | "iota" => some(Ty::INTEGER),
        "rune_literal" => some(Ty::ANY),
        "float_literal" => some(Ty::FLOAT),
        "interpreted_string_literal" | "raw_string_literal" => some(Ty::TEXT),
        "true" | "false" => some(Ty::BOOLEAN),
        "nil" => some(Ty::NULL),
        "parenthesized_expression" | "literal_element" => value(reader, node.named_child(0)),
        "selector_expression" => {
            let object = value(reader, field("operand"));
            reader.member(object, field("field"))
        }
        "index_expression" => {
            value(reader, field("index"));
            then(value(reader, field("operand")), Step::Element)
        }
        "unary_expression" => {
            let inner = value(reader, field("operand"));
            match reader.field(node, "operator") {
                "&" => then(inner, Step::Borrow(false)),
                "*" => then(inner, Step::Deref),
                "<-" => return None,
                "!" => {
                    reader.expect(&inner, &Ty::of(Ty::OPERAND, [Ty::named(Ty::BOOLEAN)]), node);
                    inner
                }
                _ => inner,
            }
        }
        "binary_expression" => {
            let (left, right) = (value(reader, field("left")), value(reader, field("right")));
            reader.operands([&left, &right], node);
            match reader.field(node, "operator") {
                "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => some(Ty::BOOLEAN),
                "<<" | ">>" => left,
                _ if literal(&left).is_some() => right,
                _ if literal(&right).is_some() => left,
                // Either side may be an untyped constant.
                _ => some(Ty::ANY),
            }
        }
        "type_conversion_expression" | "type_assertion_expression" => {
            all(reader, node);
            ty(reader, field("type")).value()
        }
        "func_literal" => {
            reader.scoped(|reader| function(reader, node));
            some(Ty::FUNCTION)
        }
        "composite_literal" => {
            value(reader, field("type"));
            let stated = ty(reader, field("type"));
            let at = field("type").map(|it| it.child_by_field_name("name").unwrap_or(it))?;
            composite(reader, field("body")?, &stated, at);
            stated.value()
        }
        "call_expression" => call(reader, node)?,
        _ => return statement(reader, node),
    })
}

fn call(reader: &mut Reader, node: Node) -> Option<Chain> {
    let function = node.child_by_field_name("function")?;
    value(reader, node.child_by_field_name("type_arguments"));
    let callee = value(reader, Some(function));
    let result = reader.call(callee, Step::Call, function, |reader| {
        let mut arguments = Arguments::default();
        for argument in within(node, "arguments") {
            arguments.open |= argument.kind() == "variadic_argument";
            arguments.push("", value(reader, Some(argument)));
        }
        (!node.has_error()).then_some(arguments)
    });
    let mut first = || ty(reader, within(node, "arguments").first().copied());
    Some(match &result[..] {
        [Step::Name(name), _] if name == "new" => Ty::of(Ty::REFERENCE, [first()]).value(),
        [Step::Name(name), _] if name == "make" => first().value(),
        [Step::Name(name), _] if name == "len" || name == "cap" => some("int"),
        _ => result,
    })
}

/// The braces of a literal, whose type may be left out inside another.
fn composite(reader: &mut Reader, body: Node, stated: &Ty, at: Node) {
    let stated =
        if stated.0 == Ty::REFERENCE { stated.1.first().unwrap_or(stated) } else { stated };
    let is_collection = stated.0 == Ty::LIST || stated.0 == Ty::MAP;
    let element = stated.1.last().filter(|_| is_collection).cloned().unwrap_or_default();
    reader.call(stated.path(), Step::Build, at, |reader| {
        let mut arguments = Arguments::default();
        for entry in children(body) {
            let key = entry.child_by_field_name("key").and_then(|it| it.named_child(0));
            let keyword = key.filter(|it| it.kind() == "identifier" && !is_collection);
            value(reader, key.filter(|_| keyword.is_none()));
            let given = entry.child_by_field_name("value").unwrap_or(entry).named_child(0)?;
            if given.kind() == "literal_value" {
                reader.nested(|reader| composite(reader, given, &element, given));
            } else {
                let chain = value(reader, Some(given));
                reader.expect(&chain, &element, given);
                arguments.push(keyword.map_or("", |it| reader.text(it)), chain);
            }
        }
        // Only a literal without keys has to give every field.
        arguments.open |= arguments.list.first().is_none_or(|(keyword, _)| !keyword.is_empty());
        (!body.has_error()).then_some(arguments)
    });
}

fn statement(reader: &mut Reader, node: Node) -> Option<Chain> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "package_clause" => {}
        "import_declaration" => {
            let imports: Vec<_> =
                specs(node).into_iter().flat_map(|it| reader.read_imports(it)).collect();
            for import in imports {
                let module = [Step::Module(import.specifier.into())];
                reader.record(&module, 0, Role::Import, import.site.bytes());
            }
        }
        "function_declaration" | "method_declaration" => {
            reader.scoped(|reader| function(reader, node))
        }
        "type_spec" | "type_alias" => {
            if reader.is_local {
                reader.declare(reader.field(node, "name"), Chain::new());
            }
            reader.scoped(|reader| {
                generics(reader, node);
                all(reader, node)
            });
        }
        "var_spec" | "const_spec" => {
            value(reader, field("type"));
            let (names, stated) = (fields(node, "name"), ty(reader, field("type")));
            let values = spread(reader, within(node, "value"), &vec![stated.clone(); names.len()]);
            for (name, given) in names.into_iter().zip(values) {
                let given = if node.kind() == "var_spec" { typed(given) } else { given };
                let known = if field("type").is_some() { stated.clone().value() } else { given };
                if !reader.infer(name, known.clone()) {
                    reader.declare(reader.text(name), known);
                }
            }
        }
        "short_var_declaration" => {
            let names = within(node, "left");
            let values = spread(reader, within(node, "right"), &vec![Ty::default(); names.len()]);
            names
                .into_iter()
                .zip(values)
                .for_each(|(it, given)| reader.declare(reader.text(it), typed(given)));
        }
        "assignment_statement" if reader.field(node, "operator") == "=" => {
            let mut stated = |target| match &value(reader, Some(target))[..] {
                [Step::Typed(ty)] => ty.clone(),
                _ => Ty::default(),
            };
            let demands: Vec<_> = within(node, "left").into_iter().map(&mut stated).collect();
            spread(reader, within(node, "right"), &demands);
        }
        "return_statement" => {
            let whole = reader.returns.clone();
            let demands = if whole.0 == Ty::TUPLE { whole.1 } else { vec![whole] };
            spread(reader, children(node).into_iter().flat_map(children).collect(), &demands);
        }
        "range_clause" | "receive_statement" if child(node, ":=").is_some() => {
            let list = value(reader, field("right"));
            for (index, name) in within(node, "left").into_iter().enumerate() {
                let known =
                    if index == 1 { then(list.clone(), Step::Element) } else { Chain::new() };
                reader.declare(reader.text(name), known);
            }
        }
        "block"
        | "if_statement"
        | "for_statement"
        | "expression_switch_statement"
        | "type_switch_statement"
        | "expression_case"
        | "type_case"
        | "default_case"
        | "communication_case" => reader.scoped(|reader| {
            for part in parts(node) {
                if Some(part) == field("alias") {
                    continue;
                }
                let chain = value(reader, Some(part));
                if Some(part) == field("condition") {
                    reader.expect(&chain, &Ty::of(Ty::OPERAND, [Ty::named(Ty::BOOLEAN)]), part);
                } else if Some(part) == field("value") && field("alias").is_some() {
                    reader.declare(reader.field(node, "alias"), Chain::new());
                }
            }
        }),
        _ => return all(reader, node),
    }
    None
}

/// Walks expressions that give one value for each demand, perhaps all from one call.
fn spread(reader: &mut Reader, nodes: Vec<Node>, demands: &[Ty]) -> Vec<Chain> {
    let mut values: Vec<_> = nodes.iter().map(|it| value(reader, Some(*it))).collect();
    if let ([node], [whole], 2..) = (&nodes[..], &values[..], demands.len()) {
        if node.kind() != "call_expression" {
            // `value, ok`
            values.resize(demands.len(), Chain::new());
            return values;
        }
        reader.expect(whole, &Ty::of(Ty::TUPLE, demands.iter().cloned()), *node);
        return (0..demands.len()).map(|index| then(whole.clone(), Step::Part(index))).collect();
    }
    for ((node, given), demand) in nodes.iter().zip(&values).zip(demands) {
        let is_open = demand.0.is_empty() && node.kind() == "call_expression";
        reader.expect(given, &if is_open { Ty::named(Ty::SINGLE) } else { demand.clone() }, *node);
    }
    values.resize(demands.len(), Chain::new());
    values
}

/// The value of a variable, which gives a constant its default type.
fn typed(value: Chain) -> Chain {
    match literal(&value).map(|ty| &*ty.0) {
        Some(Ty::INTEGER) => some("int"),
        Some(Ty::FLOAT) => some("float64"),
        Some(Ty::TEXT) => some("string"),
        _ => value,
    }
}

fn function(reader: &mut Reader, node: Node) {
    generics(reader, node);
    reader.is_local = true;
    reader.returns = result(reader, node);
    let body = node.child_by_field_name("body");
    let mut declared = Vec::new();
    for part in parts(node).into_iter().filter(|it| Some(*it) != body) {
        if part.kind() != "parameter_list" {
            value(reader, Some(part));
            continue;
        }
        let mut previous = None;
        for (name, declaration) in entries(part) {
            let written = declaration.child_by_field_name("type");
            value(reader, written.filter(|_| previous.replace(declaration) != Some(declaration)));
            let stated = ty(reader, written);
            let is_rest = declaration.kind() == "variadic_parameter_declaration";
            let known = if is_rest { Ty::of(Ty::LIST, [stated]) } else { stated }.value();
            declared.extend(name.map(|name| (name, known)));
        }
    }
    declared.into_iter().for_each(|(name, known)| reader.declare(reader.text(name), known));
    value(reader, body);
}
