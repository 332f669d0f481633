//! What a language provides without an import, as far as the forecast of breaks needs to know.

use crate::Language;

/// A language's built-in names. Each list is of words separated by spaces.
pub(crate) struct Builtins {
    /// The names that still mean something when a definition of them is removed.
    pub(crate) names: &'static str,
    /// Whether values of nearly any type have a member of this name.
    pub(crate) is_common_member: fn(&str) -> bool,
    /// The further members that several of the built-in types have.
    pub(crate) shared_members: &'static str,
    /// Whether a base type from outside the project adds no members that a subtype would replace.
    pub(crate) is_plain_base: fn(&str) -> bool,
    /// Each kind with its types. Under the empty kind, each type is a kind of its own.
    pub(crate) types: &'static [(&'static str, &'static str)],
}

pub(crate) fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

impl Language {
    pub(crate) fn is_builtin(self, name: &str) -> bool {
        lists(self.analyzer().builtins.names, name)
    }

    pub(crate) fn is_common_member(self, name: &str) -> bool {
        (self.analyzer().builtins.is_common_member)(name)
    }

    pub(crate) fn is_shared_member(self, name: &str) -> bool {
        self.is_common_member(name) || lists(self.analyzer().builtins.shared_members, name)
    }

    /// Returns the kind of a built-in type: a constant of `Ty`, or its own name.
    pub(crate) fn kind_of_type(self, name: &str) -> Option<&str> {
        if name.starts_with('#') {
            return Some(name);
        }
        let kinds = self.analyzer().builtins.types;
        let (kind, _) = kinds.iter().find(|(_, names)| lists(names, name))?;
        Some(if kind.is_empty() { name } else { kind })
    }
}
