//! Python's definitions, with those under a top-level `if`, `try` or `with`, and its annotations.

use tree_sitter::Node;

use crate::SymbolKind;
use crate::extract::children;
use crate::facts::{Import, Name, Visibility};
use crate::outline::model::{Chain, Definition, Parameter, Passing, Step, Ty, last, qualify};
use crate::outline::reader::{Reader, Written, child, within};

pub(super) fn read(reader: &mut Reader, root: Node) {
    block(reader, root, "");
}

fn block(reader: &mut Reader, list: Node, class: &str) {
    for node in children(list) {
        reader.scoped(|reader| statement(reader, node, class));
    }
}

pub(super) fn public() -> Definition {
    Definition { reach: Visibility::Public, ..Definition::default() }
}

fn statement(reader: &mut Reader, whole: Node, class: &str) -> Option<()> {
    let node = whole.child_by_field_name("definition").unwrap_or(whole);
    match node.kind() {
        "import_statement" | "import_from_statement" | "future_import_statement" => {
            reader.import_lines(node);
            class.clone_into(&mut reader.scope);
            for import in reader.read_imports(node) {
                for name in &import.names {
                    let (local, target) = bound(&import, name);
                    reader.bind(local, target, Visibility::Public, name.site.bytes());
                }
            }
        }
        "function_definition" => function(reader, whole, node, class)?,
        "class_definition" => {
            generics(reader, node);
            let mut own = Definition { marks: decorators(reader, whole), ..public() };
            for base in within(node, "superclasses") {
                match base.kind() {
                    "keyword_argument" => own.marks.push(option(reader, base)),
                    _ => own.bases.push(ty(reader, Some(base))),
                }
            }
            let at = Written { whole, ..Written::of(node)? };
            let name = reader.define(class, SymbolKind::Class, at, own);
            reader.declare("Self", Ty::of(Ty::BOUNDED, [Ty::named(&name)]).value());
            block(reader, at.body?, &name);
        }
        "type_alias_statement" => {
            let mut name = node.child_by_field_name("left")?;
            while let Some(inner) = name.named_child(0) {
                name = inner;
            }
            let body = node.child_by_field_name("right");
            let own = Definition { value: ty(reader, body).value(), ..public() };
            reader.define(class, SymbolKind::Alias, Written { whole, name, body }, own);
        }
        "assignment" => assignment(reader, node.parent()?, node, class)?,
        "expression_statement"
        | "block"
        | "if_statement"
        | "try_statement"
        | "with_statement"
        | "ERROR" => block(reader, node, class),
        kind if kind.ends_with("_clause") => block(reader, node, class),
        _ => {}
    }
    None
}

/// The local name that an import gives, and what it leads to.
pub(super) fn bound<'a>(import: &Import, name: &'a Name) -> (&'a str, Chain) {
    let module = Step::Module(import.specifier.to_string());
    match (&*name.imported, name.local().split_once('.')) {
        ("", Some((top, _))) => (top, vec![Step::Module(top.into())]),
        ("" | "*", _) => (name.local(), vec![module]),
        (member, _) => (name.local(), vec![module, Step::Member(member.into())]),
    }
}

/// The last name of each decorator, and the options that it is given.
pub(super) fn decorators(reader: &Reader, whole: Node) -> Vec<String> {
    let decorators = children(whole).into_iter().filter(|it| it.kind() == "decorator");
    let mut marks = Vec::new();
    for expression in decorators.filter_map(|it| it.named_child(0)) {
        let function = expression.child_by_field_name("function").unwrap_or(expression);
        let name = function.child_by_field_name("attribute").unwrap_or(function);
        marks.push(if name.kind() == "identifier" { reader.text(name) } else { "?" }.to_owned());
        if reader.text(name) == "dataclass" {
            marks.extend(within(expression, "arguments").into_iter().map(|it| option(reader, it)));
        }
    }
    marks
}

/// A keyword argument's name, as `no_name` if it is `False`.
fn option(reader: &Reader, argument: Node) -> String {
    let prefix = if reader.field(argument, "value") == "False" { "no_" } else { "" };
    [prefix, reader.field(argument, "name")].concat()
}

fn function(reader: &mut Reader, whole: Node, node: Node, class: &str) -> Option<()> {
    generics(reader, node);
    let marks = decorators(reader, whole);
    let has = |mark: &str| marks.iter().any(|it| it == mark);
    let mut parameters = parameters(reader, node);
    let is_bound = !class.is_empty() && !has("staticmethod");
    if is_bound && parameters.first().is_some_and(|first| first.passing == Passing::Position) {
        parameters.remove(0);
    }
    let returned = ty(reader, node.child_by_field_name("return_type"));
    let is_coroutine =
        child(node, "async").is_some() && !reader.field(node, "body").contains("yield");
    let result = if is_coroutine { Ty::of(Ty::FUTURE, [returned]) } else { returned };
    let is_property = marks.iter().any(|it| it.ends_with("property"));
    let is_accessor = has("setter") || has("deleter") || has("getter");
    let own = Definition {
        parameters: (!is_property && !is_accessor).then_some(parameters),
        value: if is_accessor { Chain::new() } else { result.value() },
        instance: is_bound && !has("classmethod"),
        redeclares: is_accessor,
        marks,
        ..public()
    };
    let kind = if class.is_empty() { SymbolKind::Function } else { SymbolKind::Method };
    reader.define(class, kind, Written { whole, ..Written::of(node)? }, own);
    Some(())
}

/// A parameter's name, or its `*args` or `**keywords` pattern.
pub(super) fn parameter_name(parameter: Node) -> Node {
    let typed = (parameter.kind() == "typed_parameter").then(|| parameter.named_child(0)).flatten();
    parameter.child_by_field_name("name").or(typed).unwrap_or(parameter)
}

