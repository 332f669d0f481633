//! One file being outlined: a language's passes report to the [`Reader`] what they find.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser, Point, Tree};

use super::model::{Binding, Chain, Definition, Interface, Step, Ty, qualify};
use super::positions::Positions;
use super::signature::signature;
use super::uses::Uses;
use super::{Outline, Spot, Symbol, SymbolKind};
use crate::Language;
use crate::cursor::BOM;
use crate::extract::MAX_NESTING;
use crate::facts::{Import, Visibility};
use crate::parse::{Budget, above};

/// Longer names are skipped, so that members cannot multiply the size of a file.
const MAX_NAME_BYTES: usize = 512;
/// Deeper parts of a type are unknown.
const MAX_TYPE_DEPTH: usize = 6;
/// Follows every text, so that a part of it can be parsed as a statement.
const TERMINATOR: &str = "\n;";

pub(crate) struct Reader<'a> {
    pub(crate) language: Language,
    pub(crate) text: &'a str,
    pub(crate) interface: Interface,
    /// The inline module or namespace of what is reported next.
    pub(crate) scope: String,
    /// The class around what is reported next.
    pub(crate) class: String,
    /// The values of local names, innermost last. A type parameter's is a value of its bound.
    pub(super) locals: FxHashMap<String, Vec<Chain>>,
    declared: Vec<String>,
    /// Whether what is reported next is inside a function.
    pub(crate) is_local: bool,
    /// The type that the function around it returns.
    pub(crate) returns: Ty,
    pub(super) uses: Uses,
    pub(super) positions: Positions<'a>,
    damaged: Vec<String>,
    depth: usize,
    type_depth: usize,
    parser: Parser,
    budget: Budget,
}

/// Where a definition is written.
#[derive(Copy, Clone)]
pub(crate) struct Written<'t> {
    /// All of it, with any `export` or decorators.
    pub(crate) whole: Node<'t>,
    pub(crate) name: Node<'t>,
    /// The body or value, before which the signature ends.
    pub(crate) body: Option<Node<'t>>,
}

impl<'a> Reader<'a> {
    pub(super) fn outline(path: &str, language: Language, bytes: &[u8]) -> Option<Outline> {
        let source = String::from_utf8_lossy(bytes);
        let source = source.strip_prefix(BOM).unwrap_or(&source);
        let text = [source, TERMINATOR].concat();
        let syntax = &language.analyzer().syntax;
        let mut reader = Reader {
            language,
            text: &text,
            interface: Interface::default(),
            scope: String::new(),
            class: String::new(),
            locals: FxHashMap::default(),
            declared: Vec::new(),
            is_local: false,
            returns: Ty::default(),
            uses: Uses::default(),
            positions: Positions::new(text.as_bytes()),
            damaged: Vec::new(),
            depth: 0,
            type_depth: 0,
            parser: Parser::new(),
            budget: Budget::for_bytes(source.len()),
        };
        reader.parser.set_language(&(syntax.grammar)(path)).ok()?;
        // A grammar may want the last line ended.
        let whole = &text.as_bytes()[..=source.len()];
        let mut tree = reader.parse(whole)?;
        if tree.root_node().has_error()
            && let Some(mended) = (syntax.mend)(path, whole)
        {
            tree = reader.parse(&mended)?;
        }
        let errors = reader.errors(tree.root_node())?;
        (syntax.symbols)(&mut reader, tree.root_node());
        reader.interface.symbols.sort_by_key(|symbol| symbol.lines.start);
        reader.uses = Uses::new(&reader.interface);
        (syntax.uses)(&mut reader, tree.root_node());
        let uses = reader.finish_uses();
        // A parse that was cut short would look like a removal.
        let Reader { interface, damaged, mut budget, .. } = reader;
        budget.spend(0).then(|| Outline { interface: Arc::new(interface), uses, errors, damaged })
    }

    fn parse(&mut self, text: &[u8]) -> Option<Tree> {
        self.budget.parse(&mut self.parser, text)
    }

    /// Parses a part of the file, followed by `;`, as if it were a file.
    pub(crate) fn parse_part(&mut self, bytes: Range<usize>) -> Option<Tree> {
        let range = |bytes: Range<usize>| tree_sitter::Range {
            start_byte: bytes.start,
            end_byte: bytes.end,
            start_point: Point::default(),
            end_point: Point::default(),
        };
        let end = self.text.len();
        self.budget.spend(1 + bytes.len() / 256).then_some(())?;
        self.parser
            .set_included_ranges(&[range(bytes), range(end - TERMINATOR.len()..end)])
            .ok()?;
        self.parse(self.text.as_bytes())
    }

