//! Which files of a checkout differ from the commit where it left the base.

use std::collections::BTreeMap;
use std::path::Path;

use crate::changes::rules::changes::Span;
use crate::changes::rules::guard::GitVersion;
use crate::common::error::Result;
use crate::git::Git;
use crate::platform::files;

/// Past this many paths, asking about all files is cheaper than naming them.
pub(super) const MAX_PATHSPECS: usize = 64;

/// The commits that the base branch and its upstream are at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Base {
    pub tips: Vec<String>,
    /// The branch that stands in for a configured one that seems to be a slip for it.
    pub meant: Option<String>,
}

impl Base {
    /// Finds the base, or a stand-in for a missing one: with none, commits are nobody's change.
    pub fn find(git: Git, configured: Option<&str>) -> Self {
        let tips = configured.map(|branch| Self::tips_of(git, branch)).unwrap_or_default();
        if !tips.is_empty() {
            return Self { tips, meant: None };
        }
        let meant = configured.and_then(|written| {
            let branches = git.run(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]);
            let slips = |branch: &&str| {
                strsim::osa_distance(&branch.to_lowercase(), &written.to_lowercase())
            };
            let branches = branches.ok()?;
            branches.lines().min_by_key(slips).filter(|it| slips(it) <= 1).map(str::to_owned)
        });
        let branch = meant.clone().or_else(|| git.default_branch());
        Self { tips: branch.map(|branch| Self::tips_of(git, &branch)).unwrap_or_default(), meant }
    }

    /// Returns the tips of a branch, here and on a remote, if it exists.
    pub fn tips_of(git: Git, branch: &str) -> Vec<String> {
        let local = format!("refs/heads/{branch}");
        let upstream = git.line(["for-each-ref", "--format=%(upstream)", &local]);
        let upstream = upstream.unwrap_or_else(|| format!("refs/remotes/origin/{branch}"));
        let names = [local, upstream, format!("refs/remotes/{branch}")];
        let args = ["for-each-ref", "--format=%(objectname) %(refname)"].map(String::from);
        let found = git.run(args.iter().chain(&names)).unwrap_or_default();
        let exact = found.lines().filter_map(|line| line.split_once(' '));
        let exact = exact.filter(|(_, name)| names.iter().any(|wanted| wanted == name));
        let mut tips: Vec<String> = exact.map(|(id, _)| id.to_owned()).collect();
        tips.dedup();
        tips
    }
}

/// Where a checkout stands in history.
#[derive(Debug, Default)]
pub(super) struct HistoryPosition {
    pub(super) head: Option<String>,
    /// The last commit that it shares with the base.
    pub(super) fork: Option<String>,
    /// Whether there is a base, and git finds no commit that it shares with that.
    pub(super) is_unrelated: bool,
    /// What it may be pulling or merging, besides the base.
    pub(super) incoming: Vec<String>,
    /// The files that the base has changed since, and that it does not have as the base has them.
    pub(super) behind: Vec<String>,
    /// The commits in which the base did so.
    pub(super) spans: Vec<Span>,
}

impl HistoryPosition {
    fn find_incoming(&mut self, git: Git, may_have_upstream: bool) {
        let others = may_have_upstream.then_some("@{upstream}").into_iter().chain(["MERGE_HEAD"]);
        let others = others.filter_map(|name| git.line(["rev-parse", "-q", "--verify", name]));
        let is_news = |tip: &String| ![&self.head, &self.fork].contains(&&Some(tip.clone()));
        self.incoming = others.filter(is_news).collect();
    }
}

/// The ids of a file's content; `None` where it does not exist.
#[derive(Debug, Default)]
pub(super) struct BlobIds {
    /// The id at the fork.
    pub(super) base: Option<String>,
    pub(super) head: Option<String>,
    /// The ids at each tip of the base that has changed it since.
    pub(super) tips: Vec<Option<String>>,
}

impl BlobIds {
    /// Rewriting a commit changes what two branches share, even if it changes no file.
    pub(super) fn stamp(&self, position: &HistoryPosition) -> String {
        let commit = Some(&position.head).filter(|_| self.base != self.head);
        let ids = [&self.base, &self.head].into_iter().chain(&self.tips).chain(commit);
        ids.map(|id| id.as_deref().map_or("", |id| &id[..12])).collect::<Vec<_>>().join(":")
    }
}

