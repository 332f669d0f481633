//! Module specifiers to files.

use std::iter;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::json::Json;
use super::packages::{Package, Packages};
use super::probe::{self, Probe};
use super::subpaths::{self, Conditions};
use super::tsconfig::{Config, Configs};
use crate::facts::{Form, Import, Name};
use crate::link::{Linker, Module, Resolver};
use crate::path;
use crate::project::{Listing, Project, Tree};
use crate::reexports::{self, Barrels, Modules, Target};

/// Where bundlers usually write, and read; no manifest records that.
const OUTPUT_DIRS: [&str; 14] = [
    "dist", "build", "lib", "out", "esm", "cjs", "es", "umd", "mjs", "dts", "types", "typings",
    "commonjs", "module",
];
const SOURCE_DIRS: [&str; 4] = ["src", "source", "lib", ""];

pub(super) struct Scripts {
    packages: Packages,
    configs: Configs,
    /// For each output directory of a config, the directories that may be built into it.
    outputs: FxHashMap<String, Vec<String>>,
    barrels: Barrels,
}

impl Scripts {
    pub(super) fn load(project: &mut Project) -> Self {
        let packages = Packages::load(project);
        let configs = Configs::load(project, &packages);
        let mut outputs = FxHashMap::<_, Vec<_>>::default();
        for (file, config) in configs.iter() {
            // A base config's `outDir` may hold the output of many packages, or be its sources.
            for output in config.outputs.iter().filter(|it| path::below(it, file).is_none()) {
                outputs.entry(output.clone()).or_default().extend_from_slice(&config.inputs);
            }
        }
        Self { packages, configs, outputs, barrels: Barrels::default() }
    }

    fn importer<'a, 'f>(&'a self, tree: Listing<'a>, file: &'f str) -> Importer<'a, 'f> {
        let config = self.configs.governing(file);
        Importer { scripts: self, file, config, probe: Probe { tree, suffixes: &config.suffixes } }
    }
}

impl Resolver for Scripts {
    fn link<'a>(&'a self, linker: &mut Linker<'a>) {
        let importer = self.importer(linker.tree.into(), linker.file);
        for (statement, import) in linker.facts.imports() {
            let Some(file) = importer.resolve(import.form, &import.specifier) else { continue };
            let site = statement.place(import.site);
            linker.import(file, site);
            if let Some(code) = probe::described(linker.tree, file) {
                linker.reference(code, site);
            }
            for name in &import.names {
                reexports::refer(self, linker, file, &name.imported, statement.place(name.site));
            }
        }
        for mention in &linker.facts.mentions {
            if let Some(file) = importer.resolve(mention.form, &mention.text) {
                linker.reference(file, mention.site);
            }
        }
    }

    fn locate(&self, listing: Listing, from: &str, specifier: &str) -> Option<Module> {
        self.importer(listing, from).resolve(Form::Use, specifier).cloned().map(Module::file)
    }

    fn forget_names(&mut self) {
        self.barrels.clear();
    }
}

impl Modules for Scripts {
    fn barrels(&self) -> &Barrels {
        &self.barrels
    }

    fn target<'a>(
        &'a self,
        tree: &'a Tree,
        from: &str,
        import: &Import,
        name: &Name,
    ) -> Option<Target<'a>> {
        let file = self.importer(tree.into(), from).resolve(import.form, &import.specifier)?;
        Some(Target { file, whole: name.imported.is_empty() })
    }
}

/// A file with the settings under which its specifiers resolve.
struct Importer<'a, 'f> {
    scripts: &'a Scripts,
    file: &'f str,
    config: &'a Config,
    probe: Probe<'a>,
}

