//! Half an hour of a busy team, to find what grows, what disturbs git and what goes stale.
//!
//! The run is cut into rounds. After each the team rests, the servers are measured, and what they
//! show is held against `check`.

mod agreement;
mod calls;
mod gauges;
mod git;
mod project;
mod team;

use std::thread::sleep;
use std::time::{Duration, Instant};

use self::gauges::Reading;
use self::team::Team;
use crate::kit::{Report, Table};

/// The share of one core that the servers, git and this process may use together.
const PACE: f64 = 0.5;

pub(crate) fn run(report: &mut Report) {
    let setting = |name: &str, default: u64| {
        std::env::var(name).map_or(default, |it| it.parse().expect("settings are whole numbers"))
    };
    let (minutes, seed) = (setting("MINUTES", 30), setting("SEED", 1));
    let (mut team, start) = (Team::gather(seed), Instant::now());
    let (mut readings, mut compared, mut differing) = (Vec::new(), 0, 0);
    let round = Duration::from_secs(minutes.max(5));
    while start.elapsed().as_secs() < minutes * 60 || readings.len() < 2 {
        work(&mut team, round);
        team.rest();
        let reading = Reading::take(&team);
        let (count, differences) = agreement::judge(&team);
        eprintln!("{:>5} s, step {}: {reading}", start.elapsed().as_secs(), team.steps);
        differences.iter().for_each(|difference| eprintln!("{difference}"));
        (compared, differing) = (compared + count, differing + differences.len());
        readings.push(reading);
    }

    let title =
        format!("{minutes} minutes, seed {seed}, {} rounds, {} steps", readings.len(), team.steps);
    let mut table = Table::new(title, &["What", "Count", "Wrong", "Target"]);
    for (what, count, wrong) in [
        ("git commands", team.git.commands, team.git.failures),
        ("requests, commands and hooks", team.calls.count, team.calls.faults),
        ("diagnostics held against `check`", compared, differing),
    ] {
        table.judged_row(&[&what, &count, &wrong], "none", wrong == 0);
    }
    report.add(table);
    report.add(gauges::table(&readings));
}

/// Steps come in bursts with no pause, since that is when processes get in each other's way.
fn work(team: &mut Team, round: Duration) {
    let (start, before) = (Instant::now(), gauges::cpu(team));
    while start.elapsed() < round {
        team.burst();
        while (gauges::cpu(team) - before).as_secs_f64() > start.elapsed().as_secs_f64() * PACE {
            sleep(Duration::from_millis(50));
        }
    }
}
