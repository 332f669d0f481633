//! Other checkouts' changes to a file: the words of their lenses, and the diff behind a click.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value as Json;
use tower_lsp_server::ls_types::{MessageType, Uri};
use xxhash_rust::xxh3::xxh3_64;

use super::convert::escaped;
use super::server::{LspServer, blocking};
use crate::changes::rules::changes::ChangeStatus;
use crate::common::error::Result;
use crate::common::scope;
use crate::common::text::{plain, shorten};
use crate::conflicts::rules::forecast::elsewhere::ChangedPart;
use crate::live::ChangeFacts;
use crate::platform;
use crate::platform::files;

/// How long a diff stays in the cache.
const KEPT: Duration = Duration::from_secs(24 * 3600);

/// "ada is changing login in worktree auth · unsaved edits". `quote` marks up each name.
fn sentence(change: &ChangeFacts, quote: fn(&str) -> String) -> String {
    let ChangeFacts { worker, checkout, .. } = change;
    let what = match (&change.part, change.status) {
        (ChangedPart::Symbol(name), _) => format!("changing {}", quote(name)),
        (ChangedPart::Lines, _) => "changing lines here".to_owned(),
        (ChangedPart::File, ChangeStatus::Deleted) => "deleting or moving this file".to_owned(),
        (ChangedPart::File, _) => "adding this file too".to_owned(),
    };
    let location = match worker {
        Some(name) if *name == checkout.name => String::new(),
        _ => format!(" in {}", checkout.label_with(quote)),
    };
    let who = worker.as_deref().map_or("Someone".to_owned(), quote);
    format!("{who} is {what}{location}{}", if change.unsaved { " · unsaved edits" } else { "" })
}

pub(super) fn title(change: &ChangeFacts) -> String {
    sentence(change, str::to_owned)
}

pub(super) fn paragraph(change: &ChangeFacts) -> String {
    let branch =
        change.checkout.branch.as_ref().map(|name| format!("\n- Branch: {}", escaped(name)));
    let (branch, root) = (branch.unwrap_or_default(), escaped(&change.checkout.root));
    format!("{}{branch}\n- Checkout: {root}", sentence(change, escaped))
}

/// Shows the result of `diff` in a client that has no diff view of its own for it.
pub(super) async fn show(server: &LspServer, result: Json) -> Result<()> {
    if let Some(message) = result["message"].as_str() {
        server.say(MessageType::INFO, message);
    } else if result["diffs"][0].is_object() {
        let file = blocking(move || store(&result)).await?;
        match Uri::from_file_path(&file).filter(|_| server.can_show_documents()) {
            Some(uri) => server.show_document(uri),
            None => server.say(MessageType::INFO, &format!("The diff is in {}", file.display())),
        }
    }
    Ok(())
}

/// The name follows the content, or an editor that has the file open would show the old diff.
fn store(result: &Json) -> Result<PathBuf> {
    let mut text = String::new();
    for diff in result["diffs"].as_array().into_iter().flatten() {
        let [title, note, patch] = ["title", "note", "patch"].map(|field| diff[field].as_str());
        let title = title.map(|title| format!("Changes of {title} against the base"));
        text.extend(
            title.as_deref().into_iter().chain(note).map(|line| format!("# {}\n", plain(line))),
        );
        text.extend(patch);
    }
    let name = shorten(scope::file_name(result["path"].as_str().unwrap_or_default()), 40);
    let dir = platform::cache_dir()?.join("diffs");
    sweep(&dir);
    let file = dir.join(format!("{name}.{:08x}.diff", xxh3_64(text.as_bytes()) as u32));
    files::write_private(&file, &text).map(|()| file)
}

fn sweep(dir: &Path) {
    for entry in dir.read_dir().into_iter().flatten().flatten() {
        let age =
            entry.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > KEPT) {
            // Another server may have been quicker.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
