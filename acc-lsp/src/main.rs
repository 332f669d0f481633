//! The `acc-lsp` binary.

/// Building a graph is mostly allocation, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    acc_lsp::main()
}
