//! What Cargo manifests say about crate roots and dependencies within the project.

use std::collections::BTreeMap;
use std::sync::Arc;

use toml::Value;

use crate::path;
use crate::project::{Project, Tree, toml_at};

pub(super) struct Package {
    /// The library's name in code, and its root file.
    pub(super) library: Option<(String, Arc<str>)>,
    /// The roots of the other targets that are declared or have a fixed place.
    pub(super) targets: Vec<Arc<str>>,
    pub(super) dependencies: Vec<Dependency>,
    /// Whether `use` paths start at the crate root.
    pub(super) edition_2015: bool,
}

pub(super) struct Dependency {
    /// The name in code, if it is not the library's own.
    pub(super) rename: Option<String>,
    pub(super) dir: String,
}

/// A manifest with its directory.
type Located<'a> = (&'a str, &'a Value);

/// The packages by their directories.
pub(super) fn load(project: &mut Project) -> BTreeMap<String, Package> {
    let tree = project.tree;
    let manifests: BTreeMap<_, _> = tree
        .named("Cargo.toml")
        .filter_map(|file| Some((path::parent(file), project.toml(file)?)))
        .collect();
    let located = |dir: &str| manifests.get_key_value(dir).map(|(dir, manifest)| (*dir, manifest));
    let package = |(&dir, manifest): (&&str, &Value)| {
        let named = text(manifest, "package.workspace").and_then(|root| path::join(dir, root));
        let file = path::child(named.as_deref().unwrap_or(dir), "Cargo.toml");
        let mut above = path::ancestors(&file).filter_map(located);
        let workspace = above.find(|(_, it)| it.get("workspace").is_some());
        let package = Package::read(tree, (dir, manifest), workspace.unwrap_or((dir, manifest)))?;
        Some((dir.to_owned(), package))
    };
    manifests.iter().filter_map(package).collect()
}

impl Package {
    /// The name and root of each library that the package's crate with this root can use.
    pub(super) fn libraries<'a>(
        &'a self,
        packages: &'a BTreeMap<String, Package>,
        root: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Arc<str>)> {
        let dependencies = self.dependencies.iter().filter_map(|dependency| {
            let (name, root) = packages.get(&dependency.dir)?.library.as_ref()?;
            Some((&**dependency.rename.as_ref().unwrap_or(name), root))
        });
        let own = self.library.iter().filter(move |(_, library)| **library != *root);
        own.map(|(name, root)| (&**name, root)).chain(dependencies)
    }

    fn read(tree: &Tree, (dir, manifest): Located, workspace: Located) -> Option<Self> {
        let name = text(manifest, "lib.name").or(text(manifest, "package.name"))?;
        let root = tree.find(dir, text(manifest, "lib.path").unwrap_or("src/lib.rs"));
        let declared = ["bin", "test", "example", "bench"]
            .into_iter()
            .filter_map(|kind| manifest.get(kind)?.as_array())
            .flatten()
            .filter_map(|target| text(target, "path"));
        let fixed = ["src/main.rs", text(manifest, "package.build").unwrap_or("build.rs")];
        let targets = fixed.into_iter().chain(declared).filter_map(|it| tree.find(dir, it));
        let edition = match toml_at(manifest, "package.edition") {
            Some(Value::Table(_)) => text(workspace.1, "workspace.package.edition"),
            edition => Some(edition.and_then(Value::as_str).unwrap_or("2015")),
        };
        let sections = [manifest].into_iter().chain(entries(manifest, "target").map(|(_, it)| it));
        let kinds = ["dependencies", "dev-dependencies", "build-dependencies"];
        let dependencies = sections
            .flat_map(|section| kinds.into_iter().flat_map(move |kind| entries(section, kind)))
            .filter_map(|(key, spec)| Dependency::read(key, (dir, spec), workspace));
        Some(Self {
            library: root.map(|root| (name.replace('-', "_"), root.clone())),
            targets: targets.cloned().collect(),
            dependencies: dependencies.collect(),
            edition_2015: edition == Some("2015"),
        })
    }
}

impl Dependency {
    /// Reads a dependency, unless it comes from a registry or from git and is not patched.
    fn read(key: &str, declared: Located, (root, workspace): Located) -> Option<Self> {
        let (base, spec) = match declared.1.get("workspace") {
            Some(_) => (root, toml_at(workspace, "workspace.dependencies")?.get(key)?),
            None => declared,
        };
        let package = text(spec, "package");
        let dir = match text(spec, "path") {
            Some(relative) => path::join(base, relative),
            None => entries(workspace, "patch")
                .find_map(|(_, patches)| text(patches.get(package.unwrap_or(key))?, "path"))
                .and_then(|relative| path::join(root, relative)),
        };
        Some(Self { rename: package.map(|_| key.replace('-', "_")), dir: dir? })
    }
}

fn text<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    toml_at(value, key)?.as_str()
}

fn entries<'a>(
    value: &'a Value,
    key: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    value.get(key).and_then(Value::as_table).into_iter().flatten()
}
