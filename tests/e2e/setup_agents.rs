//! `setup` for the coding agents.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use acc_tests::{Checkout, Json, Reply, binary, each, json};

use crate::fixture::*;

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";

/// Each target, with its files for the user and for the project.
const TARGETS: [(&str, &[&str], &[&str]); 5] = [
    ("claude-code", &[CLAUDE, ".claude.json"], &[CLAUDE, ".mcp.json"]),
    ("codex", &[".codex/hooks.json", CODEX], &[".codex/hooks.json", CODEX]),
    (
        "cursor",
        &[".cursor/hooks.json", ".cursor/mcp.json"],
        &[".cursor/hooks.json", ".cursor/mcp.json"],
    ),
    ("gemini", &[".gemini/settings.json"], &[".gemini/settings.json"]),
    (
        "opencode",
        &["config/opencode/plugins/acc-lsp.js", "config/opencode/opencode.json"],
        &[".opencode/plugins/acc-lsp.js", "opencode.json"],
    ),
];

fn shop_and_home() -> (Checkout, Checkout) {
    let main = shop();
    let home = main.sandbox.folder("home");
    (main, home)
}

fn parsed(dir: &Checkout, path: &str) -> Json {
    serde_json::from_str(&dir.read(path)).unwrap()
}

#[test]
fn each_target_is_shown_installed_once_and_removed_without_a_trace() {
    let (main, home) = shop_and_home();
    let own = binary().canonicalize().unwrap();
    for (target, of_user, of_project) in TARGETS {
        for (dir, paths, flag) in [(&home, of_user, ""), (&main, of_project, "--project")] {
            let setup = |more: &str| main.acc(&format!("setup {target} {flag} {more}")).ok();
            let untouched = snapshot(&main.sandbox.root);
            let shown = setup("--dry-run");
            assert!(each(&shown["files"], "diff").iter().all(|diff| diff.contains("acc-lsp")));
            assert_eq!(snapshot(&main.sandbox.root), untouched);

            let whole = paths.iter().map(|path| dir.path(path).display().to_string());
            assert_eq!(each(&setup("")["files"], "path"), Vec::from_iter(whole));
            for path in paths {
                assert_eq!(dir.read(path).contains(own.to_str().unwrap()), flag.is_empty());
            }
            let installed = snapshot(&main.sandbox.root);
            assert_eq!(setup("")["changed"], false);
            assert_eq!(snapshot(&main.sandbox.root), installed);

            assert_eq!(setup("--remove")["changed"], true);
            assert_eq!(snapshot(&main.sandbox.root), untouched);
            assert_eq!(setup("--remove")["changed"], false);
        }
    }
}

#[test]
fn removing_takes_emptied_directories_too_unless_a_variable_names_them() {
    let (main, home) = shop_and_home();
    main.write(".cursor/rules/mine.mdc", "Be brief.\n");
    for flags in ["--project", "--project --remove"] {
        for target in ["opencode", "cursor"] {
            main.acc(&format!("setup {target} {flags}")).ok();
        }
    }
    assert!(!main.path(".opencode").exists());
    assert_eq!(main.read(".cursor/rules/mine.mdc"), "Be brief.\n");

    for args in [&["setup", "codex"][..], &["setup", "codex", "--remove"]] {
        let output = main.acc_command(args).env("CODEX_HOME", home.path("moved")).output();
        assert_eq!(Reply::from(output.unwrap()).ok()["changed"], true);
    }
    assert_eq!(fs::read_dir(home.path("moved")).unwrap().count(), 0);
}

