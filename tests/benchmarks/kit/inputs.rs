//! The real code bases that benchmarks run on.

use std::fs;
use std::path::{Path, PathBuf};

use acc_tests::{Checkout, Sandbox};

use super::{fetch, peers};

pub(crate) struct Input {
    pub(crate) name: &'static str,
    fetch: fn() -> PathBuf,
    /// Names of directories, at any depth, that hold no source of the project's own.
    without: &'static [&'static str],
}

impl Input {
    pub(crate) const DJANGO: Self =
        Self { name: "django", fetch: || fetch::pypi("django", "5.2.7"), without: &[] };
    pub(crate) const EFFECT: Self =
        Self { name: "effect", fetch: || fetch::npm("effect", "3.22.6"), without: &["dist"] };
    pub(crate) const GO_CMD: Self =
        Self { name: "go-cmd", fetch: peers::go_cmd, without: &["testdata", "vendor"] };
    pub(crate) const HOMEASSISTANT: Self = Self {
        name: "homeassistant",
        fetch: || fetch::pypi("homeassistant", "2025.10.1"),
        without: &[],
    };
    pub(crate) const TOKIO: Self =
        Self { name: "tokio", fetch: || fetch::cargo("tokio", "1.47.1"), without: &[] };

    /// The download itself, which must not be changed.
    pub(crate) fn source(&self) -> PathBuf {
        (self.fetch)()
    }

    /// A fresh copy in a sandbox of its own, where this project's ignore rules do not reach.
    pub(crate) fn unpack(&self) -> Checkout {
        let copy = Sandbox::default().folder(self.name);
        self.copy(&self.source(), &copy.root);
        copy
    }

    /// The same as a git repository, with multi-agent mode on and everything committed.
    pub(crate) fn repository(&self) -> Checkout {
        let main = self.unpack().sandbox.repository(self.name, &[]);
        main.acc("init").ok();
        main.commit("Turn multi-agent mode on");
        main
    }

    pub(crate) fn copy(&self, from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (source, name) = (entry.path(), entry.file_name());
            if source.is_file() {
                fs::copy(source, to.join(name)).unwrap();
            } else if !self.without.iter().any(|unwanted| name == *unwanted) {
                self.copy(&source, &to.join(name));
            }
        }
    }
}
