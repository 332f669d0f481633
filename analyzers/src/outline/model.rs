//! Definitions, types and uses in a form common to all languages.
//!
//! All of it is stored in revisions, hence the short keys, and none of it holds a literal's value.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Spot, Symbol};
use crate::facts::Visibility;

/// What a file offers and imports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Interface {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) symbols: Vec<Symbol>,
    /// Names without lines of their own, such as `self.a = 1` or what a macro may define.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) implied: Vec<Symbol>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) bindings: Vec<Binding>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) imports: Vec<Range<u32>>,
    /// Go's package clause.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) package: String,
}

/// All that a use of a symbol can depend on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Definition {
    #[serde(rename = "r", skip_serializing_if = "is_default")]
    pub(crate) reach: Visibility,
    /// Without the receiver; `None` if it is not known to be callable.
    #[serde(rename = "p", skip_serializing_if = "is_default")]
    pub(crate) parameters: Option<Vec<Parameter>>,
    /// Its value, what a call of it gives, or what an alias stands for.
    #[serde(rename = "v", skip_serializing_if = "is_default")]
    pub(crate) value: Chain,
    /// Where a type gets further members from. For an `impl` block, its trait.
    #[serde(rename = "b", skip_serializing_if = "is_default")]
    pub(crate) bases: Vec<Ty>,
    /// Python's decorators, or the `path` attributes of a Rust module in another file.
    #[serde(rename = "m", skip_serializing_if = "is_default")]
    pub(crate) marks: Vec<String>,
    /// Whether it is a member of instances, as opposed to their type.
    #[serde(rename = "i", skip_serializing_if = "is_default")]
    pub(crate) instance: bool,
    /// Whether a field can be left out when its type is built.
    #[serde(rename = "o", skip_serializing_if = "is_default")]
    pub(crate) optional: bool,
    /// Whether it stands for something that is declared elsewhere, as a trait's method in an `impl`.
    #[serde(rename = "e", skip_serializing_if = "is_default")]
    pub(crate) redeclares: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Parameter {
    /// Empty unless a call can name it.
    #[serde(rename = "n", skip_serializing_if = "is_default")]
    pub(crate) name: String,
    #[serde(rename = "t", skip_serializing_if = "is_default")]
    pub(crate) ty: Ty,
    #[serde(rename = "p", skip_serializing_if = "is_default")]
    pub(crate) passing: Passing,
    #[serde(rename = "o", skip_serializing_if = "is_default")]
    pub(crate) optional: bool,
}

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Passing {
    /// By position, or by its name if it has one.
    #[default]
    Position,
    Keyword,
    /// All further positional arguments.
    Rest,
    /// All further keyword arguments.
    Keywords,
}

/// A type as it is written: a dotted path or one of the constants below, and its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ty(
    pub(crate) String,
    #[serde(default, skip_serializing_if = "is_default")] pub(crate) Vec<Ty>,
);

/// The names of types that have no name. Each starts with `#`, and the unknown type's is empty.
impl Ty {
    /// Fits everywhere: `any`, `todo!()`.
    pub(crate) const ANY: &str = "#any";
    /// Some type that has the members of the arguments: `impl Read`, `T extends Pool`.
    pub(crate) const BOUNDED: &str = "#bounded";
    pub(crate) const UNION: &str = "#union";
    pub(crate) const TUPLE: &str = "#tuple";
    pub(crate) const LIST: &str = "#list";
    pub(crate) const MAP: &str = "#map";
    pub(crate) const FUNCTION: &str = "#function";
    /// A TypeScript object type or literal.
    pub(crate) const OBJECT: &str = "#object";
    /// A reference, or in Go a pointer.
    pub(crate) const REFERENCE: &str = "#ref";
    pub(crate) const MUTABLE: &str = "#mut";
    /// What an `async` function gives.
    pub(crate) const FUTURE: &str = "#future";
    /// `void`, `undefined`, `None`, `()`, or no result.
    pub(crate) const NOTHING: &str = "#nothing";
    /// `null`, `nil`.
    pub(crate) const NULL: &str = "#null";
    /// Python's `Sequence`, `Iterable` and the like.
    pub(crate) const COLLECTION: &str = "#collection";
    /// As a demand: whatever an operator or a pattern can combine with the argument.
    pub(crate) const OPERAND: &str = "#operand";
    /// As a demand: exactly one of Go's results.
    pub(crate) const SINGLE: &str = "#single";
    pub(crate) const TEXT: &str = "#text";
    pub(crate) const INTEGER: &str = "#integer";
    pub(crate) const FLOAT: &str = "#float";
    pub(crate) const BOOLEAN: &str = "#boolean";

    pub(crate) fn named(name: impl Into<String>) -> Self {
        Self(name.into(), Vec::new())
    }

    pub(crate) fn of(name: &str, arguments: impl IntoIterator<Item = Ty>) -> Self {
        Self(name.into(), arguments.into_iter().collect())
    }

    /// A value of this type.
    pub(crate) fn value(self) -> Chain {
        if self.0.is_empty() { Chain::new() } else { vec![Step::Typed(self)] }
    }

