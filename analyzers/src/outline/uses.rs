//! What the languages' passes over uses share: they walk expressions, and build each one's chain
//! from those of its parts.

use std::mem;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::Spot;
use super::model::{Arguments, Chain, Interface, Role, Step, Ty, Use, last};
use super::reader::{Reader, stable_hash};
use crate::cursor::is_word;
use crate::extract;
use crate::facts::GLOB;

/// Longer chains are unknown.
const MAX_STEPS: usize = 16;
/// Further arguments count as a spread.
const MAX_ARGUMENTS: usize = 64;

/// Notes the uses in a node, and gives its value if that is known.
type Expression = fn(&mut Reader, Node) -> Option<Chain>;

/// The uses of a file so far.
#[derive(Default)]
pub(super) struct Uses {
    list: Vec<Use>,
    /// The names that the file defines or imports.
    known: FxHashSet<String>,
    /// The position of each symbol, by that of its name.
    symbols: FxHashMap<Spot, usize>,
}

impl Uses {
    pub(super) fn new(interface: &Interface) -> Self {
        let names = interface.definitions().map(|it| &it.name);
        let names = names.chain(interface.bindings.iter().map(|it| &it.name));
        Self {
            list: Vec::new(),
            known: names.map(|name| last(name).to_owned()).collect(),
            symbols: interface.symbols.iter().map(|it| it.name_at.clone()).zip(0..).collect(),
        }
    }
}

/// One step further, if anything is known so far.
pub(crate) fn then(mut chain: Chain, step: Step) -> Chain {
    if chain.is_empty() || chain.len() == MAX_STEPS {
        return Chain::new();
    }
    if !matches!(&chain[..], [Step::Typed(ty)] if ty.0 == Ty::ANY) {
        chain.push(step);
    }
    chain
}

/// Some value of a type without arguments.
pub(crate) fn some(name: &str) -> Chain {
    Ty::named(name).value()
}

/// The type of a chain that is a literal.
pub(crate) fn literal(chain: &[Step]) -> Option<&Ty> {
    let kinds = [Ty::TEXT, Ty::INTEGER, Ty::FLOAT, Ty::BOOLEAN, Ty::NULL];
    match chain {
        [Step::Typed(ty)] if kinds.contains(&&*ty.0) => Some(ty),
        _ => None,
    }
}

impl Arguments {
    /// Nothing is known of the position of what follows a spread.
    pub(crate) fn push(&mut self, keyword: &str, value: Chain) {
        self.open |= self.list.len() == MAX_ARGUMENTS;
        if self.list.len() < MAX_ARGUMENTS && !(self.open && keyword.is_empty()) {
            self.list.push((keyword.to_owned(), value));
        }
    }
}

