//! Roles, and the paths that each may change.

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};

use super::{Policy, Role};
use crate::common::{scope, text};

impl Policy {
    /// A role by its name in any letter case, with the config's spelling.
    pub fn role(&self, name: &str) -> Option<(&str, &Role)> {
        let is_it = |(known, _): &(&String, &Role)| text::same_name(known, name);
        self.roles.iter().find(is_it).map(|(name, role)| (name.as_str(), role))
    }

    /// Whether some role needs comments told from code, which takes a parse of each changed file.
    pub fn reads_comments(&self) -> bool {
        self.roles.values().any(|role| role.comments_elsewhere)
    }

    /// What a worker with this role, or with none, may change.
    pub fn domain(&self, role: Option<&Role>) -> Domain {
        let reserved =
            self.coordinator_files.iter().filter(|_| role.is_none_or(|role| !role.coordinator));
        Domain {
            paths: role
                .iter()
                .flat_map(|role| &role.paths)
                .map(|path| Pattern::new(path))
                .collect(),
            excluded: role
                .iter()
                .flat_map(|role| &role.exclude)
                .chain(reserved)
                .map(|path| Pattern::new(path))
                .collect(),
        }
    }
}

impl Role {
    pub fn works_in(&self, phase: &str) -> bool {
        self.phases.is_empty() || self.lists(phase)
    }

    pub fn lists(&self, phase: &str) -> bool {
        self.phases.iter().any(|own| own.eq_ignore_ascii_case(phase))
    }
}

/// A directory, a file, or a glob from the root. It covers all below what it names.
pub enum Pattern {
    Path(String),
    /// Compiled when it is first asked, which costs far more than parsing it.
    Glob(Glob, OnceLock<GlobMatcher>),
}

impl Pattern {
    pub fn new(written: &str) -> Self {
        Self::parse(written).unwrap_or_else(|_| Self::Path(written.to_owned()))
    }

    /// The error says what is wrong with `written`, as the rest of a sentence.
    pub fn parse(written: &str) -> Result<Self, String> {
        let written = written.trim().replace('\\', "/");
        let path = scope::join(scope::ROOT, written.trim_end_matches("/**"));
        let path = path.ok_or("lies outside the project")?;
        if !path.contains(['*', '?', '{']) {
            return Ok(Self::Path(path));
        }
        let glob = GlobBuilder::new(&path).literal_separator(true).build();
        let glob = glob.map_err(|error| format!("is no valid glob: {}", error.kind()))?;
        Ok(Self::Glob(glob, OnceLock::new()))
    }

    pub fn covers(&self, path: &str) -> bool {
        match self {
            Self::Path(dir) => scope::contains(dir, path),
            Self::Glob(glob, matcher) => {
                let glob = matcher.get_or_init(|| glob.compile_matcher());
                scope::ancestors(path).any(|target| target != scope::ROOT && glob.is_match(target))
            }
        }
    }

    /// Its path, if that lies strictly inside `dir`.
    fn below(&self, dir: &str) -> Option<&str> {
        match self {
            Self::Path(path) => (path != dir && scope::contains(dir, path)).then_some(path),
            Self::Glob(..) => None,
        }
    }
}

pub struct Domain {
    /// Everything, if empty.
    paths: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

impl Domain {
    /// Whether the target itself is inside. Something below a directory may still be excluded.
    pub fn contains(&self, path: &str) -> bool {
        (self.paths.is_empty() || self.paths.iter().any(|own| own.covers(path)))
            && !self.excluded.iter().any(|excluded| excluded.covers(path))
    }

    /// A path inside `dir` that is excluded by name.
    pub fn excluded_below(&self, dir: &str) -> Option<&str> {
        self.excluded.iter().find_map(|excluded| excluded.below(dir))
    }

    pub fn may_exclude_below(&self, dir: &str) -> bool {
        self.excluded_below(dir).is_some()
            || self.excluded.iter().any(|excluded| matches!(excluded, Pattern::Glob(..)))
    }

    /// The fewest directories and files that cover its part of `target`. `files` are those at or
    /// below `target`.
    pub fn carve(&self, target: &str, files: &[&str]) -> Vec<String> {
        let outside: std::collections::BTreeSet<&str> = files
            .iter()
            .filter(|file| !self.contains(file))
            .flat_map(|file| scope::ancestors(file))
            .collect();
        let is_whole = |path: &&str| {
            self.contains(path) && !outside.contains(path) && self.excluded_below(path).is_none()
        };
        let named = self.paths.iter().filter_map(|own| own.below(target));
        let outermost = |path: &str| {
            let within = scope::ancestors(path).take_while(|above| scope::contains(target, above));
            within.filter(is_whole).last().map(str::to_owned)
        };
        let parts = files.iter().copied().chain(named).chain([target]).filter_map(outermost);
        Vec::from_iter(parts.collect::<std::collections::BTreeSet<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_is_carved_around_its_exclusions() {
        let list = |items: &[&str]| items.iter().map(ToString::to_string).collect();
        let role = Role {
            paths: list(&["./src/", "new", "**/*.md"]),
            exclude: list(&["src/ext/**"]),
            ..Role::default()
        };
        let policy = Policy { coordinator_files: list(&["README.md"]), ..Policy::default() };
        let files =
            ["README.md", "docs/a.md", "docs/a.png", "src/a.rs", "src/db/a.rs", "src/ext/a.rs"];
        assert_eq!(
            policy.domain(Some(&role)).carve(".", &files),
            ["docs/a.md", "new", "src/a.rs", "src/db"]
        );
        assert_eq!(policy.domain(None).carve("lib", &[]), ["lib"]);
    }
}
