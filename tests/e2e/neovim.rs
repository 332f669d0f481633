//! The main story in real Neovim, started with nothing but `vim.lsp.start`.

use acc_tests::{binary, tool};

use crate::fixture::*;

fn story(version: &str) {
    let Some(nvim) = tool(version, "nvim") else { return };
    let main = shop();
    let ada = main.worktree("ada");
    let mut command = main.command(nvim);
    command.args(["--clean", "--headless", "-n", "-l"]);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/e2e/neovim.lua"));
    let output = command.arg(binary()).arg(&ada.root).output().unwrap();
    assert!(output.status.success(), "{output:#?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("the story ran to its end"));
    assert_eq!(main.claims(), [format!("Tester {LOGIN}")]);
}

#[test]
fn the_story_in_neovim_0_11() {
    story("nvim-0.11");
}

#[test]
fn the_story_in_neovim_0_12() {
    story("nvim-0.12");
}
