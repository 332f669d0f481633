//! The upkeep that every project is opened with. It is here because no later feature has records
//! that a move to a team's ledger must renumber.

use super::rules::move_to_team;
use crate::changes::refresh;
use crate::changes::rules::changes;
use crate::claims::rules::{claims, clock};
use crate::ledger::WriteRules;
use crate::project::upkeep::Upkeep;

pub static UPKEEP: Upkeep = Upkeep {
    write_rules: WriteRules {
        check_clock: clock::follow,
        move_in: move_to_team::move_in,
        forget_checkout: changes::forget,
    },
    has_claims: |state| Ok(!claims::all(state)?.is_empty()),
    refresh: refresh::refresh,
};
