//! Import paths to directories, by `go.mod`, `go.work` and `vendor`.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::{self, Linker, Resolver};
use crate::path;
use crate::project::{Listing, Project};

pub(super) struct Modules {
    /// By the directory of their `go.mod`.
    modules: FxHashMap<String, Module>,
    /// The directories with Go files.
    packages: FxHashSet<Arc<str>>,
}

struct Module {
    /// The path and directory of each module that this one can import, longest path first.
    visible: Vec<(String, String)>,
    vendor: String,
}

/// A `go.mod` or `go.work` file, which share their syntax.
#[derive(Default)]
struct Manifest {
    module: Option<String>,
    uses: Vec<String>,
    /// Module paths with the directories that replace them.
    replaced: Vec<(String, String)>,
}

impl Modules {
    pub(super) fn load(project: &mut Project) -> Self {
        let tree = project.tree;
        let mut read_all = |name| -> FxHashMap<&str, Manifest> {
            let read = |file| Some((path::parent(file), Manifest::read(project, file)?));
            tree.named(name).map(|file| &**file).filter_map(read).collect()
        };
        let (manifests, workspaces) = (read_all("go.mod"), read_all("go.work"));
        let module = |file: &Arc<str>| {
            let dir = path::parent(file);
            manifests.get(dir)?;
            let workspace = path::ancestors(file)
                .find_map(|dir| workspaces.get_key_value(dir))
                .filter(|(_, workspace)| workspace.uses.iter().any(|used| used == dir));
            let used = workspace.iter().flat_map(|(_, it)| &it.uses).map(String::as_str);
            let members: Vec<_> = [dir]
                .into_iter()
                .chain(used)
                .filter_map(|it| manifests.get_key_value(it))
                .collect();
            let own =
                members.iter().filter_map(|(dir, it)| Some((it.module.clone()?, (**dir).into())));
            let replaced = workspace.iter().chain(&members).flat_map(|(_, it)| it.replaced.clone());
            let mut visible: Vec<(String, String)> = own.chain(replaced).collect();
            visible.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
            let vendor = path::child(workspace.map_or(dir, |(root, _)| root), "vendor");
            Some((dir.to_owned(), Module { visible, vendor }))
        };
        let sources = tree.iter().filter(|file| file.ends_with(".go"));
        let packages: FxHashSet<_> = sources.map(|it| path::public(path::parent(it))).collect();
        Self {
            modules: tree.named("go.mod").filter_map(module).collect(),
            packages: packages.into_iter().map(Arc::from).collect(),
        }
    }

    fn module_of(&self, file: &str) -> Option<(&String, &Module)> {
        path::ancestors(file).find_map(|dir| self.modules.get_key_value(dir))
    }

    /// The first directory that an import may name and that `package` accepts.
    fn package<T>(
        &self,
        from: &str,
        import: &str,
        package: impl Fn(String) -> Option<T>,
    ) -> Option<T> {
        if import.starts_with('.') {
            return package(path::join(path::parent(from), import)?);
        }
        let (_, module) = self.module_of(from)?;
        let local = module.visible.iter().find_map(|(prefix, root)| {
            let dir = path::child(root, path::below(prefix, import)?);
            // A directory with a `go.mod` of its own is no part of the module around it.
            let owner = self.module_of(&path::child(&dir, "go.mod"));
            let nested = owner.is_some_and(|(owner, _)| owner.len() > root.len());
            package(dir).filter(|_| !nested)
        });
        local.or_else(|| package(path::child(&module.vendor, import)))
    }
}

impl Resolver for Modules {
    fn locate(&self, listing: Listing, from: &str, specifier: &str) -> Option<link::Module> {
        self.package(from, specifier, |dir| {
            let has_code = listing.files_in(&dir).any(|file| file.ends_with(".go"));
            has_code.then(|| link::Module::directory(dir))
        })
    }

    fn link<'a>(&'a self, linker: &mut Linker<'a>) {
        for (statement, import) in linker.facts.imports() {
            let indexed = |dir: String| self.packages.get(path::public(&dir));
            if let Some(package) = self.package(linker.file, &import.specifier, indexed) {
                linker.import(package, statement.place(import.site));
            }
        }
    }
}

impl Manifest {
    fn read(project: &mut Project, file: &str) -> Option<Self> {
        project.manifest(file, |text| {
            let manifest = Self::parse(path::parent(file), text);
            // An empty `go.mod` is the usual way to keep a directory out of the module around it.
            let is_empty = text.lines().all(|line| words(line).is_empty());
            if file.ends_with("go.mod") && manifest.module.is_none() && !is_empty {
                return Err("it has no `module` directive".into());
            }
            Ok(manifest)
        })
    }

    fn parse(dir: &str, text: &str) -> Self {
        let mut manifest = Self::default();
        let mut block = None;
        for line in text.lines() {
            let words: Vec<_> = block.into_iter().chain(words(line)).collect();
            match words[..] {
                [verb, "("] => block = Some(verb),
                [_, ")"] => block = None,
                // The standard library's packages have no prefix.
                ["module", "std"] => manifest.module = Some(String::new()),
                ["module", module] => manifest.module = Some(module.into()),
                ["use", used] => manifest.uses.extend(path::join(dir, used)),
                ["replace", module, .., "=>", local] if local.starts_with('.') => {
                    manifest.replaced.extend(path::join(dir, local).map(|to| (module.into(), to)));
                }
                _ => {}
            }
        }
        manifest
    }
}

/// The words of a line, unquoted and up to any comment.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line.split("//").next().unwrap_or_default().trim();
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '"' | '`' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            '(' | ')' => rest.split_at(1),
            _ => rest
                .split_at(rest.find(|c: char| c.is_whitespace() || c == '(').unwrap_or(rest.len())),
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}
