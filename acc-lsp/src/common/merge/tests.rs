//! The merge on small examples, and against git on generated files.

use std::fs;
use std::process::Command;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

/// A file with one line for each character.
fn file(letters: &str) -> Lines {
    letters.chars().map(u32::from).collect()
}

fn merged(base: &str, ours: &str, theirs: &str) -> Result<Lines, Vec<MergeConflict>> {
    merge(&file(base), [&file(ours), &file(theirs)])
}

#[test]
fn changes_apart_are_both_taken_and_the_same_change_once() {
    assert_eq!(merged("abcde", "aXYcde", "abce"), Ok(file("aXYce")));
    assert_eq!(merged("abcde", "aXcde", "aXcdeZ"), Ok(file("aXcdeZ")));
    assert_eq!(merged("", "ab", "ab"), Ok(file("ab")));
    assert_eq!(merged("ab", "", "ab"), Ok(file("")));
}

#[test]
fn a_clash_has_its_lines_in_each_version() {
    assert_eq!(merged("abcde", "PQabXde", "abYZde"), Err(vec![[4..5, 2..4]]));
    assert_eq!(merged("abcde", "XbcdX", "YbcdY"), Err(vec![[0..1, 0..1], [4..5, 4..5]]));
    assert_eq!(merged("abc", "ac", "aXc"), Err(vec![[1..1, 1..2]]));
    assert_eq!(merged("", "a", "b"), Err(vec![[0..1, 0..1]]));
}

#[test]
fn changes_side_by_side_clash_as_one() {
    assert_eq!(merged("abcd", "aXcd", "abYd"), Err(vec![[1..3, 1..3]]));
    assert_eq!(merged("abcde", "aXcZe", "abYde"), Err(vec![[1..4, 1..4]]));
}

#[test]
fn a_version_includes_a_change_only_if_it_has_all_of_it() {
    let has = |whole, part| includes(&file("abcde"), &file(whole), &file(part));
    assert!(has("XbcdY", "Xbcde") && has("Xbcde", "abcde"));
    assert!(!has("Xbcde", "XbcdY") && !has("Ybcde", "Xbcde"));
}

/// A base and two sides. As in code, some lines recur, and the sides have some edits in common.
fn versions() -> impl Strategy<Value = [String; 3]> {
    let line = || prop_oneof![3 => prop::char::range('a', 'z'), 1 => Just('_'), 1 => Just('}')];
    let edits = |count| vec((0..24_usize, 0..3_usize, vec(line(), 0..4)), count);
    (vec(line(), 0..24), edits(0..2), edits(1..3), edits(1..3)).prop_map(|(base, both, a, b)| {
        let side = |own: Vec<(usize, usize, Vec<char>)>| {
            let mut lines = base.clone();
            for (at, removed, added) in both.iter().cloned().chain(own) {
                let at = at % (lines.len() + 1);
                lines.splice(at..lines.len().min(at + removed), added);
            }
            String::from_iter(lines)
        };
        [String::from_iter(&base), side(a), side(b)]
    })
}

/// What one `git merge` makes of each case: its letters, or `None` for a conflict.
fn merged_by_git(cases: &[[String; 3]]) -> Vec<Option<String>> {
    let dir = tempfile::tempdir().unwrap();
    let git = |line: &str| {
        let mut git = Command::new("git");
        git.current_dir(&dir).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.env("GIT_CONFIG_NOSYSTEM", "1");
        git.args("-c user.name=Tester -c user.email=tester@example.invalid".split(' '));
        let output =
            git.args(["-c", "maintenance.auto=false"]).args(line.split(' ')).output().unwrap();
        assert!(output.status.success() || line.starts_with("merge"), "{line}: {output:?}");
    };
    let path = |number: usize| dir.path().join(number.to_string());
    git("init");
    for (version, branch) in ["base", "ours base", "theirs base"].iter().enumerate() {
        git(&format!("checkout -b {branch}"));
        for (number, case) in cases.iter().enumerate() {
            let text = String::from_iter(case[version].chars().flat_map(|line| [line, '\n']));
            fs::write(path(number), text).unwrap();
        }
        git("add .");
        git("commit --quiet --message=Version");
    }
    git("checkout ours");
    git("merge --no-edit theirs");
    let letters = |number| fs::read_to_string(path(number)).unwrap().replace('\n', "");
    (0..cases.len()).map(|number| Some(letters(number)).filter(|it| !it.contains('<'))).collect()
}

#[test]
fn generated_files_merge_as_git_merges_them() {
    let (mut runner, strategy) = (TestRunner::deterministic(), versions());
    let cases =
        Vec::from_iter((0..2000).map(|_| strategy.new_tree(&mut runner).unwrap().current()));
    let by_git = merged_by_git(&cases);
    let clean = by_git.iter().flatten().count();
    assert!((400..1600).contains(&clean), "{clean} clean merges test only one outcome");
    let mut wrong = Vec::from_iter(cases.iter().zip(&by_git));
    wrong.retain(|([base, ours, theirs], git)| {
        merged(base, ours, theirs).ok() != git.as_deref().map(file)
    });
    assert!(wrong.is_empty(), "{} differ from git: {wrong:?}", wrong.len());
}
