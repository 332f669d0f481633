//! Shell completions, from the command line's grammar.

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::Cli;

pub(super) fn script(shell: Shell) -> String {
    const NAME: &str = env!("CARGO_PKG_NAME");
    // The generators would offer what is hidden too.
    let whole = Cli::command();
    let mut shown = Command::new(NAME)
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments().filter(|arg| !arg.is_hide_set()))
        .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut shown, NAME, &mut script);
    let script = String::from_utf8_lossy(&script);
    match shell {
        // The generator spells the name's hyphen in two ways, and then no subcommand matches.
        Shell::Bash => script.replace("acc__subcmd__lsp", "acc__lsp"),
        // With two colons, no option is completed after the first of a list of paths.
        Shell::Zsh => script.replace("'*::", "'*:"),
        _ => script.into_owned(),
    }
}
