//! What the lasting servers and the ledger hold, and whether it grows.

use std::time::Duration;
use std::{fmt, fs};

use acc_tests::{Editor, watches};
use rusqlite::{Connection, OpenFlags};

use super::team::Team;
use crate::kit::{Table, cpu_time, resident_megabytes};

/// The records that are kept for a week or longer on purpose, as `docs/limits.md` says.
const HISTORY: &str = "kind IN ('ended_claim', 'notice', 'offer', 'worker')";

enum Bound {
    /// By how many percent it may rise.
    Rise(f64),
    /// What it may never pass, for something that is emptied from time to time.
    Peak(f64),
    None,
}

const GAUGES: [(&str, Bound); 8] = [
    ("resident memory, MB", Bound::Rise(10.0)),
    ("descriptors", Bound::Rise(10.0)),
    ("threads", Bound::Rise(10.0)),
    ("inotify watches", Bound::Rise(10.0)),
    ("files beside the ledger", Bound::Rise(10.0)),
    ("write-ahead log, kB", Bound::Peak(4000.0)),
    ("current records, kB", Bound::Rise(25.0)),
    ("history, kB", Bound::None),
];

/// A value for each of [`GAUGES`], summed over the servers.
pub(super) struct Reading([f64; GAUGES.len()]);

impl Reading {
    pub(super) fn take(team: &Team) -> Self {
        let sum = |of: &dyn Fn(u32) -> f64| servers(team).map(of).sum::<f64>();
        let entries = |dir: &str| {
            sum(&|pid| fs::read_dir(format!("/proc/{pid}/{dir}")).unwrap().count() as f64)
        };
        let state = team.main().below(".git/acc");
        let files = ["", "posts"].map(|dir| fs::read_dir(state.path(dir)).unwrap().count());
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY;
        let ledger = Connection::open_with_flags(state.path("ledger.db"), flags).unwrap();
        let kilobytes = |rows: &str| -> f64 {
            let sql = format!("SELECT total(length(body)) / 1000 FROM {rows}");
            ledger.query_row(&sql, [], |row| row.get(0)).unwrap()
        };
        Self([
            sum(&resident_megabytes),
            entries("fd"),
            entries("task"),
            sum(&|pid| watches(pid) as f64),
            files.iter().sum::<usize>() as f64,
            fs::metadata(state.path("ledger.db-wal")).unwrap().len() as f64 / 1000.0,
            kilobytes(&format!("records WHERE NOT {HISTORY}")),
            kilobytes(&format!("records WHERE {HISTORY}")) + kilobytes("events"),
        ])
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut named = GAUGES.iter().zip(self.0);
        named.try_for_each(|((name, _), value)| write!(f, "{name} {value:.0}; "))
    }
}

/// The first quarter is left out, since caches fill in it.
pub(super) fn table(readings: &[Reading]) -> Table {
    let header = ["All servers, as the median at rest", "Second quarter", "Last quarter", "Target"];
    let (mut table, quarter) = (Table::new("Growth", &header), (readings.len() / 4).max(1));
    for (at, (name, bound)) in GAUGES.into_iter().enumerate() {
        let [early, late] = [quarter, readings.len() - quarter].map(|from| {
            let mut values = Vec::from_iter(readings[from..][..quarter].iter().map(|it| it.0[at]));
            values.sort_by(f64::total_cmp);
            values[quarter / 2]
        });
        let cells: [&dyn ToString; _] = [&name, &early.round(), &late.round()];
        match bound {
            Bound::Rise(slack) => {
                let is_flat = late <= early * (1.0 + slack / 100.0);
                table.judged_row(&cells, &format!("at most {slack} % more"), is_flat);
            }
            Bound::Peak(most) => {
                let is_met = readings.iter().all(|reading| reading.0[at] <= most);
                table.judged_row(&cells, &format!("never above {most}"), is_met);
            }
            Bound::None => table.row(&[&cells[..], &[&""]].concat()),
        }
    }
    table
}

/// What this process, the servers and all that they have run have used so far.
pub(super) fn cpu(team: &Team) -> Duration {
    servers(team).chain([std::process::id()]).map(cpu_time).sum()
}

fn servers(team: &Team) -> impl Iterator<Item = u32> {
    team.editors().map(Editor::pid).chain([team.mcp.pid()])
}