    /// A hash of the line of each syntax error. `None` if they are too much to read.
    fn errors(&mut self, root: Node) -> Option<Vec<u32>> {
        let mut lines = Vec::new();
        let mut pending = Vec::from_iter(root.has_error().then_some(root));
        while let Some(node) = pending.pop() {
            let before = pending.len();
            // An error's children are one flat list, in which each finds its neighbours from the start.
            let flat = if node.is_error() { node.child_count() as usize } else { 0 };
            self.budget.spend(flat.saturating_mul(flat) / 1000).then_some(())?;
            pending.extend(node.children(&mut node.walk()).filter(Node::has_error));
            if node.is_error() || pending.len() == before {
                lines.push(self.positions.line_of(node.start_byte()));
            }
        }
        lines.sort_unstable();
        lines.dedup();
        let mut errors: Vec<_> = lines.into_iter().map(|line| self.line_hash(line)).collect();
        errors.sort_unstable();
        Some(errors)
    }

    /// Stands for a line's code up to any string or comment, and without numbers, so that no
    /// literal can be guessed from it.
    pub(super) fn line_hash(&self, line: u32) -> u32 {
        let bytes = self.positions.line(line).trim_ascii_start().iter().take(200);
        let code = bytes.take_while(|byte| !b"\"'`#/".contains(byte));
        let code = code.filter(|byte| !byte.is_ascii_whitespace() && !byte.is_ascii_digit());
        stable_hash(code.copied())
    }

