//! The text of the hooks, and of the git config that leads to them.

/// The directory, in git's common one, that is all ours.
pub(super) const DIR: &str = "acc-hooks";
/// What a hook that was there first gets after its name.
pub(super) const KEPT: &str = "before-acc";
pub(super) const GUARD: &str = include_str!("guard.sh");

/// The hooks that run before a commit is made.
pub(super) const GUARDED: [&str; 3] = ["pre-commit", "pre-merge-commit", "prepare-commit-msg"];

/// The other hooks of githooks(5) that are passed on, so that one added later runs too.
pub(super) const PASSED_ON: [&str; 20] = [
    "applypatch-msg",
    "commit-msg",
    "p4-changelist",
    "p4-post-changelist",
    "p4-pre-submit",
    "p4-prepare-changelist",
    "post-applypatch",
    "post-checkout",
    "post-commit",
    "post-merge",
    "post-receive",
    "post-rewrite",
    "post-update",
    "pre-applypatch",
    "pre-auto-gc",
    "pre-push",
    "pre-rebase",
    "pre-receive",
    "sendemail-validate",
    "update",
];

/// Passed on only if the user has them: git runs two all the time, and lets two replace its own work.
pub(super) const PASSED_ON_IF_USED: [&str; 4] =
    ["post-index-change", "reference-transaction", "proc-receive", "push-to-checkout"];

const MARK: &str = "# Written by `acc-lsp setup git`";

pub(super) fn is_ours(text: &str) -> bool {
    text.contains(MARK)
}

/// A hook in git's own directory.
pub(super) fn wrapper(hook: &str) -> String {
    format!(
        "#!/bin/sh\n\
         kept=\"$(dirname \"$0\")/{hook}.{KEPT}\"\n\
         [ ! -x \"$kept\" ] || \"$kept\" \"$@\" || exit\n{}",
        call_of_guard(hook)
    )
}

pub(super) fn call_of_guard(hook: &str) -> String {
    format!(
        "{MARK}, which `--remove` undoes.\n\
         guard=\"$(dirname \"$0\")/../{DIR}/guard\"\n\
         [ ! -x \"$guard\" ] || \"$guard\" {hook} \"$@\" || exit\n"
    )
}

/// A hook in our directory. It runs the one that git would have run, wherever that is by now.
pub(super) fn relay(hook: &str) -> String {
    let guard = if GUARDED.contains(&hook) { call_of_guard(hook) } else { format!("{MARK}.\n") };
    format!(
        "#!/bin/sh\n\
         dir=$(git config --path --get-all core.hooksPath | grep -v '/{DIR}$' | tail -n 1)\n\
         theirs=\"${{dir:-$(git rev-parse --git-common-dir)/hooks}}/{hook}\"\n\
         [ ! -x \"$theirs\" ] || \"$theirs\" \"$@\" || exit\n{guard}"
    )
}

pub(super) fn redirect(own_dir: &str) -> String {
    format!("[core]\n\thooksPath = {}\n", quoted(own_dir))
}

/// Includes `file` only while the repository is at `common_dir`. One that is moved or copied
/// goes back to its own hooks, where a stale `core.hooksPath` would turn them all off.
pub(super) fn include(common_dir: &str, file: &str) -> String {
    let escape = |c| if "*?[\\".contains(c) { format!("\\{c}") } else { String::from(c) };
    let pattern: String = common_dir.chars().map(escape).collect();
    let section = |end| {
        format!("[includeIf {}]\n\tpath = {file}\n", quoted(&format!("gitdir:{pattern}{end}")))
    };
    ["", "/worktrees/*"].map(section).concat()
}

fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}
