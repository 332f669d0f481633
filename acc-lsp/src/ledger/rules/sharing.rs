//! Which records leave a clone, and how they are marked as its own.

use serde_json::{Value as Json, json};

use super::records::{Row, decode, encode};
use crate::common::error::Result;
use crate::common::machine::Machine;

/// The kind under which an event is translated.
const EVENT: &str = "event";

/// A kind that is not here stays on its machine. `docs/team.md` says what each one holds.
const SHARED: [&str; 26] = [
    "baseline",
    "behind",
    "breach",
    "change",
    "checkout",
    "claim",
    "content",
    "counter",
    "decided",
    "discovery",
    "edition",
    "ended_claim",
    "gap",
    "handoff",
    "history",
    "interface",
    "landing",
    "limit",
    "moved",
    "notice",
    "offer",
    "reply",
    "task",
    "trespass",
    "waiting",
    "worker",
];

pub fn is_shared(kind: &str) -> bool {
    SHARED.contains(&kind)
}

/// Whether a local record says where work is saved or what may run. Such a record is kept when the
/// database has lost workers, to which the rest may refer, and is never taken from the database.
pub fn is_protected(kind: &str) -> bool {
    ["job", "clash", "hold", "policy", "approval"].contains(&kind)
}

/// The texts that mean something only on one machine, each with the form that it has elsewhere.
/// No worktree's or branch's name has a colon, so a marked checkout is never taken for one here.
fn marked_fields(kind: &str) -> &'static [(&'static str, &'static str)] {
    match kind {
        "worker" => &[("/name", "{}@MACHINE")],
        "checkout" => &[("/name", "{}:MACHINE"), ("/root", "MACHINE:{}")],
        "handoff" | "discovery" => &[("/worker", "{}@MACHINE")],
        "notice" => &[("/notice/message", "On MACHINE: {}")],
        EVENT => &[("/worker", "{}@MACHINE"), ("/message", "On MACHINE: {}")],
        _ => &[],
    }
}

/// The database holds every record as other machines see it.
#[derive(Clone, Copy, PartialEq)]
pub enum SyncDirection {
    Out,
    In,
}

impl SyncDirection {
    pub fn row(self, here: &Machine, kind: &str, mut row: Row) -> Result<Row> {
        let Some(body) = self.translate(here, kind, &row.body)? else { return Ok(row) };
        if ["worker", "checkout"].contains(&kind) {
            row.place = body["name"].as_str().map(str::to_lowercase);
        }
        Ok(Row { body: encode(&body)?, ..row })
    }

    pub fn event(self, here: &Machine, body: String) -> Result<String> {
        self.translate(here, EVENT, &body)?.map_or(Ok(body), |body| encode(&body))
    }

    /// Returns a record as the other side sees it, if that differs.
    fn translate(self, here: &Machine, kind: &str, body: &str) -> Result<Option<Json>> {
        let (fields, has_process) = (marked_fields(kind), body.contains("\"pid\":"));
        if fields.is_empty() && !has_process {
            return Ok(None);
        }
        let mut body: Json = decode(kind, body)?;
        if has_process {
            self.processes(here, &mut body);
        }
        if !fields.is_empty()
            && let Some(name) = self.mark(here, &mut body)
        {
            for (pointer, form) in fields {
                let (before, after) = form.split_once("{}").unwrap_or_default();
                let [before, after] = [before, after].map(|it| it.replace("MACHINE", &name));
                let Some(Json::String(text)) = body.pointer_mut(pointer) else { continue };
                *text = match self {
                    Self::Out => format!("{before}{text}{after}"),
                    Self::In => {
                        let plain =
                            text.strip_prefix(&before).and_then(|it| it.strip_suffix(&after));
                        plain.unwrap_or(text).to_owned()
                    }
                };
            }
        }
        Ok(Some(body))
    }

    /// Two machines can record the same host, and would then look for each other's processes.
    fn processes(self, here: &Machine, value: &mut Json) {
        match value {
            Json::Object(fields) if fields.contains_key("pid") && fields.contains_key("host") => {
                self.mark(here, value);
            }
            Json::Object(fields) => fields.values_mut().for_each(|it| self.processes(here, it)),
            Json::Array(items) => items.iter_mut().for_each(|it| self.processes(here, it)),
            _ => {}
        }
    }

    /// Adds or removes the mark of `here`, and returns the name in it. Others' marks stay.
    fn mark(self, here: &Machine, object: &mut Json) -> Option<String> {
        let fields = object.as_object_mut()?;
        match (self, fields.get("machine")) {
            (Self::Out, None) => {
                fields.insert("machine".into(), json!(here));
                Some(here.name.clone())
            }
            (Self::In, Some(machine)) if machine["id"] == here.id => {
                fields.remove("machine")?["name"].as_str().map(str::to_owned)
            }
            _ => None,
        }
    }
}

/// The two kinds of record that a mirror reads itself, to drop the jobs of lost workers.
pub const WORKER: &str = "worker";
pub const JOB: &str = "job";

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// Also after another machine has rewritten it, and this one has been renamed.
        #[test]
        fn a_record_comes_home_as_it_left(name in "[a-zA-Z@:{} é\"]{1,12}", host in "[a-z@{}]{1,4}") {
            let machine = |id: &str, name: &str| Machine { id: id.into(), name: name.into() };
            let (here, there) = (machine("1", &host), machine("2", &host));
            let body = json!({ "name": name, "processes": [{ "host": "h", "pid": 1 }] });
            let place = Some(name.to_lowercase());
            let row = Row { id: "1".into(), place, owner: None, body: body.to_string() };
            let pass = |way: SyncDirection, machine, row| way.row(machine, "worker", row).unwrap();

            let abroad = pass(SyncDirection::In, &there, pass(SyncDirection::Out, &here, row.clone()));
            let seen: Json = decode("", &abroad.body).unwrap();
            prop_assert_eq!(&seen["name"], &json!(format!("{name}@{host}")));
            prop_assert_eq!(&seen["processes"][0]["machine"]["id"], "1");
            let renamed = machine("1", "renamed");
            prop_assert_eq!(pass(SyncDirection::In, &renamed, pass(SyncDirection::Out, &there, abroad)), row);
        }
    }
}
