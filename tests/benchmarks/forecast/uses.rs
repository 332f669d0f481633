//! What the other side does: it adds a use of a definition.

use fastrand::Rng;

use super::code::{
    Code, Go, Language, Python, Rust, TypeScript, dir_of, map_words, stem_of, words,
};
use super::packages::Package;
use super::symbols::{Kind, Symbol};

/// How the use reaches the definition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    CopiedCaller,
    SameFile,
    Import,
    Alias,
    Namespace,
    Glob,
    Barrel,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    /// It passes each required argument, perhaps the optional ones, and keeps the result.
    Plain,
    AllArguments,
    RequiredArguments,
    IgnoresResult,
}

impl Route {
    pub(super) const ALL: [Self; 7] = [
        Self::CopiedCaller,
        Self::SameFile,
        Self::Import,
        Self::Alias,
        Self::Namespace,
        Self::Glob,
        Self::Barrel,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::CopiedCaller => "a copy of a real user",
            Self::SameFile => "the same file",
            Self::Import => "an import by name, or the same Go package",
            Self::Alias => "an alias",
            Self::Namespace => "a namespace import",
            Self::Glob => "a glob or dot import",
            Self::Barrel => "a barrel, `__init__.py` or `pub use`",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub(super) package: &'a Package,
    pub(super) symbol: &'a Symbol,
    pub(super) route: Route,
    pub(super) manner: Manner,
}

impl Use<'_> {
    /// `None` if the symbol cannot be reached that way.
    pub(super) fn add_to(&self, mut code: Code, random: &mut Rng) -> Option<Code> {
        let (Self { package, symbol, route, .. }, language) = (*self, code.language);
        let (head, home) = (symbol.head(), dir_of(&symbol.path));
        if route == Route::CopiedCaller {
            return self.copy_caller(code, random);
        }
        if route == Route::SameFile {
            code.append(&symbol.path, &format!("\n\n{}", self.probe(head, "", random)?));
            return Some(code);
        }
        let definition = package.symbols.iter().find(|it| it.name == head && it.owner.is_none())?;
        let is_beside = language == Go && route == Route::Import;
        (is_beside || (symbol.is_public && definition.is_public)).then_some(())?;

        let module = package.module(&definition.path);
        let (import, prefix) = match (route, language) {
            (Route::Import, _) => (package.import(&module, head, None), String::new()),
            (Route::Alias, Go) => (format!("import other \"{module}\"\n"), "other.".into()),
            (Route::Alias, _) => (package.import(&module, head, Some("Other")), String::new()),
            (Route::Namespace, TypeScript) => {
                (format!("import * as all from \"{module}\";\n"), "all.".into())
            }
            (Route::Namespace, Python) if random.bool() => {
                (format!("import {module}\n"), format!("{module}."))
            }
            (Route::Namespace, Python) => {
                let stem = stem_of(&definition.path);
                (package.import(".", stem, None), format!("{stem}."))
            }
            (Route::Namespace, Rust) if module == "crate" => (String::new(), "crate::".into()),
            (Route::Namespace, Rust) => {
                (format!("use {module};\n"), format!("{}::", words(&module).last()?))
            }
            (Route::Namespace, Go) => {
                (format!("import \"{module}\"\n"), format!("{}.", stem_of(home)))
            }
            (Route::Glob, Python | Rust) => (package.import(&module, "*", None), String::new()),
            (Route::Glob, Go) => (format!("import . \"{module}\"\n"), String::new()),
            (Route::Barrel, _) => {
                let barrel = package.barrel.filter(|barrel| *barrel != definition.path)?;
                let star = format!("export * from \"{module}\"");
                let text = package.code.files[barrel].replace('\'', "\"");
                let mut lines = text.lines().filter(|line| !line.trim().starts_with("//"));
                lines.any(|line| line == star || words(line).any(|it| it == head)).then_some(())?;
                (package.import(&package.module(barrel), head, None), String::new())
            }
            _ => return None,
        };
        let name = if route == Route::Alias && language != Go {
            "Other".into()
        } else {
            format!("{prefix}{head}")
        };
        let probe = self.probe(&name, if language == Go { &prefix } else { "" }, random)?;
        // Only the types are looked up, not the names of the parameters.
        let function = symbol.function.iter();
        let types = function.flat_map(|it| {
            let parameters = it.parameters.iter().map(|it| &it.ty);
            parameters.chain(it.result.iter().map(|(_, ty)| ty)).chain([&it.generics])
        });
        let is_written =
            |ty: &&String| words(ty).all(|it| it == head || it == "Self" || probe.contains(it));
        let types: String = types.filter(is_written).map(|ty| format!("{ty} ")).collect();
        let text = format!("{import}{}\n{probe}", package.imports_for(symbol, &types));
        package.add_module(&mut code, if is_beside { home } else { "feature" }, "feature", &text);
        Some(code)
    }

