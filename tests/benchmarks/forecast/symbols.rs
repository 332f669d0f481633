//! The definitions in a package, read with nothing from the analyzers that are being judged.

use std::ops::Range;

use tree_sitter::Node;

use super::code::{Code, Go, Language, Python, children, of};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Function,
    Method,
    Type,
    Constant,
}

#[derive(Clone, Default)]
pub(super) struct Symbol {
    pub(super) path: String,
    pub(super) name: String,
    pub(super) kind: Kind,
    /// A method's type.
    pub(super) owner: Option<String>,
    /// Whether another module can name it.
    pub(super) is_public: bool,
    pub(super) range: Range<usize>,
    /// Where its comments and attributes start.
    pub(super) top: usize,
    pub(super) name_range: Range<usize>,
    pub(super) indent: String,
    /// A constant's value.
    pub(super) value: Option<String>,
    pub(super) function: Option<Function>,
}

#[derive(Clone, Default)]
pub(super) struct Function {
    pub(super) generics: String,
    /// With its parentheses.
    pub(super) list: Range<usize>,
    /// `self`, where the list starts with it.
    pub(super) receiver: Option<String>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) result: Option<(Range<usize>, String)>,
    pub(super) body: Range<usize>,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub(super) text: String,
    pub(super) name: String,
    pub(super) ty: String,
    pub(super) is_optional: bool,
}

impl Symbol {
    /// The name that has to be imported to use it.
    pub(super) fn head(&self) -> &str {
        self.owner.as_ref().unwrap_or(&self.name)
    }
}

pub(super) fn all(code: &Code) -> Vec<Symbol> {
    code.sources().flat_map(|(path, _)| in_file(code, path)).collect()
}

pub(super) fn in_file(code: &Code, path: &str) -> Vec<Symbol> {
    let text = &code.files[path];
    let mut reader = Reader { language: code.language, path, text, found: Vec::new() };
    for node in children(code.language.parse(text).root_node()) {
        reader.read(node, node, None);
    }
    reader.found
}

struct Reader<'a> {
    language: Language,
    path: &'a str,
    text: &'a str,
    found: Vec<Symbol>,
}

impl<'a> Reader<'a> {
    fn field(&self, node: Node, name: &str) -> Option<&'a str> {
        node.child_by_field_name(name).map(|child| of(self.text, child))
    }

    /// `whole` is the statement that `node` is the core of.
    fn read(&mut self, node: Node, whole: Node, owner: Option<&str>) -> Option<()> {
        let kind = match node.kind() {
            "export_statement" | "decorated_definition" => {
                let inner = *children(node).last()?;
                let is_plain = inner.kind() != "function_definition";
                return is_plain.then(|| self.read(inner, whole, owner))?;
            }
            "lexical_declaration"
            | "expression_statement"
            | "type_declaration"
            | "const_declaration" => {
                let is_group = children(node).len() > 1;
                for inner in children(node).into_iter().filter(|_| owner.is_none()) {
                    self.read(inner, if is_group { inner } else { whole }, None);
                }
                return None;
            }
            "impl_item" if self.field(node, "trait").is_none() => {
                return self.read_members(node, self.field(node, "type")?.split('<').next()?);
            }
            "class_declaration" | "class_definition" if owner.is_none() => {
                self.read_members(node, self.field(node, "name")?);
                Kind::Type
            }
            "interface_declaration"
            | "type_alias_declaration"
            | "enum_declaration"
            | "struct_item"
            | "enum_item"
            | "type_item"
            | "type_spec" => Kind::Type,
            "variable_declarator" | "assignment" | "const_item" | "const_spec" => Kind::Constant,
            "function_declaration" | "function_definition" | "function_item" if owner.is_none() => {
                Kind::Function
            }
            "function_definition"
            | "function_item"
            | "method_definition"
            | "method_declaration" => Kind::Method,
            _ => return None,
        };
        let receiver = self.field(node, "receiver");
        let owner = owner.or(receiver.and_then(|it| super::code::words(it).last()));
        let name_node = node.child_by_field_name("name").or(node.child_by_field_name("left"))?;
        let name = of(self.text, name_node);
        let before = &self.text[whole.start_byte()..name_node.start_byte()];
        let is_special = name.starts_with("__")
            || name == "constructor"
            || ["get ", "set ", "static ", "async ", "unsafe "]
                .iter()
                .any(|it| before.contains(it));
        if is_special || !name_node.kind().ends_with("identifier") {
            return None;
        }
        let is_public = self.language.pick([
            match owner {
                Some(_) => !before.contains("pr") && !name.starts_with('#'),
                None => before.starts_with("export"),
            },
            true,
            before.starts_with("pub"),
            name.starts_with(char::is_uppercase),
        ]);
        let preamble = std::iter::successors(whole.prev_sibling(), Node::prev_sibling)
            .take_while(|it| it.kind().ends_with("comment") || it.kind() == "attribute_item");
        let line = self.text[..whole.start_byte()].rsplit('\n').next()?;
        let symbol = Symbol {
            path: self.path.to_owned(),
            name: name.to_owned(),
            kind,
            owner: owner.map(str::to_owned),
            is_public,
            range: whole.byte_range(),
            top: preamble.last().unwrap_or(whole).start_byte(),
            name_range: name_node.byte_range(),
            indent: line.to_owned(),
            value: self.field(node, "value").or(self.field(node, "right")).map(str::to_owned),
            function: self.function(node, kind),
        };
        self.found.push(symbol);
        None
    }

    fn read_members(&mut self, node: Node, owner: &str) -> Option<()> {
        for member in children(node.child_by_field_name("body")?) {
            self.read(member, member, Some(owner));
        }
        None
    }

    /// `None` unless each parameter has a plain name and a type.
    fn function(&self, node: Node, kind: Kind) -> Option<Function> {
        let list = node.child_by_field_name("parameters")?;
        let mut nodes = children(list);
        let has_receiver = nodes.first().is_some_and(|first| first.kind() == "self_parameter")
            || (self.language == Python && kind == Kind::Method);
        let receiver = has_receiver.then(|| of(self.text, nodes.remove(0)).to_owned());
        let mut parameters = Vec::new();
        for node in nodes {
            let (text, ty) = (of(self.text, node), self.field(node, "type")?);
            let ty = ty.trim_start_matches([':', ' ']);
            let names = text[..node.child_by_field_name("type")?.start_byte() - node.start_byte()]
                .trim_start_matches("mut ")
                .trim_end_matches([':', '?', ' ']);
            for name in names.split(", ") {
                if !name.chars().all(|c| c.is_alphanumeric() || c == '_') || name.is_empty() {
                    return None;
                }
                parameters.push(Parameter {
                    text: if self.language == Go { format!("{name} {ty}") } else { text.into() },
                    name: name.to_owned(),
                    ty: ty.to_owned(),
                    is_optional: node.kind() == "optional_parameter"
                        || self.field(node, "value").is_some(),
                });
            }
        }
        let result = node.child_by_field_name("return_type").or(node.child_by_field_name("result"));
        let result = result.map(|node| {
            let ty = of(self.text, node).trim_start_matches([':', ' ']);
            (node.end_byte() - ty.len()..node.end_byte(), ty.to_owned())
        });
        Some(Function {
            generics: self.field(node, "type_parameters").unwrap_or_default().to_owned(),
            list: list.byte_range(),
            receiver,
            parameters,
            result,
            body: node.child_by_field_name("body")?.byte_range(),
        })
    }
}
