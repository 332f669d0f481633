//! The `acc-lsp` binary.

fn main() -> std::process::ExitCode {
    acc_lsp::doors::cli::main()
}
