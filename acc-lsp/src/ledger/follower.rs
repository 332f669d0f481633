//! The thread that keeps a resident process's mirror current.

use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::postgres::Connection;
use super::team::Team;
use crate::common::error::Result;

/// Finds the writes that are too routine to announce, and a connection that has gone silent.
const POLL: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);

/// It ends with `team`.
pub(super) fn start(team: &Arc<Team>) {
    if !std::mem::replace(&mut team.contact.lock().is_followed, true) {
        // The signal file is watched for from now on.
        let _ = std::fs::create_dir_all(&team.state_dir);
        let team = Arc::downgrade(team);
        std::thread::spawn(move || follow(&team));
    }
}

fn follow(team: &Weak<Team>) {
    let (mut link, mut is_announced) = (None, true);
    while let Some(team) = team.upgrade() {
        let had_link = link.is_some();
        let looked = look(&team, link.take());
        // One that was only cut off tries again before it says so.
        if looked.is_err() && had_link {
            continue;
        }
        // The first cause stands for the whole outage, so that it is reported once.
        let mut contact = team.contact.lock();
        let was_stale = contact.trouble.is_some();
        contact.trouble =
            looked.as_ref().err().map(|new| contact.trouble.as_ref().unwrap_or(new).clone());
        drop(contact);
        // A process here that has fetched it already may not have signalled.
        let is_news = looked.is_ok() && (is_announced || !had_link);
        if is_news || was_stale != looked.is_err() {
            crate::ledger::signal(&team.state_dir);
        }
        drop(team);
        let Ok(live) = looked else {
            std::thread::sleep(RETRY);
            continue;
        };
        is_announced = live.notifications.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout);
        live.notifications.try_iter().for_each(drop);
        link = Some(live);
    }
}

/// A new connection listens before it fetches, so nothing falls between the two.
fn look(team: &Team, link: Option<Connection>) -> Result<Connection> {
    let link = match link {
        Some(link) => link,
        None => team.connect().and_then(|link| link.listen().map(|()| link))?,
    };
    team.sync(&link, false).map(|_| link)
}
