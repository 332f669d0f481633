use super::*;

fn parse(text: &str) -> Contract {
    Contract::read("AGENTS.md", Ok(text.into()))
}

fn mentions(body: &str) -> Vec<String> {
    let contract = parse(&format!("## Dependencies\n\n{body}\n"));
    contract.dependencies.into_iter().map(|mention| mention.text).collect()
}

#[test]
fn dependencies_are_found_in_every_form() {
    for (body, expected) in [
        ("- src/a (storage; see\n  src/remark)\n- src/b", &["src/a", "src/b"][..]),
        ("- `src/a`, **src/b** and [c](../c/AGENTS.md#top)", &["src/a", "src/b", "../c/AGENTS.md"]),
        ("src/a src/b\ndb", &["src/a", "src/b", "db"]),
        ("- src/a - reads src/remark\n- src/b: also src/remark", &["src/a", "src/b"]),
        ("It uses src/a. It must not use src/b.", &["src/a"]),
        (
            "- app/(shop)/[id]/page.tsx\n- src/__tests__/x",
            &["app/(shop)/[id]/page.tsx", "src/__tests__/x"],
        ),
        ("| Path | Why |\n|--|--|\n| src/a | like src/remark |", &["src/a"]),
        ("- {{dependency}}\n- {{a}}/b\n\n```\n- src/code\n```\n<!-- src/comment -->", &[]),
        ("Must not use:\n\n- src/a\n\nUses:\n\n- src/b", &["src/b"]),
        ("- Never:\n  - src/a\n- src/b\n- Used by: src/c, src/d", &["src/b"]),
        ("### Used by\nsrc/a\n- src/b\n### Needs\n- src/c", &["src/c"]),
        ("### Internal\n- src/a\n## Other\n- src/b", &["src/a"]),
    ] {
        assert_eq!(mentions(body), expected, "{body}");
    }
}

#[test]
fn headings_count_at_any_level_and_in_any_case_but_not_in_code() {
    let contract = parse(
        "\u{feff}#### PURPOSE:\r\nPay\r\n```\r\n# Dependencies\r\n```\r\n\r\nConstraints\r\n---\r\n* No `panic`\r\n  ever\r\n",
    );
    assert_eq!(contract.sections.keys().copied().collect::<Vec<_>>(), ["constraints", "purpose"]);
    assert_eq!(contract.listing, None);
    assert_eq!(contract.constraints[0].text, "No `panic` ever");
}

#[test]
fn owners_are_lines_or_items() {
    let contract = parse(
        "# Ownership\n\nSome prose.\n**Owner:** org/team (on call)\nowner: {{owner}}\n\n- `src/a`, Platform Team\n",
    );
    let names: Vec<_> = contract.owners.iter().map(|owner| owner.text.as_str()).collect();
    assert_eq!(names, ["org/team", "src/a", "Platform Team"]);
}

#[test]
fn a_new_dependency_joins_the_list_or_starts_one() {
    for (text, line, lead) in [
        ("## Dependencies\n\n* a\n  - b\n\nProse\n", 4, "\n* "),
        ("## Dependencies\r\n\r\n## Next\r\n", 1, "\r\n\r\n- "),
        ("## Dependencies\n\nNone.\n", 3, "- "),
    ] {
        let listing = parse(text).listing.unwrap();
        assert_eq!((listing.slot.start.line, listing.lead.as_str()), (line, lead));
    }
}

#[test]
fn a_long_line_of_accents_and_a_repeated_heading_are_read_in_one_pass() {
    let contract = parse(&format!("## Dependencies\n\n{}", "é/é, ".repeat(50_000)));
    let last = contract.dependencies.last().unwrap().range;
    assert_eq!((last.start.line, last.start.column), (3, Some(5 * 49_999 + 1)));
    let contract = parse(&"## Purpose\nAll.\n## Purpose\n".repeat(20_000));
    assert_eq!(contract.sections["purpose"], ["All."; 20_000].join("\n\n"));
}
