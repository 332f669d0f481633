//! The commits behind a checkout's changes: when each was written, and whether it was written here.

use std::collections::{BTreeMap, BTreeSet};

use super::status::{HistoryPosition, MAX_PATHSPECS, raw_diff};
use crate::common::error::Result;
use crate::common::time::Time;
use crate::git::Git;

pub(super) const MAX_COMMITS_PER_FILE: usize = 32;

/// What one commit did to one file.
#[derive(Debug)]
pub(super) struct Commit {
    pub(super) id: String,
    pub(super) old: Option<String>,
    pub(super) new: Option<String>,
    /// The end of the second in which it was authored. A rebase does not move that.
    pub(super) latest: Time,
    pub(super) made_here: bool,
}

/// Returns for each of `paths` its latest commits since the fork, oldest first.
pub(super) fn of(
    git: Git,
    position: &HistoryPosition,
    paths: BTreeSet<&str>,
) -> Result<BTreeMap<String, Vec<Commit>>> {
    let (Some(head), Some(fork)) = (&position.head, &position.fork) else {
        return Ok(BTreeMap::new());
    };
    within(git, &[fork.clone(), head.clone()], paths)
}

/// Returns each path's commits between any two commits.
pub(super) fn within(
    git: Git,
    [fork, head]: &[String; 2],
    paths: BTreeSet<&str>,
) -> Result<BTreeMap<String, Vec<Commit>>> {
    let mut commits = BTreeMap::<String, Vec<Commit>>::new();
    if paths.is_empty() {
        return Ok(commits);
    }
    let range = format!("{fork}..{head}");
    let options = "log --no-merges --full-history --topo-order --raw -z --no-abbrev --no-renames \
                   --no-follow --relative --max-count=2000 --format=%x01%H:%at";
    let named = paths.iter().copied().filter(|_| paths.len() <= MAX_PATHSPECS);
    let log = git.run(options.split_whitespace().chain([&range, "--"]).chain(named))?;
    let own = made_here(git)?;
    for (header, raw) in log.split('\u{1}').filter_map(|commit| commit.split_once('\0')) {
        let Some((id, seconds)) = header.split_once(':') else { continue };
        let latest = Time(
            seconds.parse::<u64>().unwrap_or(0).saturating_mul(1_000_000).saturating_add(999_999),
        );
        let made_here = own.as_ref().is_none_or(|own| own.contains(id));
        for (path, old, new) in raw_diff(raw).into_iter().filter(|(path, ..)| paths.contains(path))
        {
            let of_file = commits.entry(path.to_owned()).or_default();
            if of_file.len() < MAX_COMMITS_PER_FILE {
                of_file.insert(0, Commit { id: id.to_owned(), old, new, latest, made_here });
            }
        }
    }
    Ok(commits)
}

/// Returns the commits that were created in this checkout, if it keeps a reflog.
fn made_here(git: Git) -> Result<Option<BTreeSet<String>>> {
    let reflog =
        git.run(["log", "--walk-reflogs", "--max-count=5000", "--format=%H %gs", "HEAD", "--"])?;
    let creates = |subject: &str| {
        let (action, outcome) = subject.split_once(": ").unwrap_or((subject, ""));
        let steps = ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"];
        let commands = ["commit", "cherry-pick", "revert", "am"];
        !outcome.eq_ignore_ascii_case("fast-forward")
            && (commands.contains(&action.split(' ').next().unwrap_or_default())
                || steps.iter().any(|step| action.ends_with(step)))
    };
    let entries = reflog.lines().filter_map(|line| line.split_once(' '));
    let own = entries.filter(|(_, subject)| creates(subject)).map(|(id, _)| id.to_owned());
    Ok((!reflog.trim().is_empty()).then(|| own.collect()))
}
