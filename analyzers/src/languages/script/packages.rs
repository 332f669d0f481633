//! The project's npm packages, and which of them an install would link to which.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser};

use super::json::Json;
use super::subpaths::{self, Conditions};
use crate::path;
use crate::project::Project;

const DEPENDENCY_KINDS: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub(super) struct Package {
    pub(super) dir: String,
    pub(super) manifest: Json,
}

pub(super) struct Packages {
    by_dir: FxHashMap<String, Package>,
    /// The directories of the packages with each name, sorted.
    by_name: FxHashMap<String, Vec<String>>,
    /// For each workspace root, its members' directories by name.
    workspaces: FxHashMap<String, FxHashMap<String, String>>,
}

impl Packages {
    pub(super) fn load(project: &mut Project) -> Self {
        let mut packages = Vec::new();
        let mut patterns = BTreeMap::<&str, Vec<String>>::new();
        for file in project.tree.iter() {
            let (dir, name) = (path::parent(file), path::name(file));
            let members = match name {
                "pnpm-workspace.yaml" => project.manifest(file, pnpm_members),
                "lerna.json" => Json::read(project, file).and_then(|it| texts(it.get("packages"))),
                "package.json" => {
                    let Some(manifest) = Json::read(project, file) else { continue };
                    let members = texts(
                        manifest.get("workspaces").map(|it| it.get("packages").unwrap_or(it)),
                    );
                    packages.push(Package { dir: dir.to_owned(), manifest });
                    members
                }
                _ => continue,
            };
            if let Some(members) = members {
                patterns.entry(dir).or_default().extend(members);
            }
        }
        let named = || packages.iter().filter_map(|it| Some((it.manifest.text("name")?, &it.dir)));
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (name, dir) in named() {
            by_name.entry(name.to_owned()).or_default().push(dir.clone());
        }
        let workspaces = patterns.into_iter().map(|(root, patterns)| {
            let included = globs(patterns.iter().filter(|it| !it.starts_with('!')).map(|it| &**it));
            let excluded = globs(patterns.iter().filter_map(|it| it.strip_prefix('!')));
            let is_member = |dir: &str| included.is_match(dir) && !excluded.is_match(dir);
            let members = named().filter(|(_, dir)| path::below(root, dir).is_some_and(is_member));
            // Of two with one name, the later entry wins; the outer one is the likelier original.
            let mut members: Vec<_> =
                members.map(|(name, dir)| (name.to_owned(), dir.clone())).collect();
            members.sort_by_key(|(_, dir)| std::cmp::Reverse(dir.len()));
            (root.to_owned(), members.into_iter().collect())
        });
        let workspaces = workspaces.collect();
        let by_dir = packages.into_iter().map(|package| (package.dir.clone(), package)).collect();
        Self { by_dir, by_name, workspaces }
    }

    pub(super) fn at(&self, dir: &str) -> Option<&Package> {
        self.by_dir.get(dir)
    }

    /// The packages around a path, nearest first.
    pub(super) fn around<'a>(&'a self, file: &str) -> impl Iterator<Item = &'a Package> {
        path::ancestors(file).filter_map(|dir| self.at(dir))
    }

    /// The package that a bare specifier names from a file, and the subpath (`.` or `./a`).
    pub(super) fn find(&self, from: &str, specifier: &str) -> Option<(&Package, String)> {
        let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
        let (name, rest) = specifier.split_at(slash.map_or(specifier.len(), |(at, _)| at));
        Some((self.named(from, name)?, format!(".{rest}")))
    }

    fn named(&self, from: &str, name: &str) -> Option<&Package> {
        let own = self.around(from).find(|package| package.manifest.text("name").is_some());
        let own = own.filter(|package| package.manifest.text("name") == Some(name));
        if own.is_some_and(|package| package.manifest.get("exports").is_some()) {
            return own;
        }
        let declared = self.around(from).find_map(|package| {
            let version =
                DEPENDENCY_KINDS.iter().find_map(|it| package.manifest.get(it)?.text(name));
            Some((&package.dir, version?))
        });
        let (dir, version) = declared.unzip();
        let name = match version.and_then(|version| version.split_once(':')) {
            Some(("file" | "link" | "portal", to)) => return self.at(&path::join(dir?, to)?),
            Some(("workspace", to)) if to.starts_with('.') => {
                return self.at(&path::join(dir?, to)?);
            }
            Some(("workspace", alias)) => alias.rsplit_once('@').map_or(name, |(name, _)| name),
            Some(("catalog", _)) | None => name,
            // An alias of a published package, or a URL.
            Some(_) => return None,
        };
        let mut workspaces = path::ancestors(from).filter_map(|it| self.workspaces.get(it));
        if let Some(dir) = workspaces.find_map(|members| members.get(name)) {
            return self.at(dir);
        }
        // Tools such as Rush list the members elsewhere, and a workspace's root is no member.
        let is_local = version.is_some_and(|it| it == "*" || it.starts_with("workspace:"));
        self.at(self.by_name.get(name).filter(|_| is_local)?.first()?)
    }

    /// Where the config may be that `extends` names by a bare specifier.
    pub(super) fn config_paths(&self, from: &str, specifier: &str) -> Vec<String> {
        let Some((package, subpath)) = self.find(from, specifier) else { return Vec::new() };
        let conditions = Conditions { require: true, custom: &[] };
        let exports = package.manifest.get("exports");
        let mut paths =
            exports.map_or_else(Vec::new, |it| subpaths::targets(it, &subpath, conditions));
        paths.retain(|path| path.ends_with(".json"));
        paths
            .extend(package.manifest.text("tsconfig").filter(|_| subpath == ".").map(String::from));
        paths.push(subpath);
        paths.iter().filter_map(|relative| path::join(&package.dir, relative)).collect()
    }
}

fn texts(list: Option<&Json>) -> Option<Vec<String>> {
    Some(list?.texts().map(String::from).collect())
}

/// An invalid pattern matches nothing.
fn globs<'a>(patterns: impl Iterator<Item = &'a str>) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.filter_map(|pattern| path::join("", pattern)) {
        if let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).build() {
            set.add(glob);
        }
    }
    set.build().unwrap_or_default()
}

/// The list under the top-level key `packages`.
fn pnpm_members(text: &str) -> Result<Vec<String>, String> {
    let (mut members, mut depth, mut in_packages) = (Vec::new(), 0, false);
    for event in Parser::new_from_str(text) {
        match event.map_err(|error| format!("it is not valid YAML: {error}"))?.0 {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Scalar(key, ..) if depth == 1 => in_packages = key == "packages",
            Event::Scalar(member, ..) if depth == 2 && in_packages => members.push(member.into()),
            _ => {}
        }
    }
    Ok(members)
}