impl<'a> Importer<'a, '_> {
    fn resolve(&self, form: Form, specifier: &str) -> Option<&'a Arc<str>> {
        // Bundlers take options after the path: `./icon.svg?raw`.
        let specifier = specifier.split('?').next().filter(|it| !it.is_empty())?;
        let first = specifier.split(['/', '\\']).next();
        if form == Form::File || matches!(first, Some("." | "..")) {
            return self.relative(specifier);
        }
        let require = form == Form::Require || self.file.ends_with(".cts");
        let conditions = Conditions { require, custom: &self.config.conditions };
        self.aliased(specifier)
            .or_else(|| self.module(&path::join(self.config.base_url.as_ref()?, specifier)?))
            .or_else(|| match specifier.starts_with('#') {
                true => self.private(specifier, conditions),
                false => self.package(specifier, conditions),
            })
    }

    fn relative(&self, specifier: &str) -> Option<&'a Arc<str>> {
        let target = path::join(path::parent(self.file), specifier)?;
        let is_directory = matches!(path::name(specifier), "" | "." | "..");
        let load = |path: &str| if is_directory { self.directory(path) } else { self.module(path) };
        load(&target).or_else(|| {
            let roots = &self.config.root_dirs;
            let rest =
                roots.iter().filter_map(|it| path::below(it, &target)).min_by_key(|it| it.len())?;
            roots.iter().find_map(|root| load(&path::child(root, rest)))
        })
    }

    /// Through tsconfig's `paths`, which may point at another package's output.
    fn aliased(&self, specifier: &str) -> Option<&'a Arc<str>> {
        let aliases = self.config.paths.iter().map(|(pattern, targets)| (&**pattern, targets));
        let (targets, star) = subpaths::best_match(aliases, specifier)?;
        let mut paths = targets.iter().filter_map(|it| path::join("", &it.replace('*', star)));
        paths
            .clone()
            .find_map(|path| self.module(&path))
            .or_else(|| paths.find_map(|path| self.unbuilt(&path, specifier)))
    }

    /// Through the `imports` of the enclosing package.
    fn private(&self, specifier: &str, conditions: Conditions) -> Option<&'a Arc<str>> {
        let package = self.scripts.packages.around(self.file).next()?;
        let targets = subpaths::targets(package.manifest.get("imports")?, specifier, conditions);
        targets.iter().find_map(|target| match target.starts_with('.') {
            true => self.source(package, target, specifier),
            false => self.package(target, conditions),
        })
    }

    fn package(&self, specifier: &str, conditions: Conditions) -> Option<&'a Arc<str>> {
        let (package, subpath) = self.scripts.packages.find(self.file, specifier)?;
        let first =
            |targets: &[String]| targets.iter().find_map(|it| self.source(package, it, &subpath));
        if let Some(exports) =
            package.manifest.get("exports").filter(|it| !matches!(it, Json::Other(_)))
        {
            let targets = subpaths::targets(exports, &subpath, conditions);
            // A bundle's name need not be that of its entry point.
            return first(&targets).or_else(|| match &*subpath {
                _ if targets.is_empty() => None,
                "." => self.entry(package),
                _ => self.source(package, &subpath, &subpath),
            });
        }
        let Some(inner) = subpath.strip_prefix("./") else { return self.entry(package) };
        let versioned = package.manifest.get("typesVersions").and_then(|it| it.entries().next());
        let mapped = versioned.and_then(|(_, map)| subpaths::best_match(map.entries(), inner));
        mapped
            .and_then(|(to, star)| {
                to.texts().find_map(|it| self.source(package, &it.replace('*', star), inner))
            })
            .or_else(|| self.directory_package(&path::join(&package.dir, inner)?))
            .or_else(|| self.source(package, inner, inner))
    }

    fn module(&self, path: &str) -> Option<&'a Arc<str>> {
        self.probe.file(path).or_else(|| self.directory(path))
    }

    fn directory(&self, dir: &str) -> Option<&'a Arc<str>> {
        self.directory_package(dir).or_else(|| self.probe.index(dir))
    }

    fn directory_package(&self, dir: &str) -> Option<&'a Arc<str>> {
        self.entry(self.scripts.packages.at(dir)?)
    }

    /// A package's main file, by the fields older than `exports`.
    fn entry(&self, package: &Package) -> Option<&'a Arc<str>> {
        let fields = ["typings", "types", "source", "main", "module"];
        let declared = fields.into_iter().filter_map(|field| package.manifest.text(field));
        declared.chain(["index"]).find_map(|target| self.source(package, target, "."))
    }

    /// The source of the file that a manifest names for a request, whether or not it is built.
    fn source(&self, package: &Package, target: &str, request: &str) -> Option<&'a Arc<str>> {
        let path = path::join(&package.dir, target)?;
        let inside = path::below(&package.dir, &path).unwrap_or_default();
        let existing = self.probe.file_or_index(&path);
        let is_source =
            |file: &&Arc<str>| !is_output(inside) || probe::built_stem(file) == &***file;
        // Hand-written code and declarations also live in `lib` and `types`, and only a source
        // directory outranks them.
        let dirs = if existing.is_some() { &SOURCE_DIRS[..2] } else { &SOURCE_DIRS };
        self.compiled_from(&path)
            .or(existing.filter(is_source))
            .or_else(|| self.bundled_from(package, dirs, inside, request))
            .or(existing)
    }

    fn unbuilt(&self, path: &str, request: &str) -> Option<&'a Arc<str>> {
        self.compiled_from(path).or_else(|| {
            let package = self.scripts.packages.around(path).next()?;
            let inside = path::below(&package.dir, path).filter(|it| is_output(it))?;
            self.bundled_from(package, &SOURCE_DIRS, inside, request)
        })
    }

    /// By the `outDir` and `rootDir` of any config.
    fn compiled_from(&self, built: &str) -> Option<&'a Arc<str>> {
        iter::once(built).chain(path::ancestors(built)).find_map(|output| {
            let (inputs, rest) = (self.scripts.outputs.get(output)?, path::below(output, built)?);
            inputs.iter().find_map(|input| self.original(input, rest))
        })
    }

    /// By convention: `dist/esm/a/b.js` comes from `src/a/b.ts`.
    fn bundled_from(
        &self,
        package: &Package,
        dirs: &[&str],
        built: &str,
        request: &str,
    ) -> Option<&'a Arc<str>> {
        let tails = iter::successors(Some(built), |it| is_output(it).then(|| first_segment(it).1));
        let mut tails: Vec<_> = tails.collect();
        // `dist/types/index.d.ts` is `src/types/index.ts` only if `types` is what was asked for.
        let is_requested = |tail: &&str| request.split('/').any(|it| it == first_segment(tail).0);
        let likeliest = tails.iter().position(is_requested).unwrap_or(tails.len() - 1);
        tails.rotate_left(likeliest);
        dirs.iter().find_map(|dir| {
            let dir = path::child(&package.dir, dir);
            tails.iter().find_map(|tail| self.original(&dir, tail))
        })
    }

    /// The file in `dir` from which one at the relative path `built` would be made.
    fn original(&self, dir: &str, built: &str) -> Option<&'a Arc<str>> {
        let exact = probe::implementation(built);
        let exact = self.probe.file(&path::child(dir, exact.as_deref().unwrap_or(built)));
        exact.or_else(|| self.probe.file_or_index(&path::child(dir, probe::built_stem(built))))
    }
}

fn first_segment(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or((path, ""))
}

fn is_output(path: &str) -> bool {
    OUTPUT_DIRS.contains(&first_segment(path).0)
}
