//! The rules in which languages differ when names, members, calls and types are resolved.

use super::calls::Signature;
use super::names::{Entity, Namespace, Want};
use super::snapshot::{Found, Snapshot};
use super::types::Type;
use crate::facts::Visibility;
use crate::outline::model::{Binding, Passing, Step};
use crate::{Symbol, SymbolKind};

type Entities<'a> = Vec<Entity<'a>>;
type Constructors = for<'a> fn(&Snapshot<'a>, Found<'a>) -> Option<Vec<Signature<'a>>>;

/// One language's rules. Each language states every one of them.
#[expect(clippy::type_complexity, reason = "a rule reads best with its signature beside it")]
pub(crate) struct Rules {
    /// Returns what a name outside all functions means in some code.
    pub(crate) lexical: for<'a> fn(&Snapshot<'a>, Namespace<'a>, &'a str, Want) -> Entities<'a>,
    /// Returns what a module gives under a name to the code in the last argument.
    pub(crate) exported:
        for<'a> fn(&Snapshot<'a>, Namespace<'a>, &'a str, Want, Namespace<'a>) -> Entities<'a>,
    /// Returns where a path starts that is not relative to its module, and how many steps that
    /// takes. The flag says whether the path is an import's.
    pub(crate) path_start:
        for<'a> fn(&Snapshot<'a>, Namespace<'a>, &'a [Step], bool) -> Option<(Entities<'a>, usize)>,
    /// Returns the modules that a module item stands for.
    pub(crate) submodules: for<'a> fn(&Snapshot<'a>, Found<'a>) -> Entities<'a>,
    /// Whether some code sees a name of a module that is not public.
    pub(crate) sees: for<'a> fn(&Snapshot<'a>, Namespace<'a>, Namespace<'a>, Visibility) -> bool,
    /// Whether a glob import can take a name from a module.
    pub(crate) glob_takes: for<'a> fn(&Snapshot<'a>, Namespace<'a>, &str) -> bool,
    /// The kinds of symbol that are no values, if types and values have separate names.
    pub(crate) non_values: Option<&'static [SymbolKind]>,
    /// The name under which a module can export itself as one value.
    pub(crate) module_value: Option<&'static str>,
    /// The stem of the file that stands for its directory.
    pub(crate) directory_module: Option<&'static str>,
    /// Whether a type and a namespace of one name are one type.
    pub(crate) merges_declarations: bool,

    /// Whether a file can pass on a name under another.
    pub(crate) has_reexports: bool,
    /// Whether an import that others can see is a promise to them.
    pub(crate) has_explicit_exports: bool,
    /// Whether an import in a file is meant for other files.
    pub(crate) passes_on: fn(&str, &Binding) -> bool,
    /// Whether other files can reach any import through its module.
    pub(crate) imports_are_members: bool,
    /// Whether only its own file can use a private name.
    pub(crate) private_is_local: bool,
    /// Whether convention keeps a visible name out of a file's interface.
    pub(crate) is_internal: fn(&str) -> bool,
    /// Writes the import of one name, given its name at the source and its ` as` clause.
    pub(crate) write_import: fn(&Binding, Option<&str>, &str) -> String,

    /// Returns the members of a name in one of the project's types, with inherited ones.
    pub(crate) members: for<'a> fn(&Snapshot<'a>, Found<'a>, &'a str, Want) -> Entities<'a>,
    /// Returns the methods of a name that some code can call on types that lack them.
    pub(crate) extensions: for<'a> fn(&Snapshot<'a>, &str, Namespace<'a>) -> Entities<'a>,
    /// Returns the type of a member of a built-in type, if it is known.
    pub(crate) builtin_member: for<'a> fn(&Type<'a>, &str) -> Option<Type<'a>>,
    /// Whether a member can be had from an instance (`true`) or from its type.
    pub(crate) is_reached: fn(&Symbol, bool, Want) -> bool,
    /// Whether the code inside a class can use a member that is not public.
    pub(crate) is_accessible: for<'a> fn(&Snapshot<'a>, Found<'a>, Namespace<'a>, &str) -> bool,
    /// Whether a name is one that no foreign base type would offer.
    pub(crate) looks_private: fn(&str) -> bool,

    /// Returns the ways to call a class, if classes are called.
    pub(crate) constructors: Option<Constructors>,
    /// Whether the fields of a base class can be parameters of a subclass.
    pub(crate) constructors_inherit_fields: bool,
    /// Returns the members that a literal of a type gives, if all are known.
    pub(crate) literal_fields: for<'a> fn(&Snapshot<'a>, Found<'a>) -> Option<Vec<Found<'a>>>,
    /// How a literal gives its fields.
    pub(crate) field_passing: Passing,
    /// Whether a method that is taken from its type takes the receiver first.
    pub(crate) passes_receiver: bool,
    /// Whether one call can supply all the arguments of another.
    pub(crate) spreads_results: bool,
    /// Whether calling a built-in type gives a value of it.
    pub(crate) converts_by_call: bool,
    /// The decorators that leave a function's result as it is annotated.
    pub(crate) transparent_marks: &'static [&'static str],
    /// Parts of the names of decorators that supply or replace parameters.
    pub(crate) injecting_marks: &'static [&'static str],

    /// Whether a value of one known type is surely not accepted as another. Neither is a union.
    pub(crate) clashes: for<'a> fn(&Snapshot<'a>, &Type<'a>, &Type<'a>) -> bool,
    /// Whether a value surely cannot share an operator with another.
    pub(crate) rejects_operand: for<'a> fn(&Snapshot<'a>, &Type<'a>, &Type<'a>) -> bool,
    /// Returns the type after a step on a value of some kind, where the language has its own rule.
    pub(crate) operate: for<'a> fn(&Type<'a>, &Step, Option<&str>) -> Option<Type<'a>>,
    /// Returns the type of a value of this name from outside the project.
    pub(crate) foreign_value: fn(&str) -> Type<'static>,
    /// The ends of the names of the base classes that make a class an enum.
    pub(crate) enum_bases: &'static [&'static str],
    /// The generic types that have the members of their argument.
    pub(crate) pointers: &'static [&'static str],
    /// The built-in types that are other names for built-in types.
    pub(crate) type_aliases: &'static [(&'static str, &'static str)],
    /// The name of a type that says nothing of its values.
    pub(crate) top_type: Option<&'static str>,
    /// Whether a value that may be absent is an error only where a member is used.
    pub(crate) has_null: bool,
    /// Whether a constant without a stated type fits any.
    pub(crate) has_untyped_constants: bool,
}
