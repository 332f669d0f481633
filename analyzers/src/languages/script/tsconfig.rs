//! The settings of `tsconfig.json` and `jsconfig.json` that bear on resolution.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::json::Json;
use super::packages::Packages;
use crate::path;
use crate::project::Project;

/// How long a chain of `extends` may be.
const MAX_DEPTH: usize = 32;

/// One config with all that it extends. Its paths are relative to the project root.
#[derive(Default)]
pub(super) struct Config {
    pub(super) base_url: Option<String>,
    pub(super) paths: Vec<(String, Vec<String>)>,
    pub(super) root_dirs: Vec<String>,
    pub(super) suffixes: Vec<String>,
    pub(super) conditions: Vec<String>,
    /// `outDir` and `declarationDir`.
    pub(super) outputs: Vec<String>,
    /// The directories whose layout the outputs may repeat.
    pub(super) inputs: Vec<String>,
    /// `files`, and each `include` pattern up to its first wildcard.
    covers: Vec<String>,
    references: Vec<Arc<str>>,
}

pub(super) struct Configs {
    by_file: BTreeMap<Arc<str>, Config>,
    /// The config that governs each directory which has one.
    by_dir: FxHashMap<String, Arc<str>>,
    default: Config,
}

/// Each setting in force, with the directory of the file that set it.
type Settings = BTreeMap<String, Rc<(String, Json)>>;

impl Configs {
    pub(super) fn load(project: &mut Project, packages: &Packages) -> Self {
        let is_config = |file: &&Arc<str>| {
            let name = path::name(file);
            name == "jsconfig.json" || (name.starts_with("tsconfig") && name.ends_with(".json"))
        };
        let mut queue: Vec<_> = project.tree.iter().filter(is_config).cloned().collect();
        let mut by_dir = FxHashMap::default();
        for file in queue.iter().filter(|it| path::name(it).ends_with("sconfig.json")) {
            by_dir.insert(path::parent(file).to_owned(), file.clone());
        }
        let mut loader = Loader { project, packages, loaded: FxHashMap::default() };
        let mut by_file = BTreeMap::new();
        while let Some(file) = queue.pop() {
            by_file.entry(file).or_insert_with_key(|file| {
                let config = loader.config(file);
                queue.extend(config.references.iter().cloned());
                config
            });
        }
        Self { by_file, by_dir, default: Config::default() }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &Config)> {
        self.by_file.iter()
    }

    /// The nearest config or, if that leaves the file to one of its references, that one.
    pub(super) fn governing(&self, file: &str) -> &Config {
        let Some(nearest) = path::ancestors(file).find_map(|dir| self.by_dir.get(dir)) else {
            return &self.default;
        };
        let nearest = &self.by_file[nearest];
        let referenced = nearest.references.iter().map(|it| &self.by_file[it]);
        let covers = |it: &&Config| it.covers.iter().any(|dir| path::below(dir, file).is_some());
        [nearest].into_iter().chain(referenced).find(covers).unwrap_or(nearest)
    }
}

struct Loader<'l, 'a> {
    project: &'l mut Project<'a>,
    packages: &'l Packages,
    loaded: FxHashMap<Arc<str>, Settings>,
}

impl Loader<'_, '_> {
    fn config(&mut self, file: &Arc<str>) -> Config {
        let (dir, settings) = (path::parent(file), self.settings(file, 0));
        let locate = |base: &str, written: &str| match written.strip_prefix("${configDir}") {
            Some(rest) => path::join(dir, rest.trim_start_matches('/')),
            None => path::join(base, written),
        };
        let setting = |key: &str| settings.get(key).map(|setting| (&*setting.0, &setting.1));
        let texts = |key| setting(key).into_iter().flat_map(|(_, it)| it.texts()).map(String::from);
        let paths = |key| -> Vec<String> {
            let Some((base, value)) = setting(key) else { return Vec::new() };
            value.texts().filter_map(|written| locate(base, written)).collect()
        };
        let base_url = paths("baseUrl").pop();
        let aliases = setting("paths").into_iter().flat_map(|(base, aliases)| {
            let base = base_url.as_deref().unwrap_or(base);
            aliases.entries().map(move |(pattern, targets)| {
                (pattern.to_owned(), targets.texts().filter_map(|it| locate(base, it)).collect())
            })
        });
        let included = paths("include").into_iter().map(|pattern| match pattern.find(['*', '?']) {
            Some(wildcard) => path::parent(&pattern[..wildcard]).to_owned(),
            None => pattern,
        });
        let included: Vec<_> = included.collect();
        let mut covers = [paths("files"), included.clone()].concat();
        if setting("files").or(setting("include")).is_none() {
            covers.push(dir.to_owned());
        }
        let references = setting("references").into_iter().flat_map(|(_, it)| it.items());
        let references = references.filter_map(|it| self.find(dir, it.text("path")?));
        Config {
            paths: aliases.collect(),
            base_url,
            root_dirs: paths("rootDirs"),
            suffixes: texts("moduleSuffixes").collect(),
            conditions: texts("customConditions").collect(),
            outputs: [paths("outDir"), paths("declarationDir")].concat(),
            inputs: [paths("rootDir"), included, vec![dir.to_owned()]].concat(),
            covers,
            references: references.collect(),
        }
    }

    fn settings(&mut self, file: &Arc<str>, depth: usize) -> Settings {
        if let Some(known) = self.loaded.get(file) {
            return known.clone();
        }
        // A cycle of `extends` meets this empty entry.
        self.loaded.insert(file.clone(), Settings::new());
        let Some(json) = Json::read(self.project, file) else { return Settings::new() };
        let dir = path::parent(file);
        let mut settings = Settings::new();
        for base in
            json.get("extends").filter(|_| depth < MAX_DEPTH).iter().flat_map(|it| it.texts())
        {
            let base = match base.starts_with('.') {
                true => self.find(dir, base),
                false => {
                    self.packages.config_paths(file, base).iter().find_map(|it| self.find("", it))
                }
            };
            // A base that is not installed is no reason to ignore the rest.
            settings.extend(base.map(|base| self.settings(&base, depth + 1)).unwrap_or_default());
        }
        settings.remove("references");
        let options = json.get("compilerOptions").into_iter().flat_map(Json::entries);
        let lists =
            json.entries().filter(|(key, _)| matches!(*key, "files" | "include" | "references"));
        for (key, value) in options.chain(lists) {
            settings.insert(key.to_owned(), Rc::new((dir.to_owned(), value.clone())));
        }
        self.loaded.insert(file.clone(), settings.clone());
        settings
    }

    /// The config that a path names, with or without its extension or file name.
    fn find(&self, dir: &str, written: &str) -> Option<Arc<str>> {
        let base = path::join(dir, written)?;
        let candidates = [format!("{base}.json"), path::child(&base, "tsconfig.json")];
        [base].iter().chain(&candidates).find_map(|it| self.project.tree.get(it)).cloned()
    }
}
