//! What holds after any sequence of requests, on a ledger in memory with a clock of its own.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::OnConflict::{Queue, Refuse, TakeOver};
use super::*;
use crate::common::error::FailureKind;
use crate::config::Policy;
use crate::ledger::rules::records::{Label, Records, Row};

const NAMES: [&str; 5] = ["ada", "bob", "cy", "di", "ed"];
const PATHS: [&str; 11] =
    ["a", "a/x", "a/y", "ab", "b", "b#T", "b#T.m", "b#Tm", "a/y#f", "a/x/deep", "."];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tables {
    /// Place, owner and body, by kind and id.
    rows: BTreeMap<(String, String), [Option<String>; 3]>,
    events: Vec<String>,
}

impl Records for RefCell<Tables> {
    fn select(&self, kind: &str, filter: Filter) -> Result<Vec<String>> {
        let body = |label: Label| self.borrow().rows[&(kind.to_owned(), label.id)][2].clone();
        Ok(self.labels(kind, filter)?.into_iter().filter_map(body).collect())
    }

    fn labels(&self, kind: &str, filter: Filter) -> Result<Vec<Label>> {
        let tables = self.borrow();
        let from = tables.rows.range((kind.to_owned(), String::new())..);
        let of_kind = from.take_while(|((other, _), _)| other == kind);
        let chosen = of_kind.filter(|((_, id), [place, owner, _])| match filter {
            Filter::All => true,
            Filter::Id(wanted) => id == wanted,
            Filter::Place(wanted) => place.as_deref() == Some(wanted),
            Filter::Below(dir) => place.iter().any(|place| place.starts_with(&format!("{dir}/"))),
            Filter::Owner(wanted) => owner.as_deref() == Some(wanted),
        });
        Ok(chosen
            .map(|((_, id), [place, owner, _])| Label {
                id: id.clone(),
                place: place.clone(),
                owner: owner.clone(),
            })
            .collect())
    }

    fn count(&self, kind: &str, filter: Filter) -> Result<usize> {
        Ok(self.select(kind, filter)?.len())
    }

    fn put(&self, kind: &str, Row { id, place, owner, body }: Row) -> Result<()> {
        self.borrow_mut().rows.insert((kind.to_owned(), id), [place, owner, Some(body)]);
        Ok(())
    }

    fn delete(&self, kind: &str, id: &str) -> Result<()> {
        self.borrow_mut().rows.remove(&(kind.to_owned(), id.to_owned()));
        Ok(())
    }

    fn append(&self, event: &str) -> Result<()> {
        self.borrow_mut().events.push(event.to_owned());
        Ok(())
    }

    fn events(&self, cursor: u64, limit: usize) -> Result<Vec<(u64, String)>> {
        let mut past: Vec<_> = (1..).zip(self.borrow().events.clone()).collect();
        past.retain(|(seq, _)| *seq > cursor);
        Ok(past.split_off(past.len().saturating_sub(limit)))
    }
}

#[derive(Clone, Debug)]
struct Ask {
    paths: Vec<&'static str>,
    mode: Mode,
    automatic: bool,
    checkout: CheckoutId,
    lease: u64,
    on_conflict: OnConflict,
}

