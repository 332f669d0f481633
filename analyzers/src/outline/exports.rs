//! Which exported signatures a revision has not kept.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::model::{Interface, Step, last, owner};
use super::{Revision, Symbol, SymbolKind};
use crate::Language;
use crate::breaks::rules::Rules;
use crate::facts::Visibility;

/// An export of the base that is gone, hidden, or has another signature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Altered {
    pub name: String,
    /// The line of its name in the base, and in the new version if it is there. From 0.
    pub old_line: u32,
    pub new_line: Option<u32>,
}

impl Revision {
    /// By name. What is only added is not among them.
    pub fn altered_exports(&self, path: &str) -> Vec<Altered> {
        let (Some(base), Some(language)) = (self.base.as_deref(), Language::of(path)) else {
            return Vec::new();
        };
        let (rules, empty) = (language.rules(), Interface::default());
        let new = self.new.as_deref().unwrap_or(&empty);
        let key = |it: &Symbol| {
            let signature = it.signature.replace(' ', "");
            (it.name.clone(), signature, it.definition.reach)
        };
        let kept: FxHashSet<_> = exported(new, rules).map(key).collect();
        let lost = exported(base, rules).filter(|it| !kept.contains(&key(it)));
        let unbound = base.bindings.iter().filter(|it| {
            rules.has_explicit_exports
                && it.reach != Visibility::Private
                && !new.bindings.iter().any(|new| new.name == it.name && new.reach >= it.reach)
                && !new
                    .definitions()
                    .any(|new| new.name == it.name && new.definition.reach >= it.reach)
        });
        let lost = lost.map(|it| (&it.name, it.name_at.line));
        let lost: BTreeMap<_, _> = unbound.map(|it| (&it.name, it.at.line)).chain(lost).collect();
        let lines: FxHashMap<_, _> =
            new.symbols.iter().rev().map(|it| (&it.name, it.name_at.line)).collect();
        // The members of a type that is gone went with it.
        let is_news = |name: &String| {
            let owner = owner(name).to_owned();
            !lost.contains_key(&owner) || lines.contains_key(&owner)
        };
        let altered = |(name, line): (&&String, &u32)| Altered {
            name: (*name).clone(),
            old_line: *line,
            new_line: lines.get(name).copied(),
        };
        lost.iter().filter(|(name, _)| is_news(name)).map(altered).collect()
    }
}

/// The symbols that other files can name.
fn exported<'a>(
    interface: &'a Interface,
    rules: &'static Rules,
) -> impl Iterator<Item = &'a Symbol> {
    let forwards = interface.bindings.iter().filter(|it| it.forward);
    let forwarded: FxHashSet<&str> = forwards
        .filter_map(|it| match it.target.as_slice() {
            [Step::Name(name)] => Some(name.as_str()),
            _ => None,
        })
        .collect();
    let is_open = move |it: &Symbol| {
        !(rules.is_internal)(last(&it.name))
            && (it.definition.reach != Visibility::Private || forwarded.contains(&*it.name))
    };
    let named = interface.definitions().filter(|it| it.kind != SymbolKind::Impl);
    let hidden: FxHashSet<&str> =
        named.clone().filter(|it| !is_open(it)).map(|it| it.name.as_str()).collect();
    named.filter(move |it| {
        let above = std::iter::successors(Some(owner(&it.name)), |name| Some(owner(name)));
        is_open(it) && above.take_while(|name| !name.is_empty()).all(|name| !hidden.contains(name))
    })
}

#[cfg(test)]
mod tests {
    use crate::{Outline, Revision};

    #[test]
    fn bodies_additions_and_private_names_are_no_part_of_an_interface() {
        let rust = "pub use a::B;\npub struct T;\nimpl T { pub fn get(&self, n: u8) { one() } fn own(n: u16) {} }\n";
        let script = "function f(n: number) {}\nclass Own { get(m: string) {} }\nexport { f };\n";
        let python = "import os\ndef f(a):\n    return 1\ndef _own(b): pass\n";
        let go = "package a\nfunc Get(n int) {}\nfunc own(m bool) {}\n";
        for (path, text, old, new, wanted) in [
            ("a.rs", rust, "one()", "two()", ""),
            ("a.rs", rust, "u16", "u32", ""),
            ("a.rs", rust, "fn own", "pub fn own", ""),
            ("a.rs", rust, "n: u8", "n:u8", ""),
            ("a.rs", rust, "u8", "u32", "T.get"),
            ("a.rs", rust, "pub fn get", "fn get", "T.get"),
            ("a.rs", rust, "pub use a::B;", "", "B"),
            ("a.ts", script, "number", "string", "f"),
            ("a.ts", script, "export { f };", "", "f"),
            ("a.ts", script, "m: string", "", ""),
            ("a.py", python, "import os", "", ""),
            ("a.py", python, "(b)", "()", ""),
            ("a.py", python, "(a)", "(a, b)", "f"),
            ("a.go", go, "bool", "int", ""),
            ("a.go", go, "Get", "Fetch", "Get"),
        ] {
            let [base, after] =
                [text, &text.replacen(old, new, 1)].map(|it| Outline::of(path, it.as_bytes()));
            let altered = Revision::between(base.as_ref(), after.as_ref()).altered_exports(path);
            let names = Vec::from_iter(altered.into_iter().map(|it| it.name));
            assert_eq!(names.join(" "), wanted, "{path}: {old} -> {new}");
        }
    }
}