#[test]
fn everything_else_in_a_file_stays_as_it_was_written() {
    let settings = "\u{feff}// mine\r\n{\r\n\t\"z\": 1.50, /* é */\r\n\t\"hooks\": {\r\n\
        \t\t\"Stop\": [\r\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"beep\"}]}\r\n\
        \t\t]\r\n\t},\r\n\t\"a\": \"\\u00e9\"\r\n}";
    let config = "\u{feff}# mine\r\nmodel = 'x'  # why\r\n\r\n[mcp_servers.other]\r\n\
        command = \"other\"\r\n\r\n[tui]\r\nbell = true\r\n# the end\r\n";
    let (main, home) = shop_and_home();
    for (target, path, text) in [("claude-code", CLAUDE, settings), ("codex", CODEX, config)] {
        home.write(path, text);
        main.acc_args(&["setup", target]).ok();
        let merged = home.read(path);
        assert!(merged.contains("acc-lsp") && merged.starts_with('\u{feff}'));
        assert_eq!(merged.matches('\n').count(), merged.matches("\r\n").count(), "{merged:?}");
        let mut rest = merged.lines();
        assert!(text.lines().all(|old| rest.any(|new| new.starts_with(old))), "{merged}");
        main.acc_args(&["setup", target, "--remove"]).ok();
        assert_eq!(home.read(path), text);
    }
}

