//! Measuring time and memory.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::fetch;

pub(crate) struct Samples(Vec<Duration>);

impl FromIterator<Duration> for Samples {
    fn from_iter<I: IntoIterator<Item = Duration>>(samples: I) -> Self {
        let mut sorted = Vec::from_iter(samples);
        sorted.sort();
        Self(sorted)
    }
}

impl Samples {
    /// By nearest rank, so it is always a time that was measured.
    pub(crate) fn percentile(&self, percent: usize) -> Duration {
        self.0[(self.0.len() * percent).div_ceil(100) - 1]
    }

    pub(crate) fn median(&self) -> Duration {
        self.percentile(50)
    }
}

pub(crate) fn show(time: Duration) -> String {
    let milliseconds = time.as_secs_f64() * 1e3;
    let digits = usize::from(milliseconds < 100.0) + usize::from(milliseconds < 2.0);
    format!("{milliseconds:.digits$} ms")
}

/// Each contender's median time. They take turns, so that other load on the machine falls on all
/// alike, after one round that is not counted and fills the system's page cache.
pub(crate) fn race<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let times: Vec<_> = (0..=rounds).map(|_| contenders.each_mut().map(|run| run())).collect();
    std::array::from_fn(|at| Samples::from_iter(times[1..].iter().map(|all| all[at])).median())
}

/// From the start of a process to its end. Its output is discarded.
#[track_caller]
pub(crate) fn time(command: &mut Command) -> Duration {
    let start = Instant::now();
    run(command.stdout(Stdio::null()));
    start.elapsed()
}

#[track_caller]
pub(crate) fn stdout(command: &mut Command) -> Vec<u8> {
    run(command.stdout(Stdio::piped())).stdout
}

/// The largest resident set of one run. A child of this process would start from our own peak,
/// so GNU time stands between.
pub(crate) fn peak_megabytes(command: &Command) -> f64 {
    let mut timed = Command::new(fetch::conda("time", "1.10", "time"));
    timed.args(["--format", "%M"]).arg(command.get_program()).args(command.get_args());
    timed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.current_dir(command.get_current_dir().unwrap()).stdout(Stdio::null());
    let said = String::from_utf8(run(&mut timed).stderr).unwrap();
    said.lines().last().unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

pub(crate) fn resident_megabytes(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// What a running process and its finished children have used, in Linux's steps of 10 ms.
pub(crate) fn cpu_time(pid: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).expect("this needs Linux's /proc");
    let after_name = stat.rsplit(')').next().unwrap().split_whitespace();
    let ticks: u64 = after_name.skip(11).take(4).map(|field| field.parse::<u64>().unwrap()).sum();
    Duration::from_millis(ticks * 10)
}

/// What each process uses from now on for `span`, to the nanosecond and without its children.
/// Linux gives that only for threads, and forgets one that ends, so they are sampled throughout.
pub(crate) fn cpu_time_over(pids: &[u32], span: Duration) -> Vec<Duration> {
    let threads = |pid: &u32| {
        let listed = fs::read_dir(format!("/proc/{pid}/task")).expect("this needs Linux's /proc");
        BTreeMap::from_iter(listed.flatten().filter_map(|thread| {
            let stat = fs::read_to_string(thread.path().join("schedstat")).ok()?;
            Some((thread.file_name(), Duration::from_nanos(stat.split(' ').next()?.parse().ok()?)))
        }))
    };
    let (before, start) = (Vec::from_iter(pids.iter().map(threads)), Instant::now());
    let mut after = before.clone();
    while start.elapsed() < span {
        sleep(Duration::from_millis(100));
        after.iter_mut().zip(pids).for_each(|(known, pid)| known.extend(threads(pid)));
    }
    let total = |threads: &BTreeMap<_, Duration>| threads.values().sum::<Duration>();
    after.iter().zip(&before).map(|(after, before)| total(after) - total(before)).collect()
}

/// Until servers use under a twentieth of a core each, for longer than their slow poll.
pub(crate) fn wait_until_idle(pids: &[u32]) {
    const WINDOW: Duration = Duration::from_millis(2500);
    let used = || pids.iter().copied().map(cpu_time).sum::<Duration>();
    let is_idle = |_| {
        let before = used();
        sleep(WINDOW);
        used() - before < WINDOW / 20 * pids.len() as u32
    };
    assert!((0..100).any(is_idle), "the servers never come to rest");
}

#[track_caller]
fn run(command: &mut Command) -> std::process::Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}