pub(super) fn changed(
    git: Git,
    prefix: &Path,
    base: &Base,
    within: Option<&[String]>,
) -> Result<(HistoryPosition, BTreeMap<String, BlobIds>)> {
    let everything = [".".to_owned()];
    let paths = within.filter(|paths| paths.len() <= MAX_PATHSPECS).unwrap_or(&everything);
    let paths = || paths.iter().map(String::as_str);
    let options = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames \
                   --untracked-files=all --ignore-submodules=all --";
    let status = git.run(options.split_whitespace().chain(paths()))?;

    let (mut position, mut entries) =
        (HistoryPosition::default(), BTreeMap::<String, BlobIds>::new());
    let mut has_upstream = false;
    for line in status.split('\0') {
        let fields = |count| line.splitn(count, ' ').collect::<Vec<_>>();
        let (path, head) = match line.split_once(' ') {
            Some(("#", header)) => {
                match header.split_once(' ') {
                    Some(("branch.oid", id)) if id != "(initial)" => {
                        position.head = Some(id.to_owned())
                    }
                    Some(("branch.upstream", _)) => has_upstream = true,
                    _ => {}
                }
                continue;
            }
            Some(("1", _)) if let [.., head, _, path] = fields(9)[..] => (path, object(head)),
            Some(("u", _)) if let [.., ours, _, path] = fields(11)[..] => (path, object(ours)),
            // A trailing slash marks a nested checkout.
            Some(("?", path)) if !path.ends_with('/') => (path, None),
            _ => continue,
        };
        if let Some(path) =
            files::relative(prefix, Path::new(path)).filter(|path| !path.contains('\n'))
        {
            entries.entry(path).or_insert(BlobIds { base: head.clone(), head, tips: Vec::new() });
        }
    }

    compare_with_base(git, base, &paths().collect::<Vec<_>>(), &mut position, &mut entries)?;
    if !entries.is_empty() {
        position.find_incoming(git, has_upstream);
    }
    Ok((position, entries))
}

/// Returns the status of files that have just been written, without git's index, which takes as
/// long to load as the repository is large. It gives up if only the index can tell: one of them is
/// gone, or is no plain file, or is new and ignored, and so a change only if added by force.
pub(super) fn written(
    git: Git,
    root: &Path,
    base: &Base,
    paths: &[String],
) -> Result<Option<(HistoryPosition, BTreeMap<String, BlobIds>)>> {
    let paths = Vec::from_iter(paths.iter().map(String::as_str));
    let is_plain = |path: &&str| {
        !path.contains('\n') && root.join(path).symlink_metadata().is_ok_and(|it| it.is_file())
    };
    if paths.len() > MAX_PATHSPECS || !paths.iter().all(is_plain) {
        return Ok(None);
    }
    let Some(head) = git.line(["rev-parse", "-q", "--verify", "HEAD"]) else { return Ok(None) };
    let ask = |options: &[&str]| git.run_unindexed(options.iter().chain(&paths));
    let listed = ask(&["ls-tree", "-z", &head, "--"])?;
    let blobs = BTreeMap::from_iter(listed.split('\0').filter_map(|line| {
        let (about, path) = line.split_once('\t')?;
        Some((path, about.split_once(" blob ")?.1))
    }));
    let mut entries = BTreeMap::new();
    for (path, now) in paths.iter().zip(ask(&["hash-object", "--"])?.lines()) {
        let head = blobs.get(path).map(ToString::to_string);
        if head.is_none() && git.may_ignore(path) {
            return Ok(None);
        }
        if head.as_deref() != Some(now) {
            entries
                .insert(path.to_string(), BlobIds { base: head.clone(), head, tips: Vec::new() });
        }
    }
    let mut position = HistoryPosition { head: Some(head), ..HistoryPosition::default() };
    compare_with_base(git, base, &paths, &mut position, &mut entries)?;
    position.find_incoming(git, true);
    Ok(Some((position, entries)))
}