    /// The way to its definition.
    pub(crate) fn path(&self) -> Chain {
        if self.0.starts_with('#') { Chain::new() } else { path(self.0.split('.')) }
    }
}

/// An expression as far as names lead: a start, then steps. It is empty if nothing is known.
pub(crate) type Chain = Vec<Step>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Step {
    /// Starts at a name outside all functions.
    #[serde(rename = "n")]
    Name(String),
    /// Starts at the module with this specifier.
    #[serde(rename = "i")]
    Module(String),
    /// Starts at some value of a type.
    #[serde(rename = "t")]
    Typed(Ty),
    /// A name in a module or type: `::a`, or `.a` in the name of a type.
    #[serde(rename = "p")]
    Path(String),
    #[serde(rename = "m")]
    Member(String),
    /// A call, also with `new`.
    #[serde(rename = "c")]
    Call,
    /// A struct literal.
    #[serde(rename = "b")]
    Build,
    Await,
    /// What is in an `Option` or a `Result`.
    Unwrap,
    /// What is in a collection.
    Element,
    Deref,
    /// A value with the same members, but perhaps of a narrower type or behind a reference.
    Like,
    /// A part of a tuple.
    Part(usize),
    /// `&a`, or `&mut a` if true.
    Borrow(bool),
    /// Python's and JavaScript's `super`.
    Super,
}

impl Step {
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) | Self::Path(name) | Self::Member(name) => Some(name),
            _ => None,
        }
    }
}

pub(crate) fn path<'a>(segments: impl Iterator<Item = &'a str>) -> Chain {
    let named = segments.filter(|segment| !segment.is_empty()).map(String::from).enumerate();
    named
        .map(|(index, name)| if index == 0 { Step::Name(name) } else { Step::Path(name) })
        .collect()
}

/// A name that an import or a re-export gives to something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Binding {
    /// Like a symbol's. It ends in `*` for a glob.
    #[serde(rename = "n")]
    pub(crate) name: String,
    #[serde(rename = "t")]
    pub(crate) target: Chain,
    #[serde(rename = "r", default, skip_serializing_if = "is_default")]
    pub(crate) reach: Visibility,
    /// Whether only other files see the name, as after `export { a as b }`.
    #[serde(rename = "f", default, skip_serializing_if = "is_default")]
    pub(crate) forward: bool,
    #[serde(rename = "a")]
    pub(crate) at: Spot,
}

/// A place that depends on the last name of a chain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Use {
    #[serde(rename = "c")]
    pub(crate) chain: Chain,
    #[serde(rename = "a")]
    pub(crate) at: Spot,
    /// The first step that is spelled out here. Those before come from a local name, or are uses
    /// of their own.
    #[serde(rename = "f", skip_serializing_if = "is_default")]
    pub(crate) written: usize,
    /// The inline module or namespace around it.
    #[serde(rename = "s", skip_serializing_if = "is_default")]
    pub(crate) scope: String,
    /// The class around it, whose private members it sees.
    #[serde(rename = "w", skip_serializing_if = "is_default")]
    pub(crate) class: String,
    #[serde(rename = "r", skip_serializing_if = "is_default")]
    pub(crate) role: Role,
    /// Those of the call or literal that the chain ends with.
    #[serde(rename = "g", skip_serializing_if = "is_default")]
    pub(crate) arguments: Arguments,
    /// The type that the code around it needs.
    #[serde(rename = "d", skip_serializing_if = "is_default")]
    pub(crate) demand: Ty,
    /// Stands for the use and its line, and stays the same when the line moves.
    #[serde(rename = "k")]
    pub(crate) key: u32,
    /// Stands for the symbol around it, which tells uses with one key apart.
    #[serde(skip)]
    pub(crate) home: u16,
}

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    #[default]
    Value,
    Type,
    /// An import, which takes all meanings of the name.
    Import,
    Macro,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Arguments {
    /// Each with its keyword, which is empty for a positional one.
    #[serde(rename = "l", skip_serializing_if = "is_default")]
    pub(crate) list: Vec<(String, Chain)>,
    /// Whether there may be more, as after a spread.
    #[serde(rename = "o", skip_serializing_if = "is_default")]
    pub(crate) open: bool,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A name without what holds it.
pub(crate) fn last(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, last)| last)
}

/// What holds a name; empty at the top level.
pub(crate) fn owner(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(owner, _)| owner)
}

pub(crate) fn qualify(owner: &str, name: &str) -> String {
    if owner.is_empty() { name.to_owned() } else { [owner, ".", name].concat() }
}

impl Interface {
    pub(crate) fn definitions(&self) -> impl Iterator<Item = &Symbol> + Clone {
        self.symbols.iter().chain(&self.implied)
    }
}

/// Writes a range as `[start, end]`.
pub(super) mod pair {
    use std::ops::Range;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(range: &Range<u32>, to: S) -> Result<S::Ok, S::Error> {
        [range.start, range.end].serialize(to)
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Range<u32>, D::Error> {
        <[u32; 2]>::deserialize(from).map(|[start, end]| start..end)
    }
}
