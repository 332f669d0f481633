//! The pattern maps of `exports`, `imports`, `typesVersions` and tsconfig's `paths`.

use super::json::Json;

/// The conditions under which a package is imported, besides `types`, `node` and `default`.
#[derive(Copy, Clone)]
pub(super) struct Conditions<'a> {
    pub(super) require: bool,
    pub(super) custom: &'a [String],
}

/// The value of the key that fits best, and what the key's `*` stood for.
pub(super) fn best_match<'a, T>(
    entries: impl Iterator<Item = (&'a str, T)>,
    request: &str,
) -> Option<(T, &str)> {
    let matches = entries.filter_map(|(key, value)| match key.split_once('*') {
        Some((prefix, suffix)) => {
            let star = request.strip_prefix(prefix)?.strip_suffix(suffix)?;
            Some(((prefix.len(), suffix.len()), value, star))
        }
        None => (key == request).then_some(((usize::MAX, 0), value, "")),
    });
    matches.max_by_key(|&(rank, ..)| rank).map(|(_, value, star)| (value, star))
}

/// What a map offers for a request, best first. Targets under conditions that do not hold come
/// last: in a package that is not built, they may be the only ones that lead to a source.
pub(super) fn targets(map: &Json, request: &str, conditions: Conditions) -> Vec<String> {
    let has_subpaths =
        map.entries().any(|(key, _)| key.starts_with(['.', '#']) || key.contains('*'));
    let found = match has_subpaths {
        true => best_match(map.entries(), request),
        false => (request == ".").then_some((map, "")),
    };
    let Some((value, star)) = found else { return Vec::new() };
    let mut targets = Vec::new();
    collect(value, conditions, true, &mut targets);
    targets.sort_by_key(|&(holds, _)| !holds);
    targets.into_iter().map(|(_, target)| target.replace('*', star)).collect()
}

fn collect<'a>(
    value: &'a Json,
    conditions: Conditions,
    holds: bool,
    out: &mut Vec<(bool, &'a str)>,
) {
    match value {
        Json::Text(target) => out.push((holds, target)),
        Json::List(items) => items.iter().for_each(|item| collect(item, conditions, holds, out)),
        _ => {
            for (condition, value) in value.entries() {
                let active = match condition {
                    "types" | "node" | "default" => true,
                    "import" => !conditions.require,
                    "require" => conditions.require,
                    _ => conditions.custom.iter().any(|custom| custom == condition),
                };
                collect(value, conditions, holds && active, out);
            }
        }
    }
}