/// Returns the status of a branch, if it exists.
pub(super) fn on_branch(
    git: Git,
    branch: &str,
    base: &Base,
) -> Result<Option<(HistoryPosition, BTreeMap<String, BlobIds>)>> {
    let Some(head) = git.line(["rev-parse", "-q", "--verify", &format!("refs/heads/{branch}")])
    else {
        return Ok(None);
    };
    let (mut position, mut entries) =
        (HistoryPosition { head: Some(head), ..HistoryPosition::default() }, BTreeMap::new());
    compare_with_base(git, base, &["."], &mut position, &mut entries)?;
    Ok(Some((position, entries)))
}

/// Finds the fork, and adds what the commits on either side have changed since.
fn compare_with_base(
    git: Git,
    base: &Base,
    paths: &[&str],
    position: &mut HistoryPosition,
    entries: &mut BTreeMap<String, BlobIds>,
) -> Result<()> {
    let Some(head) = position.head.clone() else { return Ok(()) };
    let fork = match base.tips.contains(&head) {
        true => None,
        false => {
            git.line(["merge-base", &head].into_iter().chain(base.tips.iter().map(String::as_str)))
        }
    };
    let is_related = fork.is_some() || base.tips.contains(&head);
    position.is_unrelated = !is_related && !base.tips.is_empty();
    let fork = fork.unwrap_or_else(|| head.clone());
    let between = |old: &str, new: &str| {
        let options = ["diff-tree", "-r", "-z", "--no-renames", "--relative", old, new, "--"];
        git.run_unindexed(options.iter().chain(paths))
    };
    if fork != head {
        for (path, base, head) in raw_diff(&between(&fork, &head)?) {
            entries.insert(path.to_owned(), BlobIds { base, head, tips: Vec::new() });
        }
    }
    for tip in base.tips.iter().filter(|tip| is_related && **tip != fork) {
        // Of two tips, one may lie before the fork, or have left it earlier.
        let shared = if base.tips.len() == 1 {
            Some(fork.clone())
        } else {
            git.line(["merge-base", tip, &fork])
        };
        let Some(shared) = shared.filter(|shared| shared != tip) else { continue };
        for (path, _, theirs) in raw_diff(&between(&shared, tip)?) {
            let entry = entries.get_mut(path);
            if entry.as_ref().is_none_or(|entry| entry.head != theirs) {
                position.behind.push(path.to_owned());
            }
            entry.into_iter().for_each(|entry| entry.tips.push(theirs.clone()));
        }
        position.spans.push([shared, tip.clone()]);
    }
    position.behind.sort();
    position.behind.dedup();
    position.fork = Some(fork);
    Ok(())
}

/// One entry of `--raw -z` output.
pub(super) struct RawChange<'a> {
    pub(super) path: &'a str,
    pub(super) old: Option<GitVersion>,
    pub(super) new: Option<GitVersion>,
}

pub(super) fn raw_steps(raw: &str) -> Vec<RawChange<'_>> {
    let version = |mode: &str, id| {
        Some(GitVersion { mode: mode.trim_start_matches(':').to_owned(), id: object(id)? })
    };
    let mut fields = raw.split('\0');
    let mut steps = Vec::new();
    while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
        if let [old_mode, new_mode, old, new, _] = header.split_whitespace().collect::<Vec<_>>()[..]
        {
            steps.push(RawChange {
                path,
                old: version(old_mode, old),
                new: version(new_mode, new),
            });
        }
    }
    steps
}

/// Returns the files in `--raw -z` output, with their old and new ids. Submodules are left out.
pub(super) fn raw_diff(raw: &str) -> Vec<(&str, Option<String>, Option<String>)> {
    let is_file = |RawChange { path, old, new }: &RawChange| {
        !path.contains('\n') && old.iter().chain(new).all(|version| version.mode != "160000")
    };
    let id = |version: Option<GitVersion>| version.map(|version| version.id);
    let files = raw_steps(raw).into_iter().filter(is_file);
    files.map(|RawChange { path, old, new }| (path, id(old), id(new))).collect()
}

fn object(id: &str) -> Option<String> {
    id.bytes().any(|digit| digit != b'0').then(|| id.to_owned())
}
