//! The projects and documents that a client has open.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use dashmap::DashMap;
use parking_lot::RwLock;
use tokio::sync::mpsc;
use tower_lsp_server::ls_types::Uri;

use super::convert;
use crate::claims::caller::{Caller, CallerKind};
use crate::common::diagnostics::Location;
use crate::common::error::{Error, Result};
use crate::git::location::RepoLocation;
use crate::live::{Live, Update};
use crate::platform::files;
use crate::project::Project;
use crate::tasks::upkeep::UPKEEP;

pub(super) struct Workspace {
    pub(super) live: Live,
    /// The root as the client spells it, which may be through a link.
    shown_root: PathBuf,
    /// The client's URIs of the open files, by path from the root.
    pub(super) documents: DashMap<String, Uri>,
    pub(super) is_closed: AtomicBool,
}

impl Workspace {
    pub(super) fn project(&self) -> &Project {
        &self.live.project
    }

    /// The client's own URI for a file that it has open. For a file on another machine, this
    /// checkout's copy stands in.
    pub(super) fn uri(&self, location: &Location) -> Option<Uri> {
        let root = location.checkout.as_ref().filter(|root| Path::new(root).is_absolute());
        match (root, self.documents.get(&location.path)) {
            (Some(root), _) => Uri::from_file_path(Path::new(root).join(&location.path)),
            (None, Some(uri)) => Some(uri.clone()),
            (None, None) => Uri::from_file_path(
                self.shown_root.join(&location.path).components().collect::<PathBuf>(),
            ),
        }
    }

    /// Returns the paths of the open files, sorted.
    pub(super) fn open_paths(&self) -> Vec<String> {
        let mut paths: Vec<String> = self.documents.iter().map(|open| open.key().clone()).collect();
        paths.sort();
        paths
    }
}

/// Who the client says it is.
#[derive(Clone, Default)]
pub(super) struct ClientIdentity {
    pub(super) worker: Option<String>,
    /// Whether a given name is a person's, who does not count against `max_concurrency`.
    pub(super) is_person: bool,
}

pub(super) type Opened = (Arc<Workspace>, mpsc::UnboundedReceiver<Update>);

#[derive(Default)]
pub(super) struct Workspaces {
    open: RwLock<Vec<Arc<Workspace>>>,
    /// The client's folders, each with the root of its project.
    folders: RwLock<Vec<(PathBuf, PathBuf)>>,
    /// Where each open document was found, by the URI that opened it.
    located: DashMap<String, (Arc<Workspace>, String)>,
}

impl Workspaces {
    /// Opens the project around a folder, unless another folder has.
    pub(super) fn add_folder(
        &self,
        uri: &Uri,
        identity: &ClientIdentity,
    ) -> Result<Option<Opened>> {
        let Some(shown) = convert::written_path(uri) else { return Ok(None) };
        let location = RepoLocation::locate(&shown, false)?;
        self.folders.write().push((shown.clone(), location.root().to_owned()));
        self.add(location, &shown, identity)
    }

    /// Removes a folder, and returns its project if no folder is left in that.
    pub(super) fn remove_folder(&self, uri: &Uri) -> Option<Arc<Workspace>> {
        let (shown, mut folders) = (convert::written_path(uri)?, self.folders.write());
        let at = folders.iter().position(|(folder, _)| *folder == shown)?;
        let (_, root) = folders.remove(at);
        let mut open = self.open.write();
        let at = open.iter().position(|workspace| workspace.project().root() == root)?;
        let removed = folders.iter().all(|(_, other)| *other != root).then(|| open.remove(at))?;
        self.located.retain(|_, (workspace, _)| !Arc::ptr_eq(workspace, &removed));
        Some(removed)
    }

    /// Opens the project of a file that lies in no folder's project, such as one in another
    /// worktree, if that project uses ACC.
    pub(super) fn add_around(&self, uri: &Uri, identity: &ClientIdentity) -> Option<Opened> {
        let shown = convert::written_path(uri)?;
        let dir = shown.ancestors().skip(1).find(|dir| dir.is_dir())?;
        let location = RepoLocation::around(dir).filter(RepoLocation::uses_acc)?;
        self.add(location, dir, identity).ok()?
    }

    fn add(
        &self,
        location: RepoLocation,
        shown: &Path,
        identity: &ClientIdentity,
    ) -> Result<Option<Opened>> {
        let mut open = self.open.write();
        if open.iter().any(|workspace| workspace.project().root() == location.root()) {
            return Ok(None);
        }
        let is_root =
            |dir: &&Path| dunce::canonicalize(dir).is_ok_and(|real| real == location.root());
        let shown_root = shown.ancestors().find(is_root).unwrap_or(location.root()).to_owned();
        let project = Project::at(location, &UPKEEP)?;
        let (name, person) = match identity.worker.clone() {
            Some(name) if identity.is_person => (None, name),
            name => (name, project.person().to_owned()),
        };
        let caller =
            Caller { name, takes_notices: false, ..Caller::new(CallerKind::Person(person)) };
        let (notify, updates) = mpsc::unbounded_channel();
        let live = Live::start(project, caller, move |update| drop(notify.send(update)));
        let workspace = Arc::new(Workspace {
            live,
            shown_root,
            documents: DashMap::new(),
            is_closed: false.into(),
        });
        open.push(workspace.clone());
        Ok(Some((workspace, updates)))
    }

    /// The innermost project that holds a file, and the file's path in it.
    pub(super) fn locate(&self, uri: &Uri) -> Option<(Arc<Workspace>, String)> {
        match self.located.get(uri.as_str()) {
            Some(located) => Some(located.clone()),
            None => self.holding(&convert::path(uri)?),
        }
    }

    pub(super) fn remember(&self, uri: &Uri, located: Option<(Arc<Workspace>, String)>) {
        match located {
            Some(located) => drop(self.located.insert(uri.as_str().to_owned(), located)),
            None => drop(self.located.remove(uri.as_str())),
        }
    }

    fn holding(&self, path: &Path) -> Option<(Arc<Workspace>, String)> {
        let open = self.open.read();
        let holders = open.iter().filter_map(|workspace| {
            Some((workspace.clone(), files::relative(workspace.project().root(), path)?))
        });
        holders
            .filter(|(_, path)| !path.split('/').any(|name| name == ".git"))
            .min_by_key(|(_, path)| path.len())
    }

    /// The project that a request means: the one at `root` (a path or a URI), else the first.
    pub(super) fn pick(&self, root: Option<&str>) -> Result<Arc<Workspace>> {
        let Some(root) = root else {
            return self
                .open
                .read()
                .first()
                .cloned()
                .ok_or_else(|| Error::usage("No folder is open"));
        };
        let uri = root.parse::<Uri>().ok().filter(|_| root.starts_with("file:"));
        let path =
            uri.map_or_else(|| files::resolve(root.as_ref(), &mut 0), |uri| convert::path(&uri));
        let holder = path.and_then(|path| self.holding(&path));
        holder
            .map(|(workspace, _)| workspace)
            .ok_or_else(|| Error::usage(format!("`{root}` is in no open folder")))
    }

    pub(super) fn all(&self) -> Vec<Arc<Workspace>> {
        self.open.read().clone()
    }
}
