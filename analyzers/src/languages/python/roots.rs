//! The directories that each Python project puts on the module search path.

use std::collections::BTreeMap;
use std::sync::Arc;

use toml::Value;

use crate::path;
use crate::project::{Project, toml_at};

/// Settings in `pyproject.toml` whose values are search roots.
const ROOT_KEYS: [&str; 10] = [
    "tool.setuptools.packages.find.where",
    "tool.hatch.build.sources",
    "tool.hatch.build.targets.wheel.sources",
    "tool.pdm.build.package-dir",
    "tool.maturin.python-source",
    "tool.uv.build-backend.module-root",
    "tool.pytest.ini_options.pythonpath",
    "tool.pytest.pythonpath",
    "tool.mypy.mypy_path",
    "tool.pyright.extraPaths",
];

/// Settings whose values are top-level packages, so that their parents are search roots.
const PACKAGE_KEYS: [&str; 2] =
    ["tool.hatch.build.packages", "tool.hatch.build.targets.wheel.packages"];

/// The roots of each project, by its directory. They are not `String`s because the root's would
/// point at no memory, which makes glibc's AVX-512 `memcmp` many times slower.
pub(super) type Projects = BTreeMap<Arc<str>, Vec<Arc<str>>>;

/// The repository's root is always a project.
pub(super) fn load(project: &mut Project) -> Projects {
    let mut projects = Projects::from([("".into(), Vec::new())]);
    for file in project.tree.iter() {
        let declared = match path::name(file) {
            "pyproject.toml" => project.toml(file).map(|it| from_pyproject(&it)),
            "setup.cfg" => project.manifest(file, |text| Ok(from_setup_cfg(text))),
            // Inside a package, `setup.py` is a module like any other.
            "setup.py" if project.tree.find(path::parent(file), "__init__.py").is_none() => {
                project.manifest(file, |text| Ok(from_setup_py(text).into_iter().collect()))
            }
            _ => continue,
        };
        let dir = path::parent(file);
        let roots = declared.iter().flatten().filter_map(|root| path::join(dir, root));
        projects.entry(dir.into()).or_default().extend(roots.map(Arc::from));
    }
    for (dir, roots) in &mut projects {
        for root in [path::child(dir, "src").into(), dir.clone()] {
            if !roots.contains(&root) && project.tree.under(&root).next().is_some() {
                roots.push(root);
            }
        }
    }
    projects
}

fn from_pyproject(manifest: &Value) -> Vec<String> {
    let values = |key| match toml_at(manifest, key) {
        Some(Value::Array(values)) => values.iter().collect(),
        other => Vec::from_iter(other),
    };
    let setuptools = toml_at(manifest, "tool.setuptools.package-dir").and_then(|it| it.get(""));
    let poetry = values("tool.poetry.packages").into_iter().filter_map(|it| it.get("from"));
    let roots = setuptools.into_iter().chain(poetry).chain(ROOT_KEYS.into_iter().flat_map(values));
    let packages = PACKAGE_KEYS.into_iter().flat_map(values).filter_map(Value::as_str);
    let parents = packages.map(|package| path::parent(package.trim_end_matches('/')));
    roots.filter_map(Value::as_str).chain(parents).map(String::from).collect()
}

/// Reads `where = lib`, and the nameless entry of `package_dir` on its own line or the next.
fn from_setup_cfg(text: &str) -> Vec<String> {
    let root = |line: &str| {
        let (key, value) = line.split_once('=')?;
        match key.trim() {
            "where" | "" => Some(value.trim().to_owned()),
            "package_dir" => Some(value.trim().strip_prefix('=')?.trim().to_owned()),
            _ => None,
        }
    };
    text.lines().filter_map(root).collect()
}

/// Reads a literal `package_dir={"": "lib"}`; the script is never run.
fn from_setup_py(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("package_dir")?;
    let (entries, _) = rest.split_once('}')?;
    let pieces: Vec<_> = entries.split(['"', '\'']).map(str::trim).collect();
    pieces.windows(3).find(|it| it[..2] == ["", ":"]).map(|it| it[2].to_owned())
}