impl Reader<'_> {
    /// Walks a node one level deeper with a language's function for expressions.
    pub(crate) fn walk(&mut self, node: Option<Node>, expression: Expression) -> Chain {
        node.and_then(|node| self.nested(|reader| expression(reader, node))).unwrap_or_default()
    }

    /// Walks the parts of a node that has no known value itself.
    pub(crate) fn walk_parts(&mut self, node: Node, expression: Expression) -> Option<Chain> {
        parts(node).into_iter().for_each(|part| drop(self.walk(Some(part), expression)));
        None
    }

    /// Notes a use whose steps from `written` on are spelled out at that place.
    pub(crate) fn record(&mut self, chain: &[Step], written: usize, role: Role, at: Range<usize>) {
        if self.may_be_own(chain) {
            let (scope, class) = (self.scope.clone(), self.class.clone());
            let (chain, at) = (chain.to_vec(), self.spot(at));
            self.uses.list.push(Use { chain, written, at, scope, class, role, ..Use::default() });
        }
    }

    /// Whether the chain can lead to anything in the project.
    fn may_be_own(&self, chain: &[Step]) -> bool {
        match chain {
            [] | [Step::Typed(_)] => false,
            [Step::Typed(ty), ..] => !ty.0.starts_with('#') || !ty.1.is_empty(),
            [Step::Name(name), ..] if self.uses.known.contains(name) => true,
            [Step::Name(name), ..] if self.language.is_builtin(name) => false,
            [Step::Name(_), ..] => {
                (self.language.analyzer().syntax.needs_no_import)(chain)
                    || self.uses.known.contains(GLOB)
            }
            _ => true,
        }
    }

    /// Notes a use of a name, or of a path that starts with it, and gives its chain.
    pub(crate) fn path(&mut self, segments: &[&str], role: Role, at: Node) -> Chain {
        let Some((first, rest)) = segments.split_first() else { return Chain::new() };
        let (start, written) = match self.local(first) {
            None => (vec![Step::Name((*first).into())], 0),
            Some(value) => (value.clone(), value.len()),
        };
        let chain = rest.iter().fold(start, |chain, name| then(chain, Step::Path((*name).into())));
        if written < chain.len() {
            self.record(&chain, written, role, at.byte_range());
        }
        chain
    }

    pub(crate) fn name(&mut self, node: Node, role: Role) -> Chain {
        self.path(&[self.text(node)], role, node)
    }

    /// Notes one step that is written at `at`.
    pub(crate) fn step(&mut self, object: Chain, step: Step, at: Node) -> Chain {
        let chain = then(object, step);
        self.record(&chain, chain.len().saturating_sub(1), Role::Value, at.byte_range());
        chain
    }

    pub(crate) fn member(&mut self, object: Chain, name: Option<Node>) -> Chain {
        let Some(name) = name.filter(|it| !it.is_missing()) else { return Chain::new() };
        self.step(object, Step::Member(self.text(name).into()), name)
    }

    /// Notes a call or a struct literal, whose `callee` has just been walked at `at`.
    pub(crate) fn call(
        &mut self,
        callee: Chain,
        step: Step,
        at: Node,
        arguments: impl FnOnce(&mut Self) -> Option<Arguments>,
    ) -> Chain {
        let end = self.spot(at.end_byte()..at.end_byte());
        let is_noted = |it: &Use| {
            it.chain == callee && (it.at.line, it.at.columns.end) == (end.line, end.columns.end)
        };
        let noted = self.uses.list.len() - usize::from(self.uses.list.last().is_some_and(is_noted));
        if noted == self.uses.list.len() {
            self.record(&callee, callee.len(), Role::Value, at.byte_range());
        }
        let is_kept = noted < self.uses.list.len();
        let chain = then(callee, step);
        if let Some(arguments) = arguments(self).filter(|_| is_kept && !chain.is_empty()) {
            let noted = &mut self.uses.list[noted];
            (noted.chain, noted.arguments) = (chain.clone(), arguments);
        }
        chain
    }

    /// Notes that the value at `at` has to be of a type.
    pub(crate) fn expect(&mut self, value: &[Step], demand: &Ty, at: Node) {
        if !demand.0.is_empty() && self.may_be_own(value) && !at.has_error() {
            self.record(value, value.len(), Role::Value, at.byte_range());
            self.uses.list.last_mut().into_iter().for_each(|it| it.demand = demand.clone());
        }
    }

    /// Notes that each side of an operator has to go with the other, if that is a literal.
    pub(crate) fn operands(&mut self, sides: [&Chain; 2], at: Node) {
        for [value, other] in [sides, [sides[1], sides[0]]] {
            if let Some(ty) = literal(other) {
                self.expect(value, &Ty::of(Ty::OPERAND, [ty.clone()]), at);
            }
        }
    }

    /// Forgets the exact type of the local names and members that a condition may narrow.
    pub(crate) fn narrow(&mut self, condition: Option<Node>) {
        let text = condition.map_or("", |it| self.text(it));
        let is_break =
            |it: char| it.is_ascii() && !is_word(it as u8) && !matches!(it, '.' | '[' | '(');
        // A name before `(` is called, and not tested.
        let words = text.split(is_break).filter_map(|it| it.rsplit('(').next());
        for word in words.take(64) {
            if word.contains('.') {
                self.declare(word, Chain::new());
            } else if let Some(value) =
                self.locals.get_mut(word).and_then(|values| values.last_mut())
                && value.last() != Some(&Step::Like)
            {
                *value = then(mem::take(value), Step::Like);
            }
        }
    }

    /// The value of a member expression, which a condition before it may have narrowed.
    pub(crate) fn narrowed(&self, member: Chain, expression: Node) -> Chain {
        if self.local(self.text(expression)).is_some() { then(member, Step::Like) } else { member }
    }

    /// Gives its value to the symbol whose name is `name`; `false` if there is none.
    pub(crate) fn infer(&mut self, name: Node, value: Chain) -> bool {
        let Some(&index) = self.uses.symbols.get(&self.spot(name.byte_range())) else {
            return false;
        };
        let definition = &mut self.interface.symbols[index].definition;
        if definition.value.is_empty() && definition.parameters.is_none() {
            definition.value = value;
        }
        true
    }

    /// The uses in source order, with their keys.
    pub(super) fn finish_uses(&mut self) -> Vec<Use> {
        let mut homes = vec![0; self.positions.line_count()];
        for symbol in &self.interface.symbols {
            let home = stable_hash(symbol.name.bytes()) as u16;
            homes[symbol.lines.start as usize..symbol.lines.end as usize].fill(home);
        }
        let mut uses = mem::take(&mut self.uses.list);
        uses.sort_by_key(|it| (it.at.line, it.at.columns.start));
        for it in &mut uses {
            let module = it.chain.iter().find_map(|step| match step {
                Step::Module(specifier) => Some(&**specifier),
                _ => None,
            });
            let name = it.chain.iter().rev().find_map(Step::name);
            let keywords = it.arguments.list.iter().map(|(keyword, _)| &**keyword);
            let words = module.into_iter().chain(name).chain(keywords);
            let words = words.flat_map(|word| word.bytes().chain([b',']));
            it.key = stable_hash(self.line_hash(it.at.line).to_le_bytes().into_iter().chain(words));
            it.home = homes[it.at.line as usize];
        }
        uses
    }
}

/// The named children of a node that can use a name: all but the name that it declares.
pub(crate) fn parts(node: Node) -> Vec<Node> {
    let name = node.child_by_field_name("name");
    // A lone word in an error may be anything.
    let is_stray = |part: &Node| node.is_error() && part.child_count() == 0;
    let mut parts = extract::children(node);
    parts.retain(|part| Some(*part) != name && !is_stray(part));
    parts
}
