//! The work that changes on disk have called for.

use std::collections::BTreeSet;

use crate::changes::summaries::ScanRequest;
use crate::git::location::Worktree;

#[derive(Default)]
pub(super) struct PendingScans {
    /// A worktree may have come or gone.
    pub(super) checkouts: bool,
    /// The base may have moved.
    pub(super) refs: bool,
    pub(super) whole: Vec<Worktree>,
    paths: Vec<(Worktree, BTreeSet<String>)>,
}

impl PendingScans {
    pub(super) fn add(&mut self, (tree, within): ScanRequest) {
        match (within, self.paths.iter_mut().find(|(known, _)| *known == tree)) {
            (None, _) if self.whole.contains(&tree) => {}
            (None, _) => self.whole.push(tree),
            (Some(paths), Some((_, known))) => known.extend(paths),
            (Some(paths), None) => self.paths.push((tree, paths.into_iter().collect())),
        }
    }

    pub(super) fn has_whole_scans(&self) -> bool {
        !self.whole.is_empty()
    }

    pub(super) fn has_scans(&self) -> bool {
        !self.whole.is_empty() || !self.paths.is_empty()
    }

    pub(super) fn take_scans(&mut self, with_whole: bool) -> Vec<ScanRequest> {
        let whole = (with_whole && !self.whole.is_empty()).then(|| self.whole.remove(0));
        let partial = self.paths.drain(..).filter(|(tree, _)| Some(tree) != whole.as_ref());
        let mut scans: Vec<ScanRequest> =
            partial.map(|(tree, paths)| (tree, Some(paths.into_iter().collect()))).collect();
        scans.extend(whole.map(|tree| (tree, None)));
        scans
    }
}
