//! The main story in real Neovim, started with nothing but `vim.lsp.start`.

use acc_tests::{Sandbox, binary, tool};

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

#[test]
fn the_command_that_the_demo_prints_shows_the_owner() {
    for version in ["nvim-0.11", "nvim-0.12"] {
        let Some(nvim) = tool(version, "nvim") else { continue };
        let home = Sandbox::default().folder("home");
        let text = home.acc_text(&["demo"]);
        let line = |start| text.lines().find(|line| line.trim().starts_with(start)).unwrap();
        let look = "lua vim.wait(30000, function() \
            local found = vim.lsp.inlay_hint.get({ bufnr = 0 })[1] \
            return found and io.write(found.inlay_hint.label) end)";
        let script = format!(
            r#"nvim() {{ "$NVIM_UNDER_TEST" --headless -n "$@" -c "{look}" -c qa; }}; {} && {}"#,
            line("cd "),
            line("nvim ")
        );
        let output = home.command("sh").env("NVIM_UNDER_TEST", nvim).args(["-c", &script]).output();
        let shown = String::from_utf8_lossy(&output.as_ref().unwrap().stdout);
        assert!(shown.starts_with("Claimed by auth-agent"), "{output:#?}");
    }
}