    /// Repeats, under another name, a function of the package that uses the symbol.
    fn copy_caller(&self, mut code: Code, random: &mut Rng) -> Option<Code> {
        let mut callers = Vec::new();
        self.package.code.mentions(&self.symbol.name, |path, _, token| {
            callers.extend(self.package.symbols.iter().filter(|it| {
                let is_function = matches!(it.kind, Kind::Function | Kind::Method);
                is_function && it.path == path && it.range.contains(&token.start_byte())
            }));
        });
        callers.retain(|caller| caller.name != self.symbol.name);
        let Symbol { path, range, name_range, indent, .. } = random.choice(callers)?;
        let text = &self.package.code.files[path];
        let (before, after) =
            (&text[range.start..name_range.end], &text[name_range.end..range.end]);
        let at = if indent.is_empty() { text.len() } else { range.end };
        (code.files.get(path) == Some(text)).then_some(())?;
        code.edit(path, vec![(at..at, format!("\n\n{indent}{before}Again{after}\n"))]);
        Some(code)
    }

    /// A function that uses the symbol. `name` is how its file spells the symbol, or a method's
    /// type, and `prefix` is what goes before Go's types.
    fn probe(&self, name: &str, prefix: &str, random: &mut Rng) -> Option<String> {
        let (symbol, language) = (self.symbol, self.package.code.language);
        let mut probe = Probe::default();
        match symbol.kind {
            Kind::Type => probe.parameters.push(("it".into(), name.into())),
            Kind::Constant => probe.value = Some(name.into()),
            Kind::Function | Kind::Method => {
                let function = symbol.function.as_ref()?;
                let is_own = |word: &str| {
                    self.package.symbols.iter().any(|it| it.kind == Kind::Type && it.name == word)
                };
                let spell = |ty: &str| {
                    map_words(ty, |word| match word == symbol.head() || word == "Self" {
                        true => Some(name.to_owned()),
                        false => is_own(word).then(|| format!("{prefix}{word}")),
                    })
                };
                let callee = match (symbol.kind, language, &function.receiver) {
                    (Kind::Function, ..) => name.to_owned(),
                    (_, Rust, None) => format!("{name}::{}", symbol.name),
                    _ => {
                        let ty = format!("{}{name}", language.pick(["", "", "&mut ", "*"]));
                        probe.parameters.push(("it".into(), ty));
                        format!("it.{}", symbol.name)
                    }
                };
                let has_all = self.manner == Manner::AllArguments
                    || (self.manner != Manner::RequiredArguments && random.bool());
                let (has_literals, has_keywords) =
                    (random.u8(..3) == 0, language == Python && random.u8(..3) == 0);
                let mut arguments = Vec::new();
                for it in function.parameters.iter().filter(|it| has_all || !it.is_optional) {
                    let literal = literal(language, &it.ty).filter(|_| has_literals);
                    if literal.is_none() {
                        probe.parameters.push((it.name.clone(), spell(&it.ty)));
                    }
                    let keyword =
                        if has_keywords { format!("{}=", it.name) } else { String::new() };
                    arguments.push(keyword + literal.unwrap_or(&it.name));
                }
                probe.generics.clone_from(&function.generics);
                probe.result = function
                    .result
                    .as_ref()
                    .filter(|_| self.manner != Manner::IgnoresResult)
                    .map(|(_, ty)| spell(ty));
                probe.value = Some(format!("{callee}({})", arguments.join(", ")));
            }
        }
        Some(probe.write(language))
    }
}

