//! What one side does to a definition. It brings the existing uses along, as its author would.

use tree_sitter::Node;

use super::code::{
    Code, Edit, Go, Python, Rust, TypeScript, ancestors, children, dir_of, is_listing, listing, of,
    stem_of, words,
};
use super::packages::Package;
use super::symbols::{Kind, Symbol};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Remove,
    Rename,
    Hide,
    MoveModule,
    DeleteModule,
    MoveDefinition { leaves_export: bool },
    MoveModuleLeavingExports,
    AddParameter,
    AddOptionalParameter,
    RequireParameter,
    RemoveParameter,
    RetypeParameter,
    WidenParameter,
    RetypeResult,
    Body,
    Comment(&'static str),
    Format,
}

pub(super) struct Changer<'a> {
    package: &'a Package,
    pub(super) symbol: &'a Symbol,
    pub(super) code: Code,
}

impl Change {
    /// `None` if it cannot be done to this symbol.
    pub(super) fn apply(self, package: &Package, symbol: &Symbol) -> Option<Code> {
        let mut it = Changer { package, symbol, code: package.code.clone() };
        let Symbol { name, top, indent, .. } = symbol;
        match self {
            Self::Remove => it.remove()?,
            Self::Rename => it.rename(&format!("{name}2")),
            Self::Hide => it.hide()?,
            Self::MoveModule => it.move_module("2")?,
            Self::DeleteModule => it.delete_module()?,
            Self::MoveDefinition { leaves_export } => it.move_definition(leaves_export)?,
            Self::MoveModuleLeavingExports => it.move_module_leaving_exports()?,
            Self::Comment(words) => {
                it.edit(vec![(*top..*top, it.code.language.comment(words) + indent)]);
            }
            _ => it.change_function(self, symbol.function.as_ref()?)?,
        }
        Some(it.code)
    }
}

/// The package with the module of `symbol` renamed by `suffix`.
pub(super) fn moved_module(package: &Package, symbol: &Symbol, suffix: &str) -> Option<Code> {
    let mut it = Changer { package, symbol, code: package.code.clone() };
    it.move_module(suffix).map(|()| it.code)
}

