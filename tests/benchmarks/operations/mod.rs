//! Every operation through every interface that offers it, on three sizes of repository.

mod script;
mod sites;
mod visit;

use std::time::{Duration, Instant};

use self::script::{Group, groups};
use self::sites::Site;
use self::visit::{Door, Visit};
use crate::kit::{Report, Samples, Table, show};

/// A group of operations is repeated until it has had this many rounds, or this much time.
const ROUNDS: usize = 31;
const PATIENCE: Duration = Duration::from_secs(1);

/// What an operation's cost may grow with.
#[derive(Clone, Copy)]
enum Growth {
    Nothing,
    /// The live claims, of which the two larger sites have equally many.
    Claims,
    /// The tasks that there have ever been, since it lists them.
    Tasks,
    Repository,
}

impl Growth {
    fn name(self) -> &'static str {
        match self {
            Self::Nothing => "nothing",
            Self::Claims => "claims",
            Self::Tasks => "tasks",
            Self::Repository => "repository",
        }
    }

    fn allows(self, [small, middle, large]: [Duration; 3]) -> bool {
        let alike = |other: Duration| large <= 2 * other + Duration::from_millis(1);
        match self {
            Self::Nothing => alike(small),
            Self::Claims => alike(middle),
            Self::Tasks => alike(small + Duration::from_micros(20) * sites::PAST_TASKS as u32),
            Self::Repository => large <= 15 * middle,
        }
    }
}

struct Row {
    name: &'static str,
    growth: Growth,
    /// By door, then by site.
    times: [[Vec<Duration>; 3]; Door::ALL.len()],
}

pub(crate) fn run(report: &mut Report) {
    let (sites, mut rows) = (Site::all(), Vec::new());
    // One door at a time, so that no server of ours takes a core from a command.
    for door in Door::ALL {
        eprintln!("Timing {door:?}");
        let mut visits = sites.each_ref().map(|site| Visit::begin(site, door));
        for group in groups(door) {
            repeat(group, &mut visits);
        }
        for (site, visit) in visits.into_iter().enumerate() {
            for (name, growth, time) in visit.end() {
                let at = rows.iter().position(|row: &Row| row.name == name).unwrap_or_else(|| {
                    rows.push(Row { name, growth, times: Default::default() });
                    rows.len() - 1
                });
                rows[at].times[door as usize][site].push(time);
            }
        }
    }
    let mut table = Table::new(
        "Median milliseconds on the small repository / homeassistant / the large one",
        &["Operation", "CLI", "LSP", "MCP", "Hook", "May grow with"],
    );
    for Row { name, growth, times } in rows {
        let median = |times: Vec<Duration>| Samples::from_iter(times).median();
        let medians = times.map(|door| (!door[0].is_empty()).then(|| door.map(median)));
        let is_met = medians.iter().flatten().all(|times| growth.allows(*times));
        let cell = |times: [Duration; 3]| times.map(show).join(" / ").replace(" ms", "");
        let [cli, lsp, mcp, hook] = medians.map(|door| door.map(cell).unwrap_or_default());
        table.judged_row(&[&name, &cli, &lsp, &mcp, &hook], growth.name(), is_met);
    }
    report.add(table);
}

/// The sites take turns, so that other load on the machine falls on all alike.
fn repeat(group: Group, visits: &mut [Visit; 3]) {
    let mut spent = [Duration::ZERO; 3];
    for _ in 0..ROUNDS {
        for (visit, spent) in visits.iter_mut().zip(&mut spent).filter(|it| *it.1 < PATIENCE) {
            let start = Instant::now();
            group(visit);
            *spent += start.elapsed();
        }
    }
}
