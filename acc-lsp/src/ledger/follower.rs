//! The thread that keeps a resident process's mirror current.

use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::postgres::Connection;
use super::team::Team;
use crate::common::error::Result;
use crate::platform::restart;

/// The interval of the fetch that finds unannounced writes, and a connection that has gone silent.
const POLL: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);

/// Starts the thread, unless it is running. It ends when `team` is dropped.
pub(super) fn start(team: &Arc<Team>) {
    if !std::mem::replace(&mut team.contact.lock().is_followed, true) {
        // The signal file is watched for from now on.
        let _ = std::fs::create_dir_all(&team.state_dir);
        let team = Arc::downgrade(team);
        std::thread::spawn(move || {
            // The mirror counts as stale until the restarted thread has fetched.
            let report = |error| {
                if let Some(team) = team.upgrade() {
                    team.contact.lock().trouble = Some(error);
                    crate::ledger::signal(&team.state_dir);
                }
            };
            restart::on_panic("The team's claims", report, || follow(&team));
        });
    }
}

fn follow(team: &Weak<Team>) {
    let (mut link, mut is_announced) = (None, true);
    while let Some(team) = team.upgrade() {
        let had_link = link.is_some();
        let fetched = fetch(&team, link.take());
        // A connection that was cut off is made anew before an outage is reported.
        if fetched.is_err() && had_link {
            continue;
        }
        // The first cause stands for the whole outage, so that it is reported once.
        let mut contact = team.contact.lock();
        let was_stale = contact.trouble.is_some();
        contact.trouble =
            fetched.as_ref().err().map(|new| contact.trouble.as_ref().unwrap_or(new).clone());
        drop(contact);
        // A process here that has fetched it already may not have signalled.
        let is_news = fetched.is_ok() && (is_announced || !had_link);
        if is_news || was_stale != fetched.is_err() {
            crate::ledger::signal(&team.state_dir);
        }
        drop(team);
        let Ok(live) = fetched else {
            std::thread::sleep(RETRY);
            continue;
        };
        is_announced = live.notifications.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout);
        live.notifications.try_iter().for_each(drop);
        link = Some(live);
    }
}

/// Updates the mirror. A new connection listens before it fetches, so that no write is missed.
fn fetch(team: &Team, link: Option<Connection>) -> Result<Connection> {
    let link = match link {
        Some(link) => link,
        None => team.connect().and_then(|link| link.listen().map(|()| link))?,
    };
    team.sync(&link, false).map(|_| link)
}
