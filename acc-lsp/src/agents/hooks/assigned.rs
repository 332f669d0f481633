//! An edit that would leave the agent's assignment.

use super::agent::ActingAgent;
use super::{EditedFile, sharing};
use crate::changes::rules::changes::StoredRevision;
use crate::changes::rules::outside_assignment::CODE;
use crate::changes::rules::{assignment_violations, changes};
use crate::claims::rules::assignment::Assignment;
use crate::common::error::Result;
use crate::common::lines::Lines;
use crate::ledger::rules::records::State;
use crate::project::Project;

const UNTOLD: &str = "only some of its lines are yours, and it cannot be told which this edit \
    changes. Read the file again, and replace a text that occurs in it exactly once";

/// Why one of the files may not be edited so, if there is a reason.
pub(super) fn denial(
    project: &Project,
    state: &State,
    at: &ActingAgent,
    edited: &[&EditedFile],
) -> Result<Option<String>> {
    let Some(assignment) = Assignment::of(state, &at.worker)? else { return Ok(None) };
    for (path, draft) in edited.iter().filter(|(path, _)| assignment.minds(path)) {
        let (file, text) = ((at.checkout.id, path.as_str()), sharing::text_of(project, path));
        let why = match text.as_ref().and_then(|text| Some((text, draft.apply(text)?))) {
            None => Some(assignment.to_file(path).map_or(UNTOLD.to_owned(), |it| it.why)),
            Some((before, after)) => {
                let texts = [before.as_bytes(), after.as_bytes()];
                let all = Lines::of(texts[0]).all_marks(&Lines::of(texts[1]));
                let mut why = None;
                let earlier =
                    state.get::<StoredRevision>(changes::key(file.0, path))?.map(|it| it.revision);
                for (objection, marks) in assignment.to_texts(state.policy, path, earlier, texts) {
                    let marks = marks.as_ref().unwrap_or(&all);
                    if !assignment_violations::takes_back(state, file, at.worker.id, marks)? {
                        why = why.or(Some(objection.why));
                    }
                }
                why
            }
        };
        if let Some(why) = why {
            return Ok(Some(format!(
                "acc-lsp stopped this edit of `{path}` ({CODE}): {why}.{} Do not make it by other \
                 means, such as the shell. If it is needed, say so in your report or handoff. You \
                 are worker `{}`.",
                assignment.summary(),
                at.worker.name
            )));
        }
    }
    Ok(None)
}