impl Changer<'_> {
    pub(super) fn edit(&mut self, edits: Vec<Edit>) {
        self.code.edit(&self.symbol.path, edits);
    }

    fn rename(&mut self, new: &str) {
        self.code.rewrite(&self.symbol.name, |_, token| Some((token.byte_range(), new.into())));
    }

    /// Whether code in a file that `counts` does more with `name` than to import or export it.
    fn is_used(&self, name: &str, counts: impl Fn(&str) -> bool) -> bool {
        let mut is_used = false;
        self.code.mentions(name, |path, text, token| {
            is_used |= counts(path) && listing(text, token).is_none();
        });
        is_used
    }

    fn remove(&mut self) -> Option<()> {
        let Symbol { name, top, range, value, kind, .. } = self.symbol;
        self.edit(vec![(*top..range.end, String::new())]);
        let value = value.as_ref().filter(|it| *kind == Kind::Constant && !it.contains('\n'));
        (value.is_some() || !self.is_used(name, |_| true)).then_some(())?;
        self.code.rewrite(name, |text, token| {
            unlist(text, token).or_else(|| Some((token.byte_range(), format!("({})", value?))))
        });
        Some(())
    }

    fn hide(&mut self) -> Option<()> {
        let Symbol { name, path, range, kind, is_public, .. } = self.symbol;
        let language = self.code.language;
        (*is_public && language != Python).then_some(())?;
        if language == Go {
            self.rename(&(name[..1].to_lowercase() + &name[1..]));
            return Some(());
        }
        (!self.is_used(name, |file| file != path)).then_some(())?;
        let keyword = self.code.files[path][range.start..].find(' ')? + 1;
        self.edit(vec![match (language, kind) {
            (TypeScript, Kind::Method) => (range.start..range.start, "private ".into()),
            _ => (range.start..range.start + keyword, String::new()),
        }]);
        self.code.rewrite(name, unlist);
        Some(())
    }

    /// The file of the symbol, if its own name is the module's.
    fn plain_module(&self) -> Option<&str> {
        let path = &*self.symbol.path;
        (Some(path) != self.package.barrel && stem_of(path) != "mod").then_some(path)
    }

    fn move_module(&mut self, suffix: &str) -> Option<()> {
        let path = self.plain_module()?.to_owned();
        let (language, stem, dir) = (self.code.language, stem_of(&path), dir_of(&path));
        if language == Go {
            let inside = self.code.files.keys().filter(|file| dir_of(file) == dir).cloned();
            for file in Vec::from_iter(inside) {
                self.code.rename_file(&file, &file.replacen(dir, &format!("{dir}{suffix}"), 1));
            }
        } else {
            self.code.rename_file(&path, &format!("{dir}/{stem}{suffix}{}", language.extension()));
        }
        if matches!(language, TypeScript | Go) {
            let old = if language == Go { self.package.module(&path) } else { format!("/{stem}") };
            for quote in ['"', '\''] {
                let (text, new) = (format!("{old}{quote}"), format!("{old}{suffix}{quote}"));
                self.code.files.values_mut().for_each(|file| *file = file.replace(&text, &new));
            }
            return Some(());
        }
        self.code.rewrite(stem, |text, token| {
            let is_module = text[token.end_byte()..].starts_with("::")
                || ancestors(token).take(3).any(|it| it.kind() == "relative_import")
                || token.parent()?.kind() == "mod_item";
            is_module.then(|| (token.byte_range(), format!("{stem}{suffix}")))
        });
        Some(())
    }

    fn delete_module(&mut self) -> Option<()> {
        let (path, language) = (self.plain_module()?.to_owned(), self.code.language);
        let is_inside =
            |file: &str| file == path || (language == Go && dir_of(file) == dir_of(&path));
        self.code.files.retain(|file, _| !is_inside(file));
        if language == Go {
            let module = self.package.module(&path);
            let is_imported = self.code.files.values().any(|text| text.contains(&module));
            return (!is_imported).then_some(());
        }
        let own = self.package.symbols.iter().filter(|it| it.path == path && it.owner.is_none());
        for (file, text) in self.package.code.sources().filter(|(file, _)| !is_inside(file)) {
            let tree = language.parse(text);
            let mut gone = children(tree.root_node());
            gone.retain(|it| {
                is_listing(text, *it) && words(of(text, *it)).any(|word| word == stem_of(&path))
            });
            (gone.is_empty() || Some(&**file) == self.package.barrel).then_some(())?;
            self.code.edit(file, gone.iter().map(|it| (it.byte_range(), String::new())).collect());
        }
        own.for_each(|symbol| self.code.rewrite(&symbol.name, unlist));
        Some(())
    }

    fn move_definition(&mut self, leaves_export: bool) -> Option<()> {
        let Symbol { name, path, top, range, owner, is_public, .. } = self.symbol;
        (owner.is_none() && *is_public).then_some(())?;
        (leaves_export || !self.is_used(name, |file| file != path)).then_some(())?;
        let old = &self.package.code.files[path];
        let imports = self.package.imports_for(self.symbol, &old[range.clone()]);
        // A relative import from a folder would need another path.
        (self.code.language != TypeScript || dir_of(path) == "src").then_some(())?;
        let module = self.package.module(&format!(
            "{}/moved",
            if self.code.language == Python { self.package.name } else { "src" }
        ));
        let import = self.package.import(&module, name, None);
        let left = match (leaves_export, self.code.language) {
            (true, TypeScript) => format!("{import}export {{ {name} }};"),
            (true, Python) => self.package.import(&module, name, Some(name)),
            (true, Rust) => format!("pub {import}"),
            _ => import,
        };
        self.edit(vec![(*top..range.end, left)]);
        let text = format!("{imports}\n{}\n", &old[*top..range.end]);
        self.package.add_module(&mut self.code, dir_of(path), "moved", &text);
        Some(())
    }

    fn move_module_leaving_exports(&mut self) -> Option<()> {
        let (path, language) = (self.plain_module()?.to_owned(), self.code.language);
        let (stem, dir) = (stem_of(&path), dir_of(&path));
        let folder = if language == Rust { format!("{dir}/{stem}") } else { dir.to_owned() };
        self.code.rename_file(&path, &format!("{folder}/inner{}", language.extension()));
        let left = language.pick([
            Some("export * from \"./inner\";\n"),
            Some("from .inner import *\n"),
            Some("mod inner;\npub use self::inner::*;\n"),
            None,
        ]);
        left.inspect(|left| self.code.append(&path, left));
        Some(())
    }
}

/// Takes a name out of an import or export, or the whole statement if it has no other.
fn unlist(text: &str, token: Node) -> Option<Edit> {
    let statement = listing(text, token)?;
    let is_list = |node: Node| match node.kind() {
        "import_from_statement" => children(node).len() > 2,
        kind => ["named_imports", "export_clause", "use_list", "tuple", "list"].contains(&kind),
    };
    let Some(item) = ancestors(token).find(|it| it.parent().is_some_and(is_list)) else {
        return Some((statement.byte_range(), String::new()));
    };
    let is_comma = |node: &Node| node.kind() == ",";
    let range = match (item.next_sibling().filter(is_comma), item.prev_sibling().filter(is_comma)) {
        (Some(after), _) => item.start_byte()..after.end_byte(),
        (None, before) => before.unwrap_or(item).start_byte()..item.end_byte(),
    };
    Some((range, String::new()))
}
