//! `context`: the sections, their selection and their budget.

use acc_tests::{CONFIG, Checkout, each, json};

use crate::contracts::{API, AUTH, IMPORT_POOL, contracted};
use crate::fixture::{LOGIN, ROUTES};

fn sections(shop: &Checkout, line: &str) -> Vec<String> {
    let mut names =
        Vec::from_iter(shop.acc(line).ok()["sections"].as_object().unwrap().keys().cloned());
    names.sort();
    names
}

#[test]
fn a_file_inherits_the_chain_of_contracts_and_no_source_is_given() {
    let shop = contracted();
    shop.write("AGENTS.md", "# Purpose\nA shop.\n# Constraints\n- No floats\n- {{constraint}}\n");
    shop.write(".agents/AGENTS.md", "# Constraints\n- Small commits\n");
    let context = shop.acc("context src/auth/login.ts").ok();
    let sections = &context["sections"];
    assert_eq!(each(&sections["hierarchy"], "source"), [".agents/AGENTS.md", "AGENTS.md", AUTH]);
    assert_eq!(
        each(&sections["constraints"], "text"),
        ["Small commits", "No floats", "No secrets in logs"]
    );
    assert_eq!(sections["contract"]["text"], shop.read(AUTH));
    assert_eq!(sections["implementations"]["files"], json!([LOGIN]));
    assert_eq!([&context["depth"], &context["max_bytes"]], [1, 65536]);
    assert_eq!(context["bytes"], sections.to_string().len());
    assert!(!sections.to_string().contains("export const"));
    assert_eq!(shop.acc("context --path src/auth/login.ts").envelope, context.envelope);
    let shown = shop.acc_text(&["context", LOGIN]);
    assert!(shown.contains("## Constraints\n\n- Small commits (.agents/AGENTS.md)\n"), "{shown}");
}

#[test]
fn depth_counts_hops_of_dependencies() {
    let shop = contracted();
    shop.write(LOGIN, IMPORT_POOL);
    let at = |depth: u32| {
        shop.acc(&format!("context {ROUTES} --depth {depth}"))["sections"]["dependencies"].clone()
    };
    assert_eq!(at(0), json!([]));
    assert_eq!(each(&at(1), "provenance/source"), [API]);
    assert_eq!(each(&at(2), "contract/purpose"), ["Logs in.", "Stores."]);
    assert_eq!(each(&at(u32::MAX), "provenance/kind"), ["declared", "discovered"]);
}

#[test]
fn sections_are_chosen_by_flags_or_the_config() {
    let shop = contracted();
    assert_eq!(sections(&shop, "context src --include memory,contract"), ["contract", "memory"]);
    assert_eq!(sections(&shop, "context src --exclude memory --exclude contract").len(), 4);
    shop.acc("context src --include code").exits(2).says("no section `code`");
    shop.acc("context").exits(2);
    shop.write(CONFIG, "context:\n  default_include: [hierarchy]\n");
    assert_eq!(sections(&shop, "context src"), ["hierarchy"]);
}

#[test]
fn memory_comes_from_the_main_checkout_and_its_text_only_on_request() {
    let shop = contracted();
    shop.write("src/auth/.acc-memory.md", "## Gotchas\nClocks drift.\n");
    let worktree = shop.worktree("auth-agent");
    let memory =
        |flags| worktree.acc(&format!("context {LOGIN} {flags}"))["sections"]["memory"].clone();
    assert!(memory("")["exists"] == true && memory("")["text"].is_null());
    assert_eq!(memory("--include memory")["text"], "## Gotchas\nClocks drift.\n");
}

#[test]
fn a_budget_is_kept_and_constraints_outlast_the_contracts_text() {
    let shop = contracted();
    shop.write(AUTH, format!("{}\n# Notes\n{}", shop.read(AUTH), "é\"😀\n".repeat(500)));
    let whole = shop.acc("context src/auth")["bytes"].as_u64().unwrap();
    for budget in [2, 150, 700, 2001, whole - 1] {
        let cut = shop.acc(&format!("context src/auth --max-bytes {budget}")).ok();
        let bytes = cut["sections"].to_string().len() as u64;
        assert!(bytes <= budget && cut.envelope["truncated"] == true, "{budget}");
        assert_eq!(cut.envelope["truncated_bytes_omitted"], whole - bytes);
        assert!(budget < 700 || each(&cut["sections"]["constraints"], "source") == [AUTH]);
    }
}
