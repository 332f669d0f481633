//! After an edit: tells the agent of each conflict that its checkout has come to have a part in,
//! whichever side caused it.

use super::agent::HookCall;
use crate::changes::summaries;
use crate::common::diagnostics::Code;
use crate::common::error::Result;
use crate::conflicts::commands::list;
use crate::conflicts::commands::list::ConflictView;
use crate::conflicts::forecasts::GraphWait;

const MAX_TOLD: usize = 5;

pub(super) fn tell(visit: &mut HookCall, paths: &[String], can_tell: bool) -> Result<()> {
    let (project, policy) = (visit.call.project, visit.call.enabled_policy()?);
    summaries::refresh_written(project, &policy, paths)?;
    if !can_tell {
        return Ok(());
    }
    let mut open = project.ledger.read(&policy, |state| {
        let here = visit.call.caller.viewer(project, state)?.checkout_id();
        here.map_or(Ok(Vec::new()), |here| {
            list::open(project, state, Some(here), GraphWait::IfLikely)
        })
    })?;
    // The holder has a notice of that, and the other side was refused.
    open.retain(|conflict| conflict.code != Code::ACC102);
    if open.is_empty() {
        return Ok(());
    }
    visit.write(|_, at| {
        let news: Vec<&ConflictView> =
            open.iter().filter(|conflict| at.session.told.insert(conflict.id.clone())).collect();
        for conflict in news.iter().take(MAX_TOLD) {
            let own = conflict
                .sides
                .iter()
                .filter(|side| side.checkout.as_ref() == Some(&at.checkout.root));
            let places: Vec<String> =
                own.flat_map(|side| &side.places).take(3).map(ToString::to_string).collect();
            at.said.push(format!(
                "{}: {}. Your side is at {}.",
                conflict.code,
                conflict.message,
                places.join(", ")
            ));
        }
        at.said.extend((!news.is_empty()).then(|| {
            "Keep your change compatible if you can, or tell the user. `acc-lsp \
             conflicts` lists them all."
                .to_owned()
        }));
        Ok(())
    })?;
    Ok(())
}
