//! Git's answers about objects that are named by their ids. Those never change, so each question
//! costs one process, however often it is asked.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::common::error::Result;

/// What git has printed, by its arguments.
#[derive(Default)]
pub(super) struct AnswerCache(Mutex<BTreeMap<String, String>>);

impl AnswerCache {
    /// Returns the answer to `args`, a question about `objects` alone. Git is asked again if it has
    /// failed, or if an object is named by a ref, which can move.
    pub(super) fn get(
        &self,
        objects: &[&str],
        args: &[&str],
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<String> {
        let known = self.lock().get(&args.join(" ")).cloned();
        known.map_or_else(|| ask().inspect(|answer| self.put(objects, args, answer)), Ok)
    }

    pub(super) fn put(&self, objects: &[&str], args: &[&str], answer: &str) {
        if objects.iter().all(|name| is_id(name)) {
            self.lock().insert(args.join(" "), answer.to_owned());
        }
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether `name` is a whole SHA-1 or SHA-256 object id.
pub(super) fn is_id(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
