//! The command line in real shells, with `completions` loaded as the manual says.

use std::ffi::OsStr;

use acc_tests::{Sandbox, path_with_binary, tool};

/// Each prints what its shell offers at the end of `$LINE`.
const BASH: &str = r#"
    eval "$(acc-lsp completions bash)"
    read -ra COMP_WORDS <<<"$LINE"
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    read -ra spec < <(complete -p acc-lsp)
    "${spec[-2]}" acc-lsp "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    printf '%s\n' "${COMPREPLY[@]}"
"#;
const FISH: &str = "acc-lsp completions fish | source; complete --do-complete $LINE | cut -f1";
/// Zsh completes only in a terminal, where it puts the one match on the line.
const ZSH: &str = r#"
    zmodload zsh/zpty
    zpty shell "$SHELL -fi"
    zpty -w shell 'autoload compinit; compinit -Du; source <(acc-lsp completions zsh)'
    zpty -w shell 'show() { print -r -- ${${(z)BUFFER}[-1]} >offered; exit }; zle -N show; bindkey ^T show; print READ""Y'
    zpty -r shell seen '*READY*'
    zpty -wn shell "$LINE"$'\t\C-t'
    zpty -r shell >/dev/null
    cat offered
"#;

fn assert_completes(shell: impl AsRef<OsStr>, script: &str) {
    let home = Sandbox::default().folder("home");
    for (line, expected) in [
        ("acc-lsp integ", "integrate"),
        ("acc-lsp tasks avail", "available"),
        ("acc-lsp claim src --queu", "--queue"),
        ("acc-lsp agents spawn auth --js", "--json"),
        ("acc-lsp graph --format mer", "mermaid"),
    ] {
        let mut command = home.command(&shell);
        command.args(["-c", script]).env("PATH", path_with_binary());
        let output = command.env("SHELL", &shell).env("LINE", line).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected, "{output:#?}");
    }
}

#[test]
fn bash_completes() {
    assert_completes("bash", BASH);
}

#[test]
fn fish_completes() {
    let Some(fish) = tool("shells", "fish") else { return };
    assert_completes(fish, FISH);
}

#[test]
fn zsh_completes() {
    let Some(zsh) = tool("shells", "zsh") else { return };
    assert_completes(zsh, ZSH);
}

#[test]
fn at_a_terminal_no_command_means_help() {
    let Some(zsh) = tool("shells", "zsh") else { return };
    let home = Sandbox::default().folder("home");
    let mut command = home.command(zsh);
    command.args(["-c", "zmodload zsh/zpty; zpty person acc-lsp; zpty -r person"]);
    let output = command.env("PATH", path_with_binary()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("Usage:"), "{output:#?}");
}

#[test]
fn no_shell_is_offered_what_is_hidden() {
    let home = Sandbox::default().folder("home");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = home.acc_text(&["completions", shell]);
        assert!(script.contains("integrate"), "{shell}");
        assert!(!script.contains("supervise") && !script.contains("clientProcessId"), "{shell}");
    }
    home.acc("completions csh").exits(2).says("bash");
}
