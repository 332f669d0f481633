//! End-to-end tests of the real binary. They are one test program, so that they link once.

mod authoring;
mod blame;
mod claims;
mod completions;
mod config;
mod context;
mod contracts;
mod demo;
mod doctor;
mod editor;
mod fixture;
mod forecast;
mod graph;
mod guard;
mod handoffs;
mod helix;
mod hooks;
mod impact;
mod integration;
mod lacking;
mod ledger;
mod limits;
#[cfg(target_os = "linux")]
mod liveness;
mod loops;
mod mcp;
mod neovim;
mod neovim_plugin;
mod picture;
mod plan;
mod powers;
mod protocol;
mod queue;
#[cfg(unix)]
mod released_ledger;
mod repositories;
mod retention;
mod roles;
#[cfg(target_os = "linux")]
mod run;
mod scenarios;
mod scopes;
mod setup_agents;
mod setup_git;
mod sizes;
mod symbols;
mod tasks;
mod team;
mod trespass;
mod unexamined;
mod users_files;
mod watch_limit;
mod watching;
mod workers;

#[test]
fn every_file_here_is_a_module() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/e2e")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_rust = path.extension().is_some_and(|it| it == "rs") || path.join("mod.rs").exists();
        let is_listed = include_str!("main.rs").lines().any(|line| line == format!("mod {name};"));
        assert!(!is_rust || is_listed || name == "main", "add `mod {name};` to e2e/main.rs");
    }
}
