//! Puts a pair into two worktrees, asks acc-lsp, and then lets git merge them.

use std::fs;

use acc_tests::{Checkout, Json, Sandbox};

use super::code::Code;
use super::packages::Package;

pub(super) struct Stage<'a> {
    base: &'a Code,
    main: Checkout,
    sides: [Checkout; 2],
}

pub(super) struct Trial {
    /// What `conflicts` listed.
    pub(super) forecast: Vec<Json>,
    /// `None` if git could not merge.
    pub(super) merged: Option<Code>,
    pub(super) diffs: [String; 2],
}

impl<'a> Stage<'a> {
    pub(super) fn new(package: &'a Package) -> Self {
        let files =
            Vec::from_iter(package.code.files.iter().map(|(path, text)| (&**path, &**text)));
        let main = Sandbox::default().repository("main", &files);
        main.acc("init").ok();
        main.commit("Turn multi-agent mode on");
        Self {
            base: &package.code,
            sides: ["first", "second"].map(|name| main.worktree(name)),
            main,
        }
    }

    /// `turn` decides whether the work is committed yet, and in which checkout the question is asked.
    pub(super) fn run(&self, pair: &[Code; 2], turn: usize) -> Trial {
        let [first, second] = &self.sides;
        for (side, code) in self.sides.iter().zip(pair) {
            side.git(&["reset", "--quiet", "--hard", "main"]);
            for path in self.base.files.keys().filter(|path| !code.files.contains_key(*path)) {
                side.git(&["rm", "--quiet", path]);
            }
            let changed =
                code.files.iter().filter(|(path, text)| self.base.files.get(*path) != Some(text));
            changed.for_each(|(path, text)| side.write(path, text));
        }
        // With one message, equal work in the same second would be one commit.
        let commit = || [(first, "One"), (second, "Two")].map(|(side, words)| side.commit(words));
        if turn.is_multiple_of(2) {
            commit();
        }
        let ledger = self.main.path(".git/acc");
        if ledger.exists() {
            fs::remove_dir_all(ledger).unwrap();
        }
        let open = [&self.main, first, second][turn % 3].acc("conflicts").ok();
        commit();
        let diffs = self.sides.each_ref().map(|side| side.git(&["diff", "main"]));
        let merge = first.command("git").args(["merge", "--no-edit", "second"]).output().unwrap();
        let has_conflict = String::from_utf8_lossy(&merge.stdout).contains("CONFLICT");
        assert_eq!(merge.status.success(), !has_conflict, "{merge:?}");
        let merged = merge.status.success().then(|| {
            let listed = first.git(&["ls-files", "--", ":!.acc"]);
            let files = listed.lines().map(|path| (path.to_owned(), first.read(path))).collect();
            Code { language: self.base.language, files }
        });
        Trial { forecast: open["conflicts"].as_array().unwrap().clone(), merged, diffs }
    }
}
