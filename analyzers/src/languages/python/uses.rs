//! The uses in Python code, and the attributes that methods give to `self`.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::symbols::{bound, decorators, generics, parameter_name, public, ty};
use crate::SymbolKind;
use crate::extract::children;
use crate::outline::model::{Arguments, Chain, Definition, Role, Step, Ty, qualify};
use crate::outline::reader::{Reader, child, fields, within};
use crate::outline::uses::{parts, some, then};

pub(super) fn read(reader: &mut Reader, root: Node) {
    all(reader, root);
    merge_attributes(reader);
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
        "string" | "concatenated_string" => {
            all(reader, node);
            let prefix = reader.text(node).split(['"', '\'']).next()?;
            some(if prefix.contains(['b', 'B']) { "bytes" } else { Ty::TEXT })
        }
        "list" => of(Ty::LIST),
        "dictionary" => of(Ty::MAP),
        "tuple" => of(Ty::TUPLE),
        "integer" => some(Ty::INTEGER),
        "float" => some(Ty::FLOAT),
        "true" | "false" => some(Ty::BOOLEAN),
        "none" => some(Ty::NOTHING),
        "ellipsis" => some(Ty::ANY),
        "identifier" => reader.name(node, Role::Value),
        "parenthesized_expression" | "type" | "unary_operator" => {
            value(reader, children(node).pop())
        }
        "attribute" | "member_type" => {
            let object = value(reader, node.named_child(0));
            let member = reader.member(object, children(node).pop());
            reader.narrowed(member, node)
        }
        "subscript" => {
            let keys = fields(node, "subscript");
            keys.iter().for_each(|key| drop(value(reader, Some(*key))));
            let object = value(reader, field("value"));
            (keys.first()?.kind() != "slice").then(|| then(object, Step::Element))?
        }
        "await" => {
            let future = value(reader, node.named_child(0));
            reader.step(future, Step::Await, node)
        }
        "boolean_operator" | "conditional_expression" => {
            reader.narrow(node.named_child(u32::from(node.kind() != "boolean_operator")));
            return all(reader, node);
        }
        "binary_operator" | "comparison_operator" if node.named_child_count() == 2 => {
            let (left, right) =
                (value(reader, node.named_child(0)), value(reader, node.named_child(1)));
            if matches!(node.child(1)?.kind(), "+" | "-" | "<" | ">" | "<=" | ">=") {
                reader.operands([&left, &right], node);
            }
            return None;
        }
        "call" => call(reader, node)?,
        _ => return statement(reader, node),
    })
}

fn call(reader: &mut Reader, node: Node) -> Option<Chain> {
    let function = node.child_by_field_name("function")?;
    let list = node.child_by_field_name("arguments")?;
    match reader.text(function) {
        "super" => return Some(then(reader.local("super")?.clone(), Step::Super)),
        "getattr" | "json.loads" | "Mock" | "MagicMock" | "AsyncMock" => {
            return all(reader, node).or(Some(some(Ty::ANY)));
        }
        "cast" | "typing.cast" => {
            all(reader, node);
            return Some(ty(reader, list.named_child(0)).value());
        }
        _ => {}
    }
    let callee = value(reader, Some(function));
    Some(reader.call(callee, Step::Call, function, |reader| {
        let mut arguments = Arguments::default();
        for argument in if list.kind() == "argument_list" { children(list) } else { vec![list] } {
            arguments.open |= argument.kind().ends_with("_splat");
            let is_named = argument.kind() == "keyword_argument";
            let keyword = if is_named { reader.field(argument, "name") } else { "" };
            let given =
                if is_named { argument.child_by_field_name("value") } else { Some(argument) };
            arguments.push(keyword, value(reader, given));
        }
        (!node.has_error()).then_some(arguments)
    }))
}

fn statement(reader: &mut Reader, node: Node) -> Option<Chain> {
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "global_statement" | "nonlocal_statement" | "future_import_statement" => {}
        "import_statement" | "import_from_statement" => imports(reader, node),
        "function_definition" | "lambda" => reader.scoped(|reader| function(reader, node)),
        "class_definition" => reader.scoped(|reader| class(reader, node)),
        "assignment" => return assignment(reader, node),
        "dotted_name" if node.named_child_count() > 1 => {
            let mut names = children(node).into_iter();
            let first = value(reader, names.next());
            names.fold(first, |object, name| reader.member(object, Some(name)));
        }
        "dotted_name" | "as_pattern_target" => {}
        "return_statement" => {
            let given = value(reader, node.named_child(0));
            reader.expect(&given, &reader.returns.clone(), node.named_child(0)?);
        }
        "if_statement" | "elif_clause" | "while_statement" | "assert_statement"
        | "match_statement" => {
            reader.narrow(node.named_child(0));
            all(reader, node);
        }
        "for_statement" => {
            let list = value(reader, field("right"));
            assign(reader, field("left")?, then(list, Step::Element));
            value(reader, field("body"));
            value(reader, field("alternative"));
        }
        kind if kind.ends_with("_comprehension") || kind == "generator_expression" => {
            reader.scoped(|reader| {
                let clauses = children(node).into_iter().filter_map(|it| {
                    it.child_by_field_name("left").filter(|_| it.kind() == "for_in_clause")
                });
                clauses
                    .flat_map(targets)
                    .for_each(|it| reader.declare(reader.text(it), Chain::new()));
                all(reader, node)
            });
        }
        // What is imported or called here is allowed to be missing.
        "try_statement" if catches_absence(reader, node) => {
            parts(node).into_iter().skip(1).for_each(|part| drop(value(reader, Some(part))));
        }
        _ => return all(reader, node),
    }
    None
}

