//! The cases of `editors/nvim/tests`, each in real Neovim and a repository of its own.

use acc_tests::{path_with_binary, tool};

use crate::fixture::*;

fn run(version: &str, case: &str) {
    let Some(nvim) = tool(version, "nvim") else { return };
    let main = shop();
    main.worktree("ada");
    let mut command = main.command(nvim);
    command.env("PATH", path_with_binary()).env("TZ", "EAST-2");
    command.args(["--clean", "--headless", "-l"]);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../editors/nvim/tests/run.lua"));
    let output = command.arg(case).output().unwrap();
    let has_ended = String::from_utf8_lossy(&output.stdout).contains("the case ran to its end");
    assert!(output.status.success() && has_ended, "{}", String::from_utf8_lossy(&output.stderr));
}

macro_rules! in_both_versions {
    ($($case:ident),*) => {$(
        mod $case {
            #[test]
            fn in_0_11() {
                super::run("nvim-0.11", stringify!($case));
            }

            #[test]
            fn in_0_12() {
                super::run("nvim-0.12", stringify!($case));
            }
        }
    )*};
}

in_both_versions!(
    story,
    only_typing_is_blamed,
    ownership_stays_in_view,
    import_lenses_follow_edits,
    changes_elsewhere_open_a_diff,
    conflicts_lead_to_both_sides,
    conflicts_are_resolved_by_a_quick_fix,
    conflicts_are_resolved_from_the_board,
    tasks_are_taken_and_moved,
    a_started_worker_is_followed_and_stopped,
    commands,
    views,
    views_survive_edit_and_sessions,
    hostile_text_stays_text,
    agents_act_under_their_own_name,
    any_file_and_no_other_buffer,
    a_file_type_keeps_its_help_and_completion,
    other_servers_keep_their_lenses,
    quiet_until_turned_on,
    a_missing_server_is_named,
    a_dead_server_leaves_nothing_stale,
    help_and_health,
    installs_from_a_clone
);

#[test]
fn installs_with_vim_pack() {
    run("nvim-0.12", "installs_with_vim_pack");
}
