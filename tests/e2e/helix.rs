//! The main story in real Helix, configured with `editors/helix` and driven through tmux.

use std::path::PathBuf;

use acc_tests::{Checkout, path_with_binary, tool, wait_for, wait_until_eq};

use crate::fixture::*;

struct Helix {
    checkout: Checkout,
    tmux: PathBuf,
}

impl Helix {
    fn open(checkout: &Checkout, file: &str) -> Option<Self> {
        let (hx, tmux) = (tool("helix", "hx")?, tool("helix", "tmux")?);
        let config = checkout.sandbox.folder("home/config/helix");
        config.write("config.toml", include_str!("../../editors/helix/config.toml"));
        config.write("languages.toml", include_str!("../../editors/helix/languages.toml"));
        let helix = Self { checkout: checkout.clone(), tmux };
        helix.tmux(&["new-session", "-d", "-x", "140", "-y", "30", hx.to_str().unwrap(), file]);
        Some(helix)
    }

    /// Runs a command on a tmux server of this test's own.
    fn tmux(&self, args: &[&str]) -> String {
        let mut command = self.checkout.command(&self.tmux);
        command.env("PATH", path_with_binary()).args(["-u", "-f", "/dev/null", "-S"]);
        let output = command.arg(self.checkout.sandbox.root.join("tmux")).args(args).output();
        String::from_utf8_lossy(&output.unwrap().stdout).into_owned()
    }

    fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    #[track_caller]
    fn shows(&self, words: &str) {
        wait_for(|| self.tmux(&["capture-pane", "-p"]), |screen| screen.contains(words));
    }

    /// Waits for the key to arrive alone: with the next one right behind it, it would be Alt.
    #[track_caller]
    fn escape_from(&self, words: &str) {
        self.press(&["Escape"]);
        wait_for(|| self.tmux(&["capture-pane", "-p"]), |screen| !screen.contains(words));
    }
}

impl Drop for Helix {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn the_story_in_helix() {
    let (main, ada) = claimed_shop();
    let Some(helix) = Helix::open(&main, LOGIN) else { return };
    helix.shows("Claimed by ada · tokens · 30m left");

    helix.press(&["Space", "k"]);
    helix.shows("Branch: ada");
    helix.escape_from("Branch: ada");

    helix.press(&["j", "j", "A", " // mine"]);
    helix.shows("// mine");
    helix.escape_from("INS");
    helix.press(&["g", "h"]);
    helix.shows("Changed inside the claim of `ada`");

    helix.press(&["Space", "a"]);
    helix.shows("Queue for src/auth/login.ts");
    helix.press(&["Enter"]);
    wait_until_eq(|| ada.acc("agents").ok()["queue"][0]["worker"].clone(), "Tester");

    ada.acc("release").ok();
    helix.shows("was granted");
    // Helix asks for hints again only after an edit.
    helix.press(&["u"]);
    helix.shows("Claimed by you");
}