/// Adds a module that defines and uses something else of the symbol's name.
pub(super) fn namesake(package: &Package, symbol: &Symbol, random: &mut Rng) -> Code {
    let (mut code, name) = (package.code.clone(), &symbol.name);
    let language = code.language;
    if symbol.owner.is_none() && random.bool() {
        let ty = language.pick(["() => void", "type[int]", "fn()", "func()"]);
        let parameters = vec![(name.clone(), ty.into())];
        let probe = Probe { parameters, value: Some(format!("{name}()")), ..Probe::default() };
        code.append(&symbol.path, &format!("\n\n{}", probe.write(language)));
        return code;
    }
    let function =
        ["function NAME() {}", "def NAME() -> None:\n    pass", "fn NAME() {}", "func NAME() {}"];
    let method = [
        "class Own {\n  NAME() {}\n}",
        "class Own:\n    def NAME(self) -> None:\n        pass",
        "pub struct Own;\n\nimpl Own {\n    fn NAME(&self) {}\n}",
        "type Own struct{}\n\nfunc (Own) NAME() {}",
    ];
    let (definition, parameters, callee) = match symbol.owner {
        None => (function, Vec::new(), ""),
        Some(_) => (method, vec![("it".into(), "Own".into())], "it."),
    };
    let probe = Probe { parameters, value: Some(format!("{callee}{name}()")), ..Probe::default() };
    let text =
        format!("{}\n\n{}", language.pick(definition).replace("NAME", name), probe.write(language));
    package.add_module(&mut code, "feature", "feature", &text);
    code
}

#[derive(Default)]
struct Probe {
    generics: String,
    parameters: Vec<(String, String)>,
    value: Option<String>,
    /// The type that the value must have.
    result: Option<String>,
}

impl Probe {
    fn write(&self, language: Language) -> String {
        let colon = language.pick([":", ":", ":", ""]);
        let list =
            Vec::from_iter(self.parameters.iter().map(|(name, ty)| format!("{name}{colon} {ty}")));
        let head = format!("Feature{}({})", self.generics, list.join(", "));
        let value = self.value.as_deref().unwrap_or("it");
        match (language, &self.result) {
            (TypeScript, Some(ty)) => {
                format!("export function {head}: {ty} {{\n  return {value};\n}}\n")
            }
            (TypeScript, None) => format!("export function {head} {{\n  {value};\n}}\n"),
            (Python, Some(ty)) => format!("def {head} -> {ty}:\n    return {value}\n"),
            (Python, None) => format!("def {head} -> None:\n    {value}\n"),
            (Rust, Some(ty)) => format!("pub fn {head} {{\n    let _result: {ty} = {value};\n}}\n"),
            (Rust, None) => format!("pub fn {head} {{\n    {value};\n}}\n"),
            (Go, Some(ty)) => format!("func {head} {ty} {{\n\treturn {value}\n}}\n"),
            (Go, None) if value.ends_with(')') => format!("func {head} {{\n\t{value}\n}}\n"),
            (Go, None) => format!("func {head} {{\n\t_ = {value}\n}}\n"),
        }
    }
}

fn literal(language: Language, ty: &str) -> Option<&'static str> {
    match ty {
        "string" | "str" | "&str" => Some("\"text\""),
        "number" | "int" | "int64" | "u16" | "u32" | "u64" | "usize" => Some("1"),
        "boolean" | "bool" => Some(if language == Python { "True" } else { "true" }),
        _ => None,
    }
}
