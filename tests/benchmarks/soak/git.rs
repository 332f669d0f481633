//! What the team does with git. A command may stop at a conflict; any other failure is counted.

use std::thread::sleep;
use std::time::Duration;

use acc_tests::Checkout;
use fastrand::Rng;

#[derive(Default)]
pub(super) struct Git {
    pub(super) commands: usize,
    pub(super) failures: usize,
}

impl Git {
    /// One of the things that the owner of the branch `own` does in `checkout`.
    pub(super) fn step(&mut self, main: &Checkout, checkout: &Checkout, own: &str, rng: &mut Rng) {
        let (kind, coin, pause) = (rng.u8(..16), rng.bool(), Duration::from_millis(rng.u64(..300)));
        match kind {
            0..=2 => self.commit(checkout),
            3 | 4 => {
                self.run(checkout, "stash push --quiet --include-untracked");
                sleep(pause);
                if !checkout.git(&["stash", "list"]).is_empty() {
                    self.run(checkout, if coin { "stash pop" } else { "stash drop" });
                }
            }
            5 | 6 => {
                self.commit(checkout);
                let side = format!("switch --force-create side/{own} main");
                self.run(checkout, &if coin { side } else { format!("switch {own}") });
            }
            7..=9 => {
                self.commit(checkout);
                if !self.run(checkout, if coin { "rebase main" } else { "rebase -Xtheirs main" }) {
                    sleep(pause);
                    self.run(checkout, "rebase --abort");
                }
            }
            10 => {
                self.commit(checkout);
                self.merge(checkout, "main", pause);
            }
            11..=13 if own != "main" => {
                self.commit(checkout);
                self.commit(main);
                self.run(main, "switch main");
                let tip = checkout.git(&["rev-parse", "HEAD"]);
                self.merge(main, &format!("{} {tip}", if coin { "--squash" } else { "" }), pause);
                self.run(checkout, "reset --hard main");
            }
            14 => _ = self.run(checkout, if coin { "gc --prune=now" } else { "pack-refs --all" }),
            _ => {
                self.run(checkout, if coin { "restore ." } else { "reset --hard" });
                self.run(checkout, "clean --force -d");
            }
        }
    }

    fn commit(&mut self, checkout: &Checkout) {
        self.run(checkout, "add --all");
        self.run(checkout, "commit --allow-empty --message Work");
    }

    /// A conflict stands for a moment, and is then settled for the side that is merged into.
    fn merge(&mut self, checkout: &Checkout, what: &str, pause: Duration) {
        if !self.run(checkout, &format!("merge --no-edit {what}")) {
            sleep(pause);
            self.run(checkout, "read-tree --reset -u HEAD");
        }
        self.commit(checkout);
    }

    /// Runs git with the words of `line`, and returns whether it succeeded.
    pub(super) fn run(&mut self, checkout: &Checkout, line: &str) -> bool {
        let output = checkout.command("git").args(line.split_whitespace()).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        self.commands += 1;
        // Some commands report a lock that is in their way and still succeed.
        if said.contains(".lock") || !(output.status.success() || said.contains("CONFLICT (")) {
            eprintln!("`git {line}` failed in {}:\n{said}", checkout.root.display());
            self.failures += 1;
        }
        output.status.success()
    }
}
