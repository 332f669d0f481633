//! The small real packages that pairs of branches are made from, and how their modules are named.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::code::{
    Code, Go, Language, Python, Rust, TypeScript, descendants, dir_of, is_listing, of, stem_of,
    words,
};
use super::symbols::{self, Symbol};
use crate::kit::{fetch, go_cmd};

pub(super) struct Package {
    pub(super) name: &'static str,
    /// The file that passes on other files' names. Go has none.
    pub(super) barrel: Option<&'static str>,
    pub(super) code: Code,
    pub(super) symbols: Vec<Symbol>,
}

pub(super) fn of_language(language: Language) -> [Package; 2] {
    let script = |name, version, barrel, lib: &str| {
        let config = format!(
            r#"{{"compilerOptions": {{"noEmit": true, "strict": true, "skipLibCheck": true,
            "target": "es2022", "module": "preserve", "lib": [{lib}], "types": []}}}}"#
        );
        let own = [("tsconfig.json", &*config), ("host.d.ts", "declare const process: any;\n")];
        Package::read(language, name, Some(barrel), &fetch::npm(name, version), &["src"], &own)
    };
    let python = |name, version, barrel| {
        Package::read(language, name, Some(barrel), &fetch::pypi(name, version), &[name], &[])
    };
    let rust = |name, version| {
        let manifest = format!("[workspace]\n[package]\nname = '{name}'\nedition = '2018'\n");
        let (root, own) = (fetch::cargo(name, version), [("Cargo.toml", &*manifest)]);
        Package::read(language, name, Some("src/lib.rs"), &root, &["src"], &own)
    };
    let go = |name, vendor: &Path, dirs: &[&str]| {
        let manifest = format!("module {name}\n\ngo 1.24\n");
        let root = vendor.join("vendor").join(name);
        Package::read(language, name, None, &root, dirs, &[("go.mod", &manifest)])
    };
    match language {
        TypeScript => [
            script("immer", "10.1.1", "src/internal.ts", r#""es2022""#),
            script("@tanstack/query-core", "5.62.0", "src/index.ts", r#""es2022", "dom""#),
        ],
        Python => [
            python("h11", "0.16.0", "h11/__init__.py"),
            python("itsdangerous", "2.2.0", "itsdangerous/__init__.py"),
        ],
        Rust => [rust("json", "0.12.4"), rust("humantime", "2.2.0")],
        Go => [
            go("golang.org/x/mod", &go_cmd(), &["internal", "module", "semver", "sumdb/tlog"]),
            go("golang.org/x/crypto", go_cmd().parent().unwrap(), &["cryptobyte"]),
        ],
    }
}

impl Package {
    fn read(
        language: Language,
        name: &'static str,
        barrel: Option<&'static str>,
        root: &Path,
        dirs: &[&str],
        own: &[(&str, &str)],
    ) -> Self {
        let mut files: BTreeMap<String, String> =
            own.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
        let mut left: Vec<String> = dirs.iter().map(|dir| dir.to_string()).collect();
        while let Some(path) = left.pop() {
            if let Ok(entries) = fs::read_dir(root.join(&path)) {
                left.extend(
                    entries.map(|it| format!("{path}/{}", it.unwrap().file_name().display())),
                );
            } else if path.ends_with(language.extension()) {
                files.insert(path.clone(), fs::read_to_string(root.join(&path)).unwrap());
            }
        }
        let code = Code { language, files };
        Self { name, barrel, symbols: symbols::all(&code), code }
    }

    /// What an import in a new top-level module writes for the module in `path`.
    pub(super) fn module(&self, path: &str) -> String {
        let bare = path.trim_end_matches(self.code.language.extension());
        match self.code.language {
            TypeScript => bare.replacen("src", ".", 1).trim_end_matches("/index").to_owned(),
            Python => bare.trim_end_matches("/__init__").replace('/', "."),
            Rust => {
                let bare = bare.trim_end_matches("/mod").trim_end_matches("/lib");
                bare.replacen("src", "crate", 1).replace('/', "::")
            }
            Go => format!("{}/{}", self.name, dir_of(path)),
        }
    }

    /// Adds a top-level module to `code`, or for Go a file in `dir`, and returns its path.
    pub(super) fn add_module(&self, code: &mut Code, dir: &str, name: &str, text: &str) -> String {
        let language = code.language;
        let dir = language.pick(["src", self.name, "src", dir]);
        let path = format!("{dir}/{name}{}", language.extension());
        let clause = format!("package {}\n\n", stem_of(dir));
        let opening = language.pick(["", "from __future__ import annotations\n", "", &clause]);
        code.append(&path, &format!("{opening}{text}"));
        if language == Rust {
            // Among the others, where a person would put it.
            let root = &code.files["src/lib.rs"];
            let at = root.match_indices("\nmod ").nth(name.len() % 3).unwrap().0 + 1;
            code.edit("src/lib.rs", vec![(at..at, format!("mod {name};\n"))]);
        }
        path
    }

    pub(super) fn import(&self, module: &str, name: &str, alias: Option<&str>) -> String {
        let name = alias.map_or(name.to_owned(), |alias| format!("{name} as {alias}"));
        match self.code.language {
            TypeScript => format!("import {{ {name} }} from \"{module}\";\n"),
            Python => format!("from {module} import {name}\n"),
            Rust => format!("use {module}::{name};\n"),
            Go => String::new(),
        }
    }

    /// What a new module has to import for `text`, which is taken from the file of `symbol`.
    pub(super) fn imports_for(&self, symbol: &Symbol, text: &str) -> String {
        let (language, home) = (self.code.language, &self.code.files[&symbol.path]);
        let tree = language.parse(home);
        let mut foreign = descendants(tree.root_node());
        foreign.retain(|node| is_listing(home, *node) && language != TypeScript);
        let is_own = |line: &&str| {
            ["from .", "crate::", "self::", "__all__"].iter().any(|it| line.contains(it))
        };
        let foreign =
            Vec::from_iter(foreign.iter().map(|it| of(home, *it)).filter(|it| !is_own(it)));
        let mut lines = BTreeSet::new();
        for word in words(text).filter(|word| *word != symbol.head()) {
            let own = self.symbols.iter().filter(|it| it.name == word && it.owner.is_none());
            if let Some(own) = own.max_by_key(|it| it.path == symbol.path) {
                lines.insert(self.import(&self.module(&own.path), word, None));
            } else if let Some(line) = foreign.iter().find(|line| match language {
                Go => words(line).last() == Some(word) && text.contains(&format!("{word}.")),
                _ => words(line).skip(1).any(|it| it == word) && !["as", "import"].contains(&word),
            }) {
                lines.insert(format!("{}{line}\n", if language == Go { "import " } else { "" }));
            }
        }
        lines.into_iter().collect()
    }
}
