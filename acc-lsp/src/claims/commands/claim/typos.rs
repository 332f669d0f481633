//! A scope need not exist yet, so a mistyped one is granted and guards nothing. This notices it.

use crate::common::scope;
use crate::common::scope::Scope;
use crate::project::Project;

/// A warning for each path that is not there, and is one slip away from one that is.
pub fn look_for(project: &Project, scopes: &[Scope]) -> Vec<String> {
    let warn = |scope: &Scope| {
        let is_missing = |path: &&str| project.root().join(path).symlink_metadata().is_err();
        let first = scope::ancestors(&scope.path).filter(is_missing).min_by_key(|it| it.len())?;
        let name = scope::file_name(first);
        let siblings = project.root().join(scope::parent(first)?).read_dir().ok()?.flatten();
        let names = siblings.filter_map(|entry| entry.file_name().into_string().ok());
        let meant = names.filter(|sibling| is_slip(name, sibling)).min()?;
        let dir = &first[..first.len() - name.len()];
        Some(format!("`{first}` does not exist yet; the nearest is `{dir}{meant}`"))
    };
    let mut warnings: Vec<_> =
        scopes.iter().filter(|it| it.symbol.is_none()).filter_map(warn).collect();
    warnings.dedup();
    warnings
}

/// Short names and numbered ones differ by a character on purpose.
fn is_slip(written: &str, meant: &str) -> bool {
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    meant.split('.').next().is_some_and(|stem| stem.len() > 3)
        && strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase()) <= 1
        && digits(written) == digits(meant)
}
