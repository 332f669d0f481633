//! The members of types and values: their own, the inherited ones, and those of `impl` blocks.

use std::collections::BTreeSet;

use super::names::{Place, Thing, Want};
use super::types::{Head, Type};
use super::world::{Found, Touch, World};
use crate::facts::Visibility;
use crate::outline::model::{Step, Ty, last, owner, qualify};
use crate::{Language, SymbolKind, path};

impl<'a> World<'a> {
    /// What the code at `viewer`, inside `class`, gets under a name from any of the things.
    pub(super) fn member(
        &self,
        things: &[Thing<'a>],
        name: &'a str,
        want: Want,
        viewer: Place<'a>,
        class: &str,
    ) -> Vec<Thing<'a>> {
        let language = viewer.language;
        let of = |thing: &Thing<'a>| {
            let (mut members, is_instance) = match thing {
                Thing::Module(module) => return self.exported(*module, name, want, viewer),
                Thing::Foreign(_) => return vec![Thing::Foreign(name)],
                Thing::Value(ty) => (self.members_in(ty, name, want, language), true),
                Thing::Symbol(found) if found.is_type() => {
                    (self.members_in(&self.named_type(*found), name, want, language), false)
                }
                Thing::Symbol(found) if self.has_members(*found) => {
                    return self.own_members(*found, name);
                }
                Thing::Symbol(_) => {
                    let held = self.settle(std::slice::from_ref(thing));
                    let is_function = match held[..] {
                        [Thing::Symbol(found)] => !found.is_type() && !self.has_members(found),
                        _ => false,
                    };
                    let members = (!is_function)
                        .then(|| self.nested(|| self.member(&held, name, want, viewer, class)));
                    return members.flatten().unwrap_or_else(|| vec![Thing::Unknown]);
                }
                Thing::Inherited | Thing::Unknown => return vec![Thing::Unknown],
            };
            if members.is_empty() && language == Language::Rust && want == Want::Callee {
                members = self.extensions(name, viewer);
            }
            members.retain(|member| match member {
                Thing::Symbol(found) => {
                    found.is_reached(language, is_instance, want)
                        && self.is_accessible(*found, viewer, class)
                }
                _ => true,
            });
            members
        };
        let members: Vec<_> = things.iter().flat_map(of).collect();
        if members.is_empty() && !things.is_empty() && language.is_common_member(name) {
            vec![Thing::Unknown]
        } else {
            members
        }
    }

    /// Whether it is a constant whose value is an object literal.
    fn has_members(&self, found: Found<'a>) -> bool {
        let view = self.view(found.file).filter(|_| found.symbol.kind == SymbolKind::Constant);
        view.is_some_and(|view| view.symbols.iter().any(|it| owner(&it.name) == found.symbol.name))
    }

    fn is_accessible(&self, member: Found<'a>, viewer: Place<'a>, class: &str) -> bool {
        match (viewer.language, member.symbol.definition.reach) {
            (_, Visibility::Public) => true,
            (Language::Rust, reach) => self.rust_sees(viewer, self.home(member), reach),
            (Language::Go, _) => path::parent(viewer.path) == path::parent(member.file),
            (_, Visibility::Private) => {
                viewer.path == member.file && class == owner(&member.symbol.name)
            }
            _ => !class.is_empty(),
        }
    }

    fn members_in(
        &self,
        ty: &Type<'a>,
        name: &'a str,
        want: Want,
        language: Language,
    ) -> Vec<Thing<'a>> {
        let bare = ty.bare(language);
        match bare.head {
            Head::Own(found) => self.members_of(found, name, want),
            Head::Named("Mutex" | "RwLock" | "RefCell")
                if language == Language::Rust
                    && matches!(name, "lock" | "read" | "write" | "borrow" | "borrow_mut") =>
            {
                let guard = bare.arguments.first().cloned().unwrap_or_default().like();
                vec![Thing::Value(Type::new(Ty::FUNCTION, vec![guard]))]
            }
            Head::Named(Ty::ANY) => vec![Thing::Value(bare.clone())],
            Head::Named(Ty::BOUNDED) if !bare.arguments.is_empty() => {
                self.inherited(&bare.arguments, name, want, language)
            }
            _ => vec![Thing::Unknown],
        }
    }

    /// The members from the first of the types that has the name.
    fn inherited(
        &self,
        bases: &[Type<'a>],
        name: &'a str,
        want: Want,
        language: Language,
    ) -> Vec<Thing<'a>> {
        let mut doubt = None;
        for base in bases {
            match base.bare(language).head {
                Head::Named(base) if !base.starts_with('#') && language.is_plain_base(base) => {}
                Head::Own(_) | Head::Named(Ty::BOUNDED) => {
                    let members = self
                        .nested(|| self.members_in(base, name, want, language))
                        .unwrap_or_default();
                    match members[..] {
                        [] => {}
                        [Thing::Inherited] => doubt = Some(Thing::Inherited),
                        _ => return members,
                    }
                }
                _ => doubt = Some(Thing::Inherited),
            }
        }
        Vec::from_iter(doubt)
    }

    pub(super) fn bases(&self, found: Found<'a>) -> Vec<Type<'a>> {
        found
            .symbol
            .definition
            .bases
            .iter()
            .map(|base| self.lower(self.home(found), base))
            .collect()
    }

    fn own_members(&self, found: Found<'a>, name: &str) -> Vec<Thing<'a>> {
        let view = self.view(found.file).unwrap_or_default();
        let symbols = view.named(&qualify(&found.symbol.name, name)).iter();
        let members = symbols.map(|&symbol| Found { symbol, ..found });
        members.inspect(|&member| self.touch(Touch::Symbol(member))).map(Thing::Symbol).collect()
    }

    pub(super) fn members_of(&self, found: Found<'a>, name: &'a str, want: Want) -> Vec<Thing<'a>> {
        let place = Place::new(found.file, "");
        if place.language == Language::Rust {
            return self.rust_members(found, name, want);
        }
        let mut members = self.own_members(found, name);
        let mut bases = Vec::new();
        if members.is_empty() && place.language == Language::Go {
            members = self.in_package(
                path::parent(found.file),
                &qualify(&found.symbol.name, name),
                Some(place),
            );
            bases.extend(self.underlying(found).filter(|it| matches!(it.head, Head::Own(_))));
        }
        if !members.is_empty() {
            return members;
        }
        if place.language == Language::Python
            && !name.starts_with("__")
            && !self.own_members(found, "__getattr__").is_empty()
        {
            return vec![Thing::Unknown];
        }
        bases.extend(self.bases(found));
        self.inherited(&bases, name, want, place.language)
    }

    /// What a Go type is defined as, unless that is a struct or an interface.
    pub(super) fn underlying(&self, found: Found<'a>) -> Option<Type<'a>> {
        let [Step::Typed(ty)] = &found.symbol.definition.value[..] else { return None };
        Some(self.lower(self.home(found), ty))
    }

    /// The `impl` blocks of a type in its own file and in the changed ones. Those in other files
    /// are the same in both worlds.
    pub(super) fn implementations(&self, found: Found<'a>) -> Vec<Found<'a>> {
        let name = last(&found.symbol.name);
        let is_block = |it: &crate::Symbol| it.kind == SymbolKind::Impl && last(&it.name) == name;
        let revised = self.changer.0.iter().chain(&self.user.0);
        let revised =
            revised.filter(|(_, it)| it.symbols().iter().chain(it.base_symbols()).any(is_block));
        let mut blocks = Vec::new();
        for file in revised.map(|(path, _)| *path).chain([found.file]).collect::<BTreeSet<_>>() {
            let view = self.view(file).unwrap_or_default();
            let candidates =
                view.symbols.iter().filter(|it| is_block(it)).map(|&symbol| Found { file, symbol });
            blocks.extend(candidates.filter(|&block| {
                self.underlying(block)
                    .is_some_and(|it| *it.bare(Language::Rust) == Type::own(found))
            }));
        }
        blocks
    }

    fn rust_members(&self, found: Found<'a>, name: &'a str, want: Want) -> Vec<Thing<'a>> {
        let blocks = self.implementations(found);
        let mut holders = vec![found];
        for &block in &blocks {
            if !holders
                .iter()
                .any(|it| it.file == block.file && it.symbol.name == block.symbol.name)
            {
                holders.push(block);
            }
        }
        let mut members: Vec<_> =
            holders.into_iter().flat_map(|it| self.own_members(it, name)).collect();
        // A field and a method may share a name.
        members.retain(|it| match it {
            Thing::Symbol(it) => it.symbol.kind != SymbolKind::Field || want != Want::Callee,
            _ => true,
        });
        let is_inherent =
            |it: &Thing| matches!(it, Thing::Symbol(it) if !it.symbol.definition.echo);
        if members.iter().any(is_inherent) {
            return members;
        }
        let traits: Vec<_> = blocks.iter().chain([&found]).flat_map(|&it| self.bases(it)).collect();
        let declared = self.inherited(&traits, name, want, Language::Rust);
        if declared.iter().any(is_inherent) {
            return declared;
        }
        if members.is_empty() && traits.iter().any(|it| it.is("Deref") || it.is("Iterator")) {
            members.push(Thing::Inherited);
        }
        // A trait of the changer's may be implemented for every type.
        if self.before.is_some() && want == Want::Callee && self.changer.adds_to_trait(name) {
            members.push(Thing::Unknown);
        }
        members
    }

    /// The methods of a name in those of the changer's traits that are in scope. Their
    /// implementations may be in any file, or for all types at once.
    fn extensions(&self, name: &str, viewer: Place<'a>) -> Vec<Thing<'a>> {
        let methods = self.changer.of(Language::Rust).flat_map(|(_, it)| it.base_symbols());
        let methods = methods.filter(|it| it.kind == SymbolKind::Method && last(&it.name) == name);
        let holders: BTreeSet<_> = methods.map(|it| last(owner(&it.name))).collect();
        let members = |holder| match holder {
            Thing::Symbol(found) if found.symbol.kind == SymbolKind::Interface => {
                self.own_members(found, name)
            }
            _ => Vec::new(),
        };
        holders
            .into_iter()
            .flat_map(|it| self.lexical(viewer, it, Want::Type))
            .flat_map(members)
            .collect()
    }

    /// The members of a type in source order, without inherited ones.
    pub(super) fn listed_members(&self, found: Found<'a>) -> Vec<Found<'a>> {
        let view = self.view(found.file).unwrap_or_default();
        let members = view.symbols.iter().filter(|it| owner(&it.name) == found.symbol.name);
        members.map(|&symbol| Found { symbol, ..found }).collect()
    }
}

impl Found<'_> {
    pub(super) fn is_type(self) -> bool {
        use SymbolKind::{Alias, Class, Enum, Interface};
        matches!(self.symbol.kind, Class | Interface | Enum | Alias)
    }

    /// Whether a member can be had from an instance, or else from its type.
    fn is_reached(self, language: Language, is_instance: bool, want: Want) -> bool {
        let own = &self.symbol.definition;
        match language {
            Language::TypeScript => {
                own.instance == is_instance || last(&self.symbol.name) == "constructor"
            }
            Language::Rust if is_instance => {
                own.echo
                    || (own.instance
                        && (self.symbol.kind == SymbolKind::Field) != (want == Want::Callee))
            }
            Language::Rust => self.symbol.kind != SymbolKind::Field,
            _ => true,
        }
    }
}
