//! One worker's edits to a file that is reserved for coordinators, on a ledger in memory.

use std::cell::RefCell;
use std::ops::Range;

use super::*;
use crate::changes::rules::changes::ParsedFile;
use crate::changes::rules::violations::Violation;
use crate::claims::rules::claims::tests::Tables;
use crate::common::time::Period;
use crate::config::Policy;

const PATH: &str = "reserved";

struct Scene<'a> {
    state: State<'a>,
    checkout: Checkout,
    ada: Worker,
    text: &'static str,
}

/// Returns a file with one line for each character.
fn version(letters: &str) -> ParsedFile {
    ParsedFile { lines: letters.chars().map(u32::from).collect(), ..ParsedFile::default() }
}

/// Runs `test` on a shared checkout where the file is `abcde`.
fn scene(test: impl FnOnce(&mut Scene)) {
    let tables = RefCell::<Tables>::default();
    let policy = Policy { coordinator_files: vec![PATH.into()], ..Policy::default() };
    let mut state = State::new(&tables, Time(1), &policy, |_| None);
    let (root, birth, branch, worker, machine) = Default::default();
    let checkout = Checkout { id: 1, name: ".".into(), root, birth, branch, worker, machine };
    state.put(&checkout).unwrap();
    let ada = workers::enrol(&mut state, "ada").unwrap();
    test(&mut Scene { state, checkout, ada, text: "abcde" });
}

impl Scene<'_> {
    fn edit_by(&mut self, author: Option<WorkerId>, text: &'static str) {
        self.state.now = self.state.now + Period::seconds(1);
        let step = (&version(std::mem::replace(&mut self.text, text)), &version(text));
        changes::record_edit(&mut self.state, &self.checkout, PATH, author, step, None).unwrap();
    }

    fn edit(&mut self, text: &'static str) {
        self.edit_by(Some(self.ada.id), text);
    }

    fn person(&mut self) -> Worker {
        let person = Worker { person: true, ..workers::enrol(&mut self.state, "pat").unwrap() };
        self.state.put(&person).unwrap();
        person
    }

    /// Returns the first and the end of each stretch of offending lines.
    fn lines(&self) -> Vec<(u32, u32)> {
        let hunks = open(&self.state).unwrap().into_iter().flat_map(|violation| violation.hunks);
        hunks.map(|Hunk { new: Range { start, end }, .. }| (start, end)).collect()
    }

    fn notices(&mut self) -> usize {
        notices::take(&mut self.state, self.ada.id).unwrap().len()
    }
}

#[test]
fn a_violation_is_told_once_grows_with_the_change_and_ends_with_it() {
    scene(|it| {
        it.edit("aXcde");
        assert_eq!((it.lines(), it.notices()), (vec![(1, 2)], 1));
        it.edit("aXcdY");
        assert_eq!((it.lines(), it.notices()), (vec![(1, 2), (4, 5)], 0));
        assert_eq!(open(&it.state).unwrap().len(), 1);
        it.edit("abcdY");
        assert_eq!(it.lines(), [(4, 5)]);
        it.edit("abcde");
        assert_eq!((it.lines(), it.notices()), (vec![], 0));
    });
}

#[test]
fn a_rewritten_line_and_a_deleted_line_offend() {
    scene(|it| {
        it.edit("abXcde");
        it.edit("abYcde");
        assert_eq!(it.lines(), [(2, 3)]);
        it.edit("abcde");
        it.edit("abce");
        assert_eq!(it.lines(), [(3, 3)]);
    });
}

#[test]
fn a_person_and_an_unknown_author_are_not_blamed() {
    scene(|it| {
        let person = it.person().id;
        it.edit_by(Some(person), "Pbcde");
        it.edit_by(None, "PbcdU");
        assert_eq!(it.lines(), []);
    });
}

#[test]
fn rightful_work_beside_a_violation_moves_it_and_does_not_keep_it_open() {
    scene(|it| {
        let person = it.person().id;
        it.edit("abXcde");
        it.edit_by(Some(person), "abPXQcde");
        assert_eq!(it.lines(), [(3, 4)]);
        it.edit("abPQcde");
        assert_eq!(it.lines(), []);
    });
}

#[test]
fn a_change_that_comes_back_is_the_same_violation_until_it_is_forgotten() {
    for (days, expected) in [(1, 1), (30, 0)] {
        scene(|it| {
            it.edit("aXcde");
            let first = open(&it.state).unwrap();
            it.edit_by(None, "abcde");
            assert_eq!(it.lines(), []);
            it.state.now = it.state.now + Period::seconds(days * 24 * 3600);
            forget_long_gone(&mut it.state).unwrap();
            it.edit_by(None, "aXcde");
            assert_eq!(open(&it.state).unwrap(), first[..expected]);
        });
    }
}

#[test]
fn only_undoing_its_own_violation_is_taking_back() {
    scene(|it| {
        it.edit("aXcde");
        let bob = workers::enrol(&mut it.state, "bob").unwrap();
        let is_undoing = |worker: &Worker, text| {
            let marks = version(it.text).lines.all_marks(&version(text).lines);
            takes_back(&it.state, (it.checkout.id, PATH), worker.id, &marks).unwrap()
        };
        assert!(is_undoing(&it.ada, "abcde"));
        assert!(!is_undoing(&it.ada, "abcdeZ") && !is_undoing(&bob, "abcde"));
    });
}

#[test]
fn a_person_accepts_what_is_there_and_no_later_change() {
    scene(|it| {
        it.edit("aXcde");
        let (violation, person) = (open(&it.state).unwrap().remove(0), it.person());
        let violation = Violation::OutsideAssignment(violation);
        assert!(violation.accept(&mut it.state, &it.ada).is_err());
        violation.accept(&mut it.state, &person).unwrap();
        assert_eq!(it.lines(), []);
        it.edit("aXcdY");
        assert_eq!(it.lines(), [(4, 5)]);
    });
}
