//! Keeps a background thread at work through a bug.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::{Notify, Update};
use crate::common::error::{Error, FailureKind};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Runs `work` until it returns, and starts it again whenever it panics. `subject` is what it keeps
/// current.
pub(super) fn on_panic(subject: &str, notify: &Notify, mut work: impl FnMut()) {
    let mut pause = FIRST_PAUSE;
    while catch_unwind(AssertUnwindSafe(&mut work)).is_err() {
        let message = format!("{subject} may be out of date: a bug stopped the thread for them");
        let hint = "It is being restarted. The server's log has the cause.";
        notify(Update::Trouble(Error::new(FailureKind::Bug, message).hint(hint)));
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, mpsc};

    use super::*;

    #[test]
    fn work_that_panics_is_reported_and_started_again() {
        let (told, heard) = mpsc::channel();
        let (notify, mut starts): (Notify, _) = (Arc::new(move |it| told.send(it).unwrap()), 0);
        on_panic("Imports", &notify, || {
            starts += 1;
            assert!(starts > 2);
        });
        let is_warning =
            |it| matches!(it, Update::Trouble(it) if it.message.contains("out of date"));
        assert_eq!((starts, Vec::from_iter(heard.try_iter().map(is_warning))), (3, vec![true; 2]));
    }
}
