//! What holds for the schedule of any plan over any imports.

use std::io;

use acc_analyzers::{Files, Language};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::claims::rules::task_spec::Spec;
use crate::graph::rules::graph::{Disk, Graph};
use crate::tasks::rules::tasks::spec::Promise;

const FILES: [&str; 8] =
    ["a/x.ts", "a/y.ts", "ab/x.ts", "b/x.ts", "b/y.ts", "c/x.ts", "d/x.ts", "e/x.ts"];
const DIRS: [&str; 6] = ["a", "ab", "b", "c", "new", "new/deep"];

#[derive(Clone, Debug)]
struct Case {
    /// Importer and imported, as positions in `FILES`.
    edges: Vec<(usize, usize)>,
    plan: Vec<Planned>,
    is_transitive: bool,
    width: usize,
}

impl Files for Case {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let at = FILES.iter().position(|file| *file == path).ok_or(io::ErrorKind::NotFound)?;
        let own = self.edges.iter().filter(|(from, _)| *from == at);
        Ok(own.map(|(_, to)| format!("import '../{}'\n", FILES[*to])).collect::<String>().into())
    }
}

impl Disk for Case {
    fn exists(&self, path: &str) -> bool {
        FILES.iter().any(|file| scope::contains(path, file))
    }
}

impl Case {
    fn schedule(&self) -> Result<Schedule, Vec<usize>> {
        let graph = Graph::build(FILES.map(String::from).into(), self, &Language::ALL);
        let imports = Imports::find(&graph, &self.plan);
        schedule(&self.plan, &imports, self.is_transitive, self.width).map_err(|Cycle(ring)| ring)
    }

    fn writes(&self, task: usize, file: usize) -> bool {
        self.plan[task].scopes.iter().any(|scope| scope.covers(FILES[file]))
    }

    fn overlap(&self, one: usize, other: usize) -> bool {
        let (one, other) = (&self.plan[one], &self.plan[other]);
        let mut theirs = other.scopes.iter().chain(&other.reads);
        theirs.any(|theirs| one.scopes.iter().any(|own| own.overlaps(theirs)))
    }

    /// Whether a file of `task` alone imports one of `on` alone, which has made no promise.
    fn imports(&self, task: usize, on: usize) -> bool {
        let is_only = |own, other, file| self.writes(own, file) && !self.writes(other, file);
        self.plan[on].spec.interface.is_none()
            && self
                .edges
                .iter()
                .any(|(from, to)| is_only(task, on, *from) && is_only(on, task, *to))
    }

    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let tasks = 0..self.plan.len();
        tasks.clone().flat_map(move |a| tasks.clone().map(move |b| (a, b))).filter(|(a, b)| a != b)
    }
}

fn cases(max_depends_on: usize) -> impl Strategy<Value = Case> {
    let scopes = |count| {
        let place = select([&FILES[..], &DIRS].concat());
        vec(place.prop_map(|path| serde_json::from_value(json!({ "path": path })).unwrap()), count)
    };
    let depends_on = prop_oneof![3 => Just(Vec::new()), 1 => vec(0..64_usize, 0..=max_depends_on)];
    let task = (scopes(0..3), scopes(0..2), depends_on, prop::bool::weighted(0.2)).prop_map(
        |(scopes, reads, depends_on, is_stable)| {
            let spec = Spec { interface: is_stable.then_some(Promise::Stable), ..Spec::default() };
            Planned { spec, scopes, reads, depends_on, ..Planned::default() }
        },
    );
    let edges = vec((0..FILES.len(), 0..FILES.len()), 0..12);
    (edges, vec(task, 1..10), any::<bool>(), 1..6_usize).prop_map(
        |(edges, mut plan, is_transitive, width)| {
            let count = plan.len();
            plan.iter_mut().flat_map(|task| &mut task.depends_on).for_each(|on| *on %= count);
            Case { edges, plan, is_transitive, width }
        },
    )
}

fn wave_of(schedule: &Schedule, task: usize) -> usize {
    schedule.waves.iter().position(|wave| wave.contains(&task)).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_wave_holds_tasks_that_overlap_or_depend_on_each_other(case in cases(2)) {
        let schedule = match case.schedule() {
            Ok(schedule) => schedule,
            Err(ring) => {
                for (task, on) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                    prop_assert!(case.plan[*task].depends_on.contains(on), "no cycle: {ring:?}");
                }
                return Ok(());
            }
        };
        let mut all = schedule.waves.concat();
        all.sort_unstable();
        prop_assert_eq!(all, Vec::from_iter(0..case.plan.len()));
        prop_assert!(schedule.waves.iter().all(|wave| (1..=case.width).contains(&wave.len())));
        for (task, other) in case.pairs() {
            let (own, theirs) = (wave_of(&schedule, task), wave_of(&schedule, other));
            prop_assert!(!case.plan[task].depends_on.contains(&other) || theirs < own);
            let are_tied = case.overlap(task, other) || case.imports(task, other);
            prop_assert!(!are_tied || own != theirs, "{task} and {other} in {schedule:?}");
        }
    }

    #[test]
    fn a_dependency_goes_first_unless_one_owner_has_both(case in cases(0)) {
        let schedule = case.schedule().unwrap();
        for (task, on) in case.pairs().filter(|(task, on)| case.imports(*task, *on)) {
            let are_mates = schedule.groups.iter().any(|it| it.contains(&task) && it.contains(&on));
            let is_after = wave_of(&schedule, on) < wave_of(&schedule, task);
            prop_assert_eq!(is_after, !are_mates || on < task, "{} on {}: {:?}", task, on, schedule);
        }
    }

    #[test]
    fn every_wait_has_a_true_reason(case in cases(1)) {
        let Ok(schedule) = case.schedule() else { return Ok(()) };
        let number = |link: &Link| FILES.iter().position(|file| **file == *link.path).unwrap();
        for (task, waits) in schedule.waits.iter().enumerate() {
            let earliest = waits.iter().map(|wait| wave_of(&schedule, wait.on) + 1).max();
            let is_late = wave_of(&schedule, task) > earliest.unwrap_or(0);
            prop_assert_eq!(is_late, schedule.crowded_out.contains(&task));
            for Wait { on, why } in waits {
                let is_true = match why {
                    Why::DependsOn => case.plan[task].depends_on.contains(on),
                    Why::Overlap { .. } => case.overlap(task, *on) || case.overlap(*on, task),
                    Why::Import { chain } | Why::Mutual { chain } => {
                        let files: Vec<usize> = chain.iter().map(number).collect();
                        let ends_there = case.writes(*on, files[files.len() - 1]);
                        case.writes(task, files[0])
                            && (ends_there || matches!(why, Why::Mutual { .. }))
                            && (case.is_transitive || files.len() == 2)
                            && files.windows(2).all(|it| case.edges.contains(&(it[0], it[1])))
                    }
                };
                prop_assert!(is_true, "{task} on {on}: {why:?}");
            }
        }
    }

    #[test]
    fn the_same_plan_gives_the_same_schedule(case in cases(2)) {
        prop_assert_eq!(case.schedule(), case.schedule());
    }
}