fn catches_absence(reader: &Reader, statement: Node) -> bool {
    let caught = children(statement).into_iter().map(|clause| reader.field(clause, "value"));
    let is_import = |it: &Node| it.kind().starts_with("import");
    caught.into_iter().any(|it| it.contains("ImportError") || it.contains("ModuleNotFoundError"))
        && within(statement, "body").iter().all(is_import)
}

fn imports(reader: &mut Reader, node: Node) {
    for import in reader.read_imports(node) {
        let module = [Step::Module(import.specifier.to_string())];
        reader.record(&module, 0, Role::Import, import.site.bytes());
        for name in &import.names {
            let (local, target) = bound(&import, name);
            if target.len() > 1 {
                reader.record(&target, 1, Role::Import, name.site.bytes());
            }
            if reader.is_local {
                reader.declare(local, target);
            }
        }
    }
}

fn assignment(reader: &mut Reader, node: Node) -> Option<Chain> {
    let (left, right) = (node.child_by_field_name("left")?, node.child_by_field_name("right"));
    let annotation = node.child_by_field_name("type");
    value(reader, annotation);
    let (stated, given) = (ty(reader, annotation), value(reader, right));
    reader.expect(&given, &stated, right.unwrap_or(node));
    let is_stated = !stated.0.is_empty();
    // A union is narrowed by what is assigned.
    let known = match &*stated.0 {
        "" => given.clone(),
        Ty::UNION if left.kind() == "identifier" => then(stated.value(), Step::Like),
        _ => stated.value(),
    };
    if is_stated && reader.is_local && left.kind() == "identifier" {
        reader.declare(reader.text(left), known);
    } else {
        assign(reader, left, known);
    }
    Some(given)
}

fn assign(reader: &mut Reader, target: Node, given: Chain) {
    match target.kind() {
        "identifier" if reader.infer(target, given.clone()) => {}
        // A name that is assigned only once is declared as `any` until then.
        "identifier" if reader.local(reader.text(target)) == Some(&some(Ty::ANY)) => {
            reader.declare(reader.text(target), given);
        }
        "identifier" => {}
        "attribute" if matches!(reader.field(target, "object"), "self" | "cls") => {
            reader.narrow(Some(target));
            if let (Some(name), false) =
                (target.child_by_field_name("attribute"), reader.class.is_empty())
            {
                let own = Definition { value: given, optional: true, ..public() };
                reader.imply(
                    qualify(&reader.class, reader.text(name)),
                    SymbolKind::Field,
                    name,
                    own,
                );
            }
        }
        // An assignment may create the attribute.
        "attribute" => drop(value(reader, target.child_by_field_name("object"))),
        "pattern_list" | "tuple_pattern" | "list_pattern" | "list_splat_pattern" => {
            for part in children(target) {
                reader.nested(|reader| assign(reader, part, Chain::new()));
            }
        }
        _ => drop(value(reader, Some(target))),
    }
}

/// Keeps one definition of each attribute: the declared one, or else the first assignment. If an
/// attribute without annotation is given values of several kinds, its type is unknown.
fn merge_attributes(reader: &mut Reader) {
    let interface = &mut reader.interface;
    let declared = interface.symbols.iter().map(|it| it.name.clone()).zip(0..);
    let declared: FxHashMap<_, usize> = declared.collect();
    let mut first = FxHashMap::<_, usize>::default();
    for attribute in std::mem::take(&mut interface.implied) {
        let kept = match (declared.get(&attribute.name), first.get(&attribute.name)) {
            (Some(&index), _) => &mut interface.symbols[index],
            (None, Some(&index)) => &mut interface.implied[index],
            (None, None) => {
                first.insert(attribute.name.clone(), interface.implied.len());
                interface.implied.push(attribute);
                continue;
            }
        };
        let own = &mut kept.definition;
        if kept.kind == SymbolKind::Field
            && !own.instance
            && own.value != attribute.definition.value
        {
            let is_placeholder = own.value == some(Ty::NOTHING);
            own.value = if is_placeholder {
                Chain::new()
            } else {
                then(std::mem::take(&mut own.value), Step::Like)
            };
            own.value.dedup();
        }
    }
}

