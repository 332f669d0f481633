//! Keeps a background thread at work through a bug.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::common::error::{Error, FailureKind};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Runs `work` until it returns, and starts it again whenever it panics. `subject` is what it keeps
/// current, and `report` gets an error that says so.
pub fn on_panic(subject: &str, mut report: impl FnMut(Error), mut work: impl FnMut()) {
    let mut pause = FIRST_PAUSE;
    while catch_unwind(AssertUnwindSafe(&mut work)).is_err() {
        let message = format!("{subject} may be out of date: a bug stopped the thread for them");
        let hint = "It is being restarted. The server's log has the cause.";
        report(Error::new(FailureKind::Bug, message).hint(hint));
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_panics_is_reported_and_started_again() {
        let (mut errors, mut starts) = (Vec::new(), 0);
        let work = || {
            starts += 1;
            assert!(starts > 2);
        };
        on_panic("Imports", |error| errors.push(error.message), work);
        assert_eq!((starts, errors.len()), (3, 2));
        assert!(errors.iter().all(|it| it.starts_with("Imports may be out of date")));
    }
}
