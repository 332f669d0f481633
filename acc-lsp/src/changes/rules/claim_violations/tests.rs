//! Edits to a file that `ada` holds, on a ledger in memory. A text has one line for each character.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::changes::rules::changes::{self, ParsedFile};
use crate::claims::rules::checkouts;
use crate::claims::rules::claims::tests::Tables;
use crate::claims::rules::claims::{OnConflict, Request, Terms};
use crate::common::time::Period;
use crate::config::Policy;
use crate::ledger::rules::records::Filter;

const PATH: &str = "held";
const BASE: &str = "abcde";

struct Scene<'a> {
    state: State<'a>,
    /// Where the edits are made.
    checkout: Checkout,
    ada: Worker,
    bob: Worker,
    text: String,
}

fn lines(text: &str) -> Lines {
    text.chars().map(u32::from).collect()
}

fn file() -> Scope {
    Scope { path: PATH.into(), symbol: None, ignore_case: false }
}

/// Runs `test` in the checkout of this name. The claim is made from `home`.
fn scene(name: &str, test: impl FnOnce(&mut Scene)) {
    let (tables, policy) = (RefCell::<Tables>::default(), Policy::default());
    let mut state = State::new(&tables, Time(1), &policy, |_| None);
    let [home, checkout] =
        ["home", name].map(|name| checkouts::register(&mut state, name, name, None, "").unwrap());
    let [ada, bob] = ["ada", "bob"].map(|name| workers::enrol(&mut state, name).unwrap());
    let terms = Terms { automatic: false, ..Terms::automatic(&state, ada.id, home.id, None) };
    let request = Request { scopes: vec![file()], terms };
    claims::request(&mut state, &request, OnConflict::Refuse, None).unwrap();
    test(&mut Scene { state, checkout, ada, bob, text: BASE.into() });
}

impl Scene<'_> {
    /// Returns the offending lines afterwards, with `-` for a deletion.
    fn write(&mut self, author: Option<WorkerId>, text: &str) -> String {
        self.state.now = self.state.now + Period::seconds(1);
        let [old, new] = [&self.text, text]
            .map(|text| ParsedFile { lines: lines(text), ..ParsedFile::default() });
        changes::record_edit(&mut self.state, &self.checkout, PATH, author, (&old, &new), None)
            .unwrap();
        self.text = text.into();
        let shown = |Hunk { new, .. }: Hunk| match new.is_empty() {
            true => "-",
            false => &text[new.start as usize..new.end as usize],
        };
        self.open().into_iter().flat_map(|open| open.hunks).map(shown).collect()
    }

    fn bob_writes(&mut self, text: &str) -> String {
        self.write(Some(self.bob.id), text)
    }

    fn open(&self) -> Vec<ClaimViolation> {
        self.state.find(Filter::All).unwrap()
    }

    fn notices(&mut self) -> usize {
        notices::take(&mut self.state, self.ada.id).unwrap().len()
    }
}

#[test]
fn a_violation_is_told_once_and_follows_its_authors_edits() {
    scene("home", |it| {
        assert_eq!((it.bob_writes("aXcde"), it.notices()), ("X".into(), 1));
        assert_eq!((it.bob_writes("aYcdZ"), it.notices()), ("YZ".into(), 0));
        assert_eq!(it.bob_writes("abcdZ"), "Z");
        it.bob_writes(BASE);
        assert!(it.open().is_empty());
    });
}

#[test]
fn an_unknown_authors_edit_counts_only_where_the_holder_does_not_write() {
    scene("home", |it| assert_eq!(it.write(None, "aXcde"), ""));
    scene("other", |it| {
        assert_eq!(it.write(None, "aXcde"), "X");
        assert_eq!(it.open()[0].author, None);
    });
}

#[test]
fn only_the_offenders_own_lines_outlast_anothers_edit() {
    for (offence, next, left) in [
        ("abXde", "ab1de", ""),
        ("abXde", "a1X2e", "X"),
        ("abXYde", "abX1Yde", "XY"),
        ("abXYde", "ab1Yde", "Y"),
        ("abde", "ab1de", ""),
        ("abde", "ab1e", "-"),
        ("abde", "1abde", "-"),
    ] {
        for is_reported in [false, true] {
            scene("home", |it| {
                it.bob_writes(offence);
                assert_eq!(it.write(is_reported.then_some(it.ada.id), next), left, "{next}");
            });
        }
    }
}

#[test]
fn an_offence_on_the_holders_new_line_ends_when_the_file_is_restored() {
    scene("home", |it| {
        it.write(None, "ab1de");
        assert_eq!(it.bob_writes("abXde"), "X");
        assert_eq!(it.write(None, BASE), "");
    });
}

#[test]
fn only_the_holder_accepts() {
    scene("home", |it| {
        it.bob_writes("aXcde");
        let open = it.open().remove(0);
        let open = Violation::InClaim(open);
        assert!(open.accept(&mut it.state, &it.bob).is_err());
        open.accept(&mut it.state, &it.ada).unwrap();
        assert_eq!(it.bob_writes("aXcdY"), "Y");
    });
}

#[test]
fn a_save_is_told_if_it_drops_what_its_buffer_had_not_loaded() {
    for (name, saved, told) in [("home", "aXcde", 1), ("home", "aXcde1", 0), ("other", "aXcde", 0)]
    {
        scene(name, |it| {
            let versions = [BASE, "abcde1", saved].map(lines);
            tell_of_save(&mut it.state, &it.bob, &it.checkout, &file(), &versions).unwrap();
            assert_eq!(it.notices(), told, "{name} {saved}");
        });
    }
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    /// Each step puts one new line in the place of none, one or two.
    #[test]
    fn in_a_shared_checkout_exactly_the_offenders_lines_are_blamed(
        steps in prop::collection::vec((any::<bool>(), 0..20usize, 0..3usize), 1..20),
    ) {
        scene("home", |it| {
            for (letter, (is_bobs, at, gone)) in (b'f'..).map(char::from).zip(steps) {
                let (mut text, at) = (it.text.clone(), at % it.text.len());
                let letter = if is_bobs { letter.to_ascii_uppercase() } else { letter };
                text.replace_range(at..text.len().min(at + gone), &letter.to_string());
                let blamed = it.write(is_bobs.then_some(it.bob.id), &text).replace('-', "");
                assert_eq!(blamed, text.replace(char::is_lowercase, ""), "{text}");
            }
        });
    }
}