#[derive(Clone, Debug)]
enum Step {
    Claim(Ask),
    /// A coordinator's claim for this worker, which is not that worker's activity.
    ClaimFor(&'static str, Ask),
    Release(&'static str),
    ReleaseAll,
    ForceRelease(&'static str),
    Renew,
    JoinUnder(&'static str),
    Leave,
    /// Seconds pass.
    Clock(u64),
}

struct World {
    tables: RefCell<Tables>,
    policy: Policy,
    now: Time,
}

impl World {
    fn new(max_concurrency: u32) -> Self {
        let policy = Policy { max_concurrency, max_depth: 3, ..Policy::default() };
        Self { tables: RefCell::default(), policy, now: Time(1) }
    }

    fn state(&self) -> State<'_> {
        State::new(&self.tables, self.now, &self.policy, |_| None)
    }

    /// One transaction, in the order that operations keep. An error undoes it.
    fn take(&mut self, name: &str, step: &Step) {
        if let Step::Clock(seconds) = step {
            self.now = self.now + Period::seconds(*seconds);
            return;
        }
        let before = self.tables.borrow().clone();
        if let Err(error) = self.transact(name, step) {
            assert!(matches!(error.kind, FailureKind::Refused | FailureKind::Usage), "{error}");
            self.tables.replace(before);
        }
    }

    fn transact(&self, name: &str, step: &Step) -> Result<()> {
        let state = &mut self.state();
        let worker = workers::enrol(state, name)?;
        let worker = workers::touch(state, &worker, self.now)?;
        settle(state)?;
        match step {
            Step::Claim(ask) => self.ask(state, name, ask)?,
            Step::ClaimFor(other, ask) => self.ask(state, other, ask)?,
            Step::Release(path) => drop(release(state, &worker, &[scope(path)])?),
            Step::ReleaseAll => drop(release_all(state, &worker)?),
            Step::ForceRelease(path) => drop(force_release(state, &worker, &[scope(path)])?),
            Step::Renew => renew(state, &worker, &[], None)?,
            Step::JoinUnder(parent) => {
                let parent = workers::known(state, parent)?;
                drop(workers::set_parent(state, name, &parent)?);
            }
            Step::Leave => drop(workers::leave(state, &worker, &worker)?),
            Step::Clock(_) => {}
        }
        settle(state)?;
        assert_nobody_waits_in_a_circle(state)
    }

    /// Makes the request, and checks the decision against what was there before.
    fn ask(&self, state: &mut State, name: &str, ask: &Ask) -> Result<()> {
        let worker = workers::enrol(state, name)?;
        let terms = Terms {
            worker: worker.id,
            mode: ask.mode,
            lease: Period::seconds(ask.lease),
            note: None,
            task: None,
            checkout: Some(ask.checkout),
            automatic: ask.automatic,
            process: None,
        };
        let asked = Request { scopes: ask.paths.iter().copied().map(scope).collect(), terms };
        let (before, held, line) = (self.tables.borrow().clone(), all(state)?, waiting(state)?);
        match request(state, &asked, ask.on_conflict, None)? {
            // This also ends a place in the queue that the same request had from another checkout.
            Decision::Refused(Obstacle::Deadlock(_)) => {
                assert_eq!(listed(&all(state)?), listed(&held))
            }
            Decision::Refused(obstacle) => {
                assert_eq!(*self.tables.borrow(), before);
                if let Obstacle::Held(blockers) = obstacle {
                    assert_sharers_are_let_in(&asked, &held, &blockers);
                }
            }
            Decision::Queued { .. } => assert_eq!(listed(&all(state)?), listed(&held)),
            Decision::Granted { held: granted, .. } => {
                assert_eq!(granted.len(), ask.paths.len(), "granted whole");
                // Only someone whom the queue may be waiting for is let past it.
                let is_newcomer = worker.parent.is_none()
                    && held.iter().all(|held| held.holder.id != worker.id)
                    && line.iter().all(|waiting| waiting.worker() != worker.id);
                if is_newcomer && asked.terms.takes_seat() && ask.on_conflict != TakeOver {
                    let mut wanted = line.iter().flat_map(|waiting| &waiting.request.scopes);
                    assert!(!wanted.any(|scope| asked.overlaps(scope)), "overtook {line:#?}");
                }
            }
        }
        Ok(())
    }
}

fn scope(path: &str) -> Scope {
    let (path, symbol) = path.split_once('#').map_or((path, None), |(path, it)| (path, Some(it)));
    Scope { path: path.to_owned(), symbol: symbol.map(str::to_owned), ignore_case: false }
}

/// Works on the spelling, apart from `Scope`'s own rule.
fn overlap(a: &Scope, b: &Scope) -> bool {
    let steps = |scope: &Scope| -> Vec<String> {
        scope
            .to_string()
            .split(['/', '#', '.'])
            .filter(|it| !it.is_empty())
            .map(Into::into)
            .collect()
    };
    steps(a).iter().zip(steps(b)).all(|(a, b)| *a == b)
}

fn listed(held: &[Held]) -> Vec<String> {
    held.iter().map(|held| format!("{} {}", held.holder.name, held.claim.scope)).collect()
}

fn are_related(state: &State, a: WorkerId, b: WorkerId) -> Result<bool> {
    Ok(workers::descends_from(state, a, b)? || workers::descends_from(state, b, a)?)
}

fn assert_writers_are_apart(state: &State) -> Result<()> {
    let mut writing: Vec<Claim> = all(state)?.into_iter().map(|held| held.claim).collect();
    writing.retain(|claim| claim.terms.mode == Mode::Write);
    for (at, a) in writing.iter().enumerate() {
        for b in writing[..at].iter().filter(|b| overlap(&a.scope, &b.scope)) {
            let meet =
                a.terms.checkout == b.terms.checkout || !(a.terms.automatic || b.terms.automatic);
            // Only an edit may go beside another claim, and only where symbols divide the file.
            let share = |edit: &Claim, other: &Claim| {
                edit.terms.automatic
                    && (other.scope.symbol.is_some() || (other.terms.automatic && other.is_shared))
            };
            let meet = meet && !share(a, b) && !share(b, a);
            assert!(!meet || are_related(state, a.terms.worker, b.terms.worker)?, "{a:#?} {b:#?}");
        }
    }
    Ok(())
}

/// No edit keeps a worker from a symbol or from its file, and no symbol keeps an edit out.
fn assert_sharers_are_let_in(asked: &Request, held: &[Held], blockers: &[Held]) {
    let [scope] = &asked.scopes[..] else { return };
    let holds_symbol = held.iter().any(|Held { claim, .. }| {
        claim.terms.worker == asked.terms.worker
            && claim.terms.takes_seat()
            && claim.scope.symbol.is_some()
            && claim.scope.path == scope.path
    });
    let shares = scope.symbol.is_some() || (asked.terms.automatic && holds_symbol);
    for Held { claim, .. } in blockers {
        assert!(overlap(scope, &claim.scope), "{asked:#?} {claim:#?}");
        assert!(!(shares && claim.terms.automatic), "{asked:#?} {claim:#?}");
        assert!(!asked.terms.automatic || claim.scope.symbol.is_none(), "{asked:#?} {claim:#?}");
    }
}

fn assert_seats_match_claims(state: &State) -> Result<()> {
    let mut at_work = 0;
    for worker in state.find::<Worker>(Filter::All)? {
        let claims: Vec<Claim> = state.owned_by(worker.id)?;
        let seats = claims.iter().filter(|claim| claim.terms.takes_seat()).count();
        assert_eq!(worker.seats as usize, seats, "{worker:#?}");
        assert!(!worker.left || claims.is_empty(), "{worker:#?}");
        let held = held_by(state, worker.id)?;
        at_work += u32::from(held.iter().any(|held| held.claim.terms.takes_seat()));
    }
    assert!(at_work <= state.policy.max_concurrency, "{at_work} agents at work");
    Ok(())
}

/// Workers who wait for nobody can finish, and then so can those who waited only for them.
fn assert_nobody_waits_in_a_circle(state: &State) -> Result<()> {
    let mut waits = Vec::new();
    for waiting in waiting(state)? {
        let holders = grant::rivals(state, &waiting.request)?.0;
        waits.extend(holders.iter().map(|held| (waiting.worker(), held.holder.id)));
    }
    while !waits.is_empty() {
        let before = waits.clone();
        waits.retain(|(_, holder)| before.iter().any(|(waiter, _)| waiter == holder));
        assert!(waits.len() < before.len(), "deadlock: {waits:?}");
    }
    Ok(())
}

fn ask() -> impl Strategy<Value = Ask> {
    // Mostly narrow requests, so that several workers hold something and wait for each other.
    let paths = prop_oneof![
        8 => select(&PATHS[..9]).prop_map(|path| vec![path]),
        1 => proptest::sample::subsequence(&PATHS[..], 1..3),
    ];
    // Mode, whether automatic, and what to do on a conflict, as the operations combine them.
    let kind = prop_oneof![
        3 => Just((Mode::Write, false, Refuse)),
        6 => Just((Mode::Write, false, Queue)),
        1 => Just((Mode::Write, false, TakeOver)),
        1 => Just((Mode::Read, false, Refuse)),
        4 => Just((Mode::Write, true, Refuse)),
    ];
    (paths, kind, 1..3u64, select(&[10, 100][..])).prop_map(
        |(paths, (mode, automatic, on_conflict), checkout, lease)| Ask {
            // An edit takes the file.
            paths: if automatic { paths[0].split('#').take(1).collect() } else { paths },
            mode,
            automatic,
            checkout,
            lease,
            on_conflict,
        },
    )
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        16 => ask().prop_map(Step::Claim),
        8 => (select(&NAMES[..]), ask()).prop_map(|(name, ask)| Step::ClaimFor(name, ask)),
        3 => select(&PATHS[..]).prop_map(Step::Release),
        1 => Just(Step::ReleaseAll),
        1 => select(&PATHS[..]).prop_map(Step::ForceRelease),
        1 => Just(Step::Renew),
        6 => select(&NAMES[..2]).prop_map(Step::JoinUnder),
        1 => Just(Step::Leave),
        3 => (1..20u64).prop_map(Step::Clock),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn claims_stay_sound_after_any_steps(
        max_concurrency in 2..6u32,
        steps in proptest::collection::vec((select(&NAMES[..]), step()), 1..120),
    ) {
        let mut world = World::new(max_concurrency);
        for (name, step) in &steps {
            world.take(name, step);
            assert_writers_are_apart(&world.state()).unwrap();
            assert_seats_match_claims(&world.state()).unwrap();
        }
    }

    #[test]
    fn the_queue_serves_rivals_in_the_order_that_they_came(
        wanted in proptest::collection::vec(proptest::sample::subsequence(&PATHS[..], 1..3), 5),
        names in Just(NAMES).prop_shuffle(),
        picks in any::<[proptest::sample::Index; 5]>(),
    ) {
        let mut world = World::new(5);
        for (name, paths) in names.iter().zip(wanted.clone()) {
            let (mode, automatic, on_conflict) = (Mode::Write, false, Queue);
            let ask = Ask { paths, mode, automatic, checkout: 1, lease: 100, on_conflict };
            world.take(name, &Step::Claim(ask));
        }
        let mut unfinished: Vec<_> = names.into_iter().zip(wanted).collect();
        for pick in picks {
            let are_rivals = |a: &[&str], b: &[&str]| {
                a.iter().any(|a| b.iter().any(|b| overlap(&scope(a), &scope(b))))
            };
            let has_turn = |at: &usize| {
                !unfinished[..*at].iter().any(|(_, paths)| are_rivals(paths, &unfinished[*at].1))
            };
            let turns = (0..unfinished.len()).filter(has_turn);
            let expected: BTreeSet<&str> = turns.map(|at| unfinished[at].0).collect();
            let held = all(&world.state()).unwrap();
            let holders: BTreeSet<&str> = held.iter().map(|held| &*held.holder.name).collect();
            prop_assert_eq!(&holders, &expected);
            let done = *pick.get(&Vec::from_iter(expected));
            world.take(done, &Step::ReleaseAll);
            unfinished.retain(|(name, _)| *name != done);
        }
    }
}