fn parameters(reader: &mut Reader, function: Node) -> Vec<Parameter> {
    let mut parameters = Vec::<Parameter>::new();
    let mut plain = Passing::Position;
    for node in within(function, "parameters") {
        let name = parameter_name(node);
        let (name, passing) = match name.kind() {
            "positional_separator" => {
                parameters.iter_mut().for_each(|it| it.name.clear());
                continue;
            }
            "keyword_separator" => {
                plain = Passing::Keyword;
                continue;
            }
            "list_splat_pattern" => {
                plain = Passing::Keyword;
                ("", Passing::Rest)
            }
            "dictionary_splat_pattern" => ("", Passing::Keywords),
            _ => (reader.text(name), plain),
        };
        let mut ty = ty(reader, node.child_by_field_name("type"));
        if reader.field(node, "value") == "None" && !ty.0.is_empty() {
            ty = Ty::of(Ty::UNION, [ty, Ty::named(Ty::NOTHING)]);
        }
        let optional = node.child_by_field_name("value").is_some();
        parameters.push(Parameter { name: name.into(), ty, passing, optional });
    }
    parameters
}

fn assignment(reader: &mut Reader, whole: Node, node: Node, class: &str) -> Option<()> {
    let (left, body) = (node.child_by_field_name("left")?, node.child_by_field_name("right"));
    let stated = ty(reader, node.child_by_field_name("type"));
    let is_field = !class.is_empty() && node.child_by_field_name("type").is_some();
    let mut own = Definition {
        instance: is_field && !reader.field(node, "type").contains("ClassVar"),
        optional: body.is_some() || !is_field,
        value: stated.value(),
        ..public()
    };
    // The options of `dataclasses.field`.
    if let Some(call) = body.filter(|it| last(reader.field(*it, "function")) == "field") {
        own.marks = within(call, "arguments").into_iter().map(|it| option(reader, it)).collect();
        own.optional = own.marks.iter().any(|it| it.contains("default") || it == "no_init");
    }
    if reader.text(left) == "__all__" {
        for entry in
            body.into_iter().flat_map(children).filter_map(|it| child(it, "string_content"))
        {
            reader.imply(
                qualify("__all__", reader.text(entry)),
                SymbolKind::Variable,
                entry,
                public(),
            );
        }
    }
    let names = if left.kind().contains("pattern") { children(left) } else { vec![left] };
    for name in names.into_iter().filter(|it| it.kind() == "identifier") {
        let kind = match reader.text(name) {
            _ if !class.is_empty() => SymbolKind::Field,
            text if text.contains(char::is_lowercase) => SymbolKind::Variable,
            _ => SymbolKind::Constant,
        };
        reader.define(class, kind, Written { whole, name, body }, own.clone());
    }
    let next = body.filter(|it| it.kind() == "assignment")?;
    reader.nested(|reader| assignment(reader, whole, next, class))
}

/// Declares the type parameters of a function or class.
pub(super) fn generics(reader: &mut Reader, node: Node) {
    for parameter in within(node, "type_parameters") {
        let name = reader.text(parameter).trim_start_matches('*').split([':', '=', ' ']).next();
        reader.declare(name.unwrap_or_default(), Ty::named(Ty::BOUNDED).value());
    }
}

pub(super) fn ty(reader: &mut Reader, node: Option<Node>) -> Ty {
    let Some(node) = node else { return Ty::default() };
    if node.kind() == "type" {
        return ty(reader, node.named_child(0));
    }
    reader.nested_type(|reader| match node.kind() {
        "none" => Ty::named(Ty::NOTHING),
        "parenthesized_expression" => ty(reader, node.named_child(0)),
        "identifier" | "attribute" | "member_type" => named(reader, reader.text(node), Vec::new()),
        "string" => {
            let members = reader.text(node).trim_matches(['"', '\'']).split('|');
            let mut members: Vec<_> =
                members.map(|it| named(reader, it.trim(), Vec::new())).collect();
            if members.len() == 1 { members.remove(0) } else { Ty::of(Ty::UNION, members) }
        }
        "union_type" | "binary_operator" => {
            Ty::of(Ty::UNION, children(node).into_iter().map(|it| ty(reader, Some(it))))
        }
        "generic_type" | "subscript" => {
            let parts = children(node);
            let Some((head, rest)) = parts.split_first() else { return Ty::default() };
            let list = |it: &Node<'_>| it.kind() == "type_parameter";
            let arguments =
                rest.iter().flat_map(|it| if list(it) { children(*it) } else { vec![*it] });
            // The other arguments of these two are values.
            let head = reader.text(*head);
            let count = match last(head) {
                "Literal" => 0,
                "Annotated" => 1,
                _ => usize::MAX,
            };
            let arguments = arguments.take(count).map(|it| ty(reader, Some(it))).collect();
            named(reader, head, arguments)
        }
        _ => Ty::default(),
    })
}

fn named(reader: &Reader, path: &str, mut arguments: Vec<Ty>) -> Ty {
    match last(path) {
        _ if !path.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '.')) => {
            Ty::default()
        }
        "None" => Ty::named(Ty::NOTHING),
        "Any" => Ty::named(Ty::ANY),
        "Literal" | "TypeAlias" => Ty::default(),
        "Union" => Ty::of(Ty::UNION, arguments),
        "Optional" => Ty::of(Ty::UNION, arguments.into_iter().chain([Ty::named(Ty::NOTHING)])),
        "Final" | "ClassVar" | "Annotated" | "InitVar" | "Required" | "NotRequired" => {
            arguments.drain(..).next().unwrap_or_default()
        }
        _ => reader.named_type(path, arguments),
    }
}
