//! Whether what each server shows is what `check` reports.

use std::collections::BTreeSet;
use std::process::Command;

use acc_tests::{CONFIG, Checkout, Editor, Json, Reply, uri};

use super::team::Team;

/// The place and code of each diagnostic, and its message.
type Found = BTreeSet<(String, String)>;

/// How many diagnostics there are, and those that only one side has.
pub(super) fn judge(team: &Team) -> (usize, Vec<String>) {
    let members = team.members.iter().filter_map(|it| Some((it, shown(it.editor.as_ref()?))));
    let (mut count, mut differences) = (0, Vec::new());
    // All servers are read first, because `check` would repair a stale ledger for them.
    for (member, shown) in Vec::from_iter(members) {
        let mut check =
            member.checkout.acc_command(&["check", "--exit-zero", "--worker", &member.name]);
        let mut compare = |shown: &Found, reported: &Found, by: &str| {
            for odd @ (place, message) in shown.symmetric_difference(reported) {
                let side = if shown.contains(odd) { "its server" } else { by };
                differences
                    .push(format!("For `{}`, only {side} has {place} {message}", member.name));
            }
        };
        count += shown.len();
        compare(&shown, &reported(&member.checkout, &mut check), "`check`");
        // A summary that is wrong in the ledger would be so for both.
        let empty = tempfile::tempdir_in(&member.checkout.sandbox.root).unwrap();
        let afresh = reported(&member.checkout, check.env("ACC_STATE_DIR", empty.path()));
        compare(&forecasts(shown), &forecasts(afresh), "`check` on an empty ledger");
    }
    (count, differences)
}

fn shown(editor: &Editor) -> Found {
    let mut all = BTreeSet::new();
    for (uri, diagnostics) in editor.all_diagnostics() {
        let line = |found: &Json| found["range"]["start"]["line"].as_u64().unwrap() + 1;
        all.extend(diagnostics.iter().map(|found| describe(&uri, line(found), found)));
    }
    all
}

fn reported(checkout: &Checkout, check: &mut Command) -> Found {
    let report = Reply::from(check.output().unwrap()).ok();
    let file = |place: &Json| {
        let root = place["checkout"].as_str().map_or(checkout.root.clone(), Into::into);
        root.join(place["path"].as_str().unwrap())
    };
    let place = |found: &Json| {
        // With no file open, an editor has a directory's diagnostic on a related file or the config.
        let place = match found["range"].is_null() && !file(found).is_file() {
            true => found["related"].get(0),
            false => Some(found),
        };
        let path = place.map_or(checkout.path(CONFIG), file);
        let last = std::fs::read_to_string(&path).unwrap_or_default().split('\n').count() as u64;
        let line = place.and_then(|place| place["range"]["start"]["line"].as_u64()).unwrap_or(1);
        describe(&uri(path), line.min(last), found)
    };
    let all = report["diagnostics"].as_array().unwrap().iter();
    // Code under no contract is reported by `check` alone.
    all.filter(|found| found["code"] != "ACC072").map(place).collect()
}

/// Those that follow from the checkouts alone, without their messages, which name workers.
fn forecasts(all: Found) -> Found {
    let is_forecast = |place: &String| place.ends_with("ACC106") || place.ends_with("ACC107");
    all.into_iter().filter(|it| is_forecast(&it.0)).map(|it| (it.0, String::new())).collect()
}

fn describe(uri: &str, line: u64, found: &Json) -> (String, String) {
    (format!("{uri}:{line} {}", found["code"].as_str().unwrap()), found["message"].to_string())
}