    pub(crate) fn text(&self, node: Node) -> &'a str {
        let text = self.text.get(node.byte_range()).unwrap_or_default();
        (self.language.analyzer().syntax.unescape)(text)
    }

    /// The text of a node's field; empty if it has none.
    pub(crate) fn field(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    pub(crate) fn spot(&self, bytes: Range<usize>) -> Spot {
        self.positions.spot(bytes)
    }

    /// Runs one level of a recursive walk, unless that is too deep.
    pub(crate) fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_NESTING {
            return T::default();
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    /// Reads one level of a type.
    pub(crate) fn nested_type(&mut self, read: impl FnOnce(&mut Self) -> Ty) -> Ty {
        if self.type_depth == MAX_TYPE_DEPTH {
            return Ty::default();
        }
        self.type_depth += 1;
        let ty = read(self);
        self.type_depth -= 1;
        ty
    }

    /// Runs a walk whose local names, scope and class end with it.
    pub(crate) fn scoped<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let (declared, is_local) = (self.declared.len(), self.is_local);
        let outer = (self.scope.clone(), self.class.clone(), self.returns.clone());
        let result = self.nested(walk);
        for name in self.declared.drain(declared..) {
            self.locals.get_mut(&name).and_then(Vec::pop);
        }
        (self.scope, self.class, self.returns) = outer;
        self.is_local = is_local;
        result
    }

    pub(crate) fn declare(&mut self, name: &str, value: Chain) {
        self.declared.push(name.to_owned());
        self.locals.entry(name.to_owned()).or_default().push(value);
    }

    pub(crate) fn local(&self, name: &str) -> Option<&Chain> {
        self.locals.get(name)?.last()
    }

    /// The type that a dotted path names here, where a local name may stand for its start.
    pub(crate) fn named_type(&self, path: &str, arguments: Vec<Ty>) -> Ty {
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        match self.local(first).map(Vec::as_slice) {
            _ if path.len() > MAX_NAME_BYTES => Ty::default(),
            None => Ty(path.to_owned(), arguments),
            Some([Step::Typed(ty)]) if rest.is_empty() => ty.clone(),
            Some(steps @ [Step::Name(_), ..]) => {
                let names: Option<Vec<_>> = steps.iter().map(Step::name).collect();
                let path = |names: Vec<&str>| names.join(".") + &path[first.len()..];
                names.map_or_else(Ty::default, |names| Ty(path(names), arguments))
            }
            Some(_) => Ty::default(),
        }
    }

    /// Adds the symbol that is written as a member of `owner`, and gives its name.
    pub(crate) fn define(
        &mut self,
        owner: &str,
        kind: SymbolKind,
        at: Written,
        definition: Definition,
    ) -> String {
        let name = qualify(owner, self.text(at.name).trim_matches(['"', '\'']));
        self.define_as(&name, kind, at, definition);
        name
    }

    pub(crate) fn define_as(
        &mut self,
        name: &str,
        kind: SymbolKind,
        at: Written,
        definition: Definition,
    ) {
        if name.len() > MAX_NAME_BYTES || at.name.byte_range().is_empty() {
            return;
        }
        if at.whole.has_error() {
            self.damaged.push(name.to_owned());
        }
        let end = at.body.map_or(at.whole.end_byte(), |body| body.start_byte());
        self.interface.symbols.push(Symbol {
            name: name.to_owned(),
            kind,
            lines: self.positions.lines(self.start_with_docs(at.whole)..at.whole.end_byte()),
            name_at: self.spot(at.name.byte_range()),
            signature: signature(at.whole, end, self.text),
            definition,
        });
    }

    /// Adds a name that has no lines of its own.
    pub(crate) fn imply(
        &mut self,
        name: String,
        kind: SymbolKind,
        at: Node,
        definition: Definition,
    ) {
        if name.len() <= MAX_NAME_BYTES {
            let name_at = self.spot(at.byte_range());
            let (lines, signature) = (name_at.line..name_at.line + 1, name.clone());
            self.interface.implied.push(Symbol {
                name,
                kind,
                lines,
                name_at,
                signature,
                definition,
            });
        }
    }

    /// Where the attributes and the comments directly above a node start.
    fn start_with_docs<'t>(&self, node: Node<'t>) -> usize {
        let mut start = node.start_byte();
        let doc_comments = self.language.analyzer().syntax.doc_comments;
        // A grammar may leave a comment above a block's first statement outside the block.
        let outside =
            |node: Node<'t>| node.parent().filter(|it| it.kind() == "block")?.prev_sibling();
        for before in above(node, |node| node.prev_sibling().or_else(|| outside(*node))) {
            let text = self.text(before);
            let touches =
                self.positions.lines(before.byte_range()).end >= self.positions.line_of(start);
            let is_doc = before.kind().ends_with("comment")
                && (touches || doc_comments.iter().any(|it| text.starts_with(it)))
                && self.positions.starts_line(before.start_byte())
                && !text.starts_with("//!")
                && !text.starts_with("#!");
            if !is_doc && !matches!(before.kind(), "attribute_item" | "decorator") {
                break;
            }
            start = before.start_byte();
        }
        start
    }

    /// The imports of a statement, as the index reads them.
    pub(crate) fn read_imports(&self, statement: Node) -> Vec<Import> {
        let mut imports = Vec::new();
        (self.language.analyzer().read)(statement, self.text.as_bytes(), &mut imports);
        imports
    }

    pub(crate) fn import_lines(&mut self, statement: Node) {
        let bytes = self.start_with_docs(statement)..statement.end_byte();
        self.interface.imports.push(self.positions.lines(bytes));
    }

    /// Gives a name in the current scope to what is imported.
    pub(crate) fn bind(
        &mut self,
        name: &str,
        target: Chain,
        reach: Visibility,
        at: Range<usize>,
    ) -> &mut Binding {
        let (name, at) = (qualify(&self.scope, name), self.spot(at));
        self.interface.bindings.push_mut(Binding { name, target, reach, forward: false, at })
    }
}

/// FNV-1a. Revisions travel between machines and versions, so their hashes must not vary.
pub(super) fn stable_hash(bytes: impl IntoIterator<Item = u8>) -> u32 {
    bytes
        .into_iter()
        .fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The first child of a kind, named or not.
pub(crate) fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

/// The named children of a node's field.
pub(crate) fn within<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.child_by_field_name(field).map_or_else(Vec::new, crate::extract::children)
}

/// All the named children in a field that repeats.
pub(crate) fn fields<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}

impl<'t> Written<'t> {
    /// A node with a `name`, whose signature ends at its `body` or `value`.
    pub(crate) fn of(node: Node<'t>) -> Option<Self> {
        let body = node.child_by_field_name("body").or_else(|| node.child_by_field_name("value"));
        Some(Self { whole: node, name: node.child_by_field_name("name")?, body })
    }
}
