//! Each agent's edit tools, and payloads that make no sense.

use std::io::Write;
use std::process::{Output, Stdio};

use acc_tests::{Checkout, Json, binary, json};

use super::agent::{Agent, Make};
use crate::fixture::*;

const PATCH: &str = "\
*** Begin Patch
*** Add File: src/api/new.ts
+export {};
*** Update File: src/db/pool.ts
*** Move to: src/auth/pool.ts
@@
-export const size = 4;
+export const size = 8;
*** Delete File: src/api/routes.ts
*** End Patch";

fn hook(checkout: &Checkout, args: &[&str], input: &[u8]) -> Output {
    let mut command = checkout.command(binary());
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // It may stop reading.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0), "{args:?}: {output:?}");
    output
}

fn claudes_write(main: &Checkout) -> Json {
    json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "cwd": main.root, "tool_name": "Write",
        "tool_input": { "file_path": main.path(LOGIN), "content": "TEXT" },
    })
}

#[test]
fn every_edit_tool_is_judged() {
    let (main, _ada) = claimed_shop();
    let (path, change) = (main.path(LOGIN), json!({ "old_string": "1", "new_string": "2" }));
    for (make, tool, input) in [
        (Make::Claude, "Edit", json!({ "file_path": path, "old_string": "1", "new_string": "2" })),
        (Make::Claude, "MultiEdit", json!({ "file_path": path, "edits": [change] })),
        (Make::Claude, "NotebookEdit", json!({ "notebook_path": path, "new_source": "" })),
        (Make::Cursor, "Delete", json!({ "file_path": path })),
        (
            Make::Gemini,
            "replace",
            json!({ "file_path": path, "old_string": "1", "new_string": "" }),
        ),
        (Make::Opencode, "edit", json!({ "filePath": path, "oldString": "1", "newString": "" })),
        (Make::Opencode, "edit", json!({ "path": LOGIN, "oldString": "1", "newString": "" })),
        (Make::Opencode, "apply_patch", json!({ "patchText": PATCH })),
    ] {
        let mut agent = Agent::start(make, &main);
        agent.before(&agent.call(tool, input)).denies("claimed by `ada`");
    }
}

#[test]
fn a_codex_patch_takes_all_its_files_and_both_ends_of_a_move_or_none() {
    let in_shell = format!("cd src && apply_patch <<'EOF'\n{}\nEOF", PATCH.replace("src/", ""));
    for (tool, command) in [("apply_patch", PATCH), ("Bash", &in_shell)] {
        let (main, ada) = claimed_shop();
        let mut codex = Agent::start(Make::Codex, &main);
        let call = codex.call(tool, json!({ "command": command }));
        codex.before(&call).denies("`src/auth` is claimed by `ada`");
        assert_eq!(main.claims(), ["ada src/auth"]);
        ada.acc("release").ok();
        codex.before(&call).passes();
        let files = ["src/api/new.ts", ROUTES, "src/auth/pool.ts", POOL];
        assert_eq!(main.claims(), files.map(|path| format!("{} {path}", codex.name)));
    }
}

#[test]
fn odd_text_in_a_payload_does_not_let_an_edit_through() {
    let (main, _ada) = claimed_shop();
    let payload = claudes_write(&main).to_string();
    let (start, end) = payload.split_once("TEXT").unwrap();
    for input in [
        format!("\u{feff}{payload}\r\n").into_bytes(),
        format!(r"{start}\ud83d \\ud83d \ud83d\ude00 \ude00{end}").into_bytes(),
        [start.as_bytes(), b"\xff", end.as_bytes()].concat(),
        format!("{start}{}{end}", "long ".repeat(1 << 20)).into_bytes(),
    ] {
        let printed = hook(&main, &["hook", "claude-code"], &input).stdout;
        assert!(String::from_utf8(printed).unwrap().contains("deny"));
    }
}

#[test]
fn what_makes_no_sense_passes_in_silence() {
    let (main, _ada) = claimed_shop();
    let with = |field: &str, value: Json| {
        let mut payload = claudes_write(&main);
        payload[field] = value;
        payload.to_string()
    };
    let inputs = [
        String::new(),
        "not JSON".to_owned(),
        "[]".to_owned(),
        "[".repeat(100_000),
        with("hook_event_name", json!("Future")),
        with("tool_name", json!("Read")),
        with("tool_input", json!(7)),
        with("tool_input", json!({ "file_path": "a\0b" })),
        with("session_id", Json::Null),
        // Cursor runs Claude Code's hooks as well as its own.
        with("cursor_version", json!("3.18.25")),
    ];
    for agent in ["claude-code", "codex", "cursor", "gemini", "opencode"] {
        for input in &inputs {
            assert_eq!(hook(&main, &["hook", agent], input.as_bytes()).stdout, b"", "{input:.200}");
        }
    }
    assert_eq!(main.claims(), ["ada src/auth"]);
}

#[test]
fn a_usage_error_or_an_endless_payload_blocks_nothing() {
    let main = shop();
    for (args, input, why) in [
        (&["hook"][..], &[][..], "required"),
        (&["hook", "nobody", "--json"], &[], "nobody"),
        (&["--future", "hook", "gemini"], &[], "--future"),
        (&["hook", "gemini"], &vec![b' '; 65 << 20], "larger than 64 MiB"),
    ] {
        let output = hook(&main, args, input);
        assert_eq!(output.stdout, b"");
        assert!(String::from_utf8_lossy(&output.stderr).contains(why), "{output:?}");
    }
    main.acc("claim hook --future").exits(2);
}