/// The names in the target of an assignment.
fn targets(pattern: Node) -> Vec<Node> {
    let (mut names, mut pending) = (Vec::new(), vec![pattern]);
    while let Some(node) = pending.pop() {
        match node.kind() {
            "identifier" => names.push(node),
            "attribute" | "subscript" => {}
            "dotted_name" if node.named_child_count() > 1 => {}
            "class_pattern" => pending.extend(children(node).into_iter().skip(1)),
            _ => pending.extend(children(node)),
        }
    }
    names
}

/// How often a body assigns each of its local names.
fn assigned<'a>(reader: &Reader<'a>, body: Node) -> Vec<(&'a str, usize)> {
    let (mut names, mut global, mut pending) = (Vec::new(), Vec::new(), vec![body]);
    while let Some(node) = pending.pop() {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "function_definition" | "class_definition" => {
                names.extend(field("name"));
                continue;
            }
            "lambda" | "string" | "attribute" => continue,
            "assignment" | "augmented_assignment" | "for_statement" => {
                names.extend(field("left").into_iter().flat_map(targets));
            }
            "named_expression" => names.extend(field("name")),
            "as_pattern_target" | "case_pattern" => {
                names.extend(targets(node));
                continue;
            }
            "global_statement" => {
                global.extend(children(node).into_iter().map(|it| reader.text(it)))
            }
            _ => {}
        }
        pending.extend(node.named_children(&mut node.walk()).filter(|it| it.child_count() > 0));
    }
    let mut names: Vec<_> = names.into_iter().map(|it| reader.text(it)).collect();
    names.retain(|name| !global.contains(name));
    names.sort_unstable();
    names.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect()
}

fn class(reader: &mut Reader, node: Node) {
    generics(reader, node);
    value(reader, node.child_by_field_name("superclasses"));
    let name = qualify(&reader.class, reader.field(node, "name"));
    reader.class = if reader.is_local { String::new() } else { name };
    let is_definition = |it: &Node| it.kind().ends_with("_definition");
    let (methods, rest): (Vec<_>, _) = within(node, "body").into_iter().partition(is_definition);
    // The names of a class's body are not seen from its methods.
    reader.scoped(|reader| {
        for (name, _) in node
            .child_by_field_name("body")
            .into_iter()
            .flat_map(|it| assigned(reader, it))
            .collect::<Vec<_>>()
        {
            reader.declare(name, Chain::new());
        }
        rest.into_iter().for_each(|it| drop(value(reader, Some(it))));
    });
    methods.into_iter().for_each(|it| drop(value(reader, Some(it))));
}

fn function(reader: &mut Reader, node: Node) {
    generics(reader, node);
    let is_method = !reader.class.is_empty() && !reader.is_local && node.kind() != "lambda";
    let marks = node.parent().filter(|it| is_method && child(*it, "decorator").is_some());
    let marks = marks.map_or_else(Vec::new, |whole| decorators(reader, whole));
    let own = Ty::named(&reader.class);
    let mut receiver = match reader.field(node, "name") {
        _ if !is_method || marks.iter().any(|it| it == "staticmethod") => None,
        "__new__" | "__init_subclass__" | "__class_getitem__" => Some(own.path()),
        _ if marks.iter().any(|it| it == "classmethod") => Some(own.path()),
        _ => Some(then(own.clone().value(), Step::Like)),
    };
    let mut declared = Vec::new();
    for parameter in within(node, "parameters") {
        let (name, annotation) = (parameter_name(parameter), parameter.child_by_field_name("type"));
        value(reader, annotation);
        value(reader, parameter.child_by_field_name("value"));
        let known = match (receiver.take(), annotation) {
            _ if name.kind() != "identifier" => Chain::new(),
            (Some(receiver), None) => receiver,
            (None, None) => some(Ty::ANY),
            _ => ty(reader, annotation).value(),
        };
        declared.extend(targets(name).into_iter().map(|it| (reader.text(it), known.clone())));
    }
    value(reader, node.child_by_field_name("return_type"));
    let Some(body) = node.child_by_field_name("body") else { return };
    let stated =
        node.child_by_field_name("return_type").filter(|_| !reader.text(body).contains("yield"));
    reader.returns = ty(reader, stated);
    if is_method {
        reader.declare("super", own.value());
    } else if reader.class.is_empty() {
        reader.declare("super", Chain::new());
    }
    reader.is_local = true;
    let assigned = assigned(reader, body);
    for &(name, count) in &assigned {
        reader.declare(name, if count == 1 { some(Ty::ANY) } else { Chain::new() });
    }
    for (name, known) in declared {
        let is_reassigned = assigned.binary_search_by_key(&name, |it| it.0).is_ok();
        let is_any = known == some(Ty::ANY);
        reader.declare(
            name,
            if !is_reassigned {
                known
            } else if is_any {
                Chain::new()
            } else {
                then(known, Step::Like)
            },
        );
    }
    value(reader, Some(body));
}