#[test]
fn a_file_that_cannot_be_merged_is_an_error_and_no_file_is_written() {
    for (target, path, text, why) in [
        ("claude-code", ".claude.json", &b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
        ("claude-code", CLAUDE, b"[]", "not a JSON object"),
        ("claude-code", CLAUDE, br#"{"hooks": []}"#, "`hooks` is not an object"),
        ("claude-code", CLAUDE, br#"{"hooks": {"Stop": {}}}"#, "`Stop` is not an array"),
        ("claude-code", CLAUDE, br#"{"hooks": {}, "hooks": {}}"#, "twice"),
        ("claude-code", CLAUDE, b"{\"a\": \"\xe9\"}", "not UTF-8"),
        ("claude-code", CLAUDE, &[b'['; 100_000], "nesting"),
        (
            "cursor",
            ".cursor/mcp.json",
            br#"{"mcpServers": {"acc": {"command": "acc"}}}"#,
            "another",
        ),
        ("codex", CODEX, b"a = 1\nb =\n", "line 2"),
        ("codex", CODEX, b"[mcp_servers.acc]\ncommand = 'acc'\n", "another"),
        ("opencode", "config/opencode/plugins/acc-lsp.js", b"// mine", "not the plugin"),
    ] {
        let (main, home) = shop_and_home();
        home.write(path, text);
        let before = snapshot(&home.root);
        main.acc_args(&["setup", target]).exits(1).says(path).says(why);
        assert_eq!(snapshot(&home.root), before);
    }
}

#[test]
fn a_moved_binary_replaces_the_old_one_and_the_users_additions_stay() {
    let (main, home) = shop_and_home();
    let old =
        json!({ "type": "command", "command": "/old/acc-lsp hook claude-code", "timeout": 9 });
    let mine = json!({ "type": "command", "command": "lint && acc-lsp hook claude-code" });
    let hooks = json!({
        "Stop": [{ "hooks": [old] }],
        "PreToolUse": [{ "matcher": "Edit", "hooks": [mine, old] }],
    });
    home.write(CLAUDE, json!({ "hooks": hooks }).to_string());
    home.write(
        CODEX,
        "mcp_servers = { acc = { command = '/old/acc-lsp', args = ['mcp'], x = 1 } }\n",
    );
    main.acc("setup claude-code").ok();
    main.acc("setup codex").ok();
    assert!(!(home.read(CLAUDE) + &home.read(CODEX)).contains("/old/"));
    assert!(home.read(CODEX).contains("x = 1"));
    let hooks = &parsed(&home, CLAUDE)["hooks"];
    assert_eq!(each(&hooks["Stop"], "hooks/0/timeout"), ["9"]);
    main.acc("setup claude-code --remove").ok();
    let left = json!({ "hooks": { "PreToolUse": [{ "matcher": "Edit", "hooks": [mine] }] } });
    assert_eq!(parsed(&home, CLAUDE), left);
}

#[test]
fn a_path_with_spaces_and_quotes_stays_one_word() {
    let (main, home) = shop_and_home();
    let program = main.sandbox.folder("it's a \"dir\" $(x) `y`").path("acc-lsp");
    // Not `fs::copy`: a child that another test starts meanwhile would keep the copy open.
    assert!(main.command("cp").arg(binary()).arg(&program).status().unwrap().success());
    let setup = || {
        Reply::from(main.command(&program).args(["--json", "setup", "gemini"]).output().unwrap())
    };
    setup().ok();
    assert_eq!(setup()["changed"], false);
    let settings = parsed(&home, ".gemini/settings.json");
    let server = &settings["mcpServers"]["acc"];
    assert_eq!([&server["command"], &server["args"]], [&json!(program), &json!(["mcp"])]);
    let command = settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
    let run = || main.command("sh").args(["-c", command]).output().unwrap();
    assert!(run().stderr.starts_with(b"acc-lsp hook: cannot read the payload"));
    // Gemini CLI would take the shell's failure for a denial.
    fs::remove_file(&program).unwrap();
    assert!(run().status.success());
}

#[test]
fn the_agents_own_variables_move_their_settings() {
    let main = shop();
    for (target, variable, paths) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", &["settings.json", ".claude.json"][..]),
        ("codex", "CODEX_HOME", &["hooks.json", "config.toml"]),
        ("gemini", "GEMINI_CLI_HOME", &[".gemini/settings.json"]),
        ("opencode", "OPENCODE_CONFIG_DIR", &["plugins/acc-lsp.js", "opencode.json"]),
    ] {
        let dir = main.sandbox.folder(target);
        Reply::from(
            main.acc_command(&["setup", target]).env(variable, &dir.root).output().unwrap(),
        )
        .ok();
        assert!(paths.iter().all(|path| dir.read(path).contains("acc-lsp")));
    }
    assert_eq!(snapshot(&main.sandbox.root.join("home")).len(), 1);
}

#[test]
fn opencodes_commented_config_and_its_newer_form_are_used() {
    let main = shop();
    main.write("opencode.jsonc", r#"{"mcp": {"servers": {"other": {}}}}"#);
    main.acc("setup opencode --project").ok();
    let wanted = json!({ "type": "local", "command": ["acc-lsp", "mcp"] });
    assert_eq!(parsed(&main, "opencode.jsonc")["mcp"]["servers"]["acc"], wanted);
    assert!(!main.path("opencode.json").exists());
}

#[test]
fn links_and_permissions_are_kept_and_a_project_cannot_reach_outside() {
    let (main, home) = shop_and_home();
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    home.write("dotfiles/claude.json", "{}\n");
    fs::set_permissions(home.path("dotfiles/claude.json"), fs::Permissions::from_mode(0o640))
        .unwrap();
    symlink("dotfiles/claude.json", home.path(".claude.json")).unwrap();
    main.acc("setup claude-code").ok();
    assert!(home.read("dotfiles/claude.json").contains("mcpServers"));
    assert_eq!([".claude.json", CLAUDE].map(|path| mode(&home.path(path))), [0o640, 0o600]);
    main.acc("setup claude-code --remove").ok();
    assert!(home.path(".claude.json").is_symlink());
    assert_eq!(home.read(".claude.json"), "{}\n");

    symlink(home.path("dotfiles"), main.path(".claude")).unwrap();
    assert_eq!(main.acc("setup claude-code --project").exits(1).codes(), ["ACC080"]);
}

#[test]
fn codex_and_gemini_pass_the_teams_variables_and_keep_the_users() {
    let (main, home) = shop_and_home();
    let gemini = ".gemini/settings.json";
    let server = json!({ "command": "acc-lsp", "env": { "ACC_MACHINE": "desk" } });
    home.write(gemini, json!({ "mcpServers": { "acc": server } }).to_string());
    let own = binary().canonicalize().unwrap();
    home.write(CODEX, format!("[mcp_servers.acc]\ncommand = {own:?}\nenv_vars = ['MINE']\n"));
    main.acc("setup codex").ok();
    main.acc("setup gemini").ok();
    let (codex, env) = (home.read(CODEX), &parsed(&home, gemini)["mcpServers"]["acc"]["env"]);
    for name in ["ACC_LEDGER_URL", "ACC_PROJECT", "PGPASSWORD"] {
        assert!(codex.contains(&format!("\"{name}\"")), "{codex}");
        assert_eq!(env[name], format!("${name}"));
    }
    assert!(codex.contains("'MINE'") && codex.contains("\"ACC_MACHINE\""), "{codex}");
    assert_eq!(env["ACC_MACHINE"], "desk");
}
